//! A hash of the runtime's sources, for build scripts. By it `larva` notices a runtime that is not from its own.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// `runtime` is the folder of that name.
pub fn hash(runtime: &Path) -> io::Result<String> {
    let mut files = Vec::new();
    for folder in ["abi/src", "native/src", "numbers/src"].map(|name| runtime.join(name)) {
        println!("cargo::rerun-if-changed={}", folder.display());
        gather(&folder, &mut files)?;
    }
    files.sort();
    let contents = files.iter().map(fs::read).collect::<io::Result<Vec<_>>>()?;
    Ok(format!("{:016x}", larva_abi::stable_hash(contents.concat())))
}

fn gather(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| gather(&entry?.path(), files));
    }
    files.extend(path.extension().is_some_and(|extension| extension == "rs").then(|| path.to_owned()));
    Ok(())
}
