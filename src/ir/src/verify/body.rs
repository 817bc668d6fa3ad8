//! Checks the locals, places, statements and control flow of a function.

use crate::{Mode, OpenRegions, Statement};
use rustc_hash::FxHashSet;

use super::{Checked, Item, MAX_TYPE_NODES, Part, Scope, Signature, VerifyError, fault, require};
use crate::{
    Attribute, Block, BlockId, Call, Callee, Catch, Constraint, Function, LocalId, MethodRef, Operand, Place,
    PlaceBase, PointerKind, Primitive, Projection, Rvalue, StatementKind, Table, TerminatorKind, Type, TypeKind,
    coroutines,
};

pub(super) fn check(scope: Scope<'_>, item: Item, function: &Function) -> Result<(), VerifyError> {
    for (id, local) in function.locals.iter() {
        scope.sized(local.ty).map_err(|fault| fault.in_function(item, function, Part::Local(id)))?;
    }
    if let Some(why) =
        function.has_attribute(Attribute::COROUTINE).then(|| coroutines::unfit(scope.module, function)).flatten()
    {
        return Err(fault!(OperationNotAllowed, "a coroutine {why}").in_function(
            item,
            function,
            Part::Local(LocalId::RESULT),
        ));
    }
    let (mut is_handler, mut opaque) = (unreached_blocks(function), FxHashSet::default());
    for catch in function.blocks.values().flat_map(|block| block.terminator.kind.catches()) {
        if let Some(handler) = function.blocks.get(catch.handler) {
            is_handler[catch.handler] = true;
            opaque.extend(caught_into(handler).filter(|_| catch.ty.is_none()).and_then(Place::as_local));
        }
    }
    // An instance may have lost its handlers with the branches that its type arguments rule out.
    let may_resume = item == Item::Instance || is_handler.as_slice().contains(&true);
    let body = Body { scope, function, is_handler, opaque, may_resume };
    for (id, block) in function.blocks.iter() {
        let statements = block.statements.iter().enumerate().map(|(index, it)| body.statement(&it.kind, id, index));
        for (index, checked) in statements.chain(std::iter::once_with(|| body.terminator(block))).enumerate() {
            checked.map_err(|fault| fault.in_function(item, function, Part::Statement(id, index)))?;
        }
    }
    if scope.module.mode_of(function) == Mode::Arena && function.has_regions() {
        OpenRegions::new(function).map_err(|(id, index, why)| {
            fault!(RegionNesting, "{why}").in_function(item, function, Part::Statement(id, index))
        })?;
    }
    Ok(())
}

/// Each may be the handler of code that has no call, and so no clause to lead there.
fn unreached_blocks(function: &Function) -> Table<BlockId, bool> {
    let targets = function.blocks.values().flat_map(|block| block.terminator.kind.successors());
    let reached: FxHashSet<_> = targets.chain([BlockId::ENTRY]).collect();
    function.blocks.ids().map(|id| !reached.contains(&id)).collect()
}

fn caught_into(handler: &Block) -> Option<&Place> {
    match &handler.statements.first()?.kind {
        StatementKind::Assign(place, Rvalue::Caught) => Some(place),
        _ => None,
    }
}

pub(super) struct Body<'a> {
    pub(super) scope: Scope<'a>,
    pub(super) function: &'a Function,
    is_handler: Table<BlockId, bool>,
    /// The locals that receive what `catch _` caught. That need not be an object, so it can only be thrown again.
    opaque: FxHashSet<LocalId>,
    may_resume: bool,
}

impl Body<'_> {
    fn statement(&self, statement: &StatementKind, block: BlockId, index: usize) -> Checked {
        match statement {
            StatementKind::Assign(place, Rvalue::Caught) => {
                let is_first = index == 0 && self.is_handler[block] && place.as_local().is_some();
                require!(is_first, InvalidHandler, "`caught` is assigned to a local, first thing in a handler");
                self.base(&place.base).map(drop)
            }
            // Unsafe code may keep what it caught, to throw it again later.
            StatementKind::Assign(place, Rvalue::Use(value)) if self.function.is_unsafe && self.is_opaque(value) => {
                self.scope.expect(self.base(&value.place().expect("it is a local").base)?, self.writable(place)?)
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
            StatementKind::Drop(place) if let Some(local) = place.as_local() => self.local(local).map(drop),
            StatementKind::Drop(place) => self.writable(place).and_then(|ty| self.scope.has_values(ty)),
            StatementKind::Finalize(place, finalizer) => {
                self.finalizer(place, finalizer, &self.function.blocks[block].statements[..index])
            }
            StatementKind::RegionEnter(_) | StatementKind::RegionExit(..) => {
                let mode = self.scope.module.mode_of(self.function);
                require!(
                    mode == Mode::Arena,
                    RegionsNotAvailable,
                    "regions need the memory mode `arena`, and this is `{}`",
                    mode.name()
                );
                if let &StatementKind::RegionExit(_, Some(carried)) = statement {
                    require!(
                        self.local(carried)?.handle_target().is_some(),
                        TypeMismatch,
                        "only a handle is carried out of a region"
                    );
                }
                Ok(())
            }
        }
    }

    fn finalizer(&self, place: &Place, finalizer: &Callee, earlier: &[Statement]) -> Checked {
        // Ending lifetimes adds drops, and the rewrite of a coroutine reads indices back.
        let is_added = |it: &&StatementKind| matches!(it, StatementKind::Drop(other) | StatementKind::Assign(other, Rvalue::Use(_)) if other != place && other.as_local().is_some());
        let is_new = matches!(earlier.iter().rev().map(|it| &it.kind).find(|it| !is_added(it)),
Some(StatementKind::Assign(made, Rvalue::Collected(_) | Rvalue::NewObject(..) | Rvalue::NewArray(..))) if made == place);
        require!(is_new, OperationNotAllowed, "a finalizer is given right after its object is allocated");
        let (object, found) = (
            self.place(place)?,
            match finalizer {
                Callee::Direct(function) => {
                    self.scope.function_signature(function).map(|it| Type::function(&it.parameters, it.result))?
                }
                Callee::Indirect(code) => self.operand(code)?,
                _ => return Err(fault!(OperationNotAllowed, "a finalizer is a function or a `fn`")),
            },
        );
        let hierarchy = self.scope.hierarchy;
        let takes_base = |parameter| {
            hierarchy
                .class_target(object)
                .zip(hierarchy.class_target(parameter))
                .is_some_and(|(class, base)| hierarchy.is_subtype(class, base))
        };
        match found.kind() {
            TypeKind::Function(&[parameter], result) if result == Type::UNIT && takes_base(parameter) => Ok(()),
            _ => self.scope.expect(found, Type::function(&[object], Type::UNIT)),
        }
    }

    pub(super) fn require_unsafe(&self, what: &str) -> Checked {
        require!(self.function.is_unsafe, UnsafeRequired, "{what} is allowed only in an unsafe function");
        Ok(())
    }

    fn is_opaque(&self, operand: &Operand) -> bool {
        operand.place().and_then(Place::as_local).is_some_and(|local| self.opaque.contains(&local))
    }

    /// Whether the test holds for the type or, for a parameter, for every primitive that its bounds confine it to.
    pub(super) fn holds_for_all(&self, ty: Type, mut test: impl FnMut(Type) -> bool) -> bool {
        let (TypeKind::Parameter(index), Some(layouts)) = (ty.kind(), self.scope.layouts) else { return test(ty) };
        let constraints = || self.function.bounds.iter().filter(|it| it.parameter == index).map(|it| &it.constraint);
        let is_admitted = |&ty: &Type| constraints().all(|constraint| constraint.admits(ty, layouts));
        constraints().any(Constraint::admits_only_primitives)
            && Primitive::ALL.into_iter().map(Type::from).filter(is_admitted).all(test)
    }

    /// Whether it is a type parameter that its bounds confine to handles and pointers to structs.
    pub(super) fn is_object_parameter(&self, ty: Type) -> bool {
        let mut bounds = self.function.bounds.iter().filter(|bound| Type::parameter(bound.parameter) == ty);
        bounds.any(|bound| bound.constraint.admits_only_objects())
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

    fn base(&self, base: &PlaceBase) -> Checked<Type> {
        match base {
            PlaceBase::Local(local) => self.local(*local),
            PlaceBase::Global(id, arguments) => {
                let global = self.scope.module.globals.get(*id);
                let global = global.ok_or_else(|| fault!(UnknownItem, "there is no global#{}", id.0))?;
                self.scope.type_arguments(&global.name, &global.generics, &[], arguments)?;
                Ok(global.ty.substitute(arguments))
            }
        }
    }

    /// The place's type, and the kind of the last pointer on the way to it.
    fn trace_place(&self, place: &Place) -> Checked<(Type, Option<PointerKind>)> {
        if let PlaceBase::Local(local) = place.base {
            let is_opaque = self.opaque.contains(&local);
            require!(!is_opaque, InvalidHandler, "what `catch _` caught may be no object, so it is only for `rethrow`");
        }
        let (mut ty, mut last_pointer) = (self.base(&place.base)?, None);
        for &projection in &place.projections {
            let Some(projected) = self.scope.module.projected_type(ty, projection) else {
                let name = self.scope.name(ty);
                return Err(match projection {
                    Projection::Deref => fault!(TypeMismatch, "`{name}` is not a pointer"),
                    Projection::Field(index) => fault!(TypeMismatch, "`{name}` has no field {index}"),
                    Projection::Index(_) => fault!(TypeMismatch, "`{name}` is not an array"),
                });
            };
            match projection {
                Projection::Deref => last_pointer = ty.as_pointer().map(|(kind, _)| kind),
                Projection::Index(index) => drop(self.integer(&index.into())?),
                Projection::Field(_) => {}
            }
            ty = projected;
            require!(ty.node_count() <= MAX_TYPE_NODES, LimitExceeded, "a type has more than {MAX_TYPE_NODES} parts");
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
            require!(target != BlockId::ENTRY, InvalidHandler, "no handler or other edge may lead to the first block");
        }
        for target in terminator.normal_successors() {
            require!(!self.is_handler[target], InvalidHandler, "a normal edge leads to the handler bb{}", target.0);
        }
        terminator.catches().iter().try_for_each(|catch| self.catch(catch))?;
        match terminator {
            TerminatorKind::Resume { .. } if !self.may_resume => {
                Err(fault!(InvalidHandler, "the function has no handler, so there is nothing to `resume`"))
            }
            TerminatorKind::Goto(_)
            | TerminatorKind::Resume { .. }
            | TerminatorKind::Return
            | TerminatorKind::Unreachable => Ok(()),
            TerminatorKind::Throw { exception, is_rethrow: true, .. } if self.is_opaque(exception) => Ok(()),
            TerminatorKind::If { condition, .. } => self.scope.expect(self.operand(condition)?, Type::BOOL),
            TerminatorKind::Switch { value, .. } => self.integer(value).map(drop),
            TerminatorKind::Call(call) => self.call(call),
            TerminatorKind::Throw { exception, .. } => self.operand(exception).map(drop),
        }
    }

    fn catch(&self, catch: &Catch) -> Checked {
        catch.ty.map_or(Ok(()), |ty| self.scope.sized(ty))?;
        let Some(place) = caught_into(&self.function.blocks[catch.handler]) else { return Ok(()) };
        let (hierarchy, local) = (self.scope.hierarchy, self.base(&place.base)?);
        let caught = catch.ty.or(hierarchy.root().map(Type::handle));
        let caught = caught
            .ok_or_else(|| fault!(InvalidHandler, "`caught` needs a clause that names its type, not `catch _`"))?;
        let fits = match (hierarchy.object_target(caught), hierarchy.object_target(local)) {
            (Some(class), Some(supertype)) => hierarchy.is_subtype(class, supertype),
            _ => caught == local,
        };
        let (caught, local) = (self.scope.name(caught), self.scope.name(local));
        require!(fits, InvalidHandler, "bb{} takes a `{local}`, but this clause catches `{caught}`", catch.handler.0);
        Ok(())
    }

    /// A value's place is borrowed for the call, and mutably if its method asks for that.
    fn mutable_receiver(&self, receiver: &Operand, ty: Type, method: MethodRef) -> Checked {
        let Some(place) = receiver.place().filter(|_| ty.as_pointer().is_none()) else { return Ok(()) };
        let target = self.scope.hierarchy.resolve(ty, method).map(|it| &self.scope.module.functions[it.id]);
        match target.and_then(|function| function.parameters().next()?.as_pointer()) {
            Some((PointerKind::BorrowMut, _)) => self.writable(place).map(drop),
            _ => Ok(()),
        }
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
                self.mutable_receiver(&call.arguments[0], arguments[0], *method)?;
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
            Callee::Required(wanted) => {
                scope.requirement(wanted)?;
                Signature { parameters: wanted.parameters.clone(), result: wanted.result }
            }
        };
        scope.expect_all(&arguments, &signature.parameters)?;
        scope.expect(signature.result, self.writable(&call.destination)?)
    }
}
