//! Finds what meets a [`Requirement`], in the order that its documentation gives.

use larva_ir::{
    BinaryOp, Call, Callee, FunctionRef, Operand, Requirement, Rvalue, StructKind, TerminatorKind, Type, TypeKind,
    UnaryOp,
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
    if let Some(function) = implementation(types, wanted) {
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
        && let Some(function) = implementation(types, &related)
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

fn implementation(types: &Types<'_>, wanted: &Requirement) -> Option<FunctionRef> {
    let mut offers = types.module.implementations.iter().filter(|offer| offer.requirement == wanted.name);
    offers.find_map(|offer| {
        let function = &types.module.functions[offer.function];
        let mut bound = vec![None; function.generics.len()];
        let matches = function.parameters().len() == wanted.parameters.len()
            && unify(function.result(), wanted.result, &mut bound)
            && function
                .parameters()
                .zip(&wanted.parameters)
                .all(|(pattern, &ty)| accepts(types, pattern, ty, &mut bound));
        let type_arguments = bound.into_iter().collect::<Option<_>>().filter(|_| matches)?;
        Some(FunctionRef { id: offer.function, type_arguments })
    })
}

/// Unifies a parameter with an argument's type or with one of its bases.
fn accepts(types: &Types<'_>, pattern: Type, ty: Type, bound: &mut Vec<Option<Type>>) -> bool {
    let class = types.hierarchy.object_target(ty).filter(|_| ty.as_optional().is_none());
    let bases = class.into_iter().flat_map(|class| types.hierarchy.lineage(class).skip(1)).map(Type::handle);
    std::iter::once(ty).chain(bases).any(|candidate| {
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
        (TypeKind::Struct(a, _), TypeKind::Struct(b, _)) => a == b,
        (TypeKind::InlineArray(_, a), TypeKind::InlineArray(_, b)) => {
            a.factor == b.factor && a.size_of.is_some() == b.size_of.is_some()
        }
        (TypeKind::Optional(_), TypeKind::Optional(_)) | (TypeKind::Array(_), TypeKind::Array(_)) => true,
        _ => false,
    };
    has_same_head && pattern.kind().parts().zip(ty.kind().parts()).all(|(pattern, ty)| unify(pattern, ty, bound))
}
