//! The test before a loop's second version.
//!
//! It makes sure that every number fits 32 bits, and then computes in 64, where nothing wraps. An index is a straight line
//! over the counter, so it is in range throughout if it is at both ends. It then equals what the loop computes with wrapping.

use rustc_hash::FxHashMap;

use super::analysis::{Analysis, Condition, Counter, Plan};
use super::shape::Loop;
use super::steady::Test;
use crate::low::{BinaryOp, BlockId, Builder, Comparison, Function, Op, Value, ValueType};

/// `base + slope * counter + offset`. The offset is apart so that an optimizer sees which indices are neighbours.
#[derive(Clone, Copy)]
pub(super) struct Line {
    base: Value,
    slope: Value,
    offset: i32,
}

impl Line {
    pub(super) fn at(self, out: &mut Builder<'_>, counter: Value) -> Value {
        let counter = out.resize(counter, true, ValueType::I64);
        let rise = out.binary(BinaryOp::Mul, self.slope, counter);
        let sum = out.binary(BinaryOp::AddNoSignedWrap, self.base, rise);
        out.binary_constant(BinaryOp::AddNoSignedWrap, sum, i64::from(self.offset) as u64)
    }
}

/// What the second version may use.
pub(super) struct Guard {
    /// For loads of the loop, what they would give.
    pub(super) loaded: FxHashMap<Value, Value>,
    /// By the indices of arrays.
    pub(super) lines: FxHashMap<Value, Line>,
}

impl Guard {
    /// Leads every way into the loop to the test, and that to `second_header` if it holds.
    pub(super) fn build(
        function: &mut Function,
        found: &Loop,
        analysis: &Analysis<'_>,
        plan: &Plan,
        second_header: BlockId,
    ) -> Self {
        let parameters = function.blocks[found.header].parameters.clone();
        let (test, starts) = Test::before(function, found, &analysis.body);
        let mut writer = Writer { test, analysis, parts: FxHashMap::default(), lines: FxHashMap::default() };
        let number = parameters.iter().position(|&it| it == analysis.counter.value).expect("the counter is among them");
        let ends = writer.counter_ends(starts[number]);
        plan.conditions.iter().for_each(|condition| writer.condition(condition, ends));
        writer.test.out.jump(second_header, &starts);
        Self { loaded: writer.test.loaded, lines: writer.lines }
    }
}

/// A linear value in its own width, as in a [`Line`].
#[derive(Clone, Copy)]
struct Parts {
    base: Value,
    slope: Value,
    offset: i16,
}

struct Writer<'a> {
    test: Test<'a>,
    analysis: &'a Analysis<'a>,
    parts: FxHashMap<Value, Parts>,
    lines: FxHashMap<Value, Line>,
}

impl Writer<'_> {
    /// The first and the last value that the counter has past the header, if it has any. Its step does not wrap.
    fn counter_ends(&mut self, start: Value) -> [Value; 2] {
        let Counter { step, bound, is_subtracted, rises, reaches_bound, is_unsigned, .. } = self.analysis.counter;
        let stride = self.analysis.body.facts.constants.get(&step).map(|it| it.unsigned_abs());
        let (step, bound) = (self.test.steady(step), self.test.steady(bound));
        let (start, mut step, bound) = (self.test.small(start), self.test.small(step), self.test.small(bound));
        if is_subtracted {
            step = self.test.out.binary_constant(BinaryOp::Mul, step, u64::MAX);
        }
        self.test.require_against_zero(if rises { Comparison::SignedGt } else { Comparison::SignedLt }, step);
        let inwards = if rises { BinaryOp::Sub } else { BinaryOp::Add };
        let mut last = self.test.out.binary_constant(inwards, bound, (!reaches_bound).into());
        if let Some(stride @ 2..=0x8000_0000) = stride {
            let distance = self.test.out.binary(BinaryOp::Sub, last, start);
            let excess = self.test.out.binary_constant(BinaryOp::RemSigned, distance, stride);
            last = self.test.out.binary(BinaryOp::Sub, last, excess);
        }
        let beyond = self.test.out.binary(BinaryOp::Add, last, step);
        self.test.small(beyond);
        if is_unsigned {
            [start, bound, beyond].into_iter().for_each(|it| self.test.require_against_zero(Comparison::SignedGe, it));
        }
        [start, last]
    }

    fn condition(&mut self, condition: &Condition, ends: [Value; 2]) {
        match *condition {
            Condition::NonZero(value) => {
                let value = self.test.steady(value);
                self.test.require_against_zero(Comparison::Ne, value);
            }
            Condition::Below { index, limit, is_of_array } => {
                let limit = self.test.steady(limit);
                let limit = self.test.out.resize(limit, false, ValueType::I64);
                if self.analysis.body.is_steady(index) {
                    let index = self.test.steady(index);
                    let index = self.test.out.resize(index, true, ValueType::I64);
                    return self.test.require(Comparison::UnsignedLt, index, limit);
                }
                let Parts { base, slope, offset } = self.parts(index);
                let line = Line { base: self.test.small(base), slope: self.test.small(slope), offset: offset.into() };
                for end in ends {
                    let at_end = line.at(&mut self.test.out, end);
                    self.test.require_against_zero(Comparison::SignedGe, at_end);
                    self.test.require(Comparison::UnsignedLt, at_end, limit);
                }
                self.lines.extend(is_of_array.then_some((index, line)));
            }
        }
    }

    fn parts(&mut self, value: Value) -> Parts {
        if let Some(&parts) = self.parts.get(&value) {
            return parts;
        }
        let ty = self.test.out.type_of(value);
        let zero = self.test.out.constant(ty, 0);
        let parts = match self.analysis.body.op(value) {
            _ if self.analysis.body.is_steady(value) => {
                match self.analysis.body.facts.constants.get(&value).map(|&it| it.try_into()) {
                    Some(Ok(offset)) => Parts { base: zero, slope: zero, offset },
                    _ => Parts { base: self.test.steady(value), slope: zero, offset: 0 },
                }
            }
            Some(&Op::Binary(op @ (BinaryOp::Mul | BinaryOp::ShiftLeft), left, right)) => {
                let (linear, factor) = if self.analysis.body.is_steady(left) { (right, left) } else { (left, right) };
                let (parts, factor) = (self.parts(linear), self.test.steady(factor));
                let base = self.with_offset(parts);
                Parts {
                    base: self.test.out.binary(op, base, factor),
                    slope: self.test.out.binary(op, parts.slope, factor),
                    offset: 0,
                }
            }
            Some(&Op::Binary(op, left, right)) => {
                let (mut left, mut right) = (self.parts(left), self.parts(right));
                let (op, offset) = match op {
                    BinaryOp::Sub => (op, left.offset.checked_sub(right.offset)),
                    _ => (BinaryOp::Add, left.offset.checked_add(right.offset)),
                };
                if offset.is_none() {
                    (left.base, right.base) = (self.with_offset(left), self.with_offset(right));
                }
                let (base, slope) = (
                    self.test.out.binary(op, left.base, right.base),
                    self.test.out.binary(op, left.slope, right.slope),
                );
                Parts { base, slope, offset: offset.unwrap_or(0) }
            }
            Some(&Op::Convert(_, source)) => {
                let parts = self.parts(source);
                Parts {
                    base: self.test.out.resize(parts.base, true, ty),
                    slope: self.test.out.resize(parts.slope, true, ty),
                    ..parts
                }
            }
            _ => Parts { base: zero, slope: self.test.out.constant(ty, 1), offset: 0 },
        };
        self.parts.insert(value, parts);
        parts
    }

    fn with_offset(&mut self, parts: Parts) -> Value {
        self.test.out.binary_constant(BinaryOp::Add, parts.base, i64::from(parts.offset) as u64)
    }
}
