//! Places: finding them, with their checks, and reading and writing them, with their alias classes and barriers.

use crate::Scope;
use larva_ir::Mode;
use std::sync::Arc;

use larva_abi::functions;
use larva_abi::object::HEADER_BYTES;
use larva_ir::{Constant, Elements, Operand, Place, PlaceBase, PointerKind, Projection};
use smallvec::{SmallVec, smallvec};

use super::{Translated, Translator};
use crate::low::{Abstract, Access, Address, Alias, CellId, Check, Fact, Op, Owner, Roots, SlotId, Value, ValueType};
use crate::shapes::{Part, Shape, primitive_type};

pub(super) type Parts = SmallVec<[Value; 4]>;

/// A value on its way from an rvalue to a place.
#[derive(Clone)]
pub(super) enum Held {
    Parts(Parts),
    /// A value that has no parts. It is copied before the next safepoint or write.
    Memory(Memory),
    Zero,
}

impl From<Value> for Held {
    fn from(value: Value) -> Self {
        Self::Parts(smallvec![value])
    }
}

impl Held {
    pub(super) fn into_parts(self) -> Parts {
        match self {
            Self::Parts(parts) => parts,
            Self::Memory(_) | Self::Zero => unreachable!("a value that was read, of a type with parts, is in parts"),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Location {
    /// Consecutive cells, one for each part. Writes also go to the slot, at the offset.
    Cells {
        first: CellId,
        copy: Option<(SlotId, u32)>,
    },
    Memory(Memory),
}

#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub(super) address: Address,
    pub(super) region: Region,
    /// `None` if it is certainly outside the heap.
    pub(super) owner: Option<Owner>,
}

/// What the way to a place says about its alias class.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Region {
    /// Reached through a raw pointer, so it may have been written as any type.
    Raw,
    /// It holds its own type, but may be a field, an element or a local.
    Anywhere,
    Element,
    Field(u32),
}

impl Memory {
    /// The payload of an object.
    pub(super) fn of_object(handle: Value) -> Self {
        Self { address: handle.into(), region: Region::Anywhere, owner: Some(Owner::Field(handle)) }
    }

    pub(super) fn plus(self, bytes: u32) -> Self {
        Self { address: self.address.plus(bytes), ..self }
    }

    /// Whether it is anything but a whole slot of the frame.
    fn may_be_shared(self) -> bool {
        self.owner.is_some() || self.region != Region::Anywhere
    }

    fn narrowed(self, region: Region) -> Self {
        Self { region: if self.region == Region::Raw { Region::Raw } else { region }, ..self }
    }

    fn access(self, part: &Part, has_punning: bool) -> Access {
        let scalar = part.ty.scalar();
        let alias = match (self.region, part.field_class) {
            _ if has_punning => return Alias::Any.into(),
            (Region::Raw, _) => return Alias::Any.into(),
            (_, Some(class)) | (Region::Field(class), None) => Alias::Field(scalar, class),
            (Region::Element, None) => Alias::Element(scalar),
            (Region::Anywhere, None) => Alias::Scalar(scalar),
        };
        Access { fact: part.fact, ..alias.into() }
    }
}

/// Whether the collector sees a pointer of this type.
pub(super) fn is_traced(ty: larva_ir::Type) -> bool {
    ty.as_pointer().is_some_and(|(kind, _)| !kind.is_raw())
}

impl Translator<'_> {
    pub(super) fn locate(&mut self, place: &Place) -> Translated<(Location, Arc<Shape>)> {
        let (mut location, mut shape) = match &place.base {
            PlaceBase::Local(local) => self.local_location(*local),
            PlaceBase::Global(id, arguments) => {
                let global = &self.types.module.globals[*id];
                let symbol = self.needs.global(self.types, *id, arguments);
                let region = Region::Field(larva_abi::stable_hash(global.name.bytes()) as u32);
                let memory = Memory { address: self.out.symbol(symbol).into(), region, owner: None };
                (Location::Memory(memory), self.shape(global.ty.substitute(arguments))?)
            }
        };
        for &projection in &place.projections {
            location = match (projection, location) {
                (Projection::Deref, _) => {
                    let pointer = self.read(location, &shape).into_parts()[0];
                    Location::Memory(self.follow(pointer, shape.ty))
                }
                (Projection::Field(index), _) => field(location, &shape, index as usize),
                (Projection::Index(index), Location::Memory(memory)) => {
                    Location::Memory(self.checked_element(memory, &shape, &index.into())?)
                }
                (Projection::Index(_), Location::Cells { .. }) => unreachable!("an array has no parts"),
            };
            shape = self.shape(self.types.module.projected_type(shape.ty, projection).expect("it is verified"))?;
        }
        Ok((location, shape))
    }

    /// A place that is borrowed or is an array, which never lies in cells.
    pub(super) fn locate_memory(&mut self, place: &Place) -> Translated<(Memory, Arc<Shape>)> {
        match self.locate(place)? {
            (Location::Memory(memory), shape) => Ok((memory, shape)),
            (Location::Cells { .. }, _) => unreachable!("such a local has a slot"),
        }
    }

    /// What a pointer of this type points to, after its null test.
    pub(super) fn follow(&mut self, pointer: Value, ty: larva_ir::Type) -> Memory {
        let (kind, _) = ty.as_pointer().expect("only a pointer is followed");
        if matches!(kind, PointerKind::Handle | PointerKind::Box) || ty.as_optional().is_some() {
            self.check(Check::NonNull(pointer));
        }
        let unknown = |region| Memory { address: pointer.into(), region, owner: Some(Owner::Unknown) };
        match kind {
            PointerKind::Handle | PointerKind::Box => Memory::of_object(pointer),
            PointerKind::Borrow | PointerKind::BorrowMut => unknown(Region::Anywhere),
            PointerKind::Raw | PointerKind::RawMut => unknown(Region::Raw),
        }
    }

    pub(super) fn check(&mut self, check: Check) {
        self.out.abstract_effect(Abstract::Check(check));
    }

    pub(super) fn length(&mut self, array: Memory, shape: &Shape) -> Value {
        match shape.layout.elements.expect("only an array has a length") {
            Elements::Inline { count, .. } => self.out.word(count.into()),
            Elements::Counted { length_offset, .. } => {
                self.out.value(ValueType::I64, Op::Abstract(Abstract::Length(array.address.plus(length_offset))))
            }
        }
    }

    fn checked_element(&mut self, array: Memory, shape: &Shape, index: &Operand) -> Translated<Memory> {
        // An `i32` is widened after its check, where an optimizer knows its sign and needs no instruction for it.
        let index = if self.type_of(index) == larva_ir::Type::I32 { self.scalar(index)? } else { self.word(index)? };
        let length = self.length(array, shape);
        self.check(Check::Bounds { index, length });
        let index = self.out.resize(index, true, ValueType::I64);
        if let Some(Elements::Inline { .. }) = shape.layout.elements {
            self.keep_alive(array);
        }
        Ok(self.element(array, shape, index))
    }

    /// An optimizer may replace the base of an indexed access by an address far outside its object. Reading the length
    /// prevents that, so an access that reads none needs another use of the base.
    pub(super) fn keep_alive(&mut self, memory: Memory) {
        if self.options.roots == Roots::Conservative && memory.owner.is_some() && memory.region != Region::Raw {
            self.out.effect(Op::KeepAlive(memory.address.base));
        }
    }

    pub(super) fn element(&mut self, array: Memory, shape: &Shape, index: Value) -> Memory {
        let (stride, start, owner) = match (shape.layout.elements.expect("only an array has elements"), array.owner) {
            (Elements::Counted { stride, .. }, Some(Owner::Field(object))) => {
                (stride, shape.layout.size, Some(Owner::Element(object)))
            }
            (Elements::Counted { stride, .. }, owner) => (stride, shape.layout.size, owner),
            (Elements::Inline { stride, .. }, owner) => (stride, 0, owner),
        };
        let address = Address { base: self.out.element(array.address.base, index, stride), ..array.address };
        Memory { address, owner, ..array }.narrowed(Region::Element).plus(start)
    }

    pub(super) fn read(&mut self, location: Location, shape: &Shape) -> Held {
        match (location, &shape.parts) {
            (Location::Cells { first, .. }, Some(parts)) => {
                let get =
                    |(part, cell): (&Part, u32)| self.out.value(part.ty, Op::Abstract(Abstract::Get(CellId(cell))));
                Held::Parts(parts.iter().zip(first.0..).map(get).collect())
            }
            (Location::Memory(memory), Some(parts)) => {
                let load = |part: &Part| {
                    self.out.load(
                        part.ty,
                        memory.address.plus(part.offset),
                        memory.access(part, self.world.instances.has_punning),
                    )
                };
                Held::Parts(parts.iter().map(load).collect())
            }
            (Location::Memory(memory), None) => Held::Memory(memory),
            (Location::Cells { .. }, None) => unreachable!("only a value with parts lies in cells"),
        }
    }

    pub(super) fn assign(&mut self, place: &Place, value: Held) -> Translated {
        let (location, shape) = self.locate(place)?;
        self.write(location, &shape, value);
        Ok(())
    }

    pub(super) fn write(&mut self, location: Location, shape: &Shape, value: Held) {
        let Some(parts) = &shape.parts else {
            let Location::Memory(target) = location else { unreachable!("only a value with parts lies in cells") };
            return self.write_whole(target, shape, value);
        };
        let values = self.parts_of(value, shape);
        let memory = match location {
            Location::Memory(memory) => memory,
            Location::Cells { first, copy } => {
                for (&value, cell) in values.iter().zip(first.0..) {
                    self.out.abstract_effect(Abstract::Set(CellId(cell), value));
                }
                let Some((slot, offset)) = copy else { return };
                self.slot_memory(slot).plus(offset)
            }
        };
        parts.iter().zip(values).for_each(|(part, value)| self.write_part(memory, part, value));
    }

    pub(super) fn write_part(&mut self, memory: Memory, part: &Part, value: Value) {
        let (address, access) = (
            memory.address.plus(part.offset),
            Access { fact: Fact::None, ..memory.access(part, self.world.instances.has_punning) },
        );
        match memory.owner.filter(|_| part.ty.root_kind().is_some() && self.has_barriers()) {
            Some(owner) => self.out.abstract_effect(Abstract::StoreHandle { address, value, access, owner }),
            None => self.out.store(address, value, access),
        }
    }

    /// Whether any object of the program may be traced. Manual code makes some that are.
    fn has_barriers(&self) -> bool {
        self.options.scope == Scope::Apart
            || self.types.domains.iter().any(|mode| matches!(mode, Mode::Tracing | Mode::Manual))
    }

    pub(super) fn remember(&mut self, target: Memory, start: Value, bytes: Value) {
        if let Some(owner) = target.owner.filter(|_| self.has_barriers()) {
            self.out.abstract_effect(Abstract::Remember { start, bytes, owner });
        }
    }

    /// The scalars of a value whose type has parts.
    pub(super) fn parts_of(&mut self, value: Held, shape: &Shape) -> Parts {
        match value {
            Held::Parts(values) => values,
            Held::Memory(memory) => self.read(Location::Memory(memory), shape).into_parts(),
            Held::Zero => shape.parts.iter().flatten().map(|part| self.out.constant(part.ty, 0)).collect(),
        }
    }

    fn write_whole(&mut self, target: Memory, shape: &Shape, value: Held) {
        let size = u64::from(shape.layout.size);
        match value {
            Held::Zero if self.world.has_polls && shape.holds_references() && target.may_be_shared() => {
                let arguments = [
                    self.out.materialize(target.address),
                    self.out.constant(ValueType::Address, 0),
                    self.out.word(size),
                ];
                self.out.call_runtime(functions::COPY_WORDS, &arguments);
            }
            Held::Zero => {
                let target = self.out.materialize(target.address);
                self.out.effect(Op::ZeroMemory { target, bytes: size });
            }
            Held::Memory(source) => {
                let bytes = self.out.word(size);
                self.copy(target, source, bytes, shape.holds_references());
            }
            Held::Parts(_) => unreachable!("the type has no parts"),
        }
    }

    pub(super) fn copy(&mut self, target: Memory, source: Memory, bytes: Value, holds_references: bool) {
        let may_race = self.world.has_polls && holds_references && (target.may_be_shared() || source.may_be_shared());
        let (start, source) = (self.out.materialize(target.address), self.out.materialize(source.address));
        if may_race {
            self.out.call_runtime(functions::COPY_WORDS, &[start, source, bytes]);
        } else {
            self.out.effect(Op::CopyMemory { target: start, source, bytes });
        }
        if holds_references {
            self.remember(target, start, bytes);
        }
    }

    pub(super) fn operand(&mut self, operand: &Operand) -> Translated<Held> {
        Ok(match operand {
            Operand::Copy(place) | Operand::Move(place) => {
                let (location, shape) = self.locate(place)?;
                self.read(location, &shape)
            }
            Operand::Constant(Constant::Unit) => Held::Parts(Parts::new()),
            Operand::Constant(Constant::Primitive(primitive, bits)) => {
                self.out.constant(primitive_type(*primitive), *bits).into()
            }
            Operand::Constant(Constant::Wide(_, bytes)) => {
                Held::Parts(bytes.as_chunks().0.iter().map(|&word| self.out.word(u64::from_le_bytes(word))).collect())
            }
            Operand::Constant(Constant::Array(element, bytes)) => {
                let array = self.needs.array(self.types, *element, bytes);
                self.out.symbol(array).into()
            }
            Operand::Constant(Constant::Text(class, bytes)) => {
                let header = self.needs.text(self.types, *class, bytes)?;
                let header = Address::from(self.out.symbol(header));
                self.out.materialize(header.plus(HEADER_BYTES)).into()
            }
        })
    }

    /// An operand that is a primitive or a pointer.
    pub(super) fn scalar(&mut self, operand: &Operand) -> Translated<Value> {
        Ok(self.operand(operand)?.into_parts()[0])
    }

    /// An integer operand, extended to 64 bits. A wide one saturates, as an `i64`.
    pub(super) fn word(&mut self, operand: &Operand) -> Translated<Value> {
        let is_signed = self.type_of(operand).as_primitive().is_some_and(|primitive| primitive.is_signed());
        Ok(match *self.operand(operand)?.into_parts() {
            [value] => self.out.resize(value, is_signed, ValueType::I64),
            ref words => super::wide::saturate(&mut self.out, words, is_signed),
        })
    }
}

fn field(location: Location, owner: &Shape, index: usize) -> Location {
    let offset = owner.layout.offsets[index];
    match location {
        Location::Memory(memory) => {
            Location::Memory(memory.plus(offset).narrowed(Region::Field(owner.field_classes[index])))
        }
        Location::Cells { first, copy } => {
            let skipped = owner.parts.iter().flatten().take_while(|part| part.offset < offset).count();
            Location::Cells {
                first: CellId(first.0 + skipped as u32),
                copy: copy.map(|(slot, at)| (slot, at + offset)),
            }
        }
    }
}
