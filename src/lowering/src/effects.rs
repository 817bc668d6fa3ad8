//! The may-throw and may-collect analyses: what a caller needs to know of each instance and each dispatched call.
//! They also decide which calls need a poll before them, since a poll may collect.

use larva_abi::intrinsics::Provider;
use larva_ir::BlockId;
use larva_ir::{Access, Intrinsic};
use larva_ir::{Call, Callee, Catch, Function, Id, Rvalue, StatementKind, TerminatorKind};

use crate::instances::{Code, Dispatch, Instance, InstanceId, Instances, Key};
use crate::low::Effect;
use crate::shapes::Types;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    pub(crate) may_throw: bool,
    pub(crate) may_collect: bool,
    pub(crate) may_return: bool,
    /// It may release a reference that was not its own: by a store over it, or by taking it as an argument.
    pub(crate) may_release: bool,
}

impl Summary {
    pub(crate) const UNKNOWN: Self = Self { may_throw: true, may_collect: true, may_return: true, may_release: true };
}

/// One node for each instance, then one for each dispatched call, then one for all unknown code.
pub(crate) struct Effects {
    summaries: Vec<Summary>,
    instance_count: usize,
    /// For each node, the blocks whose call may close a recursion, in ascending order.
    polled_calls: Vec<Vec<BlockId>>,
}

struct Edge {
    caller: usize,
    /// Where the call is, unless the caller has no body.
    block: Option<BlockId>,
    callee: usize,
    /// An exception of the callee can leave the caller too.
    passes_exceptions: bool,
}

impl Effects {
    /// With `has_polls`, every loop and every recursion has one.
    pub(crate) fn analyse(types: &Types<'_>, instances: &Instances, has_polls: bool) -> Self {
        let instance_count = instances.table.len();
        let has_chores = has_polls || instances.has_finalizers && types.counts();
        let mut summaries: Vec<_> =
            instances.table.values().map(|it| own_summary(types, it, has_polls, has_chores)).collect();
        summaries
            .resize(instance_count + instances.dispatches.len(), Summary { may_return: true, ..Summary::default() });
        let unknown = summaries.len();
        summaries.push(Summary::UNKNOWN);
        let edges = call_graph(types, instances, unknown);

        let mut polled_calls = vec![Vec::new(); summaries.len()];
        if has_polls {
            // Unknown code may call anything back.
            let pairs = edges.iter().map(|edge| (edge.caller, edge.callee)).chain([(unknown, unknown)]);
            let reaches_cycle = reaches_cycle(summaries.len(), pairs);
            // Every cycle has an edge that does not lead to a later instance.
            let closes_cycle = |edge: &&Edge| edge.callee <= edge.caller || edge.callee >= instance_count;
            for edge in edges.iter().filter(closes_cycle).filter(|edge| reaches_cycle[edge.callee]) {
                polled_calls[edge.caller].extend(edge.block);
                summaries[edge.caller].may_collect = true;
            }
        }
        propagate(&mut summaries, &edges);
        Self { summaries, instance_count, polled_calls }
    }

    pub(crate) fn of_instance(&self, id: InstanceId) -> Summary {
        self.summaries[id.index()]
    }

    /// `index` is the call's position in [`Instances::dispatches`].
    pub(crate) fn of_dispatch(&self, index: usize) -> Summary {
        self.summaries[self.instance_count + index]
    }

    pub(crate) fn polled_calls(&self, id: InstanceId) -> &[BlockId] {
        &self.polled_calls[id.index()]
    }
}

fn call_graph(types: &Types<'_>, instances: &Instances, unknown: usize) -> Vec<Edge> {
    let instance_count = instances.table.len();
    let mut edges = Vec::new();
    for (id, instance) in instances.table.iter() {
        if instance.code == Code::Imported {
            edges.push(Edge { caller: id.index(), block: None, callee: unknown, passes_exceptions: true });
        }
        for (block, call) in calls(&instance.body) {
            let callee = match &call.callee {
                Callee::Method(method) => {
                    let dispatch = Dispatch::of(types, &instance.body, *method, &call.arguments);
                    instances.dispatches.get_index_of(&dispatch).map_or(unknown, |index| instance_count + index)
                }
                Callee::Direct(function) => instances.of(Key::Function(function.clone())).index(),
                Callee::Native(code) => instances.of(Key::call_out(types, &instance.body, code)).index(),
                Callee::Indirect(_) => unknown,
                Callee::Static(..) | Callee::Required(_) => unreachable!("these calls are resolved"),
            };
            edges.push(Edge {
                caller: id.index(),
                block: Some(block),
                callee,
                passes_exceptions: !catches_all(&call.catches),
            });
        }
    }
    for (caller, targets) in (instance_count..).zip(instances.dispatches.values()) {
        edges.extend(targets.iter().map(|target| Edge {
            caller,
            block: None,
            callee: target.index(),
            passes_exceptions: true,
        }));
    }
    edges
}

fn propagate(summaries: &mut [Summary], edges: &[Edge]) {
    let mut incoming = vec![Vec::new(); summaries.len()];
    edges.iter().for_each(|edge| incoming[edge.callee].push(edge));
    let mut changed: Vec<usize> = (0..summaries.len()).collect();
    while let Some(callee) = changed.pop() {
        let Summary { may_throw, may_collect, may_release, .. } = summaries[callee];
        for edge in &incoming[callee] {
            let summary = &mut summaries[edge.caller];
            let before = *summary;
            summary.may_throw |= may_throw && edge.passes_exceptions;
            summary.may_collect |= may_collect;
            summary.may_release |= may_release;
            if *summary != before {
                changed.push(edge.caller);
            }
        }
    }
}

/// Whether a cycle can be reached from each node: what remains once dead ends are peeled off.
fn reaches_cycle(node_count: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<bool> {
    let (mut exits, mut sources) = (vec![0usize; node_count], vec![Vec::new(); node_count]);
    for (from, to) in edges {
        exits[from] += 1;
        sources[to].push(from);
    }
    let mut dead_ends: Vec<_> = (0..node_count).filter(|&node| exits[node] == 0).collect();
    while let Some(node) = dead_ends.pop() {
        for &source in &sources[node] {
            exits[source] -= 1;
            dead_ends.extend((exits[source] == 0).then_some(source));
        }
    }
    exits.into_iter().map(|count| count > 0).collect()
}

fn has_loop(function: &Function) -> bool {
    let edges =
        function.blocks.iter().flat_map(|(id, block)| block.terminator.kind.successors().map(move |next| (id, next)));
    reaches_cycle(function.blocks.len(), edges.map(|(from, to)| (from.index(), to.index())))[0]
}

fn calls(function: &Function) -> impl Iterator<Item = (BlockId, &Call)> {
    function.blocks.iter().filter_map(|(id, block)| match &block.terminator.kind {
        TerminatorKind::Call(call) => Some((id, &**call)),
        _ => None,
    })
}

fn catches_all(catches: &[Catch]) -> bool {
    catches.iter().any(|catch| catch.ty.is_none())
}

/// What the instance does by itself, whatever it calls.
fn own_summary(types: &Types<'_>, instance: &Instance, has_polls: bool, has_chores: bool) -> Summary {
    let function = &instance.body;
    if instance.code != Code::Body {
        // C may call back, but no exception comes out of it.
        return Summary { may_throw: false, ..Summary::UNKNOWN };
    }
    let mut summary = Summary { may_collect: has_polls && has_loop(function), ..Summary::default() };
    for block in function.blocks.values() {
        summary.may_collect |= block.statements.iter().any(|statement| match &statement.kind {
            StatementKind::Assign(
                _,
                Rvalue::NewObject(..)
                | Rvalue::NewArray(..)
                | Rvalue::Collected(_)
                | Rvalue::Boxed(_)
                | Rvalue::BoxedSequence(..),
            )
            | StatementKind::RegionEnter(_) => true,
            StatementKind::Assign(_, Rvalue::Intrinsic(Intrinsic::GcDelete, _)) => true,
            StatementKind::Assign(_, Rvalue::ToObject(value, _)) => {
                types.boxed(types.operand(function, value)).is_some()
            }
            StatementKind::Assign(_, Rvalue::Intrinsic(intrinsic, _)) => {
                let provider = intrinsic.signature().provider;
                provider == Provider::Runtime(Effect::Collects) || has_polls && provider == Provider::Blocks
            }
            _ => false,
        });
        match &block.terminator.kind {
            TerminatorKind::Throw { exception, catches, .. } => {
                summary.may_throw |= !catches_all(catches);
                summary.may_collect |= types.hierarchy.object_target(types.operand(function, exception)).is_none();
            }
            TerminatorKind::Resume { catches } => summary.may_throw |= !catches_all(catches),
            TerminatorKind::Return => summary.may_return = true,
            _ => {}
        }
    }
    if types.owns_anything() {
        summary.may_release = may_release(types, function);
        let catches = function.blocks.values().any(|block| !block.terminator.kind.catches().is_empty());
        summary.may_collect |=
            has_chores && (summary.may_release || catches || function.locals.values().any(|it| types.is_owner(it.ty)));
    }
    summary
}

fn may_release(types: &Types<'_>, function: &Function) -> bool {
    let mut may_release = function.parameters().any(|ty| types.holds_boxes(ty));
    function.accesses(|_, access, place| {
        let ty = || types.module.place_type(function, place).expect("it is verified");
        may_release |= match access {
            Access::Free => true,
            _ if place.holder().is_some() => false,
            Access::Write | Access::Drop => types.is_owner(ty()),
            Access::Move => types.holds_boxes(ty()),
            _ => false,
        };
    });
    let mut statements = function.blocks.values().flat_map(|block| &block.statements);
    may_release
        || statements.any(|statement| match &statement.kind {
            StatementKind::Assign(_, Rvalue::Intrinsic(Intrinsic::ArrayCopy, operands)) => {
                types.is_owner(types.elements_behind(function, &operands[0]))
            }
            StatementKind::Assign(_, Rvalue::Intrinsic(intrinsic, _)) => matches!(
                intrinsic,
                Intrinsic::MemFree | Intrinsic::HandleFree | Intrinsic::GcRequest | Intrinsic::GcDelete
            ),
            StatementKind::RegionEnter(_) => true,
            _ => false,
        })
}
