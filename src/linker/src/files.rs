//! The linker's view of files: our objects and its output are in memory, and the system's libraries are read from disk.
//! The linker can change nothing on disk.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use libwild::error::Result;
use libwild::{FileSystem, FileType, InputFileData, OsFileSystem, OutputFileData, OutputOptions};

pub type Bytes = Arc<Cow<'static, [u8]>>;

#[derive(Default)]
pub struct Files {
    inputs: HashMap<PathBuf, Bytes>,
    output: Arc<Mutex<Vec<u8>>>,
}

impl Files {
    /// Puts `bytes` in the place of any file at `path`, and gives that back.
    pub fn add(&mut self, path: String, bytes: Bytes) -> String {
        self.inputs.entry(PathBuf::from(&path)).or_insert(bytes);
        path
    }

    pub(crate) fn take_output(&self) -> Vec<u8> {
        std::mem::take(&mut self.output.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn in_memory(&self, path: &Path) -> Option<&Bytes> {
        self.inputs.get(path)
    }
}

impl FileSystem for Files {
    type Input = Input;
    type Output = Output;

    fn open_input(&self, path: &Path, prepopulate: bool) -> Result<(Input, Option<Arc<File>>)> {
        match self.in_memory(path) {
            Some(bytes) => Ok((Input::Memory(Arc::clone(bytes)), None)),
            None => OsFileSystem.open_input(path, prepopulate).map(|(input, file)| (Input::Disk(input), file)),
        }
    }

    fn file_type(&self, path: &Path) -> Result<FileType> {
        if self.in_memory(path).is_some() { Ok(FileType::File) } else { OsFileSystem.file_type(path) }
    }

    fn canonicalize(&self, path: &Path) -> Result<PathBuf> {
        if self.in_memory(path).is_some() { Ok(path.to_owned()) } else { OsFileSystem.canonicalize(path) }
    }

    fn create_output(&self, _: Arc<Path>, options: OutputOptions) -> Result<Output> {
        Ok(Output { bytes: vec![0; usize::try_from(options.size)?], destination: Arc::clone(&self.output) })
    }

    fn remove_file(&self, path: &Path) -> Result {
        refuse(path)
    }

    fn rename_file(&self, path: &Path, _: &Path) -> Result {
        refuse(path)
    }

    fn write_auxiliary(&self, path: &Path, _: &[u8]) -> Result {
        refuse(path)
    }
}

fn refuse(path: &Path) -> Result {
    Err(libwild::error!("the linker may not change {}", path.display()))
}

#[derive(Debug)]
pub enum Input {
    Memory(Bytes),
    Disk(<OsFileSystem as FileSystem>::Input),
}

impl InputFileData for Input {
    fn bytes(&self) -> &[u8] {
        match self {
            Input::Memory(bytes) => bytes,
            Input::Disk(file) => file.bytes(),
        }
    }
}

pub struct Output {
    bytes: Vec<u8>,
    destination: Arc<Mutex<Vec<u8>>>,
}

impl OutputFileData for Output {
    fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    fn finish(self) -> Result {
        *self.destination.lock().unwrap_or_else(PoisonError::into_inner) = self.bytes;
        Ok(())
    }
}
