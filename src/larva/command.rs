//! The commands: what each does, what it prints where, and its exit code.

use std::backtrace::Backtrace;
use std::ffi::OsString;
use std::panic;
use std::path::Path;
use std::process::{self, ExitCode};

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};
use larva_abi::target::Target;
use larva_ir::Module;
use larva_lowering::{Scope, Timings};

use crate::arguments::{Arguments, Build, Command, Dis, Emit, Flags, Native, Run, UNSUPPORTED_COMMANDS};
use crate::error::{BAD_USAGE, Error};
use crate::jit::{self, Way};
use crate::output::{self, Mode};
use crate::pipeline::Built;
use crate::plan::{self, Plan, Request};
use crate::project::Delivery;
use crate::{
    cache, config, depfile, host, inputs, modules, new, pipeline, progress, report, summary, threads, watch, web,
};

/// Runs the `larva` command on a command line that begins with the command's own name.
///
/// It behaves as a whole process does: it sets the panic hook, and `run` does not return once the program starts.
pub fn command(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    panic::set_hook(Box::new(|panic| {
        if plan::is_switched_on("LARVA_DEBUG") {
            output::print_to_stderr(&format!("{panic}\n{}", Backtrace::force_capture()));
        }
    }));
    host::survive_size_limit();
    let words: Vec<_> = words.into_iter().collect();
    let name = words.get(1).and_then(|word| word.to_str()).unwrap_or_default();
    let outcome = match Arguments::try_parse_from(&words).map(|arguments| arguments.command) {
        Ok(Command::Build(arguments)) => build(&arguments),
        Ok(Command::Run(Run { watch: true, flags, .. })) => {
            watch::command(&words, &flags.inputs).map(|never| match never {})
        }
        Ok(Command::Run(arguments)) => run(&arguments),
        Ok(Command::Native(arguments)) => native(&arguments),
        Ok(Command::Link(arguments)) => crate::link::command(&arguments),
        Ok(Command::Dis(arguments)) => dis(&arguments),
        Ok(Command::New(arguments)) => threads::on_compiler_stack(|| new::command(&arguments)),
        Ok(Command::Config(arguments)) => config::command(&arguments),
        Ok(Command::Clean) => cache::clean(),
        Ok(Command::Version) => output::print(Arguments::command().render_version().as_bytes()),
        Err(_) if UNSUPPORTED_COMMANDS.contains(&name) => Err(Error::unsupported(format_args!("`larva {name}`"))),
        Err(refusal) if is_command(name) || refusal.kind() == ErrorKind::DisplayVersion => explain(refusal),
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

fn is_command(name: &str) -> bool {
    Arguments::command().find_subcommand(name).is_some()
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
    let plan = Plan::new(flags, Request { is_for_c: arguments.dll, ..Request::build(arguments.emit) })?;
    let path = &plan.output;
    let lines = timed(&plan, flags, |timings| {
        if arguments.check {
            let inputs = plan.read()?;
            let count = inputs.file_count();
            crate::pages::suit(&inputs);
            modules::check(inputs, plan.entry.as_deref(), timings)?;
            Ok(summary::checked(count, timings))
        } else {
            deliver(&plan, &Delivery::plan(&plan, flags.output.is_none())?, timings)
        }
    })?;
    report(&lines, path)
}

fn native(arguments: &Native) -> Result<(), Error> {
    let flags = &arguments.flags;
    let emit = if arguments.exe { Emit::Exe } else { arguments.emit };
    let plan = Plan::new(flags, Request::native(emit, if arguments.library { Scope::Apart } else { Scope::Whole }))?;
    let path = &plan.output;
    let lines =
        timed(&plan, flags, |timings| Ok(summary::native(&plan, emit, path, &produce(&plan, Some(path), timings)?)))?;
    report(&lines, path)
}

fn run(arguments: &Run) -> Result<(), Error> {
    let flags = &arguments.flags;
    let mut plan = Plan::new(flags, Request::run_anywhere(arguments)?)?;
    if let Some(project) = plan.setup.project().filter(|project| project.is_library) {
        return Err(Error::file(&project.file, "a library cannot be run: name it with `proj` in a program's DEPS"));
    }
    if arguments.interpret {
        return interpret(arguments, &plan);
    }
    if plan.target() != Target::OWN {
        return run_elsewhere(arguments, &plan);
    }
    if let Some(way) = plan.in_memory {
        run_in_memory(arguments, &plan, way)?;
        plan = Plan::new(flags, Request::run())?;
    }
    if plan.setup.project().is_some() {
        return run_project(arguments, &plan);
    }
    let mut executable = Vec::new();
    output::print_to_stderr(&timed(&plan, flags, |timings| {
        let path = flags.output.as_deref();
        let built = produce(&plan, path, timings)?;
        let line = summary::built(&plan, path.unwrap_or(Path::new(&plan.name)), &built);
        let in_place = path.filter(|_| built.in_place.is_some());
        executable = in_place.map_or(Ok(built.bytes), inputs::bytes_of)?;
        Ok(line)
    })?);
    let Err(error) = host::replace_process(&plan.name, &executable, &arguments.words);
    Err(Error::Failed(format!("cannot start the program: {error}")))
}

/// Of the other targets, only WebAssembly has something to run it that users can be expected to have.
fn run_elsewhere(arguments: &Run, plan: &Plan) -> Result<(), Error> {
    if plan.target() != Target::Wasm {
        return Err(Error::Usage(format!(
            "this machine cannot run a program for {}: use `larva build`",
            plan.target().name
        )));
    }
    let path =
        Some(plan.output.as_path()).filter(|_| arguments.flags.output.is_some() || plan.setup.project().is_some());
    let mut module = Vec::new();
    output::print_to_stderr(&timed(plan, &arguments.flags, |timings| {
        let delivery = Delivery::plan(plan, false)?;
        let built = produce(plan, path, timings)?;
        delivery.finish(None)?;
        let line = summary::built(plan, path.unwrap_or(Path::new(&plan.name)), &built);
        module = built.bytes;
        Ok(line)
    })?);
    process::exit(web::run(&plan.name, &module, &arguments.words)?)
}

/// It returns without an error only if the program is to be built after all.
fn run_in_memory(arguments: &Run, plan: &Plan, way: Way) -> Result<(), Error> {
    let mut ready = None;
    let lines = timed(plan, &arguments.flags, |timings| {
        ready = jit::prepare(plan, way, timings).map_err(|error| plan.setup.blame(error))?;
        Ok(ready.as_ref().map(|ready| summary::in_memory(plan, way, &ready.entry)).unwrap_or_default())
    })?;
    let Some(ready) = ready else { return Ok(()) };
    output::print_to_stderr(&lines);
    let words = [plan.name.clone().into()].into_iter().chain(arguments.words.iter().cloned());
    ready.start(words.collect()).map(|never| match never {})
}

/// A project's program runs from its output file, beside the files that it needs.
fn run_project(arguments: &Run, plan: &Plan) -> Result<(), Error> {
    let (flags, path) = (&arguments.flags, &plan.output);
    if plan::is_standard_output(path) {
        return Err(Error::Usage("a project runs from its output, so `-o` must name a file".into()));
    }
    let delivery = Delivery::plan(plan, flags.output.is_none())?;
    if arguments.rebuild || flags.are_given() || !delivery.is_current() {
        output::print_to_stderr(&timed(plan, flags, |timings| deliver(plan, &delivery, timings))?);
    } else {
        delivery.finish(None)?;
    }
    Err(Error::io(path, "start it", &host::replace_process_with_file(path, &arguments.words)))
}

/// It returns only if the program does not start.
fn interpret(arguments: &Run, plan: &Plan) -> Result<(), Error> {
    let mut module = Module::default();
    output::print_to_stderr(&timed(plan, &arguments.flags, |timings| {
        module = modules::linked(plan.read()?, plan.entry.as_deref(), Scope::Whole, timings)?;
        larva_lowering::check_regions(&module)?;
        Ok(summary::interpreted(plan, &module))
    })?);
    let words = arguments.words.iter().map(|word| word.as_encoded_bytes().to_vec()).collect();
    threads::on_compiler_stack(|| larva_interpreter::run(&module, words))
}

fn dis(arguments: &Dis) -> Result<(), Error> {
    let text = threads::on_compiler_stack(|| Ok(inputs::lvo(&arguments.input)?.to_string()))?;
    output::print(text.as_bytes())
}

/// Builds the output and what goes beside it, and gives the summary.
fn deliver(plan: &Plan, delivery: &Delivery, timings: &Timings) -> Result<String, Error> {
    let built = produce(plan, Some(&plan.output), timings)?;
    delivery.finish(Some(&built))?;
    Ok(summary::built(plan, &plan.output, &built))
}

/// Builds, and writes the result if it has a `path`.
fn produce(plan: &Plan, path: Option<&Path>, timings: &Timings) -> Result<Built, Error> {
    let file = path.filter(|path| !plan::is_standard_output(path));
    if let Some(file) = file {
        output::check(file, &plan.input_files())?;
    }
    let built = pipeline::build(plan, file, timings).map_err(|error| plan.setup.blame(error))?;
    for (file, _) in &built.beside {
        output::check(file, &plan.input_files())?;
        if Some(file.as_path()) == path {
            return Err(Error::file(file, "two results of the build would have this name: give `-o` another"));
        }
    }
    built.beside.iter().try_for_each(|(file, bytes)| output::write(file, bytes, Mode::Data))?;
    match path {
        Some(path) if plan::is_standard_output(path) => output::print(&built.bytes)?,
        Some(_) if built.in_place.is_some() => {}
        Some(path) => {
            let mode = if plan.product.is_linked() { Mode::Executable } else { Mode::Data };
            timings.time("write", || output::write(path, &built.bytes, mode))?;
        }
        None => {}
    }
    Ok(built)
}

/// Prints the summary, out of the way of a result that went to `path`.
fn report(lines: &str, path: &Path) -> Result<(), Error> {
    if plan::is_standard_output(path) {
        output::print_to_stderr(lines);
        return Ok(());
    }
    output::print(lines.as_bytes())
}

/// Runs `work` on the compiler's stack, and adds what the flags ask to be told of it to the lines that it gives, or to files.
fn timed(
    plan: &Plan,
    flags: &Flags,
    work: impl FnOnce(&Timings) -> Result<String, Error> + Send,
) -> Result<String, Error> {
    let trace = flags.timings.as_ref().and_then(Option::as_deref);
    let side_files: Vec<_> = trace.into_iter().chain(flags.depfile.as_deref()).collect();
    for (position, &file) in side_files.iter().enumerate() {
        output::check(file, &plan.input_files())?;
        if file == plan.output || side_files[..position].contains(&file) {
            return Err(Error::file(file, "two results of the build would have this name"));
        }
    }
    let timings = &Timings::default();
    let lines = progress::during(timings, || threads::on_compiler_stack(|| work(timings)));
    if plan::is_switched_on("LARVA_TIMINGS") {
        output::print_to_stderr(&report::details(timings));
    }
    let lines = lines?;
    if let Some(file) = &flags.depfile {
        let inputs = [plan.input_files(), Vec::from_iter(plan.setup.config_file())].concat();
        output::write(file, &depfile::text(&plan.output, &inputs)?, Mode::Data)?;
    }
    trace.into_iter().try_for_each(|file| output::write(file, report::trace(timings).as_bytes(), Mode::Data))?;
    Ok(if flags.timings.is_some() { format!("{lines}timings: {}\n", report::summary(timings)) } else { lines })
}
