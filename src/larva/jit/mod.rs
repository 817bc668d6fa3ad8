//! Runs a program in this process's memory. `docs/jit.md` has the reasons.

mod engine;
mod kept;
mod log;
mod process;
mod runtime;
mod speculation;
mod stubs;
mod tiering;
mod way;

use std::convert::Infallible;
use std::ffi::OsString;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use larva_ir::{Mode, Module};
use larva_lowering::{Fault, Scope, Timings};

use self::engine::Engine;
use self::kept::Kept;
pub use self::process::is_cramped;
pub use self::runtime::Runtime;
pub use self::way::{Laziness, Way};
use crate::cache::Cache;
use crate::error::Error;
use crate::plan::Plan;
use crate::{header, link, modules, pages};

/// A program that is ready to start.
pub struct Ready {
    runtime: &'static Mutex<Runtime>,
    engine: Option<&'static Engine>,
    pub entry: String,
}

/// `None` if the way is optional, and the program had better be built.
pub fn prepare(plan: &Plan, way: Way, timings: &Timings) -> Result<Option<Ready>, Error> {
    // The compiler's pool of threads lives on beside the program.
    process::without_signals(|| compile(plan, way, timings))
}

fn compile(plan: &Plan, way: Way, timings: &Timings) -> Result<Option<Ready>, Error> {
    let (inputs, cache) = (plan.read()?, Cache::open(plan.bypasses_cache || plan.code_settings().is_none())?);
    pages::suit(&inputs);
    let kept = Kept::new(cache, plan, way, &inputs);
    let (module, runtime) = thread::scope(|scope| {
        // Loading the runtime takes about as long as the front end does for a small program.
        let loading = thread::Builder::new().spawn_scoped(scope, || Runtime::new(|_| Ok(())));
        let module = match way {
            Way::Whole => modules::linked(inputs, plan.entry.as_deref(), Scope::Whole, timings),
            Way::Lazy(_) => modules::linked_lazily(inputs, plan.entry.as_deref(), timings),
        };
        let runtime = timings.time("runtime", || match loading {
            Ok(thread) => thread.join().unwrap_or_else(|panic| Err(Error::Internal(Fault::of_panic(panic)))),
            Err(_) => Runtime::new(|_| Ok(())),
        });
        Ok::<_, Error>((module?, runtime?))
    })?;
    if matches!(way, Way::Lazy(Laziness { is_optional: true, .. })) && is_better_built(&module) {
        return Ok(None);
    }
    link::check_export_names(header::exports(&module).map(|(symbol, _)| symbol))?;
    let entry = module.entry.as_ref().map(|it| module.functions[it.declared].name.to_string()).unwrap_or_default();
    let Way::Lazy(laziness) = way else {
        let mut runtime = runtime;
        let objects = plan.route.objects(plan.route.lower(&module, timings)?, kept.cache(), timings)?;
        timings.time("load", || runtime.load_program(objects))?;
        return Ok(Some(Ready { runtime: Box::leak(Box::new(runtime.into())), engine: None, entry }));
    };
    let engine = Engine::new(Box::leak(Box::new(module)), &plan.route.main, laziness, (runtime, kept), timings)?;
    Ok(Some(Ready { runtime: &engine.runtime, engine: Some(engine), entry }))
}

/// Only a file's exports can be found by name from C, and only a debug build checks the use of manual memory.
fn is_better_built(module: &Module) -> bool {
    header::exports(module).next().is_some() || module.domains().contains(&Mode::Manual)
}

impl Ready {
    /// `words` is the program's whole command line. The process ends as the program does.
    pub fn start(self, words: Vec<OsString>) -> Result<Infallible, Error> {
        let main = lock(self.runtime).main()?;
        process::hand_over();
        self.engine.inspect(|engine| engine.start());
        main.run(words)
    }
}

/// A compiler's panic ends the process, so whatever it has left half done is not looked at for long.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
