//! `.eh_frame`, for debuggers, profilers and C's `backtrace`. Larva's own exceptions and traces do not use it.

use gimli::write::{self, Address, CieId, CommonInformationEntry, EhFrame, FrameDescriptionEntry, FrameTable};
use gimli::{DW_EH_PE_pcrel, DW_EH_PE_sdata4, SectionId};

use crate::generated::{GeneratedSection, Output, Places};

pub struct UnwindTable<S> {
    table: FrameTable,
    common: CieId,
    places: Places<S>,
}

impl<S: Copy + PartialEq> UnwindTable<S> {
    pub fn new(mut common: CommonInformationEntry) -> Self {
        // The section is read-only, so it can hold no absolute address.
        common.fde_address_encoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
        let mut table = FrameTable::default();
        Self { common: table.add_cie(common), table, places: Places::new() }
    }

    pub fn add_function(&mut self, start: (S, u64), entry: impl FnOnce(Address) -> FrameDescriptionEntry) {
        self.table.add_fde(self.common, entry(self.places.address(start)));
    }

    pub(crate) fn encode(self) -> write::Result<GeneratedSection<S>> {
        let mut section = EhFrame(Output::new());
        self.table.write_eh_frame(&mut section)?;
        Ok(self.places.finish(SectionId::EhFrame, &mut section.0))
    }
}
