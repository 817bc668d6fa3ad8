//! What `LARVA_STATS` prints.

use core::fmt;
use core::time::Duration;

#[derive(Clone, Copy, Default)]
pub struct Pauses {
    pub count: usize,
    total: Duration,
    longest: Duration,
}

impl Pauses {
    pub fn add(&mut self, pause: Duration) {
        self.count += 1;
        self.total += pause;
        self.longest = self.longest.max(pause);
    }
}

impl fmt::Display for Pauses {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let microseconds = |time: Duration| time.as_micros() as u64;
        write!(out, "{} us (longest {} us)", microseconds(self.total), microseconds(self.longest))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Statistics {
    /// Complete only when statistics are asked for, as counting means walking the nursery.
    pub allocated_objects: usize,
    pub raw_allocations: usize,
    pub raw_frees: usize,
    pub old_objects: usize,
    pub young_objects: usize,
    pub moved_objects: usize,
    pub moved_bytes: usize,
    pub pinned_objects: usize,
    pub peak_bytes: usize,
    pub resident_bytes: usize,
    pub nursery_bytes: usize,
    pub minor: Pauses,
    pub full: Pauses,
}

impl fmt::Display for Statistics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { allocated_objects: allocated, minor, full, .. } = self;
        let live = self.old_objects + self.young_objects;
        let collected = allocated - live;
        let (allocations, frees) = (allocated + self.raw_allocations, collected + self.raw_frees);
        let live_raw = self.raw_allocations - self.raw_frees;
        // `errors` counts invalid frees that a program has survived, and each one is a panic.
        writeln!(
            out,
            "larva stats: allocations {allocations}, frees {frees}, live heap {live_raw}, live gc {live}, \
             collections {} ({} minor), collected {collected}, errors 0",
            minor.count + full.count,
            minor.count,
        )?;
        let Self { moved_objects, moved_bytes, pinned_objects, .. } = self;
        writeln!(out, "larva stats: moved {moved_objects} ({moved_bytes} bytes), pinned {pinned_objects}")?;
        let Self { peak_bytes, resident_bytes, nursery_bytes, .. } = self;
        writeln!(
            out,
            "larva stats: peak heap {peak_bytes} bytes, final heap {resident_bytes}, nursery {nursery_bytes}"
        )?;
        writeln!(out, "larva stats: minor pauses {minor}, full pauses {full}")
    }
}
