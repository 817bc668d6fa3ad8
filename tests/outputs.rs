//! An output is the same whoever builds it and wherever, and appears whole or not at all.

use std::fs;
use std::process::Stdio;

use crate::support::{Folder, Outcome};

const TIERS: &[&str] = if cfg!(feature = "llvm") { &["--debug", "-O1", "--mix 3 -O0 -g"] } else { &["--debug"] };

/// Large enough for every parallel stage to split its work.
fn program(result: usize) -> String {
    let class = |k| format!("class C{k} : B {{ public override F() : i32 => \"{k}\".Length > 9 ? 0 : {result}; }}\n");
    let classes: String = (0..70).map(class).collect();
    let objects: Vec<_> = (0..70).map(|k| format!("new C{k}()")).collect();
    let main = format!("Main(i32 k) : i32 {{ B[] all = [{}]; return all[k].F(); }}", objects.join(", "));
    format!("base class B {{ public virtual F() : i32 => 0; }}\n{classes}{main}")
}

fn result_of(folder: &Folder) -> String {
    Outcome::of(&mut folder.tool(folder.path("a"), "5")).success()
}

fn with_old_output() -> Folder {
    let folder = Folder::new();
    folder.write("a.ant", program(1));
    folder.larva("build --debug a.ant").success();
    folder.write("a.ant", program(2));
    folder
}

#[test]
fn the_same_input_gives_the_same_bytes_on_any_thread_count_and_from_any_folder() {
    for flags in TIERS.iter().chain(&["--emit lvo", "--debug --emit obj"]) {
        let build = |round: usize| {
            let (folder, inner) = (Folder::new(), "a b/é/".repeat(round % 3));
            folder.write(format!("{inner}a.ant"), program(1));
            let mut larva = folder.command(&format!("build {flags} a.ant -o out"));
            Outcome::of(larva.current_dir(folder.path(&inner)).env("RAYON_NUM_THREADS", round.to_string())).success();
            folder.read(&format!("{inner}out"))
        };
        let first = build(1);
        assert!((2..=20).all(|round| build(round) == first), "{flags}");
    }
}

#[test]
fn a_build_that_cannot_write_all_its_output_leaves_the_old_one() {
    let folder = with_old_output();
    let mut capped = folder.tool("prlimit", "--fsize=4096");
    Outcome::of(capped.arg(env!("CARGO_BIN_EXE_larva")).args(["build", "--debug", "a.ant"]))
        .fails(1, "a: cannot write");
    assert_eq!((result_of(&folder), folder.names()), ("1\n".into(), vec!["a".into(), "a.ant".into()]));
    folder.larva("build --debug a.ant -o /dev/full").fails(1, "No space left");
}

#[test]
fn a_build_that_is_killed_leaves_a_whole_output_and_the_next_one_is_right() {
    let folder = with_old_output();
    for delay in (0..).map(|step| std::time::Duration::from_micros(1000 + step * step * 500)) {
        let mut larva = folder.command("build --debug a.ant").stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(delay);
        larva.kill().unwrap();
        let has_finished = larva.wait().unwrap().success();
        let result = result_of(&folder);
        assert!(result == "2\n" || result == "1\n" && !has_finished, "{result}");
        if has_finished {
            break;
        }
    }
}

#[test]
fn builds_that_race_leave_one_whole_output() {
    let folder = with_old_output();
    folder.write("b.ant", program(3));
    let start = |source| folder.command(&format!("build --debug {source} -o a")).stdout(Stdio::null()).spawn().unwrap();
    let racers = ["a.ant", "b.ant", "a.ant", "b.ant", "a.ant", "b.ant"].map(start);
    assert!(racers.into_iter().all(|mut racer| racer.wait().unwrap().success()));
    assert!(["2\n", "3\n"].contains(&&*result_of(&folder)));
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3);
}

#[test]
fn a_program_whose_reader_has_gone_ends_quietly() {
    let folder = Folder::new();
    folder.write("a.ant", "import System; Main() { loop (true) Console.WriteLine(1); }");
    for flags in TIERS {
        folder.larva(&format!("build {flags} a.ant")).success();
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Outcome::of(folder.tool(folder.path("a"), "").stdout(writer)).stderr, "");
    }
}
