//! The signatures of methods, constructors, operators, accessors and extension methods.

use larva_abi::intrinsics::{Kind, Provider};
use larva_ir::{Inlining, Intrinsic};
use rustc_hash::FxHashSet;

use super::Declarer;
use super::modifiers::attribute_name;
use crate::model::{
    FieldOperation, Function, FunctionBody, FunctionId, FunctionKind, Member, Primitive, Property, Scope, Ty, TyKind,
    TypeId, TypeKind,
};
use crate::syntax::ast::{self, Access, Ident, MemberKind, Modifier};

/// The owner, the name, the number of type parameters, and the types with those parameters made anonymous.
pub(super) type Signature<'a> = (TypeId, &'a str, usize, Vec<Ty<'a>>);

const BINARY_SYMBOLS: [&str; 14] = ["+", "-", "*", "/", "%", "&", "|", "^", "==", "!=", "<", "<=", ">", ">="];
const UNARY_SYMBOLS: [&str; 5] = ["-", "!", "~", "++", "--"];

impl<'a> Declarer<'_, 'a> {
    /// A public instance method without parameters or result.
    pub(super) fn plain_function(&self, owner: TypeId, name: Ident<'a>, body: FunctionBody<'a>) -> Function<'a> {
        Function {
            name: name.name,
            span: name.span,
            kind: FunctionKind::Method,
            owner,
            access: Access::Public,
            generics: self.model.types[owner].generics,
            params: &[],
            param_names: &[],
            result: Ty::VOID,
            is_static: false,
            is_extension: false,
            is_virtual: false,
            is_override: false,
            is_final: false,
            is_unsafe: self.model.types[owner].is_unsafe,
            is_async: false,
            inlining: Inlining::Default,
            native: None,
            slot: None,
            body,
        }
    }

    /// A function with what the modifiers and attributes of `member` say about it.
    fn modified_function(&self, owner: TypeId, member: &ast::Member<'a>, name: Ident<'a>) -> Function<'a> {
        use Modifier::{Extern, Final, Override, Static, Unsafe, Virtual};
        let (def, has) = (&self.model.types[owner], |modifier| member.modifiers.has(modifier));
        let is_foreign = has(Extern) || member.attributes.iter().any(|it| attribute_name(it) == "Import");
        let is_static = def.is_static() || has(Static) || is_foreign || matches!(member.kind, MemberKind::Operator(_));
        let (mut allowed, what) = match member.kind {
            MemberKind::Constructor(_) => (vec![Static, Unsafe], "a constructor"),
            MemberKind::Operator(_) => (vec![Static, Unsafe], "an operator"),
            _ if is_static => (vec![Static, Unsafe], "a static member"),
            _ if def.is_class() && has(Override) => (vec![Unsafe, Override, Final], "an override"),
            _ if def.is_class() => (vec![Unsafe, Virtual], "a member that overrides nothing"),
            _ => (vec![Unsafe], "a member outside a class"),
        };
        if matches!(member.kind, MemberKind::Function(_)) {
            allowed.push(Extern);
            if matches!(member.kind, MemberKind::Function(function) if function.body.is_some()) {
                allowed.push(Modifier::Async);
            }
        }
        self.check_modifiers(&member.modifiers, &allowed, what);
        let holds = |modifier| has(modifier) && allowed.contains(&modifier);
        Function {
            access: self.member_access(owner, member),
            is_static,
            is_virtual: holds(Virtual),
            is_override: holds(Override),
            is_final: holds(Final),
            is_unsafe: def.is_unsafe || has(Unsafe),
            is_async: holds(Modifier::Async),
            inlining: self.function_attributes(member),
            ..self.plain_function(owner, name, FunctionBody::Abstract)
        }
    }

    fn read_signature(
        &mut self,
        function: &mut Function<'a>,
        type_params: &[ast::TypeParam<'a>],
        params: &[ast::Param<'a>],
        result: Option<&ast::Type<'a>>,
    ) {
        function.generics = self.new_generics(function.generics, type_params);
        let scope = Scope { generics: function.generics, ..self.model.type_scope(function.owner, function.span.file) };
        self.resolve_constraints(scope, type_params);
        self.inherit_demands(&scope.generics[scope.generics.len() - type_params.len()..]);

        let model = &*self.model;
        let mut names = FxHashSet::default();
        for param in params {
            param.attributes.iter().for_each(|attribute| self.refuse_attribute(attribute));
            if param.is_const {
                model.unsupported(param.name.span, "quoted lambdas");
            }
            if params.len() > 1 && !names.insert(param.name.name) {
                model.error(2004, param.name.span, format!("two parameters are named '{}'", param.name.name));
            }
        }
        function.params = model.tys.list(params.iter().map(|param| model.resolve_variable_type(scope, &param.ty)));
        function.param_names = model.arena.alloc_slice_fill_iter(params.iter().map(|param| param.name));
        function.result = result.map_or(Ty::VOID, |result| model.resolve_result(scope, result));
    }

    /// Adds a function to the model. Its second result says whether it differs from all before it.
    fn add_function(&mut self, function: Function<'a>) -> (FunctionId, bool) {
        let id = self.model.functions.push(function);
        let (model, function) = (&*self.model, &self.model.functions[id]);
        let (outer, own) = (model.types[function.owner].generics.len(), model.own_generics(id).len());
        let anonymous = |ty, position| match position < outer {
            true => ty,
            false => model.tys.intern(TyKind::Param(crate::model::ParamId(u32::MAX), position as u32)),
        };
        let result = (function.kind == FunctionKind::Conversion).then_some(&function.result);
        let types: Vec<_> =
            function.params.iter().chain(result).map(|&ty| model.tys.map_params(ty, &anonymous)).collect();
        let is_new = types.contains(&Ty::ERROR) || self.signatures.insert((function.owner, function.name, own, types));
        if !is_new {
            let code = match function.kind {
                FunctionKind::Constructor => 1033,
                _ if function.name == "Main" && model.types[function.owner].kind == TypeKind::Module => 1035,
                _ => 1030,
            };
            model.error(code, function.span, format!("'{}' is declared twice", model.show_function(id)));
        }
        (id, is_new)
    }

    fn read_method(&mut self, owner: TypeId, member: &ast::Member<'a>, syntax: &ast::Function<'a>) -> Function<'a> {
        let mut function = self.modified_function(owner, member, syntax.name);
        self.read_signature(&mut function, syntax.type_params, syntax.params, syntax.result);
        let kind = self.model.types[owner].kind;
        if let Some(path) = syntax.into.filter(|_| kind != TypeKind::Module) {
            self.model.error(1003, path[0].span, "a method stays in its type");
        }
        match (syntax.body, member.modifiers.extern_name) {
            (None, Some(name)) => function.body = self.intrinsic_body(&function, name),
            (Some(_), Some(_)) => self.model.error(1051, function.span, "an 'extern' function has no body"),
            (Some(body), None) => function.body = FunctionBody::Source(body),
            (None, None) if member.attributes.iter().any(|attribute| attribute_name(attribute) == "Import") => {}
            (None, None) => self.check_may_be_abstract(&function),
        }
        self.tie_to_c(&mut function, member, syntax.body.is_some());
        let is_dispatched = kind == TypeKind::Interface && (!function.is_static || function.is_abstract())
            || kind == TypeKind::AbstractClass && syntax.body.is_none() && !function.is_static
            || function.is_virtual;
        if is_dispatched && !syntax.type_params.is_empty() {
            self.model.unsupported(function.span, "generic virtual and interface methods");
        }
        if self.model.is_destructor(&function) {
            // Each class's runs in turn, so none replaces another.
            (function.is_virtual, function.is_override, function.is_final) = (false, false, false);
            if syntax.body.is_none() || !syntax.type_params.is_empty() || function.result != Ty::VOID {
                self.model.error(
                    1037,
                    function.span,
                    "a destructor has a body, and neither a result nor type parameters",
                );
            }
        }
        function
    }

    /// Notes a function's `[Import]` or `[Export]`, if it is of a kind that may have one.
    fn tie_to_c(&self, function: &mut Function<'a>, member: &ast::Member<'a>, has_body: bool) {
        let marks = member.attributes.iter().filter(|it| matches!(attribute_name(it), "Import" | "Export"));
        for (position, attribute) in marks.enumerate() {
            let name = attribute_name(attribute);
            let is_import = name == "Import";
            let fault = match function.body {
                _ if position > 0 => "cannot have another '[Import]' or '[Export]'",
                _ if !function.generics.is_empty() => "cannot be generic, or lie in a generic type",
                _ if member.modifiers.extern_name.is_some() => "cannot be 'extern'",
                _ if is_import && has_body => "cannot have a body",
                _ if !is_import && !has_body => "needs a body",
                _ if !function.is_static => "must be static",
                body => {
                    function.body = if is_import { FunctionBody::Import } else { body };
                    function.native = Some(attribute);
                    continue;
                }
            };
            let message = format!("a function that is marked '[{name}]' {fault}");
            self.model.error(if is_import { 1051 } else { 1054 }, attribute.span, message);
        }
    }

    fn check_may_be_abstract(&self, function: &Function<'a>) {
        match self.model.types[function.owner].kind {
            TypeKind::Interface => {}
            TypeKind::AbstractClass if !function.is_static => {}
            _ => {
                let hint = "only an interface or a 'base class' may leave a member abstract";
                self.model.error_with_hint(1027, function.span, format!("'{}' needs a body", function.name), hint);
            }
        }
    }

    pub(super) fn declare_method(&mut self, owner: TypeId, member: &ast::Member<'a>, syntax: &ast::Function<'a>) {
        let function = self.read_method(owner, member, syntax);
        if let (id, true) = self.add_function(function) {
            self.add_member(owner, syntax.name, Member::Functions([id].into_iter().collect()));
        }
    }

    pub(super) fn declare_extension(
        &mut self,
        owner: TypeId,
        block: &ast::Member<'a>,
        member: &ast::Member<'a>,
        syntax: &ast::Function<'a>,
    ) {
        let MemberKind::Extension(extension) = block.kind else { return };
        let mut function = self.read_method(owner, member, syntax);
        if !function.is_static && !block.modifiers.has(Modifier::Static) {
            let receiver = extension.receiver.unwrap_or(Ident { name: "this", span: extension.target.span });
            function.params = self.model.tys.list([&[self.model.types[owner].this], function.params].concat());
            function.param_names = self.model.arena.alloc_slice_copy(&[&[receiver], function.param_names].concat());
            function.is_extension = true;
        }
        function.is_static = true;
        if let (id, true) = self.add_function(function) {
            self.add_member(owner, syntax.name, Member::Functions([id].into_iter().collect()));
            self.model.extensions.entry(syntax.name.name).or_default().push(id);
        }
    }

    fn intrinsic_body(&self, function: &Function<'a>, name: &str) -> FunctionBody<'a> {
        let model = &*self.model;
        if let Some(operation) = FieldOperation::of_requirement(name).filter(|_| model.is_library(function.span.file)) {
            return FunctionBody::FieldOperation(operation);
        }
        let Some(intrinsic) = Intrinsic::from_name(name).filter(|&it| it != Intrinsic::CoroutineSuspend) else {
            model.error(1051, function.span, Intrinsic::refusal(name).replace('`', "'"));
            return FunctionBody::Abstract;
        };
        let signature = intrinsic.signature();
        let element = |ty: Ty<'a>| match ty.kind() {
            TyKind::Array(element) => Some(element),
            _ => model.is_string(ty).then(|| ty.args()[0]),
        };
        let is_library = model.is_library(function.span.file);
        let is_array = |ty: Ty<'a>| matches!(ty.kind(), TyKind::Array(_));
        let first_element = function.params.first().copied().and_then(element);
        let fits = |(&kind, &ty): (&Kind, &Ty<'a>)| match kind {
            _ if ty.is_error() => true,
            Kind::Unit => ty == Ty::VOID,
            Kind::Bool => ty == Ty::BOOL,
            Kind::I32 => ty == Ty::primitive(Primitive::I32),
            Kind::Utf16 => is_array(ty) && element(ty) == Some(Ty::primitive(Primitive::U16)),
            Kind::RawU8 => matches!(ty.kind(), TyKind::Pointer(target) if target == Ty::U8),
            Kind::RawI32 => matches!(ty.kind(), TyKind::Pointer(target) if target == Ty::primitive(Primitive::I32)),
            Kind::RawI64 => matches!(ty.kind(), TyKind::Pointer(target) if target == Ty::I64),
            Kind::U32 => ty == Ty::primitive(Primitive::U32),
            Kind::I64 => ty == Ty::I64,
            Kind::U64 => ty == Ty::U64,
            Kind::F32 => ty == Ty::F32,
            Kind::F64 => ty == Ty::F64,
            Kind::Bytes => element(ty) == Some(Ty::U8),
            // Only the library knows that a string is new, and no constant.
            Kind::MutableBytes => (is_library || is_array(ty)) && element(ty) == Some(Ty::U8),
            Kind::Sequence => first_element.is_some() && element(ty) == first_element,
            Kind::Object | Kind::Handle => model.is_object(ty),
            Kind::Word => ty == model.tys.intern(TyKind::Function(&[], Ty::VOID)),
            Kind::Routine => false,
        };
        // Antril has no bare addresses of functions. It passes a `func` as the word, and the routine that calls one.
        let parameters = signature.parameters.strip_prefix(&[Kind::Routine]).unwrap_or(signature.parameters);
        if parameters.len() != function.params.len()
            || !parameters.iter().zip(function.params).chain([(&signature.result, &function.result)]).all(fits)
        {
            let message = format!("the service '{name}' takes {parameters:?} and gives {:?}", signature.result);
            model.error(1051, function.span, message);
        } else if !is_library && !function.generics.is_empty() {
            model.error(1051, function.span, "an 'extern' function cannot be generic");
        } else if !is_library && signature.provider == Provider::Unchecked && !function.is_unsafe {
            model.error(1051, function.span, format!("the service '{name}' checks nothing, so it must be 'unsafe'"));
        }
        FunctionBody::Intrinsic(intrinsic)
    }

    pub(super) fn declare_constructor(
        &mut self,
        owner: TypeId,
        member: &ast::Member<'a>,
        syntax: &'a ast::Constructor<'a>,
    ) {
        let name = Ident { name: "new", span: syntax.keyword };
        let mut function = self.modified_function(owner, member, name);
        let def = &self.model.types[owner];
        if def.kind == TypeKind::Interface {
            return self.model.error(1003, name.span, "an interface has no constructors");
        }
        if function.is_static {
            if !syntax.params.is_empty() || syntax.initializer.is_some() || syntax.body.is_none() {
                self.model.error(1003, name.span, "a static constructor is written 'static new() { ... }'");
            } else if !def.generics.is_empty() {
                self.model.error(1050, name.span, "a generic type cannot have a static constructor");
            } else {
                self.add_static_initializer(owner, name, syntax.body);
            }
            return;
        }
        self.read_signature(&mut function, &[], syntax.params, None);
        (function.kind, function.body) = (FunctionKind::Constructor, FunctionBody::Constructor(Some(syntax)));
        if let (id, true) = self.add_function(function) {
            self.model.types[owner].constructors.push(id);
        }
    }

    pub(super) fn declare_operator(&mut self, owner: TypeId, member: &ast::Member<'a>, syntax: &ast::Operator<'a>) {
        let name = Ident { name: syntax.symbol.map_or("()", |symbol| symbol.name), span: syntax.keyword };
        let mut function = self.modified_function(owner, member, name);
        self.read_signature(&mut function, syntax.type_params, syntax.params, Some(&syntax.result));
        function.kind = if syntax.symbol.is_some() { FunctionKind::Operator } else { FunctionKind::Conversion };
        let model = &*self.model;
        match syntax.body {
            Some(body) => function.body = FunctionBody::Source(body),
            None => model.error(1027, name.span, "an operator needs a body"),
        }
        if let Some(clause) = syntax.precedence.or(syntax.associativity) {
            model.unsupported(clause.span, "operators with their own precedence or associativity");
        }
        let is_declarable = match (syntax.symbol, function.params.len()) {
            (None, count) => count == 1,
            (Some(symbol), 1) => UNARY_SYMBOLS.contains(&symbol.name),
            (Some(symbol), count) => count == 2 && BINARY_SYMBOLS.contains(&symbol.name),
        };
        let result = syntax.symbol.is_none().then_some(&function.result);
        let is_own = |&ty: &Ty<'a>| ty.is_error() || model.definition(ty.non_null()) == Some(owner);
        if !is_declarable {
            let message =
                format!("there is no operator '{}' of {} operand(s) to declare", name.name, function.params.len());
            return model.error(1040, name.span, message);
        } else if !function.params.iter().chain(result).any(is_own) {
            return model.error(1040, name.span, "an operator belongs in the type of an operand");
        }
        if let (id, true) = self.add_function(function) {
            self.model.types[owner].operators.push(id);
        }
    }

    pub(super) fn declare_property(&mut self, owner: TypeId, member: &ast::Member<'a>, syntax: &ast::Property<'a>) {
        let (name, kind) = (syntax.name, self.model.types[owner].kind);
        let shared = self.modified_function(owner, member, name);
        let ty = self.model.resolve_type(self.model.type_scope(owner, name.span.file), &syntax.ty);
        let Some(get) = syntax.getter else {
            return self.model.error(1027, name.span, format!("the property '{}' needs a 'get'", name.name));
        };
        let is_automatic =
            |accessor: &ast::Accessor| accessor.body.is_none() && !accessor.is_base && kind != TypeKind::Interface;
        let field = (is_automatic(get) || syntax.setter.is_some_and(is_automatic))
            .then(|| self.new_field(owner, name, ty, shared.is_static));

        let mut declare = |accessor: &ast::Accessor<'a>, kind| {
            self.check_modifiers(&accessor.modifiers, &[Modifier::Unsafe], "an accessor");
            let mut function = Function {
                kind,
                access: accessor.modifiers.access.map_or(shared.access, |written| self.written_access(owner, written)),
                is_unsafe: shared.is_unsafe || accessor.modifiers.has(Modifier::Unsafe),
                ..shared
            };
            if kind == FunctionKind::Getter {
                function.result = ty;
            } else {
                function.params = self.model.tys.list([ty]);
                function.param_names = self.model.arena.alloc([Ident { name: "value", span: accessor.keyword }]);
            }
            match (accessor.body, field.filter(|_| is_automatic(accessor))) {
                (Some(body), _) => function.body = FunctionBody::Source(body),
                (None, Some(field)) => function.body = FunctionBody::Automatic(field),
                (None, None) => self.check_may_be_abstract(&function),
            }
            self.model.functions.push(function)
        };
        let getter = declare(get, FunctionKind::Getter);
        let setter = syntax.setter.map(|set| declare(set, FunctionKind::Setter));
        self.add_member(owner, name, Member::Property(Property { getter, setter }));
    }
}
