//! Sleep and the time zone.

use core::mem;
use core::time::Duration;

use super::files::retry;

unsafe extern "C" {
    safe fn tzset();
}

pub fn sleep(time: Duration) {
    let mut left = libc::timespec { tv_sec: time.as_secs() as i64, tv_nsec: time.subsec_nanos().into() };
    let left = &raw mut left;
    // SAFETY: the record is readable and writable.
    retry(|| unsafe { libc::nanosleep(left, left) } as isize);
}

/// How many seconds local time is ahead of UTC, at this many since 1970.
pub fn zone_offset(seconds: i64) -> Option<i64> {
    tzset();
    // SAFETY: zero is valid for each field, and the record is writable.
    unsafe {
        let mut local: libc::tm = mem::zeroed();
        libc::localtime_r(&seconds, &mut local).as_ref().map(|local| local.tm_gmtoff)
    }
}
