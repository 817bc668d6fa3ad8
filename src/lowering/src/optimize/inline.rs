//! Inlines the calls that hide something from the lowering's own analyses: small accessors, and functions that take or
//! return a new object. What pays only by saving a call is left to the tier, except in a recursion, where that inlines
//! nothing.

use std::sync::Arc;

use larva_ir::Table;

use super::Catalog;
use super::site::{self, Place};
use crate::low::{
    Abstract, Address, Block, BlockId, Builder, Callee, Function, Id, InlinedCall, Inlining, Op, Position, Role,
    SiteId, SlotId, Terminator, Value, ValueType,
};
use crate::passes::tidy;

/// The most [`weight`] of a callee that is inlined anywhere, of one that takes or returns what may then stay out of
/// memory, and of one that asks for it.
const SMALL: usize = 24;
const REVEALING: usize = 100;
const REQUESTED: usize = 250;
/// The most weight that a recursive function is given, and the most times that it is copied into itself.
const RECURSIVE: usize = 200;
const MAX_RECURSIVE_COPIES: usize = 3;
/// Each inlined call keeps its own slots for as long as its caller runs.
const MAX_SLOT_BYTES: u32 = 64;
/// Of [`Function::size`].
const MAX_CALLER_SIZE: usize = 4_000;
const MAX_CALLEE_SIZE: usize = 800;
/// In one function. One that fills a table would only take longer to compile.
const MAX_ACCESSORS: usize = 100;

/// A function that may be inlined.
pub(crate) struct Body {
    function: Function,
    /// The function without its code: all that a trace or a debugger needs.
    outline: Arc<Function>,
    weight: usize,
    returns_new_object: bool,
}

impl Body {
    pub(super) fn of(function: &Function) -> Option<Self> {
        Self::even_if_recursive(function)
            .filter(|_| !site::calls(function).any(|(_, call)| call.is_of(&function.symbol)))
    }

    pub(crate) fn of_accessor(function: &Function) -> Option<Self> {
        let is_fit = function.debug.is_hidden && function.origin.is_some() && !function.has_loop();
        if is_fit && weight(function) <= SMALL { Self::of(function) } else { None }
    }

    fn even_if_recursive(function: &Function) -> Option<Self> {
        let is_fit = function.inlining != Inlining::Never
            && function.size() <= MAX_CALLEE_SIZE
            && function.debug.variables.is_empty()
            && function.slots.values().map(|slot| slot.bytes).sum::<u32>() <= MAX_SLOT_BYTES;
        let weight = is_fit.then(|| weight(function)).filter(|&it| it <= REQUESTED)?;
        let is_local = local_addresses(function);
        let returns_new_object = function.blocks.values().any(
            |block| matches!(&block.terminator, Terminator::Return(results) if results.iter().any(|&it| is_local[it])),
        );
        Some(Self { function: function.clone(), outline: Arc::new(function.outline()), weight, returns_new_object })
    }
}

/// About how many machine instructions usually run.
fn weight(function: &Function) -> usize {
    let of_op = |op: &Op| match op {
        Op::Constant(_) | Op::SymbolAddress(_) | Op::SlotAddress(_) | Op::Offset(_) | Op::Convert(..) => 0,
        Op::Abstract(Abstract::Assume(_)) => 0,
        Op::Call(_) | Op::Abstract(Abstract::Allocate(_)) => 5,
        _ => 1,
    };
    let usual = function.blocks.values().filter(|block| !block.is_cold);
    usual.map(|block| 1 + block.instructions.iter().map(|it| of_op(&it.op)).sum::<usize>()).sum()
}

/// Which values point into a slot, or into an object without elements that the function makes.
fn local_addresses(function: &Function) -> Table<Value, bool> {
    let mut is_local = Table::filled(false, function.values.len());
    for instruction in function.blocks.values().flat_map(|block| &block.instructions) {
        let Some(&result) = instruction.results.first() else { continue };
        is_local[result] = match instruction.op {
            Op::SlotAddress(_) => true,
            Op::Abstract(Abstract::Allocate(ref allocation)) => allocation.elements.is_none(),
            Op::Offset(Address { base, .. }) | Op::Abstract(Abstract::Narrow { object: base, .. }) => is_local[base],
            _ => false,
        };
    }
    is_local
}

/// Says whether it inlined anything.
pub(super) fn run(function: &mut Function, catalog: &Catalog<'_>) -> bool {
    let (is_local, mut size) = (local_addresses(function), function.size());
    let mut chosen = Vec::new();
    for (place, call) in site::calls(function) {
        let Some(body) = catalog.body_of(&call.callee).filter(|it| it.function.symbol != function.symbol) else {
            continue;
        };
        let takes_local = call.arguments.iter().any(|&argument| is_local[argument]);
        let most = match body.function.inlining {
            Inlining::Always => REQUESTED,
            _ if function.blocks[place.block].is_cold => usize::from(takes_local) * SMALL,
            _ if takes_local || body.returns_new_object => REVEALING,
            _ => SMALL,
        };
        if body.weight <= most && size + body.function.size() <= MAX_CALLER_SIZE {
            size += body.function.size();
            chosen.push((place, body));
        }
    }
    chosen.iter().rev().for_each(|&(place, body)| splice(function, place, body));
    !chosen.is_empty()
}

/// Inlines whatever has a body, outside cold blocks.
pub(crate) fn accessors<'a>(function: &mut Function, body_of: impl Fn(&Callee) -> Option<&'a Body>) {
    let usual = site::calls(function).filter(|(place, _)| !function.blocks[place.block].is_cold);
    let mut chosen: Vec<_> = usual.filter_map(|(place, call)| Some((place, body_of(&call.callee)?))).collect();
    chosen.truncate(MAX_ACCESSORS);
    if !chosen.is_empty() {
        chosen.iter().rev().for_each(|&(place, body)| splice(function, place, body));
        tidy::run(function);
    }
}

/// Inlines the calls that a small function makes of itself, a level at a time. Says whether it inlined any.
pub(super) fn into_itself(function: &mut Function) -> bool {
    let own_calls = |function: &Function| -> Vec<Place> {
        let calls = site::calls(function).filter(|(_, call)| call.is_of(&function.symbol));
        calls.map(|(place, _)| place).filter(|place| !function.blocks[place.block].is_cold).collect()
    };
    let mut places = own_calls(function);
    let Some(body) = (!places.is_empty()).then(|| Body::even_if_recursive(function)).flatten() else { return false };
    let mut copies = 0;
    while copies + places.len() <= MAX_RECURSIVE_COPIES && (1 + copies + places.len()) * body.weight <= RECURSIVE {
        copies += places.len();
        places.iter().rev().for_each(|&place| splice(function, place, &body));
        places = own_calls(function);
    }
    copies > 0
}

fn splice(function: &mut Function, place: Place, body: &Body) {
    let (callee, opening) = (&body.function, site::open(function, place));
    let site = function.sites.push(InlinedCall { callee: body.outline.clone(), position: opening.position });
    let moved = |position: Position| Position {
        site: Some(position.site.map_or(site, |inner| SiteId(site.0 + 1 + inner.0))),
        scope: None,
        role: if position.role == Role::Prologue { Role::Statement } else { position.role },
        ..position
    };
    for inner in callee.sites.values() {
        function.sites.push(InlinedCall { callee: inner.callee.clone(), position: moved(inner.position) });
    }

    let mut values: Table<Value, Option<Value>> = Table::filled(None, callee.values.len());
    let mut slots: Table<SlotId, Option<SlotId>> = Table::filled(None, callee.slots.len());
    let (first_block, is_cold) = (function.blocks.len(), function.blocks[place.block].is_cold);
    for block in callee.blocks.values() {
        let Function { values: types, slots: all_slots, blocks, .. } = function;
        let mut rename =
            |value: &mut Value| *value = *values[*value].get_or_insert_with(|| types.push(callee.values[*value]));
        let mut copy = Block { position: moved(block.position), is_cold: block.is_cold || is_cold, ..block.clone() };
        copy.parameters.iter_mut().for_each(&mut rename);
        for instruction in &mut copy.instructions {
            instruction.position = moved(instruction.position);
            instruction.results.iter_mut().for_each(&mut rename);
            instruction.op.for_each_operand_mut(&mut rename);
            if let Op::SlotAddress(slot) = &mut instruction.op {
                *slot = *slots[*slot].get_or_insert_with(|| all_slots.push(callee.slots[*slot].clone()));
            }
        }
        copy.terminator.operands_mut().iter_mut().for_each(&mut rename);
        copy.terminator.for_each_successor_mut(|target| *target = BlockId::from_index(first_block + target.index()));
        blocks.push(copy);
    }

    let root_slots: Vec<_> = slots.into_values().flatten().filter(|&it| !function.slots[it].roots.is_empty()).collect();
    for block in function.blocks.ids().skip(first_block) {
        let (target, results) = match (&function.blocks[block].terminator, opening.threw) {
            (Terminator::Return(results), _) => (opening.returned, results.clone()),
            (Terminator::Unwind, threw) => (threw.expect("a call that may throw has an exception edge"), Vec::new()),
            _ => continue,
        };
        let mut out = Builder { position: function.blocks[block].position, function, block };
        // The callee's slots outlive it, and must keep nothing alive.
        for &slot in &root_slots {
            let (target, bytes) =
                (out.value(ValueType::Address, Op::SlotAddress(slot)), out.function.slots[slot].bytes);
            out.effect(Op::ZeroMemory { target, bytes: bytes.into() });
        }
        out.jump(target, &results);
    }
    let mut out = Builder { function, block: place.block, position: opening.position };
    out.jump(BlockId::from_index(first_block), &opening.call.arguments);
}
