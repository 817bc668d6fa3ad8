//! Writes [`larva_abi::descriptor::Descriptor`]s. The tables that one points to follow it in the same item.

use indexmap::IndexSet;
use larva_abi::descriptor::{ALIGNMENT, METHODS_OFFSET, NO_MESSAGE};
use larva_abi::{WORD, descriptor_offset};
use larva_ir::{Elements, Layout, MethodRef, Type, TypeKind};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Blob, Needs};
use crate::instances::Instances;
use crate::low::{Data, DataPointer, Root, RootKind, Section, Symbol};
use crate::shapes::Types;
use crate::{Refusal, Scope};

/// An interface table has at most `1 << MAX_TABLE_BITS` entries.
const MAX_TABLE_BITS: u32 = 18;

/// Where a class's slot lies from the start of a descriptor, or an interface's slot from the start of its entry.
pub(crate) fn method_offset(types: &Types<'_>, method: MethodRef) -> u32 {
    if types.hierarchy.is_interface(method.owner) {
        return WORD * (1 + method.slot);
    }
    let inherited: usize =
        types.hierarchy.lineage(method.owner).skip(1).map(|it| types.hierarchy.slots(it).len()).sum();
    METHODS_OFFSET + WORD * (inherited as u32 + method.slot)
}

/// The hash of an interface's symbol. All its bits must be good, as a table may use any run of them.
pub(crate) fn interface_hash(symbol: &Symbol) -> u64 {
    let hash = blake3::hash(symbol.as_bytes());
    u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
}

pub(super) fn describe(
    types: &Types<'_>,
    instances: &Instances,
    needs: &mut Needs,
    scope: Scope,
    ty: Type,
) -> Result<Data, Refusal> {
    let symbol = needs.descriptor(types, ty)?;
    if types.hierarchy.is_interface(ty) {
        // Only its address matters.
        return Ok(Blob { bytes: vec![0], pointers: Vec::new() }.finish(symbol, Section::ReadOnly, 1));
    }
    let mut writer = Writer::new(types, instances, needs, ty, symbol);
    if matches!(ty.kind(), TypeKind::Array(_)) {
        return writer.finish(&[], Vec::new());
    }
    let mut lineage: Vec<_> = types.hierarchy.lineage(ty).collect();
    lineage.reverse();
    lineage.iter().for_each(|&class| writer.push_methods(class));
    for &(slot, method) in instances.shortcuts.of_type(ty) {
        writer.blob.bytes.resize((METHODS_OFFSET + WORD * slot) as usize, 0);
        writer.push_method(method);
    }
    let mut interfaces = Vec::new();
    for interface in types.hierarchy.interfaces(ty).collect::<IndexSet<_, FxBuildHasher>>() {
        // With the whole program in hand, an interface that no function names is left out.
        let may_be_named_later = scope == Scope::Apart || types.lazy_bodies.is_some();
        if may_be_named_later || writer.needs.0.contains_key(&types.descriptor_symbol(&*types.shape(interface)?)) {
            interfaces.push(interface);
        }
    }
    writer.finish(&lineage[..lineage.len() - 1], interfaces)
}

pub(super) fn describe_cell(
    types: &Types<'_>,
    instances: &Instances,
    needs: &mut Needs,
    ty: Type,
) -> Result<Data, Refusal> {
    let symbol = needs.cell(types, ty);
    Writer::new(types, instances, needs, ty, symbol).finish(&[], Vec::new())
}

struct Writer<'a> {
    types: &'a Types<'a>,
    instances: &'a Instances,
    needs: &'a mut Needs,
    ty: Type,
    symbol: Symbol,
    blob: Blob,
}

impl<'a> Writer<'a> {
    fn new(types: &'a Types<'a>, instances: &'a Instances, needs: &'a mut Needs, ty: Type, symbol: Symbol) -> Self {
        Self {
            types,
            instances,
            needs,
            ty,
            symbol,
            blob: Blob { bytes: vec![0; METHODS_OFFSET as usize], pointers: Vec::new() },
        }
    }

    /// Adds all that follows the method table.
    fn finish(mut self, bases: &[Type], interfaces: Vec<Type>) -> Result<Data, Refusal> {
        self.push_ancestors(bases)?;
        self.push_interfaces(interfaces)?;
        self.push_layout()?;
        self.point_to_end(descriptor_offset!(name));
        self.blob.bytes.extend(self.types.name(self.ty).bytes().chain([0]));
        Ok(self.blob.finish(self.symbol, Section::ReadOnly, ALIGNMENT))
    }

    fn set(&mut self, field: u32, value: u32) {
        self.blob.set(field, &value.to_le_bytes());
    }

    /// Makes a field point to whatever is pushed next.
    fn point_to_end(&mut self, field: u32) {
        self.blob.pointers.push(DataPointer { offset: field, target: self.symbol.clone(), addend: self.blob.len() });
    }

    fn push_methods(&mut self, owner: Type) {
        for slot in 0..self.types.hierarchy.slots(owner).len() as u32 {
            self.push_method(MethodRef { owner, slot });
        }
    }

    fn push_method(&mut self, method: MethodRef) {
        match self.instances.table_entry(self.ty, method) {
            Some(instance) => self.blob.push_pointer(instance.symbol.clone(), 0),
            None => self.blob.push_null(),
        }
    }

    fn push_ancestors(&mut self, bases: &[Type]) -> Result<(), Refusal> {
        self.set(descriptor_offset!(depth), bases.len() as u32);
        self.point_to_end(descriptor_offset!(ancestors));
        for &class in bases {
            self.blob.push_pointer(self.needs.descriptor(self.types, class)?, 0);
        }
        self.blob.push_pointer(self.symbol.clone(), 0);
        Ok(())
    }

    fn push_interfaces(&mut self, interfaces: Vec<Type>) -> Result<(), Refusal> {
        let unused_entry = self.blob.len();
        self.blob.push_null();
        let mut entries = Vec::new();
        for interface in interfaces {
            let identity = self.needs.descriptor(self.types, interface)?;
            entries.push((interface_hash(&identity), self.blob.len()));
            self.blob.push_pointer(identity, 0);
            self.push_methods(interface);
        }
        let (shift, mask) = perfect_window(&entries.iter().map(|&(hash, _)| hash).collect::<Vec<_>>())
            .ok_or_else(|| Refusal(format!("`{}` has too many interfaces", self.types.name(self.ty))))?;
        let mut table = vec![unused_entry; mask as usize + 1];
        entries.iter().for_each(|&(hash, entry)| table[((hash >> shift) as u32 & mask) as usize] = entry);
        self.set(descriptor_offset!(interface_shift), shift);
        self.set(descriptor_offset!(interface_mask), mask);
        self.point_to_end(descriptor_offset!(interfaces));
        table.into_iter().for_each(|entry| self.blob.push_pointer(self.symbol.clone(), entry));
        Ok(())
    }

    fn push_layout(&mut self) -> Result<(), Refusal> {
        let layout = self.types.layouts.of(self.ty)?;
        let (mut in_element, mut element_owned, field_owned) =
            (Vec::new(), Vec::new(), self.types.owned_pointers(self.ty)?);
        if let Some(Elements::Counted { ty, stride, length_offset }) = layout.elements {
            self.set(descriptor_offset!(stride), stride);
            self.set(descriptor_offset!(length_offset), length_offset);
            (in_element, element_owned) = (self.types.pointers(ty)?, self.types.owned_pointers(ty)?);
        }
        let split =
            |roots: Vec<Root>| -> (Vec<_>, Vec<_>) { roots.into_iter().partition(|it| it.kind == RootKind::Handle) };
        let ((fields, field_borrows), (in_element, element_borrows)) =
            (split(self.types.pointers(self.ty)?), split(in_element));
        for (field, borrows) in [
            (descriptor_offset!(field_borrows), &field_borrows),
            (descriptor_offset!(element_borrows), &element_borrows),
        ] {
            let count = u16::try_from(borrows.len());
            let count = count.map_err(|_| Refusal(format!("`{}` holds too many borrows", self.types.name(self.ty))))?;
            self.blob.set(field, &count.to_le_bytes());
        }
        let bit = |root: &Root| 1u64.checked_shl(root.offset as u32 / WORD);
        let mask = fields.iter().try_fold(0, |mask, root| Some(mask | bit(root)?)).unwrap_or(0);
        self.blob.set(descriptor_offset!(field_handle_mask), &mask.to_le_bytes());
        self.set(descriptor_offset!(size), layout.size);
        self.set(descriptor_offset!(field_handles), fields.len() as u32);
        self.set(descriptor_offset!(element_handles), in_element.len() as u32);
        self.set(descriptor_offset!(field_owned), field_owned.len() as u32);
        self.set(descriptor_offset!(element_owned), element_owned.len() as u32);
        self.set(descriptor_offset!(message_offset), self.message_offset(&layout).unwrap_or(NO_MESSAGE));
        self.point_to_end(descriptor_offset!(handle_offsets));
        self.blob.bytes.extend(
            [fields, in_element, field_borrows, element_borrows, field_owned, element_owned]
                .concat()
                .iter()
                .flat_map(|root| root.offset.to_le_bytes()),
        );
        Ok(())
    }

    fn message_offset(&self, layout: &Layout) -> Option<u32> {
        let mut classes = self.types.hierarchy.lineage(self.ty).filter_map(Type::as_struct);
        let index =
            classes.find_map(|(id, _)| self.types.module.structs[id].fields.iter().position(|it| it.is_message))?;
        Some(layout.offsets[index])
    }
}

/// The shift and mask of the narrowest run of bits in which all the hashes differ.
fn perfect_window(hashes: &[u64]) -> Option<(u32, u32)> {
    let mut seen = FxHashSet::default();
    let widths = hashes.len().next_power_of_two().ilog2()..=MAX_TABLE_BITS;
    widths.flat_map(|bits| (0..64 - bits).map(move |shift| (shift, (1 << bits) - 1))).find(|&(shift, mask)| {
        seen.clear();
        hashes.iter().all(|hash| seen.insert((hash >> shift) as u32 & mask))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interface_tables_have_no_collisions_and_stay_small() {
        for (count, most_entries) in [(0, 1), (1, 1), (4, 8), (20, 128), (200, 16384)] {
            let hashes: Vec<_> = (0..count).map(|n| interface_hash(&format!("I{n}").into())).collect();
            let (shift, mask) = perfect_window(&hashes).unwrap();
            let entries: FxHashSet<_> = hashes.iter().map(|hash| (hash >> shift) as u32 & mask).collect();
            assert_eq!(entries.len(), count);
            assert!(mask < most_entries, "{count} interfaces take {mask} entries");
        }
    }
}
