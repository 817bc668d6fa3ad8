//! The build cache: one file for each entry, named by a hash of all that the entry was made from.
//!
//! An entry appears whole and ends with a checksum, so builds share the folder without locks, and a damaged entry is
//! merely missing. No failure here fails a build.

mod identity;
pub mod results;
mod trim;

use std::env;
use std::fmt::{self, Debug};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::identity::processor;
use crate::error::Error;
pub use crate::host::compiler;
use crate::output;

const DEFAULT_LIMIT_MIB: u64 = 1024;
/// An entry's age tells when it was last used, this exactly.
const AGE_STEP: Duration = Duration::from_secs(600);
/// With any of these a build shows or reads more than its key can cover.
const BYPASSING_VARIABLES: [&str; 3] = ["LARVA_DUMP", "LARVA_LLVM_ARGS", "LARVA_PASS_LIMIT"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key([u8; 32]);

impl Key {
    pub fn of(bytes: &[u8]) -> Key {
        Key(blake3::hash(bytes).into())
    }

    #[must_use]
    pub fn and_bytes(self, bytes: &[u8]) -> Key {
        Key(blake3::keyed_hash(&self.0, bytes).into())
    }

    /// For what prints in full, and alike in every run.
    #[must_use]
    pub fn and(self, fact: impl Debug) -> Key {
        self.and_bytes(format!("{fact:?}").as_bytes())
    }

    #[must_use]
    pub fn and_value(self, value: &impl Serialize) -> Key {
        self.and_bytes(&encode(value))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from(self.0).to_hex())
    }
}

/// The default one holds nothing.
#[derive(Default)]
pub struct Cache {
    folder: Option<PathBuf>,
    limit: u64,
    compiler: &'static [u8],
    written: AtomicU64,
}

impl Cache {
    pub fn open(is_bypassed: bool) -> Result<Cache, Error> {
        let limit = crate::plan::number_in("LARVA_CACHE_LIMIT")?.map_or(DEFAULT_LIMIT_MIB, |it| it as u64);
        let is_set = |variable| env::var_os(variable).is_some_and(|value| !value.is_empty());
        let is_used = !is_bypassed && !BYPASSING_VARIABLES.into_iter().any(is_set);
        let Some(compiler) = compiler().filter(|_| is_used) else { return Ok(Cache::default()) };
        // A program that runs in this process may change its folder.
        let folder = folder().and_then(|folder| std::path::absolute(folder).ok());
        Ok(Cache { folder, limit: limit.saturating_mul(1 << 20), compiler, written: AtomicU64::new(0) })
    }

    pub fn is_used(&self) -> bool {
        self.folder.is_some()
    }

    /// Where the key of one kind of entry starts. Another build of the compiler shares none.
    pub fn key(&self, kind: &str) -> Key {
        Key::of(self.compiler).and(kind)
    }

    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(key)?).ok()?;
        let facts = file.metadata().ok().filter(|facts| facts.is_file() && facts.len() <= self.limit)?;
        let mut bytes = vec![0; facts.len() as usize];
        file.read_exact(&mut bytes).ok()?;
        let (payload, checksum) = bytes.split_last_chunk()?;
        if key.and_bytes(payload) != Key(*checksum) {
            return None;
        }
        if facts.modified().ok()?.elapsed().is_ok_and(|age| age > AGE_STEP) {
            let _ = file.set_modified(SystemTime::now());
        }
        bytes.truncate(payload.len());
        Some(bytes)
    }

    pub fn put(&self, key: Key, payload: &[u8]) {
        let (Some(folder), Some(path)) = (&self.folder, self.path(key)) else { return };
        let create = || output::temporary_in(folder, output::Mode::Data);
        let _ = create().or_else(|_| fs::create_dir_all(folder).and_then(|()| create())).and_then(|mut file| {
            file.write_all(payload)?;
            file.write_all(&key.and_bytes(payload).0)?;
            self.written.fetch_add(trim::blocks((payload.len() + size_of::<Key>()) as u64), Ordering::Relaxed);
            Ok(file.persist(path)?)
        });
    }

    /// What `make` gives is kept for the next build.
    pub fn get_or_make(&self, key: Key, make: impl FnOnce() -> Result<Vec<u8>, Error>) -> Result<Vec<u8>, Error> {
        self.get(key).map_or_else(|| make().inspect(|bytes| self.put(key, bytes)), Ok)
    }

    pub fn recall<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        postcard::from_bytes(&self.get(key)?).ok()
    }

    pub fn remember(&self, key: Key, value: &impl Serialize) {
        if self.is_used() {
            self.put(key, &encode(value));
        }
    }

    /// Makes up for what has been written since the last time. Dropping the cache does it too.
    pub fn trim(&self) {
        if let (Some(folder), blocks @ 1..) = (&self.folder, self.written.swap(0, Ordering::Relaxed)) {
            let _ = trim::after_writing(folder, blocks, self.limit);
        }
    }

    fn path(&self, key: Key) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(key.to_string()))
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.trim();
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every list has a length")
}

fn folder() -> Option<PathBuf> {
    let named = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    match named("LARVA_CACHE") {
        Some(folder) => (folder.as_os_str() != "off").then_some(folder),
        None => Some(named("XDG_CACHE_HOME").or_else(|| Some(named("HOME")?.join(".cache")))?.join("larva")),
    }
}

/// `larva clean`.
pub fn clean() -> Result<(), Error> {
    let Some(folder) = folder() else { return output::print(b"there is no build cache\n") };
    let (count, bytes) = trim::empty(&folder).map_err(|error| Error::io(&folder, "empty it", &error))?;
    let mib = bytes as f64 / f64::from(1 << 20);
    output::print(format!("removed {count} entries ({mib:.1} MiB) from {}\n", folder.display()).as_bytes())
}
