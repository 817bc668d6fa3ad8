//! Counts where a program's branches and dispatched calls go, and gives such counts to a later build.
//!
//! Both work on functions that have just been put in SSA form, so no optimization changes what a counter means. A function
//! is known by its name and the shape of its code: one that has been edited since is simply not found.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use larva_abi::entry::FUNCTION_SYMBOL;
use larva_abi::{WORD, functions, profile, stable_hash};

use crate::low::{
    Address, Alias, BinaryOp, Block, BlockId, Builder, Callee, Comparison, Data, Function, Instruction, Linkage, Op,
    Role, Scalar, Section, Symbol, Terminator, Value, ValueType,
};
use crate::passes::Unit;

/// A call with more targets than this is not counted, since each costs the recording a comparison.
const MAX_COUNTED_TARGETS: usize = 32;
const COUNTERS: &str = "larva.profile";
const PATH: &str = "larva.profile.path";

#[derive(Clone, Debug)]
pub enum Profiling {
    /// The program adds its counts to the file with this name when it ends.
    Record(String),
    Use(Profile),
}

/// The counts of the functions with each key, in the order of the program.
#[derive(Clone, Debug)]
pub struct Profile(BTreeMap<u64, VecDeque<Vec<u64>>>);

impl Profile {
    pub fn read(bytes: &[u8]) -> Result<Self, &'static str> {
        let mut functions = BTreeMap::<_, VecDeque<_>>::new();
        for (key, counts) in profile::read(bytes)? {
            functions.entry(key).or_default().push_back(counts);
        }
        Ok(Self(functions))
    }
}

impl Profiling {
    /// Gives the number of functions that the profile has nothing on.
    pub(crate) fn apply(&self, units: &mut [Unit], data: &mut Vec<Data>) -> usize {
        let functions = units.iter_mut().filter(|unit| unit.is_counted()).map(|unit| &mut unit.function);
        match self {
            Self::Record(path) => {
                record(functions, path, data);
                0
            }
            Self::Use(profile) => {
                let mut unused = profile.0.clone();
                let mut annotated = |function: &mut Function| {
                    let counts = unused.get_mut(&key(function))?.pop_front()?;
                    (counts.len() == counter_count(function)).then(|| annotate(function, &counts))
                };
                functions.filter_map(|function| annotated(function).is_none().then_some(())).count()
            }
        }
    }
}

impl Unit {
    /// A crossing to or from C must keep the code that it has.
    fn is_counted(&self) -> bool {
        self.options.optimizations != crate::Optimizations::NONE
    }
}

fn counted_targets(op: &Op) -> &[Symbol] {
    match op {
        Op::Call(call) if matches!(call.callee, Callee::Indirect(_)) => call.targets(MAX_COUNTED_TARGETS),
        _ => &[],
    }
}

pub(crate) fn counted_edges(terminator: &Terminator) -> usize {
    match terminator {
        Terminator::Branch { .. } | Terminator::Switch { .. } => terminator.successors().count(),
        _ => 0,
    }
}

/// The first counts the function's entries. Those of each block follow: of its calls' targets, then of its successors.
fn counter_count(function: &Function) -> usize {
    let edges = function.blocks.values().map(|block| counted_edges(&block.terminator));
    1 + edges.chain(function.ops().map(|op| counted_targets(op).len())).sum::<usize>()
}

/// It leaves out the module, which is named after the output.
fn key(function: &Function) -> u64 {
    let name = function.origin.iter().flat_map(|origin| origin.name.bytes()).map(u64::from);
    let shape = |block: &Block| {
        let targets = block.instructions.iter().map(|it| counted_targets(&it.op).len() as u64).filter(|&it| it > 0);
        targets.chain([u64::MAX]).chain(block.terminator.successors().map(|next| next.0.into())).collect::<Vec<_>>()
    };
    stable_hash(name.chain(function.blocks.values().flat_map(shape)))
}

fn annotate(function: &mut Function, mut counts: &[u64]) {
    let mut take = |count: usize| counts.split_off(..count).filter(|_| count > 0).map(Arc::<[u64]>::from);
    function.entry_count = take(1).map(|first| first[0]);
    for block in function.blocks.values_mut() {
        for Instruction { op, .. } in &mut block.instructions {
            if let (taken @ Some(_), Op::Call(call)) = (take(counted_targets(op).len()), op) {
                call.counts = taken;
            }
        }
        let taken = take(counted_edges(&block.terminator));
        if let Terminator::Branch { counts, .. } | Terminator::Switch { counts, .. } = &mut block.terminator {
            *counts = taken;
        }
    }
}

/// The counters lie in the very bytes that become the file.
fn record<'a>(functions: impl Iterator<Item = &'a mut Function>, path: &str, data: &mut Vec<Data>) {
    let (mut bytes, mut entry) = (profile::MAGIC.to_vec(), None);
    for function in functions {
        let count = counter_count(function);
        profile::push_function(&mut bytes, key(function), &vec![0; count]);
        instrument(function, bytes.len() / WORD as usize - count);
        if &*function.symbol == FUNCTION_SYMBOL {
            entry = Some(function);
        }
    }
    let entry = entry.expect("a recording is of a whole, optimized program");
    let rest = std::mem::take(&mut entry.blocks[BlockId::ENTRY].instructions);
    let mut out = Builder::new(entry, BlockId::ENTRY);
    let arguments = [out.symbol(COUNTERS.into()), out.word(bytes.len() as u64), out.symbol(PATH.into())];
    out.call_runtime(functions::RECORD_PROFILE, &arguments);
    entry.blocks[BlockId::ENTRY].instructions.extend(rest);
    let path = [path.as_bytes(), &[0]].concat();
    for (symbol, section, bytes) in [(COUNTERS, Section::Writable, bytes), (PATH, Section::ReadOnly, path)] {
        let (symbol, size, pointers) = (symbol.into(), bytes.len() as u64, Vec::new());
        data.push(Data { symbol, linkage: Linkage::Internal, section, alignment: WORD, size, bytes, pointers });
    }
}

/// `next` is the number of the word that holds its first counter.
fn instrument(function: &mut Function, mut next: usize) {
    for id in function.blocks.ids() {
        let block = &mut function.blocks[id];
        let (instructions, terminator) = (std::mem::take(&mut block.instructions), block.terminator.clone());
        let mut out = Builder { position: block.position, function, block: id };
        out.position.role = Role::Aside;
        // Adds one to the counter at this index among the next few.
        let mut count = |out: &mut Builder<'_>, index: Value, few: usize| {
            let (counters, index) = (out.symbol(COUNTERS.into()), out.resize(index, false, ValueType::I64));
            let counter = Address::from(out.element(counters, index, WORD)).plus(next as u32 * WORD);
            increment(out, counter);
            next += few;
        };
        if id == BlockId::ENTRY {
            let first = out.word(0);
            count(&mut out, first, 1);
        }
        for instruction in instructions {
            if let (targets @ [_, ..], Op::Call(call)) = (counted_targets(&instruction.op), &instruction.op)
                && let Callee::Indirect(code) = call.callee
            {
                let mut index = out.word(0);
                for (number, target) in (0..).zip(targets).skip(1) {
                    let (address, number) = (out.symbol(target.clone()), out.word(number));
                    let is_target = out.compare(Comparison::Eq, code, address);
                    index = out.select(is_target, number, index);
                }
                count(&mut out, index, targets.len());
            }
            out.function.blocks[id].instructions.push(instruction);
        }
        if let Some(index) = taken_edge(&mut out, &terminator) {
            count(&mut out, index, counted_edges(&terminator));
        }
    }
}

/// The position among a branch's successors of the one that it goes to.
pub(crate) fn taken_edge(out: &mut Builder<'_>, terminator: &Terminator) -> Option<Value> {
    match *terminator {
        Terminator::Branch { condition, .. } => Some(out.binary_constant(BinaryOp::Xor, condition, 1)),
        Terminator::Switch { value, ref targets, .. } => {
            let last = out.constant(ValueType::I32, targets.len() as u64);
            let is_listed = out.compare(Comparison::UnsignedLt, value, last);
            Some(out.select(is_listed, value, last))
        }
        _ => None,
    }
}

/// Adds one to a counter, and gives its new value. Threads that race may lose a count.
pub(crate) fn increment(out: &mut Builder<'_>, counter: Address) -> Value {
    let old = out.load(ValueType::I64, counter, counter_alias());
    let new = out.binary_constant(BinaryOp::Add, old, 1);
    out.store(counter, new, counter_alias());
    new
}

pub(crate) fn counter_alias() -> Alias {
    Alias::Field(Scalar::I64, stable_hash(COUNTERS.bytes()) as u32)
}
