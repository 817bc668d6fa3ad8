//! Every fault in a text is refused at its place, by the parser, the verifier or the lowering.

use larva_lowering::Options;

use super::{lowered, on_deep_stack, parsed};

fn refusal(text: &str) -> String {
    on_deep_stack(|| match larva_ir::parse("a.lir", text) {
        Ok(module) => lowered(vec![module], Options::default()).err().unwrap_or_else(|| "it was accepted".into()),
        Err(error) => error.to_string(),
    })
}

/// Each case of `errors.txt` is a text, in which `▶` marks the fault, and then `=> ` and a part of the message. The first
/// paragraph goes before each.
#[test]
fn each_fault_is_reported_at_its_line_and_column() {
    let (prelude, cases) = include_str!("errors.txt").split_once("\n\n").unwrap();
    let mut failures = Vec::new();
    for case in cases.split("\n\n") {
        let (text, expected) = case.trim_end().rsplit_once("\n=> ").unwrap();
        let text = format!("{prelude}\n{text}");
        let (before, after) = text.split_once('▶').unwrap();
        let (line, column) =
            (before.matches('\n').count() + 1, before.chars().rev().take_while(|&it| it != '\n').count() + 1);
        let found = refusal(&format!("{before}{after}"));
        if !found.starts_with(&format!("a.lir({line},{column}): error")) || !found.contains(expected) {
            failures.push(format!("{case}\nat ({line},{column}), but: {found}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn each_bad_function_is_reported_with_the_numbers_of_the_text() {
    let text = "module m\nfn a() { bb0: { goto -> bb7; }\n bb7: { nop; _0 = const 1_u8; return; } }\nfn b() { let _9: [u8]; bb0: { return; } }";
    let first = "a.lir(3,14): error[TypeMismatch]: expected `()`, found `u8`\n   --> a bb7[1]";
    let second = "a.lir(4,14): error[TypeMismatch]: `[u8]` exists only behind a pointer\n   --> b _9";
    assert_eq!(refusal(text), format!("{first}\n{second}"));
}

#[test]
fn files_as_people_save_them_give_the_same_module() {
    let text = include_str!("../programs/ir/core_form.lir");
    let saved = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    assert!(parsed(&saved) == parsed(text));
    let without_columns = |text: &str| {
        parsed(text).to_string().split(':').filter(|it| !it.starts_with(char::is_numeric)).collect::<String>()
    };
    assert_eq!(without_columns(&text.replace("    ", "\t")), without_columns(text));
    assert!(refusal("\u{feff}module m\r\nstruct é { ü }").starts_with("a.lir(2,12): "));
}

#[test]
fn a_text_starts_with_its_version_and_module() {
    assert_eq!(refusal(""), "a.lir(1,1): error: expected `module`, found the end of the file");
    assert!(refusal("version 2\nmodule m").starts_with("a.lir(1,9): error: this is text IR of version 2"));
}

#[test]
fn nesting_has_a_limit_and_length_has_none() {
    on_deep_stack(|| {
        parsed(&format!("module m global g: {}u8", "*".repeat(4095)));
        let deep =
            |start: &str, open: &str| refusal(&format!("module m struct S<T> {{}} {start}{}", open.repeat(200_000)));
        for (start, open) in
            [("global g: ", "?"), ("global g: ", "S<"), ("global g: ", "fn("), ("fn f<T: ", "!"), ("fn f<T: ", "(")]
        {
            assert!(deep(start, open).contains("deeper than the limit of 4096"), "{open}");
        }
        let place = format!("{}_1{}", "(*".repeat(50_000), ").0".repeat(50_000));
        parsed(&format!("module m struct N {{ gc N }} fn f(_1: gc N) {{ bb0: {{ _1 = copy {place}; return; }} }}"));
    });
}

#[test]
fn types_and_searches_that_double_at_each_step_end() {
    on_deep_stack(|| {
        let start = "module m struct P<A, B> { A, B } class C0<T> {}";
        let classes: String = (1..100).map(|n| format!("class C{n}<T>: C{}<P<T, T>> {{}}\n", n - 1)).collect();
        let main = "fn main() { let _1: gc C99<u8>; bb0: { _1 = new C99<u8>; return; } }";
        assert!(refusal(&format!("{start} {classes} {main}")).contains("more than 4096 parts"));

        let place = format!("{}_1{}", "(*".repeat(100), ").0".repeat(100));
        let main =
            format!("struct S<T> {{ gc S<P<T, T>> }} fn f(_1: gc S<u8>) {{ bb0: {{ _0 = copy {place}; return; }} }}");
        assert!(refusal(&format!("{start} {main}")).contains("more than 4096 parts"));

        let requirements = " + f(P<T, T>) -> ()".repeat(10);
        let offer = format!("impl f = f fn f<T: any{requirements}>(_1: T) {{ bb0: {{ return; }} }}");
        let main = "fn main() { bb0: { _0 = require f(const ()) -> bb1; } bb1: { return; } }";
        assert!(refusal(&format!("{start} {offer} {main}")).contains("more than 10000 steps"));
    });
}

#[test]
fn modules_must_fit_together() {
    let refusal = |texts: [&str; 2]| lowered(texts.map(parsed).into(), Options::default()).unwrap_err();
    let library = "module lib export fn f<T: int>() { bb0: { return; } } fn b::c() { bb0: { return; } }";
    assert_eq!(
        refusal(["module m import fn g() from lib::g;", library]),
        "link error: unresolved symbol `lib::g`\n   --> lib::g"
    );
    assert!(refusal(["module m import fn f<T>() from lib::f;", library]).contains("disagree about `lib::f`"));
    assert!(refusal(["module lib::b fn c() { bb0: { return; } }", library]).contains("duplicate symbol `lib::b::c`"));
    assert!(refusal(["module *", library]).contains("reserved"));
}
