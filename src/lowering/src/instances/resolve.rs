//! Rewrites the calls of an instance whose target its type arguments decide.

use larva_ir::{
    Block, Call, Callee, Function, FunctionRef, Local, LocalId, MethodRef, Operand, Place, PointerKind, Position,
    Rvalue, Statement, StatementKind, Table, Terminator, TerminatorKind, Type, TypeKind,
};

use super::{Searches, requirements};
use crate::Error;
use crate::shapes::Types;

pub(super) fn calls(types: &Types<'_>, function: &mut Function, searches: &mut Searches) -> Result<(), Error> {
    for id in function.blocks.ids() {
        let Terminator { kind: TerminatorKind::Call(call), position } = &function.blocks[id].terminator else {
            continue;
        };
        let receiver = match &call.callee {
            Callee::Direct(_) | Callee::Indirect(_) | Callee::Native(_) => continue,
            Callee::Method(_) => Some(types.operand(function, &call.arguments[0])),
            Callee::Static(..) | Callee::Required(_) => None,
        };
        let dispatches = |ty| match call.callee {
            Callee::Method(method) => {
                types.hierarchy.class_target(ty).is_some_and(|it| types.hierarchy.is_subtype(it, method.owner))
            }
            _ => false,
        };
        if receiver.is_some_and(dispatches) {
            continue;
        }
        let (call, position) = (Call::clone(call), *position);
        let mut site =
            Site { types, searches, locals: &mut function.locals, position, before: Vec::new(), after: Vec::new() };
        let resolved = site.resolve(call, receiver);
        let Site { before, after, .. } = site;
        let mut terminator = resolved.map_err(|why| Error::at(function, position, why))?;
        if let (TerminatorKind::Call(call), false) = (&mut terminator, after.is_empty()) {
            let terminator = Terminator { kind: TerminatorKind::Goto(call.next), position };
            call.next = function.blocks.push(Block { statements: after, terminator });
        }
        function.blocks[id].statements.extend(before);
        function.blocks[id].terminator.kind = terminator;
    }
    Ok(())
}

pub(super) fn method(types: &Types<'_>, ty: Type, method: MethodRef) -> Result<FunctionRef, String> {
    types.hierarchy.resolve(ty, method).ok_or_else(|| {
        let name = &types.hierarchy.slots(method.owner)[method.slot as usize].name;
        format!("`{}` has no body for `{name}` of `{}`", types.name(ty), types.name(method.owner))
    })
}

/// The type of a method's first parameter.
pub(super) fn receiver(types: &Types<'_>, method: &FunctionRef) -> Type {
    types.module.functions[method.id].locals[LocalId(1)].ty.substitute(&method.type_arguments)
}

/// A call being rewritten, with the statements that go around it.
pub(super) struct Site<'a> {
    pub(super) types: &'a Types<'a>,
    pub(super) searches: &'a mut Searches,
    locals: &'a mut Table<LocalId, Local>,
    position: Position,
    before: Vec<Statement>,
    after: Vec<Statement>,
}

impl Site<'_> {
    fn resolve(&mut self, mut call: Call, receiver: Option<Type>) -> Result<TerminatorKind, String> {
        match (call.callee.clone(), receiver) {
            (Callee::Method(method), Some(ty)) => self.call_on_value(&mut call, ty, method)?,
            (Callee::Static(subject, slot), _) => {
                let subject = self.types.hierarchy.class_target(subject).unwrap_or(subject);
                call.callee = Callee::Direct(method(self.types, subject, slot)?);
            }
            (Callee::Required(requirement), _) => return requirements::meet(self, call, &requirement),
            _ => unreachable!("the call needs no resolving"),
        }
        Ok(TerminatorKind::Call(Box::new(call)))
    }

    fn call_on_value(&mut self, call: &mut Call, ty: Type, slot: MethodRef) -> Result<(), String> {
        let value = call.arguments[0].clone();
        if ty.as_optional().is_none() {
            let function = method(self.types, ty, slot)?;
            let wanted = receiver(self.types, &function);
            if self.types.hierarchy.object_target(wanted).is_none() {
                if let TypeKind::Pointer(kind, target) = wanted.kind()
                    && target == ty
                {
                    let borrow =
                        Rvalue::Borrow { place: self.place(value, ty), is_mutable: kind == PointerKind::BorrowMut };
                    call.arguments[0] = self.temporary(wanted, borrow).into();
                }
                call.callee = Callee::Direct(function);
                return Ok(());
            }
        }
        // A method inherited from the root class or from an interface wants an object.
        let handle = Type::handle(slot.owner);
        call.arguments[0] = self.temporary(handle, Rvalue::ToObject(value, handle)).into();
        Ok(())
    }

    pub(super) fn local(&mut self, ty: Type) -> LocalId {
        self.locals.push(Local { ty, name: None })
    }

    pub(super) fn temporary(&mut self, ty: Type, rvalue: Rvalue) -> LocalId {
        let local = self.local(ty);
        self.before.push(self.assignment(local.into(), rvalue));
        local
    }

    pub(super) fn place(&mut self, operand: Operand, ty: Type) -> Place {
        match operand {
            Operand::Copy(place) | Operand::Move(place) => place,
            constant @ Operand::Constant(_) => self.temporary(ty, Rvalue::Use(constant)).into(),
        }
    }

    pub(super) fn assign_afterwards(&mut self, place: Place, rvalue: Rvalue) {
        self.after.push(self.assignment(place, rvalue));
    }

    /// Gives the call's destination this value instead of calling.
    pub(super) fn replace_call(&mut self, call: Call, rvalue: Rvalue) -> TerminatorKind {
        self.before.push(self.assignment(call.destination, rvalue));
        TerminatorKind::Goto(call.next)
    }

    fn assignment(&self, place: Place, rvalue: Rvalue) -> Statement {
        Statement { kind: StatementKind::Assign(place, rvalue), position: self.position }
    }
}
