//! What each fuzz target does with its input. A reader may refuse anything, but may not panic; and what it accepts must
//! survive the stages that trust it. Each function tells whether the input was accepted.

use std::hint::black_box;
use std::sync::LazyLock;

use larva_abi::stack_map::{self, FunctionMap, Root};
use larva_antril::source::Sources;
use larva_antril::syntax;
use larva_ir::Module;
use larva_ir::lvo::{self, ReadError};
use larva_lowering::low::Roots;
use larva_lowering::{Error, Optimizations, Options, Scope, Timings};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// As the compiler's own.
const STACK_BYTES: usize = 1 << 30;

/// Runs a target on one thread, so that its coverage depends on its input alone.
pub fn run(target: fn(&[u8]) -> bool, bytes: &[u8]) {
    static THREAD: LazyLock<ThreadPool> =
        LazyLock::new(|| ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build().unwrap());
    THREAD.install(|| target(bytes));
}

/// Showing an error can go wrong too.
fn refuse(error: impl ToString) -> bool {
    assert!(!black_box(error.to_string()).is_empty());
    false
}

pub fn antril(bytes: &[u8]) -> bool {
    let mut sources = Sources::default();
    sources.add("input.ant", String::from_utf8_lossy(bytes).into_owned());
    // Most inputs end here, which spares parsing the System library.
    if let Err(diagnostics) = syntax::parse(&sources, &syntax::Arena::new()) {
        return refuse(diagnostics.iter().map(|diagnostic| diagnostic.render(&sources)).collect::<String>());
    }
    larva_antril::compile("input", sources, None).map_or_else(refuse, |module| {
        larva_ir::verify(&module).expect("the front end makes valid IR");
        lower(module, Scope::Whole);
        true
    })
}

pub fn text_ir(bytes: &[u8]) -> bool {
    larva_ir::parse("input.lir", &String::from_utf8_lossy(bytes)).map_or_else(refuse, accept_module)
}

/// Reads the bytes as they are, and then with the length and checksum that a mutation would never find.
pub fn lvo(bytes: &[u8]) -> bool {
    const LENGTH_AT: usize = 12;
    const PAYLOAD_AT: usize = LENGTH_AT + size_of::<u64>();
    let Err(error) = lvo::read(bytes).map(accept_module) else { return true };
    refuse(error);
    let Some(payload) = bytes.get(PAYLOAD_AT..bytes.len().saturating_sub(size_of::<u32>())) else { return false };
    let mut sealed = [&bytes[..LENGTH_AT], &(payload.len() as u64).to_le_bytes(), payload].concat();
    sealed.extend(crc32fast::hash(&sealed).to_le_bytes());
    match lvo::read(&sealed) {
        Err(ReadError::Cut(_)) => panic!("the header is no longer as this function writes it"),
        result => result.map_or_else(refuse, accept_module),
    }
}

pub fn queen(bytes: &[u8]) -> bool {
    let report = larva_queen::check(&String::from_utf8_lossy(bytes));
    !report.has_errors || refuse(report.text)
}

pub fn stack_map(bytes: &[u8]) -> bool {
    let roots_of = |table| Some(stack_map::decode(table)?.into_iter().map(|(_, roots)| roots).collect::<Vec<_>>());
    let Some(functions) = roots_of(bytes) else { return false };
    let map = |roots: &Vec<Root>| FunctionMap {
        frame_bytes: 0,
        roots: roots.iter().map(|&root| (root.offset, Root { offset: 0, ..root })).collect(),
    };
    let written = stack_map::encode(larva_abi::target::Processor::X64, &functions.iter().map(map).collect::<Vec<_>>());
    assert_eq!(roots_of(&written), Some(functions));
    true
}

/// A module goes through both stored forms unchanged, and lowers.
fn accept_module(module: Module) -> bool {
    let text = module.to_string();
    let reparsed = larva_ir::parse("input.lir", &text).unwrap_or_else(|error| panic!("{error}\nin\n{text}"));
    assert_eq!(reparsed.to_string(), text);
    let file = lvo::write(&module);
    assert_eq!(lvo::write(&lvo::read(&file).expect("what is written is read")), file);
    lower(module, Scope::Apart);
    true
}

fn lower(module: Module, scope: Scope) {
    let linked = if scope == Scope::Whole { larva_ir::link(vec![module]) } else { larva_ir::link_apart(vec![module]) };
    // The compiler verifies here too.
    let Some(module) = linked.ok().filter(|module| larva_ir::verify(module).is_ok()) else { return };
    // Each scope tries one of the two ways in which a tier asks for its code.
    let (debug, optimizations) =
        if scope == Scope::Whole { (false, Optimizations::at_level(3)) } else { (true, Optimizations::NONE) };
    let options = Options { scope, roots: Roots::Precise, debug, optimizations, verify: true, ..Options::default() };
    if let Err(error @ Error::Internal(_)) = larva_lowering::lower(&module, options, &Timings::default()) {
        panic!("{error}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = include_str!("../../tests/programs/intrinsics/stored_borrows.lir");

    #[test]
    fn each_target_accepts_a_sound_input_and_refuses_a_cut_one() {
        let file = lvo::write(&larva_ir::parse("input.lir", MODULE).unwrap());
        let root = Root { offset: 8, kind: stack_map::RootKind::Borrow };
        let table = stack_map::encode(
            larva_abi::target::Processor::X64,
            &[FunctionMap { frame_bytes: 32, roots: vec![(-16, root)] }],
        );
        let check =
            |target: fn(&[u8]) -> bool, input: &[u8]| assert!(target(input) && !target(&input[..input.len() / 2]));
        check(antril, include_bytes!("../../examples/hello.ant"));
        check(text_ir, MODULE.as_bytes());
        check(lvo, &file);
        check(queen, b"queen 1.0;\nchunk PROJ: name: Till");
        check(stack_map, &table);
    }

    #[test]
    fn a_wrong_checksum_does_not_stop_the_lvo_target() {
        let mut file = lvo::write(&larva_ir::parse("input.lir", MODULE).unwrap());
        *file.last_mut().unwrap() ^= 1;
        assert!(lvo::read(&file).is_err() && lvo(&file));
    }
}
