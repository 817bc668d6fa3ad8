//! Cuts an optimized program into partitions that a tier compiles side by side, and that an edit mostly leaves as they are.
//!
//! A function stays with its only caller, and each partition gets [copies](Linkage::Copy) of the small functions and the
//! constants that it uses, so the tier inlines and folds much as it would in the whole.

use std::sync::Arc;

use larva_abi::stable_hash;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{export, references};
use crate::low::{Data, Function, Inlining, Linkage, Op, Program, Section, Symbol, debug};

const LEAST_SPLIT_FUNCTIONS: usize = 300;
/// Of [`Function::size`]. LLVM takes about a second for it.
const USUAL_SIZE: usize = 30_000;
/// The most instructions outside cold blocks of a function that is copied for a call in a loop, and for any other.
const COPIED_FOR_LOOP: usize = 400;
const COPIED: usize = 120;
const MAX_COPIED_BYTES: u64 = 4096;

/// The cuts depend on the program alone. `forced` asks for about so many, whatever its size.
pub fn by_calls(mut program: Program, forced: Option<usize>, has_copies: bool) -> Vec<Program> {
    let functions = &program.functions;
    if forced.map_or(functions.len() < LEAST_SPLIT_FUNCTIONS, |count| count < 2) || functions.is_empty() {
        return vec![program];
    }
    let numbers: FxHashMap<_, _> = functions.iter().map(|it| it.symbol.clone()).zip(0..).collect();
    let homes = homes(&program, &numbers, forced);
    let count = homes.iter().max().map_or(1, |last| last + 1);
    let data_homes = data_homes(&program, &homes);
    let (functions, data) = (std::mem::take(&mut program.functions), std::mem::take(&mut program.data));
    let mut parts: Vec<_> = (0..count).map(|number| empty_like(&program, number)).collect();
    functions.iter().zip(&homes).for_each(|(function, &home)| parts[home].functions.push(function.clone()));
    data.iter().zip(&data_homes).for_each(|(item, &home)| parts[home].data.push(item.clone()));
    if has_copies {
        let constants = constants_in(&data);
        let sizes: Vec<_> = functions.iter().map(Function::usual_size).collect();
        for part in &mut parts {
            copy_functions(part, |symbol| numbers.get(symbol).map(|&number| (&functions[number], sizes[number])));
            copy_data(part, &constants);
        }
    }
    let mut wanted = FxHashSet::default();
    for part in &parts {
        let functions = part.functions.iter().map(|it| (&it.symbol, it.linkage));
        let items = functions.chain(part.data.iter().map(|it| (&it.symbol, it.linkage)));
        let own: FxHashSet<_> = items.filter(|&(_, linkage)| linkage != Linkage::Copy).map(|it| it.0).collect();
        wanted.extend(references(part).into_iter().filter(|symbol| !own.contains(symbol)));
    }
    parts.iter_mut().for_each(|part| export(part, &wanted));
    parts
}

fn empty_like(program: &Program, number: usize) -> Program {
    // The classes that nothing mentions need to be described only once.
    let without_subclasses =
        |info: &Arc<debug::Info>| debug::Info { subclasses: Vec::new(), ..debug::Info::clone(info) };
    let debug =
        if number == 0 { program.debug.clone() } else { program.debug.as_ref().map(without_subclasses).map(Arc::new) };
    Program { name: program.name.clone(), functions: Vec::new(), data: Vec::new(), debug, ..*program }
}

/// The number of each function's partition.
fn homes(program: &Program, numbers: &FxHashMap<Symbol, usize>, forced: Option<usize>) -> Vec<usize> {
    let functions = &program.functions;
    let mut sizes: Vec<_> = functions.iter().map(Function::size).collect();
    let usual = forced.map_or(USUAL_SIZE, |count| sizes.iter().sum::<usize>().div_ceil(count));
    let callers = sole_callers(program, numbers);
    let mut is_looped = vec![false; functions.len()];
    for function in functions {
        let in_loops = function.blocks.values().zip(function.blocks_in_loops()).filter(|&(_, is_in_loop)| is_in_loop);
        let symbols = in_loops.flat_map(|(block, _)| &block.instructions).flat_map(|it| it.op.symbols());
        symbols.filter_map(|it| numbers.get(it)).for_each(|&callee| is_looped[callee] = true);
    }

    // Callees first, each joins its caller's group while that has room. Even a forced cut spares a call in a loop.
    let mut waiting = vec![0; functions.len()];
    callers.iter().flatten().for_each(|&caller| waiting[caller] += 1);
    let mut ready: Vec<_> = (0..functions.len()).rev().filter(|&it| waiting[it] == 0).collect();
    let mut joins = Vec::new();
    while let Some(callee) = ready.pop() {
        let Some(caller) = callers[callee] else { continue };
        let room = if is_looped[callee] { usual.max(USUAL_SIZE) } else { usual };
        if sizes[caller] + sizes[callee] <= room / 2 {
            sizes[caller] += std::mem::take(&mut sizes[callee]);
            joins.push((callee, caller));
        }
        waiting[caller] -= 1;
        ready.extend((waiting[caller] == 0).then_some(caller));
    }

    let mut heads: Vec<_> = (0..functions.len()).filter(|&it| sizes[it] > 0).collect();
    heads.sort_by_key(|&it| (functions[it].origin.as_ref().map(|it| (&it.file, it.line)), &functions[it].symbol));
    let (mut homes, mut home, mut size) = (vec![0; functions.len()], 0, 0);
    for head in heads {
        // A cut that depends on a name, and not only on the size so far, is found again after an edit.
        let is_marked = || stable_hash(functions[head].symbol.bytes()) as usize % (usual / 2) < sizes[head];
        if if forced.is_some() { size >= usual } else { size >= 2 * usual || size >= usual / 2 && is_marked() } {
            (home, size) = (home + 1, 0);
        }
        homes[head] = home;
        size += sizes[head];
    }
    joins.into_iter().rev().for_each(|(callee, caller)| homes[callee] = homes[caller]);
    homes
}

/// For each function, the only other that mentions it.
fn sole_callers(program: &Program, numbers: &FxHashMap<Symbol, usize>) -> Vec<Option<usize>> {
    let mut is_shared: Vec<_> = program.functions.iter().map(|it| it.linkage != Linkage::Internal).collect();
    let in_data = program.data.iter().flat_map(|it| &it.pointers).filter_map(|it| numbers.get(&it.target));
    in_data.for_each(|&number| is_shared[number] = true);
    let mut callers = vec![None; program.functions.len()];
    for (caller, function) in program.functions.iter().enumerate() {
        for &callee in function.ops().flat_map(Op::symbols).filter_map(|it| numbers.get(it)).filter(|&&it| it != caller)
        {
            is_shared[callee] |= *callers[callee].get_or_insert(caller) != caller;
        }
    }
    callers.into_iter().zip(is_shared).map(|(caller, is_shared)| caller.filter(|_| !is_shared)).collect()
}

/// Data goes with the first function that mentions it, and otherwise to the first partition.
fn data_homes(program: &Program, homes: &[usize]) -> Vec<usize> {
    let mut found = FxHashMap::default();
    for (function, &home) in program.functions.iter().zip(homes).rev() {
        found.extend(function.ops().flat_map(Op::symbols).map(|symbol| (symbol, home)));
    }
    program.data.iter().map(|item| found.get(&item.symbol).copied().unwrap_or(0)).collect()
}

fn copy_functions<'a>(part: &mut Program, find: impl Fn(&Symbol) -> Option<(&'a Function, usize)>) {
    let mut present: FxHashSet<_> = part.functions.iter().map(|it| it.symbol.clone()).collect();
    let mut numbers = 0..;
    while let Some(caller) = numbers.next().and_then(|number| part.functions.get(number)) {
        let mut copies = Vec::new();
        for (block, is_in_loop) in caller.blocks.values().zip(caller.blocks_in_loops()).filter(|it| !it.0.is_cold) {
            let calls = block.instructions.iter().map(|it| &it.op).filter(|op| matches!(op, Op::Call(_)));
            for (callee, size) in calls.flat_map(Op::symbols).filter_map(&find) {
                let is_wanted = match callee.inlining {
                    Inlining::Always => true,
                    Inlining::Default => size <= if is_in_loop { COPIED_FOR_LOOP } else { COPIED },
                    Inlining::Never => false,
                };
                if is_wanted && callee.linkage != Linkage::Public && present.insert(callee.symbol.clone()) {
                    copies.push(Function { linkage: Linkage::Copy, ..callee.clone() });
                }
            }
        }
        part.functions.append(&mut copies);
    }
}

/// Those that are worth copying.
pub(crate) fn constants_in(data: &[Data]) -> FxHashMap<&Symbol, &Data> {
    let is_copied = |item: &&Data| {
        item.section == Section::ReadOnly && item.linkage == Linkage::Internal && item.size <= MAX_COPIED_BYTES
    };
    data.iter().filter(is_copied).map(|it| (&it.symbol, it)).collect()
}

pub(crate) fn copy_data(part: &mut Program, constants: &FxHashMap<&Symbol, &Data>) {
    let mut present: FxHashSet<_> = part.data.iter().map(|it| it.symbol.clone()).collect();
    let mut pending: Vec<_> = part.functions.iter().flat_map(Function::ops).flat_map(Op::symbols).collect();
    while let Some(symbol) = pending.pop() {
        if let Some(&item) = constants.get(symbol).filter(|_| present.insert(symbol.clone())) {
            part.data.push(Data { linkage: Linkage::Copy, ..item.clone() });
            pending.extend(item.pointers.iter().map(|pointer| &pointer.target));
        }
    }
}
