//! Compiles on a spare processor what is likely to be called soon.
//!
//! The guesses are a stack. A function's callees go on top, in the order of its code, as soon as it is lowered. So the thread
//! walks the calls depth first, as the program does, and a call that it has missed puts it back on the program's way.

use std::sync::{Condvar, Mutex, PoisonError};

use super::engine::Engine;
use super::log::Reason;
use super::{lock, process};

/// A function is guessed if the calls that lead to it, from one that the program has made, have at least this chance together.
const LEAST_CHANCE: f32 = 0.1;
/// That a method is called, once its class has an object.
const METHOD_CHANCE: f32 = 0.5;
/// After so many guesses with no call for code, they may all have been wrong. The thread then rests until the next call.
const MOST_UNCONFIRMED: usize = 1_000;
/// So many functions share the cost of an object, and of making its pages executable.
const BATCH: usize = 4;

#[derive(Default)]
pub struct Speculation {
    state: Mutex<State>,
    has_work: Condvar,
}

#[derive(Default)]
struct State {
    /// Each with its chance.
    guesses: Vec<(usize, f32)>,
    unconfirmed: usize,
    has_thread: bool,
    is_resting: bool,
}

impl State {
    fn has_work(&self) -> bool {
        !self.guesses.is_empty() && self.unconfirmed < MOST_UNCONFIRMED
    }
}

impl Speculation {
    /// The program has called a function that has no code.
    pub fn note_call(&self) {
        lock(&self.state).unconfirmed = 0;
    }

    /// `chance` is that of their caller.
    pub fn expect(&'static self, engine: &'static Engine, callees: &[(usize, f32)], chance: f32) {
        let guesses = callees.iter().rev().map(|&(callee, share)| (callee, chance * share));
        self.add(engine, guesses.filter(|&(_, chance)| chance >= LEAST_CHANCE));
    }

    pub fn expect_methods(&'static self, engine: &'static Engine, methods: impl Iterator<Item = usize>) {
        self.add(engine, methods.map(|method| (method, METHOD_CHANCE)));
    }

    fn add(&'static self, engine: &'static Engine, guesses: impl Iterator<Item = (usize, f32)>) {
        let mut state = lock(&self.state);
        state.guesses.extend(guesses.filter(|&(function, _)| engine.is_untouched(function)));
        if !state.has_work() {
            return;
        }
        if !std::mem::replace(&mut state.has_thread, true) {
            process::in_background("speculation", move || self.serve(engine));
        } else if std::mem::take(&mut state.is_resting) {
            self.has_work.notify_one();
        }
    }

    fn serve(&self, engine: &'static Engine) {
        loop {
            let must_rest = |state: &mut State| {
                state.is_resting = !state.has_work();
                state.is_resting
            };
            drop(self.has_work.wait_while(lock(&self.state), must_rest).unwrap_or_else(PoisonError::into_inner));
            process::without_fork(|| self.work(engine, BATCH));
        }
    }

    /// Compiles at most so many of the guesses, and says whether there was any.
    pub fn work(&self, engine: &'static Engine, most: usize) -> bool {
        let mut count = 0;
        let next = |_| {
            let mut state = lock(&self.state);
            while count < most && state.has_work() {
                if let Some(guess) = state.guesses.pop().filter(|&(function, _)| engine.take(function)) {
                    (count, state.unconfirmed) = (count + 1, state.unconfirmed + 1);
                    return Some(guess);
                }
            }
            None
        };
        // A failure is reported if the function is ever called.
        let _ = engine.compile(next, Reason::Guessed);
        count > 0
    }
}
