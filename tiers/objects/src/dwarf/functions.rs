//! The entries of functions, their scopes and variables, and statics.

use std::ops::Range;

use gimli::constants as dw;
use gimli::write::{self, Address, AttributeValue, Expression, UnitEntryId};
use larva_lowering::low::debug::{Static, Variable};
use larva_lowering::low::{Function, ScopeId, Table};

use super::types::Access;
use super::{Body, InlinedCall, Location, UnitWriter, add_entry, names, number, string};

impl<'a> UnitWriter<'_, 'a> {
    pub(super) fn function(&mut self, start: Address, bytes: u32, body: Body<'a>) {
        let id = self.declare(body.function);
        self.cover(id, start, std::slice::from_ref(&(0..bytes)));
        let mut frame_base = Expression::new();
        frame_base.op_reg(self.frame_pointer);
        let entry = self.unit.get_mut(id);
        entry.set(dw::DW_AT_frame_base, AttributeValue::Exprloc(frame_base));
        if body.function.debug.is_entry {
            entry.set(dw::DW_AT_main_subprogram, AttributeValue::FlagPresent);
        }
        self.body(id, start, body);
    }

    pub(super) fn static_variable(&mut self, item: &'a Static, address: Address) {
        let (parent, name) = self.namespaces.place(self.unit, &item.name);
        let mut location = Expression::new();
        location.op_addr(address);
        let attributes = [
            (dw::DW_AT_name, string(name)),
            (dw::DW_AT_type, self.types.refer(self.unit, item.ty, Access::Resolved)),
            (dw::DW_AT_location, AttributeValue::Exprloc(location)),
        ];
        add_entry(self.unit, parent, dw::DW_TAG_variable, attributes);
    }

    fn declare(&mut self, function: &'a Function) -> UnitEntryId {
        let Some(origin) = &function.origin else {
            let attributes =
                [(dw::DW_AT_name, string(&function.symbol)), (dw::DW_AT_artificial, AttributeValue::FlagPresent)];
            return add_entry(self.unit, self.unit.root(), dw::DW_TAG_subprogram, attributes);
        };
        let (parent, name) = self.namespaces.place(self.unit, &origin.name);
        let mut attributes =
            vec![(dw::DW_AT_name, string(name)), (dw::DW_AT_linkage_name, string(&names::mangled(&origin.name)))];
        if !function.debug.is_hidden {
            let file = AttributeValue::FileIndex(Some(self.lines.file(&origin.file)));
            attributes.extend([(dw::DW_AT_decl_file, file), (dw::DW_AT_decl_line, number(origin.line))]);
        }
        let result = function.debug.result.map(|ty| self.types.refer(self.unit, ty, Access::Fixed));
        attributes.extend(result.map(|ty| (dw::DW_AT_type, ty)));
        add_entry(self.unit, parent, dw::DW_TAG_subprogram, attributes)
    }

    fn body(&mut self, id: UnitEntryId, start: Address, body: Body<'a>) {
        let source = &body.function.debug;
        let mut variables: Vec<_> = source.variables.values().zip(body.locations.into_values()).collect();
        // Those of the function itself come before its scopes.
        let scoped: Vec<_> = variables.extract_if(.., |(variable, _)| variable.scope.is_some()).collect();
        variables.into_iter().for_each(|(variable, location)| self.variable(id, start, variable, location));

        // A scope without code has no entry, and what lies in it belongs to the one around it.
        let mut entries: Table<ScopeId, UnitEntryId> = Table::new();
        for (parent, ranges) in source.scopes.values().zip(body.scopes.values()) {
            let mut entry = parent.map_or(id, |parent| entries[parent]);
            if !ranges.is_empty() {
                entry = self.unit.add(entry, dw::DW_TAG_lexical_block);
                self.cover(entry, start, ranges);
            }
            entries.push(entry);
        }
        for (variable, location) in scoped {
            if let Some(scope) = variable.scope.filter(|&scope| !body.scopes[scope].is_empty()) {
                self.variable(entries[scope], start, variable, location);
            }
        }
        for call in body.inlined {
            self.inlined_call(call.scope.map_or(id, |scope| entries[scope]), start, body.function, call);
        }
    }

    fn inlined_call(&mut self, parent: UnitEntryId, start: Address, caller: &'a Function, call: InlinedCall<'a>) {
        let callee = call.body.function;
        let declared = self.inlined.get(&*callee.symbol).copied().unwrap_or_else(|| {
            let declared = self.declare(callee);
            self.unit.get_mut(declared).set(dw::DW_AT_inline, AttributeValue::Inline(dw::DW_INL_inlined));
            self.inlined.insert(&callee.symbol, declared);
            declared
        });
        // gdb shows no frame for a call without a place, so one from a hidden function is put where its callee begins.
        let site = match caller.debug.is_hidden {
            true => callee.origin.as_ref().map(|origin| (origin, origin.line)),
            false => caller.origin.as_ref().map(|origin| (origin, call.line)),
        };
        let mut attributes = vec![(dw::DW_AT_abstract_origin, AttributeValue::UnitRef(declared))];
        if let Some((origin, line)) = site {
            let file = AttributeValue::FileIndex(Some(self.lines.file(&origin.file)));
            attributes.extend([(dw::DW_AT_call_file, file), (dw::DW_AT_call_line, number(line))]);
        }
        let id = add_entry(self.unit, parent, dw::DW_TAG_inlined_subroutine, attributes);
        self.cover(id, start, &call.ranges);
        self.body(id, start, call.body);
    }

    fn variable(&mut self, parent: UnitEntryId, start: Address, variable: &Variable, location: Location) {
        let access = if location.is_in_memory { Access::Resolved } else { Access::Fixed };
        let ty = self.types.refer(self.unit, variable.ty, access);
        let mut list = vec![write::Location::BaseAddress { address: start }];
        let mut everywhere = None;
        for (range, data) in location.pieces {
            match range {
                Some(Range { start, end }) => {
                    list.push(write::Location::OffsetPair { begin: start.into(), end: end.into(), data });
                }
                None => everywhere = Some(AttributeValue::Exprloc(data)),
            }
        }
        // Even an empty list is better than none, for which gdb would work out a computed type at address 0.
        let location = everywhere
            .unwrap_or_else(|| AttributeValue::LocationListRef(self.unit.locations.add(write::LocationList(list))));
        let tag = if variable.is_parameter { dw::DW_TAG_formal_parameter } else { dw::DW_TAG_variable };
        let attributes =
            [(dw::DW_AT_name, string(&variable.name)), (dw::DW_AT_type, ty), (dw::DW_AT_location, location)];
        add_entry(self.unit, parent, tag, attributes);
    }

    /// Gives an entry these ranges of the function that begins at `start`.
    fn cover(&mut self, id: UnitEntryId, start: Address, ranges: &[Range<u32>]) {
        if let ([only], Address::Symbol { symbol, addend }) = (ranges, start) {
            let (entry, addend) = (self.unit.get_mut(id), addend + i64::from(only.start));
            entry.set(dw::DW_AT_low_pc, AttributeValue::Address(Address::Symbol { symbol, addend }));
            return entry.set(dw::DW_AT_high_pc, number(only.end - only.start));
        }
        let pairs = ranges.iter().map(|it| write::Range::OffsetPair { begin: it.start.into(), end: it.end.into() });
        let list = [write::Range::BaseAddress { address: start }].into_iter().chain(pairs).collect();
        let list = self.unit.ranges.add(write::RangeList(list));
        self.unit.get_mut(id).set(dw::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }
}
