//! The operations, each with Rust's answer.

use super::numbers::{Number, Side};

type Oracle = Box<dyn Fn(u64, u64) -> Option<u64>>;

pub struct Case {
    /// An rvalue and an expression, with `#a` and `#b` for the operands. The latter is empty if Antril has none.
    pub in_ir: String,
    pub in_antril: String,
    pub left: Side,
    /// An operation on one value ignores it.
    pub right: Side,
    pub result: &'static str,
    /// It gives `None` for a division by zero.
    pub oracle: Oracle,
    /// Whether Antril accepts it as a constant, which may not overflow.
    pub fits: Box<dyn Fn(u64, u64) -> bool>,
}

impl Case {
    fn new<A: Number, B: Number, R: Number>(
        (in_ir, in_antril): (String, String),
        (left, mut right): (Side, Side),
        oracle: fn(A, B) -> Option<R>,
    ) -> Self {
        let oracle: Oracle = Box::new(move |a, b| oracle(A::from_word(a), B::from_word(b)).map(R::word));
        for values in [&mut right.many, &mut right.some, &mut right.few] {
            values.retain(|&word| oracle(0, word).is_some());
        }
        Self { in_ir, in_antril, left, right, result: R::NAME, oracle, fits: Box::new(|_, _| true) }
    }

    fn binary<T: Number, R: Number>(name: &str, symbol: &str, oracle: fn(T, T) -> Option<R>) -> Self {
        let in_antril = if symbol.is_empty() { String::new() } else { format!("#a {symbol} #b") };
        Self::new((format!("{name}(#a, #b)"), in_antril), (Side::paired::<T>(), Side::paired::<T>()), oracle)
    }

    fn mixed<A: Number, B: Number, R: Number>(name: &str, oracle: fn(A, B) -> Option<R>) -> Self {
        Self::new((format!("{name}(#a, #b)"), String::new()), (Side::mixed::<A>(), Side::mixed::<B>()), oracle)
    }

    fn unary<T: Number, R: Number>(in_ir: &str, in_antril: &str, oracle: fn(T, bool) -> Option<R>) -> Self {
        Self::new((in_ir.into(), in_antril.into()), (Side::alone::<T>(), Side::only(false)), oracle)
    }

    fn fitting<A: Number, B: Number>(self, fits: fn(A, B) -> bool) -> Self {
        Self { fits: Box::new(move |a, b| fits(A::from_word(a), B::from_word(b))), ..self }
    }

    pub fn describe(&self, left: u64, right: u64) -> String {
        self.in_ir.replace("#a", &(self.left.in_ir)(left)).replace("#b", &(self.right.in_ir)(right))
    }
}

/// Repeats the block with each of the types under this name.
macro_rules! for_types {
    ($name:ident in integers $block:block) => { for_types!($name in [i8 i16 i32 i64 u8 u16 u32 u64] $block) };
    ($name:ident in numbers $block:block) => { for_types!($name in [i8 i16 i32 i64 u8 u16 u32 u64 f32 f64] $block) };
    ($name:ident in [$($type:ident)*] $block:block) => {{ $({ type $name = $type; $block })* }};
}

#[allow(clippy::unnecessary_cast, reason = "one text serves every type")]
pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for_types!(T in integers {
        let shifts_nothing_out = |a: T, b: T| (0..T::BITS.into()).contains(&i128::from(b)) && a << b >> b == a;
        cases.extend([
            Case::binary("Add", "+", |a: T, b| Some(a.wrapping_add(b))).fitting(|a: T, b| a.checked_add(b).is_some()),
            Case::binary("Sub", "-", |a: T, b| Some(a.wrapping_sub(b))).fitting(|a: T, b| a.checked_sub(b).is_some()),
            Case::binary("Mul", "*", |a: T, b| Some(a.wrapping_mul(b))).fitting(|a: T, b| a.checked_mul(b).is_some()),
            Case::binary("Div", "/", |a: T, b| (b != 0).then(|| a.wrapping_div(b)))
                .fitting(|a: T, b| a.checked_div(b).is_some()),
            Case::binary("Rem", "%", |a: T, b| (b != 0).then(|| a.wrapping_rem(b))),
            Case::binary("Shl", "<<", |a: T, b| Some(a.wrapping_shl(b as u32))).fitting(shifts_nothing_out),
            Case::binary("Shr", ">>", |a: T, b| Some(a.wrapping_shr(b as u32))),
            Case::binary("AddOverflows", "", |a: T, b| Some(a.checked_add(b).is_none())),
            Case::binary("SubOverflows", "", |a: T, b| Some(a.checked_sub(b).is_none())),
            Case::binary("MulOverflows", "", |a: T, b| Some(a.checked_mul(b).is_none())),
            Case::unary("Not(#a)", "~#a", |a: T, _| Some(!a)),
            Case::unary("Neg(#a)", "-#a", |a: T, _| Some(a.wrapping_neg()))
                .fitting(|a: T, _: bool| T::MIN != 0 && a != T::MIN),
            Case::unary("#a as bool", "", |a: T, _| Some(a != 0)),
        ]);
        for_types!(U in integers {
            if T::NAME != U::NAME {
                cases.extend([
                    Case::mixed("Div", |a: T, b: U| (b as T != 0).then(|| a.wrapping_div(b as T))),
                    Case::mixed("Shl", |a: T, b: U| Some(a.wrapping_shl(b as T as u32))),
                    Case::mixed("Shr", |a: T, b: U| Some(a.wrapping_shr(b as T as u32))),
                    Case::mixed("Lt", |a: T, b: U| Some(a < b as T)),
                ]);
            }
        });
    });
    for_types!(T in [f32 f64] {
        cases.extend([
            Case::binary("Add", "+", |a: T, b| Some(a + b)),
            Case::binary("Sub", "-", |a: T, b| Some(a - b)),
            Case::binary("Mul", "*", |a: T, b| Some(a * b)),
            Case::binary("Div", "/", |a: T, b| Some(a / b)),
            Case::binary("Rem", "%", |a: T, b| Some(a % b)),
            Case::unary("Neg(#a)", "-#a", |a: T, _| Some(-a)),
            Case::unary("#a as bool", "", |a: T, _| Some(a != 0.0)),
        ]);
    });
    for_types!(T in [bool i8 i16 i32 i64 u8 u16 u32 u64] {
        cases.extend([
            Case::binary("And", "&", |a: T, b| Some(a & b)),
            Case::binary("Or", "|", |a: T, b| Some(a | b)),
            Case::binary("Xor", "^", |a: T, b| Some(a ^ b)),
        ]);
    });
    for_types!(T in numbers {
        cases.extend([
            Case::binary("Eq", "==", |a: T, b| Some(a == b)),
            Case::binary("Ne", "!=", |a: T, b| Some(a != b)),
            Case::binary("Lt", "<", |a: T, b| Some(a < b)),
            Case::binary("Le", "<=", |a: T, b| Some(a <= b)),
            Case::binary("Gt", ">", |a: T, b| Some(a > b)),
            Case::binary("Ge", ">=", |a: T, b| Some(a >= b)),
            Case::unary(&format!("#a as {}", T::NAME), "", |a: bool, _| Some(u8::from(a) as T)),
        ]);
        for_types!(U in numbers {
            cases.push(Case::unary(&format!("#a as {}", U::NAME), &format!("({})#a", U::NAME), |a: T, _| Some(a as U)));
        });
    });
    cases.extend([
        Case::binary("Eq", "==", |a: bool, b| Some(a == b)),
        Case::binary("Ne", "!=", |a: bool, b| Some(a != b)),
        Case::unary("Not(#a)", "!#a", |a: bool, _| Some(!a)),
        Case::unary("intrinsic \"math.sqrt\"(#a)", "", |a: f64, _| Some(a.sqrt())),
        Case::unary("intrinsic \"math.floor\"(#a)", "", |a: f64, _| Some(a.floor())),
        Case::unary("intrinsic \"math.ceil\"(#a)", "", |a: f64, _| Some(a.ceil())),
    ]);
    cases
}

/// Each has one value a side, and must panic.
pub fn divisions_by_zero() -> Vec<Case> {
    fn division<A: Number, B: Number>(name: &str, divisor: B) -> Case {
        Case {
            left: Side::only(A::from_word(5)),
            right: Side::only(divisor),
            ..Case::mixed(name, |a: A, _: B| Some(a))
        }
    }
    let mut cases = vec![division::<u8, i32>("Div", 256), division::<i32, u64>("Rem", 1 << 32)];
    for_types!(T in integers {
        cases.extend(["Div", "Rem"].map(|name| division::<T, T>(name, 0)));
    });
    cases
}
