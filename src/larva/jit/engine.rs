//! Compiles each function through Cranelift when it is first called, or when that seems near.
//!
//! A thread that compiles is running, as far as the collector knows, and nothing here waits for a collection. So no object moves
//! while the arguments of a first call are in registers.

use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use larva_abi::entry::FUNCTION_SYMBOL;
use larva_ir::Module;
use larva_lowering::Timings;
use larva_lowering::lazy::{HOT_SYMBOL, Lazy, Needs, Quick};
use larva_lowering::low::Data;

use super::kept::Kept;
use super::log::{Log, Reason};
use super::speculation::Speculation;
use super::stubs::{self, Stubs};
use super::tiering::Tiering;
use super::{Laziness, Runtime, lock, process};
use crate::code::Side;
use crate::error::Error;
use crate::tier::QuickCompiler;

/// The states of a function. One that has failed ahead of its call fails again at the call, where that is reported.
const UNTOUCHED: u8 = 0;
const TAKEN: u8 = 1;
const FAILED: u8 = 2;

/// A thread that waits for another's work yields so often, and then sleeps for so long at a time.
const YIELDS: usize = 2_000;
const NAP: Duration = Duration::from_micros(100);

static ENGINE: OnceLock<Engine> = OnceLock::new();

pub struct Engine {
    pub lazy: Lazy<'static>,
    pub runtime: Mutex<Runtime>,
    pub stubs: Stubs,
    pub log: Log,
    compiler: QuickCompiler,
    states: Vec<AtomicU8>,
    speculation: Option<Speculation>,
    tiering: Option<Tiering>,
}

impl Engine {
    /// A process has one, for good. `side` is that of optimized code.
    pub fn new(
        module: &'static mut Module,
        side: &Side,
        laziness: Laziness,
        (mut runtime, kept): (Runtime, Kept),
        timings: &Timings,
    ) -> Result<&'static Self, Error> {
        let lazy = timings.time("analyses", || Lazy::new(module, side.lowering, timings))?;
        let stubs = Stubs::new(&mut runtime.image, lazy.function_count())?;
        let entry = lazy.number_of(FUNCTION_SYMBOL).expect("a whole program has an entry");
        runtime.set_entry(stubs.address(entry), &lazy.entry_info().bytes);
        runtime.image.define(HOT_SYMBOL, stubs::out_of_fuel as *const () as usize);
        let has_spare_processor = || thread::available_parallelism().is_ok_and(|count| count.get() > 1);
        let engine = Self {
            runtime: runtime.into(),
            stubs,
            log: Log::new(timings),
            compiler: side.generator.quick_compiler()?,
            states: (0..lazy.function_count()).map(|_| AtomicU8::new(UNTOUCHED)).collect(),
            speculation: (laziness.speculates && has_spare_processor()).then(Speculation::default),
            tiering: laziness.tiers.then(|| Tiering::new(lazy.function_count(), side, laziness.threshold, kept)),
            lazy,
        };
        ENGINE.set(engine).map_err(|_| Error::Failed("this process already runs a program in memory".into()))?;
        let engine = get();
        if let Some(tiering) = &engine.tiering {
            timings.time("cache", || tiering.restore(engine))?;
        }
        Ok(engine)
    }

    /// The program is about to start.
    pub fn start(&'static self) {
        extern "C" fn report() {
            get().log.print(&get().lazy);
        }
        if self.log.is_kept() {
            self.log.note_start();
            // SAFETY: it is a plain function.
            unsafe { libc::atexit(report) };
        }
    }

    /// What a function's symbol stands for.
    pub fn function_address(&self, symbol: &str) -> Option<usize> {
        self.lazy.number_of(symbol).map(|function| self.stubs.address(function))
    }

    pub fn is_untouched(&self, function: usize) -> bool {
        self.states[function].load(Ordering::Relaxed) == UNTOUCHED && self.stubs.code(function).is_none()
    }

    /// Whether this thread is now the one to compile it.
    pub fn take(&self, function: usize) -> bool {
        self.is_untouched(function) && self.change_state(function, UNTOUCHED, TAKEN)
    }

    fn change_state(&self, function: usize, from: u8, to: u8) -> bool {
        self.states[function].compare_exchange(from, to, Ordering::Relaxed, Ordering::Relaxed).is_ok()
    }

    fn speculation(&self) -> Option<&Speculation> {
        self.speculation.as_ref().filter(|_| !process::is_forked())
    }

    fn wait_for(&'static self, function: usize) -> Result<usize, Error> {
        self.speculation().inspect(|speculation| speculation.note_call());
        for round in 0.. {
            if let Some(code) = self.stubs.code(function) {
                return Ok(code);
            }
            let has_worked = process::without_fork(|| {
                if self.take(function) || self.change_state(function, FAILED, TAKEN) {
                    return self.compile(|is_first| is_first.then_some((function, 1.0)), Reason::Called).map(|()| true);
                }
                // Another thread is at it, so this one does what that would do next.
                Ok(self.speculation().is_some_and(|speculation| speculation.work(self, 1)))
            })?;
            match round {
                _ if has_worked => {}
                ..YIELDS => thread::yield_now(),
                _ => thread::sleep(NAP),
            }
        }
        unreachable!("the rounds have no end")
    }

    /// Compiles the functions that `next` gives and this thread has [taken](Self::take), as one object. Each comes with the
    /// chance that it will be called. `next` is told whether it is asked for the first time.
    pub fn compile(
        &'static self,
        mut next: impl FnMut(bool) -> Option<(usize, f32)>,
        reason: Reason,
    ) -> Result<(), Error> {
        let (began, mut taken) = (Instant::now(), Vec::new());
        let outcome = process::guarded(|| {
            let mut lowered = Vec::new();
            while let Some((function, chance)) = next(taken.is_empty()) {
                taken.push(function);
                let quick = self.lazy.quick(function, self.tiering.is_some())?;
                self.speculation().inspect(|speculation| speculation.expect(self, &quick.callees, chance));
                lowered.push(quick);
            }
            if lowered.is_empty() { Ok(()) } else { self.load(&taken, lowered) }
        });
        match outcome {
            Ok(()) => self.log.note_quick(began, reason, taken),
            Err(_) => taken.into_iter().for_each(|function| _ = self.change_state(function, TAKEN, FAILED)),
        }
        outcome
    }

    fn load(&'static self, numbers: &[usize], lowered: Vec<Quick>) -> Result<(), Error> {
        let (mut functions, mut all_needs, mut all_counters) = (Vec::new(), Needs::default(), Vec::new());
        for Quick { function, needs, counters, .. } in lowered {
            functions.push(function);
            all_needs.extend(needs);
            all_counters.push(counters);
        }
        let program = self.lazy.program(functions);
        let object = self.compiler.compile(&program)?;

        let mut runtime = lock(&self.runtime);
        let data = self.lazy.data(all_needs, &|symbol| runtime.image.address(symbol).is_some())?;
        for (&function, counters) in numbers.iter().zip(all_counters) {
            if let (Some(tiering), Some(counters)) = (&self.tiering, counters) {
                tiering.watch(function, counters, &mut runtime.image)?;
            }
        }
        self.link(&mut runtime, object, &data)?;
        for (&number, function) in numbers.iter().zip(&program.functions) {
            self.stubs.offer(number, runtime.address(&function.symbol)?);
        }
        drop(runtime);
        if let Some(speculation) = self.speculation() {
            let in_tables = data.iter().flat_map(|item| &item.pointers);
            speculation.expect_methods(self, in_tables.filter_map(|pointer| self.lazy.number_of(&pointer.target)));
        }
        Ok(())
    }

    pub fn link(&self, runtime: &mut Runtime, object: Vec<u8>, data: &[Data]) -> Result<(), Error> {
        let functions = &|symbol: &str| self.function_address(symbol);
        runtime.add_data(data, functions)?;
        Ok(runtime.image.load(vec![object], functions)?)
    }
}

fn get() -> &'static Engine {
    ENGINE.get().expect("no code exists without it")
}

/// Gives the code of a function whose stub has been called.
pub extern "C" fn code_for_call(function: usize) -> usize {
    process::interrupting(|| get().log.waiting(|| get().wait_for(function)))
}

/// See [`HOT_SYMBOL`].
pub extern "C" fn hot(function: u32, probe: u32) {
    let engine = get();
    engine.tiering.iter().for_each(|tiering| tiering.hot(engine, function as usize, probe as usize));
}
