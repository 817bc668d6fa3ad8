//! Picks one function among several. Each argument is checked exactly once, so nested calls cost linear time.

use super::calls::Argument;
use super::inference::Inference;
use super::lambdas::Shape;
use super::names::{Group, Meaning, Usage};
use super::{Checker, Expected};
use crate::model::{FunctionKind, Method, Ty, TyKind};
use crate::source::Span;
use crate::syntax::ast::{self, Ident};
use crate::tree::Expr;

pub(super) struct Chosen<'a> {
    pub method: Method<'a>,
    /// Those of its owner, then its own.
    pub type_args: &'a [Ty<'a>],
    /// Converted to the types of the parameters.
    pub args: Vec<Expr<'a>>,
}

/// An argument that takes its type from the other arguments.
enum Deferred<'a> {
    Lambda(&'a ast::Lambda<'a>),
    Functions(Group<'a>),
}

/// What a call says, besides its arguments.
#[derive(Clone, Copy)]
struct Request<'a> {
    name: Ident<'a>,
    type_args: &'a [Ty<'a>],
    expected: Expected<'a>,
}

struct Fit<'a> {
    method: Method<'a>,
    type_args: &'a [Ty<'a>],
    /// The cost, and whether the function is generic.
    rank: (u32, bool),
}

impl<'m, 'a> Checker<'m, 'a> {
    /// `None` once the failure has been reported.
    pub(super) fn choose(
        &mut self,
        candidates: &[Method<'a>],
        name: Ident<'a>,
        type_args: &'a [Ty<'a>],
        args: &[Argument<'a>],
        expected: Expected<'a>,
    ) -> Option<Chosen<'a>> {
        let request = Request { name, type_args, expected };
        let viable = self.viable(candidates, request, args.len());
        if viable.is_empty() {
            self.discard(args, name.span);
            return None;
        }
        let args = self.check_arguments(&viable, request, args);
        if args.iter().any(Expr::is_error) || type_args.contains(&Ty::ERROR) {
            return None;
        }
        let fits: Vec<_> = viable.iter().filter_map(|&method| self.fit(method, request, &args)).collect();
        if fits.is_empty() {
            self.report_no_fit(&viable, request, &args);
        }
        self.pick(&fits, &args, name.span)
    }

    /// The outer `None` says, without a report, that no candidate takes these operands.
    pub(super) fn choose_operator(
        &self,
        candidates: &[Method<'a>],
        operands: &[Expr<'a>],
        span: Span,
    ) -> Option<Option<Chosen<'a>>> {
        let request = Request { name: Ident { name: "op", span }, type_args: &[], expected: None };
        let viable =
            candidates.iter().filter(|method| self.model.functions[method.function].params.len() == operands.len());
        let fits: Vec<_> = viable.filter_map(|&method| self.fit(method, request, operands)).collect();
        (!fits.is_empty()).then(|| self.pick(&fits, operands, span))
    }

    fn viable(&self, candidates: &[Method<'a>], request: Request<'a>, count: usize) -> Vec<Method<'a>> {
        let (model, name) = (self.model, request.name);
        let takes_arguments = |method: &&Method| model.functions[method.function].params.len() == count;
        let takes_types =
            |method: &&Method| [0, model.own_generics(method.function).len()].contains(&request.type_args.len());
        let is_visible = |method: &&Method| model.can_call(self.scope, method.function);
        let matching = candidates.iter().filter(takes_arguments).filter(takes_types);
        let viable: Vec<_> = matching.clone().filter(is_visible).copied().collect();
        if !viable.is_empty() {
            return viable;
        }

        let visible: Vec<_> = candidates.iter().filter(is_visible).copied().collect();
        if let Some(hidden) = matching.clone().next().or(candidates.first().filter(|_| visible.is_empty())) {
            let function = &model.functions[hidden.function];
            model.report_hidden_member(name, function.access, function.owner);
        } else if candidates.iter().any(|method| takes_arguments(&method)) {
            model.error(
                1012,
                name.span,
                format!("'{}' does not take {} type argument(s)", name.name, request.type_args.len()),
            );
        } else if let Some(first) = visible.first() {
            let function = &model.functions[first.function];
            let subject = match function.kind {
                FunctionKind::Constructor => format!("no constructor of '{}' takes", self.show(first.owner)),
                _ => format!("'{}' does not take", name.name),
            };
            let message = format!("{subject} {} argument(s)", count - usize::from(function.is_extension && count > 0));
            model.error_with_hint(2056, name.span, message, self.list_candidates(&visible));
        }
        viable
    }

    fn list_candidates(&self, candidates: &[Method<'a>]) -> String {
        const SHOWN: usize = 6;
        let shown: Vec<_> =
            candidates.iter().take(SHOWN).map(|method| self.model.show_function(method.function)).collect();
        format!("there is {}{}", shown.join(", "), if candidates.len() > SHOWN { ", and more" } else { "" })
    }

    fn check_arguments(&mut self, viable: &[Method<'a>], request: Request<'a>, args: &[Argument<'a>]) -> Vec<Expr<'a>> {
        let (mut checked, mut deferred) = (Vec::new(), Vec::new());
        for (index, &argument) in args.iter().enumerate() {
            let Argument::Written(mut syntax) = argument else {
                checked.push(self.argument(argument, None));
                continue;
            };
            let (span, expected) = (syntax.span, self.agreed_type(viable, request, index, syntax));
            while let ast::ExprKind::Paren(inner) = syntax.kind {
                syntax = inner;
            }
            let mut defer = |argument| {
                deferred.push((index, argument));
                Expr::zero(Ty::NULL, span)
            };
            checked.push(match (syntax.kind, expected) {
                (_, Some(_)) => self.expression(syntax, expected),
                (ast::ExprKind::Lambda(lambda), None) => defer(Deferred::Lambda(lambda)),
                (_, None) => match self.meaning_as(syntax, Usage::Value, None) {
                    Meaning::Functions(group) => defer(Deferred::Functions(group)),
                    meaning => self.value_of(meaning, None, span),
                },
            });
        }
        for (index, argument) in deferred {
            let (shape, span) = (self.shape_for(&argument, index, viable, request, &checked), checked[index].span);
            checked[index] = match (argument, shape) {
                (Deferred::Lambda(lambda), Some(shape)) => self.lambda(lambda, &shape, span),
                (Deferred::Functions(group), Some(shape)) => self.function_value(group, &shape, span),
                (Deferred::Lambda(lambda), None) => self.lambda_as(lambda, None, span),
                (Deferred::Functions(group), None) => {
                    let mut declared = viable.iter().map(|method| self.model.functions[method.function].params[index]);
                    match declared.any(|ty| ty.as_code_pointer().is_some()) {
                        true => self.function_address(&group, None, span),
                        false => self.function_value_as(group, None, span),
                    }
                }
            };
        }
        checked
    }

    /// The type that every candidate gives a parameter, unless it mentions a candidate's own type parameters.
    fn agreed_type(
        &self,
        viable: &[Method<'a>],
        request: Request<'a>,
        index: usize,
        syntax: &ast::Expr<'a>,
    ) -> Expected<'a> {
        // Written type arguments do not change how arithmetic is typed, but they do serve these literals.
        let own = if matches!(syntax.kind, ast::ExprKind::Float(_) | ast::ExprKind::Array(_)) {
            request.type_args
        } else {
            &[]
        };
        let mut types = viable.iter().map(|method| {
            let (declared, outer) = (self.model.functions[method.function].params[index], method.owner.args());
            let is_known = !declared.mentions_params_from(outer.len() + own.len());
            is_known.then(|| self.model.tys.substitute(declared, &[outer, own].concat()))
        });
        let first = types.next()??;
        types.all(|other| other == Some(first)).then_some(first)
    }

    /// What the first candidate with a suitable function type there makes of a deferred argument.
    fn shape_for(
        &self,
        argument: &Deferred<'a>,
        index: usize,
        viable: &[Method<'a>],
        request: Request<'a>,
        checked: &[Expr<'a>],
    ) -> Option<Shape<'a>> {
        let model = self.model;
        let has_arity = |count| match argument {
            Deferred::Lambda(lambda) => lambda.params.len() == count,
            Deferred::Functions(group) => group.candidates.iter().any(|method| {
                let function = &model.functions[method.function];
                function.params.len() == count + usize::from(function.is_extension)
            }),
        };
        let mut shapes = viable.iter().filter_map(|&method| {
            let function = &model.functions[method.function];
            let mut inference = self.infer(method, request, checked);
            let declared = function.params[index];
            if let Some(TyKind::Function(params, result)) = inference.apply(declared).map(|ty| ty.non_null().kind()) {
                return Some(Shape::of(params, result));
            }
            let TyKind::Function(params, result) = declared.non_null().kind() else { return None };
            let result = inference.apply(result);
            request.expected.inspect(|&expected| inference.match_result(function.result, expected));
            Some(Shape { params: params.iter().map(|&param| inference.apply(param)).collect(), result })
        });
        let first = shapes.next()?;
        if checked.iter().any(Expr::is_error) {
            return Some(Shape::of(&vec![Ty::ERROR; first.params.len()], Ty::ERROR));
        }
        Some(if has_arity(first.params.len()) {
            first
        } else {
            shapes.find(|shape| has_arity(shape.params.len())).unwrap_or(first)
        })
    }

    fn infer(&self, method: Method<'a>, request: Request<'a>, args: &[Expr<'a>]) -> Inference<'m, 'a> {
        let function = &self.model.functions[method.function];
        let given = [method.owner.args(), request.type_args].concat();
        let mut inference = Inference::new(self.model, &given, function.generics.len());
        for (&declared, argument) in function.params.iter().zip(args) {
            inference.match_argument(declared, argument, &|value, ty| self.converts(value, ty));
        }
        inference
    }

    fn type_arguments(&self, method: Method<'a>, request: Request<'a>, args: &[Expr<'a>]) -> Option<&'a [Ty<'a>]> {
        if self.model.own_generics(method.function).is_empty() {
            return Some(method.owner.args());
        }
        let mut inference = self.infer(method, request, args);
        if let Some(expected) = request.expected {
            inference.match_result(self.model.functions[method.function].result, expected);
        }
        let is_storable = |ty: &Ty| !matches!(ty.kind(), TyKind::Reference { .. });
        inference.finish().filter(|types| types.iter().all(is_storable))
    }

    fn fit(&self, method: Method<'a>, request: Request<'a>, args: &[Expr<'a>]) -> Option<Fit<'a>> {
        let (model, type_args) = (self.model, self.type_arguments(method, request, args)?);
        let params = model.functions[method.function].params.iter().map(|&ty| model.tys.substitute(ty, type_args));
        let cost = args.iter().zip(params).map(|(argument, ty)| self.cost(argument, ty)).sum::<Option<u32>>()?;
        Some(Fit { method, type_args, rank: (cost, !model.own_generics(method.function).is_empty()) })
    }

    fn pick(&self, fits: &[Fit<'a>], args: &[Expr<'a>], span: Span) -> Option<Chosen<'a>> {
        let model = self.model;
        let best = fits.iter().min_by_key(|fit| fit.rank)?;
        let has_error = |fit: &Fit| model.functions[fit.method.function].params.contains(&Ty::ERROR);
        if let Some(rival) = fits.iter().find(|fit| fit.rank == best.rank && fit.method != best.method) {
            if !has_error(best) && !has_error(rival) {
                let (first, second) =
                    (model.show_function(best.method.function), model.show_function(rival.method.function));
                let message = format!("'{first}' and '{second}' fit these arguments equally well");
                model.error_with_hint(2058, span, message, "cast an argument to the type that you mean");
            }
            return None;
        }
        model.check_constraints(model.own_generics(best.method.function), best.type_args, span);
        let params =
            model.functions[best.method.function].params.iter().map(|&ty| model.tys.substitute(ty, best.type_args));
        let args = args.iter().zip(params).map(|(&argument, ty)| self.convert(argument, ty)).collect();
        Some(Chosen { method: best.method, type_args: best.type_args, args })
    }

    fn report_no_fit(&self, viable: &[Method<'a>], request: Request<'a>, args: &[Expr<'a>]) {
        let (model, name) = (self.model, request.name);
        let inferred: Vec<_> = viable.iter().filter_map(|&method| self.type_arguments(method, request, args)).collect();
        let types = model.show_all(&args.iter().map(|argument| argument.ty).collect::<Vec<_>>());
        match (viable, &inferred[..]) {
            (_, []) => {
                let message = format!("the type arguments of '{}' do not follow from ({types})", name.name);
                model.error_with_hint(2093, name.span, message, format!("write them: '{}<...>(...)'", name.name));
            }
            ([only], [type_args]) => {
                for (&argument, &ty) in args.iter().zip(model.functions[only.function].params) {
                    self.coerce(argument, model.tys.substitute(ty, type_args));
                }
            }
            _ => {
                let message = format!("no overload of '{}' takes ({types})", name.name);
                model.error_with_hint(2057, name.span, message, self.list_candidates(viable));
            }
        }
    }
}
