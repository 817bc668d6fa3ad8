//! The overflow of a thread's stack, and other faults. A thread stays on the system's stack, which is all that the unwinder
//! accepts: the linker sets the size of the first, and `start_thread` those of the others.

use alloc::boxed::Box;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicBool, AtomicU32};

use windows_sys::Win32::Foundation::{
    EXCEPTION_ACCESS_VIOLATION, EXCEPTION_INT_DIVIDE_BY_ZERO, EXCEPTION_INT_OVERFLOW, EXCEPTION_STACK_OVERFLOW,
};
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, EXCEPTION_CONTINUE_SEARCH, EXCEPTION_POINTERS, SetUnhandledExceptionFilter,
};
use windows_sys::Win32::System::Threading::{
    SetThreadStackGuarantee, TLS_OUT_OF_INDEXES, TlsAlloc, TlsGetValue, TlsSetValue,
};

use super::{process, unwinding};
use crate::platform::{Fault, FaultKind};

/// What is left after an overflow, for the system to call a handler.
const HANDLER_BYTES: u32 = 32 << 10;
const REPORT_BYTES: usize = 128 << 10;

/// An overflow is reported on it, since Wine leaves a handler just one page whatever is asked for.
static mut REPORT_STACK: [u128; REPORT_BYTES / 16] = [0; _];
static HAS_OVERFLOWED: AtomicBool = AtomicBool::new(false);

type Report = Box<dyn Fn(Fault)>;

/// Where each thread keeps its report. The first thread sets it, before there is another.
static SLOT: AtomicU32 = AtomicU32::new(TLS_OUT_OF_INDEXES);

pub struct Stack(usize);

impl Stack {
    pub fn reserve(bytes: usize) -> Option<Self> {
        Some(Self(bytes))
    }

    pub fn top(&self) -> Option<usize> {
        None
    }

    pub fn bytes(&self) -> usize {
        self.0
    }

    /// # Safety
    /// This is the thread whose faults it reports.
    pub unsafe fn free(self) {
        replace_report(None);
    }

    pub fn report_faults(&self, report: impl Fn(Fault) + 'static) {
        // SAFETY: the handlers have the types that are asked for, and the size is writable.
        unsafe {
            if SLOT.load(Acquire) == TLS_OUT_OF_INDEXES {
                SLOT.store(TlsAlloc(), Release);
                // C code may handle any other fault itself.
                AddVectoredExceptionHandler(0, Some(on_any_exception));
                SetUnhandledExceptionFilter(Some(on_unhandled));
            }
            SetThreadStackGuarantee(&mut { HANDLER_BYTES });
        }
        replace_report(Some(Box::new(report)));
    }
}

fn own_report() -> *mut Report {
    // SAFETY: it checks the slot.
    unsafe { TlsGetValue(SLOT.load(Acquire)).cast() }
}

fn replace_report(new: Option<Report>) {
    let (old, new) = (own_report(), new.map_or(core::ptr::null_mut(), |new| Box::into_raw(Box::new(new))));
    // SAFETY: the slot holds null or such a box.
    unsafe {
        TlsSetValue(SLOT.load(Acquire), new.cast());
        drop((!old.is_null()).then(|| Box::from_raw(old)));
    }
}

unsafe extern "system" fn on_any_exception(exception: *mut EXCEPTION_POINTERS) -> i32 {
    // SAFETY: the system passes both records.
    if unsafe { (*(*exception).ExceptionRecord).ExceptionCode } != EXCEPTION_STACK_OVERFLOW || own_report().is_null() {
        return EXCEPTION_CONTINUE_SEARCH;
    }
    // The first thread to get here ends the process.
    while HAS_OVERFLOWED.swap(true, Acquire) {
        core::hint::spin_loop();
    }
    // SAFETY: no other thread uses that stack, and with a report the call does not return. The system's stack probes start from
    // the thread's limit, which is therefore cleared.
    unsafe {
        core::arch::asm!(
            "mov qword ptr gs:[0x10], 0",
            "lea rsp, [{top} - 32]",
            "call {report}",
            "ud2",
            top = in(reg) (&raw mut REPORT_STACK).add(1),
            report = sym on_unhandled,
            in("rcx") exception,
            options(noreturn),
        )
    }
}

unsafe extern "system" fn on_unhandled(exception: *const EXCEPTION_POINTERS) -> i32 {
    // SAFETY: the system passes both records, and the report lasts as long as its thread.
    unsafe {
        let (record, context) = (&*(*exception).ExceptionRecord, &*(*exception).ContextRecord);
        let Some(report) = own_report().as_ref() else { return EXCEPTION_CONTINUE_SEARCH };
        let kind = match record.ExceptionCode {
            EXCEPTION_STACK_OVERFLOW => FaultKind::StackOverflow,
            EXCEPTION_ACCESS_VIOLATION => FaultKind::Access(record.ExceptionInformation[1]),
            EXCEPTION_INT_DIVIDE_BY_ZERO | EXCEPTION_INT_OVERFLOW => FaultKind::Other("arithmetic error"),
            _ => FaultKind::Other("illegal instruction, or an exception of the system's"),
        };
        report(Fault { kind, instruction: context.Rip as usize, frames: unwinding::callers(*context) });
        process::exit_at_once(record.ExceptionCode)
    }
}
