//! Reads back where scopes, variables and inlined calls ended up in LLVM's machine code.

use std::ops::Range;

use gimli::write::Expression;
use gimli::{AttributeValue, DwAt, Operation, constants as dw};
use larva_lowering::low::{Function, ScopeId, Table, VariableId};
use larva_objects::dwarf::{Body, Code, InlinedCall, Location};

use super::positions::{Bytes, Reader};
use crate::Error;

type Entry<'dwarf> = gimli::DebuggingInformationEntry<Bytes<'dwarf>>;
type Node<'a, 't, 'dwarf> = gimli::EntriesTreeNode<'a, 't, Bytes<'dwarf>>;

/// Every function of the object. `place` turns an address into a section and an offset.
pub fn describe_code<'a, S>(
    reader: &Reader<'a, '_>,
    place: impl Fn(u64) -> Option<(S, u64)>,
) -> Result<Vec<Code<'a, S>>, Error> {
    let Some(header) = reader.dwarf.units().next()? else { return Ok(Vec::new()) };
    let unit = reader.dwarf.unit(header)?;
    let mut rows = Vec::new();
    if let Some(mut program) = unit.line_program.clone().map(|program| program.rows()) {
        while let Some((_, row)) = program.next_row()? {
            rows.extend((!row.end_sequence()).then_some(*row));
        }
    }
    rows.sort_by_key(|row| row.address());

    let (mut tree, mut code) = (unit.entries_tree(None)?, Vec::new());
    let mut items = tree.root()?.children();
    while let Some(node) = items.next()? {
        let Some(gimli::Range { begin, end }) = reader.dwarf.die_ranges(&unit, node.entry())?.next()? else { continue };
        let walker = Walker { reader, unit: unit.unit_ref(&reader.dwarf), start: begin };
        let mut body = Body::new(walker.function(node.entry())?);
        walker.read_body(node, &mut body)?;
        let [first, past] = [begin, end].map(|address| rows.partition_point(|row| row.address() < address));
        let start = place(begin).ok_or_else(|| Error::internal("a function lies in no section"))?;
        code.push(Code { start, bytes: (end - begin) as u32, rows: reader.rows(begin, &rows[first..past])?, body });
    }
    Ok(code)
}

/// Reads the entries of one function of the machine code.
struct Walker<'r, 'a, 'dwarf> {
    reader: &'r Reader<'a, 'dwarf>,
    unit: gimli::UnitRef<'r, Bytes<'dwarf>>,
    start: u64,
}

impl<'a, 'dwarf> Walker<'_, 'a, 'dwarf> {
    fn read_body(&self, node: Node<'_, '_, 'dwarf>, body: &mut Body<'a>) -> Result<(), Error> {
        self.read_scope(node, body, None, None)?;
        // LLVM leaves out a scope whose variable is gone. It covered at least those in it.
        let are_missing: Table<ScopeId, bool> = body.scopes.values().map(Vec::is_empty).collect();
        for (scope, parent) in body.function.debug.scopes.iter().rev() {
            if let Some(parent) = parent.filter(|&parent| are_missing[parent]) {
                let inner = body.scopes[scope].clone();
                body.scopes[parent].extend(inner);
            }
        }
        body.scopes.values_mut().for_each(|ranges| ranges.sort_by_key(|range| range.start));
        Ok(())
    }

    /// A hidden function that was inlined is no part of the result. Inside one, `hidden_call` is the line of its call.
    fn read_scope(
        &self,
        node: Node<'_, '_, 'dwarf>,
        body: &mut Body<'a>,
        mut scope: Option<ScopeId>,
        hidden_call: Option<u32>,
    ) -> Result<(), Error> {
        let mut block =
            (node.entry().tag() == dw::DW_TAG_lexical_block).then(|| self.ranges(node.entry())).transpose()?;
        let mut children = node.children();
        while let Some(child) = children.next()? {
            let entry = child.entry();
            match entry.tag() {
                // Variables come first, and they tell which scope a block is.
                dw::DW_TAG_variable => {
                    let id = self.variable(entry, body.function)?;
                    body.locations[id] = self.location(entry)?;
                    scope = body.function.debug.variables[id].scope;
                    if let (Some(scope), Some(ranges)) = (scope, block.take()) {
                        body.scopes[scope] = ranges;
                    }
                }
                dw::DW_TAG_lexical_block => self.read_scope(child, body, scope, hidden_call)?,
                dw::DW_TAG_inlined_subroutine => {
                    let line = entry.attr_value(dw::DW_AT_call_line).and_then(|line| line.udata_value());
                    let (callee, line) = (self.function(entry)?, hidden_call.unwrap_or(line.unwrap_or(0) as u32));
                    if callee.debug.is_hidden {
                        self.read_scope(child, body, scope, Some(line))?;
                    } else {
                        let mut call =
                            InlinedCall { scope, line, ranges: self.ranges(entry)?, body: Body::new(callee) };
                        self.read_body(child, &mut call.body)?;
                        body.inlined.extend((!call.ranges.is_empty()).then_some(call));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn function(&self, entry: &Entry<'dwarf>) -> Result<&'a Function, Error> {
        self.reader.function(self.string(entry, dw::DW_AT_linkage_name)?)
    }

    fn variable(&self, entry: &Entry<'dwarf>, function: &Function) -> Result<VariableId, Error> {
        let number = self.string(entry, dw::DW_AT_name)?.and_then(|name| name.to_string_lossy().parse().ok());
        let id = number.map(VariableId).filter(|&id| function.debug.variables.get(id).is_some());
        id.ok_or_else(|| Error::internal("the debug information names no variable of its function"))
    }

    /// The copies of a function that is inlined anywhere leave their strings to an entry that they share.
    fn string(&self, entry: &Entry<'dwarf>, name: DwAt) -> gimli::Result<Option<Bytes<'dwarf>>> {
        let value = match entry.attr_value(dw::DW_AT_abstract_origin) {
            Some(AttributeValue::UnitRef(shared)) => self.unit.entry(shared)?.attr_value(name),
            _ => entry.attr_value(name),
        };
        value.map(|value| self.unit.attr_string(value)).transpose()
    }

    fn ranges(&self, entry: &Entry<'dwarf>) -> gimli::Result<Vec<Range<u32>>> {
        let (mut found, mut ranges) = (self.unit.die_ranges(entry)?, Vec::new());
        while let Some(range) = found.next()? {
            ranges.extend(self.relative(range));
        }
        Ok(ranges)
    }

    fn relative(&self, gimli::Range { begin, end }: gimli::Range) -> Option<Range<u32>> {
        (begin < end).then(|| (begin - self.start) as u32..(end - self.start) as u32)
    }

    fn location(&self, entry: &Entry<'dwarf>) -> gimli::Result<Location> {
        let mut location = Location { pieces: Vec::new(), is_in_memory: true };
        match (entry.attr_value(dw::DW_AT_location), entry.attr_value(dw::DW_AT_const_value)) {
            (Some(AttributeValue::Exprloc(expression)), _) => self.add_piece(&mut location, None, expression)?,
            (Some(list), _) => {
                let Some(mut pieces) = self.unit.attr_locations(list)? else { return Ok(location) };
                while let Some(piece) = pieces.next()? {
                    if let Some(range) = self.relative(piece.range) {
                        self.add_piece(&mut location, Some(range), piece.data)?;
                    }
                }
            }
            (None, Some(constant)) if let Some(bits) = constant.udata_value() => {
                let mut value = Expression::new();
                value.op_constu(bits);
                value.op(dw::DW_OP_stack_value);
                location = Location { pieces: vec![(None, value)], is_in_memory: false };
            }
            (None, _) => {}
        }
        Ok(location)
    }

    fn add_piece(
        &self,
        location: &mut Location,
        range: Option<Range<u32>>,
        expression: gimli::Expression<Bytes<'dwarf>>,
    ) -> gimli::Result<()> {
        let (mut operations, mut is_address) = (expression.operations(self.unit.encoding()), true);
        while let Some(operation) = operations.next()? {
            match operation {
                // These refer to what does not survive: a relocation, or another entry of LLVM's.
                Operation::Address { .. } | Operation::Convert { .. } | Operation::ImplicitPointer { .. } => {
                    return Ok(());
                }
                Operation::Register { .. }
                | Operation::StackValue
                | Operation::ImplicitValue { .. }
                | Operation::Piece { .. } => is_address = false,
                _ => {}
            }
        }
        location.is_in_memory &= is_address;
        location.pieces.push((range, Expression::raw(expression.0.to_vec())));
        Ok(())
    }
}
