//! The second version of a [nest](super::nests), as a function. It takes the nest's steady values, touches only numbers, cannot
//! fail and has no safepoint.

use indexmap::IndexMap;
use larva_abi::{WORD, context_offset, functions};
use rustc_hash::FxHashMap;

use super::nests::Nest;
use super::steady::Test;
use crate::low::{
    Abstract, Address, BinaryOp, BlockId, Builder, Call, Callee, Fact, Function, Inlining, Instruction, Linkage, Op,
    Scalar, Slot, Target, Terminator, Value, ValueType,
};
use crate::passes::graph;

/// Ends the test with a call of the second version. Gives the functions that it has made. `threads_on` is the
/// target, if the program may have threads.
pub(super) fn call(
    test: &mut Test<'_>,
    original: &Function,
    nest: &Nest<'_>,
    symbol: String,
    threads_on: Option<Target>,
) -> Vec<Function> {
    let mut kernel = begin(symbol);
    let out = Builder::new(&mut kernel, BlockId::ENTRY);
    let mut copier = Copier { out, test, original, nest, values: FxHashMap::default(), arguments: IndexMap::new() };
    copier.copy();
    let arguments =
        [copier.test.out.context()].into_iter().chain(copier.arguments.into_values().map(|it| it.0)).collect();
    graph::sort_blocks(&mut kernel);
    let wrapper = threads_on.map(|target| while_stopped(&kernel, target));
    let callee = Callee::Direct(wrapper.as_ref().unwrap_or(&kernel).symbol.clone());
    test.out.call(Call { may_release: false, ..Call::new(callee, arguments, wrapper.is_some(), false) }, None);
    [kernel].into_iter().chain(wrapper).collect()
}

/// A function that takes the context.
fn begin(symbol: String) -> Function {
    let mut function = Function { inlining: Inlining::Never, ..Function::new(symbol.into(), Linkage::Internal, None) };
    (function.debug.is_hidden, function.parameter_facts) = (true, vec![Fact::None]);
    let entry = function.new_block(false);
    Builder::new(&mut function, entry).add_parameter(entry, ValueType::Address);
    function
}

/// Calls the kernel as if it were C, with its objects pinned. Other threads may then collect while it runs.
fn while_stopped(kernel: &Function, target: Target) -> Function {
    let mut wrapper = begin(format!("{}.stopped", kernel.symbol));
    wrapper.parameter_facts = vec![Fact::None; kernel.parameters().len()];
    let out = &mut Builder::new(&mut wrapper, BlockId::ENTRY);
    let mark = out.load_context(ValueType::I64, context_offset!(pin_count));
    for &parameter in &kernel.parameters()[1..] {
        let own = out.add_parameter(BlockId::ENTRY, kernel.values[parameter]);
        if kernel.scalar(parameter) == Scalar::Pointer {
            out.call_runtime(functions::PIN, &[own]);
        }
    }
    let record = out.function.slots.push(Slot { bytes: target.transition_bytes, alignment: WORD, roots: Vec::new() });
    let record = out.value(ValueType::Address, Op::SlotAddress(record));
    out.call_runtime(functions::CALL_OUT, &[record]);
    out.call(Call::new(Callee::Direct(kernel.symbol.clone()), out.function.parameters().to_vec(), true, false), None);
    out.call_runtime(functions::CALL_OUT_END, &[record]);
    out.call_runtime(functions::UNPIN, &[mark]);
    out.terminate(Terminator::Return(Vec::new()));
    wrapper
}

struct Copier<'a, 't> {
    out: Builder<'a>,
    test: &'a mut Test<'t>,
    original: &'a Function,
    nest: &'a Nest<'a>,
    /// By those of the nest.
    values: FxHashMap<Value, Value>,
    /// What the test passes for each of its values, and the parameter that gets it.
    arguments: IndexMap<Value, (Value, Value)>,
}

impl Copier<'_, '_> {
    fn copy(&mut self) {
        let (outer, leave) = (self.nest.outer, self.out.new_block());
        let blocks: FxHashMap<_, _> = outer.blocks.iter().map(|&id| (id, self.out.new_block())).collect();
        let start = self.value(self.nest.counters[0].1);
        self.out.jump(blocks[&outer.header], &[start]);
        for &id in &outer.blocks {
            let block = &self.original.blocks[id];
            self.out.block = blocks[&id];
            for &parameter in &block.parameters {
                let copy = self.out.add_parameter(self.out.block, self.original.values[parameter]);
                self.values.insert(parameter, copy);
            }
            block.instructions.iter().for_each(|instruction| self.instruction(instruction));
            let decided = self.nest.branches.get(&id).map(|&next| Terminator::Jump(next, Vec::new()));
            let mut terminator = decided.unwrap_or_else(|| block.terminator.clone());
            terminator.operands_mut().iter_mut().for_each(|value| *value = self.value(*value));
            terminator.for_each_successor_mut(|target| *target = blocks.get(target).copied().unwrap_or(leave));
            self.out.terminate(terminator);
        }
        self.out.block = leave;
        self.out.terminate(Terminator::Return(Vec::new()));
    }

    fn instruction(&mut self, Instruction { results, op, .. }: &Instruction) {
        let mut op = op.clone();
        if let Op::Load(address, _) | Op::Store(address, ..) = &mut op
            && results.iter().all(|&result| !self.nest.body.is_steady(result))
        {
            address.offset -= self.origin(self.nest.object_at(*address));
        }
        match &mut op {
            Op::Abstract(Abstract::Check(_) | Abstract::Assume(_)) => return,
            Op::Index { base, index, .. } => {
                let has_range = self.nest.has_range(self.original, *index);
                (*base, *index) = (self.value(*base), if has_range { self.wide(*index) } else { self.value(*index) });
            }
            _ if results.first().is_some_and(|&result| self.nest.body.is_steady(result)) => return,
            op => op.for_each_operand_mut(|value| *value = self.value(*value)),
        }
        if let Op::Binary(op @ BinaryOp::Add, ..) = &mut op
            && self.nest.counters.iter().any(|(counter, _)| counter.next == results[0])
        {
            *op = BinaryOp::AddNoSignedWrap;
        }
        let copies = results.iter().map(|&result| {
            let copy = self.out.function.values.push(self.original.values[result]);
            self.values.insert(result, copy);
            copy
        });
        let copies = copies.collect();
        self.out.push(copies, op);
    }

    fn value(&mut self, value: Value) -> Value {
        let ty = ValueType::from(self.original.scalar(value));
        if let Some(&copy) = self.values.get(&value) {
            return copy;
        } else if let Some(&number) = self.nest.body.facts.constants.get(&value) {
            return self.out.constant(ty, number as u64);
        }
        let (steady, offset) = (self.test.steady(value), self.origin(value));
        let add = || {
            self.out.function.parameter_facts.push(if ty == ValueType::Address { Fact::Unaliased } else { Fact::None });
            (self.test.out.materialize(Address { base: steady, offset }), self.out.add_parameter(BlockId::ENTRY, ty))
        };
        self.arguments.entry(steady).or_insert_with(add).1
    }

    /// How far into an object its parameter points: at the first element. An optimizer would take the length before that for
    /// a part of the first row.
    fn origin(&mut self, object: Value) -> i32 {
        let own = self.test.steady(object);
        self.nest.elements.iter().filter(|it| self.test.steady(it.0) == own).map(|it| it.1).min().unwrap_or(0)
    }

    /// The same number in 64 bits, computed so that an optimizer sees a sum of counters.
    fn wide(&mut self, value: Value) -> Value {
        match self.nest.body.op(value).filter(|_| !self.nest.body.is_steady(value)) {
            Some(&Op::Binary(op, left, right)) => {
                let (left, right) = (self.wide(left), self.wide(right));
                self.out.binary(if op == BinaryOp::Add { BinaryOp::AddNoSignedWrap } else { op }, left, right)
            }
            Some(&Op::Convert(_, source)) => self.wide(source),
            _ => {
                // A steady `I64` fits 32 bits too, and an optimizer that sees so assumes less.
                let copy = self.value(value);
                let narrow = self.out.resize(copy, true, ValueType::I32);
                self.out.resize(narrow, true, ValueType::I64)
            }
        }
    }
}
