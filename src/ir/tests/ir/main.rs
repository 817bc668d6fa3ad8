//! Tests of the verifier, the printer, layouts and the linker, on modules built through the public API.

mod layout;
mod link;
mod verify;

use larva_ir::{
    BodyBuilder, Class, Field, Function, Linkage, Local, Module, Struct, StructId, StructKind, TerminatorKind, Type,
};

fn module(name: &str) -> Module {
    Module { name: name.into(), ..Module::default() }
}

fn add_struct(module: &mut Module, name: &str, kind: StructKind, fields: &[Type]) -> Type {
    let fields = fields.iter().zip(0..).map(|(&ty, n)| Field {
        name: format!("f{n}").into(),
        ty,
        is_message: false,
        attributes: Vec::new(),
    });
    let (linkage, generics, slots) = (Linkage::Internal, Vec::new(), Vec::new());
    let id = module.structs.push(Struct {
        name: name.into(),
        linkage,
        generics,
        bounds: Vec::new(),
        attributes: Vec::new(),
        kind,
        fields: fields.collect(),
        slots,
    });
    Type::structure(id, &[])
}

fn class(base: Option<Type>) -> StructKind {
    StructKind::Class(Class { base, ..Class::default() })
}

fn id_of(ty: Type) -> StructId {
    ty.as_struct().unwrap().0
}

/// A function whose body is whatever `build` adds, and then a return.
fn function(name: &str, parameters: &[Type], result: Type, build: impl FnOnce(&mut BodyBuilder)) -> Function {
    let mut body = BodyBuilder::new(name.into(), parameters.iter().map(|&ty| Local { ty, name: None }), result);
    build(&mut body);
    body.terminate(TerminatorKind::Return);
    body.finish()
}
