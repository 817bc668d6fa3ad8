//! From modules to objects, and from objects to an executable.

use std::path::Path;

use larva_lowering::{Scope, Timings, low};

use super::{Error, Module};
use crate::code::{Route, Side};
use crate::inputs::Inputs;
use crate::tier::{Form, Generator, Tier};
use crate::{error, modules, output, plan, threads};

/// How hard LLVM optimizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Not at all.
    O0,
    /// A little.
    O1,
    /// Well.
    O2,
    /// As well as it can.
    O3,
}

/// The tier to compile with, and its settings. A program behaves the same under all of them.
#[derive(Clone, Debug)]
pub struct Options {
    level: Option<Level>,
    has_debug_information: bool,
    cpu: String,
}

impl Options {
    /// Compiles quickly, with debug information, as `--debug` does.
    pub fn cranelift() -> Options {
        Options { level: None, has_debug_information: true, cpu: "generic".into() }
    }

    /// Makes fast code, as `-O` does. Without this crate's `llvm` feature, compiling with it is an error.
    pub fn llvm(level: Level) -> Options {
        Options { level: Some(level), has_debug_information: false, ..Options::cranelift() }
    }

    /// Adds debug information, as `-g` does.
    #[must_use]
    pub fn debug_information(self) -> Options {
        Options { has_debug_information: true, ..self }
    }

    /// Compiles for `generic` (the default), `native` or a named processor, as `--cpu` does.
    #[must_use]
    pub fn cpu(self, name: &str) -> Options {
        Options { cpu: name.into(), ..self }
    }

    fn route(&self, scope: Scope) -> Route {
        self.route_with(scope, scope == Scope::Apart)
    }

    pub(super) fn route_with(&self, scope: Scope, has_precise_roots: bool) -> Route {
        let tier = self.level.map_or(Tier::Cranelift, |level| Tier::Llvm { level: level as u8 });
        let is_conservative = tier != Tier::Cranelift && !has_precise_roots;
        let verify = plan::is_switched_on("LARVA_VERIFY");
        let lowering = larva_lowering::Options {
            platform: low::Platform { target: low::Target::OWN, unwinds: false },
            scope,
            roots: if is_conservative { low::Roots::Conservative } else { low::Roots::Precise },
            debug: self.has_debug_information,
            optimizations: tier.optimizations(),
            inlines_accessors: tier == Tier::Cranelift,
            keeps_wide_integers: tier != Tier::Cranelift,
            verify,
            ..larva_lowering::Options::default()
        };
        Route {
            main: Side { lowering, generator: Generator::new(tier, &self.cpu, verify) },
            mix: None,
            profiling: None,
            split: None,
        }
    }
}

/// Compiles a whole program to an object file, with what it imports from `System`.
///
/// It starts at the entry that a module declares, or else at the function called `main`.
pub fn compile(modules: &[Module], options: &Options) -> Result<Vec<u8>, Error> {
    object(modules, &options.route(Scope::Whole))
}

/// Compiles modules apart from the rest of their program, to an object file.
///
/// It keeps their exports, and leaves their imports from other modules for [`link`].
pub fn compile_library(modules: &[Module], options: &Options) -> Result<Vec<u8>, Error> {
    object(modules, &options.route(Scope::Apart))
}

pub(super) fn inputs(modules: &[Module]) -> Result<Inputs, error::Error> {
    if modules.is_empty() {
        return Err(error::Error::Failed("there are no modules to compile".into()));
    }
    Ok(Inputs { modules: modules.iter().map(|module| module.0.clone()).collect(), ..Inputs::default() })
}

fn object(modules: &[Module], route: &Route) -> Result<Vec<u8>, Error> {
    let object = threads::on_compiler_stack(|| {
        let timings = Timings::default();
        let programs = route.lower(&modules::linked(inputs(modules)?, None, route.scope(), &timings)?, &timings)?;
        Ok(crate::link::sealed(route.generate(&programs, Form::Object, &timings)?.concat()))
    });
    object.map_err(Error)
}

/// Links object files of either tier, and of C, with the runtime. The executable appears whole or not at all.
pub fn link(objects: &[&[u8]], executable: &Path) -> Result<(), Error> {
    let bytes = crate::link::executable(objects.iter().map(|object| object.to_vec()).collect(), low::Target::OWN)
        .map_err(Error)?;
    output::write(executable, &bytes, output::Mode::Executable).map_err(Error)
}
