//! What follows a dot: fields, properties, constants, methods and extension methods. Also elements and indexers.

use super::Checker;
use super::calls::{Argument, Receiver};
use super::inference::Inference;
use super::names::{Meaning, PropertyUse, Usage};
use super::overloads::Chosen;
use crate::model::{Container, FieldId, FunctionId, Member, Method, Primitive, Ty, TyKind};
use crate::source::Span;
use crate::syntax::ast::{self, Access, Ident, MemberOp};
use crate::tree::{Arm, Expr, ExprKind};

impl<'a> Checker<'_, 'a> {
    pub(super) fn member_access(&mut self, access: &ast::MemberAccess<'a>, usage: Usage) -> Meaning<'a> {
        let (name, type_args, span) = (access.name, access.type_args, access.target.span);
        match access.op {
            MemberOp::Dot => match self.meaning_as(&access.target, Usage::Qualifier, None) {
                Meaning::Container(container) => self.static_member(container, name, type_args, usage),
                Meaning::Base(this) => self.base_member(this, name, type_args),
                meaning => {
                    let object = self.receiver_of(meaning, span);
                    self.instance_member(object, name, type_args, usage)
                }
            },
            MemberOp::Arrow => {
                let pointer = self.expression(&access.target, None);
                let object = self.dereference(pointer, span);
                self.instance_member(object, name, type_args, usage)
            }
            MemberOp::NullSafe => Meaning::Value(self.null_safe(&access.target, |this, object| {
                let meaning = this.instance_member(object, name, type_args, usage);
                this.value_of(meaning, None, span.to(name.span))
            })),
        }
    }

    /// `target?.`, and whatever `follow` makes of the contents.
    pub(super) fn null_safe(
        &mut self,
        target: &ast::Expr<'a>,
        follow: impl FnOnce(&mut Self, Expr<'a>) -> Expr<'a>,
    ) -> Expr<'a> {
        let (mut value, mut steps) = (self.value(target, None), Vec::new());
        if !value.is_error() && value.ty.as_nullable().is_none() {
            let message = format!("'{}' is never null", self.show(value.ty));
            value = self.fail_with_hint(2079, value.span, message, "write '.' instead of '?.'");
        }
        let subject = self.remember(value, &mut steps);
        let result = follow(self, self.unwrap(subject));
        let ty = if result.ty == Ty::VOID { Ty::VOID } else { self.model.tys.nullable(result.ty.non_null()) };
        let arms = self.slice(&[Arm { condition: self.not(self.is_null(subject)), body: self.convert(result, ty) }]);
        let otherwise = self.alloc(Expr::zero(ty, result.span));
        self.sequence(&steps, Expr { kind: ExprKind::Choice(arms, otherwise), ty, span: result.span })
    }

    fn static_member(
        &mut self,
        container: Container<'a>,
        name: Ident<'a>,
        type_args: &[ast::Type<'a>],
        usage: Usage,
    ) -> Meaning<'a> {
        let model = self.model;
        let (holder, described) = match container {
            Container::Type(ty) if ty.is_error() => return Meaning::Value(Expr::error(name.span)),
            Container::Type(ty) => (Some(ty), self.show(ty)),
            Container::Namespace(id) => {
                let rank =
                    |&ty: &Ty<'a>| model.find_member(ty, name.name).map_or(2, |it| u8::from(!self.can_use(it.0)));
                let modules = model.modules_of(self.scope.file, id).map(|id| model.types[id].this);
                (modules.min_by_key(rank), model.namespace_name(id))
            }
        };
        if let Some(ty) = holder {
            let mut candidates = match container {
                Container::Namespace(id) => model.namespace_functions(self.scope, id, name.name),
                Container::Type(_) => model.find_methods(ty, name.name),
            };
            if !self.can_call_any(&candidates) {
                candidates.extend(self.extensions(&Expr::zero(ty, name.span), name.name, false));
            }
            if let Some(found) = self.member_or_methods(ty, candidates, Receiver::Type(ty), name, type_args, usage) {
                return found;
            }
        }
        if let Some(inner) = model.resolve_name(self.scope, Some(container), name, type_args) {
            return Meaning::Container(inner);
        }
        let (code, what) = match usage {
            Usage::Callee if holder.is_some_and(|ty| ty.as_param().is_some()) => (2092, "static function"),
            Usage::Callee => (2050, "static function"),
            _ => (2037, "static member"),
        };
        let inner = if let Container::Namespace(id) = container { Some(model.names_in(id)) } else { None };
        let hint = model.suggest(
            name.name,
            holder.into_iter().flat_map(|ty| model.member_names(ty)).chain(inner.into_iter().flatten()),
        );
        Meaning::Value(self.fail_with_guess(
            code,
            name.span,
            format!("'{described}' has no {what} named '{}'", name.name),
            hint,
        ))
    }

    fn base_member(&mut self, this: Expr<'a>, name: Ident<'a>, type_args: &[ast::Type<'a>]) -> Meaning<'a> {
        let model = self.model;
        let is_concrete = |member: &Member| match member {
            Member::Property(property) => !model.functions[property.getter].is_abstract(),
            Member::Functions(overloads) => overloads.iter().any(|&id| !model.functions[id].is_abstract()),
            _ => true,
        };
        let supertypes = model.ancestors(this.ty).take(1).chain(model.interfaces(this.ty));
        let holders: Vec<_> = supertypes.filter_map(|ty| Some((ty, model.find_member(ty, name.name)?.0))).collect();
        let holder = holders.iter().find(|(_, member)| is_concrete(member)).or(holders.first());
        let found = holder.and_then(|&(ty, _)| {
            self.member_or_methods(
                ty,
                model.find_methods(ty, name.name),
                Receiver::Base(this),
                name,
                type_args,
                Usage::Value,
            )
        });
        found.unwrap_or_else(|| match this.is_error() {
            true => Meaning::Value(this),
            false => Meaning::Value(self.fail(2039, name.span, format!("no base has a member named '{}'", name.name))),
        })
    }

    pub(super) fn instance_member(
        &mut self,
        object: Expr<'a>,
        name: Ident<'a>,
        type_args: &[ast::Type<'a>],
        usage: Usage,
    ) -> Meaning<'a> {
        let (model, ty, span) = (self.model, object.ty, object.span.to(name.span));
        let is_value = |inner: Ty<'a>| model.is_value(inner) || inner.as_param().is_some();
        match (ty.kind(), name.name) {
            (TyKind::Error, _) => return Meaning::Value(object),
            (TyKind::Array(_) | TyKind::Inline { .. } | TyKind::Trailing(_), "Length") => {
                return Meaning::Value(self.length(object, span));
            }
            (TyKind::Trailing(_), _) => return Meaning::Value(self.value_of(Meaning::Value(object), None, span)),
            (TyKind::Nullable(inner), "HasValue") if is_value(inner) => {
                return Meaning::Value(self.not(self.is_null(object)));
            }
            (TyKind::Nullable(inner), "Value") if is_value(inner) => return Meaning::Value(self.unwrap(object)),
            _ => {}
        }
        // Reading a string's length directly shows it to the analysis of bounds.
        if let Some(units) = self.string_units(object).filter(|_| name.name == "Length") {
            return Meaning::Value(self.length(units, span));
        }
        let mut candidates = model.find_methods(ty, name.name);
        if !self.can_call_any(&candidates) {
            let extensions = self.extensions(&object, name.name, true);
            candidates = if extensions.is_empty() { candidates } else { extensions };
        }
        self.member_or_methods(ty, candidates, Receiver::Object(object), name, type_args, usage)
            .unwrap_or_else(|| Meaning::Value(self.missing_member(ty, name, usage)))
    }

    fn missing_member(&self, ty: Ty<'a>, Ident { name, span }: Ident<'a>, usage: Usage) -> Expr<'a> {
        let (code, what) = if usage == Usage::Callee { (2053, "method") } else { (2039, "member") };
        let message = format!("'{}' has no {what} named '{name}'", self.show(ty));
        match ty.kind() {
            TyKind::Nullable(_) => self.may_be_null(ty, span),
            _ if let Some(hint) = self.model.suggest(name, self.model.member_names(ty)) => self.fail_with_hint(
                if ty.as_param().is_some() && usage == Usage::Callee { 2092 } else { code },
                span,
                message,
                hint,
            ),
            TyKind::Named(id, _) if Some(id) == self.model.library_type("Type", 0) => {
                self.refuse(span, &format!("reflection ('Type.{name}')"))
            }
            TyKind::Param(..) => {
                let code = if usage == Usage::Callee { 2092 } else { code };
                self.fail_with_hint(code, span, message, "a type parameter has only what its constraints promise")
            }
            TyKind::Pointer(_) => self.fail_with_hint(code, span, message, "write '->' after a pointer"),
            TyKind::Array(_) if name == "Count" => self.fail_with_hint(code, span, message, "write 'Length'"),
            TyKind::Array(_) => {
                self.fail_with_guess(code, span, message, self.model.suggest(name, ["Length"].into_iter()))
            }
            _ => self.fail(code, span, message),
        }
    }

    pub(super) fn may_be_null(&self, ty: Ty<'a>, span: Span) -> Expr<'a> {
        let inner = self.show(ty.non_null());
        let hint =
            format!("a test against null does not change its type; open it with 'is {inner} x', '?.' or '({inner})'");
        self.fail_with_hint(2040, span, format!("this '{inner}?' may be null"), hint)
    }

    fn member_or_methods(
        &mut self,
        ty: Ty<'a>,
        methods: Vec<Method<'a>>,
        receiver: Receiver<'a>,
        name: Ident<'a>,
        type_args: &[ast::Type<'a>],
        usage: Usage,
    ) -> Option<Meaning<'a>> {
        let prefers_methods = usage == Usage::Callee && !methods.is_empty();
        match self.model.find_member(ty, name.name).filter(|_| type_args.is_empty() && !prefers_methods) {
            None | Some((Member::Functions(_), _)) => self.group(methods, receiver, name, type_args),
            Some((member, owner)) => Some(self.use_member(member, owner, receiver, name)),
        }
    }

    fn can_call_any(&self, methods: &[Method<'a>]) -> bool {
        methods.iter().any(|method| self.model.can_call(self.scope, method.function))
    }

    pub(super) fn has_method(&self, ty: Ty<'a>, name: &str) -> bool {
        !self.model.find_methods(ty, name).is_empty()
            || !self.extensions(&Expr::zero(ty, Span::default()), name, true).is_empty()
    }

    /// The extension methods, or else the static extensions, of this name that apply to `object`.
    pub(super) fn extensions(&self, object: &Expr<'a>, name: &str, has_receiver: bool) -> Vec<Method<'a>> {
        let model = self.model;
        let applies = |&function: &FunctionId| {
            let declared = &model.functions[function];
            let def = &model.types[declared.owner];
            let mut inference = Inference::new(model, &[], def.generics.len());
            inference.match_types(def.this, object.ty);
            let args = inference.finish()?;
            let target = model.tys.substitute(def.this, args);
            let fits = target == object.ty || has_receiver && model.is_object(target) && self.converts(object, target);
            let is_offered = declared.is_extension == has_receiver && model.knows_of(self.scope.file, declared.span);
            (fits && is_offered && model.meets_constraints(def.generics, args))
                .then(|| Method { function, owner: model.tys.named(declared.owner, args) })
        };
        model.extensions.get(name).into_iter().flatten().filter_map(applies).collect()
    }

    /// The access, owner, place of declaration and staticness of a member that is not a method.
    fn describe(&self, member: &Member) -> (Access, crate::model::TypeId, Span, bool) {
        let function = match *member {
            Member::Field(id) => {
                let field = &self.model.fields[id];
                return (field.access, field.owner, field.span, field.is_static);
            }
            Member::Constant(id) => {
                let constant = &self.model.constants[id];
                return (constant.access, constant.owner, constant.span, true);
            }
            Member::Property(property) => &self.model.functions[property.getter],
            Member::Functions(ref overloads) => &self.model.functions[overloads[0]],
        };
        (function.access, function.owner, function.span, function.is_static)
    }

    pub(super) fn can_use(&self, member: &Member) -> bool {
        let (access, owner, declared, _) = self.describe(member);
        self.model.can_see(self.scope, access, owner, declared)
    }

    /// A field, constant or property of `owner`.
    pub(super) fn use_member(
        &mut self,
        member: &Member,
        owner: Ty<'a>,
        receiver: Receiver<'a>,
        name: Ident<'a>,
    ) -> Meaning<'a> {
        let (access, declarer, _, is_static) = self.describe(member);
        // Each accessor of a property has its own access.
        if !matches!(member, Member::Property(_)) && !self.can_use(member) {
            self.model.report_hidden_member(name, access, declarer);
            return Meaning::Value(Expr::error(name.span));
        }
        let receiver = match (receiver, is_static) {
            (Receiver::Object(_), true) => return Meaning::Value(self.static_through_object(2039, name, owner)),
            (Receiver::Implicit | Receiver::Type(_), false) => match self.implicit_this(receiver, owner, name.span) {
                Some(this) => Receiver::Object(this),
                None => {
                    let code = if matches!(receiver, Receiver::Type(_)) { 2037 } else { 2034 };
                    return Meaning::Value(self.needs_instance(code, name, owner));
                }
            },
            _ => receiver,
        };
        match *member {
            Member::Field(id) => {
                Meaning::Value(self.field(receiver.object().filter(|_| !is_static), id, owner, name.span))
            }
            Member::Constant(id) => Meaning::Value(self.named_constant(id, owner, name.span)),
            Member::Property(property) => Meaning::Property(PropertyUse { property, owner, receiver, name }),
            Member::Functions(_) => unreachable!("methods form a group"),
        }
    }

    pub(super) fn field(&self, object: Option<Expr<'a>>, id: FieldId, owner: Ty<'a>, span: Span) -> Expr<'a> {
        let ty = self.model.tys.substitute(self.model.fields[id].ty, owner.args());
        // A derived class repeats the fields of its base, so only a type parameter has to be converted.
        let kind = match object {
            Some(object) if object.ty.as_param().is_some() => {
                ExprKind::Field(self.alloc(self.convert(object, owner)), id)
            }
            Some(object) => ExprKind::Field(self.alloc(object), id),
            None => ExprKind::Static(id, owner.args()),
        };
        Expr { kind, ty, span }
    }

    pub(super) fn read_member(&mut self, object: Expr<'a>, name: Ident<'a>) -> Expr<'a> {
        let meaning = self.instance_member(object, name, &[], Usage::Value);
        self.value_of(meaning, None, name.span)
    }

    pub(super) fn read_property(&mut self, property: PropertyUse<'a>) -> Expr<'a> {
        self.call_accessor(property, Method { function: property.property.getter, owner: property.owner }, &[])
    }

    pub(super) fn call_accessor(
        &mut self,
        property: PropertyUse<'a>,
        method: Method<'a>,
        args: &[Expr<'a>],
    ) -> Expr<'a> {
        let (accessor, span) = (&self.model.functions[method.function], property.name.span);
        if !self.model.can_call(self.scope, method.function) {
            self.model.report_hidden_member(property.name, accessor.access, accessor.owner);
            return Expr::error(span);
        }
        self.build_call(
            &Chosen { method, type_args: method.owner.args(), args: args.to_vec() },
            property.receiver,
            span,
        )
    }

    pub(super) fn length(&self, array: Expr<'a>, span: Span) -> Expr<'a> {
        Expr { kind: ExprKind::Length(self.alloc(array)), ty: Ty::I32, span }
    }

    /// An index as a primitive integer that loses none of its bits.
    pub(super) fn index_value(&self, index: Expr<'a>) -> Expr<'a> {
        if !index.is_error() && !self.model.is_always(index.ty, Ty::is_integer) {
            return self.fail(2044, index.span, format!("an index is an integer, not '{}'", self.show(index.ty)));
        }
        let widest = self
            .model
            .choices(index.ty)
            .and_then(|all| all.iter().filter_map(|it| Some(it.as_primitive()?.bytes())).max());
        widest.map_or(index, |bytes| {
            self.cast_number(
                index,
                Ty::primitive(match bytes {
                    32 => Primitive::I256,
                    16 => Primitive::I128,
                    _ => Primitive::I64,
                }),
            )
        })
    }

    /// An element of an array of any kind, or of what a pointer leads to.
    pub(super) fn element(&self, array: Expr<'a>, index: Expr<'a>, span: Span) -> Expr<'a> {
        let index = self.index_value(index);
        if array.ty.as_pointer().is_some() {
            return self.dereference(self.offset(array, index), span);
        }
        let ty = array.ty.kind().parts().next().unwrap_or(Ty::ERROR);
        Expr { kind: ExprKind::Index(self.alloc(array), self.alloc(index)), ty, span }
    }

    pub(super) fn read_indexer(&mut self, receiver: Expr<'a>, indices: &[Argument<'a>], span: Span) -> Expr<'a> {
        if let (Some(units), &[index]) = (self.string_units(receiver), indices) {
            let index = self.argument(index, Some(Ty::I32));
            // A string's units are read-only, so this must not look like a place.
            let (unit, mut steps) = (self.element(units, index, span), Vec::new());
            let unit = self.remember(unit, &mut steps);
            return self.sequence(&steps, unit);
        } else if receiver.is_error() || self.has_method(receiver.ty, "At") {
            return self.call_method(receiver, Ident { name: "At", span }, indices);
        } else if receiver.ty.as_nullable().is_some() {
            self.may_be_null(receiver.ty, receiver.span);
        } else {
            let message =
                format!("'{}' cannot be indexed: it is no array, and has no method 'At'", self.show(receiver.ty));
            self.model.error(2042, span, message);
        }
        self.discard(indices, span)
    }
}
