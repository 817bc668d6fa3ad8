//! Where a function's lines, scopes and variables ended up in its machine code.

use std::ops::Range;

use larva_lowering::low::{Function, Position, Role, ScopeId, SlotId, Table};
use larva_objects::Frame;
use larva_objects::dwarf::{Body, Location, Row};
use smallvec::SmallVec;

/// A stretch of a function's code. Cranelift's source locations are numbers of these.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stretch {
    pub position: Position,
    /// It is the first of a loop.
    pub is_entered: bool,
    /// A trace may name it.
    pub may_stop: bool,
}

/// What a trace shows for a position, outermost first.
pub fn frames(function: &Function, position: Position) -> impl Iterator<Item = Frame<'_>> {
    let frame = |at| function.source_of(at).origin.as_ref().map(|origin| Frame { origin, line: origin.line_of(at) });
    let shown = function.outwards(position).filter(|_| position.role != Role::Handover);
    shown.filter_map(frame).collect::<SmallVec<[_; 2]>>().into_iter().rev()
}

/// Only what a debugger steps over is inlined, so to it such code is part of the call.
pub fn without_inlining(function: &Function, stretches: &[(u32, Stretch)]) -> Vec<(u32, Stretch)> {
    let outermost = |inner: Position| {
        let outer = function.outwards(inner).last().unwrap_or(inner);
        Position { role: if inner.role == Role::Aside { inner.role } else { outer.role }, ..outer }
    };
    stretches.iter().map(|&(offset, it)| (offset, Stretch { position: outermost(it.position), ..it })).collect()
}

/// `stretches` holds ascending offsets, each with what the code from there on is.
pub fn rows<'a>(function: &'a Function, stretches: &[(u32, Stretch)]) -> Vec<Row<'a>> {
    let Some(origin) = function.origin.as_ref().filter(|_| !function.debug.is_hidden) else { return Vec::new() };
    let row = |&(offset, Stretch { position, is_entered, .. })| {
        let frame = Some(Frame { origin, line: origin.line_of(position) });
        Row { offset, frame, role: position.role, is_entered }
    };
    stretches.iter().map(row).collect()
}

/// The offsets of the slots are from the frame pointer.
pub fn body<'a>(
    function: &'a Function,
    stretches: &[(u32, Stretch)],
    bytes: u32,
    slots: &Table<SlotId, i32>,
) -> Body<'a> {
    let variables = function.debug.variables.values();
    Body {
        scopes: scope_ranges(&function.debug.scopes, stretches, bytes),
        locations: variables.map(|variable| Location::in_frame(slots[variable.slot], variable.is_indirect)).collect(),
        ..Body::new(function)
    }
}

fn scope_ranges(
    parents: &Table<ScopeId, Option<ScopeId>>,
    stretches: &[(u32, Stretch)],
    bytes: u32,
) -> Table<ScopeId, Vec<Range<u32>>> {
    let mut ranges: Table<ScopeId, Vec<Range<u32>>> = Table::filled(Vec::new(), parents.len());
    let mut runs = stretches.chunk_by(|(_, first), (_, next)| first.position.scope == next.position.scope).peekable();
    while let Some(&[(start, stretch), ..]) = runs.next() {
        let end = runs.peek().map_or(bytes, |next| next[0].0);
        for scope in std::iter::successors(stretch.position.scope, |&scope| parents[scope]) {
            match ranges[scope].last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => ranges[scope].push(start..end),
            }
        }
    }
    ranges
}
