//! AArch64: the stubs between compiled code and the runtime. They do what those of `system_v.rs` do.

use core::arch::naked_asm;
use core::ffi::c_void;

use super::Routine;

/// Cranelift saves registers under the link. LLVM puts up to ten above it, and may keep a word of its own among them.
pub const SAVED_REGISTER_BYTES: usize = size_of::<CalleeSaved>();
pub const BYTES_ABOVE_LINK: usize = 112;

/// `x19` to `x28`, and `d8` to `d15`, where an optimizer may keep pointers too.
pub type CalleeSaved = [usize; 18];

#[inline]
pub fn link_of(pointer: usize, _: usize) -> Option<usize> {
    Some(pointer)
}

pub fn link_of_leaver(pointer: usize, _: &CalleeSaved) -> usize {
    pointer
}

/// With `stp` or `ldp`, and the register that points to the [`CalleeSaved`].
macro_rules! each_saved_pair {
    ($operation:literal, $base:literal) => {
        $crate::platform::each_saved_pair!($operation, $base, "x19, x20" 0, "x21, x22" 16, "x23, x24" 32, "x25, x26" 48,
            "x27, x28" 64, "d8, d9" 80, "d10, d11" 96, "d12, d13" 112, "d14, d15" 128)
    };
    ($operation:literal, $base:literal, $($pair:literal $offset:literal),*) => {
        concat!($($operation, " ", $pair, ", [", $base, ", #", $offset, "]\n"),*)
    };
}

/// # Safety
/// The routine has that signature, and the stack is unused and 16-aligned.
pub unsafe fn call_on_stack<T>(context: &mut T, routine: Routine, stack_top: Option<usize>) -> u64 {
    #[unsafe(naked)]
    unsafe extern "C" fn switch(_: *mut c_void, _: *const u64, _: unsafe extern "C" fn(), _: usize) -> u64 {
        naked_asm!(
            ".cfi_startproc",
            ".cfi_undefined x30",
            "stp x29, x30, [sp, #-160]!",
            "add x9, sp, #16",
            each_saved_pair!("stp", "x9"),
            "mov x10, sp",
            "cmp x3, #0",
            "csel x3, x10, x3, eq",
            "mov sp, x3",
            "stp x10, xzr, [sp, #-16]!",
            // These count as part of the outermost frame.
            ".rept {pairs}",
            "stp xzr, xzr, [sp, #-16]!",
            ".endr",
            "mov x9, x2",
            "ldp x3, x4, [x1, #16]",
            "ldp x1, x2, [x1]",
            ".irp register, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29",
            r"mov \register, #0",
            ".endr",
            "blr x9",
            "ldr x10, [sp, #(16 * {pairs})]",
            "mov sp, x10",
            "add x9, sp, #16",
            each_saved_pair!("ldp", "x9"),
            "ldp x29, x30, [sp], #160",
            "ret",
            ".cfi_endproc",
            pairs = const BYTES_ABOVE_LINK / 16,
        )
    }
    let (entry, arguments) = routine.parts();
    // SAFETY: the caller's promise.
    unsafe { switch(core::ptr::from_mut(context).cast(), arguments.as_ptr(), entry, stack_top.unwrap_or(0)) }
}

macro_rules! safepoint_stub {
    ($(preserving)? fn $name:ident($($parameter:ty),*) $(-> $result:ty)? = $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($(_: $parameter),*) $(-> $result)? {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "stp x29, x30, [sp, #-16]!",
                "mov x29, sp",
                ".cfi_def_cfa x29, 16",
                ".cfi_offset x30, -8",
                ".cfi_offset x29, -16",
                "sub sp, sp, #144",
                $crate::platform::each_saved_pair!("stp", "sp"),
                "mov x4, x2",
                "mov x3, x1",
                "mov x2, x0",
                "mov x0, x29",
                "mov x1, sp",
                "bl {}",
                "mov sp, x29",
                "ldp x29, x30, [sp], #16",
                "ret",
                ".cfi_endproc",
                sym $target,
            )
        }
        const _: unsafe extern "C" fn($crate::platform::Safepoint, $($parameter),*) $(-> $result)? = $target;
    };
}

macro_rules! preserving_stub {
    (fn $name:ident($($parameter:ty),*) = $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($(_: $parameter),*) {
            core::arch::naked_asm!("b {}", sym $target)
        }
        const _: unsafe extern "C" fn($($parameter),*) = $target;
    };
}

macro_rules! leaving_stub {
    (fn $name:ident($context:ty, $record:ty) = $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(_: $context, _: $record) {
            core::arch::naked_asm!($crate::platform::each_saved_pair!("stp", "x1"), "mov x2, x29", "b {}", sym $target)
        }
        const _: unsafe extern "C" fn($context, $record, usize) = $target;
    };
}

macro_rules! entering_stub {
    (fn $name:ident() -> $result:ty = $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name() -> $result {
            core::arch::naked_asm!("mov x0, x29", "b {}", sym $target)
        }
        const _: unsafe extern "C" fn(usize) -> $result = $target;
    };
}

pub(crate) use {each_saved_pair, entering_stub, leaving_stub, preserving_stub, safepoint_stub};
