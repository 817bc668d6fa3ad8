//! Records and tuples: making them, changing copies, taking them apart, and the members that they are given.

use super::calls::{Argument, Receiver};
use super::{Checker, Expected};
use crate::model::{FieldId, FieldOperation, FunctionBody, FunctionId, Member, Method, Role, Ty, TyKind, TypeKind};
use crate::source::Span;
use crate::syntax::ast::{self, Ident};
use crate::tree::{BinaryOp, Callee, Expr, ExprKind, Step, Value};

const HASH_START: i128 = 17;
const HASH_FACTOR: i128 = 31;

impl<'a> Checker<'_, 'a> {
    pub(super) fn tuple(&mut self, syntax: &[ast::Expr<'a>], expected: Expected<'a>, span: Span) -> Expr<'a> {
        let is_like = |ty: &Ty<'a>| self.model.role_of(*ty) == Role::Tuple && ty.args().len() == syntax.len();
        let wanted = expected.map(Ty::non_null).filter(is_like).map_or(&[][..], Ty::args);
        let mut items = Vec::new();
        for (position, item) in syntax.iter().enumerate() {
            items.push(match wanted.get(position).copied().or(expected.filter(|ty| ty.is_error())) {
                Some(ty) => self.expression_as(item, ty),
                None => self.value(item, None),
            });
        }
        let ty = self.model.library_instance("ValueTuple", &items.iter().map(|item| item.ty).collect::<Vec<_>>(), span);
        if let Some(item) = items.iter().find(|item| matches!(item.ty.kind(), TyKind::Reference { .. })) {
            return self.refuse(item.span, "references other than parameters and locals");
        }
        self.construct(ty, None, &items.into_iter().map(Argument::Checked).collect::<Vec<_>>(), span)
    }

    /// The instance fields of a record or a value, as places.
    fn fields_of(&self, object: Expr<'a>) -> Vec<(FieldId, Expr<'a>)> {
        let fields = self.model.definition(object.ty).into_iter().flat_map(|id| self.model.instance_fields(id));
        fields.map(|id| (id, self.field(Some(object), id, object.ty, object.span))).collect()
    }

    /// `target with { ... }`
    pub(super) fn changed_copy(
        &mut self,
        target: &ast::Expr<'a>,
        changes: &[(Ident<'a>, ast::Expr<'a>)],
        span: Span,
    ) -> Expr<'a> {
        let (model, mut original, mut steps) = (self.model, self.value(target, None), Vec::new());
        if original.ty.as_nullable().is_some() {
            original = self.may_be_null(original.ty, target.span);
        } else if !original.is_error() && !model.definition(original.ty).is_some_and(|id| model.types[id].is_record()) {
            original = self.fail(
                2154,
                target.span,
                format!("'with' copies a record, and '{}' is none", self.show(original.ty)),
            );
        }
        let mut copy = self.remember(original, &mut steps);
        if model.is_class(copy.ty) {
            let source = std::mem::replace(
                &mut copy,
                self.remember(Expr { kind: ExprKind::Allocate(None), ..original }, &mut steps),
            );
            let pairs = self.fields_of(copy).into_iter().zip(self.fields_of(source));
            steps.extend(pairs.map(|((_, place), (_, value))| Step::Do(self.assign(place, value))));
        }
        for (position, (name, value)) in changes.iter().enumerate() {
            if changes[..position].iter().any(|(earlier, _)| earlier.name == name.name) {
                model.error(1020, name.span, format!("'{}' is given twice", name.name));
            }
            let place = self.changed_field(copy, *name);
            let value = self.expression_as(value, place.ty);
            steps.push(Step::Do(self.assign(place, value)));
        }
        self.sequence(&steps, Expr { span, ..copy })
    }

    /// A field, or the hidden one of a property.
    fn changed_field(&mut self, copy: Expr<'a>, name: Ident<'a>) -> Expr<'a> {
        let read = self.read_member(copy, name);
        match (read.kind, self.model.find_member(copy.ty, name.name)) {
            _ if read.is_error() => read,
            (ExprKind::Field(..), _) => read,
            (_, Some((Member::Property(property), _)))
                if let FunctionBody::Automatic(field) = self.model.functions[property.getter].body =>
            {
                self.field(Some(copy), field, copy.ty, name.span)
            }
            _ => self.fail(2071, name.span, format!("'with' changes fields, and '{}' is none", name.name)),
        }
    }

    /// The parts that a positional pattern of so many items matches, once the steps have run.
    pub(super) fn take_apart(&mut self, subject: Expr<'a>, count: usize, steps: &mut Vec<Step<'a>>) -> Vec<Expr<'a>> {
        let (model, span) = (self.model, subject.span);
        let subject = self.remember(subject, steps);
        let outputs = |method: Method<'a>| -> Option<Vec<_>> {
            let function = &model.functions[method.function];
            let params =
                model.tys.substitute_all(&function.params[usize::from(function.is_extension)..], method.owner.args());
            let target = |param: &Ty<'a>| {
                if let TyKind::Reference { target, is_mut: true } = param.kind() {
                    Some((*param, target))
                } else {
                    None
                }
            };
            (params.len() == count && model.own_generics(method.function).is_empty())
                .then(|| params.iter().map(target).collect())?
        };
        let mut methods = model.find_methods(subject.ty, "Deconstruct").into_iter().chain(self.extensions(
            &subject,
            "Deconstruct",
            true,
        ));
        if let Some(outputs) = methods.find_map(outputs) {
            let parts: Vec<_> = outputs.iter().map(|&(_, ty)| self.remember(Expr::zero(ty, span), steps)).collect();
            let lend =
                |(&part, &(ty, _))| Argument::Checked(Expr { kind: ExprKind::AddressOf(self.alloc(part)), ty, span });
            let args: Vec<_> = parts.iter().zip(&outputs).map(lend).collect();
            steps.push(Step::Do(self.call_method(subject, Ident { name: "Deconstruct", span }, &args)));
            return parts;
        }
        let def = subject
            .ty
            .as_named()
            .map(|(id, _)| &model.types[id])
            .filter(|def| def.is_record() || def.kind == TypeKind::Value);
        let fields = self.fields_of(subject);
        if def.is_some() && fields.len() == count {
            let read = |(id, _): (FieldId, _)| {
                let name = Ident { name: model.fields[id].name, span };
                let member =
                    model.find_member(subject.ty, name.name).map_or(Member::Field(id), |(member, _)| member.clone());
                let meaning = self.use_member(&member, subject.ty, Receiver::Object(subject), name);
                self.value_of(meaning, None, span)
            };
            return fields.into_iter().map(read).collect();
        }
        let message = match def {
            Some(_) => format!("'{}' has {} part(s), not {count}", self.show(subject.ty), fields.len()),
            None => format!("'{}' has no 'Deconstruct' with {count} '&mut' parameter(s)", self.show(subject.ty)),
        };
        vec![if subject.is_error() { subject } else { self.fail(2155, span, message) }; count]
    }

    pub(super) fn field_operation(&self, operation: FieldOperation, operands: &[Expr<'a>], span: Span) -> Expr<'a> {
        let result = [Ty::BOOL, Ty::U64, self.model.known().str][operation as usize];
        self.call_node(Callee::Required(operation.requirement()), None, operands, result, span)
    }

    /// The values of a record's fields. An inline array counts as an array.
    fn contents(&self, record: Expr<'a>) -> Vec<(FieldId, Expr<'a>)> {
        let span = record.span;
        let read = |(id, field): (FieldId, Expr<'a>)| {
            let TyKind::Inline { element, .. } = field.ty.kind() else { return (id, field) };
            let first = self.alloc(self.element(field, Expr::zero(Ty::I32, span), span));
            let start =
                Expr { kind: ExprKind::AddressOf(first), ty: self.model.tys.intern(TyKind::Pointer(element)), span };
            (id, self.helper(("Records", "Gather"), &[element], &[start, self.length(field, span)], span))
        };
        self.fields_of(record).into_iter().map(read).collect()
    }

    /// What a generated member gives. Its operands are `this`, if it has one, and its parameters.
    pub(super) fn record_member(&mut self, id: FunctionId, operands: &[Expr<'a>]) -> Expr<'a> {
        let (model, function) = (self.model, &self.model.functions[id]);
        let (def, span, fields) = (&model.types[function.owner], function.span, self.contents(operands[0]));
        let apply = |this: &Self, operation, operands: &[Expr<'a>]| this.field_operation(operation, operands, span);
        match function.name {
            "Hash" => {
                let (number, mut steps) = (|number| Expr::constant(Value::Int(number), Ty::U64, span), Vec::new());
                let mut hash = number(HASH_START);
                for (_, field) in fields {
                    let scaled = self.primitive_binary(BinaryOp::Mul, hash, number(HASH_FACTOR));
                    hash = self.remember(
                        self.primitive_binary(BinaryOp::Add, scaled, apply(self, FieldOperation::Hash, &[field])),
                        &mut steps,
                    );
                }
                self.sequence(&steps, hash)
            }
            "ToString" => {
                let text =
                    |text: &str| Expr::constant(Value::Str(model.arena.alloc_str(text)), model.known().str, span);
                let is_tuple = def.role == Role::Tuple;
                let (mut pieces, mut between) =
                    (Vec::new(), if is_tuple { "(".into() } else { format!("{} {{", def.name) });
                for (position, (id, field)) in fields.into_iter().enumerate() {
                    between += if position > 0 {
                        ", "
                    } else if is_tuple {
                        ""
                    } else {
                        " "
                    };
                    let label = if is_tuple { between } else { format!("{between}{} = ", model.fields[id].name) };
                    pieces.extend([text(&label), apply(self, FieldOperation::Text, &[field])]);
                    between = String::new();
                }
                pieces.push(text(&(between + if is_tuple { ")" } else { " }" })));
                self.concatenate(&pieces, span)
            }
            _ => {
                let pairs = fields.into_iter().zip(self.contents(operands[1]));
                let equal = pairs.map(|((_, left), (_, right))| apply(self, FieldOperation::Equal, &[left, right]));
                self.all(&[Expr::boolean(true, span)].into_iter().chain(equal).collect::<Vec<_>>())
            }
        }
    }
}
