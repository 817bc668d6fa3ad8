//! The loader: C libraries, and the executable or library that this runtime is part of.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::ptr;

use windows_sys::Win32::Foundation::{GetLastError, HMODULE};
use windows_sys::Win32::System::LibraryLoader::{GetModuleFileNameW, GetModuleHandleW, GetProcAddress, LoadLibraryW};

use super::{keeping_last_error, until_nul, wide};

unsafe extern "C" {
    static __ImageBase: u8;
}

fn own_module() -> HMODULE {
    (&raw const __ImageBase).cast_mut().cast()
}

fn executable() -> HMODULE {
    // SAFETY: null stands for it.
    unsafe { GetModuleHandleW(ptr::null()) }
}

/// The empty name is the executable's.
pub fn find_function(library: &CStr, symbol: &CStr) -> Result<*const u8, Vec<String>> {
    // SAFETY: the module is loaded, and the symbol is a string.
    let find_in = |module| unsafe { GetProcAddress(module, symbol.as_ptr().cast()) }.map(|code| code as *const u8);
    keeping_last_error(|| {
        let library = library.to_string_lossy();
        let module = if library.is_empty() { Some(executable()) } else { open(&library) };
        let problem = match module {
            Some(_) => format!("{library} does not export {}", symbol.to_string_lossy()),
            // SAFETY: it has no precondition.
            None => format!("{library} cannot be loaded (error {})", unsafe { GetLastError() }),
        };
        module.and_then(find_in).or_else(|| find_in(own_module())).ok_or_else(|| [problem].into())
    })
}

pub fn is_shared_library() -> bool {
    own_module() != executable()
}

/// Beside this module, or else where the system looks.
fn open(library: &str) -> Option<HMODULE> {
    let mut own = alloc::vec![0; 1 << 15];
    // SAFETY: the buffer has the size that is stated.
    unsafe { GetModuleFileNameW(own_module(), own.as_mut_ptr(), own.len() as u32) };
    let own = String::from_utf16_lossy(until_nul(&own));
    let beside = format!("{}\\{library}", own.rsplit_once('\\').map_or(".", |(folder, _)| folder));
    // SAFETY: the program has asked for this library, and so for its constructors.
    let load = |name: &str| Some(unsafe { LoadLibraryW(wide(name)?.as_ptr()) }).filter(|module| !module.is_null());
    load(&beside).or_else(|| load(library))
}
