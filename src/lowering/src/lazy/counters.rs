//! The counters of quick code, and how optimized code learns from them.
//!
//! They are words. Each [probe](Probe) has two, a count and a limit. The sites follow: a count for each way of a branch,
//! and for a dispatched call a small table of the addresses that it went to, each with a count.

use larva_abi::WORD;
use larva_abi::functions::{Effect, RuntimeFunction};

use super::handover::Handovers;
use super::nest::{MAX_OPTIMIZED_SIZE, Nest};
use crate::low::{
    Address, BinaryOp, Block, BlockId, Builder, Call, Callee, Comparison, Conversion, Function, Instruction, Op, Role,
    Scalar, Symbol, Terminator, Value, ValueType,
};
use crate::passes::graph;
use crate::profile::{counted_edges, counter_alias, increment, taken_edge};

/// `extern "C" fn(function: u32, probe: u32) -> address`: quick code calls it when a probe's count reaches its limit. It is no
/// safepoint. For a loop it gives null, or the [code](super::Wish) that is to run the rest of that loop.
pub const HOT_SYMBOL: &str = "larva.hot";

const HOT: RuntimeFunction = RuntimeFunction {
    symbol: HOT_SYMBOL,
    takes_context: false,
    parameters: &[Scalar::I32, Scalar::I32],
    result: Some(Scalar::Pointer),
    effect: Effect::Opaque,
    preserves_registers: false,
};

/// Of a dispatched call's table. An entry is chosen by the bits above the 16 bytes that a function's address stands for.
const TARGET_ENTRIES: usize = 16;

pub struct Counters {
    /// It is to stand for so many zeroed words, of which the limits are then set.
    pub symbol: Symbol,
    pub words: usize,
    /// That of the function's entry, and then one for each loop.
    pub probes: Vec<Probe>,
}

/// Counts the calls of a function, or the passes of a loop.
#[derive(Clone, Copy)]
pub struct Probe {
    /// About how many instructions each stands for, without those of inner loops and callees.
    pub weight: usize,
    /// The probe of the loop around it.
    pub parent: Option<usize>,
    pub can_be_optimized: bool,
}

impl Probe {
    /// The number of the word that holds a probe's count. Its limit is in the next.
    pub fn word(probe: usize) -> usize {
        2 * probe
    }
}

pub(super) fn add(function: &mut Function, number: usize, nest: &Nest, has_polls: bool) -> Counters {
    let entry = Probe { weight: nest.weight, parent: None, can_be_optimized: function.size() <= MAX_OPTIMIZED_SIZE };
    let loops = nest.loops.iter().map(|it| Probe {
        weight: it.weight,
        parent: it.parent.map(|outer| outer + 1),
        can_be_optimized: it.boundary.is_some(),
    });
    let (symbol, probes) =
        (Symbol::from(format!("larva.counters.{number}")), [entry].into_iter().chain(loops).collect::<Vec<_>>());
    let words = count_sites(function, &symbol, Probe::word(probes.len()));

    let mut handovers = Handovers::new(function, nest, has_polls);
    for (probe, one) in (1..).zip(&nest.loops) {
        let (latch, arguments) = single_latch(function, one.header, &one.latches);
        let mut out = Builder { position: function.blocks[latch].position, function, block: latch };
        out.position.role = Role::Aside;
        let back = out.new_block();
        let code = count_probe(&mut out, &symbol, (number, probe), back);
        match &one.boundary {
            Some(boundary) => {
                let has_code = out.compare_constant(Comparison::Ne, code, 0);
                out.continue_if(has_code, back);
                handovers.add(&mut out, code, &arguments, boundary);
            }
            None => out.jump(back, &[]),
        }
        out.block = back;
        out.jump(one.header, &arguments);
    }
    handovers.finish(function);

    let first = &mut function.blocks[BlockId::ENTRY];
    let (instructions, terminator) = (std::mem::take(&mut first.instructions), first.terminator.clone());
    let rest = Block { parameters: Vec::new(), instructions, terminator, ..*first };
    let rest = function.blocks.push(rest);
    let mut out = Builder::new(function, BlockId::ENTRY);
    count_probe(&mut out, &symbol, (number, 0), rest);
    out.jump(rest, &[]);
    graph::sort_blocks(function);
    Counters { symbol, words, probes }
}

/// The block that is to end in the loop's only back edge, and the arguments of that.
fn single_latch(function: &mut Function, header: BlockId, latches: &[BlockId]) -> (BlockId, Vec<Value>) {
    if let &[latch] = latches {
        return (latch, function.blocks[latch].terminator.operands().to_vec());
    }
    let (joined, parameters) = (function.new_block(false), function.blocks[header].parameters.clone());
    function.blocks[joined].position = function.blocks[header].position;
    latches.iter().for_each(|&it| function.blocks[it].terminator.for_each_successor_mut(|target| *target = joined));
    let mut out = Builder::new(function, joined);
    (joined, parameters.into_iter().map(|it| out.add_parameter(joined, out.type_of(it))).collect())
}

/// Goes on to `usual` while the count is below its limit. It leaves the builder where [`HOT_SYMBOL`] has given its answer.
fn count_probe(out: &mut Builder<'_>, symbol: &Symbol, (function, probe): (usize, usize), usual: BlockId) -> Value {
    let count_word = Address::from(out.symbol(symbol.clone())).plus(Probe::word(probe) as u32 * WORD);
    let count = increment(out, count_word);
    let limit = out.load(ValueType::I64, count_word.plus(WORD), counter_alias());
    let (is_below, reached) = (out.compare(Comparison::UnsignedLt, count, limit), out.new_cold_block());
    out.branch(is_below, usual, reached);
    out.block = reached;
    let arguments = [function, probe].map(|number| out.constant(ValueType::I32, number as u64));
    out.call_runtime(HOT, &arguments)[0]
}

/// The call, if it has several targets to choose among, and the address that it goes to.
fn dispatched(op: &Op) -> Option<(&Call, Value)> {
    let Op::Call(call) = op else { return None };
    if let (Callee::Indirect(code), [_, _, ..]) = (&call.callee, call.targets(usize::MAX)) {
        Some((call, *code))
    } else {
        None
    }
}

/// How many ways of a block's terminator are counted. One that chooses a cold block needs no counts to say which is usual.
fn counted_ways(function: &Function, block: BlockId) -> usize {
    let terminator = &function.blocks[block].terminator;
    let usual_ways = terminator.successors().filter(|&next| !function.blocks[next].is_cold).count();
    if usual_ways < 2 { 0 } else { counted_edges(terminator) }
}

/// `next` is the first word that is free. Gives the first that is free afterwards.
fn count_sites(function: &mut Function, symbol: &Symbol, mut next: usize) -> usize {
    // The address of the entry at this index among the next few, each of so many words.
    let mut entry = |out: &mut Builder<'_>, index: Value, entries: usize, words: usize| {
        let (counters, index) = (out.symbol(symbol.clone()), out.resize(index, false, ValueType::I64));
        let first = next as u32 * WORD;
        next += entries * words;
        Address::from(out.element(counters, index, words as u32 * WORD)).plus(first)
    };
    for id in function.blocks.ids() {
        let (ways, block) = (counted_ways(function, id), &mut function.blocks[id]);
        if block.is_cold {
            continue;
        }
        let mut out = Builder { position: block.position, function, block: id };
        if out.function.blocks[id].instructions.iter().any(|it| dispatched(&it.op).is_some()) {
            for Instruction { results, op, position } in std::mem::take(&mut out.function.blocks[id].instructions) {
                out.position = position;
                if let Some((_, code)) = dispatched(&op) {
                    let address = out.convert(Conversion::PointerToInteger, code, ValueType::I64);
                    let number = out.binary_constant(BinaryOp::ShiftRightUnsigned, address, 4);
                    let index = out.binary_constant(BinaryOp::And, number, TARGET_ENTRIES as u64 - 1);
                    let entry = entry(&mut out, index, TARGET_ENTRIES, 2);
                    out.store(entry, address, counter_alias());
                    increment(&mut out, entry.plus(WORD));
                }
                out.push(results, op);
            }
        }
        if ways > 0 {
            let terminator = out.function.blocks[id].terminator.clone();
            let index = taken_edge(&mut out, &terminator).expect("it has ways");
            let counter = entry(&mut out, index, ways, 1);
            increment(&mut out, counter);
        }
    }
    next
}

/// Gives a function's source what its quick version has counted. `address_of` is that of a function's symbol.
pub(super) fn annotate(function: &mut Function, nest: &Nest, words: &[u64], address_of: impl Fn(&Symbol) -> u64) {
    let mut words = &words[Probe::word(1 + nest.loops.len())..];
    let mut take = |count: usize| words.split_off(..count).expect("the counters are this function's");
    for id in function.blocks.ids() {
        let (ways, block) = (counted_ways(function, id), &mut function.blocks[id]);
        if block.is_cold {
            continue;
        }
        for Instruction { op, .. } in &mut block.instructions {
            if let (true, Op::Call(call)) = (dispatched(op).is_some(), op) {
                let entries = take(2 * TARGET_ENTRIES);
                let count_at = |address| entries.chunks(2).find(|entry| entry[0] == address).map_or(0, |it| it[1]);
                let counts: Vec<_> = call.targets(usize::MAX).iter().map(|it| count_at(address_of(it))).collect();
                call.counts = counts.iter().any(|&count| count > 0).then(|| counts.into());
            }
        }
        let seen = take(ways);
        if let Terminator::Branch { counts, .. } | Terminator::Switch { counts, .. } = &mut block.terminator {
            // The run has only begun, so no way is taken to be impossible.
            *counts = seen.iter().any(|&count| count > 0).then(|| seen.iter().map(|count| count + 1).collect());
        }
    }
}
