//! Every tier gives each operation of Low IR the meaning that Rust gives it, at the edges of every type.

use larva_lowering::low::ValueType::{F32, F64, I8, I16, I32, I64};
use larva_lowering::low::{
    Alias, BinaryOp, Callee, Comparison, Conversion, Effect, Function, Inlining, Linkage, Op, Terminator, UnaryOp,
    Value, ValueType,
};

use super::assembler::{Body, external, program, run, with_driver};
use super::tier::Tier;

const INTEGERS: [ValueType; 4] = [I8, I16, I32, I64];
const FLOATS: [ValueType; 2] = [F32, F64];

/// Functions from two words to one, and calls of them with the results that they must have.
#[derive(Default)]
struct Suite {
    functions: Vec<Function>,
    calls: Vec<(usize, u64, u64)>,
    expected: Vec<(ValueType, u64)>,
}

impl Suite {
    /// `oracle` takes and gives bits, and `None` where Low IR forbids the operands.
    fn add(
        &mut self,
        (from, to): (ValueType, ValueType),
        op: impl Fn(Value, Value) -> Op,
        oracle: impl Fn(u64, u64) -> Option<u64>,
    ) {
        let number = self.functions.len();
        let (mut body, words) = Body::new(&format!("{from:?} to {to:?}: {:?}", op(Value(0), Value(1))), [I64; 2]);
        let [left, right] = words.map(|word| from_word(&mut body, word, from));
        let result = body.value(to, op(left, right));
        let result = to_word(&mut body, result);
        self.functions.push(body.finish(&[result]));
        for left in samples(from) {
            for right in samples(from) {
                let Some(expected) = oracle(left, right) else { continue };
                // The bits above a value's width must not matter.
                self.calls.push((number, left | !mask(from), right | !mask(from)));
                self.expected.push((to, expected & mask(to)));
            }
        }
    }

    fn check(self) {
        let program = with_driver(program(self.functions, Vec::new()));
        for tier in Tier::ALL {
            for cpu in ["generic", "native"] {
                let results = run(&[tier.compile_for(cpu, &program).unwrap()], &self.calls);
                for ((&(number, left, right), &(ty, expected)), found) in
                    self.calls.iter().zip(&self.expected).zip(results)
                {
                    let are_both_nan =
                        ty.scalar().is_float() && float(ty, expected).is_nan() && float(ty, found).is_nan();
                    let name = &program.functions[number].symbol;
                    assert!(
                        found == expected || are_both_nan,
                        "{tier:?}, {cpu}: {name} of {left:#x} and {right:#x} is {found:#x}, not {expected:#x}"
                    );
                }
            }
        }
    }
}

fn width(ty: ValueType) -> u32 {
    8 * ty.scalar().bytes()
}

fn mask(ty: ValueType) -> u64 {
    u64::MAX >> (64 - width(ty))
}

fn signed(ty: ValueType, bits: u64) -> i64 {
    (bits << (64 - width(ty))) as i64 >> (64 - width(ty))
}

fn float(ty: ValueType, bits: u64) -> f64 {
    if ty == F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// An `f64` has enough bits that rounding its sum, product, quotient or root to `f32` gives the `f32` result.
fn float_bits(ty: ValueType, value: f64) -> u64 {
    if ty == F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

fn samples(ty: ValueType) -> Vec<u64> {
    let top = 1 << (width(ty) - 1);
    if ty.scalar().is_float() {
        let values = [0.0, -0.0, 0.1, -0.7, 2.5, -3.0, 2147483648.0, 5e9, 1e19, -1e19, 1e30, f64::INFINITY, f64::NAN];
        values.map(|value| float_bits(ty, value)).to_vec()
    } else {
        vec![0, 1, 2, 7, u64::from(width(ty)) - 1, top - 1, top, top + 1, mask(ty) / 3, mask(ty) - 2, mask(ty)]
    }
}

fn from_word(body: &mut Body, word: Value, ty: ValueType) -> Value {
    match ty {
        I64 => word,
        F32 | F64 => {
            let bits = from_word(body, word, if ty == F32 { I32 } else { I64 });
            body.value(ty, Op::Convert(Conversion::Bits, bits))
        }
        _ => body.value(ty, Op::Convert(Conversion::Truncate, word)),
    }
}

fn to_word(body: &mut Body, value: Value) -> Value {
    match body.function.values[value] {
        I64 => value,
        ty @ (F32 | F64) => {
            let bits = body.value(if ty == F32 { I32 } else { I64 }, Op::Convert(Conversion::Bits, value));
            to_word(body, bits)
        }
        _ => body.value(I64, Op::Convert(Conversion::ZeroExtend, value)),
    }
}

/// The exact result, where there is one.
fn exact(op: BinaryOp, ty: ValueType, is_signed: bool, left: u64, right: u64) -> Option<i128> {
    let [a, b] = [left, right].map(|bits| if is_signed { i128::from(signed(ty, bits)) } else { bits.into() });
    let divides = b != 0 && !(b == -1 && left == 1 << (width(ty) - 1));
    let shifts = right < width(ty).into();
    match op {
        BinaryOp::Add => Some(a + b),
        BinaryOp::AddNoSignedWrap => Some(a + b).filter(|&sum| sum == signed(ty, sum as u64).into()),
        BinaryOp::Sub => Some(a - b),
        BinaryOp::Mul => Some(a.wrapping_mul(b)),
        BinaryOp::DivSigned | BinaryOp::DivUnsigned => divides.then(|| a / b),
        BinaryOp::RemSigned | BinaryOp::RemUnsigned => divides.then(|| a % b),
        BinaryOp::And => Some(a & b),
        BinaryOp::Or => Some(a | b),
        BinaryOp::Xor => Some(a ^ b),
        BinaryOp::ShiftLeft => shifts.then(|| a << b),
        BinaryOp::ShiftRightSigned | BinaryOp::ShiftRightUnsigned => shifts.then(|| a >> b),
        _ => unreachable!("{op:?} is for floats"),
    }
}

#[test]
fn integer_arithmetic() {
    use BinaryOp::*;
    let mut suite = Suite::default();
    for ty in INTEGERS {
        let unsigned_ops = [Add, Sub, Mul, DivUnsigned, RemUnsigned, And, Or, Xor, ShiftLeft, ShiftRightUnsigned];
        let signed_ops = [AddNoSignedWrap, DivSigned, RemSigned, ShiftRightSigned];
        for op in unsigned_ops.into_iter().chain(signed_ops) {
            let oracle = |a, b| Some(exact(op, ty, signed_ops.contains(&op), a, b)? as u64);
            suite.add((ty, ty), |a, b| Op::Binary(op, a, b), oracle);
        }
        for (op, is_signed) in [Add, Sub, Mul].into_iter().flat_map(|op| [(op, false), (op, true)]) {
            let wrapped = |bits| if is_signed { i128::from(signed(ty, bits)) } else { (bits & mask(ty)).into() };
            let oracle = |a, b| exact(op, ty, is_signed, a, b).map(|exact| (exact != wrapped(exact as u64)).into());
            suite.add((ty, I8), |left, right| Op::Overflows { op, is_signed, left, right }, oracle);
        }
    }
    suite.check();
}

#[test]
fn float_arithmetic() {
    let mut suite = Suite::default();
    for ty in FLOATS {
        let mut binary = |op, oracle: fn(f64, f64) -> f64| {
            let oracle = |a, b| Some(float_bits(ty, oracle(float(ty, a), float(ty, b))));
            suite.add((ty, ty), |a, b| Op::Binary(op, a, b), oracle);
        };
        binary(BinaryOp::FloatAdd, |a, b| a + b);
        binary(BinaryOp::FloatSub, |a, b| a - b);
        binary(BinaryOp::FloatMul, |a, b| a * b);
        binary(BinaryOp::FloatDiv, |a, b| a / b);
        let mut unary = |op, oracle: fn(f64) -> f64| {
            suite.add((ty, ty), |a, _| Op::Unary(op, a), |a, _| Some(float_bits(ty, oracle(float(ty, a)))));
        };
        unary(UnaryOp::FloatNeg, |a| -a);
        unary(UnaryOp::Sqrt, f64::sqrt);
        unary(UnaryOp::Floor, f64::floor);
        unary(UnaryOp::Ceil, f64::ceil);
    }
    suite.check();
}

#[test]
fn comparisons() {
    use Comparison::*;
    // Whether each holds for less, equal and greater.
    let relations = [
        (Eq, Eq, FloatEq, [false, true, false]),
        (Ne, Ne, FloatNe, [true, false, true]),
        (SignedLt, UnsignedLt, FloatLt, [true, false, false]),
        (SignedLe, UnsignedLe, FloatLe, [true, true, false]),
        (SignedGt, UnsignedGt, FloatGt, [false, false, true]),
        (SignedGe, UnsignedGe, FloatGe, [false, true, true]),
    ];
    let mut suite = Suite::default();
    for (of_signed, of_unsigned, of_floats, truths) in relations {
        let holds = |order: std::cmp::Ordering| truths[(order as isize + 1) as usize];
        for ty in INTEGERS {
            let oracle = |a, b| Some(holds(signed(ty, a).cmp(&signed(ty, b))).into());
            suite.add((ty, I8), |a, b| Op::Compare(of_signed, a, b), oracle);
            if of_unsigned != of_signed {
                suite.add((ty, I8), |a, b| Op::Compare(of_unsigned, a, b), |a, b| Some(holds(a.cmp(&b)).into()));
            }
        }
        for ty in FLOATS {
            let oracle =
                |a, b| Some(float(ty, a).partial_cmp(&float(ty, b)).map_or(of_floats == FloatNe, holds).into());
            suite.add((ty, I8), |a, b| Op::Compare(of_floats, a, b), oracle);
        }
    }
    suite.check();
}

#[test]
fn conversions() {
    use Conversion::*;
    let mut suite = Suite::default();
    let mut add = |conversion, types, oracle: &dyn Fn(u64) -> u64| {
        suite.add(types, |a, _| Op::Convert(conversion, a), |a, b| (b == 0).then(|| oracle(a)));
    };
    for (index, narrow) in INTEGERS.into_iter().enumerate() {
        for &wide in &INTEGERS[index + 1..] {
            add(Truncate, (wide, narrow), &|a| a);
            add(ZeroExtend, (narrow, wide), &|a| a);
            add(SignExtend, (narrow, wide), &|a| signed(narrow, a) as u64);
        }
    }
    for ty in [I32, I64] {
        add(SignedToFloat, (ty, F32), &|a| (signed(ty, a) as f32).to_bits().into());
        add(SignedToFloat, (ty, F64), &|a| (signed(ty, a) as f64).to_bits());
        add(UnsignedToFloat, (ty, F32), &|a| (a as f32).to_bits().into());
        add(UnsignedToFloat, (ty, F64), &|a| (a as f64).to_bits());
    }
    for ty in FLOATS {
        add(FloatToSigned, (ty, I32), &|a| float(ty, a) as i32 as u64);
        add(FloatToSigned, (ty, I64), &|a| float(ty, a) as i64 as u64);
        add(FloatToUnsigned, (ty, I32), &|a| (float(ty, a) as u32).into());
        add(FloatToUnsigned, (ty, I64), &|a| float(ty, a) as u64);
    }
    add(FloatExtend, (F32, F64), &|a| float(F32, a).to_bits());
    add(FloatTruncate, (F64, F32), &|a| float_bits(F32, float(F64, a)));
    suite.check();
}

#[test]
fn a_product_and_a_sum_are_never_fused() {
    let (mut body, words) = Body::new("square and add", [I64; 2]);
    let [a, b] = words.map(|word| from_word(&mut body, word, F64));
    let square = body.value(F64, Op::Binary(BinaryOp::FloatMul, a, a));
    let sum = body.value(F64, Op::Binary(BinaryOp::FloatAdd, square, b));
    let result = to_word(&mut body, sum);
    let (a, b) = (0.1_f64, -0.01_f64);
    assert_ne!(a.mul_add(a, b), a * a + b);
    let calls = vec![(0, a.to_bits(), b.to_bits())];
    Suite { functions: vec![body.finish(&[result])], calls, expected: vec![(F64, (a * a + b).to_bits())] }.check();
}

#[test]
fn overlapping_copies_and_zeroing_of_every_size() {
    const WORDS: u64 = 12;
    let mut suite = Suite::default();
    for bytes in [0, 1, 3, 7, 8, 15, 64, 65, 80] {
        for zeroes in [false, true] {
            let (mut body, [_, word]) = Body::new(&format!("{bytes} bytes, zeroes: {zeroes}"), [I64; 2]);
            let source = body.slot(8 * WORDS as u32, &[]);
            let mut memory: Vec<u8> = (1..=8 * WORDS as u8).collect();
            for (offset, &word) in (0..).step_by(8).zip(memory.as_chunks().0) {
                let word = body.number(u64::from_le_bytes(word));
                body.store(source, offset, word, Alias::Any);
            }
            let target =
                body.value(ValueType::Address, Op::Offset(larva_lowering::low::Address { base: source, offset: 3 }));
            if zeroes {
                body.add(Op::ZeroMemory { target, bytes: bytes as u64 }, []);
                memory[3..3 + bytes].fill(0);
            } else {
                let count = body.number(bytes as u64);
                body.add(Op::CopyMemory { target, source, bytes: count }, []);
                memory.copy_within(..bytes, 3);
            }
            let address =
                body.value(ValueType::Address, Op::Index { base: source, index: word, stride: 8, stays_inside: true });
            let result = body.load(I64, address, 0, Alias::Any);
            suite.calls.extend((0..WORDS).map(|word| (suite.functions.len(), 0, word)));
            suite.expected.extend(memory.as_chunks().0.iter().map(|&word| (I64, u64::from_le_bytes(word))));
            suite.functions.push(body.finish(&[result]));
        }
    }
    suite.check();
}

#[test]
fn a_switch_takes_its_default_out_of_range() {
    let (mut body, [word, _]) = Body::new("switch", [I64; 2]);
    let value = from_word(&mut body, word, I32);
    let arms = [(); 3].map(|()| body.add_block([]).0);
    let (end, [result]) = body.add_block([I64]);
    body.function.blocks[arms[2]].is_cold = true;
    let targets = vec![arms[0], arms[2], arms[1], arms[0]];
    body.end(Terminator::Switch { value, targets, otherwise: arms[2], counts: None }, arms[0]);
    for (number, next) in [(10, arms[1]), (11, arms[2]), (12, end)] {
        let number = body.number(number);
        body.end(Terminator::Jump(end, vec![number]), next);
    }
    let calls = [0, 1, 2, 3, 4, u64::MAX].map(|value| (0, value, 0)).to_vec();
    let expected = [10, 12, 11, 10, 12, 12].map(|result| (I64, result)).to_vec();
    Suite { functions: vec![body.finish(&[result])], calls, expected }.check();
}

#[test]
fn the_tiers_agree_on_arguments_and_results() {
    // More of each kind than there are registers for, and then the most results that there can be.
    const PARAMETERS: [ValueType; 18] =
        [I64, F64, I8, F32, I16, F64, I32, F64, I64, F64, I8, F64, F64, F64, I16, F32, I32, F64];
    const RETURNED: [usize; 5] = [14, 15, 2, 17, 16];
    let (mut body, parameters) = Body::new("pick", PARAMETERS);
    body.function.inlining = Inlining::Never;
    let callee = program(vec![body.finish(&RETURNED.map(|index| parameters[index]))], Vec::new());

    let caller = |index: usize| {
        let (mut body, [base, _]) = Body::new(&format!("result {index}"), [I64; 2]);
        let arguments: Vec<_> = (0..)
            .zip(PARAMETERS)
            .map(|(number, ty)| {
                let number = body.number(number);
                let word = body.value(I64, Op::Binary(BinaryOp::Add, base, number));
                from_word(&mut body, word, ty)
            })
            .collect();
        let results = body.call(external("pick", Effect::Opaque), &arguments, RETURNED.map(|index| PARAMETERS[index]));
        let result = to_word(&mut body, results[index]);
        body.finish(&[result])
    };
    let callers = with_driver(program((0..RETURNED.len()).map(caller).collect(), Vec::new()));
    let base = 0x1122_3344_5566_7780;
    let calls: Vec<_> = (0..RETURNED.len()).map(|index| (index, base, 0)).collect();
    let expected = RETURNED.map(|index| (base + index as u64) & mask(PARAMETERS[index]));
    for other in Tier::ALL {
        for (calling, called) in [(&Tier::Cranelift, other), (other, &Tier::Cranelift)] {
            let objects = [calling.compile(&callers), called.compile(&callee)];
            assert_eq!(run(&objects, &calls), expected, "{calling:?} calls {called:?}");
        }
    }
}

#[test]
fn a_symbol_may_hold_any_character() {
    let symbols = ["a \"b\"\\\n\t#;@<é>", "llvm.trap", "\x01x", "x", "0", "%rax", "a.b(c, d)::e"];
    let mut functions = Vec::new();
    let (mut caller, [mut sum, _]) = Body::new("sum", [I64; 2]);
    for (symbol, bit) in symbols.into_iter().zip(0..) {
        let (mut body, [word]) = Body::new(symbol, [I64]);
        (body.function.linkage, body.function.inlining) = (Linkage::Internal, Inlining::Never);
        let bit = body.number(1 << bit);
        let result = body.value(I64, Op::Binary(BinaryOp::Add, word, bit));
        functions.push(body.finish(&[result]));
        [sum] = caller.call(Callee::Direct(symbol.into()), &[sum], [I64]);
    }
    functions.push(caller.finish(&[sum]));
    Suite { functions, calls: vec![(0, 1000, 0)], expected: vec![(I64, 1127)] }.check();
}
