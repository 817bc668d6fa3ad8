//! Sections that gimli writes, with their relocations.

use gimli::write::{self, Address, EndianVec, RelocateWriter, RelocationTarget};
use gimli::{LittleEndian, SectionId};

use crate::Fixup;

/// `S` is how the tier names a section of its object.
pub struct GeneratedSection<S> {
    pub name: &'static str,
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation<S>>,
}

pub struct Relocation<S> {
    pub offset: u64,
    pub fixup: Fixup,
    pub target: Referent<S>,
    pub addend: i64,
}

/// A section, never a symbol, which the linker could bind to another object's copy.
pub enum Referent<S> {
    Existing(S),
    Generated(&'static str),
}

/// Numbers the tier's sections, which gimli takes for symbols.
pub(crate) struct Places<S>(Vec<S>);

impl<S: Copy + PartialEq> Places<S> {
    pub(crate) fn new() -> Self {
        Self(Vec::new())
    }

    pub(crate) fn address(&mut self, (section, offset): (S, u64)) -> Address {
        let symbol = self.0.iter().position(|&known| known == section).unwrap_or_else(|| {
            self.0.push(section);
            self.0.len() - 1
        });
        Address::Symbol { symbol, addend: offset as i64 }
    }

    pub(crate) fn finish(&self, id: SectionId, output: &mut Output) -> GeneratedSection<S> {
        let relocations = output.relocations.iter().map(|relocation| Relocation {
            offset: relocation.offset as u64,
            fixup: match (relocation.eh_pe, relocation.size) {
                (Some(_), _) => Fixup::Relative,
                (None, 4) => Fixup::SectionOffset,
                (None, _) => Fixup::Address,
            },
            target: match relocation.target {
                RelocationTarget::Symbol(number) => Referent::Existing(self.0[number]),
                RelocationTarget::Section(section) => Referent::Generated(section.name()),
            },
            addend: relocation.addend,
        });
        GeneratedSection { name: id.name(), relocations: relocations.collect(), bytes: output.bytes.take() }
    }
}

#[derive(Clone)]
pub(crate) struct Output {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl Output {
    pub(crate) fn new() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Output {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}
