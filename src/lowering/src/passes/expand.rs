//! Expands checks, polls, allocations and write barriers into plain instructions: the one place where they are written.
//!
//! Every slow path is cold. One that may collect is a call that the optimizer knows nothing about, so no access to the
//! heap moves across a collection, and it cannot matter on which side of its barrier a store ends up.

use crate::low::Space;
use larva_abi::cell;
use larva_abi::functions::{self, Effect, RuntimeFunction};
use larva_abi::object::{
    CARD_SHIFT, CARDED, FIRST_CARD, FLAG_MASK, HEADER_BYTES, MAX_INLINE_BYTES, MAX_LENGTH, UNLOGGED, allocation_bytes,
};
use larva_abi::{WORD, context_offset};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::graph;
use crate::Options;
use crate::low::{
    Abstract, Access, Address, Alias, Allocation, Atomic, BinaryOp, BlockId, Builder, Call, Callee, Check, Comparison,
    Conversion, Fact, Function, Instruction, Op, Owner, Roots, SiteId, Terminator, Value, ValueType,
};

/// Past this many in one function, allocations are calls. Each slow path costs a tier time for every value that is live
/// across it.
const MAX_INLINE_ALLOCATIONS: usize = 128;

pub(super) fn run(function: &mut Function, options: Options, has_threads: bool) {
    let ids = function.blocks.ids();
    let mut expander = Expander {
        out: Builder::new(function, BlockId::ENTRY),
        panics: FxHashMap::default(),
        allocations: 0,
        releases: 0,
        has_threads,
        options,
    };
    for id in ids {
        let block = &mut expander.out.function.blocks[id];
        if !block.instructions.iter().any(|instruction| matches!(instruction.op, Op::Abstract(_))) {
            continue;
        }
        let instructions = std::mem::take(&mut block.instructions);
        let (terminator, end_position) =
            (std::mem::replace(&mut block.terminator, Terminator::Unreachable), block.position);
        expander.out.block = id;
        for Instruction { results, op, position } in instructions {
            expander.out.position = position;
            match op {
                Op::Abstract(op) => expander.expand(op, results.first().copied()),
                op => expander.out.push(results, op),
            }
        }
        expander.out.position = end_position;
        expander.out.terminate(terminator);
    }
    graph::sort_blocks(function);
}

pub(super) struct Expander<'f> {
    pub(super) out: Builder<'f>,
    pub(super) has_threads: bool,
    options: Options,
    /// The block for each panic without arguments on each line.
    panics: FxHashMap<(&'static str, i32, Option<SiteId>), BlockId>,
    /// How many outside cold blocks there have been.
    allocations: usize,
    pub(super) releases: usize,
}

impl Expander<'_> {
    fn expand(&mut self, op: Abstract, result: Option<Value>) {
        match (op, result) {
            (Abstract::Check(check), _) => self.check(check),
            (Abstract::Assume(_), _) => {}
            (Abstract::Poll, _) => self.poll(),
            (Abstract::Retain { value, is_counted, .. }, _) => self.retain(value, is_counted),
            (Abstract::Release { value, is_counted }, _) => self.release(value, is_counted),
            (Abstract::Chores, _) => self.chores(),
            (Abstract::Length(address), Some(result)) => {
                let access = Access { fact: Fact::AtMost(MAX_LENGTH), ..Alias::Length.into() };
                self.out.push(smallvec![result], Op::Load(address, access));
            }
            (Abstract::DescriptorOf(object), Some(result)) => {
                let header = self.out.load_header(object);
                let address = self.out.binary_constant(BinaryOp::And, header, !FLAG_MASK);
                self.out.push(smallvec![result], Op::Convert(Conversion::IntegerToPointer, address));
            }
            (Abstract::Narrow { object, .. }, Some(result)) => {
                self.out.push(smallvec![result], Op::Convert(Conversion::Pointer, object));
            }
            (Abstract::Allocate(allocation), Some(result)) => {
                self.allocate(allocation, result);
                // A thread that finds the object through a race must find its header, its length and its zeros too.
                if self.has_threads && !self.options.platform.target.keeps_store_order {
                    self.out.call(Call::new(Callee::Atomic(Atomic::Publish), vec![result], false, false), None);
                }
            }
            (Abstract::StoreHandle { address, value, access, owner }, _) => {
                self.out.store(address, value, access);
                // Null and constant objects are not handles to the collector.
                if matches!(self.out.type_of(value), ValueType::Handle | ValueType::Borrow) {
                    self.barrier(address, None, owner);
                }
            }
            (Abstract::Remember { start, bytes, owner }, _) => self.barrier(start.into(), Some(bytes), owner),
            (op, _) => unreachable!("`{op}` is gone by now"),
        }
    }

    /// Fills a block aside, and returns to the current one.
    fn fill(&mut self, block: BlockId, contents: impl FnOnce(&mut Builder<'_>)) {
        let resume = std::mem::replace(&mut self.out.block, block);
        contents(&mut self.out);
        self.out.block = resume;
    }

    pub(super) fn cold(&mut self, contents: impl FnOnce(&mut Builder<'_>)) -> BlockId {
        let (block, position) = (self.out.new_cold_block(), self.out.position);
        self.out.step_aside();
        self.fill(block, contents);
        self.out.position = position;
        block
    }

    fn check(&mut self, check: Check) {
        let (value, panic) = match check {
            Check::Bounds { index, length } => {
                let limit = self.out.resize(length, false, self.out.type_of(index));
                let is_inside = self.out.compare(Comparison::UnsignedLt, index, limit);
                let failed = self.cold(|out| {
                    let index = out.resize(index, true, ValueType::I64);
                    out.call_runtime(functions::PANIC_INDEX, &[index, length]);
                });
                return self.out.continue_if(is_inside, failed);
            }
            Check::NonNull(value) | Check::Present(value) => (value, functions::PANIC_NULL),
            Check::Divisor(value) => (value, functions::PANIC_DIVISION),
        };
        let key = (panic.symbol, self.out.position.line, self.out.position.site);
        let failed =
            self.panics.get(&key).copied().unwrap_or_else(|| self.cold(|out| drop(out.call_runtime(panic, &[]))));
        self.panics.insert(key, failed);
        let holds = self.out.compare_constant(Comparison::Ne, value, 0);
        self.out.continue_if(holds, failed);
    }

    fn poll(&mut self) {
        if self.options.has_opaque_polls {
            return drop(self.out.call_runtime(RuntimeFunction { preserves_registers: false, ..functions::POLL }, &[]));
        }
        let effect = if self.options.roots == Roots::Conservative { Effect::Moves } else { Effect::Collects };
        let done = self.out.new_block();
        let stop = self.cold(|out| {
            out.call_runtime(RuntimeFunction { effect, ..functions::POLL }, &[]);
            out.jump(done, &[]);
        });
        let address = Address::from(self.out.context()).plus(context_offset!(poll));
        let request = self.out.load(ValueType::I64, address, Alias::Volatile);
        let is_requested = self.out.compare_constant(Comparison::Ne, request, 0);
        self.out.branch(is_requested, stop, done);
        self.out.block = done;
    }

    fn allocate(&mut self, allocation: Allocation, result: Value) {
        let Allocation { descriptor, size, elements, has_borrows, is_owner, space } = allocation;
        let descriptor = self.out.symbol(descriptor);
        let fixed_bytes = allocation_bytes(size);
        let is_cold = self.out.function.blocks[self.out.block].is_cold;
        self.allocations += usize::from(!is_cold);
        let (function, flags, fits_inline) = match space {
            Space::Nursery => (functions::ALLOCATE, 0, !has_borrows && !is_owner),
            Space::Region => (functions::REGION_ALLOCATE, 0, elements.is_none() && !is_owner),
            Space::Cell(flags) => (
                functions::ALLOCATE_CELL,
                flags,
                elements.is_none() && cell::bytes(size) <= cell::MAX_INLINE_BYTES && flags & cell::CHECKED == 0,
            ),
        };
        let descriptor = self.out.materialize(Address::from(descriptor).plus(flags as u32));
        let fits_inline = fits_inline && self.options.allocates_inline;
        if fixed_bytes > MAX_INLINE_BYTES || !fits_inline || is_cold || self.allocations > MAX_INLINE_ALLOCATIONS {
            let length = elements.map_or_else(|| self.out.word(0), |(length, ..)| length);
            let object = self.out.call_runtime(function, &[descriptor, length])[0];
            return self.out.push(smallvec![result], Op::Convert(Conversion::Pointer, object));
        } else if let Space::Cell(_) = space {
            return self.allocate_cell(descriptor, size, result);
        }
        let Some((length, stride, length_offset)) = elements else {
            let bytes = self.out.word(fixed_bytes);
            let header = self.bump(space, bytes, descriptor);
            self.out.push(smallvec![result], Op::Offset(Address::from(header).plus(HEADER_BYTES)));
            if space == Space::Region {
                self.zero_payload(result, size);
            }
            return;
        };
        let done = self.out.new_block();
        self.out.function.blocks[done].parameters.push(result);
        // Also taken by a negative length.
        let large = self.cold(|out| {
            let object = out.call_runtime(functions::ALLOCATE, &[descriptor, length]);
            out.jump(done, &object);
        });
        let is_small =
            self.out.compare_constant(Comparison::UnsignedLe, length, (MAX_INLINE_BYTES - fixed_bytes) / stride);
        self.out.continue_if(is_small, large);
        let slack = u64::from(WORD) - 1;
        let element_bytes = self.out.binary_constant(BinaryOp::Mul, length, stride);
        let padded = self.out.binary_constant(BinaryOp::Add, element_bytes, fixed_bytes + slack);
        let bytes = self.out.binary_constant(BinaryOp::And, padded, !slack);
        let payload = Address::from(self.bump(space, bytes, descriptor)).plus(HEADER_BYTES);
        self.out.store(payload.plus(length_offset), length, Alias::Length);
        let object = self.out.materialize(payload);
        self.out.jump(done, &[object]);
        self.out.block = done;
    }

    /// Takes memory from the nursery, which is zeroed, or from a region. It writes a header at its start and gives that address. The header is
    /// written after the paths meet, so that an optimizer sees the class and the age of the new object.
    fn bump(&mut self, space: Space, bytes: Value, descriptor: Value) -> Value {
        let (refill, cursor_offset, limit_offset) = match space {
            Space::Region => (functions::REGION_REFILL, context_offset!(region_cursor), context_offset!(region_limit)),
            _ => (functions::REFILL, context_offset!(cursor), context_offset!(limit)),
        };
        let advance = |out: &mut Builder<'_>, base| {
            out.value(ValueType::Address, Op::Index { base, index: bytes, stride: 1, stays_inside: false })
        };
        let done = self.out.new_block();
        let header = self.out.add_parameter(done, ValueType::Address);
        let next = self.out.add_parameter(done, ValueType::Address);
        let refill = self.cold(|out| {
            let cursor = out.call_runtime(refill, &[bytes])[0];
            let end = advance(out, cursor);
            out.jump(done, &[cursor, end]);
        });
        let cursor = self.out.load_context(ValueType::Address, cursor_offset);
        let limit = self.out.load_context(ValueType::Address, limit_offset);
        let end = advance(&mut self.out, cursor);
        let fits = self.out.compare(Comparison::UnsignedLe, end, limit);
        self.out.continue_if(fits, refill);
        self.out.jump(done, &[cursor, end]);
        self.out.block = done;
        self.out.store_context(cursor_offset, next);
        let word = self.out.convert(Conversion::PointerToInteger, descriptor, ValueType::I64);
        self.out.store(header.into(), word, Alias::Header);
        header
    }

    /// The barrier for a range of `bytes`, or for one handle.
    fn barrier(&mut self, address: Address, bytes: Option<Value>, owner: Owner) {
        let done = self.out.new_block();
        let object = match owner {
            Owner::Field(object) | Owner::Element(object) => Some(object),
            Owner::Unknown => None,
        };
        let remember = self.cold(|out| {
            let (start, bytes) = (out.materialize(address), bytes.unwrap_or_else(|| out.word(WORD.into())));
            match object {
                Some(object) => out.call_runtime(functions::REMEMBER, &[object, start, bytes]),
                None => out.call_runtime(functions::REMEMBER_AT, &[start, bytes]),
            };
            out.jump(done, &[]);
        });
        match (owner, bytes) {
            (Owner::Unknown, _) => {
                let start = self.out.load_context(ValueType::Address, context_offset!(heap_start));
                let distance = self.distance(start, address);
                let heap_bytes = self.out.load_context(ValueType::I64, context_offset!(heap_bytes));
                let is_in_heap = self.out.compare(Comparison::UnsignedLt, distance, heap_bytes);
                self.out.branch(is_in_heap, remember, done);
            }
            (Owner::Field(object), _) => {
                let header = self.out.load_header(object);
                self.branch_on_flags(header, UNLOGGED, remember, done);
            }
            (Owner::Element(object), Some(_)) => {
                let header = self.out.load_header(object);
                self.branch_on_flags(header, UNLOGGED | CARDED, remember, done);
            }
            (Owner::Element(object), None) => {
                let (header, watched, mark) =
                    (self.out.load_header(object), self.out.new_block(), self.out.new_block());
                self.branch_on_flags(header, UNLOGGED | CARDED, watched, done);
                self.out.block = watched;
                self.branch_on_flags(header, UNLOGGED, remember, mark);
                self.out.block = mark;
                self.mark_card(object, address);
                self.out.jump(done, &[]);
            }
        }
        self.out.block = done;
    }

    pub(super) fn branch_on_flags(&mut self, header: Value, flags: u64, any_set: BlockId, none_set: BlockId) {
        let set = self.out.binary_constant(BinaryOp::And, header, flags);
        let is_any_set = self.out.compare_constant(Comparison::Ne, set, 0);
        self.out.branch(is_any_set, any_set, none_set);
    }

    fn distance(&mut self, from: Value, to: Address) -> Value {
        let to = self.out.materialize(to);
        let [from, to] = [from, to].map(|it| self.out.convert(Conversion::PointerToInteger, it, ValueType::I64));
        self.out.binary(BinaryOp::Sub, to, from)
    }

    fn mark_card(&mut self, object: Value, address: Address) {
        let distance = self.distance(object, address);
        let number = self.out.binary_constant(BinaryOp::ShiftRightUnsigned, distance, CARD_SHIFT.into());
        let first = self.out.word(FIRST_CARD as u64);
        let index = self.out.binary(BinaryOp::Sub, first, number);
        let (card, dirty) = (self.out.element(object, index, 1), self.out.constant(ValueType::I8, 1));
        self.out.store(card.into(), dirty, Alias::Header);
    }
}
