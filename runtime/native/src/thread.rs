//! The state of a running program: what each thread owns, and what all of them share.

use crate::settings::Settings;
use crate::untraced::{SOLE, Share, Space};
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicI64, AtomicUsize};

use crate::code::CodeTables;
use crate::crossings::{self, Segments};
use crate::exceptions::ThrowTraces;
use crate::heap::{Failure, Heap, Mutator, RootScan, Roots};
use crate::platform::{self, Lock, PerThread, Safepoint, valgrind};
use crate::services::Buffers;
use crate::stack::{self, FrameIndex};
use crate::stopping::{self, Presence};
use crate::{endings, loaded};

pub struct Runtime {
    pub code: CodeTables,
    global_roots: &'static [usize],
    /// The command line, without the program's name.
    pub words: Vec<&'static [u8]>,
    /// No thread waits for another while it holds this, so one that runs may wait for it.
    pub heap: Lock<Heap>,
    frames: Lock<FrameIndex>,
    /// Every context, used or not. A collection holds the lock throughout, so only a stopped thread may wait for it.
    pub contexts: Lock<Vec<*mut Thread>>,
    /// How many threads have one.
    pub attached: AtomicUsize,
    /// Like the heap's, its lock is held only for a moment.
    pub untraced: Lock<Space>,
    pub settings: Settings,
    /// The context that a thread has, or had last.
    last_context: PerThread,
    ids: PerThread,
    last_id: AtomicI64,
}

/// A context. Compiled code holds its address, and sees the part that `mutator` begins with.
///
/// A thread has one while it has compiled frames. None is ever freed: it waits for the next thread, with its share of
/// the nursery and what it has remembered.
#[repr(C, align(128))]
pub struct Thread {
    pub mutator: Mutator,
    pub runtime: &'static Runtime,
    pub id: i64,
    /// The system's thread that has it, or 0.
    owner: AtomicUsize,
    pub presence: Presence,
    pub segments: Segments,
    pub traces: ThrowTraces,
    /// What the last intrinsic that yields text has left for `text.take`.
    pub text: String,
    pub buffers: Buffers,
    pub share: Share,
}

impl Runtime {
    pub fn new(
        code: CodeTables,
        global_roots: &'static [usize],
        words: Vec<&'static [u8]>,
        heap: Heap,
    ) -> &'static Self {
        let per_thread = || PerThread::new().unwrap_or_else(|| endings::out_of_memory());
        Box::leak(Box::new(Self {
            code,
            global_roots,
            words,
            settings: heap.settings,
            untraced: Lock::new(Space::new(heap.settings)),
            attached: AtomicUsize::new(0),
            heap: Lock::new(heap),
            frames: Lock::new(FrameIndex::new(code)),
            contexts: Lock::new(Vec::new()),
            last_context: per_thread(),
            ids: per_thread(),
            last_id: AtomicI64::new(0),
        }))
    }

    /// The addresses of the handles in globals, in pieces.
    pub fn global_roots(&self) -> impl Iterator<Item = &'static [usize]> {
        loaded::global_roots().chain([self.global_roots])
    }

    /// # Safety
    /// It came from [`Self::new`], and neither it nor any of its contexts and objects is used again.
    pub unsafe fn free(runtime: *mut Self) {
        // SAFETY: the caller's promise. Both were boxes.
        unsafe {
            let runtime = Box::from_raw(runtime);
            runtime.contexts.lock().drain(..).for_each(|context| drop(Box::from_raw(context)));
            runtime.heap.lock().unmap();
            [&runtime.last_context, &runtime.ids].into_iter().for_each(|word| word.delete());
        }
    }

    pub fn new_id(&self) -> i64 {
        self.last_id.fetch_add(1, Relaxed) + 1
    }

    /// The calling thread's context, if it has compiled frames.
    pub fn own_context(&self) -> Option<*mut Thread> {
        let last = self.last_context.get() as *mut Thread;
        // SAFETY: no context is freed.
        (!last.is_null() && unsafe { (*last).owner.load(Relaxed) } == platform::current_thread()).then_some(last)
    }

    /// A stopped context for the calling thread, which has none. Without an id it keeps its last, or gets a new one.
    pub fn attach(&'static self, id: Option<i64>) -> *mut Thread {
        // SAFETY: no context is freed.
        let claim = |&context: &*mut Thread| unsafe {
            (*context).owner.compare_exchange(0, platform::current_thread(), Acquire, Relaxed).is_ok()
        };
        let last = Some(self.last_context.get() as *mut Thread).filter(|last| !last.is_null() && claim(last));
        let context = last.unwrap_or_else(|| {
            let mut contexts = self.contexts.lock();
            contexts
                .iter()
                .copied()
                .find(claim)
                .unwrap_or_else(|| *contexts.push_mut(Box::into_raw(Box::new(Thread::new(self)))))
        });
        let id = id.or(Some(self.ids.get() as i64).filter(|&id| id != 0)).unwrap_or_else(|| self.new_id());
        self.attached.fetch_add(1, SeqCst);
        self.last_context.set(context as usize);
        self.ids.set(id as usize);
        // SAFETY: only its owner uses the id.
        unsafe { (*context).id = id };
        context
    }
}

impl Thread {
    fn new(runtime: &'static Runtime) -> Self {
        let (mutator, owner) = (runtime.heap.lock().new_mutator(), AtomicUsize::new(platform::current_thread()));
        let (presence, traces, text, buffers) = Default::default();
        Self {
            mutator,
            runtime,
            id: 0,
            owner,
            presence,
            segments: Segments::new(),
            traces,
            text,
            buffers,
            share: Share::new(runtime.settings),
        }
    }

    /// Stops, and gives the context up unless older frames of this thread wait for C.
    ///
    /// # Safety
    /// The context is ours, and its running segment has no frames left.
    pub unsafe fn leave(thread: *mut Self) {
        // SAFETY: the caller's promise. Once it is stopped, only the owner's word is touched.
        unsafe {
            let is_outermost = !(*thread).segments.has_suspended();
            stopping::stop(thread);
            if is_outermost {
                (*thread).runtime.attached.fetch_sub(1, SeqCst);
                (*thread).owner.store(0, Release);
            }
        }
    }

    /// How many untraced objects live: counted ones and those of its own regions; then boxes and manual ones.
    pub fn untraced_counts(&self) -> (usize, usize) {
        let space = self.runtime.untraced.lock();
        let sole = space.cells().filter(|cell| cell.has(SOLE)).count();
        (space.cells().count() - sole + self.region_objects().count(), sole)
    }

    /// Does something to the heap that may collect. A failure ends the program.
    #[inline]
    pub fn at_safepoint<T>(
        &mut self,
        safepoint: Safepoint,
        action: impl Fn(&mut Heap, &mut Mutator, RootScan) -> Result<T, Failure>,
    ) -> T {
        let result = match self.without_collecting(&action) {
            Err(Failure::OthersRun) => self.with_collecting(safepoint, &action),
            result => result,
        };
        result.unwrap_or_else(|failure| endings::heap_failure(self, safepoint, failure))
    }

    fn without_collecting<T>(&mut self, action: &Action<'_, T>) -> Result<T, Failure> {
        let heap = &mut *self.runtime.heap.lock();
        heap.do_others_run = true;
        action(heap, &mut self.mutator, &mut |_| {})
    }

    #[cold]
    fn with_collecting<T>(&mut self, safepoint: Safepoint, action: &Action<'_, T>) -> Result<T, Failure> {
        let (runtime, own) = (self.runtime, &raw mut *self);
        // SAFETY: the context is ours, and a stub has made the safepoint.
        let contexts = unsafe { crossings::while_stopped(own, safepoint, || runtime.contexts.lock()) };
        // Another thread may just have collected.
        match self.without_collecting(action) {
            Err(Failure::OthersRun) => {}
            result => return result,
        }
        let others = || contexts.iter().copied().filter(|&context| context != own);
        let region_objects: Vec<_> = self.region_objects().collect();
        let Self { mutator, segments, traces, .. } = self;
        let mut scan = |roots: &mut Roots| {
            let mut frames = runtime.frames.lock();
            frames.scan(segments.running(safepoint), roots);
            segments.scan_suspended(&mut frames, roots);
            stack::scan_linked_frames(roots);
            runtime
                .untraced
                .lock()
                .cells()
                .chain(region_objects.iter().copied())
                .for_each(|object| roots.add_object(object));
            traces.scan(roots);
            // SAFETY: the others are stopped, and this is the program's section of global roots.
            unsafe {
                for other in others() {
                    (*other).segments.scan_suspended(&mut frames, roots);
                    (*other).traces.scan(roots);
                    (*other).mutator.scan(roots);
                    (*other).region_objects().for_each(|object| roots.add_object(object));
                }
                runtime.global_roots().for_each(|entries| roots.add_globals(entries));
            }
        };
        let collect = || {
            let heap = &mut *runtime.heap.lock();
            heap.do_others_run = false;
            // SAFETY: the others are stopped.
            heap.gather(mutator, others().map(|other| unsafe { &mut (*other).mutator }));
            // A conservative frame has words that were never set.
            valgrind::unreported(|| action(heap, mutator, &mut scan))
        };
        // SAFETY: no context is freed, and the lock lets one thread at a time stop the others.
        unsafe { stopping::with_all_stopped(others(), collect) }
    }
}

type Action<'a, T> = dyn Fn(&mut Heap, &mut Mutator, RootScan) -> Result<T, Failure> + 'a;
