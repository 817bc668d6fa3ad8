//! What `LARVA_TIMINGS` says of a lazy run, when the program ends.

use std::fmt::Write;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use larva_lowering::Timings;
use larva_lowering::lazy::{Lazy, Wish};

use super::{lock, process};
use crate::report::millis;
use crate::{output, plan};

/// Why code was loaded, which also tells its tier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Called,
    Guessed,
    Hot,
    Cached,
}

impl Reason {
    const ALL: [Self; 4] = [Self::Called, Self::Guessed, Self::Hot, Self::Cached];

    fn text(self) -> &'static str {
        ["cranelift, at the call", "cranelift, ahead", "llvm", "llvm, from the cache"][self as usize]
    }
}

pub struct Log {
    /// When the command's work began.
    began: Instant,
    entries: Option<Mutex<Entries>>,
}

#[derive(Default)]
struct Entries {
    /// Each with its start and its length.
    loads: Vec<(Duration, Duration, Reason, Vec<Wish>)>,
    start: Duration,
    waits: usize,
    waited: Duration,
}

impl Log {
    pub fn new(timings: &Timings) -> Self {
        Self {
            began: Instant::now() - timings.elapsed(),
            entries: plan::is_switched_on("LARVA_TIMINGS").then(Mutex::default),
        }
    }

    pub fn is_kept(&self) -> bool {
        self.entries.is_some()
    }

    fn write(&self, change: impl FnOnce(&mut Entries)) {
        if let Some(entries) = self.entries.as_ref().filter(|_| !process::is_forked()) {
            change(&mut lock(entries));
        }
    }

    pub fn note_start(&self) {
        self.write(|entries| entries.start = self.began.elapsed());
    }

    /// The work began then, and has just ended.
    pub fn note(&self, began: Instant, reason: Reason, code: impl Iterator<Item = Wish>) {
        self.write(|entries| entries.loads.push((began - self.began, began.elapsed(), reason, code.collect())));
    }

    pub fn note_quick(&self, began: Instant, reason: Reason, functions: Vec<usize>) {
        if !functions.is_empty() {
            self.note(began, reason, functions.into_iter().map(|function| Wish { function, probe: 0 }));
        }
    }

    /// A thread of the program stands still meanwhile.
    pub fn waiting<T>(&self, work: impl FnOnce() -> T) -> T {
        let (began, result) = (Instant::now(), work());
        self.write(|entries| (entries.waits, entries.waited) = (entries.waits + 1, entries.waited + began.elapsed()));
        result
    }

    pub fn print(&self, lazy: &Lazy<'_>) {
        let name = |&Wish { function, probe }: &Wish| match probe {
            0 => lazy.name(function).to_owned(),
            _ => format!("loop {probe} of {}", lazy.name(function)),
        };
        self.write(|Entries { loads, start, waits, waited }| {
            let (mut text, end) = (String::new(), self.began.elapsed());
            loads.sort_by_key(|&(start, ..)| start);
            for (start, length, reason, code) in &*loads {
                let (start, length, names) = (millis(*start), millis(*length), Vec::from_iter(code.iter().map(name)));
                let _ = writeln!(
                    text,
                    "[timing] at {start:.2} ms, {} ({length:.2} ms): {}",
                    reason.text(),
                    names.join(", ")
                );
            }
            for reason in Reason::ALL {
                let own = || loads.iter().filter(|load| load.2 == reason);
                let (count, time) = (own().map(|load| load.3.len()).sum::<usize>(), own().map(|load| load.1).sum());
                let _ = writeln!(text, "[timing] {}: {count} in {:.2} ms", reason.text(), millis(time));
            }
            let _ = writeln!(text, "[timing] program: from {:.2} ms to {:.2} ms", millis(*start), millis(end));
            let _ = writeln!(text, "[timing] waited for code: {:.2} ms, in {waits} stops", millis(*waited));
            output::print_to_stderr(&text);
        });
    }
}
