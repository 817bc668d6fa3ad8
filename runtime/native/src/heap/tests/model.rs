//! What a graph of objects should be, with no collector: numbered nodes that never move or die.

use std::collections::BTreeMap;
use std::ops::Range;

use super::*;

/// The words before this hold an object's number, and its length or a handle.
const FIRST_DATA: usize = 2 * WORD;

/// A type, as the model knows it: it never reads a descriptor.
#[derive(Clone, Copy)]
pub struct Layout {
    pub descriptor: &'static Descriptor,
    pub size: usize,
    pub stride: usize,
    /// The offsets of handles, and of borrows.
    fields: [&'static [u32]; 2],
    element: [&'static [u32]; 2],
}

impl Layout {
    pub fn new(size: u32, fields: [&'static [u32]; 2], stride: u32, element: [&'static [u32]; 2]) -> Self {
        let descriptor = borrower(size, fields, stride, element);
        Self { descriptor, size: size as usize, stride: stride as usize, fields, element }
    }
}

/// A node, and where its object is until the next collection.
#[derive(Clone, Copy)]
pub struct Found {
    pub node: usize,
    pub handle: usize,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub offset: usize,
    pub is_borrow: bool,
    pub target: Option<usize>,
    /// From the target's handle to where the word points.
    pub distance: isize,
}

impl Edge {
    pub fn follow(self, owner: usize) -> Option<Found> {
        let handle = word(owner + self.offset).get().wrapping_add_signed(-self.distance);
        assert_eq!(handle == 0, self.target.is_none());
        self.target.map(|node| Found { node, handle })
    }
}

pub struct Node {
    pub layout: Layout,
    pub length: usize,
    /// Those of the fields, then those of each element.
    pub edges: Vec<Edge>,
}

impl Node {
    pub fn payload_bytes(&self) -> usize {
        self.layout.size + self.length * self.layout.stride
    }

    /// The positions in `edges` of those that these elements have.
    pub fn edges_of(&self, elements: Range<usize>) -> Range<usize> {
        let [fields, each] = [self.layout.fields, self.layout.element].map(|[a, b]| a.len() + b.len());
        fields + elements.start * each..fields + elements.end * each
    }
}

#[derive(Default)]
pub struct Model {
    pub nodes: Vec<Node>,
}

/// What a word that is no edge holds. It is the same in every element, so that copying elements does not change it.
fn filling(node: usize, layout: Layout, offset: usize) -> usize {
    let place = offset.checked_sub(layout.size).map_or(offset, |within| within % layout.stride.max(WORD));
    (node + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ place
}

impl Model {
    /// Checks that a new object is zeroed, and gives it a number and contents.
    pub fn add(&mut self, layout: Layout, length: usize, handle: usize) -> Found {
        let elements = (0..length).map(|index| (layout.size + index * layout.stride, layout.element));
        let mut edges = Vec::new();
        for (start, [handles, borrows]) in iter::once((0, layout.fields)).chain(elements) {
            for (offsets, is_borrow) in [(handles, false), (borrows, true)] {
                let edge = |&at: &u32| Edge { offset: start + at as usize, is_borrow, target: None, distance: 0 };
                edges.extend(offsets.iter().map(edge));
            }
        }
        let (node, new) = (self.nodes.len(), Node { layout, length, edges });
        for offset in (FIRST_DATA..new.payload_bytes()).step_by(WORD) {
            assert_eq!(word(handle + offset).get(), 0);
            word(handle + offset).set(filling(node, layout, offset));
        }
        new.edges.iter().for_each(|edge| word(handle + edge.offset).set(0));
        assert_eq!(word(handle).get(), 0);
        word(handle).set(node);
        self.nodes.push(new);
        Found { node, handle }
    }

    /// Checks every word of every object that these reach, and gives their handles by number.
    pub fn compare(&self, mut pending: Vec<Found>) -> BTreeMap<usize, usize> {
        let mut handles = BTreeMap::new();
        while let Some(Found { node, handle }) = pending.pop() {
            if let Some(earlier) = handles.insert(node, handle) {
                assert_eq!(handle, earlier, "object {node} has two copies");
                continue;
            }
            let model @ &Node { layout, length, ref edges } = &self.nodes[node];
            assert_eq!(word(handle).get(), node);
            assert_eq!(word(handle - WORD).get() & !object::FLAGS, &raw const *layout.descriptor as usize);
            assert!(layout.stride == 0 || word(handle + WORD).get() == length);
            let mut is_edge = vec![false; model.payload_bytes().div_ceil(WORD)];
            edges.iter().for_each(|edge| is_edge[edge.offset / WORD] = true);
            for offset in (FIRST_DATA..model.payload_bytes()).step_by(WORD).filter(|offset| !is_edge[offset / WORD]) {
                assert_eq!(word(handle + offset).get(), filling(node, layout, offset), "object {node}, at {offset}");
            }
            pending.extend(edges.iter().filter_map(|edge| edge.follow(handle)));
        }
        handles
    }
}
