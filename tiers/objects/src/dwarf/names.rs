//! `Shop.Cart.Add` is `Add` in the namespaces `Shop` and `Cart`, so that a debugger finds it by any tail of its name.

use std::fmt::Write;

use gimli::constants as dw;
use gimli::write::{Unit, UnitEntryId};
use larva_lowering::low::Function;
use rustc_hash::FxHashMap;

use super::{add_entry, string};

/// Tools walk namespaces by recursion. The last part of a longer name keeps its dots.
const MAX_PARTS: usize = 32;

/// The owner in the name of a function that was written in no type. Its author never typed that.
const FREE_FUNCTIONS: &str = "$Module";

#[derive(Default)]
pub(super) struct Namespaces<'a>(FxHashMap<(UnitEntryId, &'a str), UnitEntryId>);

impl<'a> Namespaces<'a> {
    /// The entry that an item of this name belongs under, and its own part of the name.
    pub(super) fn place(&mut self, unit: &mut Unit, name: &'a str) -> (UnitEntryId, &'a str) {
        let mut parts = parts(name);
        let own = parts.pop().unwrap_or(name);
        let parent = parts.into_iter().fold(unit.root(), |parent, part| {
            let add = || add_entry(unit, parent, dw::DW_TAG_namespace, [(dw::DW_AT_name, string(part))]);
            *self.0.entry((parent, part)).or_insert_with(add)
        });
        (parent, own)
    }
}

/// The name as C++ would mangle it, without parameters. Debuggers and profilers show it; lacking one, they make up a
/// signature of C++.
pub(super) fn mangled(name: &str) -> String {
    let mut mangled = String::from("_ZN");
    for part in parts(name) {
        // A digit would become part of the length.
        let guard = if part.starts_with(|first: char| first.is_ascii_digit()) { "_" } else { "" };
        write!(mangled, "{}{guard}{part}", guard.len() + part.len()).expect("a string takes any text");
    }
    mangled + "E"
}

/// A local symbol for the function, by which debuggers also find it: its name with dots, and without type arguments.
pub fn alias(function: &Function) -> Option<String> {
    let name = &function.origin.as_ref().filter(|_| !function.debug.is_hidden)?.name;
    let plain = parts(name.split('<').next()?).join(".");
    (name.contains('<') || plain.contains('.'))
        .then_some(plain)
        .filter(|plain| !plain.is_empty() && !plain.contains('\0'))
}

/// Splits at the dots that are in no brackets.
fn parts(name: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0u32);
    for (at, byte) in name.bytes().enumerate() {
        match byte {
            b'<' | b'(' | b'[' => depth += 1,
            b'>' if name[..at].ends_with('-') => {}
            b'>' | b')' | b']' => depth = depth.saturating_sub(1),
            b'.' if depth == 0 && start < at && at + 1 < name.len() && parts.len() + 1 < MAX_PARTS => {
                parts.push(&name[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.retain(|&part| part != FREE_FUNCTIONS);
    parts.push(&name[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_splits_outside_its_brackets() {
        assert_eq!(parts("A.Ext(B.C).Map<fn(i32) -> D.E>"), ["A", "Ext(B.C)", "Map<fn(i32) -> D.E>"]);
        assert_eq!(parts("Shop.$Module.Main"), ["Shop", "Main"]);
        assert_eq!(parts(".a."), [".a."]);
        assert_eq!(mangled("Shop.2nd.op>"), "_ZN4Shop4_2nd3op>E");
    }
}
