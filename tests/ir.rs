//! Text IR and `.lvo` files, from the library and from the command line. `tests/programs/ir` has the programs that run.

mod command;
mod errors;
mod files;
mod mutation;
mod round_trip;

use std::fs;
use std::path::{Path, PathBuf};

use larva_ir::{Entry, EntryStyle, Module};
use larva_lowering::{Options, Timings};

/// The files under `folder`, at any depth, with this extension.
fn paths(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    let is_wanted = |path: &PathBuf| path.extension().is_some_and(|it| it == extension);
    let expand = |path: PathBuf| if path.is_dir() { paths(&path, extension) } else { vec![path] };
    entries.into_iter().flat_map(expand).filter(is_wanted).collect()
}

#[track_caller]
fn parsed(text: &str) -> Module {
    larva_ir::parse("a.lir", text).unwrap_or_else(|error| panic!("{error}"))
}

/// Gives the room that the command gives to the compiler's recursions.
fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let thread = std::thread::Builder::new().stack_size(1 << 30);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

/// Links verified modules and lowers them from `main`. It gives what a user would be told, and panics at an internal error.
fn lowered(mut modules: Vec<Module>, options: Options) -> Result<(), String> {
    let first = &mut modules[0];
    let main = first.functions.iter().find(|(_, function)| &*function.name == "main").map(|(id, _)| id);
    let entry = main.map(|function| Entry { function, declared: function, style: EntryStyle::Calculation });
    first.entry = first.entry.take().or(entry);
    let module = larva_ir::link(modules).map_err(|error| error.to_string())?;
    larva_ir::verify(&module).map_err(|errors| errors[0].to_string())?;
    match larva_lowering::lower(&module, Options { verify: true, ..options }, &Timings::default()) {
        Ok(_) => Ok(()),
        Err(larva_lowering::Error::Internal(fault)) => panic!("{fault}"),
        Err(refusal) => Err(refusal.to_string()),
    }
}

/// A `.lvo` file of the current version around these bytes.
fn sealed(payload: &[u8]) -> Vec<u8> {
    let mut file = [b"\x89LARVA\r\n\x02\0\0\0", &(payload.len() as u64).to_le_bytes()[..], payload].concat();
    file.extend(crc32fast::hash(&file).to_le_bytes());
    file
}
