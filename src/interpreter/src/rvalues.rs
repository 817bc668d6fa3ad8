//! The right-hand sides of assignments.

use crate::emulated::Number;
use crate::lifetimes::Life;
use larva_ir::{Rvalue, Type};

use crate::bytes::Value;
use crate::endings::{Step, Stop};
use crate::machine::Machine;
use crate::memory::Region;
use crate::numbers;

impl Machine<'_> {
    pub fn rvalue(&mut self, rvalue: &Rvalue) -> Step<Value> {
        let value = self.evaluate(rvalue)?;
        match rvalue {
            Rvalue::NewObject(..) | Rvalue::NewArray(..) | Rvalue::Collected(_) => _ = self.adopt(value.bits(), false),
            Rvalue::Boxed(_) | Rvalue::BoxedSequence(..) => _ = self.begin_life(value.bits(), Life::Boxed(1)),
            _ => {}
        }
        Ok(value)
    }

    #[inline(always)]
    fn evaluate(&mut self, rvalue: &Rvalue) -> Step<Value> {
        Ok(match rvalue {
            Rvalue::Use(operand) | Rvalue::HandleCast(operand, _) => self.operand(operand)?.0,
            Rvalue::Zeroed(ty) => self.types.zero(self.concrete(*ty))?,
            Rvalue::SizeOf(ty) => Value::Scalar(self.types.size(self.concrete(*ty))? as u64),
            Rvalue::TypeId(ty) => Value::Scalar(self.types.number(self.concrete(*ty))),
            Rvalue::ClassId { class, is_end } => {
                let numbers = self.classes.numbers(*class);
                Value::Scalar(if *is_end { numbers.end } else { numbers.start })
            }

            Rvalue::Binary(op, left, right) => self.number(left)?.binary(*op, self.number(right)?)?,
            Rvalue::Overflows(op, left, right) => self.number(left)?.overflows(*op, self.number(right)?)?.into(),
            Rvalue::Unary(op, operand) => self.number(operand)?.unary(*op).value(),
            Rvalue::Cast(operand, to) => {
                let ((value, from), to) = (self.inspect(operand)?, self.concrete(*to));
                let is_known_to_collector = |ty: Type| ty.as_pointer().is_some_and(|(kind, _)| !kind.is_raw());
                if is_known_to_collector(from) && !is_known_to_collector(to) {
                    self.pin(value.bits());
                }
                Number::of((value, from))?.cast(numbers::scalar_type(to)).value()
            }

            Rvalue::Borrow { place, .. } | Rvalue::RawAddress(place) => {
                let location = self.locate(place)?;
                let address = self.address(location)?;
                if let Rvalue::RawAddress(_) = rvalue {
                    self.pin(address);
                }
                Value::Scalar(address)
            }
            Rvalue::Offset(pointer, count) => {
                let ((address, ty), (count, _)) = (self.operand(pointer)?, self.scalar(count)?);
                let (_, element) = ty.as_pointer().expect("only a pointer is offset");
                let stride = self.types.size(element)?.max(1) as u64;
                Value::Scalar(address.bits().wrapping_add(count.wrapping_mul(stride)))
            }
            Rvalue::Len(place) => {
                let array = self.locate(place)?;
                Value::Scalar(self.length(array)?)
            }

            Rvalue::Wrap(operand) => {
                let (value, ty) = self.operand(operand)?;
                self.types.wrap(value, Type::optional(ty))?
            }
            Rvalue::Unwrap(operand) => {
                let (value, ty) = self.operand(operand)?;
                self.types.unwrap(value, ty)?.ok_or_else(Stop::null)?
            }
            Rvalue::IsNull(place) => {
                let location = self.locate(place)?;
                let value = self.load(location)?;
                self.types.unwrap(value, location.ty)?.is_none().into()
            }

            Rvalue::ToObject(operand, _) => {
                let (value, ty) = self.operand(operand)?;
                Value::Scalar(self.convert_to_object(value, ty)?)
            }
            Rvalue::FromObject(operand, ty) => {
                let (object, _) = self.scalar(operand)?;
                self.convert_from_object(object, self.concrete(*ty))?
            }
            Rvalue::IsInstance(operand, ty) => {
                let (object, _) = self.scalar(operand)?;
                self.is_instance(object, self.concrete(*ty))?.into()
            }

            Rvalue::NewObject(ty, None) => {
                let ty = self.concrete(*ty);
                let zero = self.types.zero(ty)?;
                Value::Scalar(self.allocate_value(Region::Collected, zero, ty)?)
            }
            Rvalue::Collected(operand) | Rvalue::Alloc(operand) | Rvalue::Boxed(operand) => {
                let region = if let Rvalue::Alloc(_) = rvalue { Region::Raw } else { Region::Collected };
                let (value, ty) = self.operand(operand)?;
                Value::Scalar(self.allocate_value(region, value, ty)?)
            }
            Rvalue::NewObject(ty, Some(length))
            | Rvalue::NewArray(ty, length)
            | Rvalue::AllocSequence(ty, length)
            | Rvalue::BoxedSequence(ty, length) => {
                let (region, ty) = match (rvalue, self.concrete(*ty)) {
                    (Rvalue::NewArray(..), element) => (Region::Collected, Type::array(element)),
                    (Rvalue::NewObject(..) | Rvalue::BoxedSequence(..), ty) => (Region::Collected, ty),
                    (_, ty) => (Region::Raw, ty),
                };
                let length = self.number(length)?.index();
                Value::Scalar(self.allocate_sequence(region, ty, length)?)
            }

            Rvalue::FunctionAddress(function) => Value::Scalar(self.function_address(function, false)?),
            Rvalue::NativeAddress(function) => Value::Scalar(self.function_address(function, true)?),
            Rvalue::RequirementAddress(requirement) => Value::Scalar(self.requirement_address(requirement)?),
            Rvalue::Intrinsic(intrinsic, operands) => Value::Scalar(self.intrinsic(*intrinsic, operands)?),
            Rvalue::Caught => self.caught()?,
        })
    }
}
