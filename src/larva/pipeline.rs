//! The stages of a build, from source text to the bytes of the result. Nothing here touches the user's files.

use std::thread;

use larva_antril::source::Sources;
use larva_ir::Module;
use larva_lowering::{Options, Timings, low};

use crate::error::Error;
use crate::link;
use crate::plan::{Plan, Product};
use crate::tier::Form;

/// Room for every pass to recurse down to the language's nesting limit. Only the pages that are used cost memory.
const STACK_SIZE: usize = 1 << 30;

const IR_ERRORS_SHOWN: usize = 20;

pub struct Built {
    pub bytes: Vec<u8>,
    /// How it was made, for the summary line.
    pub description: String,
}

pub fn build(plan: &Plan, sources: Sources, timings: &Timings) -> Result<Built, Error> {
    let module = front_end(&plan.name, sources, plan.entry.as_deref(), timings)?;
    if plan.product == Product::LarvaIr {
        return Ok(Built { bytes: module.to_string().into_bytes(), description: "Larva IR".into() });
    }
    let module = link_ir(module, timings)?;
    let program = lower(&module, plan.lowering, timings)?;
    let bytes = match plan.product {
        Product::Code(form) => plan.generator.generate(&program, form, timings)?,
        Product::Executable => {
            let object = plan.generator.generate(&program, Form::Object, timings)?;
            timings.time("link", || link::executable(vec![object]))?
        }
        Product::LarvaIr | Product::LowIr => program.to_string().into_bytes(),
    };
    let entry = module.entry.as_ref().map(|entry| format!(", entry {}", module.functions[entry.declared].name));
    Ok(Built { bytes, description: format!("{}{}", plan.generator.tier, entry.unwrap_or_default()) })
}

/// Runs the front end's checks alone.
pub fn check(plan: &Plan, sources: Sources, timings: &Timings) -> Result<(), Error> {
    timings.time("frontend", || Ok(larva_antril::check(sources, plan.entry.as_deref())?))
}

pub fn front_end(name: &str, sources: Sources, entry: Option<&str>, timings: &Timings) -> Result<Module, Error> {
    timings.time("frontend", || Ok(larva_antril::compile(name, sources, entry)?))
}

/// Verifies the module, as the lowering trusts what it is given, and links it.
pub fn link_ir(module: Module, timings: &Timings) -> Result<Module, Error> {
    timings.time("IR checks", || larva_ir::verify(&module)).map_err(|errors| {
        let lines: String = errors.iter().take(IR_ERRORS_SHOWN).map(|error| format!("\n  {error}")).collect();
        Error::Internal(format!("the front end made invalid IR{lines}"))
    })?;
    timings.time("IR link", || larva_ir::link(vec![module])).map_err(|error| Error::Failed(error.to_string()))
}

pub fn lower(module: &Module, options: Options, timings: &Timings) -> Result<low::Program, Error> {
    let program = timings.time("lowering", || larva_lowering::lower(module, options, timings));
    program.map_err(|error| Error::Failed(error.to_string()))
}

/// Runs `work` on a stack that is deep enough for any accepted program. A panic in it becomes an error.
pub fn on_compiler_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let compiler = thread::Builder::new().name("compiler".into()).stack_size(STACK_SIZE).spawn_scoped(scope, work);
        let compiler =
            compiler.map_err(|error| Error::Failed(format!("cannot start the compiler's thread: {error}")))?;
        compiler.join().unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(Error::Internal(format!("{} (LARVA_DEBUG=1 shows where)", message.unwrap_or("a panic"))))
        })
    })
}
