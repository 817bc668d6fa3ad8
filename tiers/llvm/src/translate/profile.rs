//! The counts of a profile, as LLVM's metadata.

use inkwell::context::Context;
use inkwell::module::{FlagBehavior, Module};
use inkwell::values::{BasicMetadataValueEnum, FunctionValue};
use larva_lowering::low::Function;

/// The shares of all counts, in millionths, at which LLVM asks what is hot and what is cold.
const CUTOFFS: [u64; 6] = [500_000, 900_000, 950_000, 990_000, 999_900, 999_999];

/// Branch weights have 32 bits, and their sum must too.
pub fn weights(counts: &[u64]) -> Vec<u64> {
    let total: u128 = counts.iter().map(|&count| u128::from(count)).sum();
    let scale = total / u128::from(u32::MAX / 2) + 1;
    counts.iter().map(|&count| (u128::from(count) / scale) as u64).collect()
}

pub fn set_entry_count<'ctx>(context: &'ctx Context, function: FunctionValue<'ctx>, count: u64) {
    // LLVM takes the greatest number for "unknown".
    let count = context.i64_type().const_int(count.min(i64::MAX as u64), false);
    let node = context.metadata_node(&[context.metadata_string("function_entry_count").into(), count.into()]);
    function.as_global_value().set_metadata(node, context.get_kind_id("prof"));
}

/// Without a summary, LLVM's inliner ignores all counts. The fields are those that `ProfileSummary::getFromMD` reads.
pub fn summarize<'ctx>(context: &'ctx Context, module: &Module<'ctx>, functions: &[Function]) {
    let entries: Vec<_> = functions.iter().filter_map(|function| function.entry_count).collect();
    let Some(&most_entries) = entries.iter().max() else { return };
    let blocks = functions.iter().flat_map(|function| function.blocks.values());
    let edges = blocks.filter_map(|block| block.terminator.counts()).flatten();
    let mut counts: Vec<u64> = edges.chain(&entries).copied().collect();
    counts.sort_unstable_by_key(|&count| std::cmp::Reverse(count));
    let sums = counts.iter().scan(0, |sum: &mut u64, &count| {
        *sum = sum.saturating_add(count);
        Some(*sum)
    });
    let sums: Vec<_> = sums.collect();
    let total = sums[sums.len() - 1];

    let word = |number: u64| context.i64_type().const_int(number, false).into();
    let half = |number: u64| context.i32_type().const_int(number, false).into();
    let field = |name, value: BasicMetadataValueEnum<'ctx>| -> BasicMetadataValueEnum<'ctx> {
        context.metadata_node(&[context.metadata_string(name).into(), value]).into()
    };
    let details = CUTOFFS.map(|cutoff| {
        let last = sums.partition_point(|&sum| u128::from(sum) * 1_000_000 < u128::from(total) * u128::from(cutoff));
        context.metadata_node(&[half(cutoff), word(counts[last]), half(last as u64 + 1)]).into()
    });
    let summary = context.metadata_node(&[
        field("ProfileFormat", context.metadata_string("InstrProf").into()),
        field("TotalCount", word(total)),
        field("MaxCount", word(counts[0])),
        field("MaxInternalCount", word(counts[0])),
        field("MaxFunctionCount", word(most_entries)),
        field("NumCounts", word(counts.len() as u64)),
        field("NumFunctions", word(entries.len() as u64)),
        field("DetailedSummary", context.metadata_node(&details).into()),
    ]);
    module.add_metadata_flag("ProfileSummary", FlagBehavior::Error, summary);
}
