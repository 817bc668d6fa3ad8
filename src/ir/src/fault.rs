//! Says where the compiler was when it panicked. The panic gathers its place on the way out, so success costs nothing.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// A fault in the compiler.
#[derive(Debug, Default)]
pub struct Fault {
    /// Outermost first.
    pub passes: Vec<&'static str>,
    pub function: Option<String>,
    pub message: String,
}

impl Fault {
    pub const HOW_TO_REPORT: &str = "This is a fault in Larva, not in your program. Please report it in Larva's issue \
        tracker, with the output of `larva --version`, the command and its inputs. LARVA_DEBUG=1 adds a backtrace.";

    pub fn of_panic(panic: Box<dyn Any + Send>) -> Self {
        panic.downcast().map_or_else(
            |panic| {
                let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                Self { message: message.unwrap_or("a panic").into(), ..Self::default() }
            },
            |fault| *fault,
        )
    }

    /// Runs `work`, and names this pass if it panics.
    pub fn in_pass<T>(pass: &'static str, work: impl FnOnce() -> T) -> T {
        Self::locate(work, |fault| fault.passes.insert(0, pass))
    }

    /// Runs `work`, and names this function if it panics outside any other.
    pub fn in_function<T>(name: impl FnOnce() -> String, work: impl FnOnce() -> T) -> T {
        Self::locate(work, |fault| fault.function = fault.function.take().or_else(|| Some(name())))
    }

    fn locate<T>(work: impl FnOnce() -> T, add_place: impl FnOnce(&mut Self)) -> T {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let mut fault = Self::of_panic(panic);
            add_place(&mut fault);
            resume_unwind(Box::new(fault))
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "internal error")?;
        if !self.passes.is_empty() {
            write!(f, " in pass `{}`", self.passes.join(": "))?;
        }
        if let Some(function) = &self.function {
            write!(f, ", function `{function}`")?;
        }
        write!(f, ": {}\n{}", self.message, Self::HOW_TO_REPORT)
    }
}

impl std::error::Error for Fault {}
