//! The numbers that processors lack. Wide integers are [words](super::wide); floats, division and conversions to and
//! from floats are the runtime's.

use crate::low::{Call, Callee};
use larva_abi::WORD;
use larva_abi::functions::{self, RuntimeFunction};
use larva_ir::{self as ir, InlineLength, Operand, Primitive, Type, TypeKind};
use larva_numbers::{Bits, Operation};

use super::arithmetic::{ADDRESS, comparison, integer_op};
use super::memory::{Held, Parts, is_traced};
use super::{Translated, Translator, wide};
use crate::low::{Address, Alias, BinaryOp, Check, Comparison, Conversion, Value, ValueType};
use crate::shapes::primitive_type;

fn word_count(ty: Primitive) -> usize {
    ty.bytes().div_ceil(WORD) as usize
}

/// The integer type that holds the bits of one part.
fn bits_type(ty: Primitive) -> ValueType {
    match primitive_type(ty) {
        ValueType::F32 => ValueType::I32,
        ValueType::F64 => ValueType::I64,
        integer => integer,
    }
}

impl Translator<'_> {
    pub(super) fn emulated(&self, operand: &Operand) -> Option<Primitive> {
        self.type_of(operand).as_primitive().filter(|primitive| primitive.is_emulated())
    }

    fn words(&mut self, operand: &Operand) -> Translated<Parts> {
        Ok(self.operand(operand)?.into_parts())
    }

    pub(super) fn emulated_binary(
        &mut self,
        op: ir::BinaryOp,
        ty: Primitive,
        left: &Operand,
        right: &Operand,
    ) -> Translated<Held> {
        use ir::BinaryOp::*;
        let (is_right_signed, left, right) =
            (self.primitive_of(right).is_signed(), self.words(left)?, self.words(right)?);
        let right =
            if ty.is_float() { right } else { wide::resize(&mut self.out, &right, is_right_signed, left.len()) };
        let (out, is_integer) = (&mut self.out, ty.is_integer());
        let operation = match op {
            _ if op.is_comparison() && is_integer => {
                return Ok(wide::compare(out, comparison(op, ty), &left, &right).into());
            }
            _ if op.is_comparison() => return Ok(self.compare_floats(op, ty, &left, &right)?.into()),
            And | Or | Xor => return Ok(Held::Parts(wide::bitwise(out, integer_op(op, ty), &left, &right))),
            Shl | Shr => return Ok(Held::Parts(wide::shift(out, integer_op(op, ty), &left, right[0]))),
            Add | Sub | Mul if is_integer && self.options.keeps_wide_integers => {
                let call = Call::new(Callee::Wide(integer_op(op, ty)), [&left[..], &right].concat(), false, false);
                return Ok(Held::Parts(out.call(call, left.iter().map(|_| ValueType::I64))));
            }
            Add | Sub | Mul if is_integer => {
                return Ok(Held::Parts(wide::compute(out, integer_op(op, ty), &left, &right)));
            }
            Add => Operation::Add,
            Sub => Operation::Sub,
            Mul => Operation::Mul,
            Div => Operation::Div,
            _ => Operation::Rem,
        };
        if is_integer {
            let divisor = wide::any_bits(out, &right);
            self.check(Check::Divisor(divisor));
        }
        let (memory, _) =
            self.call_with(functions::WIDE_COMPUTE, &[&left, &right], &[ty.kind().code(), operation as u32])?;
        Ok(self.number_at(memory, ty))
    }

    fn compare_floats(
        &mut self,
        op: ir::BinaryOp,
        ty: Primitive,
        left: &[Value],
        right: &[Value],
    ) -> Translated<Value> {
        let [less, equal, greater, unordered] = [1, 2, 4, 8];
        let wanted = match op {
            ir::BinaryOp::Eq => equal,
            ir::BinaryOp::Lt => less,
            ir::BinaryOp::Le => less | equal,
            ir::BinaryOp::Gt => greater,
            ir::BinaryOp::Ge => greater | equal,
            _ => less | greater | unordered,
        };
        let (_, order) = self.call_with(functions::WIDE_COMPARE, &[left, right], &[ty.kind().code()])?;
        let found = self.out.binary_constant(BinaryOp::And, order[0], wanted);
        Ok(self.out.compare_constant(Comparison::Ne, found, 0))
    }

    pub(super) fn wide_overflows(
        &mut self,
        op: ir::BinaryOp,
        ty: Primitive,
        left: &Operand,
        right: &Operand,
    ) -> Translated<Value> {
        let (left, right) = (self.words(left)?, self.words(right)?);
        if op == ir::BinaryOp::Mul {
            let (_, wraps) =
                self.call_with(functions::WIDE_PRODUCT_OVERFLOWS, &[&left, &right], &[ty.kind().code()])?;
            return Ok(self.out.compare_constant(Comparison::Ne, wraps[0], 0));
        }
        let (result, carry) = wide::add_or_subtract(&mut self.out, integer_op(op, ty), &left, &right);
        if !ty.is_signed() {
            return Ok(carry);
        }
        // A signed sum wraps if it differs in sign from both its terms. A difference is a term of `left`.
        let [first, second, sum] = if op == ir::BinaryOp::Add { [left, right, result] } else { [result, right, left] }
            .map(|it| it[it.len() - 1]);
        let [first, second] = [first, second].map(|term| self.out.binary(BinaryOp::Xor, term, sum));
        let both = self.out.binary(BinaryOp::And, first, second);
        Ok(self.out.compare_constant(Comparison::SignedLt, both, 0))
    }

    pub(super) fn emulated_unary(&mut self, op: ir::UnaryOp, ty: Primitive, operand: &Operand) -> Translated<Held> {
        let mut words = self.words(operand)?;
        Ok(Held::Parts(match op {
            ir::UnaryOp::Not => {
                words.iter().map(|&word| self.out.binary_constant(BinaryOp::Xor, word, u64::MAX)).collect()
            }
            ir::UnaryOp::Neg if ty.is_float() => {
                self.change_top(&mut words, BinaryOp::Xor, ty.mask() / 2 + 1);
                words
            }
            ir::UnaryOp::Neg => {
                let zero = Parts::from_elem(self.out.word(0), words.len());
                wide::add_or_subtract(&mut self.out, BinaryOp::Sub, &zero, &words).0
            }
        }))
    }

    fn change_top(&mut self, words: &mut [Value], op: BinaryOp, bits: u64) {
        let top = words.len() - 1;
        words[top] = self.out.binary_constant(op, words[top], bits);
    }

    pub(super) fn emulated_cast(&mut self, operand: &Operand, target: Type) -> Translated<Held> {
        let (source, mut words) = (self.type_of(operand), self.words(operand)?);
        let (from, to) = (self.primitive_of(operand), target.as_primitive().unwrap_or(ADDRESS));
        if source.as_primitive().is_none() {
            is_traced(source).then(|| self.pin(words[0]));
            words[0] = self.out.convert(Conversion::PointerToInteger, words[0], ValueType::I64);
        }
        Ok(if from == to {
            Held::Parts(words)
        } else if to == Primitive::Bool {
            from.is_float().then(|| self.change_top(&mut words, BinaryOp::And, from.mask() / 2));
            let bits = wide::any_bits(&mut self.out, &words);
            self.out.compare_constant(Comparison::Ne, bits, 0).into()
        } else if from.is_float() || to.is_float() {
            if bits_type(from) != primitive_type(from) {
                words[0] = self.out.convert(Conversion::Bits, words[0], bits_type(from));
            }
            let (memory, _) =
                self.call_with(functions::WIDE_CONVERT, &[&words], &[from.kind().code(), to.kind().code()])?;
            self.number_at(memory, to)
        } else if to.is_wide() {
            Held::Parts(wide::resize(&mut self.out, &words, from.is_signed(), word_count(to)))
        } else if target.as_primitive().is_some() {
            self.out.resize(words[0], false, primitive_type(to)).into()
        } else {
            let pointer = self.shape(target)?.parts.as_ref().expect("it is a scalar")[0].ty;
            self.out.convert(Conversion::IntegerToPointer, words[0], pointer).into()
        })
    }

    /// Calls the runtime with the address of the numbers, then the codes. Gives that address and the results.
    fn call_with(
        &mut self,
        function: RuntimeFunction,
        numbers: &[&[Value]],
        codes: &[u32],
    ) -> Translated<(Address, Parts)> {
        let shape = self.shape(Type::new(TypeKind::InlineArray(
            Primitive::U256.into(),
            InlineLength { factor: 2, size_of: None },
        )))?;
        let memory = self.scratch(&shape).address;
        let words: Vec<_> =
            numbers.iter().flat_map(|words| wide::resize(&mut self.out, words, false, Bits::LIMBS)).collect();
        words
            .into_iter()
            .zip(0..)
            .for_each(|(word, index)| self.out.store(memory.plus(index * WORD), word, Alias::Any));
        let codes = codes.iter().map(|&code| self.out.constant(ValueType::I32, code.into()));
        let arguments: Vec<_> = [memory.base].into_iter().chain(codes).collect();
        Ok((memory, self.out.call_runtime(function, &arguments)))
    }

    fn number_at(&mut self, memory: Address, ty: Primitive) -> Held {
        let load = |index| self.out.load(primitive_type(ty), memory.plus(index * WORD), Alias::Any);
        Held::Parts((0..word_count(ty) as u32).map(load).collect())
    }
}
