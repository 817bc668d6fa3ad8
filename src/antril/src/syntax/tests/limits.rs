use super::{errors_of, sources_of};
use crate::diagnostic::Code;
use crate::syntax::codes::TOO_DEEP;

fn codes_of(text: String) -> Vec<Code> {
    let parse = move || errors_of(&sources_of(&text)).iter().map(|error| error.code).collect();
    std::thread::Builder::new().stack_size(256 << 20).spawn(parse).unwrap().join().unwrap()
}

/// Each is a frame with a `@` in it, what opens a level, the innermost text, and what closes a level.
const NESTINGS: &[[&str; 4]] = &[
    ["@", "into namespace A { ", "", "}"],
    ["@", "class A { ", "", "}"],
    ["into namespace @ { }", "A.", "A", ""],
    ["@ x;", "List<", "i32", ">"],
    ["@ x;", "(i32, ", "i32", ")"],
    ["@ x;", "func : ", "i32", ""],
    ["@ x;", "", "i32", "[]"],
    ["F() { @ x; }", "List<", "i32", ">"],
    ["F() { @ }", "{", "", "}"],
    ["F() { @ }", "if (a) ", ";", ""],
    ["F() { @ }", "if (a) { } else { ", "", "}"],
    ["F() { @ }", "loop (i32 i = 0..n) { ", "", "}"],
    ["F() { @ }", "do ", ";", "loop (a);"],
    ["F() { @ }", "try { ", "", "} finally { }"],
    ["F() { @ }", "switch (a) { _ => ", ";", "}"],
    ["F() { @ }", "switch (a) { _ => { ", ";", "} }"],
    ["F() { @ }", "a.G(() => { ", "", "});"],
    ["F() { @; }", "(", "a", ")"],
    ["F() => @;", "-(1 + ", "a", ")"],
    ["F() => @;", "!", "a", ""],
    ["F() => @;", "(i32)", "a", ""],
    ["F() => @;", "(i32)(", "a", ")"],
    ["F() => @;", "G(", "a", ")"],
    ["F() => @;", "new C(", "a", ")"],
    ["F() => @;", "a[", "0", "]"],
    ["F() => @;", "[", "0", "]"],
    ["F() => @;", "x => ", "x", ""],
    ["F() => @;", "a = ", "a", ""],
    ["F() => @;", "a ? ", "a", " : a"],
    ["F() => @;", "checked(", "a", ")"],
    ["F() => @;", "$\"{", "a", "}\""],
    ["F() => @;", "a switch { _ => ", "a", "}"],
    ["F() => @;", "", "a", ".G()"],
    ["F() => @;", "", "a", " as T"],
    ["F() => a is @;", "not ", "1", ""],
    ["F() => a is @;", "not (", "1", ")"],
    ["F() => a is @;", "{ X: ", "1", "}"],
];

#[test]
fn nesting_of_every_kind_is_limited() {
    for [frame, open, inner, close] in NESTINGS {
        let nest = |levels| frame.replace('@', &format!("{}{inner}{}", open.repeat(levels), close.repeat(levels)));
        assert_eq!(codes_of(nest(500)), [], "{}", nest(2));
        assert_eq!(codes_of(nest(1000)), [TOO_DEEP], "{}", nest(2));
        assert_eq!(codes_of(nest(20_000)), [TOO_DEEP], "{}", nest(2));
    }
}

#[test]
fn chains_inside_chains_add_up() {
    let chain = format!("{})", ".a".repeat(500));
    assert_eq!(codes_of(format!("F() => {}a{};", "(".repeat(100), chain.repeat(100))), [TOO_DEEP]);
}

#[test]
fn flat_chains_have_no_limit() {
    for link in [" + a", " * a - a", " < a", " >> a", " && a is T", " ?? a", " ? a : a"] {
        assert_eq!(codes_of(format!("F() {{ a{} + 1; }}", link.repeat(100_000))), [], "{link}");
    }
    assert_eq!(codes_of(format!("F() => a is 1{};", " or 1 and 1".repeat(100_000))), []);
    assert_eq!(codes_of(format!("F() {{ {} {{ }} }}", "if (a) b(); else ".repeat(100_000))), []);
}

/// The parser must end, and every error must render, whatever is cut from a program.
#[test]
fn damaged_programs_are_refused_without_a_crash() {
    let text = include_str!("grammar.ant");
    let cuts = text.char_indices().map(|(at, character)| (at, at + character.len_utf8()));
    let mut refused = 0;
    for (start, end) in cuts {
        for damaged in [&text[..start], &[&text[..start], &text[end..]].concat()] {
            let sources = sources_of(damaged);
            let errors = errors_of(&sources);
            assert!(errors.iter().all(|error| error.render(&sources).starts_with("test.ant(")));
            refused += usize::from(!errors.is_empty());
        }
    }
    assert!(refused > text.len());
}
