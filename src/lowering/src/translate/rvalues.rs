//! Evaluates rvalues, and knows how optionals are held.

use crate::low::Space;
use larva_abi::cell;
use larva_ir::{Operand, Place, Primitive, Rvalue, Type};

use super::memory::{Held, Location};
use super::{Translated, Translator};
use crate::instances::Key;
use crate::low::{Check, Comparison, Conversion, Op, Value, ValueType};

/// A box has a count only so that races and borrows cannot free it twice.
const BOXES: Space = Space::Cell(cell::COUNTED | cell::SOLE);

impl Translator<'_> {
    pub(super) fn rvalue(&mut self, rvalue: &Rvalue) -> Translated<Held> {
        Ok(match rvalue {
            Rvalue::Use(operand) => self.taken(operand)?,
            Rvalue::HandleCast(operand, to) => {
                let (object, targets) = (
                    self.taken(operand)?.into_parts()[0],
                    self.type_of(operand).handle_target().zip(to.handle_target()),
                );
                let widens =
                    !self.is_optimized() || targets.is_some_and(|(from, to)| self.types.hierarchy.is_subtype(from, to));
                if widens { object } else { self.narrow(object) }.into()
            }
            Rvalue::Binary(op, left, right) if let Some(ty) = self.emulated(left) => {
                self.emulated_binary(*op, ty, left, right)?
            }
            Rvalue::Overflows(op, left, right) if let Some(ty) = self.emulated(left) => {
                self.wide_overflows(*op, ty, left, right)?.into()
            }
            Rvalue::Unary(op, operand) if let Some(ty) = self.emulated(operand) => {
                self.emulated_unary(*op, ty, operand)?
            }
            Rvalue::Cast(operand, to)
                if self.emulated(operand).is_some() || to.as_primitive().is_some_and(Primitive::is_emulated) =>
            {
                self.emulated_cast(operand, *to)?
            }
            Rvalue::Binary(op, left, right) => self.binary(*op, left, right)?.into(),
            Rvalue::Overflows(op, left, right) => self.overflows(*op, left, right)?.into(),
            Rvalue::Unary(op, operand) => self.unary(*op, operand)?.into(),
            Rvalue::Cast(operand, to) => self.cast(operand, *to)?.into(),
            Rvalue::Borrow { place, .. } => self.borrow(place)?.into(),
            Rvalue::RawAddress(place) => self.raw_address(place)?.into(),
            Rvalue::Offset(pointer, count) => self.offset(pointer, count)?.into(),
            Rvalue::ToObject(operand, _) => self.make_object(operand)?.into(),
            Rvalue::FromObject(operand, ty) => {
                let object = self.scalar(operand)?;
                self.open_object(object, *ty)?
            }
            Rvalue::IsInstance(operand, ty) => {
                let object = self.scalar(operand)?;
                self.is_instance(object, *ty)?.into()
            }
            Rvalue::NewObject(ty, length) => {
                let descriptor = self.own_descriptor(*ty)?;
                self.allocate(descriptor, *ty, length.as_ref(), self.own_space())?.into()
            }
            Rvalue::Collected(value) => {
                let descriptor = self.own_descriptor(self.type_of(value))?;
                self.allocate_value(descriptor, value, self.own_space())?.into()
            }
            Rvalue::Boxed(value) => {
                let descriptor = self.needs.cell(self.types, self.type_of(value));
                self.allocate_value(descriptor, value, BOXES)?.into()
            }
            Rvalue::BoxedSequence(ty, length) => {
                let descriptor = self.needs.cell(self.types, *ty);
                self.allocate(descriptor, *ty, Some(length), BOXES)?.into()
            }
            Rvalue::Alloc(value) => self.allocate_raw(self.type_of(value), None, Some(value))?.into(),
            Rvalue::AllocSequence(ty, length) => self.allocate_raw(*ty, Some(length), None)?.into(),
            Rvalue::FunctionAddress(function) => self.address_of(Key::Function(function.clone())),
            Rvalue::NativeAddress(function) => self.address_of(Key::CallIn(function.clone())),
            Rvalue::RequirementAddress(wanted) => self.address_of(Key::Requirement(wanted.clone())),
            Rvalue::TypeId(_) | Rvalue::ClassId { .. } => unreachable!("these are constants by now"),
            Rvalue::NewArray(element, length) => {
                let ty = Type::array(*element);
                let descriptor = self.needs.descriptor(self.types, ty)?;
                self.allocate(descriptor, ty, Some(length), self.own_space())?.into()
            }
            Rvalue::Len(place) => {
                let (memory, shape) = self.locate_memory(place)?;
                self.length(memory, &shape).into()
            }
            Rvalue::SizeOf(ty) => {
                let size = self.shape(*ty)?.layout.size;
                self.out.word(size.into()).into()
            }
            Rvalue::Zeroed(_) => Held::Zero,
            Rvalue::Wrap(operand) => {
                let value = self.taken(operand)?;
                self.wrap(value, Type::optional(self.type_of(operand)))?
            }
            Rvalue::Unwrap(operand) => self.unwrap(operand)?,
            Rvalue::IsNull(place) => {
                let (location, shape) = self.locate(place)?;
                let value = self.read(location, &shape);
                let (presence, _) = self.split_optional(value, shape.ty)?;
                self.out.compare_constant(Comparison::Eq, presence, 0).into()
            }
            Rvalue::Intrinsic(intrinsic, operands) => self.intrinsic(*intrinsic, operands)?,
            Rvalue::Caught => unreachable!("`caught` is a statement of its own"),
        })
    }

    pub(super) fn address_of(&mut self, key: Key) -> Held {
        let instances = self.world.instances;
        self.out.symbol(instances.table[instances.of(key)].symbol.clone()).into()
    }

    fn borrow(&mut self, place: &Place) -> Translated<Value> {
        let (memory, _) = self.locate_memory(place)?;
        Ok(match memory.owner {
            Some(_) => self.out.value(ValueType::Borrow, Op::Offset(memory.address)),
            None => self.out.materialize(memory.address),
        })
    }

    fn raw_address(&mut self, place: &Place) -> Translated<Value> {
        let (memory, _) = self.locate_memory(place)?;
        let address = self.out.materialize(memory.address);
        if memory.owner.is_some() {
            self.pin(address);
        }
        Ok(self.out.convert(Conversion::Pointer, address, ValueType::Address))
    }

    fn offset(&mut self, pointer: &Operand, count: &Operand) -> Translated<Value> {
        let (_, target) = self.type_of(pointer).as_pointer().expect("it is verified");
        let stride = self.shape(target)?.layout.size.max(1).into();
        let (base, index) = (self.scalar(pointer)?, self.scalar(count)?);
        Ok(self.out.value(ValueType::Address, Op::Index { base, index, stride, stays_inside: false }))
    }

    pub(super) fn wrap(&mut self, value: Held, optional: Type) -> Translated<Held> {
        if optional.as_pointer().is_some() {
            return Ok(value);
        }
        let (shape, contents) = (self.shape(optional)?, self.shape(optional.as_optional().expect("it is one"))?);
        let present = self.out.constant(ValueType::I8, 1);
        if shape.parts.is_some() {
            let mut parts = self.parts_of(value, &contents);
            parts.push(present);
            return Ok(Held::Parts(parts));
        }
        let (memory, flag) = (self.scratch(&shape), self.shape(Type::BOOL)?);
        self.write(Location::Memory(memory), &contents, value);
        self.write(Location::Memory(memory.plus(shape.layout.offsets[1])), &flag, present.into());
        Ok(Held::Memory(memory))
    }

    /// A scalar that is zero exactly if the optional or pointer is null, and its contents.
    pub(super) fn split_optional(&mut self, value: Held, ty: Type) -> Translated<(Value, Held)> {
        match (value, ty.as_optional()) {
            (Held::Memory(memory), Some(contents)) => {
                let (flag_offset, flag) = (self.shape(ty)?.layout.offsets[1], self.shape(Type::BOOL)?);
                let presence = self.read(Location::Memory(memory.plus(flag_offset)), &flag).into_parts()[0];
                let contents = self.shape(contents)?;
                Ok((presence, self.read(Location::Memory(memory), &contents)))
            }
            (value, _) => {
                let mut parts = value.into_parts();
                let presence =
                    if ty.as_pointer().is_some() { parts[0] } else { parts.pop().expect("the flag is last") };
                Ok((presence, Held::Parts(parts)))
            }
        }
    }

    fn unwrap(&mut self, operand: &Operand) -> Translated<Held> {
        let (ty, value) = (self.type_of(operand), self.taken(operand)?);
        let (presence, contents) = self.split_optional(value, ty)?;
        self.check(if ty.as_pointer().is_some() { Check::NonNull(presence) } else { Check::Present(presence) });
        Ok(contents)
    }
}
