//! Finds the roots in a thread's stack, whose frames may be precise, conservative or both.
//!
//! On a stack of precise frames only borrows pin, so objects move and dead ones die.

use alloc::vec::Vec;
use core::ops::Range;

use larva_abi::code_table::NONE;
use larva_abi::stack_map::{self, Root, RootKind};

use crate::code::{self, CodeTables};
use crate::endings;
use crate::heap::{Roots, Slot};
use crate::platform::Safepoint;

const CACHE_ENTRIES: usize = 64;

struct FrameShape {
    code: Range<usize>,
    /// `None` for a conservative frame.
    roots: Option<Vec<Root>>,
}

/// The shape of each function's frame, by address. It is built at the first collection.
pub struct FrameIndex {
    code: CodeTables,
    shapes: Vec<FrameShape>,
    /// Guesses at the index of a call's function: a deep stack repeats a few calls.
    cache: [u32; CACHE_ENTRIES],
}

impl FrameIndex {
    pub fn new(code: CodeTables) -> Self {
        Self { code, shapes: Vec::new(), cache: [0; CACHE_ENTRIES] }
    }

    pub fn scan(&mut self, safepoint: Safepoint, roots: &mut Roots) {
        if self.shapes.is_empty() {
            self.build();
        }
        // A conservative frame's handles may be in any register, and so wherever a younger frame has saved one.
        let mut unscanned_callees = safepoint.frames();
        let mut unscanned_count = 0;
        let mut has_conservative_frame = false;
        let mut callee_is_conservative = false;
        for frame in safepoint.frames() {
            roots.frame_count += 1;
            let precise_roots = self.precise_roots(frame.call);
            // A conservative callee may keep a handle where it was passed: among its caller's outgoing arguments.
            if precise_roots.is_none() || callee_is_conservative {
                add_words(frame.words(), roots);
            }
            callee_is_conservative = precise_roots.is_none();
            match precise_roots {
                Some(precise_roots) => {
                    add_slots(frame.pointer, precise_roots, roots);
                    unscanned_count += 1;
                }
                None => {
                    for callee in unscanned_callees.by_ref().take(unscanned_count) {
                        add_words(callee.saved_registers(), roots);
                    }
                    unscanned_callees.next();
                    unscanned_count = 0;
                    has_conservative_frame = true;
                }
            }
        }
        if has_conservative_frame {
            add_words(safepoint.saved_registers(), roots);
        }
    }

    fn build(&mut self) {
        for table in self.code.tables() {
            let maps = if table.stack_map.is_empty() { Some(Vec::new()) } else { stack_map::decode(table.stack_map) };
            let maps = maps.unwrap_or_else(|| endings::internal_error(format_args!("a stack map cannot be read")));
            self.shapes.extend(table.functions.iter().map(|function| FrameShape {
                code: code::extent(function),
                roots: (function.is_precise != 0).then(|| match function.stack_map_index {
                    NONE => Vec::new(),
                    index => maps[index as usize].1.clone(),
                }),
            }));
        }
        self.shapes.sort_unstable_by_key(|shape| (shape.code.start, shape.code.end));
    }

    /// `None` for conservative code, and for code that no table describes.
    fn precise_roots(&mut self, call: usize) -> Option<&[Root]> {
        let guess = &mut self.cache[call % CACHE_ENTRIES];
        if !self.shapes.get(*guess as usize)?.code.contains(&call) {
            *guess = self.shapes.partition_point(|shape| shape.code.start <= call).checked_sub(1)? as u32;
        }
        let shape = &self.shapes[*guess as usize];
        shape.roots.as_deref().filter(|_| shape.code.contains(&call))
    }
}

fn add_slots(frame_pointer: usize, slots: &[Root], roots: &mut Roots) {
    for root in slots {
        // SAFETY: the stack map says that this word of a live frame holds a root.
        let slot = unsafe { Slot::new(frame_pointer.wrapping_add_signed(root.offset as isize)) };
        match root.kind {
            RootKind::Handle => roots.add_handle(slot),
            RootKind::Borrow => roots.add_address(slot.get()),
        }
    }
}

fn add_words(stack: Range<usize>, roots: &mut Roots) {
    for address in stack.step_by(size_of::<usize>()) {
        // SAFETY: the range is part of a stopped stack. The read is volatile because the word may never have been set.
        roots.add_address(unsafe { (address as *const usize).read_volatile() });
    }
}
