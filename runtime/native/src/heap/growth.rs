//! Notices when huge pages are slow to come, and does without them.
//!
//! A virtual machine's host may find memory only when it is first touched, which for a huge page takes milliseconds.
//! The minor collection that happens to touch it would last that long; small pages spread the same cost over many.

use core::ops::Range;
use core::time::Duration;

use super::map::CHUNK;
use crate::platform;

/// A smaller heap has too few huge pages for their cost to show among its pauses.
const LEAST_WATCHED_BYTES: usize = 128 << 20;
/// Zeroing a huge page takes a tenth of this.
const SLOW: Duration = Duration::from_millis(1);
/// By how many the slow ones must outnumber the quick, so that being preempted decides nothing.
const MOST_SLOW: u32 = 8;

pub struct Growth {
    /// The part of the heap that has not been touched yet, and is still to get huge pages.
    watched: Range<usize>,
    slow: u32,
}

impl Growth {
    pub fn new(heap: Range<usize>) -> Self {
        Self { watched: heap.start + LEAST_WATCHED_BYTES..heap.end, slow: 0 }
    }

    /// # Safety
    /// The block has just been taken, so its contents mean nothing.
    pub unsafe fn touch(&mut self, block: usize) {
        if !block.is_multiple_of(CHUNK) || !self.watched.contains(&block) {
            return;
        }
        let start = platform::monotonic_time();
        // SAFETY: the caller's promise.
        unsafe { (block as *mut usize).write_volatile(0) };
        self.watched.start = block + CHUNK;
        if self.gives_up_after(platform::monotonic_time() - start) {
            platform::avoid_huge_pages(core::mem::take(&mut self.watched));
        }
    }

    fn gives_up_after(&mut self, time: Duration) -> bool {
        self.slow = if time > SLOW { self.slow + 1 } else { self.slow.saturating_sub(1) };
        self.slow == MOST_SLOW
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_run_of_slow_pages_ends_their_use() {
        let mut growth = Growth::new(0..0);
        assert!((0..100).all(|count| !growth.gives_up_after(SLOW * 5 * (count % 2))));
        assert!((0..MOST_SLOW).any(|_| growth.gives_up_after(SLOW * 5)));
    }
}
