//! The code that `-O3` makes of ordinary Antril.

use larva_lowering::Timings;
use larva_lowering::low::{Program, Roots};

use super::fixture::{function, lower};
use super::tier::{Level, Tier, optimized};

fn program(roots: Roots) -> Program {
    lower("quality", Tier::Llvm(Level::O3), roots)
}

fn ir(program: &mut Program, name: &str) -> String {
    let symbol = function(program, name).symbol.clone();
    optimized(program, "generic", &symbol)
}

fn assembly(program: &mut Program, cpu: &str, name: &str) -> String {
    let symbol = function(program, name).symbol.clone();
    let options = larva_llvm::Options { cpu: cpu.into(), ..Default::default() };
    let listing = larva_llvm::assembly(program, &options, &Timings::default()).unwrap();
    let lines = listing.lines().skip_while(|line| line.trim_end_matches(':').trim_matches('"') != &*symbol);
    let body: Vec<_> = lines.take_while(|line| !line.starts_with(".Lfunc_end")).collect();
    assert!(!body.is_empty(), "no {symbol} in\n{listing}");
    body.join("\n")
}

fn adds_in(assembly: &str, register: &str) -> bool {
    assembly.lines().any(|line| line.contains("paddq") && line.contains(register))
}

#[test]
fn a_sum_is_vectorized_with_no_check_and_no_call() {
    for roots in [Roots::Conservative, Roots::Precise] {
        let mut program = program(roots);
        let text = assembly(&mut program, "generic", "Sum");
        assert!(adds_in(&text, "%xmm") && !text.contains("%ymm"), "{text}");
        // The one call there may be reports a null array, before the loop, and never returns.
        assert!(
            text.lines().filter(|line| line.contains("call")).all(|line| line.contains("larva_panic_null")),
            "{text}"
        );
        // An index that may be out of bounds does show in this way.
        assert!(assembly(&mut program, "generic", "Gather").contains("larva_panic_index"));
    }
}

#[test]
fn a_sum_uses_the_wide_registers_of_the_chosen_processor() {
    let mut program = program(Roots::Conservative);
    let is_wide = |text: &str| adds_in(text, "%ymm") || adds_in(text, "%zmm");
    assert!(is_wide(&assembly(&mut program, "x86-64-v3", "Sum")));
    assert_eq!(is_wide(&assembly(&mut program, "native", "Sum")), is_x86_feature_detected!("avx2"));
}

#[test]
fn only_a_call_that_can_throw_has_a_flag_test() {
    let mut program = program(Roots::Conservative);
    let branches = |text: String| text.matches("br i1").count() + text.matches("select i1").count();
    assert_eq!(branches(ir(&mut program, "CallsSafe")), 0);
    assert!(branches(ir(&mut program, "CallsRisky")) > 0);
    // The quick tier gets the same code.
    let mut debug = lower("quality", Tier::Cranelift, Roots::Precise);
    assert_eq!(function(&mut debug, "CallsSafe").blocks.len(), 1);
}

#[test]
fn a_virtual_call_on_a_fresh_object_becomes_direct() {
    let text = ir(&mut program(Roots::Conservative), "Fresh");
    assert!(text.lines().filter(|line| line.contains("call ")).all(|line| line.contains("@larva_")), "{text}");
}

#[test]
fn a_huge_function_stops_growing_but_its_loops_are_still_served() {
    let calls: String = (0..2000).map(|n| format!("t = Mix(t, {n});\n")).collect();
    let source = format!(
        "Mix(i32 a, i32 b) : i32 => (a * 31 + b ^ a >> 3) * (b | 1) + (a & 7) * (b >> 2);
         Hot(i32 a, i32 b) : i32 => (a * 37 + b ^ a >> 5) * (b | 3) + (a & 9) * (b >> 4);
         Main(i32 t) : i32 {{ {calls} loop (i32 i = 0..t) t = Hot(t, i); return t; }}"
    );
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.ant");
    std::fs::write(&path, source).unwrap();
    let mut larva = std::process::Command::new(env!("CARGO_BIN_EXE_larva"));
    let listing = larva.args(["build", "-O1", "--emit", "ll", "-o", "-"]).arg(&path).output().unwrap().stdout;
    let listing = String::from_utf8(listing).unwrap();
    let calls_to = |name| listing.lines().filter(|line| line.contains("call") && line.contains(name)).count();
    assert!((1000..2000).contains(&calls_to(".Mix")), "{} calls are left", calls_to(".Mix"));
    assert_eq!(calls_to(".Hot"), 0);
}
