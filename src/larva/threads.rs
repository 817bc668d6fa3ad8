//! The threads that a build runs on. Only the pages of a stack that are used cost memory.

use std::num::NonZero;
use std::thread;

use larva_ir::Fault;
use rayon::ThreadPoolBuilder;

use crate::error::Error;
use crate::plan;

/// Room for every pass to recurse down to the language's nesting limit.
const COMPILER_STACK: usize = 256 << 20;
const LLVM_STACK: usize = 64 << 20;
/// More gain little, and each takes memory.
const MOST_THREADS: usize = 16;

/// Runs `work` on a stack that is deep enough for any accepted program. A panic in it becomes an error.
pub fn on_compiler_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let compiler = thread::Builder::new().name("compiler".into()).stack_size(COMPILER_STACK);
        let compiler = compiler.spawn_scoped(scope, work).map_err(cannot_start)?;
        compiler.join().unwrap_or_else(|panic| Err(Error::Internal(Fault::of_panic(panic))))
    })
}

/// Runs `work` in a pool of such stacks.
pub fn for_front_end<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    in_pool(count_in("RAYON_NUM_THREADS")?, COMPILER_STACK, work)
}

pub fn for_llvm<T: Send>(jobs: usize, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    in_pool(count_in("LARVA_LLVM_THREADS")?.min(jobs), LLVM_STACK, work)
}

fn count_in(variable: &str) -> Result<usize, Error> {
    let usual = || thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
    Ok(plan::number_in(variable)?.filter(|&count| count > 0).unwrap_or_else(usual))
}

fn in_pool<T: Send>(count: usize, stack: usize, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    Ok(ThreadPoolBuilder::new().num_threads(count).stack_size(stack).build().map_err(cannot_start)?.install(work))
}

fn cannot_start(error: impl std::fmt::Display) -> Error {
    Error::Failed(format!("cannot start the compiler's thread: {error}"))
}

#[cfg(test)]
mod tests {
    use larva_lowering::Timings;

    use super::*;

    #[test]
    fn a_panic_names_its_pass_and_function_and_how_to_report_it() {
        let timings = Timings::default();
        let pass = || timings.time("ssa", || Fault::in_function(|| "Main".into(), || panic!("block {} is lost", 3)));
        let error = on_compiler_stack::<()>(|| timings.time("lowering", pass)).unwrap_err().to_string();
        let (first, second) = error.split_once('\n').unwrap();
        assert_eq!(first, "larva: internal error in pass `lowering: ssa`, function `Main`: block 3 is lost");
        assert!(second.contains("report it"));
    }
}
