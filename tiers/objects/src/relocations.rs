//! What each kind of reference is called in each format.

use larva_abi::target::{Format, Processor, Target};
use object::{RelocationFlags, elf, macho, pe};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixup {
    /// 64 bits.
    Address,
    /// The next three have 32 bits. This is an offset into another section of DWARF.
    SectionOffset,
    /// From the start of an executable for Windows.
    ImageOffset,
    /// From the field, in data.
    Relative,
    Call,
    /// On x86-64, from a field of an instruction: to the symbol, or to a word that holds its address.
    Near,
    NearWord,
    /// On AArch64, the two halves of each of those.
    Page,
    InPage,
    PageOfWord,
    InPageOfWord,
    /// As an object of the same format had it.
    Same(RelocationFlags),
}

impl Fixup {
    /// What a relocation of LLVM's ELF does.
    pub fn of_elf(processor: Processor, r_type: u32, is_in_code: bool) -> Option<Self> {
        Some(match (processor, r_type) {
            (Processor::X64, elf::R_X86_64_64) | (Processor::Arm64, elf::R_AARCH64_ABS64) => Self::Address,
            (Processor::X64, elf::R_X86_64_PC32) if is_in_code => Self::Near,
            (Processor::X64, elf::R_X86_64_PC32) | (Processor::Arm64, elf::R_AARCH64_PREL32) => Self::Relative,
            (Processor::X64, elf::R_X86_64_PLT32)
            | (Processor::Arm64, elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26) => Self::Call,
            (Processor::X64, elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX) => {
                Self::NearWord
            }
            (Processor::Arm64, elf::R_AARCH64_ADR_PREL_PG_HI21) => Self::Page,
            // A linker of Mach-O reads the size of the access from the instruction.
            (
                Processor::Arm64,
                elf::R_AARCH64_ADD_ABS_LO12_NC
                | elf::R_AARCH64_LDST8_ABS_LO12_NC
                | elf::R_AARCH64_LDST16_ABS_LO12_NC
                | elf::R_AARCH64_LDST32_ABS_LO12_NC
                | elf::R_AARCH64_LDST64_ABS_LO12_NC
                | elf::R_AARCH64_LDST128_ABS_LO12_NC,
            ) => Self::InPage,
            (Processor::Arm64, elf::R_AARCH64_ADR_GOT_PAGE) => Self::PageOfWord,
            (Processor::Arm64, elf::R_AARCH64_LD64_GOT_LO12_NC) => Self::InPageOfWord,
            _ => return None,
        })
    }

    /// `None` if the target has no such thing. In Mach-O, `Relative` also needs a symbol to subtract.
    pub(crate) fn flags(self, target: Target) -> Option<RelocationFlags> {
        let elf = |r_type| Some(RelocationFlags::Elf { r_type });
        let coff = |typ| Some(RelocationFlags::Coff { typ });
        let mach_o = |r_type, r_pcrel| {
            Some(RelocationFlags::MachO { r_type, r_pcrel, r_length: if self == Self::Address { 3 } else { 2 } })
        };
        match (target.format, target.processor, self) {
            (.., Self::Same(flags)) => Some(flags),
            (Format::Elf, Processor::X64, Self::Address) => elf(elf::R_X86_64_64),
            (Format::Elf, Processor::X64, Self::SectionOffset) => elf(elf::R_X86_64_32),
            (Format::Elf, Processor::X64, Self::Relative | Self::Near) => elf(elf::R_X86_64_PC32),
            (Format::Elf, Processor::X64, Self::Call) => elf(elf::R_X86_64_PLT32),
            (Format::Elf, Processor::Arm64, Self::Address) => elf(elf::R_AARCH64_ABS64),
            (Format::Elf, Processor::Arm64, Self::SectionOffset) => elf(elf::R_AARCH64_ABS32),
            (Format::Elf, Processor::Arm64, Self::Relative) => elf(elf::R_AARCH64_PREL32),
            (Format::Elf, Processor::Arm64, Self::Call) => elf(elf::R_AARCH64_CALL26),
            (Format::Elf, Processor::Arm64, Self::Page) => elf(elf::R_AARCH64_ADR_PREL_PG_HI21),
            (Format::Elf, Processor::Arm64, Self::InPage) => elf(elf::R_AARCH64_ADD_ABS_LO12_NC),
            (Format::Coff, Processor::X64, Self::Address) => coff(pe::IMAGE_REL_AMD64_ADDR64),
            (Format::Coff, Processor::X64, Self::SectionOffset) => coff(pe::IMAGE_REL_AMD64_SECREL),
            (Format::Coff, Processor::X64, Self::ImageOffset) => coff(pe::IMAGE_REL_AMD64_ADDR32NB),
            (Format::Coff, Processor::X64, Self::Relative | Self::Near | Self::Call) => coff(pe::IMAGE_REL_AMD64_REL32),
            (Format::MachO, Processor::X64, Self::Address | Self::Relative) => {
                mach_o(macho::X86_64_RELOC_UNSIGNED, false)
            }
            (Format::MachO, Processor::X64, Self::Call) => mach_o(macho::X86_64_RELOC_BRANCH, true),
            (Format::MachO, Processor::X64, Self::Near) => mach_o(macho::X86_64_RELOC_SIGNED, true),
            (Format::MachO, Processor::X64, Self::NearWord) => mach_o(macho::X86_64_RELOC_GOT, true),
            (Format::MachO, Processor::Arm64, Self::Address | Self::Relative) => {
                mach_o(macho::ARM64_RELOC_UNSIGNED, false)
            }
            (Format::MachO, Processor::Arm64, Self::Call) => mach_o(macho::ARM64_RELOC_BRANCH26, true),
            (Format::MachO, Processor::Arm64, Self::Page) => mach_o(macho::ARM64_RELOC_PAGE21, true),
            (Format::MachO, Processor::Arm64, Self::InPage) => mach_o(macho::ARM64_RELOC_PAGEOFF12, false),
            (Format::MachO, Processor::Arm64, Self::PageOfWord) => mach_o(macho::ARM64_RELOC_GOT_LOAD_PAGE21, true),
            (Format::MachO, Processor::Arm64, Self::InPageOfWord) => {
                mach_o(macho::ARM64_RELOC_GOT_LOAD_PAGEOFF12, false)
            }
            _ => None,
        }
    }
}
