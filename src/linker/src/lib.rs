//! Runs the linker wild in this process and in memory.
//!
//! Wild is generic over its files, so part of it is compiled here. In a crate of its own that part has wild's level of
//! optimization, and is not compiled again at each change to the compiler.

mod files;

use libwild::{Args, Linker};

pub use self::files::{Bytes, Files};

/// Gives the output's bytes, or wild's message. `words` is a command line of `ld`. The work is done on the caller's rayon pool.
// An inlined body would be compiled in the caller's crate.
#[inline(never)]
pub fn link(words: &[String], files: Files) -> Result<Vec<u8>, String> {
    run(words, files).map_err(|error| error.to_string())
}

fn run(words: &[String], files: Files) -> libwild::error::Result<Vec<u8>> {
    let mut args = Args::new(|| words.iter())?;
    args.parse(|| words.iter())?;
    let linker = Linker::with_file_system(files);
    linker.run(&args)?;
    Ok(linker.file_system().take_output())
}
