//! The name and the flags of each kind of section, in each format.

use larva_abi::target::Format;
use larva_abi::{GLOBAL_ROOTS_SECTION, INTERFACE_SECTION, code_table, stack_map};
use object::write::{Object, SectionId, StandardSection};
use object::{SectionFlags, SectionKind, elf, macho};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Code,
    Constants,
    /// Constants with addresses in them.
    Tables,
    Variables,
    Zeros,
    /// These two are kept although nothing refers to them. The runtime's `platform/image.rs` knows their names too.
    CodeTable,
    GlobalRoots,
    /// It holds absolute addresses, which the loader writes. The code table keeps it from being discarded.
    StackMap,
    Interface,
    /// `.eh_frame`.
    Frames,
    /// What Windows has in its place: `.pdata`, and the `.xdata` that this points into.
    FunctionEntries,
    UnwindCodes,
    /// For a linker of COFF.
    Directives,
    Dwarf(&'static str),
}

impl Content {
    /// Its name in an object of this format, unless that is a standard one.
    pub fn name(self, format: Format) -> String {
        let [in_elf, in_coff, in_mach_o] = match self {
            Self::CodeTable => [code_table::SECTION, ".lvcode$m", "__larva_code"],
            Self::GlobalRoots => [GLOBAL_ROOTS_SECTION, ".lvroots$m", "__larva_roots"],
            Self::StackMap => [stack_map::SECTION, stack_map::SECTION, "__llvm_stackmaps"],
            Self::Interface => [INTERFACE_SECTION, INTERFACE_SECTION, "__larva_iface"],
            Self::Frames => [".eh_frame", ".eh_frame", "__eh_frame"],
            Self::FunctionEntries => [".pdata"; 3],
            Self::UnwindCodes => [".xdata"; 3],
            Self::Directives => [".drectve"; 3],
            Self::Dwarf(name) if format == Format::MachO => return name.replace('.', "__"),
            Self::Dwarf(name) => [name; 3],
            Self::Code | Self::Constants | Self::Tables | Self::Variables | Self::Zeros => [""; 3],
        };
        match format {
            Format::Coff => in_coff,
            Format::MachO => in_mach_o,
            Format::Elf | Format::Wasm => in_elf,
        }
        .into()
    }

    pub(crate) fn add_to(self, object: &mut Object, format: Format) -> SectionId {
        let (segment, kind) = match self {
            Self::Code => return object.section_id(StandardSection::Text),
            Self::Constants => return object.section_id(StandardSection::ReadOnlyData),
            Self::Tables => return object.section_id(StandardSection::ReadOnlyDataWithRel),
            Self::Variables => return object.section_id(StandardSection::Data),
            Self::Zeros => return object.section_id(StandardSection::UninitializedData),
            Self::Frames if format == Format::MachO => return object.section_id(StandardSection::EhFrame),
            Self::CodeTable | Self::Frames | Self::FunctionEntries | Self::UnwindCodes => {
                ("__TEXT", SectionKind::ReadOnlyData)
            }
            Self::GlobalRoots => ("__DATA", SectionKind::Data),
            Self::StackMap => ("__LLVM_STACKMAPS", SectionKind::Data),
            Self::Interface | Self::Directives if format == Format::Coff => ("", SectionKind::Linker),
            Self::Interface | Self::Directives | Self::Dwarf(_) => ("__DWARF", SectionKind::Debug),
        };
        let segment = if format == Format::MachO { segment } else { "" };
        let section = object.add_section(segment.into(), self.name(format).into(), kind);
        match object.section_flags_mut(section) {
            _ if !matches!(self, Self::CodeTable | Self::GlobalRoots) => {}
            SectionFlags::Elf { sh_flags } => *sh_flags |= u64::from(elf::SHF_GNU_RETAIN),
            SectionFlags::MachO { flags } => *flags |= macho::S_ATTR_NO_DEAD_STRIP,
            // A linker of COFF discards only what asks for that.
            _ => {}
        }
        section
    }
}
