//! Larva: a native compiler for garbage-collected languages.
//!
//! Make a [`Module`] of Larva IR, with a [`ModuleBuilder`] or from text. [`compile`] it with either tier, and [`link`]
//! the object with Larva's runtime, which brings the collector, exceptions and traces. Or [`load`] it into this process,
//! and call its functions.
//!
//! ```
//! use larva::{ModuleBuilder, Options, Type};
//!
//! let mut module = ModuleBuilder::new("hello");
//! let write_line = module.import("System::Console.WriteLine", &[module.string_type()], Type::UNIT);
//! let main = module.function("main", &[], Type::UNIT);
//! module.define(main, |code| {
//!     let greeting = code.string("Hello!");
//!     code.call(write_line, &[greeting]);
//!     code.leave(None);
//! });
//! module.set_entry(main);
//!
//! let object = larva::compile(&[module.finish()?], &Options::cranelift())?;
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("hello");
//! larva::link(&[&object], &path)?;
//! assert_eq!(std::process::Command::new(path).output()?.stdout, b"Hello!\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What this crate exports keeps working in every later release. The crates that it is made from promise nothing.

#![warn(missing_docs)]
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports, reason = "what only a run in memory uses"))]

mod api;
mod arguments;
mod cache;
mod code;
mod command;
mod config;
mod depfile;
mod entry;
mod error;
mod header;
mod host;
mod initializers;
mod inputs;
#[cfg_attr(not(target_os = "linux"), path = "jit/absent.rs")]
mod jit;
mod link;
mod mix;
mod modules;
mod new;
mod output;
mod pages;
mod partitions;
mod parts;
mod pipeline;
mod plan;
mod progress;
mod project;
mod report;
mod summary;
mod targets;
mod threads;
mod tier;
mod watch;
mod web;

pub use api::{
    Block, Error, Function, FunctionBuilder, Handler, Level, Module, ModuleBuilder, Operator, Options, Place, Type,
    Value, compile, compile_library, link,
};
#[cfg(target_os = "linux")]
pub use api::{Loaded, Scalar, Signature, load};
pub use command::command;
