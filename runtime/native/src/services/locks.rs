//! Waiting for a word to change, and the mutexes and conditions by number that are built on it. The System library
//! builds its own, in objects.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicI64, AtomicU32};
use core::time::Duration;

use crate::platform::{self, Lock};
use crate::thread::Thread;

const FREE: u32 = 0;
const HELD: u32 = 1;
const AWAITED: u32 = 2;

/// The state of each mutex, and how often each condition was signalled.
static WORDS: Lock<BTreeMap<i64, Arc<AtomicU32>>> = Lock::new(BTreeMap::new());
static LAST_NUMBER: AtomicI64 = AtomicI64::new(0);

pub(super) fn forget_all() {
    WORDS.lock().clear();
}

static INIT: AtomicU32 = AtomicU32::new(FREE);
// These two change only under that one.
static INIT_HOLDER: AtomicI64 = AtomicI64::new(0);
static INIT_DEPTH: AtomicU32 = AtomicU32::new(0);

pub(super) struct Deadline(Option<Duration>);

impl Deadline {
    /// A negative time never ends.
    pub(super) fn after(milliseconds: i64) -> Self {
        Self(u64::try_from(milliseconds).ok().map(|time| platform::monotonic_time() + Duration::from_millis(time)))
    }

    /// As [`platform::wait`]. It is false if the time was over already.
    pub(super) fn wait(&self, word: &AtomicU32, expected: u32) -> bool {
        let left = self.0.map(|end| end.saturating_sub(platform::monotonic_time()));
        (left != Some(Duration::ZERO)).then(|| platform::wait(word, expected, left)).is_some()
    }
}

fn try_lock(state: &AtomicU32) -> bool {
    state.compare_exchange(FREE, HELD, Acquire, Relaxed).is_ok()
}

fn lock(state: &AtomicU32) {
    if !try_lock(state) {
        while state.swap(AWAITED, Acquire) != FREE {
            platform::wait(state, AWAITED, None);
        }
    }
}

fn unlock(state: &AtomicU32) {
    if state.swap(FREE, Release) == AWAITED {
        platform::wake(state, 1);
    }
}

fn word(number: i64) -> Option<Arc<AtomicU32>> {
    WORDS.lock().get(&number).cloned()
}

fn signal(condition: i64, count: u32) {
    if let Some(signals) = word(condition) {
        signals.fetch_add(1, Release);
        platform::wake(&signals, count);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_atomic_wait_i32(_: &mut Thread, word: &AtomicU32, expected: u32, milliseconds: i64) {
    platform::wait(word, expected, u64::try_from(milliseconds).ok().map(Duration::from_millis));
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_atomic_wake_i32(_: &mut Thread, word: &AtomicU32, count: i32) {
    if count > 0 {
        platform::wake(word, count as u32);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_mutex_new(_: &mut Thread) -> i64 {
    let number = LAST_NUMBER.fetch_add(1, Relaxed) + 1;
    WORDS.lock().insert(number, Arc::default());
    number
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_mutex_lock(_: &mut Thread, mutex: i64) {
    word(mutex).inspect(|state| lock(state));
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_mutex_trylock(_: &mut Thread, mutex: i64) -> i64 {
    word(mutex).is_some_and(|state| try_lock(&state)).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_mutex_unlock(_: &mut Thread, mutex: i64) {
    word(mutex).inspect(|state| unlock(state));
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_mutex_free(_: &mut Thread, mutex: i64) {
    WORDS.lock().remove(&mutex);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_cond_new(thread: &mut Thread) -> i64 {
    larva_mutex_new(thread)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_cond_wait(_: &mut Thread, condition: i64, mutex: i64, milliseconds: i64) -> i64 {
    let Some((signals, state)) = word(condition).zip(word(mutex)) else { return super::FAILURE };
    let (deadline, before) = (Deadline::after(milliseconds), signals.load(Acquire));
    unlock(&state);
    while signals.load(Acquire) == before && deadline.wait(&signals, before) {}
    let is_woken = signals.load(Acquire) != before;
    lock(&state);
    is_woken.into()
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_cond_signal(_: &mut Thread, condition: i64) {
    signal(condition, 1);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_cond_broadcast(_: &mut Thread, condition: i64) {
    signal(condition, u32::MAX);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_cond_free(thread: &mut Thread, condition: i64) {
    larva_mutex_free(thread, condition);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_init_lock(thread: &mut Thread) {
    if INIT_HOLDER.load(Relaxed) != thread.id {
        lock(&INIT);
        INIT_HOLDER.store(thread.id, Relaxed);
    }
    INIT_DEPTH.fetch_add(1, Relaxed);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_init_unlock(thread: &mut Thread) {
    if INIT_HOLDER.load(Relaxed) == thread.id && INIT_DEPTH.fetch_sub(1, Relaxed) == 1 {
        INIT_HOLDER.store(0, Relaxed);
        unlock(&INIT);
    }
}
