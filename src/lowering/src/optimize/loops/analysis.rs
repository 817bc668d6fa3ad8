//! What stays the same in a loop, what follows its counter, and so which of its checks can be made beforehand.

use rustc_hash::{FxHashMap, FxHashSet};

use super::shape::Loop;
use crate::low::{
    Abstract, Address, Alias, BinaryOp, BlockId, Callee, Check, Comparison, Conversion, Effect, Function, Instruction,
    Op, Terminator, Value, ValueType,
};

/// What is known of values anywhere in the function.
#[derive(Default)]
pub(super) struct Facts {
    /// Read as signed.
    pub(super) constants: FxHashMap<Value, i64>,
    /// Where each array that has been asked for its length keeps that.
    pub(super) length_offsets: FxHashMap<Value, i32>,
    /// The pointers that can be read as their type says, at any time, unless they are null.
    readable: FxHashSet<Value>,
}

impl Facts {
    pub(super) fn new(function: &Function) -> Self {
        let mut facts = Self::default();
        facts
            .readable
            .extend(function.values.iter().filter(|(_, ty)| **ty == ValueType::Handle).map(|(value, _)| value));
        facts.readable.extend(function.parameters().iter().filter(|&&it| function.values[it] == ValueType::Borrow));
        for Instruction { results, op, .. } in function.blocks.values().flat_map(|block| &block.instructions) {
            match *op {
                Op::Constant(bits) => {
                    facts.constants.insert(results[0], function.values[results[0]].signed(bits));
                }
                Op::SymbolAddress(_) => drop(facts.readable.insert(results[0])),
                Op::Abstract(Abstract::Length(address)) => {
                    facts.length_offsets.insert(address.base, address.offset);
                }
                Op::Abstract(Abstract::Allocate(ref allocation)) => {
                    facts.length_offsets.extend(allocation.elements.map(|(.., offset)| (results[0], offset as i32)));
                }
                _ => {}
            }
        }
        facts
    }
}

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
    pub(super) facts: &'a Facts,
    pub(super) counter: Counter,
    /// The values that are made in the loop. A block's parameter has no instruction.
    pub(super) definitions: FxHashMap<Value, Option<Op>>,
    /// Those of them that are the same in each round, and can be computed before the first.
    steady: FxHashSet<Value>,
    /// Those that are `a + b * counter` for steady `a` and `b`, wrapped to their own width of 32 or 64 bits.
    linear: FxHashSet<Value>,
}

impl<'a> Analysis<'a> {
    /// `None` unless the loop is counted and calls nothing that could change memory.
    pub(super) fn new(function: &Function, found: &Loop, facts: &'a Facts) -> Option<Self> {
        let instructions = || found.blocks.iter().flat_map(|&block| &function.blocks[block].instructions);
        let (mut definitions, mut written) = (FxHashMap::default(), Vec::new());
        definitions
            .extend(found.blocks.iter().flat_map(|&block| function.blocks[block].definitions()).map(|it| (it, None)));
        for Instruction { results, op, .. } in instructions() {
            definitions.extend(results.iter().map(|&result| (result, Some(op.clone()))));
            match op {
                Op::Store(_, _, access) | Op::Abstract(Abstract::StoreHandle { access, .. }) => {
                    written.push(access.alias)
                }
                Op::CopyMemory { .. } | Op::ZeroMemory { .. } => written.push(Alias::Any),
                Op::Call(call)
                    if !matches!(call.callee, Callee::External { effect: Effect::Pure, .. } | Callee::Wide(_)) =>
                {
                    return None;
                }
                _ if op.is_safepoint() => return None,
                _ => {}
            }
        }
        let counter = find_counter(function, found, &definitions)?;
        let mut this = Self { facts, counter, definitions, steady: Default::default(), linear: Default::default() };
        this.linear.insert(counter.value);
        for Instruction { results, op, .. } in instructions() {
            if this.is_steady_op(op, &written) {
                this.steady.extend(results);
            } else if results.len() == 1 && this.is_linear_op(op, function.values[results[0]]) {
                this.linear.extend(results);
            }
        }
        let is_counted = this.is_steady(counter.step) && this.is_steady(counter.bound);
        (is_counted && matches!(function.values[counter.value], ValueType::I32 | ValueType::I64)).then_some(this)
    }

    pub(super) fn is_steady(&self, value: Value) -> bool {
        self.steady.contains(&value) || !self.definitions.contains_key(&value)
    }

    pub(super) fn op(&self, value: Value) -> Option<&Op> {
        self.definitions.get(&value)?.as_ref()
    }

    /// A narrowed handle is never steady: what it may be read as depends on a test in the loop.
    fn is_steady_op(&self, op: &Op, written: &[Alias]) -> bool {
        use BinaryOp::*;
        let mut has_steady_operands = true;
        op.for_each_operand(|value| has_steady_operands &= self.is_steady(value));
        has_steady_operands
            && match *op {
                Op::Constant(_) | Op::SymbolAddress(_) | Op::Index { .. } => true,
                Op::Convert(Conversion::Truncate | Conversion::ZeroExtend | Conversion::SignExtend, _) => true,
                Op::Binary(DivSigned | DivUnsigned | RemSigned | RemUnsigned, _, divisor) => {
                    self.facts.constants.get(&divisor).is_some_and(|&it| it > 0)
                }
                Op::Binary(..) => true,
                Op::Abstract(Abstract::Length(address)) => self.facts.readable.contains(&address.base),
                Op::Load(address, access) => {
                    matches!(access.alias, Alias::Field(..) | Alias::Element(_) | Alias::Scalar(_))
                        && !written.iter().any(|&other| access.alias.overlaps(other))
                        && (self.facts.readable.contains(&address.base) || self.element_at(address).is_some())
                }
                _ => false,
            }
    }

    /// The place of the length, and the index, if the address lies among the elements that follow an array's length.
    pub(super) fn element_at(&self, address: Address) -> Option<(Address, Value)> {
        let &Op::Index { base, index, stays_inside: true, .. } = self.op(address.base)? else { return None };
        let &offset = self.facts.length_offsets.get(&base)?;
        (self.facts.readable.contains(&base) && offset < address.offset).then_some((Address { base, offset }, index))
    }

    fn is_linear_op(&self, op: &Op, ty: ValueType) -> bool {
        let is_linear = |value| self.linear.contains(&value);
        match *op {
            Op::Binary(BinaryOp::Add | BinaryOp::AddNoSignedWrap | BinaryOp::Sub, left, right) => {
                [left, right].into_iter().all(|it| is_linear(it) || self.is_steady(it))
            }
            Op::Binary(BinaryOp::Mul, left, right) if self.is_steady(left) => is_linear(right),
            Op::Binary(BinaryOp::Mul | BinaryOp::ShiftLeft, left, right) => is_linear(left) && self.is_steady(right),
            Op::Convert(Conversion::Truncate, source) => ty == ValueType::I32 && is_linear(source),
            Op::Convert(Conversion::SignExtend, source) => source == self.counter.value,
            _ => false,
        }
    }

    /// An index before it was widened. If it is in the range of an array, it is the same number.
    pub(super) fn narrow_index(&self, index: Value) -> Value {
        match self.op(index) {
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
            let is_decided = self.is_steady(limit) && (follows_counter || self.is_steady(index));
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
                        if self.is_steady(value) =>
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
                staying_test(function, found, id, &self.definitions)
                && function.blocks[exit].is_cold
                && below(&mut plan, id, index, limit, false)
            {
                plan.branches.insert(id, inside);
            }
        }
        let ends_early = |&id: &BlockId| {
            let mut exits = function.blocks[id].terminator.successors().filter(|next| !found.blocks.contains(next));
            let test = staying_test(function, found, id, &self.definitions);
            exits.any(|exit| !function.blocks[exit].is_cold)
                && !test.is_some_and(|(_, left, right, ..)| left == self.counter.value && right == self.counter.bound)
        };
        (gains && !found.blocks.iter().skip(1).any(ends_early)).then_some(plan)
    }
}

/// If a block leaves the loop unless a comparison holds: that, its operands, and where the block goes in either case.
fn staying_test(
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

fn find_counter(function: &Function, found: &Loop, definitions: &FxHashMap<Value, Option<Op>>) -> Option<Counter> {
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
