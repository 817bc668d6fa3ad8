//! Turns a dispatched call that has few possible or few usual targets into comparisons and direct calls, which a tier
//! can inline.

use std::cmp::Reverse;

use super::Catalog;
use super::site::{self, Opening, Place};
use crate::low::{Builder, Call, Callee, Comparison, Function, Symbol, Terminator};
use crate::passes::graph;

pub(crate) const MAX_TARGETS: usize = 4;
/// Of many targets, those that had at least this share of the calls in a profile are usual.
const USUAL_SHARE: u64 = 5;

/// The targets to test for, in order, each with its count if there is a profile.
type Guesses = Vec<(Symbol, Option<u64>)>;

pub(super) fn run(function: &mut Function, catalog: &Catalog<'_>) {
    let usual_calls = site::calls(function).filter(|(place, _)| !function.blocks[place.block].is_cold);
    let chosen: Vec<_> =
        usual_calls.map(|(place, call)| (place, guesses(call))).filter(|it| !it.1.is_empty()).collect();
    if chosen.is_empty() {
        return;
    }
    chosen.into_iter().rev().for_each(|(place, guesses)| guard(function, place, &guesses, catalog));
    graph::sort_blocks(function);
}

fn total(call: &Call) -> u64 {
    call.counts.iter().flat_map(|counts| counts.iter()).fold(0, |sum, &count| sum.saturating_add(count))
}

fn guesses(call: &Call) -> Guesses {
    let targets = call.targets(if call.counts.is_some() { usize::MAX } else { MAX_TARGETS });
    if targets.len() < 2 {
        return Vec::new();
    }
    let count = |number: usize| call.counts.as_ref().map(|counts| counts[number]);
    let mut guesses: Guesses = targets.iter().enumerate().map(|(number, it)| (it.clone(), count(number))).collect();
    guesses.sort_by_key(|&(_, count)| Reverse(count));
    if guesses.len() > MAX_TARGETS {
        guesses.retain(|&(_, count)| count > Some(total(call) / USUAL_SHARE));
    }
    guesses
}

fn guard(function: &mut Function, place: Place, guesses: &Guesses, catalog: &Catalog<'_>) {
    let opening = site::open(function, place);
    let Callee::Indirect(code) = opening.call.callee else { unreachable!("only such a call has candidates") };
    let covers_all = guesses.len() == opening.call.targets(usize::MAX).len();
    let mut out = Builder { function, block: place.block, position: opening.position };
    let mut remaining = total(&opening.call);
    for (number, (target, count)) in guesses.iter().enumerate() {
        let next = out.new_block();
        if !covers_all || number + 1 < guesses.len() {
            let (address, then) = (out.symbol(target.clone()), out.new_block());
            let condition = out.compare(Comparison::Eq, code, address);
            remaining = remaining.saturating_sub(count.unwrap_or(0));
            let counts = count.map(|count| [count, remaining].into());
            out.terminate(Terminator::Branch { condition, then, otherwise: next, counts });
            out.block = then;
        }
        let mut call = opening.call.clone();
        catalog.redirect(&mut call, target);
        finish(&mut out, call, &opening, catalog);
        out.block = next;
    }
    if !covers_all {
        finish(&mut out, opening.call.clone(), &opening, catalog);
    }
}

/// Ends the block with this call in the place of the opened one.
fn finish(out: &mut Builder<'_>, call: Call, opening: &Opening, catalog: &Catalog<'_>) {
    let results = out.function.blocks[opening.returned].parameters.iter();
    let result_types: Vec<_> = results.map(|&result| out.type_of(result)).collect();
    let may_throw = catalog.summary_of(&call.callee).is_none_or(|summary| summary.may_throw);
    let results = out.call(call, result_types);
    if let Some(landing) = opening.threw.filter(|_| may_throw) {
        let (returned, threw) = (out.new_block(), out.new_cold_block());
        out.terminate(Terminator::AfterCall { returned, threw });
        out.block = threw;
        out.jump(landing, &[]);
        out.block = returned;
    }
    out.jump(opening.returned, &results);
}
