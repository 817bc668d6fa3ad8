//! Links through the system's C compiler, which knows where its own start-up files and libraries are.

use std::fs;
use std::process::{Command, Stdio};

use larva_abi::target::Target;

use super::line::Part;
use super::system::System;
use crate::error::Error;
use crate::output;

/// Otherwise the loader might have to write to code, and a library would export the bounds of its sections.
const FLAGS: [&str; 4] = ["-z", "text", "-z", "start-stop-visibility=hidden"];

/// `linker` is what `-fuse-ld` takes; without it `cc` chooses.
pub fn link(parts: Vec<Part>, target: Target, linker: Option<&str>) -> Result<Vec<u8>, Error> {
    let folder = tempfile::tempdir().map_err(Error::cannot("make a temporary folder"))?;
    let result = folder.path().join("result");
    let name = if target == Target::OWN { "cc" } else { System::of(target).cross_compiler };
    let mut cc = Command::new(name);
    cc.args(linker.map(|name| format!("-fuse-ld={name}"))).args(FLAGS).arg("-o").arg(&result);
    for (index, part) in parts.into_iter().enumerate() {
        // `-Wl,` would split a word at its commas, and `cc` would take a file with some suffixes for a source.
        match part {
            Part::Mode(flag) => cc.arg(flag),
            Part::Word(word) => cc.arg("-Xlinker").arg(word),
            Part::File { path, is_on_disk: true, .. } => cc.arg("-Xlinker").arg(path),
            Part::File { path, bytes, .. } => {
                let copy = folder.path().join(format!("{index}-{}", path.file_name().unwrap_or_default().display()));
                fs::write(&copy, &**bytes).map_err(Error::cannot("write a temporary file"))?;
                cc.arg("-Xlinker").arg(copy)
            }
        };
    }
    let ran = cc.arg("-lm").stdin(Stdio::null()).output();
    let ran = ran.map_err(Error::cannot(&format!("start `{name}`, which --linker needs")))?;
    let log = String::from_utf8_lossy(&ran.stderr) + String::from_utf8_lossy(&ran.stdout);
    if !ran.status.success() {
        return Err(Error::Failed(format!("linking failed\n{}", log.trim_end())));
    }
    output::print_to_stderr(&log);
    fs::read(&result).map_err(Error::cannot("read what `cc` linked"))
}
