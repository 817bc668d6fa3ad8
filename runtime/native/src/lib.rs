//! The collector, panics, traces and I/O that every compiled program links. `docs/runtime.md` has the reasons.
//!
//! Only `platform` knows the operating system and the processor, and only `executable` knows the linker's symbols.
//! It does without `std`, which would triple its size and load an unwinder at every start.

#![cfg_attr(not(test), no_std)]

extern crate alloc;

mod chores;
mod code;
mod crossings;
mod endings;
mod exceptions;
#[cfg(not(any(test, feature = "hosted")))]
mod executable;
mod exports;
mod float_text;
mod heap;
#[cfg(feature = "hosted")]
mod host;
mod loaded;
mod output;
mod platform;
mod services;
mod settings;
mod stack;
mod start;
mod stopping;
mod thread;
mod trace;
mod untraced;

#[cfg(feature = "hosted")]
pub use host::{Argument, Host, Leftovers};
pub use start::{Program, run};
