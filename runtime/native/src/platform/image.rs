//! What the linker and the system tell a program of itself: the bounds of its sections, and its command line.

use alloc::vec::Vec;
use core::slice;

/// The code tables, and the addresses of the handles in globals.
pub fn sections() -> (&'static [u8], &'static [usize]) {
    // SAFETY: the linker puts each section between its two symbols, and nothing writes to either.
    unsafe {
        let (code, roots) = bounds::of_both();
        (between(code), between(roots))
    }
}

/// # Safety
/// The two addresses bracket memory that nothing writes to.
unsafe fn between<T>([start, stop]: [*const T; 2]) -> &'static [T] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(start, (stop.addr() - start.addr()) / size_of::<T>()) }
}

#[cfg(unix)]
mod bounds {
    /// Makes the section exist in a program that has no global roots.
    #[used]
    #[cfg_attr(target_os = "linux", unsafe(link_section = "larva_roots"))]
    #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__larva_roots"))]
    static mut NO_ROOT: usize = 0;

    unsafe extern "C" {
        #[cfg_attr(target_os = "macos", link_name = "\x01section$start$__TEXT$__larva_code")]
        static __start_larva_code: u8;
        #[cfg_attr(target_os = "macos", link_name = "\x01section$end$__TEXT$__larva_code")]
        static __stop_larva_code: u8;
        #[cfg_attr(target_os = "macos", link_name = "\x01section$start$__DATA$__larva_roots")]
        static __start_larva_roots: usize;
        #[cfg_attr(target_os = "macos", link_name = "\x01section$end$__DATA$__larva_roots")]
        static __stop_larva_roots: usize;
    }

    pub fn of_both() -> ([*const u8; 2], [*const usize; 2]) {
        (
            [&raw const __start_larva_code, &raw const __stop_larva_code],
            [&raw const __start_larva_roots, &raw const __stop_larva_roots],
        )
    }
}

/// The linker orders the parts of a section by what follows the `$`, and compiled code has an `m` there.
#[cfg(windows)]
mod bounds {
    core::arch::global_asm!(
        r#".section .lvcode$a, "dr"; .p2align 2; .globl larva_code_start; larva_code_start:"#,
        r#".section .lvcode$z, "dr"; .p2align 2; .globl larva_code_stop; larva_code_stop: .long 0"#,
        r#".section .lvroots$a, "dw"; .p2align 3; .globl larva_roots_start; larva_roots_start:"#,
        r#".section .lvroots$z, "dw"; .p2align 3; .globl larva_roots_stop; larva_roots_stop: .quad 0"#,
        ".text",
    );

    unsafe extern "C" {
        static larva_code_start: u8;
        static larva_code_stop: u8;
        static larva_roots_start: usize;
        static larva_roots_stop: usize;
    }

    pub fn of_both() -> ([*const u8; 2], [*const usize; 2]) {
        (
            [&raw const larva_code_start, &raw const larva_code_stop],
            [&raw const larva_roots_start, &raw const larva_roots_stop],
        )
    }
}

/// There are no code tables, and every object has some global roots, if only a null one.
#[cfg(target_arch = "wasm32")]
mod bounds {
    unsafe extern "C" {
        static __start_larva_roots: usize;
        static __stop_larva_roots: usize;
    }

    pub fn of_both() -> ([*const u8; 2], [*const usize; 2]) {
        ([core::ptr::dangling(); 2], [&raw const __start_larva_roots, &raw const __stop_larva_roots])
    }
}

/// The program's arguments in UTF-8, from what `main` is given.
///
/// # Safety
/// They are `main`'s.
pub unsafe fn words(count: core::ffi::c_int, words: *const *const core::ffi::c_char) -> Vec<&'static [u8]> {
    #[cfg(unix)]
    {
        // SAFETY: C passes `count` strings that are never freed.
        unsafe { slice::from_raw_parts(words, count as usize).iter().skip(1) }
            // SAFETY: as above.
            .map(|&word| unsafe { core::ffi::CStr::from_ptr(word) }.to_bytes())
            .collect()
    }
    #[cfg(not(unix))]
    {
        let _ = (count, words);
        super::system::process::words()
    }
}
