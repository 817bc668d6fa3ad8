//! What a thread has still to trace, and the part of it that another can take.

use alloc::vec::Vec;
use core::ops::Range;

use super::object::{Object, Slot};

/// A large object is scanned this many elements at a time, so that the lists stay short.
pub const ELEMENTS_PER_STEP: usize = 64;

/// A slot whose object may have to move. The lowest bit says that the slot is in an old object.
#[derive(Clone, Copy)]
pub struct Edge(usize);

impl Edge {
    pub fn new(slot: Slot, is_from_old: bool) -> Self {
        Self(slot.address() | usize::from(is_from_old))
    }

    pub fn slot(self) -> Slot {
        // SAFETY: it was made from a slot, which is aligned.
        unsafe { Slot::new(self.0 & !1) }
    }

    pub fn is_from_old(self) -> bool {
        self.0 & 1 != 0
    }
}

pub struct Span {
    pub object: Object,
    pub elements: Range<usize>,
    pub is_old: bool,
}

/// It is done in the order of the fields.
#[derive(Default)]
pub struct Work<'a> {
    pub edges: Vec<Edge>,
    pub marked: Vec<Object>,
    pub spans: Vec<Span>,
    /// What old objects hold goes early, so that it is promoted and they need not be remembered again.
    pub remembered: &'a [Object],
    /// Large and pinned objects that are not scanned yet.
    pub kept: Vec<Object>,
    pub roots: &'a [Slot],
}

impl Work<'_> {
    /// Takes half of the first list that has at least `least` items, the coarsest first. From a stack it takes the
    /// bottom, which leads to the most.
    pub fn split(&mut self, least: usize) -> Option<Self> {
        let mut part = Self::default();
        let is_long = |span: &Span| span.elements.len() >= least * ELEMENTS_PER_STEP / 2;
        if self.remembered.len() >= least {
            (self.remembered, part.remembered) = self.remembered.split_at(self.remembered.len() / 2);
        } else if self.spans.len() >= least {
            part.spans = bottom_half(&mut self.spans);
        } else if let Some(span) = self.spans.iter_mut().find(|span| is_long(span)) {
            let middle = span.elements.start + span.elements.len() / 2;
            part.spans.push(Span { elements: middle..span.elements.end, ..*span });
            span.elements.end = middle;
        } else if self.marked.len() >= least {
            part.marked = bottom_half(&mut self.marked);
        } else if self.edges.len() >= least {
            part.edges = bottom_half(&mut self.edges);
        } else if self.kept.len() >= least {
            part.kept = bottom_half(&mut self.kept);
        } else if self.roots.len() >= least {
            (self.roots, part.roots) = self.roots.split_at(self.roots.len() / 2);
        } else {
            return None;
        }
        Some(part)
    }
}

fn bottom_half<T>(stack: &mut Vec<T>) -> Vec<T> {
    stack.drain(..stack.len() / 2).collect()
}
