//! The files that a build read, in the form that Make and Ninja take.

use std::path::{Path, PathBuf};

use crate::error::Error;

pub fn text(output: &Path, inputs: &[PathBuf]) -> Result<Vec<u8>, Error> {
    let mut text = escaped(output)?;
    text.push(b':');
    for input in inputs {
        text.extend(b" \\\n  ".iter().chain(&escaped(input)?));
    }
    text.push(b'\n');
    Ok(text)
}

fn escaped(path: &Path) -> Result<Vec<u8>, Error> {
    let mut text = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b' ' | b'#' | b':' => text.push(b'\\'),
            b'$' => text.push(b'$'),
            b'\\' | ..b' ' => {
                return Err(Error::file(
                    path,
                    "a dependency file cannot name a path with a backslash or a control character",
                ));
            }
            _ => {}
        }
        text.push(byte);
    }
    Ok(text)
}
