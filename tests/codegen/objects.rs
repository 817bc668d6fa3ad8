//! The object files that the tiers write, and their errors.

use larva_abi::stack_map;
use larva_lowering::low::ValueType::{Address, I64};
use larva_lowering::low::{Alias, BinaryOp, Data, Effect, Function, Op, Root, RootKind, Section};
use object::{Object, ObjectSection};

use super::assembler::{Body, addresses, external, program, run, with_driver};
use super::tier::Tier;

fn holder(symbol: &str, root_count: i32) -> Function {
    let kind = |index| if index % 3 == 0 { RootKind::Borrow } else { RootKind::Handle };
    let roots: Vec<_> = (0..root_count).map(|index| Root { offset: 16 * index, kind: kind(index) }).collect();
    let (mut body, []) = Body::new(symbol, []);
    body.slot(16 * root_count as u32, &roots);
    body.call(external("collect", Effect::Collects), &[], []);
    body.finish(&[])
}

#[test]
fn a_stack_map_lists_every_root_with_its_kind() {
    let counts = [2, stack_map::MAX_ROOTS_PER_RECORD as i32 + 5];
    let program = program(vec![holder("few", counts[0]), holder("none", 0), holder("many", counts[1])], Vec::new());
    for tier in Tier::ALL {
        let bytes = tier.compile(&program);
        let object = object::File::parse(&*bytes).unwrap();
        let map = stack_map::decode(object.section_by_name(stack_map::SECTION).unwrap().data().unwrap()).unwrap();
        assert_eq!(map.len(), 2, "{tier:?}");
        for ((_, found), function) in map.iter().zip([&program.functions[0], &program.functions[2]]) {
            let in_slot = found.iter().map(|root| Root { offset: root.offset - found[0].offset, ..*root });
            assert!(in_slot.eq(function.slots.as_slice()[0].roots.iter().copied()), "{tier:?}: {}", function.symbol);
        }
        assert!(object.sections().all(|section| !section.name().unwrap().contains("debug")), "{tier:?}");
    }
}

#[test]
fn data_has_its_bytes_and_pointers_and_global_roots_are_retained() {
    let mut constant = Data { size: 32, bytes: vec![7; 12], ..addresses("constant", Section::ReadOnly, &["counter"]) };
    (constant.pointers[0].offset, constant.pointers[0].addend) = (16, 8);
    let counter = Data { size: 1 << 20, ..addresses("counter", Section::Writable, &[]) };
    let roots = addresses("roots", Section::GlobalRoots, &["counter", "counter"]);

    let (mut read, [index, _]) = Body::new("read", [I64; 2]);
    let base = read.symbol("constant");
    let address = read.value(Address, Op::Index { base, index, stride: 8, stays_inside: true });
    let word = read.load(I64, address, 0, Alias::Immutable);

    let (mut count, [step, _]) = Body::new("count", [I64; 2]);
    let [constant_address, counter_address] = ["constant", "counter"].map(|symbol| count.symbol(symbol));
    let pointer = count.load(Address, constant_address, 16, Alias::Immutable);
    let old = count.load(I64, pointer, 0, Alias::Any);
    let new = count.value(I64, Op::Binary(BinaryOp::Add, old, step));
    count.store(counter_address, 8, new, Alias::Any);

    let (mut measure, _) = Body::new("measure", [I64; 2]);
    let root_bytes = measure.call(external("global_root_bytes", Effect::Pure), &[], [I64]);

    let functions = vec![read.finish(&[word]), count.finish(&[new]), measure.finish(&root_bytes)];
    let program = with_driver(program(functions, vec![constant, counter, roots]));
    for tier in Tier::ALL {
        let object = tier.compile(&program);
        assert!(object.len() < 1 << 16, "{tier:?} stores the zeros of writable data");
        let results = run(&[object], &[(0, 0, 0), (0, 1, 0), (0, 3, 0), (1, 5, 0), (1, 6, 0), (2, 0, 0)]);
        assert_eq!(results, [0x0707_0707_0707_0707, 0x0707_0707, 0, 5, 11, 16], "{tier:?}");
    }
}

#[test]
fn the_number_of_threads_does_not_change_an_object() {
    let program = program((0..1000).map(|number| holder(&format!("f{number}"), number % 5)).collect(), Vec::new());
    let compile = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Tier::Cranelift.compile(&program))
    };
    assert!(compile(1) == compile(7));
}

#[test]
fn an_unknown_processor_is_an_error() {
    let program = program(vec![holder("f", 1)], Vec::new());
    for tier in Tier::ALL {
        for cpu in ["x86-64", "x86-64-v3", "znver4", "skylake-avx512"] {
            tier.compile_for(cpu, &program).unwrap();
        }
        for cpu in ["", "help", "pentium9", "i386", "has_avx", "sse42", "Haswell", "has\0well"] {
            let error = tier.compile_for(cpu, &program).unwrap_err();
            assert!(error.starts_with(&format!("unknown processor `{cpu}`")), "{tier:?}: {error}");
        }
    }
}

#[test]
fn a_frame_that_is_too_large_is_refused_by_its_functions_name() {
    let (mut body, []) = Body::new("vast", []);
    body.slot(u32::MAX, &[]);
    let program = program(vec![holder("fine", 1), body.finish(&[])], Vec::new());
    for tier in Tier::ALL {
        let error = tier.compile_for("generic", &program).unwrap_err();
        assert!(error.contains("`vast`: its locals take more than"), "{tier:?}: {error}");
    }
}

/// In a process of its own, since LLVM's arguments are global.
#[cfg(feature = "llvm")]
#[test]
fn an_argument_that_llvm_refuses_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    for argument in ["-no-such-option", "-inline-threshold=many", "stray"] {
        let mut build = std::process::Command::new(env!("CARGO_BIN_EXE_larva"));
        build.current_dir(&folder).env("LARVA_LLVM_ARGS", argument).arg("build").arg(super::fixture::source("moves"));
        let output = build.output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{stderr}");
        assert!(stderr.contains(&format!("LLVM does not accept the arguments `{argument}`")), "{stderr}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
