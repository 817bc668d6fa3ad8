use std::ffi::{c_int, c_void};
use std::process::ExitCode;
use std::{env, ptr};

/// Every stage makes many small objects, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

fn main() -> ExitCode {
    let code = larva::command(env::args_os());
    // The exit handlers of LLVM and the allocator only free memory, which takes a tenth of a short build. That of a
    // coverage build writes its counts.
    if env::var_os("LLVM_PROFILE_FILE").is_none() {
        // SAFETY: the handler ignores its argument. Being the last one registered, it runs first.
        unsafe { on_exit(skip_other_handlers, ptr::null_mut()) };
    }
    code
}

extern "C" fn skip_other_handlers(status: c_int, _: *mut c_void) {
    // SAFETY: all output has been written, and none goes through C's buffers.
    unsafe { libc::_exit(status) }
}
