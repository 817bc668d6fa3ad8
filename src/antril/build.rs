//! Lists the System library's sources, so that the crate can embed them.

mod families;

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn find_sources(folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_sources(&path, found)?;
        } else if path.extension().is_some_and(|extension| extension == "ant") {
            found.push(path);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../runtime/system").canonicalize()?;
    println!("cargo::rerun-if-changed={}", root.display());
    let mut files = Vec::new();
    find_sources(&root, &mut files)?;
    let mut entries = Vec::new();
    for file in &files {
        let parts: Vec<_> = file.strip_prefix(&root)?.iter().map(|part| part.to_string_lossy()).collect();
        entries.push((parts.join("/"), format!("include_str!({file:?})")));
    }
    entries.extend(families::files().map(|(path, text)| (path.into(), format!("{text:?}"))));
    // The core goes first, as the other sections add to its types.
    entries.sort_by_key(|(path, _)| (path.contains('/'), path.clone()));
    let mut list = String::from("&[\n");
    for (path, text) in entries {
        writeln!(list, "    (\"System/{path}\", {text}),")?;
    }
    list.push(']');
    fs::write(Path::new(&env::var("OUT_DIR")?).join("system_files.rs"), list)?;
    Ok(())
}
