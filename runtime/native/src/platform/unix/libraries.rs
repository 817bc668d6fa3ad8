//! The dynamic loader: C libraries, and the executable or shared library that this runtime is part of.

use alloc::ffi::CString;
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::{CStr, c_void};
use core::{mem, ptr};

use super::{keeping_last_error, own};

/// Another library may stand in for these, and then also serves the C library's own calls of them.
const ALLOCATOR: [&CStr; 11] = [
    c"malloc",
    c"calloc",
    c"realloc",
    c"reallocarray",
    c"free",
    c"aligned_alloc",
    c"posix_memalign",
    c"memalign",
    c"valloc",
    c"pvalloc",
    c"malloc_usable_size",
];

/// The address of a C function in `library` or, failing that, linked into the program. The error has the loader's
/// words for each attempt.
pub fn find_function(library: &CStr, symbol: &CStr) -> Result<*const u8, Vec<String>> {
    keeping_last_error(|| {
        let found = open(library).and_then(|library| find_in(library, symbol).map_err(|why| [why].into()));
        let found = found.map(|address| stand_in(symbol, address).unwrap_or(address));
        found.or_else(|why| find_in_program(symbol).ok_or(why)).map(|address| address.cast())
    })
}

/// The process's own version of a function of the C library's allocator.
fn stand_in(symbol: &CStr, address: *const c_void) -> Option<*const c_void> {
    let is_in_c_library = || file_at(address).dli_fbase == file_at(libc::getpid as *const c_void).dli_fbase;
    (ALLOCATOR.contains(&symbol) && is_in_c_library()).then(|| find_in(libc::RTLD_DEFAULT, symbol).ok())?
}

pub fn is_shared_library() -> bool {
    !is_in_program(own::in_executable())
}

/// Libraries stay loaded for good.
fn open(library: &CStr) -> Result<*mut c_void, Vec<String>> {
    let is_relative = !matches!(library.to_bytes(), [] | [b'/', ..]);
    let beside = CString::new([own::OWN_FOLDER.to_bytes(), library.to_bytes()].concat()).ok().filter(|_| is_relative);
    let mut failures = Vec::new();
    for name in beside.as_deref().into_iter().chain([library]) {
        // SAFETY: the program has asked for this library, and so for its constructors.
        let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) };
        if !handle.is_null() {
            return Ok(handle);
        }
        failures.push(last_failure());
    }
    failures.dedup();
    Err(failures)
}

fn find_in(library: *mut c_void, symbol: &CStr) -> Result<*const c_void, String> {
    // SAFETY: the handle is the loader's.
    let address = unsafe { libc::dlsym(library, symbol.as_ptr()) };
    if address.is_null() { Err(last_failure()) } else { Ok(address) }
}

/// What the program only inherits from the libraries that it needs does not count: a wrong library name stays an error.
fn find_in_program(symbol: &CStr) -> Option<*const c_void> {
    let name = if is_shared_library() { file_at(in_runtime()).dli_fname } else { ptr::null() };
    // SAFETY: the name is null or the loader's own, and the file is loaded already.
    let program = unsafe { libc::dlopen(name, libc::RTLD_NOW | libc::RTLD_NOLOAD) };
    find_in(program, symbol).ok().filter(|&address| is_in_program(address))
}

fn last_failure() -> String {
    // SAFETY: `dlerror` gives null or a string that lasts until the loader's next call.
    let message = unsafe { libc::dlerror().as_ref().map(|message| CStr::from_ptr(message)) };
    message.unwrap_or(c"its address is null").to_string_lossy().into_owned()
}

fn in_runtime() -> *const c_void {
    in_runtime as *const c_void
}

fn is_in_program(address: *const c_void) -> bool {
    file_at(address).dli_fbase == file_at(in_runtime()).dli_fbase
}

/// All null if no loaded file holds the address.
fn file_at(address: *const c_void) -> libc::Dl_info {
    // SAFETY: the record is only pointers, and is writable.
    unsafe {
        let mut file = mem::zeroed();
        libc::dladdr(address, &mut file);
        file
    }
}
