//! Types and functions as text: short for messages, and qualified for names in the IR.

use super::{FunctionId, FunctionKind, Model, NamespaceId, Role, Ty, TyKind, TypeId, TypeKind};

impl<'a> Model<'a> {
    /// A type as the user would write it.
    pub fn show(&self, ty: Ty<'a>) -> String {
        self.spell(ty, false)
    }

    pub fn show_all(&self, types: &[Ty<'a>]) -> String {
        self.spell_all(types, false)
    }

    pub fn spell_all(&self, types: &[Ty<'a>], qualified: bool) -> String {
        types.iter().map(|&ty| self.spell(ty, qualified)).collect::<Vec<_>>().join(", ")
    }

    pub fn spell(&self, ty: Ty<'a>, qualified: bool) -> String {
        let part = |part| self.spell(part, qualified);
        let bracketed = |types: &[Ty<'a>]| match types {
            [] => String::new(),
            _ => format!("<{}>", self.spell_all(types, qualified)),
        };
        match ty.kind() {
            _ if ty == self.known().str => "str".into(),
            _ if ty == self.known().any => "any".into(),
            TyKind::Error => "?".into(),
            TyKind::Void => "void".into(),
            TyKind::Null => "null".into(),
            TyKind::Primitive(primitive) => primitive.name().into(),
            TyKind::Named(id, args) if qualified => self.qualified_name(id) + &bracketed(args),
            TyKind::Named(_, args @ [_, _, ..]) if self.role_of(ty) == Role::Tuple && self.is_value(ty) => {
                format!("({})", self.show_all(args))
            }
            TyKind::Named(_, &[element]) if let Role::Rectangular(rank) = self.role_of(ty) => {
                format!("{}[{}]", part(element), ",".repeat(rank - 1))
            }
            TyKind::Named(id, args) => {
                let def = &self.types[id];
                format!("{}{}", def.name, bracketed(&args[args.len() - def.own_generics..]))
            }
            TyKind::Param(id, _) => self.params[id].name.into(),
            TyKind::Array(element) => format!("{}[]", part(element)),
            TyKind::Nullable(inner) => format!("{}?", part(inner)),
            TyKind::Function(params, result) if result == Ty::VOID => format!("func{}", bracketed(params)),
            TyKind::Function(params, result) => format!("func{} : {}", bracketed(params), part(result)),
            TyKind::Code(params, result) if result == Ty::VOID => format!("func*{}", bracketed(params)),
            TyKind::Code(params, result) => format!("func*{} : {}", bracketed(params), part(result)),
            TyKind::Pointer(code) if ty.as_code_pointer().is_some() => part(code),
            TyKind::Pointer(target) => format!("{}*", part(target)),
            TyKind::Reference { target, is_mut } => format!("&{}{}", if is_mut { "mut " } else { "" }, part(target)),
            TyKind::Inline { element, count, size_of: None } => format!("fixed {}[{count}]", part(element)),
            TyKind::Inline { element, count, size_of: Some(unit) } => {
                format!("fixed {}[{count} * sizeof({})]", part(element), part(unit))
            }
            TyKind::Trailing(element) => format!("fixed {}[]", part(element)),
        }
    }

    /// `A.B`, and nothing for the global namespace.
    pub fn namespace_name(&self, id: NamespaceId) -> String {
        let inner = self.enclosing_namespaces(id).filter(|&id| id != NamespaceId::GLOBAL);
        let mut names: Vec<_> = inner.map(|id| self.namespaces[id].name).collect();
        names.reverse();
        names.join(".")
    }

    /// `Namespace.Outer.Name`. A generic type that shares its name with another of its project also shows its number of
    /// parameters.
    pub fn qualified_name(&self, id: TypeId) -> String {
        let def = &self.types[id];
        let (mut name, siblings) = match def.outer {
            Some(outer) => (self.qualified_name(outer), &self.types[outer].nested),
            None => (self.namespace_name(def.namespace), &self.namespaces[def.namespace].types),
        };
        let is_rival = |&other: &TypeId| other != id && self.in_one_project(self.types[other].span.file, def.span.file);
        // What is nested in the type would have the same path as what is declared in the namespace.
        let is_rival_space = |&other: &_| self.namespaces[other].openers.contains(&self.projects.of(def.span.file));
        if !name.is_empty() {
            name.push('.');
        }
        name += def.name;
        if def.kind == TypeKind::Extension {
            name += &format!("({})", self.spell(def.this, true));
        } else if def.own_generics > 0 && siblings.get(def.name).is_some_and(|namesakes| namesakes.iter().any(is_rival))
            || def.outer.is_none() && self.namespaces[def.namespace].children.get(def.name).is_some_and(is_rival_space)
        {
            name += &format!("`{}", def.own_generics);
        }
        name
    }

    /// `Name(i32, str)`, for messages.
    pub fn show_function(&self, id: FunctionId) -> String {
        let function = &self.functions[id];
        let params = self.show_all(&function.params[usize::from(function.is_extension)..]);
        match function.kind {
            FunctionKind::Method => format!("{}({params})", function.name),
            FunctionKind::Getter => format!("{} {{ get }}", function.name),
            FunctionKind::Setter => format!("{} {{ set }}", function.name),
            FunctionKind::Constructor => format!("new {}({params})", self.types[function.owner].name),
            FunctionKind::Operator => format!("op {}({params})", function.name),
            FunctionKind::Conversion => format!("op ({})({params})", self.show(function.result)),
        }
    }
}
