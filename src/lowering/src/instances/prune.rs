//! Drops the code of an instance that its type arguments rule out, such as the arms of a test of `SizeOf(T)`, so that
//! nothing is reached through it.

use larva_ir::{
    BinaryOp, Block, BlockId, Constant, Function, LocalId, Operand, Rvalue, StatementKind, Table, TerminatorKind,
};
use rustc_hash::FxHashMap;

use crate::shapes::Types;

pub(super) fn constant_branches(types: &Types<'_>, function: &mut Function) {
    let mut is_reached = Table::filled(false, function.blocks.len());
    let mut pending = vec![BlockId::ENTRY];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_reached[id], true) {
            let block = &mut function.blocks[id];
            if let Some(target) = decided_target(types, block) {
                block.terminator.kind = TerminatorKind::Goto(target);
            }
            pending.extend(block.terminator.kind.successors());
        }
    }
    for (block, _) in function.blocks.values_mut().zip(is_reached.values()).filter(|(_, is_reached)| !**is_reached) {
        block.statements.clear();
        block.terminator.kind = TerminatorKind::Unreachable;
    }
}

/// Locals known to hold a truth value or a number so small that every integer type reads it alike.
type Known = FxHashMap<LocalId, u8>;

fn decided_target(types: &Types<'_>, block: &Block) -> Option<BlockId> {
    let TerminatorKind::If { condition, then, otherwise } = &block.terminator.kind else { return None };
    let mut known = Known::default();
    for statement in &block.statements {
        match &statement.kind {
            // It may write a local through a pointer.
            StatementKind::Assign(_, Rvalue::Intrinsic(..)) => known = Known::default(),
            StatementKind::Assign(place, rvalue) => match (place.as_local(), evaluate(types, &known, rvalue)) {
                (Some(local), Some(value)) => drop(known.insert(local, value)),
                (Some(local), None) => drop(known.remove(&local)),
                // So may this.
                (None, _) => known = Known::default(),
            },
            StatementKind::Free(_)
            | StatementKind::Drop(_)
            | StatementKind::Finalize(..)
            | StatementKind::RegionEnter(_)
            | StatementKind::RegionExit(..) => {}
            StatementKind::StorageLive(local) | StatementKind::StorageDead(local) => drop(known.remove(local)),
        }
    }
    value_of(&known, condition).map(|value| if value == 0 { *otherwise } else { *then })
}

fn small(number: u64) -> Option<u8> {
    i8::try_from(number).ok().map(i8::cast_unsigned)
}

fn value_of(known: &Known, operand: &Operand) -> Option<u8> {
    match operand {
        Operand::Copy(place) | Operand::Move(place) => known.get(&place.as_local()?).copied(),
        Operand::Constant(Constant::Primitive(primitive, bits)) if !primitive.is_float() => small(*bits),
        Operand::Constant(_) => None,
    }
}

fn evaluate(types: &Types<'_>, known: &Known, rvalue: &Rvalue) -> Option<u8> {
    match rvalue {
        Rvalue::Use(operand) => value_of(known, operand),
        Rvalue::SizeOf(ty) => small(types.layouts.of(*ty).ok()?.size.into()),
        Rvalue::Cast(operand, ty) if ty.as_primitive()?.is_integer() => value_of(known, operand),
        Rvalue::Binary(op, left, right) => {
            let order = value_of(known, left)?.cmp(&value_of(known, right)?);
            let holds = match op {
                BinaryOp::Eq => order.is_eq(),
                BinaryOp::Ne => order.is_ne(),
                BinaryOp::Lt => order.is_lt(),
                BinaryOp::Le => order.is_le(),
                BinaryOp::Gt => order.is_gt(),
                BinaryOp::Ge => order.is_ge(),
                _ => return None,
            };
            Some(holds.into())
        }
        _ => None,
    }
}
