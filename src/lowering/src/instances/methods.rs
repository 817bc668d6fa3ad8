//! Which methods are reached through tables.
//!
//! With the whole program in hand, a method is reached only if it is called and an object that answers it is made.
//! Compiled apart, any object's copy of a descriptor may become the program's, so each has all its methods.

use indexmap::IndexSet;
use larva_ir::{MethodRef, StructKind, Type};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::collector::Collector;
use super::{Dispatch, InstanceId, Key, resolve};
use crate::Scope;

#[derive(Default)]
pub(super) struct Objects {
    /// The classes that are instantiated and the types that are boxed.
    made: FxHashSet<Type>,
    made_by_supertype: FxHashMap<Type, Vec<Type>>,
    calls_by_receiver: FxHashMap<Type, Vec<MethodRef>>,
}

impl Collector<'_> {
    /// Notes that objects of this class, or boxes of this type, exist.
    pub(super) fn make(&mut self, ty: Type) -> Result<(), String> {
        let hierarchy = &self.types.hierarchy;
        if self.scope == Scope::Apart {
            // A descriptor names those of its ancestors.
            return hierarchy.lineage(ty).try_for_each(|ty| self.fill_tables(ty));
        }
        if !self.objects.made.insert(ty) {
            return Ok(());
        }
        for receiver in self.supertypes(ty) {
            self.objects.made_by_supertype.entry(receiver).or_default().push(ty);
            for method in self.objects.calls_by_receiver.get(&receiver).cloned().unwrap_or_default() {
                self.add_target(Dispatch { receiver, method }, ty)?;
            }
        }
        Ok(())
    }

    /// Notes a test for the type of a value.
    pub(super) fn test_for(&mut self, ty: Type) -> Result<(), String> {
        if self.scope == Scope::Apart { self.make(self.types.tested(ty)) } else { Ok(()) }
    }

    pub(super) fn dispatch(&mut self, dispatch: Dispatch) -> Result<(), String> {
        let Dispatch { receiver, method } = dispatch;
        let hierarchy = &self.types.hierarchy;
        let is_open = self.scope == Scope::Apart
            && (!hierarchy.is_final(receiver) || hierarchy.resolve(receiver, method).is_none());
        if is_open || self.instances.dispatches.contains_key(&dispatch) {
            return Ok(());
        }
        self.instances.dispatches.insert(dispatch, IndexSet::default());
        if self.scope == Scope::Apart {
            return self.add_target(dispatch, receiver);
        }
        self.objects.calls_by_receiver.entry(receiver).or_default().push(method);
        let made = self.objects.made_by_supertype.get(&receiver).cloned().unwrap_or_default();
        made.into_iter().try_for_each(|ty| self.add_target(dispatch, ty))
    }

    fn supertypes(&self, ty: Type) -> IndexSet<Type, FxBuildHasher> {
        self.types.hierarchy.lineage(ty).chain(self.types.hierarchy.interfaces(ty)).collect()
    }

    fn fill_tables(&mut self, ty: Type) -> Result<(), String> {
        let hierarchy = &self.types.hierarchy;
        let is_abstract = matches!(hierarchy.kind(ty), Some(StructKind::Class(class)) if class.is_abstract);
        if is_abstract
            || hierarchy.is_interface(ty)
            || self.types.is_described_elsewhere(ty)
            || !self.objects.made.insert(ty)
        {
            return Ok(());
        }
        for owner in self.supertypes(ty) {
            for (_, slot) in hierarchy.slots(owner).iter().zip(0..).filter(|(slot, _)| !slot.is_static) {
                let id = self.answer(ty, MethodRef { owner, slot })?;
                self.instances.table[id].is_address_taken = true;
            }
        }
        Ok(())
    }

    fn add_target(&mut self, dispatch: Dispatch, ty: Type) -> Result<(), String> {
        let id = self.answer(ty, dispatch.method)?;
        self.instances.dispatches[&dispatch].insert(id);
        Ok(())
    }

    fn answer(&mut self, ty: Type, method: MethodRef) -> Result<InstanceId, String> {
        let function = resolve::method(self.types, ty, method)?;
        // The handle of a box is the address of its value, so a method that borrows its receiver needs no adapter.
        let by_value = resolve::receiver(self.types, &function) == ty;
        let id = self.reach(if by_value { Key::Unboxing(function) } else { Key::Function(function) })?;
        self.instances.answers.insert((ty, method), id);
        Ok(id)
    }
}
