//! Function bodies and constants: syntax to the [typed tree](crate::tree).
//!
//! Checking is top-down: an expression may be given the type that its context expects. Each mistake is reported once.
//! What has failed has the error type, which converts to and from everything, so nothing cascades.

mod arrays;
mod assignments;
mod bodies;
mod calls;
mod casts;
mod choices;
mod constants;
mod conversions;
mod coroutines;
mod enums;
mod evaluate;
mod expressions;
mod inference;
mod lambdas;
mod literals;
mod locals;
mod loops;
mod members;
mod names;
mod native;
mod operators;
mod overflow;
mod overloads;
mod patterns;
mod places;
mod program;
mod records;
mod reflection;
mod statements;
mod strings;
mod unary;

use crate::diagnostic::Diagnostic;
use std::cell::RefCell;

pub use constants::{constant_type, value_of};
use indexmap::IndexSet;
use larva_ir::Table;
pub use program::Bodies;
use rustc_hash::FxHashMap;

use crate::model::{ConstantId, FunctionId, Model, Scope, Ty};
use crate::source::Span;
use crate::tree::{Arm, Callee, Conversion, Expr, ExprKind, Local, LocalId, ReadonlyCall, Step};

/// The type that the context of an expression would like it to have.
type Expected<'a> = Option<Ty<'a>>;

/// The state of checking one function, its lambdas included, or one constant.
struct Checker<'m, 'a> {
    model: &'m Model<'a>,
    /// For the nodes of the body. The model may outlive it.
    arena: &'a crate::syntax::Arena,
    scope: Scope<'a>,
    function: Option<FunctionId>,
    /// `None` in static code, and in a constructor until the object exists.
    this: Option<LocalId>,
    is_unsafe: bool,
    /// It lies in `checked`.
    is_checked: bool,
    /// The expression defines a constant.
    in_constant: bool,
    /// The member of an enum that it defines.
    enum_member: Option<ConstantId>,

    locals: Table<LocalId, Local<'a>>,
    names: FxHashMap<&'a str, locals::Binding<'a>>,
    /// The names in scope, oldest first, each with what it meant before.
    declared: Vec<(&'a str, Option<locals::Binding<'a>>)>,
    /// Pattern variables that have still to be declared ahead of their statement.
    pattern_variables: Vec<LocalId>,
    /// The function, then each lambda that is open in it.
    frames: Vec<Frame<'a>>,

    writes_this: bool,
    calls_on_this: Vec<FunctionId>,
    generic_callees: RefCell<Vec<FunctionId>>,
    calls_on_readonly: Vec<ReadonlyCall>,
}

/// A function or a lambda.
#[derive(Default)]
struct Frame<'a> {
    /// `None` while the first `return` of a lambda has still to decide it.
    result: Option<Ty<'a>>,
    captures: IndexSet<LocalId>,
    /// The loops and switches around the current statement.
    jump_targets: Vec<JumpTarget>,
    /// What the innermost `catch` has caught.
    caught: Option<LocalId>,
    is_in_region: bool,
    coroutine: Option<coroutines::Coroutine<'a>>,
}

struct JumpTarget {
    is_loop: bool,
    has_break: bool,
}

impl<'m, 'a> Checker<'m, 'a> {
    fn new(model: &'m Model<'a>, scope: Scope<'a>) -> Self {
        Self {
            model,
            arena: model.arena,
            scope,
            function: None,
            this: None,
            is_unsafe: false,
            is_checked: false,
            in_constant: false,
            enum_member: None,
            locals: Table::new(),
            names: FxHashMap::default(),
            declared: Vec::new(),
            pattern_variables: Vec::new(),
            frames: vec![Frame::default()],
            writes_this: false,
            calls_on_this: Vec::new(),
            generic_callees: RefCell::default(),
            calls_on_readonly: Vec::new(),
        }
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("the function's own frame is never removed")
    }

    fn alloc<T: Copy>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    fn slice<T: Copy>(&self, nodes: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(nodes)
    }

    fn show(&self, ty: Ty<'a>) -> String {
        self.model.show(ty)
    }

    /// Reports an error, and gives an expression to stand in for what failed.
    fn fail(&self, code: u16, span: Span, message: impl Into<String>) -> Expr<'a> {
        self.model.error(code, span, message);
        Expr::error(span)
    }

    fn fail_with_hint(&self, code: u16, span: Span, message: impl Into<String>, hint: impl Into<String>) -> Expr<'a> {
        self.model.error_with_hint(code, span, message, hint);
        Expr::error(span)
    }

    fn fail_with_guess(&self, code: u16, span: Span, message: String, hint: Option<String>) -> Expr<'a> {
        self.model.report(Diagnostic { hint, ..Diagnostic::new(code, span, message) });
        Expr::error(span)
    }

    fn refuse(&self, span: Span, feature: &str) -> Expr<'a> {
        self.model.unsupported(span, feature);
        Expr::error(span)
    }

    fn require_unsafe(&self, code: u16, span: Span, what: &str) {
        if !self.is_unsafe {
            self.model.error_with_hint(code, span, format!("{what} needs unsafe code"), "put it in 'unsafe { }'");
        }
    }

    fn converted(&self, conversion: Conversion, operand: Expr<'a>, ty: Ty<'a>) -> Expr<'a> {
        Expr { kind: ExprKind::Convert(conversion, self.alloc(operand)), ty, span: operand.span }
    }

    fn sequence(&self, steps: &[Step<'a>], result: Expr<'a>) -> Expr<'a> {
        if steps.is_empty() {
            return result;
        }
        Expr { kind: ExprKind::Sequence(self.slice(steps), self.alloc(result)), ..result }
    }

    fn assign(&self, place: Expr<'a>, value: Expr<'a>) -> Expr<'a> {
        Expr { kind: ExprKind::Assign(self.alloc(place), self.alloc(value)), ty: Ty::VOID, span: place.span }
    }

    /// A call of a function of the library, whatever its access. The arguments must have the types of its parameters.
    fn library_call(
        &self,
        owner: Ty<'a>,
        name: &str,
        own: &[Ty<'a>],
        receiver: Option<Expr<'a>>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        let Some((id, outer)) = owner.as_named() else { return Expr::error(span) };
        let (model, function) = (self.model, self.model.system_method(id, name, args.len()));
        let type_args = model.tys.list(outer.iter().chain(own).copied());
        let result = model.tys.substitute(model.functions[function].result, type_args);
        self.call_node(Callee::Direct(function, type_args), receiver, args, result, span)
    }

    /// The same for a static function of a class without type parameters.
    fn helper(&self, (owner, name): (&str, &str), own: &[Ty<'a>], args: &[Expr<'a>], span: Span) -> Expr<'a> {
        self.library_call(self.model.library_instance(owner, &[], span), name, own, None, args, span)
    }

    /// Evaluates `effect` if the condition holds.
    fn only_if(&self, condition: Expr<'a>, effect: Expr<'a>) -> Expr<'a> {
        let (arms, span) = (self.slice(&[Arm { condition, body: effect }]), effect.span);
        Expr { kind: ExprKind::Choice(arms, self.alloc(Expr::zero(Ty::VOID, span))), ty: Ty::VOID, span }
    }
}
