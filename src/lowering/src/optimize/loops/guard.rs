//! The test before a loop's second version.
//!
//! It makes sure that every number fits 32 bits, and then computes in 64, where nothing wraps. An index is a straight line
//! over the counter, so it is in range throughout if it is at both ends. It then equals what the loop computes with wrapping.

use rustc_hash::FxHashMap;

use super::analysis::{Analysis, Condition, Counter, Plan};
use super::shape::Loop;
use crate::low::{Abstract, BinaryOp, BlockId, Builder, Comparison, Function, Op, Value, ValueType};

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
#[derive(Default)]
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
        let header = &function.blocks[found.header];
        let (parameters, position, is_cold) = (header.parameters.clone(), header.position, header.is_cold);
        let (test, failed) = (function.new_block(is_cold), function.new_block(is_cold));
        for &entry in &found.entries {
            function.blocks[entry].terminator.for_each_successor_mut(|target| *target = test);
        }
        let mut out = Builder { function, block: failed, position };
        let starts: Vec<_> = parameters.iter().map(|&it| out.add_parameter(test, out.type_of(it))).collect();
        out.jump(found.header, &starts);
        out.block = test;

        let (computed, parts, guard) = Default::default();
        let mut writer = Writer { out, analysis, failed, computed, parts, guard };
        let number = parameters.iter().position(|&it| it == analysis.counter.value).expect("the counter is among them");
        let ends = writer.counter_ends(starts[number]);
        plan.conditions.iter().for_each(|condition| writer.condition(condition, ends));
        writer.out.jump(second_header, &starts);
        writer.guard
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
    out: Builder<'a>,
    analysis: &'a Analysis<'a>,
    failed: BlockId,
    /// For steady values of the loop, their copies here.
    computed: FxHashMap<Value, Value>,
    parts: FxHashMap<Value, Parts>,
    guard: Guard,
}

impl Writer<'_> {
    fn require(&mut self, comparison: Comparison, left: Value, right: Value) {
        let holds = self.out.compare(comparison, left, right);
        self.out.continue_if(holds, self.failed);
    }

    fn require_against_zero(&mut self, comparison: Comparison, value: Value) {
        let zero = self.out.constant(self.out.type_of(value), 0);
        self.require(comparison, value, zero);
    }

    /// The value in 64 bits, once it is known to fit 32.
    fn small(&mut self, value: Value) -> Value {
        let narrow = self.out.resize(value, true, ValueType::I32);
        let wide = self.out.resize(narrow, true, ValueType::I64);
        if self.out.type_of(value) == ValueType::I64 {
            self.require(Comparison::Eq, wide, value);
        }
        wide
    }

    /// Computes a steady value, after testing that what it reads is there. It recurses no deeper than the loop is long.
    fn steady(&mut self, value: Value) -> Value {
        if let Some(&copy) = self.computed.get(&value) {
            return copy;
        }
        let Some(mut op) = self.analysis.op(value).cloned() else { return value };
        let read = match op {
            Op::Load(address, _) | Op::Abstract(Abstract::Length(address)) => Some(address),
            _ => None,
        };
        if let Some(address) = read {
            let element = self.analysis.element_at(address);
            let object = self.steady(element.map_or(address, |(length, _)| length).base);
            self.require_against_zero(Comparison::Ne, object);
            if let Some((mut length, index)) = element {
                length.base = object;
                let (index, length) =
                    (self.steady(index), self.out.value(ValueType::I64, Op::Abstract(Abstract::Length(length))));
                self.require(Comparison::UnsignedLt, index, length);
            }
        }
        op.for_each_operand_mut(|operand| *operand = self.steady(*operand));
        // That may have been learnt from a branch in the loop.
        if let Op::Binary(op @ BinaryOp::AddNoSignedWrap, ..) = &mut op {
            *op = BinaryOp::Add;
        }
        let copy = self.out.value(self.out.type_of(value), op);
        self.computed.insert(value, copy);
        self.guard.loaded.extend(read.map(|_| (value, copy)));
        copy
    }

    /// The first and the last value that the counter has past the header, if it has any. Its step does not wrap.
    fn counter_ends(&mut self, start: Value) -> [Value; 2] {
        let Counter { step, bound, is_subtracted, rises, reaches_bound, is_unsigned, .. } = self.analysis.counter;
        let stride = self.analysis.facts.constants.get(&step).map(|it| it.unsigned_abs());
        let (step, bound) = (self.steady(step), self.steady(bound));
        let (start, mut step, bound) = (self.small(start), self.small(step), self.small(bound));
        if is_subtracted {
            step = self.out.binary_constant(BinaryOp::Mul, step, u64::MAX);
        }
        self.require_against_zero(if rises { Comparison::SignedGt } else { Comparison::SignedLt }, step);
        let inwards = if rises { BinaryOp::Sub } else { BinaryOp::Add };
        let mut last = self.out.binary_constant(inwards, bound, (!reaches_bound).into());
        if let Some(stride @ 2..=0x8000_0000) = stride {
            let distance = self.out.binary(BinaryOp::Sub, last, start);
            let excess = self.out.binary_constant(BinaryOp::RemSigned, distance, stride);
            last = self.out.binary(BinaryOp::Sub, last, excess);
        }
        let beyond = self.out.binary(BinaryOp::Add, last, step);
        self.small(beyond);
        if is_unsigned {
            [start, bound, beyond].into_iter().for_each(|it| self.require_against_zero(Comparison::SignedGe, it));
        }
        [start, last]
    }

    fn condition(&mut self, condition: &Condition, ends: [Value; 2]) {
        match *condition {
            Condition::NonZero(value) => {
                let value = self.steady(value);
                self.require_against_zero(Comparison::Ne, value);
            }
            Condition::Below { index, limit, is_of_array } => {
                let limit = self.steady(limit);
                let limit = self.out.resize(limit, false, ValueType::I64);
                if self.analysis.is_steady(index) {
                    let index = self.steady(index);
                    let index = self.out.resize(index, true, ValueType::I64);
                    return self.require(Comparison::UnsignedLt, index, limit);
                }
                let Parts { base, slope, offset } = self.parts(index);
                let line = Line { base: self.small(base), slope: self.small(slope), offset: offset.into() };
                for end in ends {
                    let at_end = line.at(&mut self.out, end);
                    self.require_against_zero(Comparison::SignedGe, at_end);
                    self.require(Comparison::UnsignedLt, at_end, limit);
                }
                self.guard.lines.extend(is_of_array.then_some((index, line)));
            }
        }
    }

    fn parts(&mut self, value: Value) -> Parts {
        if let Some(&parts) = self.parts.get(&value) {
            return parts;
        }
        let ty = self.out.type_of(value);
        let zero = self.out.constant(ty, 0);
        let parts = match self.analysis.op(value) {
            _ if self.analysis.is_steady(value) => {
                match self.analysis.facts.constants.get(&value).map(|&it| it.try_into()) {
                    Some(Ok(offset)) => Parts { base: zero, slope: zero, offset },
                    _ => Parts { base: self.steady(value), slope: zero, offset: 0 },
                }
            }
            Some(&Op::Binary(op @ (BinaryOp::Mul | BinaryOp::ShiftLeft), left, right)) => {
                let (linear, factor) = if self.analysis.is_steady(left) { (right, left) } else { (left, right) };
                let (parts, factor) = (self.parts(linear), self.steady(factor));
                let base = self.with_offset(parts);
                Parts {
                    base: self.out.binary(op, base, factor),
                    slope: self.out.binary(op, parts.slope, factor),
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
                let (base, slope) =
                    (self.out.binary(op, left.base, right.base), self.out.binary(op, left.slope, right.slope));
                Parts { base, slope, offset: offset.unwrap_or(0) }
            }
            Some(&Op::Convert(_, source)) => {
                let parts = self.parts(source);
                Parts {
                    base: self.out.resize(parts.base, true, ty),
                    slope: self.out.resize(parts.slope, true, ty),
                    ..parts
                }
            }
            _ => Parts { base: zero, slope: self.out.constant(ty, 1), offset: 0 },
        };
        self.parts.insert(value, parts);
        parts
    }

    fn with_offset(&mut self, parts: Parts) -> Value {
        self.out.binary_constant(BinaryOp::Add, parts.base, i64::from(parts.offset) as u64)
    }
}
