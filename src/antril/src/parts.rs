//! A program as parts that are checked and emitted apart, on several threads, and only if they have changed.
//!
//! There is one part for each file, one that starts the program, and one with what the others need of the library. A part
//! follows from the declarations of all files and from the text of those that it has [consulted](Record::consulted).
//!
//! Nothing here reports an error. It gives `None` for a program that has one or cannot be cut, and the caller then
//! compiles that as a whole. Run it in a rayon pool with large stacks.

use crate::library::Sections;
use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use larva_ir::Part;
use rayon::prelude::*;

use crate::check::Bodies;
pub use crate::emit::Record;
use crate::entry::Entry;
use crate::model::{Contents, Model, Projects};
use crate::source::{SourceFile, Sources};
pub use crate::syntax::Outline;
use crate::syntax::{self, Arena, ast};
use crate::{Project, Start, declare, emit};

/// Each thread that checks bodies declares the whole program again, which only so many files make up for.
const FILES_PER_WORKER: usize = 4;
/// Their models take about six times the source's size each, so together they stay under a gigabyte.
const MAX_DECLARED_BYTES: usize = 128 << 20;

pub struct Program {
    sources: Sources,
    projects: Projects,
    file_count: usize,
}

pub struct Parsed<'a> {
    program: &'a Program,
    start: Start<'a>,
    files: Vec<ast::File<'a>>,
    sections: Sections,
    /// For each of [`Program::files`], unless it was known.
    pub new_outlines: Vec<Option<Outline>>,
}

/// One thread's model of the program.
pub struct Worker<'m, 'a> {
    parsed: &'m Parsed<'a>,
    model: &'m Model<'a>,
    bodies: Bodies<'m, 'a>,
    contents: Vec<Contents>,
    entry: Option<Entry>,
}

impl Program {
    pub fn new(projects: Vec<Project>) -> Self {
        let (sources, projects) = crate::gather(projects);
        Self { file_count: sources.files().len() - crate::library::FILES.len(), sources, projects }
    }

    /// Those of the library are left out.
    pub fn files(&self) -> &[SourceFile] {
        &self.sources.files()[..self.file_count]
    }

    /// Whether it has no error.
    pub fn is_correct(&self, start: Start<'_>) -> bool {
        let all: Vec<_> = (0..self.file_count).collect();
        let check = |parsed: &Parsed<'_>| parsed.each(None, &all, &|worker, file| worker.briefly(|it| it.check(file)));
        self.parse(start, &[], check).is_some_and(|exports| are_distinct(exports.iter().flatten()))
    }

    /// The bodies of a file whose outline is `known` are read only if they are checked.
    pub fn parse<T>(
        &self,
        start: Start<'_>,
        known: &[Option<Outline>],
        work: impl FnOnce(&Parsed<'_>) -> Option<T>,
    ) -> Option<T> {
        let files = self.files();
        let groups = files.par_chunks(files.len().div_ceil(8 * rayon::current_num_threads()).max(1));
        let mut arenas: Vec<_> = (0..groups.len()).map(|_| Arena::new()).collect();
        let parsed = groups.zip(&mut arenas).flat_map_iter(|(files, arena)| {
            let arena = &*arena;
            files.iter().map(move |file| match known.get(file.id().index()) {
                Some(Some(outline)) => Some((syntax::parse_declarations(file, outline, arena), None)),
                _ => syntax::parse_outline(file, arena).map(|(tree, outline)| (tree, Some(outline))),
            })
        });
        let (mut files, new_outlines): (Vec<_>, Vec<_>) = parsed.collect::<Option<Vec<_>>>()?.into_iter().unzip();
        let sections = known.iter().chain(&new_outlines).flatten().fold(Sections::CORE, |all, it| all | it.sections);
        let (arena, library) = (Arena::new(), &self.sources.files()[self.file_count..]);
        for file in library {
            files.push(syntax::parse_library(file, sections, &arena).ok()?);
        }
        work(&Parsed { program: self, start, files, sections, new_outlines })
    }
}

type Job<'j, T> = dyn Fn(&mut Worker<'_, '_>, usize) -> Option<T> + Sync + 'j;

impl Parsed<'_> {
    /// Which declarations of the library are in the model. Every part depends on that.
    pub fn library(&self) -> impl serde::Serialize {
        self.sections
    }

    pub fn with_worker<T>(&self, work: impl FnOnce(&mut Worker<'_, '_>) -> Option<T>) -> Option<T> {
        let arena = Arena::new();
        let mut model = Model::new(&arena, &self.program.sources, self.program.projects.clone());
        declare::declare(&mut model, &self.files);
        model.check_written_instances();
        let (model, entry) = (&model, self.start.find(&model).ok()?);
        if model.error_count() > 0 {
            return None;
        }
        work(&mut Worker { parsed: self, model, bodies: Bodies::new(model), contents: model.contents(), entry })
    }

    /// Does a job for each of these files, and gives the results in their order. The first failure stops the rest.
    fn each<T: Send>(&self, own: Option<&mut Worker<'_, '_>>, files: &[usize], job: &Job<'_, T>) -> Option<Vec<T>> {
        let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let drain = |worker: &mut Worker<'_, '_>| loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(&file) = files.get(position) else { return Some(()) };
            let Some(result) = job(worker, file) else {
                next.store(files.len(), Ordering::Relaxed);
                return None;
            };
            results.lock().unwrap_or_else(PoisonError::into_inner).push((position, result));
        };
        let bytes: usize = self.program.sources.files().iter().map(|file| file.text().len()).sum();
        let count =
            (files.len() / FILES_PER_WORKER).min((MAX_DECLARED_BYTES / bytes).max(2)).min(rayon::current_num_threads());
        rayon::in_place_scope(|scope| {
            (1..count).for_each(|_| scope.spawn(|_| _ = self.with_worker(drain)));
            own.map_or_else(|| self.with_worker(drain), drain)
        })?;
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_by_key(|&(position, _)| position);
        (results.len() == files.len()).then(|| results.into_iter().map(|(_, result)| result).collect())
    }
}

impl Worker<'_, '_> {
    /// Does a job for each of these files, with other workers if there are many.
    pub fn each<T: Send>(&mut self, files: &[usize], job: &Job<'_, T>) -> Option<Vec<T>> {
        self.parsed.each(Some(self), files, job)
    }

    /// Frees the bodies that `work` checks, which take many times the room of their source.
    fn briefly<T: 'static>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.bodies.start_brief();
        let result = work(self);
        // SAFETY: the result borrows nothing, and `work` has nowhere else to put a body.
        unsafe { self.bodies.end_brief() };
        result
    }

    /// Gives the file's exports to C.
    fn check(&mut self, file: usize) -> Option<Vec<String>> {
        let exports = self.bodies.check(&self.contents[file]);
        (self.model.error_count() == 0).then_some(exports)
    }

    pub fn file(&mut self, file: usize) -> Option<(Part, Record)> {
        self.briefly(|worker| worker.check_and_emit(file))
    }

    fn check_and_emit(&mut self, file: usize) -> Option<(Part, Record)> {
        self.model.take_consulted();
        let exports = self.check(file)?;
        let id = self.parsed.files[file].id;
        let (part, record) = emit::file_part(self.model, &mut self.bodies, id, &self.contents[file], self.entry)?;
        Some(self.with_threads((part, Record { exports, ..record })))
    }

    /// `files` has the record of every file.
    pub fn start(&mut self, files: &[&Record]) -> Option<(Part, Record)> {
        self.model.take_consulted();
        let entry = self.entry.filter(|_| are_distinct(files.iter().flat_map(|record| &record.exports)))?;
        emit::start_part(self.model, &mut self.bodies, entry, files).map(|it| self.with_threads(it))
    }

    /// `others` has the record of every other part.
    pub fn library(&mut self, others: &[&Record]) -> Option<(Part, Record)> {
        self.model.take_consulted();
        emit::library_part(self.model, &mut self.bodies, others).map(|it| self.with_threads(it))
    }

    fn with_threads(&self, (part, record): (Part, Record)) -> (Part, Record) {
        (Part { has_threads: self.parsed.sections.allow_threads(), ..part }, record)
    }
}

fn are_distinct<'a>(mut names: impl Iterator<Item = &'a String>) -> bool {
    let mut seen = HashSet::new();
    names.all(|name| seen.insert(name))
}
