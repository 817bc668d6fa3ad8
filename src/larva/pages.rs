//! Huge pages, which the allocator asks for. They save a large build a quarter of its time. A small one would use a
//! fraction of each, and on a virtual machine that has been idle it then takes three times as long.

use std::sync::atomic::{AtomicBool, Ordering};

static ARE_WITHHELD: AtomicBool = AtomicBool::new(false);

/// Does without them until `work` calls [`allow_huge`] or ends. A program that starts afterwards gets them as usual.
pub fn small_during<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: it only reads a flag of this process.
    if unsafe { libc::prctl(libc::PR_GET_THP_DISABLE, 0_u64, 0_u64, 0_u64, 0_u64) } == 0 {
        withhold(true);
    }
    let result = work();
    allow_huge();
    result
}

pub fn allow_huge() {
    if ARE_WITHHELD.load(Ordering::Relaxed) {
        withhold(false);
    }
}

fn withhold(are_withheld: bool) {
    ARE_WITHHELD.store(are_withheld, Ordering::Relaxed);
    // SAFETY: it only sets a flag of this process.
    unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, u64::from(are_withheld), 0_u64, 0_u64, 0_u64) };
}
