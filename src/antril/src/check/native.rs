//! What concerns C: the attributes `[Import]` and `[Export]`, and the addresses of functions.

use larva_ir::Native;

use super::Checker;
use super::names::Group;
use crate::model::{FunctionBody, FunctionId, Method, Ty, TyKind};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{Expr, ExprKind, Value};

impl<'a> Checker<'_, 'a> {
    /// How a function is tied to C, if it is and may be.
    pub(super) fn native(&mut self, id: FunctionId) -> Option<Native> {
        let (model, function) = (self.model, &self.model.functions[id]);
        let (attribute, is_import) = (function.native?, matches!(function.body, FunctionBody::Import));
        let is_text = |ty: Ty<'a>| {
            ty.non_null() == model.known().str
                || model.is_string(ty) && ty.args() == [Ty::primitive(larva_ir::Primitive::U16)]
        };
        let code = if is_import { 1053 } else { 1055 };
        for (&ty, name) in function.params.iter().zip(function.param_names) {
            if !(is_import && is_text(ty)) {
                model.check_crosses_to_c(code, ty, name.span);
            }
        }
        model.check_crosses_to_c(code, function.result, function.span);
        if is_import { self.import(attribute, function.name) } else { self.export(attribute, function.name) }
    }

    fn import(&mut self, attribute: &ast::Attribute<'a>, name: &'a str) -> Option<Native> {
        let (library, symbol) = match attribute.args {
            [library] => (self.text_argument(library, None), Some(name)),
            [library, symbol] => (self.text_argument(library, None), self.text_argument(symbol, Some("Entry"))),
            _ => (None, None),
        };
        let Some((library, symbol)) = library.zip(symbol).filter(|(_, symbol)| !symbol.is_empty()) else {
            let hint = "write '[Import(\"libm.so.6\")]' or '[Import(\"libm.so.6\", Entry = \"cbrt\")]'";
            self.fail_with_hint(1052, attribute.span, "'[Import]' takes a library and perhaps a symbol", hint);
            return None;
        };
        Some(Native::Import { library: library.into(), symbol: symbol.into() })
    }

    fn export(&mut self, attribute: &ast::Attribute<'a>, name: &'a str) -> Option<Native> {
        let symbol = match attribute.args {
            [] => Some(name),
            [symbol] => self.text_argument(symbol, Some("Entry")),
            _ => None,
        };
        let is_identifier = |symbol: &&str| {
            symbol.starts_with(|first: char| !first.is_numeric())
                && symbol.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        };
        let symbol = symbol.filter(is_identifier);
        if symbol.is_none() {
            self.fail(1054, attribute.span, "'[Export]' takes nothing, or a name that C can spell");
        }
        symbol.map(|symbol| Native::Export(symbol.into()))
    }

    /// A constant string on one line, which may be given as `label = "text"`.
    fn text_argument(&mut self, syntax: &ast::Expr<'a>, label: Option<&str>) -> Option<&'a str> {
        let syntax = match syntax.kind {
            ast::ExprKind::Assign { op: None, target, value, .. } => {
                matches!(target.kind, ast::ExprKind::Name { name, .. } if Some(name) == label).then_some(value)?
            }
            _ => syntax,
        };
        let value = self.expression(syntax, None);
        match self.evaluate(&value) {
            Ok(Value::Str(text)) if !text.contains(char::is_control) => Some(text),
            _ => None,
        }
    }

    /// `&F`, as the `func*` that is expected or else as that of the only `F`.
    pub(super) fn function_address(&self, group: &Group<'a>, expected: Option<Ty<'a>>, span: Span) -> Expr<'a> {
        let (model, name) = (self.model, group.name);
        if expected.is_some_and(Ty::is_error) {
            return Expr::error(span);
        }
        let type_of = |method: &Method<'a>| {
            let function = &model.functions[method.function];
            model.tys.intern(TyKind::Pointer(model.tys.intern(TyKind::Code(function.params, function.result))))
        };
        let expected = expected.map(Ty::non_null).filter(|ty| ty.as_code_pointer().is_some());
        let is_plain = |method: &&Method<'a>| {
            let function = &model.functions[method.function];
            function.is_static && !function.is_abstract() && function.generics.is_empty()
        };
        let plain = group.candidates.iter().filter(is_plain);
        let plain: Vec<_> = plain.filter(|_| group.receiver.object().is_none() && group.type_args.is_empty()).collect();
        let mut fitting = plain.clone();
        fitting.retain(|method| expected.is_none_or(|ty| ty == type_of(method)));
        if fitting.iter().any(|method| model.can_call(self.scope, method.function)) {
            fitting.retain(|method| model.can_call(self.scope, method.function));
        }
        let message = match (&fitting[..], expected) {
            _ if plain.iter().any(|method| type_of(method).is_error()) => return Expr::error(span),
            (&[method], _) | (&[method, ..], Some(_)) => {
                let function = &model.functions[method.function];
                if !model.can_call(self.scope, method.function) {
                    model.report_hidden_member(name, function.access, function.owner);
                }
                let mut types = function.params.iter().chain([&function.result]);
                let crosses = types.all(|&ty| model.check_crosses_to_c(1057, ty, span));
                let ty = if crosses { type_of(method) } else { Ty::ERROR };
                return Expr { kind: ExprKind::FunctionAddress(method.function), ty, span };
            }
            _ if plain.is_empty() => format!("C cannot call '{}': it is not static, or it is generic", name.name),
            (_, Some(ty)) => format!("no '{}' has exactly the signature of '{}'", name.name, self.show(ty)),
            (_, None) => format!("'{}' has overloads, and no 'func*' type here tells which is meant", name.name),
        };
        self.fail(1057, span, message)
    }
}
