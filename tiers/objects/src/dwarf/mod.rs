//! The one writer of DWARF. A tier reports where lines, scopes and variables ended up in its machine code; names and
//! types come from Low IR.
//!
//! The unit claims to be C++, the nearest language that every debugger knows: it has `a.b`, `a[i]`, an implicit `this`,
//! and breakpoints on the last part of a name.

mod expressions;
mod functions;
mod lines;
mod names;
mod types;

use std::ops::Range;

use gimli::write::{self, Address, AttributeValue, DwarfUnit, Expression, Sections, Unit, UnitEntryId, Writer};
use gimli::{DwAt, DwTag, Encoding, Format, constants as dw};
use larva_abi::WORD;
use larva_lowering::low::debug::Info;
use larva_lowering::low::{Function, Program, Role, ScopeId, Table, VariableId};

use crate::Frame;
use crate::generated::{GeneratedSection, Output, Places};
pub use names::alias;

/// Where relative paths start. The compiler's own folder would make the output depend on where it is built.
const FOLDER: &[u8] = b".";

pub const ENCODING: Encoding = Encoding { address_size: WORD as u8, format: Format::Dwarf32, version: 4 };

/// The machine code of a function. Every offset in it counts from its start.
pub struct Code<'a, S> {
    pub start: (S, u64),
    pub bytes: u32,
    /// In ascending order.
    pub rows: Vec<Row<'a>>,
    pub body: Body<'a>,
}

/// What the code from an offset on stands for.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub offset: u32,
    /// `None` for code that has no source to show.
    pub frame: Option<Frame<'a>>,
    pub role: Role,
    /// Code of another line jumps here.
    pub is_entered: bool,
}

/// One copy of a function's body: its own, or one that was inlined.
pub struct Body<'a> {
    pub function: &'a Function,
    /// Those of a scope cover those of the scopes in it.
    pub scopes: Table<ScopeId, Vec<Range<u32>>>,
    pub locations: Table<VariableId, Location>,
    pub inlined: Vec<InlinedCall<'a>>,
}

pub struct InlinedCall<'a> {
    pub scope: Option<ScopeId>,
    pub line: u32,
    pub ranges: Vec<Range<u32>>,
    pub body: Body<'a>,
}

/// Where a variable is. The frame base is the frame pointer.
#[derive(Clone, Default)]
pub struct Location {
    /// A DWARF expression for each range or, without a range, one for the whole scope. None if it was optimized away.
    pub pieces: Vec<(Option<Range<u32>>, Expression)>,
    /// Each piece is an address.
    pub is_in_memory: bool,
}

impl Location {
    /// At this offset from the frame pointer or, if it is indirect, at the address that lies there.
    pub fn in_frame(offset: i32, is_indirect: bool) -> Self {
        let mut address = Expression::new();
        address.op_fbreg(offset.into());
        if is_indirect {
            address.op_deref();
        }
        Self { pieces: vec![(None, address)], is_in_memory: true }
    }
}

impl<'a> Body<'a> {
    /// With no code in any scope, and no variable anywhere.
    pub fn new(function: &'a Function) -> Self {
        Self {
            function,
            scopes: Table::filled(Vec::new(), function.debug.scopes.len()),
            locations: Table::filled(Location::default(), function.debug.variables.len()),
            inlined: Vec::new(),
        }
    }
}

/// `find_data` gives the place and the size of the data with a symbol, if the object defines it.
pub fn sections<'a, S: Copy + PartialEq>(
    program: &'a Program,
    info: &'a Info,
    code: Vec<Code<'a, S>>,
    find_data: impl Fn(&str) -> Option<((S, u64), u64)>,
) -> write::Result<Vec<GeneratedSection<S>>> {
    let shown = program.functions.iter().filter(|function| !function.debug.is_hidden);
    let main = shown.min_by_key(|function| !function.debug.is_entry).and_then(|function| function.origin.as_ref());
    let name = main.map_or(&program.name, |origin| &origin.file);

    let mut dwarf = DwarfUnit::new(ENCODING);
    let mut places = Places::new();
    let mut writer = UnitWriter {
        unit: &mut dwarf.unit,
        frame_pointer: gimli::Register(program.platform.target.processor.frame_pointer()),
        lines: lines::Lines::new(FOLDER, name),
        types: types::Types::new(info),
        namespaces: names::Namespaces::default(),
        inlined: Default::default(),
    };
    let mut extent = Vec::with_capacity(code.len());
    for Code { start, bytes, rows, body } in code {
        let start = places.address(start);
        extent.push(write::Range::StartLength { begin: start, length: bytes.into() });
        writer.lines.add_function(start, bytes, &rows);
        writer.function(start, bytes, body);
    }
    for item in &info.statics {
        // An optimizer may keep the symbol and store the value in a smaller form.
        let bytes = info.types[&item.ty].bytes.into();
        if let Some((place, _)) = find_data(&item.symbol).filter(|&(_, found)| found == bytes) {
            writer.static_variable(item, places.address(place));
        }
    }
    let UnitWriter { unit, lines, types, .. } = writer;
    types.finish(unit);
    unit.line_program = lines.finish();

    let extent = (!extent.is_empty()).then(|| unit.ranges.add(write::RangeList(extent)));
    let root = unit.get_mut(unit.root());
    root.set(dw::DW_AT_producer, string(concat!("larva ", env!("CARGO_PKG_VERSION"))));
    root.set(dw::DW_AT_language, AttributeValue::Language(dw::DW_LANG_C_plus_plus));
    root.set(dw::DW_AT_name, string(name));
    root.set(dw::DW_AT_comp_dir, AttributeValue::String(FOLDER.into()));
    root.set(dw::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
    if let Some(extent) = extent {
        root.set(dw::DW_AT_ranges, AttributeValue::RangeListRef(extent));
    }

    let (mut output, mut sections) = (Sections::new(Output::new()), Vec::new());
    dwarf.write(&mut output)?;
    output.for_each_mut(|id, section| {
        sections.extend((section.len() > 0).then(|| places.finish(id, section)));
        write::Result::Ok(())
    })?;
    Ok(sections)
}

struct UnitWriter<'u, 'a> {
    unit: &'u mut Unit,
    frame_pointer: gimli::Register,
    lines: lines::Lines<'a>,
    types: types::Types<'a>,
    namespaces: names::Namespaces<'a>,
    /// The entry that the inlined copies of a function refer to, by its symbol.
    inlined: rustc_hash::FxHashMap<&'a str, UnitEntryId>,
}

fn add_entry(
    unit: &mut Unit,
    parent: UnitEntryId,
    tag: DwTag,
    attributes: impl IntoIterator<Item = (DwAt, AttributeValue)>,
) -> UnitEntryId {
    let id = unit.add(parent, tag);
    let entry = unit.get_mut(id);
    attributes.into_iter().for_each(|(name, value)| entry.set(name, value));
    id
}

/// Strings lie in their entries: a table of them would cost the linker a relocation and a merge for each.
fn string(text: &str) -> AttributeValue {
    AttributeValue::String(c_string(text))
}

fn c_string(text: &str) -> Vec<u8> {
    if text.is_empty() { b"?".to_vec() } else { text.replace('\0', "\\0").into_bytes() }
}

fn number(value: impl Into<u64>) -> AttributeValue {
    AttributeValue::Udata(value.into())
}
