//! The crossings between compiled code and C, which cut a stack into segments.
//!
//! A segment is the frames from where C called in, or the program began, to the next call of C. One segment runs. Each
//! other of the thread is suspended, and a record in its innermost frame keeps its state. A wait in the runtime suspends
//! the running one in the same way.

use core::mem::MaybeUninit;
use core::{iter, ptr};

use larva_abi::target::Target;

use crate::heap::{Pins, Roots};
use crate::platform::{self, CalleeSaved, Frame, Frames, Safepoint};
use crate::stack::FrameIndex;
use crate::stopping;
use crate::thread::Thread;

/// The base of a segment whose chain of frames ends by itself.
pub const NO_BASE: usize = usize::MAX;

#[derive(Clone, Copy)]
pub struct Segment {
    pub safepoint: Safepoint,
    /// The frame pointer of its outermost frame.
    pub base: usize,
}

impl Segment {
    pub fn frames(self) -> Frames {
        self.safepoint.frames().ending_at(self.base)
    }
}

/// The record of a call of C.
#[repr(C)]
pub struct Suspension {
    /// The stub fills these in.
    registers: CalleeSaved,
    frame_pointer: usize,
    base: usize,

    /// Pins are dropped in the reverse order of their making, which holds only within a segment.
    pins: Pins,
    older: *mut Suspension,
}

const _: () = assert!(size_of::<Suspension>() <= Target::OWN.description().transition_bytes as usize);

impl Suspension {
    fn segment(&self) -> Segment {
        let link = platform::link_of_leaver(self.frame_pointer, &self.registers);
        // SAFETY: the record lies in that frame, which holds no handle of its own and waits for C.
        let safepoint = unsafe { Safepoint::in_frame(link, ptr::from_ref(self).addr()) };
        Segment { safepoint, base: self.base }
    }
}

pub struct Segments {
    /// Of the segment that runs.
    pub base: usize,
    newest_suspended: *mut Suspension,
}

impl Segments {
    pub fn new() -> Self {
        Self { base: NO_BASE, newest_suspended: ptr::null_mut() }
    }

    fn suspended(&self) -> impl Iterator<Item = &Suspension> + Clone {
        // SAFETY: a record is in the list only while its frame waits for C.
        iter::successors(unsafe { self.newest_suspended.as_ref() }, |record| unsafe { record.older.as_ref() })
    }

    pub fn has_suspended(&self) -> bool {
        !self.newest_suspended.is_null()
    }

    pub fn running(&self, safepoint: Safepoint) -> Segment {
        Segment { safepoint, base: self.base }
    }

    pub fn scan_suspended(&self, frames: &mut FrameIndex, roots: &mut Roots) {
        for record in self.suspended() {
            frames.scan(record.segment(), roots);
            record.pins.scan(roots);
        }
    }
}

impl Thread {
    /// Its compiled frames. `innermost` is where its own chain starts, and is ignored if it is stopped.
    pub fn frames(&self, innermost: Frames) -> impl Iterator<Item = Frame> + Clone {
        let running = self.presence.is_running().then(|| innermost.ending_at(self.segments.base));
        running.into_iter().chain(self.segments.suspended().map(|record| record.segment().frames())).flatten()
    }
}

/// Suspends the running segment. The context is a raw pointer, as a collector may use it before this returns.
///
/// # Safety
/// The record lies in the frame, has its registers and is later given to [`resume`].
pub unsafe fn suspend(thread: *mut Thread, record: *mut Suspension, frame_pointer: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        let Thread { mutator, segments, .. } = &mut *thread;
        // Field by field, since copying the registers onto themselves would stall on the stub's stores.
        (*record).frame_pointer = frame_pointer;
        (*record).base = segments.base;

        (&raw mut (*record).pins).write(mutator.take_pins());
        (*record).older = segments.newest_suspended;
        segments.newest_suspended = record;
        stopping::stop(thread);
    }
}

/// # Safety
/// The two were given to [`suspend`] by this thread.
pub unsafe fn resume(thread: *mut Thread, record: *mut Suspension) {
    // SAFETY: the context is ours once it runs, and the record is its newest.
    unsafe {
        stopping::run(thread);
        let Thread { mutator, segments, .. } = &mut *thread;
        let Suspension { base, pins, older, .. } = record.read();
        (segments.newest_suspended, segments.base) = (older, base);
        mutator.restore_pins(pins);
    }
}

/// Waits as a call of C would, so that other threads may collect meanwhile.
///
/// # Safety
/// The context is ours, and a stub has just made the safepoint.
pub unsafe fn while_stopped<T>(thread: *mut Thread, safepoint: Safepoint, action: impl FnOnce() -> T) -> T {
    // It lies under the stub's frame, so the registers that the stub has saved are between the two.
    let mut record = MaybeUninit::<Suspension>::zeroed();
    // SAFETY: the caller's promise.
    unsafe { suspend(thread, record.as_mut_ptr(), safepoint.link()) };
    let result = action();
    // SAFETY: they were given to `suspend`.
    unsafe { resume(thread, record.as_mut_ptr()) };
    result
}
