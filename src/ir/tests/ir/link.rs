use larva_ir::{Callee, Function, LinkError, Linkage, LocalId, Module, StructKind, Table, Type, link, verify};

use crate::{add_struct, function, id_of, module};

/// Declares the link-once `Point`, after `padding` other structs so that modules number it differently.
fn add_point(module: &mut Module, padding: usize, field: Type) -> Type {
    for n in 0..padding {
        add_struct(module, &format!("Pad{n}"), StructKind::Value, &[]);
    }
    let point = add_struct(module, "Point", StructKind::Value, &[field]);
    module.structs[id_of(point)].linkage = Linkage::LinkOnce;
    point
}

fn library(linkage: Linkage, field: Type, result: Type) -> Module {
    let mut library = module("geo");
    let point = add_point(&mut library, 1, field);
    library.functions.push(Function { linkage, ..function("area", &[point], result, |_| {}) });
    library
}

fn program() -> Module {
    let mut program = module("app");
    let point = add_point(&mut program, 0, Type::F64);
    let declaration = function("area", &[point], Type::F64, |_| {});
    let linkage = Linkage::Import("geo::area".into());
    let area = program.functions.push(Function { linkage, blocks: Table::new(), ..declaration });
    program.functions.push(function("main", &[point], Type::F64, |body| {
        body.call(LocalId::RESULT, Callee::Direct(area.into()), vec![LocalId(1).into()], Vec::new());
    }));
    program
}

#[test]
fn imports_resolve_and_link_once_items_merge() {
    let linked = link(vec![program(), library(Linkage::Export, Type::F64, Type::F64)]).unwrap();
    assert_eq!(verify(&linked), Ok(()));
    let expected = "module app
linkonce struct *::Point { f0: f64 }    // struct#0
struct geo::Pad0 {}    // struct#1

// fn#0
[larva.generated] fn app::main(_1: *::Point) -> f64 {
    let mut _0: f64;

    bb0: {
        _0 = geo::area(copy _1) -> bb1;
    }

    bb1: {
        return;
    }
}

// fn#1
[larva.generated] export fn geo::area(_1: *::Point) -> f64 {
    let mut _0: f64;

    bb0: {
        return;
    }
}
";
    assert_eq!(linked.to_string(), expected);
}

#[test]
fn what_does_not_fit_together_is_named() {
    let error = |library| link(vec![program(), library]).unwrap_err();
    assert_eq!(error(module("other")), LinkError::Unresolved("geo::area".into()));
    assert_eq!(error(module("app")), LinkError::RepeatedModule("app".into()));
    assert_eq!(error(library(Linkage::Internal, Type::F64, Type::F64)), LinkError::NotExported("geo::area".into()));
    assert_eq!(error(library(Linkage::Export, Type::F64, Type::I64)), LinkError::Mismatch("geo::area".into()));
    assert_eq!(error(library(Linkage::Export, Type::I64, Type::F64)), LinkError::Mismatch("*::Point".into()));
}
