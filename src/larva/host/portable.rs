//! Any system but Linux, with what Rust's library offers. `linux/mod.rs` says what each function is for.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;
use std::{env, io};

use crate::output::{self, Mode};

pub fn compiler() -> Option<&'static [u8]> {
    static VERSION: OnceLock<Option<Vec<u8>>> = OnceLock::new();
    let own = || Some(version(&fs::metadata(env::current_exe().ok()?).ok()?).map(u64::to_le_bytes).concat());
    VERSION.get_or_init(own).as_deref()
}

pub fn identity(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

pub fn version(file: &Metadata) -> [u64; 4] {
    let time = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    [0, file.len(), time.as_secs(), time.subsec_nanos().into()]
}

pub fn replace_process(name: &str, executable: &[u8], words: &[OsString]) -> io::Result<Infallible> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join(name).with_added_extension(env::consts::EXE_EXTENSION);
    output::write(&path, executable, Mode::Executable).map_err(|error| io::Error::other(error.to_string()))?;
    let status = Command::new(path).args(words).status()?;
    drop(folder);
    process::exit(status.code().unwrap_or(1))
}

pub fn replace_process_with_file(executable: &Path, words: &[OsString]) -> io::Error {
    let status = Command::new(Path::new(".").join(executable)).args(words).status();
    status.map_or_else(|error| error, |status| process::exit(status.code().unwrap_or(1)))
}

pub fn with_own_descriptors(work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    work()
}

pub fn end_with_parent(_: &mut Command) {}

pub fn prefer_huge_pages(_: usize, _: usize) {}

pub fn survive_size_limit() {}
