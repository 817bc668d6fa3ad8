//! The command line as typed. What the flags mean together is decided in [`crate::plan`].

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use larva_lowering::Optimization;
use larva_queen::settings::TARGETS;

use crate::tier::Polly;
use crate::{config, link, new};

/// Commands that scripts written for other releases of Larva may use.
pub const UNSUPPORTED_COMMANDS: &[&str] =
    &["lib", "hive", "tool", "languages", "bind", "types", "show", "search", "lsp", "polyglot", "queen"];

/// Larva compiles Antril programs and Larva IR to native code.
#[derive(Parser)]
#[command(name = "larva", bin_name = "larva", version, args_override_self = true, arg_required_else_help = true)]
#[command(after_help = "`larva COMMAND --help` lists a command's flags.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile a project or source files to an executable (by default through LLVM, at -O3)
    Build(Build),
    /// Build a project or source files, and run the program (source files run in memory, and start at once)
    Run(Run),
    /// Compile modules to an object file (by default through LLVM, at -O2)
    Native(Native),
    /// Link objects of either tier, and C objects and libraries, into an executable
    Link(link::Link),
    /// Print a .lvo file as text IR
    Dis(Dis),
    /// Make a project from a template
    New(new::Arguments),
    /// Show or change your default settings
    Config(config::Arguments),
    /// Empty the build cache
    Clean,
    /// Print the version
    Version,
}

#[derive(Args)]
pub struct Build {
    /// Report errors and write nothing
    #[arg(long, conflicts_with = "depfile")]
    pub check: bool,
    /// Make a shared library of the [Export] functions, and its header for C
    #[arg(long, conflicts_with = "entry")]
    pub dll: bool,
    /// What to write
    #[arg(long, value_name = "KIND", default_value = "exe")]
    pub emit: Emit,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub flags: Flags,
    /// The program's arguments
    #[arg(last = true, value_name = "WORDS")]
    pub words: Vec<OsString>,
    /// Build a project even if its output is up to date
    #[arg(long)]
    pub rebuild: bool,
    /// Run it in the reference interpreter, which is slow but reports uses of uninitialised or freed memory
    #[arg(long, conflicts_with_all = CODE_FLAGS)]
    pub interpret: bool,
    /// Run it in memory: start on Cranelift and finish on LLVM or, with --debug or -O, use that tier alone
    #[arg(long, conflicts_with_all = NOT_IN_MEMORY)]
    pub jit: bool,
    /// Run it in memory, and do not recompile what is hot
    #[arg(long, conflicts_with_all = NOT_IN_MEMORY, conflicts_with_all = TIER_FLAGS)]
    pub no_tiering: bool,
    /// Run it in memory, and compile no function before it is called
    #[arg(long, conflicts_with_all = NOT_IN_MEMORY, conflicts_with_all = TIER_FLAGS)]
    pub no_speculation: bool,
    /// Build and run again whenever an input changes
    #[arg(long)]
    pub watch: bool,
}

const NOT_IN_MEMORY: [&str; 4] = ["output", "depfile", "interpret", "rebuild"];

/// Those of [`Flags::choose_a_tier`].
const TIER_FLAGS: [&str; 12] = [
    "debug",
    "level",
    "debug_information",
    "optimize",
    "mix",
    "backend",
    "roots",
    "profile_record",
    "profile_use",
    "polly",
    "polly_opt",
    "polly_plugin",
];

/// The flags that only say how code is generated, or where it goes.
const CODE_FLAGS: [&str; 17] = [
    "polly",
    "polly_opt",
    "polly_plugin",
    "output",
    "depfile",
    "debug",
    "level",
    "debug_information",
    "optimize",
    "mix",
    "backend",
    "cpu",
    "roots",
    "no_bce",
    "disable",
    "profile_record",
    "profile_use",
];

#[derive(Args)]
#[command(mut_arg("output", |it| it.required(true)), mut_arg("inputs", |it| it.required(true)))]
pub struct Native {
    /// What to write
    #[arg(long, value_name = "KIND", default_value = "obj")]
    pub emit: Emit,
    /// Link an executable, whatever --emit says
    #[arg(long, conflicts_with = "library")]
    pub exe: bool,
    /// Compile apart, for `larva link`: keep every export, leave imports open, and need no entry
    #[arg(long)]
    pub library: bool,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
pub struct Dis {
    #[arg(value_name = "FILE")]
    pub input: PathBuf,
}

#[derive(Args, Default, PartialEq)]
pub struct Flags {
    /// Antril source files (.ant), Larva IR (.lir, .lvo), a project (.queen, or its folder) [default: the nearest project]
    #[arg(value_name = "FILES")]
    pub inputs: Vec<PathBuf>,
    /// Where to write the result; `-` is standard output
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Compile quickly, through Cranelift
    #[arg(long)]
    pub debug: bool,
    /// Compile through LLVM, at level 0 to 3
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(..=3))]
    pub level: Option<u8>,
    /// Give LLVM's code debug information
    #[arg(short = 'g')]
    pub debug_information: bool,
    /// With --debug: compile the functions whose name matches through LLVM; `*` and `?` are wildcards
    #[arg(long, value_name = "PATTERN", action = ArgAction::Append)]
    pub optimize: Vec<String>,
    /// Choose each function's tier by a hash of its name and this number
    #[arg(long, value_name = "SEED")]
    pub mix: Option<u64>,
    /// The code generator
    #[arg(long, value_name = "NAME")]
    pub backend: Option<Backend>,
    /// The platform to build for [default: native]
    #[arg(long, value_name = "NAME", value_parser = TARGETS)]
    pub target: Option<String>,
    /// How exceptions travel on Windows [default: seh if all code is LLVM's, else flag]
    #[arg(long, value_name = "HOW")]
    pub exceptions: Option<Exceptions>,
    /// The processor to compile for: generic, native, or a name such as x86-64-v3 [default: generic]
    #[arg(long, value_name = "NAME")]
    pub cpu: Option<String>,
    /// How the collector finds references in LLVM's frames [default: precise for an object, else conservative]
    #[arg(long, value_name = "KIND")]
    pub roots: Option<Roots>,
    /// Keep the bounds checks that are proven never to fail
    #[arg(long)]
    pub no_bce: bool,
    /// Leave out these optimizations of -O2 and -O3
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = optimization_parser())]
    pub disable: Vec<Optimization>,
    /// Let Polly reorder nests of loops over arrays
    #[arg(long)]
    pub polly: bool,
    /// Run Polly in this `opt` of LLVM 22, and not in larva
    #[arg(long, value_name = "PROGRAM")]
    pub polly_opt: Option<PathBuf>,
    /// Make that `opt`, or the one on the PATH, load Polly from this file
    #[arg(long, value_name = "FILE")]
    pub polly_plugin: Option<PathBuf>,
    /// Make the program count where its branches and calls go, and add that to this file when it ends
    #[arg(long, value_name = "FILE", value_parser = NonEmptyStringValueParser::new())]
    pub profile_record: Option<String>,
    /// Optimize for the counts in this file
    #[arg(long, value_name = "FILE", conflicts_with = "profile_record")]
    pub profile_use: Option<PathBuf>,
    /// How memory is managed; `default` is tracing [default: the project's, else tracing]
    #[arg(long, value_name = "MODE", value_parser = ["default", "tracing", "refcount", "arena", "manual"])]
    pub gc: Option<String>,
    /// Count references in this object too, so that it links with objects in that mode
    #[arg(long, value_name = "MODE", value_parser = ["refcount"])]
    pub beside: Option<String>,
    /// Check the borrows of Larva IR inputs [default: off]
    #[arg(long, value_name = "HOW", value_parser = ["off", "warn", "enforce"])]
    pub borrowcheck: Option<String>,
    /// Start at this function instead of Main or main: Namespace.Type.Function, or module::name in IR
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// Print how long each phase took; with =FILE, also write a trace that Perfetto opens
    #[arg(long, value_name = "FILE", require_equals = true)]
    pub timings: Option<Option<PathBuf>>,
    /// Write the files that the build read to this one, for Make or Ninja
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Neither read nor fill the build cache
    #[arg(long)]
    pub no_cache: bool,
    /// It is known, so that asking for it gets a better answer than "unknown".
    #[arg(long, hide = true)]
    pub core: Option<PathBuf>,
}

impl Flags {
    /// Whether there is any flag at all.
    pub fn are_given(&self) -> bool {
        *self != Flags { inputs: self.inputs.clone(), ..Flags::default() }
    }

    /// Whether there is any that bears on the code.
    pub fn shape_the_code(&self) -> bool {
        let (inputs, entry, timings) = (self.inputs.clone(), self.entry.clone(), self.timings.clone());
        *self != Flags { inputs, entry, timings, no_cache: self.no_cache, ..Flags::default() }
    }

    /// Whether there is any that makes sense only for code that is compiled once.
    pub fn choose_a_tier(&self) -> bool {
        self.debug
            || self.debug_information
            || !self.optimize.is_empty()
            || [self.level.is_some(), self.mix.is_some(), self.backend.is_some(), self.roots.is_some()].contains(&true)
            || self.profile_record.is_some()
            || self.profile_use.is_some()
            || self.polly().is_some()
    }

    pub fn polly(&self) -> Option<Polly> {
        Some(Polly { opt: self.polly_opt.clone(), plugin: self.polly_plugin.clone() })
            .filter(|it| self.polly || it.is_outside())
    }

    /// The settings that a flag replaces, among those that may ask for what is not supported.
    pub fn overridden_keys(&self) -> Vec<&'static str> {
        let keys = [
            (self.debug || self.backend.is_some(), "backend"),
            (self.cpu.is_some(), "cpu"),
            (self.gc.is_some(), "gc"),
            (self.borrowcheck.is_some(), "borrowcheck"),
            (self.target.is_some(), "target"),
        ];
        keys.into_iter().filter_map(|(is_given, key)| is_given.then_some(key)).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Exceptions {
    /// A flag that each call tests
    Flag,
    /// Structured exception handling, which costs nothing until a throw
    Seh,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Backend {
    Llvm,
    #[value(alias = "x64")]
    Cranelift,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Roots {
    Precise,
    Conservative,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// An executable
    Exe,
    /// An object file
    Obj,
    /// Assembly
    Asm,
    /// LLVM IR, after optimization
    Ll,
    /// Cranelift IR
    Clif,
    /// Larva IR, as the front end makes it
    Ir,
    /// Low IR, as the code generators get it
    Low,
    /// One module of Larva IR, as a file to keep
    Lvo,
}

fn optimization_parser() -> impl TypedValueParser<Value = Optimization> {
    let named = |name: String| Optimization::ALL.into_iter().find(|it| it.name() == name).expect("it is one of them");
    PossibleValuesParser::new(Optimization::ALL.map(Optimization::name)).map(named)
}
