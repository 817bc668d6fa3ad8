//! Writes compiled functions, the program's data, and the tables that describe them as one ELF object.

use cranelift_codegen::isa::TargetIsa;
use larva_abi::stack_map::FunctionMap;
use larva_abi::{GLOBAL_ROOTS_SECTION, INTERFACE_SECTION, VERSION_SYMBOL, WORD, code_table, stack_map};
use larva_elf::{CodeTable, GeneratedSection, Target, UnwindTable, dwarf};
use larva_lowering::low::{Data, Linkage, Program, Role, Section};
use object::write::{Object, Relocation, SectionId, StandardSection, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionFlags, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope, elf,
};
use rustc_hash::FxHashMap;

use crate::function::MachineCode;
use crate::{Error, debug};

type Written = Result<(), Box<dyn std::error::Error>>;

struct Writer<'a> {
    object: Object<'a>,
    symbols: FxHashMap<&'a str, SymbolId>,
    global_roots: Option<SectionId>,
}

/// `code` holds the program's functions, in order.
pub fn write<'a>(program: &'a Program, isa: &dyn TargetIsa, code: &[MachineCode<'a>]) -> Result<Vec<u8>, Error> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    object.flags = FileFlags::Elf { os_abi: larva_elf::OS_ABI, abi_version: 0, e_flags: 0 };
    let mut writer = Writer { object, symbols: FxHashMap::default(), global_roots: None };
    let bytes = writer.fill(program, isa, code).and_then(|()| Ok(writer.object.write()?));
    bytes.map_err(|error| Error::Object(error.to_string()))
}

impl<'a> Writer<'a> {
    fn fill(&mut self, program: &'a Program, isa: &dyn TargetIsa, code: &[MachineCode<'a>]) -> Written {
        self.object.add_file_symbol(program.name.as_bytes().to_vec());
        // Without this section, a linker makes the stack executable.
        self.add_section(".note.GNU-stack", 0);

        let text = self.object.section_id(StandardSection::Text);
        let mut starts = Vec::with_capacity(code.len());
        for (function, code) in program.functions.iter().zip(code) {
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
        self.describe_code(program, code, text, &starts)?;
        self.add_unwind_table(isa, code, text, &starts)?;
        self.add_dwarf(program, code, text, &starts)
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
        code: &[MachineCode],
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
                maps.push(FunctionMap { roots: code.stack_map.roots.clone(), ..code.stack_map });
            }
            let place =
                |debug::Stretch { position, .. }| (position.line, position.site, position.role == Role::Handover);
            let lines = code.stretches.chunk_by(|(_, first), (_, next)| place(*first) == place(*next));
            let lines = lines.filter(|run| run[0].0 == 0 || run.iter().any(|(_, stretch)| stretch.may_stop));
            let positions = lines.map(|run| (run[0].0, debug::frames(function, run[0].1.position)));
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

    fn add_unwind_table(
        &mut self,
        isa: &dyn TargetIsa,
        code: &[MachineCode],
        text: SectionId,
        starts: &[u64],
    ) -> Written {
        let mut table = UnwindTable::new(isa.create_systemv_cie().ok_or("the target has no unwind tables")?);
        for (code, &start) in code.iter().zip(starts) {
            table.add_function((text, start), |address| code.unwinding.to_fde(address));
        }
        self.add_generated(vec![table.encode()?], elf::SHF_ALLOC.into(), WORD.into())
    }

    fn add_dwarf(&mut self, program: &Program, code: &[MachineCode], text: SectionId, starts: &[u64]) -> Written {
        let Some(info) = &program.debug else { return Ok(()) };
        let mut described = Vec::with_capacity(code.len());
        for ((function, code), &start) in program.functions.iter().zip(code).zip(starts) {
            let stretches = debug::without_inlining(function, &code.stretches);
            let (bytes, rows) = (code.bytes.len() as u32, debug::rows(function, &stretches));
            let body = debug::body(function, &stretches, bytes, &code.slot_offsets);
            described.push(dwarf::Code { start: (text, start), bytes, rows, body });
            if let Some(name) = dwarf::alias(function) {
                let (kind, scope, section) = (SymbolKind::Text, SymbolScope::Compilation, SymbolSection::Section(text));
                self.object.add_symbol(Symbol { value: start, kind, scope, section, ..undefined(&name) });
            }
        }
        let find_data = |name: &str| {
            let symbol = self.object.symbol(*self.symbols.get(name)?);
            Some(((symbol.section.id()?, symbol.value), symbol.size))
        };
        self.add_generated(dwarf::sections(program, info, described, find_data)?, 0, 1)
    }

    fn add_generated(&mut self, sections: Vec<GeneratedSection<SectionId>>, sh_flags: u64, alignment: u64) -> Written {
        let ids: FxHashMap<_, _> = sections.iter().map(|it| (it.name, self.add_section(it.name, sh_flags))).collect();
        for GeneratedSection { name, bytes, relocations } in sections {
            self.object.set_section_data(ids[name], bytes, alignment);
            for larva_elf::Relocation { offset, r_type, target, addend } in relocations {
                let symbol = self.object.section_symbol(target.section(&ids));
                self.relocate((ids[name], offset), r_type, (symbol, addend))?;
            }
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
            Linkage::Copy => unreachable!("this tier inlines nothing, so it is given no copies"),
        };
        symbol.weak = linkage == Linkage::LinkOnce;
        symbol.kind = kind;
        symbol.section = SymbolSection::Section(place.0);
        symbol.value = place.1;
        symbol.size = size;
    }

    /// It is undefined until [`Self::define`] is called.
    fn symbol(&mut self, name: &'a str) -> SymbolId {
        *self.symbols.entry(name).or_insert_with(|| self.object.add_symbol(undefined(name)))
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

fn undefined(name: &str) -> Symbol {
    Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Unknown,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    }
}
