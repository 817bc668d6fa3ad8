//! Text IR and `.lvo` files, from the library and from the command line. `tests/programs/ir` has the programs that run.

#[path = "ir/round_trip.rs"]
mod round_trip;

use std::fs;
use std::path::{Path, PathBuf};

use larva_ir::Module;

/// The files under `folder`, at any depth, with this extension.
fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let is_wanted = |path: &PathBuf| path.extension().is_some_and(|it| it == extension);
    let expand = |path: PathBuf| if path.is_dir() { files(&path, extension) } else { vec![path] };
    paths.into_iter().flat_map(expand).filter(is_wanted).collect()
}

#[track_caller]
fn parsed(text: &str) -> Module {
    larva_ir::parse("a.lir", text).unwrap_or_else(|error| panic!("{error}"))
}

/// Gives the room that the command gives to the compiler's recursions.
fn on_deep_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(1 << 30).spawn(work).unwrap().join().unwrap();
}
