//! What an object takes for granted of method tables.
//!
//! A descriptor holds the methods that its class inherits, and a call on a final class is direct. So an object relies
//! not only on the entries that it knows of, but also on there being no override where it knows of none.

use std::collections::{BTreeMap, BTreeSet};

use larva_ir::{Linkage, MethodRef, MethodTable, MethodTarget, Type};
use rustc_hash::FxHashSet;

use super::Answer;
use crate::instances::Instances;
use crate::shapes::Types;

/// By subject and question. A type that has a generic interface more than once has several answers to a question.
type Facts = BTreeMap<(String, String), BTreeSet<String>>;

pub(super) fn answers(types: &Types<'_>, instances: &Instances) -> Vec<Answer> {
    let mut facts = Facts::new();
    let mut interfaces = BTreeMap::<_, BTreeSet<_>>::new();
    for table in &types.module.tables {
        let Some(subject) = shared_name(types, table.subject) else { continue };
        if types.hierarchy.is_interface(table.owner) {
            let interface = types.module.linked_type_name(table.owner).to_string();
            facts.entry((subject.clone(), format!("the interface `{interface}`"))).or_default().insert("yes".into());
            interfaces.entry(subject.clone()).or_default().insert(interface);
        }
        for (slot, target) in &table.entries {
            let question = slot_name(types, MethodRef { owner: table.owner, slot: *slot });
            facts.entry((subject.clone(), question)).or_default().insert(target_name(types, table, target));
        }
    }

    let exported = types.module.structs.values().filter(|it| it.linkage == Linkage::Export);
    let mut complete: FxHashSet<_> = exported.map(|it| it.name.to_string()).collect();
    let mut asked = FxHashSet::default();
    for ty in instances.answering_types() {
        rely_on(types, ty, &mut asked, &mut facts);
        if !types.is_described_elsewhere(ty) {
            complete.extend(types.hierarchy.lineage(ty).filter_map(|class| shared_name(types, class)));
        }
    }
    for subject in complete {
        let all = interfaces.remove(&subject).unwrap_or_default();
        facts.insert((subject, Answer::ALL_INTERFACES.into()), all);
    }
    let answer = |((subject, question), all): (_, BTreeSet<_>)| Answer {
        subject,
        question,
        answer: Vec::from_iter(all).join(", "),
    };
    facts.into_iter().map(answer).collect()
}

/// Asks about each slot in every class between this type and the one that answers it.
fn rely_on(types: &Types<'_>, ty: Type, asked: &mut FxHashSet<(Type, MethodRef)>, facts: &mut Facts) {
    let hierarchy = &types.hierarchy;
    let lineage: Vec<_> = hierarchy.lineage(ty).collect();
    for owner in lineage.iter().copied().chain(hierarchy.interfaces(ty)) {
        for method in (0..hierarchy.slots(owner).len() as u32).map(|slot| MethodRef { owner, slot }) {
            let is_settled =
                |&class: &Type| asked.contains(&(class, method)) || hierarchy.has_own_answer(class, method);
            for &class in &lineage[..lineage.iter().position(is_settled).unwrap_or(0)] {
                asked.insert((class, method));
                if let Some(subject) = shared_name(types, class) {
                    facts.entry((subject, slot_name(types, method))).or_default();
                }
            }
        }
    }
}

/// The name of a primitive or a struct, without type arguments, if other objects can know of it.
fn shared_name(types: &Types<'_>, ty: Type) -> Option<String> {
    match ty.as_struct().map(|(id, _)| &types.module.structs[id]) {
        Some(item) => (item.linkage != Linkage::Internal).then(|| item.name.to_string()),
        None => ty.as_primitive().map(|primitive| primitive.name().into()),
    }
}

fn slot_name(types: &Types<'_>, method: MethodRef) -> String {
    let owner = &types.module.structs[method.owner.as_struct().expect("a slot belongs to a struct").0];
    format!("the method `{}.{}` (slot {})", owner.name, owner.slots[method.slot as usize].name, method.slot)
}

fn target_name(types: &Types<'_>, table: &MethodTable, target: &MethodTarget) -> String {
    let module = types.module;
    let name = match target {
        MethodTarget::Function(it) => module.linked_instance_name(&module.functions[it.id].name, &it.type_arguments),
        MethodTarget::Slot(method) => format!("slot {}#{}", module.linked_type_name(method.owner), method.slot),
    };
    match table.owner.as_struct() {
        Some((_, [_, ..])) => format!("{name} as {}", module.linked_type_name(table.owner)),
        _ => name,
    }
}
