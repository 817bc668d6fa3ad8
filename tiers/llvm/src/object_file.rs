//! Finishes the object that LLVM wrote: checks its stack map and makes it writable, and trades its DWARF for a code
//! table and, in a debug build, for Larva's.

use larva_abi::{INTERFACE_SECTION, VERSION_SYMBOL, WORD, code_table, stack_map};
use larva_elf::{CodeTable, EncodedTable, GeneratedSection, Target, dwarf};
use larva_lowering::low::{self, Program, Root};
use object::build::Id;
use object::build::elf::{Builder, Relocation, Section, SectionData, SectionId, SymbolId};
use object::elf;
use rustc_hash::FxHashMap;

use crate::Error;
use crate::debug::{self, Reader};

const DEBUG_PREFIX: &[u8] = b".debug_";

/// A section and an offset into it.
type Place = (SectionId, u64);

struct StackMap {
    section: SectionId,
    bytes: usize,
    /// The number of each function in the map, by [`address`].
    numbers: FxHashMap<u64, usize>,
}

/// `root_counts` says how many roots each function of the stack map must have.
pub fn finish(bytes: &[u8], program: &Program, root_counts: &[usize]) -> Result<Vec<u8>, Error> {
    let mut object = Builder::read64(bytes).map_err(Error::internal)?;
    let stack_map = read_stack_map(&object, root_counts)?;
    let written = relocated_dwarf(&object)?;
    let reader = Reader::new(program, &written)?;
    let table = code_table(&object, program, &reader, stack_map.as_ref())?;
    if let Some(StackMap { section, .. }) = stack_map {
        object.sections.get_mut(section).sh_flags = larva_elf::STACK_MAP_FLAGS;
    }
    drop_dwarf(&mut object);
    add_code_table(&mut object, table)?;
    add_dwarf(&mut object, program, &reader)?;
    add_interface(&mut object, program);
    add_section_names(&mut object);
    let mut finished = Vec::with_capacity(bytes.len());
    object.write(&mut finished).map_err(Error::internal)?;
    Ok(finished)
}

fn read_stack_map(object: &Builder, root_counts: &[usize]) -> Result<Option<StackMap>, Error> {
    let broken = |fault: &str| Error::Internal(format!("the stack map {fault}"));
    let Some(section) = object.sections.iter().find(|section| *section.name == *stack_map::SECTION.as_bytes()) else {
        return if root_counts.is_empty() { Ok(None) } else { Err(broken("is missing")) };
    };
    let functions = stack_map::decode(contents(section)).ok_or_else(|| broken("is not in Larva's encoding"))?;
    if !functions.iter().map(|(_, roots)| roots.len()).eq(root_counts.iter().copied()) {
        return Err(broken("does not list every root"));
    }
    if !functions.iter().all(|(_, roots)| are_apart_in_frame(roots)) {
        return Err(broken("lists roots that overlap, or lie outside their frame"));
    }
    let targets: FxHashMap<u64, Place> = relocations(object, section.id())
        .filter_map(|relocation| Some((relocation.r_offset, target(object, relocation)?)))
        .collect();
    let start = |number| targets.get(&(stack_map::address_position(number) as u64)).copied();
    let numbers: Option<_> = (0..functions.len()).map(|number| Some((address(start(number)?), number))).collect();
    let numbers = numbers.ok_or_else(|| broken("names a function that is not in the object"))?;
    Ok(Some(StackMap { section: section.id(), bytes: contents(section).len(), numbers }))
}

fn are_apart_in_frame(roots: &[Root]) -> bool {
    let mut offsets: Vec<i32> = roots.iter().map(|root| root.offset).collect();
    offsets.sort_unstable();
    offsets.push(0);
    offsets.is_sorted_by(|lower, higher| higher - lower >= WORD as i32)
}

/// The functions come from the symbol table, since LLVM drops some of the program's and makes copies of others.
fn code_table(
    object: &Builder,
    program: &Program,
    reader: &Reader,
    stack_map: Option<&StackMap>,
) -> Result<EncodedTable<SectionId>, Error> {
    let symbols = object.symbols.iter().filter(|symbol| symbol.st_type() == elf::STT_FUNC && symbol.st_size > 0);
    let mut functions: Vec<(Place, u64)> =
        symbols.filter_map(|symbol| Some(((symbol.section?, symbol.st_value), symbol.st_size))).collect();
    functions.sort_by_key(|&(start, _)| address(start));

    let mut table = CodeTable::new(program.roots);
    let mut mapped = 0;
    for (start, bytes) in functions {
        let number = stack_map.and_then(|map| map.numbers.get(&address(start)).copied());
        mapped += usize::from(number.is_some());
        table.add_function(start, bytes as u32, number, reader.positions(address(start), bytes)?);
    }
    if mapped != stack_map.map_or(0, |map| map.numbers.len()) {
        return Err(Error::internal("a function with roots has no symbol"));
    }
    Ok(table.encode(stack_map.map(|map| (map.section, map.bytes))))
}

/// Gives every section addresses of its own, as a linker would.
fn address((section, offset): Place) -> u64 {
    ((section.index() as u64 + 1) << u32::BITS) + offset
}

fn relocated_dwarf(object: &Builder) -> Result<FxHashMap<Vec<u8>, Vec<u8>>, Error> {
    let mut sections = FxHashMap::default();
    for section in object.sections.iter().filter(|section| section.name.starts_with(DEBUG_PREFIX)) {
        let mut bytes = contents(section).to_vec();
        for relocation in relocations(object, section.id()) {
            let field = &mut bytes[relocation.r_offset as usize..];
            match (relocation.r_type, target(object, relocation)) {
                (elf::R_X86_64_64, Some(code)) => field[..8].copy_from_slice(&address(code).to_le_bytes()),
                (elf::R_X86_64_32, Some((_, offset))) => field[..4].copy_from_slice(&(offset as u32).to_le_bytes()),
                _ => return Err(Error::Internal(format!("unexpected {relocation:?} in {}", section.name))),
            }
        }
        sections.insert(section.name.to_vec(), bytes);
    }
    Ok(sections)
}

fn drop_dwarf(object: &mut Builder) {
    for section in &mut object.sections {
        section.delete = section.name.strip_prefix(b".rela").unwrap_or(&section.name).starts_with(DEBUG_PREFIX);
    }
}

fn add_code_table(object: &mut Builder, table: EncodedTable<SectionId>) -> Result<(), Error> {
    let mut relocations = Vec::with_capacity(table.relocations.len());
    let mut section_symbols = SectionSymbols::default();
    for (r_offset, target) in table.relocations {
        let (symbol, r_addend) = match target {
            Target::Version => (add_version_symbol(object), 0),
            Target::Section(section, offset) => (section_symbols.of(object, section), offset as i64),
        };
        relocations.push(Relocation { r_offset, symbol: Some(symbol), r_type: elf::R_X86_64_PC32, r_addend });
    }
    let section = add_section(object, code_table::SECTION, table.bytes, larva_elf::CODE_TABLE_ALIGNMENT);
    object.sections.get_mut(section).sh_flags = larva_elf::CODE_TABLE_FLAGS;
    object.header.os_abi = larva_elf::OS_ABI;
    add_relocations(object, section, relocations)
}

fn add_dwarf<'a>(object: &mut Builder, program: &'a Program, reader: &Reader<'a, '_>) -> Result<(), Error> {
    let Some(info) = &program.debug else { return Ok(()) };
    let starts: FxHashMap<_, _> = object.sections.iter().map(|it| (address((it.id(), 0)), it.id())).collect();
    let place = |address: u64| {
        let offset = u64::from(address as u32);
        Some((*starts.get(&(address - offset))?, offset))
    };
    let code = debug::describe_code(reader, place)?;
    for dwarf::Code { start, body, .. } in &code {
        let Some(name) = dwarf::alias(body.function) else { continue };
        let symbol = object.symbols.add();
        (symbol.name, symbol.section, symbol.st_value) = (name.into_bytes().into(), Some(start.0), start.1);
        symbol.set_st_info(elf::STB_LOCAL, elf::STT_FUNC);
    }
    let data = object.symbols.iter().filter(|symbol| symbol.st_type() == elf::STT_OBJECT);
    let data: FxHashMap<&[u8], _> =
        data.filter_map(|symbol| Some((&*symbol.name, ((symbol.section?, symbol.st_value), symbol.st_size)))).collect();
    let mut sections =
        dwarf::sections(program, info, code, |symbol| data.get(symbol.as_bytes()).copied()).map_err(Error::internal)?;

    let mut add =
        |it: &mut GeneratedSection<_>| (it.name, add_section(object, it.name, std::mem::take(&mut it.bytes), 1));
    let ids: FxHashMap<_, _> = sections.iter_mut().map(&mut add).collect();
    let mut section_symbols = SectionSymbols::default();
    for GeneratedSection { name, relocations, .. } in sections {
        let relocations = relocations.into_iter().map(|it| {
            let symbol = Some(section_symbols.of(object, it.target.section(&ids)));
            Relocation { r_offset: it.offset, symbol, r_type: it.r_type, r_addend: it.addend }
        });
        let relocations = relocations.collect();
        add_relocations(object, ids[name], relocations)?;
    }
    Ok(())
}

fn add_section(object: &mut Builder, name: &'static str, bytes: Vec<u8>, alignment: u64) -> SectionId {
    let section = object.sections.add();
    section.name = name.into();
    section.sh_type = elf::SHT_PROGBITS;
    section.sh_addralign = alignment;
    section.data = SectionData::Data(bytes.into());
    section.id()
}

fn add_relocations(object: &mut Builder, target: SectionId, relocations: Vec<Relocation>) -> Result<(), Error> {
    if relocations.is_empty() {
        return Ok(());
    }
    let symbol_table = object.sections.iter().find(|section| section.sh_type == elf::SHT_SYMTAB).map(Section::id);
    let symbol_table = symbol_table.ok_or_else(|| Error::internal("the object has no symbol table"))?;
    let name = [b".rela", &*object.sections.get(target).name].concat();
    let section = object.sections.add();
    section.name = name.into();
    section.sh_type = elf::SHT_RELA;
    section.sh_flags = elf::SHF_INFO_LINK.into();
    section.sh_link_section = Some(symbol_table);
    section.sh_info_section = Some(target);
    section.sh_addralign = WORD.into();
    section.sh_entsize = size_of::<elf::Rela64<object::Endianness>>() as u64;
    section.data = SectionData::Relocation(relocations);
    Ok(())
}

fn add_interface(object: &mut Builder, program: &Program) {
    for data in program.data.iter().filter(|data| data.section == low::Section::Interface) {
        add_section(object, INTERFACE_SECTION, data.bytes.clone(), data.alignment.into());
    }
}

/// LLVM keeps them among the symbols' names, and the writer cannot.
fn add_section_names(object: &mut Builder) {
    let section = object.sections.add();
    section.name = ".shstrtab".into();
    section.sh_type = elf::SHT_STRTAB;
    section.data = SectionData::SectionString;
}

fn add_version_symbol(object: &mut Builder) -> SymbolId {
    let symbol = object.symbols.add();
    symbol.name = VERSION_SYMBOL.into();
    symbol.set_st_info(elf::STB_GLOBAL, elf::STT_NOTYPE);
    symbol.id()
}

/// Spares a search of the symbol table for each relocation.
#[derive(Default)]
struct SectionSymbols(FxHashMap<usize, SymbolId>);

impl SectionSymbols {
    fn of(&mut self, object: &mut Builder, section: SectionId) -> SymbolId {
        *self.0.entry(section.index()).or_insert_with(|| section_symbol(object, section))
    }
}

fn section_symbol(object: &mut Builder, section: SectionId) -> SymbolId {
    let known =
        object.symbols.iter().find(|symbol| symbol.st_type() == elf::STT_SECTION && symbol.section == Some(section));
    known.map(|symbol| symbol.id()).unwrap_or_else(|| {
        let symbol = object.symbols.add();
        symbol.section = Some(section);
        symbol.set_st_info(elf::STB_LOCAL, elf::STT_SECTION);
        symbol.id()
    })
}

fn contents<'a>(section: &'a Section) -> &'a [u8] {
    if let SectionData::Data(bytes) = &section.data { bytes } else { &[] }
}

fn relocations<'a>(object: &'a Builder, section: SectionId) -> impl Iterator<Item = &'a Relocation> {
    object.sections.iter().flat_map(move |other| match &other.data {
        SectionData::Relocation(relocations) if other.sh_info_section == Some(section) => relocations.as_slice(),
        _ => &[],
    })
}

/// `None` if the object does not define it.
fn target(object: &Builder, relocation: &Relocation) -> Option<Place> {
    let symbol = object.symbols.get(relocation.symbol?);
    Some((symbol.section?, symbol.st_value.wrapping_add_signed(relocation.r_addend)))
}
