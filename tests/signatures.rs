//! Calls functions of random signatures between the tiers, and to and from C.
//!
//! Every argument and result is checked against what the generator chose. A generated program prints each mismatch and
//! then the number of calls that arrived. `LARVA_TEST_SIGNATURES` is the number of signatures in each test.
#![cfg(feature = "llvm")]

mod batch;
mod c_values;
mod data;
mod random;
mod tiers;

use batch::Batch;

const MAX_ARGUMENTS: usize = 20;
const MAX_VALUE_BYTES: usize = 100;

const C_PRELUDE: &str = r#"#include <stdint.h>
#include <stdio.h>
static int calls;
static void expect(int truth, int id) { if (!truth) printf("C: mismatch in signature %d\n", id); }
"#;

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
