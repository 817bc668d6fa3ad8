//! The chain of frames. A frame's *link* is where it has saved its caller's frame pointer, just under its return address.

use core::ops::Range;

use super::processor::{self, BYTES_ABOVE_LINK, SAVED_REGISTER_BYTES};

const LINK_BYTES: usize = 2 * size_of::<usize>();

/// Where a thread has stopped: in a stub, or in a function that calls C.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Safepoint {
    link: usize,
    stack_pointer: usize,
}

impl Safepoint {
    /// # Safety
    /// The frame with this link is in a call, and what its caller left in registers lies between the two addresses.
    pub unsafe fn in_frame(link: usize, lowest_word: usize) -> Self {
        Self { link, stack_pointer: lowest_word }
    }

    pub fn link(self) -> usize {
        self.link
    }

    /// The registers that the stub's caller expects to find unchanged.
    pub fn saved_registers(self) -> Range<usize> {
        self.stack_pointer..self.link
    }

    /// From the stub's caller to the entry.
    pub fn frames(self) -> Frames {
        // SAFETY: the promise made to `in_frame`, or a stub's own.
        unsafe { Frames::above(self.link, usize::MAX) }
    }
}

/// A function in the middle of a call.
#[derive(Clone, Copy)]
pub struct Frame {
    /// An address within the call instruction.
    pub call: usize,
    pub pointer: usize,
    lowest_word: usize,
    link: usize,
}

impl Frame {
    pub fn words(self) -> Range<usize> {
        self.lowest_word..self.link + BYTES_ABOVE_LINK
    }

    /// Covers the registers that it has saved for its caller.
    pub fn saved_registers(self) -> Range<usize> {
        self.lowest_word.max(self.link - SAVED_REGISTER_BYTES)..self.link + BYTES_ABOVE_LINK
    }
}

/// It ends at the null frame pointer that [`call_on_stack`](super::call_on_stack) leaves.
#[derive(Clone, Default)]
pub struct Frames {
    /// These are the next frame's.
    pointer: usize,
    return_address: usize,
    lowest_word: usize,
    highest_pointer: usize,
}

impl Frames {
    /// # Safety
    /// The link is null or readable, as is the stack from there to the end of the frame with the highest pointer.
    unsafe fn above(link: usize, highest_pointer: usize) -> Self {
        if link == 0 {
            return Self::default();
        }
        // SAFETY: the caller's promise.
        let [pointer, return_address] = unsafe { (link as *const [usize; 2]).read_unaligned() };
        Self { pointer, return_address, lowest_word: link + LINK_BYTES, highest_pointer }
    }

    /// Makes the frame with this pointer the last.
    pub fn ending_at(self, base: usize) -> Self {
        Self { highest_pointer: self.highest_pointer.min(base), ..self }
    }

    /// The callers of interrupted code, whose frame pointer may hold anything. The walk never leaves the stack.
    ///
    /// # Safety
    /// The stack is readable.
    #[cfg(unix)]
    pub(super) unsafe fn after_signal(link: usize, stack: Range<usize>) -> Self {
        let last = stack.end - LINK_BYTES;
        // SAFETY: the caller's promise.
        unsafe { Self::above(if (stack.start..last).contains(&link) { link } else { 0 }, last) }
    }

    /// From the frame that has these registers.
    ///
    /// # Safety
    /// The rest of the stack is readable.
    #[cfg(windows)]
    pub(super) unsafe fn from_registers(pointer: usize, return_address: usize, stack: Range<usize>) -> Self {
        Self { pointer, return_address, lowest_word: stack.start, highest_pointer: stack.end - LINK_BYTES }
    }
}

impl Iterator for Frames {
    type Item = Frame;

    fn next(&mut self) -> Option<Frame> {
        let Self { pointer, return_address, lowest_word, highest_pointer } = *self;
        if pointer == 0 || !(lowest_word..=highest_pointer).contains(&pointer) {
            return None;
        }
        let call = return_address.wrapping_sub(1);
        let link = processor::link_of(pointer, call)?;
        // SAFETY: the frame was checked to lie in the stack.
        *self = unsafe { Self::above(link, highest_pointer) };
        Some(Frame { call, pointer, lowest_word, link })
    }
}
