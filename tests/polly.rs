//! `--polly` reorders nests of loops, and changes no result.
#![cfg(feature = "llvm")]

use std::fs;

use crate::support::{Folder, Outcome};

fn folder_with(source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("app.ant", fs::read(source).unwrap());
    folder
}

#[test]
fn a_product_with_bounds_checks_is_cut_into_tiles() {
    let folder = folder_with("benches/programs/product/product.ant");
    let result = |flags: &str| folder.larva(&format!("run {flags} app.ant -- 150")).success();
    for flags in ["-O3 --polly", "-O3 --polly-opt opt-22"] {
        assert_eq!(result(flags), result("--debug"));
        assert!(folder.larva(&format!("native {flags} --emit ll -o - app.ant")).success().contains("polly.loop_"));
    }
    assert!(!folder.larva("build -O3 --emit ll -o - app.ant").success().contains("polly."));
}

#[test]
fn overlaps_wrapping_and_failed_checks_take_the_plain_nest() {
    let folder = folder_with("tests/programs/optimizations/nests.ant");
    let outcome = |flags: &str| {
        Outcome::of(folder.command(&format!("build {flags} app.ant")).env("LARVA_VERIFY", "1")).success();
        folder.execute_also_stressed("app")
    };
    let expected = outcome("--debug");
    for flags in ["-O2 --polly", "-O3 --polly --roots precise --cpu native", "--gc refcount -O3 --polly"] {
        assert_eq!(outcome(flags), expected, "{flags}");
    }
}

#[test]
fn a_failure_of_an_outside_opt_is_reported() {
    let folder = folder_with("benches/programs/product/product.ant");
    let outcome = folder.larva("build --polly-opt opt-22 --polly-plugin absent.so app.ant");
    outcome.fails(1, "it failed with exit code 1");
    assert!(outcome.stderr.contains("absent.so"), "{outcome:?}");
    folder.larva("build --polly-opt ./absent app.ant").fails(1, "cannot start it");
    folder.larva("build -O1 --polly app.ant").fails(2, "needs -O2 or -O3");
    folder.larva("build --debug --polly app.ant").fails(2, "--polly");
    assert_eq!(folder.names(), ["app.ant"]);
}
