//! Meets a requirement by the four rules that [`Requirement`] lists.

use crate::emulated::Number;
use std::iter;

use larva_ir::{BinaryOp, Bound, Function, FunctionRef, Primitive, Requirement, Type, TypeKind, UnaryOp};

use crate::bytes::Value;
use crate::calls::Callable;
use crate::endings::{Step, Stop};
use crate::frames::Exit;
use crate::machine::Machine;
use crate::numbers::scalar_type;

/// How far the requirements of an implementation's own bounds are followed, and how many of them in all.
const MAX_DEPTH: u32 = 8;
const MAX_STEPS: u32 = 10_000;

#[derive(Default)]
struct Search {
    depth: u32,
    steps: u32,
}

#[derive(Clone, Copy)]
pub enum BuiltIn {
    Binary(BinaryOp, Primitive, Primitive),
    Unary(UnaryOp, Primitive),
    Cast(Primitive, Primitive),
    Identity,
    /// Adds or subtracts 1.
    Count(BinaryOp, Primitive),
    /// Compares the only fields of two values of this type.
    CompareFields(BinaryOp, Type, Primitive),
}

/// An implementation that fits.
struct Match<'m> {
    reference: FunctionRef,
    function: &'m Function,
    /// How many bases up it takes the arguments, together.
    distance: usize,
}

impl<'m> Machine<'m> {
    pub fn meet(&mut self, wanted: &Requirement) -> Step<Callable<'m>> {
        self.try_meet(wanted, &mut Search::default())?
            .ok_or_else(|| Stop::Invalid(format!("nothing implements {}", self.describe(wanted))))
    }

    pub fn built_in(&mut self, operation: BuiltIn, mut arguments: Vec<Value>) -> Step<Value> {
        let number = |index: usize, ty: Primitive| Number::of((arguments[index].clone(), ty.into()));
        match operation {
            BuiltIn::Identity => Ok(arguments.remove(0)),
            BuiltIn::Unary(op, ty) => Ok(number(0, ty)?.unary(op).value()),
            BuiltIn::Count(op, ty) => number(0, ty)?.binary(op, Number::one()),
            BuiltIn::Cast(from, to) => Ok(number(0, from)?.cast(to).value()),
            BuiltIn::Binary(op, left, right) => number(0, left)?.binary(op, number(1, right)?),
            BuiltIn::CompareFields(op, ty, field) => {
                let mut side = |index: usize| Number::of((self.types.field(&arguments[index], ty, 0)?, field.into()));
                side(0)?.binary(op, side(1)?)
            }
        }
    }

    fn try_meet(&mut self, wanted: &Requirement, search: &mut Search) -> Step<Option<Callable<'m>>> {
        if let Some(operation) = on_primitives(wanted) {
            return Ok(Some(Callable::BuiltIn(operation)));
        }
        if let Some(function) = self.implementation(wanted, search)? {
            return Ok(Some(Callable::Function(self.instance(&function)?, Exit::Plain)));
        }
        let opposite = match &*wanted.name {
            "op!=" => Some(("op==", false)),
            "op>" => Some(("op<", true)),
            "op>=" => Some(("op<=", true)),
            _ => None,
        };
        if let Some((name, is_swapped)) = opposite.filter(|_| wanted.result == Type::BOOL) {
            let mut other = Requirement { name: name.into(), ..wanted.clone() };
            if is_swapped {
                other.parameters.reverse();
            }
            if let Some(function) = self.implementation(&other, search)? {
                let instance = self.instance(&function)?;
                let callable =
                    if is_swapped { Callable::Swapped(instance) } else { Callable::Function(instance, Exit::Negated) };
                return Ok(Some(callable));
            }
        }
        Ok(self.by_default(wanted).map(Callable::BuiltIn))
    }

    fn by_default(&self, wanted: &Requirement) -> Option<BuiltIn> {
        match wanted.parameters[..] {
            [from] => (&*wanted.name == "conv" && from == wanted.result).then_some(BuiltIn::Identity),
            [left, right] if wanted.result == Type::BOOL => {
                let op = binary_operator(wanted).filter(|op| op.is_comparison())?;
                if left.handle_target().is_some() {
                    return op.result(left, right).map(|_| BuiltIn::Binary(op, Primitive::U64, Primitive::U64));
                }
                let [field] = self.module.field_types(left).collect::<Vec<_>>()[..] else { return None };
                let field = field.as_primitive().filter(|_| left == right && op.result(field, field).is_some())?;
                Some(BuiltIn::CompareFields(op, left, field))
            }
            _ => None,
        }
    }

    fn implementation(&mut self, wanted: &Requirement, search: &mut Search) -> Step<Option<FunctionRef>> {
        for name in [wanted.name.to_string(), format!("{}!fallback", wanted.name)] {
            let mut matches = Vec::new();
            for offer in self.module.implementations.iter().filter(|offer| *offer.requirement == name) {
                let function = &self.module.functions[offer.function];
                let Some((type_arguments, distance)) = self.fit(function, wanted) else { continue };
                if self.meets_bounds(function, &type_arguments, search)? {
                    matches.push(Match {
                        reference: FunctionRef { id: offer.function, type_arguments },
                        function,
                        distance,
                    });
                }
            }
            let Some(nearest) = matches.iter().map(|it| it.distance).min() else { continue };
            matches.retain(|it| it.distance == nearest);
            let beats =
                |a: &Match<'_>, b: &Match<'_>| a.reference == b.reference || is_more_specific(a.function, b.function);
            let best = matches.iter().find(|candidate| matches.iter().all(|other| beats(candidate, other)));
            let tie = || Stop::Invalid(format!("several implementations match {} equally well", self.describe(wanted)));
            return best.map(|best| Some(best.reference.clone())).ok_or_else(tie);
        }
        Ok(None)
    }

    /// The type arguments with which the function has this signature, and its [`Match::distance`].
    fn fit(&mut self, function: &Function, wanted: &Requirement) -> Option<(Vec<Type>, usize)> {
        if function.parameters().len() != wanted.parameters.len() {
            return None;
        }
        let (mut bindings, mut distance) = (vec![None; function.generics.len()], 0);
        for (pattern, &ty) in function.parameters().zip(&wanted.parameters) {
            let class = self.classes.object_class(ty).filter(|_| ty.as_optional().is_none());
            let bases = class.into_iter().flat_map(|class| self.classes.lineage(class).skip(1));
            distance += iter::once(ty).chain(bases.map(Type::handle)).position(|ty| {
                let mut attempt = bindings.clone();
                unify(pattern, ty, &mut attempt).then(|| bindings = attempt).is_some()
            })?;
        }
        unify(function.result(), wanted.result, &mut bindings).then_some(())?;
        Some((bindings.into_iter().collect::<Option<_>>()?, distance))
    }

    fn meets_bounds(&mut self, function: &Function, arguments: &[Type], search: &mut Search) -> Step<bool> {
        for bound in &function.bounds {
            if !bound.constraint.admits(arguments[bound.parameter as usize], &self.types.layouts) {
                return Ok(false);
            }
            for requirement in &bound.requirements {
                if !self.is_met(&substitute(requirement, arguments), search)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// What lies too deep to look into is taken on trust.
    fn is_met(&mut self, wanted: &Requirement, search: &mut Search) -> Step<bool> {
        if search.depth == MAX_DEPTH {
            return Ok(true);
        }
        if search.steps == MAX_STEPS {
            return Err(Stop::Invalid(format!("the search for `{}` takes more than {MAX_STEPS} steps", wanted.name)));
        }
        search.steps += 1;
        search.depth += 1;
        let answer = self.try_meet(wanted, search)?;
        search.depth -= 1;
        Ok(answer.is_some())
    }

    fn describe(&self, wanted: &Requirement) -> String {
        let name = |&ty: &Type| self.module.short_type_name(ty).to_string();
        let parameters: Vec<_> = wanted.parameters.iter().map(name).collect();
        format!("`{}({}) -> {}`", wanted.name, parameters.join(", "), name(&wanted.result))
    }
}

pub fn substitute(requirement: &Requirement, arguments: &[Type]) -> Requirement {
    Requirement {
        name: requirement.name.clone(),
        parameters: requirement.parameters.iter().map(|ty| ty.substitute(arguments)).collect(),
        result: requirement.result.substitute(arguments),
    }
}

fn binary_operator(wanted: &Requirement) -> Option<BinaryOp> {
    BinaryOp::ALL.into_iter().find(|op| op.requirement() == &*wanted.name)
}

fn on_primitives(wanted: &Requirement) -> Option<BuiltIn> {
    let result = wanted.result.as_primitive()?;
    let first = wanted.parameters.first()?.as_primitive()?;
    let unary = |op: UnaryOp| (first == result && op.applies_to(wanted.result)).then_some(BuiltIn::Unary(op, first));
    let on_number = |operation| (first == result && first != Primitive::Bool).then_some(operation);
    match (&*wanted.name, &wanted.parameters[..]) {
        ("op+", [_]) => on_number(BuiltIn::Identity),
        ("op++" | "op++.postfix", [_]) => on_number(BuiltIn::Count(BinaryOp::Add, first)),
        ("op--" | "op--.postfix", [_]) => on_number(BuiltIn::Count(BinaryOp::Sub, first)),
        ("conv", [_]) => Some(BuiltIn::Cast(first, result)),
        ("op-", [_]) => unary(UnaryOp::Neg),
        ("op~" | "op!", [_]) => unary(UnaryOp::Not),
        (_, &[left, right]) => {
            let op = binary_operator(wanted).filter(|op| op.result(left, right) == Some(wanted.result))?;
            Some(BuiltIn::Binary(op, first, scalar_type(right)))
        }
        _ => None,
    }
}

/// Whether `other` fits every signature that `function` fits, and either more of them or without constraints.
fn is_more_specific(function: &Function, other: &Function) -> bool {
    let covers = |general: &Function, special: &Function| {
        let signature = |it: &Function| Type::function(&it.parameters().collect::<Vec<_>>(), it.result());
        unify(signature(general), signature(special), &mut vec![None; general.generics.len()])
    };
    let is_constrained = |it: &Function| it.bounds.iter().any(Bound::demands_anything);
    covers(other, function) && (!covers(function, other) || is_constrained(function) && !is_constrained(other))
}

/// Binds the type parameters of `pattern` so that it becomes `ty`, if that can be done.
fn unify(pattern: Type, ty: Type, bindings: &mut [Option<Type>]) -> bool {
    let has_same_form = match (pattern.kind(), ty.kind()) {
        (TypeKind::Parameter(index), _) => return *bindings[index as usize].get_or_insert(ty) == ty,
        (TypeKind::Pointer(a, _), TypeKind::Pointer(b, _)) => a == b,
        (TypeKind::InlineArray(_, a), TypeKind::InlineArray(_, b)) => a.factor == b.factor,
        (TypeKind::Struct(a, _), TypeKind::Struct(b, _)) => a == b,
        (TypeKind::Optional(_), TypeKind::Optional(_))
        | (TypeKind::Array(_), TypeKind::Array(_))
        | (TypeKind::Function(..), TypeKind::Function(..)) => true,
        _ => pattern == ty,
    };
    let (patterns, parts) = (|| pattern.kind().parts(), || ty.kind().parts());
    has_same_form
        && patterns().count() == parts().count()
        && patterns().zip(parts()).all(|(pattern, part)| unify(pattern, part, bindings))
}
