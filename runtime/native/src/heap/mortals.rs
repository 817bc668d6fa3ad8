//! The traced objects whose death has to be noticed: those with a finalizer, and those that own cells.

use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::map::{Kind, Map};
use super::object::Object;

#[derive(Clone, Copy)]
pub struct Finalizer {
    /// A compiled function that takes the handle.
    pub code: unsafe extern "C" fn(),
    /// A later one has a higher number.
    pub number: u64,
}

impl Finalizer {
    pub fn new(code: unsafe extern "C" fn()) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self { code, number: COUNT.fetch_add(1, Relaxed) }
    }
}

/// An object with its finalizer or, without one, as an owner. One that is both is listed twice.
#[derive(Clone, Copy)]
pub struct Mortal {
    pub handle: usize,
    pub finalizer: Option<Finalizer>,
}

impl Mortal {
    pub fn owner(object: Object) -> Self {
        Self { handle: object.handle(), finalizer: None }
    }

    pub fn object(self) -> Object {
        // SAFETY: a mortal is listed only while its object's memory is in use.
        unsafe { Object::new(self.handle) }
    }
}

/// Weak handles.
#[derive(Default)]
pub struct Mortals {
    pub young: Vec<Mortal>,
    old: Vec<Mortal>,
}

impl Mortals {
    pub fn is_empty(&self) -> bool {
        self.young.is_empty() && self.old.is_empty()
    }

    pub fn append(&mut self, other: &mut Self) {
        self.young.append(&mut other.young);
        self.old.append(&mut other.old);
    }

    /// Those that a collection of this kind may find dead.
    pub fn at_risk(&mut self, is_full: bool) -> &mut Vec<Mortal> {
        if is_full {
            self.young.append(&mut self.old);
        }
        &mut self.young
    }

    /// Once the pages have their final kinds.
    pub(super) fn sweep(&mut self, map: &Map) {
        self.old.extend(self.young.extract_if(.., |it| matches!(map.kind(it.handle), Kind::Old | Kind::OldLarge)));
    }
}
