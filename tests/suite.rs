//! Every test of the whole compiler but `programs.rs`. As one executable they compile and link in a fraction of the time.

mod api;
mod applications;
mod arithmetic;
mod builds;
mod campaign;
mod codegen;
mod command;
mod debugging;
mod interpreter;
mod intrinsics;
mod ir;
mod jit;
mod limits;
mod linking;
mod lowering;
mod memory;
mod mixing;
mod native;
mod optimizations;
mod oracle;
mod outputs;
mod profiles;
mod projects;
mod signatures;
mod support;
