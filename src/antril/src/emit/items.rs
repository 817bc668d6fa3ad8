//! The module's functions, globals and constants, and their names, which are unique and do not depend on the order of
//! emission.

use larva_ir::{self as ir, Constant, Linkage, Name, Primitive};
use rustc_hash::FxHashMap;

use super::parts::{self, Home};
use super::{Emitter, Job, Mode};
use crate::model::{FieldId, FunctionId, FunctionKind, Ty, TypeKind};
use crate::source::Span;
use crate::tree::Value;

impl<'a> Emitter<'_, '_, 'a> {
    /// Notes a use of a function, which will therefore be emitted.
    pub(super) fn function_id(&mut self, id: FunctionId) -> ir::FunctionId {
        self.use_function(id);
        *self.function_ids.entry(id).or_insert_with(|| {
            let slot = self.functions.push(None);
            self.jobs.push_back(Job::Function(id, slot));
            slot
        })
    }

    pub(super) fn function_ref(&mut self, id: FunctionId, type_args: &[Ty<'a>]) -> ir::FunctionRef {
        self.instance(id, type_args, true)
    }

    /// One that `is_called` may be inlined.
    pub(super) fn instance(&mut self, id: FunctionId, type_args: &[Ty<'a>], is_called: bool) -> ir::FunctionRef {
        type_args.iter().for_each(|&ty| self.use_as_type_argument(ty));
        match self.request_instance(id, type_args, is_called) {
            Some(import) => import.into(),
            None => ir::FunctionRef { id: self.function_id(id), type_arguments: self.lower_all(type_args) },
        }
    }

    /// A function's name within its type. The parameters are part of it only if it has overloads.
    pub(super) fn member_name(&self, id: FunctionId) -> String {
        let (model, function) = (self.model, &self.model.functions[id]);
        let (def, name) = (&model.types[function.owner], function.name);
        let operators = || def.operators.iter().filter(|&&other| model.functions[other].name == name).count();
        let (name, overloads) = match function.kind {
            FunctionKind::Method => (name.into(), def.methods(name).len()),
            FunctionKind::Constructor => (name.into(), def.constructors.len()),
            FunctionKind::Getter => (format!("{name}.get"), 1),
            FunctionKind::Setter => (format!("{name}.set"), 1),
            FunctionKind::Operator => (format!("op{name}"), operators()),
            FunctionKind::Conversion => (format!("op({})", model.spell(function.result, true)), operators()),
        };
        match (overloads, model.own_generics(id).len()) {
            (0 | 1, _) => name,
            (_, 0) => format!("{name}({})", model.spell_all(function.params, true)),
            (_, generics) => format!("{name}`{generics}({})", model.spell_all(function.params, true)),
        }
    }

    pub(super) fn function_name(&mut self, id: FunctionId) -> (Name, Linkage) {
        let (model, function) = (self.model, &self.model.functions[id]);
        let plain = |id| format!("{}.{}", model.qualified_name(model.functions[id].owner), self.member_name(id));
        let mut name = plain(id);
        // Extensions of one type in different blocks look alike, so they are counted.
        if model.types[function.owner].kind == TypeKind::Extension && !self.earlier_namesakes.contains_key(&id) {
            let mut counts = FxHashMap::default();
            let count = |&other: &FunctionId| {
                let count =
                    counts.entry((model.projects.of(model.functions[other].span.file), plain(other))).or_insert(0);
                *count += 1;
                (other, *count - 1)
            };
            let counted: Vec<_> = model.extensions[function.name].iter().map(count).collect();
            self.earlier_namesakes.extend(counted);
        }
        if let Some(count @ 1..) = self.earlier_namesakes.get(&id) {
            name += &format!("${count}");
        }
        // A path may run through a namespace or through a type of the same name.
        if *self.named.entry((model.projects.of(function.span.file), name.clone())).or_insert(id) != id {
            name += &format!("$at{}", function.span.start);
            self.sharing.is_ambiguous = true;
        }
        let (name, linkage) = self.identity(name, function.span, !function.generics.is_empty());
        (if self.mode == Mode::Part(Home::Library) { parts::exported_name(&name) } else { name }, linkage)
    }

    pub(super) fn position(&self, span: Span) -> ir::Position {
        self.model.consult(span.file);
        let place = self.model.sources.line_column(span);
        ir::Position { line: place.line, column: place.column }
    }

    pub(super) fn source(&self, span: Span) -> ir::Source {
        ir::Source { file: self.model.sources.file(span.file).path().into(), line: self.position(span).line }
    }

    pub(super) fn global(&mut self, id: FieldId, type_args: &[Ty<'a>]) -> ir::Place {
        let (model, field) = (self.model, &self.model.fields[id]);
        self.use_statics(field.owner);
        if !self.globals.contains_key(&id) {
            let name = format!("{}.{}", model.qualified_name(field.owner), field.name);
            let generics = self.generic_names(model.types[field.owner].generics);
            let (name, linkage) = self.identity(name, field.span, !generics.is_empty());
            let global = ir::Global { name, linkage, generics, ty: self.lower(field.ty), initial: None };
            self.globals.insert(id, self.module.globals.push(global));
        }
        ir::Place::global(self.globals[&id], self.lower_all(type_args))
    }

    /// Gives the globals their constant initializers, which are known once their types' initializers are checked.
    pub(super) fn fill_globals(&mut self) {
        for (id, global) in std::mem::take(&mut self.globals) {
            let field = &self.model.fields[id];
            let is_defined = !matches!(self.module.globals[global].linkage, Linkage::Import(_));
            if let Some(initializer) = self.model.types[field.owner].static_initializer.filter(|_| is_defined) {
                self.bodies.get(initializer);
            }
            self.module.globals[global].initial =
                field.initial.get().filter(|_| is_defined).map(|value| self.constant(value, field.ty.non_null()));
        }
    }

    /// An enum's constant is its number.
    pub(super) fn constant(&mut self, value: Value<'a>, ty: Ty<'a>) -> Constant {
        match value {
            Value::Bool(truth) => Constant::boolean(truth),
            _ if let Some(primitive) = ty.as_primitive().filter(|it| it.is_emulated()) => {
                Constant::number(primitive, value.bits_as(primitive))
            }
            Value::Big(_) | Value::WideFloat(..) => unreachable!("only a wide type holds it"),
            Value::Int(number) => {
                // One of a type parameter is converted from a type that holds it.
                let carrier = if value.fits(Primitive::I64) { Primitive::I64 } else { Primitive::I128 };
                Constant::integer(ty.as_primitive().or(self.model.enum_base(ty)).unwrap_or(carrier), number)
            }
            Value::Float(number) if ty == Ty::F32 => Constant::f32(number as f32),
            Value::Float(number) => Constant::f64(number),
            Value::Str(text) => Constant::Text(self.structure(ty), text.as_bytes().into()),
        }
    }
}
