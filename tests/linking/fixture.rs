//! The objects that several tests link.

use std::path::Path;
use std::sync::OnceLock;

use crate::support::{Folder, Outcome};

pub const LINKERS: [&str; 4] = ["builtin", "bfd", "lld", "mold"];

/// The names of the ways to compile, and their flags.
pub const TIERS: &[(&str, &str)] = &[
    ("debug", "--debug"),
    #[cfg(feature = "llvm")]
    ("O0", "-O0"),
    #[cfg(feature = "llvm")]
    ("conservative", "-O2 --roots conservative"),
    #[cfg(feature = "llvm")]
    ("O3", "-O3"),
];

pub const FASTEST: &str = TIERS[TIERS.len() - 1].0;

/// What `App` prints.
pub const OUTPUT: &str = include_str!("App/app.out");

const PROJECTS: [&str; 3] = ["Shapes", "Tally", "App"];

/// The path of one of the projects beside this file, as a word of a command line.
pub fn project(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/linking").join(name);
    shlex::try_quote(path.to_str().unwrap()).unwrap().into()
}

/// Writes `Shapes.o`, `Tally.o` and `App.o`, each from its own tier. None is compiled twice.
pub fn write_projects(folder: &Folder, tiers: [&str; 3]) {
    static OBJECTS: [[OnceLock<Vec<u8>>; TIERS.len()]; 3] = [const { [const { OnceLock::new() }; TIERS.len()] }; 3];
    for ((name, objects), tier) in PROJECTS.iter().zip(&OBJECTS).zip(tiers) {
        let position = TIERS.iter().position(|known| known.0 == tier).unwrap();
        let bytes = objects[position].get_or_init(|| {
            compile(folder, &format!("{} {}", project(name), TIERS[position].1), name);
            folder.read(&format!("{name}.o"))
        });
        folder.write(format!("{name}.o"), bytes);
    }
}

/// Makes `name.o`.
#[track_caller]
pub fn compile(folder: &Folder, words: &str, name: &str) {
    Outcome::of(folder.command(&format!("native --library {words} -o {name}.o")).env("LARVA_VERIFY", "1")).success();
}

/// Writes a source file, and makes the object that is named after it.
#[track_caller]
pub fn compile_text(folder: &Folder, file: &str, text: &str, flags: &str) {
    folder.write(file, text);
    compile(folder, &format!("{file} {flags}"), file.split_once('.').unwrap().0);
}

/// Links `program` without a warning, and runs it plainly and under stress.
#[track_caller]
pub fn link_and_run(folder: &Folder, words: &str) -> Outcome {
    let linked = folder.larva(&format!("link -o program {words}"));
    assert!(linked.code == Some(0) && linked.stderr.is_empty(), "{words}: {linked:?}");
    folder.execute_also_stressed("program")
}

#[track_caller]
pub fn assert_app_works(outcome: Outcome) {
    assert_eq!(outcome, Outcome { code: Some(5), stdout: OUTPUT.into(), stderr: String::new() });
}

/// The link must fail, say all of this, show no symbol that nobody wrote, and write nothing.
#[track_caller]
pub fn assert_refused(folder: &Folder, words: &str, sayings: &[&str]) {
    let outcome = folder.larva(&format!("link -o refused {words}"));
    sayings.iter().for_each(|saying| outcome.fails(1, saying));
    let is_internal = ["larva.$", "$Module", "*::", "internal error"].iter().any(|it| outcome.stderr.contains(it));
    assert!(!is_internal && !folder.path("refused").exists(), "{outcome:?}");
}

/// Writes the projects `Lib` and `Top`, which depends on it.
pub fn write_pair(folder: &Folder, library: &str, program: &str) {
    folder.write("Lib/project.queen", "queen 1.0;\nchunk PROJ: type: library\n");
    folder.write("Top/project.queen", "queen 1.0;\nchunk PROJ: type: exe\nchunk DEPS: proj: ../Lib\n");
    folder.write("Lib/code.ant", format!("import System;\n{library}"));
    folder.write("Top/code.ant", format!("import System;\n{program}"));
}

/// Makes `Top.o` against one library, and `Lib.o` from a later one.
pub fn with_changed_library(program: &str, before: &str, after: &str) -> Folder {
    let folder = Folder::new();
    write_pair(&folder, before, program);
    compile(&folder, "Top --debug", "Top");
    write_pair(&folder, after, program);
    compile(&folder, "Lib --debug", "Lib");
    folder
}
