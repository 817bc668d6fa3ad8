//! The [intrinsics](larva_abi::intrinsics) that the runtime provides, those of the collector and mathematics aside.
//! `docs/intrinsics.md` describes them. They trust their arguments to have the types of that table.

pub mod files;
pub mod foreign;
pub mod locks;
pub mod memory;
pub mod streams;
pub mod text;
pub mod threads;
pub mod time;
pub mod utf16;
pub mod wide;

use alloc::string::String;
use alloc::vec::Vec;
use core::slice;

const FAILURE: i64 = -1;

/// What a thread's last calls have left to be fetched.
#[derive(Default)]
pub struct Buffers {
    line: Vec<u16>,
    formatted: Vec<u16>,
    variable: Vec<u16>,
    /// Empty until one is asked for.
    arguments: Vec<Vec<u16>>,
    names: Vec<Vec<u16>>,
    file: Vec<u8>,
}

/// The address of a length, which that many bytes follow. They stay in place until the intrinsic returns.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bytes(*mut u64);

impl Bytes {
    fn as_slice(&self) -> &[u8] {
        // SAFETY: only compiled code makes a `Bytes`, and it has this shape.
        unsafe { slice::from_raw_parts(self.0.add(1).cast(), *self.0 as usize) }
    }

    fn as_mut_slice(&mut self) -> &mut [u8] {
        // SAFETY: as above, and an intrinsic that writes to bytes is given mutable ones.
        unsafe { slice::from_raw_parts_mut(self.0.add(1).cast(), *self.0 as usize) }
    }

    fn fill_from(mut self, source: &[u8]) {
        let count = source.len().min(self.as_slice().len());
        self.as_mut_slice()[..count].copy_from_slice(&source[..count]);
    }
}

/// The address of a length, which that many units follow. They stay in place until the intrinsic returns.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Utf16(*const u64);

impl Utf16 {
    fn units(&self) -> &[u16] {
        // SAFETY: only compiled code makes a `Utf16`, and it has this shape.
        unsafe { slice::from_raw_parts(self.0.add(1).cast(), *self.0 as usize) }
    }

    /// `None` if it has a lone surrogate: replacing that would make two names of one.
    fn decode(self) -> Option<String> {
        String::from_utf16(self.units()).ok()
    }
}

fn encode(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

fn item<T>(items: &[T], index: i64) -> Option<&T> {
    items.get(usize::try_from(index).ok()?)
}

fn unit(text: &[u16], index: i64) -> i64 {
    item(text, index).map_or(FAILURE, |&unit| unit.into())
}

fn length_in(texts: &[Vec<u16>], index: i64) -> i64 {
    item(texts, index).map_or(FAILURE, |text| text.len() as i64)
}

fn unit_in(texts: &[Vec<u16>], text: i64, index: i64) -> i64 {
    item(texts, text).map_or(FAILURE, |text| unit(text, index))
}

/// Replaces what a buffer holds, and gives the new length. Without contents it is left empty.
fn refill<T>(buffer: &mut Vec<T>, contents: Option<Vec<T>>) -> i64 {
    let length = contents.as_ref().map_or(FAILURE, |contents| contents.len() as i64);
    *buffer = contents.unwrap_or_default();
    length
}

fn or_failure(action: impl FnOnce() -> Option<i64>) -> i64 {
    action().unwrap_or(FAILURE)
}

/// 0 for success.
fn status(action: impl FnOnce() -> Option<()>) -> i64 {
    action().map_or(FAILURE, |()| 0)
}

/// Frees what the program has left open.
pub fn close_all() {
    streams::close_all();
    locks::forget_all();
    threads::forget_all();
}
