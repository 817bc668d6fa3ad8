//! Lambdas. Each is a final class that holds a copy of each captured variable that never changes, and the cell of each
//! other one. That of a coroutine is also its frame.

use larva_ir::{self as ir, Operand, Place, Rvalue, StructKind, Type};

use super::body::BodyEmitter;
use super::types::{field, parameters};
use crate::model::{Ty, TyKind};
use crate::source::Span;
use crate::tree::Lambda;

impl<'a> BodyEmitter<'_, '_, '_, 'a> {
    pub(super) fn closure(&mut self, lambda: &Lambda<'a>, ty: Ty<'a>, span: Span) -> Rvalue {
        self.lambda_count += 1;
        let name: ir::Name = if lambda.is_coroutine {
            format!("{}.$Steps", self.name)
        } else {
            format!("{}.$Lambda{}", self.name, self.lambda_count)
        }
        .into();
        let generics = self.emitter.model.functions[self.function].generics;
        let (mut fields, mut contents) = (Vec::new(), Vec::<Operand>::new());
        for (position, id) in lambda.captures.iter().enumerate() {
            let variable = &self.body.locals[*id];
            let (ty, place) = match self.cells.get(id) {
                Some(&cell) => (self.builder.local_type(cell), cell.into()),
                None => (self.emitter.lower(variable.ty), self.places[id].clone()),
            };
            fields.push(field(variable.name.unwrap_or(&format!("${position}")), ty));
            contents.push(place.into());
        }

        let base = self.emitter.structure(ty);
        let item = ir::Struct {
            bounds: Vec::new(),
            attributes: Vec::new(),
            name: name.clone(),
            linkage: self.linkage.clone(),
            generics: self.emitter.generic_names(generics),
            kind: StructKind::Class(ir::Class { base: Some(base), is_abstract: false, is_final: true }),
            fields,
            slots: Vec::new(),
        };
        let type_arguments = parameters(generics.len());
        let class = Type::structure(self.emitter.module.structs.push(item), &type_arguments);
        let function = self.lambda_body(lambda, ty, class, name, span);
        let target = ir::FunctionRef { id: self.emitter.functions.push(Some(function)), type_arguments };
        let entries = vec![(0, ir::MethodTarget::Function(target))];
        self.emitter.module.tables.push(ir::MethodTable { subject: class, owner: base, entries });

        let object = self.allocate_unasked(Type::handle(class), Rvalue::NewObject(class, None));
        for (contents, position) in contents.into_iter().zip(0..) {
            self.builder.assign(Place::from(object).deref().field(position), Rvalue::Use(contents));
        }
        Rvalue::HandleCast(object.into(), Type::handle(base))
    }

    fn lambda_body(
        &mut self,
        lambda: &Lambda<'a>,
        ty: Ty<'a>,
        class: Type,
        name: ir::Name,
        span: Span,
    ) -> ir::Function {
        let TyKind::Function(_, result) = ty.kind() else { unreachable!("a lambda has a function type") };
        let receiver = Some(Type::handle(class));
        let mut code = BodyEmitter::new(self.emitter, self.body, self.function, name, receiver, lambda.params, result);
        code.linkage = self.linkage.clone();
        code.receive(lambda.params, true);
        for (&id, position) in lambda.captures.iter().zip(0..) {
            // A copy in a local would only move back to the frame.
            if lambda.is_coroutine && !self.cells.contains_key(&id) {
                code.places.insert(id, Place::from(ir::LocalId(1)).deref().field(position));
                continue;
            }
            let ty = code.emitter.module.field_type(class, position).expect("each capture has a field");
            let local = code.builder.new_local(ty, self.body.locals[id].name.map(ir::Name::from));
            code.builder.assign(local, Rvalue::Use(Place::from(ir::LocalId(1)).deref().field(position).into()));
            if self.cells.contains_key(&id) {
                code.use_cell(id, local);
            } else {
                code.places.insert(id, local.into());
            }
        }
        code.end(lambda.statements, Some(span));
        let mut function = ir::Function { has_receiver: true, ..code.finish(span) };
        function
            .attributes
            .extend(lambda.is_coroutine.then(|| ir::Attribute::with_texts(ir::Attribute::COROUTINE, [])));
        // To the user, `this` is that of the method around the lambda.
        function.locals[ir::LocalId(1)].name = None;
        function
    }
}
