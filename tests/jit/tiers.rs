//! The move from Cranelift's code to LLVM's.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use super::command::{compiled, folder_with};
use crate::support::{Folder, Outcome, STRESS};

/// Four threads and `Main` itself each stay in one loop until there is a file called `stop`, and check all that they compute.
const ENDLESS: &str = r#"
base class Shape { public Sides() : i64; }
final class Triangle : Shape { public override Sides() : i64 => 3; }
final class Square : Shape { public override Sides() : i64 => 4; }
Step(i64 n) : Shape => n % 2 == 0 ? new Triangle() : new Square();
Work() {
    i64 sum = 0, n = 0;
    loop (n % 100000 != 0 || n == 0 || !File.Exists("stop")) sum += Step(n++).Sides();
    if (sum != n / 2 * 7) throw new Exception($"{sum} after {n}");
}
Main() {
    List<Thread> threads = new List<Thread>();
    loop (i32 i = 0..4) { threads.Add(new Thread(() => Work())); threads[i].Start(); }
    i64 sum = 0, n = 0;
    loop (n % 100000 != 0 || n == 0 || !File.Exists("stop")) sum += Step(n++).Sides();
    loop (Thread thread in threads) thread.Join();
    Console.WriteLine(sum == n / 2 * 7);
}"#;

fn logged(folder: &Folder, flags: &str) -> std::process::Command {
    let mut larva = folder.command(&format!("run {flags} p.ant"));
    larva.env("LARVA_TIMINGS", "1").env("LARVA_VERIFY", "1").env("LARVA_CACHE", "cache");
    larva
}

#[test]
fn running_loops_of_every_thread_move_to_optimized_code_and_a_second_run_starts_with_it() {
    let folder = folder_with(ENDLESS);
    let mut larva = logged(&folder, "");
    let mut child = larva.env("LARVA_PERF_MAP", "1").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let map = format!("/tmp/perf-{}.map", child.id());
    let has_loop_of = |name: &str| {
        let text = fs::read_to_string(&map).unwrap_or_default();
        text.lines().any(|line| line.contains(name) && line.contains(".loop") && line.ends_with(" [llvm]"))
    };
    let is_kept = || fs::read_dir(folder.path("cache")).is_ok_and(|entries| entries.count() >= 3);
    // The bound is only there to end a test that would hang.
    let has_moved = (0..30_000).take_while(|_| child.try_wait().unwrap().is_none()).any(|_| {
        thread::sleep(Duration::from_millis(10));
        has_loop_of(".Main#") && has_loop_of(".Work#") && is_kept()
    });
    folder.write("stop", "");
    let output = child.wait_with_output().unwrap();
    fs::remove_file(map).unwrap();
    assert!(has_moved && output.stdout == b"true\n", "{output:?}");

    let second = Outcome::of(&mut logged(&folder, ""));
    assert!(!compiled(&second, "llvm, from the cache").is_empty(), "{second:?}");
    assert_eq!(second.success(), "true\n");
}

const SUM: &str = "Twice(i64 n) : i64 => 2 * n;
Main() { i64 sum = 0; loop (i32 i = 0..100) { sum += Twice(i); if (i == 90) Console.WriteLine(sum); } }";

#[test]
fn the_cache_serves_only_the_same_program_and_survives_damage() {
    let folder = folder_with(SUM);
    let run = |flags: &str, expected: &str| {
        let outcome = Outcome::of(logged(&folder, flags).env("LARVA_JIT_THRESHOLD", "10"));
        assert_eq!((outcome.code, &*outcome.stdout), (Some(0), expected), "{outcome:?}");
        [compiled(&outcome, "llvm"), compiled(&outcome, "llvm, from the cache")]
    };
    let (all, none) = (vec!["Twice".to_owned(), "loop 1 of Main".into()], Vec::<String>::new());
    assert_eq!(run("", "8190\n"), [all.clone(), none.clone()]);
    assert_eq!(run("", "8190\n"), [none.clone(), all.clone()]);
    assert_eq!(run("--no-tiering", "8190\n"), [none.clone(), none.clone()]);
    assert_eq!(run("--no-cache", "8190\n"), [all.clone(), none.clone()]);
    fs::read_dir(folder.path("cache")).unwrap().for_each(|entry| fs::write(entry.unwrap().path(), [7; 99]).unwrap());
    assert_eq!(run("", "8190\n"), [all.clone(), none.clone()]);
    folder.write("p.ant", String::from_utf8(folder.read("p.ant")).unwrap().replace("2 * n", "3 * n"));
    assert_eq!(run("", "12285\n"), [all, none]);
}

#[test]
fn gdb_names_the_frames_of_both_tiers() {
    let folder = folder_with(&SUM.replace("Console.WriteLine(sum)", "Thread.Sleep(1)"));
    let line = format!(
        "-nx -batch -ex 'set breakpoint pending on' -ex 'break nanosleep' -ex run -ex bt --args '{}' run --no-speculation p.ant",
        env!("CARGO_BIN_EXE_larva")
    );
    let shown = Outcome::of(folder.tool("gdb", &line).env("LARVA_JIT_THRESHOLD", "10")).stdout;
    let frames: Vec<_> =
        shown.lines().filter(|line| line.starts_with('#') && line.contains("p::$Module.Main")).collect();
    assert!(
        matches!(frames[..], [inner, outer] if inner.contains(".loop1 [llvm]") && outer.contains("[cranelift]")),
        "{shown}"
    );
}

#[test]
fn the_classes_that_were_seen_are_called_directly() {
    let classes: String = (0..40)
        .map(|n| format!("final class C{n} : Kind {{ public override Number() : i64 => 7000{n}; }}\n"))
        .collect();
    let all: Vec<_> = (0..40).map(|n| format!("new C{n}()")).collect();
    let folder = folder_with(&format!(
        "base class Kind {{ public Number() : i64; }} {classes}
        Main() {{
            Kind[] all = [{}];
            i64 sum = 0;
            loop (i32 i = 0..140) sum += all[i < 100 ? 23 : i - 100].Number() % 7;
            Console.WriteLine(sum);
        }}",
        all.join(", ")
    ));
    let expected = folder.larva("run --debug p.ant").success();
    let mut larva = folder.command("run p.ant");
    larva.env("LARVA_JIT_THRESHOLD", "90").env("LARVA_LLVM_ARGS", "-print-before=x86-isel").envs(STRESS);
    let outcome = Outcome::of(&mut larva);
    let optimized = outcome.stderr.rsplit("\ndefine ").next().unwrap();
    assert!(optimized.contains("C23.Number") && !optimized.contains("C22.Number"), "{outcome:?}");
    assert_eq!(outcome.success(), expected);
}
