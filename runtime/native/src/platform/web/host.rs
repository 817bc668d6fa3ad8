//! What the loader supplies. A count or a file's number is negative for a failure.

use alloc::vec::Vec;

/// UTF-8 that lies in the module's memory.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(u64);

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Self {
        Self((bytes.len() as u64) << 32 | bytes.as_ptr().expose_provenance() as u64)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

/// Of [`write_output`] and [`flush`].
pub const CLOSED: i32 = -2;

// The host checks every address, so those that only read are safe.
#[link(wasm_import_module = "larva")]
unsafe extern "C" {
    pub safe fn write_output(bytes: *const u8, count: usize) -> i32;
    pub safe fn flush() -> i32;
    pub safe fn write(file: i32, bytes: *const u8, count: usize) -> i32;
    pub fn read(file: i32, target: *mut u8, count: usize) -> i32;
    /// `access` has a bit for each field of an `Access`, in order.
    pub safe fn open(path: Text, access: u32) -> i32;
    pub safe fn close(file: i32) -> i32;
    /// From the start, the position or the end.
    pub safe fn seek(file: i32, offset: f64, origin: u32) -> f64;
    /// Of the file or, if that is negative, of the path: whether it is a folder and ordinary, its size and its time.
    pub safe fn describe(file: i32, path: Text, facts: &mut [f64; 4]) -> i32;
    pub safe fn remove(path: Text) -> i32;
    pub safe fn rename(from: Text, to: Text) -> i32;
    pub safe fn create_folder(path: Text) -> i32;

    // These three leave text for `take`, and give its length. In a list each item ends with a NUL.
    pub safe fn list_folder(path: Text) -> i32;
    pub safe fn words() -> i32;
    pub safe fn variable(name: Text) -> i32;
    fn take(target: *mut u8);

    // All times are in milliseconds.
    pub safe fn monotonic_time() -> f64;
    pub safe fn utc_time() -> f64;
    pub safe fn zone_offset(time: f64) -> f64;
    pub safe fn sleep(time: f64);

    /// Writes the running functions to standard error.
    pub safe fn trace();
    pub safe fn exit(code: i32) -> !;
}

/// The text that the last call has left.
pub fn taken(length: i32) -> Option<Vec<u8>> {
    let mut bytes = alloc::vec![0; length.try_into().ok()?];
    // SAFETY: there is room for it.
    unsafe { take(bytes.as_mut_ptr()) };
    Some(bytes)
}

pub fn items(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split_inclusive(|&byte| byte == 0).map(|item| &item[..item.len() - 1])
}
