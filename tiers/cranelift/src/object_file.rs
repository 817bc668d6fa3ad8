//! Writes compiled functions, the program's data, the stack map and the code table as one ELF object.

use larva_abi::{GLOBAL_ROOTS_SECTION, INTERFACE_SECTION, VERSION_SYMBOL, WORD, code_table, stack_map};
use larva_elf::{CodeTable, Frame, Target};
use larva_lowering::low::{Data, Linkage, Program, Section};
use object::write::{Object, Relocation, SectionId, StandardSection, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionFlags, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope, elf,
};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::function::MachineCode;

struct Writer<'a> {
    object: Object<'a>,
    symbols: FxHashMap<&'a str, SymbolId>,
    global_roots: Option<SectionId>,
}

/// `code` holds the program's functions, in order.
pub fn write<'a>(program: &'a Program, code: Vec<MachineCode<'a>>) -> Result<Vec<u8>, Error> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    object.flags = FileFlags::Elf { os_abi: larva_elf::OS_ABI, abi_version: 0, e_flags: 0 };
    let mut writer = Writer { object, symbols: FxHashMap::default(), global_roots: None };
    writer.fill(program, code).and_then(|()| writer.object.write()).map_err(|error| Error::Object(error.to_string()))
}

impl<'a> Writer<'a> {
    fn fill(&mut self, program: &'a Program, code: Vec<MachineCode<'a>>) -> object::write::Result<()> {
        self.object.add_file_symbol(program.name.as_bytes().to_vec());
        // Without this section, a linker makes the stack executable.
        self.add_section(".note.GNU-stack", 0);

        let text = self.object.section_id(StandardSection::Text);
        let mut starts = Vec::with_capacity(code.len());
        for (function, code) in program.functions.iter().zip(&code) {
            let start = self.object.append_section_data(text, &code.bytes, code.alignment.into());
            self.define(&function.symbol, function.linkage, SymbolKind::Text, (text, start), code.bytes.len() as u64);
            starts.push(start);
        }
        let places: Vec<_> = program.data.iter().map(|data| self.add_data(data)).collect();

        for (data, (section, start)) in program.data.iter().zip(places) {
            for pointer in &data.pointers {
                let target = (self.symbol(&pointer.target), pointer.addend.into());
                self.relocate((section, start + u64::from(pointer.offset)), elf::R_X86_64_64, target)?;
            }
        }
        for (code, start) in code.iter().zip(&starts) {
            for reference in &code.references {
                let symbol = self.symbol(reference.symbol);
                let is_data = self.object.symbol(symbol).kind == SymbolKind::Data;
                let kind = if is_data { elf::R_X86_64_PC32 } else { elf::R_X86_64_PLT32 };
                self.relocate((text, start + u64::from(reference.offset)), kind, (symbol, reference.addend))?;
            }
        }
        self.describe_code(program, code, text, &starts)
    }

    fn add_data(&mut self, data: &'a Data) -> (SectionId, u64) {
        let size = larva_elf::data_bytes(data);
        let is_zero = data.pointers.is_empty() && data.bytes.iter().all(|&byte| byte == 0);
        let section = match data.section {
            Section::ReadOnly if data.pointers.is_empty() => self.object.section_id(StandardSection::ReadOnlyData),
            Section::ReadOnly => self.object.section_id(StandardSection::ReadOnlyDataWithRel),
            Section::Writable if is_zero => self.object.section_id(StandardSection::UninitializedData),
            Section::Writable => self.object.section_id(StandardSection::Data),
            Section::Interface => self.add_section(INTERFACE_SECTION, 0),
            Section::GlobalRoots => self.global_roots(),
        };
        let start = if self.object.section(section).is_bss() {
            self.object.append_section_bss(section, size, data.alignment.into())
        } else {
            let mut bytes = data.bytes.clone();
            bytes.resize(size as usize, 0);
            self.object.append_section_data(section, &bytes, data.alignment.into())
        };
        if data.section != Section::Interface {
            self.define(&data.symbol, data.linkage, SymbolKind::Data, (section, start), size);
        }
        (section, start)
    }

    fn global_roots(&mut self) -> SectionId {
        let flags = elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_GNU_RETAIN;
        let section = self.global_roots.unwrap_or_else(|| self.add_section(GLOBAL_ROOTS_SECTION, flags.into()));
        *self.global_roots.insert(section)
    }

    /// Adds the stack map and the code table.
    fn describe_code(
        &mut self,
        program: &Program,
        code: Vec<MachineCode>,
        text: SectionId,
        starts: &[u64],
    ) -> object::write::Result<()> {
        let map_section = self.add_section(stack_map::SECTION, larva_elf::STACK_MAP_FLAGS);
        let text_symbol = self.object.section_symbol(text);
        let mut table = CodeTable::new(program.roots);
        let mut maps = Vec::new();
        for ((function, code), &start) in program.functions.iter().zip(code).zip(starts) {
            let map_index = (!code.stack_map.roots.is_empty()).then_some(maps.len());
            if let Some(index) = map_index {
                let address = (map_section, stack_map::address_position(index) as u64);
                self.relocate(address, elf::R_X86_64_64, (text_symbol, start as i64))?;
                maps.push(code.stack_map);
            }
            let frame = |line| function.origin.as_ref().map(|origin| Frame { origin, line });
            let positions = code.lines.iter().map(|&(offset, line)| (offset, frame(line)));
            table.add_function((text, start), code.bytes.len() as u32, map_index, positions);
        }
        let map = stack_map::encode(&maps);
        let table = table.encode(Some((map_section, map.len())));
        self.object.set_section_data(map_section, map, WORD.into());

        let table_section = self.add_section(code_table::SECTION, larva_elf::CODE_TABLE_FLAGS);
        self.object.set_section_data(table_section, table.bytes, larva_elf::CODE_TABLE_ALIGNMENT);
        for (offset, target) in table.relocations {
            let target = match target {
                Target::Version => (self.symbol(VERSION_SYMBOL), 0),
                Target::Section(section, offset) => (self.object.section_symbol(section), offset as i64),
            };
            self.relocate((table_section, offset), elf::R_X86_64_PC32, target)?;
        }
        Ok(())
    }

    fn add_section(&mut self, name: &str, sh_flags: u64) -> SectionId {
        let section = self.object.add_section(Vec::new(), name.into(), SectionKind::Elf(elf::SHT_PROGBITS));
        self.object.section_mut(section).flags = SectionFlags::Elf { sh_flags };
        section
    }

    fn define(&mut self, name: &'a str, linkage: Linkage, kind: SymbolKind, place: (SectionId, u64), size: u64) {
        let id = self.symbol(name);
        let symbol = self.object.symbol_mut(id);
        symbol.scope = match linkage {
            Linkage::Internal => SymbolScope::Compilation,
            Linkage::Export | Linkage::LinkOnce => SymbolScope::Linkage,
            Linkage::Public => SymbolScope::Dynamic,
        };
        symbol.weak = linkage == Linkage::LinkOnce;
        symbol.kind = kind;
        symbol.section = SymbolSection::Section(place.0);
        symbol.value = place.1;
        symbol.size = size;
    }

    /// It is undefined until [`Self::define`] is called.
    fn symbol(&mut self, name: &'a str) -> SymbolId {
        *self.symbols.entry(name).or_insert_with(|| {
            self.object.add_symbol(Symbol {
                name: name.into(),
                value: 0,
                size: 0,
                kind: SymbolKind::Unknown,
                scope: SymbolScope::Dynamic,
                weak: false,
                section: SymbolSection::Undefined,
                flags: SymbolFlags::None,
            })
        })
    }

    fn relocate(
        &mut self,
        (section, offset): (SectionId, u64),
        r_type: u32,
        (symbol, addend): (SymbolId, i64),
    ) -> object::write::Result<()> {
        self.object
            .add_relocation(section, Relocation { offset, symbol, addend, flags: RelocationFlags::Elf { r_type } })
    }
}
