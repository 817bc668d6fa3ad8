//! The commands: what each does, what it prints where, and its exit code.

use std::backtrace::Backtrace;
use std::ffi::OsString;
use std::panic;
use std::path::Path;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};

use crate::arguments::{Arguments, Backend, Build, Command, Emit, Flags, Run, UNSUPPORTED_COMMANDS};
use crate::error::{BAD_USAGE, Error};
use crate::output::{self, Mode};
use crate::plan::{self, Plan, Product};
use crate::report::Clock;
use crate::{inputs, pipeline, run};

/// Runs the `larva` command on a command line that begins with the command's own name.
///
/// It behaves as a whole process does: it sets the panic hook, and `run` does not return once the program starts.
pub fn command(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    panic::set_hook(Box::new(|panic| {
        if plan::is_switched_on("LARVA_DEBUG") {
            output::print_to_stderr(&format!("{panic}\n{}", Backtrace::force_capture()));
        }
    }));
    let words: Vec<_> = words.into_iter().collect();
    let name = words.get(1).and_then(|word| word.to_str()).unwrap_or_default();
    let outcome = match Arguments::try_parse_from(&words).map(|arguments| arguments.command) {
        Ok(Command::Build(arguments)) => build(&arguments),
        Ok(Command::Run(arguments)) => run(&arguments),
        Ok(Command::Version) => output::print(Arguments::command().render_version().as_bytes()),
        Err(_) if UNSUPPORTED_COMMANDS.contains(&name) => Err(Error::unsupported(format_args!("`larva {name}`"))),
        Err(refusal) if matches!(name, "build" | "run") || refusal.kind() == ErrorKind::DisplayVersion => {
            explain(refusal)
        }
        Err(refusal) => return print_usage(&refusal),
    };
    outcome.map_or_else(
        |error| {
            output::print_to_stderr(&format!("{error}\n"));
            ExitCode::from(error.exit_code())
        },
        |()| ExitCode::SUCCESS,
    )
}

/// A command's help or the version, if that is what was asked for; otherwise what is wrong with the flags.
fn explain(mut refusal: clap::Error) -> Result<(), Error> {
    // This would advise passing a mistyped flag as a file name.
    refusal.remove(ContextKind::Suggested);
    let text = refusal.to_string();
    if refusal.use_stderr() {
        Err(Error::Usage(text.trim_start_matches("error: ").trim_end().to_owned()))
    } else {
        output::print(text.as_bytes())
    }
}

/// The answer to a command line without a known command, `--help` included.
fn print_usage(refusal: &clap::Error) -> ExitCode {
    let text = refusal.to_string();
    output::print_to_stderr(&match text.strip_prefix("error: ").and_then(|text| text.lines().next()) {
        Some(problem) => format!("larva: {problem}\n\n{}", Arguments::command().render_help()),
        None => text,
    });
    ExitCode::from(BAD_USAGE)
}

fn build(arguments: &Build) -> Result<(), Error> {
    let flags = &arguments.flags;
    let plan = Plan::new(flags, arguments.emit, Backend::Llvm)?;
    let path = flags.output.clone().unwrap_or_else(|| plan.default_output());
    let lines = timed(flags, |clock| {
        if arguments.check {
            let sources = inputs::read(&plan.inputs)?;
            let count = sources.files().len();
            pipeline::check(&plan, sources, &clock.timings)?;
            Ok(format!("no errors ({count} file{}; {})\n", if count == 1 { "" } else { "s" }, clock.summary()))
        } else {
            produce(&plan, Some(&path), clock).map(|(_, summary)| summary)
        }
    })?;
    if plan::is_standard_output(&path) {
        output::print_to_stderr(&lines);
        return Ok(());
    }
    output::print(lines.as_bytes())
}

fn run(arguments: &Run) -> Result<(), Error> {
    let flags = &arguments.flags;
    let plan = Plan::new(flags, Emit::Exe, Backend::Cranelift)?;
    let mut executable = Vec::new();
    output::print_to_stderr(&timed(flags, |clock| {
        let (bytes, summary) = produce(&plan, flags.output.as_deref(), clock)?;
        executable = bytes;
        Ok(summary)
    })?);
    let Err(error) = run::replace_process(&plan.name, &executable, &arguments.words);
    Err(Error::Failed(format!("cannot start the program: {error}")))
}

/// Builds, and writes the result if it has a `path`. Gives its bytes and the summary line.
fn produce(plan: &Plan, path: Option<&Path>, clock: &Clock) -> Result<(Vec<u8>, String), Error> {
    let sources = inputs::read(&plan.inputs)?;
    if let Some(file) = path.filter(|path| !plan::is_standard_output(path)) {
        output::check(file, &plan.inputs)?;
    }
    let built = pipeline::build(plan, sources, &clock.timings)?;
    match path {
        Some(path) if plan::is_standard_output(path) => output::print(&built.bytes)?,
        Some(path) => {
            let mode = if plan.product == Product::Executable { Mode::Executable } else { Mode::Data };
            clock.timings.time("write", || output::write(path, &built.bytes, mode))?;
        }
        None => {}
    }
    let shown = path.unwrap_or(Path::new(&plan.name)).display();
    Ok((built.bytes, format!("{shown} ({})\n", built.description)))
}

/// Runs `work` on the compiler's stack, and adds the timings that were asked for to the lines that it gives.
fn timed(flags: &Flags, work: impl FnOnce(&Clock) -> Result<String, Error> + Send) -> Result<String, Error> {
    let clock = Clock::start();
    let lines = pipeline::on_compiler_stack(|| work(&clock));
    if plan::is_switched_on("LARVA_TIMINGS") {
        output::print_to_stderr(&clock.details());
    }
    lines.map(|lines| if flags.timings { format!("{lines}timings: {}\n", clock.summary()) } else { lines })
}
