//! The one walk over everything in a function that refers outside it. Linking and instantiation both use it.

use crate::{
    Attribute, AttributeArgument, Bound, Callee, Catch, Constant, Function, FunctionId, FunctionRef, GlobalId, Operand,
    Place, PlaceBase, Requirement, Rvalue, StatementKind, StructId, TerminatorKind, Type,
};

pub(crate) trait Rewrite {
    fn ty(&mut self, ty: &mut Type);

    fn function_id(&mut self, _id: &mut FunctionId) {}

    fn global_id(&mut self, _id: &mut GlobalId) {}

    fn struct_id(&mut self, _id: &mut StructId) {}

    fn requirement(&mut self, requirement: &mut Requirement) {
        self.types(&mut requirement.parameters);
        self.ty(&mut requirement.result);
    }

    fn bounds(&mut self, bounds: &mut [Bound]) {
        for bound in bounds {
            bound.constraint.for_each_type(&mut |ty| self.ty(ty));
            bound.requirements.iter_mut().for_each(|requirement| self.requirement(requirement));
        }
    }

    fn attributes(&mut self, attributes: &mut [Attribute]) {
        for argument in attributes.iter_mut().flat_map(|attribute| &mut attribute.arguments) {
            if let AttributeArgument::Type(ty) = argument {
                self.ty(ty);
            }
        }
    }

    fn types(&mut self, types: &mut [Type]) {
        types.iter_mut().for_each(|ty| self.ty(ty));
    }

    fn function_ref(&mut self, function: &mut FunctionRef) {
        self.function_id(&mut function.id);
        self.types(&mut function.type_arguments);
    }

    fn function(&mut self, function: &mut Function) {
        self.bounds(&mut function.bounds);
        self.attributes(&mut function.attributes);
        function.locals.values_mut().for_each(|local| self.ty(&mut local.ty));
        for block in function.blocks.values_mut() {
            for statement in &mut block.statements {
                match &mut statement.kind {
                    StatementKind::Assign(place, rvalue) => {
                        self.place(place);
                        self.rvalue(rvalue);
                    }
                    StatementKind::Free(place) | StatementKind::Drop(place) => self.place(place),
                    StatementKind::Finalize(place, finalizer) => {
                        self.place(place);
                        self.callee(finalizer);
                    }
                    StatementKind::StorageLive(_)
                    | StatementKind::StorageDead(_)
                    | StatementKind::RegionEnter(_)
                    | StatementKind::RegionExit(..) => {}
                }
            }
            self.terminator(&mut block.terminator.kind);
        }
    }

    fn place(&mut self, place: &mut Place) {
        if let PlaceBase::Global(id, arguments) = &mut place.base {
            self.global_id(id);
            self.types(arguments);
        }
    }

    fn constant(&mut self, constant: &mut Constant) {
        if let Constant::Text(class, _) = constant {
            self.ty(class);
        }
    }

    fn operand(&mut self, operand: &mut Operand) {
        match operand {
            Operand::Copy(place) | Operand::Move(place) => self.place(place),
            Operand::Constant(constant) => self.constant(constant),
        }
    }

    fn rvalue(&mut self, rvalue: &mut Rvalue) {
        match rvalue {
            Rvalue::Use(operand)
            | Rvalue::Collected(operand)
            | Rvalue::Alloc(operand)
            | Rvalue::Boxed(operand)
            | Rvalue::Unary(_, operand)
            | Rvalue::Wrap(operand)
            | Rvalue::Unwrap(operand) => {
                self.operand(operand);
            }
            Rvalue::Binary(_, left, right) | Rvalue::Overflows(_, left, right) | Rvalue::Offset(left, right) => {
                self.operand(left);
                self.operand(right);
            }
            Rvalue::Borrow { place, .. } | Rvalue::RawAddress(place) | Rvalue::Len(place) | Rvalue::IsNull(place) => {
                self.place(place);
            }
            Rvalue::Cast(operand, ty)
            | Rvalue::HandleCast(operand, ty)
            | Rvalue::ToObject(operand, ty)
            | Rvalue::FromObject(operand, ty)
            | Rvalue::IsInstance(operand, ty)
            | Rvalue::NewObject(ty, Some(operand))
            | Rvalue::AllocSequence(ty, operand)
            | Rvalue::BoxedSequence(ty, operand)
            | Rvalue::NewArray(ty, operand) => {
                self.operand(operand);
                self.ty(ty);
            }
            Rvalue::NewObject(ty, None) | Rvalue::SizeOf(ty) | Rvalue::Zeroed(ty) | Rvalue::TypeId(ty) => self.ty(ty),
            Rvalue::FunctionAddress(function) | Rvalue::NativeAddress(function) => self.function_ref(function),
            Rvalue::RequirementAddress(requirement) => self.requirement(requirement),
            Rvalue::ClassId { class, .. } => self.struct_id(class),
            Rvalue::Intrinsic(_, operands) => operands.iter_mut().for_each(|operand| self.operand(operand)),
            Rvalue::Caught => {}
        }
    }

    fn terminator(&mut self, terminator: &mut TerminatorKind) {
        match terminator {
            TerminatorKind::Goto(_) | TerminatorKind::Return | TerminatorKind::Unreachable => {}
            TerminatorKind::If { condition: operand, .. } | TerminatorKind::Switch { value: operand, .. } => {
                self.operand(operand);
            }
            TerminatorKind::Call(call) => {
                self.callee(&mut call.callee);
                call.arguments.iter_mut().for_each(|argument| self.operand(argument));
                self.place(&mut call.destination);
                self.catches(&mut call.catches);
            }
            TerminatorKind::Resume { catches } => self.catches(catches),
            TerminatorKind::Throw { exception, catches, .. } => {
                self.operand(exception);
                self.catches(catches);
            }
        }
    }

    fn callee(&mut self, callee: &mut Callee) {
        match callee {
            Callee::Direct(function) => self.function_ref(function),
            Callee::Method(method) => self.ty(&mut method.owner),
            Callee::Static(subject, method) => {
                self.ty(subject);
                self.ty(&mut method.owner);
            }
            Callee::Required(requirement) => self.requirement(requirement),
            Callee::Indirect(code) | Callee::Native(code) => self.operand(code),
        }
    }

    fn catches(&mut self, catches: &mut [Catch]) {
        catches.iter_mut().filter_map(|catch| catch.ty.as_mut()).for_each(|ty| self.ty(ty));
    }
}

struct Substitution<'a>(&'a [Type]);

impl Rewrite for Substitution<'_> {
    fn ty(&mut self, ty: &mut Type) {
        *ty = ty.substitute(self.0);
    }
}

impl Function {
    /// A copy with these types in place of its type parameters.
    pub fn instantiate(&self, type_arguments: &[Type]) -> Self {
        let mut instance = Self { generics: Vec::new(), bounds: Vec::new(), ..self.clone() };
        if !type_arguments.is_empty() {
            Substitution(type_arguments).function(&mut instance);
        }
        instance
    }
}
