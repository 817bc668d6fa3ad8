//! Finds the calls that are written `call` but go to C, whose convention is not ours.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Callee, Function, Intrinsic, LocalId, Operand, Rvalue, StatementKind, TerminatorKind};

/// With `is_marked`, by an attribute, all of them do. Otherwise those do whose address the function got from
/// `native.symbol`.
pub(super) fn mark_calls(function: &mut Function, is_marked: bool) {
    let addresses = native_addresses(function);
    for block in function.blocks.values_mut() {
        if let TerminatorKind::Call(call) = &mut block.terminator.kind
            && let Callee::Indirect(code) = &call.callee
            && (is_marked || local_of(code).is_some_and(|local| addresses.contains(&local)))
        {
            call.callee = Callee::Native(code.clone());
            function.is_unsafe = true;
        }
    }
}

fn local_of(operand: &Operand) -> Option<LocalId> {
    operand.place()?.as_local()
}

/// The locals that a result of `native.symbol` reaches by copies and casts.
fn native_addresses(function: &Function) -> FxHashSet<LocalId> {
    let (mut pending, mut copies) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
    for statement in function.blocks.values().flat_map(|block| &block.statements) {
        match &statement.kind {
            StatementKind::Assign(place, Rvalue::Intrinsic(Intrinsic::NativeSymbol, _)) => {
                pending.extend(place.as_local())
            }
            StatementKind::Assign(place, Rvalue::Use(source) | Rvalue::Cast(source, _))
                if let Some(source) = local_of(source) =>
            {
                copies.entry(source).or_default().extend(place.as_local());
            }
            _ => {}
        }
    }
    let mut reached = FxHashSet::default();
    while let Some(local) = pending.pop() {
        reached.insert(local);
        pending.extend(copies.remove(&local).unwrap_or_default());
    }
    reached
}
