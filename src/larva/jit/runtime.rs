//! A copy of the runtime in memory, and the image in which a program joins it.
//!
//! It is the very object that executables link. So each program has statics and a heap of its own, and behaves as if built.

use std::convert::Infallible;
use std::ffi::{CString, OsString, c_char, c_int};
use std::os::unix::ffi::OsStringExt;
use std::{mem, ptr};

use larva_abi::entry::{FUNCTION_SYMBOL, INFO_SYMBOL, Info};
use larva_abi::{GLOBAL_ROOTS_SECTION, WORD, code_table};
use larva_loader::{Image, jumps};
use larva_lowering::low::{Data, DataPointer, Section};

use crate::error::Error;
use crate::link;

pub struct Runtime {
    pub image: Image,
    /// The runtime is loaded before the program, so it finds the entry through these.
    entry_word: usize,
    entry_info: usize,
}

/// The runtime's `main`.
pub struct Main(unsafe extern "C" fn(c_int, *const *const c_char) -> c_int);

impl Runtime {
    /// `bind` may define functions that the runtime is to call in the place of the C library's.
    pub fn new(bind: impl FnOnce(&mut Image) -> Result<(), larva_loader::Error>) -> Result<Self, Error> {
        let mut image = Image::new()?;
        bind(&mut image)?;
        let (entry_word, entry_info) =
            (image.allocate(WORD as usize, WORD as usize)?, image.allocate(size_of::<Info>(), 1)?);
        let write_jump = |at, code: &mut [u8]| code.copy_from_slice(&jumps::through(at, entry_word));
        let entry = image.add_code(FUNCTION_SYMBOL, jumps::BYTES, write_jump)?;
        image.define(FUNCTION_SYMBOL, entry);
        image.define(INFO_SYMBOL, entry_info);
        // These sections are empty to it. The image tells it of each piece that it loads.
        for section in [code_table::SECTION, GLOBAL_ROOTS_SECTION] {
            ["start", "stop"].iter().for_each(|end| image.define(&format!("__{end}_{section}"), entry_word));
        }
        image.load(vec![link::runtime_object().to_vec()], &|_| None)?;
        Ok(Self { image, entry_word, entry_info })
    }

    /// Loads the objects of a whole program.
    pub fn load_program(&mut self, objects: Vec<Vec<u8>>) -> Result<(), Error> {
        self.image.load(objects, &|_| None)?;
        let (entry, info) = (self.address(FUNCTION_SYMBOL)?, self.address(INFO_SYMBOL)?);
        // SAFETY: the lowering gives that symbol these bytes.
        self.set_entry(entry, unsafe { &*ptr::slice_from_raw_parts(info as *const u8, size_of::<Info>()) });
        Ok(())
    }

    pub fn set_entry(&mut self, function: usize, info: &[u8]) {
        let info: [u8; size_of::<Info>()] = info.try_into().expect("the lowering has made it");
        // SAFETY: both were allocated for this, and nothing runs yet.
        unsafe {
            (self.entry_word as *mut usize).write(function);
            (self.entry_info as *mut [u8; size_of::<Info>()]).write(info);
        }
    }

    /// Defines the items that do not exist yet. `function` gives the address of a function's symbol. The next object that is
    /// loaded makes the constants read-only.
    pub fn add_data(&mut self, items: &[Data], function: &dyn Fn(&str) -> Option<usize>) -> Result<(), Error> {
        let (roots, named): (Vec<_>, Vec<_>) = items.iter().partition(|item| item.section == Section::GlobalRoots);
        let roots = roots.into_iter().flat_map(|item| &item.pointers);
        let new_roots: Vec<_> = roots.filter(|root| self.image.address(&root.target).is_none()).collect();
        let mut placed = Vec::new();
        for item in named {
            if self.image.address(&item.symbol).is_none() {
                let allocate =
                    if item.section == Section::ReadOnly { Image::allocate_constant } else { Image::allocate };
                let start = allocate(&mut self.image, item.size.max(1) as usize, item.alignment as usize)?;
                self.image.define(&item.symbol, start);
                placed.push((item, start));
            }
        }
        let target = |pointer: &DataPointer| {
            let address = function(&pointer.target).map_or_else(|| self.address(&pointer.target), Ok)?;
            Ok::<_, Error>(address + pointer.addend as usize)
        };
        for (item, start) in placed {
            // SAFETY: the memory is new, and has the item's size.
            let memory = unsafe { &mut *ptr::slice_from_raw_parts_mut(start as *mut u8, item.size as usize) };
            memory[..item.bytes.len()].copy_from_slice(&item.bytes);
            for pointer in &item.pointers {
                memory[pointer.offset as usize..][..WORD as usize].copy_from_slice(&target(pointer)?.to_ne_bytes());
            }
        }
        let new_roots: Vec<_> = new_roots.into_iter().map(target).collect::<Result<_, _>>()?;
        Ok(self.image.add_roots(&new_roots)?)
    }

    pub fn address(&self, symbol: &str) -> Result<usize, Error> {
        Ok(self.image.address(symbol).ok_or_else(|| larva_loader::Error::Undefined(symbol.into()))?)
    }

    pub fn main(&self) -> Result<Main, Error> {
        type Function = unsafe extern "C" fn(c_int, *const *const c_char) -> c_int;
        // SAFETY: that is its type.
        Ok(Main(unsafe { mem::transmute::<usize, Function>(self.address("main")?) }))
    }
}

impl Main {
    /// The runtime and its program must never be dropped.
    pub fn run(self, words: Vec<OsString>) -> Result<Infallible, Error> {
        let words =
            words.into_iter().map(|word| CString::new(word.into_vec()).map(|word| word.into_raw().cast_const()));
        let mut words: Vec<_> = words.collect::<Result<_, _>>().map_err(|error| Error::Usage(error.to_string()))?;
        let count = words.len() as c_int;
        words.push(ptr::null());
        // SAFETY: the words are C strings that are never freed.
        let code = unsafe { self.0(count, words.as_ptr()) };
        std::process::exit(code)
    }
}
