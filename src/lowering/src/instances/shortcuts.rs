//! Gives interface methods a place in the class's own method table, so that calling one costs no more than a virtual
//! call. A method's place must be free in every type that answers it, so this needs the whole program.

use larva_ir::{MethodRef, Type};
use rustc_hash::FxHashMap;

use super::Instances;
use crate::shapes::Types;

/// No table grows past this many slots for a shortcut's sake. A method without one is found by its interface.
const MAX_SLOTS: u32 = 64;

#[derive(Default)]
pub(crate) struct Shortcuts {
    slots: FxHashMap<MethodRef, u32>,
    /// In ascending order of their slots.
    by_type: FxHashMap<Type, Vec<(u32, MethodRef)>>,
}

impl Shortcuts {
    pub(super) fn assign(types: &Types<'_>, instances: &Instances) -> Self {
        let hierarchy = &types.hierarchy;
        let mut answering = FxHashMap::<_, Vec<_>>::default();
        instances.answers.keys().for_each(|&(ty, method)| answering.entry(method).or_default().push(ty));
        let mut shortcuts = Self::default();
        let indirect = instances.dispatches.iter().filter(|(_, targets)| targets.len() > 1).map(|(it, _)| it.method);
        for method in indirect.filter(|method| hierarchy.is_interface(method.owner)) {
            let Some(answering) = answering.remove(&method) else { continue };
            let first_free = |ty: &Type| match shortcuts.of_type(*ty).last() {
                Some((last, _)) => last + 1,
                None => hierarchy.lineage(*ty).map(|class| hierarchy.slots(class).len() as u32).sum(),
            };
            if let Some(slot) = answering.iter().map(first_free).max().filter(|&slot| slot < MAX_SLOTS) {
                shortcuts.slots.insert(method, slot);
                answering.into_iter().for_each(|ty| shortcuts.by_type.entry(ty).or_default().push((slot, method)));
            }
        }
        shortcuts
    }

    pub(crate) fn slot(&self, method: MethodRef) -> Option<u32> {
        self.slots.get(&method).copied()
    }

    pub(crate) fn of_type(&self, ty: Type) -> &[(u32, MethodRef)] {
        self.by_type.get(&ty).map_or(&[], Vec::as_slice)
    }
}
