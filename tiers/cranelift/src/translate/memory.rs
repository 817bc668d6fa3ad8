//! Slots, addresses, loads and stores. An access to a slot is addressed from the stack pointer, with no register.

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};
use larva_lowering::low::{Access, Address, Alias, Atomic, SlotId, Value};

use super::{Operand, POINTER, Translator, Values};

/// Up to this size, copying or zeroing takes less code and time than a call to the C library does.
const MAX_INLINE_BYTES: u64 = 64;

impl<'a> Translator<'a, '_> {
    /// Also zeroes their roots, so it comes first in the entry block.
    pub(super) fn declare_slots(&mut self) {
        for slot in self.source.slots.values() {
            let data =
                ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, slot.bytes, slot.alignment.ilog2() as u8);
            let id = self.cursor.func.create_sized_stack_slot(data);
            for range in larva_objects::root_ranges(&slot.roots) {
                self.zero_memory(Operand::InSlot(id, range.start as i32), range.len() as u64);
            }
        }
    }

    pub(super) fn offset(&mut self, base: Operand, offset: i32) -> Operand {
        match self.fold_into_slot(base, offset) {
            (folded, 0) => folded,
            (base, offset) => {
                let base = self.materialize(base, POINTER);
                Operand::Computed(self.cursor.ins().iadd_imm_s(base, i64::from(offset)))
            }
        }
    }

    pub(super) fn index(&mut self, base: Value, index: Value, stride: u64) -> ir::Value {
        let (base, index) = (self.value(base), self.value(index));
        let distance = match stride {
            1 => index,
            _ if stride.is_power_of_two() => self.cursor.ins().ishl_imm_u(index, i64::from(stride.ilog2())),
            _ => self.cursor.ins().imul_imm_s(index, stride as i64),
        };
        self.cursor.ins().iadd(base, distance)
    }

    pub(super) fn load(&mut self, ty: ir::Type, address: Address, access: Access) -> ir::Value {
        self.load_at(ty, self.operand(address.base), address.offset, flags(access.alias))
    }

    pub(super) fn store(&mut self, address: Address, value: Value, access: Access) {
        let value = self.value(value);
        if access.publishes() && !self.keeps_store_order {
            let place = self.offset(self.operand(address.base), address.offset);
            let place = self.materialize(place, POINTER);
            self.cursor.ins().atomic_store(flags(access.alias), value, place);
        } else {
            self.store_at(value, self.operand(address.base), address.offset, flags(access.alias));
        }
    }

    pub(super) fn copy_memory(&mut self, target: Value, source: Value, bytes: Value) {
        if let Operand::Constant(bytes @ ..=MAX_INLINE_BYTES) = self.operand(bytes) {
            let (target, source, flags) = (self.operand(target), self.operand(source), flags(Alias::Any));
            // Everything is read before anything is written, as the two may overlap.
            let values: Values = pieces(bytes).map(|(offset, ty)| self.load_at(ty, source, offset, flags)).collect();
            for ((offset, _), value) in pieces(bytes).zip(values) {
                self.store_at(value, target, offset, flags);
            }
        } else {
            let arguments = self.values(&[target, source, bytes]);
            self.call_library("memmove", &arguments);
        }
    }

    pub(super) fn zero_memory(&mut self, target: Operand, bytes: u64) {
        if bytes <= MAX_INLINE_BYTES {
            for (offset, ty) in pieces(bytes) {
                let zero = self.cursor.ins().iconst(ty, 0);
                self.store_at(zero, target, offset, flags(Alias::Any));
            }
        } else {
            let arguments =
                [(target, POINTER), (Operand::Constant(0), types::I32), (Operand::Constant(bytes), POINTER)]
                    .map(|(operand, ty)| self.materialize(operand, ty));
            self.call_library("memset", &arguments);
        }
    }

    fn call_library(&mut self, symbol: &'a str, arguments: &[ir::Value]) {
        let signature = self.signature_of(arguments, &[], false);
        self.call_symbol(symbol, signature, arguments);
    }

    pub(super) fn atomic(&mut self, operation: Atomic, arguments: &[ir::Value], results: &[Value]) -> ir::Inst {
        if operation == Atomic::Publish {
            return self.cursor.ins().fence();
        }
        let ty = arguments
            .get(1)
            .map_or_else(|| self.type_of(results[0]), |&number| self.cursor.func.dfg.value_type(number));
        let (build, flags, address) = (self.cursor.ins(), MemFlagsData::trusted(), arguments[0]);
        let old = match operation {
            Atomic::Load => build.atomic_load(ty, flags, address),
            Atomic::Store | Atomic::Exchange => {
                build.atomic_rmw(ty, flags, ir::AtomicRmwOp::Xchg, address, arguments[1])
            }
            Atomic::Add => build.atomic_rmw(ty, flags, ir::AtomicRmwOp::Add, address, arguments[1]),
            Atomic::CompareExchange => build.atomic_cas(flags, address, arguments[1], arguments[2]),
            Atomic::Publish => unreachable!("it is dealt with above"),
        };
        self.cursor.func.dfg.value_def(old).unwrap_inst()
    }

    fn load_at(&mut self, ty: ir::Type, base: Operand, offset: i32, flags: MemFlagsData) -> ir::Value {
        match self.fold_into_slot(base, offset) {
            (Operand::InSlot(slot, offset), 0) => self.cursor.ins().stack_load(POINTER, ty, slot, offset),
            (base, offset) => {
                let base = self.materialize(base, POINTER);
                self.cursor.ins().load(ty, flags, base, offset)
            }
        }
    }

    fn store_at(&mut self, value: ir::Value, base: Operand, offset: i32, flags: MemFlagsData) {
        match self.fold_into_slot(base, offset) {
            (Operand::InSlot(slot, offset), 0) => self.cursor.ins().stack_store(POINTER, value, slot, offset),
            (base, offset) => {
                let base = self.materialize(base, POINTER);
                self.cursor.ins().store(flags, value, base, offset)
            }
        };
    }

    /// The same address, with an offset of 0 if it lies within a slot.
    fn fold_into_slot(&self, base: Operand, offset: i32) -> (Operand, i32) {
        if let Operand::InSlot(slot, start) = base
            && let Some(sum) = start.checked_add(offset)
            && u32::try_from(sum).is_ok_and(|sum| sum < self.source.slots[SlotId(slot.as_u32())].bytes)
        {
            return (Operand::InSlot(slot, sum), 0);
        }
        (base, offset)
    }
}

fn flags(alias: Alias) -> MemFlagsData {
    if alias == Alias::Any { MemFlagsData::new() } else { MemFlagsData::trusted() }
}

/// The offsets and types of the fewest integers that make up so many bytes.
fn pieces(bytes: u64) -> impl Iterator<Item = (i32, ir::Type)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let offset = next;
        let fits = |ty: &ir::Type| offset + u64::from(ty.bytes()) <= bytes;
        let ty = [types::I64, types::I32, types::I16, types::I8].into_iter().find(fits)?;
        next += u64::from(ty.bytes());
        Some((offset as i32, ty))
    })
}
