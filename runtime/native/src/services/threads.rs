//! What concerns threads in a program that starts none, but may be called on those of C.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use crate::crossings::without_turn;
use crate::platform::{self, Safepoint, safepoint_stub, time};
use crate::thread::Thread;

// The turn orders all accesses to these two.
static INIT_HOLDER: AtomicUsize = AtomicUsize::new(0);
static INIT_DEPTH: AtomicUsize = AtomicUsize::new(0);

const INIT_RETRY: Duration = Duration::from_millis(1);

safepoint_stub!(fn larva_init_lock(*mut Thread) = init_lock);
unsafe extern "C" fn init_lock(safepoint: Safepoint, thread: *mut Thread) {
    let caller = platform::current_thread();
    while INIT_DEPTH.load(Relaxed) != 0 && INIT_HOLDER.load(Relaxed) != caller {
        // SAFETY: both come from the stub.
        unsafe { without_turn(thread, safepoint, || time::sleep(INIT_RETRY)) };
    }
    INIT_HOLDER.store(caller, Relaxed);
    INIT_DEPTH.fetch_add(1, Relaxed);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_init_unlock(_: &mut Thread) {
    if INIT_HOLDER.load(Relaxed) == platform::current_thread() {
        INIT_DEPTH.store(INIT_DEPTH.load(Relaxed).saturating_sub(1), Relaxed);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_thread_id(thread: &mut Thread) -> i64 {
    thread.id
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_cpu_count(_: &mut Thread) -> i64 {
    platform::cpu_count()
}
