//! Checks the locals, places, statements and control flow of a function.

use super::{Checked, Item, Part, Scope, Signature, VerifyError, fault, require};
use crate::{
    Block, BlockId, Call, Callee, Catch, Constraint, Function, LocalId, Operand, Place, PlaceBase, PointerKind,
    Primitive, Projection, Rvalue, StatementKind, Table, TerminatorKind, Type, TypeKind,
};

pub(super) fn check(scope: Scope<'_>, item: Item, function: &Function) -> Result<(), VerifyError> {
    for (id, local) in function.locals.iter() {
        scope.sized(local.ty).map_err(|fault| VerifyError {
            part: Part::Local(id),
            ..fault.at(item, format_args!("{} _{}", function.name, id.0))
        })?;
    }
    let mut is_handler = Table::filled(false, function.blocks.len());
    for catch in function.blocks.values().flat_map(|block| block.terminator.kind.catches()) {
        if function.blocks.get(catch.handler).is_some() {
            is_handler[catch.handler] = true;
        }
    }
    let body = Body { scope, function, is_handler };
    for (id, block) in function.blocks.iter() {
        let statements = block.statements.iter().enumerate().map(|(index, it)| body.statement(&it.kind, id, index));
        for (index, checked) in statements.chain(std::iter::once_with(|| body.terminator(block))).enumerate() {
            checked.map_err(|fault| VerifyError {
                part: Part::Statement(id, index),
                ..fault.at(item, format_args!("{} bb{}[{index}]", function.name, id.0))
            })?;
        }
    }
    Ok(())
}

pub(super) struct Body<'a> {
    pub(super) scope: Scope<'a>,
    pub(super) function: &'a Function,
    is_handler: Table<BlockId, bool>,
}

impl Body<'_> {
    fn statement(&self, statement: &StatementKind, block: BlockId, index: usize) -> Checked {
        match statement {
            StatementKind::Assign(place, Rvalue::Caught) => {
                let is_first = index == 0 && self.is_handler[block] && place.as_local().is_some();
                require!(is_first, InvalidHandler, "`caught` is assigned to a local, first thing in a handler");
                self.place(place).map(drop)
            }
            StatementKind::Assign(place, rvalue) => self.scope.expect(self.rvalue(rvalue)?, self.writable(place)?),
            StatementKind::Free(place) => {
                self.require_unsafe("`free`")?;
                let ty = self.place(place)?;
                let is_raw = matches!(ty.as_pointer(), Some((PointerKind::RawMut, _)));
                require!(is_raw, TypeMismatch, "expected a `*mut`, found `{}`", self.scope.name(ty));
                Ok(())
            }
            StatementKind::StorageLive(local) | StatementKind::StorageDead(local) => self.local(*local).map(drop),
        }
    }

    pub(super) fn require_unsafe(&self, what: &str) -> Checked {
        require!(self.function.is_unsafe, UnsafeRequired, "{what} is allowed only in an unsafe function");
        Ok(())
    }

    /// Whether the test holds for the type or, for a parameter, for every primitive that its bounds confine it to.
    pub(super) fn holds_for_all(&self, ty: Type, mut test: impl FnMut(Type) -> bool) -> bool {
        let (TypeKind::Parameter(index), Some(layouts)) = (ty.kind(), self.scope.layouts) else { return test(ty) };
        let constraints = || self.function.bounds.iter().filter(|it| it.parameter == index).map(|it| &it.constraint);
        let is_admitted = |&ty: &Type| constraints().all(|constraint| constraint.admits(ty, layouts));
        constraints().any(Constraint::admits_only_primitives)
            && Primitive::ALL.into_iter().map(Type::from).filter(is_admitted).all(test)
    }

    fn local(&self, local: LocalId) -> Checked<Type> {
        self.function.locals.get(local).map(|it| it.ty).ok_or_else(|| fault!(UnknownItem, "there is no _{}", local.0))
    }

    pub(super) fn place(&self, place: &Place) -> Checked<Type> {
        Ok(self.trace_place(place)?.0)
    }

    pub(super) fn writable(&self, place: &Place) -> Checked<Type> {
        let (ty, last_pointer) = self.trace_place(place)?;
        let is_shared = matches!(last_pointer, Some(PointerKind::Borrow | PointerKind::Raw));
        require!(!is_shared, MutationThroughSharedReference, "this place lies behind a pointer that only reads");
        Ok(ty)
    }

    /// The place's type, and the kind of the last pointer on the way to it.
    fn trace_place(&self, place: &Place) -> Checked<(Type, Option<PointerKind>)> {
        let module = self.scope.module;
        if let PlaceBase::Global(_, arguments) = &place.base {
            arguments.iter().try_for_each(|&ty| self.scope.sized(ty))?;
        }
        let base = module.base_type(self.function, &place.base);
        let mut ty = base.ok_or_else(|| fault!(UnknownItem, "there is no {:?}", place.base))?;
        let mut last_pointer = None;
        for &projection in &place.projections {
            match projection {
                Projection::Deref => last_pointer = ty.as_pointer().map(|(kind, _)| kind),
                Projection::Index(index) => drop(self.integer(&index.into())?),
                Projection::Field(_) => {}
            }
            let projected = module.projected_type(ty, projection);
            ty = projected.ok_or_else(|| fault!(TypeMismatch, "`{}` has no {projection:?}", self.scope.name(ty)))?;
        }
        Ok((ty, last_pointer))
    }

    pub(super) fn operand(&self, operand: &Operand) -> Checked<Type> {
        match operand {
            Operand::Copy(place) | Operand::Move(place) => {
                self.place(place).and_then(|ty| self.scope.has_values(ty).map(|()| ty))
            }
            Operand::Constant(constant) => self.scope.constant(constant).map(|()| constant.ty()),
        }
    }

    pub(super) fn integer(&self, operand: &Operand) -> Checked<Type> {
        let ty = self.operand(operand)?;
        let is_integer = self.holds_for_all(ty, |ty| ty.as_primitive().is_some_and(Primitive::is_integer));
        require!(is_integer, TypeMismatch, "expected an integer, found `{}`", self.scope.name(ty));
        Ok(ty)
    }

    /// The class or interface that the operand is a handle to.
    pub(super) fn object(&self, operand: &Operand) -> Checked<Type> {
        self.object_type(self.operand(operand)?)
    }

    pub(super) fn object_type(&self, ty: Type) -> Checked<Type> {
        self.scope.sized(ty)?;
        let target = self.scope.hierarchy.object_target(ty);
        target.ok_or_else(|| fault!(TypeMismatch, "expected a handle to an object, found `{}`", self.scope.name(ty)))
    }

    fn terminator(&self, block: &Block) -> Checked {
        let terminator = &block.terminator.kind;
        for target in terminator.successors() {
            require!(self.function.blocks.get(target).is_some(), UnknownItem, "there is no bb{}", target.0);
            require!(target != BlockId::ENTRY, InvalidHandler, "nothing may lead to the first block");
        }
        for target in terminator.normal_successors() {
            require!(!self.is_handler[target], InvalidHandler, "a normal edge leads to the handler bb{}", target.0);
        }
        terminator.catches().iter().try_for_each(|catch| self.catch(catch))?;
        match terminator {
            TerminatorKind::Goto(_)
            | TerminatorKind::Resume { .. }
            | TerminatorKind::Return
            | TerminatorKind::Unreachable => Ok(()),
            TerminatorKind::If { condition, .. } => self.scope.expect(self.operand(condition)?, Type::BOOL),
            TerminatorKind::Switch { value, .. } => self.integer(value).map(drop),
            TerminatorKind::Call(call) => self.call(call),
            TerminatorKind::Throw { exception, .. } => self.operand(exception).map(drop),
        }
    }

    fn catch(&self, catch: &Catch) -> Checked {
        catch.ty.map_or(Ok(()), |ty| self.scope.sized(ty))?;
        let first = self.function.blocks[catch.handler].statements.first().map(|statement| &statement.kind);
        let Some(StatementKind::Assign(place, Rvalue::Caught)) = first else { return Ok(()) };
        let (hierarchy, local) = (self.scope.hierarchy, self.place(place)?);
        let caught = catch.ty.or(hierarchy.root().map(Type::handle));
        let caught = caught.ok_or_else(|| fault!(InvalidHandler, "without a root class, `catch _` yields nothing"))?;
        let fits = match (hierarchy.object_target(caught), hierarchy.object_target(local)) {
            (Some(class), Some(supertype)) => hierarchy.is_subtype(class, supertype),
            _ => caught == local,
        };
        let (caught, local) = (self.scope.name(caught), self.scope.name(local));
        require!(fits, InvalidHandler, "bb{} takes a `{local}`, but this clause catches `{caught}`", catch.handler.0);
        Ok(())
    }

    fn call(&self, call: &Call) -> Checked {
        let scope = self.scope;
        let arguments = call.arguments.iter().map(|argument| self.operand(argument)).collect::<Checked<Vec<_>>>()?;
        let signature = match &call.callee {
            Callee::Direct(function) => scope.function_signature(function)?,
            Callee::Method(method) => {
                let (mut signature, is_static) = scope.slot_signature(*method)?;
                require!(!is_static && !arguments.is_empty(), TypeMismatch, "a method is called on a receiver");
                scope.expect_conforming(arguments[0], method.owner)?;
                signature.parameters.insert(0, arguments[0]);
                signature
            }
            Callee::Static(subject, method) => {
                let (signature, is_static) = scope.slot_signature(*method)?;
                require!(is_static, TypeMismatch, "this slot needs a receiver");
                scope.sized(*subject)?;
                scope.expect_conforming(*subject, method.owner)?;
                signature
            }
            Callee::Indirect(code) | Callee::Native(code) => {
                let (ty, is_native) = (self.operand(code)?, matches!(call.callee, Callee::Native(_)));
                let function = ty.as_function().filter(|_| is_native || ty.as_pointer().is_none());
                let (parameters, result) =
                    function.ok_or_else(|| fault!(TypeMismatch, "`{}` cannot be called", scope.name(ty)))?;
                if is_native {
                    self.require_unsafe("a call through a C address")?;
                    scope.crosses_to_c(parameters, result)?;
                }
                Signature { parameters: parameters.to_vec(), result }
            }
            Callee::Required(wanted) => Signature { parameters: wanted.parameters.clone(), result: wanted.result },
        };
        if let Callee::Required(_) = call.callee {
            signature.parameters.iter().chain([&signature.result]).try_for_each(|&ty| scope.sized(ty))?;
        }
        scope.expect_all(&arguments, &signature.parameters)?;
        scope.expect(signature.result, self.writable(&call.destination)?)
    }
}
