#[cfg(target_os = "linux")]
mod quick_exit;

use std::env;
use std::process::ExitCode;

/// Every stage makes many small objects, on several threads.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let code = larva::command(env::args_os());
    #[cfg(target_os = "linux")]
    quick_exit::skip_remaining_handlers();
    code
}
