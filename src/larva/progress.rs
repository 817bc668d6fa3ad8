//! A line on the terminal that says how far a long build has come.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use larva_lowering::{Progress, Timings};

const SILENCE: Duration = Duration::from_secs(1);
const PERIOD: Duration = Duration::from_millis(100);

static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Shows the line while `work` runs, if that takes long and standard error is a terminal. It is gone afterwards.
pub fn during<T>(timings: &Timings, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    thread::scope(|scope| {
        let (_is_working, ended) = mpsc::channel::<()>();
        let show = move || {
            let mut pause = SILENCE;
            while ended.recv_timeout(std::mem::replace(&mut pause, PERIOD)) == Err(RecvTimeoutError::Timeout) {
                let Progress { phase, done, total } = timings.progress();
                let text = if done < total { format!("{phase}, {done} of {total}") } else { phase.into() };
                let text = format!("building: {text} ({:.1} s)", timings.elapsed().as_secs_f64());
                with_line(|line| line.get_or_insert_with(new_line).set_message(text));
            }
            with_line(|line| line.take().iter().for_each(ProgressBar::finish_and_clear));
        };
        // The build can do without it.
        let _ = thread::Builder::new().spawn_scoped(scope, show);
        work()
    })
}

/// Takes the line away while `print` writes.
pub fn aside(print: impl FnOnce()) {
    with_line(|line| match line {
        Some(line) => line.suspend(print),
        None => print(),
    });
}

fn with_line(work: impl FnOnce(&mut Option<ProgressBar>)) {
    work(&mut SHOWN.lock().unwrap_or_else(PoisonError::into_inner));
}

fn new_line() -> ProgressBar {
    ProgressBar::no_length().with_style(ProgressStyle::with_template("{msg}").expect("it is a template"))
}
