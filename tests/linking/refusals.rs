//! Objects that do not belong together.

use super::fixture::*;
use crate::support::Folder;

const LIBRARY: &str = "
    public value Point { public: i32 X; i32 Y; }
    public class Base { public: virtual First() : i32 => 1; virtual Second() : i32 => 2; }
    public interface IMarked { }
    public class Middle : Base { }
    public class Box<T> { public T? Item; }
    public static class Totals { public i32 Count; }
    public Scale(i32 factor) : i32 => new Box<i32>().Item ?? factor;";

const PROGRAM: &str = "
    class Mine : Middle { }
    Main() : i32 { Point point = new Point(); Base mine = new Mine(); new Box<str>(); return Scale(point.X) + mine.First() + Totals.Count; }";

#[test]
fn each_change_that_an_object_relies_on_is_named() {
    for (old, new, sayings) in [
        ("Scale(", "Grow(", &["unresolved symbol `Lib::Scale`: Top.o imports it, and Lib.o does not define it"][..]),
        (
            "factor) : i32",
            "factor) : i64",
            &["the signature of `Lib::Scale`", "Lib.o: fn(i32) -> i64", "Top.o: fn(i32) -> i32"],
        ),
        ("i32 Count", "u32 Count", &["the type of `Lib::Totals.Count`"]),
        (
            "i32 X; i32 Y;",
            "i32 Y; i32 X;",
            &["the layout of `Lib::Point`", "Lib.o: struct { i32, i32 } with the fields Y, X"],
        ),
        ("virtual First", "virtual Zeroth() { } virtual First", &["the layout of `Lib::Base`", "fn Zeroth()"]),
        (
            "public T? Item;",
            "bool isFull; public T? Item;",
            &["the layout of `Lib::Box`", "{ bool, ?T0 } with the fields isFull, Item"],
        ),
        ("class Middle", "final class Middle", &["the layout of `Lib::Middle`", "final class"]),
        (": Base { }", ": Base { public override First() : i32 => 3; }", &["method table of `Lib::Middle`", "First"]),
        (": Base { }", ": Base, IMarked { }", &["method table of `Lib::Middle`", "Lib::IMarked"]),
    ] {
        assert!(LIBRARY.contains(old));
        assert_refused(&with_changed_library(PROGRAM, LIBRARY, &LIBRARY.replace(old, new)), "Top.o Lib.o", sayings);
    }
}

#[test]
fn a_missing_or_repeated_object_is_named() {
    let folder = with_changed_library(PROGRAM, LIBRARY, LIBRARY);
    assert_eq!(link_and_run(&folder, "Top.o Lib.o").code, Some(1));
    assert_refused(&folder, "Top.o", &["unresolved symbol `Lib::Scale`", "no object holds the module `Lib`"]);
    folder.write("Copy.o", folder.read("Lib.o"));
    assert_refused(
        &folder,
        "Top.o Lib.o Copy.o",
        &["duplicate symbol `Lib::Scale`: it is defined in Lib.o and in Copy.o"],
    );
    folder.write("other.ant", "Unrelated() { }");
    compile(&folder, "--debug other.ant", "elsewhere/Lib");
    assert_refused(&folder, "Top.o Lib.o elsewhere/Lib.o", &["two modules are called `Lib`"]);
}

#[test]
fn a_program_has_exactly_one_entry() {
    let folder = Folder::new();
    compile_text(&folder, "one.ant", "Main() : i32 => 1; Greet(str name) { }", "--debug");
    compile_text(&folder, "two.ant", "Main() : i32 => 2;", "--debug");
    compile_text(&folder, "none.ant", "Help() { }", "--debug");
    assert_refused(&folder, "one.o two.o", &["more than one entry", "`one::Main` in one.o", "`two::Main` in two.o"]);
    assert_eq!(link_and_run(&folder, "one.o two.o --entry two::Main").code, Some(2));
    assert_refused(&folder, "none.o", &["no object has a `main` or a `Main`"]);
    assert_refused(&folder, "one.o --entry Absent", &["there is no function `Absent`"]);
    assert_refused(&folder, "one.o --entry Greet", &["cannot start at `one::Greet` in one.o"]);
}
