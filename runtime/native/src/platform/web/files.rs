//! Files and folders. A browser has none, so there every call fails.

use alloc::string::String;
use alloc::vec::Vec;
use core::mem::ManuallyDrop;

use super::host;
use crate::platform::files::{Access, Metadata, SeekFrom};

pub const IS_SEPARATOR: fn(char) -> bool = |letter| letter == '/';

pub struct File(i32);

fn success(result: i32) -> Option<()> {
    (result >= 0).then_some(())
}

fn describe(file: i32, path: &str) -> Option<Metadata> {
    let mut facts = [0.0; 4];
    success(host::describe(file, path.into(), &mut facts))?;
    let [is_folder, is_ordinary, bytes, modified_milliseconds] = facts.map(|fact| fact as i64);
    Some(Metadata { is_folder: is_folder != 0, is_ordinary: is_ordinary != 0, bytes, modified_milliseconds })
}

impl File {
    pub fn open(path: &str, access: Access) -> Option<Self> {
        let Access { reads, writes, creates, truncates, appends, must_be_new } = access;
        let bits = [must_be_new, appends, truncates, creates, writes, reads]
            .iter()
            .fold(0, |bits, &it| bits << 1 | u32::from(it));
        let file = Self(Some(host::open(path.into(), bits)).filter(|&number| number >= 0)?);
        (!file.metadata()?.is_folder).then_some(file)
    }

    pub fn standard_input() -> ManuallyDrop<Self> {
        ManuallyDrop::new(Self(0))
    }

    pub fn standard_error() -> ManuallyDrop<Self> {
        ManuallyDrop::new(Self(2))
    }

    pub fn read(&self, target: &mut [u8]) -> Option<usize> {
        // SAFETY: so many bytes are writable.
        unsafe { host::read(self.0, target.as_mut_ptr(), target.len()) }.try_into().ok()
    }

    pub fn write(&self, bytes: &[u8]) -> Option<usize> {
        host::write(self.0, bytes.as_ptr(), bytes.len()).try_into().ok()
    }

    pub fn seek(&self, offset: i64, from: SeekFrom) -> Option<i64> {
        Some(host::seek(self.0, offset as f64, from as u32) as i64).filter(|&position| position >= 0)
    }

    pub fn metadata(&self) -> Option<Metadata> {
        describe(self.0, "")
    }

    pub fn close(self) -> Option<()> {
        success(host::close(ManuallyDrop::new(self).0))
    }
}

impl Drop for File {
    fn drop(&mut self) {
        host::close(self.0);
    }
}

pub fn metadata(path: &str) -> Option<Metadata> {
    describe(-1, path)
}

pub fn remove(path: &str) -> Option<()> {
    success(host::remove(path.into()))
}

pub fn rename(from: &str, to: &str) -> Option<()> {
    success(host::rename(from.into(), to.into()))
}

pub fn create_folder(path: &str) -> Option<()> {
    success(host::create_folder(path.into()))
}

pub fn list_folder(path: &str) -> Option<Vec<String>> {
    let list = host::taken(host::list_folder(path.into()))?;
    Some(host::items(&list).map(|name| String::from_utf8_lossy(name).into_owned()).collect())
}
