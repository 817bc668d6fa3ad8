//! What a build says of how long it took.

use std::time::Duration;

use larva_lowering::{Phase, Timings};
use serde_json::json;

/// `frontend 3 ms, link 2 ms; total 5 ms`
pub fn summary(timings: &Timings) -> String {
    let outermost = timings.phases().into_iter().filter(|phase| phase.depth == 0);
    let phases: Vec<_> = outermost.map(|phase| format!("{} {:.0} ms", phase.name, millis(phase.duration))).collect();
    format!("{}; total {:.0} ms", phases.join(", "), millis(timings.elapsed()))
}

/// A line for every phase, nested ones included.
pub fn details(timings: &Timings) -> String {
    let line = |it: &Phase| format!("[timing] {}{}: {:.2} ms\n", "  ".repeat(it.depth), title(it), millis(it.duration));
    timings.phases().iter().map(line).collect()
}

/// In Chrome's trace event format, which Perfetto opens.
pub fn trace(timings: &Timings) -> String {
    let event = |phase: &Phase| {
        let [start, duration] = [phase.start, phase.duration].map(|time| time.as_nanos() as f64 / 1e3);
        json!({ "name": title(phase), "ph": "X", "pid": 1, "tid": phase.thread + 1, "ts": start, "dur": duration })
    };
    json!({ "traceEvents": timings.phases().iter().map(event).collect::<Vec<_>>() }).to_string()
}

fn title(phase: &Phase) -> String {
    phase.subject.as_ref().map_or_else(|| phase.name.into(), |subject| format!("{} {subject}", phase.name))
}

pub fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}
