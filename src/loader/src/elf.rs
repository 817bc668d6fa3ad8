//! Places one object's sections in an image, and relocates them.

use std::mem::offset_of;
use std::ptr;

use larva_abi::{GLOBAL_ROOTS_SECTION, code_table, loaded};
use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian, SymbolIndex};

use crate::{Error, Image};

type File = FileHeader64<LittleEndian>;
const ENDIAN: LittleEndian = LittleEndian;

pub struct Placed<'a> {
    bytes: &'a [u8],
    header: &'a File,
    sections: SectionTable<'a, File>,
    symbols: SymbolTable<'a, File>,
    /// Of each section, or 0 for one that is not loaded.
    addresses: Vec<usize>,
}

impl<'a> Placed<'a> {
    /// Copies its sections, and defines its global symbols.
    pub fn new(bytes: &'a [u8], image: &mut Image) -> Result<Self, Error> {
        let header = File::parse(bytes)?;
        let sections = header.sections(ENDIAN, bytes)?;
        let symbols = sections.symbols(ENDIAN, bytes, elf::SHT_SYMTAB)?;
        let addresses = sections.iter().map(|section| place(section, bytes, image)).collect::<Result<_, _>>()?;
        let placed = Self { bytes, header, sections, symbols, addresses };
        for (index, symbol) in symbols.enumerate().filter(|(_, it)| !it.is_local()) {
            let name = placed.name(symbol)?;
            if let Some(address) = placed.own_address(index, symbol)?
                && !(symbol.is_weak() && image.address(name).is_some())
            {
                image.define(name, address);
            }
        }
        Ok(placed)
    }

    fn name(&self, symbol: &Sym64<LittleEndian>) -> Result<&'a str, Error> {
        str::from_utf8(self.symbols.symbol_name(ENDIAN, symbol)?).map_err(|cause| Error::Object(cause.to_string()))
    }

    /// `None` if this object does not define it.
    fn own_address(&self, index: SymbolIndex, symbol: &Sym64<LittleEndian>) -> Result<Option<usize>, Error> {
        let section = self.symbols.symbol_section(ENDIAN, symbol, index)?;
        Ok(section.map(|section| self.addresses[section.0] + symbol.st_value(ENDIAN) as usize))
    }

    pub fn relocate(&self, image: &mut Image, others: &dyn Fn(&str) -> Option<usize>) -> Result<(), Error> {
        let mut known = vec![0; self.symbols.len()];
        for section in self.sections.iter() {
            let Some((relocations, _)) = section.rela(ENDIAN, self.bytes)? else { continue };
            let start = self.addresses[section.sh_info(ENDIAN) as usize];
            for relocation in relocations.iter().filter(|_| start != 0) {
                let index = SymbolIndex(relocation.r_sym(ENDIAN, false) as usize);
                let symbol = self.symbols.symbol(index)?;
                if known[index.0] == 0 {
                    known[index.0] = match self.own_address(index, symbol)? {
                        Some(address) if symbol.is_local() => address,
                        _ => image.resolve(self.name(symbol)?, others)?,
                    };
                }
                let (place, addend) =
                    (start + relocation.r_offset(ENDIAN) as usize, relocation.r_addend(ENDIAN) as isize);
                let target = match relocation.r_type(ENDIAN, false) {
                    elf::R_X86_64_64 => {
                        // SAFETY: a tier made the object, so the place lies in its section, which is still writable.
                        unsafe { (place as *mut usize).write_unaligned(known[index.0].wrapping_add_signed(addend)) };
                        continue;
                    }
                    // Only a function outside the image is ever reached in this way.
                    elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => image.near(known[index.0])?,
                    elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
                        image.word_for(known[index.0])?
                    }
                    other => return Err(Error::Object(format!("it has a relocation of type {other}"))),
                };
                let distance = i32::try_from(target.wrapping_add_signed(addend).wrapping_sub(place) as isize);
                let distance = distance.map_err(|_| Error::Object("a relocation does not reach its target".into()))?;
                // SAFETY: as above.
                unsafe { (place as *mut i32).write_unaligned(distance) };
            }
        }
        Ok(())
    }

    /// Tells the runtime and perf of it.
    pub fn announce(&self, image: &mut Image) -> Result<(), Error> {
        let retained = self.sections.iter().zip(&self.addresses);
        for (section, &start) in retained.filter(|(it, _)| it.sh_flags(ENDIAN) & u64::from(elf::SHF_GNU_RETAIN) != 0) {
            let (name, bytes) = (self.sections.section_name(ENDIAN, section)?, section.sh_size(ENDIAN) as usize);
            if name == code_table::SECTION.as_bytes() {
                image.add_piece(loaded::CODE_SYMBOL, start, bytes)?;
            } else if name == GLOBAL_ROOTS_SECTION.as_bytes() {
                image.add_piece(loaded::ROOTS_SYMBOL, start, bytes)?;
            }
        }
        if let Some(map) = &mut image.perf_map {
            let functions =
                self.symbols.enumerate().filter(|(_, it)| it.st_type() == elf::STT_FUNC && it.st_size(ENDIAN) > 0);
            map.add(functions.filter_map(|(index, symbol)| {
                let name = self.symbols.symbol_name(ENDIAN, symbol).ok()?;
                Some((name, self.own_address(index, symbol).ok()??, symbol.st_size(ENDIAN) as usize))
            }));
        }
        Ok(())
    }

    /// Each with the position in the file where a debugger expects it.
    pub fn section_addresses(&self) -> Vec<(usize, usize)> {
        type Header = SectionHeader64<LittleEndian>;
        let first = self.header.e_shoff(ENDIAN) as usize + offset_of!(Header, sh_addr);
        (first..).step_by(size_of::<Header>()).zip(self.addresses.iter().copied()).collect()
    }
}

/// What is never written goes beside the code, and so is protected with it.
fn place(section: &SectionHeader64<LittleEndian>, file: &[u8], image: &mut Image) -> Result<usize, Error> {
    let has = |flag: u32| section.sh_flags(ENDIAN) & u64::from(flag) != 0;
    let (bytes, alignment) = (section.sh_size(ENDIAN) as usize, section.sh_addralign(ENDIAN).max(1) as usize);
    if !has(elf::SHF_ALLOC) {
        return Ok(0);
    }
    let start =
        if has(elf::SHF_WRITE) { image.arena.data(bytes, alignment) } else { image.arena.code(bytes, alignment) }?;
    let contents = section.data(ENDIAN, file)?;
    // SAFETY: the memory is new, and has the section's size.
    unsafe { ptr::copy_nonoverlapping(contents.as_ptr(), start as *mut u8, contents.len()) };
    Ok(start)
}
