//! Proves inequalities between integer values, from their definitions and from what is assumed on the way to a point.
//!
//! Every integer is read as signed, and every relation holds between true, unbounded numbers: an addition counts only
//! once it is known not to wrap. A search gives up after a fixed number of steps, so the work is linear.

use std::cell::Cell;

use larva_abi::object::MAX_LENGTH;
use larva_ir::Table;

use crate::low::{Abstract, BinaryOp, Conversion, Function, Op, Terminator, Value, ValueType};

/// How many values one question may look at.
const SEARCH_STEPS: u32 = 48;

#[derive(Clone, Copy, PartialEq)]
enum Definition {
    Unknown,
    Constant(i128),
    /// The same number as this value, which is not itself such a copy.
    Same(Value),
    /// The value plus a constant.
    Sum(Value, i128),
    Length,
    /// From zero to this. If the value is given and is not negative, it is the same number.
    UpTo(i128, Option<Value>),
    /// A loop counter that starts at the value and never falls, or never rises.
    Rising(Value),
    Falling(Value),
}

pub(super) struct Ranges {
    types: Table<Value, ValueType>,
    definitions: Table<Value, Definition>,
    /// `(other, gap)` says that `value + gap <= other`.
    above: Table<Value, Vec<(Value, i128)>>,
    /// `(other, gap)` says that `other + gap <= value`.
    below: Table<Value, Vec<(Value, i128)>>,
    assumptions: Vec<(Value, Value)>,
    steps_left: Cell<u32>,
}

fn greatest(ty: ValueType) -> i128 {
    (1 << (ty.bits() - 1)) - 1
}

impl Ranges {
    pub(super) fn new(function: &Function) -> Self {
        let count = function.values.len();
        Self {
            types: function.values.clone(),
            definitions: Table::filled(Definition::Unknown, count),
            above: Table::filled(Vec::new(), count),
            below: Table::filled(Vec::new(), count),
            assumptions: Vec::new(),
            steps_left: Cell::new(0),
        }
    }

    pub(super) fn constant(&self, value: Value) -> Option<i128> {
        if let Definition::Constant(number) = self.definitions[self.original(value)] { Some(number) } else { None }
    }

    /// The first value that is known to be the same number.
    pub(super) fn original(&self, value: Value) -> Value {
        if let Definition::Same(original) = self.definitions[value] { original } else { value }
    }

    /// Learns what an integer instruction computes, and says whether it is an addition that cannot wrap. What is
    /// assumed here holds wherever the result can be used.
    pub(super) fn define(&mut self, result: Value, op: &Op) -> bool {
        let ty = self.types[result];
        let definition = match *op {
            Op::Constant(bits) => Definition::Constant(ty.signed(bits).into()),
            Op::Abstract(Abstract::Length(_)) => Definition::Length,
            Op::Convert(Conversion::SignExtend, source) => Definition::Same(self.original(source)),
            Op::Convert(Conversion::Truncate, source) if self.fits(source, 0, ty) => {
                Definition::Same(self.original(source))
            }
            Op::Convert(Conversion::ZeroExtend, source) => {
                Definition::UpTo(2 * greatest(self.types[source]) + 1, Some(self.original(source)))
            }
            Op::Binary(BinaryOp::And, _, mask) => match self.constant(mask) {
                Some(mask @ 0..) => Definition::UpTo(mask, None),
                _ => Definition::Unknown,
            },
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::AddNoSignedWrap | BinaryOp::Sub), left, right) => {
                match self.constant(right).map(|step| if op == BinaryOp::Sub { -step } else { step }) {
                    Some(step) if self.fits(left, step, ty) => Definition::Sum(self.original(left), step),
                    _ => Definition::Unknown,
                }
            }
            _ => Definition::Unknown,
        };
        self.definitions[result] = definition;
        matches!(definition, Definition::Sum(..))
    }

    /// Whether `value + step` lies in the type.
    fn fits(&self, value: Value, step: i128, ty: ValueType) -> bool {
        self.is_at_most(value, greatest(ty) - step) && self.is_at_least(value, -greatest(ty) - 1 - step)
    }

    /// Finds the block parameters that count in one direction, once their steps are defined.
    pub(super) fn find_counters(&mut self, function: &Function) {
        /// The one value that enters from outside, and whether any step rises or falls.
        #[derive(Clone, Copy, Default)]
        struct Flow {
            start: Option<Value>,
            is_mixed: bool,
            rises: bool,
            falls: bool,
        }
        let mut flows = Table::filled(Flow::default(), function.values.len());
        for (source, block) in function.blocks.iter() {
            let Terminator::Jump(target, arguments) = &block.terminator else { continue };
            for (&parameter, &argument) in function.blocks[*target].parameters.iter().zip(arguments) {
                let (flow, argument) = (&mut flows[parameter], self.original(argument));
                match self.definitions[argument] {
                    _ if source < *target => flow.is_mixed |= *flow.start.get_or_insert(argument) != argument,
                    _ if argument == parameter => {}
                    Definition::Sum(base, 0..) if base == parameter => flow.rises = true,
                    Definition::Sum(base, _) if base == parameter => flow.falls = true,
                    _ => flow.is_mixed = true,
                }
            }
        }
        for (parameter, flow) in flows.iter() {
            match *flow {
                Flow { start: Some(start), is_mixed: false, rises: true, falls: false } => {
                    self.definitions[parameter] = Definition::Rising(start);
                }
                Flow { start: Some(start), is_mixed: false, rises: false, falls: true } => {
                    self.definitions[parameter] = Definition::Falling(start);
                }
                _ => {}
            }
        }
    }

    /// Assumes that `low + gap <= high`, until [`Self::forget`].
    pub(super) fn assume(&mut self, low: Value, gap: i128, high: Value) {
        let (low, high) = (self.original(low), self.original(high));
        self.above[low].push((high, gap));
        self.below[high].push((low, gap));
        self.assumptions.push((low, high));
    }

    pub(super) fn mark(&self) -> usize {
        self.assumptions.len()
    }

    pub(super) fn forget(&mut self, mark: usize) {
        for (low, high) in self.assumptions.drain(mark..) {
            self.above[low].pop();
            self.below[high].pop();
        }
    }

    pub(super) fn is_at_least(&self, value: Value, least: i128) -> bool {
        self.steps_left.set(SEARCH_STEPS);
        self.search_down(self.original(value), least)
    }

    pub(super) fn is_at_most(&self, value: Value, most: i128) -> bool {
        self.steps_left.set(SEARCH_STEPS);
        self.search_up(self.original(value), None, most)
    }

    pub(super) fn is_less(&self, low: Value, high: Value) -> bool {
        match (self.constant(low), self.constant(high)) {
            (Some(low), _) => self.is_at_least(high, low + 1),
            (_, Some(high)) => self.is_at_most(low, high - 1),
            (None, None) => {
                self.steps_left.set(SEARCH_STEPS);
                self.search_up(self.original(low), Some(self.original(high)), -1)
            }
        }
    }

    fn take_step(&self) -> bool {
        self.steps_left.replace(self.steps_left.get().saturating_sub(1)) > 0
    }

    /// Whether `value >= least`.
    fn search_down(&self, value: Value, least: i128) -> bool {
        if !self.take_step() {
            return false;
        }
        let by_definition = match self.definitions[value] {
            _ if least < -greatest(self.types[value]) => true,
            Definition::Constant(number) => return number >= least,
            Definition::Length | Definition::UpTo(..) => least <= 0,
            Definition::Sum(base, step) => self.search_down(base, least - step),
            Definition::Rising(start) => self.search_down(start, least),
            Definition::Unknown | Definition::Same(_) | Definition::Falling(_) => false,
        };
        by_definition || self.latest(&self.below[value]).any(|(other, gap)| self.search_down(other, least - gap))
    }

    /// Whether `value <= bound + slack`, where no bound counts as zero.
    fn search_up(&self, value: Value, bound: Option<Value>, slack: i128) -> bool {
        if !self.take_step() {
            return false;
        }
        let is_within = |number: i128| bound.is_none() && number <= slack;
        let by_definition = match self.definitions[value] {
            _ if Some(value) == bound => return slack >= 0,
            _ if is_within(greatest(self.types[value])) => true,
            Definition::Constant(number) => {
                return bound.map_or(number <= slack, |bound| self.search_down(bound, number - slack));
            }
            Definition::Length => is_within(MAX_LENGTH.into()),
            Definition::UpTo(most, same) => {
                is_within(most) || same.is_some_and(|it| self.search_down(it, 0) && self.search_up(it, bound, slack))
            }
            Definition::Sum(base, step) => self.search_up(base, bound, slack - step),
            Definition::Falling(start) => self.search_up(start, bound, slack),
            Definition::Unknown | Definition::Same(_) | Definition::Rising(_) => false,
        };
        by_definition || self.latest(&self.above[value]).any(|(other, gap)| self.search_up(other, bound, slack + gap))
    }

    fn latest<'a>(&self, relations: &'a [(Value, i128)]) -> impl Iterator<Item = (Value, i128)> + 'a {
        relations.iter().rev().take(self.steps_left.get() as usize).copied()
    }
}
