//! Threads that last for one piece of the runtime's own work.

use alloc::vec::Vec;
use core::ffi::c_void;

use windows_sys::Win32::System::Threading::{INFINITE, SwitchToThread, WaitForSingleObject};

use super::{keeping_last_error, threads};

const STACK_BYTES: usize = 256 << 10;

type Job<'a> = &'a (dyn Fn() + Sync);

pub fn with_helpers(count: usize, help: Job<'_>, lead: impl FnOnce(usize)) {
    extern "system" fn start(job: *mut c_void) -> u32 {
        // SAFETY: it is `help`, which outlives every helper.
        unsafe { (*job.cast::<Job<'_>>())() };
        0
    }
    keeping_last_error(|| {
        // SAFETY: the threads have ended before `help` goes.
        let create = |_| unsafe { threads::create(STACK_BYTES, start, (&raw const help).cast_mut().cast()) };
        let helpers: Vec<_> = (0..count).map_while(create).collect();
        lead(helpers.len());
        for helper in helpers {
            // SAFETY: the handle is ours.
            unsafe { WaitForSingleObject(helper.handle, INFINITE) };
        }
    });
}

pub fn let_others_run() {
    // SAFETY: it has no precondition.
    unsafe { SwitchToThread() };
}
