//! A large debug build, as one object for each of the front end's [parts](larva_antril::parts).
//!
//! The cache is asked twice for a part. If the declarations and the part's own text are as before, a note names its object,
//! and the bodies are not even parsed. Otherwise the part is emitted, and its IR is the key of its object.

use std::sync::{Mutex, OnceLock, PoisonError};

use larva_antril::Start;
use larva_antril::parts::{Outline, Parsed, Program, Record, Worker};
use larva_ir::Part;
use larva_lowering::Timings;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::cache::{Cache, Key};
use crate::error::Error;
use crate::inputs::Inputs;
use crate::link::{self, Input};
use crate::pipeline::Built;
use crate::plan::{Plan, Product};
use crate::tier::{Form, Tier};
use crate::{modules, threads};

/// A smaller program takes about as long to compile whole as its parts would to link, and is then better optimized.
const LEAST_BYTES: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
struct Note {
    record: Record,
    /// Of the files that the record says were consulted.
    consulted: Key,
    /// Of what the part that starts the program, and that of the library, take from the record.
    for_start: Key,
    for_library: Key,
    object: Key,
    entry: Option<String>,
}

type Compiled = (Note, Input);

struct Builder<'a> {
    plan: &'a Plan,
    program: &'a Program,
    cache: &'a Cache,
    timings: &'a Timings,
    /// All that an object depends on besides its part.
    settings: Key,
    fault: Mutex<Option<Error>>,
}

/// Whether the program is worth checking or compiling on several threads.
pub fn is_large(inputs: &Inputs) -> bool {
    inputs.file_count() > 1 && inputs.source_bytes() >= LEAST_BYTES
}

/// `None` if the program is to be compiled whole, which also reports its errors. The cache has no say in that.
pub fn build(plan: &Plan, inputs: &Inputs, cache: &Cache, timings: &Timings) -> Result<Option<Built>, Error> {
    let route = &plan.route;
    let is_fit = plan.product == Product::Executable
        && route.main.generator.tier == Tier::Cranelift
        && route.mix.is_none()
        && route.main.lowering.pass_limit.is_none()
        && !route.main.lowering.is_beside_counting
        && inputs.projects.iter().all(|project| project.sources.are_all_traced())
        && inputs.modules.is_empty();
    if !is_fit || !route.split.map_or_else(|| is_large(inputs), |count| count > 1) {
        return Ok(None);
    }
    let program = Program::new(inputs.projects.clone());
    let (settings, fault) = (cache.key("part").and(plan.code_settings()), Mutex::default());
    let builder = Builder { plan, program: &program, cache, timings, settings, fault };
    let projects: Vec<_> =
        inputs.projects.iter().map(|it| (&it.name, &it.dependencies, it.sources.files().len())).collect();
    let built = threads::for_front_end(|| builder.executable(settings.and(projects)))?;
    builder.fault.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(built), Err)
}

impl Builder<'_> {
    fn executable(&self, projects: Key) -> Option<Built> {
        let start = self.plan.entry.as_deref().map_or(Start::Main, Start::At);
        let (notes, objects): (Vec<_>, Vec<_>) = self
            .timings
            .time("parts", || {
                let files = self.program.files();
                let keys: Vec<_> =
                    files.par_iter().map(|it| self.cache.key("outline").and_bytes(&it.digest())).collect();
                let known: Vec<Option<Outline>> = keys.par_iter().map(|&key| self.cache.recall(key)).collect();
                self.program.parse(start, &known, |parsed| {
                    let new = keys.par_iter().zip(&parsed.new_outlines);
                    new.for_each(|(&key, outline)| outline.iter().for_each(|it| self.cache.remember(key, it)));
                    let outlines = known.iter().zip(&parsed.new_outlines).flat_map(|(old, new)| old.iter().chain(new));
                    let declarations: Vec<_> = outlines.map(|outline| outline.declarations).collect();
                    self.all_parts(parsed, projects.and_value(&(declarations, parsed.library())))
                })
            })?
            .into_iter()
            .unzip();
        let linked = self.timings.time("link", || link::link(&objects, &link::Options::of(self.plan.target())));
        let bytes = linked.map_err(|error| self.fail(error)).ok()?.bytes;
        let entry = notes.into_iter().find_map(|note| note.entry).map(Into::into);
        Some(Built { bytes, entry, is_of_parts: true, ..Built::default() })
    }

    fn all_parts(&self, parsed: &Parsed<'_>, declarations: Key) -> Option<Vec<Compiled>> {
        let files = self.program.files();
        let key_of = |file: usize| declarations.and(file).and_bytes(&files[file].digest());
        let cached: Vec<OnceLock<Option<Compiled>>> = files.iter().map(|_| OnceLock::new()).collect();
        let recall = |file: usize| cached[file].get_or_init(|| self.recall(key_of(file))).as_ref();
        // Another thread reads the cache while this one declares the program.
        let (fresh, others) = rayon::in_place_scope(|scope| {
            scope.spawn(|_| (0..files.len()).for_each(|file| _ = recall(file)));
            parsed.with_worker(|worker| {
                // From the other end, so that the two threads do not wait for the same entries.
                let mut missing: Vec<_> = (0..files.len()).rev().filter(|&file| recall(file).is_none()).collect();
                missing.reverse();
                self.timings.expect(missing.len());
                let compile = |worker: &mut Worker<'_, '_>, file: usize| {
                    self.compile(files[file].path(), key_of(file), || worker.file(file))
                };
                let fresh = worker.each(&missing, &compile)?;
                let mut rest = fresh.iter();
                let notes = (0..files.len()).filter_map(|file| Some(&recall(file).or_else(|| rest.next())?.0));
                let others = self.start_and_library(worker, declarations, notes.collect())?;
                Some((fresh, others))
            })
        })?;
        let mut fresh = fresh.into_iter();
        let of_files = cached.into_iter().filter_map(|cached| cached.into_inner().flatten().or_else(|| fresh.next()));
        Some(of_files.chain(others).collect())
    }

    fn start_and_library(
        &self,
        worker: &mut Worker<'_, '_>,
        declarations: Key,
        files: Vec<&Note>,
    ) -> Option<[Compiled; 2]> {
        let mut records: Vec<_> = files.iter().map(|note| &note.record).collect();
        let key = declarations.and("start").and_value(&Vec::from_iter(files.iter().map(|note| note.for_start)));
        let start = self.recall(key).or_else(|| self.compile("start", key, || worker.start(&records)))?;
        records.push(&start.0.record);
        let requests = files.iter().copied().chain([&start.0]).map(|note| note.for_library);
        let key = declarations.and("library").and_value(&Vec::from_iter(requests));
        let library = self.recall(key).or_else(|| self.compile("System", key, || worker.library(&records)))?;
        Some([start, library])
    }

    fn consulted(&self, record: &Record) -> Key {
        Key::of(&record.consulted.iter().flat_map(|&file| self.program.files()[file].digest()).collect::<Vec<_>>())
    }

    fn recall(&self, key: Key) -> Option<Compiled> {
        let note = self.cache.recall(key).filter(|note: &Note| note.consulted == self.consulted(&note.record))?;
        let object = input(key, &note, self.cache.get(note.object)?);
        Some((note, object))
    }

    fn compile(&self, name: &str, key: Key, emit: impl FnOnce() -> Option<(Part, Record)>) -> Option<Compiled> {
        self.timings.job("part", name, |timings| {
            let (part, record) = timings.time("frontend", emit)?;
            let object = if self.cache.is_used() { self.settings.and_bytes(&part.to_bytes()) } else { key };
            let bytes = self.cache.get_or_make(object, || self.object(&part, timings));
            let bytes = bytes.map_err(|error| self.note_fault(error)).ok()?;
            let note = Note {
                consulted: self.consulted(&record),
                for_start: self.settings.and_value(&(&record.reach, &record.exports)),
                for_library: self.settings.and_value(&record.requests),
                entry: part.module.entry.as_ref().map(|entry| part.module.functions[entry.declared].name.to_string()),
                record,
                object,
            };
            self.cache.remember(key, &note);
            let object = input(key, &note, bytes);
            Some((note, object))
        })
    }

    fn object(&self, part: &Part, timings: &Timings) -> Result<Vec<u8>, Error> {
        let side = &self.plan.route.main;
        timings.time("IR checks", || modules::verify_generated(&part.module))?;
        let program = timings.time("lowering", || larva_lowering::lower_part(part, side.lowering, timings))?;
        side.generator.generate(&program, Form::Object, timings)
    }

    /// Anything but a fault may concern code that the program never reaches, so compiling it whole decides.
    fn note_fault(&self, error: Error) {
        if matches!(error, Error::Internal(_)) {
            self.fail(error);
        }
    }

    fn fail(&self, error: Error) {
        self.fault.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
    }
}

fn input(key: Key, note: &Note, bytes: Vec<u8>) -> Input {
    Input::of_part(format!("{key}.o"), bytes, note.entry.is_some(), note.record.exports.clone())
}
