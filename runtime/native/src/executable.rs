//! What makes the runtime the `main` of an executable: the symbols that it trades with the linker, and what Rust needs
//! in the place of `std`.

use core::ffi::{c_char, c_int};
use core::panic::PanicInfo;

use larva_abi::entry::Info;

use crate::platform::{Allocator, image};
use crate::{Program, endings};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator { on_exhaustion: endings::out_of_memory };

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    endings::internal_error(format_args!("{info}"))
}

#[unsafe(export_name = "larva_abi_3")]
static VERSION: u8 = 0;
const _: () = assert!(matches!(larva_abi::VERSION_SYMBOL.as_bytes(), b"larva_abi_3"));

#[unsafe(export_name = concat!("larva_sources_", env!("LARVA_SOURCES")))]
static SOURCES: u8 = 0;
const _: () = assert!(matches!(larva_abi::SOURCES_PREFIX.as_bytes(), b"larva_sources_"));

unsafe extern "C" {
    fn larva_entry(context: *mut u8, first: u64, second: u64, third: u64, fourth: u64) -> u64;
    safe static larva_entry_info: Info;
}

/// The program that the runtime is linked with.
pub fn program() -> Program {
    let (code_tables, global_roots) = image::sections();
    // SAFETY: it is called only as what it is.
    let entry = unsafe { core::mem::transmute::<*const (), unsafe extern "C" fn()>(larva_entry as *const ()) };
    Program { entry, info: larva_entry_info, code_tables, global_roots }
}

#[cfg_attr(not(target_arch = "wasm32"), unsafe(no_mangle))]
#[cfg_attr(target_arch = "wasm32", unsafe(export_name = "larva_main"))]
unsafe extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    // SAFETY: these are C's, and the version symbol has made sure that the program follows this runtime's ABI.
    unsafe { crate::run(program(), image::words(count, words)) }
}
