//! Spreads a mark backwards over the values of the whole program: from a value to those that it may have come from.

use larva_ir::Table;

use super::{Catalog, MAX_FOLLOWED_TARGETS, UnitId};
use crate::low::{Call, Id, Value};
use crate::passes::Unit;

pub(super) struct Flow {
    /// The number of each function's first value.
    starts: Table<UnitId, usize>,
    /// `(value, source)`.
    edges: Vec<(usize, usize)>,
    is_marked: Vec<bool>,
}

impl Flow {
    pub(super) fn new(units: &Table<UnitId, Unit>) -> Self {
        let mut count = 0;
        let ends = units.values().map(|unit| {
            count += unit.function.values.len();
            count - unit.function.values.len()
        });
        Self { starts: ends.collect(), edges: Vec::new(), is_marked: vec![false; count] }
    }

    fn number(&self, unit: UnitId, value: Value) -> usize {
        self.starts[unit] + value.index()
    }

    pub(super) fn mark(&mut self, unit: UnitId, value: Value) {
        let number = self.number(unit, value);
        self.is_marked[number] = true;
    }

    pub(super) fn is_marked(&self, unit: UnitId, value: Value) -> bool {
        self.is_marked[self.number(unit, value)]
    }

    pub(super) fn derive(&mut self, unit: UnitId, value: Value, source: Value) {
        self.edges.push((self.number(unit, value), self.number(unit, source)));
    }

    /// Leads from the parameters of every callee to the arguments, and says whether all the callees are known.
    pub(super) fn pass(
        &mut self,
        units: &Table<UnitId, Unit>,
        catalog: &Catalog<'_>,
        caller: UnitId,
        call: &Call,
    ) -> bool {
        let symbols = call.targets(MAX_FOLLOWED_TARGETS);
        !symbols.is_empty()
            && symbols.iter().all(|symbol| {
                let Some(callee) = catalog.find(symbol) else { return false };
                for (&parameter, &argument) in units[callee].function.parameters().iter().zip(&call.arguments) {
                    self.edges.push((self.number(callee, parameter), self.number(caller, argument)));
                }
                true
            })
    }

    pub(super) fn spread(&mut self) {
        self.edges.sort_unstable();
        let mut pending: Vec<_> = (0..self.is_marked.len()).filter(|&it| self.is_marked[it]).collect();
        while let Some(value) = pending.pop() {
            let from_value = &self.edges[self.edges.partition_point(|&(it, _)| it < value)..];
            for &(_, source) in from_value.iter().take_while(|&&(it, _)| it == value) {
                if !std::mem::replace(&mut self.is_marked[source], true) {
                    pending.push(source);
                }
            }
        }
    }
}
