//! Both tiers in one build. `tests/programs.rs` runs every program mixed; this checks who gets which function.

#![cfg(feature = "llvm")]

use crate::support::{Folder, Outcome};
use object::{Object, ObjectSection, ObjectSymbol};

const CALLEE_SAVED: [&str; 5] = ["%rbx", "%r12", "%r13", "%r14", "%r15"];

fn with_program() -> Folder {
    let folder = Folder::new();
    folder.write("a.ant", include_str!("mixing/saved_register.ant"));
    folder
}

/// The listing and the size of a function of the executable `a`.
fn code_of(folder: &Folder, name: &str) -> (String, u64) {
    let bytes = folder.read("a");
    let file = object::File::parse(&*bytes).unwrap();
    let symbol = file.symbols().find(|symbol| symbol.name().unwrap().ends_with(name)).unwrap();
    assert_eq!(file.section_by_index(symbol.section_index().unwrap()).unwrap().name(), Ok(".text"));
    let range = format!("--start-address={} --stop-address={}", symbol.address(), symbol.address() + symbol.size());
    let listing = Outcome::of(&mut folder.tool("objdump", &format!("-d --no-show-raw-insn {range} a"))).success();
    (listing, symbol.size())
}

#[test]
fn a_handle_held_only_in_a_callee_saved_register_under_a_cranelift_frame_survives() {
    let folder = with_program();
    folder.larva("build --debug --optimize Holder a.ant").success();
    let (holder, crowd) = (code_of(&folder, "Holder").0, code_of(&folder, "Crowd").0);
    let is_stack_store = |line: &str| line.ends_with("(%rbp)") || line.ends_with("(%rsp)");
    assert!(!holder.lines().any(is_stack_store), "the handle may be in the frame:\n{holder}");
    for register in CALLEE_SAVED {
        let is_saved = |line: &str| line.contains(&format!("{register},")) && is_stack_store(line);
        assert!(crowd.lines().any(is_saved), "{register} is left alone:\n{crowd}");
    }
    assert_eq!(folder.execute_also_stressed("a").success(), "42000667\n");
}

#[test]
fn a_pattern_moves_only_its_functions() {
    let folder = with_program();
    let sizes = |flags: &str| {
        let line = folder.larva(&format!("build --debug {flags} a.ant")).success();
        assert_eq!(folder.execute_also_stressed("a").success(), "42000667\n");
        (line, ["Holder", "Crowd", "Seven"].map(|name| code_of(&folder, name).1))
    };
    let (_, plain) = sizes("");
    let (line, mixed) = sizes("-O2 --optimize 'H*' --optimize Sev?n");
    assert_eq!(line, "a (cranelift and llvm back ends, O2, entry a::$Module.Main)\n");
    assert!(mixed[0] < plain[0] && mixed[1] == plain[1] && mixed[2] < plain[2], "{plain:?} {mixed:?}");
}

#[test]
fn a_pattern_that_matches_nothing_is_reported() {
    let outcome = with_program().larva("build --debug --optimize Holdr a.ant");
    assert_eq!((outcome.code, &*outcome.stderr), (Some(0), "larva: warning: no function matches `--optimize`\n"));
}

#[test]
fn a_seed_always_gives_the_same_mix_and_another_seed_another() {
    let folder = with_program();
    let [first, again, other] = [1, 1, 2].map(|seed| {
        folder.larva(&format!("build --mix {seed} -O1 a.ant")).success();
        folder.read("a")
    });
    assert!(first == again && first != other);
}
