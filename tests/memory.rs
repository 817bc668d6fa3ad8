//! Memory modes: what is refused, what is reported, what the code looks like, and programs that mix them.

mod borrows;
mod domains;
mod generated;
mod modes;

const TIERS: &[&str] = &[
    "--debug",
    #[cfg(feature = "llvm")]
    "-O3",
];
