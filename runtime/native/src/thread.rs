//! The state of a running program: what each thread owns, and what all of them share.

use alloc::string::String;
use alloc::vec::Vec;

use crate::code::CodeTables;
use crate::crossings::Segments;
use crate::endings;
use crate::exceptions::ThrowTraces;
use crate::heap::{Failure, Heap, Mutator, RootScan, Roots};
use crate::platform::{Lock, Safepoint};
use crate::services::Buffers;
use crate::stack::FrameIndex;

pub struct Runtime {
    pub code: CodeTables,
    pub global_roots: &'static [usize],
    /// The command line, without the program's name.
    pub words: Vec<&'static [u8]>,
    pub heap: Lock<Heap>,
    pub frames: Lock<FrameIndex>,
}

/// Compiled code holds its address, and sees the context that `mutator` begins with.
#[repr(C)]
pub struct Thread {
    pub mutator: Mutator,
    pub runtime: &'static Runtime,
    pub id: i64,
    pub segments: Segments,
    pub traces: ThrowTraces,
    /// What the last intrinsic that yields text has left for `text.take`.
    pub text: String,
    pub buffers: Buffers,
}

impl Thread {
    pub fn new(runtime: &'static Runtime, id: i64) -> Self {
        let mutator = runtime.heap.lock().new_mutator();
        let (traces, text, buffers) = Default::default();
        Self { mutator, runtime, id, segments: Segments::new(), traces, text, buffers }
    }

    /// Does something to the heap that may collect. A failure ends the program.
    pub fn at_safepoint<T>(
        &mut self,
        safepoint: Safepoint,
        action: impl FnOnce(&mut Heap, &mut Mutator, RootScan) -> Result<T, Failure>,
    ) -> T {
        let Self { mutator, runtime, segments, traces, .. } = self;
        let mut scan = |roots: &mut Roots| {
            let mut frames = runtime.frames.lock();
            segments.all(safepoint).for_each(|segment| frames.scan(segment, roots));
            segments.scan_pins(roots);
            // SAFETY: this is the program's section of global roots.
            unsafe { roots.add_globals(runtime.global_roots) };
            traces.scan(roots);
        };
        let result = action(&mut runtime.heap.lock(), mutator, &mut scan);
        result.unwrap_or_else(|failure| endings::heap_failure(self, safepoint, failure))
    }
}
