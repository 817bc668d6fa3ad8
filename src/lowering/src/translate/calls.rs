//! The caller's side of a call. The convention is described with the [frame](super::frame).

use std::sync::Arc;

use larva_ir::{self as ir, Type};

use super::conventions::Signature;
use super::memory::{Held, Location};
use super::{Translated, Translator};
use crate::effects::Summary;
use crate::instances::{Dispatch, InstanceId, Key};
use crate::low::{Call, Callee, Check, Conversion, Symbol, Terminator, Value, ValueType};

struct Target {
    callee: Callee,
    summary: Summary,
    has_flag: bool,
    candidates: Option<Arc<[Symbol]>>,
}

impl Translator<'_> {
    pub(super) fn call(&mut self, call: &ir::Call) -> Translated {
        let result_type: Type = self.types.module.place_type(self.body, &call.destination).expect("it is verified");
        let result = self.shape(result_type)?;
        let scratch = result.result_parts(self.types.target).is_none().then(|| self.scratch(&result));
        let mut arguments = vec![self.out.context()];
        arguments.extend(scratch.map(|memory| memory.address.base));
        let receiver_at = arguments.len();
        for argument in &call.arguments {
            let is_given = self.types.has_boxes() && self.types.holds_boxes(self.type_of(argument));
            match if is_given { self.taken(argument)? } else { self.operand(argument)? } {
                Held::Memory(memory) => {
                    let address = self.out.materialize(memory.address);
                    arguments.push(self.out.convert(Conversion::Pointer, address, ValueType::Address));
                }
                value => arguments.extend(value.into_parts()),
            }
        }
        self.ownership.pass_operands(&call.arguments);
        if let ir::Callee::Native(code) = &call.callee {
            let code = self.code(code)?;
            arguments.push(code);
        }
        let Some(Target { callee, summary, has_flag, candidates }) =
            self.target(call, arguments.get(receiver_at).copied())?
        else {
            return Ok(());
        };

        let low_call = Call {
            candidates,
            may_release: summary.may_release,
            ..Call::new(callee, arguments, summary.may_collect, has_flag)
        };
        let results =
            self.out.call(low_call, result.result_parts(self.types.target).into_iter().flatten().map(|part| part.ty));
        self.out.function.blocks[self.out.block].is_cold |= summary.may_throw && !summary.may_return;
        if summary.may_throw {
            let (returned, threw) = (self.out.new_block(), self.out.new_cold_block());
            self.out.terminate(Terminator::AfterCall { returned, threw });
            let position = self.out.position;
            self.out.block = threw;
            self.land(&call.catches)?;
            (self.out.block, self.out.position) = (returned, position);
        }
        if summary.may_return {
            let value = scratch.map_or(Held::Parts(results), |memory| self.read(Location::Memory(memory), &result));
            self.replace(&call.destination, value)?;
            self.do_chores();
            self.out.jump(self.blocks[call.next], &[]);
        }
        Ok(())
    }

    /// Tests the receiver and finds the code. `None` if no object can be the receiver, so that the test always panics.
    fn target(&mut self, call: &ir::Call, first_argument: Option<Value>) -> Translated<Option<Target>> {
        let instances = self.world.instances;
        let method = match &call.callee {
            ir::Callee::Method(method) => *method,
            ir::Callee::Direct(function) => {
                let id = instances.of(Key::Function(function.clone()));
                if let Some(receiver) = first_argument.filter(|_| instances.table[id].body.has_receiver) {
                    self.check(Check::NonNull(receiver));
                }
                return Ok(Some(self.direct_target(id)));
            }
            ir::Callee::Native(code) => {
                // The function that crosses is shared, so only this call has a place for a refusal.
                let (parameters, result) = self.type_of(code).as_function().expect("it is verified");
                Signature::of(self.types, parameters, result)?;
                return Ok(Some(self.direct_target(instances.of(Key::call_out(self.types, self.body, code)))));
            }
            ir::Callee::Indirect(code) => {
                return Ok(Some(Target {
                    callee: Callee::Indirect(self.code(code)?),
                    summary: Summary::UNKNOWN,
                    has_flag: true,
                    candidates: None,
                }));
            }
            ir::Callee::Static(..) | ir::Callee::Required(_) => unreachable!("these calls are resolved"),
        };
        let receiver = first_argument.expect("a method has a receiver");
        self.check(Check::NonNull(receiver));
        let dispatch = Dispatch::of(self.types, self.body, method, &call.arguments);
        let (summary, candidates) = match instances.dispatches.get_full(&dispatch) {
            Some((_, _, targets)) if targets.len() <= 1 => {
                return Ok(targets.first().map(|&only| self.direct_target(only)));
            }
            Some((index, ..)) => (self.world.effects.of_dispatch(index), self.world.candidates.get(index).cloned()),
            None => (Summary::UNKNOWN, None),
        };
        Ok(Some(Target {
            callee: Callee::Indirect(self.find_method(receiver, method)?),
            summary,
            has_flag: true,
            candidates,
        }))
    }

    pub(super) fn code(&mut self, address: &ir::Operand) -> Translated<Value> {
        let code = self.scalar(address)?;
        self.check(Check::NonNull(code));
        Ok(code)
    }

    fn direct_target(&self, id: InstanceId) -> Target {
        let callee = Callee::Direct(self.world.instances.table[id].symbol.clone());
        Target {
            callee,
            summary: self.world.effects.of_instance(id),
            has_flag: self.world.has_flag(id),
            candidates: None,
        }
    }
}
