//! x86-64 with the System V convention: the stubs between compiled code and the runtime, and the chain of frames.

use core::arch::naked_asm;
use core::arch::x86_64::{__m128i, _MM_HINT_T0, _mm_prefetch};
use core::ffi::c_void;
use core::ops::Range;

use larva_abi::entry::MAX_ARGUMENTS;

/// The saved frame pointer and the return address.
const LINK_BYTES: usize = 16;
/// Both code generators save up to five registers just under the frame pointer, and Cranelift pads them to 16 bytes.
const SAVED_REGISTER_BYTES: usize = 48;

/// `rbx` and `r12` to `r15`.
pub type CalleeSaved = [usize; 5];

/// Where a thread has stopped: in a stub, or in a function that calls C.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Safepoint {
    frame_pointer: usize,
    stack_pointer: usize,
}

impl Safepoint {
    /// # Safety
    /// The frame is in a call, and what its caller left in registers lies between the two addresses.
    pub unsafe fn in_frame(frame_pointer: usize, lowest_word: usize) -> Self {
        Self { frame_pointer, stack_pointer: lowest_word }
    }

    pub fn frame_pointer(self) -> usize {
        self.frame_pointer
    }

    /// The registers that the stub's caller expects to find unchanged.
    pub fn saved_registers(self) -> Range<usize> {
        self.stack_pointer..self.frame_pointer
    }

    /// From the stub's caller to the entry.
    pub fn frames(self) -> Frames {
        Frames { link: self.frame_pointer, stack_top: usize::MAX }
    }
}

/// A function in the middle of a call.
#[derive(Clone, Copy)]
pub struct Frame {
    /// An address within the call instruction.
    pub call: usize,
    pub pointer: usize,
    lowest_word: usize,
}

impl Frame {
    pub fn words(self) -> Range<usize> {
        self.lowest_word..self.pointer
    }

    /// Covers the registers that it has saved for its caller.
    pub fn saved_registers(self) -> Range<usize> {
        self.lowest_word.max(self.pointer - SAVED_REGISTER_BYTES)..self.pointer
    }
}

/// The chain of frame pointers, which ends at the null one that [`call_on_stack`] leaves.
#[derive(Clone)]
pub struct Frames {
    link: usize,
    stack_top: usize,
}

impl Frames {
    /// Makes the frame with this pointer the last.
    pub fn ending_at(self, base: usize) -> Self {
        Self { stack_top: self.stack_top.min(base.saturating_add(LINK_BYTES)), ..self }
    }

    /// The callers of interrupted code, whose `rbp` may hold anything. The walk never leaves the stack.
    ///
    /// # Safety
    /// The stack is readable.
    pub(super) unsafe fn after_signal(registers: &libc::mcontext_t, stack: Range<usize>) -> (usize, Self) {
        let link = registers.gregs[libc::REG_RBP as usize] as usize;
        let link = if (stack.start..stack.end - LINK_BYTES).contains(&link) { link } else { 0 };
        (registers.gregs[libc::REG_RIP as usize] as usize, Self { link, stack_top: stack.end })
    }
}

impl Iterator for Frames {
    type Item = Frame;

    fn next(&mut self) -> Option<Frame> {
        if self.link == 0 {
            return None;
        }
        // SAFETY: the link is a stub's frame, or was checked to lie in the stack.
        let [pointer, return_address] = unsafe { (self.link as *const [usize; 2]).read_unaligned() };
        let lowest_word = self.link + LINK_BYTES;
        let is_in_stack = (lowest_word..=self.stack_top - LINK_BYTES).contains(&pointer);
        self.link = if is_in_stack { pointer } else { 0 };
        is_in_stack.then_some(Frame { call: return_address.wrapping_sub(1), pointer, lowest_word })
    }
}

/// Calls `entry(context, arguments..)` on another stack, or on this one. The registers are cleared first, so that none
/// pins anything.
///
/// # Safety
/// The entry has that signature, and the stack is unused and 16-aligned.
pub unsafe fn call_on_stack<T>(
    context: &mut T,
    arguments: &[u64; MAX_ARGUMENTS],
    entry: unsafe extern "C" fn(),
    stack_top: Option<usize>,
) -> u64 {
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

/// `memmove` of whole, aligned words, none of which is ever half written. A null source gives zeros.
///
/// # Safety
/// Both ranges are mapped.
pub unsafe fn copy_words(target: *mut u64, source: *const u64, count: usize) {
    /// The processor moves each word of it whole, as none lies across two lines of the cache.
    #[derive(Clone, Copy)]
    #[repr(C, packed(8))]
    struct Pair(__m128i);
    // SAFETY: the caller's promise. The accesses are volatile, or they would become a call of `memmove`.
    unsafe {
        let pair = |index: usize| {
            target.add(index).cast::<Pair>().write_volatile(source.add(index).cast::<Pair>().read_volatile())
        };
        let last =
            || (count % 2 == 1).then(|| target.add(count - 1).write_volatile(source.add(count - 1).read_volatile()));
        if source.is_null() {
            (0..count).for_each(|index| target.add(index).write_volatile(0));
        } else if target.cast_const() <= source {
            (0..count / 2).for_each(|index| pair(2 * index));
            last();
        } else {
            last();
            (0..count / 2).rev().for_each(|index| pair(2 * index));
        }
    }
}

/// Without valgrind it does nothing, and gives 0.
pub(super) fn valgrind_request(words: [usize; 6]) -> usize {
    let mut answer = 0;
    // SAFETY: the rotations add up to two whole turns, and valgrind only reads the words.
    unsafe {
        core::arch::asm!(
            "rol rdi, 3; rol rdi, 13; rol rdi, 61; rol rdi, 51; xchg rbx, rbx",
            in("rax") words.as_ptr(), inout("rdx") answer, options(nostack),
        );
    }
    answer
}

#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults, and every x86-64 processor has it.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}

// Rust's precompiled `alloc` names the unwinder, although nothing here ever unwinds. These labels are local to the
// runtime's object, so other code in a program still finds the real one.
#[cfg(all(panic = "abort", not(any(test, feature = "hosted"))))]
core::arch::global_asm!(".pushsection .text", "_Unwind_Resume:", "rust_eh_personality:", "ud2", ".popsection");
