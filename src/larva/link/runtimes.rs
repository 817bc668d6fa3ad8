//! The runtime of each target. This machine's is part of `larva`, and `scripts/runtime` builds the others.

use std::path::PathBuf;
use std::{env, fs};

use larva_abi::SOURCES_PREFIX;
use larva_abi::target::Target;

use crate::error::Error;

/// The linker reads an object's tables in place.
#[repr(C, align(8))]
struct Aligned<Bytes: ?Sized>(Bytes);

/// Made by `build.rs`.
static RUNTIME: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o")));

/// What follows [`SOURCES_PREFIX`].
const HASH_DIGITS: usize = 16;

pub fn runtime_object() -> &'static [u8] {
    &RUNTIME.0
}

/// Of an archive that was built from the same sources as this `larva`'s own runtime.
pub fn path(target: Target) -> Result<PathBuf, Error> {
    read(target).map(|(path, _)| path)
}

pub fn read(target: Target) -> Result<(PathBuf, Vec<u8>), Error> {
    let beside = || Some(env::current_exe().ok()?.with_file_name("runtimes"));
    let folder = env::var_os("LARVA_RUNTIMES").filter(|it| !it.is_empty()).map(PathBuf::from).or_else(beside);
    let (name, path) = (target.name, folder.unwrap_or_default().join(format!("{}.a", target.name)));
    let remedy =
        format!("build it with `scripts/runtime {name}` in Larva's sources, or take it from this release's archive");
    if !path.exists() {
        return Err(Error::file(&path, format!("the runtime for {name} is missing: {remedy}")));
    }
    let bytes = fs::read(&path).map_err(|error| Error::io(&path, "read it", &error))?;
    if sources(&bytes) != sources(runtime_object()) {
        return Err(Error::file(&path, format!("this is not the runtime of this larva: {remedy}")));
    }
    Ok((path, bytes))
}

fn sources(runtime: &[u8]) -> Option<&[u8]> {
    runtime[memchr::memmem::find(runtime, SOURCES_PREFIX.as_bytes())? + SOURCES_PREFIX.len()..].get(..HASH_DIGITS)
}
