//! Writes results. A file appears whole or not at all, and never in the place of a source file.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use tempfile::NamedTempFile;

use crate::error::Error;
use crate::{host, inputs, progress};

pub const TEMPORARY_PREFIX: &str = ".larva-tmp";

static MESSAGES: AtomicUsize = AtomicUsize::new(0);

/// The permissions of a new file, before the umask.
#[derive(Clone, Copy)]
pub enum Mode {
    Data = 0o666,
    Executable = 0o777,
}

/// Refuses a place that no result should go to.
pub fn check(path: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    let identity = |path: &Path| host::identity(path).ok();
    let problem = if is_folder(path) {
        "the output is a folder: name a file with -o"
    } else if identity(path).is_some_and(|output| inputs.iter().any(|input| identity(input).as_ref() == Some(&output)))
    {
        "the output would overwrite an input"
    } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(inputs::SOURCE_EXTENSION)) {
        "the output has the name of a source file"
    } else {
        return Ok(());
    };
    Err(Error::file(path, problem))
}

/// Whether it names one, which need not exist.
pub fn is_folder(path: &Path) -> bool {
    path.is_dir() || path.file_name().is_none() || path.as_os_str().as_encoded_bytes().ends_with(b"/")
}

pub fn write(path: &Path, bytes: &[u8], mode: Mode) -> Result<(), Error> {
    let replace = |path: &Path| match mode {
        Mode::Data => replace(path, bytes, mode),
        Mode::Executable => host::with_own_descriptors(|| replace(path, bytes, mode)),
    };
    let written = match fs::metadata(path) {
        // A device or a pipe must stay what it is.
        Ok(existing) if !existing.is_file() => {
            OpenOptions::new().write(true).open(path).and_then(|mut file| file.write_all(bytes))
        }
        // So must a symbolic link.
        Ok(_) => fs::canonicalize(path).and_then(|target| replace(&target)),
        Err(_) => replace(path),
    };
    written.map_err(|error| Error::io(path, "write it", &error))
}

fn replace(path: &Path, bytes: &[u8], mode: Mode) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if !folder.exists() {
        fs::create_dir_all(folder)?;
    }
    let mut temporary = temporary_in(folder, mode)?;
    temporary.as_file_mut().write_all(bytes)?;
    temporary.persist(path)?;
    Ok(())
}

pub fn temporary_in(folder: &Path, mode: Mode) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    host::permit(&mut builder, mode as u32);
    let file = builder.prefix(TEMPORARY_PREFIX).tempfile_in(folder);
    // Only the cause is kept, since the temporary name means nothing to the user.
    Ok(file.map_err(|error| error.kind())?)
}

/// Makes an executable that is already right look as if it had just been written, and says whether that worked.
pub fn refresh(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let can_run = file.metadata().is_ok_and(|facts| host::can_run(&facts));
    can_run && file.set_modified(SystemTime::now()).is_ok()
}

/// A reader that has gone away is no error.
pub fn print(bytes: &[u8]) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn print_to_stderr(text: &str) {
    MESSAGES.fetch_add(1, Ordering::Relaxed);
    // There is nowhere left to report a failure to.
    progress::aside(|| _ = io::stderr().write_all(text.as_bytes()));
}

/// How often [`print_to_stderr`] has been called.
pub fn message_count() -> usize {
    MESSAGES.load(Ordering::Relaxed)
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::thread;

    use super::*;

    #[test]
    fn an_executable_runs_at_once_while_other_threads_start_processes() {
        let folder = tempfile::tempdir().unwrap();
        let script = [b"#!/bin/sh\nexit 7\n".as_slice(), &[b'\n'; 200_000]].concat();
        thread::scope(|scope| {
            for path in (0..8).map(|number| folder.path().join(number.to_string())) {
                let script = &script;
                scope.spawn(move || {
                    for _ in 0..50 {
                        assert!(write(&path, script, Mode::Executable).is_ok());
                        assert_eq!(Command::new(&path).status().unwrap().code(), Some(7));
                    }
                });
            }
        });
    }
}
