//! Turns flags, settings and environment variables into a plan for one build, or refuses them before any work is done.

use std::env;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use larva_abi::target::{Format, Target};
use larva_lowering::{Optimizations, Profile, Profiling, Scope, low};
use larva_queen::settings::DEPENDENCY_LEVEL;

use crate::arguments::{Backend, Emit, Flags, Roots, Run};
use crate::code::{Route, Side};
use crate::error::Error;
use crate::inputs::{self, Inputs};
use crate::jit::{self, Laziness, Way};
use crate::mix::{Choice, Pattern};
use crate::project::Setup;
use crate::tier::{Form, Generator, HAS_LLVM, Tier};
use crate::{cache, output, targets, web};

pub struct Plan {
    pub setup: Setup,
    pub output: PathBuf,
    /// The name of the module that the source files make.
    pub name: String,
    pub entry: Option<String>,
    pub route: Route,
    pub product: Product,
    /// The code has no entry, and C calls its exports.
    pub is_for_c: bool,
    /// The file that `--profile-use` names.
    profile: Option<PathBuf>,
    pub bypasses_cache: bool,
    /// Set if the program runs in memory. The route of a lazy one is that of its optimized code.
    pub in_memory: Option<Way>,
}

/// What a command asks for, apart from its common flags.
#[derive(Clone, Copy)]
pub struct Request {
    pub emit: Emit,
    pub scope: Scope,
    /// It serves loose files when no flag implies one and no setting names one.
    pub default_backend: Backend,
    pub default_level: u8,
    /// The code may end up beside any other, so it polls and by default has precise roots.
    pub is_object: bool,
    pub is_for_c: bool,
    pub in_memory: Option<Way>,
}

impl Request {
    pub fn build(emit: Emit) -> Request {
        let is_object = emit == Emit::Obj;
        Request {
            emit,
            scope: Scope::Whole,
            default_backend: Backend::Llvm,
            default_level: 3,
            is_object,
            is_for_c: false,
            in_memory: None,
        }
    }

    pub fn run() -> Request {
        Request { default_backend: Backend::Cranelift, ..Request::build(Emit::Exe) }
    }

    /// As [`Self::run`], but in memory if that is asked for or nothing else is.
    pub fn run_anywhere(arguments: &Run) -> Result<Request, Error> {
        let (flags, is_asked) = (&arguments.flags, arguments.jit || arguments.no_tiering || arguments.no_speculation);
        let laziness = Laziness {
            tiers: HAS_LLVM && !arguments.no_tiering,
            speculates: !arguments.no_speculation,
            threshold: number_in("LARVA_JIT_THRESHOLD")?.filter(|&count| count > 0).map(|count| count as u64),
            is_optional: !is_asked,
        };
        let in_memory = match is_asked {
            true if flags.choose_a_tier() => Some(Way::Whole),
            false if flags.shape_the_code() || arguments.interpret || jit::is_cramped() => None,
            _ => Some(Way::Lazy(laziness)),
        };
        Ok(Request { in_memory, ..Request::run() })
    }

    pub fn native(emit: Emit, scope: Scope) -> Request {
        Request { scope, default_level: 2, is_object: emit != Emit::Exe, ..Request::build(emit) }
    }
}

/// Where the pipeline stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    LarvaIr,
    Lvo,
    LowIr,
    Code(Form),
    Executable,
    SharedLibrary,
}

impl Plan {
    pub fn new(flags: &Flags, mut request: Request) -> Result<Plan, Error> {
        if flags.core.is_some() {
            return Err(Error::unsupported("`--core`"));
        }
        let product = match request.emit {
            Emit::Exe => Product::Executable,
            Emit::Obj => Product::Code(Form::Object),
            Emit::Asm => Product::Code(Form::Assembly),
            Emit::Ll | Emit::Clif => Product::Code(Form::OwnIr),
            Emit::Ir => Product::LarvaIr,
            Emit::Low => Product::LowIr,
            Emit::Lvo => Product::Lvo,
        };
        if request.scope == Scope::Apart && product == Product::Executable {
            return Err(Error::Usage("`--library` makes an object for `larva link`, not an executable".into()));
        }
        let mut setup = Setup::find(&flags.inputs, &flags.overridden_keys())?;
        for (key, value) in [("gc", &flags.gc), ("borrowcheck", &flags.borrowcheck), ("target", &flags.target)] {
            setup.settings.extend(value.clone().map(|value| (key, value)));
        }
        let target = setup.target();
        let has_own_way = setup.project().is_some()
            || target != Target::OWN
            || ["backend", DEPENDENCY_LEVEL.name].iter().any(|it| setup.setting(it).is_some());
        request.in_memory.take_if(|way| has_own_way && matches!(way, Way::Lazy(Laziness { is_optional: true, .. })));
        let is_for_c = request.is_for_c || setup.is_library() && product == Product::Executable;
        if setup.is_library() && !is_for_c {
            request.scope = Scope::Apart;
        }
        let product = if is_for_c && product == Product::Executable { Product::SharedLibrary } else { product };
        let mut route = route(flags, request, &setup)?;
        route.profiling = profiling(flags, &route, is_for_c)?;
        targets::settle(&mut route, flags, request, product)?;
        let extension = product.extension(route.main.generator.tier, target);
        let given = flags.output.as_deref().map(|path| match setup.project() {
            Some(project) if product == Product::Lvo && output::is_folder(path) => lvo_in(path, &project.name),
            _ if product.is_linked() && target.format == Format::Wasm => web::module_path(path),
            _ => path.to_owned(),
        });
        let name = setup.module_name(given.as_deref().filter(|path| !is_standard_output(path)));
        let output = given.unwrap_or_else(|| match product {
            Product::SharedLibrary => setup.default_library(extension),
            _ => setup.default_output(extension),
        });
        Ok(Plan {
            setup,
            output,
            name,
            entry: flags.entry.clone(),
            route,
            product,
            is_for_c,
            profile: flags.profile_use.clone(),
            // No key covers what an outside program does.
            bypasses_cache: flags.no_cache || flags.polly().is_some_and(|polly| polly.is_outside()),
            in_memory: request.in_memory,
        })
    }

    pub fn target(&self) -> Target {
        self.route.target()
    }

    /// Those that no output may replace.
    pub fn input_files(&self) -> Vec<PathBuf> {
        self.setup.files().into_iter().chain(self.profile.clone()).collect()
    }

    /// All that decides what code the inputs become, unless the processor is unknown.
    pub fn code_settings(&self) -> Option<impl Debug> {
        Some((&self.route, &self.entry, cache::processor(&self.route.main.generator.cpu)?))
    }

    pub fn read(&self) -> Result<Inputs, Error> {
        // A project that is compiled apart leaves its dependencies' files of IR to their objects.
        let linked_projects = match (self.product, self.route.scope()) {
            (Product::LarvaIr | Product::Lvo, _) => 0,
            (_, Scope::Apart) => 1,
            _ => usize::MAX,
        };
        self.setup.read(&self.name, linked_projects)
    }
}

impl Product {
    pub fn is_linked(self) -> bool {
        matches!(self, Product::Executable | Product::SharedLibrary)
    }

    fn extension(self, tier: Tier, target: Target) -> &'static str {
        let [executable, library, object] = target.extensions;
        match self {
            Product::LarvaIr => "lir",
            Product::Lvo => "lvo",
            Product::LowIr => "low",
            Product::Code(Form::OwnIr) if tier == Tier::Cranelift => "clif",
            Product::Code(Form::OwnIr) => "ll",
            Product::Code(Form::Assembly) => "s",
            Product::Code(Form::Object) => object,
            Product::Executable => executable,
            Product::SharedLibrary => library,
        }
    }
}

fn route(flags: &Flags, request: Request, setup: &Setup) -> Result<Route, Error> {
    let usual_backend = match setup.setting("backend") {
        Some("cranelift" | "x64") => Backend::Cranelift,
        None if setup.project().is_none() && setup.target().format != Format::Wasm => request.default_backend,
        _ => Backend::Llvm,
    };
    let is_lazy = matches!(request.in_memory, Some(Way::Lazy(_)));
    let usual_backend = if is_lazy { Backend::Llvm } else { usual_backend };
    let dependency_level = dependency_level(flags, request, setup, usual_backend);
    let set_level = setup.level("optimization").filter(|_| !is_lazy);
    let level = flags.level.or(dependency_level).or(set_level).unwrap_or(request.default_level);
    let named_cpu = flags.cpu.as_deref().or(setup.setting("cpu"));
    let is_cpu_implied = named_cpu.is_none() && request.in_memory.is_some();
    let cpu = named_cpu.unwrap_or(if is_cpu_implied { "native" } else { "generic" });
    let (verify, pass_limit) = (is_switched_on("LARVA_VERIFY"), number_in("LARVA_PASS_LIMIT")?);
    if flags.polly().is_some() && level < 2 {
        return Err(Error::Usage("`--polly` needs -O2 or -O3".into()));
    }
    let split = number_in("LARVA_SPLIT")?.filter(|&count| count > 0);
    let side = |backend| {
        let default_roots =
            if request.is_object || request.in_memory.is_some() { Roots::Precise } else { Roots::Conservative };
        let (tier, roots) = match backend {
            Backend::Cranelift => (Tier::Cranelift, Roots::Precise),
            Backend::Llvm => (Tier::Llvm { level }, flags.roots.unwrap_or(default_roots)),
        };
        let polly = flags.polly().filter(|_| tier != Tier::Cranelift);
        let lowering = larva_lowering::Options {
            platform: low::Platform { target: setup.target(), unwinds: false },
            scope: request.scope,
            roots: if roots == Roots::Precise { low::Roots::Precise } else { low::Roots::Conservative },
            debug: tier == Tier::Cranelift || flags.debug_information,
            eliminate_bounds_checks: !flags.no_bce,
            optimizations: flags.disable.iter().fold(tier.optimizations(), |all, &one| all.without(one)),
            versions_nests: polly.is_some(),
            inlines_accessors: tier == Tier::Cranelift,
            keeps_wide_integers: tier != Tier::Cranelift,
            is_beside_counting: flags.beside.is_some(),
            always_polls: request.is_object,
            has_opaque_polls: is_switched_on("LARVA_POLL_OPAQUE"),
            verify,
            pass_limit,
            ..Default::default()
        };
        Side { lowering, generator: Generator { is_cpu_implied, polly, ..Generator::new(tier, cpu, verify) } }
    };
    let choice = Choice {
        seed: flags.mix,
        patterns: flags.optimize.iter().map(|text| Pattern::new(text)).collect(),
        outside: dependency_level.map(|_| setup.own_files().iter().map(|it| it.to_string_lossy().into()).collect()),
    };
    if choice.is_empty() {
        let backend = implied_backend(flags, request.emit)?.unwrap_or(usual_backend);
        return Ok(Route { main: side(backend), mix: None, profiling: None, split });
    }
    let problem = match request.emit {
        _ if flags.backend == Some(Backend::Llvm) => "`--backend llvm` asks for only one",
        Emit::Obj => "an object file holds only one's code: build an executable, or compile the modules apart",
        Emit::Ll | Emit::Clif => "each has an IR of its own: use `--emit low` or `--emit asm`",
        _ => {
            return Ok(Route {
                main: side(Backend::Cranelift),
                mix: Some((side(Backend::Llvm), choice)),
                profiling: None,
                split,
            });
        }
    };
    let flag = if flags.mix.is_some() { "--mix" } else { "--optimize" };
    Err(Error::Usage(format!("`{flag}` uses both code generators, and {problem}")))
}

fn profiling(flags: &Flags, route: &Route, is_for_c: bool) -> Result<Option<Profiling>, Error> {
    let flag = match (&flags.profile_record, &flags.profile_use) {
        (None, None) => return Ok(None),
        (Some(_), _) => "--profile-record",
        (None, Some(_)) => "--profile-use",
    };
    if route.mix.is_some() || route.main.lowering.optimizations == Optimizations::NONE {
        return Err(Error::Usage(format!("`{flag}` needs -O2 or -O3 for the whole program, with its optimizations")));
    }
    if is_for_c || route.scope() == Scope::Apart {
        return Err(Error::Usage(format!("`{flag}` is for a whole program, not for a library")));
    }
    let Some(path) = &flags.profile_use else { return Ok(flags.profile_record.clone().map(Profiling::Record)) };
    let profile = Profile::read(&inputs::bytes_of(path)?).map_err(|problem| Error::file(path, problem))?;
    Ok(Some(Profiling::Use(profile)))
}

/// The level at which all but the project's own code goes through LLVM, if this is a Cranelift build that asks for it.
fn dependency_level(flags: &Flags, request: Request, setup: &Setup, usual_backend: Backend) -> Option<u8> {
    let level = setup.level(DEPENDENCY_LEVEL.name)?;
    let backend = if flags.debug { Ok(Some(Backend::Cranelift)) } else { implied_backend(flags, request.emit) };
    if backend.is_ok_and(|backend| backend.unwrap_or(usual_backend) == Backend::Llvm) {
        return None;
    }
    match request.emit {
        _ if request.scope == Scope::Apart || flags.backend == Some(Backend::Llvm) => None,
        Emit::Obj | Emit::Ll | Emit::Clif => {
            let problem = "this kind of output holds the code of one back end, so build an executable";
            output::print_to_stderr(&format!("larva: warning: `{}` has no effect: {problem}\n", DEPENDENCY_LEVEL.name));
            None
        }
        _ => Some(level),
    }
}

/// Several flags make sense for one code generator only. They choose it, and must agree.
fn implied_backend(flags: &Flags, emit: Emit) -> Result<Option<Backend>, Error> {
    let first = |choices: &[(bool, &'static str)]| choices.iter().find_map(|&(given, flag)| given.then_some(flag));
    let cranelift = first(&[
        (flags.debug, "--debug"),
        (flags.backend == Some(Backend::Cranelift), "--backend cranelift"),
        (emit == Emit::Clif, "--emit clif"),
    ]);
    let llvm = first(&[
        (flags.level.is_some(), "-O"),
        (flags.backend == Some(Backend::Llvm), "--backend llvm"),
        (flags.roots == Some(Roots::Conservative), "--roots conservative"),
        (flags.profile_record.is_some(), "--profile-record"),
        (flags.profile_use.is_some(), "--profile-use"),
        (flags.polly().is_some(), "--polly"),
        (emit == Emit::Ll, "--emit ll"),
    ]);
    match (cranelift, llvm) {
        (Some(cranelift), Some(llvm)) => {
            Err(Error::Usage(format!("`{cranelift}` is for Cranelift and `{llvm}` is for LLVM: give only one of them")))
        }
        (Some(_), None) => Ok(Some(Backend::Cranelift)),
        (None, llvm) => Ok(llvm.map(|_| Backend::Llvm)),
    }
}

pub fn lvo_in(folder: &Path, project: &str) -> PathBuf {
    folder.join(format!("{project}.lvo"))
}

pub fn module_name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn is_standard_output(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn number_in(variable: &str) -> Result<Option<usize>, Error> {
    let text = env::var_os(variable).filter(|text| !text.is_empty());
    let number = text.map(|text| text.to_string_lossy().parse());
    number.transpose().map_err(|_| Error::Usage(format!("{variable} must be a whole number")))
}

/// A switch in the environment is on unless it is unset, empty or `0`.
pub fn is_switched_on(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}
