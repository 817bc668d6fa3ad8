//! Keeps functions from growing so large that the optimizer, whose time is quadratic in their size, seems to hang.
//!
//! LLVM limits what it inlines at each call, but not the sum. Here each function's size after inlining is estimated,
//! callees first, and the calls that would take it past a budget stay calls.

use larva_lowering::low::{Call, Function, Id, Inlining, Linkage};
use rustc_hash::FxHashSet;

use super::call_graph::CallGraph;

/// Sizes count instructions and blocks of Low IR. Few functions that a person writes come near this.
const BUDGET: usize = 8_000;
/// Calls in loops are served first, and from a larger budget.
const LOOP_BUDGET: usize = 2 * BUDGET;
/// A call outside loops costs little beside its callee's own loop, and LLVM is slow on a function with many loops.
const LOOPING_CALLEE_BUDGET: usize = BUDGET / 4;
const SMALL: usize = 60;
/// Inlining a callee of this size costs no more than calling it.
const TRIVIAL: usize = 12;
/// LLVM inlines a larger callee only at its sole call.
const LARGEST_INLINED: usize = 600;
/// Past this, a function without loops, such as one that fills a table, is not worth optimizing.
const LARGEST_OPTIMIZED: usize = 20_000;
/// A function is optimized again after each level that is inlined into it, so a long chain of calls is cut.
const MAX_DEPTH: usize = 24;

#[derive(Default)]
pub struct Budget {
    kept_calls: FxHashSet<*const Call>,
    unoptimized: FxHashSet<usize>,
}

impl Budget {
    pub fn new(functions: &[Function], graph: &CallGraph) -> Self {
        let mut call_counts = vec![0usize; functions.len()];
        graph.sites.iter().flatten().for_each(|site| call_counts[site.callee] += 1);
        let mut budget = Self::default();
        let mut sizes = vec![0; functions.len()];
        let has_loop: Vec<_> = functions.iter().map(Function::has_loop).collect();
        let mut depths = vec![0; functions.len()];
        for &caller in &graph.postorder {
            let mut size = functions[caller].size();
            let is_in_loop = functions[caller].blocks_in_loops();
            if size > LARGEST_OPTIMIZED && !is_in_loop.contains(&true) {
                budget.unoptimized.insert(caller);
            }
            let mut sites: Vec<_> = graph.sites[caller].iter().collect();
            sites.sort_by_key(|site| !is_in_loop[site.block.index()]);
            for site in sites {
                let (callee, growth) = (&functions[site.callee], sizes[site.callee]);
                let is_sole_call = call_counts[site.callee] == 1 && callee.linkage == Linkage::Internal;
                let may_be_inlined = match callee.inlining {
                    Inlining::Always => true,
                    Inlining::Default => is_sole_call || growth <= LARGEST_INLINED,
                    Inlining::Never => false,
                };
                let limit = match is_in_loop[site.block.index()] {
                    true => LOOP_BUDGET,
                    false if growth > SMALL && has_loop[site.callee] => LOOPING_CALLEE_BUDGET,
                    false => BUDGET,
                };
                if growth > TRIVIAL && (size + growth > limit || depths[site.callee] == MAX_DEPTH) {
                    budget.kept_calls.insert(site.call);
                } else if may_be_inlined {
                    size += growth;
                    depths[caller] = depths[caller].max(MAX_DEPTH.min(depths[site.callee] + 1));
                }
            }
            sizes[caller] = size;
        }
        budget
    }

    pub fn keeps(&self, call: &Call) -> bool {
        self.kept_calls.contains(&std::ptr::from_ref(call))
    }

    pub fn is_unoptimized(&self, function: usize) -> bool {
        self.unoptimized.contains(&function)
    }
}
