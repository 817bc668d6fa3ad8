//! The members of types and namespaces: fields, constants and enum members, and the functions that a type is given.

use std::cell::Cell;
use std::collections::hash_map::Entry;

use super::{Declarer, Pending};
use crate::model::{
    Constant, Definition, Evaluation, Field, FieldId, Function, FunctionBody, FunctionKind, Member, Role, Scope, Ty,
    TyKind, TypeId, TypeKind,
};
use crate::syntax::ast::{self, Access, Ident, MemberKind, Modifier};

impl<'a> Declarer<'_, 'a> {
    pub(super) fn declare_members(&mut self, Pending { id, member }: Pending<'a>) {
        match member.kind {
            MemberKind::Type(decl) => {
                decl.members.iter().for_each(|member| self.declare_member(id, member));
                self.add_implicit_functions(id);
                if self.model.types[id].is_record() {
                    self.add_record_members(id);
                }
            }
            MemberKind::Enum(decl) => self.declare_enum_members(id, decl),
            MemberKind::Extension(extension) => {
                for inner in extension.members {
                    match inner.kind {
                        MemberKind::Function(function) => self.declare_extension(id, member, inner, function),
                        _ => self.model.error(1003, inner.span, "an extension holds only functions"),
                    }
                }
            }
            _ => {}
        }
    }

    pub(super) fn declare_member(&mut self, owner: TypeId, member: &'a ast::Member<'a>) {
        let in_namespace = self.model.types[owner].kind == TypeKind::Module;
        let misplaced = |message| self.model.error(1003, member.span, message);
        match member.kind {
            MemberKind::Type(_) | MemberKind::Enum(_) => {}
            MemberKind::Namespace(_) => misplaced("a namespace cannot be opened inside a type"),
            MemberKind::Extension(_) => misplaced("an extension belongs in a namespace, not in a type"),
            MemberKind::StaticLoop(_) => self.model.unsupported(member.span, "'static loop'"),
            MemberKind::Constructor(_) if in_namespace => misplaced("a constructor belongs in a type"),
            MemberKind::Operator(_) if in_namespace => misplaced("an operator belongs in the type of an operand"),
            MemberKind::Constructor(constructor) => self.declare_constructor(owner, member, constructor),
            MemberKind::Operator(operator) => self.declare_operator(owner, member, operator),
            MemberKind::Function(function) => self.declare_method(owner, member, function),
            MemberKind::Property(property) => {
                if in_namespace {
                    self.refuse_namespace_variable(property.name);
                }
                self.declare_property(owner, member, property);
            }
            MemberKind::Field(variables) => {
                member.attributes.iter().for_each(|attribute| self.refuse_attribute(attribute));
                if member.modifiers.has(Modifier::Const) {
                    self.declare_constants(owner, member, variables);
                } else {
                    self.declare_fields(owner, member, variables);
                }
            }
        }
    }

    fn refuse_namespace_variable(&self, name: Ident<'a>) {
        let message = format!("a namespace holds no variables, so '{}' cannot be declared here", name.name);
        self.model.error_with_hint(1103, name.span, message, "put it in a 'static class', or make it 'const'");
    }

    pub(super) fn add_member(&mut self, owner: TypeId, name: Ident<'a>, member: Member) {
        match (self.model.types[owner].members.entry(name.name), member) {
            (Entry::Vacant(entry), member) => drop(entry.insert(member)),
            (Entry::Occupied(entry), member) => match (entry.into_mut(), member) {
                (Member::Functions(overloads), Member::Functions(more)) => overloads.extend(more),
                _ => self.model.error(1020, name.span, format!("'{}' is declared twice", name.name)),
            },
        }
    }

    /// A private, writable field without an initializer, which no name reaches yet.
    pub(super) fn new_field(&mut self, owner: TypeId, name: Ident<'a>, ty: Ty<'a>, is_static: bool) -> FieldId {
        let id = self.model.fields.push(Field {
            name: name.name,
            span: name.span,
            owner,
            access: Access::Private,
            ty,
            is_static,
            is_readonly: false,
            is_constant: false,
            position: 0,
            initializer: None,
            initial: Cell::new(None),
        });
        self.model.types[owner].fields.push(id);
        id
    }

    fn declare_fields(&mut self, owner: TypeId, member: &ast::Member<'a>, variables: &ast::Variables<'a>) {
        use Modifier::{Fixed, Readonly, Static, Unsafe};
        self.check_modifiers(&member.modifiers, &[Static, Readonly, Fixed, Unsafe], "a field");
        let (access, scope) = (self.member_access(owner, member), self.model.type_scope(owner, member.span.file));
        let def = &self.model.types[owner];
        let (kind, is_static) = (def.kind, def.is_static() || member.modifiers.has(Static));
        let is_frozen = def.role == Role::Record || def.role == Role::Tuple && def.is_class();
        let is_readonly = member.modifiers.has(Readonly) || is_frozen && !is_static;
        let ty = match member.modifiers.has(Fixed) {
            true => self.fixed_type(scope, &variables.ty),
            false => self.model.resolve_type(scope, &variables.ty),
        };
        for &ast::Declarator { name, value } in variables.declarators {
            if kind == TypeKind::Module {
                self.refuse_namespace_variable(name);
            } else if kind == TypeKind::Interface {
                self.model.error_with_hint(1003, name.span, "an interface has no fields", "declare a property");
            }
            let id = self.new_field(owner, name, ty, is_static);
            let field = &mut self.model.fields[id];
            (field.access, field.is_readonly, field.initializer) = (access, is_readonly, value);
            self.add_member(owner, name, Member::Field(id));
        }
    }

    fn fixed_type(&self, scope: Scope<'a>, syntax: &ast::Type<'a>) -> Ty<'a> {
        let model = &*self.model;
        let complain = |message| {
            model.error(1096, syntax.span, message);
            Ty::ERROR
        };
        match syntax.kind {
            ast::TypeKind::InlineArray { count, .. } if count == 0 || count > i32::MAX as u64 => {
                complain("the length of an inline array lies between 1 and the largest 'i32'")
            }
            ast::TypeKind::InlineArray { element, count, size_of } => model.tys.intern(TyKind::Inline {
                element: model.resolve_type(scope, element),
                count,
                size_of: size_of.map(|ty| model.resolve_type(scope, ty)),
            }),
            ast::TypeKind::Array { element, rank: 1 } => match model.resolve_type(scope, element) {
                element if matches!(element.kind(), TyKind::Primitive(_) | TyKind::Param(..) | TyKind::Error) => {
                    model.tys.intern(TyKind::Trailing(element))
                }
                _ => complain("the elements of a trailing array are primitives or of a type parameter"),
            },
            _ => complain("a 'fixed' field is an array: 'fixed T[4]' or 'fixed T[]'"),
        }
    }

    fn declare_constants(&mut self, owner: TypeId, member: &ast::Member<'a>, variables: &ast::Variables<'a>) {
        self.check_modifiers(&member.modifiers, &[Modifier::Const, Modifier::Static], "a constant");
        let access = self.member_access(owner, member);
        let ty = self.model.resolve_type(self.model.type_scope(owner, member.span.file), &variables.ty);
        let is_built = self.model.kind_of(ty) == Some(TypeKind::Value);
        let ty = crate::check::constant_type(self.model, ty, variables.ty.span);
        for &ast::Declarator { name, value } in variables.declarators {
            match value {
                Some(_) if is_built => {
                    let id = self.new_field(owner, name, ty, true);
                    let field = &mut self.model.fields[id];
                    (field.access, field.is_constant, field.initializer) = (access, true, value);
                    self.add_member(owner, name, Member::Field(id));
                    self.add_static_initializer(owner, name, None);
                }
                Some(value) => self.add_constant(owner, name, access, ty, Definition::Written(value)),
                None => {
                    self.model.error(1088, name.span, format!("the constant '{}' needs a value", name.name));
                    self.add_constant(owner, name, access, Ty::ERROR, Definition::Counted(None, 0));
                }
            }
        }
    }

    fn add_constant(&mut self, owner: TypeId, name: Ident<'a>, access: Access, ty: Ty<'a>, definition: Definition<'a>) {
        let state = Cell::new(if ty.is_error() { Evaluation::Failed } else { Evaluation::Pending });
        let constant = Constant { name: name.name, span: name.span, owner, access, ty, definition, state };
        let id = self.model.constants.push(constant);
        self.model.types[owner].constants.push(id);
        self.add_member(owner, name, Member::Constant(id));
    }

    fn declare_enum_members(&mut self, owner: TypeId, decl: &ast::EnumDecl<'a>) {
        let ty = self.model.types[owner].this;
        let (mut anchor, mut distance) = (None, 0);
        for member in decl.members {
            member.attributes.iter().for_each(|attribute| self.refuse_attribute(attribute));
            if member.value.is_some() {
                (anchor, distance) = (Some(self.model.constants.next_id()), 0);
            }
            let definition = member.value.map_or(Definition::Counted(anchor, distance), Definition::Written);
            self.add_constant(owner, member.name, Access::Public, ty, definition);
            distance += 1;
        }
        let name = Ident { name: "ToString", ..decl.name };
        let function = self.plain_function(owner, name, FunctionBody::EnumToString);
        let id = self.model.functions.push(Function { result: self.model.known().str, ..function });
        self.model.types[owner].members.entry(name.name).or_insert(Member::Functions([id].into_iter().collect()));
        if decl.is_bitflag {
            self.add_flag_operators(owner);
        }
    }

    fn add_implicit_functions(&mut self, owner: TypeId) {
        let def = &self.model.types[owner];
        let named = |name| Ident { name, span: def.span };
        let (constructor, fields) = (named("new"), named("$Fields"));
        let initializes = |is_static| {
            let mut fields = def.fields.iter().map(|&id| &self.model.fields[id]);
            fields.any(|field| field.is_static == is_static && field.initializer.is_some())
        };
        let (has_static, has_instance) = (initializes(true), initializes(false));
        if def.constructors.is_empty() && (def.is_class() || def.kind == TypeKind::Value) {
            let function = self.plain_function(owner, constructor, FunctionBody::Constructor(None));
            let id = self.model.functions.push(Function { kind: FunctionKind::Constructor, ..function });
            self.model.types[owner].constructors.push(id);
        }
        if has_instance {
            let function = self.plain_function(owner, fields, FunctionBody::FieldInitializers);
            self.model.types[owner].field_initializer = Some(self.model.functions.push(function));
        }
        if has_static {
            self.add_static_initializer(owner, fields, None);
        }
    }

    /// Makes sure that `owner` has a static initializer, and gives it the body of `static new()` if there is one.
    pub(super) fn add_static_initializer(&mut self, owner: TypeId, at: Ident<'a>, body: Option<ast::Body<'a>>) {
        let id = self.model.types[owner].static_initializer.unwrap_or_else(|| {
            let name = Ident { name: "$Statics", ..at };
            let function = self.plain_function(owner, name, FunctionBody::StaticInitializers(None));
            self.model.functions.push(Function { is_static: true, ..function })
        });
        self.model.types[owner].static_initializer = Some(id);
        match (self.model.functions[id].body, body) {
            (_, None) => {}
            (FunctionBody::StaticInitializers(None), _) => {
                self.model.functions[id].body = FunctionBody::StaticInitializers(body);
            }
            _ => self.model.error(1033, at.span, "a type has at most one static constructor"),
        }
    }
}
