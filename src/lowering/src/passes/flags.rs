//! Turns exception edges into tests of a flag that is returned in a register.
//!
//! A flag in a register, unlike one in the context, is a constant on each path of an inlined callee, so an optimizer
//! removes the test together with the call.

use crate::low::{Builder, Function, Op, Terminator, ValueType};

pub(super) fn run(function: &mut Function, has_flag: bool) {
    for id in function.blocks.ids() {
        let Function { blocks, values, .. } = &mut *function;
        let mut last_flag = None;
        for instruction in &mut blocks[id].instructions {
            if matches!(&instruction.op, Op::Call(call) if call.has_flag) {
                instruction.results.push(*last_flag.insert(values.push(ValueType::I8)));
            }
        }
        let mut out = Builder { position: blocks[id].position, function, block: id };
        match out.function.blocks[id].terminator.clone() {
            Terminator::AfterCall { returned, threw } => {
                out.branch(last_flag.expect("a call that may throw has a flag"), threw, returned);
            }
            Terminator::Return(mut results) if has_flag => {
                results.push(out.constant(ValueType::I8, 0));
                out.terminate(Terminator::Return(results));
            }
            Terminator::Unwind => {
                let mut results: Vec<_> =
                    out.function.results.clone().into_iter().map(|ty| out.constant(ty, 0)).collect();
                results.extend(has_flag.then(|| out.constant(ValueType::I8, 1)));
                out.terminate(Terminator::Return(results));
            }
            _ => {}
        }
    }
    function.results.extend(has_flag.then_some(ValueType::I8));
}
