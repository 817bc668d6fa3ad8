//! Constants and enum members. Each is evaluated when it is first needed, so their order does not matter.

use super::Checker;
use super::evaluate::Fault;
use super::literals::holds;
use crate::model::{ConstantId, Definition, Evaluation, Model, Role, Ty};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{Expr, ExprKind, Flavor, Value};

/// How many constants may be waiting, each for the next.
const MAX_DEPTH: u32 = 10_000;

/// `ty` if a constant can have it, and otherwise the error type.
pub fn constant_type<'a>(model: &Model<'a>, ty: Ty<'a>, span: Span) -> Ty<'a> {
    if ty.is_error() || model.is_value(ty) || ty == model.known().str {
        return ty;
    }
    let message = format!("a constant is a number, a 'bool', a 'str' or an enum, not '{}'", model.show(ty));
    model.error_with_hint(1087, span, message, "use a 'static readonly' field");
    Ty::ERROR
}

/// `None` if the constant has an error.
pub fn value_of<'a>(model: &Model<'a>, id: ConstantId) -> Option<Value<'a>> {
    let (constant, depth) = (&model.constants[id], model.constant_depth.get());
    let value = match constant.state.get() {
        Evaluation::Done(value) => return Some(value),
        Evaluation::Failed => return None,
        Evaluation::Running => {
            model.error(1090, constant.span, format!("the constant '{}' depends on itself", constant.name));
            None
        }
        Evaluation::Pending if depth == MAX_DEPTH => {
            model.error(40, constant.span, format!("a chain of more than {MAX_DEPTH} constants leads here"));
            None
        }
        Evaluation::Pending => {
            constant.state.set(Evaluation::Running);
            model.constant_depth.set(depth + 1);
            let value = define(model, id);
            model.constant_depth.set(depth);
            value
        }
    };
    constant.state.set(value.map_or(Evaluation::Failed, Evaluation::Done));
    value
}

fn define<'a>(model: &Model<'a>, id: ConstantId) -> Option<Value<'a>> {
    let constant = &model.constants[id];
    let mut checker = Checker::new(model, model.type_scope(constant.owner, constant.span.file));
    let base = model.enum_base(model.types[constant.owner].this).map(Ty::primitive);
    let is_flags = model.types[constant.owner].role == Role::Flags;
    let counted = |start: i128, distance: u32| match start {
        _ if !is_flags => Some(start + i128::from(distance)),
        0 => 2i128.checked_pow(distance).map(|power| power / 2),
        _ => start.checked_mul(2i128.checked_pow(distance)?),
    };
    let value = match (constant.definition, base) {
        (Definition::Written(syntax), None) => return checker.constant_as(syntax, constant.ty),
        (Definition::Written(syntax), Some(base)) => {
            (checker.in_constant, checker.enum_member) = (true, Some(id));
            let expr = checker.expression(syntax, Some(base));
            match checker.evaluate(&expr) {
                Ok(Value::Int(value)) if expr.ty.is_integer() => Some(value),
                Err(Fault::Reported) => return None,
                _ => None,
            }
        }
        (Definition::Counted(None, distance), _) => counted(is_flags.into(), distance),
        (Definition::Counted(Some(anchor), distance), _) => match value_of(model, anchor)? {
            Value::Int(start) => counted(start, distance),
            _ => None,
        },
    };
    let (base, value) = (base?, value.filter(|&value| base.is_some_and(|base| holds(base, value))));
    if value.is_none() {
        let message = format!("the value of '{}' is not a constant that fits '{}'", constant.name, model.show(base));
        model.error(1019, constant.span, message);
    }
    value.map(Value::Int)
}

impl<'a> Checker<'_, 'a> {
    /// The value of the expression that defines a constant of this type.
    pub(super) fn constant_as(&mut self, syntax: &ast::Expr<'a>, ty: Ty<'a>) -> Option<Value<'a>> {
        let was_constant = std::mem::replace(&mut self.in_constant, true);
        let expr = self.expression(syntax, Some(ty));
        let expr = match expr.flexible_integer() {
            Some(value) if ty.is_integer() && !holds(ty, value) => self.does_not_fit(ty, expr.span),
            _ => self.coerce(expr, ty),
        };
        self.in_constant = was_constant;
        let (code, span, message) = match self.evaluate(&expr) {
            Ok(value) => return Some(value),
            Err(Fault::Reported) => return None,
            Err(Fault::NotConstant(span)) => (1089, span, "this cannot be computed at compile time"),
            Err(Fault::DivisionByZero(span)) => (1091, span, "the constant divides by zero"),
            Err(Fault::Overflow(span)) => (1092, span, "the constant overflows"),
        };
        self.model.error(code, span, message);
        None
    }

    pub(super) fn named_constant(&self, id: ConstantId, owner: Ty<'a>, span: Span) -> Expr<'a> {
        let constant = &self.model.constants[id];
        let Some(value) = value_of(self.model, id) else { return Expr::error(span) };
        // To each other, the members of an enum are numbers.
        let base = self
            .model
            .enum_base(self.model.types[constant.owner].this)
            .filter(|_| self.scope.owner == Some(constant.owner));
        let ty = base.map_or(self.model.tys.substitute(constant.ty, owner.args()), Ty::primitive);
        Expr { kind: ExprKind::Constant(value, Flavor::Named), ty, span }
    }
}
