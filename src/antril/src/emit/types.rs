//! Antril's types as the IR's, and the structs behind them.

use larva_ir::{self as ir, InlineLength, Linkage, PointerKind, StructId, StructKind, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::Home;
use super::{Emitter, Job, Mode};
use crate::model::{FunctionId, Method, Ty, TyKind, TypeId, TypeKind};

#[derive(Default)]
pub(super) struct Types<'a> {
    lowered: FxHashMap<Ty<'a>, Type>,
    structs: FxHashMap<TypeId, StructId>,
    /// The abstract class of functions, by their number of parameters.
    function_classes: FxHashMap<usize, StructId>,
    cell_class: Option<StructId>,
    /// Positions in the module's list of method tables, by subject and owner.
    tables: FxHashMap<(Type, Type), usize>,
    /// The classes and interfaces that have only a name so far.
    hollow: FxHashSet<TypeId>,
    is_shallow: bool,
}

pub(super) fn field(name: &str, ty: Type) -> ir::Field {
    ir::Field { name: name.into(), ty, is_message: false, attributes: Vec::new() }
}

/// The types `T0, T1, ...`
pub(super) fn parameters(count: usize) -> Vec<Type> {
    (0..count as u32).map(Type::parameter).collect()
}

impl<'a> Emitter<'_, '_, 'a> {
    pub(super) fn lower(&mut self, ty: Ty<'a>) -> Type {
        if let Some(primitive) = ty.as_primitive() {
            return primitive.into();
        } else if let Some(&known) = self.types.lowered.get(&ty) {
            return known;
        }
        let lowered = match ty.kind() {
            TyKind::Void | TyKind::Null => Type::UNIT,
            TyKind::Error | TyKind::Primitive(_) => unreachable!("a program with errors is not emitted"),
            TyKind::Param(_, position) => Type::parameter(position),
            TyKind::Named(id, args) => {
                let structure = Type::structure(self.struct_id(id), &self.lower_all(args));
                if self.model.is_value(ty) { structure } else { Type::handle(structure) }
            }
            TyKind::Array(element) => Type::handle(Type::array(self.lower(element))),
            TyKind::Trailing(element) => Type::array(self.lower(element)),
            TyKind::Inline { element, count, size_of } => {
                let length = InlineLength { factor: count, size_of: size_of.map(|ty| self.lower(ty)) };
                Type::new(ir::TypeKind::InlineArray(self.lower(element), length))
            }
            TyKind::Nullable(inner) => Type::optional(self.lower(inner)),
            TyKind::Code(params, result) => {
                let params: Vec<_> = params.iter().map(|&ty| self.c_type(ty)).collect();
                Type::function(&params, self.c_type(result))
            }
            TyKind::Pointer(code) if ty.as_code_pointer().is_some() => {
                Type::pointer(PointerKind::Raw, self.lower(code))
            }
            TyKind::Pointer(target) => Type::pointer(PointerKind::RawMut, self.lower(target)),
            // The checker has kept `&T` from being written to, and the IR's `&T` would promise more than Antril's does.
            TyKind::Reference { target, .. } => Type::pointer(PointerKind::BorrowMut, self.lower(target)),
            TyKind::Function(params, result) => {
                let arguments = self.lower_all(&[params, &[result]].concat());
                Type::handle(Type::structure(self.function_class(params.len()), &arguments))
            }
        };
        if !self.types.is_shallow {
            self.types.lowered.insert(ty, lowered);
        }
        lowered
    }

    /// Lowers types that no code of a part may ever look into. Their classes stay hollow until they are lowered in the
    /// usual way. Otherwise each part would hold every class that its fields lead to, which is most of a program.
    pub(super) fn shallowly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_shallow = std::mem::replace(&mut self.types.is_shallow, matches!(self.mode, Mode::Part(_)));
        let result = work(self);
        self.types.is_shallow = was_shallow;
        result
    }

    pub(super) fn lower_all(&mut self, types: &[Ty<'a>]) -> Vec<Type> {
        types.iter().map(|&ty| self.lower(ty)).collect()
    }

    /// How a method of this type takes `this`.
    pub(super) fn receiver_type(&mut self, this: Ty<'a>) -> Type {
        let is_borrowed = self.model.is_value(this) && this.as_primitive().is_none();
        if is_borrowed { Type::pointer(PointerKind::BorrowMut, self.lower(this)) } else { self.lower(this) }
    }

    /// The type that a value is tested for. Compiled apart, the test brings a descriptor with all its methods.
    pub(super) fn tested(&mut self, ty: Ty<'a>) -> Type {
        if self.is_apart() {
            self.unrecorded(|emitter| emitter.instantiate(ty));
        }
        self.lower(ty)
    }

    /// A value or primitive as itself, and a class, interface or function type as its struct rather than its handle.
    pub(super) fn structure(&mut self, ty: Ty<'a>) -> Type {
        let lowered = self.lower(ty);
        lowered.handle_target().unwrap_or(lowered)
    }

    /// Gives a declared type its place in the module. A primitive has tables, but no struct.
    pub(super) fn declare_type(&mut self, id: TypeId) {
        match self.model.types[id].this.as_primitive() {
            Some(_) => self.jobs.push_back(Job::Type(id)),
            None => drop(self.struct_id(id)),
        }
    }

    fn struct_id(&mut self, id: TypeId) -> StructId {
        if let Some(&known) = self.types.structs.get(&id) {
            if !self.types.is_shallow && self.types.hollow.remove(&id) {
                self.jobs.push_back(Job::Type(id));
            }
            return known;
        }
        let (model, def) = (self.model, &self.model.types[id]);
        let (name, linkage) = self.identity(model.qualified_name(id), def.span, !def.generics.is_empty());
        let is_plain_library_type = def.generics.is_empty() && model.is_library(def.span.file);
        let linkage = match self.mode {
            Mode::Part(Home::Library) if is_plain_library_type => Linkage::Export,
            Mode::Part(_) if is_plain_library_type => Linkage::Import(name.clone()),
            _ => linkage,
        };
        let is_hollow = self.types.is_shallow && matches!(linkage, Linkage::Import(_)) && !model.is_value(def.this);
        let kind = match def.kind {
            _ if !is_hollow => StructKind::Value,
            TypeKind::Interface => StructKind::Interface,
            _ => {
                let base = Some(self.structure(model.known().any));
                StructKind::Class(ir::Class { base, is_abstract: true, is_final: false })
            }
        };
        let attributes =
            Vec::from_iter(is_hollow.then(|| ir::Attribute::with_texts(ir::Attribute::DEBUG_ELSEWHERE, [])));
        let struct_id = self.module.structs.push(ir::Struct {
            bounds: Vec::new(),
            attributes,
            name,
            linkage,
            generics: self.generic_names(def.generics),
            kind,
            fields: Vec::new(),
            slots: Vec::new(),
        });
        self.types.structs.insert(id, struct_id);
        if is_hollow {
            self.types.hollow.insert(id);
        } else {
            self.jobs.push_back(Job::Type(id));
        }
        struct_id
    }

    pub(super) fn define_type(&mut self, id: TypeId) {
        let (model, def) = (self.model, &self.model.types[id]);
        if self.is_apart() {
            self.instantiate(def.this);
        }
        for &interface in &def.interfaces {
            self.table(def.this, interface);
        }
        let Some(&struct_id) = self.types.structs.get(&id) else { return };
        let kind = match def.kind {
            _ if def.this == model.known().any => StructKind::Root,
            TypeKind::Value | TypeKind::Enum => StructKind::Value,
            TypeKind::Interface => StructKind::Interface,
            _ => StructKind::Class(ir::Class {
                base: def.base().map(|base| self.structure(base)),
                is_abstract: def.kind != TypeKind::Class,
                is_final: def.is_final,
            }),
        };
        let fields = match def.kind {
            TypeKind::Enum => vec![field("value", def.underlying.into())],
            _ => self.shallowly(|emitter| emitter.fields(id)),
        };
        let slots = self.shallowly(|emitter| def.slots.iter().map(|&function| emitter.slot(function)).collect());
        let hints = self.debug_hints(id);
        let item = &mut self.module.structs[struct_id];
        (item.kind, item.fields, item.slots, item.attributes) = (kind, fields, slots, hints);
    }

    /// The instance fields of a type, after those of its bases.
    fn fields(&mut self, id: TypeId) -> Vec<ir::Field> {
        let (model, def) = (self.model, &self.model.types[id]);
        let (mut fields, mut names) = (Vec::new(), FxHashSet::default());
        for &class in def.ancestors.iter().rev().chain([&def.this]) {
            let mut lacks_message = class == model.known().exception;
            for declared in model.definition(class).into_iter().flat_map(|id| model.instance_fields(id)) {
                let declared = &model.fields[declared];
                let is_message = declared.ty == model.known().str && std::mem::take(&mut lacks_message);
                // A field may hide one of a base class.
                let name = match names.insert(declared.name) {
                    true => declared.name.into(),
                    false => format!("{}${}", declared.name, declared.position).into(),
                };
                fields.push(ir::Field {
                    attributes: Vec::new(),
                    name,
                    ty: self.lower(model.tys.substitute(declared.ty, class.args())),
                    is_message,
                });
            }
        }
        fields
    }

    fn slot(&mut self, id: FunctionId) -> ir::MethodSlot {
        let function = &self.model.functions[id];
        ir::MethodSlot {
            name: self.member_name(id).into(),
            parameters: self.lower_all(function.params),
            result: self.lower(function.result),
            is_static: function.is_static,
        }
    }

    /// The slot that `method` introduces.
    pub(super) fn method_ref(&mut self, method: Method<'a>) -> ir::MethodRef {
        let (_, slot) = self.model.functions[method.function].slot.expect("a dispatched method has a slot");
        ir::MethodRef { owner: self.structure(method.owner), slot }
    }

    pub(super) fn table(&mut self, subject: Ty<'a>, owner: Ty<'a>) -> &mut ir::MethodTable {
        let (subject, owner) = (self.structure(subject), self.structure(owner));
        let tables = &mut self.module.tables;
        let position = *self.types.tables.entry((subject, owner)).or_insert_with(|| {
            tables.push(ir::MethodTable { subject, owner, entries: Vec::new() });
            tables.len() - 1
        });
        &mut tables[position]
    }

    /// `$Func2<A0, A1, R>`, whose only slot calls the function.
    pub(super) fn function_class(&mut self, arity: usize) -> StructId {
        if let Some(&known) = self.types.function_classes.get(&arity) {
            return known;
        }
        let base = Some(self.structure(self.model.known().any));
        let result = Type::parameter(arity as u32);
        let id = self.module.structs.push(ir::Struct {
            bounds: Vec::new(),
            attributes: Vec::new(),
            name: format!("System.$Func{arity}").into(),
            linkage: Linkage::LinkOnce,
            generics: (0..arity).map(|position| format!("A{position}").into()).chain(["R".into()]).collect(),
            kind: StructKind::Class(ir::Class { base, is_abstract: true, is_final: false }),
            fields: Vec::new(),
            slots: vec![ir::MethodSlot {
                name: "Invoke".into(),
                parameters: parameters(arity),
                result,
                is_static: false,
            }],
        });
        self.types.function_classes.insert(arity, id);
        id
    }

    /// The class of the objects in which a function and its lambdas share a variable of this type.
    pub(super) fn cell_class(&mut self, contents: Type) -> Type {
        let base = Some(self.structure(self.model.known().any));
        let id = *self.types.cell_class.get_or_insert_with(|| {
            self.module.structs.push(ir::Struct {
                bounds: Vec::new(),
                attributes: vec![ir::Attribute::with_texts(ir::Attribute::DEBUG_CELL, [])],
                name: "System.$Cell".into(),
                linkage: Linkage::LinkOnce,
                generics: vec!["T".into()],
                kind: StructKind::Class(ir::Class { base, is_abstract: false, is_final: true }),
                fields: vec![field("value", Type::parameter(0))],
                slots: Vec::new(),
            })
        });
        Type::structure(id, &[contents])
    }
}
