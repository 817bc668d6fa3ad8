//! Whole executables, so that a build with nothing changed only reads its inputs.

use std::fs::File;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Cache, Key};
use crate::inputs::Inputs;
use crate::pipeline::Built;
use crate::plan::{Plan, Product};
use crate::{link, output};

#[derive(Serialize, Deserialize)]
struct Executable {
    entry: Option<String>,
    contents: Key,
}

/// `None` if the result is not one to keep.
pub fn key(cache: &Cache, plan: &Plan, inputs: &Inputs) -> Option<Key> {
    if !cache.is_used() || plan.product != Product::Executable {
        return None;
    }
    let mut key = cache.key("executable").and(plan.code_settings()?).and(link::system_files().ok()?);
    for project in &inputs.projects {
        let digests: Vec<_> = project.sources.files().iter().map(|file| file.digest()).collect();
        key = key.and((&project.name, &project.dependencies)).and_value(&digests);
    }
    Some(inputs.modules.iter().fold(key, |key, module| key.and_bytes(&larva_ir::lvo::write(module))))
}

/// It may be the file at `output` itself.
pub fn find(cache: &Cache, key: Key, output: Option<&Path>) -> Option<Built> {
    let Executable { entry, contents } = cache.recall(key)?;
    let found = Built { entry: entry.map(Into::into), ..Built::default() };
    if output.is_some_and(|path| path.is_file() && holds(path, contents) && output::refresh(path)) {
        return Some(Built { in_place: Some(contents.0.into()), ..found });
    }
    Some(Built { bytes: cache.get(contents)?, ..found })
}

fn holds(path: &Path, contents: Key) -> bool {
    let hash = File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
    hash.is_ok_and(|hash| hash == contents.0)
}

pub fn keep(cache: &Cache, key: Key, built: &Built) {
    let contents = Key::of(&built.bytes);
    // Linking parts again takes little longer than a copy would, and each edit would leave one behind.
    if !built.is_of_parts {
        cache.put(contents, &built.bytes);
    }
    cache.remember(key, &Executable { entry: built.entry.as_deref().map(Into::into), contents });
}
