//! The collector sees every root and every store of a handle, and a stress run notices if it does not.

use std::process::Command;

use larva_abi::functions::REMEMBER;
use larva_lowering::low::{Callee, Function, Op, Roots};

use super::fixture::{Executable, Outcome, STRESS, function, lower};
#[cfg(feature = "llvm")]
use super::tier::Level;
use super::tier::{Tier, output_of};

fn assert_prints_with_precise_roots(name: &str, switches: &[&str], expected: &str) {
    for &tier in Tier::ALL {
        let outcome = Executable::new(&lower(name, tier, Roots::Precise), tier).run(switches);
        assert_eq!(outcome, Outcome::success(expected), "{name} in {tier:?}");
    }
}

/// The fixture passes a stress run, and fails one once `sabotage` has changed its function `Subject`.
fn assert_stress_notices(name: &str, (tier, roots): (Tier, Roots), expected: &str, sabotage: impl Fn(&mut Function)) {
    let mut program = lower(name, tier, roots);
    assert_eq!(Executable::new(&program, tier).run(STRESS), Outcome::success(expected), "{name} in {tier:?}");
    sabotage(function(&mut program, "Subject"));
    // Without the verifier, so that it is the program's own result that goes wrong.
    let outcome = Executable::new(&program, tier).run(&["LARVA_GC_STRESS"]);
    assert_ne!(outcome, Outcome::success(expected), "{name} in {tier:?}");
}

fn remove(function: &mut Function, is_unwanted: impl Fn(&Op) -> bool) {
    for block in function.blocks.values_mut() {
        block.instructions.retain(|instruction| !is_unwanted(&instruction.op));
    }
}

#[test]
fn llvm_readobj_reads_the_stack_maps() {
    let tools = ["llvm-readobj-22", "llvm-readobj"];
    let tool = tools.into_iter().find(|tool| Command::new(tool).arg("--version").output().is_ok());
    let Some(tool) = tool else {
        // Only a build without LLVM may lack it.
        return assert_eq!(Tier::ALL.len(), 1, "none of {tools:?} is installed");
    };
    for &tier in Tier::ALL {
        let object = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&object, tier.compile(&lower("one_root", tier, Roots::Precise))).unwrap();
        let listing = output_of(Command::new(tool).arg("--stackmap").arg(object.path()));
        for expected in ["LLVM StackMap Version: 3", "#1: Direct R#6 + -", "#2: Constant "] {
            assert!(listing.contains(expected), "{tier:?}: no `{expected}` in\n{listing}");
        }
    }
}

#[test]
fn an_object_moves_while_only_a_precise_frame_holds_it() {
    assert_prints_with_precise_roots("moves", &[], "moved, holds 42\n");
}

#[test]
fn a_large_array_is_reclaimed_once_its_scope_has_ended() {
    assert_prints_with_precise_roots("scope_ends", &[], "block: 1 then 0\ninlined: 1 then 0\nvalue: 1 then 0\n");
}

#[test]
fn the_slots_of_an_inlined_callee_belong_to_the_machine_frame() {
    assert_prints_with_precise_roots("inlined_slots", STRESS, "64 7 64 8\n");
}

#[test]
fn slots_and_fields_are_read_again_after_a_collection() {
    assert_prints_with_precise_roots("reloads", STRESS, "1 2 3 4\n");
}

#[test]
fn leaving_out_one_root_fails_under_stress() {
    for &tier in Tier::ALL {
        assert_stress_notices("one_root", (tier, Roots::Precise), "3\n", |subject| {
            subject.slots.values_mut().find(|slot| !slot.roots.is_empty()).unwrap().roots.pop();
        });
    }
}

#[test]
fn leaving_out_one_barrier_fails_under_stress() {
    let is_barrier = |op: &Op| matches!(op, Op::Call(call) if matches!(&call.callee, Callee::External { symbol, .. } if **symbol == *REMEMBER.symbol));
    for &tier in Tier::ALL {
        assert_stress_notices("one_barrier", (tier, Roots::Precise), "190\n", |subject| remove(subject, is_barrier));
    }
}

#[cfg(feature = "llvm")]
#[test]
fn a_base_is_kept_while_only_an_address_far_outside_it_is_used() {
    assert_stress_notices("far_address", (Tier::Llvm(Level::O3), Roots::Conservative), "820\n", |subject| {
        remove(subject, |op| matches!(op, Op::KeepAlive(_)));
    });
}
