//! A sample of what `tools/oracle/check` compares with MPFR and with Python's integers.

use std::process::Command;

use crate::support::Outcome;

#[test]
fn wide_numbers_agree_with_an_outside_oracle() {
    let tiers = if cfg!(feature = "llvm") { "--tiers=--debug,-O2,--interpret" } else { "--tiers=--debug,--interpret" };
    let mut check = Command::new("tools/oracle/check");
    Outcome::of(check.args(["--cases", "1500", tiers, "--larva", env!("CARGO_BIN_EXE_larva")])).success();
}
