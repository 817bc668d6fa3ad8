//! Threads that last for one piece of the runtime's own work. None is left over to trouble `fork` or `dlclose`.

use alloc::vec::Vec;
use core::ffi::c_void;
use core::{mem, ptr};

use super::keeping_last_error;

/// A helper recurses nowhere.
const STACK_BYTES: usize = 256 << 10;

type Job<'a> = &'a (dyn Fn() + Sync);

/// Runs `help` on up to `count` new threads and `lead` on this one, and waits for them all. `lead` is told how many the
/// system has let start.
pub fn with_helpers(count: usize, help: Job<'_>, lead: impl FnOnce(usize)) {
    extern "C" fn start(job: *mut c_void) -> *mut c_void {
        // SAFETY: it is `help`, which outlives every helper.
        unsafe { (*job.cast::<Job<'_>>())() };
        ptr::null_mut()
    }
    let mut threads = Vec::with_capacity(count);
    // SAFETY: each record is initialised before it is read, and the threads are joined before `help` goes.
    keeping_last_error(|| unsafe {
        let (mut attributes, mut all_signals, mut own_signals) = (mem::zeroed(), mem::zeroed(), mem::zeroed());
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, STACK_BYTES);
        // A thread inherits its mask, and the program's handlers must not run on a helper.
        libc::sigfillset(&mut all_signals);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all_signals, &mut own_signals);
        let (mut thread, job) = (0, (&raw const help).cast_mut().cast());
        while threads.len() < count && libc::pthread_create(&mut thread, &attributes, start, job) == 0 {
            threads.push(thread);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &own_signals, ptr::null_mut());
        libc::pthread_attr_destroy(&mut attributes);
    });
    lead(threads.len());
    for thread in threads {
        // SAFETY: it is joined once.
        unsafe { libc::pthread_join(thread, ptr::null_mut()) };
    }
}

pub fn let_others_run() {
    // SAFETY: it has no precondition.
    unsafe { libc::sched_yield() };
}
