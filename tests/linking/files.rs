//! The command line of `larva link`, and files that it cannot use.

use larva_abi::VERSION_SYMBOL;

use super::fixture::*;
use crate::support::{Folder, Outcome};

fn with_object() -> Folder {
    let folder = Folder::new();
    compile_text(&folder, "good.ant", "Main() : i32 => 7;", "--debug");
    folder
}

/// With the first `old` replaced by as many other bytes.
fn patched(mut bytes: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    let start = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    bytes[start..][..old.len()].copy_from_slice(new.as_bytes());
    bytes
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = with_object();
    for (words, saying) in [
        ("good.o", "-o"),
        ("-o out", "FILES"),
        ("-o out good.o --fast", "--fast"),
        ("-o out good.o --linker gold", "gold"),
        ("-o out good.o --library --entry Main", "--entry"),
        ("-o out.lvm good.o", "not supported"),
    ] {
        folder.larva(&format!("link {words}")).fails(2, saying);
    }
    folder.larva("link -o good.o good.o").fails(1, "would overwrite an input");
    assert_eq!(folder.names(), ["good.ant", "good.o"]);
}

#[test]
fn a_file_may_have_any_name() {
    let folder = with_object();
    for name in ["é a, b.o", "-lc", "@good.ant", "code.c", "runtime.o"] {
        folder.write(name, folder.read("good.o"));
        for linker in ["builtin", "cc"] {
            assert_eq!(link_and_run(&folder, &format!("--linker {linker} -- '{name}'")).code, Some(7));
        }
    }
}

#[test]
fn a_stale_object_is_refused_by_name() {
    let folder = with_object();
    folder.larva("native --debug good.ant -o whole.o").success();
    let family = VERSION_SYMBOL.trim_end_matches(char::is_numeric);
    let older = format!("{family:0<width$}", width = VERSION_SYMBOL.len());
    for name in ["good.o", "whole.o"] {
        folder.write("stale.o", patched(folder.read(name), VERSION_SYMBOL, &older));
        assert_refused(&folder, "stale.o", &["stale.o: it was compiled for ABI version 0", "rebuild it"]);
    }
    let release = concat!(" ", env!("CARGO_PKG_VERSION"), " ");
    folder.write("stale.o", patched(folder.read("good.o"), release, &release.replace(char::is_numeric, "9")));
    assert_refused(&folder, "stale.o", &["stale.o: it was compiled by larva 9"]);
}

#[test]
fn a_damaged_or_foreign_file_is_refused_by_name_and_loses_nothing() {
    let folder = with_object();
    let good = folder.read("good.o");
    const MACHINE: usize = 18;
    folder.write("empty.o", "");
    folder.write("text.o", "hello");
    folder.write("cut.o", &good[..good.len() / 2]);
    folder.write("riscv.o", [&good[..MACHINE], &[243], &good[MACHINE + 1..]].concat());
    folder.write("flipped.o", patched(good.clone(), "export\tfunction", "import\tfunction"));
    folder.write("short.o", &good[..good.len() - 1]);
    folder.write("changed.o", patched(good.clone(), "good.ant", "evil.ant"));
    folder.write("cut.a", "!<arch>\nmember");
    folder.write("folder.o/file", "");
    folder.larva("link good.o -o executable").success();
    Outcome::of(&mut folder.tool("strip", "good.o -o stripped.o")).success();
    Outcome::of(&mut folder.tool("objcopy", "--remove-section .larva.interface good.o bare.o")).success();
    for (name, saying) in [
        ("absent.o", "cannot read it"),
        ("folder.o", "this is not a file"),
        ("empty.o", "the file is empty"),
        ("text.o", "this is not an object, an archive"),
        ("good.ant", "`larva link` takes native objects"),
        ("cut.o", "the file is damaged or cut short"),
        ("short.o", "the file is damaged or cut short (its checksum"),
        ("changed.o", "the file is damaged or cut short (its checksum"),
        ("cut.a", "the file is damaged or cut short"),
        ("riscv.o", "this was not compiled for x86-64"),
        ("flipped.o", "its interface is damaged"),
        ("executable", "this is an executable"),
        ("stripped.o", "its symbols are missing"),
        ("bare.o", "its interface is missing"),
    ] {
        assert_refused(&folder, name, &[&format!("larva: {name}: {saying}")]);
    }
    folder.larva("link cut.o -o executable").fails(1, "cut.o");
    assert_eq!(folder.execute("executable").code, Some(7));
}
