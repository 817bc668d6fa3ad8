//! The numbers by which code that the collector cannot see holds objects. Each pins its object until it is freed.

use alloc::vec::Vec;

use super::roots::Roots;

#[derive(Clone, Copy, Default)]
struct Entry {
    address: usize,
    /// Rises at each free, so that a stale number never finds the entry's next object.
    generation: u32,
    is_used: bool,
}

/// A number is an entry's generation, above its index plus 1.
#[derive(Default)]
pub struct Anchors {
    entries: Vec<Entry>,
    unused: Vec<usize>,
}

impl Anchors {
    pub fn add(&mut self, address: usize) -> u64 {
        let index = self.unused.pop().unwrap_or_else(|| {
            self.entries.push(Entry::default());
            self.entries.len() - 1
        });
        let entry = &mut self.entries[index];
        (entry.address, entry.is_used) = (address, true);
        u64::from(entry.generation) << u32::BITS | (index as u64 + 1)
    }

    fn index(&self, number: u64) -> Option<usize> {
        let index = (number as u32).checked_sub(1)? as usize;
        let entry = self.entries.get(index)?;
        (entry.is_used && u64::from(entry.generation) == number >> u32::BITS).then_some(index)
    }

    pub fn get(&self, number: u64) -> Option<usize> {
        self.index(number).map(|index| self.entries[index].address)
    }

    /// Gives the address that it held.
    pub fn free(&mut self, number: u64) -> Option<usize> {
        let index = self.index(number)?;
        let Entry { address, generation, .. } = self.entries[index];
        self.entries[index] = Entry { generation: generation.wrapping_add(1), ..Entry::default() };
        self.unused.push(index);
        Some(address)
    }

    pub fn count(&self) -> usize {
        self.entries.len() - self.unused.len()
    }

    pub(super) fn scan(&self, roots: &mut Roots) {
        self.entries.iter().for_each(|entry| roots.add_address(entry.address));
        roots.scanned_bytes += size_of_val(&*self.entries);
    }
}
