//! LLVM's share of a program, as partitions that are compiled side by side or found in the cache.

use std::cmp::Reverse;

use larva_lowering::{Timings, low};
use rayon::prelude::*;

use crate::cache::{self, Cache};
use crate::error::Error;
use crate::tier::{Form, Generator, LLVM, Tier};
use crate::{output, threads};

/// The time of LLVM's optimizer and register allocator is quadratic. It is seconds at this size of Low IR, with this many
/// calls outside cold blocks, or with a block of this length.
const LARGEST_OPTIMIZED: usize = 24_000;
const MOST_OPTIMIZED_CALLS: usize = 2_000;
const LONGEST_OPTIMIZED_BLOCK: usize = 6_000;

/// `split` asks for about so many partitions.
pub fn objects(
    generator: &Generator,
    program: low::Program,
    split: Option<usize>,
    cache: &Cache,
    timings: &Timings,
) -> Result<Vec<Vec<u8>>, Error> {
    let cut = |(generator, program): (Generator, _)| {
        let inlines = generator.tier != Tier::Llvm { level: 0 };
        larva_lowering::by_calls(program, split, inlines).into_iter().map(move |it| (generator.clone(), it))
    };
    let processor = cache::processor(&generator.cpu);
    let compile = |(generator, program): &(Generator, low::Program), timings: &Timings| {
        let make = || generator.llvm(program, Form::Object, timings);
        if !cache.is_used() {
            return make();
        }
        let key = cache.key("partition").and((generator, &processor));
        cache.get_or_make(key.and_bytes(program.fingerprint().as_bytes()), make)
    };
    timings.time(LLVM, || {
        let partitions: Vec<_> = huge_apart(generator, program).into_iter().flat_map(cut).collect();
        if let [only] = partitions.as_slice() {
            return Ok(vec![compile(only, timings)?]);
        }
        timings.expect(partitions.len());
        let job = |(number, partition): (usize, _)| {
            (number, timings.job("partition", &(number + 1).to_string(), |timings| compile(partition, timings)))
        };
        // The largest go first, so that the threads end together.
        let mut queue: Vec<_> = partitions.iter().enumerate().collect();
        queue.sort_by_cached_key(|(_, (_, it))| Reverse(it.functions.iter().map(low::Function::size).sum::<usize>()));
        let mut objects: Vec<_> = threads::for_llvm(queue.len(), || queue.into_iter().par_bridge().map(job).collect())?;
        objects.sort_by_key(|&(number, _)| number);
        objects.into_iter().map(|(_, object)| object).collect()
    })
}

pub fn can_be_optimized(function: &low::Function) -> bool {
    let usual = function.blocks.values().filter(|block| !block.is_cold).flat_map(|block| &block.instructions);
    function.size() <= LARGEST_OPTIMIZED
        && function.blocks.values().all(|block| block.instructions.len() <= LONGEST_OPTIMIZED_BLOCK)
        && usual.filter(|it| matches!(it.op, low::Op::Call(_))).count() <= MOST_OPTIMIZED_CALLS
}

/// Sets apart the functions that are too large to optimize. LLVM has one register allocator for a whole object.
fn huge_apart(generator: &Generator, program: low::Program) -> Vec<(Generator, low::Program)> {
    let is_ordinary: Vec<_> = program.functions.iter().map(can_be_optimized).collect();
    if !matches!(generator.tier, Tier::Llvm { level: 1.. }) || !is_ordinary.contains(&false) {
        return vec![(generator.clone(), program)];
    }
    let roots = program.roots;
    let [huge, ordinary] = larva_lowering::split(program, &is_ordinary, roots);
    for origin in huge.functions.iter().filter(|it| it.has_loop()).filter_map(|it| it.origin.as_ref()) {
        let low::Origin { name, file, line, .. } = origin;
        output::print_to_stderr(&format!("{file}({line},1): warning: `{name}` is too large to optimize: split it\n"));
    }
    vec![
        (Generator { tier: Tier::Llvm { level: 0 }, polly: None, ..generator.clone() }, huge),
        (generator.clone(), ordinary),
    ]
}
