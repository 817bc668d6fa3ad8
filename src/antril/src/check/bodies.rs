//! The body of each kind of function, the generated ones included.

use rustc_hash::FxHashMap;

use super::Checker;
use super::calls::{Argument, Receiver, arguments};
use crate::model::{FieldId, FunctionBody, FunctionId, Method, Model, Ty, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, Ident, Initializer};
use crate::syntax::{self, Arena};
use crate::tree::{Body, Call, Callee, Conversion, Expr, ExprKind, LocalId, Stmt, StmtKind};

pub(super) fn check_function<'a>(model: &Model<'a>, id: FunctionId, arena: &'a Arena) -> Body<'a> {
    larva_ir::Fault::in_function(|| model.show_function(id), || checked_body(model, id, arena))
}

fn checked_body<'a>(model: &Model<'a>, id: FunctionId, arena: &'a Arena) -> Body<'a> {
    let function = &model.functions[id];
    let mut checker = Checker { arena, ..Checker::new(model, model.function_scope(id)) };
    (checker.function, checker.is_unsafe) = (Some(id), function.is_unsafe);
    checker.frame().result = Some(function.result);
    let native = checker.native(id);
    let this = (!function.is_static).then(|| checker.new_local(Some("this"), model.types[function.owner].this));
    checker.this = this;
    let declare = |(&name, &ty)| checker.add_variable(name, ty, true);
    let params: Vec<_> = function.param_names.iter().zip(function.params).map(declare).collect();

    let (mut out, span) = (Vec::new(), function.span);
    match function.body {
        FunctionBody::Abstract | FunctionBody::Import => {}
        FunctionBody::Source(body) => checker.function_body(id, body, &mut out),
        FunctionBody::Intrinsic(_) => {
            let args: Vec<_> = params.iter().map(|&param| checker.read_local(param, span)).collect();
            let call = checker.call_node(Callee::Direct(id, function.generics), None, &args, function.result, span);
            checker.return_value(call, &mut out);
        }
        FunctionBody::Automatic(field) => {
            let place = checker.own_field(field, span);
            match params.first() {
                Some(&value) => {
                    let value = checker.read_local(value, span);
                    checker.store(place, value, &mut out);
                }
                None => checker.return_value(place, &mut out),
            }
        }
        FunctionBody::Constructor(syntax) => checker.constructor(id, syntax, &params, &mut out),
        FunctionBody::FieldInitializers => checker.field_initializers(function.owner, false, &mut out),
        FunctionBody::StaticInitializers(body) => {
            checker.field_initializers(function.owner, true, &mut out);
            if let Some(body) = body {
                checker.body(body, Ident { name: "new", span }, &mut out);
            }
        }
        FunctionBody::EnumToString
        | FunctionBody::FlagOperator
        | FunctionBody::Record
        | FunctionBody::FieldOperation(_) => {
            let operands: Vec<_> = this.iter().chain(&params).map(|&local| checker.read_local(local, span)).collect();
            let result = match function.body {
                FunctionBody::FlagOperator => checker.flag_operator(function.name, &operands),
                FunctionBody::Record => checker.record_member(id, &operands),
                FunctionBody::FieldOperation(operation) => checker.field_operation(operation, &operands, span),
                _ => checker.enum_text(function.owner, span),
            };
            checker.return_value(result, &mut out);
        }
    }
    Body {
        statements: checker.slice(&out),
        native,
        locals: checker.locals,
        this,
        params,
        writes_this: checker.writes_this,
        calls_on_this: checker.calls_on_this,
        generic_callees: checker.generic_callees.into_inner(),
        calls_on_readonly: checker.calls_on_readonly,
    }
}

impl<'a> Checker<'_, 'a> {
    /// The written body of the function or lambda of the current frame.
    pub(super) fn body(&mut self, body: ast::Body<'a>, name: Ident<'a>, out: &mut Vec<Stmt<'a>>) {
        match self.parsed(body) {
            None | Some(ast::Body::Skipped(_)) => {}
            Some(ast::Body::Block(block)) => {
                let can_end = self.statements(block.statements, out);
                let result = *self.frame().result.get_or_insert(Ty::VOID);
                if can_end && result != Ty::VOID && !result.is_error() {
                    let message =
                        format!("'{}' can reach its end without returning '{}'", name.name, self.show(result));
                    self.model.error_with_hint(2001, name.span, message, "end every path with 'return' or 'throw'");
                }
            }
            Some(ast::Body::Expr(syntax)) => self.with_pattern_variables(out, |this, out| {
                let value = match this.frame().result {
                    Some(result) if result == Ty::VOID => return out.push(this.expression_statement(syntax)),
                    Some(result) => this.expression_as(syntax, result),
                    None => this.expression(syntax, None),
                };
                this.frame().result.get_or_insert(value.ty);
                this.return_value(value, out);
            }),
        }
    }

    /// `None` once its syntax errors are reported.
    pub(super) fn parsed(&self, body: ast::Body<'a>) -> Option<ast::Body<'a>> {
        let ast::Body::Skipped(span) = body else { return Some(body) };
        let parsed = syntax::parse_skipped(self.model.sources.file(span.file), span, self.arena);
        parsed.map_err(|errors| errors.into_iter().for_each(|error| self.model.report(error))).ok()
    }

    pub(super) fn return_value(&self, value: Expr<'a>, out: &mut Vec<Stmt<'a>>) {
        let node = self.alloc(value);
        let kind = if value.ty == Ty::VOID { StmtKind::Expr(node) } else { StmtKind::Return(Some(node)) };
        out.push(Stmt { kind, span: value.span });
    }

    /// A field of the current type: of `this`, unless it is static.
    fn own_field(&mut self, id: FieldId, span: Span) -> Expr<'a> {
        let field = &self.model.fields[id];
        let object = (!field.is_static).then(|| self.this_value(span));
        self.field(object, id, self.model.types[field.owner].this, span)
    }

    fn store(&mut self, place: Expr<'a>, value: Expr<'a>, out: &mut Vec<Stmt<'a>>) {
        self.note_write(&place, false);
        out.push(self.run(Expr { span: value.span, ..self.assign(place, value) }));
    }

    fn field_initializers(&mut self, owner: TypeId, is_static: bool, out: &mut Vec<Stmt<'a>>) {
        let model = self.model;
        let mut fields = model.types[owner].fields.clone();
        // A constant is ready before any initializer could read it.
        fields.sort_by_key(|&id| !model.fields[id].is_constant);
        for id in fields.into_iter().filter(|&id| model.fields[id].is_static == is_static) {
            let field = &model.fields[id];
            let Some(syntax) = field.initializer else { continue };
            self.scoped(|this| {
                this.with_pattern_variables(out, |this, out| {
                    let value = this.expression_as(syntax, field.ty);
                    if is_static && this.preset_static(id, value) {
                        return;
                    }
                    if is_static && !model.types[owner].generics.is_empty() {
                        model.error(
                            1022,
                            syntax.span,
                            "a static field of a generic type takes only a constant initializer",
                        );
                    } else if field.is_constant {
                        this.check_built_constant(&value, Some(id));
                    }
                    let place = this.own_field(id, field.span);
                    this.store(place, value, out);
                });
            });
        }
    }

    /// Lets a static field start with `value`, if that takes no code.
    fn preset_static(&self, id: FieldId, value: Expr<'a>) -> bool {
        let contents = match value.kind {
            ExprKind::Zero => return true,
            ExprKind::Convert(Conversion::Wrap, inner) if self.model.enum_base(inner.ty).is_none() => inner,
            _ => &value,
        };
        let constant = self.evaluate(contents).ok();
        self.model.fields[id].initial.set(constant);
        constant.is_some()
    }

    /// `built` is the field that holds it, unless a local does.
    pub(super) fn check_built_constant(&self, value: &Expr<'a>, built: Option<FieldId>) {
        if !self.is_built_from_constants(value, built) {
            self.model.error(
                1089,
                value.span,
                "a constant of a value type is 'new V(constants)', of values declared before it",
            );
        }
    }

    fn is_built_from_constants(&self, value: &Expr<'a>, built: Option<FieldId>) -> bool {
        match value.kind {
            ExprKind::Zero => true,
            ExprKind::Static(id, _) => {
                let field = &self.model.fields[id];
                field.is_constant
                    && built.is_none_or(|built| id < built || field.owner != self.model.fields[built].owner)
            }
            ExprKind::Local(id) => self.locals[id].is_constant,
            ExprKind::Call(&Call { callee: Callee::Direct(id, _), args, .. }) => {
                matches!(self.model.functions[id].body, FunctionBody::Constructor(_))
                    && args.iter().all(|arg| self.is_built_from_constants(arg, built))
            }
            _ => self.evaluate(value).is_ok(),
        }
    }

    fn constructor(
        &mut self,
        id: FunctionId,
        syntax: Option<&ast::Constructor<'a>>,
        params: &[LocalId],
        out: &mut Vec<Stmt<'a>>,
    ) {
        let (model, function) = (self.model, &self.model.functions[id]);
        let initializer = syntax.and_then(|syntax| syntax.initializer);
        self.with_pattern_variables(out, |this, out| this.constructor_prologue(id, initializer, out));
        match syntax.map(|syntax| syntax.body) {
            Some(Some(body)) => self.body(body, Ident { name: "new", span: function.span }, out),
            Some(None) => {
                self.store_parameters(id, params, initializer, out);
            }
            None => {}
        }
        if model.constructs_itself(function.owner) {
            let this = self.this_value(function.span);
            self.return_value(this, out);
        }
    }

    /// Everything that a constructor does before its body.
    fn constructor_prologue(&mut self, id: FunctionId, initializer: Option<Initializer<'a>>, out: &mut Vec<Stmt<'a>>) {
        let (model, at) = (self.model, self.model.functions[id].span);
        let owner = model.functions[id].owner;
        let def = &model.types[owner];
        let this = self.this.take().expect("a constructor is not static");
        let object = self.read_local(this, at);
        let declare = |value| Stmt { kind: StmtKind::Declare(this, value), span: at };

        if let Some(Initializer::Delegate { args, span }) = initializer {
            let call = self.construct(def.this, Some(object), &arguments(args), span);
            if matches!(call.kind, ExprKind::Call(&Call { callee: Callee::Direct(callee, _), .. }) if callee == id) {
                model.error(1010, span, "this constructor delegates to itself");
            }
            out.push(if model.constructs_itself(owner) { declare(Some(self.alloc(call))) } else { self.run(call) });
            self.this = Some(this);
            return;
        }
        match (initializer, model.has_trailing_array(owner)) {
            (Some(Initializer::Fixed { length, span }), true) => {
                let length = self.expression_as(length, Ty::I32);
                out.push(declare(Some(self.alloc(Expr {
                    kind: ExprKind::Allocate(Some(self.alloc(length))),
                    ty: def.this,
                    span,
                }))));
            }
            (Some(Initializer::Fixed { span, .. }), false) => {
                model.error(1098, span, "only a class with a trailing array takes ': fixed(length)'");
            }
            (_, true) => {
                model.error(1098, at, "a constructor gives the trailing array's length with ': fixed(length)'")
            }
            (_, false) if model.constructs_itself(owner) => out.push(declare(None)),
            (_, false) => {}
        }
        if let Some(fields) = def.field_initializer {
            let call = self.call_node(Callee::Direct(fields, def.generics), Some(object), &[], Ty::VOID, at);
            out.push(self.run(call));
        }
        let (args, span) = match initializer {
            Some(Initializer::Base { args, span }) => (args, span),
            _ => (&[][..], at),
        };
        match def.base() {
            Some(base) if base == model.known().any && args.is_empty() => {}
            Some(base) => {
                let call = self.construct(base, Some(object), &arguments(args), span);
                out.push(self.run(call));
            }
            None if span != at => model.error(1008, span, format!("'{}' has no base class", def.name)),
            None => {}
        }
        self.this = Some(this);
    }

    /// What a constructor without a body does.
    fn store_parameters(
        &mut self,
        id: FunctionId,
        params: &[LocalId],
        initializer: Option<Initializer<'a>>,
        out: &mut Vec<Stmt<'a>>,
    ) {
        let (model, function) = (self.model, &self.model.functions[id]);
        let mut similar_fields: FxHashMap<String, Vec<FieldId>> = FxHashMap::default();
        for field in model.instance_fields(function.owner) {
            similar_fields.entry(model.fields[field].name.to_lowercase()).or_default().push(field);
        }
        for (&name, &param) in function.param_names.iter().zip(params) {
            let field = similar_fields.get(&name.name.to_lowercase()).and_then(|similar| match similar[..] {
                [only] => Some(only),
                _ => similar.iter().copied().find(|&field| model.fields[field].name == name.name),
            });
            let is_param =
                |arg: &ast::Expr| matches!(arg.kind, ast::ExprKind::Name { name: arg, .. } if arg == name.name);
            match (field, initializer) {
                (Some(field), _) => {
                    let (place, value) = (self.own_field(field, name.span), self.read_local(param, name.span));
                    let value = self.coerce(value, place.ty);
                    self.store(place, value, out);
                }
                (None, Some(Initializer::Base { args, .. })) if args.iter().any(is_param) => {}
                (None, Some(Initializer::Delegate { .. } | Initializer::Fixed { .. })) => {}
                (None, _) => {
                    let owner = model.types[function.owner].name;
                    let message = format!("'{owner}' has no field for the parameter '{}'", name.name);
                    let hint =
                        "a constructor without a body stores each parameter in its field, or passes it to 'base'";
                    model.error_with_hint(2131, name.span, message, hint);
                }
            }
        }
    }

    /// Calls a constructor of `ty`: to make something new, or else to fill in `object`.
    pub(super) fn construct(
        &mut self,
        ty: Ty<'a>,
        object: Option<Expr<'a>>,
        args: &[Argument<'a>],
        span: Span,
    ) -> Expr<'a> {
        let Some(id) = self.model.definition(ty) else { return self.discard(args, span) };
        let def = &self.model.types[id];
        let candidates: Vec<_> = def.constructors.iter().map(|&function| Method { function, owner: ty }).collect();
        let Some(chosen) = self.choose(&candidates, Ident { name: "new", span }, &[], args, None) else {
            return Expr::error(span);
        };
        let function = chosen.method.function;
        match object {
            _ if self.model.constructs_itself(id) => {
                self.call_node(Callee::Direct(function, chosen.type_args), None, &chosen.args, ty, span)
            }
            Some(object) => self.build_call(&chosen, Receiver::Base(object), span),
            None => Expr { kind: ExprKind::New(function, self.slice(&chosen.args)), ty, span },
        }
    }
}
