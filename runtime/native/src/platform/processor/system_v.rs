//! x86-64 with the System V convention: the stubs between compiled code and the runtime.

use core::arch::naked_asm;
use core::ffi::c_void;

use super::Routine;

/// Both code generators save up to five registers just under the frame pointer, and Cranelift pads them to 16 bytes.
pub const SAVED_REGISTER_BYTES: usize = 48;
pub const BYTES_ABOVE_LINK: usize = 0;

/// `rbx` and `r12` to `r15`.
pub type CalleeSaved = [usize; 5];

/// The link of the frame with this pointer, which is at this instruction.
#[inline]
pub fn link_of(pointer: usize, _: usize) -> Option<usize> {
    Some(pointer)
}

/// The same for the frame that has called a [`leaving_stub`].
pub fn link_of_leaver(pointer: usize, _: &CalleeSaved) -> usize {
    pointer
}

/// Calls the routine on another stack, or on this one. The registers are cleared first, so that none
/// pins anything.
///
/// # Safety
/// The routine has that signature, and the stack is unused and 16-aligned.
pub unsafe fn call_on_stack<T>(context: &mut T, routine: Routine, stack_top: Option<usize>) -> u64 {
    #[unsafe(naked)]
    unsafe extern "C" fn switch(_: *mut c_void, _: *const u64, _: unsafe extern "C" fn(), _: usize) -> u64 {
        naked_asm!(
            // The first caller that a debugger is shown.
            ".cfi_startproc; .cfi_undefined rip",
            "push rbp; push rbx; push r12; push r13; push r14; push r15",
            "test rcx, rcx; cmovz rcx, rsp; and rcx, -16",
            "mov [rcx - 16], rsp",
            "lea rsp, [rcx - 16]",
            "mov rax, rdx",
            "mov r8, [rsi + 24]; mov rcx, [rsi + 16]; mov rdx, [rsi + 8]; mov rsi, [rsi]",
            "xor ebp, ebp; xor ebx, ebx; xor r12d, r12d; xor r13d, r13d; xor r14d, r14d; xor r15d, r15d",
            "xor r9d, r9d; xor r10d, r10d",
            "call rax",
            "mov rsp, [rsp]",
            "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
            "ret; .cfi_endproc",
        )
    }
    let (entry, arguments) = routine.parts();
    // SAFETY: the caller's promise.
    unsafe { switch(core::ptr::from_mut(context).cast(), arguments.as_ptr(), entry, stack_top.unwrap_or(0)) }
}

/// Exports `$name`, which saves its caller's registers where the collector can see them and then calls
/// `$target(safepoint, arguments..)`, with at most three arguments. With `preserving`, only `rax` and `r11` change.
macro_rules! safepoint_stub {
    (fn $($signature:tt)*) => {
        safepoint_stub!(@define ["push 0"] ["pop rcx"] $($signature)*);
    };
    (preserving fn $($signature:tt)*) => {
        safepoint_stub!(@define
            ["push rdi; push rsi; push rdx; push rcx; push r8; push r9; push r10"]
            ["pop r10; pop r9; pop r8; pop rcx; pop rdx; pop rsi; pop rdi"]
            $($signature)*);
    };
    (@define [$save:literal] [$restore:literal] $name:ident($($parameter:ty),*) $(-> $result:ty)? = $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($(_: $parameter),*) $(-> $result)? {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
                "mov rbp, rsp; .cfi_def_cfa_register rbp",
                "push rbx; push r12; push r13; push r14; push r15",
                $save,
                "mov r8, rdx; mov rcx, rsi; mov rdx, rdi; mov rdi, rbp; mov rsi, rsp",
                "call {}",
                $restore,
                "leave; .cfi_def_cfa rsp, 8; .cfi_restore rbp",
                "ret; .cfi_endproc",
                sym $target,
            )
        }
        const _: unsafe extern "C" fn($crate::platform::Safepoint, $($parameter),*) $(-> $result)? = $target;
    };
}

/// Exports `$name`, which calls `$target` with the same arguments and changes no general register but `rax` and `r11`.
macro_rules! preserving_stub {
    (fn $name:ident($($parameter:ty),*) = $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($(_: $parameter),*) {
            core::arch::naked_asm!(
                ".cfi_startproc",
                ".irp register, rdi, rsi, rdx, rcx, r8, r9, r10",
                r"push \register; .cfi_adjust_cfa_offset 8",
                ".endr",
                "call {}",
                ".irp register, r10, r9, r8, rcx, rdx, rsi, rdi",
                r"pop \register; .cfi_adjust_cfa_offset -8",
                ".endr",
                "ret; .cfi_endproc",
                sym $target,
            )
        }
        const _: unsafe extern "C" fn($($parameter),*) = $target;
    };
}

/// Exports `$name(context, record)`, which begins the record with its caller's [`CalleeSaved`] registers and goes on to
/// `$target(context, record, its caller's frame pointer)`.
macro_rules! leaving_stub {
    (fn $name:ident($context:ty, $record:ty) = $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(_: $context, _: $record) {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "mov [rsi], rbx; mov [rsi + 8], r12; mov [rsi + 16], r13; mov [rsi + 24], r14; mov [rsi + 32], r15",
                "mov rdx, rbp",
                "jmp {}; .cfi_endproc",
                sym $target,
            )
        }
        const _: unsafe extern "C" fn($context, $record, usize) = $target;
    };
}

/// Exports `$name()`, which goes on to `$target(its caller's frame pointer)`.
macro_rules! entering_stub {
    (fn $name:ident() -> $result:ty = $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name() -> $result {
            core::arch::naked_asm!(".cfi_startproc", "mov rdi, rbp", "jmp {}; .cfi_endproc", sym $target)
        }
        const _: unsafe extern "C" fn(usize) -> $result = $target;
    };
}

pub(crate) use {entering_stub, leaving_stub, preserving_stub, safepoint_stub};

// Rust's precompiled `alloc` names the unwinder, although nothing here ever unwinds. These labels are local to the
// runtime's object, so other code in a program still finds the real one.
#[cfg(all(target_os = "linux", panic = "abort", not(any(test, feature = "hosted"))))]
core::arch::global_asm!(".pushsection .text", "_Unwind_Resume:", "rust_eh_personality:", "ud2", ".popsection");
