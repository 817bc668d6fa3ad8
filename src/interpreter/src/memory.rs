//! Memory as separate allocations. An address names its allocation, so every access can be checked.

use std::ops::Range;

use larva_ir::Type;
use rustc_hash::FxHashMap;

use crate::bytes::Bytes;
use crate::endings::{Step, Stop};

/// The number of an allocation, above an offset into it. Null lies in allocation 0, which never exists.
pub type Address = u64;

const OFFSET_BITS: u32 = 34;

/// Where offsets start, so that a step back from an allocation still names it.
const OFFSET_BIAS: u64 = 1 << 30;

pub const MAX_ALLOCATION_BYTES: u64 = (1 << OFFSET_BITS) - 2 * OFFSET_BIAS;

/// How long an allocation lives. The low bits of its number say which, so that is known after it has gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// Globals, constants and functions: for ever.
    Static,
    /// Until the local's scope ends.
    Local,
    /// Until it is freed.
    Raw,
    /// Until nothing reaches it.
    Collected,
}

const REGIONS: [Region; 4] = [Region::Static, Region::Local, Region::Raw, Region::Collected];

/// A number comes round again only after some 268 million more allocations of its region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AllocationId(u32);

impl AllocationId {
    pub fn of(address: Address) -> Self {
        Self((address >> OFFSET_BITS) as u32)
    }

    pub fn start(self) -> Address {
        u64::from(self.0) << OFFSET_BITS | OFFSET_BIAS
    }

    pub fn region(self) -> Region {
        REGIONS[self.0 as usize % REGIONS.len()]
    }
}

pub struct Allocation {
    pub bytes: Bytes,
    /// What it holds, if that is known: an object's class, and where the collector finds handles.
    pub ty: Option<Type>,
    pub is_read_only: bool,
    /// It carries a thrown value that is not an object.
    pub is_exception_cell: bool,
    pub is_pinned: bool,
    pub is_marked: bool,
}

impl Allocation {
    pub fn new(bytes: Bytes, ty: Option<Type>) -> Self {
        Self { bytes, ty, is_read_only: false, is_exception_cell: false, is_pinned: false, is_marked: false }
    }
}

/// What the allocations of one region take.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub count: usize,
    pub bytes: usize,
}

#[derive(Default)]
pub struct Memory {
    allocations: FxHashMap<AllocationId, Allocation>,
    serials: [u32; REGIONS.len()],
    usage: [Usage; REGIONS.len()],
}

impl Memory {
    pub fn allocate(&mut self, region: Region, allocation: Allocation) -> Address {
        const SERIALS: u32 = (1 << (u64::BITS - OFFSET_BITS)) / REGIONS.len() as u32;
        let serial = &mut self.serials[region as usize];
        let id = loop {
            *serial = *serial % (SERIALS - 1) + 1;
            let id = AllocationId(*serial * REGIONS.len() as u32 + region as u32);
            if !self.allocations.contains_key(&id) {
                break id;
            }
        };
        self.usage[region as usize].count += 1;
        self.usage[region as usize].bytes += allocation.bytes.len();
        self.allocations.insert(id, allocation);
        id.start()
    }

    /// Whether it existed.
    pub fn release(&mut self, id: AllocationId) -> bool {
        let Some(allocation) = self.allocations.remove(&id) else { return false };
        self.usage[id.region() as usize].count -= 1;
        self.usage[id.region() as usize].bytes -= allocation.bytes.len();
        true
    }

    pub fn usage(&self, region: Region) -> Usage {
        self.usage[region as usize]
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = (AllocationId, &mut Allocation)> {
        self.allocations.iter_mut().map(|(&id, allocation)| (id, allocation))
    }

    pub fn get_mut(&mut self, id: AllocationId) -> Option<&mut Allocation> {
        self.allocations.get_mut(&id)
    }

    /// The allocation that an address belongs to.
    pub fn find(&self, address: Address) -> Step<&Allocation> {
        self.allocations.get(&AllocationId::of(address)).ok_or_else(|| missing(address))
    }

    /// A copy, in which what was uninitialised stays so.
    pub fn read(&self, address: Address, size: usize) -> Step<Bytes> {
        let bytes = &self.find(address)?.bytes;
        Ok(bytes.part(range(bytes, address, size)?))
    }

    pub fn read_data(&self, address: Address, size: usize) -> Step<&[u8]> {
        let bytes = &self.find(address)?.bytes;
        bytes.get(range(bytes, address, size)?).ok_or_else(Stop::uninitialised)
    }

    pub fn read_scalar(&self, address: Address, size: usize) -> Step<u64> {
        let bytes = &self.find(address)?.bytes;
        bytes.scalar(range(bytes, address, size)?).ok_or_else(Stop::uninitialised)
    }

    pub fn write(&mut self, address: Address, part: &Bytes) -> Step {
        self.writable(address, part.len()).map(|(bytes, start)| bytes.set_part(start, part))
    }

    pub fn write_data(&mut self, address: Address, data: &[u8]) -> Step {
        self.writable(address, data.len()).map(|(bytes, start)| bytes.set(start, data))
    }

    pub fn write_scalar(&mut self, address: Address, size: usize, bits: u64) -> Step {
        self.write_data(address, &bits.to_le_bytes()[..size])
    }

    fn writable(&mut self, address: Address, size: usize) -> Step<(&mut Bytes, usize)> {
        let allocation = self.get_mut(AllocationId::of(address)).ok_or_else(|| missing(address))?;
        if allocation.is_read_only {
            return Err(Stop::Fault("write to read-only memory".into()));
        }
        let start = range(&allocation.bytes, address, size)?.start;
        Ok((&mut allocation.bytes, start))
    }
}

fn range(bytes: &Bytes, address: Address, size: usize) -> Step<Range<usize>> {
    let (offset, length) = (address.wrapping_sub(AllocationId::of(address).start()) as i64, bytes.len());
    let range = usize::try_from(offset).ok().map(|start| start..start.saturating_add(size));
    range.filter(|range| range.end <= length).ok_or_else(|| {
        Stop::Fault(format!("access outside an allocation: {size} bytes at offset {offset}, and it has {length}"))
    })
}

fn missing(address: Address) -> Stop {
    Stop::Fault(match AllocationId::of(address).region() {
        Region::Static => format!("invalid memory access at {address:#x}"),
        Region::Local => "use of freed memory: a local whose scope has ended".into(),
        Region::Raw => "use of freed memory: a raw allocation after its `free`".into(),
        Region::Collected => "use of freed memory: an object that has been collected or freed".into(),
    })
}
