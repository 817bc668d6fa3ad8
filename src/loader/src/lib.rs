//! Puts x86-64 ELF objects in this process's memory, links them there, and tells the runtime, gdb and perf of them.
//!
//! No page is ever both writable and executable. Code is written to pages of its own, which then become executable for good.

mod arena;
mod debuggers;
mod elf;
pub mod jumps;
mod profilers;

use std::ffi::CString;
use std::io;
use std::sync::atomic::{AtomicPtr, Ordering};

use larva_abi::loaded::{self, Piece};
use rustc_hash::FxHashMap;

use crate::arena::Arena;
use crate::debuggers::Registration;
use crate::profilers::PerfMap;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot get memory for the program's code: {0}")]
    Memory(io::Error),
    #[error("the program's code and statics need more than the {} MiB that it has in memory: build it", .0 >> 20)]
    Full(usize),
    #[error("cannot write {path}: {cause}")]
    PerfMap { path: String, cause: io::Error },
    #[error("nothing defines the symbol `{0}`")]
    Undefined(String),
    #[error("an object cannot be loaded: {0}")]
    Object(String),
}

impl From<object::Error> for Error {
    fn from(cause: object::Error) -> Self {
        Self::Object(cause.to_string())
    }
}

/// The code and data of one program, all within 2 GB of each other. Dropping it frees them.
pub struct Image {
    // Declared first, so that a debugger forgets the code before it goes.
    registrations: Vec<Registration>,
    arena: Arena,
    symbols: FxHashMap<Box<str>, usize>,
    /// For each address outside the arena that code uses: a word that holds it, and a jump to it.
    words: FxHashMap<usize, usize>,
    jumps: FxHashMap<usize, usize>,
    perf_map: Option<PerfMap>,
}

impl Image {
    pub fn new() -> Result<Self, Error> {
        let (registrations, symbols, words, jumps) = Default::default();
        Ok(Self { registrations, arena: Arena::new()?, symbols, words, jumps, perf_map: PerfMap::if_wanted()? })
    }

    pub fn define(&mut self, symbol: &str, address: usize) {
        self.symbols.insert(symbol.into(), address);
    }

    pub fn address(&self, symbol: &str) -> Option<usize> {
        self.symbols.get(symbol).copied()
    }

    /// The address of zeroed, writable memory.
    pub fn allocate(&mut self, bytes: usize, alignment: usize) -> Result<usize, Error> {
        self.arena.data(bytes, alignment)
    }

    /// As [`Self::allocate`], but it becomes read-only when code is next added or loaded.
    pub fn allocate_constant(&mut self, bytes: usize, alignment: usize) -> Result<usize, Error> {
        self.arena.code(bytes, alignment)
    }

    /// Gives `write` the address and the memory of so much code, which can run afterwards.
    pub fn add_code(&mut self, name: &str, bytes: usize, write: impl FnOnce(usize, &mut [u8])) -> Result<usize, Error> {
        let code = self.arena.code(bytes, jumps::BYTES)?;
        // SAFETY: the memory is new, and writable until it is sealed.
        write(code, unsafe { std::slice::from_raw_parts_mut(code as *mut u8, bytes) });
        self.arena.seal()?;
        self.perf_map.iter_mut().for_each(|map| map.add([(name.as_bytes(), code, bytes)]));
        Ok(code)
    }

    /// Links objects with each other and with what is loaded. A symbol that neither defines is sought through `others`, and
    /// then in the process. A strong definition takes the place of an earlier one, for what is loaded from now on.
    pub fn load(&mut self, objects: Vec<Vec<u8>>, others: &dyn Fn(&str) -> Option<usize>) -> Result<(), Error> {
        let mut placed = Vec::with_capacity(objects.len());
        for bytes in &objects {
            placed.push(elf::Placed::new(bytes, self)?);
        }
        placed.iter().try_for_each(|object| object.relocate(self, others))?;
        self.arena.seal()?;
        for object in &placed {
            object.announce(self)?;
        }
        let patches: Vec<_> = placed.iter().map(elf::Placed::section_addresses).collect();
        self.registrations.extend(objects.into_iter().zip(patches).map(|(bytes, at)| Registration::new(bytes, at)));
        Ok(())
    }

    /// Tells the runtime of [global roots](larva_abi::GLOBAL_ROOTS_SECTION).
    pub fn add_roots(&mut self, roots: &[usize]) -> Result<(), Error> {
        if roots.is_empty() {
            return Ok(());
        }
        let start = self.allocate(size_of_val(roots), size_of::<usize>())?;
        // SAFETY: the memory is new, and of their size.
        unsafe { (start as *mut usize).copy_from(roots.as_ptr(), roots.len()) };
        self.add_piece(loaded::ROOTS_SYMBOL, start, size_of_val(roots))
    }

    fn add_piece(&mut self, list: &str, start: usize, bytes: usize) -> Result<(), Error> {
        let list = self.address(list).ok_or_else(|| Error::Undefined(list.into()))?;
        let piece = self.allocate(size_of::<Piece>(), align_of::<Piece>())? as *mut Piece;
        // SAFETY: the symbol is such a pointer of the runtime's, which only this image writes, and the piece's memory is new.
        unsafe {
            let list = &*(list as *const AtomicPtr<Piece>);
            piece.write(Piece { older: list.load(Ordering::Relaxed), start: start as *const u8, bytes });
            list.store(piece, Ordering::Release);
        }
        Ok(())
    }

    fn resolve(&mut self, symbol: &str, others: &dyn Fn(&str) -> Option<usize>) -> Result<usize, Error> {
        if let Some(address) = self.address(symbol).or_else(|| others(symbol)) {
            return Ok(address);
        }
        let address = in_process(symbol).ok_or_else(|| Error::Undefined(symbol.into()))?;
        self.define(symbol, address);
        Ok(address)
    }

    /// The address of a word that holds this address.
    fn word_for(&mut self, address: usize) -> Result<usize, Error> {
        if let Some(&word) = self.words.get(&address) {
            return Ok(word);
        }
        let word = self.allocate(size_of::<usize>(), size_of::<usize>())?;
        // SAFETY: the word is new.
        unsafe { (word as *mut usize).write(address) };
        self.words.insert(address, word);
        Ok(word)
    }

    /// An address in the arena that leads to this code. It may be in pages that are still to be sealed.
    fn near(&mut self, code: usize) -> Result<usize, Error> {
        if self.arena.contains(code) {
            return Ok(code);
        } else if let Some(&jump) = self.jumps.get(&code) {
            return Ok(jump);
        }
        let (word, jump) = (self.word_for(code)?, self.arena.code(jumps::BYTES, jumps::BYTES)?);
        // SAFETY: the memory is new, and writable until it is sealed.
        unsafe { (jump as *mut [u8; jumps::BYTES]).write(jumps::through(jump, word)) };
        self.jumps.insert(code, jump);
        Ok(jump)
    }
}

/// The C library's rounding functions stand in for instructions of SSE 4.1, and a host need not have loaded them.
fn in_process(symbol: &str) -> Option<usize> {
    let symbol = CString::new(symbol).ok()?;
    // SAFETY: the names are C strings, and the mathematics library has no constructor that could surprise.
    let find_in = |library| Some(unsafe { libc::dlsym(library, symbol.as_ptr()) }.addr()).filter(|&it| it != 0);
    // SAFETY: as above.
    find_in(libc::RTLD_DEFAULT).or_else(|| find_in(unsafe { libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW) }))
}
