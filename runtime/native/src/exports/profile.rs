//! Saves the counts of a program that was built to record a profile.

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::slice;

use larva_abi::profile;

use crate::platform::files::{self, Access, File};
use crate::{endings, platform};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn larva_record_profile(counters: *const u8, bytes: u64, path: *const u8) {
    platform::at_exit(Box::new(move || {
        // SAFETY: compiled code passes its own data and a string, and is not running now.
        let (counters, path) =
            unsafe { (slice::from_raw_parts(counters, bytes as usize), CStr::from_ptr(path.cast()).to_string_lossy()) };
        if let Err(cause) = save(counters, &path) {
            endings::profile_not_saved(&path, cause);
        }
    }));
}

/// Adds to the counts in the file if they are of the same program, and otherwise replaces them.
fn save(counters: &[u8], path: &str) -> Result<(), &'static str> {
    let mut functions = profile::read(counters)?;
    let found = files::metadata(path);
    if found.as_ref().is_some_and(|found| !found.is_ordinary) {
        return Err("it is not an ordinary file");
    }
    if found.is_some_and(|found| found.bytes > 0) {
        let earlier = profile::read(&contents(path).ok_or("it cannot be read")?)?;
        let shape = |(key, counts): &(u64, Vec<u64>)| (*key, counts.len());
        if functions.iter().map(shape).eq(earlier.iter().map(shape)) {
            let counts = functions.iter_mut().flat_map(|(_, counts)| counts);
            let earlier = earlier.iter().flat_map(|(_, counts)| counts);
            counts.zip(earlier).for_each(|(count, &earlier)| *count = count.saturating_add(earlier));
        }
    }
    let mut bytes = profile::MAGIC.to_vec();
    functions.iter().for_each(|(key, counts)| profile::push_function(&mut bytes, *key, counts));
    replace(path, &bytes).ok_or("it cannot be written")
}

fn contents(path: &str) -> Option<Vec<u8>> {
    let file = File::open(path, Access { reads: true, ..Access::default() })?;
    let (mut bytes, mut piece) = (Vec::new(), [0; 4096]);
    // What is no profile is not read to its end.
    while bytes.len() < profile::MAGIC.len() || bytes.starts_with(&profile::MAGIC) {
        match file.read(&mut piece)? {
            0 => break,
            count => bytes.extend(&piece[..count]),
        }
    }
    Some(bytes)
}

fn replace(path: &str, bytes: &[u8]) -> Option<()> {
    let draft = format!("{path}.{}", platform::process_id());
    let file = File::open(&draft, Access { writes: true, must_be_new: true, ..Access::default() })?;
    let outcome = file.write_all(bytes).and(file.close()).and_then(|()| files::rename(&draft, path));
    if outcome.is_none() {
        files::remove(&draft);
    }
    outcome
}
