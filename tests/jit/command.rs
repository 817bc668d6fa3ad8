//! `larva run` in memory, as a user and the program see it.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::support::{Folder, Outcome};

pub fn folder_with(program: &str) -> Folder {
    let folder = Folder::new();
    folder.write("p.ant", format!("import System; import System.IO; import System.Threading;\n{program}"));
    folder
}

/// The names on the log's lines of this kind.
pub fn compiled(outcome: &Outcome, kind: &str) -> Vec<String> {
    let lines =
        outcome.stderr.lines().filter_map(|line| line.split_once(&format!(" ms, {kind} ("))?.1.split_once("): "));
    lines.flat_map(|(_, names)| names.split(", ")).map(|name| name.replace("$Module.", "")).collect()
}

const HELLO: &str = r#"Main() { Console.WriteLine("hello"); }"#;

#[test]
fn a_loose_file_runs_in_memory_unless_a_flag_or_the_program_calls_for_a_build() {
    let folder = folder_with(HELLO);
    folder.write("exports.ant", "[Export] twice(i32 n) : i32 => 2 * n;");
    let is_in_memory = |line: &str| {
        let outcome = folder.larva(line);
        assert_eq!((outcome.code, &*outcome.stdout), (Some(0), "hello\n"), "{outcome:?}");
        outcome.stderr.contains(", in memory, entry p::$Module.Main)")
    };
    for flags in
        ["", "--no-cache --timings", "--jit", "--no-tiering", "--no-speculation", "--jit --debug", "--jit --gc manual"]
    {
        assert!(is_in_memory(&format!("run p.ant {flags}")), "{flags}");
    }
    for flags in ["--debug", "--gc refcount", "--cpu native", "exports.ant"] {
        assert!(!is_in_memory(&format!("run p.ant {flags}")), "{flags}");
    }
    assert!(is_in_memory("run --jit p.ant exports.ant"));
    assert_eq!(folder.names(), ["exports.ant", "p.ant"]);
    folder.larva("config backend cranelift").success();
    assert!(!is_in_memory("run p.ant") && is_in_memory("run --jit p.ant"));
}

#[test]
fn flags_that_contradict_it_are_refused() {
    let folder = folder_with(HELLO);
    for flags in
        ["--jit -o p", "--jit --interpret", "--no-tiering --debug", "--no-speculation -O2", "--no-tiering -o p"]
    {
        folder.larva(&format!("run p.ant {flags}")).fails(2, "cannot be used with");
    }
    folder.larva("build --jit p.ant").fails(2, "--jit");
    folder.larva("run --jit --cpu z80 p.ant").fails(2, "unknown processor `z80`");
    Outcome::of(folder.command("run p.ant").env("LARVA_JIT_THRESHOLD", "soon")).fails(2, "must be a whole number");
}

#[test]
fn only_what_is_called_is_compiled_and_the_log_says_when() {
    let folder = folder_with(
        "Used(i32 n) : i32 => n + 1; Unused(i32 n) : i32 => n + 2;
         Main(str[] words) { Console.WriteLine(words.Length > 0 ? Unused(1) : Used(1)); }",
    );
    let outcome = Outcome::of(folder.command("run --no-speculation p.ant").env("LARVA_TIMINGS", "1"));
    let called = compiled(&outcome, "cranelift, at the call");
    assert!(called.contains(&"Used".into()) && !called.contains(&"Unused".into()), "{outcome:?}");
    assert_eq!(compiled(&outcome, "cranelift, ahead"), [""; 0]);
    assert!(outcome.stderr.contains(&format!(" ms, in {} stops\n", called.len())), "{outcome:?}");
    assert_eq!(outcome.success(), "2\n");
}

#[test]
fn what_will_be_called_is_compiled_while_the_program_is_busy_elsewhere() {
    if std::thread::available_parallelism().unwrap().get() < 2 {
        return;
    }
    // The program goes on once the map for perf names `Deeper`, which it has not called yet.
    let folder = folder_with(
        r#"[Import("libc.so.6")] getpid() : i32;
        Deeper() : i32 => 7; Later() : i32 => Deeper(); Never() : str => "never";
        Main(str[] words) {
            str map = $"/tmp/perf-{getpid()}.map";
            loop (i32 i = 0; i < 100000 && !File.ReadAllText(map).Contains("Deeper"); i++) Thread.Sleep(1);
            File.Delete(map);
            if (words.Length > 0) throw new Exception(Never());
            Console.WriteLine(Later());
        }"#,
    );
    let outcome = Outcome::of(folder.command("run p.ant").env("LARVA_TIMINGS", "1").env("LARVA_PERF_MAP", "1"));
    let ahead = compiled(&outcome, "cranelift, ahead");
    assert!(ahead.contains(&"Later".into()) && ahead.contains(&"Deeper".into()), "{outcome:?}");
    assert!(!ahead.contains(&"Never".into()), "{outcome:?}");
    assert_eq!(outcome.success(), "7\n");
}

#[test]
fn a_function_that_cannot_be_compiled_ends_the_program_only_if_it_is_called() {
    let folder = Folder::new();
    let locals: String = (1..=3).map(|number| format!("let mut _{number}: [u8; 60000000]; ")).collect();
    folder.write(
        "p.lir",
        format!(
            "module p;
            fn huge() -> i64 {{ let mut _0: i64; {locals} bb0: {{ _0 = const 1_i64; return; }} }}
            fn main(_1: bool) -> i64 {{
                let mut _0: i64;
                bb0: {{ if copy _1 -> [true: bb1, false: bb2]; }}
                bb1: {{ _0 = huge() -> bb2; }}
                bb2: {{ return; }}
            }}"
        ),
    );
    assert_eq!(folder.larva("run p.lir -- false").success(), "0\n");
    folder.larva("run p.lir -- true").fails(1, "the locals of `huge` take");
}

#[test]
fn no_memory_is_both_writable_and_executable() {
    let folder = folder_with(r#"Main() { Console.Write(File.ReadAllText("/proc/self/maps")); }"#);
    let maps = Outcome::of(folder.command("run p.ant").env("LARVA_JIT_THRESHOLD", "1")).success();
    let permissions: Vec<_> = maps.lines().map(|line| line.split(' ').nth(1).unwrap()).collect();
    assert!(
        permissions.contains(&"r-xp") && !permissions.iter().any(|it| it.contains("wx") || it.ends_with("xs")),
        "{maps}"
    );
}

#[test]
fn c_finds_the_process_as_an_executable_would_leave_it() {
    let folder = folder_with(
        r#"[Import("libc.so.6")] strdup(str text) : void*;
        [Import("libc.so.6")] free(void* memory);
        [Import("libc.so.6")] close(i32 file) : i32;
        [Import("libc.so.6")] __errno_location() : i32*;
        [Import("libc.so.6")] fork() : i32;
        [Import("libc.so.6")] waitpid(i32 child, i32* status, i32 options) : i32;
        [NoInline] InChild(i32 round) : i32 { i32 sum = 0; loop (i32 i = 0..3000000) sum ^= i + round; return sum == 1 ? 9 : 3; }
        unsafe Main() : i32 {
            free(strdup("from one allocator"));
            close(-1);
            Console.WriteLine(*__errno_location());
            loop (i32 round = 0..20) {
                i32 child = fork(), status = 0;
                if (child == 0) return InChild(2 * round);
                waitpid(child, &status, 0);
                if (status != 3 << 8) return 1;
            }
            return 0;
        }"#,
    );
    assert_eq!(folder.larva("run p.ant").success(), "9\n");
}

#[test]
fn code_is_compiled_for_handlers_that_run_as_a_thread_or_the_process_ends() {
    let folder = folder_with(
        r#"[Import("libc.so.6")] on_exit(func*<i32, void*> handler, void* argument) : i32;
        [Import("libc.so.6")] pthread_key_create(u32* key, func*<void*> destructor) : i32;
        [Import("libc.so.6")] pthread_setspecific(u32 key, void* value) : i32;
        [Import("libc.so.6")] fork() : i32;
        [Import("libc.so.6")] waitpid(i32 child, i32* status, i32 options) : i32;
        [Import("libc.so.6")] _exit(i32 code);
        unsafe InChild(i32 code) : i32 {
            i32 child = fork(), status = 0;
            if (child == 0) _exit(code);
            waitpid(child, &status, 0);
            return status >> 8;
        }
        [NoInline] Sum(i32 count) : i64 { i64 sum = 0; loop (i32 i = 0..count) sum += i % 7; return sum; }
        ThreadEnds(void* value) { Console.WriteLine($"thread {InChild(2)}"); }
        ProcessEnds(i32 code, void* unused) { Console.WriteLine($"process {InChild(3)} {Sum(7000000)}"); }
        unsafe Work() {
            u32 key = 0;
            pthread_key_create(&key, ThreadEnds);
            pthread_setspecific(key, &key);
            InChild(0);
        }
        Main() {
            on_exit(ProcessEnds, null);
            InChild(0);
            Thread thread = new Thread(() => Work());
            thread.Start();
            thread.Join();
            Thread.Sleep(100);
        }"#,
    );
    for threshold in ["", "1"] {
        let outcome = Outcome::of(folder.command("run --no-speculation p.ant").env("LARVA_JIT_THRESHOLD", threshold));
        assert_eq!(outcome.success(), "thread 2\nprocess 3 21000000\n");
    }
}

#[test]
fn no_thread_of_the_compiler_takes_a_signal_that_the_program_waits_for() {
    // So many functions start the compiler's pool.
    let functions: String = (0..100).map(|n| format!("F{n}(i32 n) : i32 => F{}(n) + 1;\n", n + 1)).collect();
    let folder = folder_with(&format!(
        r#"[Import("libc.so.6")] sigprocmask(i32 how, u64* signals, u64* old) : i32;
        [Import("libc.so.6")] sigwait(u64* signals, i32* signal) : i32;
        [Import("libc.so.6")] kill(i32 process, i32 signal) : i32;
        [Import("libc.so.6")] getpid() : i32;
        {functions} F100(i32 n) : i32 => n;
        unsafe Main() {{
            u64[] signals = new u64[16];
            i32 signal = F0(0);
            signals[0] = 1 << 9;
            sigprocmask(0, &signals[0], null);
            kill(getpid(), 10);
            Thread.Sleep(20);
            sigwait(&signals[0], &signal);
            Console.WriteLine(signal);
        }}"#
    ));
    for flags in ["", "--jit --debug"] {
        assert_eq!(folder.larva(&format!("run {flags} p.ant")).success(), "10\n");
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = folder_with(r#"Main() { loop (true) Console.WriteLine("y"); }"#);
    let mut child = folder.command("run p.ant").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGPIPE));
}

#[test]
fn a_whole_program_of_either_tier_runs_in_memory_with_its_traces() {
    let folder = folder_with(
        "[NoInline] Pick(str[] all, i32 at) : str => all[at];
        Main() { str[] all = [\"\", \"\", \"\"]; loop (i32 i = 0..3) all[i] = $\"n{i}\"; Console.WriteLine(Pick(all, 2));\nPick(all, 3); }",
    );
    let llvm = ["-O0", "-O3", "--mix 1 -O2", "-O2 --roots conservative"].into_iter().filter(|_| cfg!(feature = "llvm"));
    for flags in llvm.chain(["--debug"]) {
        let outcome = Outcome::of(folder.command(&format!("run --jit {flags} p.ant")).envs(crate::support::STRESS));
        let trace = "out of bounds for length 3\n  at $Module.Pick (p.ant:2)\n  at $Module.Main (p.ant:4)\n";
        assert!(
            outcome.code == Some(101) && outcome.stdout == "n2\n" && outcome.stderr.ends_with(trace),
            "{outcome:?}"
        );
    }
}
