//! Whole files, and folders.

use alloc::vec::Vec;
use core::mem;

use super::{Bytes, Utf16, encode, length_in, or_failure, refill, status, unit_in};
use crate::platform::files::{self, Access, File};
use crate::thread::Thread;

const READ_STEP_BYTES: usize = 64 << 10;

/// It goes by the end of the data and not by the size, which pipes and the files of `/proc` lack.
pub(super) fn read_to_end(file: &File) -> Option<Vec<u8>> {
    let (mut contents, mut length) = (Vec::new(), 0);
    loop {
        contents.resize(length + READ_STEP_BYTES, 0);
        match file.read(&mut contents[length..])? {
            0 => break,
            count => length += count,
        }
    }
    contents.truncate(length);
    Some(contents)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_file_read(thread: &mut Thread, path: Utf16) -> i64 {
    let file = path.decode().and_then(|path| File::open(&path, Access { reads: true, ..Access::default() }));
    refill(&mut thread.buffers.file, file.as_ref().and_then(read_to_end))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_file_take(thread: &mut Thread, target: Bytes) {
    target.fill_from(&mem::take(&mut thread.buffers.file));
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_file_write(_: &mut Thread, path: Utf16, bytes: Bytes, append: i64) -> i64 {
    let appends = append != 0;
    let access = Access { writes: true, creates: true, appends, truncates: !appends, ..Access::default() };
    status(|| {
        let file = File::open(&path.decode()?, access)?;
        file.write_all(bytes.as_slice())?;
        file.close()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_file_kind(_: &mut Thread, path: Utf16) -> i64 {
    path.decode().and_then(|path| files::metadata(&path)).map_or(0, |it| if it.is_folder { 2 } else { 1 })
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_file_delete(_: &mut Thread, path: Utf16) -> i64 {
    status(|| files::remove(&path.decode()?))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_file_time(_: &mut Thread, path: Utf16) -> i64 {
    or_failure(|| Some(files::metadata(&path.decode()?)?.modified_milliseconds))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_dir_create(_: &mut Thread, path: Utf16) -> i64 {
    status(|| files::create_folders(&path.decode()?))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_dir_list(thread: &mut Thread, path: Utf16) -> i64 {
    let names = path.decode().and_then(|path| files::list_folder(&path));
    let count = refill(&mut thread.buffers.names, names.map(|names| names.iter().map(|name| encode(name)).collect()));
    thread.buffers.names.sort_unstable();
    count
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_dir_length(thread: &mut Thread, name: i64) -> i64 {
    length_in(&thread.buffers.names, name)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_dir_unit(thread: &mut Thread, name: i64, index: i64) -> i64 {
    unit_in(&thread.buffers.names, name, index)
}
