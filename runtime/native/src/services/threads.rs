//! Starting threads and waiting for them.

use alloc::collections::BTreeSet;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Release};

use super::FAILURE;
use super::locks::Deadline;
use crate::platform::{self, Lock, Routine};
use crate::thread::Thread;
use crate::{start, stopping};

/// A thread's stack is this share of the first one's.
const STACK_DIVISOR: usize = 4;

/// The ids of those that were started and have not ended.
static ALIVE: Lock<BTreeSet<i64>> = Lock::new(BTreeSet::new());
static ENDINGS: AtomicU32 = AtomicU32::new(0);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_thread_start(parent: &mut Thread, routine: unsafe extern "C" fn(), word: u64) -> i64 {
    let (runtime, id) = (parent.runtime, parent.runtime.new_id());
    let Some(stack) = start::new_stack(STACK_DIVISOR) else { return FAILURE };
    // If the word is a handle, its object stays in place until the new thread runs.
    let anchor = runtime.heap.lock().anchors.add(word as usize);
    parent.retain(word as usize);
    ALIVE.lock().insert(id);
    let stack_bytes = stack.bytes();
    let work = move || {
        let thread = runtime.attach(Some(id));
        // SAFETY: the context and the stack are this thread's, and the routine takes the word.
        unsafe {
            stopping::run(thread);
            runtime.heap.lock().anchors.free(anchor);
            start::call(&mut *thread, Routine::WithWord(routine, word), Some(&stack));
            (*thread).release(word as usize);
            (*thread).do_chores();
            Thread::leave(thread);
            stack.free();
        }
        end(id);
    };
    if platform::start_thread(stack_bytes, work) {
        return id;
    }
    runtime.heap.lock().anchors.free(anchor);
    parent.release(word as usize);
    end(id);
    FAILURE
}

/// None is alive.
pub(super) fn forget_all() {
    ALIVE.lock().clear();
}

fn end(id: i64) {
    ALIVE.lock().remove(&id);
    ENDINGS.fetch_add(1, Release);
    platform::wake(&ENDINGS, u32::MAX);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_thread_join(_: &mut Thread, id: i64, milliseconds: i64) -> i64 {
    let deadline = Deadline::after(milliseconds);
    loop {
        let endings = ENDINGS.load(Acquire);
        if !ALIVE.lock().contains(&id) {
            return 1;
        } else if !deadline.wait(&ENDINGS, endings) {
            return 0;
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_thread_yield(_: &mut Thread) {
    platform::let_others_run();
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_thread_id(thread: &mut Thread) -> i64 {
    thread.id
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_cpu_count(_: &mut Thread) -> i64 {
    platform::cpu_count()
}
