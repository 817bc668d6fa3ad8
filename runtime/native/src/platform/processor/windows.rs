//! x86-64 with the Windows convention: the stubs between compiled code and the runtime. They do what those of
//! `system_v.rs` do.

use core::arch::naked_asm;
use core::ffi::c_void;

use super::Routine;
use super::system::unwinding;

/// Seven general registers and a word of padding, then ten vectors.
pub const SAVED_REGISTER_BYTES: usize = 224;
pub const BYTES_ABOVE_LINK: usize = 0;

/// The address that the stub returns to. Then `rbx`, `rsi`, `rdi` and `r12` to `r15`, and `xmm6` to `xmm15`, where an optimizer
/// may keep pointers too.
pub type CalleeSaved = [usize; 28];

/// LLVM's frame pointers point into the middle of their frames.
pub fn link_of(pointer: usize, instruction: usize) -> Option<usize> {
    Some(pointer + unwinding::distance_to_link(instruction)?)
}

/// A record that no stub has filled in is that of a stub's own frame.
pub fn link_of_leaver(pointer: usize, &[return_address, ..]: &CalleeSaved) -> usize {
    if return_address == 0 { pointer } else { link_of(pointer, return_address - 1).expect("it is compiled code") }
}

/// An exception that leaves the routine returns from it. The system has made the thread's stack large enough.
///
/// # Safety
/// The routine has that signature.
pub unsafe fn call_on_stack<T>(context: &mut T, routine: Routine, _: Option<usize>) -> u64 {
    #[unsafe(naked)]
    unsafe extern "C" fn enter(_: *mut c_void, _: *const u64, _: unsafe extern "C" fn()) -> u64 {
        naked_asm!(
            ".seh_proc {own}",
            ".seh_handler {handler}, @except",
            ".irp register, rbp, rbx, rsi, rdi, r12, r13, r14, r15",
            r"push \register; .seh_pushreg \register",
            ".endr",
            "sub rsp, 40; .seh_stackalloc 40",
            ".seh_endprologue",
            ".irp register, ebp, ebx, esi, edi, r12d, r13d, r14d, r15d",
            r"xor \register, \register",
            ".endr",
            "mov rax, [rdx + 24]; mov [rsp + 32], rax",
            "mov rax, r8",
            "mov r9, [rdx + 16]; mov r8, [rdx + 8]; mov rdx, [rdx]",
            // The unwinder would take a call that an epilogue follows for part of that.
            "call rax; nop",
            "add rsp, 40",
            "pop r15; pop r14; pop r13; pop r12; pop rdi; pop rsi; pop rbx; pop rbp",
            "ret; .seh_endproc",
            own = sym enter,
            handler = sym unwinding::return_from_call,
        )
    }
    let (entry, arguments) = routine.parts();
    // SAFETY: the caller's promise.
    unsafe { enter(core::ptr::from_mut(context).cast(), arguments.as_ptr(), entry) }
}

/// See [`larva_abi::unwinding::PROBE_SYMBOL`]. It leaves the stack pointer alone, so an overflow in it can be unwound.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn larva_probe_stack() {
    naked_asm!(
        "lea r11, [rsp + 8]; mov r10, r11; sub r10, rax",
        "2: sub r11, 4096; cmp r11, r10; cmovb r11, r10",
        "test [r11], al",
        "cmp r11, r10; jne 2b",
        "ret",
    )
}

macro_rules! safepoint_stub {
    ($(preserving)? fn $name:ident($($parameter:ty),*) $(-> $result:ty)? = $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($(_: $parameter),*) $(-> $result)? {
            core::arch::naked_asm!(
                ".seh_proc {own}",
                "push rbp; .seh_pushreg rbp",
                "mov rbp, rsp; .seh_setframe rbp, 0",
                ".seh_endprologue",
                "push rbx; push rsi; push rdi; push r12; push r13; push r14; push r15; push 0",
                ".irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                r"sub rsp, 16; movaps [rsp], xmm\number",
                ".endr",
                // A value of two words goes by its address.
                "push rsp; push rbp",
                "mov r9, r8; mov r8, rdx; mov rdx, rcx; mov rcx, rsp",
                "sub rsp, 32",
                "call {target}; nop",
                "lea rsp, [rbp]; pop rbp",
                "ret; .seh_endproc",
                own = sym $name,
                target = sym $target,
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
            core::arch::naked_asm!("jmp {}", sym $target)
        }
        const _: unsafe extern "C" fn($($parameter),*) = $target;
    };
}

macro_rules! leaving_stub {
    (fn $name:ident($context:ty, $record:ty) = $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(_: $context, _: $record) {
            core::arch::naked_asm!(
                "mov rax, [rsp]; mov [rdx], rax",
                "mov [rdx + 8], rbx; mov [rdx + 16], rsi; mov [rdx + 24], rdi",
                "mov [rdx + 32], r12; mov [rdx + 40], r13; mov [rdx + 48], r14; mov [rdx + 56], r15",
                ".irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                r"movups [rdx + 16 * \number - 32], xmm\number",
                ".endr",
                "mov r8, rbp",
                "jmp {}",
                sym $target,
            )
        }
        const _: unsafe extern "C" fn($context, $record, usize) = $target;
    };
}

macro_rules! entering_stub {
    (fn $name:ident() -> $result:ty = $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name() -> $result {
            core::arch::naked_asm!("mov rcx, rbp", "jmp {}", sym $target)
        }
        const _: unsafe extern "C" fn(usize) -> $result = $target;
    };
}

pub(crate) use {entering_stub, leaving_stub, preserving_stub, safepoint_stub};
