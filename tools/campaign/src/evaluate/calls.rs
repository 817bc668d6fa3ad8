//! Calls of functions, methods, closures and the library.

use super::{Evaluator, Exit, Frame, MAX_CALL_DEPTH, Outcome, Place, Value, arithmetic};
use crate::tree::{Flavour, Kind, Member, Name, Node, Number, Slot, Type};

impl Evaluator<'_> {
    pub(super) fn call(&mut self, name: Name, type_argument: Option<&Type>, arguments: &[Node]) -> Outcome {
        let is_eager = |it: &&crate::tree::Function| !matches!(it.flavour, Flavour::Iterator(_));
        let function = self.program.function(None, name).filter(is_eager).ok_or(Exit::Refusal)?;
        let frame = Frame { type_argument: type_argument.map(|it| self.concrete(it)), ..Frame::default() };
        let arguments = self.values(arguments)?;
        self.enter(frame, &function.parameters, arguments, function.body.as_ref().ok_or(Exit::Refusal)?)
    }

    pub(super) fn call_method(&mut self, name: Name, receiver: &Node, arguments: &[Node]) -> Outcome {
        let ty = self.concrete(&receiver.ty);
        if self.is_unboxed(&ty) {
            let arguments = self.values(arguments)?;
            let this = self.place(receiver)?;
            return self.dispatch(&ty, name, this, arguments);
        }
        let cell = self.value(receiver)?.object()?;
        let arguments = self.values(arguments)?;
        let ty = self.cells[cell].ty.clone();
        let this = if self.is_unboxed(&ty) { Place::whole(cell) } else { self.temporary(Value::Object(cell)) };
        self.dispatch(&ty, name, this, arguments)
    }

    pub(super) fn call_base(&mut self, base: Name, name: Name, arguments: &[Node]) -> Outcome {
        let (this, arguments) = (self.variable(Name::THIS)?, self.values(arguments)?);
        self.dispatch(&Type::named(base), name, this, arguments)
    }

    /// Calls the method that is nearest to the type, or else an interface's default.
    fn dispatch(&mut self, ty: &Type, name: Name, this: Place, arguments: Vec<Value>) -> Outcome {
        let program = self.program;
        let mut lineage = program.lineage(ty.name().ok_or(Exit::Refusal)?);
        let own = lineage.find_map(|it| program.function(Some(it.name), name));
        let is_interface = |owner| program.kind(&Type::named(owner)) == Some(Kind::Interface);
        let default = || program.functions.iter().find(|it| it.name == name && it.owner.is_some_and(is_interface));
        let method = own.or_else(default).ok_or(Exit::Refusal)?;
        let frame = Frame { variables: vec![(Name::THIS, this)], type_argument: ty.inner().cloned(), caught: None };
        self.enter(frame, &method.parameters, arguments, method.body.as_ref().ok_or(Exit::Refusal)?)
    }

    pub(super) fn invoke(&mut self, function: &Node, arguments: &[Node]) -> Outcome {
        let Value::Closure(closure) = self.value(function)? else { return Err(Exit::Refusal) };
        let arguments = self.values(arguments)?;
        self.enter(closure.frame.clone(), &closure.parameters, arguments, &closure.body)
    }

    pub(super) fn enter(&mut self, frame: Frame, parameters: &[Slot], arguments: Vec<Value>, body: &Node) -> Outcome {
        if self.call_depth == MAX_CALL_DEPTH {
            return Err(Exit::Refusal);
        }
        let caller = std::mem::replace(&mut self.frame, frame);
        for (parameter, argument) in parameters.iter().zip(arguments) {
            self.bind(parameter.name, argument);
        }
        self.call_depth += 1;
        let outcome = self.execute(body);
        self.call_depth -= 1;
        self.frame = caller;
        match outcome {
            Ok(()) => Ok(Value::Void),
            Err(Exit::Return(value)) => Ok(value),
            Err(Exit::Break | Exit::Continue) => Err(Exit::Refusal),
            Err(exit) => Err(exit),
        }
    }

    pub(super) fn call_library(&mut self, member: Member, arguments: &[Node]) -> Outcome {
        Ok(match (member, self.values(arguments)?.as_slice()) {
            (Member::Bits, &[Value::Float(ty, number)]) => arithmetic::bits(ty, number),
            (Member::FromBits, &[Value::Integer(ty, bits)]) => arithmetic::from_bits(ty, bits),
            (Member::Hash, [Value::Text(text)]) => {
                let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
                Value::Integer(Number::U64, (text.iter().fold(0xCBF2_9CE4_8422_2325, step) | 1).into())
            }
            (Member::Bits | Member::FromBits | Member::Hash, [value]) => super::wide::member(member, value)?,
            (Member::Disturb, []) => Value::Void,
            (Member::Add, [list, item]) => {
                self.list_to_change(list)?.push(item.clone());
                Value::Void
            }
            (Member::Pop, [list]) => self.list_to_change(list)?.pop().ok_or(Exit::Throw(Value::LibraryError))?,
            (Member::Collect, []) => {
                self.allocations += 10;
                Value::Void
            }
            _ => return Err(Exit::Refusal),
        })
    }

    pub(super) fn list_to_change(&mut self, list: &Value) -> Outcome<&mut Vec<Value>> {
        let cell = list.object()?;
        if self.lists_in_loops.contains(&cell) { Err(Exit::Refusal) } else { self.cells[cell].contents.parts() }
    }
}
