//! Finds where recursion can overflow the stack.

use larva_lowering::low::{Callee, Function, Op};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    NotYet,
    OnPath,
    Done,
}

/// Picks at least one function of every cycle of direct calls, and none that is on no cycle.
pub fn cycle_starts(functions: &[Function]) -> Vec<bool> {
    let numbers: FxHashMap<&str, usize> = functions.iter().map(|function| &*function.symbol).zip(0..).collect();
    let callees = |caller: usize| {
        let instructions = functions[caller].blocks.values().flat_map(|block| &block.instructions);
        instructions.filter_map(|instruction| match &instruction.op {
            Op::Call(call) if let Callee::Direct(symbol) = &call.callee => numbers.get(&**symbol).copied(),
            _ => None,
        })
    };
    let mut starts = vec![false; functions.len()];
    let mut visits = vec![Visit::NotYet; functions.len()];
    for root in 0..functions.len() {
        if visits[root] != Visit::NotYet {
            continue;
        }
        visits[root] = Visit::OnPath;
        let mut path = vec![(root, callees(root))];
        while let Some((caller, remaining)) = path.last_mut() {
            match remaining.next().map(|callee| (callee, visits[callee])) {
                Some((callee, Visit::NotYet)) => {
                    visits[callee] = Visit::OnPath;
                    path.push((callee, callees(callee)));
                }
                Some((callee, Visit::OnPath)) => starts[callee] = true,
                Some((_, Visit::Done)) => {}
                None => {
                    visits[*caller] = Visit::Done;
                    path.pop();
                }
            }
        }
    }
    starts
}
