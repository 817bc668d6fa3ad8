//! Gathers the optimized code of a program's partitions into one listing.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::targets::FileType;
use larva_lowering::low::Target;

use crate::target::Machine;
use crate::{Error, Options};

/// Each module as text, since it may come from any thread.
#[derive(Debug, Default)]
pub struct Dump(Mutex<Vec<Vec<u8>>>);

impl Dump {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub(crate) fn add(&self, module: &Module) {
        let text = module.print_to_string().to_bytes().to_vec();
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(text);
    }

    /// Writes `NAME.ll` and `NAME.s`, if anything was added.
    pub fn write(&self, folder: &Path, name: &str, target: Target, options: &Options) -> Result<(), Error> {
        let mut texts = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        texts.sort_unstable();
        let context = Context::create();
        let read =
            |text: &Vec<u8>| context.create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(text, name));
        let mut modules = texts.iter().map(read);
        let Some(joined) = modules.next().transpose().map_err(Error::internal)? else { return Ok(()) };
        modules.try_for_each(|module| joined.link_in_module(module?)).map_err(Error::internal)?;

        std::fs::create_dir_all(folder).map_err(|cause| Error::Dump { path: folder.into(), cause })?;
        let write = |extension, contents: &[u8]| {
            let path = folder.join(format!("{name}.{extension}"));
            std::fs::write(&path, contents).map_err(|cause| Error::Dump { path, cause })
        };
        write("ll", joined.print_to_string().to_bytes())?;
        write("s", &Machine::new(target, options)?.emit(&joined, FileType::Assembly)?)
    }
}
