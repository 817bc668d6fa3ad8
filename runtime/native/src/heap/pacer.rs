//! Decides when to collect and how much memory to keep. It counts bytes and never time, so a run can be repeated.

use super::map::BLOCK;
use super::sizer::Sizer;

/// The least growth of the held memory between full collections.
const MIN_HEADROOM: usize = 8 << 20;

pub struct Pacer {
    /// The most that the objects which survive a full collection may take.
    pub limit: usize,
    /// How much is allocated between collections, large objects included.
    pub nursery_bytes: usize,
    /// Absent if the nursery's size is fixed.
    sizer: Option<Sizer>,
    /// What the last full collection left.
    live_bytes: usize,
    /// A fading maximum of what large objects and copies have taken from one collection to the next.
    recent_burst_bytes: usize,
    /// By the last minor collection.
    pub last_moved_bytes: usize,
}

impl Pacer {
    pub fn new(limit: usize, fixed_nursery: Option<usize>) -> Self {
        let sizer = Sizer::new(nursery_limit(limit));
        Self {
            limit,
            nursery_bytes: fixed_nursery.unwrap_or(sizer.bytes()).min(nursery_limit(limit)),
            sizer: fixed_nursery.is_none().then_some(sizer),
            live_bytes: 0,
            recent_burst_bytes: 0,
            last_moved_bytes: 0,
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
    pub fn after_minor_collection(&mut self, work: usize, moved_bytes: usize) {
        self.last_moved_bytes = moved_bytes;
        if let Some(sizer) = &mut self.sizer {
            sizer.observe(work, moved_bytes);
            self.nursery_bytes = sizer.bytes();
        }
    }

    pub fn after_full_collection(&mut self, held_before: usize, live_bytes: usize) {
        let promoted_bytes = held_before.saturating_sub(self.live_bytes);
        let growth = live_bytes.saturating_sub(self.live_bytes);
        self.live_bytes = live_bytes;
        if let Some(sizer) = &mut self.sizer {
            sizer.fit(live_bytes, promoted_bytes >= MIN_HEADROOM / 2 && growth < promoted_bytes / 2);
            self.nursery_bytes = sizer.bytes();
        }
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
