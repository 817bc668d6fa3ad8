//! Turns a dispatched call that has few possible targets into comparisons and direct calls, which a tier can inline.

use super::Catalog;
use super::site::{self, Place};
use crate::low::{Builder, Call, Callee, Comparison, Function, Terminator};
use crate::passes::graph;

const MAX_TARGETS: usize = 4;

pub(super) fn run(function: &mut Function, catalog: &Catalog<'_>) {
    let is_chosen =
        |(place, call): &(Place, &Call)| call.targets(MAX_TARGETS).len() > 1 && !function.blocks[place.block].is_cold;
    let places: Vec<_> = site::calls(function).filter(is_chosen).map(|(place, _)| place).collect();
    if places.is_empty() {
        return;
    }
    places.into_iter().rev().for_each(|place| guard(function, place, catalog));
    graph::sort_blocks(function);
}

fn guard(function: &mut Function, place: Place, catalog: &Catalog<'_>) {
    let opening = site::open(function, place);
    let Callee::Indirect(code) = opening.call.callee else { unreachable!("only such a call has candidates") };
    let result_types: Vec<_> =
        function.blocks[opening.returned].parameters.iter().map(|&it| function.values[it]).collect();
    let mut out = Builder { function, block: place.block, position: opening.position };
    let targets = opening.call.targets(MAX_TARGETS);
    for (number, target) in targets.iter().enumerate() {
        let next = out.new_block();
        if number + 1 < targets.len() {
            let address = out.symbol(target.clone());
            let is_target = out.compare(Comparison::Eq, code, address);
            out.continue_if(is_target, next);
        }
        let mut call = opening.call.clone();
        catalog.redirect(&mut call, target);
        let may_throw = catalog.summary_of(&call.callee).is_none_or(|summary| summary.may_throw);
        let results = out.call(call, result_types.iter().copied());
        if let Some(landing) = opening.threw.filter(|_| may_throw) {
            let (returned, threw) = (out.new_block(), out.new_cold_block());
            out.terminate(Terminator::AfterCall { returned, threw });
            out.block = threw;
            out.jump(landing, &[]);
            out.block = returned;
        }
        out.jump(opening.returned, &results);
        out.block = next;
    }
}
