//! The stack that a thread runs on, and the signals that tell of its overflow and of other faults.

use alloc::boxed::Box;
use core::ffi::{c_int, c_void};
use core::ops::Range;
use core::{mem, ptr};

use super::{memory, own, process};
use crate::platform::{Fault, FaultKind, Frames, valgrind};

/// Compiled code probes its large frames. C code may not, so the guard is wide.
const GUARD_BYTES: usize = 1 << 20;
const SIGNAL_STACK_BYTES: usize = 128 << 10;
/// The part of a stack that keeps small pages, so that a shallow one takes little memory.
const SHALLOW_BYTES: usize = 2 << 20;
const SIGNALS: [c_int; 6] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGABRT];

/// From low addresses to high: a guard, the stack, and the stack of the signal handler.
pub struct Stack {
    extent: Range<usize>,
    valgrind_id: usize,
}

/// Lies at the foot of a thread's signal stack, where the handler finds it with no thread-local storage.
struct Watch {
    stack: Range<usize>,
    report: Option<Box<dyn Fn(Fault)>>,
}

impl Stack {
    pub fn reserve(bytes: usize) -> Option<Self> {
        let bytes = bytes.next_multiple_of(GUARD_BYTES);
        let guard = memory::reserve(GUARD_BYTES + bytes + SIGNAL_STACK_BYTES)?;
        let stack = guard + GUARD_BYTES..guard + GUARD_BYTES + bytes;
        memory::prefer_huge_pages(stack.start..stack.end - SHALLOW_BYTES.min(bytes));
        // SAFETY: the guard is the start of a new mapping.
        (unsafe { libc::mprotect(guard as _, GUARD_BYTES, libc::PROT_NONE) } == 0)
            .then(|| Self { valgrind_id: valgrind::add_stack(stack.clone()), extent: stack })
    }

    /// `None` where a thread stays on the stack that the system gave it.
    pub fn top(&self) -> Option<usize> {
        Some(self.extent.end)
    }

    pub fn bytes(&self) -> usize {
        self.extent.len()
    }

    /// # Safety
    /// Nothing runs on it, and this is the thread whose faults it reports, if it reports any.
    pub unsafe fn free(self) {
        valgrind::remove_stack(self.valgrind_id);
        // macOS checks the size even then.
        let disabled =
            libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: SIGNAL_STACK_BYTES };
        // SAFETY: the caller's promise. A watch that was never written is zero, and its report is `None`.
        unsafe {
            libc::sigaltstack(&disabled, ptr::null_mut());
            (self.extent.end as *mut Watch).drop_in_place();
            libc::munmap((self.extent.start - GUARD_BYTES) as _, GUARD_BYTES + self.extent.len() + SIGNAL_STACK_BYTES);
        }
    }

    /// Has `report` called if this thread faults. Once it returns, the signal ends the process.
    pub fn report_faults(&self, report: impl Fn(Fault) + 'static) {
        // SAFETY: the memory above the stack is mapped and unused, and the handler has the type that the flags ask for.
        unsafe {
            (self.extent.end as *mut Watch).write(Watch { stack: self.extent.clone(), report: Some(Box::new(report)) });
            let signal_stack = libc::stack_t { ss_sp: self.extent.end as _, ss_flags: 0, ss_size: SIGNAL_STACK_BYTES };
            libc::sigaltstack(&signal_stack, ptr::null_mut());
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND | libc::SA_NODEFER;
            for signal in SIGNALS {
                libc::sigaction(signal, &action, ptr::null_mut());
            }
        }
    }
}

unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both records. A signal stack is one of ours, unless C code made the thread and gave it
    // none.
    unsafe {
        let mut signal_stack = mem::zeroed();
        libc::sigaltstack(ptr::null(), &mut signal_stack);
        if let Some(watch) =
            signal_stack.ss_sp.cast::<Watch>().as_ref().filter(|_| signal_stack.ss_flags & libc::SS_DISABLE == 0)
        {
            let address = (*info).si_addr().addr();
            let guard = watch.stack.start - GUARD_BYTES..watch.stack.start;
            let kind = match signal {
                libc::SIGSEGV | libc::SIGBUS if guard.contains(&address) => FaultKind::StackOverflow,
                libc::SIGSEGV | libc::SIGBUS if own::lacks_address(&*info) => FaultKind::Other("invalid address"),
                libc::SIGSEGV | libc::SIGBUS => FaultKind::Access(address),
                libc::SIGFPE => FaultKind::Other("arithmetic error"),
                libc::SIGABRT => FaultKind::Other("aborted"),
                _ => FaultKind::Other("illegal instruction"),
            };
            let [instruction, link] = own::interrupted(&*context.cast());
            let frames = Frames::after_signal(link, watch.stack.clone());
            watch.report.as_ref().inspect(|report| report(Fault { kind, instruction, frames }));
        }
    }
    process::die_of(signal)
}
