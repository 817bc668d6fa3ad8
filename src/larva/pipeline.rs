//! The stages of a build, from its inputs to the bytes of the result. Nothing here touches the user's files.

use std::path::PathBuf;
use std::thread;

use larva_antril::Start;
use larva_ir::{Fault, Module, Name, lvo};
use larva_lowering::{Scope, Timings, low};

use crate::error::Error;
use crate::inputs::Inputs;
use crate::plan::{self, Plan, Product};
use crate::tier::Form;
use crate::{header, link, modules};

/// Room for every pass to recurse down to the language's nesting limit. Only the pages that are used cost memory.
const STACK_SIZE: usize = 256 << 20;

/// A result, with what its summary line tells.
#[derive(Default)]
pub struct Built {
    pub bytes: Vec<u8>,
    /// Other files that belong to it.
    pub beside: Vec<(PathBuf, Vec<u8>)>,
    pub entry: Option<Name>,
    /// The symbols that C can call.
    pub exports: Vec<String>,
    pub function_count: usize,
    pub bounds_checks: low::BoundsChecks,
}

pub fn build(plan: &Plan, inputs: Inputs, timings: &Timings) -> Result<Built, Error> {
    let (entry, scope) = (plan.entry.as_deref(), plan.route.scope());
    let bytes = match plan.product {
        Product::LarvaIr if plan.is_for_c => modules::single(inputs, None, Scope::Apart, timings)?.to_string().into(),
        Product::LarvaIr => modules::single(inputs, entry, scope, timings)?.to_string().into_bytes(),
        Product::Lvo => return lvo_files(plan, inputs, timings),
        _ if plan.is_for_c => return compile(plan, modules::for_c(inputs, timings)?, timings),
        _ => return compile(plan, modules::linked(inputs, entry, scope, timings)?, timings),
    };
    Ok(Built { bytes, ..Built::default() })
}

/// One for each project.
fn lvo_files(plan: &Plan, inputs: Inputs, timings: &Timings) -> Result<Built, Error> {
    let projects = inputs.projects.clone();
    let dependencies = &projects[..projects.len().saturating_sub(1)];
    if !dependencies.is_empty() && plan::is_standard_output(&plan.output) {
        return Err(Error::Usage("`--emit lvo` writes one file for each project, so `-o` cannot be `-`".into()));
    }
    let bytes = lvo::write(&modules::single(inputs, plan.entry.as_deref(), Scope::Apart, timings)?);
    let mut beside = Vec::new();
    for (position, project) in dependencies.iter().enumerate() {
        let module = timings.time("frontend", || larva_antril::compile_project(&projects, position, Start::Nowhere))?;
        beside.push((plan::lvo_in(plan.output.parent().unwrap_or(&plan.output), &project.name), lvo::write(&module)));
    }
    Ok(Built { bytes, beside, ..Built::default() })
}

fn compile(plan: &Plan, module: Module, timings: &Timings) -> Result<Built, Error> {
    let exports: Vec<_> = header::exports(&module).map(|(symbol, _)| symbol.to_owned()).collect();
    // A library project is also built only to see that it builds.
    if plan.is_for_c && exports.is_empty() && !plan.setup.is_library() {
        return Err(link::nothing_exported());
    }
    let programs = plan.route.lower(&module, timings)?;
    let function_count = programs.iter().map(|program| program.functions.len()).sum();
    let (bounds_checks, mut beside) = (programs[0].bounds_checks, Vec::new());
    let bytes = match plan.product {
        Product::Code(Form::Object) => link::sealed(plan.route.generate(&programs, Form::Object, timings)?.concat()),
        Product::Code(form) => plan.route.generate(&programs, form, timings)?.concat(),
        Product::Executable => {
            let objects = plan.route.objects(programs, timings)?;
            timings.time("link", || link::executable(objects))?
        }
        Product::SharedLibrary => {
            if let Some(path) = header::path_beside(&plan.output)? {
                let text = header::text(&module, &plan::module_name(&path))?;
                beside.push((path, text.into_bytes()));
            }
            let objects = plan.route.objects(programs, timings)?;
            timings.time("link", || link::shared_library(objects, &plan.output))?
        }
        _ => programs.iter().flat_map(|program| program.to_string().into_bytes()).collect(),
    };
    Ok(Built {
        bytes,
        beside,
        exports,
        entry: module.entry.as_ref().map(|entry| module.functions[entry.declared].name.clone()),
        function_count,
        bounds_checks,
    })
}

/// Runs `work` on a stack that is deep enough for any accepted program. A panic in it becomes an error.
pub fn on_compiler_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let compiler = thread::Builder::new().name("compiler".into()).stack_size(STACK_SIZE).spawn_scoped(scope, work);
        let compiler =
            compiler.map_err(|error| Error::Failed(format!("cannot start the compiler's thread: {error}")))?;
        compiler.join().unwrap_or_else(|panic| Err(Error::Internal(Fault::of_panic(panic))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_names_its_pass_and_function_and_how_to_report_it() {
        let timings = Timings::default();
        let pass = || timings.time("ssa", || Fault::in_function(|| "Main".into(), || panic!("block {} is lost", 3)));
        let error = on_compiler_stack::<()>(|| timings.time("lowering", pass)).unwrap_err().to_string();
        let (first, second) = error.split_once('\n').unwrap();
        assert_eq!(first, "larva: internal error in pass `lowering: ssa`, function `Main`: block 3 is lost");
        assert!(second.contains("report it"));
    }
}
