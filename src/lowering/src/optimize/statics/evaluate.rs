//! Runs the first block of an initializer on the program's data, and leaves in it what has to wait for the program.
//!
//! A store may become part of the data only if no code that still runs earlier can reach that item. So whatever such
//! code mentions, directly or not, is *exposed*, and is left alone from then on.

use crate::low::Space;
use larva_abi::WORD;
use larva_abi::object::{HEADER_BYTES, MAX_LENGTH, allocation_bytes};
use larva_ir::Table;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::low::{
    Abstract, Address, Allocation, BinaryOp, BlockId, Builder, Check, Conversion, Data, DataPointer, Function,
    Instruction, Linkage, Op, Scalar, Section, Symbol, Value, ValueType,
};
use crate::optimize::image::{self, Image};
use crate::passes::Unit;

/// What an initializer may add to the file, and how much more for each of its instructions. An array of zeros is cheaper
/// to make than to load.
const FREE_BYTES: u64 = 16 << 10;
const BYTES_PER_INSTRUCTION: u64 = 8;
/// It puts the elements of an array where vector code wants them.
const OBJECT_ALIGNMENT: u32 = 16;

#[derive(Clone)]
enum Known {
    Number(u64),
    /// An offset in the item of data with this number.
    Within(usize, i64),
}

pub(super) struct Memory<'a> {
    data: &'a mut Vec<Data>,
    items: FxHashMap<Symbol, usize>,
    /// The number of each function, and what it mentions.
    functions: FxHashMap<Symbol, (usize, Vec<Symbol>)>,
    use_counts: FxHashMap<Symbol, usize>,
    /// The descriptors of objects that hold no handle.
    plain: FxHashSet<Symbol>,
    exposed: FxHashSet<Symbol>,
    /// What C may call, once any call has been made.
    public: Vec<Symbol>,
    budget: u64,
}

impl<'a> Memory<'a> {
    pub(super) fn new(units: &[Unit], data: &'a mut Vec<Data>) -> Self {
        let mentions = |unit: &Unit| unit.function.ops().flat_map(Op::symbols).cloned().collect();
        let functions: FxHashMap<_, (_, Vec<_>)> =
            units.iter().enumerate().map(|(number, it)| (it.function.symbol.clone(), (number, mentions(it)))).collect();
        let public = units.iter().map(|unit| &unit.function).filter(|function| function.linkage == Linkage::Public);
        let public: Vec<_> = public.map(|function| function.symbol.clone()).collect();
        let mut use_counts = FxHashMap::default();
        let in_data = data.iter().flat_map(|item| &item.pointers).map(|pointer| &pointer.target);
        for symbol in functions.values().flat_map(|(_, mentions)| mentions).chain(in_data).chain(&public) {
            *use_counts.entry(symbol.clone()).or_default() += 1;
        }
        let image = Image::new(data);
        let made = units.iter().flat_map(|unit| unit.function.ops()).filter_map(|op| match op {
            Op::Abstract(Abstract::Allocate(allocation))
                if allocation.space == Space::Nursery && !allocation.is_owner =>
            {
                Some(&allocation.descriptor)
            }
            _ => None,
        });
        let has_finalizers = units.iter().any(|unit| unit.has_finalizers);
        let plain = made
            .filter(|it| !has_finalizers && image.handle_offsets(it).is_some_and(|all| all.is_empty()))
            .cloned()
            .collect();
        let items = data.iter().enumerate().map(|(number, item)| (item.symbol.clone(), number)).collect();
        Self { data, items, functions, use_counts, plain, exposed: FxHashSet::default(), public, budget: 0 }
    }

    pub(super) fn function_with_one_use(&self, symbol: &Symbol) -> Option<usize> {
        self.functions.get(symbol).filter(|_| self.use_counts.get(symbol) == Some(&1)).map(|&(number, _)| number)
    }

    pub(super) fn expose(&mut self, symbol: &Symbol) {
        let mut pending = vec![symbol.clone()];
        while let Some(symbol) = pending.pop() {
            if !self.exposed.insert(symbol.clone()) {
                continue;
            }
            if let Some(&item) = self.items.get(&symbol) {
                pending.extend(self.data[item].pointers.iter().map(|pointer| pointer.target.clone()));
            } else if let Some((_, mentions)) = self.functions.get(&symbol) {
                pending.extend(mentions.iter().cloned());
                pending.append(&mut self.public);
            }
        }
    }

    pub(super) fn evaluate(&mut self, function: &mut Function) {
        let instructions = std::mem::take(&mut function.blocks[BlockId::ENTRY].instructions);
        self.budget = FREE_BYTES + BYTES_PER_INSTRUCTION * instructions.len() as u64;
        let mut known = Table::filled(None, function.values.len());
        let mut out = Builder::new(function, BlockId::ENTRY);
        for Instruction { results, op, position } in instructions {
            out.position = position;
            match *results.as_slice() {
                [] if self.perform(&op, &known, &out).is_some() => {}
                [result] if let Some(value) = self.value_of(&op, out.type_of(result), &known, &out) => {
                    let op = match value {
                        Known::Number(bits) => {
                            out.function.values[result] = out.function.scalar(result).into();
                            Op::Constant(bits)
                        }
                        Known::Within(item, offset) => Op::Offset(Address {
                            base: out.symbol(self.data[item].symbol.clone()),
                            offset: offset as i32,
                        }),
                    };
                    known[result] = Some(value);
                    out.push(results, op);
                }
                _ => {
                    self.leave(&op, &known);
                    out.push(results, op);
                }
            }
        }
        for (id, block) in function.blocks.iter() {
            block.instructions.iter().filter(|_| id != BlockId::ENTRY).for_each(|it| self.leave(&it.op, &known));
            block.terminator.operands().iter().for_each(|&value| self.expose_value(&known[value]));
        }
    }

    /// The instruction runs with the program.
    fn leave(&mut self, op: &Op, known: &Table<Value, Option<Known>>) {
        op.for_each_operand(|value| self.expose_value(&known[value]));
        op.symbols().iter().for_each(|symbol| self.expose(symbol));
    }

    fn expose_value(&mut self, value: &Option<Known>) {
        if let &Some(Known::Within(item, _)) = value {
            self.expose(&self.data[item].symbol.clone());
        }
    }

    fn is_untouched(&self, item: usize) -> bool {
        let Data { section, linkage, symbol, .. } = &self.data[item];
        *section == Section::Writable && *linkage == Linkage::Internal && !self.exposed.contains(symbol)
    }

    fn value_of(
        &mut self,
        op: &Op,
        ty: ValueType,
        known: &Table<Value, Option<Known>>,
        out: &Builder,
    ) -> Option<Known> {
        let number = |value| if let Some(Known::Number(bits)) = known[value] { Some(bits) } else { None };
        let within = |base, distance: i64| {
            let Some(Known::Within(item, start)) = known[base] else { return None };
            let offset = start.checked_add(distance).filter(|&it| i32::try_from(it).is_ok())?;
            (0..=self.data[item].size as i64).contains(&offset).then_some((item, offset))
        };
        let wrapped = |bits| Known::Number(ty.wrapped(bits));
        Some(match *op {
            Op::Constant(bits) => Known::Number(bits),
            Op::SymbolAddress(ref symbol) => Known::Within(*self.items.get(symbol)?, 0),
            Op::Offset(Address { base, offset }) => within(base, offset.into()).map(|it| Known::Within(it.0, it.1))?,
            Op::Index { base, index, stride, .. } => {
                let distance = (number(index)? as i64).checked_mul(stride.try_into().ok()?)?;
                within(base, distance).map(|it| Known::Within(it.0, it.1))?
            }
            Op::Load(Address { base, offset }, _) | Op::Abstract(Abstract::Length(Address { base, offset })) => {
                let (item, offset) = within(base, offset.into())?;
                let is_fixed = self.data[item].section == Section::ReadOnly || !matches!(op, Op::Load(..));
                self.load(item, offset, ty.scalar()).filter(|_| is_fixed || self.is_untouched(item))?
            }
            Op::Binary(op, left, right) => wrapped(arithmetic(op, ty, number(left)?, number(right)?)?),
            Op::Convert(Conversion::Truncate | Conversion::ZeroExtend, value) => wrapped(number(value)?),
            Op::Convert(Conversion::SignExtend, value) => wrapped(out.type_of(value).signed(number(value)?) as u64),
            Op::Abstract(Abstract::Allocate(ref allocation)) => {
                let length = allocation.elements.map_or(Some(0), |(length, ..)| number(length))?;
                Known::Within(self.allocate(allocation, length)?, HEADER_BYTES.into())
            }
            _ => return None,
        })
    }

    fn load(&self, item: usize, offset: i64, scalar: Scalar) -> Option<Known> {
        let data = &self.data[item];
        match image::pointer_in(data, offset).filter(|_| scalar == Scalar::Pointer) {
            Some(pointer) => Some(Known::Within(*self.items.get(&pointer.target)?, pointer.addend.into())),
            None => image::number_in(data, offset, scalar.bytes())
                .filter(|&bits| bits == 0 || scalar != Scalar::Pointer)
                .map(Known::Number),
        }
    }

    /// The collector ignores such an object, so it must hold no handle.
    fn allocate(&mut self, allocation: &Allocation, length: u64) -> Option<usize> {
        if length > MAX_LENGTH
            || allocation.has_borrows
            || allocation.space != Space::Nursery
            || !self.plain.contains(&allocation.descriptor)
        {
            return None;
        }
        let size = allocation_bytes(allocation.size + length * allocation.elements.map_or(0, |(_, stride, _)| stride));
        self.budget = self.budget.checked_sub(size)?;
        let mut bytes = vec![0; size as usize];
        if let Some((_, _, offset)) = allocation.elements {
            bytes[(HEADER_BYTES + offset) as usize..][..WORD as usize].copy_from_slice(&length.to_le_bytes());
        }
        let (item, pointers) =
            (self.data.len(), vec![DataPointer { offset: 0, target: allocation.descriptor.clone(), addend: 0 }]);
        let symbol: Symbol = format!("{}{item}", image::STATIC_OBJECT).into();
        self.items.insert(symbol.clone(), item);
        let (linkage, section) = (Linkage::Internal, Section::Writable);
        self.data.push(Data { symbol, linkage, section, alignment: OBJECT_ALIGNMENT, size, bytes, pointers });
        Some(item)
    }

    /// `Some` if nothing of the instruction is left to do.
    fn perform(&mut self, op: &Op, known: &Table<Value, Option<Known>>, out: &Builder) -> Option<()> {
        match *op {
            Op::Store(address, value, _) | Op::Abstract(Abstract::StoreHandle { address, value, .. }) => {
                let Known::Within(item, start) = *known[address.base].as_ref()? else { return None };
                let offset = u32::try_from(start + i64::from(address.offset)).ok()?;
                self.store(item, offset, known[value].as_ref()?, out.function.scalar(value).bytes())
            }
            Op::Abstract(Abstract::Check(check)) => {
                let holds = match check {
                    Check::Bounds { index, length } => match (known[index].as_ref()?, known[length].as_ref()?) {
                        (Known::Number(index), Known::Number(length)) => index < length,
                        _ => false,
                    },
                    Check::NonNull(value) | Check::Present(value) | Check::Divisor(value) => {
                        !matches!(known[value].as_ref()?, Known::Number(0))
                    }
                };
                holds.then_some(())
            }
            _ => None,
        }
    }

    fn store(&mut self, item: usize, offset: u32, value: &Known, width: u32) -> Option<()> {
        let (start, end) = (offset as usize, offset as usize + width as usize);
        let data = &self.data[item];
        let next = data.pointers.partition_point(|it| it.offset + WORD <= offset);
        let is_over_pointer = data.pointers.get(next).is_some_and(|it| (it.offset as usize) < end);
        if !self.is_untouched(item) || end as u64 > data.size || is_over_pointer {
            return None;
        }
        self.budget = self.budget.checked_sub(end.saturating_sub(data.bytes.len()) as u64)?;
        let (bits, pointer) = match *value {
            Known::Number(bits) => (bits, None),
            Known::Within(..) if !offset.is_multiple_of(WORD) => return None,
            Known::Within(target, addend) => {
                (0, Some(DataPointer { offset, target: self.data[target].symbol.clone(), addend: addend as u32 }))
            }
        };
        let data = &mut self.data[item];
        data.bytes.resize(end.max(data.bytes.len()), 0);
        data.bytes[start..end].copy_from_slice(&bits.to_le_bytes()[..width as usize]);
        data.pointers.splice(next..next, pointer);
        Some(())
    }
}

/// On integers, before the result is wrapped.
fn arithmetic(op: BinaryOp, ty: ValueType, left: u64, right: u64) -> Option<u64> {
    use BinaryOp::*;
    let shift = u32::try_from(right).ok();
    Some(match op {
        Add | AddNoSignedWrap => left.wrapping_add(right),
        Sub => left.wrapping_sub(right),
        Mul => left.wrapping_mul(right),
        MulHigh => ((u128::from(left) * u128::from(right)) >> 64) as u64,
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        ShiftLeft => left.checked_shl(shift?)?,
        ShiftRightUnsigned => left.checked_shr(shift?)?,
        ShiftRightSigned => ty.signed(left).checked_shr(shift?)? as u64,
        DivSigned | DivUnsigned | RemSigned | RemUnsigned | FloatAdd | FloatSub | FloatMul | FloatDiv => return None,
    })
}
