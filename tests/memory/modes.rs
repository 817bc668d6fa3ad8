use super::TIERS;
use crate::support::{Folder, Outcome};

const NODE: &str =
    "import System; class Node { public: Node? Next; i64 Value; } static class All { public: Node? First; }";

fn with(program: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.ant", format!("{NODE}\n{program}"));
    folder
}

#[test]
fn an_escape_from_a_region_is_refused_at_its_place() {
    for (helper, escape) in [
        ("", "outer.Next = new Node();"),
        ("", "All.First = new Node();"),
        ("", "outer = new Node();"),
        ("", "return new Node();"),
        ("", "throw new Exception(\"x\");"),
        ("", "list.Add(outer);"),
        ("", "region { Node a = new Node(); region { a.Next = new Node(); } }"),
        ("", "func keep = () => { All.First = new Node(); }; keep();"),
        ("Keep(Node n) { All.First = n; }", "Keep(new Node());"),
        (
            "Grow(Node n) { ((Node)((Node)((Node)n.Next).Next).Next).Next = new Node(); }",
            "Node a = new Node(); a.Next = outer; outer.Next = outer; Grow(a);",
        ),
        ("Set(&mut Node n) { n = new Node(); }", "Set(&mut outer);"),
        (
            "Fail() { throw new Exception(\"x\"); } static class E { public: Exception? Last; }",
            "try { Fail(); } catch (Exception e) { E.Last = e; }",
        ),
        (
            "class Ghost { public: Node Held = new Node(); destroy() { All.First = Held; } }",
            "Ghost ghost = new Ghost();",
        ),
    ] {
        let folder = with(&format!(
            "{helper} Run() : Node {{ Node outer = new Node(); List<Node> list = new List<Node>(); region {{\n{escape}\n}} return outer; }} Main() {{ Run(); }}"
        ));
        for command in ["build --debug", "build --check", "run --interpret"] {
            let outcome = folder.larva(&format!("{command} --gc arena a.ant"));
            assert!(
                outcome.code == Some(1)
                    && outcome.stderr.contains("a.ant(3,")
                    && outcome.stderr.contains("RegionEscape"),
                "{escape}: {outcome:?}"
            );
        }
        folder.larva("build --debug a.ant").success();
    }
}

#[test]
fn what_stays_in_its_region_is_accepted() {
    let folder = with(
        "Main() { Node outer = new Node(), other = new Node(); i64[] sums = new i64[1]; List<Node> kept = new List<Node>(); kept.Add(other);
         region {
             List<Node> olds = new List<Node>(), news = new List<Node>();
             olds.Add(other); news.Add(new Node());
             outer.Next = olds[0];
             Dictionary<str, i32> counts = new Dictionary<str, i32>();
             loop (str word in \"a b a\".Split(' ')) counts[word] = counts.ContainsKey(word) ? counts[word] + 1 : 1;
             loop (Node node in kept) news.Add(node);
             sums[0] = counts[\"a\"] + news.Count;
             try { throw new Exception(\"inside\"); } catch (Exception e) { Console.WriteLine($\"{e.Message} {1.5}\"); }
         }
         Console.WriteLine(sums[0]); }",
    );
    assert_eq!(folder.larva("run --gc arena a.ant").success(), "inside 1.5\n4\n");
}

#[test]
fn nothing_suspends_in_a_region() {
    let folder = with("Numbers() : Iterator<i32> { region { yield 1; } } Main() { }");
    folder.larva("build --check --gc arena a.ant").fails(1, "'yield' cannot stand in a 'region'");
}

#[test]
fn a_debug_build_reports_leaks_and_a_second_delete() {
    let folder = with(
        "Main(str[] args) { Node a = new Node(), b = new Node(); i32[] c = new i32[2]; delete a; Node d = new Node(); if (args.Length > 0) delete a; }",
    );
    for how in ["--debug", "--interpret"] {
        let leaky = folder.larva(&format!("run {how} --gc manual a.ant"));
        assert!(
            leaky.code == Some(0) && leaky.stderr.ends_with("larva: 3 object(s) leaked\n  2 Node\n  1 [i32]\n"),
            "{leaky:?}"
        );
        folder
            .larva(&format!("run {how} --gc manual a.ant -- twice"))
            .fails(101, "larva panic: an object is deleted twice\n  at $Module.Main (a.ant:2)");
    }
}

#[test]
fn valgrind_sees_a_use_after_free_in_each_mode() {
    let peek = "[NoInline] unsafe Address(Node n) : i64* => &n.Value; [NoInline] unsafe Peek(i64* p) { Console.WriteLine(*p == 1); }";
    for (mode, body) in [
        ("manual", "Node n = new Node(); delete n; Console.WriteLine(n.Value == 1);"),
        ("refcount", "i64* p = Address(new Node()); Peek(p);"),
        ("arena", "i64* p = null; Node first = new Node(); region { p = Address(new Node()); } Peek(p);"),
    ] {
        let folder = with(&format!("{peek} unsafe Main() {{ {body} }}"));
        folder.larva(&format!("build --debug --gc {mode} a.ant")).success();
        let outcome = Outcome::of(&mut folder.tool("valgrind", "--quiet --error-exitcode=99 ./a"));
        assert!(outcome.code == Some(99) && outcome.stderr.contains("Invalid read of size 8"), "{mode}: {outcome:?}");
    }
}

/// The Low IR of one function.
fn code_of(folder: &Folder, line: &str, name: &str) -> String {
    let text = folder.larva(&format!("build {line} --emit low -o -")).success();
    text.split("\nfn ")
        .find(|function| function.lines().next().unwrap().contains(name))
        .unwrap()
        .split("\n}")
        .next()
        .unwrap()
        .into()
}

#[cfg(feature = "llvm")]
#[test]
fn an_object_that_is_made_passed_on_and_dropped_is_never_retained() {
    let folder = with(
        "[NoInline] Make() : Node => new Node();
         [NoInline] Use(Node node) : i64 => node.Next is Node next ? Use(next) : node.Value;
         [NoInline] Pass() : i64 { Node node = Make(); Node same = node; return Use(same); }
         [NoInline] Keep(Node node) { All.First = node; }
         Main() { Keep(Make()); Console.WriteLine(Pass()); }",
    );
    let retains = |name| {
        let code = code_of(&folder, "-O3 --gc refcount a.ant", name);
        // A retain adds 1 to a count, and a release adds -1.
        let lines: Vec<_> = code.lines().collect();
        let inline = lines.windows(2).filter(|pair| {
            pair[0].contains("= load")
                && pair[0].contains("!count")
                && pair[1].ends_with("i64 = 1")
                && pair[0].contains(": i64")
        });
        (inline.count() + code.matches("larva_retain").count(), code.matches("larva_destroy").count())
    };
    assert_eq!(["Make\"", "Use\"", "Pass\"", "Keep\""].map(retains), [(0, 0), (0, 0), (0, 1), (1, 1)]);
}

#[test]
fn constant_drop_flags_leave_no_test() {
    let folder = Folder::new();
    folder.write(
        "a.lir",
        "module a
         [larva.noinline] fn take(_1: box i64) -> () { bb0: { return; } }
         [larva.noinline] fn moved() -> () { let _1: box i64; bb0: { _1 = box const 1_i64; _0 = take(move _1) -> bb1; } bb1: { return; } }
         [larva.noinline] fn kept() -> () { let _1: box i64; bb0: { _1 = box const 1_i64; return; } }
         [larva.noinline] fn either(_1: bool) -> () { let _2: box i64;
             bb0: { _2 = box const 1_i64; if copy _1 -> [true: bb1, false: bb2]; } bb1: { _0 = take(move _2) -> bb2; } bb2: { return; } }
         fn main() -> () { bb0: { _0 = moved() -> bb1; } bb1: { _0 = kept() -> bb2; } bb2: { _0 = either(const true) -> bb3; } bb3: { return; } }",
    );
    // An allocation has one branch, and so has a release. A flag is a test of the pointer and its header.
    let shape = |name| {
        let code = code_of(&folder, "--debug a.lir", name);
        (code.matches("branch").count(), code.matches("larva_destroy").count())
    };
    assert_eq!(["moved", "kept", "either"].map(shape), [(1, 0), (2, 1), (5, 1)]);
    for tier in TIERS {
        folder.larva(&format!("run {tier} a.lir")).success();
    }
}
