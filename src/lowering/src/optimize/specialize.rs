//! Copies a function for the class of an argument that it calls again and again, such as a sort for its comparer. In the
//! copy those calls are direct.

use larva_ir::Table;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::flow::Flow;
use super::site::{self, Place};
use super::{Optimization, Optimizer, UnitId};
use crate::Error;
use crate::low::{Abstract, BlockId, Callee, Function, Instruction, Linkage, Op, Position, Symbol, Value};
use crate::passes::Unit;

/// Of [`Function::size`].
const MAX_COPIED_SIZE: usize = 2_000;
/// The copies together may be this large, or as large as the program.
const MIN_BUDGET: usize = 30_000;

/// The numbers of some parameters, each with the descriptor of its object.
type Classes = Vec<(usize, Symbol)>;

impl Optimizer<'_> {
    pub(super) fn specialize(&mut self) -> Result<(), Error> {
        let dispatchers = self.dispatching_parameters();
        let mut budget = self.units.values().map(|unit| unit.function.size()).sum::<usize>().max(MIN_BUDGET);
        let mut copies: FxHashMap<(UnitId, Classes), UnitId> = FxHashMap::default();
        let mut pending: Vec<_> = self.units.ids().rev().collect();
        while let Some(caller) = pending.pop() {
            let wishes = self.wishes(&self.units[caller].function, &dispatchers);
            if wishes.is_empty() || !self.allows(Optimization::Specialize, caller) {
                continue;
            }
            for (place, key) in wishes {
                let size = self.units[key.0].function.size();
                let copy = match copies.get(&key) {
                    Some(&copy) => copy,
                    None if size > MAX_COPIED_SIZE.min(budget) => continue,
                    None => {
                        let copy = self.add(copy_for(&self.units[key.0], &key.1));
                        self.improve(copy)?;
                        budget = budget.saturating_sub(size.max(self.units[copy].function.size()));
                        pending.push(copy);
                        *copies.entry(key).or_insert(copy)
                    }
                };
                let symbol = self.units[copy].function.symbol.clone();
                if let Op::Call(call) =
                    &mut self.units[caller].function.blocks[place.block].instructions[place.index].op
                {
                    call.callee = Callee::Direct(symbol);
                }
            }
        }
        Ok(())
    }

    /// For each function, the parameters whose class a loop or a recursion asks for, in it or in what it calls.
    fn dispatching_parameters(&self) -> Table<UnitId, Vec<usize>> {
        let mut flow = Flow::new(&self.units);
        for (id, Unit { function, .. }) in self.units.iter() {
            let repeats = function.has_loop() || site::calls(function).any(|(_, call)| call.is_of(&function.symbol));
            for Instruction { results, op, .. } in function.blocks.values().flat_map(|block| &block.instructions) {
                match *op {
                    Op::Abstract(Abstract::DescriptorOf(object)) if repeats => flow.mark(id, object),
                    Op::Abstract(Abstract::Narrow { object, .. }) => flow.derive(id, results[0], object),
                    Op::Call(ref call) if matches!(call.callee, Callee::Direct(_)) => {
                        flow.pass(&self.units, &self.catalog, id, call);
                    }
                    _ => {}
                }
            }
        }
        flow.spread();
        let marked = |(id, unit): (UnitId, &Unit)| {
            let parameters = unit.function.parameters().iter().enumerate();
            let is_wanted = |parameter| unit.has(Optimization::Specialize) && flow.is_marked(id, parameter);
            parameters.filter(|&(_, &parameter)| is_wanted(parameter)).map(|(number, _)| number).collect()
        };
        self.units.iter().map(marked).collect()
    }

    fn wishes(&self, caller: &Function, dispatchers: &Table<UnitId, Vec<usize>>) -> Vec<(Place, (UnitId, Classes))> {
        let descriptors = known_descriptors(caller);
        let usual_calls = site::calls(caller).filter(|(place, _)| !caller.blocks[place.block].is_cold);
        let wishes = usual_calls.filter_map(|(place, call)| {
            let Callee::Direct(symbol) = &call.callee else { return None };
            let callee = self.catalog.find(symbol)?;
            let known = |&number: &usize| Some((number, descriptors.get(&call.arguments[number])?.clone()));
            let classes: Classes = dispatchers.get(callee)?.iter().filter_map(known).collect();
            (!classes.is_empty()).then_some((place, (callee, classes)))
        });
        wishes.collect()
    }
}

fn known_descriptors(function: &Function) -> FxHashMap<Value, Symbol> {
    let mut descriptors = FxHashMap::default();
    for Instruction { results, op, .. } in function.blocks.values().flat_map(|block| &block.instructions) {
        let descriptor = match op {
            Op::Abstract(Abstract::Allocate(allocation)) => Some(&allocation.descriptor),
            Op::Abstract(Abstract::Narrow { object, descriptor }) => descriptor.as_ref().or(descriptors.get(object)),
            _ => None,
        };
        descriptors.extend(descriptor.cloned().map(|descriptor| (results[0], descriptor)));
    }
    descriptors
}

fn copy_for(original: &Unit, classes: &Classes) -> Unit {
    let mut unit = original.clone();
    let function = &mut unit.function;
    let names = classes
        .iter()
        .flat_map(|(number, descriptor)| (*number as u32).to_le_bytes().into_iter().chain(descriptor.bytes()));
    function.symbol = format!("{}.{:016x}", function.symbol, larva_abi::stable_hash(names)).into();
    (function.linkage, function.debug.is_entry) = (Linkage::Internal, false);
    let Function { blocks, values, .. } = function;
    let entry = &mut blocks[BlockId::ENTRY];
    for (number, descriptor) in classes {
        let object = values.push(values[entry.parameters[*number]]);
        let narrowed = std::mem::replace(&mut entry.parameters[*number], object);
        let op = Op::Abstract(Abstract::Narrow { object, descriptor: Some(descriptor.clone()) });
        entry.instructions.insert(0, Instruction { results: smallvec![narrowed], op, position: Position::default() });
    }
    unit
}
