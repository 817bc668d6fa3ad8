//! The blocks of small young objects. They never hold an old one between collections, so an address gives the age.
//!
//! A block in which young objects are pinned stays here, and threads allocate around them.

use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use super::map::{BLOCK, Kind, Map, block_around};
use super::object::Object;
use super::old::OldSpace;
use super::pages::Pages;
use super::regions::Holes;
use crate::endings;

#[derive(Default)]
pub struct Nursery {
    blocks: Vec<usize>,
    holes: Holes,
    /// What threads have filled with objects since the last collection, in pieces short enough to walk.
    pieces: Vec<Range<usize>>,
    /// The last of the pieces, whose objects have not been counted.
    uncounted_pieces: usize,
    /// Where the current collection puts the objects that stay young.
    survivor_blocks: Vec<usize>,
}

impl Nursery {
    /// Memory for a thread to allocate in. It is not zeroed.
    pub fn take_region(&mut self, map: &Map, pages: &mut Pages, bytes: usize) -> Option<Range<usize>> {
        self.holes.take(map, bytes).or_else(|| {
            let block = pages.take_block(Kind::Young)?;
            self.blocks.push(block);
            Some(block_around(block))
        })
    }

    /// # Safety
    /// The piece is part of a region, and whole objects fill it.
    pub unsafe fn add_piece(&mut self, map: &Map, piece: Range<usize>) {
        if !piece.is_empty() {
            map.raise_top(piece.end);
            self.pieces.push(piece);
            self.uncounted_pieces += 1;
        }
    }

    /// The number of objects in the pieces added since the last call.
    pub fn count_new_objects(&mut self) -> usize {
        let first = self.pieces.len() - mem::take(&mut self.uncounted_pieces);
        self.pieces[first..].iter().flat_map(objects_in).count()
    }

    pub fn objects(&self, map: Map) -> impl Iterator<Item = Object> {
        self.blocks.iter().flat_map(move |&block| map.objects_in(block)).chain(self.pieces.iter().flat_map(objects_in))
    }

    /// Maps addresses, which must come in ascending order, to the objects that they lie in, anywhere in the heap. No
    /// piece is walked twice.
    pub fn object_finder(&self, map: Map) -> impl FnMut(usize) -> Option<Object> {
        let mut pieces = self.pieces.clone();
        pieces.sort_unstable_by_key(|piece| piece.start);
        let mut next = 0;
        move |address| {
            while pieces.get(next).is_some_and(|piece| piece.end <= address) {
                next += 1;
            }
            let Some(piece) = pieces.get_mut(next).filter(|piece| piece.start <= address) else {
                return map.object_at(address);
            };
            let object = objects_in(piece).find(|object| object.extent().end > address)?;
            piece.start = object.start();
            Some(object)
        }
    }

    /// Forgets every object: the collection records those that stay.
    pub fn begin_collection(&mut self, map: &Map) {
        self.blocks.iter().for_each(|&block| map.clear(block));
        self.holes.clear();
        self.pieces.clear();
        self.uncounted_pieces = 0;
    }

    /// The room that this collection's survivors take.
    pub fn survivor_bytes(&self) -> usize {
        self.survivor_blocks.len() * BLOCK
    }

    pub fn take_survivor_block(&mut self, pages: &mut Pages) -> Range<usize> {
        let block = pages.take_block(Kind::Survivors).unwrap_or_else(|| endings::out_of_memory());
        self.survivor_blocks.push(block);
        block_around(block)
    }

    /// Frees the emptied blocks, and hands those whose pinned objects have become old to the old space. Gives the size
    /// of the objects that are still young.
    pub fn sweep(&mut self, map: &Map, pages: &mut Pages, old: &mut OldSpace, reuses_holes: bool) -> usize {
        self.blocks.retain(|&block| {
            if map.kind(block) == Kind::Vacating {
                old.adopt(map, block);
                return false;
            }
            pages.sweep_block(block)
        });
        if reuses_holes {
            self.blocks.iter().for_each(|&block| self.holes.add_block(block));
        }
        for block in self.survivor_blocks.drain(..) {
            map.set_kind(block_around(block), Kind::Young);
            self.blocks.push(block);
        }
        self.blocks.iter().map(|&block| map.block(block).live_bytes.get() as usize).sum()
    }
}

fn objects_in(piece: &Range<usize>) -> impl Iterator<Item = Object> + use<> {
    // SAFETY: the promise made to `add_piece`; pieces are dropped before any object moves.
    unsafe { Object::all_in(piece.clone()) }
}
