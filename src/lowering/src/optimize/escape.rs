//! Which pointers may outlive the call that has them: by being stored, returned, thrown, made a number or given to
//! unknown code.

use larva_ir::Table;

use super::flow::Flow;
use super::{Catalog, UnitId};
use crate::low::{Abstract, Address, Callee, Conversion, Effect, Instruction, Op, Terminator, Value};
use crate::passes::Unit;

/// The pointer that an instruction's result points into the same object as.
pub(super) fn source_of(op: &Op) -> Option<Value> {
    match *op {
        Op::Offset(Address { base, .. })
        | Op::Index { base, .. }
        | Op::Convert(Conversion::Pointer, base)
        | Op::Abstract(Abstract::Narrow { object: base, .. }) => Some(base),
        _ => None,
    }
}

/// Marks those that escape.
pub(super) fn analyse(units: &Table<UnitId, Unit>, catalog: &Catalog<'_>) -> Flow {
    let mut flow = Flow::new(units);
    for (id, Unit { function, .. }) in units.iter() {
        for block in function.blocks.values() {
            for Instruction { results, op, .. } in &block.instructions {
                match *op {
                    _ if let Some(source) = source_of(op) => flow.derive(id, results[0], source),
                    Op::Store(_, value, _) | Op::Abstract(Abstract::StoreHandle { value, .. }) => flow.mark(id, value),
                    Op::Call(ref call) => {
                        let only_reads = matches!(call.callee, Callee::External { effect: Effect::ReadsArguments, .. });
                        if !only_reads && !flow.pass(units, catalog, id, call) {
                            call.arguments.iter().for_each(|&argument| flow.mark(id, argument));
                        }
                    }
                    Op::Load(..)
                    | Op::CopyMemory { .. }
                    | Op::ZeroMemory { .. }
                    | Op::Compare(..)
                    | Op::KeepAlive(_)
                    | Op::Abstract(
                        Abstract::Check(_)
                        | Abstract::Assume(_)
                        | Abstract::Length(_)
                        | Abstract::DescriptorOf(_)
                        | Abstract::Remember { .. }
                        | Abstract::Retain { .. }
                        | Abstract::Release { .. },
                    ) => {}
                    _ => op.for_each_operand(|value| flow.mark(id, value)),
                }
            }
            match &block.terminator {
                Terminator::Jump(target, arguments) => {
                    let pairs = function.blocks[*target].parameters.iter().zip(arguments);
                    pairs.for_each(|(&parameter, &argument)| flow.derive(id, parameter, argument));
                }
                other => other.operands().iter().for_each(|&value| flow.mark(id, value)),
            }
        }
    }
    flow.spread();
    flow
}
