//! Throwing, and the way from an exception edge to a handler or out of the function.
//!
//! The exception in flight is an object in the context; any other value travels in a cell, whose descriptor is its
//! exact type. The calls of a function that have the same clauses share one landing.

use larva_abi::{context_offset, functions};
use larva_ir::{Catch, Operand, Type};
use rustc_hash::FxHashMap;

use super::memory::{Held, Location, Memory};
use super::{Translated, Translator};
use crate::low::{Abstract, BlockId, CellId, Check, Comparison, Op, Origin, Value, ValueType};

/// With the block for an exception that none of them catches.
type Clauses = (Vec<(Option<Type>, larva_ir::BlockId)>, Option<BlockId>);

#[derive(Default)]
pub(super) struct Landings {
    /// Takes the line of a call, adds it to the trace and goes on to the dispatcher.
    tracers: FxHashMap<BlockId, BlockId>,
    /// Picks the handler.
    dispatchers: FxHashMap<Clauses, BlockId>,
    /// Carries the exception from its dispatcher to its handler.
    caught: Option<CellId>,
}

impl Translator<'_> {
    pub(super) fn throw(&mut self, operand: &Operand, is_rethrow: bool, catches: &[Catch]) -> Translated {
        let ty = self.type_of(operand);
        let exception = match self.types.hierarchy.object_target(ty) {
            Some(_) => self.taken(operand)?.into_parts()[0],
            None => {
                let descriptor = self.needs.cell(self.types, ty);
                self.allocate_value(descriptor, operand, self.implicit_space())?
            }
        };
        self.ownership.pass_operands(std::slice::from_ref(operand));
        self.raise(exception, is_rethrow, catches)
    }

    pub(super) fn resume(&mut self, catches: &[Catch]) -> Translated {
        let exception = self.last_caught();
        if self.types.counts() {
            self.retain_pointer(exception);
        }
        self.raise(exception, true, catches)
    }

    fn raise(&mut self, exception: Value, is_rethrow: bool, catches: &[Catch]) -> Translated {
        self.check(Check::NonNull(exception));
        self.out.function.blocks[self.out.block].is_cold = true;
        let (origin, line) = (self.origin(), self.line());
        self.out
            .call_runtime(if is_rethrow { functions::RETHROW } else { functions::THROW }, &[exception, origin, line]);
        self.out.step_aside();
        let dispatcher = self.dispatcher(catches)?;
        self.out.jump(dispatcher, &[]);
        Ok(())
    }

    /// Ends the block that a call's exception edge leads to.
    pub(super) fn land(&mut self, catches: &[Catch]) -> Translated {
        self.out.step_aside();
        let dispatcher = self.dispatcher(catches)?;
        if self.body.source.is_none() {
            self.out.jump(dispatcher, &[]);
            return Ok(());
        }
        let known = self.landings.tracers.get(&dispatcher).copied();
        let tracer = known.unwrap_or_else(|| self.out.new_cold_block());
        let line = self.line();
        self.out.jump(tracer, &[line]);
        if known.is_none() {
            self.landings.tracers.insert(dispatcher, tracer);
            self.out.block = tracer;
            let (line, origin) = (self.out.add_parameter(tracer, ValueType::I32), self.origin());
            self.out.call_runtime(functions::TRACE_CALL, &[origin, line]);
            self.out.jump(dispatcher, &[]);
        }
        Ok(())
    }

    pub(super) fn caught(&mut self, ty: Type) -> Translated<Held> {
        let exception = self.last_caught();
        let (exception, shape) = (self.narrow(exception), self.shape(ty)?);
        let cell = Location::Memory(Memory::of_object(exception));
        let value =
            if self.types.hierarchy.object_target(ty).is_some() { exception.into() } else { self.read(cell, &shape) };
        Ok(if shape.layout.has_boxes { self.move_out(cell, &shape, value) } else { self.retained(value, &shape) })
    }

    fn matches(&mut self, exception: Value, ty: Type, failed: BlockId) -> Translated<Value> {
        if let Some(class) = self.types.hierarchy.object_target(ty) {
            return self.test_type(exception, class, failed);
        }
        let (found, wanted) = (self.descriptor_of(exception), self.needs.cell(self.types, ty));
        let wanted = self.out.symbol(wanted);
        Ok(self.out.compare(Comparison::Eq, found, wanted))
    }

    pub(super) fn last_caught(&mut self) -> Value {
        let cell = self.caught_cell();
        self.out.value(ValueType::Handle, Op::Abstract(Abstract::Get(cell)))
    }

    pub(super) fn caught_cell(&mut self) -> CellId {
        *self.landings.caught.get_or_insert_with(|| self.cells.push(ValueType::Handle))
    }

    fn origin(&mut self) -> Value {
        let unknown = || Origin { name: self.body.name.clone(), file: "".into(), line: 0 };
        let origin = self.out.function.origin.clone().unwrap_or_else(unknown);
        let symbol = self.needs.origin(&self.out.function.symbol, &origin);
        self.out.symbol(symbol)
    }

    fn line(&mut self) -> Value {
        self.out.constant(ValueType::I32, self.out.position.line as u64)
    }

    fn dispatcher(&mut self, catches: &[Catch]) -> Translated<BlockId> {
        let cleanup = catches.iter().all(|catch| catch.ty.is_some()).then(|| self.cleanup());
        let clauses = (catches.iter().map(|catch| (catch.ty, catch.handler)).collect(), cleanup);
        if let Some(&known) = self.landings.dispatchers.get(&clauses) {
            return Ok(known);
        }
        let dispatcher = self.out.new_cold_block();
        self.landings.dispatchers.insert(clauses, dispatcher);
        let resume = std::mem::replace(&mut self.out.block, dispatcher);
        self.try_clauses(catches)?;
        cleanup.inspect(|&cleanup| self.out.jump(cleanup, &[]));
        self.out.block = resume;
        Ok(dispatcher)
    }

    fn try_clauses(&mut self, catches: &[Catch]) -> Translated {
        let exception = self.out.load_context(ValueType::Handle, context_offset!(exception));
        for catch in catches {
            let next = self.out.new_block();
            if let Some(ty) = catch.ty {
                let matches = self.matches(exception, ty, next)?;
                self.out.continue_if(matches, next);
            }
            let earlier = self.types.counts().then(|| self.last_caught());
            let (cell, null) = (self.caught_cell(), self.out.constant(ValueType::Address, 0));
            self.out.abstract_effect(Abstract::Set(cell, exception));
            self.out.store_context(context_offset!(exception), null);
            earlier.inspect(|&earlier| self.release_pointer(earlier));
            self.do_chores();
            self.out.jump(self.blocks[catch.handler], &[]);
            self.out.block = next;
        }
        Ok(())
    }
}
