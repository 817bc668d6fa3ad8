//! The command line that every linker of ELF gets, apart from the system's own files.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{self, Path, PathBuf};

use larva_abi::target::Target;
use larva_linker::Bytes;
use object_reader::read::elf::ElfFile64;
use object_reader::{LittleEndian, Object, ObjectSymbol};

use super::input::{Contents, Input};
use super::program::Program;
use super::{Kind, Options, problems, runtime_object, runtimes, system};
use crate::error::Error;

const FLAGS: [&str; 5] = ["--gc-sections", "-z", "now", "-z", "noexecstack"];

/// The heap and its threads' records outlive `dlclose`, and no other library may stand in for an export.
const LIBRARY_FLAGS: [&str; 5] = ["-z", "nodelete", "-z", "defs", "-Bsymbolic"];

/// What a code generator may call in the place of an instruction.
const INSTRUCTION_CALLS: [&str; 4] = ["floor", "floorf", "ceil", "ceilf"];

pub enum Part {
    /// `-pie` or `-shared`, which `cc` must see for itself.
    Mode(&'static str),
    Word(String),
    File {
        path: PathBuf,
        bytes: Bytes,
        is_on_disk: bool,
    },
}

impl Part {
    fn word(word: &str) -> Part {
        Part::Word(word.to_owned())
    }

    fn made(name: &str, bytes: impl Into<Cow<'static, [u8]>>) -> Part {
        Part::File { path: Path::new("<larva>").join(name), bytes: Bytes::new(bytes.into()), is_on_disk: false }
    }

    fn input(input: &Input) -> Part {
        let is_like_flag = matches!(input.path.as_os_str().as_encoded_bytes().first(), Some(b'-' | b'@' | b'='));
        let path = if is_like_flag { Path::new(".").join(&input.path) } else { input.path.clone() };
        Part::File { path, bytes: input.bytes.clone(), is_on_disk: input.is_on_disk }
    }
}

pub fn parts(program: &Program<'_>, options: &Options<'_>) -> Result<Vec<Part>, Error> {
    let mut parts = Vec::from(FLAGS.map(Part::word));
    let exports = export_list(program)?;
    if let Kind::SharedLibrary { soname } = options.kind {
        let script = format!("{{ {}{exports} local: *; }};\n", if exports.is_empty() { "" } else { "global: " });
        parts.push(Part::Mode("-shared"));
        // Only a version needs recording. Without it, a program that is linked to the library's path finds it there.
        let name = ["-soname", soname].into_iter().filter(|_| soname.contains(".so."));
        parts.extend(LIBRARY_FLAGS.into_iter().chain(name).chain(["--version-script"]).map(Part::word));
        parts.push(Part::made("exports", script.into_bytes()));
    } else {
        parts.push(Part::Mode("-pie"));
        if !exports.is_empty() {
            // A library that is loaded later may call them.
            parts.extend([
                Part::word("--dynamic-list"),
                Part::made("exports", format!("{{ {exports} }};\n").into_bytes()),
            ]);
        }
    }
    parts.extend(options.folders.iter().map(|folder| Part::Word(format!("-L{}", folder.display()))));
    parts.extend(program.glue.clone().map(|object| Part::made("entry.o", object)));
    parts.push(match options.target {
        Target::OWN => Part::made("runtime.o", runtime_object()),
        target => Part::made("runtime.a", runtimes::read(target)?.1),
    });
    // So the order of the inputs does not matter, and a library is loaded even if only its constructors are wanted.
    parts.extend(["--start-group", "--no-as-needed"].map(Part::word));
    for input in program.inputs {
        match input.contents {
            Contents::SharedLibrary(_) if input.is_on_disk => {
                parts.extend(shared_library(&input.path, options.target)?)
            }
            _ => parts.push(Part::input(input)),
        }
    }
    parts.extend(["--as-needed", "--end-group"].map(Part::word));
    Ok(parts)
}

/// An export with the name of a C function that the runtime calls would be called in its place.
pub fn check_export_names<'a>(names: impl Iterator<Item = &'a str>) -> Result<(), Error> {
    let mut names = names.peekable();
    if names.peek().is_none() {
        return Ok(());
    }
    let runtime = ElfFile64::<LittleEndian>::parse(runtime_object()).expect("the runtime is an object");
    let symbols = runtime.symbols().filter(|symbol| symbol.is_global()).filter_map(|symbol| symbol.name().ok());
    let taken: HashSet<_> = symbols.chain(INSTRUCTION_CALLS).collect();
    let clashes = names.filter(|name| taken.contains(name));
    let problem =
        |name| format!("the runtime needs the symbol `{name}` itself: export the function under another name");
    problems::refuse_any(clashes.map(problem).collect())
}

/// In a linker's script a quoted name is no pattern, and has no escapes.
pub(super) fn export_list(program: &Program<'_>) -> Result<String, Error> {
    let quoted = |name: &String| match name.contains(|letter: char| letter == '"' || letter.is_control()) {
        true => Err(problems::one(format!("a linker cannot export the name {name:?}: choose another"))),
        false => Ok(format!("\"{name}\";\n")),
    };
    program.c_exports().map(quoted).collect()
}

/// The program finds the library beside itself, or else where it is now.
fn shared_library(path: &Path, target: Target) -> Result<Vec<Part>, Error> {
    let absolute = path::absolute(path).map_err(|error| Error::io(path, "find its folder", &error))?;
    let folder = absolute.parent().unwrap_or(&absolute);
    if system::is_searched(folder, target) {
        return Ok(vec![Part::Word(absolute.display().to_string())]);
    }
    // Named by its path, a library without a soname would be looked for at that path alone.
    let (folder, name) = (folder.display(), path.file_name().unwrap_or_default().display());
    let words = ["-rpath=$ORIGIN".into(), format!("-rpath={folder}"), format!("-L{folder}"), format!("-l:{name}")];
    Ok(words.map(Part::Word).into())
}
