//! The may-throw and may-collect analyses: what a caller needs to know of each instance and each dispatched call.

use larva_abi::intrinsics::Provider;
use larva_ir::{Call, Callee, Catch, Function, Id, Rvalue, StatementKind, TerminatorKind};

use crate::instances::{Dispatch, InstanceId, Instances};
use crate::low::Effect;
use crate::shapes::Types;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    pub(crate) may_throw: bool,
    pub(crate) may_collect: bool,
    pub(crate) may_return: bool,
}

/// One node for each instance, then one for each dispatched call.
pub(crate) struct Effects {
    summaries: Vec<Summary>,
    instance_count: usize,
}

struct Caller {
    node: usize,
    /// An exception of the callee can leave the caller too.
    passes_exceptions: bool,
}

impl Effects {
    pub(crate) fn analyse(types: &Types<'_>, instances: &Instances) -> Self {
        let instance_count = instances.table.len();
        let mut summaries: Vec<_> = instances.table.values().map(|it| own_summary(types, &it.body)).collect();
        let mut callers: Vec<Vec<Caller>> = Vec::new();
        callers.resize_with(instance_count + instances.dispatches.len(), Vec::new);
        for (id, instance) in instances.table.iter() {
            for call in calls(&instance.body) {
                let callee = match &call.callee {
                    Callee::Method(method) => {
                        let dispatch = Dispatch::of(types, &instance.body, *method, &call.arguments);
                        instance_count + instances.dispatches.get_index_of(&dispatch).expect("it was collected")
                    }
                    Callee::Direct(function) => instances.of(function).index(),
                    Callee::Static(..) | Callee::Required(_) => unreachable!("these calls are resolved"),
                };
                callers[callee].push(Caller { node: id.index(), passes_exceptions: !catches_all(&call.catches) });
            }
        }
        for targets in instances.dispatches.values() {
            let node = summaries.len();
            summaries.push(Summary { may_return: true, ..Summary::default() });
            targets.iter().for_each(|target| callers[target.index()].push(Caller { node, passes_exceptions: true }));
        }

        let mut changed: Vec<usize> = (0..summaries.len()).collect();
        while let Some(callee) = changed.pop() {
            let Summary { may_throw, may_collect, .. } = summaries[callee];
            for caller in &callers[callee] {
                let summary = &mut summaries[caller.node];
                let before = *summary;
                summary.may_throw |= may_throw && caller.passes_exceptions;
                summary.may_collect |= may_collect;
                if *summary != before {
                    changed.push(caller.node);
                }
            }
        }
        Self { summaries, instance_count }
    }

    pub(crate) fn of_instance(&self, id: InstanceId) -> Summary {
        self.summaries[id.index()]
    }

    /// `index` is the call's position in [`Instances::dispatches`].
    pub(crate) fn of_dispatch(&self, index: usize) -> Summary {
        self.summaries[self.instance_count + index]
    }
}

fn calls(function: &Function) -> impl Iterator<Item = &Call> {
    function.blocks.values().filter_map(|block| match &block.terminator.kind {
        TerminatorKind::Call(call) => Some(&**call),
        _ => None,
    })
}

fn catches_all(catches: &[Catch]) -> bool {
    catches.iter().any(|catch| catch.class.is_none())
}

/// What the function does by itself, whatever it calls.
fn own_summary(types: &Types<'_>, function: &Function) -> Summary {
    let mut summary = Summary::default();
    for block in function.blocks.values() {
        summary.may_collect |= block.statements.iter().any(|statement| match &statement.kind {
            StatementKind::Assign(_, Rvalue::NewObject(..) | Rvalue::NewArray(..)) => true,
            StatementKind::Assign(_, Rvalue::ToObject(value, _)) => {
                types.boxed(types.operand(function, value)).is_some()
            }
            StatementKind::Assign(_, Rvalue::Intrinsic(intrinsic, _)) => {
                intrinsic.signature().provider == Provider::Runtime(Effect::Collects)
            }
            _ => false,
        });
        match &block.terminator.kind {
            TerminatorKind::Throw { catches, .. } => summary.may_throw |= !catches_all(catches),
            TerminatorKind::Return => summary.may_return = true,
            _ => {}
        }
    }
    summary
}
