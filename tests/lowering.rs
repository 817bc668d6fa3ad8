//! What the lowering proves and what it refuses, seen in the Low IR of small Antril programs.

use larva_lowering::Options;
use larva_lowering::low::{BoundsChecks, Callee, Op, Program};

use crate::support::lowered;

fn lower(declarations: &str, eliminate_bounds_checks: bool) -> Result<Program, String> {
    let options = Options { eliminate_bounds_checks, verify: true, ..Options::default() };
    lowered::lower_source("case", declarations, options)
}

/// A program whose only array accesses are those of `body`, which sees two arrays, two numbers and a total.
fn with_arrays(body: &str) -> String {
    format!(
        "F(i32[] a, i32[] b, i32 n, u8 k) : i32 {{ i32 t = 0; {body} return t; }}
         Main(i32 n, u8 k) : i32 => F(new i32[n], new i32[k], n, k);"
    )
}

#[track_caller]
fn assert_checks(body: &str, kept: usize, eliminated: usize) {
    assert_eq!(lower(&with_arrays(body), true).unwrap().bounds_checks, BoundsChecks { kept, eliminated }, "{body}");
}

fn runtime_calls(program: &Program, function: &str, callee: &str) -> usize {
    let function = program.functions.iter().find(|it| it.symbol.ends_with(function)).unwrap();
    let instructions = function.blocks.values().flat_map(|block| &block.instructions);
    let callees = instructions.filter_map(|it| if let Op::Call(call) = &it.op { Some(&call.callee) } else { None });
    callees.filter(|it| matches!(it, Callee::External { symbol, .. } if &**symbol == callee)).count()
}

#[test]
fn bounds_checks_that_cannot_fail_go() {
    assert_checks("loop (i32 i = 0..a.Length) t += a[i];", 0, 1);
    assert_checks("loop (i32 x in a) t += x;", 0, 1);
    assert_checks("loop (i64 i = 0; i < a.Length; i++) t += a[i];", 0, 1);
    assert_checks("loop (i32 i = 1..a.Length) t += a[i] - a[i - 1];", 0, 2);
    assert_checks("loop (i32 i = 0..a.Length - 1) t += a[i + 1];", 0, 1);
    assert_checks("loop (i32 i = a.Length - 1; i >= 0; i--) t += a[i];", 0, 1);
    assert_checks("loop (i32 i = 0..a.Length) loop (i32 j = i + 1..a.Length) t += a[i] * a[j];", 0, 2);
    assert_checks("i32[] c = new i32[n]; loop (i32 i = 0..n) c[i] = i;", 0, 1);
    assert_checks("i32[] c = new i32[256]; t = c[k] + c[n & 255] + c[255];", 0, 3);
    assert_checks("if (n >= 0 && n < a.Length) t = a[n];", 0, 1);
    assert_checks("t = a[n]; t += a[n];", 1, 1);
    assert_checks("t = a[2] + a[1] + a[0];", 1, 2);
}

#[test]
fn bounds_checks_that_can_fail_stay() {
    assert_checks("loop (i32 i = 0..=a.Length) t += a[i];", 1, 0);
    assert_checks("loop (i32 i = -1..a.Length) t += a[i];", 1, 0);
    assert_checks("loop (i32 i = n..a.Length) t += a[i];", 1, 0);
    assert_checks("loop (i32 i = 0..a.Length) t += b[i];", 1, 0);
    assert_checks("loop (i32 i = 0..a.Length) t += a[i + 1];", 1, 0);
    assert_checks("loop (i32 i = 0..a.Length) t += a[i - 1];", 1, 0);
    assert_checks("loop (i32 i = 0..a.Length) { t += a[i]; a = b; }", 1, 0);
    assert_checks("loop (i32 i = 0..a.Length) { t += a[i]; if (t == n) i -= 2; }", 1, 0);
    assert_checks("loop (i32 i = a.Length; i >= 0; i--) t += a[i];", 1, 0);
    assert_checks("loop (i32 i = a.Length - 1; i >= -1; i--) t += a[i];", 1, 0);
    assert_checks("if (n >= 0 || n < a.Length) t = a[n];", 1, 0);
    assert_checks("if (n < a.Length) t = a[n];", 1, 0);
    assert_checks("i32[] c = new i32[255]; t = c[k];", 1, 0);
    assert_checks("t = a[0] + a[1];", 2, 0);
}

#[test]
fn a_counter_that_may_wrap_proves_nothing() {
    assert_checks("loop (i32 i = 0; i < a.Length; i += 2) t += a[i];", 1, 0);
    assert_checks("loop (i8 i = 0; i < a.Length; i++) t += a[i];", 1, 0);
    assert_checks("if (n >= 0 && n + 1 < a.Length) t = a[n + 1];", 1, 0);
    assert_checks("loop (i32 i = 0..a.Length) t += a[(i16)i];", 1, 0);
}

#[test]
fn no_bce_keeps_every_bounds_check() {
    let program = lower(&with_arrays("loop (i32 i = 0..a.Length) t += a[i] + a[i];"), false).unwrap();
    assert_eq!(program.bounds_checks, BoundsChecks { kept: 2, eliminated: 0 });
}

#[test]
fn a_handle_is_tested_once_and_a_constant_divisor_never() {
    let program = lower(&with_arrays("t = a.Length / 7;\nt += a.Length % n;\nt += a.Length / n;"), true).unwrap();
    assert_eq!(runtime_calls(&program, ".F", "larva_panic_null"), 1);
    assert_eq!(runtime_calls(&program, ".F", "larva_panic_division"), 1);
}

#[test]
fn a_build_pays_only_for_what_it_reaches() {
    let source = "class A { public virtual Used() : i32 => 1; public virtual Unused() : i32 => 2; }
                  class NeverMade : A { public override Used() : i32 => 3; }
                  Main() : i32 { A a = new A(); return a.Used(); }";
    let program = lower(source, true).unwrap();
    let has = |name| program.functions.iter().any(|function| function.symbol.contains(name));
    assert!(has("A.Used") && !has("Unused") && !has("NeverMade"));
}

#[test]
fn runaway_instantiation_is_refused_with_its_place() {
    let through_calls = "class L<T> { } class R<T> { }
                         Grow<T>(i32 n) { if (n > 0) { Grow<L<T>>(n - 1); Grow<R<T>>(n - 1); } }
                         Main() { Grow<i32>(3); }";
    let through_methods = "base class B { public Next() : B; }
                           class C<T> : B { public override Next() : B => new C<C<T>>(); }
                           Main() { B b = new C<i32>(); b.Next(); }";
    let doubling = "value P<A, B> { }
                    Grow<T>(i32 n) { if (n > 0) Grow<P<T, T>>(n - 1); }
                    Main() { Grow<i32>(3); }";
    for source in [through_calls, through_methods, doubling] {
        let error = lower(source, true).err().unwrap();
        assert!(error.contains("case.ant(2,") && error.contains("does not end"), "{error}");
    }
}

#[test]
fn huge_types_and_frames_are_refused() {
    let huge = "value V { public fixed i64[100000000] Words; } Main() { V v; v.Words[0] = 1; }";
    let error = lower(huge, true).err().unwrap();
    assert!(error.contains("`V` is larger than the limit"), "{error}");
    let frame = "value V { public fixed u8[60000000] Bytes; } Main() { V a; V b = a; V c = b; a = c; }";
    let error = lower(frame, true).err().unwrap();
    assert!(error.contains("the locals of") && error.contains("the limit is"), "{error}");
}
