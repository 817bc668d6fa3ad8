//! How one thread stops the others for a collection.
//!
//! A thread either *runs*, and may touch the heap, or is *stopped*, with all its frames on record. It stops by itself
//! whenever it calls C or waits, and when it finds its poll word set. The collector sets every poll word, and waits only
//! for those that run. Each side writes its own word before it reads the other's, so one of them always gives way.

use core::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU32, compiler_fence, fence};
use core::time::Duration;

use crate::platform;
use crate::thread::Thread;

const STOPPED: u32 = 0;
const RUNNING: u32 = 1;
const ASKED: u32 = 1;
/// Stopping takes no fence, so a thread may miss that it is waited for. The collector then looks again this soon.
const PATIENCE: Duration = Duration::from_micros(200);

#[derive(Default)]
pub struct Presence(AtomicU32);

impl Presence {
    pub fn is_running(&self) -> bool {
        self.0.load(Relaxed) == RUNNING
    }
}

/// Whether it runs, and the half of its poll word that is ever set.
///
/// # Safety
/// It is a context.
unsafe fn words<'a>(thread: *mut Thread) -> (&'a AtomicU32, &'a AtomicU32) {
    // SAFETY: no context is freed, and the runtime touches these words only as atomics.
    unsafe { (&(*thread).presence.0, AtomicU32::from_ptr((&raw mut (*thread).mutator.context.poll).cast())) }
}

#[inline]
pub fn is_asked(thread: &mut Thread) -> bool {
    // SAFETY: it is a context.
    unsafe { words(thread) }.1.load(Relaxed) == ASKED
}

/// # Safety
/// The context is ours, and all its frames are on record.
#[inline]
pub unsafe fn stop(thread: *mut Thread) {
    // SAFETY: the caller's promise.
    let (presence, poll) = unsafe { words(thread) };
    presence.store(STOPPED, Release);
    if poll.load(Relaxed) == ASKED {
        platform::wake(presence, 1);
    }
}

/// Waits for a collection that is under way.
///
/// # Safety
/// The context is ours, and stopped.
#[inline]
pub unsafe fn run(thread: *mut Thread) {
    // SAFETY: the caller's promise.
    let (presence, poll) = unsafe { words(thread) };
    if platform::is_alone() {
        presence.store(RUNNING, Relaxed);
        return compiler_fence(SeqCst);
    }
    loop {
        presence.store(RUNNING, SeqCst);
        if poll.load(SeqCst) != ASKED {
            return;
        }
        // SAFETY: it has touched nothing since it was stopped.
        unsafe { stop(thread) };
        platform::wait_while(poll, ASKED, None);
    }
}

/// # Safety
/// They are contexts of other threads, which nothing else is stopping.
pub unsafe fn with_all_stopped<T>(threads: impl Iterator<Item = *mut Thread> + Clone, action: impl FnOnce() -> T) -> T {
    // SAFETY: the caller's promise.
    let all = threads.map(|thread| unsafe { words(thread) });
    all.clone().for_each(|(_, poll)| poll.store(ASKED, Relaxed));
    fence(SeqCst);
    all.clone().for_each(|(presence, _)| platform::wait_while(presence, RUNNING, Some(PATIENCE)));
    let result = action();
    all.clone().for_each(|(_, poll)| poll.store(0, Release));
    all.for_each(|(_, poll)| platform::wake(poll, 1));
    result
}
