//! Names the runtime after its sources, so that `larva` notices one for another target that is not from its own.

use std::path::{Path, PathBuf};
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut files = Vec::new();
    for folder in ["../abi/src", "../numbers/src", "src"] {
        println!("cargo::rerun-if-changed={folder}");
        gather(Path::new(folder), &mut files)?;
    }
    files.sort();
    let contents = files.iter().map(fs::read).collect::<io::Result<Vec<_>>>()?;
    println!("cargo::rustc-env=LARVA_SOURCES={:016x}", larva_abi::stable_hash(contents.concat()));
    Ok(())
}

fn gather(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| gather(&entry?.path(), files));
    }
    files.extend(path.extension().is_some_and(|extension| extension == "rs").then(|| path.to_owned()));
    Ok(())
}
