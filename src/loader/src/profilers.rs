//! The file in which perf looks for the names of code that is in no file: `tools/perf/Documentation/jit-interface.txt`.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::OnceLock;
use std::{env, process};

use crate::Error;

pub struct PerfMap(File);

impl PerfMap {
    /// Nothing ever removes the file, so it is written only if it is asked for or perf has started this process.
    pub fn if_wanted() -> Result<Option<Self>, Error> {
        static BEGUN: OnceLock<()> = OnceLock::new();
        let parent = || fs::read(format!("/proc/{}/comm", std::os::unix::process::parent_id())).unwrap_or_default();
        let switch = env::var_os("LARVA_PERF_MAP").filter(|value| !value.is_empty());
        if !switch.map_or_else(|| parent() == b"perf\n", |value| value != "0") {
            return Ok(None);
        }
        let path = format!("/tmp/perf-{}.map", process::id());
        // An earlier process may have had this number.
        BEGUN.get_or_init(|| _ = fs::remove_file(&path));
        let file = File::options().append(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(&path);
        file.map(|file| Some(Self(file))).map_err(|cause| Error::PerfMap { path, cause })
    }

    /// Each function is a name, an address and a size.
    pub fn add<'a>(&mut self, functions: impl IntoIterator<Item = (&'a [u8], usize, usize)>) {
        let line = |(name, start, bytes): (&[u8], usize, usize)| {
            format!("{start:x} {bytes:x} {}\n", String::from_utf8_lossy(name).replace('\n', " "))
        };
        // The program can do without it.
        let _ = self.0.write_all(functions.into_iter().map(line).collect::<String>().as_bytes());
    }
}
