//! Works out the type of an rvalue, checking its operands.

use crate::Mode;
use larva_abi::intrinsics::{Kind, Provider};

use super::body::Body;
use super::{Checked, fault, require};
use crate::{
    Attribute, BinaryOp, Intrinsic, Operand, PointerKind, Primitive, Rvalue, StructKind, Type, TypeKind, UnaryOp,
};

fn is_raw(ty: Type) -> bool {
    ty.as_pointer().is_some_and(|(kind, _)| kind.is_raw())
}

fn is_integer(ty: Type) -> bool {
    ty.as_primitive().is_some_and(Primitive::is_integer)
}

impl BinaryOp {
    /// The result's type, if the operator applies to these.
    pub fn result(self, left: Type, right: Type) -> Option<Type> {
        let is_equality = matches!(self, Self::Eq | Self::Ne);
        let applies = match left.as_primitive() {
            Some(Primitive::Bool) => left == right && (is_equality || matches!(self, Self::And | Self::Or | Self::Xor)),
            Some(float) if float.is_float() => {
                left == right && !matches!(self, Self::And | Self::Or | Self::Xor | Self::Shl | Self::Shr)
            }
            Some(_) => is_integer(right),
            None if left.handle_target().is_some() => is_equality && right.handle_target().is_some(),
            None => self.is_comparison() && is_raw(left) && is_raw(right),
        };
        applies.then_some(if self.is_comparison() { Type::BOOL } else { left })
    }
}

impl UnaryOp {
    pub fn applies_to(self, ty: Type) -> bool {
        ty.as_primitive().is_some_and(|it| if self == Self::Neg { it != Primitive::Bool } else { !it.is_float() })
    }
}

impl Body<'_> {
    pub(super) fn rvalue(&self, rvalue: &Rvalue) -> Checked<Type> {
        let scope = self.scope;
        let refusal = |what: &str, ty| fault!(OperationNotAllowed, "{what} does not apply to `{}`", scope.name(ty));
        Ok(match rvalue {
            Rvalue::Use(operand) => self.operand(operand)?,
            Rvalue::Binary(op, left, right) => {
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                let applies = |a| {
                    if left == right {
                        op.result(a, a).is_some()
                    } else {
                        self.holds_for_all(right, |b| op.result(a, b).is_some())
                    }
                };
                let compares_objects = matches!(op, BinaryOp::Eq | BinaryOp::Ne)
                    && left == right
                    && self.is_object_parameter(left.as_optional().unwrap_or(left));
                if !compares_objects && !self.holds_for_all(left, applies) {
                    return Err(refusal(&format!("`{op:?}` with `{}`", scope.name(right)), left));
                }
                if op.is_comparison() { Type::BOOL } else { left }
            }
            Rvalue::Overflows(op, left, right) => {
                let can_wrap = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul);
                require!(can_wrap, OperationNotAllowed, "`{op:?}` does not report overflow");
                scope.expect(self.operand(right)?, self.integer(left)?)?;
                Type::BOOL
            }
            Rvalue::Unary(op, operand) => {
                let ty = self.operand(operand)?;
                self.holds_for_all(ty, |ty| op.applies_to(ty))
                    .then_some(ty)
                    .ok_or_else(|| refusal(&format!("`{op:?}`"), ty))?
            }
            Rvalue::Borrow { place, is_mutable: false } => Type::pointer(PointerKind::Borrow, self.place(place)?),
            Rvalue::Borrow { place, is_mutable: true } => Type::pointer(PointerKind::BorrowMut, self.writable(place)?),
            Rvalue::RawAddress(place) => Type::pointer(PointerKind::RawMut, self.place(place)?),
            Rvalue::Offset(pointer, count) => {
                scope.expect(self.operand(count)?, Type::I64)?;
                let ty = self.operand(pointer)?;
                is_raw(ty).then_some(ty).ok_or_else(|| refusal("`Offset`", ty))?
            }
            Rvalue::Cast(operand, to) => self.cast(self.operand(operand)?, *to)?,
            Rvalue::HandleCast(operand, to) => self.handle_cast(self.operand(operand)?, *to)?,
            Rvalue::ToObject(operand, to) => {
                let ty = self.operand(operand)?;
                scope.expect_conforming(ty, self.object_type(*to)?)?;
                scope.unowned(ty, "an object")?;
                *to
            }
            Rvalue::FromObject(operand, ty) | Rvalue::IsInstance(operand, ty) => {
                self.object(operand)?;
                scope.sized(*ty)?;
                scope.unowned(*ty, "an object")?;
                if matches!(rvalue, Rvalue::IsInstance(..)) { Type::BOOL } else { *ty }
            }
            Rvalue::NewObject(class, length) => self.new_object(*class, length.as_ref())?,
            Rvalue::NewArray(element, length) => {
                scope.sized(*element)?;
                self.integer(length)?;
                Type::handle(Type::array(*element))
            }
            Rvalue::Len(place) => match self.place(place)? {
                ty if matches!(ty.kind(), TypeKind::Array(_) | TypeKind::InlineArray(..)) => Type::U64,
                ty => return Err(refusal("`Len`", ty)),
            },
            Rvalue::SizeOf(ty) => scope.sized(*ty).map(|()| Type::U64)?,
            Rvalue::Zeroed(ty) => scope.sized(*ty).map(|()| *ty)?,
            Rvalue::Collected(value) => {
                let is_manual = scope.module.mode_of(self.function) == Mode::Manual;
                require!(
                    !is_manual,
                    GcNotAvailable,
                    "`gc` is not available in the memory mode `manual`: use `alloc`, `box` or `new`"
                );
                Type::handle(self.operand(value)?)
            }
            Rvalue::Boxed(value) => Type::pointer(PointerKind::Box, self.operand(value)?),
            Rvalue::Alloc(value) => Type::pointer(PointerKind::RawMut, self.operand(value)?),
            Rvalue::AllocSequence(ty, length) | Rvalue::BoxedSequence(ty, length) => {
                scope.well_formed(*ty)?;
                self.integer(length)?;
                require!(scope.is_sequence(*ty), TypeMismatch, "`{}` has no elements", scope.name(*ty));
                Type::pointer(
                    if matches!(rvalue, Rvalue::BoxedSequence(..)) { PointerKind::Box } else { PointerKind::RawMut },
                    *ty,
                )
            }
            Rvalue::FunctionAddress(function) => {
                let signature = scope.function_signature(function)?;
                let has_receiver = scope.module.functions[function.id].has_receiver;
                require!(!has_receiver, OperationNotAllowed, "a call through an address would not test the receiver");
                Type::function(&signature.parameters, signature.result)
            }
            Rvalue::NativeAddress(function) => {
                let signature = scope.function_signature(function)?;
                scope.crosses_to_c(&signature.parameters, signature.result)?;
                Type::pointer(PointerKind::Raw, Type::function(&signature.parameters, signature.result))
            }
            Rvalue::RequirementAddress(wanted) => scope.requirement(wanted)?,
            Rvalue::TypeId(ty) => scope.well_formed(*ty).map(|()| Type::I32)?,
            Rvalue::ClassId { class, .. } => {
                require!(scope.module.structs.get(*class).is_some(), UnknownItem, "there is no struct#{}", class.0);
                Type::I32
            }
            Rvalue::Wrap(operand) => Type::optional(self.operand(operand)?),
            Rvalue::Unwrap(operand) => {
                let ty = self.operand(operand)?;
                ty.as_optional().ok_or_else(|| refusal("`unwrap`", ty))?
            }
            Rvalue::IsNull(place) => match self.place(place)? {
                ty if matches!(ty.kind(), TypeKind::Optional(_) | TypeKind::Pointer(..)) => Type::BOOL,
                ty => return Err(refusal("`is_null`", ty)),
            },
            Rvalue::Intrinsic(intrinsic, operands) => self.intrinsic(*intrinsic, operands)?,
            Rvalue::Caught => unreachable!("`caught` is checked as a statement"),
        })
    }

    fn cast(&self, from: Type, to: Type) -> Checked<Type> {
        self.scope.sized(to)?;
        self.scope.unowned(to, "a cast")?;
        let is_address =
            |ty: Type| ty.as_pointer().is_some() || matches!(ty.kind(), TypeKind::Function(..)) || is_integer(ty);
        let is_allowed = self.holds_for_all(from, |from| {
            self.holds_for_all(to, |to| {
                from.as_primitive().and(to.as_primitive()).is_some()
                    || is_address(from) && (is_address(to) || to == Type::BOOL)
            })
        });
        let is_weakened = from.as_pointer().zip(to.as_pointer()).is_some_and(|((from_kind, a), (to_kind, b))| {
            let keeps_null = from.as_optional().is_none() || to.as_optional().is_some();
            a == b
                && keeps_null
                && (from_kind == to_kind || (from_kind, to_kind) == (PointerKind::BorrowMut, PointerKind::Borrow))
        });
        if is_allowed && !is_weakened && to.as_pointer().is_some() && !is_raw(to) {
            self.require_unsafe(&format!("a cast to `{}`", self.scope.name(to)))?;
        }
        require!(
            is_allowed,
            OperationNotAllowed,
            "`{}` is not cast to `{}`",
            self.scope.name(from),
            self.scope.name(to)
        );
        Ok(to)
    }

    fn handle_cast(&self, from: Type, to: Type) -> Checked<Type> {
        self.scope.sized(to)?;
        let target = |ty: Type| {
            ty.as_pointer()
                .filter(|(kind, target)| !kind.is_borrow() && *kind != PointerKind::Box && target.as_struct().is_some())
        };
        let targets = target(from).zip(target(to)).filter(|((from_kind, _), (to_kind, _))| from_kind == to_kind);
        let (from_name, to_name) = (self.scope.name(from), self.scope.name(to));
        let ((_, from), (_, target)) =
            targets.ok_or_else(|| fault!(TypeMismatch, "`{from_name}` is not cast to `{to_name}`"))?;
        let is_class = |ty| self.scope.hierarchy.kind(ty) != Some(&StructKind::Value);
        let is_upward = from == target || is_class(from) && self.scope.hierarchy.is_subtype(from, target);
        require!(is_upward || self.function.is_unsafe, UnsafeRequired, "`{from_name}` may not be a `{to_name}`");
        Ok(to)
    }

    fn new_object(&self, class: Type, length: Option<&Operand>) -> Checked<Type> {
        self.scope.well_formed(class)?;
        let name = self.scope.name(class);
        let is_struct = class.as_struct().is_some() && !self.scope.hierarchy.is_interface(class);
        require!(is_struct, TypeMismatch, "`{name}` is neither a class nor a value struct");
        let is_abstract = matches!(self.scope.hierarchy.kind(class), Some(StructKind::Class(it)) if it.is_abstract);
        require!(!is_abstract, OperationNotAllowed, "`{name}` is abstract");
        let has_elements = self.scope.module.element_type(class).is_some();
        require!(has_elements == length.is_some(), TypeMismatch, "`{name}` takes a length only if it ends in an array");
        length.map(|length| self.integer(length)).transpose()?;
        Ok(Type::handle(class))
    }

    fn intrinsic(&self, intrinsic: Intrinsic, operands: &[Operand]) -> Checked<Type> {
        let (module, signature) = (self.scope.module, intrinsic.signature());
        let (name, count) = (signature.name, signature.parameters.len());
        require!(operands.len() == count, TypeMismatch, "`{name}` takes {count} arguments");
        let is_allowed = signature.provider != Provider::Unchecked || self.function.is_unsafe;
        require!(is_allowed, UnsafeRequired, "`{name}` checks nothing, so only an unsafe function may use it");
        let may_suspend = intrinsic != Intrinsic::CoroutineSuspend || self.function.has_attribute(Attribute::COROUTINE);
        require!(
            may_suspend,
            OperationNotAllowed,
            "only a function that is marked `{}` may suspend",
            Attribute::COROUTINE
        );
        let mut shared_element = None;
        for (operand, &kind) in operands.iter().zip(signature.parameters) {
            let ty = self.operand(operand)?;
            let target = ty.as_pointer().filter(|(kind, _)| !kind.is_raw()).map(|(_, target)| target);
            let fits = match kind {
                Kind::Bytes => target.is_some_and(|target| module.is_bytes(target)),
                Kind::MutableBytes => {
                    target.is_some_and(|target| module.is_bytes(target))
                        && !matches!(ty.as_pointer(), Some((PointerKind::Borrow, _)))
                }
                Kind::Utf16 => target == Some(Type::array(Primitive::U16.into())),
                Kind::Sequence => target
                    .and_then(|target| module.element_type(target))
                    .is_some_and(|element| *shared_element.get_or_insert(element) == element),
                Kind::Object => self.scope.hierarchy.object_target(ty).is_some(),
                Kind::Handle => ty.handle_target().is_some(),
                Kind::Word => ty.handle_target().is_some() || is_raw(ty) || [Type::I64, Type::U64].contains(&ty),
                Kind::Routine => ty == Type::function(&[self.operand(&operands[1])?], Type::UNIT),
                _ => ty == plain_type(kind),
            };
            require!(fits, TypeMismatch, "`{name}` wants {}, not `{}`", self.wanted(kind), self.scope.name(ty));
        }
        if let Some(element) = shared_element.filter(|_| intrinsic == Intrinsic::ArrayCopy) {
            self.scope.unowned(element, "`array.copy`")?;
        }
        Ok(plain_type(signature.result))
    }

    fn wanted(&self, kind: Kind) -> String {
        match kind {
            Kind::Bytes => "a handle or borrow of `[u8]`".into(),
            Kind::MutableBytes => "a handle or mutable borrow of `[u8]`".into(),
            Kind::Utf16 => "a handle or borrow of `[u16]`".into(),
            Kind::Sequence => "handles or borrows of arrays of one type".into(),
            Kind::Object => "a handle to an object".into(),
            Kind::Handle => "a handle".into(),
            Kind::Word => "a handle, a raw pointer, an `i64` or a `u64`".into(),
            Kind::Routine => "a `fn` without a result that takes the other argument".into(),
            _ => format!("`{}`", self.scope.name(plain_type(kind))),
        }
    }
}

fn plain_type(kind: Kind) -> Type {
    match kind {
        Kind::Unit => Type::UNIT,
        Kind::Bool => Type::BOOL,
        Kind::I32 => Type::I32,
        Kind::RawU8 => Type::pointer(PointerKind::RawMut, Type::U8),
        Kind::RawI32 => Type::pointer(PointerKind::RawMut, Type::I32),
        Kind::RawI64 => Type::pointer(PointerKind::RawMut, Type::I64),
        Kind::U32 => Primitive::U32.into(),
        Kind::I64 => Type::I64,
        Kind::U64 => Type::U64,
        Kind::F32 => Primitive::F32.into(),
        Kind::F64 => Type::F64,
        Kind::Bytes
        | Kind::MutableBytes
        | Kind::Utf16
        | Kind::Sequence
        | Kind::Object
        | Kind::Handle
        | Kind::Word
        | Kind::Routine => {
            unreachable!("no intrinsic returns an object")
        }
    }
}
