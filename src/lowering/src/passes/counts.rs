//! Removes the retains and releases that change nothing: those of null, and pairs.
//!
//! A retain sinks until something could free its object. If it meets its release first, both go. A local's drop flag is its being
//! null, so one that is constant goes here too.

use larva_abi::cell;
use smallvec::SmallVec;

use super::{Unit, graph};
use crate::low::{
    Abstract, Allocation, Block, BlockId, Builder, Callee, Conversion, Effect, Function, Instruction, Op, Space, Table,
    Terminator, Value, ValueType,
};

/// More sinking retains than this are put down, which bounds how much code is copied into branches.
const MAX_PENDING: usize = 8;
/// Bounds the copies of releases in the same way.
const MAX_HOISTED: usize = 16;

#[derive(Clone, Copy)]
struct Pending {
    value: Value,
    /// A pointer has been stored since, so a collection of cycles could find more owners than the count has.
    may_be_stored: bool,
}

/// What is known of the object that a value points into.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Unknown,
    Uncounted,
    /// It is that of this handle or borrow.
    Within(Value),
    NewCell,
}

struct Sinker<'f> {
    out: Builder<'f>,
    origins: Table<Value, Origin>,
    pending: Vec<Pending>,
    /// The objects of this block that nothing has seen yet, each with the offsets that were written.
    fresh: Vec<(Value, SmallVec<[i32; 8]>)>,
    /// At a safepoint a finalizer or another thread may release anything.
    are_safepoints_open: bool,
    may_have_chores: bool,
}

pub(super) fn run(unit: &mut Unit) {
    let function = &mut unit.function;
    let (predecessors, origins) =
        (graph::predecessors(function), Table::filled(Origin::Unknown, function.values.len()));
    for (id, sources) in predecessors.iter().collect::<Vec<_>>().into_iter().rev() {
        hoist_releases(function, id, sources);
    }
    let mut at_end = Table::<BlockId, Vec<Pending>>::filled(Vec::new(), function.blocks.len());
    let (out, are_safepoints_open) = (Builder::new(function, BlockId::ENTRY), unit.has_polls || unit.has_finalizers);
    let mut sinker =
        Sinker { out, origins, pending: Vec::new(), fresh: Vec::new(), are_safepoints_open, may_have_chores: false };
    for (id, sources) in predecessors.iter() {
        // Nothing sinks into a loop.
        let first = sources.first().filter(|_| sources.last() < Some(&id));
        let mut common = first.map(|&source| at_end[source].clone()).unwrap_or_default();
        for &source in sources {
            let mut theirs = at_end[source].clone();
            common.retain_mut(|it| {
                take(&mut theirs, it.value).inspect(|other| it.may_be_stored |= other.may_be_stored).is_some()
            });
        }
        for &source in sources.iter().filter(|&&source| source < id) {
            let mut extra = at_end[source].clone();
            common.iter().for_each(|it| _ = take(&mut extra, it.value));
            sinker.put_on_edge(source, id, extra);
        }
        sinker.pending = common;
        sinker.block(id);
        at_end[id] = std::mem::take(&mut sinker.pending);
    }
    graph::sort_blocks(function);
}

/// A local that only some branches set is released where they merge. In the branches its release meets a retain, or null.
fn hoist_releases(function: &mut Function, id: BlockId, sources: &[BlockId]) {
    let block = &function.blocks[id];
    let is_ending = |it: &&Instruction| matches!(it.op, Op::Abstract(Abstract::Release { .. } | Abstract::Chores));
    let endings: Vec<_> = block.instructions.iter().take_while(is_ending).cloned().collect();
    let releases_parameter = endings
        .iter()
        .any(|it| matches!(it.op, Op::Abstract(Abstract::Release { value, .. }) if block.parameters.contains(&value)));
    // The chores of a release must stay in its block.
    let has_later_chores = !matches!(endings.last(), Some(Instruction { op: Op::Abstract(Abstract::Chores), .. }))
        && block.instructions[endings.len()..].iter().any(|it| matches!(it.op, Op::Abstract(Abstract::Chores)));
    if !releases_parameter
        || has_later_chores
        || endings.len() * sources.len() > MAX_HOISTED
        || sources.iter().any(|&source| source >= id)
    {
        return;
    }
    let parameters = block.parameters.clone();
    function.blocks[id].instructions.drain(..endings.len());
    for &source in sources {
        let Block { instructions, terminator: Terminator::Jump(_, arguments), .. } = &mut function.blocks[source]
        else {
            unreachable!("only a jump passes arguments");
        };
        for mut ending in endings.iter().cloned() {
            if let Op::Abstract(Abstract::Release { value, .. }) = &mut ending.op {
                *value = parameters.iter().position(|it| it == value).map_or(*value, |index| arguments[index]);
            }
            instructions.push(ending);
        }
    }
}

fn take(pending: &mut Vec<Pending>, value: Value) -> Option<Pending> {
    pending.iter().rposition(|it| it.value == value).map(|index| pending.remove(index))
}

impl Sinker<'_> {
    fn put_on_edge(&mut self, source: BlockId, target: BlockId, retains: Vec<Pending>) {
        if retains.is_empty() {
            return;
        }
        let Function { blocks, .. } = &*self.out.function;
        let (is_jump, is_cold) = (
            matches!(blocks[source].terminator, Terminator::Jump(..)),
            blocks[source].is_cold || blocks[target].is_cold,
        );
        (self.out.block, self.out.position) = (source, blocks[source].position);
        if !is_jump {
            let edge = self.out.function.new_block(is_cold);
            self.out.function.blocks[source]
                .terminator
                .for_each_successor_mut(|next| *next = if *next == target { edge } else { *next });
            self.out.block = edge;
            self.out.jump(target, &[]);
        }
        self.pending = retains;
        self.put_down(|_| true);
    }

    fn put_down(&mut self, is_due: impl Fn(&Pending) -> bool) {
        for Pending { value, may_be_stored: is_late } in self.pending.extract_if(.., |it| is_due(it)) {
            self.out.abstract_effect(Abstract::Retain {
                value,
                is_counted: self.origins[value] == Origin::NewCell,
                is_late,
            });
        }
    }

    fn block(&mut self, id: BlockId) {
        (self.out.block, self.may_have_chores) = (id, false);
        self.fresh.clear();
        for Instruction { results, op, position } in std::mem::take(&mut self.out.function.blocks[id].instructions) {
            self.out.position = position;
            if let Some(op) = self.visit(op, results.first().copied()) {
                self.out.push(results, op);
            }
        }
        let block = &self.out.function.blocks[id];
        self.out.position = block.position;
        match block.terminator {
            Terminator::Unreachable => self.pending.clear(),
            Terminator::Return(_) | Terminator::Unwind => self.put_down(|_| true),
            // The successors of a call have no other way in, so they come later.
            ref terminator if terminator.successors().any(|next| next <= id) => self.put_down(|_| true),
            _ => {}
        }
    }

    /// The value to count in its place, unless there is no count.
    fn counted(&self, value: Value) -> Option<Value> {
        self.out.type_of(value).root_kind()?;
        match self.origins[value] {
            Origin::Uncounted => None,
            Origin::Within(whole) => Some(whole),
            Origin::Unknown | Origin::NewCell => Some(value),
        }
    }

    /// Gives what stays of the instruction.
    fn visit(&mut self, mut op: Op, result: Option<Value>) -> Option<Op> {
        match op {
            Op::Abstract(Abstract::Retain { value, is_late, .. }) => {
                let value = self.counted(value)?;
                if self.pending.len() == MAX_PENDING {
                    self.put_down(|_| true);
                }
                self.pending.push(Pending { value, may_be_stored: is_late });
                return None;
            }
            Op::Abstract(Abstract::Release { value, .. }) => {
                let value = self.counted(value).filter(|&value| take(&mut self.pending, value).is_none())?;
                self.put_down(|_| true);
                self.may_have_chores = true;
                return Some(Op::Abstract(Abstract::Release {
                    value,
                    is_counted: self.origins[value] == Origin::NewCell,
                }));
            }
            Op::Abstract(Abstract::Chores) if !std::mem::take(&mut self.may_have_chores) => return None,
            Op::Call(ref call) => {
                let is_harmless = matches!(
                    call.callee,
                    Callee::Wide(_) | Callee::External { effect: Effect::Pure | Effect::ReadsArguments, .. }
                );
                let may_release = call.may_release && !is_harmless;
                self.may_have_chores |= may_release && matches!(call.callee, Callee::External { .. });
                self.put_down(|_| may_release);
            }
            Op::Store(_, value, _) | Op::Abstract(Abstract::StoreHandle { value, .. })
                if self.out.type_of(value).root_kind().is_none() => {}
            Op::Store(..) | Op::CopyMemory { .. } | Op::Abstract(Abstract::StoreHandle { .. }) => {
                self.pending.iter_mut().for_each(|it| it.may_be_stored = true);
            }
            _ => {}
        }
        if op.is_safepoint() {
            let is_open = self.are_safepoints_open;
            self.put_down(|it| is_open || it.may_be_stored);
        }
        if let Some(result) =
            result.filter(|&result| self.is_unwritten(&op) && self.out.type_of(result).root_kind().is_some())
        {
            (op, self.out.function.values[result]) = (Op::Constant(0), ValueType::Address);
        }
        self.watch_fresh(&op, result);
        if let Some(result) = result {
            self.origins[result] = self.origin(&op);
        }
        Some(op)
    }

    fn origin(&self, op: &Op) -> Origin {
        let source = match *op {
            Op::Constant(_) | Op::SymbolAddress(_) | Op::SlotAddress(_) => return Origin::Uncounted,
            Op::Abstract(Abstract::Allocate(Allocation { space, .. })) => {
                return if matches!(space, Space::Cell(flags) if flags & cell::COUNTED != 0) {
                    Origin::NewCell
                } else {
                    Origin::Uncounted
                };
            }
            Op::Offset(address) => address.base,
            Op::Index { base, stays_inside: true, .. }
            | Op::Convert(Conversion::Pointer, base)
            | Op::Abstract(Abstract::Narrow { object: base, .. }) => base,
            _ => return Origin::Unknown,
        };
        match self.origins[source] {
            Origin::Unknown | Origin::NewCell if self.out.type_of(source).root_kind().is_some() => {
                Origin::Within(source)
            }
            origin => origin,
        }
    }

    /// Whether it loads a field that is still null.
    fn is_unwritten(&self, op: &Op) -> bool {
        matches!(op, Op::Load(address, _) if self.fresh.iter().any(|(it, written)| *it == address.base && !written.contains(&address.offset)))
    }

    fn watch_fresh(&mut self, op: &Op, result: Option<Value>) {
        match *op {
            Op::Abstract(Abstract::Allocate(_)) => {
                self.fresh.drain(..self.fresh.len().saturating_sub(MAX_PENDING));
                self.fresh.extend(result.map(|object| (object, SmallVec::new())));
            }
            Op::Store(address, value, _) | Op::Abstract(Abstract::StoreHandle { address, value, .. }) => {
                self.fresh.retain(|(object, written)| *object != value && written.len() < written.inline_size());
                self.fresh.iter_mut().filter(|it| it.0 == address.base).for_each(|it| it.1.push(address.offset));
            }
            Op::Load(..) | Op::Abstract(Abstract::Check(_)) => {}
            _ => op.for_each_operand(|value| self.fresh.retain(|it| it.0 != value)),
        }
    }
}
