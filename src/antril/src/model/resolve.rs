//! Types as written, to types as meant. A failure is reported once and gives the error type.

use super::{Container, Found, Model, Primitive, Scope, Ty, TyKind, TypeId, TypeKind};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{self, Ident};

/// How many types one type may mention when written out. Generics can double that number at every step.
const MAX_TYPE_SIZE: u32 = 2000;

/// Types of `System` that the library does not offer yet.
const MISSING_TYPES: &[&str] =
    &["Activator", "Attribute", "DateTime", "DayOfWeek", "HttpClient", "JsonValue", "Process", "Regex"];

impl<'a> Model<'a> {
    /// Reports a type that is past the limit, and says whether it is within it.
    pub fn check_size(&self, ty: Ty<'a>, span: Span) -> bool {
        if ty.size() > MAX_TYPE_SIZE {
            self.error(40, span, format!("this type is made of more than {MAX_TYPE_SIZE} others"));
        }
        ty.size() <= MAX_TYPE_SIZE
    }

    /// Reports a type that C can neither take nor give, and says whether it can.
    pub fn check_crosses_to_c(&self, code: u16, ty: Ty<'a>, span: Span) -> bool {
        let crosses = matches!(ty.kind(), TyKind::Error | TyKind::Void | TyKind::Pointer(_))
            || ty.as_primitive().is_some_and(|it| !it.is_emulated())
            || self.kind_of(ty) == Some(TypeKind::Enum);
        if !crosses {
            let hint = "integers of up to 64 bits, 'f32', 'f64', 'bool', enums, pointers and 'func*' can; an import also takes 'str', 'str?' and 'String<u16>'";
            self.error_with_hint(code, span, format!("'{}' cannot cross to C", self.show(ty)), hint);
        }
        crosses
    }

    /// Reports an unknown name if it is that of a type which the library will have, and says whether it is.
    pub fn refuse_missing_type(&self, name: Ident<'a>) -> bool {
        let is_missing = MISSING_TYPES.contains(&name.name) && self.import_hint(name.name).is_none();
        if is_missing {
            self.unsupported(name.span, format_args!("the type 'System.{}'", name.name));
        }
        is_missing
    }

    /// The type of a field, an element or a type argument.
    pub fn resolve_type(&self, scope: Scope<'a>, syntax: &ast::Type<'a>) -> Ty<'a> {
        let ty = self.resolve_result(scope, syntax);
        if ty == Ty::VOID {
            self.error(1015, syntax.span, "'void' has no values, so it can only be a result or be pointed to");
            return Ty::ERROR;
        }
        ty
    }

    /// The type of a parameter or a local, which may be a reference.
    pub fn resolve_variable_type(&self, scope: Scope<'a>, syntax: &ast::Type<'a>) -> Ty<'a> {
        match syntax.kind {
            ast::TypeKind::Reference { is_mut, target } => {
                self.tys.intern(TyKind::Reference { target: self.resolve_type(scope, target), is_mut })
            }
            _ => self.resolve_type(scope, syntax),
        }
    }

    /// A type that may be `void`.
    pub fn resolve_result(&self, scope: Scope<'a>, syntax: &ast::Type<'a>) -> Ty<'a> {
        let ty = self.resolve_any(scope, syntax);
        if !self.check_size(ty, syntax.span) {
            return Ty::ERROR;
        } else if self.kind_of(ty) == Some(TypeKind::StaticClass) {
            self.error(1105, syntax.span, format!("the static class '{}' is not a type for values", self.show(ty)));
            return Ty::ERROR;
        }
        ty
    }

    /// A type that may be `void` or a static class.
    pub fn resolve_any(&self, scope: Scope<'a>, syntax: &ast::Type<'a>) -> Ty<'a> {
        match syntax.kind {
            ast::TypeKind::Primitive(primitive) => self.resolve_primitive(primitive),
            ast::TypeKind::Void => Ty::VOID,
            ast::TypeKind::Named { path, args } => self.resolve_path(scope, path, args),
            ast::TypeKind::Tuple(items) => {
                self.library_instance("ValueTuple", self.resolve_types(scope, items), syntax.span)
            }
            ast::TypeKind::Function { is_pointer: true, params, result } => {
                let crossing = |ty, span| if self.check_crosses_to_c(1057, ty, span) { ty } else { Ty::ERROR };
                let params = self.tys.list(params.iter().map(|it| crossing(self.resolve_type(scope, it), it.span)));
                let result = result.map_or(Ty::VOID, |it| crossing(self.resolve_result(scope, it), it.span));
                self.tys.intern(TyKind::Pointer(self.tys.intern(TyKind::Code(params, result))))
            }
            ast::TypeKind::Function { params, result, .. } => {
                let result = result.map_or(Ty::VOID, |result| self.resolve_result(scope, result));
                self.tys.intern(TyKind::Function(self.resolve_types(scope, params), result))
            }
            ast::TypeKind::Array { element, rank: 1 } => self.tys.array(self.resolve_type(scope, element)),
            ast::TypeKind::Array { element, rank } => {
                self.rectangular(self.resolve_type(scope, element), rank as usize, syntax.span)
            }
            ast::TypeKind::InlineArray { .. } => {
                let hint = "an ordinary array is declared as 'T[] a = new T[n];'";
                self.error_with_hint(1096, syntax.span, "only a 'fixed' field has a length in its type", hint);
                Ty::ERROR
            }
            ast::TypeKind::Nullable(inner) => match self.resolve_type(scope, inner) {
                inner if inner.as_nullable().is_some() => {
                    self.error(1015, syntax.span, format!("'{}' is nullable already", self.show(inner)));
                    Ty::ERROR
                }
                inner => self.tys.nullable(inner),
            },
            ast::TypeKind::Pointer(target) => self.tys.intern(TyKind::Pointer(self.resolve_result(scope, target))),
            ast::TypeKind::Reference { .. } => {
                self.unsupported(syntax.span, "references other than parameters and locals");
                Ty::ERROR
            }
        }
    }

    pub fn resolve_types(&self, scope: Scope<'a>, syntax: &[ast::Type<'a>]) -> &'a [Ty<'a>] {
        self.tys.list(syntax.iter().map(|ty| self.resolve_type(scope, ty)))
    }

    pub fn resolve_primitive(&self, primitive: ast::Primitive) -> Ty<'a> {
        use ast::Primitive as Written;
        Ty::primitive(match primitive {
            Written::Bool => Primitive::Bool,
            Written::I8 => Primitive::I8,
            Written::I16 => Primitive::I16,
            Written::I32 => Primitive::I32,
            Written::I64 | Written::Iptr => Primitive::I64,
            Written::U8 => Primitive::U8,
            Written::U16 => Primitive::U16,
            Written::U32 => Primitive::U32,
            Written::U64 | Written::Uptr => Primitive::U64,
            Written::F32 => Primitive::F32,
            Written::F64 => Primitive::F64,
            Written::I128 => Primitive::I128,
            Written::I256 => Primitive::I256,
            Written::U128 => Primitive::U128,
            Written::U256 => Primitive::U256,
            Written::F16 => Primitive::F16,
            Written::F128 => Primitive::F128,
            Written::F256 => Primitive::F256,
        })
    }

    pub fn resolve_path(&self, scope: Scope<'a>, path: &[Ident<'a>], args: &[ast::Type<'a>]) -> Ty<'a> {
        let mut container = None;
        for (index, &name) in path.iter().enumerate() {
            let args = if index + 1 == path.len() { args } else { &[] };
            let outer = container;
            container = self.resolve_name(scope, outer, name, args);
            match container {
                Some(Container::Type(ty)) if ty.is_error() => return ty,
                Some(_) => {}
                None => {
                    self.report_unknown_type(scope, outer, name);
                    return Ty::ERROR;
                }
            }
        }
        match (container, path.last()) {
            (Some(Container::Type(ty)), _) => ty,
            (_, name) => {
                let name = name.expect("a path is never empty");
                self.error(1014, name.span, format!("'{}' is a namespace, not a type", name.name));
                Ty::ERROR
            }
        }
    }

    /// The type or namespace that a name means, by itself or after a dot. That there is none is left to the caller.
    pub fn resolve_name(
        &self,
        scope: Scope<'a>,
        container: Option<Container<'a>>,
        name: Ident<'a>,
        args: &[ast::Type<'a>],
    ) -> Option<Container<'a>> {
        let is_bare = container.is_none() && args.is_empty();
        let is_named = |ty: &&Ty<'a>| ty.as_param().is_some_and(|id| self.params[id].name == name.name);
        if is_bare && let Some(&param) = scope.generics.iter().rfind(is_named) {
            return Some(Container::Type(param));
        }
        let (found, namespace) = match container {
            None => (self.find_type(scope, name.name, args.len()), self.find_namespace(scope, name.name)),
            Some(container @ Container::Type(_)) => (self.find_type_in(scope, container, name.name, args.len()), None),
            Some(container @ Container::Namespace(id)) => (
                self.find_type_in(scope, container, name.name, args.len()),
                self.inner_namespace(scope.file, id, name.name),
            ),
        };
        let ty = match (found, namespace.filter(|_| args.is_empty())) {
            (Found::Type(id, outer), _) => {
                self.check_type_access(scope, id, name);
                self.instantiate(id, outer, self.resolve_types(scope, args), name.span)
            }
            (Found::Ambiguous(first, second), _) => {
                let [one, other] =
                    [first, second].map(|id| self.projects.name(self.projects.of(self.types[id].span.file)));
                let (first, second) = (self.qualified_name(first), self.qualified_name(second));
                if first == second {
                    self.error(1107, name.span, format!("both '{one}' and '{other}' have a public '{first}'"));
                } else {
                    let message = format!("'{}' could be '{first}' or '{second}'", name.name);
                    self.error_with_hint(1107, name.span, message, "write the namespace before it");
                }
                Ty::ERROR
            }
            (_, Some(namespace)) => return Some(Container::Namespace(namespace)),
            (Found::Internal(id), None) => {
                self.check_type_access(scope, id, name);
                Ty::ERROR
            }
            (Found::WrongArity(id), None) => {
                let wanted = self.types[id].own_generics;
                let message = format!("'{}' takes {wanted} type argument(s), not {}", name.name, args.len());
                self.error(1012, name.span, message);
                Ty::ERROR
            }
            (Found::Nothing, None) if is_bare && name.name == "str" => self.known().str,
            (Found::Nothing, None) if is_bare && name.name == "any" => self.known().any,
            (Found::Nothing, None) => return None,
        };
        Some(Container::Type(ty))
    }

    fn instantiate(&self, id: TypeId, outer: &'a [Ty<'a>], own: &'a [Ty<'a>], span: Span) -> Ty<'a> {
        if self.types[id].generics.is_empty() {
            return self.types[id].this;
        }
        let ty = self.tys.named(id, if outer.is_empty() { own } else { self.tys.list([outer, own].concat()) });
        self.written_instances.borrow_mut().push((ty, span));
        ty
    }

    /// Suggests the import that would make `name` known.
    pub fn import_hint(&self, name: &str) -> Option<String> {
        // The search visits every namespace, which a flood of errors would repeat for nobody to read.
        if self.error_count() > 10 * crate::MAX_SHOWN {
            return None;
        }
        let is_offered =
            |&id: &TypeId| self.types[id].access == ast::Access::Public || !self.is_library(self.types[id].span.file);
        let (id, _) = self
            .namespaces
            .iter()
            .find(|(_, it)| it.types.get(name).is_some_and(|types| types.iter().any(is_offered)))?;
        Some(format!("add 'import {};' at the top of the file", self.namespace_name(id)))
    }

    fn report_unknown_type(&self, scope: Scope<'a>, outer: Option<Container<'a>>, name: Ident<'a>) {
        if self.refuse_missing_type(name) {
            return;
        }
        let hint = match name.name {
            "var" => Some("a local states its type: write 'i32 count = 0;'".into()),
            "int" => Some("write 'i32'".into()),
            "long" => Some("write 'i64'".into()),
            "float" => Some("write 'f32'".into()),
            "double" => Some("write 'f64'".into()),
            "string" => Some("write 'str'".into()),
            "object" => Some("write 'any'".into()),
            "byte" | "char" => Some("a 'str' is made of 'u8' units".into()),
            other => match outer {
                None => self.import_hint(other).or_else(|| self.suggest(other, self.type_names(scope))),
                Some(Container::Namespace(id)) => self.suggest(other, self.names_in(id)),
                Some(Container::Type(ty)) => self.suggest(other, self.member_names(ty)),
            },
        };
        self.report(Diagnostic {
            hint,
            ..Diagnostic::new(1014, name.span, format!("there is no type named '{}'", name.name))
        });
    }
}
