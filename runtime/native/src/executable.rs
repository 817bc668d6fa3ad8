//! What makes the runtime the `main` of an executable: the symbols that it trades with the linker, and what Rust needs
//! in the place of `std`.

use core::ffi::{CStr, c_char, c_int};
use core::panic::PanicInfo;
use core::slice;

use larva_abi::entry::Info;

use crate::platform::Allocator;
use crate::{Program, endings};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator { on_exhaustion: endings::out_of_memory };

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    endings::internal_error(format_args!("{info}"))
}

#[unsafe(export_name = "larva_abi_2")]
static VERSION: u8 = 0;
const _: () = assert!(matches!(larva_abi::VERSION_SYMBOL.as_bytes(), b"larva_abi_2"));

/// Makes the section exist in a program that has no global roots.
#[used]
#[unsafe(link_section = "larva_roots")]
static mut NO_ROOT: usize = 0;

unsafe extern "C" {
    fn larva_entry();
    safe static larva_entry_info: Info;
    static __start_larva_code: u8;
    static __stop_larva_code: u8;
    static __start_larva_roots: usize;
    static __stop_larva_roots: usize;
}

/// The program that the runtime is linked with.
pub fn program() -> Program {
    // SAFETY: the linker brackets each section with its two symbols.
    unsafe {
        Program {
            entry: larva_entry,
            info: larva_entry_info,
            code_tables: section(&raw const __start_larva_code, &raw const __stop_larva_code),
            global_roots: section(&raw const __start_larva_roots, &raw const __stop_larva_roots),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    // SAFETY: C passes `count` strings that are never freed, and the version symbol has made sure that the program
    // follows this runtime's ABI.
    unsafe {
        let words = slice::from_raw_parts(words, count as usize);
        crate::run(program(), words.iter().skip(1).map(|&word| CStr::from_ptr(word).to_bytes()).collect())
    }
}

/// # Safety
/// The two addresses bracket a section that nothing writes to.
unsafe fn section<T>(start: *const T, stop: *const T) -> &'static [T] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(start, (stop.addr() - start.addr()) / size_of::<T>()) }
}
