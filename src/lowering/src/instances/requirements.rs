//! Finds what meets a [`Requirement`], in the order that its documentation gives.

use larva_ir::{
    BinaryOp, Call, Callee, Constraint, Function, FunctionId, FunctionRef, Operand, Requirement, Rvalue, StructKind,
    TerminatorKind, Type, TypeKind, UnaryOp,
};

use super::resolve::Site;
use crate::shapes::Types;

pub(super) fn meet(site: &mut Site<'_>, mut call: Call, wanted: &Requirement) -> Result<TerminatorKind, String> {
    let types = site.types;
    if wanted.parameters.iter().chain([&wanted.result]).all(|ty| ty.as_primitive().is_some())
        && let Some(rvalue) = built_in(wanted, &call.arguments)
    {
        return Ok(site.replace_call(call, rvalue));
    }
    if let Some(function) = implementation(types, wanted)? {
        return Ok(call_implementation(site, call, function, wanted));
    }
    let mut related = wanted.clone();
    (related.name, related.parameters) = match &*wanted.name {
        "op!=" => ("op==".into(), related.parameters),
        "op>" => ("op<".into(), related.parameters.into_iter().rev().collect()),
        "op>=" => ("op<=".into(), related.parameters.into_iter().rev().collect()),
        _ => (related.name, related.parameters),
    };
    if related.name != wanted.name
        && wanted.result == Type::BOOL
        && let Some(function) = implementation(types, &related)?
    {
        if &*related.name == "op==" {
            let is_equal = site.local(Type::BOOL);
            let destination = std::mem::replace(&mut call.destination, is_equal.into());
            site.assign_afterwards(destination, Rvalue::Unary(UnaryOp::Not, is_equal.into()));
        } else {
            call.arguments.reverse();
        }
        return Ok(call_implementation(site, call, function, &related));
    }
    match built_in(wanted, &call.arguments).or_else(|| compare_only_fields(site, wanted, &call.arguments)) {
        Some(rvalue) => Ok(site.replace_call(call, rvalue)),
        None => {
            let parameters: Vec<_> = wanted.parameters.iter().map(|&ty| types.name(ty)).collect();
            Err(format!(
                "nothing implements `{}({}) -> {}`",
                wanted.name,
                parameters.join(", "),
                types.name(wanted.result)
            ))
        }
    }
}

fn binary_op(name: &str) -> Option<BinaryOp> {
    BinaryOp::ALL.into_iter().find(|op| op.requirement() == name)
}

fn built_in(wanted: &Requirement, arguments: &[Operand]) -> Option<Rvalue> {
    let result = wanted.result;
    match (&*wanted.name, wanted.parameters.as_slice(), arguments) {
        ("conv", &[from], [value]) if from == result => Some(Rvalue::Use(value.clone())),
        ("conv", &[from], [value]) => {
            from.as_primitive().and(result.as_primitive()).map(|_| Rvalue::Cast(value.clone(), result))
        }
        (name @ ("op-" | "op~" | "op!"), &[ty], [value]) => {
            let op = if name == "op-" { UnaryOp::Neg } else { UnaryOp::Not };
            (ty == result && op.applies_to(ty)).then(|| Rvalue::Unary(op, value.clone()))
        }
        (name, &[left_type, right_type], [left, right]) => binary_op(name)
            .filter(|op| op.result(left_type, right_type) == Some(result))
            .map(|op| Rvalue::Binary(op, left.clone(), right.clone())),
        _ => None,
    }
}

fn compare_only_fields(site: &mut Site<'_>, wanted: &Requirement, arguments: &[Operand]) -> Option<Rvalue> {
    let op = binary_op(&wanted.name).filter(|op| op.is_comparison())?;
    let (&[ty, other], [left, right]) = (wanted.parameters.as_slice(), arguments) else { return None };
    let mut fields = site.types.module.field_types(ty);
    let field = fields.next().filter(|field| field.as_primitive().is_some() && fields.next().is_none())?;
    if ty != other
        || site.types.hierarchy.kind(ty) != Some(&StructKind::Value)
        || op.result(field, field)? != wanted.result
    {
        return None;
    }
    let [left, right] = [left, right].map(|operand| site.place(operand.clone(), ty).field(0).into());
    Some(Rvalue::Binary(op, left, right))
}

fn call_implementation(
    site: &mut Site<'_>,
    mut call: Call,
    function: FunctionRef,
    wanted: &Requirement,
) -> TerminatorKind {
    let declared = site.types.module.functions[function.id].parameters();
    for ((argument, &given), declared) in call.arguments.iter_mut().zip(&wanted.parameters).zip(declared) {
        let declared = declared.substitute(&function.type_arguments);
        if declared != given {
            *argument = site.temporary(declared, Rvalue::HandleCast(argument.clone(), declared)).into();
        }
    }
    call.callee = Callee::Direct(function);
    TerminatorKind::Call(Box::new(call))
}

fn implementation(types: &Types<'_>, wanted: &Requirement) -> Result<Option<FunctionRef>, String> {
    let functions = &types.module.functions;
    for name in [&*wanted.name, &format!("{}!fallback", wanted.name)] {
        let offers = types.module.implementations.iter().filter(|offer| &*offer.requirement == name);
        let mut matches: Vec<_> = offers.filter_map(|offer| attempt(types, offer.function, wanted)).collect();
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
    let is_constrained = |it: &Function| it.bounds.iter().any(|bound| bound.constraint != Constraint::Any);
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
