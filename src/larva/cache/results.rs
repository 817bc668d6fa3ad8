//! Whole executables, so that a build with nothing changed only reads its inputs.

use std::path::Path;
use std::sync::OnceLock;
use std::thread;

use serde::{Deserialize, Serialize};

use super::{Cache, Key};
use crate::inputs::{self, Inputs};
use crate::pipeline::Built;
use crate::plan::{Plan, Product};
use crate::{link, output};

const LARGE_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Executable {
    entry: Option<String>,
    contents: Key,
}

/// The file that the output will replace.
pub struct Existing<'a> {
    path: Option<&'a Path>,
    hash: OnceLock<Option<blake3::Hash>>,
}

impl<'a> Existing<'a> {
    pub fn at(path: Option<&'a Path>) -> Self {
        Self { path: path.filter(|path| path.is_file()), hash: OnceLock::new() }
    }

    /// A large one takes as long to hash as its sources do to read.
    pub fn hashed_during<T>(&self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            if self.path.and_then(|path| path.metadata().ok()).is_some_and(|facts| facts.len() > LARGE_BYTES) {
                // Without the thread it is hashed when it is needed.
                let _ = thread::Builder::new().spawn_scoped(scope, || self.hash());
            }
            work()
        })
    }

    fn hash(&self) -> Option<blake3::Hash> {
        *self.hash.get_or_init(|| inputs::hash_of(self.path?).ok())
    }
}

pub fn are_kept(cache: &Cache, plan: &Plan) -> bool {
    cache.is_used() && plan.product == Product::Executable && link::is_all_at_hand(plan.target())
}

/// `None` if the result is not one to keep.
pub fn key(cache: &Cache, plan: &Plan, inputs: &Inputs) -> Option<Key> {
    if !are_kept(cache, plan) {
        return None;
    }
    Some(and_inputs(cache.key("executable").and(plan.code_settings()?).and(link::system_files().ok()?), inputs))
}

pub fn and_inputs(mut key: Key, inputs: &Inputs) -> Key {
    for project in &inputs.projects {
        let digests: Vec<_> = project.sources.files().iter().map(|file| file.digest()).collect();
        key = key.and((&project.name, &project.dependencies)).and_value(&digests);
    }
    inputs.modules.iter().fold(key, |key, module| key.and_bytes(&larva_ir::lvo::write(module)))
}

/// It may be `output` itself.
pub fn find(cache: &Cache, key: Key, output: &Existing<'_>) -> Option<Built> {
    let Executable { entry, contents } = cache.recall(key)?;
    let found = Built { entry: entry.map(Into::into), ..Built::default() };
    if output.hash().is_some_and(|hash| hash == contents.0) && output.path.is_some_and(output::refresh) {
        return Some(Built { in_place: Some(contents.0.into()), ..found });
    }
    Some(Built { bytes: cache.get(contents)?, ..found })
}

pub fn keep(cache: &Cache, key: Key, built: &Built) {
    let contents = Key::of(&built.bytes);
    // Linking parts again takes little longer than a copy would, and each edit would leave one behind.
    if !built.is_of_parts {
        cache.put(contents, &built.bytes);
    }
    cache.remember(key, &Executable { entry: built.entry.as_deref().map(Into::into), contents });
}
