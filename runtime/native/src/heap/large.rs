//! Objects too large to copy. Each has its own pages and never moves, but it starts young like any other, so a minor
//! collection reclaims a short-lived one.

use alloc::vec::Vec;
use core::ops::Range;

use larva_abi::descriptor::Descriptor;

use super::map::{Kind, Map};
use super::object::{self, AGED, CARDED, HEADER, KEPT, Object, UNLOGGED};
use super::pages::Pages;

/// The size, header included, past which an object is large.
pub const MAX_SMALL_BYTES: usize = 8 << 10;
const CACHE_LINE: usize = 64;

struct LargeObject {
    object: Object,
    pages: Range<usize>,
}

#[derive(Default)]
pub struct LargeSpace {
    young: Vec<LargeObject>,
    old: Vec<LargeObject>,
    pub held_bytes: usize,
}

impl LargeSpace {
    /// `bytes` is the size of an object with this descriptor and length.
    pub fn allocate(
        &mut self,
        map: &Map,
        pages: &mut Pages,
        descriptor: &'static Descriptor,
        length: usize,
        bytes: usize,
    ) -> Option<Object> {
        // The elements start on a cache line, for vector code.
        let before_elements = HEADER + (descriptor.size as usize).next_multiple_of(object::WORD);
        let cards = object::card_count(descriptor, bytes);
        let offset = (cards + before_elements).next_multiple_of(CACHE_LINE) - before_elements;
        let pages = pages.take_run(offset + bytes, Kind::YoungLarge)?;
        // The slack staggers objects, or the rows of a matrix would all compete for the same cache sets.
        let slack_lines = (pages.len() - offset - bytes) / CACHE_LINE;
        let stagger = (self.young.len() + self.old.len()) % (slack_lines + 1) * CACHE_LINE;
        // SAFETY: the pages are zeroed, and hold the stagger, the cards and the object.
        let object = unsafe { Object::create(pages.start + stagger + offset, descriptor, length) };
        map.set_owner(pages.clone(), object);
        self.held_bytes += pages.len();
        self.young.push(LargeObject { object, pages });
        Some(object)
    }

    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.young.iter().chain(&self.old).map(|large| large.object)
    }

    /// Frees the young objects, or all, that the collection has not kept. Those that it made [`UNLOGGED`] are old.
    pub fn sweep(&mut self, map: &Map, pages: &mut Pages, is_full: bool) {
        let mut survives = |large: &LargeObject| {
            let is_kept = large.object.has(KEPT);
            if is_kept {
                large.object.remove_flags(KEPT);
            } else {
                self.held_bytes -= large.pages.len();
                // SAFETY: nothing has reached the object.
                unsafe { pages.free_run(large.pages.clone()) };
            }
            is_kept
        };
        if is_full {
            self.old.retain(&mut survives);
        }
        self.young.retain(survives);
        for large in self.young.extract_if(.., |large| large.object.has(UNLOGGED)) {
            large.object.remove_flags(AGED);
            if large.object.descriptor().element_handles != 0 {
                large.object.add_flags(CARDED);
            }
            map.set_kind(large.pages.clone(), Kind::OldLarge);
            self.old.push(large);
        }
    }
}
