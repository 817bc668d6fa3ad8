//! Threads, which take turns on the interpreter's one. An intrinsic that would wait is tried again on its thread's next
//! turn.

use std::collections::VecDeque;
use std::mem;
use std::time::{Duration, Instant};

use larva_ir::{Intrinsic, Type};
use larva_runtime::{Host, Leftovers};
use rustc_hash::FxHashMap;

use crate::bytes::Value;
use crate::endings::{Step, Stop};
use crate::exceptions::Traces;
use crate::frames::Frame;
use crate::machine::Machine;
use crate::memory::AllocationId;
use crate::places::Slot;

const STEPS_PER_TURN: usize = 2000;
/// How long to rest once every thread has been found waiting.
const REST: Duration = Duration::from_micros(200);
const FIRST_ID: u64 = 1;
/// The number of the lock for `init.lock`.
const INIT: u64 = 0;

/// The state of a thread between its turns.
#[derive(Default)]
pub struct Parked<'m> {
    pub frames: Vec<Frame<'m>>,
    pub locals: Vec<Slot>,
    pub pins: Vec<AllocationId>,
    regions: Vec<Vec<AllocationId>>,
    traces: Traces<'m>,
    leftovers: Leftovers,
    id: u64,
    pub wait: Option<Wait>,
}

/// An intrinsic that has begun.
pub struct Wait {
    pub arguments: Vec<(u64, Type)>,
    since: Instant,
    /// For `cond.wait`, how often the condition had been signalled.
    signals: u64,
}

#[derive(Default)]
pub struct Threads<'m> {
    pub others: VecDeque<Parked<'m>>,
    /// Of the one that runs. They count from 0 here.
    id: u64,
    pub wait: Option<Wait>,
    last_id: u64,
    /// Whether each mutex is held, and how often each condition was signalled.
    words: FxHashMap<u64, u64>,
    last_word: u64,
    init_depth: u64,
}

impl<'m> Machine<'m> {
    /// Runs all threads until the one that runs now has returned from its outermost function.
    pub fn run_threads(&mut self) -> Step<Value> {
        let (first, mut idle_turns) = (self.threads.id, 0);
        loop {
            let (mut steps, mut result) = (0, None);
            while steps < STEPS_PER_TURN && result.is_none() {
                result = match self.step() {
                    Err(Stop::Waiting) => break,
                    outcome => outcome?,
                };
                steps += 1;
            }
            match result {
                Some(result) if self.threads.id == first => return Ok(result),
                _ => idle_turns = if steps == 0 { idle_turns + 1 } else { 0 },
            }
            if idle_turns > self.threads.others.len() {
                std::thread::sleep(REST);
                idle_turns = 0;
            }
            if let Some(mut other) = self.threads.others.pop_front() {
                self.exchange(&mut other);
                self.threads.others.extend(Some(other).filter(|other| !other.frames.is_empty()));
            }
        }
    }

    fn exchange(&mut self, other: &mut Parked<'m>) {
        mem::swap(&mut self.frames, &mut other.frames);
        mem::swap(&mut self.locals, &mut other.locals);
        mem::swap(&mut self.pins, &mut other.pins);
        mem::swap(&mut self.regions, &mut other.regions);
        mem::swap(&mut self.traces, &mut other.traces);
        mem::swap(&mut self.threads.id, &mut other.id);
        mem::swap(&mut self.threads.wait, &mut other.wait);
        self.host.swap(&mut other.leftovers);
        // The mark says that an object is among the pins of the thread that runs.
        for (pins, is_pinned) in [(&other.pins, false), (&self.pins, true)] {
            pins.iter()
                .for_each(|&id| self.memory.get_mut(id).into_iter().for_each(|object| object.is_pinned = is_pinned));
        }
    }

    /// The result, if the intrinsic is one of threads. It may stop with [`Stop::Waiting`].
    pub fn threaded(&mut self, intrinsic: Intrinsic, arguments: &[(u64, Type)]) -> Step<Option<u64>> {
        use Intrinsic::*;
        let word = |index: usize| arguments[index].0;
        let begun = self.threads.wait.take();
        let since = begun.as_ref().map(|wait| wait.since);
        let is_over = |time: u64| {
            time == 0 || time as i64 > 0 && since.is_some_and(|it| it.elapsed() >= Duration::from_millis(time))
        };
        let (threads, mut signals) = (&mut self.threads, 0);
        let mut take = |mutex: u64| threads.words.get_mut(&mutex).is_none_or(|state| mem::replace(state, 1) == 0);
        let result = match intrinsic {
            ThreadId => Some(threads.id + FIRST_ID),
            ThreadStart => Some(self.start_thread(arguments[0], word(1))?),
            ThreadJoin if threads.others.iter().all(|other| other.id + FIRST_ID != word(0)) => Some(1),
            ThreadJoin => is_over(word(1)).then_some(0),
            ThreadYield => begun.as_ref().map(|_| 0),
            TimeSleep => is_over((word(0) as i64).max(0) as u64).then_some(0),
            AtomicWaitI32 => (self.memory.read_scalar(word(0), 4)? != word(1) || is_over(word(2))).then_some(0),
            AtomicWakeI32 | ThreadDetach => Some(0),
            MutexNew | CondNew => {
                threads.last_word += 1;
                Some(threads.words.insert(threads.last_word, 0).unwrap_or(threads.last_word))
            }
            MutexLock => take(word(0)).then_some(0),
            MutexTryLock => Some((take(word(0)) && threads.words.contains_key(&word(0))).into()),
            MutexUnlock => {
                threads.words.entry(word(0)).and_modify(|state| *state = 0);
                Some(0)
            }
            MutexFree | CondFree => Some(threads.words.remove(&word(0)).map_or(0, |_| 0)),
            CondSignal | CondBroadcast => {
                threads.words.entry(word(0)).and_modify(|signals| *signals += 1);
                Some(0)
            }
            CondWait => {
                match (threads.words.get(&word(0)).copied().filter(|_| threads.words.contains_key(&word(1))), &begun) {
                    (None, _) => Some(u64::MAX),
                    (Some(now), None) => {
                        (signals, _) = (now, threads.words.insert(word(1), 0));
                        None
                    }
                    (Some(now), Some(wait)) => {
                        signals = wait.signals;
                        ((now != signals || is_over(word(2))) && threads.words.insert(word(1), 1) == Some(0))
                            .then_some((now != signals).into())
                    }
                }
            }
            InitLock => (*threads.words.entry(INIT).or_insert(threads.id) == threads.id).then(|| {
                threads.init_depth += 1;
                0
            }),
            InitUnlock => {
                if threads.words.get(&INIT) == Some(&threads.id) {
                    threads.init_depth -= 1;
                    threads.words.retain(|&number, _| number != INIT || threads.init_depth > 0);
                }
                Some(0)
            }
            StreamRead | StreamWrite | NetAccept
                if !threads.others.is_empty() && Host::would_wait(word(0) as i64, intrinsic == StreamWrite) =>
            {
                None
            }
            _ => return Ok(None),
        };
        if result.is_none() {
            self.threads.wait =
                Some(Wait { arguments: arguments.to_vec(), since: since.unwrap_or_else(Instant::now), signals });
        }
        result.map(Some).ok_or(Stop::Waiting)
    }

    fn start_thread(&mut self, (routine, ty): (u64, Type), word: u64) -> Step<u64> {
        let crate::calls::Callable::Function(instance, exit) = self.addressed(routine, ty)? else {
            unreachable!("no built-in operation is without a result")
        };
        self.threads.last_id += 1;
        let mut thread = Parked { id: self.threads.last_id, ..Parked::default() };
        self.exchange(&mut thread);
        self.enter(instance, vec![Value::Scalar(word)], exit)?;
        self.exchange(&mut thread);
        self.threads.others.push_back(thread);
        Ok(self.threads.last_id + FIRST_ID)
    }
}
