//! What only the interpreter does. `tests/programs.rs` checks that it agrees with compiled code.

use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::support::{Folder, Outcome};

const ITEMS: &str = r#"module m
struct Pair { a: i64, b: i64 }
struct Holder { cell: gc i64 }
static#0 = [i64; 1] { 7 }
[Larva.Import("libc.so.6", "labs")] fn absolute(_1: i64) -> i64;
fn dangling() -> &i64 { let _1: i64; bb0: { _1 = const 1_i64; _0 = &_1; return; } }
fn unpinned() -> *mut i64 { let _1: gc i64; bb0: { _1 = gc const 1_i64; _0 = &raw (*_1); return; } }
fn forgetful() -> i64 { bb0: { return; } }
unsafe fn main() -> i64 {
    let _1: i64; let _2: &i64; let _3: *mut i64; let _4: Pair; let _5: Pair; let _6: Holder; let _7: Holder;
    let _8: (); let _9: gc [i64]; let _10: *mut u8; let _11: &[i64]; let _12: fn() -> i64; let _13: fn(Pair) -> i64;
    bb0: {
"#;

/// The statements of `main` start on this line, and a `|` starts the next block.
const FIRST_LINE: usize = 13;

fn interpret(statements: &str) -> Outcome {
    let folder = Folder::new();
    folder.write("m.lir", format!("{ITEMS}{}\nreturn; }} }}\n", statements.replace('|', "} bb1: {")));
    folder.larva("run --interpret m.lir")
}

/// The fault is in the last statement. A `; ` separates two.
#[track_caller]
fn faults(statements: &str, message: &str) {
    let outcome = interpret(statements);
    outcome.fails(101, &format!("\nlarva: fault: {message}"));
    let block = statements.rsplit('|').next().unwrap();
    let (number, index) = (statements.matches('|').count(), block.matches("; ").count());
    let place = format!("   --> m::main bb{number}[{index}]\n  at main (m.lir:{FIRST_LINE})\n");
    assert!(outcome.stderr.ends_with(&place), "{}", outcome.stderr);
}

#[test]
fn a_use_of_uninitialised_memory_is_reported() {
    let uninitialised = |statements, why| faults(statements, &format!("use of uninitialised memory{why}"));
    uninitialised("_0 = Add(copy _1, const 1_i64);", ": _1 has not been assigned");
    uninitialised("_1 = const 1_i64; StorageLive(_1); _0 = copy _1;", ": _1 has not been assigned");
    uninitialised("_1 = const 1_i64; StorageDead(_1); _0 = copy _1;", ": _1 is read after its scope has ended");
    uninitialised("_6.0 = gc const 1_i64; _7 = move _6; _0 = copy (*_6.0);", "");
    uninitialised("_6 = filler Holder; _7 = move _6; _7 = copy _6;", ": _6 has been moved");
    uninitialised("_2 = &_1; _0 = copy (*_2);", "");
    uninitialised("_2 = filler &i64; _0 = copy (*_2);", ": a borrow that is zero");
    uninitialised("_4.0 = const 1_i64; _5 = copy _4; _0 = copy _5.0; _0 = copy _5.1;", "");
    interpret("_0 = forgetful() -> bb1; |").fails(101, "_0 has not been assigned\n   --> m::forgetful bb0[0]");
}

#[test]
fn a_use_of_freed_memory_is_reported() {
    let local = "use of freed memory: a local whose scope has ended";
    faults("_1 = const 1_i64; _2 = &_1; StorageDead(_1); _0 = copy (*_2);", local);
    faults("_3 = &raw _1; StorageDead(_1); StorageLive(_1); _2 = &_1; (*_3) = const 1_i64;", local);
    faults("_2 = dangling() -> bb1; | _0 = copy (*_2);", local);

    let raw = "use of freed memory: a raw allocation after its `free`";
    faults("_3 = alloc const 1_i64; free(_3); _0 = copy (*_3);", raw);
    faults("_3 = alloc const 1_i64; _2 = &(*_3); free(_3); _3 = alloc const 2_i64; _0 = copy (*_2);", raw);
    let bytes = r#"_10 = intrinsic "mem.alloc"(const 8_i64); _8 = intrinsic "mem.free"(copy _10);"#;
    faults(&format!(r#"{bytes} _0 = intrinsic "mem.cmp"(copy _10, copy _10, const 1_i64);"#), raw);

    let collected = r#"_3 = unpinned() -> bb1; | _8 = intrinsic "gc.request"(); _0 = copy (*_3);"#;
    faults(collected, "use of freed memory: an object that has been collected");
}

#[test]
fn an_access_outside_an_allocation_is_reported() {
    let outside = |statements: &str, how| faults(statements, &format!("access outside an allocation: {how}"));
    let moved_by = |count| format!("_3 = alloc const 1_i64; _3 = Offset(copy _3, const {count}_i64); _0 = copy (*_3);");
    outside(&moved_by(1), "8 bytes at offset 8, and it has 8");
    outside(&moved_by(-1), "8 bytes at offset -8, and it has 8");
    let array = "_1 = const 2_i64; _9 = gc [i64;copy _1];";
    let copy = r#"_8 = intrinsic "array.copy"(copy _9, const 0_i64, copy _9, const 1_i64, copy _1);"#;
    outside(&format!("{array} {copy}"), "2 elements from index 1");
    faults("_3 = const 16_i64 as *mut i64; _0 = copy (*_3);", "invalid memory access at 0x10");
}

#[test]
fn other_misuse_is_reported() {
    let write = "_11 = static#0; _3 = copy _11 as *mut i64; (*_3) = const 0_i64;";
    faults(write, "write to read-only memory");
    let call = "_12 = fn forgetful; _13 = copy _12 as fn(Pair) -> i64; _4 = zeroed Pair; _0 = call copy _13(copy _4)";
    interpret(&format!("{call} -> bb1; |")).fails(101, "larva: fault: call of a `fn() -> i64` as a `fn(Pair) -> i64`");
}

#[test]
fn a_call_to_c_is_refused_by_name() {
    let outcome = interpret("_0 = absolute(const -1_i64) -> bb1; |");
    outcome.fails(2, "larva: the interpreter cannot call the C function `labs`\n  at main (m.lir:13)");
}

fn antril(body: &str) -> Folder {
    let folder = Folder::new();
    let link = "class Link { public: Link? Next; i64[] Load; new(Link? Next, i64[] Load); }";
    folder.write("a.ant", format!("import System;\n{link}\nMain() {{ {body} }}\n"));
    folder
}

#[test]
fn garbage_is_reclaimed_and_live_data_has_a_limit() {
    let limited = |kept: &str| {
        let fill = format!("loop (i32 i = 0..2000) head = new Link({kept}, new i64[10000]);");
        let folder = antril(&format!("Link? head = null; {fill} Console.WriteLine(head == null);"));
        Outcome::of(folder.command("run --interpret a.ant").env("LARVA_GC_HEAP_LIMIT", "8M"))
    };
    assert_eq!(limited("null").success(), "false\n");
    limited("head").fails(101, "larva: out of memory\n  at $Module.Main (a.ant:3)");
}

#[test]
fn garbage_is_reclaimed_without_a_limit() {
    let folder = antril("loop (i32 i = 0..2000) new Link(null, new i64[10000]); Console.WriteLine(Objects() < 200);");
    folder.write("objects.ant", "extern(\"gc.objects\") Objects() : i64;");
    assert_eq!(folder.larva("run --interpret a.ant objects.ant").success(), "true\n");
}

#[test]
fn a_closed_output_ends_the_program_quietly() {
    let folder = antril("loop (i32 i = 0) Console.WriteLine(i);");
    let mut child =
        folder.command("run --interpret a.ant").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGPIPE));
    assert_eq!(String::from_utf8_lossy(&output.stderr), "a (interpreter, entry a::$Module.Main)\n");
}

#[test]
fn flags_for_a_code_generator_are_refused() {
    let folder = antril("");
    for flag in ["--debug", "-O2", "-g", "--mix 1", "--backend llvm", "-o a"] {
        folder.larva(&format!("run --interpret {flag} a.ant")).fails(2, "cannot be used with");
    }
    folder.larva("build --interpret a.ant").fails(2, "--interpret");
    assert_eq!(folder.names(), ["a.ant"]);
}
