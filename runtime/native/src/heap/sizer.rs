//! Sizes the nursery by what survives it.
//!
//! A larger nursery gives objects more time to die, and spreads the cost of the roots. If much the same share survives
//! the largest one as a small one, it only makes the pauses long. The nursery then stays small for a while.

/// A nursery of this size stays in the second-level cache.
const USUAL_BYTES: usize = 1 << 20;
/// The nursery may grow to half the size of the live heap, within these bounds.
const CEILINGS: (usize, usize) = (16 << 20, 64 << 20);
/// While most of what is promoted dies, more time would have saved that work, so it may grow to this many live heaps.
const CHURNING_FACTOR: usize = 4;
/// The nursery doubles when a collection does more work than this share of it, and halves after
/// `QUIET_COLLECTIONS` in a row that do less than that one.
const GROWING_SHARE: usize = 32;
const SHRINKING_SHARE: usize = 256;
const QUIET_COLLECTIONS: u32 = 8;
/// Growth has failed after this many collections in a row at the ceiling that were no cheaper, byte for byte.
const FUTILE_COLLECTIONS: u32 = 3;
/// After that, a collection is to do about this much work, in a nursery of at least that size.
const RESTRAINED_WORK: usize = 128 << 10;
const LEAST_BYTES: usize = 128 << 10;
/// The first restraint lasts while this many nurseries of the largest size are allocated, and each next one twice as long.
const FIRST_RESTRAINT: usize = 16;
/// Costs are counted in this fraction of the nursery.
const COST_UNIT: usize = 1024;

pub struct Sizer {
    bytes: usize,
    /// It overrides every other bound.
    most_bytes: usize,
    ceiling: usize,
    quiet_collections: u32,
    futile_collections: u32,
    /// The work for each byte allocated, when the nursery was last small.
    small_cost: usize,
    /// How much is still to be allocated before the nursery may grow again.
    restrained_bytes: usize,
    next_restraint: usize,
}

impl Sizer {
    pub fn new(most_bytes: usize) -> Self {
        let (quiet_collections, futile_collections, small_cost, restrained_bytes) = Default::default();
        let (bytes, ceiling, next_restraint) = (USUAL_BYTES, CEILINGS.0.min(most_bytes), FIRST_RESTRAINT);
        Self {
            bytes,
            most_bytes,
            ceiling,
            quiet_collections,
            futile_collections,
            small_cost,
            restrained_bytes,
            next_restraint,
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes.min(self.most_bytes)
    }

    /// Learns from a full collection. A heap that has shrunk takes the nursery with it.
    pub fn fit(&mut self, live_bytes: usize, is_churning: bool) {
        let wanted = if is_churning { live_bytes.saturating_mul(CHURNING_FACTOR) } else { live_bytes / 2 };
        self.ceiling = wanted.clamp(CEILINGS.0, CEILINGS.1).min(self.most_bytes);
        self.bytes = self.bytes.min(self.ceiling);
    }

    /// Learns from a minor collection. Its `work` includes the bytes that it moved.
    pub fn observe(&mut self, work: usize, moved_bytes: usize) {
        let (bytes, ceiling) = (self.bytes(), self.ceiling);
        let cost = work * COST_UNIT / bytes;
        if bytes <= USUAL_BYTES {
            self.small_cost = cost;
        }
        // A small nursery makes the work on a deep stack no shorter, only more frequent.
        let is_mostly_copying = moved_bytes >= work / 2;
        if self.restrained_bytes > 0 && is_mostly_copying {
            self.restrained_bytes = self.restrained_bytes.saturating_sub(bytes);
            self.bytes = (RESTRAINED_WORK * COST_UNIT / cost.max(1)).clamp(LEAST_BYTES, USUAL_BYTES);
            return;
        }
        self.restrained_bytes = 0;
        let (is_busy, is_quiet) = (work > bytes / GROWING_SHARE, work < bytes / SHRINKING_SHARE);
        let is_futile = is_busy && is_mostly_copying && bytes >= ceiling && cost >= self.small_cost / 4 * 3;
        self.quiet_collections = if is_quiet { self.quiet_collections + 1 } else { 0 };
        self.futile_collections = if is_futile { self.futile_collections + 1 } else { 0 };
        let wanted = if self.futile_collections == FUTILE_COLLECTIONS {
            self.restrained_bytes = ceiling.saturating_mul(self.next_restraint);
            self.next_restraint = self.next_restraint.saturating_mul(2);
            USUAL_BYTES
        } else if self.quiet_collections == QUIET_COLLECTIONS {
            self.quiet_collections = 0;
            bytes / 2
        } else if is_busy {
            bytes * 2
        } else {
            bytes
        };
        self.bytes = wanted.min(ceiling).max(USUAL_BYTES);
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    /// The sizes of so many nurseries in a row, beside a large heap.
    fn sizes(count: usize, root_work: usize, survivors: impl Fn(usize) -> usize) -> Vec<usize> {
        let mut sizer = Sizer::new(usize::MAX);
        sizer.fit(1 << 30, false);
        let next = |_| {
            let bytes = sizer.bytes();
            sizer.observe(root_work + survivors(bytes), survivors(bytes));
            bytes
        };
        (0..count).map(next).collect()
    }

    #[test]
    fn it_grows_while_that_saves_work() {
        assert_eq!(sizes(100, 0, |_| 100)[99], USUAL_BYTES);
        assert_eq!(sizes(100, 0, |_| 200 << 10)[99], 8 << 20);
        assert_eq!(sizes(100, 0, |bytes| bytes.min(20 << 20))[99], CEILINGS.1);
        assert_eq!(sizes(100, 1 << 30, |bytes| bytes)[99], CEILINGS.1);
    }

    #[test]
    fn a_small_heap_gets_a_large_nursery_only_while_what_is_promoted_dies() {
        let mut sizer = Sizer::new(usize::MAX);
        for (is_churning, expected) in [(false, CEILINGS.0), (true, 40 << 20), (false, CEILINGS.0)] {
            sizer.fit(10 << 20, is_churning);
            (0..20).for_each(|_| sizer.observe(sizer.bytes().min(5 << 20), sizer.bytes().min(5 << 20)));
            assert_eq!(sizer.bytes(), expected);
        }
    }

    #[test]
    fn it_stays_small_if_the_same_share_survives_any_size_and_tries_again_ever_more_seldom() {
        let sizes = sizes(30_000, 0, |bytes| bytes / 3);
        let long_pauses = sizes.iter().filter(|&&bytes| bytes / 3 > 2 * RESTRAINED_WORK).count();
        assert!(long_pauses < sizes.len() / 500, "{long_pauses}");
        assert!(sizes[1000..].contains(&CEILINGS.1));
    }
}
