//! The state of a running program, and one step of it.

use crate::lifetimes::Lifetimes;
use crate::threads::Threads;
use larva_ir::{BlockId, Module, Statement, StatementKind, TerminatorKind, Type};
use larva_runtime::Host;
use rustc_hash::FxHashMap;

use crate::bytes::Value;
use crate::calls::Code;
use crate::classes::Classes;
use crate::collector::Collector;
use crate::endings::{Step, Stop};
use crate::exceptions::Traces;
use crate::frames::Frame;
use crate::memory::{Address, AllocationId, Memory};

use crate::places::{Absence, Slot, Statics};
use crate::types::Types;

pub struct Machine<'m> {
    pub module: &'m Module,
    pub host: Host,
    pub types: Types<'m>,
    pub classes: Classes<'m>,
    pub code: Code<'m>,
    pub memory: Memory,
    pub statics: Statics,
    pub collector: Collector,
    /// What `handle.new` has given out.
    pub handles: FxHashMap<u64, Address>,

    pub threads: Threads<'m>,
    pub lifetimes: Lifetimes<'m>,

    // The rest belongs to the thread that runs. Calls do not use Rust's stack, so all of its state is here.
    pub frames: Vec<Frame<'m>>,
    /// Those of each frame in turn.
    pub locals: Vec<Slot>,
    /// The objects whose address has been taken, likewise.
    pub pins: Vec<AllocationId>,
    /// The objects of each open region.
    pub regions: Vec<Vec<AllocationId>>,
    pub traces: Traces<'m>,
}

impl<'m> Machine<'m> {
    pub fn new(module: &'m Module, host: Host) -> Self {
        Self {
            module,
            types: Types::new(module),
            classes: Classes::new(module),
            code: Code::default(),
            memory: Memory::default(),
            statics: Statics::default(),
            collector: Collector::new(&host),
            handles: FxHashMap::default(),
            threads: Threads::default(),
            lifetimes: Lifetimes::new(module),
            regions: Vec::new(),
            frames: Vec::new(),
            locals: Vec::new(),
            pins: Vec::new(),
            traces: Traces::default(),
            host,
        }
    }

    pub fn frame(&self) -> &Frame<'m> {
        self.frames.last().expect("a function is running")
    }

    pub fn frame_mut(&mut self) -> &mut Frame<'m> {
        self.frames.last_mut().expect("a function is running")
    }

    /// A type that the running function mentions, with its type arguments filled in.
    pub fn concrete(&self, ty: Type) -> Type {
        ty.substitute(&self.frame().instance.type_arguments)
    }

    pub fn jump(&mut self, target: BlockId) {
        let frame = self.frame_mut();
        (frame.block, frame.statement) = (target, 0);
    }

    /// Runs one statement or terminator. It gives the result of the outermost function when that returns.
    pub fn step(&mut self) -> Step<Option<Value>> {
        if self.threads.wait.is_none() {
            self.do_chores()?;
        }
        let frame = self.frame();
        let block = &frame.instance.function.blocks[frame.block];
        let Some(statement) = block.statements.get(frame.statement) else {
            return self.terminator(&block.terminator.kind);
        };
        self.statement(statement)?;
        // Between statements every value is in a local or in memory, where the collector finds it.
        self.collect_if_due()?;
        self.frame_mut().statement += 1;
        Ok(None)
    }

    fn statement(&mut self, statement: &Statement) -> Step {
        match &statement.kind {
            StatementKind::Assign(place, rvalue) => {
                let value = self.rvalue(rvalue)?;
                self.assign(place, value)?;
            }
            StatementKind::StorageLive(local) => self.vacate(*local, Absence::Unassigned)?,
            StatementKind::StorageDead(local) => self.vacate(*local, Absence::OutOfScope)?,
            StatementKind::Drop(place) => self.drop_place(place)?,
            StatementKind::Finalize(place, finalizer) => self.set_finalizer(place, finalizer)?,
            StatementKind::RegionEnter(_) => self.regions.push(Vec::new()),
            StatementKind::RegionExit(_, carried) => self.exit_region(*carried)?,
            StatementKind::Free(place) => {
                let location = self.locate(place)?;
                let address = self.load(location)?.bits();
                self.free(address)?;
            }
        }
        Ok(())
    }

    fn terminator(&mut self, terminator: &TerminatorKind) -> Step<Option<Value>> {
        match terminator {
            TerminatorKind::Goto(target) => self.jump(*target),
            TerminatorKind::If { condition, then, otherwise } => {
                let (truth, _) = self.scalar(condition)?;
                self.jump(if truth == 0 { *otherwise } else { *then });
            }
            TerminatorKind::Switch { value, targets, otherwise } => {
                let index = usize::try_from(self.number(value)?.index());
                self.jump(*index.ok().and_then(|index| targets.get(index)).unwrap_or(otherwise));
            }
            TerminatorKind::Call(call) => self.call(call)?,
            TerminatorKind::Throw { exception, is_rethrow, .. } => self.throw(exception, *is_rethrow)?,
            TerminatorKind::Resume { .. } => self.resume()?,
            TerminatorKind::Return => return self.return_to_caller(),
            TerminatorKind::Unreachable => return Err(Stop::Panic("trap 3".into())),
        }
        Ok(None)
    }
}
