//! The work that waits for a safepoint: finalizers, retired references and cycles, and what is left of those at the end.
//!
//! All of it is done *aside*: the thread's frames are on record, as in a call of C, and it runs with none.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::fmt::Write;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use core::{hint, mem, ptr};

use crate::crossings::{self, NO_BASE};
use crate::heap::{Failure, Mortal, Slot};
use crate::platform::{Routine, Safepoint, valgrind};
use crate::thread::Thread;
use crate::untraced::{self, CHECKED, COUNTED, SOLE};
use crate::{endings, start, stopping};

struct Errands {
    chores: fn(&mut Thread),
    cycles: fn(&mut Thread) -> Result<(), Failure>,
    wind_up: fn(&mut Thread),
}

/// Null until there is a finalizer or an untraced object. The linker leaves the errands out of a program that can make neither.
static ERRANDS: AtomicPtr<Errands> = AtomicPtr::new(ptr::null_mut());

pub fn enable() {
    static ALL: Errands = Errands {
        chores: Thread::work_off_chores,
        cycles: Thread::collect_in_rounds,
        wind_up: Thread::finalize_the_rest,
    };
    // LLVM would see that nothing else is ever stored, and call them directly.
    ERRANDS.store(hint::black_box(ptr::from_ref(&ALL).cast_mut()), Release);
}

fn errands() -> Option<&'static Errands> {
    // SAFETY: it is null or a static's address.
    unsafe { ERRANDS.load(Acquire).as_ref() }
}

impl Thread {
    /// Whatever the interrupted code has left in the context is there again afterwards.
    pub fn aside<T>(&mut self, safepoint: Safepoint, action: impl FnOnce(&mut Self) -> T) -> T {
        let (pin_count, exception) = (self.mutator.context.pin_count, mem::take(&mut self.mutator.context.exception));
        self.mutator.pin(exception as usize);
        let kept = (mem::take(&mut self.text), mem::take(&mut self.buffers), self.traces.in_flight);
        let own = &raw mut *self;
        // SAFETY: the context is ours, and a stub has made the safepoint. While it runs, no collector touches it.
        let result = unsafe {
            crossings::while_stopped(own, safepoint, || {
                stopping::run(own);
                (*own).segments.base = NO_BASE;
                let result = action(&mut *own);
                stopping::stop(own);
                result
            })
        };
        (self.text, self.buffers, self.traces.in_flight) = kept;
        self.mutator.unpin(pin_count);
        self.mutator.context.exception = exception;
        result
    }

    /// Only aside.
    pub fn with_others_stopped<T>(&mut self, action: impl FnOnce(&mut Self, &mut [&mut Self]) -> T) -> T {
        let (runtime, own) = (self.runtime, &raw mut *self);
        // SAFETY: its frames are on record. No context is freed, and the lock lets one thread at a time stop the others.
        unsafe {
            stopping::stop(own);
            let contexts = runtime.contexts.lock();
            stopping::run(own);
            let others = || contexts.iter().copied().filter(|&context| context != own);
            stopping::with_all_stopped(others(), || {
                action(&mut *own, &mut others().map(|it| &mut *it).collect::<Vec<_>>())
            })
        }
    }

    #[inline]
    pub fn do_chores_if_any(&mut self, safepoint: Safepoint) {
        if self.mutator.context.has_chores != 0 {
            self.aside(safepoint, Self::do_chores);
        }
    }

    /// Only aside.
    #[cold]
    pub fn do_chores(&mut self) {
        match errands() {
            Some(errands) => (errands.chores)(self),
            // With no cell, what was retired is static.
            None => (self.mutator.context.has_chores, self.mutator.retired) = (0, Vec::new()),
        }
    }

    /// Only aside.
    pub fn collect_all_cycles(&mut self) -> Result<(), Failure> {
        errands().map_or(Ok(()), |errands| (errands.cycles)(self))
    }

    /// When `Main` has returned.
    pub fn wind_up(&mut self) {
        errands().into_iter().for_each(|errands| (errands.wind_up)(self));
    }

    /// One finalizer ends before the next begins, so a long chain of them takes no stack.
    fn work_off_chores(&mut self) {
        loop {
            self.mutator.context.has_chores = 0;
            if !self.mutator.retired.is_empty() {
                self.with_others_stopped(Self::release_retired);
            }
            let Some(&mortal) = self.mutator.due.front().filter(|_| !self.share.is_finalizing) else { return };
            self.share.is_finalizing = true;
            self.finalize(mortal);
            self.share.is_finalizing = false;
            self.mutator.due.pop_front().into_iter().for_each(|mortal| self.release(mortal.handle));
        }
    }

    /// Only aside. An exception that leaves a finalizer ends the program.
    pub fn finalize(&mut self, mortal: Mortal) {
        if let Some(finalizer) = mortal.finalizer {
            // SAFETY: a finalizer takes its object.
            unsafe { start::call(self, Routine::WithWord(finalizer.code, mortal.handle as u64), None) };
        }
    }

    /// A cycle with finalizers goes in the round after they have run.
    fn collect_in_rounds(&mut self) -> Result<(), Failure> {
        for _ in 0..2 {
            if untraced::is_used() {
                self.with_others_stopped(Self::collect_cycles)?;
            }
            let is_done = self.mutator.due.is_empty();
            self.do_chores();
            if is_done {
                break;
            }
        }
        Ok(())
    }

    /// Runs the finalizers that are left, newest first, and reports leaks.
    fn finalize_the_rest(&mut self) {
        self.do_chores();
        self.with_others_stopped(Self::make_all_due);
        self.do_chores();
        if self.runtime.untraced.lock().has_checked_cells {
            let space = self.runtime.untraced.lock();
            let leaked = space.cells().filter(|cell| cell.header() & (COUNTED | CHECKED) == CHECKED);
            if let Some(report) = leak_report(leaked.map(|cell| cell.type_name().into_owned())) {
                endings::announce(format_args!("{report}"));
            }
        }
        let is_looked_at = self.runtime.settings.stats || valgrind::is_watching();
        if untraced::is_used() && is_looked_at && self.runtime.attached.load(SeqCst) == 1 {
            self.release_everything();
        }
    }

    /// A manual object's is left, as it has leaked.
    fn make_all_due(&mut self, others: &mut [&mut Self]) {
        let mut due = Vec::new();
        for thread in others.iter_mut().map(|other| &mut **other).chain([&mut *self]) {
            due.extend(thread.mutator.due.drain(..));
            due.extend(thread.mutator.mortals.at_risk(true).extract_if(.., |it| it.finalizer.is_some()));
        }
        due.extend(self.region_mortals().extract_if(.., |it| it.finalizer.is_some()));
        let handles: Vec<_> = self.runtime.untraced.lock().finalizers.keys().copied().collect();
        for cell in handles.into_iter().filter_map(untraced::cell_at).filter(|cell| cell.has(COUNTED)) {
            self.retain(cell.handle());
            due.push(self.mortal(cell));
        }
        due.sort_unstable_by_key(|it| Reverse(it.finalizer.map(|it| it.number)));
        self.mutator.due.extend(due);
    }

    /// The process is about to free it all anyway. This lets statistics and valgrind tell what has really leaked.
    fn release_everything(&mut self) {
        for &entry in self.runtime.global_roots().flatten().filter(|&&entry| entry != 0) {
            // SAFETY: without its tag, an entry is the address of a word in a global.
            let slot = unsafe { Slot::new(entry & !1) };
            if let Some(cell) = untraced::cell_at(slot.get()).filter(|cell| cell.header() & (COUNTED | SOLE) == COUNTED)
            {
                slot.set(0);
                self.release(cell.handle());
            }
        }
        self.with_others_stopped(|own, others| {
            for other in others.iter_mut() {
                own.mutator.mortals.append(&mut other.mutator.mortals);
                other.exit_region(0);
            }
            mem::take(own.mutator.mortals.at_risk(true)).into_iter().for_each(|owner| own.empty(owner.object()));
            own.exit_region(0);
        });
        if let Err(Failure::Corrupt(finding)) = self.collect_all_cycles() {
            endings::internal_error(format_args!("{finding}"));
        }
    }
}

/// From the type of each manual object that was never deleted.
pub fn leak_report(types: impl Iterator<Item = String>) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    types.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut report = alloc::format!("larva: {} object(s) leaked", counts.values().sum::<usize>());
    counts.iter().try_for_each(|(name, count)| write!(report, "\n  {count} {name}")).ok()?;
    (!counts.is_empty()).then_some(report)
}
