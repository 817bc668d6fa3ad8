//! The ways in which a program stops short, and what is said then.

use larva_ir::{LayoutError, Position};
use larva_runtime::Host;

use crate::calls::Instance;
use crate::machine::Machine;
use crate::memory::Address;

pub type Step<T = ()> = Result<T, Stop>;

#[derive(Debug)]
pub enum Stop {
    Panic(String),
    OutOfMemory,
    Unhandled {
        exception: Address,
        has_reached_c: bool,
    },
    /// The program has no meaning from here on. Compiled code would not have noticed.
    Fault(String),
    /// A compiler refuses the program. The interpreter finds out only when it gets there.
    Invalid(String),
    /// It completes "the interpreter cannot ...".
    Unsupported(String),
    /// Only this thread's turn ends: its statement is to be run again.
    Waiting,
}

impl Stop {
    pub fn null() -> Self {
        Self::Panic("null reference".into())
    }

    pub fn uninitialised() -> Self {
        Self::Fault("use of uninitialised memory".into())
    }

    pub fn exit_code(&self) -> i32 {
        match self {
            Self::Unhandled { .. } | Self::Invalid(_) => 1,
            Self::Unsupported(_) => 2,
            Self::Panic(_) | Self::OutOfMemory | Self::Fault(_) | Self::Waiting => 101,
        }
    }
}

impl From<LayoutError> for Stop {
    fn from(error: LayoutError) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl Machine<'_> {
    /// The text for standard error.
    pub fn report(&mut self, stop: &Stop) -> String {
        let cause = match stop {
            Stop::Unhandled { exception, has_reached_c } => {
                return self.report_unhandled(*exception) + if *has_reached_c { Host::REACHED_C } else { "" };
            }
            Stop::Panic(cause) => format!("larva panic: {cause}"),
            Stop::OutOfMemory => "larva: out of memory".into(),
            Stop::Fault(cause) => format!("larva: fault: {cause}{}", self.place_in_ir()),
            Stop::Waiting => unreachable!("it ends a turn, and never the program"),
            Stop::Invalid(cause) => format!("larva: {cause}"),
            Stop::Unsupported(what) => format!("larva: the interpreter cannot {what}"),
        };
        let stack = self.frames.iter().rev().map(|frame| (&*frame.instance, frame.position()));
        format!("{cause}\n{}", self.trace(stack))
    }

    /// As the verifier gives it.
    fn place_in_ir(&self) -> String {
        let Some(frame) = self.frames.last() else { return String::new() };
        format!("\n   --> {} bb{}[{}]", frame.instance.function.name, frame.block.0, frame.statement)
    }

    /// The innermost site comes first. A function that has no source is one that a front end has made up.
    pub fn trace<'a>(&self, sites: impl Iterator<Item = (&'a Instance<'a>, Position)>) -> String {
        let sites = sites.filter_map(|(instance, at)| Some((instance, instance.function.source.as_ref()?, at.line)));
        let sites: Vec<_> = sites.collect();
        Host::trace(sites.len(), |index| {
            let (instance, source, line) = sites[index];
            let name = self.module.short_instance_name(&instance.function.name, &instance.type_arguments);
            (name, &source.file, line)
        })
    }
}
