//! What only one target has. The program suite, the signatures and the campaign run on each of them too.
#![cfg(feature = "llvm")]

mod macos;
mod web;
mod windows;

use larva_campaign::machine::Machine;

use crate::support::{Folder, Outcome};

const HELLO: &str = "import System; Main(str[] words) { Console.WriteLine($\"héllo {words.Length}\"); }";

fn folder_with(source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("app.ant", source);
    folder
}

fn run(folder: &Folder, machine: Machine, words: &[&str]) -> Outcome {
    Outcome::of_emulated(machine.command(&folder.path("app")).args(words).current_dir(folder.path("")))
}

#[test]
fn words_and_exit_codes_come_through() {
    let source =
        "import System; Main(str[] words) : i32 { loop (str word in words) Console.WriteLine(word); return 7; }";
    for machine in Machine::OTHERS {
        let folder = folder_with(source);
        folder.larva(&format!("build -O1 --target {} app.ant", machine.target())).success();
        let outcome = run(&folder, machine, &["a b", "", "\"é\\", "--x"]);
        assert_eq!((outcome.code, &*outcome.stdout), (Some(7), "a b\n\n\"é\\\n--x\n"), "{machine:?}");
    }
}

#[test]
fn objects_of_both_tiers_link_for_their_target_alone() {
    for machine in [Machine::LinuxArm64, Machine::WindowsX64] {
        let (folder, target) = (Folder::new(), machine.target());
        folder.write(
            "lib.lir",
            "module lib\nexport fn twice(_1: i64) -> i64 { bb0: { _0 = Add(copy _1, copy _1); return; } }",
        );
        let main = "export fn main() -> i64 { bb0: { _0 = twice(const 21_i64) -> bb1; } bb1: { return; } }";
        folder.write("app.lir", format!("module app\nimport fn twice(_1: i64) -> i64 from lib::twice;\n{main}"));
        let native = |flags: &str| folder.larva(&format!("native --library {flags}")).success();
        native(&format!("--target {target} --debug app.lir -o app.o"));
        native(&format!("--target {target} --exceptions flag lib.lir -o lib.o"));
        folder.larva(&format!("link app.o lib.o -o {}", machine.output("app".as_ref()).display())).success();
        assert_eq!(run(&folder, machine, &[]).success(), "42\n");

        native("lib.lir -o own.o");
        folder
            .larva("link app.o own.o -o x")
            .fails(1, &format!("own.o: it was compiled for linux-x64, and this link is for {target}"));
        if machine == Machine::WindowsX64 {
            native("--target windows-x64 lib.lir -o seh.o");
            folder.larva("link app.o seh.o -o x").fails(1, "seh.o passes exceptions by SEH and app.o by a flag");
        }
    }
}

#[test]
fn a_missing_piece_gets_one_line_with_its_remedy() {
    let folder = folder_with(HELLO);
    let without =
        |variable, value| Outcome::of(folder.command("build --target macos-x64 app.ant").env(variable, value));
    let no_runtime = without("LARVA_RUNTIMES", "pieces");
    folder.write("pieces/macos-x64.a", "!<arch>\n");
    for (outcome, saying) in [
        (no_runtime, "is missing: build it with `scripts/runtime macos-x64`"),
        (without("LARVA_RUNTIMES", "pieces"), "this is not the runtime of this larva"),
        (without("PATH", "pieces"), "without lld 22: install it"),
    ] {
        outcome.fails(1, saying);
        assert_eq!(outcome.stderr.lines().count(), 1);
    }
    assert_eq!(folder.names(), ["app.ant", "pieces"]);
}

#[test]
fn what_a_target_cannot_do_is_refused() {
    let folder = folder_with(HELLO);
    for (line, saying) in [
        ("build --target wasm --debug", "Cranelift makes no WebAssembly"),
        ("build --target wasm --dll", "only as a whole program"),
        ("build --target wasm -g", "`-g` is not supported yet"),
        ("build --exceptions seh", "is for Windows"),
        ("build --target windows-x64 --mix 1 --exceptions seh", "needs all code to go through LLVM"),
        ("run --target macos-arm64", "use `larva build`"),
        ("run --jit --target linux-arm64", "only code for this machine"),
    ] {
        folder.larva(&format!("{line} app.ant")).fails(2, saying);
    }
}

#[test]
fn on_arm_an_object_is_whole_before_another_thread_can_see_it() {
    let work = "class Cell { public i64 Number = 5; } static class Shared { public Cell? Last; }";
    let ordering = |start: &str, flags: &str| {
        let main = format!("Main(str[] words) {{ {start} loop (i32 i = 0..words.Length) Shared.Last = new Cell(); }}");
        let folder = folder_with(&format!("import System; {work} {main}"));
        let listing = folder.larva(&format!("build --target linux-arm64 {flags} --emit asm -o - app.ant")).success();
        ["dmb", "stlr"].map(|instruction| listing.contains(instruction))
    };
    let start = "new System.Threading.Thread(() => Console.WriteLine(Shared.Last?.Number ?? 0)).Start();";
    for flags in ["--debug", "-O3"] {
        assert_eq!((ordering(start, flags), ordering("", flags)), ([true; 2], [false; 2]), "{flags}");
    }
}
