//! Clocks, sleep and the time zone.

use core::time::Duration;

use crate::platform::{self, time};
use crate::thread::Thread;

#[unsafe(no_mangle)]
pub extern "C" fn larva_time_now(_: &mut Thread) -> i64 {
    platform::monotonic_time().as_millis() as i64
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_time_precise(_: &mut Thread) -> i64 {
    platform::monotonic_time().as_nanos() as i64
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_time_utc(_: &mut Thread) -> i64 {
    let time = platform::utc_time();
    time.as_secs() as i64 * 10_000_000 + i64::from(time.subsec_nanos() / 100)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_time_sleep(_: &mut Thread, milliseconds: i64) {
    time::sleep(Duration::from_millis(milliseconds.max(0) as u64));
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_time_offset(_: &mut Thread, seconds: i64) -> i64 {
    time::zone_offset(seconds).unwrap_or(0)
}
