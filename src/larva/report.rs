//! The lines that say how long a build took.

use std::time::{Duration, Instant};

use larva_lowering::Timings;

/// The phases of one build, and the time since it began.
pub struct Clock {
    pub timings: Timings,
    start: Instant,
}

impl Clock {
    pub fn start() -> Clock {
        Clock { timings: Timings::default(), start: Instant::now() }
    }

    /// `frontend 3 ms, link 2 ms; total 5 ms`
    pub fn summary(&self) -> String {
        let outermost = self.timings.phases().into_iter().filter(|phase| phase.depth == 0);
        let phases: Vec<_> =
            outermost.map(|phase| format!("{} {:.0} ms", phase.name, millis(phase.duration))).collect();
        format!("{}; total {:.0} ms", phases.join(", "), millis(self.start.elapsed()))
    }

    /// A line for every phase, nested ones included.
    pub fn details(&self) -> String {
        let lines = self.timings.phases().into_iter().map(|phase| {
            format!("[timing] {}{}: {:.2} ms\n", "  ".repeat(phase.depth), phase.name, millis(phase.duration))
        });
        lines.collect()
    }
}

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}
