//! An object file in its target's format, and the tables that both tiers add to one.

use larva_abi::VERSION_SYMBOL;
use larva_abi::target::{Format, Processor};
use larva_lowering::low::{self, Linkage, Program, Target};
use object::write::{MachOBuildVersion, Mangling, Object, Relocation, SectionId, Symbol, SymbolId, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, FileFlags, SymbolFlags, SymbolKind, SymbolScope, elf, macho};
use rustc_hash::FxHashMap;

use crate::generated::{self, GeneratedSection};
use crate::{CodeTable, Content, Fixup, UnwindTable, code_table, dwarf};

pub type Written<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A section and an offset into it.
pub type Place = (SectionId, u64);

/// 11.0, the first that runs on both processors.
const MACOS_VERSION: u32 = 11 << 16;

#[derive(Clone, Copy)]
pub enum Referent {
    Symbol(SymbolId),
    /// Unlike a symbol, the linker cannot bind it to another object's copy.
    Section(SectionId),
}

pub struct Writer<'a> {
    object: Object<'a>,
    program: &'a Program,
    target: Target,
    sections: FxHashMap<Content, SectionId>,
    symbols: FxHashMap<&'a str, SymbolId>,
    /// Mach-O refers to every place by a symbol.
    labels: FxHashMap<Place, SymbolId>,
}

impl<'a> Writer<'a> {
    pub fn new(program: &'a Program) -> Self {
        let target = program.platform.target;
        let architecture =
            if target.processor == Processor::Arm64 { Architecture::Aarch64 } else { Architecture::X86_64 };
        let format = match target.format {
            Format::Coff => BinaryFormat::Coff,
            Format::MachO => BinaryFormat::MachO,
            Format::Elf | Format::Wasm => BinaryFormat::Elf,
        };
        let mut object = Object::new(format, architecture, Endianness::Little);
        object.set_mangling(Mangling::None);
        object.add_file_symbol(program.name.as_bytes().to_vec());
        if format == BinaryFormat::Elf {
            // GNU ld honours `SHF_GNU_RETAIN` only in an object that says it uses GNU's extensions.
            object.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_GNU, abi_version: 0, e_flags: 0 };
            // Without this section, a linker makes the stack executable.
            object.add_section(Vec::new(), ".note.GNU-stack".into(), object::SectionKind::Other);
        }
        let mut version = MachOBuildVersion::default();
        (version.platform, version.minos, version.sdk) = (macho::PLATFORM_MACOS, MACOS_VERSION, MACOS_VERSION);
        object.set_macho_build_version(version);
        let (sections, symbols, labels) = Default::default();
        Self { object, program, target, sections, symbols, labels }
    }

    pub fn section(&mut self, content: Content) -> SectionId {
        *self.sections.entry(content).or_insert_with(|| {
            let section = content.add_to(&mut self.object, self.target.format);
            // Addresses count from a label at the start, which lld would move along with a weak symbol in the same place.
            match (self.target.format, content) {
                (Format::MachO, Content::Zeros) => _ = self.object.append_section_bss(section, 1, 1),
                (Format::MachO, Content::Constants | Content::Tables | Content::Variables) => {
                    self.object.append_section_data(section, &[0], 1);
                }
                _ => {}
            }
            section
        })
    }

    pub fn append(&mut self, content: Content, bytes: &[u8], alignment: u64) -> Place {
        let section = self.section(content);
        (section, self.object.append_section_data(section, bytes, alignment))
    }

    pub fn append_zeros(&mut self, bytes: u64, alignment: u64) -> Place {
        let section = self.section(Content::Zeros);
        (section, self.object.append_section_bss(section, bytes, alignment))
    }

    /// It is undefined until [`Self::define`] is called.
    pub fn symbol(&mut self, name: &'a str) -> SymbolId {
        let prefix = if self.target.format == Format::MachO { "_" } else { "" };
        *self.symbols.entry(name).or_insert_with(|| self.object.add_symbol(undefined([prefix, name].concat())))
    }

    pub fn is_data(&self, symbol: SymbolId) -> bool {
        self.object.symbol(symbol).kind == SymbolKind::Data
    }

    pub fn define(&mut self, name: &'a str, linkage: Linkage, kind: SymbolKind, place: Place, size: u64) {
        let id = self.symbol(name);
        let symbol = self.object.symbol_mut(id);
        symbol.scope = match linkage {
            Linkage::Internal => SymbolScope::Compilation,
            Linkage::Export | Linkage::LinkOnce => SymbolScope::Linkage,
            Linkage::Public => SymbolScope::Dynamic,
            Linkage::Copy => unreachable!("no object defines a copy"),
        };
        (symbol.weak, symbol.kind) = (linkage == Linkage::LinkOnce, kind);
        (symbol.section, symbol.value, symbol.size) = (SymbolSection::Section(place.0), place.1, size);
        if self.target.format == Format::MachO && !symbol.weak {
            self.labels.insert(place, id);
        }
    }

    fn add_local(&mut self, name: String, kind: SymbolKind, (section, value): Place) -> SymbolId {
        let (scope, section) = (SymbolScope::Compilation, SymbolSection::Section(section));
        self.object.add_symbol(Symbol { value, kind, scope, section, ..undefined(name) })
    }

    fn label(&mut self, place: Place) -> SymbolId {
        self.labels.get(&place).copied().unwrap_or_else(|| {
            // The linker drops a name that begins so.
            let label = self.add_local(format!("ltmp{}", self.labels.len()), SymbolKind::Data, place);
            self.labels.insert(place, label);
            label
        })
    }

    /// The field is zero, and the addend counts as ELF's does.
    pub fn relocate(&mut self, (section, offset): Place, fixup: Fixup, (referent, addend): (Referent, i64)) -> Written {
        let is_mach_o = self.target.format == Format::MachO;
        if is_mach_o && fixup == Fixup::SectionOffset {
            // Its DWARF is never linked.
            self.object.section_mut(section).data_mut()[offset as usize..][..4]
                .copy_from_slice(&(addend as u32).to_le_bytes());
            return Ok(());
        }
        let (symbol, mut addend) = match referent {
            Referent::Symbol(symbol) => (symbol, addend),
            Referent::Section(home) if !is_mach_o => (self.object.section_symbol(home), addend),
            // An entry of `.eh_frame` must name its function, and AArch64's addends have few bits.
            Referent::Section(home)
                if matches!(fixup, Fixup::Page | Fixup::InPage) || self.labels.contains_key(&(home, addend as u64)) =>
            {
                (self.label((home, addend as u64)), 0)
            }
            Referent::Section(home) => (self.label((home, 0)), addend),
        };
        let subtracted = (is_mach_o && fixup == Fixup::Relative).then(|| self.label((section, 0)));
        addend -= subtracted.map_or(0, |_| offset as i64);
        let flags =
            fixup.flags(self.target).ok_or_else(|| format!("{} has no relocation {fixup:?}", self.target.name))?;
        Ok(self.object.add_relocation_with_subtractor(
            section,
            Relocation { offset, symbol, addend, flags },
            subtracted,
        )?)
    }

    /// `stack_map` is its section and its size.
    pub fn add_code_table(
        &mut self,
        table: CodeTable<'_, SectionId>,
        stack_map: Option<(SectionId, usize)>,
    ) -> Written {
        let table = table.encode(stack_map);
        let alignment = align_of::<larva_abi::code_table::Header>() as u64;
        let (section, _) = self.append(Content::CodeTable, &table.bytes, alignment);
        for (offset, target) in table.relocations {
            let target = match target {
                code_table::Target::Version => (Referent::Symbol(self.symbol(VERSION_SYMBOL)), 0),
                code_table::Target::Section(section, offset) => (Referent::Section(section), offset as i64),
            };
            self.relocate((section, offset), Fixup::Relative, target)?;
        }
        Ok(())
    }

    pub fn add_unwind_table(&mut self, table: UnwindTable<SectionId>) -> Written {
        self.add_generated(vec![table.encode()?], |_| Content::Frames, larva_abi::WORD.into())
    }

    /// Without effect unless the program is to carry debug information.
    pub fn add_dwarf(&mut self, code: impl FnOnce() -> Written<Vec<dwarf::Code<'a, SectionId>>>) -> Written {
        let Some(info) = &self.program.debug else { return Ok(()) };
        let code = code()?;
        for dwarf::Code { start, body, .. } in
            code.iter().filter(|_| self.program.platform.target.format != Format::MachO)
        {
            dwarf::alias(body.function).map(|name| self.add_local(name, SymbolKind::Text, *start));
        }
        let find_data = |name: &str| {
            let symbol = self.object.symbol(*self.symbols.get(name)?);
            Some(((symbol.section.id()?, symbol.value), symbol.size))
        };
        let sections = dwarf::sections(self.program, info, code, find_data)?;
        self.add_generated(sections, Content::Dwarf, 1)
    }

    fn add_generated(
        &mut self,
        sections: Vec<GeneratedSection<SectionId>>,
        content: fn(&'static str) -> Content,
        alignment: u64,
    ) -> Written {
        for GeneratedSection { name, bytes, relocations } in sections {
            let section = self.section(content(name));
            self.object.set_section_data(section, bytes, alignment);
            for generated::Relocation { offset, fixup, target, addend } in relocations {
                let home = match target {
                    generated::Referent::Existing(home) => home,
                    generated::Referent::Generated(name) => self.section(content(name)),
                };
                self.relocate((section, offset), fixup, (Referent::Section(home), addend))?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Written<Vec<u8>> {
        let program = self.program;
        for data in program.data.iter().filter(|data| data.section == low::Section::Interface) {
            self.append(Content::Interface, &data.bytes, data.alignment.into());
        }
        if self.target.format == Format::Coff {
            let public = program.functions.iter().filter(|function| function.linkage == Linkage::Public);
            let exports = public.map(|function| function.symbol.to_string()).collect();
            let directives = Directives { unwinds: Some(program.platform.unwinds), exports };
            self.append(Content::Directives, directives.to_string().as_bytes(), 1);
        }
        Ok(self.object.write()?)
    }
}

fn undefined(name: String) -> Symbol {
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

/// What a COFF object tells its linker.
pub struct Directives {
    /// Every linker refuses objects that differ in this.
    pub unwinds: Option<bool>,
    pub exports: Vec<String>,
}

impl Directives {
    const EXCEPTIONS: [&str; 2] = [" /FAILIFMISMATCH:larva_exceptions=flag", " /FAILIFMISMATCH:larva_exceptions=seh"];
    const EXPORT: &str = " /EXPORT:\"";

    pub fn read(text: &str) -> Self {
        let exports =
            text.split(Self::EXPORT).skip(1).filter_map(|rest| Some(rest.split_once('"')?.0.into())).collect();
        Self { unwinds: Self::EXCEPTIONS.iter().position(|&it| text.starts_with(it)).map(|it| it == 1), exports }
    }
}

impl std::fmt::Display for Directives {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.unwinds.into_iter().try_for_each(|unwinds| f.write_str(Self::EXCEPTIONS[usize::from(unwinds)]))?;
        self.exports.iter().try_for_each(|name| write!(f, "{}{name}\"", Self::EXPORT))
    }
}
