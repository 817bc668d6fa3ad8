//! Shares the process with the program, which should not notice the compiler: its signals, `errno`, stacks and `fork`.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, RwLock, RwLockWriteGuard};
use std::{io, mem, ptr, thread};

use larva_lowering::Fault;

use super::lock;
use crate::error::Error;
use crate::output;

/// Only what is used takes memory.
const STACK_BYTES: usize = 64 << 20;
const GUARD_BYTES: usize = 64 << 10;

/// `fork` waits for whoever holds it to read.
static FORKING: RwLock<()> = RwLock::new(());
static IS_FORKED: AtomicBool = AtomicBool::new(false);
/// The top of each that no thread is on.
static SPARE_STACKS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// Whether `ulimit` bounds the memory of the process. The compiler's share would then be missing from the program's.
pub fn is_cramped() -> bool {
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().any(|resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the record is writable.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur != libc::RLIM_INFINITY
    })
}

/// Undoes what `larva` has set for itself, and an executable would not inherit.
pub fn hand_over() {
    thread_local! {
        /// With no destructor, it is still there for an exit handler that forks.
        static HELD: Cell<Option<ManuallyDrop<RwLockWriteGuard<'static, ()>>>> = const { Cell::new(None) };
    }
    extern "C" fn before_fork() {
        HELD.set(Some(ManuallyDrop::new(FORKING.write().unwrap_or_else(PoisonError::into_inner))));
    }
    extern "C" fn release() {
        drop(HELD.take().map(ManuallyDrop::into_inner));
    }
    extern "C" fn in_child() {
        IS_FORKED.store(true, Ordering::Relaxed);
        release();
    }
    // SAFETY: the handlers are plain functions, and the signals get their defaults.
    unsafe {
        libc::pthread_atfork(Some(before_fork), Some(release), Some(in_child));
        [libc::SIGPIPE, libc::SIGXFSZ].into_iter().for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
    }
}

/// Whether C has forked and this is the child, which has none of the compiler's threads.
pub fn is_forked() -> bool {
    IS_FORKED.load(Ordering::Relaxed)
}

/// For work that takes locks which a child of `fork` will need. It may not be nested.
pub fn without_fork<T>(work: impl FnOnce() -> T) -> T {
    let _held = FORKING.read().unwrap_or_else(PoisonError::into_inner);
    work()
}

/// Starts a thread that takes no signals and that nothing waits for. The program can do without it.
pub fn in_background(name: &str, work: impl FnOnce() + Send + 'static) {
    let _ = without_signals(|| thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(work));
}

/// The threads that `work` starts take none for as long as they live.
pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: each set is initialised before it is read.
    let own = unsafe {
        let (mut all, mut own) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut own);
        own
    };
    let result = work();
    // SAFETY: as above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &own, ptr::null_mut()) };
    result
}

/// A panic in `work` becomes an error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::Internal(Fault::of_panic(panic))))
}

/// Runs the compiler on a thread of the program, whose own stack may be small or nearly full. An error ends the process.
pub fn interrupting<T>(work: impl FnOnce() -> Result<T, Error>) -> T {
    // SAFETY: the C library gives each thread a valid `errno`.
    let last_error = unsafe { *libc::__errno_location() };
    let spare = || lock(&SPARE_STACKS).pop();
    let top = without_fork(spare).map_or_else(new_stack, Ok).unwrap_or_else(|error| end_with(&error));
    let (mut work, mut result) = (Some(work), None);
    let mut job = || result = work.take().map(|work| guarded(work).unwrap_or_else(|error| end_with(&error)));
    // SAFETY: no other thread has that stack, and the job does not unwind.
    unsafe { on_stack(&mut (&mut job as &mut dyn FnMut()), top) };
    without_fork(|| lock(&SPARE_STACKS).push(top));
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = last_error };
    result.expect("the job has run")
}

fn new_stack() -> Result<usize, Error> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
    // SAFETY: a new mapping overlaps nothing, and the guard is its start.
    unsafe {
        let start = libc::mmap(ptr::null_mut(), STACK_BYTES, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        if start == libc::MAP_FAILED || libc::mprotect(start, GUARD_BYTES, libc::PROT_NONE) != 0 {
            return Err(larva_loader::Error::Memory(io::Error::last_os_error()).into());
        }
        libc::madvise(start, STACK_BYTES, libc::MADV_NOHUGEPAGE);
        Ok(start.addr() + STACK_BYTES)
    }
}

/// # Safety
/// The stack is unused and 16-aligned, and the job does not unwind.
#[unsafe(naked)]
unsafe extern "C" fn on_stack(job: &mut &mut dyn FnMut(), top: usize) {
    extern "C" fn call(job: &mut &mut dyn FnMut()) {
        job();
    }
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
        "mov rbp, rsp; .cfi_def_cfa_register rbp",
        "mov rsp, rsi",
        "call {}",
        "leave; .cfi_def_cfa rsp, 8",
        "ret; .cfi_endproc",
        sym call,
    )
}

/// After what the program has printed so far.
fn end_with(error: &Error) -> ! {
    // SAFETY: null stands for every stream.
    unsafe { libc::fflush(ptr::null_mut()) };
    output::print_to_stderr(&format!("{error}\n"));
    // SAFETY: it has no precondition. The program's exit handlers might call for more code.
    unsafe { libc::_exit(error.exit_code().into()) }
}
