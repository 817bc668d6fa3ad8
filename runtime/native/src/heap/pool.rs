//! Passes work from threads that have some to threads that have none, and tells them when all of it is done.

use alloc::vec::Vec;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::platform::{Condition, Lock};

pub struct Pool<T> {
    state: Lock<State<T>>,
    changed: Condition,
    is_hungry: AtomicBool,
}

struct State<T> {
    offers: Vec<T>,
    busy: usize,
    waiting: usize,
}

impl<T> Pool<T> {
    /// One thread has all the work.
    pub fn new() -> Self {
        let state = Lock::new(State { offers: Vec::new(), busy: 1, waiting: 0 });
        Self { state, changed: Condition::new(), is_hungry: AtomicBool::new(false) }
    }

    /// Whether some thread waits that no offer is there for.
    #[inline]
    pub fn is_hungry(&self) -> bool {
        self.is_hungry.load(Relaxed)
    }

    fn publish(&self, state: &State<T>) {
        self.is_hungry.store(state.waiting > state.offers.len(), Relaxed);
    }

    pub fn offer(&self, work: T) {
        let mut state = self.state.lock();
        state.offers.push(work);
        self.publish(&state);
        drop(state);
        self.changed.wake_one();
    }

    /// Waits for work, and gives none once no thread has any. `was_busy` says that this one has just finished some.
    pub fn take(&self, was_busy: bool) -> Option<T> {
        let mut state = self.state.lock();
        state.busy -= usize::from(was_busy);
        while state.offers.is_empty() && state.busy > 0 {
            state.waiting += 1;
            self.publish(&state);
            self.changed.wait(&mut state);
            state.waiting -= 1;
        }
        let work = state.offers.pop();
        state.busy += usize::from(work.is_some());
        self.publish(&state);
        if work.is_none() {
            self.changed.wake_all();
        }
        work
    }
}
