//! The Antril front end: source text to Larva IR. It knows no target.
//!
//! `syntax` parses, `declare` builds the `model` of all declarations, `check` turns each body into a typed `tree`, and
//! `emit` writes the IR. The System library is compiled along with every program, but only as far as it is reached.
//!
//! The passes recurse over the nesting of the source, which the parser limits. Run them on a large stack.

mod check;
mod declare;
pub mod diagnostic;
mod emit;
mod entry;
mod library;
mod model;
pub mod parts;
mod reference;
pub mod source;
pub mod syntax;
mod tree;
mod value;

use crate::library::Sections;
use std::fmt;

use larva_ir::Module;

use crate::check::Bodies;
use crate::diagnostic::Diagnostic;
use crate::model::{Model, Projects};
use crate::source::Sources;

/// How many errors are shown before the rest are only counted.
const MAX_SHOWN: usize = 100;

/// Why a program was refused. It displays as the whole text for the user, ending with a newline.
#[derive(Debug)]
pub enum Failure {
    Errors {
        diagnostics: Vec<Diagnostic>,
        sources: Sources,
    },
    /// There is no function to start at, or System lacks what a module imports.
    Missing(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(reason) => writeln!(formatter, "larva: {reason}"),
            Self::Errors { diagnostics, sources } => {
                let (shown, rest) = diagnostics.split_at(diagnostics.len().min(MAX_SHOWN));
                shown.iter().try_for_each(|diagnostic| formatter.write_str(&diagnostic.render(sources)))?;
                if rest.is_empty() { Ok(()) } else { writeln!(formatter, "larva: {} more errors", rest.len()) }
            }
        }
    }
}

impl std::error::Error for Failure {}

/// The sources of a program or a library.
#[derive(Clone, Debug)]
pub struct Project {
    /// The name of its module. No two projects of a program have the same.
    pub name: String,
    pub sources: Sources,
    /// The positions of those that it depends on, which come earlier in the list. It knows of their dependencies too.
    pub dependencies: Vec<usize>,
}

/// Where a program starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start<'a> {
    Main,
    /// At `Namespace.Type.Function`.
    At(&'a str),
    /// At `Main` if there is one, and otherwise nowhere.
    MainIfAny,
    /// It is a library.
    Nowhere,
}

impl Start<'_> {
    fn find(self, model: &Model<'_>) -> Result<Option<entry::Entry>, String> {
        match self {
            Self::Main => entry::find(model, None).map(Some),
            Self::At(name) => entry::find(model, Some(name)).map(Some),
            Self::MainIfAny => Ok(entry::find(model, None).ok()),
            Self::Nowhere => Ok(None),
        }
    }
}

/// Compiles a program of one project. It starts at the function that `entry` names, or else at `Main`.
pub fn compile(name: &str, sources: Sources, entry: Option<&str>) -> Result<Module, Failure> {
    compile_program(alone(name, sources), entry.map_or(Start::Main, Start::At))
}

/// Compiles the last project and its dependencies into one module, which holds only what the start and the exports to C
/// reach.
pub fn compile_program(projects: Vec<Project>, start: Start<'_>) -> Result<Module, Failure> {
    check_and_emit(projects, start, emit::program)
}

/// Compiles the project at `position` into a module that imports from those of its dependencies. It may be linked with
/// their modules, which go first, or compiled apart and linked with their objects. Its initializers are those of all its
/// types, and its entry lists the ones that the program needs.
pub fn compile_project(projects: &[Project], position: usize, start: Start<'_>) -> Result<Module, Failure> {
    check_and_emit(projects[..=position].to_vec(), start, emit::project)
}

/// Checks a program of one project, which needs no `Main`.
pub fn check(sources: Sources, entry: Option<&str>) -> Result<(), Failure> {
    check_program(alone("", sources), entry.map_or(Start::MainIfAny, Start::At))
}

/// Checks the last project and its dependencies.
pub fn check_program(projects: Vec<Project>, start: Start<'_>) -> Result<(), Failure> {
    check_and_emit(projects, start, |_, _, _| Module::default()).map(drop)
}

/// The module `System` with what these verified modules import from it, or `None` if that is nothing.
///
/// Their imports are changed to its names. All its items are link-once, so each object that is compiled apart may hold
/// its own copy. Link it ahead of the others, and verify the result: an import may leave out a struct's contents.
pub fn system(modules: &mut [Module]) -> Result<Option<Module>, Failure> {
    if !modules.iter().any(emit::imports_system) || modules.iter().any(|module| &*module.name == "System") {
        return Ok(None);
    }
    analyze(Vec::new(), Sections::ALL, |model| emit::system(model, &mut Bodies::new(model), modules).map(Some))
}

/// Checks and compiles every function of the System library, reached or not.
pub fn compile_library() -> Result<Module, Failure> {
    compile_sections(Sections::ALL)
}

/// The public declarations of the System library with their `///` comments, as Markdown.
pub fn library_reference() -> Result<String, Failure> {
    analyze(Vec::new(), Sections::ALL, |model| Ok(reference::write(model)))
}

fn compile_sections(sections: Sections) -> Result<Module, Failure> {
    analyze(Vec::new(), sections, |model| {
        let mut bodies = Bodies::new(model);
        bodies.check(&model.contents_of(|_| true));
        Ok(if model.error_count() > 0 { Module::default() } else { emit::everything(model, &mut bodies) })
    })
}

fn alone(name: &str, sources: Sources) -> Vec<Project> {
    vec![Project { name: name.into(), sources, dependencies: Vec::new() }]
}

fn check_and_emit(
    projects: Vec<Project>,
    start: Start<'_>,
    emit: impl for<'m, 'a> Fn(&'m Model<'a>, &mut Bodies<'m, 'a>, Option<entry::Entry>) -> Module,
) -> Result<Module, Failure> {
    analyze(projects, Sections::CORE, |model| {
        let mut bodies = Bodies::new(model);
        bodies.check(&model.contents_of(|file| !model.is_library(file)));
        let entry = start.find(model)?;
        Ok(if model.error_count() > 0 { Module::default() } else { emit(model, &mut bodies, entry) })
    })
}

/// The files of the last project, of those that it depends on, and lastly of the library.
fn gather(projects: Vec<Project>) -> (Sources, Projects) {
    let mut is_needed: Vec<_> = (1..=projects.len()).map(|count| count == projects.len()).collect();
    for (position, project) in projects.iter().enumerate().rev() {
        assert!(project.dependencies.iter().all(|&it| it < position), "dependencies come first");
        if is_needed[position] {
            project.dependencies.iter().for_each(|&dependency| is_needed[dependency] = true);
        }
    }
    let (mut sources, mut gathered, mut ids) = (Sources::default(), Projects::default(), Vec::new());
    for (project, is_needed) in projects.into_iter().zip(is_needed) {
        let dependencies: Vec<_> = project.dependencies.iter().filter_map(|&position| ids[position]).collect();
        ids.push(is_needed.then(|| gathered.add(&project.name, project.sources.files().len(), &dependencies)));
        if is_needed {
            sources.append(project.sources);
        }
    }
    library::FILES.iter().for_each(|&(path, text)| _ = sources.add(path, text));
    (sources, gathered)
}

/// Declares the projects and at least these sections of the library, and runs `work` on them. Its outcome counts only if
/// no error was reported.
fn analyze<T>(
    projects: Vec<Project>,
    least: Sections,
    mut work: impl FnMut(&Model) -> Result<T, String>,
) -> Result<T, Failure> {
    let (sources, projects) = gather(projects);
    let arena = syntax::Arena::new();
    let (own, library) = sources.files().split_at(sources.files().len() - library::FILES.len());
    let outcome = syntax::parse_files(own, &arena).and_then(|(own, mentioned)| {
        let mut attempt = |sections| {
            let library = library.iter().map(|file| syntax::parse_library(file, sections, &arena));
            let files: Vec<_> = own.iter().copied().map(Ok).chain(library).collect::<Result<_, _>>()?;
            let mut model = Model::new(&arena, &sources, projects.clone());
            declare::declare(&mut model, &files);
            let outcome = work(&model);
            if model.error_count() > 0 { Err(model.take_diagnostics()) } else { Ok(outcome) }
        };
        attempt(least | mentioned).or_else(|errors| {
            if least == Sections::CORE && !own.is_empty() { attempt(Sections::ALL) } else { Err(errors) }
        })
    });
    match outcome {
        Ok(outcome) => outcome.map_err(Failure::Missing),
        Err(diagnostics) => Err(Failure::Errors { diagnostics, sources }),
    }
}
