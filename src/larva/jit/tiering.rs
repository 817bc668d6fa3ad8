//! Finds what is hot, and has LLVM compile it again in the background.
//!
//! A probe is given fuel for about one *quantum* of work in its function or loop. Each time that it runs out, it gains
//! a degree of heat. Heat follows from counts and not from time, so a program that waits gains none.

use std::cmp::Reverse;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{iter, slice, thread};

use larva_loader::Image;
use larva_lowering::Timings;
use larva_lowering::lazy::{Counters, Observer, Probe, Wish};
use rustc_hash::FxHashMap;

use super::engine::Engine;
use super::kept::{Batch, Kept};
use super::log::Reason;
use super::{lock, process};
use crate::code::Side;
use crate::error::Error;
use crate::tier::{Form, Generator};
use crate::{output, partitions};

/// In instructions of Low IR. It takes some tens of microseconds.
const QUANTUM: u64 = 250_000;
/// The heat at which a function sets the optimizer going, and at which it is taken along.
const HOT: u32 = 24;
const WARM: u32 = 3;
/// The optimizer first watches for so long, which shows what belongs together and which loops are still running.
const WATCH: Duration = Duration::from_millis(4);
/// A loop with less than this share of its function's heat is not moved by itself.
const LEAST_SHARE: u32 = 8;

pub struct Tiering {
    watched: Vec<OnceLock<Watched>>,
    generator: Generator,
    threshold: Option<u64>,
    waiting: Mutex<Waiting>,
    has_work: Condvar,
    /// Whoever optimizes holds it.
    kept: Mutex<Kept>,
    /// Loops from the cache, for when their functions get quick code.
    restored: Mutex<Vec<(Wish, usize)>>,
}

#[derive(Default)]
struct Waiting {
    /// The functions that have become warm.
    functions: Vec<usize>,
    has_thread: bool,
}

/// A function that has quick code.
struct Watched {
    words: &'static [AtomicU64],
    probes: Box<[Gauge]>,
    /// Since the optimizer last looked at it, as is that of its probes.
    heat: AtomicU32,
}

struct Gauge {
    probe: Probe,
    /// The counts that make a quantum.
    step: u64,
    heat: AtomicU32,
    /// It has been optimized, or cannot be.
    is_settled: AtomicBool,
}

impl Watched {
    fn word(&self, probe: usize, position: usize) -> &AtomicU64 {
        &self.words[Probe::word(probe, position)]
    }

    fn count(&self, probe: usize) -> u64 {
        Probe::count(probe, |word| self.words[word].load(Relaxed))
    }

    fn refill(&self, probe: usize) {
        let step = self.probes[probe].step;
        self.word(probe, Probe::GIVEN).fetch_add(step, Relaxed);
        self.word(probe, Probe::FUEL).store(step, SeqCst);
    }

    /// The loop goes there at its next pass. If a thread has just read the fuel, that happens once it is used up.
    fn set_code(&self, probe: usize, code: usize) {
        self.probes[probe].is_settled.store(true, Relaxed);
        self.word(probe, Probe::CODE).store(code as u64, SeqCst);
        self.drain_if_moved(probe);
    }

    /// Says whether the loop has optimized code.
    fn drain_if_moved(&self, probe: usize) -> bool {
        let has_code = self.word(probe, Probe::CODE).load(SeqCst) != 0;
        if has_code {
            self.word(probe, Probe::FUEL).store(0, Relaxed);
        }
        has_code
    }

    fn is_open(&self, probe: usize) -> bool {
        !self.probes[probe].is_settled.load(Relaxed)
    }

    /// The probes to optimize. `earlier` has each one's count of a moment ago.
    fn choose(&self, earlier: &[u64]) -> Vec<usize> {
        // It will soon be called again. If one call does go on, its loops get hot once more.
        if self.is_open(0) && self.count(0) > 1 {
            return vec![0];
        }
        let outwards = |probe| iter::successors(Some(probe), |&inner: &usize| self.probes[inner].probe.parent);
        // A loop that has not yet made one pass may take long to come round to its optimized code.
        let outermost =
            |probe| outwards(probe).take_while(|&it| self.is_open(it)).filter(|&it| self.count(it) > 0).last();
        let is_hot = |&probe: &usize| self.probes[probe].heat.load(Relaxed) * LEAST_SHARE >= self.heat.load(Relaxed);
        let running = (1..self.probes.len()).filter(|&probe| self.count(probe) != earlier[probe]);
        let mut chosen: Vec<_> = running.filter(is_hot).filter_map(outermost).collect();
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }

    fn cool(&self) {
        self.probes.iter().map(|gauge| &gauge.heat).chain([&self.heat]).for_each(|heat| heat.store(0, Relaxed));
    }
}

impl Tiering {
    pub fn new(function_count: usize, side: &Side, threshold: Option<u64>, kept: Kept) -> Self {
        let (watched, generator) =
            (iter::repeat_with(OnceLock::new).take(function_count).collect(), side.generator.clone());
        let (waiting, has_work, restored) = Default::default();
        Self { watched, generator, threshold, waiting, has_work, kept: kept.into(), restored }
    }

    /// Loads what earlier runs have optimized.
    pub fn restore(&self, engine: &Engine) -> Result<(), Error> {
        let batches = lock(&self.kept).recall();
        batches.into_iter().try_for_each(|batch| self.install(engine, batch, (Instant::now(), Reason::Cached)))
    }

    /// Makes the counters of a function's quick code.
    pub fn watch(&self, function: usize, counters: Counters, image: &mut Image) -> Result<(), Error> {
        if self.watched[function].get().is_some() {
            return Ok(());
        }
        // A line of the processor's cache, so that threads in different functions do not fight for one.
        let start = image.allocate(counters.words * size_of::<u64>(), 64)?;
        image.define(&counters.symbol, start);
        let gauge = |probe: Probe| Gauge {
            probe,
            step: self.threshold.unwrap_or(QUANTUM / probe.weight.max(1) as u64).clamp(1, i64::MAX as u64),
            heat: 0.into(),
            is_settled: (!probe.can_be_optimized).into(),
        };
        // SAFETY: the memory is new, aligned and zeroed, and the image is never dropped.
        let words = unsafe { slice::from_raw_parts(start as *const AtomicU64, counters.words) };
        let probes = counters.probes.into_iter().map(gauge).collect();
        let watched = self.watched[function].get_or_init(|| Watched { words, probes, heat: 0.into() });
        (0..watched.probes.len()).for_each(|probe| watched.refill(probe));
        let restored = lock(&self.restored);
        restored
            .iter()
            .filter(|it| it.0.function == function)
            .for_each(|&(wish, code)| watched.set_code(wish.probe, code));
        Ok(())
    }

    fn watched(&self, function: usize) -> &Watched {
        self.watched[function].get().expect("it has counted")
    }

    /// A probe has run out of fuel.
    pub fn hot(&'static self, engine: &'static Engine, function: usize, probe: usize) {
        let watched = self.watched(function);
        let gauge = &watched.probes[probe];
        if watched.drain_if_moved(probe) {
            return;
        }
        watched.refill(probe);
        gauge.heat.fetch_add(1, Relaxed);
        match watched.heat.fetch_add(1, Relaxed).wrapping_add(1) {
            _ if process::is_forked() => {}
            _ if self.threshold.is_some() => self.optimize_at_once(engine, Wish { function, probe }),
            heat @ (WARM | HOT) => process::interrupting(|| {
                self.note_heat(engine, function, heat);
                Ok(())
            }),
            _ => {}
        }
        // The code may have come since, and the fuel would then hide it.
        watched.drain_if_moved(probe);
    }

    /// Other threads go on meanwhile, even if they get here.
    fn optimize_at_once(&self, engine: &Engine, wish: Wish) {
        let is_open = || self.watched(wish.function).is_open(wish.probe);
        if is_open()
            && let Ok(mut kept) = self.kept.try_lock()
            && is_open()
        {
            process::interrupting(|| engine.log.waiting(|| self.optimize(engine, &[wish], &mut kept)));
        }
    }

    fn note_heat(&'static self, engine: &'static Engine, function: usize, heat: u32) {
        let mut waiting = lock(&self.waiting);
        // The thread that saw it become warm may not have got here yet.
        waiting.functions.push(function);
        if heat == HOT && std::mem::replace(&mut waiting.has_thread, true) {
            self.has_work.notify_one();
        } else if heat == HOT {
            process::in_background("optimizer", move || self.serve(engine));
        }
    }

    fn serve(&self, engine: &Engine) {
        let heat = |function: usize| self.watched(function).heat.load(Relaxed);
        let counts = |function: usize| {
            let watched = self.watched(function);
            (function, (0..watched.probes.len()).map(|probe| watched.count(probe)).collect::<Vec<_>>())
        };
        loop {
            let is_idle = |waiting: &mut Waiting| waiting.functions.iter().all(|&function| heat(function) < HOT);
            let waiting =
                self.has_work.wait_while(lock(&self.waiting), is_idle).unwrap_or_else(PoisonError::into_inner);
            let earlier: FxHashMap<_, _> = waiting.functions.iter().copied().map(counts).collect();
            drop(waiting);
            let began = Instant::now();
            self.generator.warm_up();
            thread::sleep(WATCH.saturating_sub(began.elapsed()));

            let mut functions = std::mem::take(&mut lock(&self.waiting).functions);
            functions.sort_unstable();
            functions.dedup();
            functions.sort_by_cached_key(|&function| Reverse(heat(function)));
            let choose = |&function: &usize| {
                let watched = self.watched(function);
                let probes = watched.choose(earlier.get(&function).unwrap_or(&vec![0; watched.probes.len()]));
                probes.into_iter().map(move |probe| Wish { function, probe })
            };
            let wishes: Vec<_> = functions.iter().flat_map(choose).collect();
            let granted = match process::guarded(|| self.optimize(engine, &wishes, &mut lock(&self.kept))) {
                Ok(granted) => granted,
                Err(error) => return output::print_to_stderr(&format!("{error}\nThe program goes on without LLVM.\n")),
            };
            let is_left = |function: &usize| wishes[granted..].iter().any(|wish| wish.function == *function);
            let (left, done): (Vec<_>, Vec<_>) = functions.into_iter().partition(is_left);
            done.into_iter().for_each(|function| self.watched(function).cool());
            lock(&self.waiting).functions.extend(left);
        }
    }

    /// Gives how many of the wishes it has taken, from the first on.
    fn optimize(&self, engine: &Engine, wishes: &[Wish], kept: &mut Kept) -> Result<usize, Error> {
        if wishes.is_empty() {
            return Ok(0);
        }
        let (began, timings) = (Instant::now(), &Timings::default());
        let optimized = process::without_fork(|| engine.lazy.optimized(wishes, &Seen(self, engine), timings))?;
        let granted = &wishes[..optimized.taken];
        let is_fit = optimized.program.functions.iter().all(partitions::can_be_optimized);
        if !is_fit && granted.len() > 1 {
            return self.optimize(engine, &granted[..granted.len() / 2], kept);
        }
        let settled = optimized.entries.iter().map(|(wish, _)| &self.watched(wish.function).probes[wish.probe]);
        settled.for_each(|gauge| gauge.is_settled.store(true, Relaxed));
        if is_fit {
            let object = self.generator.generate(&optimized.program, Form::Object, timings)?;
            let batch = Batch { object, data: optimized.data, entries: optimized.entries };
            let stored = kept.encode(&batch);
            process::without_fork(|| self.install(engine, batch, (began, Reason::Hot)))?;
            kept.add(stored);
        }
        Ok(granted.len())
    }

    fn install(&self, engine: &Engine, batch: Batch, (began, reason): (Instant, Reason)) -> Result<(), Error> {
        let mut runtime = lock(&engine.runtime);
        engine.link(&mut runtime, batch.object, &batch.data)?;
        for &(wish, ref symbol) in &batch.entries {
            let code = runtime.address(symbol)?;
            match self.watched[wish.function].get() {
                _ if wish.probe == 0 => engine.stubs.replace(wish.function, code),
                Some(watched) => watched.set_code(wish.probe, code),
                None => lock(&self.restored).push((wish, code)),
            }
        }
        engine.log.note(began, reason, batch.entries.into_iter().map(|(wish, _)| wish));
        Ok(())
    }
}

struct Seen<'a>(&'a Tiering, &'a Engine);

impl Observer for Seen<'_> {
    fn counters(&self, function: usize) -> Option<Vec<u64>> {
        Some(self.0.watched[function].get()?.words.iter().map(|word| word.load(Relaxed)).collect())
    }

    fn address(&self, function: usize) -> u64 {
        self.1.stubs.address(function) as u64
    }
}
