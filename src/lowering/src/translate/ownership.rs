//! Retains, releases and moves: all that keeps each box and each counted reference owned exactly once.
//!
//! A result is owned. An argument is lent, unless it holds a box: then the callee owns it.

use crate::Refusal;
use crate::low::Conversion;
use larva_abi::functions;
use larva_ir::{self as ir, LocalId, OpenRegions, Operand, Place, Projection, Rvalue, StatementKind, TerminatorKind};
use rustc_hash::FxHashMap;

use super::held::{Holders, Holding};
use super::memory::{Held, Location, Memory};
use super::{Translated, Translator};
use crate::low::{Abstract, BlockId, Terminator, Value, ValueType};
use crate::shapes::{Shape, Types};

#[derive(Default)]
pub(super) struct Ownership {
    holding: Holding,
    regions: OpenRegions,
    /// At the statement that is being translated.
    holders: Holders,
    open_regions: Vec<u32>,
    /// The local whose reference this statement takes over.
    handed_over: Option<LocalId>,
    has_chores: bool,
    /// The last block on the way out with an exception, by the number of open regions.
    exits: FxHashMap<usize, BlockId>,
    /// The block that releases a local, and goes on to another.
    cleanups: FxHashMap<(LocalId, BlockId), BlockId>,
}

impl Ownership {
    pub(super) fn new(types: &Types<'_>, body: &ir::Function) -> Self {
        let holding = if types.owns_anything() { Holding::new(types, body) } else { Holding::default() };
        let has_regions = types.domains.contains(&ir::Mode::Arena) && body.has_regions();
        let regions =
            if has_regions { OpenRegions::new(body).expect("it is verified") } else { OpenRegions::default() };
        Self { holding, regions, ..Self::default() }
    }

    pub(super) fn begin_block(&mut self, id: ir::BlockId) {
        (self.holders, self.open_regions) = (self.holding.at_start(id), self.regions.at_start(id));
    }

    pub(super) fn pass(&mut self, statement: &StatementKind) {
        statement.accesses(|access, place| self.holding.apply(&mut self.holders, access, place));
        OpenRegions::step(&mut self.open_regions, statement);
        self.handed_over = None;
    }

    /// The operands of a terminator have been evaluated.
    pub(super) fn pass_operands(&mut self, operands: &[Operand]) {
        for operand in operands {
            if let Operand::Move(place) = operand {
                self.holding.apply(&mut self.holders, ir::Access::Move, place);
            }
        }
    }

    /// A local that is dropped right after it is read need not be retained.
    pub(super) fn expect_handover(&mut self, destination: &Place, rvalue: &Rvalue, following: &[ir::Statement]) {
        let source = rvalue.consumed().and_then(Operand::place).and_then(Place::as_local);
        let mut dropped = following
            .iter()
            .map_while(|it| if let StatementKind::Drop(place) = &it.kind { place.as_local() } else { None });
        self.handed_over =
            source.filter(|&local| destination.base_local() != Some(local) && dropped.any(|it| it == local));
    }

    fn is_empty(&self, place: &Place) -> bool {
        place.holder().is_some_and(|local| self.holders.binary_search(&local).is_err())
    }
}

impl Translator<'_> {
    fn owns(&self, shape: &Shape) -> bool {
        self.types.owns(&shape.layout)
    }

    /// Whether another thread may read the place while this one writes it.
    fn is_shared(&self, place: &Place) -> bool {
        self.world.has_polls && place.holder().is_none()
    }

    pub(super) fn owned_rvalue(&mut self, rvalue: &Rvalue, destination: &Place) -> Translated<Held> {
        let value = self.rvalue(rvalue)?;
        if !self.types.counts() || !matches!(rvalue, Rvalue::Borrow { .. } | Rvalue::Cast(..) | Rvalue::FromObject(..))
        {
            return Ok(value);
        }
        let shape = self.shape(self.type_at(destination))?;
        Ok(self.retained(value, &shape))
    }

    /// The value of an operand, with its own references.
    pub(super) fn taken(&mut self, operand: &Operand) -> Translated<Held> {
        let Some(place) = operand.place().filter(|_| self.types.owns_anything()) else { return self.operand(operand) };
        let (location, shape) = self.locate(place)?;
        let value = self.read(location, &shape);
        let is_own = place.holder().is_some_and(|local| self.ownership.holding.is_owner(local));
        let is_field = place.projections.iter().all(|projection| matches!(projection, Projection::Field(_)));
        let is_moved = matches!(operand, Operand::Move(_))
            && (shape.layout.has_boxes || shape.layout.is_moved && is_own && is_field);
        let is_given_up =
            is_moved || is_own && place.as_local().is_some_and(|local| self.ownership.handed_over == Some(local));
        if !self.owns(&shape) || !is_given_up {
            return Ok(self.retained(value, &shape));
        } else if self.is_shared(place) {
            // Two threads that race for it each get a reference.
            let value = self.retained(value, &shape);
            self.overwrite(location, &shape, Held::Zero, true);
            return Ok(value);
        }
        Ok(self.move_out(location, &shape, value))
    }

    /// Leaves zeros where the value was just read.
    pub(super) fn move_out(&mut self, location: Location, shape: &Shape, value: Held) -> Held {
        let value = self.set_aside(value, shape);
        self.write(location, shape, Held::Zero);
        value
    }

    /// A value that holds a box gets memory of its own, since a call may have several.
    fn set_aside(&mut self, value: Held, shape: &Shape) -> Held {
        let Held::Memory(_) = value else { return value };
        let copy = if shape.layout.has_boxes { self.temporary(shape) } else { self.scratch(shape) };
        self.write(Location::Memory(copy), shape, value);
        Held::Memory(copy)
    }

    pub(super) fn retained(&mut self, value: Held, shape: &Shape) -> Held {
        if !self.owns(shape) {
            return value;
        }
        let value = self.set_aside(value, shape);
        self.retain(&value, shape);
        value
    }

    fn retain(&mut self, value: &Held, shape: &Shape) {
        match value {
            Held::Parts(values) => {
                self.owned_parts(values, shape).into_iter().for_each(|value| self.retain_pointer(value))
            }
            Held::Memory(memory) => {
                let arguments = [self.out.materialize(memory.address), self.value_descriptor(shape)];
                self.out.call_runtime(functions::RETAIN_VALUE, &arguments);
            }
            Held::Zero => {}
        }
    }

    fn owned_parts(&self, values: &[Value], shape: &Shape) -> Vec<Value> {
        values
            .iter()
            .zip(shape.parts.iter().flatten())
            .filter(|(_, part)| self.types.is_owned(part))
            .map(|(&value, _)| value)
            .collect()
    }

    pub(super) fn retain_pointer(&mut self, value: Value) {
        self.out.abstract_effect(Abstract::Retain { value, is_counted: false, is_late: false });
    }

    pub(super) fn release_pointer(&mut self, value: Value) {
        self.out.abstract_effect(Abstract::Release { value, is_counted: false });
        self.note_release();
    }

    fn value_descriptor(&mut self, shape: &Shape) -> Value {
        let symbol = self.needs.cell(self.types, shape.ty);
        self.out.symbol(symbol)
    }

    /// An argument that the function changes is its own from then on.
    pub(super) fn own_argument(&mut self, local: LocalId) {
        if self.ownership.holding.is_owner(local) && !self.types.holds_boxes(self.body.locals[local].ty) {
            let (location, shape) = self.local_location(local);
            let value = self.read(location, &shape);
            self.retain(&value, &shape);
        }
    }

    /// Stores an owned value, and releases the one that was there.
    pub(super) fn replace(&mut self, place: &Place, value: Held) -> Translated {
        let (location, shape) = self.locate(place)?;
        if self.owns(&shape) && !self.ownership.is_empty(place) {
            self.overwrite(location, &shape, value, self.is_shared(place));
        } else {
            self.write(location, &shape, value);
        }
        Ok(())
    }

    pub(super) fn drop_place(&mut self, place: &Place) -> Translated {
        let is_idle =
            !self.types.owns_anything() || self.ownership.is_empty(place) || !self.types.is_owner(self.type_at(place));
        if is_idle { Ok(()) } else { self.replace(place, Held::Zero) }
    }

    fn overwrite(&mut self, location: Location, shape: &Shape, value: Held, is_shared: bool) {
        let target = match location {
            Location::Memory(target) if is_shared || shape.parts.is_none() => target,
            _ => {
                let old = self.read(location, shape).into_parts();
                self.write(location, shape, value);
                return self.owned_parts(&old, shape).into_iter().rev().for_each(|value| self.release_pointer(value));
            }
        };
        let start = self.out.materialize(target.address);
        if let Some(parts) = &shape.parts {
            for (part, value) in parts.iter().zip(self.parts_of(value, shape)) {
                if self.types.is_owned(part) {
                    let address = self.out.materialize(target.address.plus(part.offset));
                    self.out.call_runtime(functions::EXCHANGE, &[address, value]);
                } else {
                    self.write_part(target, part, value);
                }
            }
        } else {
            let source = match value {
                Held::Memory(source) => self.out.materialize(source.address),
                _ => self.out.constant(ValueType::Address, 0),
            };
            let arguments =
                [start, source, self.value_descriptor(shape), self.out.constant(ValueType::I32, is_shared.into())];
            self.out.call_runtime(functions::REPLACE_VALUE, &arguments);
        }
        let bytes = self.out.word(shape.layout.size.into());
        self.remember(target, start, bytes);
        self.note_release();
        self.ownership.has_chores |= is_shared;
    }

    /// Copies elements that own something.
    pub(super) fn copy_owners(&mut self, target: Memory, source: Memory, element: &Shape, count: Value, bytes: Value) {
        let [start, source] = [target, source].map(|memory| self.out.materialize(memory.address));
        let descriptor = self.value_descriptor(element);
        self.out.call_runtime(functions::COPY_VALUES, &[start, source, descriptor, count]);
        self.remember(target, start, bytes);
        self.note_release();
        self.ownership.has_chores |= self.world.has_polls;
    }

    pub(super) fn note_release(&mut self) {
        self.ownership.has_chores |= self.world.instances.has_finalizers && self.types.counts();
    }

    /// For where no value is on its way to a place.
    pub(super) fn do_chores(&mut self) {
        if std::mem::take(&mut self.ownership.has_chores) && self.may_collect {
            self.out.abstract_effect(Abstract::Chores);
        }
    }

    fn release_local(&mut self, local: LocalId) {
        let (location, shape) = self.local_location(local);
        self.overwrite(location, &shape, Held::Zero, false);
    }

    /// All but the result, youngest first.
    pub(super) fn release_locals(&mut self) {
        let holders = std::mem::take(&mut self.ownership.holders);
        holders.into_iter().rev().filter(|&local| local != LocalId::RESULT).for_each(|local| self.release_local(local));
    }

    /// The block that leaves the function from here with the exception in flight. Calls share what they can of it.
    pub(super) fn cleanup(&mut self) -> BlockId {
        let (resume, depth) = (self.out.block, self.ownership.open_regions.len());
        let mut next = self.ownership.exits.get(&depth).copied().unwrap_or_else(|| {
            self.out.block = self.out.new_cold_block();
            let exit = *self.ownership.exits.entry(depth).or_insert(self.out.block);
            self.release_frame();
            (0..depth).for_each(|_| drop(self.out.call_runtime(functions::REGION_UNWIND, &[])));
            self.out.terminate(Terminator::Unwind);
            exit
        });
        for local in self.ownership.holders.clone() {
            next = self.ownership.cleanups.get(&(local, next)).copied().unwrap_or_else(|| {
                self.out.block = self.out.new_cold_block();
                self.release_local(local);
                self.do_chores();
                self.out.jump(next, &[]);
                *self.ownership.cleanups.entry((local, next)).or_insert(self.out.block)
            });
        }
        self.out.block = resume;
        next
    }

    /// Without a local to carry, it carries the exception that the function may still resume.
    pub(super) fn exit_region(&mut self, carried: Option<LocalId>) -> Translated {
        let may_resume =
            self.body.blocks.values().any(|block| matches!(block.terminator.kind, TerminatorKind::Resume { .. }));
        let handle = match carried {
            Some(local) => self.scalar(&local.into())?,
            None if may_resume => self.last_caught(),
            None => self.out.constant(ValueType::Address, 0),
        };
        let moved = self.out.call_runtime(functions::REGION_EXIT, &[handle])[0];
        let moved = self.out.convert(Conversion::Pointer, moved, ValueType::Handle);
        match carried {
            Some(_) if may_resume => {
                return Err(Refusal("a function that uses `resume` carries nothing else out of a region".into()));
            }
            None if may_resume => {
                let cell = self.caught_cell();
                self.out.abstract_effect(Abstract::Set(cell, moved));
            }
            _ => {}
        }
        carried.map_or(Ok(()), |local| self.assign(&local.into(), moved.into()))
    }
}
