//! How C passes arguments and results on x86-64 with the System V convention.
//!
//! A tier knows only scalars, which it puts in the next free register of their class or else on the stack. So a value
//! is cut into words, and the words of a call are put in the order that makes each land where C expects it.

use std::sync::Arc;

use larva_abi::WORD;
use larva_ir::{Elements, StructKind, Type};

use super::Translated;
use crate::Refusal;
use crate::low::ValueType;
use crate::shapes::{Shape, Types};

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;
const MAX_WORDS_IN_REGISTERS: usize = 2;

/// Each word of a value on the stack is an argument of its own, and the tiers are slow with very many.
const MAX_VALUE_BYTES: u32 = 4096;

/// A type as C sees it.
pub(super) struct CType {
    pub(super) shape: Arc<Shape>,
    /// A scalar is one word of its own type, and unit is none. Those of a value are `I64` or `F64`.
    pub(super) words: Vec<ValueType>,
}

pub(super) struct Signature {
    pub(super) arguments: Vec<CType>,
    pub(super) result: CType,
    /// What a tier is to pass.
    pub(super) parameters: Vec<(Parameter, ValueType)>,
}

#[derive(Clone, Copy)]
pub(super) enum Parameter {
    /// The callee also returns it.
    ResultAddress,
    Word {
        argument: usize,
        index: usize,
    },
    /// It uses up a register, so that later words go on the stack.
    Filler,
}

impl CType {
    fn of(types: &Types<'_>, ty: Type) -> Translated<Self> {
        let shape = types.shape(ty)?;
        if ty.crosses_to_c() {
            return Ok(Self { words: shape.parts.iter().flatten().map(|part| part.ty).collect(), shape });
        } else if shape.layout.size > MAX_VALUE_BYTES {
            let name = types.name(ty);
            return Err(Refusal(format!("`{name}` is over {MAX_VALUE_BYTES} bytes: pass its address to C")));
        }
        let mut words = vec![ValueType::F64; shape.layout.size.div_ceil(WORD) as usize];
        mark_integers(types, ty, 0, &mut words)
            .map_err(|why| Refusal(format!("`{}` cannot cross to C: {}", types.name(ty), why.0)))?;
        Ok(Self { shape, words })
    }

    pub(super) fn is_value(&self) -> bool {
        !self.shape.ty.crosses_to_c()
    }

    pub(super) fn is_in_memory(&self) -> bool {
        self.words.len() > MAX_WORDS_IN_REGISTERS
    }
}

/// A word that holds anything but floats travels as an integer.
fn mark_integers(types: &Types<'_>, ty: Type, offset: u32, words: &mut [ValueType]) -> Translated {
    let layout = types.layouts.of(ty)?;
    match layout.elements {
        _ if layout.size == 0 => Err(Refusal(format!("C has no empty type such as `{}`", types.name(ty)))),
        _ if ty.crosses_to_c() => {
            if !ty.as_primitive().is_some_and(|primitive| primitive.is_float()) {
                words[(offset / WORD) as usize] = ValueType::I64;
            }
            Ok(())
        }
        Some(Elements::Inline { ty, stride, count }) => {
            (0..count).try_for_each(|index| mark_integers(types, ty, offset + index * stride, words))
        }
        None if types.hierarchy.kind(ty) == Some(&StructKind::Value) => {
            let mut fields = types.module.field_types(ty).zip(&layout.offsets);
            fields.try_for_each(|(field, at)| mark_integers(types, field, offset + at, words))
        }
        _ if ty.as_pointer().is_some() => Err(Refusal("it holds a pointer that is not raw".into())),
        _ => Err(Refusal(format!("C has no type like `{}`", types.name(ty)))),
    }
}

impl Signature {
    pub(super) fn of(types: &Types<'_>, parameters: &[Type], result: Type) -> Translated<Self> {
        let arguments: Vec<_> = parameters.iter().map(|&ty| CType::of(types, ty)).collect::<Translated<_>>()?;
        let result = CType::of(types, result)?;
        let (mut integers, mut floats, mut stack) = (Vec::new(), Vec::new(), Vec::new());
        integers.extend(result.is_in_memory().then_some((Parameter::ResultAddress, ValueType::Address)));
        let is_float = |word: &ValueType| word.scalar().is_float();
        for (position, argument) in arguments.iter().enumerate() {
            let float_count = argument.words.iter().filter(|word| is_float(word)).count();
            let fits = !argument.is_in_memory()
                && floats.len() + float_count <= FLOAT_REGISTERS
                && integers.len() + argument.words.len() - float_count <= INTEGER_REGISTERS;
            for (index, &word) in argument.words.iter().enumerate() {
                let (place, ty) = match fits {
                    true if is_float(&word) => (&mut floats, word),
                    true => (&mut integers, word),
                    // A float is here only once its registers are full, but a value may leave some unused.
                    false => (&mut stack, if argument.is_value() { ValueType::I64 } else { word }),
                };
                place.push((Parameter::Word { argument: position, index }, ty));
            }
        }
        if stack.iter().any(|(_, word)| !is_float(word)) {
            integers.resize(INTEGER_REGISTERS, (Parameter::Filler, ValueType::I64));
        }
        Ok(Self { arguments, result, parameters: [integers, floats, stack].concat() })
    }
}
