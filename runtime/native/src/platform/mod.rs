//! Everything that depends on the operating system or the processor. Another target supplies these same names.

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("the runtime supports only x86-64 Linux");

mod linux;
pub mod valgrind;
mod x86_64;

#[cfg(not(any(test, feature = "hosted")))]
pub use linux::allocator::Allocator;
pub use linux::console::{
    ErrorStream, OutputError, buffer_output, flush_output, read_input, read_line, with_output_locked, write_output,
};
pub use linux::faults::{Fault, FaultKind, Stack};
pub use linux::helpers::{let_others_run, with_helpers};
pub use linux::libraries::{find_function, is_shared_library};
pub use linux::lock::{Condition, Lock};
pub use linux::memory::{
    address_space_limit, allocate_zeroed, avoid_huge_pages, free, physical_memory, prefer_huge_pages, release, reserve,
    unreserve,
};
pub use linux::process::{
    abort, at_exit, cpu_count, exit, exit_as_closed_pipe, exit_at_once, monotonic_time, process_id, utc_time, variable,
};
pub use linux::threads::{PerThread, current_thread, is_alone, start_thread, wait, wait_while, wake};
pub use linux::{children, files, sockets, time};
pub use x86_64::{CalleeSaved, Frame, Frames, Safepoint, call_on_stack, copy_words, prefetch};
pub(crate) use x86_64::{entering_stub, leaving_stub, preserving_stub, safepoint_stub};
