//! Reclaims the objects that nothing reaches, by marking and sweeping. Nothing moves.
//!
//! It follows handles and borrows by their types, so a raw pointer keeps nothing alive, as in compiled code.

use crate::lifetimes::{Chore, Life};
use larva_abi::WORD;
use larva_ir::{Elements, Type};
use larva_runtime::Host;

use crate::bytes::{Bytes, Value};
use crate::endings::{Step, Stop};
use crate::machine::Machine;
use crate::memory::{Address, AllocationId, MAX_ALLOCATION_BYTES, Memory, Region};
use crate::places::Slot;
use crate::types::Types;

/// About what the interpreter needs for an allocation, besides its bytes.
const OVERHEAD_BYTES: usize = 160;

/// The least that is allocated between two collections.
const MIN_GROWTH_BYTES: usize = 4 << 20;

pub struct Collector {
    /// `LARVA_GC_HEAP_LIMIT`.
    heap_limit: usize,
    /// What the interpreter may take of the machine's memory.
    footprint_limit: usize,
    /// The footprint at which the next collection is due.
    threshold: usize,
    pub collection_count: u64,
}

impl Collector {
    pub fn new(host: &Host) -> Self {
        let heap_limit = host.heap_limit().unwrap_or(usize::MAX);
        Self { heap_limit, footprint_limit: Host::memory() / 2, threshold: MIN_GROWTH_BYTES, collection_count: 0 }
    }

    /// The bytes of an allocation whose size the program chooses.
    pub fn zeroed(&self, size: u64) -> Step<Bytes> {
        let fits = size <= MAX_ALLOCATION_BYTES && size <= self.footprint_limit as u64;
        fits.then(|| Bytes::zeroed(size as usize)).ok_or(Stop::OutOfMemory)
    }
}

/// What the objects would take in compiled code: each has a header.
fn heap_bytes(memory: &Memory) -> usize {
    let objects = memory.usage(Region::Collected);
    objects.bytes + objects.count * WORD as usize
}

fn footprint(memory: &Memory) -> usize {
    let [objects, raw] = [Region::Collected, Region::Raw].map(|region| memory.usage(region));
    objects.bytes + raw.bytes + (objects.count + raw.count) * OVERHEAD_BYTES
}

impl Machine<'_> {
    /// Keeps what the address lies in alive until the running function ends.
    pub fn pin(&mut self, address: Address) {
        let id = AllocationId::of(address);
        if let Some(object) = self.memory.get_mut(id).filter(|it| !it.is_pinned && id.region() == Region::Collected) {
            object.is_pinned = true;
            self.pins.push(id);
            if let Some(Life::Counted(count)) = self.lifetimes.lives.get_mut(&id) {
                *count += 1;
            }
        }
    }

    pub fn unpin_from(&mut self, first: usize) {
        for id in self.pins.drain(first..) {
            // A pin does not keep a box, or an object from its `delete` or its region's end.
            self.memory.get_mut(id).into_iter().for_each(|object| object.is_pinned = false);
            if let Some(Life::Counted(_)) = self.lifetimes.lives.get(&id) {
                self.lifetimes.release(id);
            }
        }
    }

    pub fn collect_if_due(&mut self) -> Step {
        let is_due =
            footprint(&self.memory) > self.collector.threshold || heap_bytes(&self.memory) > self.collector.heap_limit;
        if is_due { self.collect() } else { Ok(()) }
    }

    fn mark(&mut self, mut reached: Vec<AllocationId>) -> Step {
        while let Some(id) = reached.pop() {
            let Some(allocation) = self.memory.get_mut(id).filter(|it| !it.is_marked) else { continue };
            allocation.is_marked = true;
            if let Some(ty) = allocation.ty {
                find_references(&mut self.types, &allocation.bytes, 0, ty, false, &mut reached)?;
            }
        }
        Ok(())
    }

    pub fn collect(&mut self) -> Step {
        self.count_down()?;
        self.roots().and_then(|roots| self.mark(roots))?;
        let mut dying: Vec<_> = self.lifetimes.finalizers.iter().map(|(&id, it)| (it.0, id)).collect();
        dying.retain(|&(_, id)| self.memory.find(id.start()).is_ok_and(|it| !it.is_marked));
        dying.sort_unstable_by_key(|&(number, _)| number);
        // A finalizer may revive its object, and so finds all that it reaches whole.
        self.mark(dying.iter().map(|&(_, id)| id).collect())?;
        dying.into_iter().for_each(|(_, id)| _ = self.make_due(id));
        let unmarked = self.memory.all_mut().filter_map(|(id, it)| (!std::mem::take(&mut it.is_marked)).then_some(id));
        unmarked.collect::<Vec<_>>().into_iter().try_for_each(|id| self.discard(id))?;
        let (live, collector) = (footprint(&self.memory), &mut self.collector);
        if live > collector.footprint_limit || heap_bytes(&self.memory) > collector.heap_limit {
            return Err(Stop::OutOfMemory);
        }
        // Waiting for as much again as was scanned keeps the time in proportion to what is allocated.
        let scanned = live + size_of_val(self.locals.as_slice());
        collector.threshold = collector.footprint_limit.min(live + scanned.max(MIN_GROWTH_BYTES));
        collector.collection_count += 1;
        Ok(())
    }

    fn roots(&mut self) -> Step<Vec<AllocationId>> {
        let lives = &self.lifetimes.lives;
        let is_root = |id: AllocationId| {
            id.region() != Region::Collected || matches!(lives.get(&id), Some(Life::Manual { .. } | Life::InRegion))
        };
        let mut roots: Vec<_> = self.memory.all_mut().map(|(id, _)| id).filter(|&id| is_root(id)).collect();
        let others = self.threads.others.iter();
        roots.extend(others.clone().flat_map(|other| &other.pins).chain(&self.pins));
        let waits = others.clone().flat_map(|other| &other.wait).flat_map(|wait| &wait.arguments);
        roots.extend(waits.filter(|(_, ty)| is_reference(*ty)).map(|&(address, _)| AllocationId::of(address)));
        roots.extend(self.handles.values().copied().map(AllocationId::of));
        roots.extend(self.lifetimes.due.iter().map(Chore::object));
        let stacks = others.map(|other| (&other.frames, &other.locals)).chain([(&self.frames, &self.locals)]);
        for (frame, locals) in stacks.flat_map(|(frames, locals)| frames.iter().map(move |frame| (frame, locals))) {
            roots.push(AllocationId::of(frame.caught));
            for (&ty, slot) in frame.instance.local_types.values().zip(&locals[frame.first_local..]) {
                if let Slot::Holds(value) = slot
                    && ty.as_primitive().is_none()
                {
                    roots.extend(references_in(&mut self.types, value, ty, false)?);
                }
            }
        }
        Ok(roots)
    }
}

fn is_reference(ty: Type) -> bool {
    ty.as_pointer().is_some_and(|(kind, _)| !kind.is_raw())
}

pub fn references_in(types: &mut Types<'_>, value: &Value, ty: Type, owned: bool) -> Step<Vec<AllocationId>> {
    let mut found = Vec::new();
    match value {
        Value::Scalar(address) => found.extend((is_reference(ty) && *address != 0).then(|| AllocationId::of(*address))),
        Value::Aggregate(bytes) => find_references(types, bytes, 0, ty, owned, &mut found)?,
    }
    Ok(found)
}

/// Adds what the handles, borrows and boxes in the value at `offset` point into, or only those that it has `owned`.
pub fn find_references(
    types: &mut Types<'_>,
    bytes: &Bytes,
    offset: usize,
    ty: Type,
    owned: bool,
    found: &mut Vec<AllocationId>,
) -> Step {
    if owned && !types.counts && !types.shape(ty)?.layout.has_boxes {
        return Ok(());
    } else if is_reference(ty) {
        found.extend(bytes.scalar(offset..offset + WORD as usize).filter(|&it| it != 0).map(AllocationId::of));
        return Ok(());
    }
    let shape = types.shape(ty)?;
    if !shape.holds_references() {
        return Ok(());
    }
    for &(field_offset, field) in &shape.fields {
        find_references(types, bytes, offset + field_offset, field, owned, found)?;
    }
    // A struct's trailing elements have been reached through its last field.
    let (element, extent, stride) = match shape.layout.elements.filter(|_| shape.fields.is_empty()) {
        Some(Elements::Inline { ty, stride, .. }) => (ty, offset..offset + shape.size(), stride),
        Some(Elements::Counted { ty, stride, .. }) => (ty, offset + shape.size()..bytes.len(), stride),
        None => return Ok(()),
    };
    extent.step_by(stride as usize).try_for_each(|offset| find_references(types, bytes, offset, element, owned, found))
}
