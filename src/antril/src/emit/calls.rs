//! Calls of every kind, `new`, and the calls behind string concatenation.

use larva_abi::intrinsics::Provider;
use larva_ir::{self as ir, Operand, PointerKind, Rvalue, Type};

use super::body::BodyEmitter;
use super::reach::Demand;
use crate::model::{FieldOperation, FunctionBody, FunctionId, Method, Ty};
use crate::tree::{Call, Callee, Expr};

/// The library joins up to this many strings without an array.
const MAX_DIRECT_PIECES: usize = 4;
/// More pieces are put in their array by calls, which are a tenth of the code of stores with their barriers.
const MAX_STORED_PIECES: usize = 64;

impl<'a> BodyEmitter<'_, '_, '_, 'a> {
    pub(super) fn call(&mut self, destination: ir::LocalId, call: &Call<'a>) {
        let mut arguments = self.arguments(call);
        self.at(call.site);
        let callee = match call.callee {
            Callee::Direct(id, type_args) => match self.emitter.model.functions[id].body {
                FunctionBody::Intrinsic(intrinsic) => {
                    self.is_unsafe |= intrinsic.signature().provider == Provider::Unchecked;
                    if intrinsic == ir::Intrinsic::ThreadStart {
                        arguments.insert(0, self.invoker().into());
                    }
                    return self.builder.assign(destination, Rvalue::Intrinsic(intrinsic, arguments));
                }
                _ => ir::Callee::Direct(self.emitter.function_ref(id, type_args)),
            },
            Callee::Virtual(slot) => ir::Callee::Method(self.dispatched(slot)),
            Callee::Static(subject, slot) => {
                self.emitter.use_as_type_argument(subject);
                ir::Callee::Static(self.emitter.lower(subject), self.dispatched(slot))
            }
            Callee::Required(name) => {
                if FieldOperation::of_requirement(name).is_some() {
                    self.emitter.use_as_type_argument(call.args[0].ty);
                }
                let parameters = call.args.iter().map(|argument| self.emitter.lower(argument.ty)).collect();
                self.emitter.requirement(name, parameters, self.builder.local_type(destination))
            }
            Callee::Invoke => {
                let function = call.receiver.expect("a function value is its call's receiver");
                ir::Callee::Method(ir::MethodRef { owner: self.emitter.structure(function.ty), slot: 0 })
            }
            Callee::Native => {
                let (code, pointer) = (arguments.remove(0), call.receiver.expect("a pointer is its call's receiver"));
                let (params, result) = pointer.ty.as_code_pointer().expect("it is a 'func*'");
                return self.call_native(destination, code, arguments.into_iter().zip(params), result);
            }
        };
        self.emit_call(destination, callee, arguments);
    }

    /// The address of the library's function that calls a `func`.
    fn invoker(&mut self) -> ir::LocalId {
        let model = self.emitter.model;
        let id = model.system_method(model.system_type(model.known().system, "Native", 0), "Invoke", 1);
        let ty = Type::function(&self.emitter.lower_all(model.functions[id].params), Type::UNIT);
        self.builder.temporary(ty, Rvalue::FunctionAddress(self.emitter.instance(id, &[], false)))
    }

    fn call_native(
        &mut self,
        destination: ir::LocalId,
        code: Operand,
        arguments: impl Iterator<Item = (Operand, &'a Ty<'a>)>,
        result: Ty<'a>,
    ) {
        let mut passed = Vec::new();
        for (argument, &ty) in arguments {
            let local = self.builder.temporary(self.emitter.lower(ty), Rvalue::Use(argument));
            passed.push(self.emitter.place_for_c(local, ty).into());
        }
        self.is_unsafe = true;
        // No exception comes out of C.
        self.builder.call(self.emitter.place_for_c(destination, result), ir::Callee::Native(code), passed, Vec::new());
    }

    fn dispatched(&mut self, slot: Method<'a>) -> ir::MethodRef {
        self.emitter.demand(Demand::Slot(slot.function));
        self.emitter.method_ref(slot)
    }

    /// The receiver, if there is one, and the arguments.
    fn arguments(&mut self, call: &Call<'a>) -> Vec<Operand> {
        let Some(receiver) = &call.receiver else { return self.operands(call.args) };
        let early = match receiver.ty {
            ty if ty.as_param().is_some() => Some(self.place(receiver).into()),
            ty if self.emitter.model.is_value(ty) => None,
            _ => Some(self.operand(receiver)),
        };
        let mut arguments = self.operands(call.args);
        let receiver = early.unwrap_or_else(|| {
            if receiver.ty.as_primitive().is_some() {
                return self.operand(receiver);
            }
            let (place, ty) = (self.place(receiver), self.emitter.lower(receiver.ty));
            self.at(receiver.span);
            self.builder
                .temporary(Type::pointer(PointerKind::BorrowMut, ty), Rvalue::Borrow { place, is_mutable: true })
                .into()
        });
        arguments.insert(0, receiver);
        arguments
    }

    fn emit_call(&mut self, destination: ir::LocalId, callee: ir::Callee, arguments: Vec<Operand>) {
        let catches = self.catches();
        self.builder.call(destination, callee, arguments, catches);
    }

    fn call_for_value(&mut self, callee: ir::Callee, arguments: Vec<Operand>, result: Type) -> Rvalue {
        let destination = self.builder.new_local(result, None);
        self.emit_call(destination, callee, arguments);
        Rvalue::Use(destination.into())
    }

    pub(super) fn required(
        &mut self,
        name: &str,
        arguments: Vec<Operand>,
        parameters: Vec<Type>,
        result: Type,
    ) -> Rvalue {
        let callee = self.emitter.requirement(name, parameters, result);
        self.call_for_value(callee, arguments, result)
    }

    pub(super) fn new_object(&mut self, constructor: FunctionId, args: &[Expr<'a>], whole: &Expr<'a>) -> Rvalue {
        let mut arguments = self.operands(args);
        self.at(whole.span);
        let object = self.allocate(whole.ty, None);
        arguments.insert(0, object.into());
        let callee = ir::Callee::Direct(self.emitter.function_ref(constructor, whole.ty.args()));
        self.call_for_value(callee, arguments, Type::UNIT);
        Rvalue::Use(object.into())
    }

    pub(super) fn concatenate(&mut self, pieces: &[Expr<'a>], whole: &Expr<'a>) -> Rvalue {
        let model = self.emitter.model;
        let (name, arguments) = match pieces {
            [only] => return Rvalue::Use(self.operand(only)),
            _ if pieces.len() <= MAX_DIRECT_PIECES => ("Concat", self.operands(pieces)),
            _ if pieces.len() <= MAX_STORED_PIECES => {
                ("ConcatAll", vec![self.array_of(pieces, model.tys.array(whole.ty)).into()])
            }
            _ => ("ConcatAll", vec![self.put_pieces(pieces, whole.ty).into()]),
        };
        self.at(whole.span);
        let join = model.system_method(model.known().string, name, arguments.len());
        let (callee, result) = (self.emitter.function_ref(join, whole.ty.args()), self.emitter.lower(whole.ty));
        self.call_for_value(ir::Callee::Direct(callee), arguments, result)
    }

    fn put_pieces(&mut self, pieces: &[Expr<'a>], string: Ty<'a>) -> ir::LocalId {
        let model = self.emitter.model;
        let number = |number: usize| Operand::from(ir::Constant::integer(ir::Primitive::I32, number as i128));
        let fresh = Rvalue::NewArray(self.emitter.lower(string), number(pieces.len()));
        let ty = self.emitter.lower(model.tys.array(string));
        let array = self.allocate_unasked(ty, fresh);
        let put = self.emitter.function_ref(model.system_method(model.known().string, "PutPiece", 3), string.args());
        let nothing = self.builder.new_local(Type::UNIT, None);
        for (position, piece) in pieces.iter().enumerate() {
            let arguments = vec![array.into(), number(position), self.operand(piece)];
            self.emit_call(nothing, ir::Callee::Direct(put.clone()), arguments);
        }
        array
    }
}
