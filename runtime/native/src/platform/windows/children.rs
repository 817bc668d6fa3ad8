//! Commands that `cmd.exe` runs.

use alloc::format;
use alloc::string::String;
use core::{mem, ptr};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Console::{GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE};
use windows_sys::Win32::System::Pipes::CreatePipe;
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;
use windows_sys::Win32::System::Threading::{
    CreateProcessW, GetExitCodeProcess, INFINITE, STARTF_USESTDHANDLES, STARTUPINFOW, WaitForSingleObject,
};

use super::files::File;
use super::{success, until_nul, wide};
use crate::platform::Lock;

/// A child inherits every handle that may be inherited, so only one pipe at a time is such.
static STARTING: Lock<()> = Lock::new(());

/// It holds the handle of the process.
pub struct Child(File);

impl Child {
    pub fn start(command: &str) -> Option<Self> {
        let _only = STARTING.lock();
        Self::start_writing_to(command, None)
    }

    pub fn start_with_pipe(command: &str) -> Option<(Self, File)> {
        let (_only, mut ours, mut theirs) = (STARTING.lock(), ptr::null_mut(), ptr::null_mut());
        // SAFETY: both handles are writable.
        success(unsafe { CreatePipe(&mut ours, &mut theirs, ptr::null(), 0) })?;
        let (ours, theirs) = (File::new(ours), File::new(theirs));
        // SAFETY: the handle is ours.
        success(unsafe { SetHandleInformation(theirs.handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) })?;
        Some((Self::start_writing_to(command, Some(&theirs))?, ours))
    }

    fn start_writing_to(command: &str, output: Option<&File>) -> Option<Self> {
        let (mut line, mut folder) = (wide(&format!("cmd.exe /d /s /c \"{command}\""))?, [0; 512]);
        // SAFETY: each buffer has the size that is stated, both texts end with a NUL, and zero suits the records.
        unsafe {
            // A bare name would be sought in the current folder first.
            GetSystemDirectoryW(folder.as_mut_ptr(), folder.len() as u32);
            let shell = wide(&(String::from_utf16_lossy(until_nul(&folder)) + "\\cmd.exe"))?;
            let setup = STARTUPINFOW {
                cb: size_of::<STARTUPINFOW>() as u32,
                dwFlags: STARTF_USESTDHANDLES,
                hStdInput: GetStdHandle(STD_INPUT_HANDLE),
                hStdOutput: output.map_or(GetStdHandle(STD_OUTPUT_HANDLE), |file| file.handle),
                hStdError: GetStdHandle(STD_ERROR_HANDLE),
                ..mem::zeroed()
            };
            let (mut started, inherits, usual) = (mem::zeroed(), 1, ptr::null());
            let (shell, line) = (shell.as_ptr(), line.as_mut_ptr());
            success(CreateProcessW(
                shell,
                line,
                usual,
                usual,
                inherits,
                0,
                ptr::null(),
                ptr::null(),
                &setup,
                &mut started,
            ))?;
            drop(File::new(started.hThread));
            Some(Self(File::new(started.hProcess)))
        }
    }

    pub fn wait(self) -> Option<i64> {
        let mut code = 0;
        // SAFETY: the handle is ours, and the code is writable.
        unsafe {
            WaitForSingleObject(self.0.handle, INFINITE);
            success(GetExitCodeProcess(self.0.handle, &mut code))?;
        }
        Some(code.into())
    }
}
