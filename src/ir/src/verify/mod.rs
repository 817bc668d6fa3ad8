//! Checks a module, so that what follows may trust it.
//!
//! It checks every index, the form of every type, the class hierarchy, method tables against their slots, and the type
//! of every place, operand, rvalue, call and handler. What depends on a type argument is checked when the lowering
//! verifies each instance and lays out its types. That a borrow is used only while its target lives is left to [`check_borrows`].

mod body;
mod classes;
mod error;
mod items;
mod loans;
mod moves;
mod ownership;
mod rvalue;

use self::ownership::Subject;
use crate::LocalId;
use std::fmt::Display;

pub use error::VerifyError;
use error::{Checked, Fault};
pub(crate) use error::{Item, Part};

use crate::names::Style;
use crate::{Bound, Function, FunctionId, FunctionRef, Hierarchy, Layouts, MethodRef, Module, Name, Type, TypeKind};

pub fn verify(module: &Module) -> Result<(), Vec<VerifyError>> {
    let verifier = Verifier::new(module);
    // Each step relies on those before it.
    let steps: [fn(&Verifier<'_>) -> Vec<VerifyError>; 5] = [
        |verifier| items::declarations(verifier, None),
        classes::structure,
        |verifier| items::declarations(verifier, Some(&verifier.layouts)),
        items::relations,
        |verifier| {
            let has_boxes = verifier.module.has_boxes();
            let check = |(id, function)| {
                let checked = verifier.body(Item::Function(id), function);
                checked
                    .and_then(|()| if has_boxes { verifier.moves(Item::Function(id), function) } else { Ok(()) })
                    .err()
            };
            verifier.module.functions.iter().filter_map(check).collect()
        },
    ];
    steps.iter().map(|step| step(&verifier)).find(|errors| !errors.is_empty()).map_or(Ok(()), Err)
}

/// The borrow checker, for a verified module. It is told which locals were declared without `mut`.
pub fn check_borrows(module: &Module, is_immutable: &dyn Fn(FunctionId, LocalId) -> bool) -> Vec<VerifyError> {
    let (verifier, mut errors) = (Verifier::new(module), Vec::new());
    for (id, function) in module.functions.iter().filter(|(_, function)| !function.blocks.is_empty()) {
        let subject = Subject::new(&verifier, function);
        let mut findings = moves::check(&subject, Some(&|local| is_immutable(id, local)));
        findings.extend(loans::check(&subject));
        findings.sort_by_key(|&(at, _)| at);
        findings.dedup_by_key(|(at, fault)| (*at, fault.kind));
        errors.extend(
            findings.into_iter().map(|((block, index), it)| {
                it.in_function(Item::Function(id), function, Part::Statement(block, index))
            }),
        );
    }
    errors
}

/// Checks functions against a module whose other items are verified.
pub struct Verifier<'m> {
    module: &'m Module,
    hierarchy: Hierarchy<'m>,
    layouts: Layouts<'m>,
}

impl<'m> Verifier<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, hierarchy: Hierarchy::new(module), layouts: Layouts::new(module) }
    }

    /// The function need not be one of the module's: it may be an instance of one.
    pub fn function(&self, function: &Function) -> Result<(), VerifyError> {
        self.body(Item::Instance, function)
    }

    /// Checks that an instance whose calls are resolved copies no `box`, and uses none that it has given up.
    pub fn owners(&self, instance: &Function) -> Result<(), VerifyError> {
        self.moves(Item::Instance, instance)
    }

    fn moves(&self, item: Item, function: &Function) -> Result<(), VerifyError> {
        let first = moves::check(&Subject::new(self, function), None).into_iter().min_by_key(|&(at, _)| at);
        first.map_or(Ok(()), |((block, index), fault)| {
            Err(fault.in_function(item, function, Part::Statement(block, index)))
        })
    }

    fn body(&self, item: Item, function: &Function) -> Result<(), VerifyError> {
        body::check(self.scope(&function.generics), item, function)
    }

    fn scope<'a>(&'a self, generics: &'a [Name]) -> Scope<'a> {
        Scope { module: self.module, hierarchy: &self.hierarchy, generics, layouts: Some(&self.layouts) }
    }
}

/// A [`Fault`] of this kind, with a formatted message.
macro_rules! fault {
    ($kind:ident, $($message:tt)*) => { $crate::verify::Fault { kind: stringify!($kind), message: format!($($message)*) } };
}

/// Returns a [`Fault`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($fault:tt)*) => {
        match $condition {
            true => {}
            false => return Err($crate::verify::fault!($($fault)*)),
        }
    };
}

use {fault, require};

/// Types larger than this are refused, which bounds every recursion over one.
pub(crate) const MAX_TYPE_NODES: u32 = 4096;

/// How deeply the readers follow types and constraints. No valid type is deeper.
pub(crate) const MAX_NESTING: u32 = MAX_TYPE_NODES;

pub(crate) const MAX_TYPE_PARAMETERS: usize = 1024;

/// Symbols, traces and debug information end a name at a zero byte.
fn check_names<'n>(names: impl IntoIterator<Item = &'n Name>) -> Checked {
    let bad = names.into_iter().find(|name| name.contains('\0'));
    bad.map_or(Ok(()), |name| Err(fault!(LinkageViolation, "the name {name:?} holds a zero byte")))
}

/// The module, seen from inside an item with these type parameters.
#[derive(Clone, Copy)]
struct Scope<'a> {
    module: &'a Module,
    hierarchy: &'a Hierarchy<'a>,
    generics: &'a [Name],
    /// Absent until the structs are verified. Then sizes and constraints can be checked too.
    layouts: Option<&'a Layouts<'a>>,
}

struct Signature {
    parameters: Vec<Type>,
    result: Type,
}

impl<'a> Scope<'a> {
    fn name(self, ty: Type) -> impl Display + 'a {
        self.module.type_name(ty, Style::Text(self.generics))
    }

    fn expect(self, found: Type, expected: Type) -> Checked {
        require!(found == expected, TypeMismatch, "expected `{}`, found `{}`", self.name(expected), self.name(found));
        Ok(())
    }

    /// Checks a type that may be unsized.
    fn well_formed(self, ty: Type) -> Checked {
        require!(ty.node_count() <= MAX_TYPE_NODES, LimitExceeded, "a type has more than {MAX_TYPE_NODES} parts");
        match ty.kind() {
            TypeKind::Pointer(_, target) => return self.well_formed(target),
            TypeKind::Parameter(index) => {
                require!(
                    (index as usize) < self.generics.len(),
                    UnknownGenericParameter,
                    "there is no `T{index}` here"
                );
            }
            TypeKind::Struct(id, arguments) => {
                let item =
                    self.module.structs.get(id).ok_or_else(|| fault!(UnknownItem, "there is no struct#{}", id.0))?;
                return self.type_arguments(&item.name, &item.generics, &item.bounds, arguments);
            }
            _ => {}
        }
        ty.kind().parts().try_for_each(|part| self.sized(part))
    }

    /// Checks a type that values can have.
    fn sized(self, ty: Type) -> Checked {
        self.well_formed(ty)?;
        self.has_values(ty)
    }

    fn has_values(self, ty: Type) -> Checked {
        let is_sized = !self.is_sequence(ty) && (self.layouts.is_none() || !self.hierarchy.is_object(ty));
        require!(is_sized, TypeMismatch, "`{}` exists only behind a pointer", self.name(ty));
        Ok(())
    }

    /// For where a value is copied without a move.
    fn unowned(self, ty: Type, what: &str) -> Checked {
        let layout = self
            .layouts
            .filter(|_| !ty.is_generic() && ty.as_primitive().is_none())
            .and_then(|layouts| layouts.of(ty).ok());
        require!(
            layout.is_none_or(|it| !it.has_boxes),
            OperationNotAllowed,
            "{what} would copy the `box` in `{}`",
            self.name(ty)
        );
        Ok(())
    }

    /// Whether it is a `[T]` or ends in one. The struct's fields need not be verified yet.
    fn is_sequence(self, ty: Type) -> bool {
        let last_field = ty.as_struct().and_then(|(id, _)| self.module.structs[id].fields.last());
        matches!(last_field.map_or(ty, |field| field.ty).kind(), TypeKind::Array(_))
    }

    fn type_arguments(self, item: &str, generics: &[Name], bounds: &[Bound], arguments: &[Type]) -> Checked {
        let (wanted, given) = (generics.len(), arguments.len());
        require!(wanted == given, TypeArgumentCount, "`{item}` takes {wanted} type arguments, not {given}");
        arguments.iter().try_for_each(|&ty| self.sized(ty))?;
        let unmet = self.layouts.and_then(|layouts| self.module.unmet_bound(layouts, item, bounds, arguments));
        unmet.map_or(Ok(()), |why| Err(fault!(UnsatisfiedConstraint, "{why}")))
    }

    fn class(self, ty: Type) -> Checked {
        self.well_formed(ty)?;
        require!(self.hierarchy.is_class(ty), TypeMismatch, "`{}` is not a class", self.name(ty));
        Ok(())
    }

    fn known_function(self, id: FunctionId) -> Checked<&'a Function> {
        self.module.functions.get(id).ok_or_else(|| fault!(UnknownItem, "there is no fn#{}", id.0))
    }

    fn function_signature(self, function: &FunctionRef) -> Checked<Signature> {
        let FunctionRef { id, type_arguments } = function;
        let callee = self.known_function(*id)?;
        self.type_arguments(&callee.name, &callee.generics, &callee.bounds, type_arguments)?;
        let parameters = callee.parameters().map(|ty| ty.substitute(type_arguments)).collect();
        Ok(Signature { parameters, result: callee.result().substitute(type_arguments) })
    }

    /// The signature without the receiver, and whether the slot is static.
    fn slot_signature(self, method: MethodRef) -> Checked<(Signature, bool)> {
        self.well_formed(method.owner)?;
        let slot = self.hierarchy.slots(method.owner).get(method.slot as usize);
        let (Some(slot), Some((_, arguments))) = (slot, method.owner.as_struct()) else {
            return Err(fault!(UnknownItem, "`{}` has no slot {}", self.name(method.owner), method.slot));
        };
        let parameters = slot.parameters.iter().map(|ty| ty.substitute(arguments)).collect();
        Ok((Signature { parameters, result: slot.result.substitute(arguments) }, slot.is_static))
    }

    fn expect_all(self, found: &[Type], expected: &[Type]) -> Checked {
        let (given, wanted) = (found.len(), expected.len());
        require!(given == wanted, TypeMismatch, "expected {wanted} arguments, found {given}");
        found.iter().zip(expected).try_for_each(|(&found, &expected)| self.expect(found, expected))
    }

    fn expect_subtype(self, ty: Type, supertype: Type) -> Checked {
        let holds = self.hierarchy.is_subtype(ty, supertype);
        require!(holds, TypeMismatch, "`{}` is not a `{}`", self.name(ty), self.name(supertype));
        Ok(())
    }

    /// Checks that a value of this type is an `owner`. A type parameter is checked when it is known.
    fn expect_conforming(self, ty: Type, owner: Type) -> Checked {
        match ty.as_optional().unwrap_or(ty).kind() {
            TypeKind::Parameter(_) => Ok(()),
            _ => {
                let class = ty
                    .handle_target()
                    .filter(|&target| self.hierarchy.is_class(target) && self.hierarchy.is_subtype(target, owner));
                self.expect_subtype(
                    class.or(self.hierarchy.object_target(ty)).or(ty.as_optional()).unwrap_or(ty),
                    owner,
                )
            }
        }
    }
}
