//! `LARVA_GC_VERIFY`: checks that every root and every field holds null, a constant or an object, and that the
//! remembered set and the cards cover every young handle in an old object.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::map::{Kind, Map};
use super::object::{AGED, BORROWED, CARDED, FLAGS, FORWARDED, HEADER, KEPT, Object, POISON, Slot, UNLOGGED, WORD};
use super::{Failure, Heap};

/// Under stress, a larger heap than this many objects and handles is walked at only some collections, so that the
/// walks cost this much each on average.
const STRESS_WALK_BUDGET: usize = 4096;

impl Heap {
    pub(super) fn verify(&mut self, moment: &str, roots: &[Slot], remembered: &[Object]) -> Result<(), Failure> {
        let mut new_handles: Vec<usize> = self.nursery.objects(self.map).map(Object::handle).collect();
        new_handles.sort_unstable();
        let mut verifier = Verifier { map: self.map, young_handles: new_handles, work: 0, logged_objects: 0 };
        let mut result = verifier.check_roots(roots);

        self.verifier_debt = self.verifier_debt.saturating_sub(STRESS_WALK_BUDGET);
        if result.is_ok() && (self.verifier_debt == 0 || !self.settings.stress) {
            let mut objects =
                self.old.objects(self.map).chain(self.nursery.objects(self.map)).chain(self.large.objects());
            result = objects
                .try_for_each(|object| verifier.check_object(object))
                .and_then(|()| verifier.check_remembered_set(remembered));
            self.verifier_debt = verifier.work;
        }
        result.map_err(|finding| {
            Failure::Corrupt(format!("{finding} ({moment} collection {})", self.collection_count() + 1))
        })
    }
}

struct Verifier {
    map: Map,
    /// Of the small young objects, ascending.
    young_handles: Vec<usize>,
    work: usize,
    /// The old objects seen that are not `UNLOGGED`.
    logged_objects: usize,
}

impl Verifier {
    fn is_old(&self, handle: usize) -> bool {
        matches!(self.map.kind(handle), Kind::Old | Kind::OldLarge)
    }

    fn is_valid(&self, handle: usize) -> bool {
        handle.is_multiple_of(WORD)
            && match self.map.kind(handle.wrapping_sub(HEADER)) {
                Kind::Old => self.map.is_recorded(handle),
                Kind::Young => self.young_handles.binary_search(&handle).is_ok(),
                Kind::OldLarge | Kind::YoungLarge => self.map.large_object_on(handle - HEADER).handle() == handle,
                Kind::Free => !self.map.range().contains(&handle),
                Kind::Survivors | Kind::Vacating | Kind::Cells | Kind::LargeCell | Kind::Region => false,
            }
    }

    fn check_roots(&self, roots: &[Slot]) -> Result<(), String> {
        match roots.iter().find(|slot| !self.is_valid(slot.get())) {
            Some(slot) => Err(format!("the root at {:#x} holds {}", slot.address(), describe_invalid(slot.get()))),
            None => Ok(()),
        }
    }

    fn check_object(&mut self, object: Object) -> Result<(), String> {
        let is_old = self.is_old(object.handle());
        let impossible_flags = FORWARDED | KEPT | BORROWED | if is_old { AGED } else { UNLOGGED | CARDED };
        if object.has(impossible_flags) || object.header() & !FLAGS == 0 {
            return Err(format!("the object at {:#x} has the header {:#x}", object.handle(), object.header()));
        }
        self.logged_objects += usize::from(is_old && !object.has(UNLOGGED));

        let (descriptor, length) = (object.descriptor(), object.length());
        self.work += 1 + descriptor.field_handles as usize + length * descriptor.element_handles as usize;
        let mut finding = None;
        let mut check = |slot, is_element| {
            if finding.is_none() {
                finding = self.fault_of(object, slot, is_element).map(|fault| (slot, fault));
            }
        };
        object.visit_fields(descriptor, |slot| check(slot, false));
        object.visit_elements(descriptor, 0..length, |slot| check(slot, true));
        object.visit_borrows(&mut |slot| {
            self.work += 1;
            if object.has(UNLOGGED) && self.map.kind(slot.get()) >= Kind::YoungLarge {
                finding.get_or_insert((slot, "a borrow of a young object, stored without a barrier".into()));
            }
        });
        finding.map_or(Ok(()), |(slot, fault)| {
            let offset = slot.address() - object.handle();
            Err(format!("offset {offset} of the {} at {:#x} holds {fault}", object.type_name(), object.handle()))
        })
    }

    fn fault_of(&self, owner: Object, slot: Slot, is_element: bool) -> Option<String> {
        let handle = slot.get();
        if !self.is_valid(handle) {
            return Some(describe_invalid(handle));
        }
        if self.map.kind(handle) < Kind::YoungLarge || !self.is_old(owner.handle()) {
            return None;
        }
        let has_clean_card = is_element && owner.has(CARDED) && !is_on_dirty_card(owner, slot);
        (owner.has(UNLOGGED) || has_clean_card).then(|| "a young object, stored without a barrier".into())
    }

    fn check_remembered_set(&self, remembered: &[Object]) -> Result<(), String> {
        let is_logged =
            |object: &Object| self.is_old(object.handle()) && self.is_valid(object.handle()) && !object.has(UNLOGGED);
        if remembered.len() == self.logged_objects && remembered.iter().all(is_logged) {
            return Ok(());
        }
        Err(format!(
            "the remembered set's {} objects are not the {} that are logged",
            remembered.len(),
            self.logged_objects
        ))
    }
}

/// A collection scans whole elements, so any card of the slot's element will do.
fn is_on_dirty_card(owner: Object, slot: Slot) -> bool {
    let descriptor = owner.descriptor();
    let (first, stride) = (owner.handle() + descriptor.size as usize, descriptor.stride as usize);
    let element = slot.address() - (slot.address() - first) % stride;
    owner.cards_over(element, stride).iter().any(|card| card.get() != 0)
}

fn describe_invalid(word: usize) -> String {
    if word == usize::from_ne_bytes([POISON; size_of::<usize>()]) {
        "a word read from an object that had moved or died".into()
    } else {
        format!("{word:#x}, where no object is")
    }
}
