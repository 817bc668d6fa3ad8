//! The direct calls among the functions of a program, which are known here by their positions.

use larva_lowering::low::{BlockId, Call, Callee, Function, Op};
use rustc_hash::FxHashMap;

pub struct Site<'a> {
    pub call: &'a Call,
    pub block: BlockId,
    pub callee: usize,
}

pub struct CallGraph<'a> {
    pub sites: Vec<Vec<Site<'a>>>,
    /// Callees before their callers, except around a cycle.
    pub postorder: Vec<usize>,
    /// Set for at least one function of every cycle, and for none that is on no cycle.
    pub starts_cycle: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    NotYet,
    OnPath,
    Done,
}

impl<'a> CallGraph<'a> {
    pub fn new(functions: &'a [Function]) -> Self {
        let numbers: FxHashMap<&str, usize> = functions.iter().map(|function| &*function.symbol).zip(0..).collect();
        let sites: Vec<_> = functions.iter().map(|function| sites(function, &numbers)).collect();
        let (mut postorder, mut starts_cycle) = (Vec::new(), vec![false; functions.len()]);
        let mut visits = vec![Visit::NotYet; functions.len()];
        for root in 0..functions.len() {
            if visits[root] != Visit::NotYet {
                continue;
            }
            visits[root] = Visit::OnPath;
            let mut path = vec![(root, sites[root].iter())];
            while let Some((caller, remaining)) = path.last_mut() {
                match remaining.next().map(|site| (site.callee, visits[site.callee])) {
                    Some((callee, Visit::NotYet)) => {
                        visits[callee] = Visit::OnPath;
                        path.push((callee, sites[callee].iter()));
                    }
                    Some((callee, Visit::OnPath)) => starts_cycle[callee] = true,
                    Some((_, Visit::Done)) => {}
                    None => {
                        visits[*caller] = Visit::Done;
                        postorder.push(*caller);
                        path.pop();
                    }
                }
            }
        }
        Self { sites, postorder, starts_cycle }
    }
}

fn sites<'a>(caller: &'a Function, numbers: &FxHashMap<&str, usize>) -> Vec<Site<'a>> {
    let instructions = caller.blocks.iter().flat_map(|(id, block)| block.instructions.iter().map(move |it| (id, it)));
    let sites = instructions.filter_map(|(block, instruction)| match &instruction.op {
        Op::Call(call) if let Callee::Direct(symbol) = &call.callee => {
            Some(Site { call, block, callee: *numbers.get(&**symbol)? })
        }
        _ => None,
    });
    sites.collect()
}
