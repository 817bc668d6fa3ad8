//! Keeps the cache within its limit. Only files that are named as ours are ever removed.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::output::TEMPORARY_PREFIX;

const BLOCK: u64 = 4096;
/// It gains a byte for each block that is written, so most builds need not list the folder.
const LEDGER: &str = "larva-written";
/// The folder is trimmed whenever this share of the limit has been written, and to that much below it.
const SHARE: u64 = 8;
/// A temporary file of this age was left by a build that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);

struct Entry {
    used: SystemTime,
    bytes: u64,
    path: PathBuf,
}

pub fn blocks(bytes: u64) -> u64 {
    bytes.div_ceil(BLOCK)
}

pub fn after_writing(folder: &Path, blocks: u64, limit: u64) -> io::Result<()> {
    let mut ledger = OpenOptions::new().append(true).create(true).open(folder.join(LEDGER))?;
    ledger.write_all(&vec![b'.'; blocks as usize])?;
    if ledger.metadata()?.len() * BLOCK <= limit / SHARE {
        return Ok(());
    }
    ledger.set_len(0)?;
    let mut entries = entries(folder)?;
    entries.sort_unstable_by_key(|entry| std::cmp::Reverse(entry.used));
    let mut total = 0;
    entries.retain(|entry| {
        total += entry.bytes;
        total > limit - limit / SHARE
    });
    entries.iter().try_for_each(|entry| remove(&entry.path))
}

/// Gives the number of entries that there were, and their size.
pub fn empty(folder: &Path) -> io::Result<(usize, u64)> {
    let entries = if folder.exists() { entries(folder)? } else { Vec::new() };
    entries.iter().try_for_each(|entry| remove(&entry.path))?;
    remove(&folder.join(LEDGER))?;
    Ok((entries.len(), entries.iter().map(|entry| entry.bytes).sum()))
}

fn entries(folder: &Path) -> io::Result<Vec<Entry>> {
    let entry = |found: fs::DirEntry| {
        let (name, facts) = (found.file_name().into_string().ok()?, found.metadata().ok()?);
        let used = facts.modified().ok()?;
        let is_abandoned = name.starts_with(TEMPORARY_PREFIX) && used.elapsed().is_ok_and(|age| age > ABANDONED);
        let is_ours = facts.is_file() && (is_abandoned || blake3::Hash::from_hex(&name).is_ok());
        is_ours.then(|| Entry { used, bytes: blocks(facts.len()) * BLOCK, path: found.path() })
    };
    Ok(fs::read_dir(folder)?.flatten().filter_map(entry).collect())
}

/// Another build may have been quicker.
fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
