//! Finds what meets a [`Requirement`], in the order that its documentation gives.

use larva_ir::{
    BinaryOp, Bound, Call, Callee, Constant, Function, FunctionId, FunctionRef, Primitive, Requirement, Rvalue,
    StructKind, TerminatorKind, Type, TypeKind, UnaryOp,
};

use super::Searches;
use super::resolve::Site;
use crate::shapes::Types;

/// An implementation's own requirements are looked into this deep. Those below are checked when they are called.
const MAX_DEPTH: u32 = 8;

/// How many requirements the search for one may look into.
const MAX_STEPS: u32 = 10_000;

enum Answer {
    /// Of the arguments themselves.
    Operation(Operation),
    /// Of the only field of each.
    OnFields(BinaryOp),
    Call(FunctionRef),
    /// The opposite of what the function gives.
    Negated(FunctionRef),
    /// The function, with the arguments the other way round.
    Swapped(FunctionRef),
}

enum Operation {
    Same,
    Cast,
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// With 1 on the right.
    Step(BinaryOp, Primitive),
}

pub(super) fn meet(site: &mut Site<'_>, mut call: Call, wanted: &Requirement) -> Result<TerminatorKind, String> {
    let types = site.types;
    let Some(answer) = (Search { types, searches: site.searches, depth: 0, steps: 0 }).answer(wanted)? else {
        let parameters: Vec<_> = wanted.parameters.iter().map(|&ty| types.name(ty)).collect();
        let (name, result) = (&wanted.name, types.name(wanted.result));
        return Err(format!("nothing implements `{name}({}) -> {result}`", parameters.join(", ")));
    };
    let argument = |index: usize| call.arguments[index].clone();
    let rvalue = match answer {
        Answer::Operation(Operation::Same) => Rvalue::Use(argument(0)),
        Answer::Operation(Operation::Cast) => Rvalue::Cast(argument(0), wanted.result),
        Answer::Operation(Operation::Unary(op)) => Rvalue::Unary(op, argument(0)),
        Answer::Operation(Operation::Binary(op)) => Rvalue::Binary(op, argument(0), argument(1)),
        Answer::Operation(Operation::Step(op, ty)) => {
            let one =
                Constant::number(ty, larva_numbers::convert(Primitive::U8.kind(), ty.kind(), larva_numbers::Bits::ONE));
            Rvalue::Binary(op, argument(0), one.into())
        }
        Answer::OnFields(op) => {
            let [left, right] = [0, 1].map(|index| site.place(argument(index), wanted.parameters[0]).field(0).into());
            Rvalue::Binary(op, left, right)
        }
        Answer::Call(function) => return Ok(call_implementation(site, call, function, &wanted.parameters)),
        Answer::Negated(function) => {
            let is_equal = site.local(Type::BOOL);
            let destination = std::mem::replace(&mut call.destination, is_equal.into());
            site.assign_afterwards(destination, Rvalue::Unary(UnaryOp::Not, is_equal.into()));
            return Ok(call_implementation(site, call, function, &wanted.parameters));
        }
        Answer::Swapped(function) => {
            call.arguments.reverse();
            return Ok(call_implementation(site, call, function, &reversed(&wanted.parameters)));
        }
    };
    Ok(site.replace_call(call, rvalue))
}

fn reversed(types: &[Type]) -> Vec<Type> {
    types.iter().rev().copied().collect()
}

fn binary_op(name: &str) -> Option<BinaryOp> {
    BinaryOp::ALL.into_iter().find(|op| op.requirement() == name)
}

fn built_in(wanted: &Requirement) -> Option<Operation> {
    let (name, result) = (&*wanted.name, wanted.result);
    let number = result.as_primitive().filter(|&it| it != Primitive::Bool);
    let unary = |op: UnaryOp| op.applies_to(result).then_some(Operation::Unary(op));
    match (name, wanted.parameters.as_slice()) {
        ("conv", &[from]) if from == result => Some(Operation::Same),
        ("conv", &[from]) => from.as_primitive().and(result.as_primitive()).map(|_| Operation::Cast),
        (_, &[ty]) if ty == result => match name {
            "op+" => number.map(|_| Operation::Same),
            "op-" => unary(UnaryOp::Neg),
            "op~" | "op!" => unary(UnaryOp::Not),
            "op++" | "op++.postfix" => number.map(|it| Operation::Step(BinaryOp::Add, it)),
            "op--" | "op--.postfix" => number.map(|it| Operation::Step(BinaryOp::Sub, it)),
            _ => None,
        },
        (_, &[left, right]) => {
            binary_op(name).filter(|op| op.result(left, right) == Some(result)).map(Operation::Binary)
        }
        _ => None,
    }
}

fn comparison_of_only_fields(types: &Types<'_>, wanted: &Requirement) -> Option<BinaryOp> {
    let op = binary_op(&wanted.name).filter(|op| op.is_comparison())?;
    let &[ty, other] = wanted.parameters.as_slice() else { return None };
    let mut fields = types.module.field_types(ty);
    let field = fields.next().filter(|field| field.as_primitive().is_some() && fields.next().is_none())?;
    let is_value = types.hierarchy.kind(ty) == Some(&StructKind::Value);
    (ty == other && is_value && op.result(field, field)? == wanted.result).then_some(op)
}

fn call_implementation(site: &mut Site<'_>, mut call: Call, function: FunctionRef, given: &[Type]) -> TerminatorKind {
    let declared = site.types.module.functions[function.id].parameters();
    for ((argument, &given), declared) in call.arguments.iter_mut().zip(given).zip(declared) {
        let declared = declared.substitute(&function.type_arguments);
        if declared != given {
            *argument = site.temporary(declared, Rvalue::HandleCast(argument.clone(), declared)).into();
        }
    }
    call.callee = Callee::Direct(function);
    TerminatorKind::Call(Box::new(call))
}

struct Search<'a> {
    types: &'a Types<'a>,
    searches: &'a mut Searches,
    depth: u32,
    steps: u32,
}

impl Search<'_> {
    fn answer(&mut self, wanted: &Requirement) -> Result<Option<Answer>, String> {
        let operation = built_in(wanted).map(Answer::Operation);
        if operation.is_some() && wanted.parameters.iter().all(|ty| ty.as_primitive().is_some()) {
            return Ok(operation);
        } else if let Some(function) = self.implementation(wanted)? {
            return Ok(Some(Answer::Call(function)));
        }
        let mut related = |name: &str, parameters: Vec<Type>| {
            self.implementation(&Requirement { name: name.into(), parameters, result: Type::BOOL })
        };
        let derived = match &*wanted.name {
            _ if wanted.result != Type::BOOL => None,
            "op!=" => related("op==", wanted.parameters.clone())?.map(Answer::Negated),
            "op>" => related("op<", reversed(&wanted.parameters))?.map(Answer::Swapped),
            "op>=" => related("op<=", reversed(&wanted.parameters))?.map(Answer::Swapped),
            _ => None,
        };
        Ok(derived.or(operation).or_else(|| comparison_of_only_fields(self.types, wanted).map(Answer::OnFields)))
    }

    fn implementation(&mut self, wanted: &Requirement) -> Result<Option<FunctionRef>, String> {
        let found = self.most_specific(wanted)?;
        self.searches.insert(wanted.clone(), found.clone());
        Ok(found)
    }

    fn most_specific(&mut self, wanted: &Requirement) -> Result<Option<FunctionRef>, String> {
        let (types, functions) = (self.types, &self.types.module.functions);
        for name in [&*wanted.name, &format!("{}!fallback", wanted.name)] {
            let offers = types.module.implementations.iter().filter(|offer| &*offer.requirement == name);
            let mut matches = Vec::new();
            for (steps, function) in offers.filter_map(|offer| attempt(types, offer.function, wanted)) {
                matches.extend(self.has_what_it_requires(&function)?.then_some((steps, function)));
            }
            let Some(fewest_steps) = matches.iter().map(|(steps, _)| *steps).min() else { continue };
            matches.retain(|(steps, _)| *steps == fewest_steps);
            let beats = |a: FunctionId, b| {
                a == b || is_instance_of(&functions[a], &functions[b]) && !is_instance_of(&functions[b], &functions[a])
            };
            return match matches.iter().find(|(_, best)| matches.iter().all(|(_, other)| beats(best.id, other.id))) {
                Some((_, best)) => Ok(Some(best.clone())),
                None => {
                    let names: Vec<_> = matches.iter().map(|(_, it)| &*functions[it.id].name).collect();
                    Err(format!("`{name}` is ambiguous: `{}` meet it equally well", names.join("` and `")))
                }
            };
        }
        Ok(None)
    }

    fn has_what_it_requires(&mut self, function: &FunctionRef) -> Result<bool, String> {
        if self.depth == MAX_DEPTH {
            return Ok(true);
        }
        let applied = |ty: &Type| ty.substitute(&function.type_arguments);
        for required in self.types.module.functions[function.id].bounds.iter().flat_map(|bound| &bound.requirements) {
            self.steps += 1;
            if self.steps > MAX_STEPS {
                return Err(format!("the search for `{}` takes more than {MAX_STEPS} steps", required.name));
            }
            let (parameters, result) = (required.parameters.iter().map(applied).collect(), applied(&required.result));
            self.depth += 1;
            let answer = self.answer(&Requirement { name: required.name.clone(), parameters, result });
            self.depth -= 1;
            if answer?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The instance that meets the requirement, and how many steps to a base its arguments take.
fn attempt(types: &Types<'_>, id: FunctionId, wanted: &Requirement) -> Option<(usize, FunctionRef)> {
    let function = &types.module.functions[id];
    let mut bound = vec![None; function.generics.len()];
    if function.parameters().len() != wanted.parameters.len() || !unify(function.result(), wanted.result, &mut bound) {
        return None;
    }
    let pairs = function.parameters().zip(&wanted.parameters);
    let steps = pairs.map(|(pattern, &ty)| steps_to_accept(types, pattern, ty, &mut bound)).sum::<Option<_>>()?;
    let type_arguments: Vec<_> = bound.into_iter().collect::<Option<_>>()?;
    let is_unmet = types.module.unmet_bound(&types.layouts, "", &function.bounds, &type_arguments).is_some();
    (!is_unmet).then_some((steps, FunctionRef { id, type_arguments }))
}

/// Whether `general` takes every signature that `special` does. Of two alike, one with constraints takes fewer.
fn is_instance_of(special: &Function, general: &Function) -> bool {
    let signature = |it: &Function| Type::function(&it.parameters().collect::<Vec<_>>(), it.result());
    let covers = |a: &Function, b: &Function| unify(signature(a), signature(b), &mut vec![None; a.generics.len()]);
    let is_constrained = |it: &Function| it.bounds.iter().any(Bound::demands_anything);
    covers(general, special) && !(covers(special, general) && is_constrained(general) && !is_constrained(special))
}

/// Unifies a parameter with an argument's type or with the nearest of its bases.
fn steps_to_accept(types: &Types<'_>, pattern: Type, ty: Type, bound: &mut Vec<Option<Type>>) -> Option<usize> {
    let class = types.hierarchy.object_target(ty).filter(|_| ty.as_optional().is_none());
    let bases = class.into_iter().flat_map(|class| types.hierarchy.lineage(class).skip(1)).map(Type::handle);
    std::iter::once(ty).chain(bases).position(|candidate| {
        let mut attempt = bound.clone();
        let matches = unify(pattern, candidate, &mut attempt);
        if matches {
            *bound = attempt;
        }
        matches
    })
}

fn unify(pattern: Type, ty: Type, bound: &mut [Option<Type>]) -> bool {
    let has_same_head = match (pattern.kind(), ty.kind()) {
        _ if !pattern.is_generic() => return pattern == ty,
        (TypeKind::Parameter(index), _) => return *bound[index as usize].get_or_insert(ty) == ty,
        (TypeKind::Pointer(a, _), TypeKind::Pointer(b, _)) => a == b,
        (TypeKind::Function(a, _), TypeKind::Function(b, _)) => a.len() == b.len(),
        (TypeKind::Struct(a, _), TypeKind::Struct(b, _)) => a == b,
        (TypeKind::InlineArray(_, a), TypeKind::InlineArray(_, b)) => {
            a.factor == b.factor && a.size_of.is_some() == b.size_of.is_some()
        }
        (TypeKind::Optional(_), TypeKind::Optional(_)) | (TypeKind::Array(_), TypeKind::Array(_)) => true,
        _ => false,
    };
    has_same_head && pattern.kind().parts().zip(ty.kind().parts()).all(|(pattern, ty)| unify(pattern, ty, bound))
}
