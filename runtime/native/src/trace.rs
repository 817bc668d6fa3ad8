//! The text of a trace: one line a frame, innermost first, with the middle of a long one left out.

use core::ffi::CStr;
use core::fmt::{self, Write};

use crate::code::CodeTables;
use crate::platform::Frame;

/// How many frames are shown from each end.
pub const INNERMOST: usize = 32;
pub const OUTERMOST: usize = 8;

pub struct Place {
    pub function: &'static CStr,
    pub file: &'static CStr,
    /// 0 if unknown.
    pub line: u32,
}

impl Place {
    pub fn write(&self, out: &mut dyn Write) -> fmt::Result {
        write_frame(out, &self.function.to_string_lossy(), &self.file.to_string_lossy(), self.line)
    }
}

pub fn write_frame(out: &mut dyn Write, function: &str, file: &str, line: u32) -> fmt::Result {
    match line {
        0 => writeln!(out, "  at {function} ({file})"),
        line => writeln!(out, "  at {function} ({file}:{line})"),
    }
}

/// Calls `write_frame` with the ascending numbers of those of `count` frames that are shown.
pub fn write_shortened(
    out: &mut dyn Write,
    count: usize,
    mut write_frame: impl FnMut(&mut dyn Write, usize) -> fmt::Result,
) -> fmt::Result {
    let omitted = count.saturating_sub(INNERMOST + OUTERMOST);
    (0..count.min(INNERMOST)).try_for_each(|frame| write_frame(out, frame))?;
    if omitted != 0 {
        writeln!(out, "  ... {omitted} more")?;
    }
    (INNERMOST + omitted..count).try_for_each(|frame| write_frame(out, frame))
}

/// The trace of a stack: the instruction that faulted, if one did, then each call in progress.
pub fn write_stack(
    out: &mut dyn Write,
    code: CodeTables,
    faulted: Option<usize>,
    frames: impl Iterator<Item = Frame> + Clone,
) -> fmt::Result {
    let instructions = faulted.into_iter().chain(frames.map(|frame| frame.call));
    let count = instructions.clone().count();
    let mut numbered = instructions.enumerate();
    write_shortened(out, count, |out, wanted| {
        let Some((_, instruction)) = numbered.find(|&(number, _)| number == wanted) else { return Ok(()) };
        code.places(instruction).try_for_each(|place| place.write(out))
    })
}
