//! Files, folders and pipes.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::mem::{self, ManuallyDrop};
use core::ptr;

use windows_sys::Win32::Foundation::{
    CloseHandle, ERROR_BROKEN_PIPE, ERROR_NO_MORE_FILES, GENERIC_READ, GENERIC_WRITE, GetLastError, HANDLE,
    INVALID_HANDLE_VALUE,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, CREATE_ALWAYS, CREATE_NEW, CreateDirectoryW, CreateFileW, DeleteFileW,
    FILE_ATTRIBUTE_DIRECTORY, FILE_BEGIN, FILE_CURRENT, FILE_END, FILE_FLAG_BACKUP_SEMANTICS, FILE_SHARE_DELETE,
    FILE_SHARE_READ, FILE_SHARE_WRITE, FILE_TYPE_DISK, FindClose, FindFirstFileW, FindNextFileW,
    GetFileInformationByHandle, GetFileType, MOVEFILE_REPLACE_EXISTING, MoveFileExW, OPEN_ALWAYS, OPEN_EXISTING,
    ReadFile, RemoveDirectoryW, SetFilePointerEx, TRUNCATE_EXISTING, WIN32_FIND_DATAW, WriteFile,
};
use windows_sys::Win32::System::Console::{GetStdHandle, STD_ERROR_HANDLE, STD_HANDLE, STD_INPUT_HANDLE};
use windows_sys::Win32::System::IO::OVERLAPPED;

use super::{success, time, until_nul, wide};
use crate::platform::files::{Access, Metadata, SeekFrom};

pub const IS_SEPARATOR: fn(char) -> bool = |letter| matches!(letter, '/' | '\\');

pub struct File {
    pub(super) handle: HANDLE,
    appends: bool,
}

// SAFETY: any thread may use a handle.
unsafe impl Send for File {}
// SAFETY: and several at once.
unsafe impl Sync for File {}

impl File {
    pub(super) fn new(handle: HANDLE) -> Self {
        Self { handle, appends: false }
    }

    /// Others may do with it meanwhile all that they could on Unix.
    fn create(path: &str, rights: u32, disposition: u32, flags: u32) -> Option<Self> {
        let (path, sharing) = (wide(path)?, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE);
        // SAFETY: the path is a string.
        let handle =
            unsafe { CreateFileW(path.as_ptr(), rights, sharing, ptr::null(), disposition, flags, ptr::null_mut()) };
        (handle != INVALID_HANDLE_VALUE).then(|| Self::new(handle))
    }

    pub fn open(path: &str, access: Access) -> Option<Self> {
        let rights = if access.reads { GENERIC_READ } else { 0 } | if access.writes { GENERIC_WRITE } else { 0 };
        let disposition = match (access.creates, access.truncates) {
            _ if access.must_be_new => CREATE_NEW,
            (true, true) => CREATE_ALWAYS,
            (true, false) => OPEN_ALWAYS,
            (false, true) => TRUNCATE_EXISTING,
            (false, false) => OPEN_EXISTING,
        };
        let mut file = Self::create(path, rights, disposition, 0)?;
        file.appends = access.appends;
        Some(file)
    }

    fn standard(stream: STD_HANDLE) -> ManuallyDrop<Self> {
        // SAFETY: it has no precondition.
        ManuallyDrop::new(Self::new(unsafe { GetStdHandle(stream) }))
    }

    pub fn standard_input() -> ManuallyDrop<Self> {
        Self::standard(STD_INPUT_HANDLE)
    }

    pub fn standard_error() -> ManuallyDrop<Self> {
        Self::standard(STD_ERROR_HANDLE)
    }

    pub fn read(&self, target: &mut [u8]) -> Option<usize> {
        let (wanted, mut count) = (target.len().try_into().unwrap_or(u32::MAX), 0);
        // SAFETY: so many bytes are writable.
        unsafe {
            let has_read = ReadFile(self.handle, target.as_mut_ptr(), wanted, &mut count, ptr::null_mut()) != 0;
            (has_read || GetLastError() == ERROR_BROKEN_PIPE).then_some(count as usize)
        }
    }

    pub fn write(&self, bytes: &[u8]) -> Option<usize> {
        let (offered, mut count) = (bytes.len().try_into().unwrap_or(u32::MAX), 0);
        // SAFETY: so many bytes are readable. A position of all ones is the end.
        unsafe {
            let mut end: OVERLAPPED = mem::zeroed();
            (end.Anonymous.Anonymous.Offset, end.Anonymous.Anonymous.OffsetHigh) = (u32::MAX, u32::MAX);
            let position = if self.appends { &raw mut end } else { ptr::null_mut() };
            success(WriteFile(self.handle, bytes.as_ptr(), offered, &mut count, position))?;
        }
        Some(count as usize)
    }

    pub fn seek(&self, offset: i64, from: SeekFrom) -> Option<i64> {
        let origin = match from {
            SeekFrom::Start => FILE_BEGIN,
            SeekFrom::Current => FILE_CURRENT,
            SeekFrom::End => FILE_END,
        };
        let mut position = 0;
        // SAFETY: the position is writable.
        success(unsafe { SetFilePointerEx(self.handle, offset, &mut position, origin) }).map(|()| position)
    }

    pub fn metadata(&self) -> Option<Metadata> {
        // SAFETY: the record is only integers, and is writable.
        let (facts, is_on_disk) = unsafe {
            let (mut facts, is_on_disk): (BY_HANDLE_FILE_INFORMATION, _) =
                (mem::zeroed(), GetFileType(self.handle) == FILE_TYPE_DISK);
            (!is_on_disk || GetFileInformationByHandle(self.handle, &mut facts) != 0).then_some((facts, is_on_disk))?
        };
        let is_folder = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY != 0;
        Some(Metadata {
            is_folder,
            is_ordinary: is_on_disk && !is_folder,
            bytes: i64::from(facts.nFileSizeHigh) << 32 | i64::from(facts.nFileSizeLow),
            modified_milliseconds: time::ticks_since_1970(facts.ftLastWriteTime).div_euclid(10_000),
        })
    }

    pub fn close(self) -> Option<()> {
        // SAFETY: the handle is ours, and is not closed again.
        success(unsafe { CloseHandle(ManuallyDrop::new(self).handle) })
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the handle is ours.
        unsafe { CloseHandle(self.handle) };
    }
}

pub fn metadata(path: &str) -> Option<Metadata> {
    File::create(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS)?.metadata()
}

pub fn remove(path: &str) -> Option<()> {
    let path = wide(path)?;
    // SAFETY: the path is a string.
    unsafe { success(DeleteFileW(path.as_ptr())).or_else(|| success(RemoveDirectoryW(path.as_ptr()))) }
}

pub fn rename(from: &str, to: &str) -> Option<()> {
    // SAFETY: the paths are strings.
    success(unsafe { MoveFileExW(wide(from)?.as_ptr(), wide(to)?.as_ptr(), MOVEFILE_REPLACE_EXISTING) })
}

pub fn create_folder(path: &str) -> Option<()> {
    // SAFETY: the path is a string.
    success(unsafe { CreateDirectoryW(wide(path)?.as_ptr(), ptr::null()) })
}

pub fn list_folder(path: &str) -> Option<Vec<String>> {
    metadata(path)?.is_folder.then_some(())?;
    let (pattern, mut names) = (wide(&format!("{path}\\*"))?, Vec::new());
    // SAFETY: the pattern is a string, and the entry is writable.
    unsafe {
        let mut entry: WIN32_FIND_DATAW = mem::zeroed();
        let search = Some(FindFirstFileW(pattern.as_ptr(), &mut entry)).filter(|&it| it != INVALID_HANDLE_VALUE)?;
        loop {
            names.extend(
                Some(String::from_utf16_lossy(until_nul(&entry.cFileName))).filter(|it| it != "." && it != ".."),
            );
            if FindNextFileW(search, &mut entry) == 0 {
                break;
            }
        }
        let is_complete = GetLastError() == ERROR_NO_MORE_FILES;
        FindClose(search);
        is_complete.then_some(names)
    }
}
