//! Checks the locals, places, statements and control flow of a function.

use super::{Checked, Scope, Signature, VerifyError, fault, require};
use crate::{
    Block, BlockId, Call, Callee, Catch, Function, LocalId, Operand, Place, PlaceBase, PointerKind, Primitive,
    Projection, Rvalue, StatementKind, Table, TerminatorKind, Type,
};

pub(super) fn check(scope: Scope<'_>, function: &Function) -> Result<(), VerifyError> {
    for (id, local) in function.locals.iter() {
        scope.sized(local.ty).map_err(|fault| fault.at(format_args!("{} _{}", function.name, id.0)))?;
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
            checked.map_err(|fault| fault.at(format_args!("{} bb{}[{index}]", function.name, id.0)))?;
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
            StatementKind::StorageLive(local) | StatementKind::StorageDead(local) => self.local(*local).map(drop),
        }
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
            Operand::Copy(place) => self.place(place).and_then(|ty| self.scope.has_values(ty).map(|()| ty)),
            Operand::Constant(constant) => self.scope.constant(constant).map(|()| constant.ty()),
        }
    }

    pub(super) fn integer(&self, operand: &Operand) -> Checked<Type> {
        let ty = self.operand(operand)?;
        let is_integer = ty.as_primitive().is_some_and(Primitive::is_integer);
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
            TerminatorKind::Goto(_) | TerminatorKind::Return | TerminatorKind::Unreachable => Ok(()),
            TerminatorKind::If { condition, .. } => self.scope.expect(self.operand(condition)?, Type::BOOL),
            TerminatorKind::Switch { value, .. } => self.integer(value).map(drop),
            TerminatorKind::Call(call) => self.call(call),
            TerminatorKind::Throw { exception, .. } => self.object(exception).map(drop),
        }
    }

    fn catch(&self, catch: &Catch) -> Checked {
        catch.class.map_or(Ok(()), |class| self.scope.class(class))?;
        let first = self.function.blocks[catch.handler].statements.first().map(|statement| &statement.kind);
        let Some(StatementKind::Assign(place, Rvalue::Caught)) = first else { return Ok(()) };
        let class = catch.class.or(self.scope.hierarchy.root());
        let class = class.ok_or_else(|| fault!(InvalidHandler, "without a root class, `catch _` yields no object"))?;
        self.scope.expect_subtype(class, self.object_type(self.place(place)?)?)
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
            Callee::Required(wanted) => Signature { parameters: wanted.parameters.clone(), result: wanted.result },
        };
        if let Callee::Required(_) = call.callee {
            signature.parameters.iter().chain([&signature.result]).try_for_each(|&ty| scope.sized(ty))?;
        }
        scope.expect_all(&arguments, &signature.parameters)?;
        scope.expect(signature.result, self.writable(&call.destination)?)
    }
}
