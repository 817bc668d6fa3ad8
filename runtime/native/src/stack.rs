//! Finds the roots in a segment of a stack, whose frames may be precise, conservative or both.
//!
//! On a stack of precise frames only borrows pin, so objects move and dead ones die.

use alloc::vec::Vec;
use core::ops::Range;

use larva_abi::code_table::NONE;
use larva_abi::linked_frames::Head;
use larva_abi::stack_map::{self, Root, RootKind};

use crate::code::{self, CodeTables};
use crate::crossings::Segment;
use crate::heap::{Roots, Slot};
use crate::{endings, platform};

const CACHE_ENTRIES: usize = 64;

struct FrameShape {
    code: Range<usize>,
    /// `None` for a conservative frame.
    roots: Option<Vec<Root>>,
}

/// The shape of each function's frame, by address. Each collection adds the code that is new since the last.
pub struct FrameIndex {
    code: CodeTables,
    /// The address of the newest piece of tables that `shapes` covers, or 0.
    newest: usize,
    shapes: Vec<FrameShape>,
    /// Guesses at the index of a call's function: a deep stack repeats a few calls.
    cache: [u32; CACHE_ENTRIES],
}

impl FrameIndex {
    pub fn new(code: CodeTables) -> Self {
        Self { code, newest: 0, shapes: Vec::new(), cache: [0; CACHE_ENTRIES] }
    }

    pub fn scan(&mut self, segment: Segment, roots: &mut Roots) {
        if platform::IS_WEBASSEMBLY {
            return;
        }
        if self.code.pieces().next().is_some_and(|newest| newest.address() != self.newest) {
            self.catch_up();
        }
        // A conservative frame's handles may be in any register, and so wherever a younger frame has saved one.
        let mut unscanned_callees = segment.frames();
        let mut unscanned_count = 0;
        let mut has_conservative_frame = false;
        let mut callee_is_conservative = false;
        for frame in segment.frames() {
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
            add_words(segment.safepoint.saved_registers(), roots);
        }
    }

    fn catch_up(&mut self) {
        let unseen: Vec<_> = self.code.pieces().take_while(|piece| piece.address() != self.newest).collect();
        self.newest = unseen[0].address();
        // Oldest first, which is nearly in order.
        for table in unseen.into_iter().rev().flat_map(CodeTables::own_tables) {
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

#[cfg_attr(target_arch = "wasm32", unsafe(export_name = "larva_newest_frame"))]
static mut NEWEST_FRAME: u32 = 0;
const _: () = assert!(matches!(larva_abi::linked_frames::NEWEST_SYMBOL.as_bytes(), b"larva_newest_frame"));

/// All segments at once, on a target whose frames are [linked](larva_abi::linked_frames).
pub fn scan_linked_frames(roots: &mut Roots) {
    // SAFETY: compiled code keeps the list, and each map, as the ABI has them.
    unsafe {
        let mut address = if platform::IS_WEBASSEMBLY { NEWEST_FRAME as usize } else { 0 };
        while let Some(head) = (address as *const Head).as_ref() {
            let map = head.map as usize as *const i32;
            core::slice::from_raw_parts(map.add(1), *map as usize).iter().for_each(|&tag| {
                add_slots(address, &[Root::from_tag(tag)], roots);
            });
            roots.frame_count += 1;
            address = head.older as usize;
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heap::Heap;
    use crate::platform::Safepoint;
    use crate::settings::Settings;

    /// Each a frame and a word of it.
    type Positions = Vec<(usize, usize)>;

    const PRECISE: usize = 0x1000;
    const CONSERVATIVE: usize = 0x2000;
    /// A frame's words, then its link. A precise one has a handle in word 0, a borrow in word 1 and saved registers in
    /// words 4 to 9.
    const FRAME_WORDS: usize = 12;

    /// Which words of a stack are taken as handles, and which pin. Frame 0 is the stub's, with a register in word 9.
    fn scan(callers: &[usize]) -> (Positions, Positions) {
        scan_up_to(callers.len(), callers)
    }

    fn scan_up_to(outermost: usize, callers: &[usize]) -> (Positions, Positions) {
        let heap = Heap::new(Settings::default(), 1 << 30).unwrap();
        let (mut roots, page) = heap.roots_with_a_young_page();
        let mut stack: Vec<usize> = (0..(callers.len() + 1) * FRAME_WORDS).map(|word| page + word).collect();
        let base = stack.as_mut_ptr() as usize;
        let pointer = |frame: usize| base + (frame * FRAME_WORDS + 10) * 8;
        for frame in 0..=callers.len() {
            let link = callers.get(frame).map_or([0, 0], |&function| [pointer(frame + 1), function + 5]);
            stack[frame * FRAME_WORDS + 10..][..2].copy_from_slice(&link);
        }

        let slots = vec![Root { offset: -80, kind: RootKind::Handle }, Root { offset: -72, kind: RootKind::Borrow }];
        // SAFETY: no tables at all are valid tables.
        let mut index = FrameIndex::new(unsafe { CodeTables::new(&[]) });
        index.shapes = vec![
            FrameShape { code: PRECISE..PRECISE + 5, roots: Some(slots) },
            FrameShape { code: CONSERVATIVE..CONSERVATIVE + 5, roots: None },
        ];
        // SAFETY: these describe the stack above.
        let safepoint = unsafe { Safepoint::in_frame(pointer(0), pointer(0) - 8) };
        index.scan(Segment { safepoint, base: pointer(outermost) }, &mut roots);

        let positions = |words: Vec<usize>| {
            let words: std::collections::BTreeSet<usize> = words.into_iter().map(|word| word - page).collect();
            words.into_iter().map(|word| (word / FRAME_WORDS, word % FRAME_WORDS)).collect()
        };
        let (handles, addresses) = roots.into_words();
        (positions(handles), positions(addresses))
    }

    fn words(frame: usize, words: Range<usize>) -> Positions {
        words.map(|word| (frame, word)).collect()
    }

    #[test]
    fn among_precise_frames_only_borrows_pin() {
        assert_eq!(scan(&[PRECISE, PRECISE]), (vec![(1, 0), (2, 0)], vec![(1, 1), (2, 1)]));
    }

    #[test]
    fn a_segment_ends_at_its_base_even_if_the_chain_goes_on() {
        assert_eq!(scan_up_to(1, &[PRECISE, CONSERVATIVE]), (vec![(1, 0)], vec![(1, 1)]));
    }

    #[test]
    fn a_conservative_frame_pins_wherever_its_registers_and_arguments_may_be() {
        let (handles, pins) = scan(&[PRECISE, CONSERVATIVE, PRECISE, PRECISE]);
        assert_eq!(handles, [(1, 0), (3, 0), (4, 0)]);
        let expected =
            [words(0, 9..10), words(1, 1..2), words(1, 4..10), words(2, 0..10), words(3, 0..10), words(4, 1..2)];
        assert_eq!(pins, expected.concat());
    }
}
