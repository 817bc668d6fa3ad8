//! The address of each function: a jump through a word, which leads to the compiler until there is code. And the
//! ways from compiled code into the compiler.

use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering};

use larva_loader::{Image, jumps};

use crate::error::Error;

pub struct Stubs {
    start: usize,
    words: &'static [AtomicUsize],
}

impl Stubs {
    /// The image must never be dropped.
    pub fn new(image: &mut Image, count: usize) -> Result<Self, Error> {
        const WORD: usize = size_of::<usize>();
        // One more, after the others, leads to the compiler.
        let first_word = image.allocate((count + 1) * WORD, WORD)?;
        // SAFETY: the memory is new, aligned and zeroed.
        let words = unsafe { slice::from_raw_parts(first_word as *const AtomicUsize, count + 1) };
        let start = image.add_code("larva stubs", (count + 1) * jumps::BYTES, |start, code| {
            let (stubs, to_compiler) = (code.as_chunks_mut().0, start + count * jumps::BYTES);
            for (number, (stub, word)) in stubs.iter_mut().zip(words).enumerate() {
                let at = start + number * jumps::BYTES;
                *stub = jumps::through_or_to(at, word.as_ptr().addr(), number as u32, to_compiler);
                word.store(at + jumps::SECOND_HALF, Ordering::Relaxed);
            }
        })?;
        words[count].store(first_call as *const () as usize, Ordering::Relaxed);
        Ok(Self { start, words })
    }

    pub fn address(&self, function: usize) -> usize {
        self.start + function * jumps::BYTES
    }

    fn without_code(&self, function: usize) -> usize {
        self.address(function) + jumps::SECOND_HALF
    }

    pub fn code(&self, function: usize) -> Option<usize> {
        Some(self.words[function].load(Ordering::Acquire)).filter(|&code| code != self.without_code(function))
    }

    /// Leaves alone whatever code it has already.
    pub fn offer(&self, function: usize, code: usize) {
        let _ = self.words[function].compare_exchange(
            self.without_code(function),
            code,
            Ordering::Release,
            Ordering::Relaxed,
        );
    }

    /// Calls that have begun go on in the old code, which stays.
    pub fn replace(&self, function: usize, code: usize) {
        self.words[function].store(code, Ordering::Release);
    }
}

/// A stub has pushed its function's number. This gets the code, and goes there with the arguments as they were.
#[unsafe(naked)]
unsafe extern "C" fn first_call() {
    std::arch::naked_asm!(
        ".cfi_startproc; .cfi_def_cfa_offset 16",
        "pop r11; .cfi_def_cfa_offset 8",
        "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
        "mov rbp, rsp; .cfi_def_cfa_register rbp",
        "push rdi; push rsi; push rdx; push rcx; push r8; push r9",
        "sub rsp, 128",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movups [rsp + 16 * \n], xmm\n",
        ".endr",
        "mov rdi, r11",
        "call {}",
        "mov r11, rax",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movups xmm\n, [rsp + 16 * \n]",
        ".endr",
        "add rsp, 128",
        "pop r9; pop r8; pop rcx; pop rdx; pop rsi; pop rdi",
        "pop rbp; .cfi_def_cfa rsp, 8; .cfi_restore rbp",
        "jmp r11; .cfi_endproc",
        sym super::engine::code_for_call,
    )
}

/// Calls [`hot`](super::engine::hot) with its own two arguments, and changes no register. Quick code has no vectors.
#[unsafe(naked)]
pub unsafe extern "C" fn out_of_fuel() {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
        "mov rbp, rsp; .cfi_def_cfa_register rbp",
        "push rax; push rcx; push rdx; push rsi; push rdi; push r8; push r9; push r10; push r11",
        "sub rsp, 264",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
        r"movups [rsp + 16 * \n], xmm\n",
        ".endr",
        "call {}",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
        r"movups xmm\n, [rsp + 16 * \n]",
        ".endr",
        "add rsp, 264",
        "pop r11; pop r10; pop r9; pop r8; pop rdi; pop rsi; pop rdx; pop rcx; pop rax",
        "pop rbp; .cfi_def_cfa rsp, 8; .cfi_restore rbp",
        "ret; .cfi_endproc",
        sym super::engine::hot,
    )
}
