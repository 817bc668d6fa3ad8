//! Reads back the lines of LLVM's machine code.

use gimli::{ColumnType, EndianSlice, LittleEndian};
use larva_lowering::low::{Function, Program, Role};
use larva_objects::Frame;
use larva_objects::dwarf::Row;
use rustc_hash::FxHashMap;

use super::role_of;
use crate::Error;

pub(super) type Bytes<'dwarf> = EndianSlice<'dwarf, LittleEndian>;

pub struct Reader<'a, 'dwarf> {
    pub(super) dwarf: gimli::Dwarf<Bytes<'dwarf>>,
    lookup: addr2line::Context<Bytes<'dwarf>>,
    /// By symbol.
    functions: FxHashMap<&'a [u8], &'a Function>,
}

impl<'a, 'dwarf> Reader<'a, 'dwarf> {
    /// `sections` holds the debug sections by name, relocated.
    pub fn new(program: &'a Program, sections: &'dwarf FxHashMap<Vec<u8>, Vec<u8>>) -> Result<Self, Error> {
        let load = || {
            gimli::Dwarf::load(|id| {
                let bytes = sections.get(id.name().as_bytes()).map_or(&[][..], Vec::as_slice);
                gimli::Result::Ok(EndianSlice::new(bytes, LittleEndian))
            })
        };
        let inlined = program.functions.iter().flat_map(|function| function.sites.values()).map(|site| &*site.callee);
        let functions =
            inlined.chain(&program.functions).map(|function| (function.symbol.as_bytes(), function)).collect();
        Ok(Self { dwarf: load()?, lookup: addr2line::Context::from_dwarf(load()?)?, functions })
    }

    /// Ascending offsets into the code at this address, each with its frames, outermost first.
    pub fn positions(&self, start: u64, bytes: u64) -> Result<Vec<(u32, Vec<Frame<'a>>)>, Error> {
        let frame = |(function, line): (&'a Function, u32)| Some(Frame { origin: function.origin.as_ref()?, line });
        let rows = self.lookup.find_location_range(start, start + bytes)?;
        rows.map(|(address, ..)| address.max(start))
            .map(|address| Ok(((address - start) as u32, self.calls(address)?.into_iter().filter_map(frame).collect())))
            .collect()
    }

    /// The rows of a function for a debugger, from those that LLVM wrote for it. Code that was inlined from a hidden
    /// function belongs to the line of the call.
    pub(super) fn rows(&self, start: u64, written: &[gimli::LineRow]) -> Result<Vec<Row<'a>>, Error> {
        let body_start = written.iter().find(|row| row.prologue_end()).map_or(start, |row| row.address());
        let (mut rows, mut last_line) = (Vec::new(), None);
        for same_address in written.chunk_by(|row, next| row.address() == next.address()) {
            let row = &same_address[same_address.len() - 1];
            let calls = self.calls(row.address())?;
            let shown = calls.iter().rposition(|(function, _)| !function.debug.is_hidden);
            let frame = shown.and_then(|at| Some(Frame { origin: calls[at].0.origin.as_ref()?, line: calls[at].1 }));
            let role = match row.column() {
                _ if row.address() < body_start => Role::Prologue,
                _ if shown.is_some_and(|at| at + 1 < calls.len()) => Role::Statement,
                ColumnType::Column(column) => role_of(column.get() as u32),
                ColumnType::LeftEdge => Role::Aside,
            };
            // LLVM marks a row whose line is that of the one before only if another line jumps to it.
            let line = Some((row.file_index(), row.line()));
            let is_entered = std::mem::replace(&mut last_line, line) == line && row.is_stmt();
            if frame.is_none_or(|frame| frame.line != 0) {
                rows.push(Row { offset: (row.address() - start) as u32, frame, role, is_entered });
            }
        }
        Ok(rows)
    }

    pub(super) fn function(&self, symbol: Option<Bytes>) -> Result<&'a Function, Error> {
        let function = symbol.and_then(|symbol| self.functions.get(symbol.slice()).copied());
        function.ok_or_else(|| Error::internal("the line tables name no function of the program"))
    }

    /// The functions that the code at an address belongs to, outermost first, each with its line.
    fn calls(&self, address: u64) -> Result<Vec<(&'a Function, u32)>, Error> {
        let mut found = self.lookup.find_frames(address).skip_all_loads()?;
        let mut calls = Vec::new();
        while let Some(frame) = found.next()? {
            let line = frame.location.and_then(|location| location.line).unwrap_or(0);
            calls.push((self.function(frame.function.map(|function| function.name))?, line));
        }
        calls.reverse();
        Ok(calls)
    }
}
