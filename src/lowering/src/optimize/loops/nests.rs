//! Gives a nest of counted loops a second version that a polyhedral optimizer can reorder: one without checks or polls, in a
//! [function of its own](super::kernel), whose arrays are known to be apart.
//!
//! The test before it finds the least and the greatest value of each index, in 64 bits, and makes sure that every step on the way
//! fits 32. So nothing wraps, and the second version may compute its indices in 64 bits. If the test does not hold the nest
//! runs as it was written, so a panic still comes at the right round.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::{Counter, find_counter, staying_test};
use super::kernel;
use super::shape::{self, Loop};
use super::steady::{Body, Facts, Test};
use crate::low::{
    Abstract, Address, Alias, BinaryOp, BlockId, Check, Comparison, Conversion, Function, Instruction, NEST_MARK, Op,
    Scalar, Target, Terminator, Value, ValueType,
};
use crate::passes::graph;

/// An optimizer's time grows steeply with these.
const MAX_LOOPS: usize = 6;
const MAX_ACCESSES: usize = 24;
/// Of the outermost loop times the last. A smaller nest gains nothing.
const MIN_ROUNDS: u64 = 256;

pub(super) struct Nest<'a> {
    pub(super) outer: &'a Loop,
    pub(super) body: Body<'a>,
    /// The outermost loop's comes first. Each has the value that it starts with.
    pub(super) counters: Vec<(Counter, Value)>,
    /// The values that are a sum of counters with steady factors, and are not steady themselves.
    affine: FxHashSet<Value>,
    /// Each index, with the limit that it must stay below if there is one.
    indices: Vec<(Value, Option<Value>)>,
    non_zero: Vec<Value>,
    /// The blocks whose branch the test decides, and where it then goes.
    pub(super) branches: FxHashMap<BlockId, BlockId>,
    /// Each object that is accessed, with the class of the access and whether it writes.
    accesses: Vec<(Value, Alias, bool)>,
    /// Each object that is indexed, with the offset that an access adds.
    pub(super) elements: Vec<(Value, i32)>,
}

/// Gives the functions that `function` now calls. Where there may be threads, they let those collect meanwhile.
pub(in crate::optimize) fn run(function: &mut Function, threads_on: Option<Target>) -> Vec<Function> {
    if !function.has_loop() {
        return Vec::new();
    }
    let (loops, facts) = (shape::loops(function, &graph::predecessors(function), true), Facts::new(function));
    let (mut made, mut taken) = (Vec::new(), BTreeSet::<BlockId>::new());
    for (position, outer) in loops.iter().enumerate().filter(|(_, it)| it.entries.len() == 1) {
        let following = loops[position..].iter().take_while(|it| Some(&it.header) <= outer.blocks.last());
        let members: Vec<_> = following.filter(|it| outer.blocks.contains(&it.header)).collect();
        if !taken.contains(&outer.header)
            && (2..=MAX_LOOPS).contains(&members.len())
            && let Some(nest) = Nest::new(function, &members, &facts)
        {
            let symbol = format!("{}{NEST_MARK}{}", function.symbol, made.len());
            made.extend(nest.add_version(function, symbol, threads_on));
            taken.extend(&outer.blocks);
        }
    }
    graph::sort_blocks(function);
    made
}

impl<'a> Nest<'a> {
    fn new(function: &Function, loops: &[&'a Loop], facts: &'a Facts) -> Option<Self> {
        let (outer, header) = (loops[0], &function.blocks[loops[0].header]);
        // The second version has no result. It ends by going to the header, whose test then fails.
        let can_repeat = |it: &Instruction| it.op.is_removable() || matches!(it.op, Op::Abstract(Abstract::Check(_)));
        if header.parameters.len() != 1 || header.is_cold || !header.instructions.iter().all(can_repeat) {
            return None;
        }
        let (counters, affine, indices, non_zero, branches, accesses, elements) = Default::default();
        let body = Body::new(function, outer, facts)?;
        let mut nest = Self { outer, body, counters, affine, indices, non_zero, branches, accesses, elements };
        for &id in &outer.blocks {
            let block = &function.blocks[id];
            block.parameters.iter().all(|&it| function.scalar(it) != Scalar::Pointer).then_some(())?;
            block.instructions.iter().try_for_each(|instruction| nest.visit(function, instruction))?;
            match loops.iter().find(|it| it.header == id) {
                Some(one) => nest.add_counter(function, one)?,
                // Each loop of the nest must be one of those that were found.
                None if outer
                    .blocks
                    .range(id..)
                    .any(|&later| function.blocks[later].terminator.successors().any(|it| it == id)) =>
                {
                    return None;
                }
                None => {}
            }
            if id != outer.header && block.terminator.successors().any(|next| !outer.blocks.contains(&next)) {
                // A list tests its index so, and throws.
                let (comparison, index, limit, inside, exit) =
                    staying_test(function, outer, id, &nest.body.definitions)?;
                (comparison == Comparison::UnsignedLt && function.blocks[exit].is_cold).then_some(())?;
                nest.add_check(function, index, limit)?;
                nest.branches.insert(id, inside);
            }
        }
        (nest.accesses.len() <= MAX_ACCESSES && nest.accesses.iter().any(|it| it.2)).then_some(nest)
    }

    /// Whether the test can find its least and greatest value.
    pub(super) fn has_range(&self, function: &Function, value: Value) -> bool {
        self.affine.contains(&value)
            || self.body.is_steady(value) && matches!(function.values[value], ValueType::I32 | ValueType::I64)
    }

    fn add_counter(&mut self, function: &Function, one: &Loop) -> Option<()> {
        let counter = find_counter(function, one, &self.body.definitions)?;
        let number = function.blocks[one.header].parameters.iter().position(|&it| it == counter.value)?;
        let &[entry] = &one.entries[..] else { return None };
        let start = function.blocks[entry].terminator.operands()[number];
        let is_plain = counter.rises && !counter.is_unsigned && !counter.is_subtracted;
        let steps_by_one = self.body.facts.constants.get(&counter.step) == Some(&1);
        // In its header and after its loop, the counter may be past its range. Only the test may see that.
        let Terminator::Branch { condition, .. } = function.blocks[one.header].terminator else { return None };
        let mut is_seen_past_range = false;
        for &id in self.outer.blocks.iter().filter(|&id| *id == one.header || !one.blocks.contains(id)) {
            let (block, mut note) = (&function.blocks[id], |value| is_seen_past_range |= value == counter.value);
            let others = block.instructions.iter().filter(|it| !it.results.contains(&condition));
            others.for_each(|it| it.op.for_each_operand(&mut note));
            block.terminator.operands().iter().copied().for_each(note);
        }
        let is_bounded = self.has_range(function, start) && self.has_range(function, counter.bound);
        self.affine.insert(counter.value);
        self.counters.push((counter, start));
        (is_plain && steps_by_one && is_bounded && !is_seen_past_range).then_some(())
    }

    fn add_check(&mut self, function: &Function, index: Value, limit: Value) -> Option<()> {
        self.indices.push((index, Some(limit)));
        (self.has_range(function, index) && self.body.is_steady(limit)).then_some(())
    }

    /// `None` if the second version cannot have it.
    fn visit(&mut self, function: &Function, Instruction { results, op, .. }: &Instruction) -> Option<()> {
        let is_number = |value: Value| function.scalar(value) != Scalar::Pointer;
        match *op {
            Op::Index { index, .. } => self.indices.extend(self.has_range(function, index).then_some((index, None))),
            _ if results.first().is_some_and(|&result| self.body.is_steady(result)) => {}
            Op::Abstract(Abstract::Check(Check::Bounds { index, length })) => {
                self.add_check(function, index, length)?
            }
            Op::Abstract(Abstract::Check(Check::NonNull(value) | Check::Present(value) | Check::Divisor(value))) => {
                self.non_zero.push(self.body.is_steady(value).then_some(value)?);
            }
            Op::Abstract(Abstract::Assume(_)) => {}
            Op::Load(address, access) if is_number(results[0]) => {
                self.add_access(function, address, access.alias, false)?
            }
            Op::Store(address, value, access) if is_number(value) => {
                self.add_access(function, address, access.alias, true)?
            }
            Op::Binary(..)
            | Op::Unary(..)
            | Op::Compare(..)
            | Op::Convert(..)
            | Op::Select { .. }
            | Op::Overflows { .. }
            | Op::Call(_) => {
                let mut are_numbers = results.iter().all(|&result| is_number(result));
                op.for_each_operand(|value| are_numbers &= is_number(value));
                are_numbers.then_some(())?;
                self.affine.extend(results.first().filter(|&&result| self.is_affine(function, op, result)));
            }
            _ => return None,
        }
        Some(())
    }

    fn is_affine(&self, function: &Function, op: &Op, result: Value) -> bool {
        let has_range = |value| self.has_range(function, value);
        match *op {
            Op::Binary(BinaryOp::Add | BinaryOp::AddNoSignedWrap | BinaryOp::Sub, left, right) => {
                has_range(left) && has_range(right)
            }
            Op::Binary(BinaryOp::Mul, left, right) => {
                has_range(left) && has_range(right) && (self.body.is_steady(left) || self.body.is_steady(right))
            }
            Op::Convert(Conversion::SignExtend | Conversion::ZeroExtend | Conversion::Truncate, source) => {
                has_range(source) && function.values[result].bits() >= 32
            }
            _ => false,
        }
    }

    pub(super) fn object_at(&self, address: Address) -> Value {
        if let Some(&Op::Index { base, .. }) = self.body.op(address.base) { base } else { address.base }
    }

    fn add_access(&mut self, function: &Function, address: Address, alias: Alias, writes: bool) -> Option<()> {
        let object = self.object_at(address);
        self.elements.extend((object != address.base).then_some((object, address.offset)));
        self.accesses.push((object, alias, writes));
        (self.body.is_steady(object) && function.values[object] == ValueType::Handle).then_some(())
    }

    fn add_version(&self, function: &mut Function, symbol: String, threads_on: Option<Target>) -> Vec<Function> {
        let original = function.clone();
        let (test, starts) = Test::before(function, self.outer, &self.body);
        let mut ranges = Ranges { test, nest: self, known: FxHashMap::default() };
        ranges.test.alike = Some(FxHashMap::default());
        let [outer, last] = [0, self.counters.len() - 1].map(|number| ranges.of(self.counters[number].0.value));
        self.counters.iter().for_each(|(counter, _)| _ = ranges.of(counter.next));
        for &(index, limit) in &self.indices {
            let [least, greatest] = ranges.of(index);
            let (Some(limit), test) = (limit, &mut ranges.test) else { continue };
            let limit = test.steady(limit);
            let limit = test.out.resize(limit, false, ValueType::I64);
            test.require_against_zero(Comparison::SignedGe, least);
            test.require(Comparison::UnsignedLt, greatest, limit);
        }
        let test = &mut ranges.test;
        for &value in &self.non_zero {
            let value = test.steady(value);
            test.require_against_zero(Comparison::Ne, value);
        }
        self.require_apart(test);
        let [rows, columns] = [outer, last].map(|[least, greatest]| test.out.binary(BinaryOp::Sub, greatest, least));
        let (rounds, enough) = (test.out.binary(BinaryOp::Mul, rows, columns), test.out.word(MIN_ROUNDS));
        test.require_against_zero(Comparison::SignedGt, rows);
        test.require(Comparison::SignedGe, rounds, enough);

        let made = kernel::call(test, &original, self, symbol, threads_on);
        let end = test.out.binary_constant(BinaryOp::Add, outer[1], 1);
        let end = test.out.resize(end, true, test.out.type_of(starts[0]));
        test.out.jump(self.outer.header, &[end]);
        made
    }

    /// No object that is written may be another under a second name.
    fn require_apart(&self, test: &mut Test<'_>) {
        let mut pairs = BTreeSet::new();
        for &(written, alias, _) in self.accesses.iter().filter(|it| it.2) {
            for &(other, ..) in self.accesses.iter().filter(|it| it.1.overlaps(alias)) {
                let (one, other) = (test.steady(written), test.steady(other));
                pairs.extend((one != other).then_some((one.min(other), one.max(other))));
            }
        }
        pairs.into_iter().for_each(|(one, other)| test.require(Comparison::Ne, one, other));
    }
}

struct Ranges<'a> {
    test: Test<'a>,
    nest: &'a Nest<'a>,
    known: FxHashMap<Value, [Value; 2]>,
}

impl Ranges<'_> {
    /// Two `I64`s that fit 32 bits. Wherever the value is computed, it lies between them.
    fn of(&mut self, value: Value) -> [Value; 2] {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let ends = match self.nest.body.op(value) {
            _ if self.nest.body.is_steady(value) => [self.test.steady(value); 2],
            Some(&Op::Binary(op, left, right)) => {
                let (left, [low, high]) = (self.of(left), self.of(right));
                let out = &mut self.test.out;
                match op {
                    BinaryOp::Sub => [out.binary(op, left[0], high), out.binary(op, left[1], low)],
                    // One factor is steady, so these are the products at both ends of the other.
                    BinaryOp::Mul => {
                        let (one, other) = (out.binary(op, left[0], low), out.binary(op, left[1], high));
                        let rises = out.compare(Comparison::SignedLe, one, other);
                        [out.select(rises, one, other), out.select(rises, other, one)]
                    }
                    _ => [out.binary(BinaryOp::Add, left[0], low), out.binary(BinaryOp::Add, left[1], high)],
                }
            }
            Some(&Op::Convert(conversion, source)) => {
                let ends = self.of(source);
                if conversion == Conversion::ZeroExtend {
                    self.test.require_against_zero(Comparison::SignedGe, ends[0]);
                }
                ends
            }
            _ => {
                let (counter, start) =
                    self.nest.counters.iter().find(|it| it.0.value == value).expect("it is a counter");
                let (least, bound) = (self.of(*start)[0], self.of(counter.bound)[1]);
                [least, self.test.out.binary_constant(BinaryOp::Sub, bound, (!counter.reaches_bound).into())]
            }
        };
        let ends = ends.map(|end| self.test.small(end));
        self.known.insert(value, ends);
        ends
    }
}
