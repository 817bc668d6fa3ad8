//! Integers of several 64-bit words, the least significant first, as straight-line code.

use smallvec::smallvec;

use super::memory::Parts;
use crate::low::{BinaryOp, Builder, Callee, Comparison, Function, Instruction, Op, Value, ValueType};

const WORD_BITS: u64 = 64;

/// The word that extends a number: all ones if it is negative.
fn sign_word(out: &mut Builder<'_>, top: Value, is_signed: bool) -> Value {
    if is_signed { out.binary_constant(BinaryOp::ShiftRightSigned, top, WORD_BITS - 1) } else { out.word(0) }
}

/// Cuts or extends an integer of any width.
pub(super) fn resize(out: &mut Builder<'_>, words: &[Value], is_signed: bool, count: usize) -> Parts {
    let mut words: Parts = words.iter().map(|&word| out.resize(word, is_signed, ValueType::I64)).collect();
    let fill = sign_word(out, words[words.len() - 1], is_signed);
    words.resize(count, fill);
    words
}

/// The nearest `i64`.
pub(super) fn saturate(out: &mut Builder<'_>, words: &[Value], is_signed: bool) -> Value {
    let sign = sign_word(out, words[words.len() - 1], is_signed);
    let mut excess = Parts::from_slice(words);
    excess[0] = sign_word(out, words[0], true);
    let signs = Parts::from_elem(sign, words.len());
    let (fits, limit) =
        (compare(out, Comparison::Eq, &excess, &signs), out.binary_constant(BinaryOp::Xor, sign, i64::MAX as u64));
    out.select(fits, words[0], limit)
}

pub(super) fn bitwise(out: &mut Builder<'_>, op: BinaryOp, left: &[Value], right: &[Value]) -> Parts {
    left.iter().zip(right).map(|(&left, &right)| out.binary(op, left, right)).collect()
}

/// It is zero exactly if the number is.
pub(super) fn any_bits(out: &mut Builder<'_>, words: &[Value]) -> Value {
    words[1..].iter().fold(words[0], |bits, &word| out.binary(BinaryOp::Or, bits, word))
}

/// The result of an unsigned `Add` or `Sub` of two words, and whether it wraps.
fn with_carry(out: &mut Builder<'_>, op: BinaryOp, left: Value, right: Value) -> (Value, Value) {
    (out.binary(op, left, right), out.value(ValueType::I8, Op::Overflows { op, is_signed: false, left, right }))
}

/// The same for whole numbers.
pub(super) fn add_or_subtract(out: &mut Builder<'_>, op: BinaryOp, left: &[Value], right: &[Value]) -> (Parts, Value) {
    let (first, mut carry) = with_carry(out, op, left[0], right[0]);
    let mut words = Parts::from_slice(&[first]);
    for (&left, &right) in left.iter().zip(right).skip(1) {
        let ((word, wraps), carried) = (with_carry(out, op, left, right), out.resize(carry, false, ValueType::I64));
        let (word, wraps_again) = with_carry(out, op, word, carried);
        carry = out.binary(BinaryOp::Or, wraps, wraps_again);
        words.push(word);
    }
    (words, carry)
}

/// Long multiplication, without the words that would wrap.
fn multiply(out: &mut Builder<'_>, left: &[Value], right: &[Value]) -> Parts {
    let mut product = row(out, left, right[0]);
    for (start, &factor) in right.iter().enumerate().skip(1) {
        let row = row(out, &left[..left.len() - start], factor);
        let (sum, _) = add_or_subtract(out, BinaryOp::Add, &product[start..], &row);
        product[start..].copy_from_slice(&sum);
    }
    product
}

/// An `Add`, `Sub` or `Mul`.
pub(super) fn compute(out: &mut Builder<'_>, op: BinaryOp, left: &[Value], right: &[Value]) -> Parts {
    if op == BinaryOp::Mul { multiply(out, left, right) } else { add_or_subtract(out, op, left, right).0 }
}

/// Writes out each [`Callee::Wide`], for a tier that has no such instructions.
pub(crate) fn spell_out(function: &mut Function) {
    let wide_op = |op: &Op| match op {
        Op::Call(call) if let Callee::Wide(op) = call.callee => Some((op, call.arguments.clone())),
        _ => None,
    };
    if !function.ops().any(|op| wide_op(op).is_some()) {
        return;
    }
    for block in function.blocks.ids() {
        for Instruction { results, op, position } in std::mem::take(&mut function.blocks[block].instructions) {
            let out = &mut Builder { function, block, position };
            let Some((op, operands)) = wide_op(&op) else {
                out.push(results, op);
                continue;
            };
            let (left, right) = operands.split_at(results.len());
            for (word, result) in compute(out, op, left, right).into_iter().zip(results) {
                out.push(smallvec![result], Op::Binary(BinaryOp::Or, word, word));
            }
        }
    }
}

/// A number times a word: the lower halves of the products, plus the upper halves one word further up.
fn row(out: &mut Builder<'_>, words: &[Value], factor: Value) -> Parts {
    let mut row: Parts = words.iter().map(|&word| out.binary(BinaryOp::Mul, word, factor)).collect();
    let upper: Parts =
        words[..words.len() - 1].iter().map(|&word| out.binary(BinaryOp::MulHigh, word, factor)).collect();
    if !upper.is_empty() {
        let (sum, _) = add_or_subtract(out, BinaryOp::Add, &row[1..], &upper);
        row[1..].copy_from_slice(&sum);
    }
    row
}

/// The count is taken modulo the width.
pub(super) fn shift(out: &mut Builder<'_>, op: BinaryOp, words: &[Value], count: Value) -> Parts {
    let fill = sign_word(out, words[words.len() - 1], op == BinaryOp::ShiftRightSigned);
    // From here on, bits move towards the start of the list.
    let (mut words, is_left) = (Parts::from_slice(words), op == BinaryOp::ShiftLeft);
    is_left.then(|| words.reverse());
    let after = |words: &Parts, index: usize| words.get(index).copied().unwrap_or(fill);
    for step in (0..words.len().ilog2()).map(|power| 1 << power) {
        let digit = out.binary_constant(BinaryOp::And, count, step as u64 * WORD_BITS);
        let moves = out.compare_constant(Comparison::Ne, digit, 0);
        words = (0..words.len()).map(|index| out.select(moves, after(&words, index + step), words[index])).collect();
    }
    let bits = out.binary_constant(BinaryOp::And, count, WORD_BITS - 1);
    let rest = out.binary_constant(BinaryOp::Xor, bits, WORD_BITS - 1);
    let ways = [BinaryOp::ShiftLeft, BinaryOp::ShiftRightUnsigned];
    let (along, against) = (ways[usize::from(!is_left)], ways[usize::from(is_left)]);
    let joined = |index| {
        // In two steps, as a shift by the whole width is not allowed.
        let entering = out.binary_constant(against, after(&words, index + 1), 1);
        let (staying, entering) = (out.binary(along, words[index], bits), out.binary(against, entering, rest));
        out.binary(BinaryOp::Or, staying, entering)
    };
    let mut words: Parts = (0..words.len()).map(joined).collect();
    is_left.then(|| words.reverse());
    words
}

pub(super) fn compare(out: &mut Builder<'_>, comparison: Comparison, left: &[Value], right: &[Value]) -> Value {
    use Comparison::*;
    let below_the_top = match comparison {
        Eq | Ne => {
            let differences = bitwise(out, BinaryOp::Xor, left, right);
            let difference = any_bits(out, &differences);
            return out.compare_constant(comparison, difference, 0);
        }
        SignedLt => UnsignedLt,
        SignedLe => UnsignedLe,
        SignedGt => UnsignedGt,
        SignedGe => UnsignedGe,
        _ => comparison,
    };
    let lowest = out.compare(below_the_top, left[0], right[0]);
    (1..left.len()).fold(lowest, |by_lower_words, index| {
        let comparison = if index + 1 == left.len() { comparison } else { below_the_top };
        let (is_tied, holds) =
            (out.compare(Eq, left[index], right[index]), out.compare(comparison, left[index], right[index]));
        out.select(is_tied, by_lower_words, holds)
    })
}
