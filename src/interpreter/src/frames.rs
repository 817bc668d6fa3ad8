//! Entering a function and leaving it.

use crate::lifetimes::Chore;
use std::collections::VecDeque;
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
    /// Nothing called it, and the function before it goes on where it was.
    Finalizer {
        is_queued: bool,
    },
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
    pub first_region: usize,
    /// They come before its next statement.
    pub chores: VecDeque<Chore<'m>>,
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
        arguments
            .iter()
            .zip(&instance.local_types.as_slice()[1..])
            .try_for_each(|(argument, &ty)| self.count(argument, ty, true))?;
        let (first_region, chores) = (self.regions.len(), VecDeque::new());
        self.locals.push(Slot::Empty(Absence::Unassigned));
        self.locals.extend(arguments.into_iter().map(Slot::Holds));
        self.locals.resize_with(first_local + function.locals.len(), || Slot::Empty(Absence::Unassigned));
        let (block, statement) = (BlockId::ENTRY, 0);
        self.frames.push(Frame {
            instance,
            block,
            statement,
            first_local,
            first_pin,
            stack_bytes,
            caught: 0,
            exit,
            first_region,
            chores,
        });
        Ok(())
    }

    /// Ends the running function, with its locals, pins and regions. An exception may be on its way out.
    pub fn leave(&mut self, exception: Address) -> Step<Exit> {
        for local in self.frame().instance.local_types.ids().rev() {
            self.vacate(local, Absence::OutOfScope)?;
        }
        while self.regions.len() > self.frame().first_region {
            self.leave_region(exception)?;
        }
        let frame = self.frames.pop().expect("a function is running");
        self.locals.truncate(frame.first_local);
        self.lifetimes.release(AllocationId::of(frame.caught));
        self.unpin_from(frame.first_pin);
        self.frames.last_mut().map_or(&mut self.lifetimes.due, |caller| &mut caller.chores).extend(frame.chores);
        Ok(frame.exit)
    }

    /// It gives the result back if there is no caller.
    pub fn return_to_caller(&mut self) -> Step<Option<Value>> {
        let mut result = self.load(self.local(LocalId::RESULT))?;
        match self.leave(0)? {
            Exit::Negated => result = (result.bits() == 0).into(),
            Exit::Finalizer { is_queued } => {
                self.end_finalizer(is_queued);
                return Ok(self.frames.is_empty().then_some(result));
            }
            Exit::Plain | Exit::ToC => {}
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
