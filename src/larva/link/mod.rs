//! Links objects with the runtime, in this process and in memory.
//!
//! The result is a position-independent executable that needs only the system's C libraries.

mod files;
mod system;

use std::borrow::Cow;

use libwild::{Args, Linker};

use self::files::Files;
use self::system::CLibrary;
use crate::error::Error;

/// The linker reads an object's tables in place.
#[repr(C, align(8))]
struct Aligned<Bytes: ?Sized>(Bytes);

/// Made by `build.rs`.
static RUNTIME: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o")));

const FLAGS: &[&str] = &[
    "-pie",
    "--gc-sections",
    "--eh-frame-hdr",
    "--as-needed",
    "--hash-style=gnu",
    "-z",
    "now",
    "-z",
    "noexecstack",
    "--dynamic-linker",
    system::DYNAMIC_LINKER,
];

pub fn executable(objects: Vec<Vec<u8>>) -> Result<Vec<u8>, Error> {
    let c_library = CLibrary::find()?;
    let mut files = Files::default();
    let mut words: Vec<String> = ["ld"].iter().chain(FLAGS).map(|&word| word.to_owned()).collect();
    words.extend(c_library.before_objects);
    for (index, object) in objects.into_iter().enumerate() {
        words.push(files.add(&format!("program{index}.o"), object.into()));
    }
    words.push(files.add("runtime.o", Cow::Borrowed(&RUNTIME.0)));
    words.extend(c_library.after_objects);

    // There are too few objects for a second thread to earn its start.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let pool = pool.map_err(|error| Error::Failed(format!("cannot start the linker's thread: {error}")))?;
    pool.install(|| run(&words, files)).map_err(|error| Error::Failed(format!("linking failed\n{}", error.to_string())))
}

fn run(words: &[String], files: Files) -> libwild::error::Result<Vec<u8>> {
    let mut args = Args::new(|| words.iter())?;
    args.parse(|| words.iter())?;
    let linker = Linker::with_file_system(files);
    linker.run(&args)?;
    Ok(linker.file_system().take_output())
}
