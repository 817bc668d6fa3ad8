//! Making and freeing allocations, and converting values to objects and back.

use larva_ir::Type;

use crate::bytes::{Bytes, Value};
use crate::endings::{Step, Stop};
use crate::machine::Machine;
use crate::memory::{Address, Allocation, AllocationId, Region};
use crate::places::Location;

impl Machine<'_> {
    pub fn allocate_value(&mut self, region: Region, value: Value, ty: Type) -> Step<Address> {
        self.count(&value, ty, true)?;
        let bytes = value.into_bytes(self.types.size(ty)?);
        Ok(self.memory.allocate(region, Allocation::new(bytes, Some(ty))))
    }

    pub fn allocate_sequence(&mut self, region: Region, ty: Type, length: i64) -> Step<Address> {
        let bytes = self.zeroed_sequence(ty, length)?;
        Ok(self.memory.allocate(region, Allocation::new(bytes, Some(ty))))
    }

    /// A `[T]`, or a struct that ends in one.
    pub fn zeroed_sequence(&mut self, ty: Type, length: i64) -> Step<Bytes> {
        let sequence = self.types.shape(ty)?.sequence().expect("only a sequence has a length");
        let length = checked_length(length)?;
        if length > i32::MAX as u64 {
            return Err(Stop::OutOfMemory);
        }
        let mut bytes = self.collector.zeroed(sequence.start + length * sequence.stride)?;
        bytes.set(sequence.length_offset as usize, &length.to_le_bytes());
        Ok(bytes)
    }

    /// Memory of no type, in which the collector sees no handles.
    pub fn allocate_bytes(&mut self, size: i64) -> Step<Address> {
        let bytes = self.collector.zeroed(checked_length(size)?)?;
        Ok(self.memory.allocate(Region::Raw, Allocation::new(bytes, None)))
    }

    pub fn free(&mut self, address: Address) -> Step {
        let id = AllocationId::of(address);
        if address == 0 || id.region() == Region::Raw && id.start() == address && self.memory.find(address).is_ok() {
            self.discard(id)
        } else {
            Err(Stop::Panic("freed memory that is not allocated".into()))
        }
    }

    /// The class of an object, or the type of the value in a box.
    pub fn type_of(&self, object: Address) -> Step<Type> {
        if object == 0 {
            return Err(Stop::null());
        }
        let ty = self.memory.find(object)?.ty.filter(|_| AllocationId::of(object).start() == object);
        ty.ok_or_else(|| Stop::Fault("use of a handle that does not point at an object".into()))
    }

    pub fn convert_to_object(&mut self, value: Value, ty: Type) -> Step<Address> {
        match ty.as_optional() {
            Some(inner) => self.types.unwrap(value, ty)?.map_or(Ok(0), |value| self.convert_to_object(value, inner)),
            None if self.classes.object_class(ty).is_some() => Ok(value.bits()),
            None => self.allocate_value(Region::Collected, value, ty).map(|object| self.adopt(object, true)),
        }
    }

    pub fn convert_from_object(&mut self, object: Address, ty: Type) -> Step<Value> {
        match ty.as_optional() {
            Some(_) if object == 0 => self.types.zero(ty),
            Some(inner) => {
                let value = self.convert_from_object(object, inner)?;
                self.types.wrap(value, ty)
            }
            None if !self.is_instance(object, ty)? => Err(Stop::null()),
            None if self.classes.object_class(ty).is_some() => Ok(Value::Scalar(object)),
            None => self.load(Location::at(object, ty)),
        }
    }

    pub fn is_instance(&mut self, object: Address, ty: Type) -> Step<bool> {
        if object == 0 {
            return Ok(false);
        }
        let actual = self.type_of(object)?;
        Ok(match (ty.as_optional(), self.classes.object_class(ty)) {
            (Some(inner), _) => self.is_instance(object, inner)?,
            (None, Some(class)) => self.classes.is_subtype(actual, class),
            (None, None) => actual == ty,
        })
    }
}

fn checked_length(length: i64) -> Step<u64> {
    u64::try_from(length).map_err(|_| Stop::Panic(format!("invalid array length {length}")))
}
