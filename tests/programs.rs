//! Runs every `tests/programs/FOLDER/NAME.ant` and `NAME.lir` in every configuration, plainly and under collector stress,
//! in memory and in the interpreter.
//!
//! `NAME.out` is the program's exact standard output (none: empty) and `NAME.in` its standard input. Comment lines in
//! the program say the rest:
//!
//! ```text
//! // args: a "b c"         its arguments
//! // env: NAME=value       a variable in its environment
//! // exit: 101             its exit code (default 0)
//! // stderr: some text     text that its standard error must contain
//! // stress: off           it is too heavy to run with a collection at every allocation
//! // not interpreted: why  the interpreter cannot run it: it calls C, say, or is too much work
//! // not in parts: why     a debug build declines to cut it
//! // not on wasm: why      or another target. After "it needs", its build for wasm must be refused
//! // with: parts/a.lir     another input of the build, relative to the program
//! // refused: some text    its build fails, with this text on standard error
//! // error: 7,13 AN2040    it is refused, with exactly the errors listed; the column may be left out
//! ```
//!
//! A test is called `FOLDER/NAME::CONFIGURATION`, so `cargo test --release --test programs gc/` or `::O3` picks some. Of those
//! for other targets, and of the [`COMBINATIONS`], only a sample runs, unless `--include-ignored` is given.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use larva_campaign::machine::Machine;
use libtest_mimic::{Arguments, Failed, Trial};

/// Only there to end a run that hangs.
const TIME_LIMIT: Duration = Duration::from_secs(300);

const STRESS: [(&str, &str); 2] = [("LARVA_GC_STRESS", "1"), ("LARVA_GC_VERIFY", "1")];

/// Those whose names end in `_split` are built in pieces, as a large program is.
const CONFIGURATIONS: &[(&str, &[&str])] = &[
    ("debug", &["--debug"]),
    ("debug_split", &["--debug"]),
    #[cfg(feature = "llvm")]
    ("O0", &["-O0"]),
    #[cfg(feature = "llvm")]
    ("O1", &["-O1", "-g"]),
    #[cfg(feature = "llvm")]
    ("O2_split", &["-O2"]),
    #[cfg(feature = "llvm")]
    ("O3", &["-O3"]),
    #[cfg(feature = "llvm")]
    ("precise", &["-O2", "--roots", "precise"]),
    #[cfg(feature = "llvm")]
    ("mix", &["--mix", "1", "-O2"]),
    #[cfg(feature = "llvm")]
    ("mix_precise", &["--mix", "2", "-O1", "--roots", "precise"]),
];

/// For a program without a mode of its own.
const COUNTED: &[(&str, &[&str])] = &[
    ("counted_debug", &["--gc", "refcount", "--debug"]),
    #[cfg(feature = "llvm")]
    ("counted_O3", &["--gc", "refcount", "-O3"]),
    #[cfg(feature = "llvm")]
    ("counted_mix", &["--gc", "refcount", "--mix", "3", "-O2"]),
];

/// Each with its flags and its `LARVA_JIT_THRESHOLD`.
const IN_MEMORY: &[(&str, &[&str], &str)] = &[
    ("jit", &["--jit"], ""),
    #[cfg(feature = "llvm")]
    ("jit_hot", &["--jit"], "2"),
    #[cfg(feature = "llvm")]
    ("counted_jit", &["--jit", "--gc", "refcount"], "20"),
];

/// One in so many of the tests for other targets is in the sample.
const SAMPLE_STEP: u32 = 61;

/// Each only combines what others cover, so one program in four is in its sample.
const COMBINATIONS: [&str; 5] = ["mix_precise", "counted_mix", "jit", "counted_jit", "counted_interpret"];

/// One for this machine.
fn own_trial(name: String, test: impl FnOnce() -> Result<(), Failed> + Send + 'static) -> Trial {
    let is_combination = name.rsplit_once("::").is_some_and(|(_, last)| COMBINATIONS.contains(&last));
    let is_left_out = cfg!(feature = "llvm") && is_combination && !is_one_in(4, &name);
    Trial::test(name, test).with_ignored_flag(is_left_out)
}

fn is_one_in(step: u32, name: &str) -> bool {
    crc32fast::hash(name.as_bytes()).is_multiple_of(step)
}

/// Those for another target.
fn cross_trials(name: &str, program: &Arc<Program>, is_counted: bool) -> Vec<Trial> {
    let configurations = CONFIGURATIONS.iter().chain(if is_counted { COUNTED } else { &[] });
    let mut trials = Vec::new();
    for machine in Machine::OTHERS.into_iter().filter(|_| cfg!(feature = "llvm")) {
        let is_left_out = program.headers(&format!("not on {}", machine.target())).any(|why| !why.is_empty());
        if machine == Machine::Wasm && program.headers("not on wasm").any(|why| why.starts_with("it needs")) {
            let program = Arc::clone(program);
            trials.push(Trial::test(format!("{name}::wasm::check"), move || program.is_refused_for_wasm()));
        }
        for (configuration, flags) in configurations.clone().filter(|_| !is_left_out) {
            if machine == Machine::Wasm && flags.iter().any(|flag| ["--debug", "--mix", "--roots"].contains(flag)) {
                continue;
            }
            let flags: Vec<_> =
                flags.iter().copied().filter(|&flag| machine != Machine::Wasm || flag != "-g").collect();
            let (program, is_split) = (Arc::clone(program), configuration.ends_with("_split"));
            let name = format!("{name}::{}::{configuration}", machine.target());
            let is_in_sample = is_one_in(SAMPLE_STEP, &name);
            let trial = Trial::test(name, move || program.behaves(machine, &flags, is_split));
            trials.push(trial.with_ignored_flag(!is_in_sample));
        }
    }
    trials
}

fn main() {
    let mut trials = Vec::new();
    for folder in entries(Path::new("tests/programs")).filter(|path| path.is_dir()) {
        for source in entries(&folder)
            .filter(|path| path.extension().is_some_and(|extension| extension == "ant" || extension == "lir"))
        {
            let name = source.strip_prefix("tests/programs").unwrap().with_extension("").display().to_string();
            let program = Arc::new(Program { text: fs::read_to_string(&source).unwrap(), source });
            if program.headers("error").next().is_some() {
                trials.push(Trial::test(format!("{name}::check"), move || program.is_refused()));
                continue;
            }
            if program.headers("refused").next().is_some() {
                trials.push(Trial::test(format!("{name}::check"), move || program.fails_to_build()));
                continue;
            }
            let is_counted = program.mode().is_none() && program.headers("not counted").all(str::is_empty);
            for (configuration, flags) in CONFIGURATIONS.iter().chain(if is_counted { COUNTED } else { &[] }) {
                let (program, is_split) = (Arc::clone(&program), configuration.ends_with("_split"));
                trials.push(own_trial(format!("{name}::{configuration}"), move || {
                    program.behaves(Machine::Native, flags, is_split)
                }));
            }
            trials.extend(cross_trials(&name, &program, is_counted));
            for (configuration, flags, threshold) in
                IN_MEMORY.iter().filter(|it| is_counted || !it.1.contains(&"refcount"))
            {
                let (program, name) = (Arc::clone(&program), format!("{name}::{configuration}"));
                trials.push(own_trial(name, move || program.runs_in_memory(flags, threshold)));
            }
            if program.headers("not interpreted").all(str::is_empty) {
                let counted = Arc::clone(&program);
                trials.push(Trial::test(format!("{name}::interpret"), move || program.is_interpreted(&[])));
                trials.extend(is_counted.then(|| {
                    own_trial(format!("{name}::counted_interpret"), move || {
                        counted.is_interpreted(&["--gc", "refcount"])
                    })
                }));
            }
        }
    }
    assert!(!trials.is_empty(), "no programs were found");
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter()
}

struct Program {
    source: PathBuf,
    text: String,
}

impl Program {
    fn headers(&self, key: &str) -> impl Iterator<Item = &str> {
        let prefix = format!("// {key}:");
        self.text.lines().filter_map(move |line| line.strip_prefix(&prefix)).map(str::trim)
    }

    fn mode(&self) -> Option<&str> {
        self.headers("gc").next()
    }

    fn mode_flags(&self) -> impl Iterator<Item = &str> {
        self.mode().into_iter().flat_map(|mode| ["--gc", mode])
    }

    fn beside(&self, extension: &str) -> Result<Vec<u8>, Failed> {
        let path = self.source.with_extension(extension);
        Ok(if path.exists() { fs::read(path)? } else { Vec::new() })
    }

    fn larva_build(&self) -> Command {
        self.larva_build_of(&self.source)
    }

    /// Windows has the functions of C in a library of another name.
    fn source_for(&self, machine: Machine, folder: &Path) -> Result<PathBuf, Failed> {
        let text = self.text.replace("libc.so.6", "msvcrt.dll").replace("libm.so.6", "msvcrt.dll");
        if machine != Machine::WindowsX64 || text == self.text {
            return Ok(self.source.clone());
        }
        let copy = folder.join(self.source.file_name().unwrap());
        Ok(fs::write(&copy, text).map(|()| copy)?)
    }

    fn is_refused_for_wasm(&self) -> Result<(), Failed> {
        let outcome = execute(self.larva_build().args(["-O0", "--target", "wasm", "--emit", "low", "-o", "-"]), &[])?;
        outcome.require(outcome.status.code() == Some(1), "expected exit code 1")?;
        outcome.says("which the target wasm lacks")
    }

    fn larva_build_of(&self, source: &Path) -> Command {
        let mut larva = Command::new(env!("CARGO_BIN_EXE_larva"));
        larva.arg("build").args(self.mode_flags()).arg(source).env("LARVA_VERIFY", "1");
        larva.args(self.headers("with").map(|other| self.source.with_file_name(other)));
        larva
    }

    fn fails_to_build(&self) -> Result<(), Failed> {
        let outcome = execute(self.larva_build().args(["--debug", "--emit", "low", "-o", "-"]), &[])?;
        outcome.require(outcome.status.code() == Some(1), "expected exit code 1")?;
        self.headers("refused").try_for_each(|text| outcome.says(text))
    }

    fn is_refused(&self) -> Result<(), Failed> {
        let outcome = execute(self.larva_build().arg("--check"), &[])?;
        let prefix = format!("{}(", self.source.display());
        let reported = outcome.stderr.lines().filter_map(|line| line.strip_prefix(&prefix)?.split_once("): error "));
        let mut reported: Vec<_> = reported.collect();
        for expected in self.headers("error") {
            let (place, code) = expected.split_once(' ').ok_or("an error is `LINE[,COLUMN] CODE`")?;
            let is_at_place = |at: &str| at == place || at.split(',').next() == Some(place);
            let found = reported.iter().position(|(at, text)| is_at_place(at) && text.starts_with(code));
            reported.remove(found.ok_or_else(|| outcome.fault(&format!("no {code} at {place}")))?);
        }
        outcome.require(reported.is_empty(), "more errors than expected")?;
        outcome.require(outcome.status.code() == Some(1), "expected exit code 1")
    }

    fn behaves(&self, machine: Machine, flags: &[&str], is_split: bool) -> Result<(), Failed> {
        let folder = tempfile::tempdir()?;
        let executable = folder.path().join(self.source.file_stem().unwrap());
        let mut larva = self.larva_build_of(&self.source_for(machine, folder.path())?);
        larva.args(flags).args(["--target", machine.target(), "-o"]).arg(machine.output(&executable));
        larva.envs(is_split.then_some(("LARVA_SPLIT", "3")));
        let built = execute(larva.arg("--timings"), &[])?;
        built.require(built.status.success(), "the build failed")?;
        let timings = String::from_utf8_lossy(&built.stdout);
        if timings.contains("timings: parts") {
            let is_whole = timings.contains("frontend");
            built.require(is_whole == self.headers("not in parts").any(|why| !why.is_empty()), &timings)?;
        }
        self.runs_on(machine, &mut machine.command(&executable))?;
        self.leaves_nothing(machine, flags, &mut machine.command(&executable))?;
        if machine == Machine::Native && self.mode().is_some() && !is_split && matches!(flags, ["--debug" | "-O3"]) {
            let checked = self.runs(Command::new("valgrind").args(["--quiet", "--error-exitcode=99"]).arg(&executable));
            checked.map_err(|fault| format!("under valgrind: {}", fault.message().unwrap()))?;
        }
        self.bears_stress(machine, &mut machine.command(&executable))
    }

    fn leaves_nothing(&self, machine: Machine, flags: &[&str], command: &mut Command) -> Result<(), Failed> {
        let ends_well = self.headers("stderr").chain(self.headers("leaves objects")).all(str::is_empty)
            && self.headers("exit").ne(["2"]);
        if ends_well && (flags.contains(&"refcount") || self.mode().is_some_and(|mode| mode != "tracing")) {
            let statistics = self.runs_on(machine, command.env("LARVA_STATS", "1"))?;
            let is_traced = self.mode() == Some("manual");
            if !statistics.contains("live heap 0,") || !is_traced && !statistics.contains("live gc 0,") {
                return Err(format!("something is left\n{statistics}").into());
            }
        }
        Ok(())
    }

    fn bears_stress(&self, machine: Machine, command: &mut Command) -> Result<(), Failed> {
        if self.headers("stress").any(|setting| setting == "off") {
            return Ok(());
        }
        let stressed = self.runs_on(machine, command.envs(STRESS));
        stressed.map(drop).map_err(|fault| format!("under stress: {}", fault.message().unwrap()).into())
    }

    fn larva_run(&self, flags: &[&str]) -> Command {
        let (mut larva, source) =
            (Command::new(env!("CARGO_BIN_EXE_larva")), std::path::absolute(&self.source).unwrap());
        larva.arg("run").args(flags).args(self.mode_flags()).arg(&source);
        larva.args(self.headers("with").map(|other| source.with_file_name(other))).arg("--");
        larva
    }

    /// The first run moves to optimized code as it goes. The others start with that, from the cache.
    fn runs_in_memory(&self, flags: &[&str], threshold: &str) -> Result<(), Failed> {
        let cache = tempfile::tempdir()?;
        let larva = || {
            let mut larva = self.larva_run(flags);
            larva.env("LARVA_VERIFY", "1").env("LARVA_JIT_THRESHOLD", threshold).env("LARVA_CACHE", cache.path());
            larva
        };
        self.bears_stress(Machine::Native, &mut larva())?;
        self.leaves_nothing(Machine::Native, flags, &mut larva())?;
        self.says_what_a_build_does(&mut larva(), &flags[1..])
    }

    fn is_interpreted(&self, flags: &[&str]) -> Result<(), Failed> {
        self.says_what_a_build_does(&mut self.larva_run(&[&["--interpret"], flags].concat()), flags)
    }

    /// Messages and traces must be those of a debug build with these flags, unless they depend on where room runs out.
    fn says_what_a_build_does(&self, larva: &mut Command, flags: &[&str]) -> Result<(), Failed> {
        let after_summary = |larva: &mut Command| {
            let stderr = self.runs(larva)?;
            let lasting = stderr.lines().skip(1).filter(|line| !line.starts_with("larva stats: minor pauses"));
            Ok::<Vec<_>, Failed>(lasting.map(String::from).collect())
        };
        let own = after_summary(larva)?;
        if own.first().is_none_or(|line| line.ends_with("stack overflow") || line.ends_with("out of memory")) {
            return Ok(());
        }
        let built = after_summary(&mut self.larva_run(&[&["--debug"], flags].concat()))?;
        let [own, built] = [own, built].map(|lines| lines.join("\n"));
        if own == built { Ok(()) } else { Err(format!("it says\n{own}\nand not\n{built}").into()) }
    }

    fn runs(&self, command: &mut Command) -> Result<String, Failed> {
        self.runs_on(Machine::Native, command)
    }

    /// Gives its standard error.
    fn runs_on(&self, machine: Machine, command: &mut Command) -> Result<String, Failed> {
        let folder = tempfile::tempdir()?;
        command.current_dir(folder.path());
        for words in self.headers("args") {
            command.args(shlex::split(words).ok_or("`args` has an unclosed quote")?);
        }
        for variable in self.headers("env") {
            let (name, value) = variable.split_once('=').ok_or("`env` is `NAME=value`")?;
            command.env(name, value);
        }
        let outcome = execute(command, &self.beside("in")?)?;
        let exit = self.headers("exit").next().map_or(Ok(0), str::parse)?;
        outcome.require(outcome.status.code() == Some(exit), &format!("expected exit code {exit}"))?;
        if let Some(difference) = first_difference(&self.beside("out")?, &outcome.stdout) {
            return Err(outcome.fault(&difference));
        }
        for text in self.headers("stderr") {
            // A trace there has no lines, and lacks the frames of inlined calls.
            let is_in_trace = text.starts_with("at ") || text.contains(".ant:") || text.contains(".lir:");
            outcome.says(if machine == Machine::Wasm && is_in_trace { "\n  at " } else { text })?;
        }
        Ok(outcome.stderr)
    }
}

fn first_difference(expected: &[u8], actual: &[u8]) -> Option<String> {
    let mut lines = [expected, actual].map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n'));
    let pairs = std::iter::repeat_with(|| lines.each_mut().map(Iterator::next));
    let (index, pair) = pairs.take_while(|pair| *pair != [None, None]).enumerate().find(|(_, [a, b])| a != b)?;
    let [expected, actual] = pair.map(|line| String::from_utf8_lossy(line.unwrap_or_default()));
    Some(format!("line {} of standard output is {actual:?}, expected {expected:?}", index + 1))
}

struct Outcome {
    status: ExitStatus,
    stdout: Vec<u8>,
    stderr: String,
}

impl Outcome {
    fn fault(&self, why: &str) -> Failed {
        format!("{why} ({})\n{}", self.status, self.stderr).into()
    }

    fn says(&self, text: &str) -> Result<(), Failed> {
        self.require(self.stderr.contains(text), &format!("standard error lacks {text:?}"))
    }

    fn require(&self, condition: bool, why: &str) -> Result<(), Failed> {
        if condition { Ok(()) } else { Err(self.fault(why)) }
    }
}

/// The streams are files, so that no pipe can fill up while this waits.
fn execute(command: &mut Command, input: &[u8]) -> Result<Outcome, Failed> {
    let folder = tempfile::tempdir()?;
    let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|name| folder.path().join(name));
    fs::write(&stdin, input)?;
    let mut child =
        command.stdin(File::open(&stdin)?).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?).spawn()?;
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if start.elapsed() > TIME_LIMIT {
            child.kill()?;
            child.wait()?;
            return Err(format!("still running after {TIME_LIMIT:?}").into());
        }
        thread::sleep(Duration::from_millis(2));
    };
    Ok(Outcome { status, stdout: fs::read(stdout)?, stderr: String::from_utf8_lossy(&fs::read(stderr)?).into_owned() })
}
