//! Checks Low IR: that definitions dominate their uses, that every operand, edge and direct call has the right scalar,
//! that no address derived from a handle crosses a safepoint, and that nothing is left which the stage rules out. It
//! does not check alias classes or facts.

use larva_ir::Table;
use rustc_hash::FxHashMap;

use super::{
    Abstract, BinaryOp, Block, BlockId, Callee, Check, Comparison, Conversion, Function, Instruction, Op, Scalar,
    Symbol, Terminator, Value, ValueType,
};
use crate::passes::graph::{self, Dominators, Step};
use crate::passes::liveness::Liveness;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Stage {
    Abstract,
    /// No abstract operations.
    Expanded,
    /// No exception edges either.
    Finished,
}

type Checked = Result<(), String>;

pub(crate) fn function(function: &Function, stage: Stage) -> Checked {
    let predecessors = graph::predecessors(function);
    for (id, sources) in predecessors.iter() {
        if sources.first().is_none_or(|&first| first >= id) != (id == BlockId::ENTRY) {
            return Err(format!("{id} is out of order"));
        }
    }
    check_definitions(function, &Dominators::new(&predecessors))?;
    for (id, block) in function.blocks.iter() {
        if let Some(bad) = block.instructions.iter().find(|instruction| !is_well_typed(function, instruction, stage)) {
            return Err(format!("{id}: `{}` is ill-typed or out of place", bad.op));
        }
        if !is_well_ended(function, block, stage) {
            return Err(format!("{id}: `{}` is ill-typed or out of place", block.terminator));
        }
    }
    if stage == Stage::Abstract { check_derived_addresses(function) } else { Ok(()) }
}

/// Checks the direct calls of a finished function against their callees.
pub(crate) fn calls(caller: &Function, functions: &FxHashMap<&Symbol, &Function>) -> Checked {
    for instruction in caller.blocks.values().flat_map(|block| &block.instructions) {
        let Op::Call(call) = &instruction.op else { continue };
        let Callee::Direct(symbol) = &call.callee else { continue };
        let matches = functions.get(symbol).is_none_or(|callee| {
            scalars(caller, &call.arguments) == scalars(callee, callee.parameters())
                && scalars(caller, &instruction.results) == result_scalars(callee)
        });
        if !matches {
            return Err(format!("`{call}` does not match its callee"));
        }
    }
    Ok(())
}

fn scalars(function: &Function, values: &[Value]) -> Vec<Scalar> {
    values.iter().map(|&value| function.scalar(value)).collect()
}

fn result_scalars(function: &Function) -> Vec<Scalar> {
    function.results.iter().map(|ty| ty.scalar()).collect()
}

fn check_definitions(function: &Function, dominators: &Dominators) -> Checked {
    let mut is_defined = Table::filled(false, function.values.len());
    for value in function.blocks.values().flat_map(Block::definitions) {
        if std::mem::replace(&mut is_defined[value], true) {
            return Err(format!("{value} is defined twice"));
        }
    }
    let mut is_visible = Table::filled(false, function.values.len());
    for step in dominators.walk() {
        let id = match step {
            Step::Enter(id) => id,
            Step::Leave(id) => {
                function.blocks[id].definitions().for_each(|value| is_visible[value] = false);
                continue;
            }
        };
        let block = &function.blocks[id];
        let mut missing = None;
        block.parameters.iter().for_each(|&value| is_visible[value] = true);
        for instruction in &block.instructions {
            instruction.op.for_each_operand(|value| missing = missing.or((!is_visible[value]).then_some(value)));
            instruction.results.iter().for_each(|&value| is_visible[value] = true);
        }
        if let Some(value) = missing.or(block.terminator.operands().iter().copied().find(|&value| !is_visible[value])) {
            return Err(format!("{id} uses {value}, whose definition does not dominate it"));
        }
    }
    Ok(())
}

fn check_derived_addresses(function: &Function) -> Checked {
    let mut is_derived = Table::filled(false, function.values.len());
    for instruction in function.blocks.values().flat_map(|block| &block.instructions) {
        if let Op::Offset(super::Address { base, .. }) | Op::Index { base, .. } = instruction.op {
            let result = instruction.results[0];
            is_derived[result] = function.values[result] == ValueType::Address
                && (is_derived[base] || function.values[base].root_kind().is_some());
        }
    }
    let liveness = Liveness::new(function, |value| is_derived[value]);
    let mut crossing = None;
    for id in function.blocks.ids() {
        liveness.across_safepoints(
            function,
            id,
            |value| is_derived[value],
            |_, live| {
                crossing = crossing.or(live.first().copied());
            },
        );
    }
    crossing.map_or(Ok(()), |value| Err(format!("{value} is derived from a handle and crosses a safepoint")))
}

fn is_well_typed(function: &Function, instruction: &Instruction, stage: Stage) -> bool {
    use Scalar::{I8, I64, Pointer};
    let mut operands = Vec::new();
    instruction.op.for_each_operand(|value| operands.push(function.scalar(value)));
    match (&instruction.op, operands.as_slice(), scalars(function, &instruction.results).as_slice()) {
        (Op::Constant(bits), [], [Pointer]) => *bits == 0,
        (Op::Constant(bits), [], [ty]) => bits.checked_shr(8 * ty.bytes()).unwrap_or(0) == 0,
        (Op::SlotAddress(slot), [], [Pointer]) => function.slots.get(*slot).is_some(),
        (Op::SymbolAddress(_), [], [Pointer])
        | (Op::Offset(_), [Pointer], [Pointer])
        | (Op::Index { .. }, [Pointer, I64], [Pointer])
        | (Op::Load(..), [Pointer], [_])
        | (Op::Store(..), [Pointer, _], [])
        | (Op::CopyMemory { .. }, [Pointer, Pointer, I64], [])
        | (Op::ZeroMemory { .. } | Op::KeepAlive(_), [Pointer], []) => true,
        (Op::Binary(op, ..), [left, right], [result]) => {
            let is_float =
                matches!(op, BinaryOp::FloatAdd | BinaryOp::FloatSub | BinaryOp::FloatMul | BinaryOp::FloatDiv);
            left == right && left == result && if is_float { left.is_float() } else { left.is_integer() }
        }
        (Op::Overflows { .. }, [left, right], [I8]) => left == right && left.is_integer(),
        (Op::Unary(..), [operand], [result]) => operand == result && operand.is_float(),
        (Op::Compare(comparison, ..), [left, right], [I8]) => {
            left == right && left.is_float() == (*comparison as u8 >= Comparison::FloatEq as u8)
        }
        (Op::Convert(conversion, _), &[from], &[to]) => converts(*conversion, from, to),
        (Op::Select { .. }, [I8, then, otherwise], [result]) => then == result && otherwise == result,
        (Op::Call(call), _, _) => {
            !matches!(call.callee, Callee::Indirect(_) | Callee::Atomic(_)) || operands[0] == Pointer
        }
        (Op::Abstract(op), operands, results) => {
            stage == Stage::Abstract && is_abstract_well_typed(op, operands, results)
        }
        _ => false,
    }
}

fn is_abstract_well_typed(op: &Abstract, operands: &[Scalar], results: &[Scalar]) -> bool {
    use Scalar::{I32, I64, Pointer};
    match (op, operands, results) {
        (Abstract::Check(Check::Present(_) | Check::Divisor(_)), [operand], []) => operand.is_integer(),
        (Abstract::Get(_), [], [_])
        | (Abstract::Poll | Abstract::Chores, [], [])
        | (Abstract::Retain { .. } | Abstract::Release { .. }, [Pointer], [])
        | (Abstract::Set(..), [_], [])
        | (Abstract::Check(Check::Bounds { .. }), [I32 | I64, I64], [])
        | (Abstract::Check(Check::NonNull(_)), [Pointer], [])
        | (Abstract::Assume(Check::Bounds { .. }), [I64, I64], [])
        | (Abstract::Assume(Check::NonNull(_)), [Pointer], [])
        | (Abstract::Length(_), [Pointer], [I64])
        | (Abstract::DescriptorOf(_) | Abstract::Narrow { .. }, [Pointer], [Pointer])
        | (Abstract::Allocate(_), [] | [I64], [Pointer])
        | (Abstract::StoreHandle { .. }, [Pointer, Pointer] | [Pointer, Pointer, Pointer], [])
        | (Abstract::Remember { .. }, [Pointer, I64] | [Pointer, Pointer, I64], []) => true,
        _ => false,
    }
}

fn converts(conversion: Conversion, from: Scalar, to: Scalar) -> bool {
    use Scalar::{F32, F64, I32, I64, Pointer};
    let are_integers = from.is_integer() && to.is_integer();
    match conversion {
        Conversion::Truncate => are_integers && from.bytes() > to.bytes(),
        Conversion::ZeroExtend | Conversion::SignExtend => are_integers && from.bytes() < to.bytes(),
        Conversion::SignedToFloat | Conversion::UnsignedToFloat => matches!(from, I32 | I64) && to.is_float(),
        Conversion::FloatToSigned | Conversion::FloatToUnsigned => from.is_float() && matches!(to, I32 | I64),
        Conversion::FloatExtend => (from, to) == (F32, F64),
        Conversion::FloatTruncate => (from, to) == (F64, F32),
        Conversion::Bits => matches!((from, to), (F32, I32) | (I32, F32) | (F64, I64) | (I64, F64)),
        Conversion::PointerToInteger => (from, to) == (Pointer, I64),
        Conversion::IntegerToPointer => (from, to) == (I64, Pointer),
        Conversion::Pointer => (from, to) == (Pointer, Pointer),
    }
}

fn is_well_ended(function: &Function, block: &Block, stage: Stage) -> bool {
    let operands = scalars(function, block.terminator.operands());
    let takes_nothing = |next: BlockId| function.blocks[next].parameters.is_empty();
    let is_well_typed = match &block.terminator {
        Terminator::Jump(target, _) => return operands == scalars(function, &function.blocks[*target].parameters),
        Terminator::Branch { .. } => operands == [Scalar::I8],
        Terminator::Switch { .. } => operands == [Scalar::I32],
        Terminator::Return(_) => operands == result_scalars(function),
        Terminator::Unreachable => true,
        Terminator::Unwind => stage < Stage::Finished,
        Terminator::AfterCall { .. } => {
            let ends_in_call =
                matches!(block.instructions.last(), Some(Instruction { op: Op::Call(call), .. }) if call.has_flag);
            stage < Stage::Finished && ends_in_call
        }
    };
    is_well_typed && block.terminator.successors().all(takes_nothing)
}
