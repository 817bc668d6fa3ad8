//! Builds an object's [code table](larva_abi::code_table). Equal sites and equal strings are stored once.

use std::mem::offset_of;

use larva_abi::code_table::{Function, Header, NONE, Range, Relative, Site};
use larva_lowering::low::{Origin, Roots};
use rustc_hash::FxHashMap;

/// One line of a trace.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub origin: &'a Origin,
    pub line: u32,
}

/// What a field of the table refers to. `S` is how the tier names a section of its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target<S> {
    /// [`larva_abi::VERSION_SYMBOL`].
    Version,
    /// A place in a section, never a symbol, which the linker could bind to another object's copy of a function.
    Section(S, u64),
}

pub struct EncodedTable<S> {
    pub bytes: Vec<u8>,
    /// Where a relative relocation belongs, and its target.
    pub relocations: Vec<(u64, Target<S>)>,
}

pub struct CodeTable<'a, S> {
    roots: Roots,
    functions: Vec<(Target<S>, Function)>,
    ranges: Vec<Range>,
    sites: Vec<Site>,
    site_numbers: FxHashMap<Site, u32>,
    strings: Vec<u8>,
    string_offsets: FxHashMap<&'a str, u32>,
}

impl<'a, S: Copy> CodeTable<'a, S> {
    pub fn new(roots: Roots) -> Self {
        Self {
            roots,
            functions: Vec::new(),
            ranges: Vec::new(),
            sites: Vec::new(),
            site_numbers: FxHashMap::default(),
            strings: Vec::new(),
            string_offsets: FxHashMap::default(),
        }
    }

    /// `positions` holds ascending offsets into the function, each with the frames that the code from there on stands
    /// for, outermost first. The first entry also covers any code before it.
    pub fn add_function(
        &mut self,
        (section, offset): (S, u64),
        bytes: u32,
        stack_map_index: Option<usize>,
        positions: impl IntoIterator<Item = (u32, impl IntoIterator<Item = Frame<'a>>)>,
    ) {
        let first_range = self.ranges.len();
        for (offset, frames) in positions {
            let site = frames.into_iter().fold(NONE, |caller, frame| self.site(frame, caller));
            match &mut self.ranges[first_range..] {
                [] => self.ranges.push(Range { offset: 0, site }),
                [.., last] if last.site == site => {}
                [.., last] if last.offset == offset => last.site = site,
                _ => self.ranges.push(Range { offset, site }),
            }
        }
        if self.ranges[first_range..].iter().all(|range| range.site == NONE) {
            self.ranges.truncate(first_range);
        }
        let function = Function {
            start: Relative::default(),
            bytes,
            is_precise: (self.roots == Roots::Precise).into(),
            stack_map_index: stack_map_index.map_or(NONE, |index| index as u32),
            first_range: first_range as u32,
            range_count: (self.ranges.len() - first_range) as u32,
        };
        self.functions.push((Target::Section(section, offset), function));
    }

    /// `stack_map` is the section that holds the object's stack map, and its size.
    pub fn encode(mut self, stack_map: Option<(S, usize)>) -> EncodedTable<S> {
        self.strings.resize(self.strings.len().next_multiple_of(align_of::<Header>()), 0);
        let size = size_of::<Header>()
            + self.functions.len() * size_of::<Function>()
            + self.ranges.len() * size_of::<Range>()
            + self.sites.len() * size_of::<Site>()
            + self.strings.len();
        let mut bytes = Vec::with_capacity(size);
        let mut relocations = vec![(offset_of!(Header, version) as u64, Target::Version)];

        let header = Header {
            bytes: size as u32,
            version: Relative::default(),
            stack_map: Relative::default(),
            stack_map_bytes: stack_map.map_or(0, |(_, bytes)| bytes as u32),
            function_count: self.functions.len() as u32,
            range_count: self.ranges.len() as u32,
            site_count: self.sites.len() as u32,
        };
        append!(bytes, header, Header { bytes, stack_map_bytes, function_count, range_count, site_count });
        if let Some((section, _)) = stack_map {
            relocations.push((offset_of!(Header, stack_map) as u64, Target::Section(section, 0)));
        }
        for (start, function) in &self.functions {
            relocations.push(((bytes.len() + offset_of!(Function, start)) as u64, *start));
            append!(bytes, function, Function { bytes, is_precise, stack_map_index, first_range, range_count });
        }
        for range in &self.ranges {
            append!(bytes, range, Range { offset, site });
        }
        for site in &self.sites {
            append!(bytes, site, Site { name, file, line, caller });
        }
        bytes.extend(self.strings);
        EncodedTable { bytes, relocations }
    }

    fn site(&mut self, Frame { origin, line }: Frame<'a>, caller: u32) -> u32 {
        let site = Site { name: self.string(&origin.name), file: self.string(&origin.file), line, caller };
        *self.site_numbers.entry(site).or_insert_with(|| {
            self.sites.push(site);
            self.sites.len() as u32 - 1
        })
    }

    fn string(&mut self, text: &'a str) -> u32 {
        *self.string_offsets.entry(text).or_insert_with(|| {
            let offset = self.strings.len() as u32;
            self.strings.extend(text.bytes().chain([0]));
            offset
        })
    }
}

/// Appends a record as the ABI lays it out. The fields that are not named are left zero, for a relocation.
macro_rules! append {
    ($bytes:ident, $record:ident, $ty:ident { $($field:ident),* }) => {
        let mut encoded = [0; size_of::<$ty>()];
        $(encoded[offset_of!($ty, $field)..][..size_of::<u32>()].copy_from_slice(&$record.$field.to_le_bytes());)*
        $bytes.extend(encoded);
    };
}
use append;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_shares_sites_and_strings_and_merges_ranges() {
        let outer = Origin { name: "f".into(), file: "a.ant".into(), line: 1 };
        let inner = Origin { name: "g".into(), ..outer.clone() };
        let (call, inlined) = (Frame { origin: &outer, line: 2 }, Frame { origin: &inner, line: 7 });
        let mut table = CodeTable::new(Roots::Precise);
        let positions = [(4, vec![call]), (6, vec![call]), (9, vec![call, inlined]), (20, vec![])];
        table.add_function(("text", 16), 32, Some(0), positions);
        table.add_function(("text", 48), 5, None, [(0, [])]);
        let EncodedTable { bytes, relocations } = table.encode(Some(("map", 80)));

        let (records, strings) = bytes.split_at(bytes.len() - 12);
        let words: Vec<u32> = records.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let expected: [&[u32]; 5] = [
            &[144, 0, 0, 80, 2, 3, 2],
            &[0, 32, 1, 0, 0, 3],
            &[0, 5, 1, NONE, 3, 0],
            &[0, 0, 9, 1, 20, NONE],
            &[0, 2, 2, NONE, 8, 2, 7, 0],
        ];
        assert_eq!(words, expected.concat());
        assert_eq!(strings, b"f\0a.ant\0g\0\0\0");
        let text = |offset| Target::Section("text", offset);
        assert_eq!(relocations, [(4, Target::Version), (8, Target::Section("map", 0)), (28, text(16)), (52, text(48))]);
    }
}
