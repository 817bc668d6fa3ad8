//! The reference interpreter: what a program of Larva IR means, written to be read.
//!
//! It is a third opinion beside the two tiers. So it takes only the IR and its layouts from the compiler, and works out
//! dispatch, type tests, requirements and arithmetic for itself. `docs/interpreter.md` describes what it reports.

mod bytes;
mod calls;
mod classes;
mod collector;
mod emulated;
mod endings;
mod entry;
mod exceptions;
mod frames;
mod intrinsics;
mod lifetimes;
mod machine;
mod memory;
mod numbers;
mod objects;
mod places;
mod requirements;
mod rvalues;
mod threads;
mod types;

use larva_ir::Module;
use larva_runtime::Host;

/// Runs a linked and verified module on this process's streams, and ends the process as the program ends.
///
/// # Panics
/// If the module has no entry.
pub fn run(module: &Module, words: Vec<Vec<u8>>) -> ! {
    let module = &lifetimes::settled(module);
    let entry = module.entry.as_ref().expect("a whole program has an entry");
    let mut machine = machine::Machine::new(module, Host::start(words));
    match machine.run_program(entry) {
        Ok((outcome, result)) => machine.host.finish(outcome, result),
        Err(stop) => Host::fail(&machine.report(&stop), stop.exit_code()),
    }
}
