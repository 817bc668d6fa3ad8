//! Finds the system's C library and its start-up files, without starting a C compiler to ask.

use std::path::Path;

use crate::error::Error;

/// Fixed by the x86-64 System V ABI for glibc.
pub const DYNAMIC_LINKER: &str = "/lib64/ld-linux-x86-64.so.2";

/// Where Debian, Fedora and Arch, and their relatives, keep 64-bit libraries.
const FOLDERS: &[&str] = &["/usr/lib/x86_64-linux-gnu", "/lib/x86_64-linux-gnu", "/usr/lib64", "/lib64", "/usr/lib"];

const DEVELOPMENT_FILES: &str = "the C library's development files (Debian: libc6-dev; Fedora: glibc-devel)";
const C_LIBRARY: &str = "the GNU C library (Debian: libc6)";
const GCC_SUPPORT: &str = "GCC's support library (Debian: libgcc-s1; Fedora: libgcc)";

/// The system's files for the linker's command line.
#[derive(Debug)]
pub struct CLibrary {
    pub before_objects: Vec<String>,
    pub after_objects: Vec<String>,
}

impl CLibrary {
    pub fn find() -> Result<CLibrary, Error> {
        CLibrary::find_in(FOLDERS)
    }

    fn find_in(folders: &[&str]) -> Result<CLibrary, Error> {
        let find = |name: &str, package: &str| {
            let found = folders.iter().map(|folder| format!("{folder}/{name}")).find(|path| Path::new(path).exists());
            found.ok_or_else(|| Error::Failed(format!("cannot link without {name}: install {package}")))
        };
        Ok(CLibrary {
            before_objects: vec![find("Scrt1.o", DEVELOPMENT_FILES)?, find("crti.o", DEVELOPMENT_FILES)?],
            after_objects: vec![
                find("libgcc_s.so.1", GCC_SUPPORT)?,
                find("libm.so.6", C_LIBRARY)?,
                find("libc.so", DEVELOPMENT_FILES)?,
                find("crtn.o", DEVELOPMENT_FILES)?,
            ],
        })
    }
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
