//! Reads the source files named on the command line.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use larva_antril::source::{MAX_FILE_SIZE, Sources};

use crate::error::Error;

pub const SOURCE_EXTENSION: &str = "ant";

/// A file that is named twice, by any paths, is read once.
pub fn read(paths: &[PathBuf]) -> Result<Sources, Error> {
    let mut sources = Sources::default();
    let mut seen = HashSet::new();
    for path in paths {
        check_kind(path)?;
        let metadata = fs::metadata(path).map_err(|error| Error::io(path, "read it", &error))?;
        if seen.insert(identity(&metadata)) {
            sources.add(path.to_string_lossy(), text_of(path, &metadata)?);
        }
    }
    Ok(sources)
}

/// Equal for all paths to one file.
pub fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

fn check_kind(path: &Path) -> Result<(), Error> {
    let problem = match path.extension().and_then(OsStr::to_str).map(str::to_ascii_lowercase).as_deref() {
        _ if path.is_dir() => "this is a folder, and projects are not supported yet: name the source files",
        Some(SOURCE_EXTENSION) => return Ok(()),
        Some("queen") => "projects are not supported yet: name the source files",
        Some("lir") => "Larva IR text as an input is not supported yet",
        Some("lvo") => "IR objects are not supported yet",
        Some("lvm") => "bytecode modules are not supported yet",
        Some("dll" | "lva") => "compiled libraries are not supported yet",
        _ => "this is not an Antril source file: its name must end in .ant (a program's own arguments go after `--`)",
    };
    Err(Error::file(path, problem))
}

fn text_of(path: &Path, metadata: &Metadata) -> Result<String, Error> {
    let too_large = || Error::file(path, format!("a source file may have at most {} MiB", MAX_FILE_SIZE >> 20));
    let limit = MAX_FILE_SIZE as u64;
    if metadata.len() > limit {
        return Err(too_large());
    }
    // A pipe has no length until it is read.
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let read = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::io(path, "read it", &error))? > MAX_FILE_SIZE {
        return Err(too_large());
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Error::file(path, format!("line {line} is not valid UTF-8: save the file as UTF-8"))
    })
}
