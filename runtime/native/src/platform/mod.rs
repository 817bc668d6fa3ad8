//! Everything that depends on the operating system or the processor. Another target supplies these same names.

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("the runtime supports only x86-64 Linux");

mod linux;
mod x86_64;

#[cfg(not(test))]
pub use linux::allocator::Allocator;
pub use linux::console::{ErrorStream, OutputError, buffer_output, flush_output, read_line, write_output};
pub use linux::faults::{Fault, FaultKind, Stack};
pub use linux::lock::Lock;
pub use linux::memory::{address_space_limit, physical_memory, prefer_huge_pages, release, reserve};
pub use linux::process::{abort, cpu_count, exit, exit_as_closed_pipe, monotonic_time, utc_time, variable};
pub use x86_64::{Frames, Safepoint, call_on_stack, prefetch};
pub(crate) use x86_64::{preserving_stub, safepoint_stub};
