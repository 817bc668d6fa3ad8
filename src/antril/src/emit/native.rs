//! The way to C and back. An enum crosses as its number, and a string as the address of a terminated copy.

use larva_ir::{
    self as ir, BodyBuilder, Callee, Linkage, Name, Operand, Place, PointerKind, Rvalue, TerminatorKind, Type,
};

use super::Emitter;
use crate::model::{FunctionId, Primitive, Ty};

impl<'a> Emitter<'_, '_, 'a> {
    /// The type as C sees it.
    pub(super) fn c_type(&mut self, ty: Ty<'a>) -> Type {
        match self.model.enum_base(ty) {
            Some(base) => base.into(),
            None if self.model.is_string(ty.non_null()) => {
                Type::pointer(PointerKind::RawMut, self.lower(ty.non_null().args()[0]))
            }
            None => self.lower(ty),
        }
    }

    /// What C gets for the value in `local`. The copy of a string stays in place until the function returns.
    fn pass_to_c(&mut self, builder: &mut BodyBuilder, local: ir::LocalId, ty: Ty<'a>) -> Operand {
        let model = self.model;
        if model.enum_base(ty).is_some() {
            return Place::from(local).field(0).into();
        } else if !model.is_string(ty.non_null()) {
            return local.into();
        }
        let c_type = self.c_type(ty);
        let (address, done) = (builder.temporary(c_type, Rvalue::Zeroed(c_type)), builder.new_block());
        let mut text = local;
        if let Some(inner) = ty.as_nullable() {
            let condition = builder.temporary(Type::BOOL, Rvalue::IsNull(local.into())).into();
            let otherwise = builder.new_block();
            builder.terminate(TerminatorKind::If { condition, then: done, otherwise });
            builder.switch_to(otherwise);
            text = builder.temporary(self.lower(inner), Rvalue::Unwrap(local.into()));
        }
        let (units, native) = (ty.non_null().args(), model.system_type(model.known().system, "Native", 0));
        let terminated = self.function_ref(model.system_method(native, "Terminated", 1), units);
        let copy = builder.new_local(self.lower(model.tys.array(units[0])), None);
        builder.call(copy, Callee::Direct(terminated), vec![text.into()], Vec::new());
        let first = builder.temporary(Type::I32, Rvalue::Use(ir::Constant::integer(Primitive::I32, 0).into()));
        builder.assign(address, Rvalue::RawAddress(Place::from(copy).deref().index(first)));
        builder.goto(done);
        builder.switch_to(done);
        address.into()
    }

    /// The part of `local` that holds what C gives for this type.
    pub(super) fn place_for_c(&self, local: ir::LocalId, ty: Ty<'a>) -> Place {
        if self.model.enum_base(ty).is_some() { Place::from(local).field(0) } else { local.into() }
    }

    /// Starts a function with the parameters of `id`, as C or as Antril sees them.
    fn start_like(&mut self, id: FunctionId, name: Name, lower: fn(&mut Self, Ty<'a>) -> Type) -> BodyBuilder {
        let function = &self.model.functions[id];
        let result = lower(self, function.result);
        let named = function.params.iter().zip(function.param_names);
        let parameters = named.map(|(&ty, name)| ir::Local { ty: lower(self, ty), name: Some(name.name.into()) });
        BodyBuilder::new(name, parameters, result)
    }

    /// The body of an `[Import]`: it converts its arguments and calls C.
    pub(super) fn c_import(&mut self, id: FunctionId, name: Name, native: ir::Native) -> ir::Function {
        let function = &self.model.functions[id];
        let declared = self.start_like(id, format!("{name}.$C").into(), Self::c_type).finish();
        let source = Some(self.source(function.span));
        let declared = ir::Function { native: Some(native), blocks: ir::Table::new(), ..declared };
        let callee = Callee::Direct(self.functions.push(Some(declared)).into());

        let mut builder = self.start_like(id, name, Self::lower);
        builder.set_position(self.position(function.span));
        let arguments = (1..).map(ir::LocalId).zip(function.params);
        let arguments = arguments.map(|(local, &ty)| self.pass_to_c(&mut builder, local, ty)).collect();
        builder.call(self.place_for_c(ir::LocalId::RESULT, function.result), callee, arguments, Vec::new());
        builder.terminate(TerminatorKind::Return);
        ir::Function { source, ..builder.finish() }
    }

    pub(super) fn mentions_enum(&self, id: FunctionId) -> bool {
        let function = &self.model.functions[id];
        function.params.iter().chain([&function.result]).any(|&ty| self.model.enum_base(ty).is_some())
    }

    /// The function through which C calls `id`: itself, unless it mentions an enum.
    pub(super) fn c_entry(&mut self, id: FunctionId) -> ir::FunctionId {
        let (target, function) = (self.function_id(id), &self.model.functions[id]);
        // At its home an export has the address of its symbol.
        self.sharing.is_ambiguous |= function.native.is_some() && self.is_imported(id);
        if !self.mentions_enum(id) {
            return target;
        } else if let Some(&known) = self.c_entries.get(&id) {
            return known;
        }
        let name = format!("{}.$FromC", self.function_name(id).0);
        let mut builder = self.start_like(id, name.into(), Self::c_type);
        let mut arguments = Vec::new();
        for (given, &ty) in (1..).map(ir::LocalId).zip(function.params) {
            let argument = builder.new_local(self.lower(ty), None);
            builder.assign(self.place_for_c(argument, ty), Rvalue::Use(given.into()));
            arguments.push(argument.into());
        }
        let result = builder.new_local(self.lower(function.result), None);
        builder.call(result, Callee::Direct(target.into()), arguments, Vec::new());
        builder.assign(ir::LocalId::RESULT, Rvalue::Use(self.place_for_c(result, function.result).into()));
        builder.terminate(TerminatorKind::Return);
        let native = self.c_export(id);
        let entry = self.functions.push(Some(ir::Function { linkage: Linkage::Internal, native, ..builder.finish() }));
        self.c_entries.insert(id, entry);
        entry
    }

    /// The export to C that this module makes of a function.
    pub(super) fn c_export(&mut self, id: FunctionId) -> Option<ir::Native> {
        let function = &self.model.functions[id];
        function.native.filter(|_| !self.is_elsewhere(function.span))?;
        self.bodies.get(id).native.clone().filter(|native| matches!(native, ir::Native::Export(_)))
    }

    /// Emits all that is exported to C.
    pub(super) fn c_exports(&mut self) {
        self.c_exports_among(self.model.functions.ids());
    }

    pub(super) fn c_exports_among(&mut self, functions: impl Iterator<Item = FunctionId>) {
        for id in functions {
            if self.c_export(id).is_some() {
                self.c_entry(id);
            }
        }
    }
}
