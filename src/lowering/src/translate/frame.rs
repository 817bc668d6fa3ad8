//! Where the locals live, and what happens on the way into and out of a function.
//!
//! The parameters are the context, a result pointer if the result does not fit in registers, and then each argument:
//! its scalars or, for a large one, its address. The callee copies a large argument before its first safepoint and
//! writes a large result after its last, so neither needs a root.

use std::sync::Arc;

use larva_abi::context::Context;
use larva_abi::{context_offset, functions};
use larva_ir::{LocalId, PlaceBase, Projection, Rvalue, StatementKind, Table, Type, TypeKind};

use super::memory::{Held, Location, Memory, Region, is_traced};
use super::{Translated, Translator};
use crate::low::debug::Variable;
use crate::low::{Address, Alias, BlockId, CellId, Fact, Op, Roots, Slot, SlotId, Terminator, Value, ValueType};
use crate::shapes::{Part, Shape};
use crate::{Refusal, debug};

const MAX_FRAME_BYTES: u64 = 1 << 27;

#[derive(Default)]
pub(super) struct Frame {
    homes: Table<LocalId, Home>,
    pub(super) lent_slots: Vec<SlotId>,
    result_pointer: Option<Value>,
    /// The context's pin count on entry, if the function pins.
    pin_mark: Option<Value>,
}

/// A local has cells, a slot or both. With both, the cells are read and the slot is a copy for the debugger.
struct Home {
    shape: Arc<Shape>,
    cells: Option<CellId>,
    slot: Option<SlotId>,
    /// Its slot can be read, by the program or by a debugger, before anything is stored there.
    needs_zeroing: bool,
}

impl Translator<'_> {
    pub(super) fn enter(&mut self) -> Translated {
        let (is_address_taken, takes_raw_addresses) = self.find_taken_addresses();
        for local in self.body.locals.ids() {
            let home = self.new_home(local, is_address_taken[local])?;
            self.frame.lent_slots.extend(home.slot.filter(|_| is_address_taken[local]));
            self.frame.homes.push(home);
        }

        self.parameter(ValueType::Address, Fact::Dereferenceable(size_of::<Context>() as u32));
        let result = self.shape(self.body.result())?;
        let is_scalar = result.ty.as_primitive().is_some() || result.ty.as_pointer().is_some();
        self.out.function.debug.result = (self.is_described && is_scalar).then_some(result.ty);
        match result.result_parts(self.types.target) {
            Some(parts) => self.out.function.results = parts.iter().map(|part| part.ty).collect(),
            None => self.frame.result_pointer = Some(self.parameter(ValueType::Address, Fact::NonNull)),
        }
        for local in self.body.locals.ids() {
            if (1..=self.body.argument_count).contains(&local.0) {
                let value = self.argument(local)?;
                self.assign(&local.into(), value)?;
                self.own_argument(local);
            } else if self.frame.homes[local].needs_zeroing {
                self.assign(&local.into(), Held::Zero)?;
            }
        }
        if takes_raw_addresses && (self.may_collect || self.types.counts()) {
            self.frame.pin_mark = Some(self.out.load_context(ValueType::I64, context_offset!(pin_count)));
        }
        Ok(())
    }

    /// The locals whose address is taken, and whether a raw address of what may be an object is.
    fn find_taken_addresses(&self) -> (Table<LocalId, bool>, bool) {
        let mut is_address_taken = Table::filled(false, self.body.locals.len());
        let mut takes_raw_addresses = false;
        for statement in self.body.blocks.values().flat_map(|block| &block.statements) {
            match &statement.kind {
                StatementKind::Assign(_, rvalue @ (Rvalue::Borrow { place, .. } | Rvalue::RawAddress(place))) => {
                    if place.projections.contains(&Projection::Deref) {
                        takes_raw_addresses |= matches!(rvalue, Rvalue::RawAddress(_));
                    } else if let PlaceBase::Local(local) = place.base {
                        is_address_taken[local] = true;
                    }
                }
                StatementKind::Assign(_, Rvalue::Cast(value, to)) => {
                    takes_raw_addresses |= is_traced(self.type_of(value)) && !is_traced(*to)
                }
                _ => {}
            }
        }
        (is_address_taken, takes_raw_addresses)
    }

    fn new_home(&mut self, id: LocalId, is_address_taken: bool) -> Translated<Home> {
        let local = &self.body.locals[id];
        let shape = self.shape(local.ty)?;
        let cells = shape.parts.as_ref().filter(|_| !is_address_taken).map(|parts| self.new_cells(parts));
        let name = local.name.clone().filter(|_| self.is_described);
        let scope = self.scopes.of_local(id);
        let needs_zeroing = cells.is_none() || name.is_some() && scope.is_none();
        let mut home = Home { shape, cells, slot: None, needs_zeroing };
        if cells.is_none() || name.is_some() {
            let slot = self.new_slot(&home.shape);
            if self.options.roots == Roots::Precise && self.may_collect {
                self.out.function.slots[slot].roots = self.types.pointers(local.ty)?;
            }
            home.slot = Some(slot);
            if let (Some(first), Roots::Conservative) = (cells, self.options.roots) {
                let parts = home.shape.parts.iter().flatten().zip(first.0..);
                self.copies.extend(parts.map(|(part, cell)| (CellId(cell), (slot, part.offset))));
            }
            if let Some(name) = name {
                let contents = debug::cell_contents(self.types.module, local.ty);
                let (ty, is_indirect) = (contents.unwrap_or(local.ty), contents.is_some());
                let is_parameter = (1..=self.body.argument_count).contains(&id.0);
                self.out.function.debug.variables.push(Variable { name, ty, slot, is_indirect, is_parameter, scope });
            }
        }
        Ok(home)
    }

    pub(super) fn new_cells(&mut self, parts: &[Part]) -> CellId {
        let first = self.cells.next_id();
        for part in parts {
            self.cells.push(part.ty);
        }
        first
    }

    fn new_slot(&mut self, shape: &Shape) -> SlotId {
        let slot = Slot { bytes: shape.layout.size.max(1), alignment: shape.layout.alignment, roots: Vec::new() };
        self.out.function.slots.push(slot)
    }

    pub(super) fn slot_memory(&mut self, slot: SlotId) -> Memory {
        let address = self.out.value(ValueType::Address, Op::SlotAddress(slot)).into();
        Memory { address, region: Region::Anywhere, owner: None }
    }

    /// Memory without roots.
    pub(super) fn temporary(&mut self, shape: &Shape) -> Memory {
        let slot = self.new_slot(shape);
        self.slot_memory(slot)
    }

    /// Memory without roots, which the next use for this type overwrites.
    pub(super) fn scratch(&mut self, shape: &Shape) -> Memory {
        let slot = self.scratch_slots.get(&shape.ty).copied().unwrap_or_else(|| self.new_slot(shape));
        self.scratch_slots.insert(shape.ty, slot);
        self.slot_memory(slot)
    }

    pub(super) fn check_frame_size(&self) -> Translated {
        let bytes: u64 = self.out.function.slots.values().map(|slot| u64::from(slot.bytes)).sum();
        if bytes > MAX_FRAME_BYTES {
            let name = &self.body.name;
            return Err(Refusal(format!("the locals of `{name}` take {bytes} bytes; the limit is {MAX_FRAME_BYTES}")));
        }
        Ok(())
    }

    fn parameter(&mut self, ty: ValueType, fact: Fact) -> Value {
        self.out.function.parameter_facts.push(fact);
        self.out.add_parameter(BlockId::ENTRY, ty)
    }

    fn argument(&mut self, local: LocalId) -> Translated<Held> {
        let shape = self.frame.homes[local].shape.clone();
        let Some(parts) = &shape.parts else {
            let address = self.parameter(ValueType::Address, Fact::NonNull).into();
            return Ok(Held::Memory(Memory { address, region: Region::Raw, owner: None }));
        };
        let fact = match shape.ty.kind() {
            TypeKind::Pointer(_, target) if local.0 == 1 && self.body.has_receiver => self.points_to(target)?,
            TypeKind::Pointer(kind, _) if kind.is_borrow() => Fact::NonNull,
            _ => Fact::None,
        };
        Ok(Held::Parts(parts.iter().map(|part| self.parameter(part.ty, fact)).collect()))
    }

    /// An object stays readable only until it is moved or freed.
    fn points_to(&mut self, target: Type) -> Translated<Fact> {
        let size = self.shape(target)?.layout.size;
        Ok(if self.may_collect || self.types.owns_anything() || size == 0 {
            Fact::NonNull
        } else {
            Fact::Dereferenceable(size)
        })
    }

    pub(super) fn local_location(&mut self, local: LocalId) -> (Location, Arc<Shape>) {
        let Home { ref shape, cells, slot, .. } = self.frame.homes[local];
        let shape = shape.clone();
        let location = match (cells, slot) {
            (Some(first), copy) => Location::Cells { first, copy: copy.map(|slot| (slot, 0)) },
            (None, Some(slot)) => Location::Memory(self.slot_memory(slot)),
            (None, None) => unreachable!("every local has a home"),
        };
        (location, shape)
    }

    pub(super) fn end_scope(&mut self, local: LocalId) {
        self.out.step_aside();
        let Home { slot: Some(slot), ref shape, cells, .. } = self.frame.homes[local] else { return };
        if self.options.roots == Roots::Conservative && cells.is_some() {
            // The debugger's copy lists no roots, and a conservative frame would keep its objects alive all the same.
            for part in shape.clone().parts.iter().flatten().filter(|part| part.ty.root_kind().is_some()) {
                let (copy, null) = (self.slot_memory(slot).address, self.out.constant(ValueType::Address, 0));
                self.out.store(copy.plus(part.offset), null, Alias::Any);
            }
        }
        self.clear_roots(slot);
    }

    fn clear_roots(&mut self, slot: SlotId) {
        let Slot { bytes, ref roots, .. } = self.out.function.slots[slot];
        match *roots.as_slice() {
            [] => {}
            [root] => {
                let (base, null) = (self.slot_memory(slot).address.base, self.out.constant(ValueType::Address, 0));
                self.out.store(Address { base, offset: root.offset }, null, Alias::Any);
            }
            _ => {
                let target = self.slot_memory(slot).address.base;
                self.out.effect(Op::ZeroMemory { target, bytes: bytes.into() });
            }
        }
    }

    /// Keeps the object at this address in place until the function is left.
    pub(super) fn pin(&mut self, address: Value) {
        if self.frame.pin_mark.is_some() {
            self.out.call_runtime(functions::PIN, &[address]);
        }
    }

    pub(super) fn leave(&mut self) -> Translated {
        self.release_locals();
        self.release_frame();
        let (location, shape) = self.local_location(LocalId::RESULT);
        let result = self.read(location, &shape);
        let values = match self.frame.result_pointer {
            Some(pointer) => {
                let memory = Memory { address: pointer.into(), region: Region::Anywhere, owner: None };
                self.write(Location::Memory(memory), &shape, result);
                Vec::new()
            }
            None => result.into_parts().to_vec(),
        };
        self.out.terminate(Terminator::Return(values));
        Ok(())
    }

    /// What every way out of the function does, once its locals are released.
    pub(super) fn release_frame(&mut self) {
        if self.types.counts() && self.body.blocks.values().any(|block| !block.terminator.kind.catches().is_empty()) {
            let exception = self.last_caught();
            self.release_pointer(exception);
        }
        if let Some(mark) = self.frame.pin_mark {
            self.out.call_runtime(functions::UNPIN, &[mark]);
            self.note_release();
        }
        self.do_chores();
    }
}
