//! Puts the `lib` and `copy` files of all projects beside the output. Each appears whole, and replaces no input.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use larva_queen::search;

use super::Setup;
use crate::error::Error;

/// The source of each destination.
#[derive(Default)]
pub struct Copies(BTreeMap<PathBuf, PathBuf>);

impl Copies {
    pub fn plan(setup: &Setup, output: &Path) -> Result<Copies, Error> {
        let real = |path: &Path| fs::canonicalize(search::openable(path)).ok();
        let folder = output.parent().unwrap_or(Path::new(""));
        let inputs = LazyCell::new(|| setup.files().iter().filter_map(|input| real(input)).collect::<HashSet<_>>());
        let mut copies = BTreeMap::new();
        for project in &setup.projects {
            // A pattern such as `**/*.txt` also matches what the last build copied.
            let holds_project = |results: &PathBuf| real(project.folder()).is_some_and(|own| own.starts_with(results));
            let results = real(folder).filter(|results| !holds_project(results));
            for copy in &project.copies {
                let (from, to) = (real(&copy.from), folder.join(&copy.to));
                let is_result = results.iter().zip(&from).any(|(results, from)| from.starts_with(results));
                if !copy.is_by_wildcard && from.is_some() && from == real(output) {
                    return Err(Error::file(output, "the output would overwrite an input"));
                }
                if from == real(&to) || is_result && copy.is_by_wildcard {
                    continue;
                }
                let problem = if to == output || real(&to).is_some_and(|to| inputs.contains(&to)) {
                    "would replace an input or the output".to_owned()
                } else if let Some(other) = copies.insert(to.clone(), copy.from.clone()).filter(|it| real(it) != from) {
                    format!("would replace that of {}", other.display())
                } else {
                    continue;
                };
                return Err(Error::file(&copy.from, format!("its copy at {} {problem}", to.display())));
            }
        }
        Ok(Copies(copies))
    }

    pub fn make(&self) -> Result<(), Error> {
        self.0.iter().try_for_each(|(to, from)| {
            copy(from, to).map_err(|error| Error::io(from, &format!("copy it to {}", to.display()), &error))
        })
    }
}

/// A copy has its source's size and age, so it is made again only when those differ.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = File::open(from)?;
    let original = source.metadata()?;
    let age = original.modified()?;
    if fs::metadata(to).is_ok_and(|old| old.len() == original.len() && old.modified().ok() == Some(age)) {
        return Ok(());
    }
    let folder = search::openable(to.parent().unwrap_or(to));
    fs::create_dir_all(folder)?;
    let mut temporary = tempfile::Builder::new()
        .prefix(crate::output::TEMPORARY_PREFIX)
        .tempfile_in(folder)
        .map_err(|error| error.kind())?;
    io::copy(&mut source, temporary.as_file_mut())?;
    temporary.as_file().set_permissions(original.permissions())?;
    temporary.as_file().set_modified(age)?;
    temporary.persist(to)?;
    Ok(())
}
