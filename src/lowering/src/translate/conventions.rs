//! How C passes arguments and results on each target.
//!
//! A tier knows only scalars, which it puts in the next free register of their class or else on the stack. So a value is cut
//! into pieces, what goes on the stack is laid out here and passed as words, and all are put in the order that makes each land
//! where C expects it.

use std::sync::Arc;

use larva_abi::WORD;
use larva_abi::target::Convention;
use larva_ir::{Elements, StructKind, Type};

use super::Translated;
use crate::Refusal;
use crate::low::ValueType;
use crate::shapes::{Shape, Types, primitive_type};

const FLOAT_REGISTERS: usize = 8;
const MAX_BYTES_IN_REGISTERS: u32 = 16;
/// On Arm, so many floats of one type travel in a register each.
const MAX_FLOAT_MEMBERS: usize = 4;

/// Each word of a value on the stack is an argument of its own, and the tiers are slow with very many.
const MAX_VALUE_BYTES: u32 = 4096;

/// An offset into a value, and what is loaded from there.
type Piece = (u32, ValueType);

/// A type as C sees it.
pub(super) struct CType {
    pub(super) shape: Arc<Shape>,
    pub(super) form: Form,
}

pub(super) enum Form {
    /// In these registers, if there are enough. A scalar is one piece of its own type, and unit is none.
    Pieces(Vec<Piece>),
    /// An argument goes on the stack, and a result to an address that the caller gives.
    Memory,
    /// Likewise, but what an argument passes is the address of a copy.
    Reference,
}

pub(super) struct Signature {
    pub(super) arguments: Vec<CType>,
    pub(super) result: CType,
    /// What a tier is to pass.
    pub(super) parameters: Vec<(Parameter, ValueType)>,
    /// The arguments that lie on the stack, each with its offset.
    pub(super) stacked: Vec<(usize, u32)>,
    pub(super) stack_bytes: u32,
    /// The address of a result has a register of its own. Otherwise the callee also returns it.
    pub(super) has_result_register: bool,
    /// A scalar on the stack takes only its own size.
    pub(super) is_packed: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Parameter {
    ResultAddress,
    /// A scalar, or the address of a [`Form::Reference`].
    Whole(usize),
    Piece {
        argument: usize,
        offset: u32,
    },
    /// The word at this offset of what lies on the stack.
    Stack(u32),
    /// It uses up a register, so that later words go on the stack.
    Filler,
}

impl CType {
    fn of(types: &Types<'_>, ty: Type) -> Translated<Self> {
        let shape = types.shape(ty)?;
        let bytes = shape.layout.size;
        if ty.crosses_to_c() {
            return Ok(Self {
                form: Form::Pieces(shape.parts.iter().flatten().map(|part| (0, part.ty)).collect()),
                shape,
            });
        } else if bytes > MAX_VALUE_BYTES {
            let name = types.name(ty);
            return Err(Refusal(format!("`{name}` is over {MAX_VALUE_BYTES} bytes: pass its address to C")));
        }
        let mut members = Vec::new();
        add_members(types, ty, 0, &mut members)
            .map_err(|why| Refusal(format!("`{}` cannot cross to C: {}", types.name(ty), why.0)))?;
        let words = (0..bytes).step_by(WORD as usize);
        let is_one_float_type = members.iter().all(|&(_, ty)| is_float(ty) && ty == members[0].1);
        let form = match types.target.convention {
            Convention::SystemV if bytes > MAX_BYTES_IN_REGISTERS => Form::Memory,
            Convention::SystemV => {
                // A word that holds anything but floats travels as an integer.
                let has_integer = |word| members.iter().any(|&(at, ty)| at / WORD == word / WORD && !is_float(ty));
                Form::Pieces(
                    words.map(|at| (at, if has_integer(at) { ValueType::I64 } else { ValueType::F64 })).collect(),
                )
            }
            Convention::Windows if !matches!(bytes, 1 | 2 | 4 | 8) => Form::Reference,
            Convention::Arm | Convention::AppleArm if is_one_float_type && members.len() <= MAX_FLOAT_MEMBERS => {
                Form::Pieces(members)
            }
            _ if bytes > MAX_BYTES_IN_REGISTERS => Form::Reference,
            _ => Form::Pieces(words.map(|at| (at, ValueType::I64)).collect()),
        };
        Ok(Self { shape, form })
    }

    pub(super) fn is_value(&self) -> bool {
        !self.shape.ty.crosses_to_c()
    }

    /// None for a result that comes back in memory.
    pub(super) fn pieces(&self) -> &[Piece] {
        if let Form::Pieces(pieces) = &self.form { pieces } else { &[] }
    }

    pub(super) fn is_in_memory(&self) -> bool {
        !matches!(self.form, Form::Pieces(_))
    }

    /// The type of the one scalar that stands for an argument, unless its contents are passed.
    pub(super) fn whole(&self) -> Option<ValueType> {
        match self.form {
            Form::Reference => Some(ValueType::Address),
            _ => self.pieces().first().filter(|_| !self.is_value()).map(|&(_, ty)| ty),
        }
    }

    /// Those of an argument that goes in registers.
    fn parameters(&self, argument: usize) -> Vec<(Parameter, ValueType)> {
        let pieces = || self.pieces().iter().map(|&(offset, ty)| (Parameter::Piece { argument, offset }, ty)).collect();
        self.whole().map_or_else(pieces, |ty| vec![(Parameter::Whole(argument), ty)])
    }

    /// The size and the alignment of an argument on the stack.
    fn room(&self, is_packed: bool) -> (u32, u32) {
        let bytes = self.whole().map_or(self.shape.layout.size, |ty| ty.scalar().bytes());
        match self.pieces() {
            &[(_, ty), ..] if is_packed && (is_float(ty) || !self.is_value()) => (bytes, ty.scalar().bytes()),
            _ => (bytes.next_multiple_of(WORD), WORD),
        }
    }
}

fn is_float(ty: ValueType) -> bool {
    ty.scalar().is_float()
}

fn add_members(types: &Types<'_>, ty: Type, offset: u32, members: &mut Vec<Piece>) -> Translated {
    let layout = types.layouts.of(ty)?;
    match layout.elements {
        _ if layout.size == 0 => Err(Refusal(format!("C has no empty type such as `{}`", types.name(ty)))),
        _ if ty.crosses_to_c() => {
            members.push((offset, ty.as_primitive().map_or(ValueType::Address, primitive_type)));
            Ok(())
        }
        Some(Elements::Inline { ty, stride, count }) => {
            (0..count).try_for_each(|index| add_members(types, ty, offset + index * stride, members))
        }
        None if types.hierarchy.kind(ty) == Some(&StructKind::Value) => {
            let mut fields = types.module.field_types(ty).zip(&layout.offsets);
            fields.try_for_each(|(field, at)| add_members(types, field, offset + at, members))
        }
        _ if ty.as_pointer().is_some() => Err(Refusal("it holds a pointer that is not raw".into())),
        _ => Err(Refusal(format!("C has no type like `{}`", types.name(ty)))),
    }
}

impl Signature {
    pub(super) fn of(types: &Types<'_>, parameters: &[Type], result: Type) -> Translated<Self> {
        let arguments: Vec<_> = parameters.iter().map(|&ty| CType::of(types, ty)).collect::<Translated<_>>()?;
        let (result, convention) = (CType::of(types, result)?, types.target.convention);
        let is_arm = matches!(convention, Convention::Arm | Convention::AppleArm);
        let mut signature = Self {
            parameters: Vec::from_iter(result.is_in_memory().then_some((Parameter::ResultAddress, ValueType::Address))),
            stacked: Vec::new(),
            stack_bytes: 0,
            has_result_register: is_arm && result.is_in_memory(),
            is_packed: convention == Convention::AppleArm,
            arguments,
            result,
        };
        match convention {
            // Each argument is one scalar, which has its place by its position.
            Convention::Windows => {
                let arguments = signature.arguments.iter().enumerate();
                signature.parameters.extend(arguments.flat_map(|(position, argument)| argument.parameters(position)));
            }
            Convention::SystemV => signature.assign(6 - signature.parameters.len(), false),
            Convention::Arm | Convention::AppleArm => signature.assign(8, true),
        }
        Ok(signature)
    }

    /// With `ends_class`, an argument that finds too few registers leaves none of that class for later ones.
    fn assign(&mut self, integer_registers: usize, ends_class: bool) {
        let (mut free, mut unused_integers) = ([integer_registers, FLOAT_REGISTERS], integer_registers);
        for (position, argument) in self.arguments.iter().enumerate() {
            let parameters = argument.parameters(position);
            let floats = parameters.iter().filter(|&&(_, ty)| is_float(ty)).count();
            let wanted = [parameters.len() - floats, floats];
            if !matches!(argument.form, Form::Memory) && wanted[0] <= free[0] && wanted[1] <= free[1] {
                (free, unused_integers) = ([free[0] - wanted[0], free[1] - wanted[1]], unused_integers - wanted[0]);
                self.parameters.extend(parameters);
                continue;
            }
            if ends_class {
                free[usize::from(floats > 0)] = 0;
            }
            let (bytes, alignment) = argument.room(self.is_packed);
            let offset = self.stack_bytes.next_multiple_of(alignment);
            self.stacked.push((position, offset));
            self.stack_bytes = offset + bytes;
        }
        if self.stack_bytes > 0 {
            let words = (0..self.stack_bytes).step_by(WORD as usize).map(Parameter::Stack);
            let rest = std::iter::repeat_n(Parameter::Filler, unused_integers).chain(words);
            self.parameters.extend(rest.map(|parameter| (parameter, ValueType::I64)));
        }
    }
}
