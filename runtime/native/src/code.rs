//! Reads the program's code tables in place. Nothing here allocates, so a signal handler may use it.

use core::ffi::CStr;
use core::ops::Range;
use core::{iter, ptr, slice};

use larva_abi::code_table::{self, Function, Header, NONE, Relative, Site};

use crate::loaded;
use crate::trace::Place;

#[derive(Clone, Copy)]
pub struct CodeTables(&'static [u8]);

/// The table of one object file.
#[derive(Clone, Copy)]
pub struct Table {
    pub stack_map: &'static [u8],
    pub functions: &'static [Function],
    ranges: &'static [code_table::Range],
    sites: &'static [Site],
    strings: &'static [u8],
}

impl CodeTables {
    /// # Safety
    /// The bytes are linked code tables, one after another.
    pub unsafe fn new(section: &'static [u8]) -> Self {
        Self(section)
    }

    /// With those that a loader has added.
    fn tables(self) -> impl Iterator<Item = Table> {
        self.pieces().flat_map(Self::own_tables)
    }

    /// The newest comes first, and these are the last.
    pub fn pieces(self) -> impl Iterator<Item = Self> {
        loaded::code_tables().map(Self).chain([self])
    }

    pub fn address(self) -> usize {
        self.0.as_ptr().addr()
    }

    pub fn own_tables(self) -> impl Iterator<Item = Table> {
        let mut rest = self.0;
        iter::from_fn(move || {
            if rest.is_empty() {
                return None;
            }
            let mut bytes = rest;
            // SAFETY: `new` was promised this layout, and a stack map where the header says.
            unsafe {
                let header = &take::<Header>(&mut bytes, 1)[0];
                rest = &rest[header.bytes as usize..];
                Some(Table {
                    stack_map: slice::from_raw_parts(resolve(&header.stack_map) as _, header.stack_map_bytes as usize),
                    functions: take(&mut bytes, header.function_count),
                    ranges: take(&mut bytes, header.range_count),
                    sites: take(&mut bytes, header.site_count),
                    strings: bytes,
                })
            }
        })
    }

    /// Where an instruction lies in the source, and then each call that it was inlined at.
    pub fn places(self, instruction: usize) -> impl Iterator<Item = Place> {
        let found = self.tables().find_map(|table| Some((table, table.site_at(instruction)?)));
        found.into_iter().flat_map(|(table, innermost)| {
            iter::successors(Some(innermost), move |site| table.site(site.caller)).map(move |site| Place {
                function: table.string(site.name),
                file: table.string(site.file),
                line: site.line,
            })
        })
    }
}

impl Table {
    fn site_at(self, instruction: usize) -> Option<&'static Site> {
        let function = self.functions.iter().find(|function| extent(function).contains(&instruction))?;
        let offset = instruction - extent(function).start;
        let ranges = &self.ranges[function.first_range as usize..][..function.range_count as usize];
        let after = ranges.partition_point(|range| range.offset as usize <= offset);
        self.site(ranges[..after].last()?.site)
    }

    fn site(self, index: u32) -> Option<&'static Site> {
        (index != NONE).then(|| &self.sites[index as usize])
    }

    fn string(self, offset: u32) -> &'static CStr {
        CStr::from_bytes_until_nul(&self.strings[offset as usize..]).unwrap_or_default()
    }
}

/// The addresses of a function's code.
pub fn extent(function: &Function) -> Range<usize> {
    let start = resolve(&function.start);
    start..start + function.bytes as usize
}

fn resolve(field: &Relative) -> usize {
    ptr::from_ref(field).addr().wrapping_add_signed(field.0 as isize)
}

/// # Safety
/// The bytes begin with this many aligned values.
unsafe fn take<T>(bytes: &mut &'static [u8], count: u32) -> &'static [T] {
    let (taken, rest) = bytes.split_at(count as usize * size_of::<T>());
    *bytes = rest;
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(taken.as_ptr().cast(), count as usize) }
}
