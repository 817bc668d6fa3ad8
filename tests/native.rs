//! Programs that call a C library, and C programs that call a shared library. `tests/programs/native` has those that
//! need only the system's libraries.

use std::fs;

use crate::support::{Folder, Outcome, STRESS};
use object::{Object, ObjectSymbol};

const CONFIGURATIONS: &[&str] = &[
    "--debug",
    #[cfg(feature = "llvm")]
    "-O0",
    #[cfg(feature = "llvm")]
    "-O1",
    #[cfg(feature = "llvm")]
    "-O2 --roots precise",
    #[cfg(feature = "llvm")]
    "-O3",
    #[cfg(feature = "llvm")]
    "--debug --mix 1",
];

const STRICT_C: &str = "-Wall -Wextra -Wpedantic -Werror";

/// A copy of `tests/native`.
fn samples() -> Folder {
    let folder = Folder::new();
    for entry in fs::read_dir("tests/native").unwrap().map(Result::unwrap) {
        folder.write(entry.file_name(), fs::read(entry.path()).unwrap());
    }
    folder
}

impl Folder {
    #[track_caller]
    fn build(&self, line: &str) -> String {
        println!("{line}");
        Outcome::of(self.command(&format!("build {line}")).env("LARVA_VERIFY", "1")).success()
    }

    #[track_caller]
    fn cc(&self, line: &str) {
        Outcome::of(&mut self.tool("cc", line)).success();
    }

    #[track_caller]
    fn prints(&self, program: &str, words: &str, expected: &str) {
        for switches in [&[][..], &STRESS] {
            assert_eq!(Outcome::of(self.tool(self.path(program), words).envs(switches.to_vec())).success(), expected);
        }
    }

    /// Gives the functions in the trace.
    #[track_caller]
    fn ends(&self, program: &str, words: &str, code: Option<i32>, message: &str) -> Vec<String> {
        let outcome = Outcome::of(&mut self.tool(self.path(program), words));
        assert!(outcome.code == code && outcome.stderr.contains(message), "{words}: {outcome:?}");
        let frames = outcome.stderr.lines().filter_map(|line| line.strip_prefix("  at ")?.split(' ').next());
        frames.map(|name| name.rsplit('.').next().unwrap().to_owned()).collect()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }
}

#[test]
fn a_program_calls_a_library_that_lies_beside_it() {
    let folder = samples();
    fs::create_dir(folder.path("é é")).unwrap();
    folder.cc("-O2 -fomit-frame-pointer -shared -fPIC helper.c -o 'é é/libhelper.so'");
    let client = "é é/client";
    for flags in CONFIGURATIONS {
        folder.build(&format!("{flags} client.ant -o '{client}'"));
        folder.prints(client, "nest", "greeted\n3150\n");
        folder.prints(client, "threads", "greeted\n5201\n");
        let trace = folder.ends(client, "panic", Some(101), "division by zero");
        assert_eq!(trace, ["Panic", "scramble", "Panic", "scramble", "Panic", "Main"]);
        let trace = folder.ends(client, "fault", None, "invalid memory access at 0x0");
        assert_eq!(trace, ["fetch", "Fault", "scramble", "Main"]);
        let trace = folder.ends(client, "overflow", Some(101), "larva panic: stack overflow");
        assert!(trace.ends_with(&["scramble", "Overflow", "Main"].map(String::from)), "{trace:?}");
        folder.ends(client, "signal", Some(101), "signal handler");
    }
}

#[test]
fn c_calls_a_library_that_is_linked_or_loaded() {
    let folder = samples();
    for (index, flags) in CONFIGURATIONS.iter().enumerate() {
        folder.build(&format!("--dll {flags} till.ant"));
        if index == 0 {
            folder.cc(&format!("{STRICT_C} host.c -L. -ltill -Wl,-rpath,$ORIGIN -o host"));
            folder.cc("loader.c -o loader");
        }
        folder.prints("host", "use", "first\nopened\n300\n307\n2 307\n1 1\n-3 0.5 2.25\n");
        folder.prints("host", "threads", "opened\n1600\n");
        assert_eq!(folder.ends("host", "panic", Some(101), "index 2 out of bounds for length 2"), ["till_item"]);
        assert_eq!(folder.ends("host", "throw", Some(1), "InvalidOperationError: closed"), ["till_fail"]);
        folder.write("libcopy.so", folder.read("libtill.so"));
        folder.prints("loader", "", "opened\n5\nopened\n20\n25\n6\n");
    }
}

#[test]
fn a_library_shows_only_its_exports() {
    let folder = samples();
    let names = "till_each, till_fail, till_item, till_pick, till_say, till_sell, till_tidy, till_total";
    let summary = folder.build("--dll --debug till.ant -o out/libtill.so.2");
    let listed = summary.strip_prefix("out/libtill.so.2 (cranelift back end, exports ").unwrap();
    let bytes = folder.read("out/libtill.so.2");
    let library = object::File::parse(&*bytes).unwrap();
    let defined = library.dynamic_symbols().filter(|symbol| symbol.is_definition()).map(|it| it.name().unwrap());
    for mut found in [listed.trim_end_matches(")\n").split(", ").collect::<Vec<_>>(), defined.collect()] {
        found.sort_unstable();
        assert_eq!(found.join(", "), names);
    }
    let header = folder.text("out/libtill.h");
    for prototype in [
        "\nint64_t till_sell(uint8_t coin, int32_t count);\n",
        "\nvoid till_say(int8_t small, float, double);\n",
        "\nint64_t (*till_pick(uint8_t **unused, uint64_t *(*also)(void (*)(uint16_t))))(uint8_t, int32_t);\n",
    ] {
        assert!(header.contains(prototype), "{header}");
    }
    folder.cc(&format!("{STRICT_C} -x c++ -fsyntax-only -Iout host.c"));
}

#[test]
fn a_library_of_ir_passes_values_by_value() {
    let folder = samples();
    for flags in CONFIGURATIONS {
        folder.build(&format!("--dll {flags} shapes.lir"));
        folder.cc(&format!("{STRICT_C} shapes.c ./libshapes.so -o shapes"));
        folder.prints("shapes", "", "2.5 7 9\n3 2\n");
    }
}

#[test]
fn a_library_project_builds_a_shared_library() {
    let folder = Folder::new();
    folder.larva("new library sums").success();
    assert!(folder.build("sums --debug").ends_with("bin/sums.so (cranelift back end, exports nothing)\n"));
    folder.write("sums/more.ant", "[Export] sums_add(i32 a, i32 b) : i32 => a + b;");
    folder.build("sums --debug");
    assert!(folder.text("sums/bin/sums.h").contains("int32_t sums_add(int32_t a, int32_t b);"));
}

#[test]
fn a_refused_library_writes_nothing() {
    let folder = Folder::new();
    folder.write("mine.h", "int mine;");
    for (source, output, problem) in [
        ("Main() { }", "a.so", "exports nothing"),
        ("[Export] free(void* memory) { }", "a.so", "the runtime needs the symbol `free`"),
        ("[Export] floor(f64 x) : f64 => x;", "a.so", "the runtime needs the symbol `floor`"),
        ("[Export(\"register\")] F() { }", "a.so", "cannot declare a function `register`"),
        ("[Export] F() { }", "mine.so", "mine.h: the library's header would replace this"),
        ("[Export] F() { }", "a.h", "the name of its own header"),
        ("value Point { i32 X; } [Export] F(Point point) { }", "a.so", "AN1055"),
    ] {
        folder.write("a.ant", source);
        folder.larva(&format!("build --debug --dll a.ant -o {output}")).fails(1, problem);
        assert_eq!(folder.names(), ["a.ant", "mine.h"]);
    }
    assert_eq!(folder.text("mine.h"), "int mine;");
}

#[test]
fn a_value_that_c_has_no_struct_for_is_refused() {
    let folder = Folder::new();
    for (fields, problem) in [
        ("gc i64", "`V` cannot cross to C: it holds a pointer that is not raw"),
        ("i8, ?i32", "C has no type like `?i32`"),
        ("", "C has no empty type such as `V`"),
        ("[u8; 4097]", "`V` is over 4096 bytes"),
    ] {
        let function = "[Larva.Export] fn f(_1: V) -> () { let mut _0: (); bb0: { return; } }";
        folder.write("a.lir", format!("module a\nstruct V {{ {fields} }}\n{function}\n"));
        let outcome = folder.larva("build --debug --dll a.lir");
        outcome.fails(1, problem);
        outcome.fails(1, "a.lir(3,");
    }
}
