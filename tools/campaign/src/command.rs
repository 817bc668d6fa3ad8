//! The command line.

use std::io::{self, Write};
use std::num::NonZero;
use std::ops::Range;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{fs, thread};

use clap::{Args, Parser, Subcommand};

use crate::campaign::{Campaign, Trial};
use crate::case::Case;
use crate::compiler::{Compiler, Configuration, Failure};
use crate::machine::Machine;
use crate::{bisect, generate, reduce};

const PROGRAMS_BETWEEN_REPORTS: usize = 100;

/// Tests larva with random programs. The exit code is 1 if one of them fails, and 2 if the test could not be made.
#[derive(Parser)]
#[command(name = "campaign")]
struct Arguments {
    /// The compiler under test
    #[arg(long, global = true, default_value = "target/release/larva")]
    larva: PathBuf,
    /// What to build for. On another than `native`, each seed gets one configuration
    #[arg(long, global = true, default_value = "native")]
    target: Machine,
    /// How long one build or run may take, in seconds
    #[arg(long, global = true, default_value_t = 60)]
    time_limit: u64,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Try the program of each seed in every configuration
    Try {
        /// Such as 0..20000; the end is left out
        #[arg(value_parser = parse_seeds)]
        seeds: Range<u64>,
        /// How many programs are tried at once [default: one for each core]
        #[arg(long)]
        jobs: Option<NonZero<usize>>,
        /// Stop at the first failure
        #[arg(long)]
        first: bool,
        #[command(flatten)]
        choices: Choices,
    },
    /// Shrink the failing program of a seed
    Reduce {
        seed: u64,
        #[command(flatten)]
        choices: Choices,
    },
    /// Find the function and the pass that make a saved program fail
    Bisect {
        file: PathBuf,
        /// The flags of larva with which it fails
        #[arg(last = true, required = true)]
        flags: Vec<String>,
    },
    /// Print the program of a seed
    Show {
        seed: u64,
        #[command(flatten)]
        choices: Choices,
    },
}

#[derive(Args)]
struct Choices {
    /// About how many nodes a program has
    #[arg(long, default_value_t = generate::DEFAULT_SIZE)]
    size: usize,
    /// The configurations to try, or on another target to choose from
    #[arg(long, value_delimiter = ',', value_parser = Configuration::NAMES, default_values = Configuration::NAMES)]
    only: Vec<String>,
    /// The folder that gets the failing programs
    #[arg(long, default_value = "target/campaign")]
    failures: PathBuf,
}

fn parse_seeds(text: &str) -> Result<Range<u64>, &'static str> {
    let ends = text.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    ends.filter(|seeds| !seeds.is_empty()).ok_or("expected START..END, with START below END")
}

pub fn main() -> ExitCode {
    match execute(Arguments::parse(), &mut io::stdout()) {
        Ok(has_passed) => ExitCode::from(u8::from(!has_passed)),
        Err(error) => {
            eprintln!("campaign: {error}");
            ExitCode::from(2)
        }
    }
}

fn execute(arguments: Arguments, out: &mut impl Write) -> io::Result<bool> {
    let compiler = &Compiler {
        executable: path::absolute(arguments.larva)?,
        machine: arguments.target,
        time_limit: Duration::from_secs(arguments.time_limit),
    };
    match arguments.command {
        Command::Try { seeds, jobs, first, choices } => {
            let jobs = jobs.map_or_else(thread::available_parallelism, Ok)?.get();
            return run(&Campaign { jobs, ..choices.campaign(compiler, seeds) }, first, &choices.failures, out);
        }
        Command::Reduce { seed, choices } => {
            let failure = choices.campaign(compiler, seed..seed).trial(seed)?.failure;
            let failure =
                failure.ok_or_else(|| io::Error::other(format!("the program of seed {seed} does not fail")))?;
            let (case, failure) = reduce::reduce(compiler, generate::program(seed, choices.size), failure)?;
            writeln!(out, "{}\n{failure}", case.source)?;
            save(&case, &failure, &choices.failures.join(format!("{seed}-reduced.ant")), out)?;
        }
        Command::Bisect { file, flags } => {
            let configuration = Configuration { flags, ..Configuration::default() };
            writeln!(out, "{}", bisect::bisect(compiler, &Case::load(&file)?, &configuration)?)?;
        }
        Command::Show { seed, choices } => {
            let case = Case::complete(&generate::program(seed, choices.size));
            write!(out, "{}", case.source)?;
            case.runs.iter().try_for_each(|run| {
                writeln!(
                    out,
                    "// {}: prints {:?}, exits with {} {}",
                    run.detour, run.output, run.exit_code, run.complaint
                )
            })?;
        }
    }
    Ok(true)
}

impl Choices {
    fn campaign<'a>(&self, compiler: &'a Compiler, seeds: Range<u64>) -> Campaign<'a> {
        Campaign { compiler, seeds, size: self.size, configurations: self.only.clone(), jobs: 1 }
    }
}

fn run(campaign: &Campaign, stops_at_failure: bool, folder: &Path, out: &mut impl Write) -> io::Result<bool> {
    let (start, first_seed) = (Instant::now(), campaign.seeds.start);
    let figures = campaign.run(|Trial { seed, case, failure }, figures| {
        if let Some(failure) = failure {
            writeln!(out, "seed {seed}: {failure}")?;
            save(case, failure, &folder.join(format!("{seed}.ant")), out)?;
        }
        if figures.programs % PROGRAMS_BETWEEN_REPORTS == 0 && seed + 1 < campaign.seeds.end {
            writeln!(out, "{first_seed}..{}: {figures}", seed + 1)?;
        }
        Ok(failure.is_none() || !stops_at_failure)
    })?;
    writeln!(out, "{first_seed}..{}: {figures}", first_seed + figures.programs as u64)?;
    let (elapsed, each) = (start.elapsed().as_secs(), processor_seconds() / figures.programs as f64);
    let tried = match campaign.compiler.machine {
        Machine::Native => campaign.configurations.join(", "),
        other => format!("one configuration each for {}", other.target()),
    };
    writeln!(out, "{elapsed} s, {each:.3} CPU-seconds a program, in {tried}")?;
    if !figures.failed_seeds.is_empty() {
        writeln!(out, "failing seeds: {:?}", figures.failed_seeds)?;
    }
    Ok(figures.failed_seeds.is_empty())
}

fn save(case: &Case, failure: &Failure, path: &Path, out: &mut impl Write) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    case.save(failure.detour, path)?;
    writeln!(out, "  saved as {}", path.display())
}

/// Those of this process and of all that it has waited for.
fn processor_seconds() -> f64 {
    let mut times = libc::tms { tms_utime: 0, tms_stime: 0, tms_cutime: 0, tms_cstime: 0 };
    // SAFETY: `times` only writes to the structure that it is given, and `sysconf` touches no memory.
    let ticks_per_second = unsafe {
        libc::times(&mut times);
        libc::sysconf(libc::_SC_CLK_TCK)
    };
    (times.tms_utime + times.tms_stime + times.tms_cutime + times.tms_cstime) as f64 / ticks_per_second as f64
}
