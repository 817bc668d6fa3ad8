//! How long each phase of a build took, and how far the build has come.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use larva_ir::Fault;

#[derive(Clone, Debug)]
pub struct Phase {
    pub name: &'static str,
    /// Which of several like it this is.
    pub subject: Option<String>,
    /// How many phases enclose it.
    pub depth: usize,
    /// Its number in its pool, from 1, or 0.
    pub thread: usize,
    /// Since the build began.
    pub start: Duration,
    pub duration: Duration,
}

/// Records phases that run one after another, or one inside another. A panic in one gets its name.
pub struct Timings {
    began: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    phases: Vec<Phase>,
    depth: usize,
    progress: Progress,
}

/// The outermost phase, and how many of its jobs are done.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub phase: &'static str,
    pub done: usize,
    pub total: usize,
}

impl Default for Timings {
    fn default() -> Self {
        Self { began: Instant::now(), state: Mutex::default() }
    }
}

impl Timings {
    pub fn time<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let (start, thread) = (self.elapsed(), rayon::current_thread_index().map_or(0, |index| index + 1));
        let index = {
            let mut state = self.state();
            let depth = state.depth;
            if depth == 0 {
                state.progress = Progress { phase: name, ..Progress::default() };
            }
            state.depth += 1;
            state.phases.push(Phase { name, subject: None, depth, thread, start, duration: Duration::ZERO });
            state.phases.len() - 1
        };
        let result = Fault::in_pass(name, work);
        let mut state = self.state();
        state.phases[index].duration = self.elapsed() - start;
        state.depth -= 1;
        result
    }

    /// Announces so many more [jobs](Self::job).
    pub fn expect(&self, jobs: usize) {
        self.state().progress.total += jobs;
    }

    /// A phase that may run beside others. Those inside it go to the timings that `work` is given.
    pub fn job<T>(&self, name: &'static str, subject: &str, work: impl FnOnce(&Self) -> T) -> T {
        let own = Self { began: self.began, state: Mutex::default() };
        let result = own.time(name, || work(&own));
        let mut phases = std::mem::take(&mut own.state().phases);
        phases[0].subject = Some(subject.into());
        let mut state = self.state();
        phases.iter_mut().for_each(|phase| phase.depth += state.depth);
        state.phases.append(&mut phases);
        state.progress.done += 1;
        result
    }

    /// Each comes before those inside it.
    pub fn phases(&self) -> Vec<Phase> {
        self.state().phases.clone()
    }

    pub fn progress(&self) -> Progress {
        self.state().progress
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
