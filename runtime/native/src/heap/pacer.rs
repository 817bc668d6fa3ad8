//! Decides when to collect and how much memory to keep. It counts bytes and never time, so a run can be repeated.

use super::map::BLOCK;

/// A nursery of this size stays in the second-level cache.
const MIN_NURSERY: usize = 1 << 20;
/// The nursery may grow to half the size of the live heap, within these bounds.
const NURSERY_CEILINGS: (usize, usize) = (16 << 20, 64 << 20);
/// The nursery doubles when a collection does more work than this share of it, and halves after
/// `QUIET_COLLECTIONS` in a row that do less than that one.
const GROWING_SHARE: usize = 32;
const SHRINKING_SHARE: usize = 256;
const QUIET_COLLECTIONS: u32 = 8;
/// The least growth of the held memory between full collections.
const MIN_HEADROOM: usize = 8 << 20;

pub struct Pacer {
    /// The most that the objects which survive a full collection may take.
    pub limit: usize,
    /// How much is allocated between collections, large objects included.
    pub nursery_bytes: usize,
    is_nursery_fixed: bool,
    quiet_collections: u32,
    /// What the last full collection left.
    live_bytes: usize,
    /// A fading maximum of what large objects and copies have taken from one collection to the next.
    recent_burst_bytes: usize,
}

impl Pacer {
    pub fn new(limit: usize, fixed_nursery: Option<usize>) -> Self {
        Self {
            limit,
            nursery_bytes: fixed_nursery.unwrap_or(MIN_NURSERY).min(nursery_limit(limit)),
            is_nursery_fixed: fixed_nursery.is_some(),
            quiet_collections: 0,
            live_bytes: 0,
            recent_burst_bytes: 0,
        }
    }

    /// A collection is full if a minor one would leave more than this held.
    pub fn full_threshold(&self) -> usize {
        (self.live_bytes + self.live_bytes.max(MIN_HEADROOM)).min(self.limit)
    }

    pub fn survivor_limit(&self) -> usize {
        self.nursery_bytes / 4
    }

    /// `work` is what the collection did, as the number of bytes that it could have copied in that time.
    pub fn after_minor_collection(&mut self, work: usize) {
        if self.is_nursery_fixed {
            return;
        }
        let is_quiet = work < self.nursery_bytes / SHRINKING_SHARE;
        self.quiet_collections = if is_quiet { self.quiet_collections + 1 } else { 0 };
        if work > self.nursery_bytes / GROWING_SHARE {
            self.nursery_bytes *= 2;
        } else if self.quiet_collections == QUIET_COLLECTIONS {
            self.quiet_collections = 0;
            self.nursery_bytes /= 2;
        }
        self.bound_nursery();
    }

    pub fn after_full_collection(&mut self, live_bytes: usize) {
        self.live_bytes = live_bytes;
        if !self.is_nursery_fixed {
            self.bound_nursery();
        }
    }

    fn bound_nursery(&mut self) {
        let ceiling = (self.live_bytes / 2).clamp(NURSERY_CEILINGS.0, NURSERY_CEILINGS.1);
        self.nursery_bytes = self.nursery_bytes.clamp(MIN_NURSERY, ceiling).min(nursery_limit(self.limit));
    }

    /// How much free memory will soon be needed again, given what large objects and copies have just taken.
    pub fn spare_bytes(&mut self, held_bytes: usize, burst_bytes: usize) -> usize {
        self.recent_burst_bytes = burst_bytes.max(self.recent_burst_bytes - self.recent_burst_bytes / 16);
        self.nursery_bytes + self.full_threshold().saturating_sub(held_bytes) + 2 * self.recent_burst_bytes
    }

    /// The program has asked for a collection, so it expects memory to be given back.
    pub fn forget_bursts(&mut self) {
        self.recent_burst_bytes = 0;
    }
}

fn nursery_limit(heap_limit: usize) -> usize {
    (heap_limit / 8).max(BLOCK)
}
