//! The stages of a build, from its inputs to the bytes of the result. Nothing here changes the user's files.

use std::path::{Path, PathBuf};

use larva_abi::target::Format;
use larva_antril::Start;
use larva_ir::{Module, Name, lvo};
use larva_lowering::{Scope, Timings, low};

use crate::cache::{Cache, results};
use crate::error::Error;
use crate::inputs::Inputs;
use crate::plan::{self, Plan, Product};
use crate::tier::Form;
use crate::{header, link, modules, output, pages, parts, web};

/// A result, with what its summary line tells.
#[derive(Default)]
pub struct Built {
    pub bytes: Vec<u8>,
    /// Other files that belong to it.
    pub beside: Vec<(PathBuf, Vec<u8>)>,
    pub entry: Option<Name>,
    /// The symbols that C can call.
    pub exports: Vec<String>,
    /// Among the inputs, where all sources count as one.
    pub module_count: usize,
    pub function_count: usize,
    pub bounds_checks: low::BoundsChecks,
    pub is_of_parts: bool,
    /// Its hash, in the place of its bytes, if the output file already holds it.
    pub in_place: Option<blake3::Hash>,
}

impl Built {
    pub fn hash(&self) -> blake3::Hash {
        self.in_place.unwrap_or_else(|| blake3::hash(&self.bytes))
    }
}

/// `path` is the file that the result will go to.
pub fn build(plan: &Plan, path: Option<&Path>, timings: &Timings) -> Result<Built, Error> {
    if plan.product.is_linked() {
        link::check_tools(plan.target())?;
    }
    let cache = &Cache::open(plan.bypasses_cache || plan.code_settings().is_none())?;
    let existing = &results::Existing::at(path.filter(|_| results::are_kept(cache, plan)));
    let (inputs, key) = existing.hashed_during(|| {
        let inputs = plan.read()?;
        let key = results::key(cache, plan, &inputs);
        Ok::<_, Error>((inputs, key))
    })?;
    let module_count = inputs.projects.len().min(1) + inputs.modules.len();
    if let Some(built) = key.and_then(|key| timings.time("cache", || results::find(cache, key, existing))) {
        return Ok(Built { module_count, ..built });
    }
    pages::suit(&inputs);
    let messages = output::message_count();
    let mut built =
        parts::build(plan, &inputs, cache, timings)?.map_or_else(|| build_whole(plan, inputs, cache, timings), Ok)?;
    if let Some(path) = path.filter(|_| plan.product.is_linked() && plan.target().format == Format::Wasm) {
        built.beside = web::files_beside(path, &built.bytes)?;
    }
    // A build that has warned must warn again.
    if let Some(key) = key.filter(|_| messages == output::message_count()) {
        results::keep(cache, key, &built);
    }
    Ok(Built { module_count, ..built })
}

fn build_whole(plan: &Plan, inputs: Inputs, cache: &Cache, timings: &Timings) -> Result<Built, Error> {
    let (entry, scope) = (plan.entry.as_deref(), plan.route.scope());
    let bytes = match plan.product {
        Product::LarvaIr if plan.is_for_c => modules::single(inputs, None, Scope::Apart, timings)?.to_string().into(),
        Product::LarvaIr => modules::single(inputs, entry, scope, timings)?.to_string().into_bytes(),
        Product::Lvo => return lvo_files(plan, inputs, timings),
        _ if plan.is_for_c => return compile(plan, modules::for_c(inputs, timings)?, cache, timings),
        _ => return compile(plan, modules::linked(inputs, entry, scope, timings)?, cache, timings),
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

fn compile(plan: &Plan, module: Module, cache: &Cache, timings: &Timings) -> Result<Built, Error> {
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
            let objects = plan.route.objects(programs, cache, timings)?;
            timings.time("link", || link::executable(objects, plan.target()))?
        }
        Product::SharedLibrary => {
            if let Some(path) = header::path_beside(&plan.output)? {
                let text = header::text(&module, &plan::module_name(&path))?;
                beside.push((path, text.into_bytes()));
            }
            let objects = plan.route.objects(programs, cache, timings)?;
            timings.time("link", || link::shared_library(objects, plan.target(), &plan.output))?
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
        ..Built::default()
    })
}
