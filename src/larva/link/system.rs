//! Finds the system's C library and its start-up files, without starting a C compiler to ask.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::Error;

/// Fixed by the x86-64 System V ABI for glibc.
pub const DYNAMIC_LINKER: &str = "/lib64/ld-linux-x86-64.so.2";

/// Where Debian, Fedora and Arch, and their relatives, keep 64-bit libraries.
const FOLDERS: &[&str] = &["/usr/lib/x86_64-linux-gnu", "/lib/x86_64-linux-gnu", "/usr/lib64", "/lib64", "/usr/lib"];

/// Where libraries are installed by hand.
const LOCAL_FOLDER: &str = "/usr/local/lib";

/// Each has a folder for every installed version of GCC.
const GCC_FOLDERS: &[&str] =
    &["/usr/lib/gcc/x86_64-linux-gnu", "/usr/lib/gcc/x86_64-redhat-linux", "/usr/lib/gcc/x86_64-pc-linux-gnu"];

const DEVELOPMENT_FILES: &str = "the C library's development files (Debian: libc6-dev; Fedora: glibc-devel)";
const C_LIBRARY: &str = "the GNU C library (Debian: libc6)";
const GCC_SUPPORT: &str = "GCC's support library (Debian: libgcc-s1; Fedora: libgcc)";

/// The system's files for the linker's command line.
#[derive(Debug)]
pub struct CLibrary {
    /// What calls `main`.
    pub start: String,
    pub before_objects: Vec<String>,
    pub after_objects: Vec<String>,
}

impl CLibrary {
    pub fn find() -> Result<CLibrary, Error> {
        CLibrary::find_in(FOLDERS)
    }

    /// Adds what code from a C compiler may expect, such as the handle that `atexit` wants, if GCC is installed.
    pub fn with_c_compiler_support(mut self) -> CLibrary {
        if let Some(folder) = gcc_folder() {
            let file = |name| folder.join(name).display().to_string();
            self.before_objects.push(file("crtbeginS.o"));
            self.after_objects.insert(0, file("libgcc.a"));
            self.after_objects.insert(self.after_objects.len() - 1, file("crtendS.o"));
        }
        self.after_objects.extend(library_folders().map(|folder| format!("-L{}", folder.display())));
        self
    }

    fn find_in(folders: &[&str]) -> Result<CLibrary, Error> {
        let find = |name: &str, package: &str| {
            let found = folders.iter().map(|folder| format!("{folder}/{name}")).find(|path| Path::new(path).exists());
            found.ok_or_else(|| Error::Failed(format!("cannot link without {name}: install {package}")))
        };
        Ok(CLibrary {
            start: find("Scrt1.o", DEVELOPMENT_FILES)?,
            before_objects: vec![find("crti.o", DEVELOPMENT_FILES)?],
            after_objects: vec![
                find("libgcc_s.so.1", GCC_SUPPORT)?,
                find("libm.so.6", C_LIBRARY)?,
                find("libc.so", DEVELOPMENT_FILES)?,
                find("crtn.o", DEVELOPMENT_FILES)?,
            ],
        })
    }
}

/// A hash of the system's files that an executable is linked with.
pub fn system_files() -> Result<blake3::Hash, Error> {
    /// It holds all of a start-up file, and the hash that a library has of itself.
    const HEAD_BYTES: u64 = 4096;

    let CLibrary { start, before_objects, after_objects } = CLibrary::find()?;
    let mut hasher = blake3::Hasher::new();
    // The script `libc.so` stands for these.
    let named = ["libc.so.6", "libc_nonshared.a"].map(|name| Path::new(&start).with_file_name(name));
    for path in [&start].into_iter().chain(&before_objects).chain(&after_objects).map(PathBuf::from).chain(named) {
        let mut add = |file: File| {
            hasher.update(&file.metadata()?.len().to_le_bytes()).update_reader(file.take(HEAD_BYTES)).map(drop)
        };
        File::open(&path).and_then(&mut add).map_err(|error| Error::io(&path, "read it", &error))?;
    }
    Ok(hasher.finalize())
}

/// That of the newest version.
fn gcc_folder() -> Option<PathBuf> {
    let versions = GCC_FOLDERS.iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
    let complete = versions.map(|entry| entry.path()).filter(|folder| folder.join("crtbeginS.o").exists());
    complete.max_by_key(|folder| folder.file_name()?.to_str()?.split('.').next()?.parse::<u32>().ok())
}

fn library_folders() -> impl Iterator<Item = PathBuf> {
    gcc_folder().into_iter().chain([LOCAL_FOLDER].iter().chain(FOLDERS).map(PathBuf::from))
}

/// Whether the dynamic linker looks for libraries there by itself.
pub fn is_searched(folder: &Path) -> bool {
    FOLDERS.iter().any(|known| folder == Path::new(known)) || gcc_folder().as_deref() == Some(folder)
}

/// The file that `-l` means by `name`.
pub fn find_library(name: &str, first_folders: &[PathBuf]) -> Result<PathBuf, Error> {
    let files = match name.strip_prefix(':') {
        Some(file) => vec![file.to_owned()],
        None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
    };
    let folders = first_folders.iter().cloned().chain(library_folders());
    let found = folders.flat_map(|folder| files.iter().map(move |file| folder.join(file))).find(|path| path.is_file());
    found.ok_or_else(|| {
        Error::Failed(format!("cannot find {} for -l{name}: name its folder with -L", files.join(" or ")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_piece_gets_one_line_that_names_its_package() {
        let empty = tempfile::tempdir().unwrap();
        let message = CLibrary::find_in(&[empty.path().to_str().unwrap()]).unwrap_err().to_string();
        assert!(message.contains("Scrt1.o") && message.contains("libc6-dev") && !message.contains('\n'), "{message}");
    }
}
