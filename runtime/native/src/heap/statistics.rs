//! What `LARVA_STATS` prints.

use core::fmt;
use core::time::Duration;

/// Pauses are counted by their leading bits, this many after the first, so a percentile is high by at most a sixteenth.
const PRECISION_BITS: u32 = 4;
/// Enough for any number of microseconds in 32 bits.
const BUCKETS: usize = ((u32::BITS - PRECISION_BITS + 1) << PRECISION_BITS) as usize;

#[derive(Clone, Copy)]
pub struct Pauses {
    pub count: usize,
    total: Duration,
    longest: Duration,
    buckets: [u32; BUCKETS],
}

impl Default for Pauses {
    fn default() -> Self {
        Self { count: 0, total: Duration::ZERO, longest: Duration::ZERO, buckets: [0; BUCKETS] }
    }
}

impl Pauses {
    pub fn add(&mut self, pause: Duration) {
        self.count += 1;
        self.total += pause;
        self.longest = self.longest.max(pause);
        let microseconds = u32::try_from(pause.as_micros()).unwrap_or(u32::MAX);
        let shift = microseconds.max(1).ilog2().saturating_sub(PRECISION_BITS);
        let bucket = &mut self.buckets[((shift << PRECISION_BITS) + (microseconds >> shift)) as usize];
        *bucket = bucket.saturating_add(1);
    }

    /// The microseconds that 99 pauses in 100 stay within.
    fn percentile(&self) -> u64 {
        let mut longer = 0;
        let bucket = self.buckets.iter().rposition(|&count| {
            longer += count as usize;
            longer > self.count / 100
        });
        let bucket = bucket.unwrap_or(0) as u64;
        let shift = (bucket >> PRECISION_BITS).saturating_sub(1);
        (((bucket - (shift << PRECISION_BITS) + 1) << shift) - 1).min(self.longest.as_micros() as u64)
    }
}

impl fmt::Display for Pauses {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [total, longest] = [self.total, self.longest].map(|time| time.as_micros() as u64);
        write!(out, "{total} us (longest {longest} us, 99% within {} us)", self.percentile())
    }
}

#[derive(Clone, Copy, Default)]
pub struct Statistics {
    /// Complete only when statistics are asked for, as counting means walking the nursery.
    pub allocated_objects: usize,
    pub raw_allocations: usize,
    pub raw_frees: usize,
    /// Of cells and of the objects of regions: how many were freed, and how many of the others count as `live gc` and `live heap`.
    pub untraced_frees: usize,
    pub untraced_objects: usize,
    pub sole_cells: usize,
    pub cycle_collections: usize,
    pub old_objects: usize,
    pub young_objects: usize,
    pub moved_objects: usize,
    pub moved_bytes: usize,
    pub pinned_objects: usize,
    pub helped_objects: usize,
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
        let (live, live_raw) = (live + self.untraced_objects, self.raw_allocations - self.raw_frees + self.sole_cells);
        let frees = collected + self.raw_frees + self.untraced_frees;
        let allocations = frees + live + live_raw;
        // `errors` counts invalid frees that a program has survived, and each one is a panic.
        writeln!(
            out,
            "larva stats: allocations {allocations}, frees {frees}, live heap {live_raw}, live gc {live}, \
             collections {} ({} minor), collected {collected}, errors 0",
            minor.count + full.count + self.cycle_collections,
            minor.count,
        )?;
        let Self { moved_objects, moved_bytes, pinned_objects, helped_objects, .. } = self;
        writeln!(out, "larva stats: moved {moved_objects} ({moved_bytes} bytes), pinned {pinned_objects}")?;
        let Self { peak_bytes, resident_bytes, nursery_bytes, .. } = self;
        writeln!(
            out,
            "larva stats: peak heap {peak_bytes} bytes, final heap {resident_bytes}, nursery {nursery_bytes}"
        )?;
        writeln!(out, "larva stats: minor pauses {minor}, full pauses {full}")?;
        writeln!(out, "larva stats: traced by other threads {helped_objects}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_percentile_is_a_close_upper_bound() {
        for scale in [1, 7, 1000, 4_000_000] {
            let mut pauses = Pauses::default();
            (1..=1000).for_each(|length| pauses.add(Duration::from_micros(length * scale)));
            assert!((990 * scale..=1000 * scale).contains(&pauses.percentile()), "{scale}");
            (0..9000).for_each(|_| pauses.add(Duration::ZERO));
            assert!((900 * scale..=900 * scale * 17 / 16).contains(&pauses.percentile()), "{scale}");
        }
    }
}
