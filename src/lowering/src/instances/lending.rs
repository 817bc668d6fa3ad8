//! Readies an instance for counting. An argument is lent, so a local of the caller must hold it while the call runs.

use larva_ir::{Function, Local, LocalId, Operand, Position, Rvalue, Statement, StatementKind, Table, TerminatorKind};

use crate::shapes::Types;

/// The locals from `first_added` on are the lowering's own.
pub(super) fn settle(types: &Types<'_>, function: &mut Function, first_added: LocalId) {
    let is_addressed = function.addressed_locals();
    for id in function.blocks.ids() {
        for mut statement in std::mem::take(&mut function.blocks[id].statements) {
            if let StatementKind::Assign(_, Rvalue::Intrinsic(_, operands)) = &mut statement.kind {
                let copies = hold(types, function, &is_addressed, operands, statement.position);
                function.blocks[id].statements.extend(copies);
            }
            function.blocks[id].statements.push(statement);
        }
        let mut terminator = std::mem::replace(&mut function.blocks[id].terminator.kind, TerminatorKind::Unreachable);
        if let TerminatorKind::Call(call) = &mut terminator {
            let copies =
                hold(types, function, &is_addressed, &mut call.arguments, function.blocks[id].terminator.position);
            function.blocks[id].statements.extend(copies);
        }
        function.blocks[id].terminator.kind = terminator;
    }
    function.end_lifetimes(first_added, |ty| types.is_owner(ty) && !types.holds_boxes(ty));
}

/// Puts in temporaries the arguments that the callee could overwrite. Those before them go too, which keeps panics in order.
fn hold(
    types: &Types<'_>,
    function: &mut Function,
    is_addressed: &Table<LocalId, bool>,
    arguments: &mut [Operand],
    position: Position,
) -> Vec<Statement> {
    let is_exposed = |argument: &Operand| {
        let is_private = |local| is_addressed.get(local) != Some(&true);
        let ty = types.operand(function, argument);
        argument.place().is_some_and(|place| !place.holder().is_some_and(is_private))
            && types.is_owner(ty)
            && !types.holds_boxes(ty)
    };
    let (count, mut copies) = (arguments.iter().rposition(is_exposed).map_or(0, |last| last + 1), Vec::new());
    for argument in &mut arguments[..count] {
        let (ty, place) = (types.operand(function, argument), argument.place());
        let is_steady =
            place.is_none_or(|place| place.as_local().is_some_and(|local| is_addressed.get(local) != Some(&true)));
        if !is_steady && !types.holds_boxes(ty) {
            let local = function.locals.push(Local { ty, name: None });
            let value = Rvalue::Use(std::mem::replace(argument, Operand::Move(local.into())));
            copies.push(Statement { kind: StatementKind::Assign(local.into(), value), position });
        }
    }
    copies
}
