//! The `larva` command as a user meets it: flags, printed lines, exit codes, files and bad input.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, symlink};
use std::path::Path;
use std::process::Command;

use crate::support::{Folder, Outcome};
use object::{Object, ObjectKind};

const HELLO: &str = "import System;\n\ninto namespace Demo\n{\n\tMain() { Console.WriteLine(\"hello\"); }\n}\n";

fn with_hello() -> Folder {
    let folder = Folder::new();
    folder.write("hello.ant", HELLO);
    folder
}

/// Replaces every number with `N`.
fn without_numbers(text: &str) -> String {
    let mut characters: Vec<char> = text.chars().map(|c| if c.is_ascii_digit() { 'N' } else { c }).collect();
    characters.dedup_by(|a, b| *a == 'N' && *b == 'N');
    characters.into_iter().collect()
}

#[test]
fn version_and_help() {
    let folder = with_hello();
    for line in ["--version", "version"] {
        assert_eq!(folder.larva(line).success(), format!("larva {}\n", env!("CARGO_PKG_VERSION")));
    }
    for line in ["", "--help", "frobnicate", "--frobnicate"] {
        folder.larva(line).fails(2, "Usage: larva <COMMAND>");
    }
    assert!(folder.larva("build --help").success().contains("--emit"));
}

#[test]
fn bad_flags_are_usage_errors() {
    let folder = with_hello();
    for (flags, saying) in [
        ("--fast", "--fast"),
        ("-O4", "'4'"),
        ("-o", "-o"),
        ("--emit png", "png"),
        ("--backend gcc", "gcc"),
        ("--target vax", "vax"),
        ("--debug -O2", "give only one"),
        ("--backend x64 --emit ll", "give only one"),
        ("--debug --roots conservative", "give only one"),
        ("--debug --cpu z80", "z80"),
        #[cfg(feature = "llvm")]
        ("-O1 --cpu z80", "z80"),
    ] {
        folder.larva(&format!("build hello.ant {flags}")).fails(2, saying);
    }
    assert_eq!(folder.names(), ["hello.ant"]);
}

#[test]
fn what_is_not_there_yet_says_so() {
    let folder = with_hello();
    for line in ["lsp", "build --core x hello.ant"] {
        folder.larva(line).fails(2, "is not supported yet");
    }
    folder.write("a.lvm", "");
    folder.larva("build a.lvm").fails(1, "not supported yet");
}

#[test]
fn borrows_are_accepted_whatever_checks_are_asked_for() {
    let folder = Folder::new();
    folder.write("a.ant", "Bump(&mut i32 n) { n++; } Main() : i32 { i32 n = 6; Bump(&mut n); return n; }");
    for mode in ["off", "warn", "enforce"] {
        let outcome = folder.larva(&format!("run --borrowcheck {mode} a.ant"));
        assert_eq!((outcome.code, outcome.stderr.contains("warning")), (Some(7), false), "{outcome:?}");
    }
}

#[test]
fn a_debug_build_is_named_after_its_source() {
    let folder = with_hello();
    for flags in ["--debug", "--backend cranelift", "--backend x64 --cpu native --no-bce --no-cache --target native"] {
        let summary = folder.larva(&format!("build {flags} hello.ant")).success();
        assert_eq!(summary, "hello (cranelift back end, entry hello::Demo.$Module.Main)\n");
        assert_eq!(folder.execute("hello").success(), "hello\n");
    }
    assert_eq!(folder.names(), ["hello", "hello.ant"]);
}

#[test]
#[cfg(feature = "llvm")]
fn the_default_build_is_llvm_at_o3() {
    let folder = with_hello();
    let summary = folder.larva("build hello.ant -o out/new/sum.exe").success();
    assert_eq!(summary, "out/new/sum.exe (llvm back end, O3, entry sum::Demo.$Module.Main)\n");
    assert_eq!(folder.execute("out/new/sum.exe").success(), "hello\n");
    assert!(folder.larva("build -O3 -O1 hello.ant").success().contains("O1"));
}

#[test]
#[cfg(not(feature = "llvm"))]
fn without_llvm_optimizing_says_what_is_missing() {
    with_hello().larva("build -O2 hello.ant").fails(1, "needs LLVM 22");
}

#[test]
fn executables_are_position_independent_reproducible_and_need_only_c_libraries() {
    let folder = with_hello();
    Outcome::of(folder.command("build --debug hello.ant").env_clear()).success();
    let bytes = folder.read("hello");
    let executable = object::File::parse(&*bytes).unwrap();
    assert_eq!(executable.kind(), ObjectKind::Dynamic);
    for import in executable.imports().unwrap() {
        let library = String::from_utf8_lossy(import.library());
        assert!(
            ["", "libc.so.6", "libm.so.6", "libgcc_s.so.1", "ld-linux-x86-64.so.2"].contains(&&*library),
            "{library}"
        );
    }
    folder.larva("build --debug hello.ant").success();
    assert!(folder.read("hello") == bytes);
}

#[test]
fn every_stage_can_be_written() {
    let folder = with_hello();
    for (flags, file, contents) in [
        ("--emit ir", "hello.lir", "Main"),
        ("--emit low", "hello.low", "Main"),
        ("--emit clif", "hello.clif", "block0"),
        ("--emit asm --debug", "hello.s", "rbp"),
        ("--emit obj --debug", "hello.o", ".llvm_stackmaps"),
        #[cfg(feature = "llvm")]
        ("--emit ll", "hello.ll", "define "),
        #[cfg(feature = "llvm")]
        ("--emit asm -O1", "hello.s", "larva_entry"),
    ] {
        assert!(folder.larva(&format!("build hello.ant {flags}")).success().starts_with(file));
        assert!(String::from_utf8_lossy(&folder.read(file)).contains(contents), "{flags}");
    }
    assert_eq!(folder.larva("build hello.ant --emit ir -o -").success().as_bytes(), folder.read("hello.lir"));
}

#[test]
#[cfg(feature = "llvm")]
fn llvm_takes_its_environment_variables() {
    let folder = with_hello();
    let mut build = folder.command("build hello.ant");
    let outcome = Outcome::of(build.env("LARVA_DUMP", "dump").env("LARVA_LLVM_ARGS", " -x86-asm-syntax=intel "));
    outcome.success();
    assert!(String::from_utf8_lossy(&folder.read("dump/hello.ll")).contains("define "));
    assert!(String::from_utf8_lossy(&folder.read("dump/hello.s")).contains(".intel_syntax"));
}

#[test]
fn check_writes_nothing_and_needs_no_main() {
    let folder = with_hello();
    folder.write("part.ant", "Twice(i32 n) : i32 => n * 2;");
    let line = folder.larva("build --check part.ant").success();
    assert_eq!(without_numbers(&line), "no errors (N file; frontend N ms; total N ms)\n");
    assert!(folder.larva("build --check hello.ant part.ant ./part.ant").success().starts_with("no errors (2 files; "));
    folder.larva("build --debug part.ant").fails(1, "Main");
    assert_eq!(folder.names(), ["hello.ant", "part.ant"]);
}

#[test]
fn timings_follow_the_result() {
    let outcome = Outcome::of(with_hello().command("build --debug --timings hello.ant").env("LARVA_TIMINGS", "1"));
    assert!(without_numbers(&outcome.stderr).starts_with("[timing] frontend: N.N ms\n"), "{outcome:?}");
    assert!(outcome.stderr.contains("\n[timing]   "), "{outcome:?}");
    let lines = without_numbers(&outcome.success());
    assert!(lines.contains(")\ntimings: frontend N ms, ") && lines.ends_with("; total N ms\n"), "{lines}");
}

#[test]
fn run_passes_words_in_and_the_exit_code_out() {
    let folder = with_hello();
    folder.write("echo.ant", "import System; Main(str[] words) : i32 { loop (str w in words) Show(w); return 7; }");
    folder.write("show.ant", "import System; Show(str word) => Console.WriteLine(word);");
    let outcome = folder.larva("run echo.ant show.ant -- --debug 'two words' '' --");
    assert_eq!((outcome.code, &*outcome.stdout), (Some(7), "--debug\ntwo words\n\n--\n"));
    assert!(outcome.stderr.starts_with("echo (cranelift back end, "), "{outcome:?}");
    assert_eq!(folder.names(), ["echo.ant", "hello.ant", "show.ant"]);
}

#[test]
fn another_function_can_be_the_entry() {
    let folder = with_hello();
    folder.write("a.ant", "into namespace A { static class B { public Answer() : i32 => 42; } Main() { } }");
    assert!(folder.larva("build --debug --entry A.B.Answer a.ant").success().ends_with("entry a::A.B.Answer)\n"));
    folder.larva("build --debug --entry A.B.Question a.ant").fails(1, "A.B.Question");
}

#[test]
fn unreadable_inputs_are_named() {
    let folder = with_hello();
    fs::create_dir(folder.path("sources.ant")).unwrap();
    folder.write("latin.ant", b"// one\n// caf\xe9\n");
    folder.write("notes.txt", HELLO);
    fs::File::create(folder.path("huge.ant")).unwrap().set_len(2 << 30).unwrap();
    for (input, problem) in [
        ("missing.ant", "cannot read it"),
        ("sources.ant", "this is a folder"),
        ("latin.ant", "line 2 is not valid UTF-8"),
        ("notes.txt", "this is not an Antril source file"),
        ("huge.ant", "a source file may have at most"),
    ] {
        folder.larva(&format!("build --debug {input}")).fails(1, &format!("larva: {input}: {problem}"));
    }
}

#[test]
fn files_as_people_save_them_build_alike() {
    let folder = with_hello();
    folder.larva("build --debug hello.ant").success();
    let clean = folder.read("hello");
    let as_saved = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    folder.write("hello.ant", as_saved(HELLO));
    folder.larva("build --debug hello.ant").success();
    assert!(folder.read("hello") == clean);

    let wrong = HELLO.replace("Console", "Konsole");
    folder.write("wrong.ant", &wrong);
    let clean = folder.larva("build --check wrong.ant");
    clean.fails(1, "wrong.ant(5,11): error AN2033: ");
    folder.write("wrong.ant", as_saved(&wrong));
    assert_eq!(folder.larva("build --check wrong.ant").stderr, clean.stderr);
}

#[test]
fn odd_paths_work() {
    let tiers: &[&str] = if cfg!(feature = "llvm") { &["--debug", "-O1"] } else { &["--debug"] };
    let folder = with_hello();
    for name in [
        "my é 😀.ant".as_bytes(),
        b"-x.ant",
        b"a::b.ant",
        b"System.ant",
        b"new\nline.ant",
        b"a\"b'$(c);\\.v2.ant",
        b"caf\xe9.ant",
    ]
    .map(OsStr::from_bytes)
    {
        folder.write(name, HELLO);
        for flag in tiers {
            Outcome::of(folder.command("build").args([flag, "--"]).arg(name)).success();
            let executable = folder.path(Path::new(name).file_stem().unwrap());
            assert_eq!(Outcome::of(&mut Command::new(executable)).success(), "hello\n");
        }
    }
}

#[test]
fn outputs_destroy_nothing() {
    let folder = with_hello();
    symlink("hello.ant", folder.path("alias")).unwrap();
    folder.write("old", "precious");
    folder.write("wrong.ant", "Main() { x }");
    for (output, problem) in [
        ("./hello.ant", "would overwrite an input"),
        ("alias", "would overwrite an input"),
        ("wrong.ant", "has the name of a source file"),
        (".", "is a folder"),
        ("new/", "is a folder"),
        ("old/inside", "cannot write it"),
    ] {
        folder.larva(&format!("build --debug hello.ant -o {output}")).fails(1, problem);
    }
    folder.larva("build --debug wrong.ant -o old").fails(1, "error AN0010");
    assert_eq!((folder.read("hello.ant"), folder.read("old")), (HELLO.into(), b"precious".into()));
    assert_eq!(folder.names(), ["alias", "hello.ant", "old", "wrong.ant"]);
}

#[test]
fn links_and_pipes_stay_what_they_are() {
    let folder = with_hello();
    folder.write("real", "");
    symlink("real", folder.path("link")).unwrap();
    folder.larva("build --debug hello.ant -o link").success();
    assert!(folder.path("link").is_symlink());
    assert_eq!(folder.execute("real").success(), "hello\n");

    let pipe = folder.path("pipe");
    Outcome::of(Command::new("mkfifo").arg(&pipe)).success();
    let reader = std::thread::spawn(move || fs::read_to_string(pipe).unwrap());
    folder.larva("build --emit ir hello.ant -o pipe").success();
    assert!(fs::metadata(folder.path("pipe")).unwrap().file_type().is_fifo());
    assert!(reader.join().unwrap().contains("Main"));
}

#[test]
fn a_closed_standard_output_is_no_error() {
    let folder = with_hello();
    for line in ["--version", "build --debug hello.ant", "build --emit ir -o - hello.ant"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Outcome::of(folder.command(line).stdout(writer)).success();
    }
}

#[test]
fn native_counts_the_bounds_checks() {
    let folder = Folder::new();
    let sum = "Sum(i32[] a, i32 k) : i32 { i32 t = a[k]; loop (i32 i = 0..a.Length) t += a[i] * a[i]; return t; }";
    folder.write("sum.ant", format!("{sum} Main(i32 n, i32 k) : i32 => Sum(new i32[n], k) + n;"));
    let cases = [
        #[cfg(feature = "llvm")]
        ("", "(obj, x86_64-unknown-linux-gnu, O2; bounds checks: 1 kept, 2 eliminated)"),
        #[cfg(feature = "llvm")]
        ("-O0 --emit asm --no-bce", "(asm, x86_64-unknown-linux-gnu, O0; bounds checks: 3 kept, 0 eliminated)"),
        ("--backend x64", " functions; bounds checks: 1 kept, 2 eliminated)"),
    ];
    for (flags, expected) in cases {
        let line = folder.larva(&format!("native -o out sum.ant {flags}")).success();
        assert!(line.starts_with("compiled 1 object(s) to out (") && line.trim_end().ends_with(expected), "{line}");
    }
    let line = folder.larva("native --debug --exe --emit asm -o sum sum.ant").success();
    assert_eq!(line, "linked 1 object(s) into sum (cranelift back end, entry sum::$Module.Main)\n");
    assert_eq!(Outcome::of(&mut folder.tool(folder.path("sum"), "3 1")).success(), "3\n");
}

#[test]
fn native_refuses_bad_usage() {
    let folder = with_hello();
    for (line, saying) in [
        ("hello.ant", "-o"),
        ("-o a.o", "FILES"),
        ("-o a.o --library --exe hello.ant", "--exe"),
        ("-o a.o --library --emit exe hello.ant", "not an executable"),
        ("-o a.o --backend x64 --emit ll hello.ant", "give only one"),
        ("-o a.o --mix 1 hello.ant", "an object file holds only one's code"),
    ] {
        folder.larva(&format!("native {line}")).fails(2, saying);
    }
    assert_eq!(folder.names(), ["hello.ant"]);
}
