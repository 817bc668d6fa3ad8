//! A whole run: the initializers, then the entry.

use crate::endings::Stop;
use crate::memory::AllocationId;
use larva_abi::entry::{Info, Outcome};
use larva_ir::{Entry, EntryStyle, FunctionId, Primitive};

use crate::bytes::Value;
use crate::endings::Step;
use crate::frames::Exit;
use crate::machine::Machine;
use crate::numbers;

impl Machine<'_> {
    /// Gives the entry's result, widened to 64 bits, and what is to become of it.
    pub fn run_program(&mut self, entry: &Entry) -> Step<(Outcome, u64)> {
        let function = &self.module.functions[entry.function];
        let is_program = entry.style == EntryStyle::Program;
        let result_type = function.result().as_primitive();
        let (outcome, widened) = match result_type {
            None => (Outcome::Nothing, Primitive::U64),
            Some(ty) if is_program && ty.is_integer() => (Outcome::ExitCode, Primitive::I64),
            Some(Primitive::Bool) => (Outcome::Boolean, Primitive::U64),
            Some(ty) if ty.is_float() => (Outcome::Float, Primitive::F64),
            Some(ty) if ty.is_signed() => (Outcome::Signed, Primitive::I64),
            Some(_) => (Outcome::Unsigned, Primitive::U64),
        };
        let info =
            Info { accepts_any_words: is_program, argument_count: function.argument_count as u8, result: outcome };
        let arguments = function.parameters().zip(self.host.entry_arguments(info));
        let arguments = arguments.map(|(ty, word)| numbers::cast(Primitive::I64, word, numbers::scalar_type(ty)));
        let arguments = arguments.map(Value::Scalar).collect();

        for &initializer in &self.module.initializers {
            self.run_function(initializer, Vec::new())?;
        }
        let result = self.run_function(entry.function, arguments)?.bits();
        self.wind_up()?;
        Ok((outcome, result_type.map_or(0, |ty| numbers::cast(ty, result, widened))))
    }

    fn run_function(&mut self, function: FunctionId, arguments: Vec<Value>) -> Step<Value> {
        let instance = self.instance(&function.into())?;
        self.enter(instance, arguments, Exit::Plain)?;
        let outcome = self.run_threads();
        // The frames that an exception has left have released what they owned.
        if let Err(Stop::Unhandled { exception, has_reached_c: false }) = outcome
            && self.frames.is_empty()
        {
            self.handles.insert(0, exception);
            self.lifetimes.retain(AllocationId::of(exception));
            self.finish_chores()?;
        }
        outcome
    }
}
