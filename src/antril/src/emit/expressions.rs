//! Expressions. An operand or a place that is handed out stays valid whatever the rest of its expression does.

use larva_ir::{self as ir, Constant, Operand, Place, Primitive, Rvalue, Type};

use super::body::BodyEmitter;
use crate::model::{Ty, TyKind};
use crate::tree::{Conversion, Expr, ExprKind, Step, UnaryOp};

impl<'a> BodyEmitter<'_, '_, '_, 'a> {
    /// Evaluates an expression whose value is not needed.
    pub(super) fn effect(&mut self, expr: &Expr<'a>) {
        match expr.kind {
            ExprKind::Zero | ExprKind::Constant(..) => {}
            ExprKind::Assign(target, value) => {
                let place = self.place(target);
                if let Some(local) = place.as_local() {
                    return self.store(local, value);
                }
                let value = self.rvalue(value);
                self.at(expr.span);
                self.builder.assign(place, value);
            }
            ExprKind::Sequence(steps, result) => {
                self.steps(steps);
                self.effect(result);
            }
            ExprKind::Choice(arms, otherwise) => self.choose(arms, Some(otherwise), Self::effect),
            _ => drop(self.operand(expr)),
        }
    }

    pub(super) fn steps(&mut self, steps: &[Step<'a>]) {
        for step in steps {
            let (id, place) = match step {
                Step::Let(id, value) => (id, self.copy(value).into()),
                Step::Alias(id, place) => (id, self.place(place)),
                Step::Do(expr) => {
                    self.effect(expr);
                    continue;
                }
            };
            self.places.insert(*id, place);
        }
    }

    /// Evaluates an expression into a local, which is written only as the last step.
    pub(super) fn store(&mut self, local: ir::LocalId, expr: &Expr<'a>) {
        match expr.kind {
            ExprKind::Call(call) => self.call(local, call),
            ExprKind::Choice(arms, otherwise) => {
                self.choose(arms, Some(otherwise), |code, value| code.store(local, value))
            }
            ExprKind::Sequence(steps, result) => {
                self.steps(steps);
                self.store(local, result);
            }
            _ => {
                let value = self.rvalue(expr);
                self.builder.assign(local, value);
            }
        }
    }

    /// Evaluates an expression into a new local.
    fn copy(&mut self, expr: &Expr<'a>) -> ir::LocalId {
        let local = self.builder.new_local(self.emitter.lower(expr.ty), None);
        self.store(local, expr);
        local
    }

    /// A local that holds the value, and keeps it while the statement runs.
    pub(super) fn local(&mut self, expr: &Expr<'a>) -> ir::LocalId {
        let stable = match expr.kind {
            ExprKind::Local(id) if !self.body.locals[id].is_volatile => self.places[&id].as_local(),
            _ => None,
        };
        stable.unwrap_or_else(|| self.copy(expr))
    }

    pub(super) fn operand(&mut self, expr: &Expr<'a>) -> Operand {
        match expr.kind {
            ExprKind::Constant(value, _)
                if expr.ty.as_primitive().is_some() || self.emitter.model.is_string(expr.ty) =>
            {
                self.emitter.constant(value, expr.ty).into()
            }
            _ => self.local(expr).into(),
        }
    }

    pub(super) fn operands(&mut self, exprs: &[Expr<'a>]) -> Vec<Operand> {
        exprs.iter().map(|expr| self.operand(expr)).collect()
    }

    /// Where a value lies. What is no place is put in a temporary.
    pub(super) fn place(&mut self, expr: &Expr<'a>) -> Place {
        let model = self.emitter.model;
        match expr.kind {
            ExprKind::Local(id) => self.places[&id].clone(),
            ExprKind::Static(field, type_args) => self.emitter.global(field, type_args),
            ExprKind::Field(owner, field) => {
                // The struct that has the field may have left this type hollow.
                self.emitter.lower(expr.ty);
                self.contents(owner).field(model.fields[field].position)
            }
            ExprKind::Index(array, index) => {
                let array = self.contents(array);
                array.index(self.local(index))
            }
            ExprKind::Deref(pointer) => Place::from(self.local(pointer)).deref(),
            _ => {
                let ty = self.emitter.lower(expr.ty);
                let temporary = self.scoped_local(ty, None);
                self.store(temporary, expr);
                temporary.into()
            }
        }
    }

    /// The fields or elements of something: behind its handle, or else in place.
    fn contents(&mut self, owner: &Expr<'a>) -> Place {
        if self.emitter.model.is_object(owner.ty) || matches!(owner.ty.kind(), TyKind::Array(_)) {
            Place::from(self.local(owner)).deref()
        } else {
            self.place(owner)
        }
    }

    /// The last step of an expression, which the caller must take at once.
    fn rvalue(&mut self, expr: &Expr<'a>) -> Rvalue {
        let ty = self.emitter.lower(expr.ty);
        let rvalue = match expr.kind {
            ExprKind::Constant(value, _) => {
                let constant = self.emitter.constant(value, expr.ty);
                match expr.ty.kind() {
                    TyKind::Param(..) => self.required("conv", vec![constant.clone().into()], vec![constant.ty()], ty),
                    _ if self.emitter.model.enum_base(expr.ty).is_some() => self.enum_value(constant.into(), ty),
                    _ => Rvalue::Use(constant.into()),
                }
            }
            ExprKind::Zero => Rvalue::Zeroed(ty),
            ExprKind::SizeOf(measured) => Rvalue::SizeOf(self.emitter.lower(measured)),
            ExprKind::Local(_)
            | ExprKind::Static(..)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Deref(_) => Rvalue::Use(self.place(expr).into()),
            ExprKind::Length(array) => {
                let length = Rvalue::Len(self.contents(array));
                self.at(expr.span);
                Rvalue::Cast(self.builder.temporary(Type::U64, length).into(), ty)
            }
            ExprKind::AddressOf(place) if expr.ty.as_pointer().is_some() => Rvalue::RawAddress(self.place(place)),
            ExprKind::AddressOf(place) => Rvalue::Borrow { place: self.place(place), is_mutable: true },
            ExprKind::Offset(pointer, count) => Rvalue::Offset(self.operand(pointer), self.operand(count)),
            ExprKind::Binary(op, left, right) if left.ty.as_param().is_some() => {
                self.generic(op.requirement(), &[*left, *right], expr)
            }
            ExprKind::Binary(op, left, right) => Rvalue::Binary(op, self.operand(left), self.operand(right)),
            ExprKind::Overflows(op, left, right) => Rvalue::Overflows(op, self.operand(left), self.operand(right)),
            ExprKind::Unary(op, operand) if operand.ty.as_param().is_some() => {
                let name = if op == UnaryOp::Neg {
                    "op-"
                } else if self.emitter.model.is_always(operand.ty, Ty::is_integer) {
                    "op~"
                } else {
                    "op!"
                };
                self.generic(name, &[*operand], expr)
            }
            ExprKind::Unary(op, operand) => Rvalue::Unary(op, self.operand(operand)),
            ExprKind::All(_) | ExprKind::Any(_) | ExprKind::OneOf(..) => Rvalue::Use(self.truth(expr)),
            ExprKind::IsNull(operand) => Rvalue::IsNull(self.local(operand).into()),
            ExprKind::IsInstance(object, tested) => {
                Rvalue::IsInstance(self.operand(object), self.emitter.tested(tested))
            }
            ExprKind::Convert(conversion, operand) => self.convert(conversion, operand, expr),
            ExprKind::Concat(pieces) => self.concatenate(pieces, expr),
            ExprKind::New(constructor, args) => self.new_object(constructor, args, expr),
            ExprKind::Allocate(length) => {
                let length = length.map(|length| self.operand(length));
                self.at(expr.span);
                Rvalue::Use(self.allocate(expr.ty, length).into())
            }
            ExprKind::NewArray(length) => Rvalue::NewArray(self.element_type(expr.ty), self.operand(length)),
            ExprKind::ArrayOf(items) => Rvalue::Use(self.array_of(items, expr.ty).into()),
            ExprKind::Lambda(lambda) => self.closure(lambda, expr.ty, expr.span),
            ExprKind::Suspend => {
                self.at(expr.span);
                self.builder.assign(ir::LocalId::RESULT, Rvalue::Zeroed(self.builder.local_type(ir::LocalId::RESULT)));
                Rvalue::Intrinsic(ir::Intrinsic::CoroutineSuspend, Vec::new())
            }
            ExprKind::FunctionAddress(id) => Rvalue::NativeAddress(self.emitter.c_entry(id).into()),
            ExprKind::Assign(..) => {
                self.effect(expr);
                Rvalue::Use(Constant::Unit.into())
            }
            ExprKind::Call(_) | ExprKind::Choice(..) | ExprKind::Sequence(..) => Rvalue::Use(self.copy(expr).into()),
        };
        self.at(expr.span);
        rvalue
    }

    /// A built-in operation on a type parameter.
    fn generic(&mut self, name: &str, operands: &[Expr<'a>], whole: &Expr<'a>) -> Rvalue {
        let parameters = operands.iter().map(|operand| self.emitter.lower(operand.ty)).collect();
        let (operands, result) = (self.operands(operands), self.emitter.lower(whole.ty));
        self.at(whole.span);
        self.required(name, operands, parameters, result)
    }

    fn enum_value(&mut self, number: Operand, ty: Type) -> Rvalue {
        let value = self.builder.temporary(ty, Rvalue::Zeroed(ty));
        self.builder.assign(Place::from(value).field(0), Rvalue::Use(number));
        Rvalue::Use(value.into())
    }

    fn convert(&mut self, conversion: Conversion, from: &Expr<'a>, whole: &Expr<'a>) -> Rvalue {
        let ty = self.emitter.lower(whole.ty);
        match conversion {
            Conversion::Cast if from.ty.as_param().or(whole.ty.as_param()).is_some() => {
                self.generic("conv", &[*from], whole)
            }
            Conversion::Cast => Rvalue::Cast(self.operand(from), ty),
            Conversion::EnumToInteger => Rvalue::Use(Place::from(self.local(from)).field(0).into()),
            Conversion::IntegerToEnum => {
                let number = self.operand(from);
                self.enum_value(number, ty)
            }
            Conversion::Retype => {
                self.is_unsafe |= !self.emitter.model.is_a(from.ty.non_null(), whole.ty.non_null());
                Rvalue::HandleCast(self.operand(from), ty)
            }
            Conversion::ToObject => {
                self.emitter.instantiate(from.ty);
                Rvalue::ToObject(self.operand(from), ty)
            }
            Conversion::FromObject => Rvalue::FromObject(self.operand(from), self.emitter.tested(whole.ty)),
            Conversion::Wrap => Rvalue::Wrap(self.operand(from)),
            Conversion::Unwrap => Rvalue::Unwrap(self.operand(from)),
        }
    }

    fn element_type(&mut self, array: Ty<'a>) -> Type {
        let TyKind::Array(element) = array.kind() else { unreachable!("a new array has an array type") };
        self.emitter.lower(element)
    }

    pub(super) fn array_of(&mut self, items: &[Expr<'a>], ty: Ty<'a>) -> ir::LocalId {
        let number = |number: usize| Operand::from(Constant::integer(Primitive::I32, number as i128));
        let fresh = Rvalue::NewArray(self.element_type(ty), number(items.len()));
        let ty = self.emitter.lower(ty);
        let array = self.allocate_unasked(ty, fresh);
        for (position, item) in items.iter().enumerate() {
            let index = self.builder.temporary(Type::I32, Rvalue::Use(number(position)));
            let value = self.rvalue(item);
            self.builder.assign(Place::from(array).deref().index(index), value);
        }
        array
    }
}
