//! Reads the files named on the command line.

use larva_ir::{Mode, Reading};
use larva_queen::Severity;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use larva_antril::Project;
use larva_antril::source::{MAX_FILE_SIZE, Sources};
use larva_ir::Module;

use crate::error::Error;

pub const SOURCE_EXTENSION: &str = "ant";

/// What a build is made from.
#[derive(Clone, Default)]
pub struct Inputs {
    /// Antril code: the program's own comes last, after its dependencies.
    pub projects: Vec<Project>,
    /// Larva IR, not yet verified.
    pub modules: Vec<Module>,
}

impl Inputs {
    pub fn source_bytes(&self) -> usize {
        self.projects.iter().flat_map(|project| project.sources.files()).map(|file| file.text().len()).sum()
    }

    pub fn file_count(&self) -> usize {
        self.projects.iter().map(|project| project.sources.files().len()).sum::<usize>() + self.modules.len()
    }
}

/// What the settings say about the files that are read.
#[derive(Clone, Copy)]
pub struct Treatment {
    /// For sources, and for text IR that names no mode.
    pub memory: Mode,
    pub borrow_checks: Option<Severity>,
}

impl Treatment {
    fn judge(self, findings: Option<String>) -> Result<(), Error> {
        match findings {
            Some(text) if self.borrow_checks == Some(Severity::Error) => return Err(Error::InvalidIr(text)),
            Some(text) => crate::output::print_to_stderr(&(text.replace("error[", "warning[") + "\n")),
            None => {}
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Source,
    TextIr,
    Lvo,
}

/// The source files make one project, called `name`. A file that is named twice, by any paths, is read once.
pub fn read(paths: &[PathBuf], name: &str, treatment: Treatment) -> Result<Inputs, Error> {
    let (mut inputs, mut sources) = (Inputs::default(), Sources::default());
    let mut seen = HashSet::new();
    for path in paths {
        let kind = kind_of(path)?;
        if !seen.insert(crate::host::identity(path).map_err(|error| Error::io(path, "read it", &error))?) {
            continue;
        }
        match kind {
            Kind::Source => drop(sources.add(path.to_string_lossy(), text_of(path)?)),
            Kind::TextIr => inputs.modules.push(text_ir(path, treatment)?),
            Kind::Lvo => {
                let module = inputs.modules.push_mut(lvo(path)?);
                // The file does not say which locals are `mut`.
                let findings = treatment
                    .borrow_checks
                    .map(|_| larva_ir::check_borrows(module, &|_, _| false))
                    .filter(|it| !it.is_empty());
                treatment.judge(findings.map(|errors| crate::modules::listing(&errors)))?;
            }
        }
    }
    sources.set_memory(treatment.memory);
    if !sources.files().is_empty() {
        inputs.projects.push(Project { name: name.into(), sources, dependencies: Vec::new() });
    }
    Ok(inputs)
}

fn text_ir(path: &Path, treatment: Treatment) -> Result<Module, Error> {
    let reading = Reading { memory: treatment.memory, checks_borrows: treatment.borrow_checks.is_some() };
    let read = larva_ir::parse_with(&path.to_string_lossy(), &text_of(path)?, reading);
    let (module, findings) = read.map_err(|error| Error::InvalidIr(error.to_string()))?;
    treatment.judge(findings.map(|findings| findings.to_string())).map(|()| module)
}

pub fn lvo(path: &Path) -> Result<Module, Error> {
    larva_ir::lvo::read(&bytes_of(path)?).map_err(|error| Error::file(path, error.to_string()))
}

fn kind_of(path: &Path) -> Result<Kind, Error> {
    let problem = match path.extension().and_then(OsStr::to_str).map(str::to_ascii_lowercase).as_deref() {
        _ if path.is_dir() => "this is a folder, not a file",
        Some(SOURCE_EXTENSION) => return Ok(Kind::Source),
        Some("lir") => return Ok(Kind::TextIr),
        Some("lvo") => return Ok(Kind::Lvo),
        Some("lvm") => "bytecode modules are not supported yet",
        Some("dll" | "lva") => "compiled libraries are not supported yet",
        Some("o" | "a" | "so") => "this is native code, which `larva link` takes",
        _ => {
            "this is not an Antril source file or Larva IR: its name must end in .ant, .lir or .lvo \
             (a program's own arguments go after `--`)"
        }
    };
    Err(Error::file(path, problem))
}

pub fn bytes_of(path: &Path) -> Result<Vec<u8>, Error> {
    let too_large = || Error::file(path, format!("a source file may have at most {} MiB", MAX_FILE_SIZE >> 20));
    let unreadable = |error| Error::io(path, "read it", &error);
    let file = File::open(path).map_err(unreadable)?;
    let (length, limit) = (file.metadata().map_err(unreadable)?.len(), MAX_FILE_SIZE as u64);
    if length > limit {
        return Err(too_large());
    }
    // A pipe has no length until it is read.
    let mut bytes = Vec::with_capacity(length as usize);
    if file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)? > MAX_FILE_SIZE {
        return Err(too_large());
    }
    Ok(bytes)
}

pub fn hash_of(path: &Path) -> io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize())
}

pub fn text_of(path: &Path) -> Result<String, Error> {
    String::from_utf8(bytes_of(path)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Error::file(path, format!("line {line} is not valid UTF-8: save the file as UTF-8"))
    })
}
