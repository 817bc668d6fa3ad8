//! Copies the object that LLVM wrote, without its DWARF, into one of Larva's own writing. That may have another format.

use larva_abi::target::Format;
use larva_abi::{GLOBAL_ROOTS_SECTION, stack_map};
use larva_lowering::low::{Linkage, Program};
use larva_objects::{Content, Fixup, Place, Referent, Writer, Written};
use object::{
    File, Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags, RelocationTarget, Section, SectionIndex,
    SectionKind, Symbol, SymbolKind,
};
use rustc_hash::FxHashMap;

pub struct Imported<'a> {
    pub file: File<'a>,
    /// Where each section that was copied now begins.
    starts: FxHashMap<SectionIndex, Place>,
}

/// `None` for what is left behind.
fn content(section: &Section<'_, '_>) -> Option<Content> {
    Some(match (section.name().ok()?, section.kind()) {
        (stack_map::SECTION, _) => Content::StackMap,
        (GLOBAL_ROOTS_SECTION, _) => Content::GlobalRoots,
        (".eh_frame", _) => Content::Frames,
        (".pdata", _) => Content::FunctionEntries,
        (".xdata", _) => Content::UnwindCodes,
        (name, _) if name.starts_with(".data.rel.ro") => Content::Tables,
        (_, SectionKind::Text) => Content::Code,
        (_, SectionKind::ReadOnlyData | SectionKind::ReadOnlyString) => Content::Constants,
        (_, SectionKind::Data) => Content::Variables,
        (_, SectionKind::UninitializedData) => Content::Zeros,
        _ => return None,
    })
}

/// The bytes of a relocation's field.
pub fn field(offset: u64, relocation: &Relocation) -> std::ops::Range<usize> {
    offset as usize..offset as usize + usize::from(relocation.size() / 8)
}

/// With the part that COFF keeps in the field.
pub fn addend(bytes: &[u8], offset: u64, relocation: &Relocation) -> i64 {
    let stored = match bytes[field(offset, relocation)] {
        _ if !relocation.has_implicit_addend() => 0,
        ref bytes => bytes
            .iter()
            .rev()
            .fold(bytes.last().map_or(0, |&top| i64::from(top as i8 >> 7)), |high, &low| high << 8 | i64::from(low)),
    };
    relocation.addend() + stored
}

impl<'a> Imported<'a> {
    pub fn new(bytes: &'a [u8], program: &'a Program, writer: &mut Writer<'a>) -> Written<Self> {
        let (file, mut starts) = (File::parse(bytes)?, FxHashMap::default());
        for (section, content) in file.sections().filter_map(|it| content(&it).map(|content| (it, content))) {
            let mut bytes = section.data()?.to_vec();
            let fields = section.relocations().filter(|(_, it)| it.has_implicit_addend());
            fields.for_each(|(offset, relocation)| bytes[field(offset, &relocation)].fill(0));
            let start = match content {
                Content::Zeros => writer.append_zeros(section.size(), section.align().max(1)),
                _ => writer.append(content, &bytes, section.align().max(1)),
            };
            starts.insert(section.index(), start);
        }
        let imported = Self { file, starts };
        imported.define_symbols(program, writer)?;
        imported.copy_relocations(program, writer)?;
        Ok(imported)
    }

    pub fn start(&self, section: SectionIndex) -> Option<Place> {
        self.starts.get(&section).copied()
    }

    /// `None` if it lies in nothing that was copied.
    pub fn place(&self, symbol: &Symbol<'_, '_>) -> Option<Place> {
        self.start(symbol.section_index()?).map(|(section, start)| (section, start + symbol.address()))
    }

    pub fn symbol_of(&self, relocation: &Relocation) -> Written<Symbol<'a, '_>> {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            return Err("a relocation has no symbol".into());
        };
        Ok(self.file.symbol_by_index(index)?)
    }

    /// The offset of each relocation of a section that leads into this object, and where it leads.
    pub fn targets(&self, section: &Section<'a, '_>) -> Written<Vec<(u64, Place)>> {
        let mut targets = Vec::new();
        for (offset, relocation) in section.relocations() {
            let addend = addend(section.data()?, offset, &relocation);
            let place = self.place(&self.symbol_of(&relocation)?);
            targets.extend(place.map(|(section, start)| (offset, (section, start.wrapping_add_signed(addend)))));
        }
        Ok(targets)
    }

    fn define_symbols(&self, program: &Program, writer: &mut Writer<'a>) -> Written {
        let functions = program.functions.iter().map(|it| (&*it.symbol, it.linkage));
        let linkages: FxHashMap<_, _> =
            functions.chain(program.data.iter().map(|it| (&*it.symbol, it.linkage))).collect();
        for symbol in self.file.symbols().filter(|it| matches!(it.kind(), SymbolKind::Text | SymbolKind::Data)) {
            let (name, Some(place)) = (symbol.name()?, self.place(&symbol)) else { continue };
            let linkage = if symbol.is_local() { Some(Linkage::Internal) } else { linkages.get(name).copied() };
            let linkage = linkage.ok_or_else(|| format!("LLVM has made up the symbol `{name}`"))?;
            if !(symbol.is_local() && name.starts_with(".L")) {
                writer.define(name, linkage, symbol.kind(), place, symbol.size());
            }
        }
        Ok(())
    }

    fn copy_relocations(&self, program: &Program, writer: &mut Writer<'a>) -> Written {
        let target = program.platform.target;
        for section in self.file.sections() {
            let Some((home, start)) = self.start(section.index()) else { continue };
            for (offset, relocation) in section.relocations() {
                let (symbol, addend) = (self.symbol_of(&relocation)?, addend(section.data()?, offset, &relocation));
                let referent = match self.place(&symbol).filter(|_| symbol.is_local()) {
                    Some((section, start)) => (Referent::Section(section), start as i64 + addend),
                    None => (Referent::Symbol(writer.symbol(symbol.name()?)), addend),
                };
                let fixup = match relocation.flags() {
                    RelocationFlags::Elf { r_type } if target.format == Format::MachO => {
                        let fixup = Fixup::of_elf(target.processor, r_type, section.kind() == SectionKind::Text);
                        fixup.ok_or_else(|| format!("Mach-O has no relocation like ELF's {r_type}"))?
                    }
                    flags => Fixup::Same(flags),
                };
                writer.relocate((home, start + offset), fixup, referent)?;
            }
        }
        Ok(())
    }
}
