//! Everything that depends on the operating system or the processor. Each `system` and each `processor` has the same names.

#[cfg(not(target_os = "linux"))]
mod buffered_input;
pub mod files;
mod frames;
#[cfg(not(any(test, feature = "hosted")))]
pub mod image;
mod lock;
#[cfg_attr(all(target_arch = "x86_64", unix), path = "processor/system_v.rs")]
#[cfg_attr(all(target_arch = "x86_64", windows), path = "processor/windows.rs")]
#[cfg_attr(all(target_arch = "aarch64", unix), path = "processor/aarch64.rs")]
#[cfg_attr(target_arch = "wasm32", path = "processor/wasm32.rs")]
mod processor;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
#[cfg_attr(target_arch = "wasm32", path = "web/mod.rs")]
mod system;
pub mod valgrind;
mod words;

use core::ffi::CStr;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Acquire;
use core::time::Duration;

#[cfg(not(target_os = "linux"))]
pub use buffered_input::{read_input, read_line};
pub use files::ErrorStream;
pub use frames::{Frame, Frames, Safepoint};
use larva_abi::entry::MAX_ARGUMENTS;
use larva_abi::target::{Processor, Target};
pub use lock::{Condition, Lock};
#[cfg(target_arch = "aarch64")]
pub(crate) use processor::each_saved_pair;
#[cfg(target_arch = "wasm32")]
pub(crate) use processor::passing_on;
pub use processor::{CalleeSaved, call_on_stack, link_of_leaver};
pub(crate) use processor::{entering_stub, leaving_stub, preserving_stub, safepoint_stub};
#[cfg(not(any(test, feature = "hosted")))]
pub use system::allocator::Allocator;
pub use system::console::{buffer_output, flush_output, with_output_locked, write_output};
pub use system::faults::Stack;
pub use system::helpers::{let_others_run, with_helpers};
pub use system::libraries::{find_function, is_shared_library};
#[cfg(target_os = "linux")]
pub use system::linux::{read_input, read_line};
pub use system::memory::{
    address_space_limit, allocate_zeroed, avoid_huge_pages, commit, free, physical_memory, prefer_huge_pages, release,
    reserve, unreserve,
};
pub use system::process::{
    abort, at_exit, cpu_count, exit, exit_as_closed_pipe, exit_at_once, monotonic_time, process_id, utc_time, variable,
};
pub use system::threads::{PerThread, current_thread, is_alone, start_thread, wait, wake};
pub use system::{children, sockets, time};
pub use words::{copy_words, prefetch};

/// It has one thread, and a stack that only its engine can walk.
pub const IS_WEBASSEMBLY: bool = matches!(Target::OWN.description().processor, Processor::Wasm32);

/// Compiled code that the runtime calls, and what it takes after the context.
#[derive(Clone, Copy)]
pub enum Routine {
    /// It gives a word.
    Entry(unsafe extern "C" fn(), [u64; MAX_ARGUMENTS]),
    /// It gives the exception flag.
    WithWord(unsafe extern "C" fn(), u64),
}

impl Routine {
    fn parts(self) -> (unsafe extern "C" fn(), [u64; MAX_ARGUMENTS]) {
        match self {
            Self::Entry(code, arguments) => (code, arguments),
            Self::WithWord(code, word) => (code, [word, 0, 0, 0]),
        }
    }
}

pub enum OutputError {
    /// Nobody is reading any more.
    Closed,
    Other(&'static CStr),
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "its host reports faults"))]
pub enum FaultKind {
    StackOverflow,
    Access(usize),
    Other(&'static str),
}

pub struct Fault {
    pub kind: FaultKind,
    pub instruction: usize,
    pub frames: Frames,
}

/// Writes the running functions to standard error, where [`Frames`] cannot give them.
pub fn write_engine_trace() {
    #[cfg(target_arch = "wasm32")]
    system::host::trace();
}

/// For a change that is likely to come soon. `patience` is how long a missed waking may delay it.
pub fn wait_while(word: &AtomicU32, expected: u32, patience: Option<Duration>) {
    /// Going to sleep and being woken take longer than these together.
    const SPINS: usize = 100;
    const YIELDS: usize = 100;
    for round in (0..).take_while(|_| word.load(Acquire) == expected) {
        match round {
            ..SPINS => core::hint::spin_loop(),
            _ if round < SPINS + YIELDS => system::keeping_last_error(let_others_run),
            _ => wait(word, expected, patience),
        }
    }
}
