//! The probes of quick code, which find what is hot: one counts a function's calls, and one the passes of each loop.
//!
//! A function's counters are words. Those of its probes come first, and those of its [sites](super::sites) follow.

use larva_abi::WORD;

use super::handover::Handovers;
use super::nest::{Boundary, Loop, MAX_OPTIMIZED_SIZE, Nest};
use super::sites;
use crate::low::{
    Address, BinaryOp, Block, BlockId, Builder, Call, Callee, Comparison, Function, Role, Symbol, Terminator, Value,
    ValueType,
};
use crate::passes::graph;
use crate::profile::{counted_edges, counter_alias};

/// `(function: u32, probe: u32)`: quick code calls it when a probe has no fuel left. It is no safepoint, and
/// [changes no register](Callee::Unnoticed).
pub const HOT_SYMBOL: &str = "larva.hot";

pub struct Counters {
    /// It is to stand for so many zeroed words, of which the probes are then given fuel.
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
    /// The positions of its words. Each call or pass takes one from the fuel, which is signed.
    pub const FUEL: usize = 0;
    /// All the fuel that it has ever been given.
    pub const GIVEN: usize = 1;
    /// Null, or the [optimized loop](super::Wish) that a loop without fuel is to go on in.
    pub const CODE: usize = 2;

    pub fn word(probe: usize, position: usize) -> usize {
        3 * probe + position
    }

    /// About how many calls or passes there have been.
    pub fn count(probe: usize, word: impl Fn(usize) -> u64) -> u64 {
        word(Self::word(probe, Self::GIVEN))
            .saturating_add_signed((word(Self::word(probe, Self::FUEL)) as i64).wrapping_neg())
    }
}

pub(super) fn add(function: &mut Function, number: usize, nest: &Nest, has_polls: bool) -> Counters {
    let entry = Probe { weight: nest.weight, parent: None, can_be_optimized: function.size() <= MAX_OPTIMIZED_SIZE };
    let loops = nest.loops.iter().map(|it| Probe {
        weight: it.weight,
        parent: it.parent.map(|outer| outer + 1),
        can_be_optimized: it.boundary.is_some(),
    });
    let probes: Vec<_> = [entry].into_iter().chain(loops).collect();
    let symbol = Symbol::from(format!("larva.counters.{number}"));
    let words = sites::count(function, nest, &symbol, Probe::word(probes.len(), 0));

    let mut handovers = Handovers::new(function, nest, has_polls);
    for (probe, one) in (1..).zip(&nest.loops) {
        Tank { symbol: &symbol, function: number, probe }.add_to_loop(function, one, &mut handovers);
    }
    handovers.finish(function);
    Tank { symbol: &symbol, function: number, probe: 0 }.add_to_entry(function);
    graph::sort_blocks(function);
    Counters { symbol, words, probes }
}

/// Writes the code of one probe.
struct Tank<'a> {
    symbol: &'a Symbol,
    function: usize,
    probe: usize,
}

impl Tank<'_> {
    fn add_to_entry(&self, function: &mut Function) {
        let first = &mut function.blocks[BlockId::ENTRY];
        let (instructions, terminator) = (std::mem::take(&mut first.instructions), first.terminator.clone());
        let rest = Block { parameters: Vec::new(), instructions, terminator, ..*first };
        let rest = function.blocks.push(rest);
        let out = &mut Builder::new(function, BlockId::ENTRY);
        self.burn(out, None, rest);
        out.jump(rest, &[]);
    }

    fn add_to_loop(&self, function: &mut Function, one: &Loop, handovers: &mut Handovers) {
        let (latch, arguments) = single_latch(function, one.header, &one.latches);
        let carried = one.boundary.as_ref().filter(|_| one.is_innermost).map(|it| self.carry(function, one, it));
        let out = &mut Builder { position: function.blocks[latch].position, function, block: latch };
        out.position.role = Role::Aside;
        // With a back edge of its own, the usual way stays in one piece.
        let (back, refilled) = (out.new_block(), out.new_cold_block());
        let fuel = self.burn(out, carried, back);
        match &one.boundary {
            Some(boundary) => {
                let code = self.load(out, ValueType::Address, Probe::CODE);
                let has_code = out.compare_constant(Comparison::Ne, code, 0);
                out.continue_if(has_code, refilled);
                handovers.add(out, code, &arguments, boundary);
            }
            None => out.jump(refilled, &[]),
        }
        out.block = back;
        out.jump(one.header, &[&arguments[..], carried.map(|_| fuel).as_slice()].concat());
        out.block = refilled;
        let fuel = carried.map(|_| self.load(out, ValueType::I64, Probe::FUEL));
        out.jump(one.header, &[&arguments[..], fuel.as_slice()].concat());
    }

    /// Keeps the fuel in the last parameter of the loop's header, from its entries to its usual exits. In memory it would
    /// halve the speed of a short loop.
    fn carry(&self, function: &mut Function, one: &Loop, boundary: &Boundary) -> Value {
        for &entry in &one.entries {
            let out = &mut Builder { position: function.blocks[entry].position, function, block: entry };
            let fuel = self.load(out, ValueType::I64, Probe::FUEL);
            if let Terminator::Jump(_, arguments) = &mut function.blocks[entry].terminator {
                arguments.push(fuel);
            }
        }
        let fuel = Builder::new(function, one.header).add_parameter(one.header, ValueType::I64);
        for &id in &boundary.blocks {
            let mut terminator = function.blocks[id].terminator.clone();
            if counted_edges(&terminator) == 0 {
                continue;
            }
            terminator.for_each_successor_mut(|target| {
                if boundary.blocks.binary_search(target).is_err() && !function.blocks[*target].is_cold {
                    let (block, position) = (function.new_block(false), function.blocks[id].position);
                    let out = &mut Builder { function, block, position };
                    self.store_fuel(out, fuel);
                    out.jump(std::mem::replace(target, block), &[]);
                }
            });
            function.blocks[id].terminator = terminator;
        }
        fuel
    }

    /// Goes on to `usual` while there is fuel, and leaves the builder after the call of [`HOT_SYMBOL`]. Gives the fuel.
    fn burn(&self, out: &mut Builder<'_>, carried: Option<Value>, usual: BlockId) -> Value {
        let earlier = carried.unwrap_or_else(|| self.load(out, ValueType::I64, Probe::FUEL));
        let fuel = out.binary_constant(BinaryOp::Sub, earlier, 1);
        if carried.is_none() {
            self.store_fuel(out, fuel);
        }
        let (has_fuel, is_empty) = (out.compare_constant(Comparison::SignedGt, fuel, 0), out.new_cold_block());
        out.branch(has_fuel, usual, is_empty);
        out.block = is_empty;
        let arguments = [self.function, self.probe].map(|number| out.constant(ValueType::I32, number as u64));
        let call = Call::new(Callee::Unnoticed(HOT_SYMBOL.into()), arguments.into(), false, false);
        out.call(Call { may_release: false, ..call }, None);
        fuel
    }

    fn word(&self, out: &mut Builder<'_>, position: usize) -> Address {
        Address::from(out.symbol(self.symbol.clone())).plus(Probe::word(self.probe, position) as u32 * WORD)
    }

    fn load(&self, out: &mut Builder<'_>, ty: ValueType, position: usize) -> Value {
        let word = self.word(out, position);
        out.load(ty, word, counter_alias())
    }

    fn store_fuel(&self, out: &mut Builder<'_>, fuel: Value) {
        let word = self.word(out, Probe::FUEL);
        out.store(word, fuel, counter_alias());
    }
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
