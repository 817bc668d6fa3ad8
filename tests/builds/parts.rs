//! A program in pieces behaves as it does whole. `tests/programs.rs` and the generated programs test that too.

use super::shop::Shop;
use super::{caching, compiled};
use crate::support::{Folder, Outcome};

/// Builds the files in parts, and gives what the program does, which must be what it does whole.
fn behaviour(files: &[&str]) -> (Folder, Outcome) {
    let folder = Folder::new();
    files.iter().enumerate().for_each(|(n, text)| folder.write(format!("f{n}.ant"), format!("import System;\n{text}")));
    let build = (0..files.len()).fold("build --debug -o a".to_owned(), |line, n| format!("{line} f{n}.ant"));
    folder.larva(&build).success();
    let whole = folder.execute("a");
    assert_eq!(compiled(caching(&folder, &build).env("LARVA_VERIFY", "1")).len(), files.len() + 2);
    assert_eq!(folder.execute_also_stressed("a"), whole);
    (folder, whole)
}

#[test]
fn only_the_types_that_are_reached_are_initialised_and_in_order() {
    let (_, outcome) = behaviour(&[
        "Say(str text) : i32 { Console.WriteLine(text); return 1; } static class A { public i32 N = Say(\"A\") + C.N; }",
        "static class B { public i32 N = Say(\"B\"); } Unused() : i32 => B.N;
         base class Shape { public virtual Sides() : i32 => 0; } class Never : Shape { public override Sides() : i32 => B.N; }",
        "static class C { public i32 N = Say(\"C\"); } static class D { public i32 N = Say(\"D\"); }
         class Made : Shape { public override Sides() : i32 => D.N; }",
        "Main() { Shape shape = new Made(); Console.WriteLine(A.N + shape.Sides()); }",
    ]);
    assert_eq!(outcome.success(), "C\nA\nD\n3\n");
}

#[test]
fn generic_types_and_their_statics_are_one_in_all_files() {
    let (_, outcome) = behaviour(&[
        "class Box<T> { public static i32 Made; public new() { Made++; } } value Point { public i32 X; }",
        "First() : any[] { any[] all = [new Box<i32>(), new List<str>(), new List<Point>(), new Point(), 5]; return all; }",
        "Main() {
            any[] all = First();
            Box<i32> second = new Box<i32>();
            Console.WriteLine($\"{Box<i32>.Made} {all[0] is Box<i32>} {all[0] is Box<i64>} {all[1] is List<str>}\");
            Console.WriteLine($\"{all[2] is List<Point>} {all[3] is Point} {all[4] is i32}\");
        }",
    ]);
    assert_eq!(outcome.success(), "2 true false true\ntrue true true\n");
}

#[test]
fn a_trace_names_the_frames_of_every_file() {
    let (_, outcome) =
        behaviour(&["Last(List<i32> items) : i32 => items[items.Count];", "Main() { Last(new List<i32>()); }"]);
    assert!(outcome.stderr.contains("f0.ant") && outcome.stderr.contains("f1.ant"), "{outcome:?}");
}

#[test]
fn a_debugger_sees_into_the_classes_of_other_files() {
    let (folder, _) = behaviour(&[
        "class Inner { public i32 Depth = 42; public str Name = \"deep\"; }",
        "class Outer { public Inner Held = new Inner(); }",
        "Look(Outer outer)\n{\nConsole.WriteLine(1);\n}",
        "Main() { Look(new Outer()); }",
    ]);
    Outcome::of(&mut folder.tool("llvm-dwarfdump-22", "--verify a")).success();
    let script = "-batch -nx a -ex 'break f2.ant:4' -ex run -ex 'print outer.Held.Depth' -ex 'print outer.Held.Name'";
    let printed = Outcome::of(folder.tool("gdb", script).env_remove("DEBUGINFOD_URLS")).success();
    assert!(printed.contains("$1 = 42") && printed.contains("\"deep\""), "{printed}");
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let folder = Folder::new();
    let extra: Vec<_> = (0..12).map(|k| format!("e{k}.ant")).collect();
    extra
        .iter()
        .zip(0..)
        .for_each(|(name, k)| folder.write(name, format!("Extra{k}() : str => Pick{}(\"a\", Report0(), 1);", k % 5)));
    let files = format!("{} {}", Shop::default().write(&folder), extra.join(" "));
    for flags in ["--debug", "-O1 -g"].into_iter().take(1 + usize::from(cfg!(feature = "llvm"))) {
        let build = |threads: &str| {
            let mut larva = caching(&folder, &format!("build {flags} {files} -o a --no-cache"));
            Outcome::of(larva.env("RAYON_NUM_THREADS", threads).env("LARVA_LLVM_THREADS", threads)).success();
            folder.read("a")
        };
        let first = build("1");
        assert!(["2", "3", "8"].into_iter().all(|threads| build(threads) == first), "{flags}");
    }
}

#[cfg(feature = "llvm")]
#[test]
fn partitions_inline_one_another_s_small_functions_and_are_dumped_as_one() {
    let folder = Folder::new();
    let user = |k| {
        format!(
            "[NoInline] Use{k}(i32 n) : i32 {{ i32 t = 0; loop (i32 i = 0..n) t += Small(i, t) / {}; return t; }}\n",
            k + 2
        )
    };
    let calls: Vec<_> = (0..12).map(|k| format!("Use{k}(n)")).collect();
    let small = "Small(i32 a, i32 b) : i32 { loop (a > 9) { a = a / 3 + (b & 1); b ^= a; } return a * 5 + (b >> 3); }";
    folder.write(
        "a.ant",
        format!("{small}\n{}Main(i32 n) : i32 => {};", (0..12).map(user).collect::<String>(), calls.join("+")),
    );
    assert!(compiled(caching(&folder, "build -O3 a.ant").env("LARVA_DUMP", "dump")).len() >= 3);
    assert_eq!(std::fs::read_dir(folder.path("dump")).unwrap().count(), 2);
    let listing = String::from_utf8(folder.read("dump/a.ll")).unwrap();
    assert!(
        (0..12).all(|k| listing.lines().any(|line| line.starts_with("define") && line.contains(&format!("Use{k}"))))
    );
    assert!(!listing.lines().any(|line| line.contains(" call ") && line.contains("Small")), "{listing}");
}

#[cfg(feature = "llvm")]
#[test]
fn a_program_of_few_functions_is_not_split() {
    let folder = Folder::new();
    assert_eq!(compiled(&mut folder.command(&format!("build -O1 {}", Shop::default().write(&folder)))), ["whole"]);
}
