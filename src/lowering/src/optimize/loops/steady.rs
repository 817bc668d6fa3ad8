//! What stays the same throughout a loop, and the test before the loop that computes it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::shape::Loop;
use crate::low::{
    Abstract, Address, Alias, BinaryOp, BlockId, Builder, Callee, Comparison, Conversion, Effect, Function,
    Instruction, Op, Value, ValueType,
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

pub(super) struct Body<'a> {
    pub(super) facts: &'a Facts,
    /// The values that are made in the loop. A block's parameter has no instruction.
    pub(super) definitions: FxHashMap<Value, Option<Op>>,
    /// Those of them that are the same in each round, and can be computed before the first.
    steady: FxHashSet<Value>,
}

impl<'a> Body<'a> {
    /// `None` if the loop calls something that could change memory.
    pub(super) fn new(function: &Function, found: &Loop, facts: &'a Facts) -> Option<Self> {
        let (mut definitions, mut written) = (FxHashMap::default(), Vec::new());
        definitions
            .extend(found.blocks.iter().flat_map(|&block| function.blocks[block].definitions()).map(|it| (it, None)));
        for Instruction { results, op, .. } in found.instructions(function) {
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
        let mut this = Self { facts, definitions, steady: FxHashSet::default() };
        for Instruction { results, op, .. } in found.instructions(function) {
            if this.is_steady_op(op, &written) {
                this.steady.extend(results);
            }
        }
        Some(this)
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
                Op::Compare(..) | Op::Select { .. } => true,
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
}

/// Writes the code before a loop. Where a requirement fails, it goes to the loop as that was written.
pub(super) struct Test<'a> {
    pub(super) out: Builder<'a>,
    body: &'a Body<'a>,
    failed: BlockId,
    /// For steady values of the loop, their copies here.
    computed: FxHashMap<Value, Value>,
    /// The same for those that are loads.
    pub(super) loaded: FxHashMap<Value, Value>,
    /// If it is set, the copies by their text, so that values which are computed alike get one.
    pub(super) alike: Option<FxHashMap<String, Value>>,
}

impl<'a> Test<'a> {
    /// Leads every way into the loop here. Also gives the values that the header's parameters start with.
    pub(super) fn before(function: &'a mut Function, found: &Loop, body: &'a Body<'a>) -> (Self, Vec<Value>) {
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
        let (computed, loaded, alike) = Default::default();
        (Self { out, body, failed, computed, loaded, alike }, starts)
    }

    pub(super) fn require(&mut self, comparison: Comparison, left: Value, right: Value) {
        let holds = self.out.compare(comparison, left, right);
        self.out.continue_if(holds, self.failed);
    }

    pub(super) fn require_against_zero(&mut self, comparison: Comparison, value: Value) {
        let zero = self.out.constant(self.out.type_of(value), 0);
        self.require(comparison, value, zero);
    }

    /// The value in 64 bits, once it is known to fit 32.
    pub(super) fn small(&mut self, value: Value) -> Value {
        let narrow = self.out.resize(value, true, ValueType::I32);
        let wide = self.out.resize(narrow, true, ValueType::I64);
        if self.out.type_of(value) == ValueType::I64 {
            self.require(Comparison::Eq, wide, value);
        }
        wide
    }

    /// Computes a steady value, after testing that what it reads is there. It recurses no deeper than the loop is long.
    pub(super) fn steady(&mut self, value: Value) -> Value {
        if let Some(&copy) = self.computed.get(&value) {
            return copy;
        }
        let Some(mut op) = self.body.op(value).cloned() else { return value };
        let read = match op {
            Op::Load(address, _) | Op::Abstract(Abstract::Length(address)) => Some(address),
            _ => None,
        };
        if let Some(address) = read {
            let element = self.body.element_at(address);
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
        let ty = self.out.type_of(value);
        let copy = match &mut self.alike {
            Some(alike) => *alike.entry(format!("{ty:?} {op:?}")).or_insert_with(|| self.out.value(ty, op)),
            None => self.out.value(ty, op),
        };
        self.computed.insert(value, copy);
        self.loaded.extend(read.map(|_| (value, copy)));
        copy
    }
}
