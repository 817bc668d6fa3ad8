//! The program's environment, standard streams, clocks and end.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::time::Duration;

use super::host;
use crate::platform::Lock;

/// What a shell on Unix reports for the same endings.
const ABORTED: i32 = 134;
const CLOSED_PIPE: i32 = 141;

struct Action(Box<dyn FnOnce()>);
// SAFETY: there is one thread.
unsafe impl Send for Action {}

static AT_EXIT: Lock<Vec<Action>> = Lock::new(Vec::new());

pub fn words() -> Vec<&'static [u8]> {
    host::items(host::taken(host::words()).unwrap_or_default().leak()).collect()
}

pub fn variable(name: &CStr) -> Option<&'static [u8]> {
    /// Each value that was ever given, so that asking again takes no more memory.
    static VALUES: Lock<Vec<&'static [u8]>> = Lock::new(Vec::new());
    let (value, mut values) = (host::taken(host::variable(name.to_bytes().into()))?, VALUES.lock());
    let known = values.iter().copied().find(|&known| known == value);
    Some(known.unwrap_or_else(|| values.push_mut(value.leak())))
}

fn duration(milliseconds: f64) -> Duration {
    Duration::from_nanos((milliseconds * 1e6) as u64)
}

pub fn monotonic_time() -> Duration {
    duration(host::monotonic_time())
}

pub fn utc_time() -> Duration {
    duration(host::utc_time())
}

pub fn cpu_count() -> i64 {
    1
}

/// The host has none to give, and the time tells two runs apart as well.
pub fn process_id() -> i32 {
    (host::utc_time() as u64 % i32::MAX as u64) as i32
}

pub fn at_exit(action: Box<dyn FnOnce()>) {
    AT_EXIT.lock().push(Action(action));
}

pub fn exit(code: i32) -> ! {
    core::mem::take(&mut *AT_EXIT.lock()).into_iter().rev().for_each(|Action(action)| action());
    exit_at_once(code)
}

pub fn exit_at_once(code: i32) -> ! {
    host::exit(code)
}

pub fn abort() -> ! {
    host::exit(ABORTED)
}

pub fn exit_as_closed_pipe() -> ! {
    host::exit(CLOSED_PIPE)
}

pub mod time {
    use super::{Duration, host};

    pub fn sleep(time: Duration) {
        host::sleep(time.as_secs_f64() * 1e3);
    }

    pub fn zone_offset(seconds: i64) -> Option<i64> {
        Some(host::zone_offset(seconds as f64 * 1e3) as i64 / 1000)
    }
}

/// The host buffers standard output, so that it loses none when the engine stops the program.
pub mod console {
    use super::host;
    use crate::platform::OutputError;

    fn output_result(result: i32) -> Result<(), OutputError> {
        match result {
            0.. => Ok(()),
            host::CLOSED => Err(OutputError::Closed),
            _ => Err(OutputError::Other(c"the host has refused it")),
        }
    }

    pub fn buffer_output() {}

    pub fn write_output(bytes: &[u8]) -> Result<(), OutputError> {
        output_result(host::write_output(bytes.as_ptr(), bytes.len()))
    }

    pub fn with_output_locked(write: impl FnOnce()) {
        write();
    }

    pub fn flush_output() -> Result<(), OutputError> {
        output_result(host::flush())
    }
}
