//! A JavaScript host: Node or a browser, through `runtime/web/loader.js`. `unix` says what each function is for.

pub mod allocator;
pub mod files;
pub mod host;
mod lacking;
pub mod memory;
pub mod process;

pub use lacking::{children, faults, helpers, libraries, mutex, sockets, threads};
pub use process::{console, time};

pub fn keeping_last_error<T>(action: impl FnOnce() -> T) -> T {
    action()
}
