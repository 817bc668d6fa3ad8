//! Links with wild, in this process and in memory.

use larva_linker::Files;

use super::line::Part;
use super::system::{CLibrary, System};
use super::{Kind, Options};
use crate::error::Error;

/// What `cc` would add.
const FLAGS: [&str; 3] = ["ld", "--eh-frame-hdr", "--hash-style=gnu"];

pub fn link(parts: Vec<Part>, options: &Options<'_>, has_c: bool) -> Result<Vec<u8>, Error> {
    let (c_library, system) = (CLibrary::find(options.target)?, System::of(options.target));
    let c_library = if has_c { c_library.with_c_compiler_support(system) } else { c_library };
    let mut files = Files::default();
    let mut words = Vec::from(FLAGS.map(String::from));
    words.extend(["-m".into(), system.emulation.into()]);
    if !matches!(options.kind, Kind::SharedLibrary { .. }) {
        words.extend(["--dynamic-linker".into(), system.dynamic_linker.into(), c_library.start]);
    }
    words.extend(c_library.before_objects);
    words.extend(parts.into_iter().map(|part| match part {
        Part::Mode(word) => word.to_owned(),
        Part::Word(word) => word,
        Part::File { path, bytes, .. } => files.add(path.display().to_string(), bytes),
    }));
    words.extend(c_library.after_objects);

    let run = || larva_linker::link(&words, files);
    let output = if rayon::current_thread_index().is_some() {
        run()
    } else {
        // Outside a pool there are too few objects for a second thread to earn its start.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
        pool.map_err(|error| Error::Failed(format!("cannot start the linker's thread: {error}")))?.install(run)
    };
    output.map_err(|message| Error::Failed(format!("linking failed\n{}", message.trim_end())))
}
