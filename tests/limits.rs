//! Programs of extreme shapes build within 2 GiB, or are refused with the limit that they pass.

use crate::support::{Folder, Outcome};

const TIERS: &[&str] = if cfg!(feature = "llvm") { &["--debug", "-O3"] } else { &["--debug"] };

fn build(folder: &Folder, flags: &str) -> Outcome {
    let mut capped = folder.tool("prlimit", "--as=2147483648");
    Outcome::of(capped.arg(env!("CARGO_BIN_EXE_larva")).args(["build", "a.ant", flags]))
}

#[track_caller]
fn assert_gives(source: &str, argument: &str, expected: impl ToString) {
    let folder = Folder::new();
    folder.write("a.ant", source);
    for tier in TIERS {
        build(&folder, tier).success();
        let printed = Outcome::of(&mut folder.tool(folder.path("a"), argument)).success();
        assert_eq!(printed.trim_end(), expected.to_string(), "{tier}");
    }
}

#[track_caller]
fn assert_refused(source: &str, saying: &str) {
    let folder = Folder::new();
    folder.write("a.ant", source);
    TIERS.iter().for_each(|tier| build(&folder, tier).fails(1, saying));
    assert_eq!(folder.names(), ["a.ant"]);
}

/// Programs that give back 3, each with this many levels of one kind.
fn nestings(levels: usize) -> Vec<String> {
    let around = |before: &str, inside: &str, after: &str| before.repeat(levels) + inside + &after.repeat(levels);
    let bodies = [
        format!("return {};", around("(", "n", ")")),
        format!("return {};", around("-(1 + ", "n", ")")),
        format!("return {};", around("Same(", "n", ")")),
        format!("return {};", around("(i32)", "n", "")),
        format!("return new B(){}.n + n;", ".Me()".repeat(levels)),
        format!("{} return 0;", around("if (n > 0) { ", "return n;", " }")),
        format!("{} return 0;", around("loop (n > 0) { ", "return n;", " }")),
        format!("i32 k = 0; {}", around("try { ", "return n;", " } finally { k++; }")),
        format!("{}? g = null; return n;", around("G<", "i32", ">")),
    ];
    let helpers = "class G<T> { } class B { public i32 n; public Me() : B => this; } Same(i32 n) : i32 => n;";
    bodies.map(|body| format!("{helpers} Main(i32 n) : i32 {{ {body} }}")).into()
}

#[test]
fn five_hundred_levels_build() {
    nestings(500).iter().for_each(|source| assert_gives(source, "3", 3));
}

#[test]
fn a_thousand_levels_or_more_are_refused() {
    nestings(1000).iter().chain(&nestings(100_000)).for_each(|source| assert_refused(source, "error AN0040"));
}

#[test]
fn chains_of_a_hundred_thousand_operators_build() {
    assert_gives(&format!("Main(i32 n) : i32 => n{};", " + n ^ 0".repeat(50_000)), "0", 0);
    assert_gives(&format!("Main(i32 n) : i32 => n{};", " + n".repeat(100_000)), "3", 300_003);
    let pieces = " + s".repeat(100_000);
    assert_gives(&format!("Main(i32 n) : i64 {{ str s = n.ToString(); return (s{pieces}).Length; }}"), "12", 200_002);
}

#[test]
fn endless_instantiation_is_refused() {
    let function = "class B<T> { } F<T>(i32 n) : i32 => n == 0 ? 0 : F<B<T>>(n - 1) + F<T[]>(n - 1);";
    assert_refused(&format!("{function} Main(i32 n) : i32 => F<i32>(n);"), "does not end");
    let class = "class N<T> { public virtual Deeper() : any => new N<N<T>>().Deeper(); }";
    assert_refused(&format!("{class} Main() {{ new N<i32>().Deeper(); }}"), "does not end");
}

#[test]
fn loops_of_thousands_of_statements_with_fifty_live_objects_build() {
    [2_000, 20_000].into_iter().for_each(assert_loop_builds);
}

fn assert_loop_builds(statements: usize) {
    let (mut values, mut body): (Vec<i64>, _) = ((0..50).collect(), String::new());
    for step in 0..statements {
        let (to, from) = (step * 7 % 50, step * step / 3 % 50);
        body += &format!("o{to} = new Cell(o{from}.n + {step});\n");
        values[to] = values[from] + step as i64;
    }
    let start: String = (0..50).map(|k| format!("Cell o{k} = new Cell({k});")).collect();
    let sum: String = (0..50).map(|k| format!(" + o{k}.n")).collect();
    let class = "class Cell { public i64 n; new(i64 value) { n = value; } }";
    let source = format!("{class} Main(i32 n) : i64 {{ {start} loop (i32 k = 0..n) {{ {body} }} return 0{sum}; }}");
    assert_gives(&source, "1", values.iter().sum::<i64>());
}

#[test]
fn a_value_of_65536_integers_builds() {
    let source = "value Big { public fixed i32[65536] a; public str? name; } class Holder { public Big big; }
        [NoInline] Bump(Big big, i32 k) : Big { big.a[k] += 1; return big; }
        Main(i32 k) : i32 {
            Holder holder = new Holder();
            holder.big = Bump(default(Big), k);
            any boxed = Bump(holder.big, k);
            return ((Big)boxed).a[65535];
        }";
    assert_gives(source, "65535", 2);
}

#[test]
fn a_type_or_a_frame_that_is_too_large_is_refused() {
    let with = |length: usize, locals: &str| {
        format!("value Big {{ public fixed i64[{length}] a; }} Main(i32 k) : i64 {{ {locals} return a.a[k]; }}")
    };
    assert_refused(&with(1 << 24, "Big a = default(Big);"), "a.ant(1,1): error: type `Big` is larger than the limit");
    let three = "Big c = default(Big); c.a[k] = 1; Big b = c; b.a[k] += c.a[1]; Big a = b; a.a[k] += b.a[2];";
    assert_refused(&with(1 << 23, three), "limit");
}
