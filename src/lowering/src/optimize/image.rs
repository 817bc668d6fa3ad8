//! Reads the program's constant data, so that a load from a descriptor or a constant can be replaced by what it would find.

use larva_abi::object::MAX_LENGTH;
use larva_abi::{WORD, descriptor_offset};
use rustc_hash::FxHashMap;

use crate::low::{Data, DataPointer, Linkage, Section, Symbol};

/// How the symbol of an object that was made at compile time begins.
pub(super) const STATIC_OBJECT: &str = "larva.static.";

pub(crate) struct Image<'a>(FxHashMap<&'a Symbol, &'a Data>);

impl<'a> Image<'a> {
    /// A linker may choose another object's copy of link-once data, so nothing is taken from that.
    pub(crate) fn new(data: &'a [Data]) -> Self {
        Self(data.iter().filter(|it| it.linkage != Linkage::LinkOnce).map(|it| (&it.symbol, it)).collect())
    }

    fn constant(&self, symbol: &Symbol) -> Option<&'a Data> {
        self.0.get(symbol).copied().filter(|it| it.section == Section::ReadOnly)
    }

    /// No other symbol has the address of such a one.
    pub(super) fn defines(&self, symbol: &Symbol) -> bool {
        self.0.contains_key(symbol)
    }

    pub(super) fn pointer(&self, symbol: &Symbol, offset: i64) -> Option<&'a DataPointer> {
        pointer_in(self.constant(symbol)?, offset)
    }

    pub(super) fn number(&self, symbol: &Symbol, offset: i64, bytes: u32) -> Option<u64> {
        number_in(self.constant(symbol)?, offset, bytes)
    }

    /// That of an array never changes, even if its elements do.
    pub(super) fn length(&self, symbol: &Symbol, offset: i64) -> Option<u64> {
        let data =
            self.0.get(symbol).filter(|it| it.section == Section::ReadOnly || symbol.starts_with(STATIC_OBJECT))?;
        number_in(data, offset, WORD).filter(|&length| length <= MAX_LENGTH)
    }

    /// The offsets of the handles in a descriptor's objects, if all are fields among the first 64 words.
    pub(super) fn handle_offsets(&self, descriptor: &Symbol) -> Option<Vec<u32>> {
        let field = |offset: u32, bytes| self.number(descriptor, offset.into(), bytes);
        let mask = field(descriptor_offset!(field_handle_mask), WORD)?;
        let is_complete = field(descriptor_offset!(field_handles), 4)? == mask.count_ones().into()
            && field(descriptor_offset!(element_handles), 4)? == 0;
        is_complete.then(|| (0..u64::BITS).filter(|bit| mask >> bit & 1 != 0).map(|bit| bit * WORD).collect())
    }
}

pub(super) fn pointer_in(data: &Data, offset: i64) -> Option<&DataPointer> {
    data.pointers.binary_search_by_key(&offset, |it| it.offset.into()).ok().map(|index| &data.pointers[index])
}

/// `None` if an address lies over any of these bytes.
pub(super) fn number_in(data: &Data, offset: i64, bytes: u32) -> Option<u64> {
    let start = u32::try_from(offset).ok()?;
    let end = start.checked_add(bytes).filter(|&end| u64::from(end) <= data.size)?;
    let next = data.pointers.get(data.pointers.partition_point(|it| it.offset + WORD <= start));
    let found = (start..end).rev().map(|at| data.bytes.get(at as usize).copied().unwrap_or(0));
    next.is_none_or(|it| it.offset >= end).then(|| found.fold(0, |number, byte| number << 8 | u64::from(byte)))
}
