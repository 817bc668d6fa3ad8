//! The text of a trace: one line a frame, innermost first, with the middle of a long one left out.

use core::ffi::CStr;
use core::fmt::{self, Write};

use crate::code::CodeTables;
use crate::platform::Frame;

/// How many frames are shown from each end.
pub const INNERMOST: usize = 32;
pub const OUTERMOST: usize = 8;
/// Of [`Depths`], which lies on a signal handler's stack.
const KNOWN_DEPTHS: usize = 1024;
const MOST_PROBES: usize = 32;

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
    let mut depths = Depths { code, known: [(0, 0); KNOWN_DEPTHS] };
    let count = instructions.clone().map(|instruction| depths.of(instruction)).sum();
    let mut numbered = instructions.scan(0, |next, instruction| {
        let first = *next;
        *next += depths.of(instruction);
        Some((first..*next, instruction))
    });
    let (mut numbers, mut instruction) = (0..0, 0);
    write_shortened(out, count, |out, wanted| {
        if !numbers.contains(&wanted) {
            (numbers, instruction) = numbered.find(|(numbers, _)| numbers.contains(&wanted)).unwrap_or_default();
        }
        code.places(instruction).nth(wanted - numbers.start).map_or(Ok(()), |place| place.write(out))
    })
}

/// How many frames of the source each instruction stands for, so that a trace is the same whatever was inlined. Finding
/// that out is too slow to do for each of millions of frames.
struct Depths {
    code: CodeTables,
    known: [(usize, usize); KNOWN_DEPTHS],
}

impl Depths {
    /// Once its places in the table are taken, an instruction counts as one frame.
    fn of(&mut self, instruction: usize) -> usize {
        let home = instruction.wrapping_mul(0x9E37_79B9_7F4A_7C15_u64 as usize) >> (usize::BITS - KNOWN_DEPTHS.ilog2());
        for place in (home..home + MOST_PROBES).map(|place| place % KNOWN_DEPTHS) {
            let (known, depth) = &mut self.known[place];
            if *known == 0 {
                (*known, *depth) = (instruction, self.code.places(instruction).count());
            }
            if *known == instruction {
                return *depth;
            }
        }
        1
    }
}
