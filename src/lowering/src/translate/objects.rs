//! Allocation, boxing, type tests and method lookup: all that goes through a descriptor.

use crate::Refusal;
use crate::instances::Key;
use crate::low::Space;
use larva_abi::cell;
use larva_abi::descriptor::METHODS_OFFSET;
use larva_abi::{WORD, descriptor_offset, functions};
use larva_ir::{Callee, Mode, Place};
use larva_ir::{Elements, MethodRef, Operand, Type};

use super::memory::{Held, Location, Memory, Region};
use super::{Translated, Translator};
use crate::data::{interface_hash, method_offset};
use crate::low::{
    Abstract, Address, Alias, Allocation, BinaryOp, BlockId, Check, Comparison, Op, Symbol, Value, ValueType,
};

impl Translator<'_> {
    /// The descriptor of an object that is no box.
    pub(super) fn own_descriptor(&mut self, ty: Type) -> Translated<Symbol> {
        if self.types.hierarchy.is_class(ty) {
            self.needs.descriptor(self.types, ty)
        } else {
            Ok(self.needs.cell(self.types, ty))
        }
    }

    /// Where the objects go that the function asks for.
    pub(super) fn own_space(&self) -> Space {
        let is_checked = self.options.debug && !self.is_optimized();
        match self.mode {
            Mode::Tracing => Space::Nursery,
            Mode::Counting => Space::Cell(cell::COUNTED),
            Mode::Arena => Space::Region,
            Mode::Manual => Space::Cell(cell::SOLE | if is_checked { cell::CHECKED } else { 0 }),
        }
    }

    /// Where a value goes that is thrown or becomes an object. Nothing would delete that.
    pub(super) fn implicit_space(&self) -> Space {
        if self.mode == Mode::Manual { Space::Nursery } else { self.own_space() }
    }

    pub(super) fn set_finalizer(&mut self, place: &Place, finalizer: &Callee) -> Translated {
        let object = self.scalar(&place.clone().into())?;
        self.check(Check::NonNull(object));
        let code = match finalizer {
            Callee::Direct(function) => self.address_of(Key::Function(function.clone())).into_parts()[0],
            Callee::Indirect(code) => self.code(code)?,
            _ => unreachable!("it is verified"),
        };
        self.out.call_runtime(functions::SET_FINALIZER, &[object, code]);
        Ok(())
    }

    pub(super) fn allocate_value(&mut self, descriptor: Symbol, value: &Operand, space: Space) -> Translated<Value> {
        let shape = self.shape(self.type_of(value))?;
        let object = self.allocate(descriptor, shape.ty, None, space)?;
        let value = self.taken(value)?;
        self.write(Location::Memory(Memory::of_object(object)), &shape, value);
        Ok(object)
    }

    pub(super) fn allocate_raw(
        &mut self,
        ty: Type,
        length: Option<&Operand>,
        value: Option<&Operand>,
    ) -> Translated<Value> {
        let (shape, descriptor) = (self.shape(ty)?, self.needs.cell(self.types, ty));
        let descriptor = self.out.symbol(descriptor);
        let length = match length {
            Some(length) => self.word(length)?,
            None => self.out.word(0),
        };
        let address = self.out.call_runtime(functions::ALLOCATE_RAW, &[descriptor, length])[0];
        if let Some(value) = value {
            let value = self.taken(value)?;
            self.write(
                Location::Memory(Memory { address: address.into(), region: Region::Raw, owner: None }),
                &shape,
                value,
            );
        }
        Ok(address)
    }

    /// A zeroed object.
    pub(super) fn allocate(
        &mut self,
        descriptor: Symbol,
        ty: Type,
        length: Option<&Operand>,
        space: Space,
    ) -> Translated<Value> {
        let layout = self.shape(ty)?.layout.clone();
        if space == Space::Region && layout.has_borrows {
            return Err(Refusal(format!("`{}` holds a borrow, so it cannot lie in a region", self.types.name(ty))));
        }
        let elements = match (layout.elements, length) {
            (Some(Elements::Counted { stride, length_offset, .. }), Some(length)) => {
                Some((self.word(length)?, stride.into(), length_offset))
            }
            _ => None,
        };
        let allocation = Allocation {
            descriptor,
            size: layout.size.into(),
            elements,
            has_borrows: layout.has_borrows,
            is_owner: self.types.owns(&layout),
            space,
        };
        Ok(self.out.value(ValueType::Handle, Op::Abstract(Abstract::Allocate(allocation))))
    }

    pub(super) fn make_object(&mut self, operand: &Operand) -> Translated<Value> {
        let ty = self.type_of(operand);
        let Some(boxed) = self.types.boxed(ty) else {
            let value = self.taken(operand)?;
            return self.with_contents(value, ty, |_, it| Ok(it.into_parts()[0]));
        };
        let value = self.operand(operand)?;
        self.with_contents(value, ty, |this, _| {
            let descriptor = this.needs.descriptor(this.types, boxed)?;
            let object = this.allocate(descriptor, boxed, None, this.implicit_space())?;
            // Read again: what was read before the allocation may point into an object that has moved.
            let (mut ty, mut value) = (ty, this.taken(operand)?);
            while let Some(contents) = ty.as_optional() {
                (ty, value) = (contents, this.split_optional(value, ty)?.1);
            }
            let shape = this.shape(boxed)?;
            this.write(Location::Memory(Memory::of_object(object)), &shape, value);
            Ok(object)
        })
    }

    /// Opens every layer of optional around the value and makes a handle of the contents, or else gives null.
    fn with_contents(
        &mut self,
        mut value: Held,
        mut ty: Type,
        make: impl FnOnce(&mut Self, Held) -> Translated<Value>,
    ) -> Translated<Value> {
        if ty.as_optional().is_none() || self.types.hierarchy.object_target(ty).is_some() {
            return make(self, value);
        }
        let (absent, done) = (self.out.new_block(), self.out.new_block());
        while let Some(contents) = ty.as_optional() {
            let presence;
            (presence, value) = self.split_optional(value, ty)?;
            let is_present = self.out.compare_constant(Comparison::Ne, presence, 0);
            self.out.continue_if(is_present, absent);
            ty = contents;
        }
        let object = make(self, value)?;
        Ok(self.join_with_zero(object, ValueType::Handle, absent, done))
    }

    /// Goes on in `done` with `value`, or with zero for whatever reaches `otherwise`.
    fn join_with_zero(&mut self, value: Value, ty: ValueType, otherwise: BlockId, done: BlockId) -> Value {
        self.out.jump(done, &[value]);
        self.out.block = otherwise;
        let zero = self.out.constant(ty, 0);
        self.out.jump(done, &[zero]);
        self.out.block = done;
        self.out.add_parameter(done, ty)
    }

    pub(super) fn open_object(&mut self, object: Value, ty: Type) -> Translated<Held> {
        let Some(contents) = ty.as_optional() else {
            let holds = self.is_instance(object, ty)?;
            self.check(Check::Present(holds));
            let object = self.narrow(object);
            if self.types.hierarchy.object_target(ty).is_some() {
                return Ok(object.into());
            }
            let shape = self.shape(ty)?;
            return Ok(self.read(Location::Memory(Memory::of_object(object)), &shape));
        };
        let shape = self.shape(ty)?;
        let result = match &shape.parts {
            Some(parts) => Location::Cells { first: self.new_cells(parts), copy: None },
            None => Location::Memory(self.scratch(&shape)),
        };
        self.write(result, &shape, Held::Zero);
        let (is_present, done) = (self.out.compare_constant(Comparison::Ne, object, 0), self.out.new_block());
        self.out.continue_if(is_present, done);
        let value = self.open_object(object, contents)?;
        let value = self.wrap(value, ty)?;
        self.write(result, &shape, value);
        self.out.jump(done, &[]);
        self.out.block = done;
        Ok(self.read(result, &shape))
    }

    pub(super) fn is_instance(&mut self, object: Value, ty: Type) -> Translated<Value> {
        let target = self.types.tested(ty);
        let (failed, done) = (self.out.new_block(), self.out.new_block());
        let is_present = self.out.compare_constant(Comparison::Ne, object, 0);
        self.out.continue_if(is_present, failed);
        let holds = self.test_type(object, target, failed)?;
        Ok(self.join_with_zero(holds, ValueType::I8, failed, done))
    }

    /// Whether an object is of this class or interface, or is a box of this type. It may give up early, to `failed`.
    pub(super) fn test_type(&mut self, object: Value, target: Type, failed: BlockId) -> Translated<Value> {
        let hierarchy = &self.types.hierarchy;
        let descriptor = self.descriptor_of(object);
        let found = if hierarchy.is_final(target) {
            descriptor
        } else if hierarchy.is_interface(target) {
            let entry = self.interface_entry(descriptor, target)?;
            self.load_immutable(ValueType::Address, entry, 0)
        } else {
            let depth = hierarchy.lineage(target).count() as u32 - 1;
            let own_depth = self.load_immutable(ValueType::I32, descriptor, descriptor_offset!(depth));
            let is_deep_enough = self.out.compare_constant(Comparison::UnsignedGe, own_depth, depth.into());
            self.out.continue_if(is_deep_enough, failed);
            let ancestors = self.load_immutable(ValueType::Address, descriptor, descriptor_offset!(ancestors));
            self.load_immutable(ValueType::Address, ancestors, depth * WORD)
        };
        let wanted = self.needs.descriptor(self.types, target)?;
        let wanted = self.out.symbol(wanted);
        Ok(self.out.compare(Comparison::Eq, found, wanted))
    }

    /// The code that answers a slot for an object.
    pub(super) fn find_method(&mut self, object: Value, method: MethodRef) -> Translated<Value> {
        let mut table = self.descriptor_of(object);
        if let Some(slot) = self.world.instances.shortcuts.slot(method) {
            return Ok(self.load_immutable(ValueType::Address, table, METHODS_OFFSET + WORD * slot));
        }
        if self.types.hierarchy.is_interface(method.owner) {
            table = self.interface_entry(table, method.owner)?;
        }
        Ok(self.load_immutable(ValueType::Address, table, method_offset(self.types, method)))
    }

    pub(super) fn descriptor_of(&mut self, object: Value) -> Value {
        self.out.value(ValueType::Address, Op::Abstract(Abstract::DescriptorOf(object)))
    }

    /// A handle, as a type that it may have only because of a test that has just been made.
    pub(super) fn narrow(&mut self, object: Value) -> Value {
        let op = Op::Abstract(Abstract::Narrow { object, descriptor: None });
        if self.is_optimized() { self.out.value(self.out.type_of(object), op) } else { object }
    }

    /// The entry that the interface has, if the type has the interface; some other entry otherwise.
    fn interface_entry(&mut self, descriptor: Value, interface: Type) -> Translated<Value> {
        let hash = interface_hash(&self.needs.descriptor(self.types, interface)?);
        let [shift, mask] = [descriptor_offset!(interface_shift), descriptor_offset!(interface_mask)].map(|field| {
            let narrow = self.load_immutable(ValueType::I32, descriptor, field);
            self.out.resize(narrow, false, ValueType::I64)
        });
        let hash = self.out.word(hash);
        let shifted = self.out.binary(BinaryOp::ShiftRightUnsigned, hash, shift);
        let index = self.out.binary(BinaryOp::And, shifted, mask);
        let table = self.load_immutable(ValueType::Address, descriptor, descriptor_offset!(interfaces));
        let slot = self.out.element(table, index, WORD);
        Ok(self.load_immutable(ValueType::Address, slot, 0))
    }

    fn load_immutable(&mut self, ty: ValueType, base: Value, offset: u32) -> Value {
        self.out.load(ty, Address::from(base).plus(offset), Alias::Immutable)
    }
}
