//! Finds the system's C library and its start-up files, without starting a C compiler to ask.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use larva_abi::target::{Format, Target};

use crate::error::Error;

/// Where a target's libraries are on this machine, and what they are called.
pub struct System {
    /// Fixed by the processor's ABI for glibc.
    pub dynamic_linker: &'static str,
    /// What a linker's `-m` takes.
    pub emulation: &'static str,
    pub cross_compiler: &'static str,
    /// Those of Debian, Fedora and Arch, and their relatives.
    folders: &'static [&'static str],
    /// Each has a folder for every installed version of GCC.
    gcc_folders: &'static [&'static str],
    /// What to install if a file is missing: the development files, the C library, and GCC's support library if it is needed.
    packages: (&'static str, &'static str, Option<&'static str>),
}

const LINUX_X64: System = System {
    dynamic_linker: "/lib64/ld-linux-x86-64.so.2",
    emulation: "elf_x86_64",
    cross_compiler: "x86_64-linux-gnu-gcc",
    folders: &["/usr/lib/x86_64-linux-gnu", "/lib/x86_64-linux-gnu", "/usr/lib64", "/lib64", "/usr/lib"],
    gcc_folders: &[
        "/usr/lib/gcc/x86_64-linux-gnu",
        "/usr/lib/gcc/x86_64-redhat-linux",
        "/usr/lib/gcc/x86_64-pc-linux-gnu",
    ],
    packages: (
        "the C library's development files (Debian: libc6-dev; Fedora: glibc-devel)",
        "the GNU C library (Debian: libc6)",
        Some("GCC's support library (Debian: libgcc-s1; Fedora: libgcc)"),
    ),
};

const LINUX_ARM64: System = System {
    dynamic_linker: "/lib/ld-linux-aarch64.so.1",
    emulation: "aarch64linux",
    cross_compiler: "aarch64-linux-gnu-gcc",
    folders: &[
        "/usr/aarch64-linux-gnu/lib",
        "/usr/lib/aarch64-linux-gnu",
        "/usr/aarch64-redhat-linux/sys-root/usr/lib64",
    ],
    gcc_folders: &["/usr/lib/gcc-cross/aarch64-linux-gnu", "/usr/lib/gcc/aarch64-linux-gnu"],
    packages: (
        "the C library's development files for AArch64 (Debian: libc6-dev-arm64-cross)",
        "the GNU C library for AArch64 (Debian: libc6-arm64-cross)",
        None,
    ),
};

const WINDOWS_X64: System = System {
    dynamic_linker: "",
    emulation: "i386pep",
    cross_compiler: "x86_64-w64-mingw32-gcc",
    folders: &["/usr/x86_64-w64-mingw32/lib", "/usr/x86_64-w64-mingw32/sys-root/mingw/lib"],
    gcc_folders: &["/usr/lib/gcc/x86_64-w64-mingw32"],
    packages: ("MinGW's libraries (Debian: mingw-w64-x86-64-dev; Fedora: mingw64-crt)", "", None),
};

/// Its libraries exist only on a Mac, and a list of their symbols stands in for them.
const MACOS: System = System { folders: &[], gcc_folders: &[], ..WINDOWS_X64 };

/// Where libraries are installed by hand.
const LOCAL_FOLDER: &str = "/usr/local/lib";

impl System {
    pub fn of(target: Target) -> &'static System {
        match target {
            Target::LinuxX64 => &LINUX_X64,
            Target::LinuxArm64 => &LINUX_ARM64,
            Target::WindowsX64 => &WINDOWS_X64,
            Target::MacosX64 | Target::MacosArm64 | Target::Wasm => &MACOS,
        }
    }

    /// One of the development files.
    pub fn file(&self, name: &str) -> Result<String, Error> {
        self.find(name, self.packages.0)
    }

    fn find(&self, name: &str, package: &str) -> Result<String, Error> {
        let found = self.folders.iter().map(|folder| format!("{folder}/{name}")).find(|path| Path::new(path).exists());
        found.ok_or_else(|| Error::Failed(format!("cannot link without {name}: install {package}")))
    }

    /// That of the newest version.
    pub fn gcc_folder(&self) -> Option<PathBuf> {
        let versions = self.gcc_folders.iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
        let complete = versions.map(|entry| entry.path()).filter(|folder| folder.join("libgcc.a").exists());
        complete.max_by_key(|folder| folder.file_name()?.to_str()?.split(['.', '-']).next()?.parse::<u32>().ok())
    }

    pub fn library_folders(&self) -> impl Iterator<Item = PathBuf> {
        let local = (self.folders == System::of(Target::OWN).folders).then_some(&LOCAL_FOLDER);
        self.gcc_folder().into_iter().chain(local.into_iter().chain(self.folders).map(PathBuf::from))
    }
}

/// The system's files for the linker's command line.
#[derive(Debug)]
pub struct CLibrary {
    /// What calls `main`.
    pub start: String,
    pub before_objects: Vec<String>,
    pub after_objects: Vec<String>,
}

impl CLibrary {
    pub fn find(target: Target) -> Result<CLibrary, Error> {
        CLibrary::find_in(System::of(target))
    }

    /// Adds what code from a C compiler may expect, such as the handle that `atexit` wants, if GCC is installed.
    pub fn with_c_compiler_support(mut self, system: &System) -> CLibrary {
        if let Some(folder) = system.gcc_folder() {
            let file = |name| folder.join(name).display().to_string();
            self.before_objects.push(file("crtbeginS.o"));
            self.after_objects.insert(0, file("libgcc.a"));
            self.after_objects.insert(self.after_objects.len() - 1, file("crtendS.o"));
        }
        self.after_objects.extend(system.library_folders().map(|folder| format!("-L{}", folder.display())));
        self
    }

    fn find_in(system: &System) -> Result<CLibrary, Error> {
        let (start, (_, c_library, gcc_support)) = (system.file("Scrt1.o")?, system.packages);
        let support = gcc_support.map(|package| system.find("libgcc_s.so.1", package));
        let libraries = [system.find("libm.so.6", c_library), system.file("libc.so"), system.file("crtn.o")];
        let after_objects = support.into_iter().chain(libraries).collect::<Result<_, _>>()?;
        Ok(CLibrary { start, before_objects: vec![system.file("crti.o")?], after_objects })
    }
}

/// A hash of the system's files that an executable is linked with.
pub fn system_files() -> Result<blake3::Hash, Error> {
    /// It holds all of a start-up file, and the hash that a library has of itself.
    const HEAD_BYTES: u64 = 4096;

    let CLibrary { start, before_objects, after_objects } = CLibrary::find(Target::OWN)?;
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

/// Whether the dynamic linker looks for libraries there by itself.
pub fn is_searched(folder: &Path, target: Target) -> bool {
    let system = System::of(target);
    system.folders.iter().any(|known| folder == Path::new(known)) || system.gcc_folder().as_deref() == Some(folder)
}

/// The file that `-l` means by `name`.
pub fn find_library(name: &str, first_folders: &[PathBuf], target: Target) -> Result<PathBuf, Error> {
    let files = match name.strip_prefix(':') {
        Some(file) => vec![file.to_owned()],
        None => {
            let [_, shared, _] = target.extensions;
            let plain = (target.format == Format::Coff).then(|| [format!("lib{name}.dll.a"), format!("{name}.dll")]);
            plain.into_iter().flatten().chain([format!("lib{name}.{shared}"), format!("lib{name}.a")]).collect()
        }
    };
    let folders = first_folders.iter().cloned().chain(System::of(target).library_folders());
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
        let message = CLibrary::find_in(&System { folders: &[], ..LINUX_X64 }).unwrap_err().to_string();
        assert!(message.contains("Scrt1.o") && message.contains("libc6-dev") && !message.contains('\n'), "{message}");
    }
}
