//! Compiles the few lines of C++ for what LLVM's C interface does not reach.

use std::env;
use std::process::Command;

const SOURCE: &str = "src/bridge.cpp";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let config = env::var_os("DEP_LLVM_22_CONFIG_PATH").expect("llvm-sys has found LLVM");
    let flags = Command::new(config).arg("--cxxflags").output().expect("llvm-sys has run it").stdout;
    let mut build = cc::Build::new();
    String::from_utf8_lossy(&flags).split_whitespace().for_each(|flag| _ = build.flag(flag));
    build.cpp(true).opt_level(0).debug(false).warnings(false).file(SOURCE).compile("larva_polly");
}
