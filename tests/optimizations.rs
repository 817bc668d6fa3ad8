//! What each optimization does to Low IR, and that it does so only when it is switched on. That programs still behave is
//! tested by `tests/programs/optimizations` and by generated programs.

use larva_lowering::low::{Callee, Function, Op, Program, Roots};
use larva_lowering::{Optimization, Optimizations, Options};

use crate::support::lowered;

fn lower(source: &str, optimizations: Optimizations) -> Program {
    let options = Options { optimizations, roots: Roots::Conservative, verify: true, ..Options::default() };
    lowered::lower_source("case", &format!("import System; {source}"), options).unwrap()
}

fn callees(function: &Function) -> impl Iterator<Item = &Callee> {
    let instructions = function.blocks.values().flat_map(|block| &block.instructions);
    instructions.filter_map(|it| if let Op::Call(call) = &it.op { Some(&call.callee) } else { None })
}

fn runtime_calls(function: &Function, name: &str) -> usize {
    callees(function).filter(|it| matches!(it, Callee::External { symbol, .. } if &**symbol == name)).count()
}

fn allocations(function: &Function) -> usize {
    runtime_calls(function, "larva_refill")
}

fn indirect_calls(function: &Function) -> usize {
    callees(function).filter(|it| matches!(it, Callee::Indirect(_))).count()
}

fn loops(function: &Function) -> usize {
    function.blocks.iter().filter(|(id, block)| block.terminator.successors().any(|next| next <= *id)).count()
}

/// The sum of a count over the functions whose name has `part` in it, without the optimization and with it.
fn effect(optimization: Optimization, source: &str, part: &str, count: fn(&Function) -> usize) -> [usize; 2] {
    let all = Optimizations::at_level(3);
    [all.without(optimization), all].map(|optimizations| {
        let program = lower(source, optimizations);
        let named = |function: &&Function| function.origin.as_ref().is_some_and(|origin| origin.name.contains(part));
        let chosen: Vec<_> = program.functions.iter().filter(named).collect();
        assert!(!chosen.is_empty(), "no function is called {part}");
        chosen.into_iter().map(count).sum()
    })
}

const POINT: &str = "class Point { public: i32 X, Y; Point? Next; new(i32 X, i32 Y); Plus(Point b) : Point => new Point(X + b.X, Y + b.Y); }
    static class Kept { public Point? Last; }
    [NoInline] Sum(Point p) : i32 => p.X + p.Y;
    [NoInline] Keep(Point p) { Kept.Last = p; }
    [NoInline] Same(Point p) : Point => p;
    Main(i32 n) : i32 => Subject(n);";

fn with_points(body: &str) -> String {
    format!("{POINT} [NoInline] Subject(i32 n) : i32 {{ {body} }}")
}

#[test]
fn an_object_that_stays_in_its_function_is_never_made() {
    let source = with_points("return new Point(n, 1).Plus(new Point(2, n)).X;");
    let memory =
        |function: &Function| allocations(function) + function.slots.values().filter(|it| it.bytes > 0).count();
    assert_eq!(effect(Optimization::Scalars, &source, "Subject", memory), [3, 0]);
    assert_eq!(effect(Optimization::Inline, &source, "Subject", memory), [2, 0]);
    let closure = with_points("i32 total = 0; func<i32> add = k => { total += k; }; add(n); add(2); return total;");
    assert_eq!(effect(Optimization::Scalars, &closure, "Subject", memory)[1], 0);
    let boxed = with_points("any held = n; return held is i32 number ? number : 0;");
    assert_eq!(effect(Optimization::Scalars, &boxed, "Subject", memory)[1], 0);
}

#[test]
fn an_object_that_callees_only_look_at_lies_in_the_frame() {
    let count = |body: &str| effect(Optimization::Frames, &with_points(body), "Subject", allocations);
    assert_eq!(count("return Sum(new Point(n, 1));"), [1, 0]);
    assert_eq!(count("i32[] few = new i32[8]; few[n] = 1; return few[3];"), [1, 0]);
    for escaping in [
        "Keep(new Point(n, 1)); return 0;",
        "return Same(new Point(n, 1)).X;",
        "i32[] many = new i32[100]; many[n] = 1; return many[3];",
        "Point? last = null; loop (i32 i = 0..n) { Point p = new Point(i, 1); if (last is Point q) n -= Sum(q); last = p; } return n;",
    ] {
        assert_eq!(count(escaping), [1, 1], "{escaping}");
    }
}

#[test]
fn an_object_in_a_frame_is_cleared_after_its_last_use() {
    let program =
        lower(&with_points("n = Sum(new Point(n, 1)); Keep(new Point(n, 2)); return n;"), Optimizations::at_level(3));
    let subject = program.functions.iter().find(|it| it.symbol.ends_with("Subject")).unwrap();
    let step = |op: &Op| match op {
        Op::ZeroMemory { .. } => Some("zero"),
        Op::Call(call) if let Callee::Direct(symbol) = &call.callee => {
            Some(if symbol.ends_with("Sum") { "sum" } else { "keep" })
        }
        _ => None,
    };
    let steps: Vec<_> =
        subject.blocks.values().flat_map(|block| &block.instructions).filter_map(|it| step(&it.op)).collect();
    assert_eq!(steps, ["zero", "sum", "zero", "keep"]);
}

#[test]
fn a_sort_is_copied_for_each_comparer() {
    let sorts: String = (1..=6).map(|k| format!("list.Sort((a, b) => a % {k} - b % {k});")).collect();
    let source = format!("Main(i32 n) {{ List<i32> list = new List<i32>(); list.Add(n); {sorts} }}");
    let [without, with] = effect(Optimization::Specialize, &source, "IntroSort", indirect_calls);
    assert!(without > 0 && with == 0, "{without}, {with}");
}

#[test]
fn a_call_with_few_targets_is_guarded() {
    let program = |count: i32| {
        let classes: String = (0..count).map(|k| format!("class C{k} : I {{ public Get() : i32 => {k}; }}")).collect();
        let objects: Vec<_> = (0..count).map(|k| format!("new C{k}()")).collect();
        format!(
            "interface I {{ Get() : i32; }} {classes} [NoInline] Subject(I it) : i32 => it.Get();
            Main(i32 n) : i32 {{ I[] all = [{}]; return Subject(all[n]); }}",
            objects.join(", ")
        )
    };
    assert_eq!(effect(Optimization::Guards, &program(3), "Subject", indirect_calls), [1, 0]);
    assert_eq!(effect(Optimization::Guards, &program(9), "Subject", indirect_calls), [1, 1]);
}

#[test]
fn a_small_recursion_is_inlined_into_itself() {
    let calls: fn(&Function) -> usize = |it| callees(it).filter(|it| matches!(it, Callee::Direct(_))).count();
    let count = |source: &str| {
        effect(Optimization::Recursion, &format!("{source} Main(i32 n) : i32 => Subject(n);"), "Subject", calls)
    };
    assert_eq!(count("Subject(i32 n) : i32 => n < 2 ? n : Subject(n - 1) + Subject(n - 2);"), [2, 4]);
    assert_eq!(count("[NoInline] Subject(i32 n) : i32 => n < 2 ? n : Subject(n - 1) + Subject(n - 2);"), [2, 2]);
}

#[test]
fn rare_allocations_and_those_of_a_crowded_function_are_calls() {
    let count = |body: &str| {
        let program = lower(&with_points(body), Optimizations::at_level(3));
        let subject = program.functions.iter().find(|it| it.symbol.ends_with("Subject")).unwrap();
        (allocations(subject), runtime_calls(subject, "larva_allocate"))
    };
    assert_eq!(count("if (n < 0) throw new FormatError(\"no\"); return n;"), (0, 1));
    assert_eq!(count(&("Keep(new Point(n, 1));".repeat(200) + "return 0;")), (128, 72));
}

#[test]
fn a_list_tests_an_index_once_unless_threads_may_race() {
    let source = "[NoInline] Subject(List<i32> list, i32 n) { list[n] = list[n + 1]; list.Add(n); }
        Main(i32 n) => Subject(new List<i32>(), n);";
    let checks: fn(&Function) -> usize = |function| runtime_calls(function, "larva_panic_index");
    assert_eq!(effect(Optimization::Invariants, source, "Subject", checks), [3, 0]);
    let options = Options { optimizations: Optimizations::at_level(3), always_polls: true, ..Options::default() };
    let shared = lowered::lower_source("case", &format!("import System; {source}"), options).unwrap();
    assert_eq!(shared.functions.iter().find(|it| it.symbol.ends_with("Subject")).map(checks), Some(3));
}

#[test]
fn a_static_table_is_data_and_its_length_a_constant() {
    let source = "static class Tables { public: i32 Size = 2; i32[] Primes = [2, 3, 5, Size * 3 + 1]; }
        [NoInline] Subject(i32 n) : i32 => Tables.Primes[n & 3] + Tables.Primes[Tables.Size];
        Main(i32 n) : i32 => Subject(n);";
    let made = |optimizations| lower(source, optimizations).functions.iter().map(allocations).sum::<usize>();
    let all = Optimizations::at_level(3);
    assert_eq!([all.without(Optimization::Statics), all].map(made), [1, 0]);
    let checks: fn(&Function) -> usize = |function| runtime_calls(function, "larva_panic_index");
    assert_eq!(effect(Optimization::Statics, source, "Subject", checks), [2, 0]);
}

/// How many loops there are, and bounds checks in all of them, without and with second versions.
fn versions(body: &str) -> [[usize; 2]; 2] {
    let source = format!(
        "class Grid {{ public i32[] Cells = new i32[9]; }}
        [NoInline] Subject(i32[] a, i32[][] rows, Grid g, List<i32> list, any x, i32 n, i32 k) : i32 {{ i32 t = 0; {body} return t; }}
        Main(i32 n) : i32 => Subject(new i32[n], new i32[][n], new Grid(), new List<i32>(), n > 0 ? (any)n : new Grid(), n, n + 1);"
    );
    let checks: fn(&Function) -> usize = |function| runtime_calls(function, "larva_panic_index");
    [loops, checks].map(|count| effect(Optimization::Loops, &source, "Subject", count))
}

#[test]
fn a_counted_loop_gets_a_version_without_checks() {
    for body in [
        "loop (i32 i = 0..n) t += a[k * n + i - 1];",
        "loop (i32 i = 1..=n) t += a[i * k + n];",
        "loop (i64 i = n; i >= 0; i -= 2) t += a[i];",
        "loop (i32 i = k; i < n; i += k) a[i] = 0;",
        "loop (i32 i = 0..n) rows[k][i] += g.Cells[i];",
        "loop (i32 i = 0..n) t += list[i];",
    ] {
        let [loops, [checks_without, checks_with]] = versions(body);
        assert_eq!((loops, checks_with), ([1, 2], checks_without), "{body}");
    }
}

#[test]
fn a_loop_keeps_the_checks_that_cannot_be_made_beforehand() {
    for body in [
        "loop (i32 i = 0..n) t += a[i * i];",
        "loop (i32 i = 0..n) if (i > 0) t += a[i - 1];",
        "loop (i32 i = 0..n) { t += g.Cells[i]; g.Cells = a; }",
        "loop (i32 i = 0..n) { t += rows[k][i]; rows[i & 1] = a; }",
        "loop (i32 i = 0..n) t += ((Grid)x).Cells[i];",
        "loop (i32 i = 0..n) if (a[i] == k) break;",
    ] {
        assert_eq!(versions(body)[0], [1, 1], "{body}");
    }
}
