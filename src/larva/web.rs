//! The script and the page that run a module of WebAssembly.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use larva_queen::search;

use crate::error::Error;
use crate::output::{self, Mode};
use crate::plan;

const LOADER: &str = include_str!("../../runtime/web/loader.js");
const PAGE: &str = include_str!("../../runtime/web/page.html");
/// The first line of each says so.
const MARK: &str = "Written by larva";

/// From what `-o` names, which may be any of the three files or none.
pub fn module_path(given: &Path) -> PathBuf {
    match given {
        _ if !has_neighbours(given) => given.into(),
        _ if ["wasm", "js", "html", "exe"].iter().any(|it| search::has_extension(given, it)) => {
            given.with_extension("wasm")
        }
        _ => given.with_added_extension("wasm"),
    }
}

/// A device or a pipe has none.
fn has_neighbours(path: &Path) -> bool {
    !plan::is_standard_output(path) && !output::is_folder(path) && fs::metadata(path).ok().is_none_or(|it| it.is_file())
}

/// The files that go beside the module at this path, unless one would replace a file of the user's.
pub fn files_beside(path: &Path, module: &[u8]) -> Result<Vec<(PathBuf, Vec<u8>)>, Error> {
    if !has_neighbours(path) {
        return Ok(Vec::new());
    }
    let (script, page) = (path.with_extension("js"), path.with_extension("html"));
    for file in [&script, &page].into_iter().filter(|file| file.exists()) {
        let text = fs::read_to_string(file).unwrap_or_default();
        if !text.lines().next().is_some_and(|line| line.contains(MARK)) {
            return Err(Error::file(file, "the build would replace this, which larva did not write"));
        }
    }
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let loader = LOADER.replace("\"@MODULE@\"", &serde_json::Value::from(name(path)).to_string());
    let address = percent_encoding::utf8_percent_encode(&name(&script), IN_ADDRESS).to_string();
    let title = plan::module_name(path).replace('&', "&amp;").replace('<', "&lt;");
    // The title goes in last, since it may hold anything.
    let text = PAGE
        .replace("@CODE@", &BASE64_STANDARD.encode(module))
        .replace("@LOADER@", &address)
        .replace("@TITLE@", &title);
    Ok(vec![(script, loader.into()), (page, text.into())])
}

const IN_ADDRESS: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// Runs a module under Node, and gives its exit code.
pub fn run(name: &str, module: &[u8], words: &[OsString]) -> Result<i32, Error> {
    let folder = tempfile::tempdir().map_err(Error::cannot("make a temporary folder"))?;
    let path = folder.path().join(name).with_added_extension("wasm");
    let beside = files_beside(&path, module)?;
    output::write(&path, module, Mode::Data)?;
    beside.iter().try_for_each(|(file, bytes)| output::write(file, bytes, Mode::Data))?;
    let status = Command::new("node").arg(path.with_extension("js")).args(words).status();
    Ok(status.map_err(Error::cannot("start `node`, which runs WebAssembly"))?.code().unwrap_or(1))
}
