//! How long each phase of a build took.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use larva_ir::Fault;

#[derive(Clone, Copy, Debug)]
pub struct Phase {
    pub name: &'static str,
    /// How many phases enclose it.
    pub depth: usize,
    pub duration: Duration,
}

/// Records phases that run one after another, or one inside another. A panic in one gets its name.
#[derive(Default)]
pub struct Timings {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    phases: Vec<Phase>,
    depth: usize,
}

impl Timings {
    pub fn time<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let index = {
            let mut state = self.state();
            let depth = state.depth;
            state.depth += 1;
            state.phases.push(Phase { name, depth, duration: Duration::ZERO });
            state.phases.len() - 1
        };
        let start = Instant::now();
        let result = Fault::in_pass(name, work);
        let mut state = self.state();
        state.phases[index].duration = start.elapsed();
        state.depth -= 1;
        result
    }

    /// In the order in which they began.
    pub fn phases(&self) -> Vec<Phase> {
        self.state().phases.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
