//! The part of the [expansion](super::expand) that makes, retains and releases cells.

use larva_abi::object::{HEADER_BYTES, allocation_bytes};
use larva_abi::{WORD, cell, context_offset, functions};

use super::expand::Expander;
use crate::low::{
    Address, Alias, Atomic, BinaryOp, BlockId, Call, Callee, Comparison, Conversion, Op, Value, ValueType,
};

/// Past this many in one function, releases are calls.
const MAX_INLINE_RELEASES: usize = 128;

fn count_of(cell: Value) -> Address {
    Address { base: cell, offset: cell::COUNT_OFFSET }
}

impl Expander<'_> {
    pub(super) fn allocate_cell(&mut self, header: Value, size: u64, result: Value) {
        let list = context_offset!(free_cells) + WORD * (cell::bytes(size) / cell::GRAIN) as u32;
        let done = self.out.new_block();
        self.out.function.blocks[done].parameters.push(result);
        let refill = self.cold(|out| {
            let length = out.word(0);
            let cell = out.call_runtime(functions::ALLOCATE_CELL, &[header, length]);
            out.jump(done, &cell);
        });
        let cell = self.out.load_context(ValueType::Address, list);
        let is_there = self.out.compare_constant(Comparison::Ne, cell, 0);
        self.out.continue_if(is_there, refill);
        let (next, one) = (self.out.load(ValueType::Address, count_of(cell), Alias::COUNT), self.out.word(1));
        self.out.store_context(list, next);
        self.out.store(count_of(cell), one, Alias::COUNT);
        let header = self.out.convert(Conversion::PointerToInteger, header, ValueType::I64);
        self.out.store(Address::header_of(cell), header, Alias::Header);
        self.zero_payload(cell, size);
        self.out.jump(done, &[cell]);
        self.out.block = done;
    }

    pub(super) fn zero_payload(&mut self, target: Value, size: u64) {
        self.out.effect(Op::ZeroMemory { target, bytes: allocation_bytes(size) - u64::from(HEADER_BYTES) });
    }

    pub(super) fn retain(&mut self, value: Value, is_counted: bool) {
        match self.out.type_of(value) {
            ValueType::Handle => {
                let done = self.if_counted(value, is_counted);
                self.add_to_count(value, 1);
                self.out.jump(done, &[]);
                self.out.block = done;
            }
            ValueType::Borrow => drop(self.out.call_runtime(functions::RETAIN, &[value])),
            _ => {}
        }
    }

    pub(super) fn release(&mut self, value: Value, is_counted: bool) {
        let is_cold = self.out.function.blocks[self.out.block].is_cold;
        self.releases += usize::from(!is_cold);
        match self.out.type_of(value) {
            ValueType::Handle if !is_cold && self.releases <= MAX_INLINE_RELEASES => {
                let done = self.if_counted(value, is_counted);
                let before = self.add_to_count(value, u64::MAX);
                let is_last = self.out.compare_constant(Comparison::Eq, before, 1);
                self.out.continue_if(is_last, done);
                self.out.call_runtime(functions::DESTROY, &[value]);
                self.out.jump(done, &[]);
                self.out.block = done;
            }
            ValueType::Handle | ValueType::Borrow => drop(self.out.call_runtime(functions::RELEASE, &[value])),
            _ => {}
        }
    }

    pub(super) fn chores(&mut self) {
        let done = self.out.new_block();
        let work = self.cold(|out| {
            out.call_runtime(functions::DO_CHORES, &[]);
            out.jump(done, &[]);
        });
        let flag = self.out.load_context(ValueType::I64, context_offset!(has_chores));
        let has_chores = self.out.compare_constant(Comparison::Ne, flag, 0);
        self.out.branch(has_chores, work, done);
        self.out.block = done;
    }

    /// Goes on if the handle has a count, and gives the block for after that.
    fn if_counted(&mut self, handle: Value, is_known: bool) -> BlockId {
        let done = self.out.new_block();
        if !is_known {
            let is_there = self.out.compare_constant(Comparison::Ne, handle, 0);
            self.out.continue_if(is_there, done);
            let (header, counted) = (self.out.load_header(handle), self.out.new_block());
            self.branch_on_flags(header, cell::COUNTED, counted, done);
            self.out.block = counted;
        }
        done
    }

    /// Gives the count as it was.
    fn add_to_count(&mut self, cell: Value, amount: u64) -> Value {
        if self.has_threads {
            let arguments = vec![self.out.materialize(count_of(cell)), self.out.word(amount)];
            return self.out.call(Call::new(Callee::Atomic(Atomic::Add), arguments, false, false), [ValueType::I64])[0];
        }
        let before = self.out.load(ValueType::I64, count_of(cell), Alias::COUNT);
        let after = self.out.binary_constant(BinaryOp::Add, before, amount);
        self.out.store(count_of(cell), after, Alias::COUNT);
        before
    }
}
