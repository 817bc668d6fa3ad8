//! The traces of a thread's latest exceptions. Recording a frame is a few stores: text is made only for an exception
//! that nothing catches.

use alloc::vec::Vec;
use core::ffi::CStr;
use core::fmt::{self, Write};

use crate::heap::{Roots, Slot};
use crate::trace::{self, INNERMOST, OUTERMOST, Place};

/// How many exceptions can be thrown and handled while another waits to be thrown again with its trace.
const KEPT_TRACES: usize = 8;

/// A function's first line, which its name and its file follow.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Origin(*const u32);

#[derive(Clone, Copy)]
pub struct Entry {
    pub origin: Origin,
    /// Relative to the function's first line.
    pub line: i32,
}

impl Entry {
    fn place(self) -> Place {
        // SAFETY: an origin comes only from compiled code, which points it at constant data of this shape.
        unsafe {
            let function = CStr::from_ptr(self.origin.0.add(1).cast());
            let file = CStr::from_ptr(function.as_ptr().add(function.count_bytes() + 1));
            Place { function, file, line: self.origin.0.read_unaligned().wrapping_add_signed(self.line) }
        }
    }
}

#[derive(Default)]
struct Trace {
    /// A weak handle: null once the exception has died.
    exception: usize,
    /// The innermost frames, then a ring of the outermost.
    entries: Vec<Entry>,
    frame_count: usize,
}

fn position(frame: usize) -> usize {
    if frame < INNERMOST { frame } else { INNERMOST + (frame - INNERMOST) % OUTERMOST }
}

#[derive(Default)]
pub struct ThrowTraces {
    traces: [Trace; KEPT_TRACES],
    newest: usize,
    pub in_flight: usize,
}

impl ThrowTraces {
    pub fn throw(&mut self, exception: usize, entry: Entry) {
        self.newest = (self.newest + 1) % KEPT_TRACES;
        self.in_flight = self.newest;
        let trace = &mut self.traces[self.newest];
        trace.exception = exception;
        trace.entries.clear();
        trace.entries.push(entry);
        trace.frame_count = 1;
    }

    pub fn rethrow(&mut self, exception: usize, entry: Entry) {
        match self.find(exception) {
            Some(index) => self.in_flight = index,
            None => self.throw(exception, entry),
        }
    }

    /// The exception in flight has come out of a call.
    pub fn add(&mut self, entry: Entry) {
        let trace = &mut self.traces[self.in_flight % KEPT_TRACES];
        match trace.entries.get_mut(position(trace.frame_count)) {
            Some(oldest) => *oldest = entry,
            None => trace.entries.push(entry),
        }
        trace.frame_count += 1;
    }

    /// The exception has been copied out of a region.
    pub fn follow(&mut self, old: usize, new: usize) {
        if let Some(index) = self.find(old) {
            self.traces[index].exception = new;
        }
    }

    fn find(&self, exception: usize) -> Option<usize> {
        let mut newest_first = (0..KEPT_TRACES).map(|age| (self.newest + KEPT_TRACES - age) % KEPT_TRACES);
        newest_first.find(|&index| self.traces[index].exception == exception)
    }

    pub fn scan(&mut self, roots: &mut Roots) {
        for trace in &mut self.traces {
            // SAFETY: the field is null or a handle, and is not touched again until the collection is over.
            roots.add_weak(unsafe { Slot::new(&raw mut trace.exception as usize) });
        }
    }

    pub fn write(&self, out: &mut dyn Write, exception: usize) -> fmt::Result {
        let Some(trace) = self.find(exception).map(|index| &self.traces[index]) else { return Ok(()) };
        trace::write_shortened(out, trace.frame_count, |out, frame| trace.entries[position(frame)].place().write(out))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(line: i32) -> Entry {
        let origin = [&100u32.to_ne_bytes()[..], b"f\0a.ant\0"].concat().leak();
        Entry { origin: Origin(origin.as_ptr().cast()), line }
    }

    fn text(traces: &ThrowTraces, exception: usize) -> String {
        let mut text = String::new();
        traces.write(&mut text, exception).unwrap();
        text
    }

    #[test]
    fn a_rethrown_exception_continues_its_own_trace() {
        let mut traces = ThrowTraces::default();
        traces.throw(8, at(1));
        traces.throw(16, at(2));
        traces.rethrow(8, at(3));
        traces.add(at(4));
        assert_eq!(text(&traces, 8), "  at f (a.ant:101)\n  at f (a.ant:104)\n");
        traces.throw(8, at(5));
        assert_eq!(text(&traces, 8), "  at f (a.ant:105)\n");
        traces.rethrow(24, at(6));
        assert_eq!(text(&traces, 24), "  at f (a.ant:106)\n");
    }

    #[test]
    fn a_long_trace_keeps_both_ends() {
        let mut traces = ThrowTraces::default();
        traces.throw(8, at(0));
        (1..101).for_each(|line| traces.add(at(line)));
        let lines =
            |range: std::ops::Range<i32>| range.map(|line| format!("  at f (a.ant:{line})\n")).collect::<String>();
        assert_eq!(text(&traces, 8), format!("{}  ... 61 more\n{}", lines(100..132), lines(193..201)));
    }
}
