//! The overflow of a thread's stack, and other faults. A thread stays on the system's stack, which is all that the unwinder
//! accepts: the linker sets the size of the first, and `start_thread` those of the others.

use alloc::boxed::Box;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Release};

use windows_sys::Win32::Foundation::{
    EXCEPTION_ACCESS_VIOLATION, EXCEPTION_INT_DIVIDE_BY_ZERO, EXCEPTION_INT_OVERFLOW, EXCEPTION_STACK_OVERFLOW,
};
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, EXCEPTION_CONTINUE_SEARCH, EXCEPTION_POINTERS, SetUnhandledExceptionFilter,
};
use windows_sys::Win32::System::Threading::{SetThreadStackGuarantee, TLS_OUT_OF_INDEXES, TlsAlloc, TlsGetValue, TlsSetValue};

use super::{process, unwinding};
use crate::platform::{Fault, FaultKind};

/// What is left for the report of an overflow.
const REPORT_BYTES: u32 = 128 << 10;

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
            SetThreadStackGuarantee(&mut { REPORT_BYTES });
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
    unsafe {
        let is_overflow = (*(*exception).ExceptionRecord).ExceptionCode == EXCEPTION_STACK_OVERFLOW;
        if is_overflow { on_unhandled(exception) } else { EXCEPTION_CONTINUE_SEARCH }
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
