//! Slots, addresses, loads and stores, with what is known of each access.

use inkwell::values::{BasicValue, BasicValueEnum, InstructionValue, PointerValue};
use inkwell::{AtomicOrdering, AtomicRMWBinOp};
use larva_abi::WORD;
use larva_lowering::low::debug::Variable;
use larva_lowering::low::{Access, Address, Alias, Atomic, Fact, Root, Scalar, Table, Value, ValueType};

use super::Result;
use super::function::Translator;
use crate::attributes::range_end;
use crate::builder::offset;

impl<'ctx> Translator<'_, '_, 'ctx> {
    /// It comes first in the entry block.
    pub fn declare_slots(&mut self) -> Result<()> {
        let (mut bytes, mut alignment, mut roots) = (0_u32, WORD, Vec::new());
        let mut starts = Table::filled(0, self.source.slots.len());
        for (id, slot) in self.source.slots.iter().filter(|(_, slot)| !slot.roots.is_empty()) {
            starts[id] = bytes.next_multiple_of(slot.alignment.max(WORD));
            roots.extend(slot.roots.iter().map(|root| Root { offset: starts[id] as i32 + root.offset, ..*root }));
            bytes = starts[id] + slot.bytes;
            alignment = alignment.max(slot.alignment);
        }
        self.root_slots = (!roots.is_empty()).then(|| self.alloca(bytes, alignment, "roots")).transpose()?;
        for slot in self.source.slots.values() {
            let place = match self.root_slots {
                Some(shared) if !slot.roots.is_empty() => shared,
                _ => self.alloca(slot.bytes, slot.alignment, "slot")?,
            };
            self.slots.push(place);
        }
        let entry = self.builder.get_insert_block().ok_or("it has no entry")?;
        for (id, &Variable { slot, .. }) in self.source.debug.variables.iter() {
            self.unit.metadata.declare(&self.metadata, id, (self.slots[slot], starts[slot]), entry)?;
        }

        let Some(shared) = self.root_slots else { return Ok(()) };
        for (place, &start) in self.slots.values_mut().zip(starts.values()) {
            *place = offset(&self.builder, *place, start.into())?;
        }
        Ok(self.unit.frames.enter(self.unit.module, &self.builder, (shared, bytes), roots)?)
    }

    fn alloca(&self, bytes: u32, alignment: u32, name: &str) -> Result<PointerValue<'ctx>> {
        let pointer = self.builder.build_alloca(self.unit.context.i8_type().array_type(bytes), name)?;
        pointer.as_instruction_value().ok_or("an alloca was folded")?.set_alignment(alignment)?;
        Ok(pointer)
    }

    pub fn address(&self, address: Address) -> Result<PointerValue<'ctx>> {
        Ok(offset(&self.builder, self.pointer(address.base), address.offset.into())?)
    }

    pub fn index(&self, base: Value, index: Value, stride: u64, stays_inside: bool) -> Result<PointerValue<'ctx>> {
        let (base, index) = (self.pointer(base), self.value(index).into_int_value());
        // An array type's length has 32 bits.
        let (stride, index) = match u32::try_from(stride) {
            Ok(stride) => (stride, index),
            Err(_) => (1, self.builder.build_int_mul(index, index.get_type().const_int(stride, false), "")?),
        };
        let element = self.unit.context.i8_type().array_type(stride);
        // SAFETY: a single index suits any element type.
        Ok(unsafe {
            if stays_inside {
                self.builder.build_in_bounds_gep(element, base, &[index], "")?
            } else {
                self.builder.build_gep(element, base, &[index], "")?
            }
        })
    }

    pub fn load(&mut self, result: Value, address: Address, access: Access) -> Result<BasicValueEnum<'ctx>> {
        let value = self.builder.build_load(self.type_of(result), self.address(address)?, "")?;
        let load = value.as_instruction_value().ok_or("a load was folded")?;
        self.classify(load, result, access.alias)?;
        if access.is_shared {
            load.set_atomic_ordering(AtomicOrdering::Unordered)?;
        }
        if access.alias == Alias::Immutable {
            self.annotate(load, "invariant.load", &[])?;
        }
        self.state_fact(load, result, access.fact)?;
        Ok(value)
    }

    pub fn store(&mut self, address: Address, value: Value, access: Access) -> Result<()> {
        let store = self.builder.build_store(self.address(address)?, self.value(value))?;
        self.classify(store, value, access.alias)?;
        if self.unit.is_wasm() && access.alias == Alias::Any && self.source.scalar(value) == Scalar::Pointer {
            // Only such memory may have held something else, and be read as a number.
            let upper = offset(&self.builder, self.address(address)?, (WORD / 2).into())?;
            self.builder.build_store(upper, self.unit.context.i32_type().const_zero())?.set_alignment(1)?;
        }
        if access.publishes() && !self.unit.platform.target.keeps_store_order {
            store.set_atomic_ordering(AtomicOrdering::Release)?;
        }
        // Volatile stores keep their order in the code. Where that is enough, a release would hold up loads of numbers.
        Ok(store.set_volatile(access.is_shared)?)
    }

    pub fn atomic(&mut self, operation: Atomic, arguments: &[Value], results: &[Value]) -> Result<()> {
        const ORDER: AtomicOrdering = AtomicOrdering::SequentiallyConsistent;
        let (address, number) =
            (self.pointer(arguments[0]), |index: usize| self.value(arguments[index]).into_int_value());
        let old: BasicValueEnum = match operation {
            Atomic::Publish => return Ok(self.builder.build_fence(AtomicOrdering::Release, false, "").map(drop)?),
            Atomic::Load => {
                let value = self.builder.build_load(self.type_of(results[0]), address, "")?;
                let load = value.as_instruction_value().ok_or("a load was folded")?;
                load.set_alignment(self.source.scalar(results[0]).bytes())?;
                load.set_atomic_ordering(ORDER)?;
                value
            }
            Atomic::Store | Atomic::Exchange => {
                self.builder.build_atomicrmw(AtomicRMWBinOp::Xchg, address, number(1), ORDER)?.into()
            }
            Atomic::Add => self.builder.build_atomicrmw(AtomicRMWBinOp::Add, address, number(1), ORDER)?.into(),
            Atomic::CompareExchange => self.builder.build_extract_value(
                self.builder.build_cmpxchg(address, number(1), number(2), ORDER, ORDER)?,
                0,
                "",
            )?,
        };
        results.iter().for_each(|&result| self.set(result, old));
        Ok(())
    }

    pub fn copy_memory(&self, target: Value, source: Value, bytes: Value) -> Result<()> {
        let bytes = self.value(bytes).into_int_value();
        self.builder.build_memmove(self.pointer(target), 1, self.pointer(source), 1, bytes)?;
        Ok(())
    }

    pub fn zero_memory(&self, target: Value, bytes: u64) -> Result<()> {
        let context = self.unit.context;
        let bytes = context.i64_type().const_int(bytes, false);
        self.builder.build_memset(self.pointer(target), 1, context.i8_type().const_zero(), bytes)?;
        Ok(())
    }

    fn classify(&mut self, access: InstructionValue<'ctx>, value: Value, alias: Alias) -> Result<()> {
        access.set_alignment(if alias == Alias::Any { 1 } else { self.source.scalar(value).bytes() })?;
        if alias == Alias::Volatile {
            access.set_volatile(true)?;
        }
        if let Some(tag) = self.unit.alias_tags.of_access(alias) {
            access.set_metadata(tag, self.unit.context.get_kind_id("tbaa"))?;
        }
        Ok(())
    }

    fn state_fact(&self, load: InstructionValue<'ctx>, result: Value, fact: Fact) -> Result<()> {
        let number = |value: u32| self.unit.context.i64_type().const_int(value.into(), false).into();
        match fact {
            Fact::None | Fact::Unaliased | Fact::ResultAddress => return Ok(()),
            Fact::AtMost(most) => {
                let ty = self.type_of(result).into_int_type();
                if let Some(end) = range_end(ty, most) {
                    self.annotate(load, "range", &[ty.const_zero().into(), ty.const_int(end, false).into()])?;
                }
            }
            Fact::NonNull => self.annotate(load, "nonnull", &[])?,
            Fact::Dereferenceable(bytes) => {
                self.annotate(load, "nonnull", &[])?;
                self.annotate(load, "dereferenceable", &[number(bytes)])?;
                if self.source.values[result] == ValueType::Handle {
                    // LLVM moves a load out of a branch only if it knows its address to be aligned.
                    self.annotate(load, "align", &[number(WORD)])?;
                }
            }
        }
        self.annotate(load, "noundef", &[])
    }

    pub fn pointer(&self, value: Value) -> PointerValue<'ctx> {
        self.value(value).into_pointer_value()
    }
}
