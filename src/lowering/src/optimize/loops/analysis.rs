//! What follows the counter of a loop, and so which of its checks can be made beforehand.

use rustc_hash::{FxHashMap, FxHashSet};

use super::shape::Loop;
use super::steady::{Body, Facts};
use crate::low::{
    Abstract, BinaryOp, BlockId, Check, Comparison, Conversion, Function, Instruction, Op, Terminator, Value, ValueType,
};

/// A parameter of the header, which leaves the loop unless `value` compares so with `bound`.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub(super) value: Value,
    /// It is `value` plus or minus `step`.
    pub(super) next: Value,
    pub(super) step: Value,
    pub(super) is_subtracted: bool,
    pub(super) bound: Value,
    pub(super) rises: bool,
    pub(super) reaches_bound: bool,
    pub(super) is_unsigned: bool,
}

pub(super) enum Condition {
    /// The index, read as signed, lies from 0 to below the limit, read as unsigned.
    Below {
        index: Value,
        limit: Value,
        is_of_array: bool,
    },
    NonZero(Value),
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) conditions: Vec<Condition>,
    /// The instructions that the conditions make idle.
    pub(super) checks: FxHashSet<(BlockId, usize)>,
    /// The blocks whose branch they decide, and where it then goes.
    pub(super) branches: FxHashMap<BlockId, BlockId>,
}

pub(super) struct Analysis<'a> {
    pub(super) body: Body<'a>,
    pub(super) counter: Counter,
    /// The values that are `a + b * counter` for steady `a` and `b`, wrapped to their own width of 32 or 64 bits.
    linear: FxHashSet<Value>,
}

impl<'a> Analysis<'a> {
    /// `None` unless the loop is counted and calls nothing that could change memory.
    pub(super) fn new(function: &Function, found: &Loop, facts: &'a Facts) -> Option<Self> {
        let body = Body::new(function, found, facts)?;
        let counter = find_counter(function, found, &body.definitions)?;
        let mut this = Self { body, counter, linear: FxHashSet::from_iter([counter.value]) };
        for Instruction { results, op, .. } in found.instructions(function) {
            if results.len() == 1
                && !this.body.is_steady(results[0])
                && this.is_linear_op(op, function.values[results[0]])
            {
                this.linear.extend(results);
            }
        }
        let is_counted = this.body.is_steady(counter.step) && this.body.is_steady(counter.bound);
        (is_counted && matches!(function.values[counter.value], ValueType::I32 | ValueType::I64)).then_some(this)
    }

    fn is_linear_op(&self, op: &Op, ty: ValueType) -> bool {
        let is_linear = |value| self.linear.contains(&value);
        match *op {
            Op::Binary(BinaryOp::Add | BinaryOp::AddNoSignedWrap | BinaryOp::Sub, left, right) => {
                [left, right].into_iter().all(|it| is_linear(it) || self.body.is_steady(it))
            }
            Op::Binary(BinaryOp::Mul, left, right) if self.body.is_steady(left) => is_linear(right),
            Op::Binary(BinaryOp::Mul | BinaryOp::ShiftLeft, left, right) => {
                is_linear(left) && self.body.is_steady(right)
            }
            Op::Convert(Conversion::Truncate, source) => ty == ValueType::I32 && is_linear(source),
            Op::Convert(Conversion::SignExtend, source) => source == self.counter.value,
            _ => false,
        }
    }

    /// An index before it was widened. If it is in the range of an array, it is the same number.
    pub(super) fn narrow_index(&self, index: Value) -> Value {
        match self.body.op(index) {
            Some(&Op::Convert(Conversion::SignExtend | Conversion::ZeroExtend, source))
                if self.linear.contains(&source) =>
            {
                source
            }
            _ => index,
        }
    }

    /// It takes only checks that every round makes, or the test would often fail for nothing. `None` if none of them follows
    /// the counter, or if the loop may well end early.
    pub(super) fn plan(&self, function: &Function, found: &Loop) -> Option<Plan> {
        let (mut plan, mut gains) = (Plan::default(), false);
        let mut below = |plan: &mut Plan, block, index, limit, is_of_array| {
            let follows_counter = self.linear.contains(&index) && block != found.header;
            let is_decided = self.body.is_steady(limit) && (follows_counter || self.body.is_steady(index));
            plan.conditions.extend(is_decided.then_some(Condition::Below { index, limit, is_of_array }));
            gains |= is_decided && follows_counter;
            is_decided
        };
        for &id in &found.spine {
            for (number, instruction) in function.blocks[id].instructions.iter().enumerate() {
                let is_decided = match instruction.op {
                    Op::Abstract(Abstract::Check(Check::Bounds { index, length })) => {
                        below(&mut plan, id, self.narrow_index(index), length, true)
                    }
                    Op::Abstract(Abstract::Check(Check::NonNull(value) | Check::Divisor(value)))
                        if self.body.is_steady(value) =>
                    {
                        plan.conditions.push(Condition::NonZero(value));
                        true
                    }
                    _ => false,
                };
                plan.checks.extend(is_decided.then_some((id, number)));
            }
            // A list tests its index so, and throws.
            if let Some((Comparison::UnsignedLt, index, limit, inside, exit)) =
                staying_test(function, found, id, &self.body.definitions)
                && function.blocks[exit].is_cold
                && below(&mut plan, id, index, limit, false)
            {
                plan.branches.insert(id, inside);
            }
        }
        let ends_early = |&id: &BlockId| {
            let mut exits = function.blocks[id].terminator.successors().filter(|next| !found.blocks.contains(next));
            let test = staying_test(function, found, id, &self.body.definitions);
            exits.any(|exit| !function.blocks[exit].is_cold)
                && !test.is_some_and(|(_, left, right, ..)| left == self.counter.value && right == self.counter.bound)
        };
        (gains && !found.blocks.iter().skip(1).any(ends_early)).then_some(plan)
    }
}

/// If a block leaves the loop unless a comparison holds: that, its operands, and where the block goes in either case.
pub(super) fn staying_test(
    function: &Function,
    found: &Loop,
    block: BlockId,
    definitions: &FxHashMap<Value, Option<Op>>,
) -> Option<(Comparison, Value, Value, BlockId, BlockId)> {
    let Terminator::Branch { condition, then, otherwise, .. } = function.blocks[block].terminator else { return None };
    let &Op::Compare(comparison, left, right) = definitions.get(&condition)?.as_ref()? else { return None };
    match (found.blocks.contains(&then), found.blocks.contains(&otherwise)) {
        (true, false) => Some((comparison, left, right, then, otherwise)),
        (false, true) => Some((comparison.negated()?, left, right, otherwise, then)),
        _ => None,
    }
}

pub(super) fn find_counter(
    function: &Function,
    found: &Loop,
    definitions: &FxHashMap<Value, Option<Op>>,
) -> Option<Counter> {
    use Comparison::*;
    let (comparison, value, bound, ..) = staying_test(function, found, found.header, definitions)?;
    let number = function.blocks[found.header].parameters.iter().position(|&parameter| parameter == value)?;
    let next = function.blocks[found.latch].terminator.operands()[number];
    let &Op::Binary(op @ (BinaryOp::Add | BinaryOp::AddNoSignedWrap | BinaryOp::Sub), left, step) =
        definitions.get(&next)?.as_ref()?
    else {
        return None;
    };
    let (rises, reaches_bound) = match comparison {
        SignedLt | UnsignedLt => (true, false),
        SignedLe | UnsignedLe => (true, true),
        SignedGt | UnsignedGt => (false, false),
        SignedGe | UnsignedGe => (false, true),
        _ => return None,
    };
    let is_unsigned = matches!(comparison, UnsignedLt | UnsignedLe | UnsignedGt | UnsignedGe);
    let is_subtracted = op == BinaryOp::Sub;
    (left == value).then_some(Counter { value, next, step, is_subtracted, bound, rises, reaches_bound, is_unsigned })
}
