//! Sleep and the time zone.

use core::time::Duration;
use core::{mem, ptr};

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Threading::{INFINITE, Sleep};
use windows_sys::Win32::System::Time::{FileTimeToSystemTime, SystemTimeToFileTime, SystemTimeToTzSpecificLocalTime};

use super::process::monotonic_time;
use super::success;

const TICKS_PER_SECOND: i64 = 10_000_000;
const SECONDS_FROM_1601_TO_1970: i64 = 11_644_473_600;

pub(super) fn ticks_since_1970(time: FILETIME) -> i64 {
    (i64::from(time.dwHighDateTime) << 32 | i64::from(time.dwLowDateTime))
        - SECONDS_FROM_1601_TO_1970 * TICKS_PER_SECOND
}

/// Rounded up, and finite.
pub(super) fn milliseconds(time: Duration) -> u32 {
    time.as_micros().div_ceil(1000).min(u128::from(INFINITE) - 1) as u32
}

/// The system may wake a thread up to a tick early.
pub fn sleep(time: Duration) {
    let end = monotonic_time().saturating_add(time);
    while let Some(left) = end.checked_sub(monotonic_time()) {
        // SAFETY: it has no precondition.
        unsafe { Sleep(milliseconds(left)) };
    }
}

pub fn zone_offset(seconds: i64) -> Option<i64> {
    let ticks = seconds.checked_add(SECONDS_FROM_1601_TO_1970)?.checked_mul(TICKS_PER_SECOND)?;
    let mut time = FILETIME { dwLowDateTime: ticks as u32, dwHighDateTime: (ticks >> 32) as u32 };
    // SAFETY: the records are only integers, and are writable.
    unsafe {
        let (mut universal, mut local) = (mem::zeroed(), mem::zeroed());
        success(FileTimeToSystemTime(&time, &mut universal))?;
        success(SystemTimeToTzSpecificLocalTime(ptr::null(), &universal, &mut local))?;
        success(SystemTimeToFileTime(&local, &mut time))?;
    }
    Some(ticks_since_1970(time) / TICKS_PER_SECOND - seconds)
}
