//! The process's environment, clocks and end.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::time::Duration;
use core::{mem, ptr};

use windows_sys::Win32::Foundation::{ERROR_ENVVAR_NOT_FOUND, GetLastError, SetLastError};
use windows_sys::Win32::System::Environment::GetEnvironmentVariableW;
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::SystemInformation::GetSystemTimePreciseAsFileTime;
use windows_sys::Win32::System::Threading::{
    ALL_PROCESSOR_GROUPS, GetActiveProcessorCount, GetCurrentProcess, GetCurrentProcessId, TerminateProcess,
};

use super::{time, until_nul, wide};
use crate::platform::Lock;

/// What a shell on Unix reports for the same endings.
const ABORTED: i32 = 134;
const CLOSED_PIPE: i32 = 141;

/// The C library's own `main` gets them in a legacy code page.
#[cfg(not(any(test, feature = "hosted")))]
pub fn words() -> Vec<&'static [u8]> {
    unsafe extern "C" {
        fn __wgetmainargs(
            count: &mut i32,
            words: &mut *const *const u16,
            variables: &mut usize,
            globs: i32,
            mode: &i32,
        ) -> i32;
    }
    let (mut count, mut words) = (0, ptr::dangling());
    // SAFETY: it gives so many strings.
    unsafe {
        __wgetmainargs(&mut count, &mut words, &mut 0, 0, &0);
        let text = |&word: &*const u16| String::from_utf16_lossy(core::slice::from_raw_parts(word, libc::wcslen(word)));
        core::slice::from_raw_parts(words, count as usize)
            .iter()
            .skip(1)
            .map(|word| text(word).leak().as_bytes())
            .collect()
    }
}

pub fn variable(name: &CStr) -> Option<&'static [u8]> {
    /// Each value that was ever given, so that asking again takes no more memory.
    static VALUES: Lock<BTreeSet<&'static str>> = Lock::new(BTreeSet::new());
    let name = wide(name.to_str().ok()?)?;
    // SAFETY: the name is a string, and the buffer has the size that is stated.
    let value = unsafe {
        SetLastError(0);
        let mut units = alloc::vec![0; GetEnvironmentVariableW(name.as_ptr(), ptr::null_mut(), 0) as usize];
        (!units.is_empty() || GetLastError() != ERROR_ENVVAR_NOT_FOUND).then_some(())?;
        GetEnvironmentVariableW(name.as_ptr(), units.as_mut_ptr(), units.len() as u32);
        String::from_utf16_lossy(until_nul(&units))
    };
    let mut values = VALUES.lock();
    let value = values.get(&*value).copied().unwrap_or_else(|| value.leak());
    values.insert(value);
    Some(value.as_bytes())
}

pub fn monotonic_time() -> Duration {
    let (mut ticks, mut each_second) = (0, 1);
    // SAFETY: both are writable.
    unsafe { (QueryPerformanceCounter(&mut ticks), QueryPerformanceFrequency(&mut each_second)) };
    Duration::new((ticks / each_second) as u64, (ticks % each_second * 1_000_000_000 / each_second) as u32)
}

pub fn utc_time() -> Duration {
    // SAFETY: the record is only integers, and is writable.
    let now = unsafe {
        let mut now = mem::zeroed();
        GetSystemTimePreciseAsFileTime(&mut now);
        now
    };
    Duration::from_nanos(time::ticks_since_1970(now) as u64 * 100)
}

pub fn cpu_count() -> i64 {
    // SAFETY: it has no precondition.
    unsafe { GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) }.into()
}

pub fn process_id() -> i32 {
    // SAFETY: it has no precondition.
    unsafe { GetCurrentProcessId() as i32 }
}

pub fn at_exit(action: Box<dyn FnOnce()>) {
    struct Action(Box<dyn FnOnce()>);
    // SAFETY: as on Unix, it runs on whichever thread ends the program.
    unsafe impl Send for Action {}
    static ACTIONS: Lock<Vec<Action>> = Lock::new(Vec::new());
    extern "C" fn run_newest() {
        let newest = ACTIONS.lock().pop();
        newest.into_iter().for_each(|Action(action)| action());
    }
    ACTIONS.lock().push(Action(action));
    // SAFETY: it has no precondition.
    unsafe { libc::atexit(run_newest) };
}

pub fn exit(code: i32) -> ! {
    // SAFETY: it has no precondition.
    unsafe { libc::exit(code) }
}

pub fn exit_at_once(code: i32) -> ! {
    loop {
        // SAFETY: it has no precondition.
        unsafe { TerminateProcess(GetCurrentProcess(), code as u32) };
    }
}

pub fn abort() -> ! {
    exit_at_once(ABORTED)
}

pub fn exit_as_closed_pipe() -> ! {
    exit_at_once(CLOSED_PIPE)
}
