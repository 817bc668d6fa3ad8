//! A build as a step of something larger: Ninja, a watcher, a terminal, a viewer of traces.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Stdio;

use super::caching;
use super::shop::Shop;
use crate::support::{Folder, Outcome};

#[test]
fn ninja_builds_again_only_the_modules_that_an_edit_concerns() {
    let (folder, example) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/ninja"));
    Outcome::of(folder.tool("cp", "-r -t .").arg(example.join("."))).success();
    folder.write("tools/.keep", "");
    symlink(env!("CARGO_BIN_EXE_larva"), folder.path("tools/larva")).unwrap();
    let path = format!("{}:{}", folder.path("tools").display(), std::env::var("PATH").unwrap());
    let ninja = || {
        let printed =
            Outcome::of(folder.tool("ninja", "-j1").env("PATH", &path).env("NINJA_STATUS", "step ")).success();
        let mut steps: Vec<_> =
            printed.lines().filter_map(|line| line.strip_prefix("step ")).map(String::from).collect();
        steps.sort();
        steps
    };
    let edit = |file: &str, old: &str, new: &str| {
        // File times have a coarse grain.
        std::thread::sleep(std::time::Duration::from_millis(50));
        folder.write(file, String::from_utf8(folder.read(file)).unwrap().replace(old, new));
    };
    assert_eq!(ninja(), ["compile Money", "compile Stock", "compile Till", "link out/till"]);
    assert_eq!(folder.execute_also_stressed("out/till").success(), "3 apples cost 1.35\n");
    assert!(ninja().is_empty());
    edit("Stock/stock.ant", "45", "50");
    assert_eq!(ninja(), ["compile Stock", "compile Till", "link out/till"]);
    edit("Till/till.ant", "= 3", "= 4");
    assert_eq!(ninja(), ["compile Till", "link out/till"]);
    assert_eq!(folder.execute("out/till").success(), "4 apples cost 2.00\n");
    let here = folder.path("").into_os_string().into_encoded_bytes();
    for output in ["out/till", "out/Till.o"] {
        assert!(!folder.read(output).windows(here.len() - 1).any(|bytes| here.starts_with(bytes)), "{output}");
    }
}

#[test]
fn a_dependency_file_names_every_input() {
    let folder = Folder::new();
    folder.write("my $1 #.ant", "Main() {}");
    folder.write("defaults.json", "{}");
    folder.larva("build --debug 'my $1 #.ant' -o out --depfile out.d").success();
    let text = String::from_utf8(folder.read("out.d")).unwrap();
    assert_eq!(text, format!("out: \\\n  my\\ $$1\\ \\#.ant \\\n  {}\n", folder.path("defaults.json").display()));
    folder.larva("build --debug 'my $1 #.ant' -o out --depfile out").fails(1, "two results");
    folder.larva("build --debug 'my $1 #.ant' --depfile 'my $1 #.ant'").fails(1, "would overwrite an input");
}

#[test]
fn a_trace_has_a_span_for_each_part_within_that_of_all() {
    let folder = Folder::new();
    let files = Shop::default().write(&folder);
    Outcome::of(&mut caching(&folder, &format!("build --debug --timings=trace.json {files}"))).success();
    let trace: serde_json::Value = serde_json::from_slice(&folder.read("trace.json")).unwrap();
    let span = |name: &str| {
        let event = trace["traceEvents"].as_array().unwrap().iter().find(|event| event["name"] == name).unwrap();
        assert_eq!(event["ph"], "X");
        let [start, length] = ["ts", "dur"].map(|key| event[key].as_f64().unwrap());
        start..start + length
    };
    let (all, one) = (span("parts"), span("part d3.ant"));
    assert!(all.start < one.start && one.end < all.end && all.end <= span("link").start);
}

#[test]
fn watch_runs_again_after_each_change_and_outlives_errors() {
    let folder = Folder::new();
    let program = |word: &str| format!("import System; Main() {{ Console.WriteLine({word}); Console.ReadLine(); }}");
    folder.write("a.ant", program("1"));
    let (reader, writer) = std::io::pipe().unwrap();
    let mut larva = folder.tool("timeout", "300");
    larva.args([env!("CARGO_BIN_EXE_larva"), "run", "--watch", "a.ant"]).stdin(Stdio::piped());
    let mut watcher = larva.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    drop(larva);
    let mut lines = BufReader::new(reader).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == "1"));
    folder.write("a.ant", program("missing"));
    assert!(lines.any(|line| line.contains("error AN")));
    folder.write("a.ant", program("2"));
    assert!(lines.any(|line| line == "2"));
    // SAFETY: it is the id of a child that has not been waited for.
    unsafe { libc::kill(watcher.id().cast_signed(), libc::SIGTERM) };
    // The pipe ends only when the program, which still waits for input, has ended with its watcher.
    lines.for_each(drop);
    watcher.wait().unwrap();
}

#[test]
fn a_slow_build_shows_its_progress_only_on_a_terminal() {
    let folder = Folder::new();
    Outcome::of(&mut folder.tool("mkfifo", "slow.ant")).success();
    let build =
        format!("(sleep 2; echo \"Main() {{}}\" >slow.ant) & {} build --debug slow.ant", env!("CARGO_BIN_EXE_larva"));
    let on_terminal = Outcome::of(folder.tool("script", "-qe /dev/null -c").arg(&build).env("TERM", "xterm")).success();
    assert!(on_terminal.contains("building: "), "{on_terminal}");
    assert_eq!(Outcome::of(folder.tool("sh", "-c").arg(&build)).stderr, "");
}
