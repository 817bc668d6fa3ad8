//! Keeps the fields of a new object or of a slot in SSA values, if its address only ever serves to read and write them.
//! Such an object is never made.
//!
//! An address that passes through a block's parameter counts as another use. So every access is to the object that its
//! instruction made last, and one set of cells serves all the rounds of a loop.

use std::collections::BTreeMap;
use std::ops::Range;

use larva_ir::Table;
use rustc_hash::FxHashMap;

use crate::low::{
    Abstract, Address, BlockId, Builder, CellId, Check, Conversion, Function, Instruction, Op, Slot, SlotId, Value,
    ValueType,
};
use crate::passes::{Copies, ssa};

/// More fields than this would not stay in registers anyway.
const MAX_FIELDS: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Storage {
    Slot(SlotId),
    Object(Value),
}

struct Field {
    ty: ValueType,
    is_read: bool,
    cell: Option<CellId>,
}

struct Record {
    bytes: i64,
    fields: BTreeMap<i64, Field>,
    zeroed: Vec<Range<i64>>,
}

/// The storage that may still be replaced, and the values that point into any.
#[derive(Default)]
struct Records {
    records: BTreeMap<Storage, Record>,
    pointers: FxHashMap<Value, (Storage, i64)>,
}

/// Says whether it replaced anything.
pub(super) fn run(function: &mut Function) -> bool {
    let mut records = Records::find(function);
    records.records.retain(|_, record| record.is_separable());
    if records.records.is_empty() {
        return false;
    }
    let mut cells = Table::new();
    for (storage, record) in &mut records.records {
        record.fields.values_mut().filter(|it| it.is_read).for_each(|it| it.cell = Some(cells.push(it.ty)));
        if let Storage::Slot(slot) = *storage {
            function.slots[slot] = Slot { bytes: 0, alignment: 1, roots: Vec::new() };
        }
    }
    function.blocks.ids().for_each(|block| records.rewrite(function, block));
    ssa::run(function, &cells, &Copies::default());
    true
}

impl Record {
    fn new(bytes: u64) -> Self {
        Self { bytes: bytes as i64, fields: BTreeMap::new(), zeroed: Vec::new() }
    }

    /// Says whether the access agrees with the others at its offset.
    fn note(&mut self, offset: i64, ty: ValueType, is_read: bool) -> bool {
        let field = self.fields.entry(offset).or_insert(Field { ty, is_read, cell: None });
        let agrees = if is_read && field.is_read { field.ty == ty } else { field.ty.scalar() == ty.scalar() };
        // A stored pointer may be a constant, so only a load tells whether the collector must see the field.
        if is_read {
            (field.ty, field.is_read) = (ty, true);
        }
        agrees && self.fields.len() <= MAX_FIELDS
    }

    fn is_separable(&self) -> bool {
        let mut end = 0;
        self.fields.iter().all(|(&start, field)| {
            let follows = start >= std::mem::replace(&mut end, start + i64::from(field.ty.scalar().bytes()));
            let is_cut = |at: i64| start < at && at < end;
            follows && end <= self.bytes && !self.zeroed.iter().any(|range| is_cut(range.start) || is_cut(range.end))
        })
    }

    fn zero(&self, out: &mut Builder<'_>, range: Range<i64>) {
        for (cell, ty) in self.fields.range(range).filter_map(|(_, field)| Some((field.cell?, field.ty))) {
            let zero = out.constant(ty, 0);
            out.abstract_effect(Abstract::Set(cell, zero));
        }
    }
}

impl Records {
    fn find(function: &Function) -> Self {
        let mut this = Self::default();
        for (id, slot) in function.slots.iter().filter(|(_, slot)| slot.bytes > 0) {
            this.records.insert(Storage::Slot(id), Record::new(slot.bytes.into()));
        }
        for variable in function.debug.variables.values() {
            this.records.remove(&Storage::Slot(variable.slot));
        }
        for block in function.blocks.values() {
            block.instructions.iter().for_each(|instruction| this.visit(function, instruction));
            block.terminator.operands().iter().for_each(|&value| this.give_up(value));
        }
        this
    }

    fn give_up(&mut self, value: Value) {
        if let Some((storage, _)) = self.pointers.get(&value) {
            self.records.remove(storage);
        }
    }

    fn locate(&self, Address { base, offset }: Address) -> Option<(Storage, i64)> {
        self.pointers.get(&base).map(|&(storage, start)| (storage, start + i64::from(offset)))
    }

    fn access(&mut self, address: Address, ty: ValueType, is_read: bool) {
        if let Some((storage, offset)) = self.locate(address)
            && self.records.get_mut(&storage).is_some_and(|record| !record.note(offset, ty, is_read))
        {
            self.records.remove(&storage);
        }
    }

    fn visit(&mut self, function: &Function, Instruction { results, op, .. }: &Instruction) {
        match *op {
            Op::SlotAddress(slot) => drop(self.pointers.insert(results[0], (Storage::Slot(slot), 0))),
            Op::Abstract(Abstract::Allocate(ref allocation))
                if allocation.elements.is_none() && !allocation.is_owner =>
            {
                self.records.insert(Storage::Object(results[0]), Record::new(allocation.size));
                self.pointers.insert(results[0], (Storage::Object(results[0]), 0));
            }
            Op::Offset(address) => self.pointers.extend(self.locate(address).map(|it| (results[0], it))),
            Op::Convert(Conversion::Pointer, base) | Op::Abstract(Abstract::Narrow { object: base, .. }) => {
                self.pointers.extend(self.locate(base.into()).map(|it| (results[0], it)));
            }
            Op::Load(address, _) => self.access(address, function.values[results[0]], true),
            Op::Store(address, value, _) | Op::Abstract(Abstract::StoreHandle { address, value, .. }) => {
                self.access(address, function.values[value], false);
                self.give_up(value);
            }
            Op::ZeroMemory { target, bytes } => {
                if let Some((storage, start)) = self.locate(target.into())
                    && let Some(record) = self.records.get_mut(&storage)
                    && (start, bytes as i64) != (0, record.bytes)
                {
                    record.zeroed.push(start..start + bytes as i64);
                }
            }
            Op::Abstract(Abstract::Check(Check::NonNull(_)) | Abstract::Retain { .. } | Abstract::Release { .. }) => {}
            _ => op.for_each_operand(|value| self.give_up(value)),
        }
    }

    fn replaced(&self, address: Address) -> Option<(&Record, i64)> {
        let (storage, offset) = self.locate(address)?;
        Some((self.records.get(&storage)?, offset))
    }

    fn rewrite(&self, function: &mut Function, block: BlockId) {
        let instructions = std::mem::take(&mut function.blocks[block].instructions);
        let mut out = Builder::new(function, block);
        for Instruction { results, op, position } in instructions {
            out.position = position;
            let subject = match op {
                Op::Load(address, _) | Op::Store(address, ..) | Op::Abstract(Abstract::StoreHandle { address, .. }) => {
                    Some(address)
                }
                Op::ZeroMemory { target, .. }
                | Op::Abstract(
                    Abstract::Check(Check::NonNull(target))
                    | Abstract::Retain { value: target, .. }
                    | Abstract::Release { value: target, .. },
                ) => Some(target.into()),
                _ => results.first().map(|&result| result.into()),
            };
            let Some((record, offset)) = subject.and_then(|address| self.replaced(address)) else {
                out.push(results, op);
                continue;
            };
            let cell = record.fields.get(&offset).and_then(|field| field.cell);
            match (op, cell) {
                (Op::Load(..), Some(cell)) => out.push(results, Op::Abstract(Abstract::Get(cell))),
                (Op::Store(_, value, _) | Op::Abstract(Abstract::StoreHandle { value, .. }), Some(cell)) => {
                    out.abstract_effect(Abstract::Set(cell, value));
                }
                (Op::ZeroMemory { bytes, .. }, _) => record.zero(&mut out, offset..offset + bytes as i64),
                (Op::Abstract(Abstract::Allocate(_)), _) => record.zero(&mut out, 0..record.bytes),
                _ => {}
            }
        }
    }
}
