//! Makes the interface of a module that is compiled apart.

use std::collections::BTreeSet;

use larva_ir::{Attribute, Function, FunctionRef, Linkage, Module, Name, Struct, StructKind, Type};

use super::{Entry, Implementation, Initializer, Interface, Item, Kind, Needs, Role, methods};
use crate::instances::{Instances, Purpose};
use crate::shapes::Types;

pub(crate) fn describe(types: &Types<'_>, instances: &Instances) -> Interface {
    let module = types.module;
    let assumed = module.functions.values().flat_map(|function| function.attribute_texts(Attribute::ASSUMES));
    let mut interface = Interface {
        items: items(module),
        answers: methods::answers(types, instances),
        implementations: implementations(module, instances),
        assumed: assumed.map(ToString::to_string).collect(),
        domains: types.domains.iter().copied().filter(|&mode| mode != larva_ir::Mode::Tracing).collect(),
        ..Interface::default()
    };
    for start in &instances.starts {
        let (function, symbol) = (&module.functions[start.function], start.symbol.to_string());
        match start.purpose {
            Purpose::Initializer => {
                interface.initializers.push(Initializer { name: function.name.to_string(), symbol });
            }
            Purpose::Entry { known_as, style, is_declared } => interface.entries.push(Entry {
                name: module.functions[known_as].name.to_string(),
                symbol,
                parameters: function.parameters().filter_map(Type::as_primitive).collect(),
                result: function.result().as_primitive(),
                style,
                is_declared,
                needs: Needs::of(function),
            }),
        }
    }
    interface
}

fn items(module: &Module) -> Vec<Item> {
    let types = module.structs.values().map(|it| Item {
        fields: it.fields.iter().map(|field| field.name.to_string()).collect(),
        ..item(Kind::Type, &it.name, &it.linkage, || structure(module, it))
    });
    let roots = module.structs.values().filter(|it| it.kind == StructKind::Root);
    let globals = module.globals.values().map(|it| {
        let declaration = || format!("global{}: {}", generics(module, &it.generics), module.linked_type_name(it.ty));
        item(Kind::Global, &it.name, &it.linkage, declaration)
    });
    let functions =
        module.functions.values().map(|it| item(Kind::Function, &it.name, &it.linkage, || signature(module, it)));
    let roots = roots.map(|it| item(Kind::Root, &it.name, &it.linkage, String::new));
    types.chain(globals).chain(functions).chain(roots).collect()
}

fn item(kind: Kind, name: &str, linkage: &Linkage, declaration: impl FnOnce() -> String) -> Item {
    let role = match linkage {
        Linkage::Internal => Role::Internal,
        Linkage::Export => Role::Export,
        Linkage::Import(_) => Role::Import,
        Linkage::LinkOnce => Role::LinkOnce,
    };
    let declaration = if role == Role::Internal { String::new() } else { declaration() };
    Item { kind, role, name: name.into(), declaration, fields: Vec::new() }
}

/// Without another object's `impl`, a requirement might quietly be met in a more general way.
fn implementations(module: &Module, instances: &Instances) -> Vec<Implementation> {
    let sought = instances.searches.iter().map(|(wanted, found)| {
        let signature = parameters_and_result(module, wanted.parameters.iter().copied(), wanted.result);
        let name = |it: &FunctionRef| module.linked_instance_name(&module.functions[it.id].name, &it.type_arguments);
        let function = found.as_ref().map(name).unwrap_or_default();
        Implementation { requirement: format!("{}{signature}", wanted.name), function }
    });
    let offers = module.implementations.iter().map(|offer| (&offer.requirement, &module.functions[offer.function]));
    let offered = offers.filter(|(_, function)| function.generics.is_empty()).map(|(name, function)| {
        let signature = parameters_and_result(module, function.parameters(), function.result());
        Implementation { requirement: format!("{name}{signature}"), function: function.name.to_string() }
    });
    Vec::from_iter(sought.chain(offered).collect::<BTreeSet<_>>())
}

fn word_if(condition: bool, word: &str) -> &str {
    if condition { word } else { "" }
}

/// `<T0, T1>`: the names that a module gives its type parameters mean nothing to another.
fn generics(module: &Module, names: &[Name]) -> String {
    module.linked_instance_name("", &(0..names.len() as u32).map(Type::parameter).collect::<Vec<_>>())
}

fn parameters_and_result(module: &Module, parameters: impl Iterator<Item = Type>, result: Type) -> String {
    let parameters: Vec<_> = parameters.map(|ty| module.linked_type_name(ty).to_string()).collect();
    format!("({}) -> {}", parameters.join(", "), module.linked_type_name(result))
}

/// With the attributes that callers act on: one decides the symbol, and the other who tests the receiver.
fn signature(module: &Module, function: &Function) -> String {
    format!(
        "{}{}fn{}{}",
        word_if(function.is_mangled(), "[larva.mangled] "),
        word_if(function.has_receiver, "[larva.receiver] "),
        generics(module, &function.generics),
        parameters_and_result(module, function.parameters(), function.result()),
    )
}

fn structure(module: &Module, item: &Struct) -> String {
    let generics = generics(module, &item.generics);
    let head = match &item.kind {
        StructKind::Value => format!("struct{generics}"),
        StructKind::Root => "root class".into(),
        StructKind::Interface => format!("interface{generics}"),
        StructKind::Class(class) => {
            let base = class.base.map_or(String::new(), |base| format!(": {}", module.linked_type_name(base)));
            let (is_abstract, is_final) = (word_if(class.is_abstract, "abstract "), word_if(class.is_final, "final "));
            format!("{is_abstract}{is_final}class{generics}{base}")
        }
    };
    let fields = item.fields.iter().map(|field| module.linked_type_name(field.ty).to_string());
    let slots = item.slots.iter().map(|slot| {
        let signature = parameters_and_result(module, slot.parameters.iter().copied(), slot.result);
        format!("{}fn {}{signature}", word_if(slot.is_static, "static "), slot.name)
    });
    format!("{head} {{ {} }}", fields.chain(slots).collect::<Vec<_>>().join(", "))
}
