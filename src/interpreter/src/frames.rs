//! Entering a function and leaving it.

use std::rc::Rc;

use larva_ir::{BlockId, Call, LocalId, Native, Position, TerminatorKind};

use crate::bytes::Value;
use crate::calls::Instance;
use crate::endings::{Step, Stop};
use crate::machine::Machine;
use crate::memory::{Address, AllocationId};
use crate::places::{Absence, Slot};

/// Twice what compiled code has, since every temporary takes room here.
const STACK_BYTES: usize = 512 << 20;

/// What happens as a function ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Exit {
    Plain,
    /// It is an `op==` that stands in for `op!=`.
    Negated,
    /// It was called as C calls it, so no exception may leave it.
    ToC,
}

/// One activation of a function.
pub struct Frame<'m> {
    pub instance: Rc<Instance<'m>>,
    pub block: BlockId,
    /// The one being run. The terminator follows the last.
    pub statement: usize,
    pub first_local: usize,
    pub first_pin: usize,
    /// What this frame and its callers take.
    pub stack_bytes: usize,
    /// The exception that it caught last, or null.
    pub caught: Address,
    pub exit: Exit,
}

impl<'m> Frame<'m> {
    pub fn terminator(&self) -> &'m TerminatorKind {
        &self.instance.function.blocks[self.block].terminator.kind
    }

    pub fn position(&self) -> Position {
        let block = &self.instance.function.blocks[self.block];
        block.statements.get(self.statement).map_or(block.terminator.position, |statement| statement.position)
    }
}

impl<'m> Machine<'m> {
    pub fn enter(&mut self, instance: Rc<Instance<'m>>, arguments: Vec<Value>, exit: Exit) -> Step {
        let function = instance.function;
        if let Some(Native::Import { symbol, .. }) = &function.native {
            return Err(Stop::Unsupported(format!("call the C function `{symbol}`")));
        }
        if function.has_receiver && arguments[0].bits() == 0 {
            return Err(Stop::null());
        }
        let stack_bytes = self.frames.last().map_or(0, |caller| caller.stack_bytes) + instance.frame_bytes;
        if stack_bytes > STACK_BYTES {
            return Err(Stop::Panic("stack overflow".into()));
        }
        let (first_local, first_pin) = (self.locals.len(), self.pins.len());
        self.locals.push(Slot::Empty(Absence::Unassigned));
        self.locals.extend(arguments.into_iter().map(Slot::Holds));
        self.locals.resize_with(first_local + function.locals.len(), || Slot::Empty(Absence::Unassigned));
        let (block, statement) = (BlockId::ENTRY, 0);
        self.frames.push(Frame { instance, block, statement, first_local, first_pin, stack_bytes, caught: 0, exit });
        Ok(())
    }

    /// Ends the running function, with its locals and pins.
    pub fn leave(&mut self) -> Exit {
        let frame = self.frames.pop().expect("a function is running");
        for slot in self.locals.drain(frame.first_local..) {
            if let Slot::InMemory(address) = slot {
                self.memory.release(AllocationId::of(address));
            }
        }
        self.unpin_from(frame.first_pin);
        frame.exit
    }

    /// It gives the result back if there is no caller.
    pub fn return_to_caller(&mut self) -> Step<Option<Value>> {
        let mut result = self.load(self.local(LocalId::RESULT))?;
        if self.leave() == Exit::Negated {
            result = (result.bits() == 0).into();
        }
        match self.frames.last().map(Frame::terminator) {
            Some(TerminatorKind::Call(call)) => self.finish_call(call, result).map(|()| None),
            Some(_) => unreachable!("a caller waits at its call"),
            None => Ok(Some(result)),
        }
    }

    pub fn finish_call(&mut self, call: &Call, result: Value) -> Step {
        self.assign(&call.destination, result)?;
        self.jump(call.next);
        Ok(())
    }
}
