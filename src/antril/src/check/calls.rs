//! Calls: what is called, on what, and by which kind of dispatch.

use super::names::{Group, Meaning, Usage};
use super::overloads::Chosen;
use super::{Checker, Expected};
use crate::model::{Method, Ty, TyKind};
use crate::source::Span;
use crate::syntax::ast::{self, Ident, MemberOp};
use crate::tree::{Call, Callee, Expr, ExprKind};

#[derive(Clone, Copy)]
pub(super) enum Argument<'a> {
    Written(&'a ast::Expr<'a>),
    Checked(Expr<'a>),
}

pub(super) fn arguments<'a>(syntax: &'a [ast::Expr<'a>]) -> Vec<Argument<'a>> {
    syntax.iter().map(Argument::Written).collect()
}

/// What stands before the name of a member.
#[derive(Clone, Copy)]
pub(super) enum Receiver<'a> {
    /// Nothing: `this`, if the member needs an object.
    Implicit,
    Object(Expr<'a>),
    /// `this`, without virtual dispatch.
    Base(Expr<'a>),
    Type(Ty<'a>),
}

impl<'a> Receiver<'a> {
    pub fn object(self) -> Option<Expr<'a>> {
        match self {
            Self::Object(object) | Self::Base(object) => Some(object),
            Self::Implicit | Self::Type(_) => None,
        }
    }

    pub fn with_object(self, object: Expr<'a>) -> Self {
        if matches!(self, Self::Base(_)) { Self::Base(object) } else { Self::Object(object) }
    }
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn call(
        &mut self,
        callee: &ast::Expr<'a>,
        args: &[Argument<'a>],
        expected: Expected<'a>,
        span: Span,
    ) -> Expr<'a> {
        if let ast::ExprKind::Member(access @ ast::MemberAccess { op: MemberOp::NullSafe, .. }) = callee.kind {
            return self.null_safe(&access.target, |this, object| {
                let meaning = this.instance_member(object, access.name, access.type_args, Usage::Callee);
                this.call_meaning(meaning, args, None, span)
            });
        }
        let meaning = self.meaning_as(callee, Usage::Callee, None);
        self.call_meaning(meaning, args, expected, span)
    }

    pub(super) fn call_method(&mut self, object: Expr<'a>, name: Ident<'a>, args: &[Argument<'a>]) -> Expr<'a> {
        let meaning = self.instance_member(object, name, &[], Usage::Callee);
        self.call_meaning(meaning, args, None, name.span)
    }

    fn call_meaning(
        &mut self,
        meaning: Meaning<'a>,
        args: &[Argument<'a>],
        expected: Expected<'a>,
        span: Span,
    ) -> Expr<'a> {
        if let Meaning::Functions(group) = meaning {
            return Expr { span, ..self.call_group(group, args, expected) };
        }
        let function = self.value_of(meaning, None, span);
        let code = function.ty.as_code_pointer().map(|(params, result)| TyKind::Function(params, result));
        if code.is_some() {
            self.require_unsafe(2121, span, "a call through a 'func*'");
        }
        match code.unwrap_or(function.ty.kind()) {
            TyKind::Function(params, result) if params.len() == args.len() => {
                let args: Vec<_> = args.iter().zip(params).map(|(&arg, &ty)| self.argument_as(arg, ty)).collect();
                let callee = if code.is_some() { Callee::Native } else { Callee::Invoke };
                return self.call_node(callee, Some(function), &args, result, span);
            }
            TyKind::Function(params, _) => {
                let message =
                    format!("'{}' takes {} argument(s), not {}", self.show(function.ty), params.len(), args.len());
                self.model.error(2056, span, message);
            }
            TyKind::Nullable(_) => drop(self.may_be_null(function.ty, span)),
            TyKind::Error => {}
            _ => self.model.error(
                2045,
                span,
                format!("'{}' is not a function, so it cannot be called", self.show(function.ty)),
            ),
        }
        self.discard(args, span)
    }

    pub(super) fn call_group(&mut self, group: Group<'a>, args: &[Argument<'a>], expected: Expected<'a>) -> Expr<'a> {
        let Group { mut candidates, mut receiver, name, type_args } = group;
        let (model, mut args) = (self.model, args.to_vec());
        let is_static = |method: &Method| model.functions[method.function].is_static;
        match receiver {
            Receiver::Object(object) if model.functions[candidates[0].function].is_extension => {
                args.insert(0, Argument::Checked(object));
                receiver = Receiver::Implicit;
            }
            Receiver::Object(_) if candidates.iter().all(is_static) => {
                self.static_through_object(2053, name, candidates[0].owner);
                return self.discard(&args, name.span);
            }
            Receiver::Object(_) => candidates.retain(|method| !is_static(method)),
            Receiver::Type(_) if candidates.iter().any(is_static) => candidates.retain(is_static),
            Receiver::Implicit if self.this.is_none() => {
                let fits =
                    |method: &Method| is_static(method) && model.functions[method.function].params.len() == args.len();
                if candidates.iter().any(fits) {
                    candidates.retain(is_static);
                }
            }
            _ => {}
        }
        let Some(chosen) = self.choose(&candidates, name, type_args, &args, expected) else {
            return Expr::error(name.span);
        };
        if !is_static(&chosen.method) && receiver.object().is_none() {
            match self.implicit_this(receiver, chosen.method.owner, name.span) {
                Some(this) => receiver = Receiver::Object(this),
                None => {
                    let code = if matches!(receiver, Receiver::Type(_)) { 2050 } else { 2046 };
                    return self.needs_instance(code, name, chosen.method.owner);
                }
            }
        }
        self.build_call(&chosen, receiver, name.span)
    }

    /// `this`, if a bare name may use it for a member of `owner`.
    pub(super) fn implicit_this(&mut self, receiver: Receiver<'a>, owner: Ty<'a>, span: Span) -> Option<Expr<'a>> {
        let this = self
            .this
            .filter(|&this| matches!(receiver, Receiver::Implicit) && self.model.is_a(self.locals[this].ty, owner))?;
        Some(self.read_local(this, span))
    }

    pub(super) fn needs_instance(&self, code: u16, name: Ident<'a>, owner: Ty<'a>) -> Expr<'a> {
        let message =
            format!("'{}' belongs to an instance of '{}', and there is none here", name.name, self.show(owner));
        self.fail(code, name.span, message)
    }

    pub(super) fn static_through_object(&self, code: u16, name: Ident<'a>, owner: Ty<'a>) -> Expr<'a> {
        let hint = format!("write '{}.{}'", self.show(owner), name.name);
        self.fail_with_hint(code, name.span, format!("'{}' is static, so no object has it", name.name), hint)
    }

    /// The receiver has an object unless the method is static.
    pub(super) fn build_call(&mut self, chosen: &Chosen<'a>, receiver: Receiver<'a>, site: Span) -> Expr<'a> {
        let (model, method) = (self.model, chosen.method);
        let function = &model.functions[method.function];
        let result = model.tys.substitute(function.result, chosen.type_args);
        let direct = Callee::Direct(method.function, chosen.type_args);
        let (callee, object) = match (receiver.object().filter(|_| !function.is_static), model.slot_of(method)) {
            (None, None) => (direct, None),
            (None, Some(slot)) => match self.static_implementer(receiver, slot) {
                Some(subject) => (Callee::Static(subject, slot), None),
                None => {
                    return self.fail(
                        2050,
                        site,
                        format!("only a type that implements '{}' has '{}'", self.show(slot.owner), function.name),
                    );
                }
            },
            (Some(_), _) if matches!(receiver, Receiver::Base(_)) && function.is_abstract() => {
                return self.fail(
                    2053,
                    site,
                    format!("'{}' has no body in '{}'", function.name, self.show(method.owner)),
                );
            }
            (Some(object), Some(slot)) if object.ty.as_param().is_some() && model.is_interface(slot.owner) => {
                self.note_call(&object, None, site);
                (Callee::Virtual(slot), Some(object))
            }
            (Some(object), Some(slot))
                if !matches!(receiver, Receiver::Base(_)) && self.may_be_overridden(method, object.ty) =>
            {
                (Callee::Virtual(slot), Some(self.convert(object, slot.owner)))
            }
            (Some(object), _) => {
                if model.is_value(method.owner) && object.ty.as_primitive().is_none() {
                    self.note_call(&object, Some(method.function), site);
                }
                (direct, Some(self.convert(object, method.owner)))
            }
        };
        self.call_node(callee, object, &chosen.args, result, site)
    }

    fn may_be_overridden(&self, method: Method<'a>, object: Ty<'a>) -> bool {
        let is_final_class = object.as_named().is_some_and(|(id, _)| self.model.types[id].is_final);
        self.model.is_interface(method.owner) || !(is_final_class || self.model.functions[method.function].is_final)
    }

    /// The type that answers a static slot: the `T` of `T.Zero` and of `INumber<T>.Zero`.
    fn static_implementer(&self, receiver: Receiver<'a>, slot: Method<'a>) -> Option<Ty<'a>> {
        let model = self.model;
        let named = if let Receiver::Type(ty) = receiver { ty } else { slot.owner };
        let mut subjects = std::iter::once(named).chain(named.args().iter().copied());
        subjects.find(|&subject| !model.is_interface(subject) && model.is_a(subject, slot.owner))
    }

    pub(super) fn call_node(
        &self,
        callee: Callee<'a>,
        receiver: Option<Expr<'a>>,
        args: &[Expr<'a>],
        ty: Ty<'a>,
        site: Span,
    ) -> Expr<'a> {
        if let Callee::Direct(id, [_, ..]) = callee {
            self.generic_callees.borrow_mut().push(id);
        }
        Expr {
            kind: ExprKind::Call(self.alloc(Call { callee, receiver, args: self.slice(args), site })),
            ty,
            span: site,
        }
    }

    pub(super) fn argument(&mut self, argument: Argument<'a>, expected: Expected<'a>) -> Expr<'a> {
        match argument {
            Argument::Written(syntax) => self.expression(syntax, expected),
            Argument::Checked(value) => value,
        }
    }

    pub(super) fn argument_as(&mut self, argument: Argument<'a>, ty: Ty<'a>) -> Expr<'a> {
        let value = self.argument(argument, Some(ty));
        self.coerce(value, ty)
    }

    /// Looks for further mistakes in the arguments of a call that has failed.
    pub(super) fn discard(&mut self, args: &[Argument<'a>], span: Span) -> Expr<'a> {
        for &argument in args {
            self.argument(argument, Some(Ty::ERROR));
        }
        Expr::error(span)
    }
}
