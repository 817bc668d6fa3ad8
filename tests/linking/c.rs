//! C objects and libraries among Larva's.

use std::fs;

use super::fixture::*;
use crate::support::{Folder, Outcome};

const PROGRAM: &str = r#"
    import System;
    [Import("libtwice.so")] twice(i32 number) : i32;
    [Export("label_length")] LabelLength(i32 number) : i32 { str label = "no. " + number; GC.Collect(); return label.Length; }
    Main() { str kept = "kept " + 1; Console.WriteLine($"{twice(100)} {kept}"); }"#;

/// It needs the C compiler's support library, the handle for `atexit`, a constructor and the math library.
const TWICE: &str = r#"
    #include <math.h>
    #include <stdio.h>
    #include <stdlib.h>
    int label_length(int);
    static volatile __int128 factor;
    static void leave(void) { puts("left"); }
    __attribute__((constructor)) static void start(void) { factor = 8; atexit(leave); }
    int twice(int number) { return (int)round(cbrt((double)(64 / factor))) * label_length(number); }"#;

const OUTPUT: &str = "14 kept 1\nleft\n";

fn cc(folder: &Folder, line: &str) {
    Outcome::of(&mut folder.tool("cc", line)).success();
}

fn with_twice() -> Folder {
    let folder = Folder::new();
    compile_text(&folder, "main.ant", PROGRAM, "--debug");
    folder.write("twice.c", TWICE);
    cc(&folder, "-c -fPIC twice.c");
    folder
}

#[test]
fn an_import_is_bound_to_a_c_object_or_archive_which_may_call_back() {
    let folder = with_twice();
    folder.larva("native main.ant -o whole.o --debug").success();
    Outcome::of(&mut folder.tool("ar", "rcs libtwice.a twice.o")).success();
    for linker in LINKERS {
        for inputs in ["main.o twice.o", "libtwice.a whole.o -lm"] {
            assert_eq!(link_and_run(&folder, &format!("{inputs} --linker {linker}")).success(), OUTPUT);
        }
    }
}

#[test]
fn a_shared_library_is_found_where_it_was_or_beside_the_program() {
    let folder = with_twice();
    fs::create_dir(folder.path("my, libs")).unwrap();
    cc(&folder, "-shared twice.o -o 'my, libs/libother.so' -lm");
    for linker in LINKERS {
        let outcome = link_and_run(&folder, &format!("main.o -L 'my, libs' -lother --linker {linker}"));
        assert_eq!(outcome.success(), OUTPUT);
    }
    link_and_run(&folder, "main.o 'my, libs/libother.so'").success();
    fs::rename(folder.path("my, libs/libother.so"), folder.path("libother.so")).unwrap();
    assert_eq!(folder.execute("program").success(), OUTPUT);
}

#[test]
fn a_library_that_is_loaded_later_finds_the_exports() {
    let folder = with_twice();
    cc(&folder, "-shared twice.o -o libtwice.so -lm");
    for linker in LINKERS {
        assert_eq!(link_and_run(&folder, &format!("main.o --linker {linker}")).success(), OUTPUT);
    }
}

#[test]
fn objects_make_a_shared_library_for_c() {
    let library =
        r#"public static class Names { public List<str> All = new List<str>(); static new() { All.Add("one"); } }"#;
    let exports = r#"[Export] add_name(i32 number) : i32 { Names.All.Add("no. " + number); return Names.All.Count; }"#;
    let folder = with_changed_library(exports, library, library);
    folder.write("host.c", "int add_name(int); int main(void) { add_name(1); return add_name(2); }");
    for linker in LINKERS {
        let linked = folder.larva(&format!("link --library -o libnames.so Top.o Lib.o --linker {linker}")).success();
        assert_eq!(linked, "linked 2 object(s) into libnames.so (exports add_name)\n");
        let symbols = Outcome::of(&mut folder.tool("nm", "-D --defined-only --format=just-symbols libnames.so"));
        assert_eq!(symbols.success(), "add_name\n", "{linker}");
        cc(&folder, "host.c -L. -lnames -Wl,-rpath,$ORIGIN -o host");
        assert_eq!(folder.execute_also_stressed("host").code, Some(3), "{linker}");
    }
    assert_refused(&folder, "--library Lib.o", &["exports nothing"]);
}

#[test]
fn c_symbols_that_are_missing_or_repeated_are_named() {
    let folder = with_twice();
    for (name, text) in [
        ("needy", "int absent(void); int twice(int number) { return absent(); }"),
        ("rival", "int label_length(int number) { return 0; }"),
        ("host", "int main(void) { return 0; }"),
    ] {
        folder.write(format!("{name}.c"), text);
        cc(&folder, &format!("-c {name}.c"));
    }
    compile_text(&folder, "other.ant", "[Export] label_length() { }", "--debug");
    for linker in ["builtin", "cc"] {
        assert_refused(&folder, &format!("main.o needy.o --linker {linker}"), &["linking failed", "absent", "needy.o"]);
        assert_refused(&folder, &format!("main.o rival.o --linker {linker}"), &["label_length", "rival.o"]);
    }
    assert_refused(
        &folder,
        "main.o other.o",
        &["duplicate symbol `label_length`: it is defined in main.o and in other.o"],
    );
    for inputs in ["main.o host.o", "other.o host.o"] {
        assert_refused(&folder, inputs, &["host.o defines `main`"]);
    }
    assert_refused(&folder, "twice.o", &["none of these files was compiled by larva"]);
    assert_refused(&folder, "main.o -labsent", &["cannot find libabsent.so or libabsent.a"]);
}

#[test]
fn code_that_the_loader_would_have_to_patch_is_refused() {
    let folder = with_twice();
    folder.write("fixed.c", "static int total; int twice(int number) { return total += number; }");
    cc(&folder, "-c -fno-pic -mcmodel=large fixed.c");
    for linker in LINKERS {
        assert_refused(&folder, &format!("main.o fixed.o --linker {linker}"), &["linking failed", "fixed.o"]);
    }
}
