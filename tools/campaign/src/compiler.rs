//! Builds and runs a case with the compiler under test, and compares.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{fmt, io};

use wait_timeout::ChildExt;

use crate::case::{Case, Run};
use crate::machine::Machine;
use crate::print::DISTURBANCE;

const STRESS: [(&str, &str); 2] = [("LARVA_GC_STRESS", "1"), ("LARVA_GC_VERIFY", "1")];
const INTERPRET: &str = "--interpret";
const JIT: &str = "--jit";
/// How many lines of a stream a report shows.
const SHOWN_LINES: usize = 6;

pub struct Compiler {
    pub executable: PathBuf,
    pub machine: Machine,
    /// For each build and each run. It is only there to end one that hangs.
    pub time_limit: Duration,
}

/// One way to get a program to run.
#[derive(Clone, Debug, Default)]
pub struct Configuration {
    pub name: &'static str,
    pub flags: Vec<String>,
    pub environment: Vec<(&'static str, String)>,
    /// How many more files the program's declarations are spread over.
    pub extra_files: usize,
}

impl Configuration {
    pub const NAMES: [&str; 9] = ["interpreter", "cranelift", "parts", "O0", "O3", "precise", "mix", "counted", "jit"];

    /// What a name leaves open varies with the seed, so a campaign covers more than it could afford for each program.
    pub fn all(seed: u64) -> impl Iterator<Item = Self> {
        let level = seed % 3 + 1;
        let roots = ["conservative", "precise"][(seed % 2) as usize];
        let cpu = ["generic", "native"][(seed / 2 % 2) as usize];
        let debugging = if seed.is_multiple_of(5) { "-g" } else { "" };
        let flags = [
            INTERPRET.to_owned(),
            format!("--debug --cpu {cpu}"),
            "--debug".to_owned(),
            format!("-O0 --roots {roots} {debugging}"),
            format!("-O3 --cpu {cpu} {debugging}"),
            format!("-O{level} --roots precise"),
            format!("--mix {seed} -O{} --roots {roots}", seed / 4 % 3 + 1),
            format!(
                "--gc refcount {}",
                [INTERPRET, "--debug", "-O3", &format!("--mix {seed} -O2")][(seed % 4) as usize]
            ),
            format!("{JIT} {}", if seed.is_multiple_of(5) { "--gc refcount" } else { "" }),
        ];
        let threshold = [0, 1, 2, 2, 3, 3, 4, 5, 7, 10, 30][(seed % 11) as usize];
        Self::NAMES.into_iter().zip(flags).map(move |(name, flags)| {
            let is_split = name == "parts" || name != "cranelift" && seed % 7 < 2;
            let variable = match name {
                "jit" => Some(("LARVA_JIT_THRESHOLD", threshold.to_string())),
                _ => is_split.then(|| ("LARVA_SPLIT", "3".into())),
            };
            Self {
                name,
                flags: flags.split_whitespace().map(String::from).collect(),
                environment: Vec::from_iter(variable),
                extra_files: if name == "parts" { 1 + seed as usize % 7 } else { 0 },
            }
        })
    }

    /// An emulator is slow, so each seed gets just one of those that the machine has.
    pub fn one_for(machine: Machine, asked: impl Iterator<Item = Self>, seed: u64) -> Option<Self> {
        let lacks = |flag: &String| machine == Machine::Wasm && (flag == "--debug" || flag == "--mix");
        let usable: Vec<_> = asked.filter(|it| !it.has_no_build() && !it.flags.iter().any(lacks)).collect();
        let mut chosen = fastrand::Rng::with_seed(seed).choice(usable)?;
        chosen.flags.retain(|flag| machine != Machine::Wasm || flag != "-g");
        for flag in &mut chosen.flags {
            match flag.as_str() {
                "native" => *flag = "generic".into(),
                "conservative" if machine == Machine::Wasm => *flag = "precise".into(),
                _ => {}
            }
        }
        Some(chosen)
    }

    /// Whether `larva run` does it all, so that there is no build to look at.
    pub fn has_no_build(&self) -> bool {
        self.is_interpreter() || self.flags.iter().any(|flag| flag == JIT)
    }

    fn is_interpreter(&self) -> bool {
        self.flags.iter().any(|flag| flag == INTERPRET)
    }
}

/// Two failures with the same symptom are taken to be one fault.
#[derive(Clone, Debug, PartialEq)]
pub enum Symptom {
    /// The first line of the compiler's complaint, without its numbers.
    NoBuild(String),
    WrongRun,
    WrongRunUnderStress,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub configuration: Configuration,
    pub detour: usize,
    pub symptom: Symptom,
    pub details: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let stage = match self.symptom {
            Symptom::NoBuild(_) => "the build fails",
            Symptom::WrongRun => "the run is wrong",
            Symptom::WrongRunUnderStress => "the run is wrong under stress",
        };
        let Configuration { flags, environment, extra_files, .. } = &self.configuration;
        let variables: String = environment.iter().map(|(name, value)| format!("{name}={value} ")).collect();
        let files = if *extra_files > 0 { format!(" in {} files", extra_files + 1) } else { String::new() };
        write!(out, "with `{variables}{}`{files} {stage}\n{}", flags.join(" "), self.details)
    }
}

pub struct Outcome {
    /// Absent if it ran out of time.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    fn is(&self, expected: &Run) -> bool {
        let first_line = self.stderr.lines().next().unwrap_or_default();
        // A length is the last thing on its line, so a longer one must not pass for it.
        let rest = first_line.strip_prefix(&expected.complaint);
        let complains_right =
            rest.is_some_and(|rest| rest.is_empty() || (expected.exit_code != 0 && rest.starts_with(' ')));
        self.exit_code() == Some(expected.exit_code) && self.stdout == expected.output && complains_right
    }

    fn exit_code(&self) -> Option<i32> {
        self.status?.code()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let status = self.status.map_or("no end in time".into(), |status| status.to_string());
        let output: Vec<_> = self.stdout.lines().take(SHOWN_LINES).collect();
        write!(out, "{status}, output {output:?}")?;
        self.stderr.lines().take(SHOWN_LINES).try_for_each(|line| write!(out, "\n    {line:.200}"))
    }
}

impl Compiler {
    /// The first way in which the case goes wrong, if there is one. An error is the machine's, not the compiler's.
    pub fn check(&self, case: &Case, configuration: &Configuration) -> io::Result<Option<Failure>> {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        let failure = |detour, symptom, details| {
            Ok(Some(Failure { configuration: configuration.clone(), detour, symptom, details }))
        };
        if configuration.has_no_build() {
            fs::write(folder.join("case.ant"), &case.source)?;
        } else {
            let output = self.machine.output(Path::new("case")).display().to_string();
            let built = self.build_in(folder, case, configuration, &["-o", &output])?;
            if built.exit_code() != Some(0) {
                let message = built.stderr.lines().next().unwrap_or_default().replace(char::is_numeric, "");
                return failure(case.runs[0].detour, Symptom::NoBuild(message), format!("  {built}"));
            }
        }
        let plain = case.runs.iter().map(|run| (run, Symptom::WrongRun));
        // A detour repeats the start of the first run, so stress would find little more in it.
        let stressed = (!configuration.is_interpreter()).then_some((&case.runs[0], Symptom::WrongRunUnderStress));
        // In memory the first run moves to optimized code as it goes, and the others find that in the cache.
        let (stressed_first, stressed_last) =
            if configuration.has_no_build() { (stressed, None) } else { (None, stressed) };
        for (run, symptom) in stressed_first.into_iter().chain(plain).chain(stressed_last) {
            let mut command = self.machine.command(&folder.join("case"));
            if configuration.has_no_build() {
                command = self.larva("run", configuration);
                command.env("LARVA_CACHE", folder.join("cache")).arg("--");
            }
            if symptom == Symptom::WrongRunUnderStress {
                command.envs(STRESS);
            }
            let mut outcome = self.execute(command.args(&run.arguments), folder)?;
            if configuration.has_no_build() {
                // `larva run` starts with a summary.
                outcome.stderr = outcome
                    .stderr
                    .split_once('\n')
                    .filter(|it| it.0.starts_with("case ("))
                    .map_or(&*outcome.stderr, |it| it.1)
                    .into();
            }
            if !outcome.is(run) {
                let output: Vec<_> = run.output.lines().collect();
                let expected = format!("exit status: {}, output {output:?} {}", run.exit_code, run.complaint);
                return failure(
                    run.detour,
                    symptom,
                    format!("  expected {}\n  got      {outcome}", expected.trim_end()),
                );
            }
        }
        Ok(None)
    }

    /// For what the compiler prints.
    pub fn build(&self, case: &Case, configuration: &Configuration, flags: &[&str]) -> io::Result<Outcome> {
        self.build_in(tempfile::tempdir()?.path(), case, configuration, flags)
    }

    fn build_in(
        &self,
        folder: &Path,
        case: &Case,
        configuration: &Configuration,
        flags: &[&str],
    ) -> io::Result<Outcome> {
        let mut larva = self.larva("build", configuration);
        for (number, text) in case.source_in_files(configuration.extra_files + 1).iter().enumerate() {
            let name = if number == 0 { "case.ant".into() } else { format!("case{number}.ant") };
            // WebAssembly has no threads.
            let disturbance = if self.machine == Machine::Wasm { "GC.Collect()" } else { DISTURBANCE };
            fs::write(folder.join(&name), text.replace(DISTURBANCE, disturbance))?;
            larva.args((number > 0).then_some(name));
        }
        self.execute(larva.args(flags), folder)
    }

    fn larva(&self, verb: &str, configuration: &Configuration) -> Command {
        let mut larva = Command::new(&self.executable);
        larva.args([verb, "case.ant"]).args(&configuration.flags);
        larva.args((self.machine != Machine::Native).then(|| format!("--target={}", self.machine.target())));
        larva.env("LARVA_VERIFY", "1").env("LARVA_CACHE", "off").envs(configuration.environment.iter().cloned());
        larva
    }

    /// The streams are files, so that no pipe can fill up while this waits.
    fn execute(&self, command: &mut Command, folder: &Path) -> io::Result<Outcome> {
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| folder.join(name));
        command.current_dir(folder).stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let started = command.spawn();
        let mut child =
            started.map_err(|cause| io::Error::other(format!("{}: {cause}", command.get_program().display())))?;
        let status = child.wait_timeout(self.time_limit)?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        let read = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        // Wine may complain of itself when a process ends under a thread that still runs.
        let stderr =
            read(stderr)?.split_inclusive('\n').filter(|line| !line.starts_with("wine client error")).collect();
        Ok(Outcome { status, stdout: read(stdout)?, stderr })
    }
}
