//! Projects as a user meets them: `.queen` files, `larva new`, `larva config`, and `build` and `run`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Folder, Outcome};

const TILL_OUTPUT: &str = "money is ready\nledger is ready\n57 4 2\ncredit 2\n57 is too little\n";

/// `Till` depends on `Money` and on `Ledger`, which depends on `Money` too.
fn shop(under: &str) -> Folder {
    let folder = Folder::new();
    for project in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/projects")).unwrap() {
        let project = project.unwrap();
        for file in fs::read_dir(project.path()).unwrap().map(Result::unwrap) {
            let path = Path::new(under).join(project.file_name()).join(file.file_name());
            folder.write(path, fs::read(file.path()).unwrap());
        }
    }
    folder
}

fn queen(chunks: &str) -> String {
    format!("queen 1.0;\nchunk PROJ: name: App\n{chunks}\n")
}

fn printing(text: &str) -> String {
    format!("import System;\ninto namespace A {{ Main() {{ Console.WriteLine({text}); }} }}\n")
}

fn calling_twice(library: &str) -> String {
    printing("twice(21)").replace("Main()", &format!("[Import(\"{library}\")] twice(i32 n) : i32; Main()"))
}

/// The project `App`, which prints `hi`. Its other chunks start on line 3.
fn app(chunks: &str) -> Folder {
    let folder = Folder::new();
    folder.write("App.queen", queen(chunks));
    folder.write("Main.ant", printing("\"hi\""));
    folder
}

fn append(folder: &Folder, name: &str, text: &str) {
    folder.write(name, [&folder.read(name), text.as_bytes()].concat());
}

fn larva_in(folder: &Folder, subfolder: &str, line: &str) -> Outcome {
    Outcome::of(folder.command(line).current_dir(folder.path(subfolder)))
}

/// `(3,14): error QN124` for each line.
fn places_and_codes(outcome: &Outcome) -> Vec<&str> {
    let lines = outcome.stderr.lines();
    lines.map(|line| line.find('(').zip(line.find("QN")).map_or(line, |(start, code)| &line[start..code + 5])).collect()
}

#[test]
fn a_new_program_builds_and_runs() {
    let folder = Folder::new();
    assert!(folder.larva("new").success().contains("Console-App"));
    assert_eq!(
        folder.larva("new console-app 9-lives").success(),
        "9-lives: Console App in Antril (_9_lives.queen, Program.ant)\n  larva build 9-lives/_9_lives.queen\n"
    );
    assert_eq!(
        folder.larva("build 9-lives/_9_lives.queen --debug").success(),
        "9-lives/bin/_9_lives (cranelift back end, entry _9_lives::_9_lives.$Module.Main)\n"
    );
    assert_eq!(folder.execute("9-lives/bin/_9_lives").success(), "Hello from Larva!\n");
    for name in ["class", "Console", "System", "'é è'"] {
        folder.larva(&format!("new Console-App {name}")).success();
        assert_eq!(folder.larva(&format!("run --debug {name}")).success(), "Hello from Larva!\n");
    }
}

#[test]
fn a_new_library_serves_a_program_and_cannot_be_run() {
    let folder = app("chunk DEPS: proj: lib");
    folder.larva("new Library Words -o lib").success();
    folder.write("Main.ant", printing("Words.Greeter.Greet(\"you\")"));
    assert_eq!(folder.larva("run --debug").success(), "Hello, you!\n");
    assert!(folder.larva("build lib --check").success().starts_with("no errors (1 file; "));
    folder.larva("run lib").fails(1, "a library cannot be run");
    assert_eq!(folder.larva("build lib --debug").success(), "lib/bin/Words.so (cranelift back end, exports nothing)\n");
}

#[test]
fn new_replaces_nothing_unless_forced() {
    let folder = Folder::new();
    folder.write("Program.ant", "mine");
    folder.larva("new Console-App App -o .").fails(1, "--force");
    folder.larva("new Spreadsheet App").fails(1, "no template `Spreadsheet`");
    assert_eq!((folder.names(), folder.read("Program.ant")), (vec!["Program.ant".to_owned()], b"mine".to_vec()));
    folder.larva("config optimization 1").success();
    folder.larva("new Console-App App -o . --force").success();
    assert!(String::from_utf8(folder.read("App.queen")).unwrap().contains("    optimization: 1,\n"));
}

#[test]
fn dependencies_work_in_every_tier() {
    let folder = shop("a b/é");
    let builds = [
        "--debug",
        #[cfg(feature = "llvm")]
        "-O0",
        #[cfg(feature = "llvm")]
        "-O3",
        #[cfg(feature = "llvm")]
        "--mix 1",
    ];
    for flags in builds {
        let line = folder.larva(&format!("build 'a b/é/Till' {flags}")).success();
        assert!(line.starts_with("a b/é/Till/bin/Till (") && line.ends_with(" Till::Shop.$Module.Main)\n"), "{line}");
        assert_eq!(folder.execute_also_stressed("a b/é/Till/bin/Till").success(), TILL_OUTPUT);
    }
}

#[test]
fn each_project_gets_an_lvo_file_and_together_they_are_the_program() {
    let folder = shop("");
    assert_eq!(
        folder.larva("build Till --emit lvo").success(),
        "Till/bin/Money.lvo (Larva IR)\nTill/bin/Ledger.lvo (Larva IR)\nTill/bin/Till.lvo (Larva IR)\n"
    );
    folder.larva("build Till --emit lvo -o -").fails(2, "one file for each project");
    folder.larva("build Till --emit lvo -o Money.lvo").fails(1, "Money.lvo");
    folder.larva("build Till --emit lvo -o ir/").success();
    folder.larva("build Money --emit lvo").success();
    assert_eq!(folder.read("ir/Money.lvo"), folder.read("Money/bin/Money.lvo"));
    for project in ["Till", "Ledger", "Money"] {
        fs::remove_dir_all(folder.path(project)).unwrap();
    }
    let builds = [
        "--debug",
        #[cfg(feature = "llvm")]
        "-O3",
    ];
    for flags in builds {
        folder.larva(&format!("build ir/Till.lvo ir/Ledger.lvo ir/Money.lvo -o till {flags}")).success();
        assert_eq!(folder.execute_also_stressed("till").success(), TILL_OUTPUT);
    }
    folder.write("App.queen", queen("chunk DEPS: larvaobj: ir/*.lvo, larvaobj: ir/Money.lvo"));
    assert_eq!(folder.larva("run --debug").success(), TILL_OUTPUT);
}

#[test]
fn a_program_calls_into_a_larvaobj() {
    let folder = app("chunk DEPS: larvaobj: twice.lvo");
    folder.write("obj/twice.ant", "[Export] twice(i32 n) : i32 => 2 * n;");
    folder.larva("build obj/twice.ant --emit lvo").success();
    folder.write("Main.ant", calling_twice(""));
    assert_eq!(folder.larva("run --debug").success(), "42\n");
    folder.write("twice.lvo", "cut");
    folder.larva("run --debug").fails(1, "twice.lvo: ");
}

#[cfg(feature = "llvm")]
#[test]
fn dependencies_can_be_optimized_under_debug_code() {
    let folder = shop("");
    append(&folder, "Till/Till.queen", "chunk BUILD: optimization.dependencies: 3");
    let tiers = |flags: &str| folder.larva(&format!("build Till {flags}")).success();
    assert!(tiers("-O1").contains("(llvm back end, O1,"));
    assert!(tiers("--debug -O1").contains("(cranelift and llvm back ends, O1,"));
    assert!(tiers("--debug").contains("(cranelift and llvm back ends, O3,"));
    assert_eq!(folder.execute_also_stressed("Till/bin/Till").success(), TILL_OUTPUT);

    // Cranelift's listing comes first, and LLVM's begins with a `.file` directive.
    let listing = folder.larva("build Till --debug --emit asm -o -").success();
    let (debug, optimized) = listing.split_once("\t.file").unwrap();
    let defines = |code: &str, name: &str| {
        code.lines().any(|line| line.ends_with(':') && line.contains(name) && !line.contains(".origin."))
    };
    for (name, is_own) in [("Shop.$Module.Main", true), ("Card.Fee", true), ("Account.Pay", false), ("Swapped", false)]
    {
        assert_eq!((defines(debug, name), defines(optimized, name)), (is_own, !is_own), "{name}");
    }
    assert!(folder.larva("build Till --debug --emit obj").stderr.contains("has no effect"));
}

#[cfg(feature = "llvm")]
#[test]
fn flags_come_before_the_project_and_the_project_before_the_configuration() {
    let folder = app("");
    let back_end = |line: &str| {
        let summary = folder.larva(&format!("{line} --emit low")).success();
        summary[summary.find('(').unwrap() + 1..summary.find(", entry").unwrap()].to_owned()
    };
    assert_eq!(back_end("build"), "llvm back end, O3");
    folder.larva("config optimization 1").success();
    assert_eq!([back_end("build"), back_end("build Main.ant")], ["llvm back end, O1"; 2]);
    folder.write("App.queen", queen("chunk BUILD: optimization: 2"));
    assert_eq!([back_end("build"), back_end("build -O0")], ["llvm back end, O2", "llvm back end, O0"]);
    assert_eq!(back_end("build --debug"), "cranelift back end");
    folder.larva("config backend x64").success();
    assert_eq!([back_end("build"), back_end("build --backend llvm")], ["cranelift back end", "llvm back end, O2"]);
    assert_eq!(back_end("build -O1"), "llvm back end, O1");
    folder.write("App.queen", queen("chunk BUILD: backend: llvm, cpu: z80, target: wasm"));
    folder.larva("build --target native").fails(1, "App.queen: unknown processor `z80`");
    assert_eq!(back_end("build --target native --cpu generic"), "llvm back end, O1");
}

#[test]
fn the_output_has_its_documented_place() {
    let folder = app("chunk BUILD: backend: cranelift, output: dist/tool");
    folder.write("deep/er/note", "");
    let line = |path: &str, module: &str| format!("{path} (cranelift back end, entry {module}::A.$Module.Main)\n");
    assert_eq!(larva_in(&folder, "deep/er", "build").success(), line("../../dist/tool", "tool"));
    assert_eq!(folder.execute("dist/tool").success(), "hi\n");
    assert_eq!(folder.larva("build -o other").success(), line("other", "other"));
    assert_eq!(folder.names(), ["App.queen", "Main.ant", "deep", "dist", "other"]);
    folder.larva("build -o App.queen").fails(1, "would overwrite an input");

    folder.write("deep/.git/HEAD", "");
    larva_in(&folder, "deep/er", "build").fails(1, "there is no project");
    folder.write("Second.queen", queen(""));
    folder.larva("build").fails(1, "several projects");
}

#[test]
fn run_builds_only_when_something_changed() {
    let folder = shop("");
    append(&folder, "Till/Till.queen", "chunk BUILD: backend: cranelift");
    let builds = |subfolder: &str, flags: &str| {
        let outcome = larva_in(&folder, subfolder, &format!("run {flags}"));
        let has_built = outcome.stderr.contains("back end");
        assert_eq!(outcome.success(), TILL_OUTPUT);
        has_built
    };
    folder.larva("build Till").success();
    assert!(!builds("Till", "") && !builds("", "Till -- a b"));
    assert!(builds("Till", "--rebuild"));
    assert!(builds("Till", "--no-bce") && builds("Till", "") && !builds("Till", ""));

    let source = folder.path("Money/Money.ant");
    let age = source.metadata().unwrap().modified().unwrap();
    append(&folder, "Money/Money.ant", "// an edit that keeps the file's age\n");
    fs::File::open(source).unwrap().set_modified(age).unwrap();
    assert!(builds("Till", ""));
    for (file, text) in [("Ledger/New.ant", ""), ("defaults.json", r#"{"cpu": "native"}"#), ("Till/bin/Till", "cut")] {
        folder.write(file, text);
        assert!(builds("Till", ""), "{file}");
    }
}

#[test]
fn run_passes_on_words_and_the_exit_code() {
    let folder = app("chunk BUILD: backend: cranelift, output: app");
    let main = "Main(str[] words) : i32 { Console.WriteLine(words[1]); return 7; }";
    folder.write("Main.ant", format!("import System; into namespace A {{ {main} }}"));
    folder.write("app.build", "mine");
    let outcome = folder.larva("run -- -o 'a b'");
    assert_eq!(folder.read("app.build"), b"mine");
    assert_eq!((outcome.code, &*outcome.stdout), (Some(7), "a b\n"));
    folder.write("Main.ant", "broken");
    folder.larva("run").fails(1, "Main.ant(1,7): error AN");
}

#[test]
fn sources_are_scanned_excluded_and_included() {
    let folder = Folder::new();
    folder
        .write("p/App.queen", queen("chunk BUILD: ignore: [OLD]\nchunk SOURCES: exclude: **/*.bak.ant, include: ../c"));
    folder.write("p/src/Main.ant", printing("Common.Word()"));
    folder.write("c/Word.ant", "into namespace Common { Word() : str => \"shared\"; }");
    for skipped in
        ["p/old/a.ant", "p/src/a.bak.ant", "p/bin/a.ant", "p/.cache/a.ant", "p/inner/a.ant", "p/inner/a.queen"]
    {
        folder.write(skipped, "not a program");
    }
    assert_eq!(folder.larva("run p --debug").success(), "shared\n");
    folder.write("p/App.queen", queen("chunk SOURCES: scan: false"));
    folder.larva("build p").fails(1, "has no source files");
    assert_eq!(folder.larva("run p p/src/Main.ant c/Word.ant --debug").success(), "shared\n");
}

#[test]
fn files_and_libraries_go_beside_the_output() {
    let folder =
        app("chunk BUILD: backend: cranelift\nchunk DEPS: lib: c/libtwice.so\nchunk FILES: copy: **/*.txt, into: to");
    folder.write("c/twice.c", "int twice(int n) { return 2 * n; }");
    Outcome::of(&mut folder.tool("cc", "-shared -fPIC c/twice.c -o c/libtwice.so")).success();
    folder.write("Main.ant", calling_twice("libtwice.so"));
    for text in ["first", "and second"] {
        folder.write("data/a.txt", text);
        assert_eq!(folder.larva("run").success(), "42\n");
        assert_eq!(folder.read("bin/to/data/a.txt"), text.as_bytes());
    }
    assert!(!folder.path("bin/to/bin").exists());

    for copied in ["c/libtwice.so", "data/a.txt"] {
        let before = folder.read(copied);
        folder.write("App.queen", queen("chunk DEPS: lib: c/libtwice.so\nchunk FILES: copy: data"));
        folder.larva(&format!("build -o {copied}")).fails(1, "would overwrite an input");
        assert_eq!(folder.read(copied), before);
    }

    folder.write("App.queen", queen("chunk BUILD: output: app\nchunk FILES: copy: Main.ant, into: c"));
    folder.write("c/Main.ant", "// mine");
    folder.larva("build").fails(1, "would replace an input");
    assert_eq!(folder.read("c/Main.ant"), b"// mine");
}

#[test]
fn unsafe_code_is_denied_only_in_the_projects_own_sources() {
    let folder = shop("");
    append(&folder, "Till/Till.queen", "chunk BUILD: unsafe: deny");
    let risky = "into namespace Risky { F() { unsafe { } } }";
    folder.write("Money/Risky.ant", risky);
    folder.larva("build Till --check").success();
    folder.write("Till/Risky.ant", risky.replace('F', "G"));
    folder.larva("build Till --check").fails(1, "Till/Risky.ant(1,30): error AN0090");
}

#[test]
fn each_fault_has_its_code_and_place() {
    let folder = app("");
    folder.write("exe/project.queen", "queen 1.0; chunk PROJ:");
    folder.write("loop/Loop.queen", "queen 1.0; chunk PROJ: name: Loop, type: library\nchunk DEPS: proj: .");
    folder.write("twin/Twin.queen", "queen 1.0; chunk PROJ: name: App, type: library");
    folder.write("latin/Latin.queen", b"queen 1.0; // \xe9");
    folder.write("a.dll", "");
    let whole_files = [
        ("chunk PROJ: name: App", "(1,1): error QN001"),
        ("queen one;\nchunk PROJ: name: App", "(1,7): error QN002"),
        ("queen 2.0;\nwhatever comes next", "(1,7): error QN003"),
        ("queen 1.0\nchunk PROJ: name: App", "(1,10): error QN004"),
        ("queen 1.0;\nname: App", "(2,1): error QN005"),
        ("queen 1.0;", "(1,1): error QN120"),
        ("queen 1.0; chunk PROJ: type: exe", "(1,18): error QN122"),
        ("queen 1.0; chunk PROJ: name: ../App", "(1,30): error QN124"),
        ("queen 1.0; chunk PROJ: name: My::App", "(1,30): error QN124"),
    ];
    let chunks = [
        ("chunk :", "(3,7): error QN006"),
        ("chunk BUILD", "(3,12): error QN007"),
        ("chunk PROJ:", "(3,7): error QN008"),
        (": x", "(3,1): error QN009"),
        ("author me", "(3,7): error QN010"),
        ("name: Again", "(3,1): error QN011"),
        ("author: [a, b", "(3,9): error QN012"),
        ("author: ['a' 'b']", "(3,14): error QN013"),
        ("author: 'a", "(3,9): error QN014"),
        ("author: $[a", "(3,9): error QN015"),
        ("author:", "(3,8): error QN016"),
        (&format!("author: {}{}", "[".repeat(33), "]".repeat(33)), "(3,41): error QN017"),
        ("/* open", "(3,1): error QN018"),
        ("chunk DEPS: proj: loop", "(2,19): error QN100"),
        ("chunk DEPS: proj: latin", "(1,1): error QN101"),
        ("chunk DEPS: proj: none", "(3,19): error QN102"),
        ("chunk DEPS: local: exe", "(3,20): error QN103"),
        ("chunk DEPS: package: Json", "(3,22): error QN104"),
        ("chunk DEPS: package: A/Json@^1.2", "(3,22): warning QN105"),
        ("chunk DEPS: lib: none.so", "(3,18): error QN106"),
        ("chunk DEPS: larvaobj: Main.ant", "(3,23): error QN107"),
        ("chunk DEPS: assembly: none.dll", "(3,23): error QN108"),
        ("author: $[1 + 1]", "(3,9): error QN110"),
        ("chunk BUILD: optimisation: 1", "(3,14): warning QN121"),
        ("chunk BUILD: optimization: 4", "(3,28): error QN124"),
        ("chunk DEPS: proj: twin", "(1,30): error QN124"),
        ("chunk BUILD: reflection: full", "(3,26): warning QN126"),
        ("chunk HIVE: license: MIT", "(3,13): warning QN126"),
        ("chunk FILES: copy: *.png", "(3,20): warning QN130"),
        ("chunk FILES: into: ../up", "(3,20): error QN131"),
        ("chunk Build:\nchunk EDITOR: tabs: 4", "(3,7): warning QN141"),
        ("chunk BUILD: gc: custom, gc.collector: Own", "(3,18): error QN900"),
        ("chunk DEPS: assembly: a.dll", "(3,23): error QN900"),
    ];
    let check = |text: &str| {
        folder.write("App.queen", text);
        folder.larva("build --check")
    };
    let texts = whole_files.map(|(text, found)| (text.to_owned(), found)).into_iter();
    for (text, found) in texts.chain(chunks.map(|(chunks, found)| (queen(chunks), found))) {
        let outcome = check(&text);
        let code = i32::from(found.contains("error"));
        assert_eq!((outcome.code, places_and_codes(&outcome)), (Some(code), vec![found]), "{text}");
    }
    for (chunks, found) in [
        ("chunk BUILD: gc: custom", "(3,18): error QN125"),
        ("chunk RESOURCES: embed: none", "(3,25): error QN130"),
        ("chunk RESOURCES: all: */*.queen", "(3,23): error QN132"),
        ("chunk RESOURCES: embed: a.dll, a.dll: Main.ant", "(3,39): error QN133"),
    ] {
        let outcome = check(&queen(chunks));
        assert!(outcome.code == Some(1) && places_and_codes(&outcome).contains(&found), "{outcome:?}");
    }
    assert_eq!(
        check(&queen("chunk BUILD: optimisation: 1, generics: shared")).stderr,
        "App.queen(3,14): warning QN121: `optimisation` is no key of BUILD, and has no effect: \
         did you mean `optimization`?\n\
         App.queen(3,41): warning QN126: `generics: shared` has no effect: \
         generics are always specialized, so use `specialize`\n"
    );
}

#[test]
fn files_saved_on_windows_mean_the_same() {
    let folder = shop("");
    let on_windows = |text: &str| format!("\u{feff}{}", text.replace("    ", "\t").replace('\n', "\r\n").trim_end());
    let project = String::from_utf8(folder.read("Till/Till.queen")).unwrap();
    folder.write("Till/Till.queen", on_windows(&project.replace('/', "\\")));
    folder.write("defaults.json", on_windows("{\n    \"backend\": \"cranelift\"\n}"));
    let outcome = folder.larva("run Till");
    assert_eq!(outcome.stderr, "Till/bin/Till (cranelift back end, entry Till::Shop.$Module.Main)\n");
    assert_eq!(outcome.success(), TILL_OUTPUT);
}

#[test]
fn settings_are_listed_saved_and_removed() {
    let folder = Folder::new();
    folder.write("defaults.json", r#"{"editor": {"tabs": 4}}"#);
    for (line, printed) in [
        ("optimization", "-"),
        ("optimization 1", "optimization: 1"),
        ("optimization", "1"),
        ("--unset optimization", "optimization: -"),
        ("--unset borrowcheck", "borrowcheck: off   (built in)"),
        ("languages.trust QQ==", "languages.trust: QQ=="),
        ("languages.trust Qg==", "languages.trust: QQ==,Qg=="),
        ("cpu native", "cpu: native"),
    ] {
        assert_eq!(folder.larva(&format!("config {line}")).success(), format!("{printed}\n"));
    }
    folder.larva("config optimization 9").fails(1, "is one of 0, 1, 2, 3");
    folder.larva("config colour red").fails(1, "no setting `colour`");
    assert!(folder.larva("config").stderr.contains("warning: `editor` is no setting"));
    let listing = folder.larva("config").success();
    let start = format!("# {}\ngc: -   (the language's / larva's own)\n", folder.path("defaults.json").display());
    assert!(listing.starts_with(&start) && listing.contains("\ncpu: native\n"), "{listing}");
    let saved: serde_json::Value = serde_json::from_slice(&folder.read("defaults.json")).unwrap();
    assert_eq!(saved, serde_json::json!({"editor": {"tabs": 4}, "cpu": "native", "languages.trust": "QQ==,Qg=="}));

    let mut at_home = folder.command("config cpu native");
    Outcome::of(at_home.env_remove("LARVA_CONFIG").env_remove("XDG_CONFIG_HOME").env("HOME", folder.path("")))
        .success();
    Outcome::of(at_home.env("XDG_CONFIG_HOME", folder.path("xdg"))).success();
    for file in [".config/larva/defaults.json", "xdg/larva/defaults.json"] {
        assert_eq!(folder.read(file), b"{\n  \"cpu\": \"native\"\n}\n");
    }
}

#[test]
fn a_damaged_or_newer_configuration_is_reported_and_kept() {
    let folder = app("");
    for (text, saying) in [
        ("{\n\"cpu\": \"native\"", "line 2 column 15"),
        ("[]", "damaged"),
        (r#"{"optimization": 1}"#, "must be a string"),
        (r#"{"optimization": "fast"}"#, "is one of"),
        (r#"{"format": "2"}"#, "reads only format"),
    ] {
        folder.write("defaults.json", text);
        for line in ["config", "config cpu generic", "config --unset cpu", "build --check", "new Library L"] {
            let outcome = folder.larva(line);
            outcome.fails(1, saying);
            outcome.fails(1, "defaults.json: ");
            assert_eq!(folder.read("defaults.json"), text.as_bytes());
        }
    }
}

#[test]
fn settings_that_are_changed_at_once_all_last() {
    let folder = Folder::new();
    let settings = ["gc tracing", "backend llvm", "optimization 1", "cpu native", "unsafe deny"];
    let start = |setting| folder.command(&format!("config {setting}")).stdout(std::process::Stdio::null()).spawn();
    assert!(settings.map(start).into_iter().all(|child| child.unwrap().wait().unwrap().success()));
    let listing = folder.larva("config").success();
    assert!(settings.iter().all(|setting| listing.contains(&setting.replace(' ', ": "))), "{listing}");
}

#[cfg(feature = "llvm")]
#[test]
fn the_release_archive_works_and_has_its_licences() {
    let folder = Folder::new();
    folder.write("terms", "LLVM's terms");
    let mut package = folder.tool(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/package"), "--llvm-licence terms");
    let archive = Outcome::of(package.args(["--output", ".", "--binary", env!("CARGO_BIN_EXE_larva")])).success();
    Outcome::of(folder.tool("tar", "--strip-components=1 -xf").arg(archive.trim_end())).success();
    let unpacked = |line| Outcome::of(folder.tool(folder.path("larva"), line).env_clear().env("HOME", folder.path("")));
    unpacked("new Console-App Hello").success();
    assert_eq!(["run Hello --debug", "run Hello -O3"].map(|line| unpacked(line).success()), ["Hello from Larva!\n"; 2]);

    let text = |name| String::from_utf8(folder.read(name)).unwrap();
    assert!(["glibc 2.", "Scrt1.o", "libc6-dev"].iter().all(|need| text("REQUIREMENTS.md").contains(need)));
    assert_eq!(text("licenses/llvm/COPYRIGHT"), "LLVM's terms");
    let index = text("licenses/README.md");
    for name in ["cranelift-codegen", "libwild", "libm"] {
        let row = index.lines().find(|row| row.starts_with(&format!("| {name} "))).unwrap();
        let place = row.split(['[', ']']).nth(1).unwrap();
        assert_ne!(fs::read_dir(folder.path("licenses").join(place)).unwrap().count(), 0, "{name}");
    }
}

/// `cargo install --git URL` refuses to choose among several.
#[test]
fn only_one_package_has_a_binary() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    let metadata: serde_json::Value = serde_json::from_str(&Outcome::of(&mut cargo).success()).unwrap();
    let targets = metadata["packages"].as_array().unwrap().iter().flat_map(|it| it["targets"].as_array().unwrap());
    let binaries: Vec<_> = targets.filter(|target| target["kind"][0] == "bin").map(|target| &target["name"]).collect();
    assert_eq!(binaries, ["larva"]);
}
