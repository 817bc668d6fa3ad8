//! Drops the bounds, null and divisor checks that cannot fail, reads each array's length once, and marks the additions
//! that cannot wrap.
//!
//! It walks the dominator tree, assuming what branches and earlier checks establish. The first walk learns which steps
//! do not wrap; only then are loop counters known, so a second walk uses them.

use larva_ir::Table;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Unit;
use super::graph::{self, Dominators, Step};
use super::ranges::Ranges;
use crate::low::{
    Abstract, Address, BinaryOp, BlockId, Check, Comparison, Fact, Function, Instruction, Op, Scalar, Terminator, Value,
};

pub(super) fn run(unit: &mut Unit) {
    let (function, options) = (&mut unit.function, unit.options);
    let count_bounds_checks = |function: &Function| {
        let instructions = function.blocks.values().flat_map(|block| &block.instructions);
        instructions.filter(|it| matches!(it.op, Op::Abstract(Abstract::Check(Check::Bounds { .. })))).count()
    };
    let before = count_bounds_checks(function);
    let predecessors = graph::predecessors(function);
    let steps = Dominators::new(&predecessors).walk();
    let mut walker = Walker {
        ranges: Ranges::new(function),
        replacements: function.values.ids().collect(),
        comparisons: Table::filled(None, function.values.len()),
        passed: FxHashSet::default(),
        lengths: FxHashMap::default(),
        log: Vec::new(),
        eliminates_bounds_checks: options.eliminate_bounds_checks,
    };
    walker.walk(function, &predecessors, &steps);
    if options.eliminate_bounds_checks && count_bounds_checks(function) > 0 {
        walker.ranges.find_counters(function);
        walker.walk(function, &predecessors, &steps);
    }
    unit.bounds_checks.kept = count_bounds_checks(function);
    unit.bounds_checks.eliminated = before - unit.bounds_checks.kept;
}

struct Walker {
    ranges: Ranges,
    replacements: Table<Value, Value>,
    comparisons: Table<Value, Option<(Comparison, Value, Value)>>,
    /// The checks that are known to hold here.
    passed: FxHashSet<Check>,
    lengths: FxHashMap<Address, Value>,
    log: Vec<Learned>,
    eliminates_bounds_checks: bool,
}

enum Learned {
    Passed(Check),
    Length(Address),
}

impl Walker {
    fn walk(&mut self, function: &mut Function, predecessors: &Table<BlockId, Vec<BlockId>>, steps: &[Step]) {
        let mut marks = Vec::new();
        for &step in steps {
            match step {
                Step::Enter(id) => {
                    marks.push((self.log.len(), self.ranges.mark()));
                    self.assume_on_entry(function, id, &predecessors[id]);
                    let Function { blocks, values, .. } = function;
                    blocks[id].instructions.retain_mut(|instruction| {
                        let is_integer =
                            instruction.results.first().is_some_and(|&it| values[it].scalar().is_integer());
                        self.visit(instruction, is_integer)
                    });
                    blocks[id]
                        .terminator
                        .operands_mut()
                        .iter_mut()
                        .for_each(|value| *value = self.replacements[*value]);
                }
                Step::Leave(_) => {
                    let (log_mark, ranges_mark) = marks.pop().unwrap_or_default();
                    self.ranges.forget(ranges_mark);
                    for learned in self.log.drain(log_mark..) {
                        match learned {
                            Learned::Passed(check) => drop(self.passed.remove(&check)),
                            Learned::Length(address) => drop(self.lengths.remove(&address)),
                        }
                    }
                }
            }
        }
    }

    /// Notes that a check holds from here on, and says whether that is news.
    fn pass(&mut self, check: Check) -> bool {
        let is_news = self.passed.insert(check);
        self.log.extend(is_news.then_some(Learned::Passed(check)));
        is_news
    }

    fn note_length(&mut self, address: Address, length: Value) {
        self.lengths.insert(address, length);
        self.log.push(Learned::Length(address));
    }

    fn assume_on_entry(&mut self, function: &Function, block: BlockId, predecessors: &[BlockId]) {
        match *predecessors {
            [] => {
                for (&parameter, fact) in function.parameters().iter().zip(&function.parameter_facts) {
                    if matches!(fact, Fact::NonNull | Fact::Dereferenceable(_)) {
                        self.pass(Check::NonNull(parameter));
                    }
                }
            }
            [source] => {
                if let Terminator::Branch { condition, then, otherwise, .. } = function.blocks[source].terminator
                    && then != otherwise
                {
                    self.assume_condition(function, condition, block == then);
                }
            }
            _ => {}
        }
    }

    fn assume_condition(&mut self, function: &Function, mut condition: Value, mut holds: bool) {
        // A negation is a comparison of a truth value with zero.
        while let Some((Comparison::Eq, inner, zero)) = self.comparisons[condition]
            && self.comparisons[inner].is_some()
            && self.ranges.constant(zero) == Some(0)
        {
            (condition, holds) = (inner, !holds);
        }
        let Some((comparison, left, right)) = self.comparisons[condition] else { return };
        use Comparison::*;
        match (comparison, holds) {
            (Ne, true) | (Eq, false) if self.ranges.constant(right) == Some(0) => {
                let is_pointer = function.scalar(left) == Scalar::Pointer;
                self.pass(if is_pointer { Check::NonNull(left) } else { Check::Present(left) });
            }
            (SignedLt, true) | (SignedGe, false) => self.ranges.assume(left, 1, right),
            (SignedLe, true) | (SignedGt, false) => self.ranges.assume(left, 0, right),
            (SignedGt, true) | (SignedLe, false) => self.ranges.assume(right, 1, left),
            (SignedGe, true) | (SignedLt, false) => self.ranges.assume(right, 0, left),
            _ => {}
        }
    }

    /// Learns from an instruction, and says whether to keep it.
    fn visit(&mut self, instruction: &mut Instruction, is_integer: bool) -> bool {
        instruction.op.for_each_operand_mut(|value| *value = self.replacements[*value]);
        let Some(&result) = instruction.results.first() else {
            return match instruction.op {
                Op::Abstract(Abstract::Check(check)) => self.is_needed(check),
                Op::Abstract(Abstract::Assume(check)) => {
                    self.is_needed(check);
                    false
                }
                _ => true,
            };
        };
        let cannot_wrap =
            (is_integer || matches!(instruction.op, Op::Constant(_))) && self.ranges.define(result, &instruction.op);
        match instruction.op {
            Op::Binary(ref mut op @ BinaryOp::Add, ..) if cannot_wrap => *op = BinaryOp::AddNoSignedWrap,
            Op::Compare(comparison, left, right) => self.comparisons[result] = Some((comparison, left, right)),
            Op::SymbolAddress(_) | Op::SlotAddress(_) => drop(self.pass(Check::NonNull(result))),
            Op::Offset(address) if self.passed.contains(&Check::NonNull(address.base)) => {
                self.pass(Check::NonNull(result));
            }
            Op::Abstract(Abstract::Narrow { object, .. }) if self.passed.contains(&Check::NonNull(object)) => {
                self.pass(Check::NonNull(result));
            }
            Op::Abstract(Abstract::Allocate(ref allocation)) => {
                self.pass(Check::NonNull(result));
                if let Some((length, _, offset)) = allocation.elements {
                    self.note_length(Address::from(result).plus(offset), length);
                }
            }
            Op::Abstract(Abstract::Length(address)) => match self.lengths.get(&address) {
                Some(&known) => {
                    self.replacements[result] = known;
                    return false;
                }
                None => self.note_length(address, result),
            },
            _ => {}
        }
        true
    }

    fn is_needed(&mut self, check: Check) -> bool {
        let is_news = self.pass(match check {
            Check::Bounds { index, length } => Check::Bounds { index: self.ranges.original(index), length },
            _ => check,
        });
        match check {
            Check::Bounds { index, length } => {
                let is_proven = !is_news || self.ranges.is_at_least(index, 0) && self.ranges.is_less(index, length);
                self.ranges.assume(index, 1, length);
                !(is_proven && self.eliminates_bounds_checks)
            }
            Check::Divisor(value) | Check::Present(value) => {
                is_news && !self.ranges.is_at_least(value, 1) && !self.ranges.is_at_most(value, -1)
            }
            Check::NonNull(_) => is_news,
        }
    }
}
