//! Locals, globals and constants, and reading and writing the places that start at them.

use crate::emulated::Number;
use std::mem;

use larva_abi::WORD;
use larva_ir::{
    Constant, Elements, GlobalId, LocalId, Operand, Place, PlaceBase, PointerKind, Primitive, Projection, Type,
};
use rustc_hash::FxHashMap;

use crate::bytes::{Bytes, Value};
use crate::endings::{Step, Stop};
use crate::machine::Machine;
use crate::memory::{Address, Allocation, AllocationId, Region};
use crate::numbers;
use crate::types::scalar_size;

/// The state of a local. It gets memory only when it is borrowed or a part of it is named.
#[derive(Clone)]
pub enum Slot {
    Empty(Absence),
    Holds(Value),
    InMemory(Address),
}

#[derive(Clone, Copy)]
pub enum Absence {
    Unassigned,
    OutOfScope,
    Moved,
}

/// A place that has been evaluated.
#[derive(Clone, Copy)]
pub struct Location {
    home: Home,
    pub ty: Type,
}

#[derive(Clone, Copy)]
enum Home {
    /// A local of the running function that has no memory.
    Slot(LocalId),
    Memory(Address),
}

impl Location {
    pub fn at(address: Address, ty: Type) -> Self {
        Self { home: Home::Memory(address), ty }
    }
}

/// Each is made when it is first used.
#[derive(Default)]
pub struct Statics {
    globals: FxHashMap<(GlobalId, Vec<Type>), Address>,
    constants: FxHashMap<Constant, Address>,
}

// Most places are whole locals, so the way to one is inlined.
impl Machine<'_> {
    #[inline(always)]
    pub fn operand(&mut self, operand: &Operand) -> Step<(Value, Type)> {
        let place = match operand {
            Operand::Constant(constant) => return Ok((self.constant(constant)?, constant.ty())),
            Operand::Copy(place) | Operand::Move(place) => place,
        };
        let location = self.locate(place)?;
        let value = self.load(location)?;
        if let Operand::Move(_) = operand {
            self.give_up(place, location)?;
        }
        Ok((value, location.ty))
    }

    /// For where the value goes nowhere, so that `move` gives nothing up.
    #[inline(always)]
    pub fn inspect(&mut self, operand: &Operand) -> Step<(Value, Type)> {
        let Some(place) = operand.place() else { return self.operand(operand) };
        let location = self.locate(place)?;
        Ok((self.load(location)?, location.ty))
    }

    /// An operand that fits in a word.
    #[inline(always)]
    pub fn scalar(&mut self, operand: &Operand) -> Step<(u64, Primitive)> {
        self.operand(operand).map(|(value, ty)| (value.bits(), numbers::scalar_type(ty)))
    }

    #[inline(always)]
    pub fn number(&mut self, operand: &Operand) -> Step<Number> {
        Number::of(self.inspect(operand)?)
    }

    #[inline(always)]
    pub fn assign(&mut self, place: &Place, value: Value) -> Step {
        let location = self.locate(place)?;
        self.store(location, value)
    }

    #[inline(always)]
    pub fn locate(&mut self, place: &Place) -> Step<Location> {
        match place.as_local() {
            Some(local) => Ok(self.local(local)),
            None => self.follow(place),
        }
    }

    fn follow(&mut self, place: &Place) -> Step<Location> {
        let mut location = match &place.base {
            PlaceBase::Local(local) => self.local(*local),
            PlaceBase::Global(id, arguments) => self.global(*id, arguments)?,
        };
        for projection in &place.projections {
            location = match *projection {
                Projection::Deref => {
                    let address = self.load(location)?.bits();
                    dereference(address, location.ty)?
                }
                Projection::Field(index) => {
                    let (offset, ty) = self.types.shape(location.ty)?.fields[index as usize];
                    Location::at(self.address(location)?.wrapping_add(offset as u64), ty)
                }
                Projection::Index(index) => self.element(location, self.local(index))?,
            };
        }
        Ok(location)
    }

    pub fn local(&self, local: LocalId) -> Location {
        let frame = self.frame();
        let home = match self.locals[frame.first_local + local.0 as usize] {
            Slot::InMemory(address) => Home::Memory(address),
            _ => Home::Slot(local),
        };
        Location { home, ty: frame.instance.local_types[local] }
    }

    fn slot(&mut self, local: LocalId) -> &mut Slot {
        let index = self.frame().first_local + local.0 as usize;
        &mut self.locals[index]
    }

    fn element(&mut self, array: Location, index: Location) -> Step<Location> {
        let index = Number::of((self.load(index)?, index.ty))?.index() as u64;
        let length = self.length(array)?;
        if index >= length {
            return Err(Stop::Panic(format!("index {} out of bounds for length {}", index as i64, length as i64)));
        }
        let layout = &self.types.shape(array.ty)?.layout;
        let (ty, start, stride) = match layout.elements.expect("only an array is indexed") {
            Elements::Inline { ty, stride, .. } => (ty, 0, stride),
            Elements::Counted { ty, stride, .. } => (ty, layout.size, stride),
        };
        let offset = index.wrapping_mul(stride.into()).wrapping_add(start.into());
        Ok(Location::at(self.address(array)?.wrapping_add(offset), ty))
    }

    /// Of an array of either kind, or of a struct that ends in a `[T]`.
    pub fn length(&mut self, array: Location) -> Step<u64> {
        match self.types.shape(array.ty)?.layout.elements.expect("only an array has a length") {
            Elements::Inline { count, .. } => Ok(count.into()),
            Elements::Counted { length_offset, .. } => {
                let address = self.address(array)?.wrapping_add(length_offset.into());
                self.memory.read_scalar(address, WORD as usize)
            }
        }
    }

    /// It moves a local to memory if need be, where that stays until its scope ends.
    pub fn address(&mut self, location: Location) -> Step<Address> {
        let local = match location.home {
            Home::Memory(address) => return Ok(address),
            Home::Slot(local) => local,
        };
        let size = self.types.size(location.ty)?;
        let bytes = match mem::replace(self.slot(local), Slot::Empty(Absence::Moved)) {
            Slot::Empty(_) => Bytes::uninitialised(size),
            Slot::Holds(value) => value.into_bytes(size),
            Slot::InMemory(_) => unreachable!("a location is used before its local moves"),
        };
        let address = self.memory.allocate(Region::Local, Allocation::new(bytes, Some(location.ty)));
        *self.slot(local) = Slot::InMemory(address);
        Ok(address)
    }

    #[inline(always)]
    pub fn load(&mut self, Location { home, ty }: Location) -> Step<Value> {
        match (home, scalar_size(ty)) {
            (Home::Memory(address), Some(size)) => self.memory.read_scalar(address, size).map(Value::Scalar),
            (Home::Memory(address), None) => Ok(self.memory.read(address, self.types.size(ty)?)?.into()),
            (Home::Slot(local), _) => match self.slot(local).clone() {
                Slot::Holds(value) => Ok(value),
                Slot::Empty(absence) if self.types.size(ty)? != 0 => Err(self.absent(local, absence)),
                Slot::Empty(_) => self.types.zero(ty),
                Slot::InMemory(_) => unreachable!("a location is used before its local moves"),
            },
        }
    }

    #[inline(always)]
    pub fn store(&mut self, Location { home, ty }: Location, value: Value) -> Step {
        if self.owns(ty)? {
            self.count(&value, ty, true)?;
            self.uncount(Location { home, ty })?;
        }
        match (home, value) {
            (Home::Slot(local), value) => *self.slot(local) = Slot::Holds(value),
            (Home::Memory(address), Value::Aggregate(bytes)) => self.memory.write(address, &bytes)?,
            (Home::Memory(address), Value::Scalar(bits)) => {
                self.memory.write_scalar(address, self.types.size(ty)?, bits)?;
            }
        }
        Ok(())
    }

    /// What lies there is about to go.
    fn uncount(&mut self, Location { home, ty }: Location) -> Step {
        match home {
            Home::Memory(address) => self.count_at(address, ty, 1, false),
            Home::Slot(local) if let Slot::Holds(value) = self.slot(local).clone() => self.count(&value, ty, false),
            Home::Slot(_) => Ok(()),
        }
    }

    pub fn clear(&mut self, location: Location) -> Step {
        self.types.zero(location.ty).and_then(|zero| self.store(location, zero))
    }

    pub fn drop_place(&mut self, place: &Place) -> Step {
        let ty = self.concrete(self.module.place_type(self.frame().instance.function, place).expect("it is verified"));
        if self.owns(ty)? { self.locate(place).and_then(|location| self.clear(location)) } else { Ok(()) }
    }

    /// Empties a local. What has borrowed it now points at freed memory.
    #[inline]
    pub fn vacate(&mut self, local: LocalId, absence: Absence) -> Step {
        if self.lifetimes.has_owners {
            self.uncount(self.local(local))?;
        }
        if let Slot::InMemory(address) = mem::replace(self.slot(local), Slot::Empty(absence)) {
            self.memory.release(AllocationId::of(address));
        }
        Ok(())
    }

    /// Only a local or a field of one is moved out of, and only if its type is not Copy. A box leaves null anywhere else.
    fn give_up(&mut self, place: &Place, location: Location) -> Step {
        let is_in_local = matches!(place.base, PlaceBase::Local(_))
            && place.projections.iter().all(|projection| matches!(projection, Projection::Field(_)));
        let shape = self.types.shape(location.ty)?;
        match location.home {
            _ if !is_in_local && shape.layout.has_boxes => self.clear(location)?,
            _ if !is_in_local || shape.is_copy => {}
            Home::Slot(local) => self.vacate(local, Absence::Moved)?,
            Home::Memory(address) => {
                self.uncount(location)?;
                self.memory.write(address, &Bytes::uninitialised(shape.size()))?;
            }
        }
        Ok(())
    }

    fn absent(&self, local: LocalId, absence: Absence) -> Stop {
        let name = self.frame().instance.function.locals[local].name.as_ref();
        let name = name.map(|name| format!(" (`{name}`)")).unwrap_or_default();
        let why = match absence {
            Absence::Unassigned => "has not been assigned",
            Absence::OutOfScope => "is read after its scope has ended",
            Absence::Moved => "has been moved",
        };
        Stop::Fault(format!("use of uninitialised memory: _{}{name} {why}", local.0))
    }

    fn global(&mut self, id: GlobalId, arguments: &[Type]) -> Step<Location> {
        let global = &self.module.globals[id];
        let key = (id, arguments.iter().map(|&ty| self.concrete(ty)).collect::<Vec<_>>());
        let ty = global.ty.substitute(&key.1);
        if let Some(&address) = self.statics.globals.get(&key) {
            return Ok(Location::at(address, ty));
        }
        let mut value = self.types.zero(ty)?;
        if let Some(constant) = &global.initial {
            value = self.constant(constant)?;
            if ty.as_optional() == Some(constant.ty()) {
                value = self.types.wrap(value, ty)?;
            }
        }
        // A value with a single field has the bytes of that field.
        let bytes = value.into_bytes(self.types.size(ty)?);
        let address = self.memory.allocate(Region::Static, Allocation::new(bytes, Some(ty)));
        self.statics.globals.insert(key, address);
        Ok(Location::at(address, ty))
    }

    fn constant(&mut self, constant: &Constant) -> Step<Value> {
        let (ty, elements, stride) = match constant {
            Constant::Unit => return Ok(Value::UNIT),
            Constant::Primitive(_, bits) => return Ok(Value::Scalar(*bits)),
            Constant::Wide(_, bytes) => return Ok(Bytes::from(&**bytes).into()),
            _ if let Some(&address) = self.statics.constants.get(constant) => return Ok(Value::Scalar(address)),
            Constant::Text(class, bytes) => (*class, bytes, 1),
            Constant::Array(element, bytes) => (Type::array((*element).into()), bytes, element.bytes() as usize),
        };
        let mut bytes = self.zeroed_sequence(ty, (elements.len() / stride) as i64)?;
        bytes.set(bytes.len() - elements.len(), elements);
        let allocation = Allocation { is_read_only: true, ..Allocation::new(bytes, Some(ty)) };
        let address = self.memory.allocate(Region::Static, allocation);
        self.statics.constants.insert(constant.clone(), address);
        Ok(Value::Scalar(address))
    }
}

/// What a pointer or an optional pointer leads to. Whether anything is there shows when it is read or written.
pub fn dereference(address: Address, pointer: Type) -> Step<Location> {
    let (kind, target) = pointer.as_pointer().expect("only a pointer is dereferenced");
    match kind {
        _ if address != 0 => Ok(Location::at(address, target)),
        _ if matches!(kind, PointerKind::Handle | PointerKind::Box) || pointer.as_optional().is_some() => {
            Err(Stop::null())
        }
        PointerKind::Raw | PointerKind::RawMut => Ok(Location::at(address, target)),
        _ => Err(Stop::Fault("use of uninitialised memory: a borrow that is zero".into())),
    }
}
