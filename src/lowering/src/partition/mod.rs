//! Splits a lowered program, so that each part can be compiled by itself.

mod by_calls;

use rustc_hash::FxHashSet;

pub use self::by_calls::by_calls;
pub(crate) use self::by_calls::{constants_in, copy_data};
use crate::low::{Function, Linkage, Op, Program, Roots, Symbol};

/// The second part gets the functions for which `is_second` is set, and all the data, which an optimizer can use.
/// Whatever one part needs of the other is exported.
pub fn split(mut first: Program, is_second: &[bool], second_roots: Roots) -> [Program; 2] {
    let mut sides = is_second.iter();
    let functions = first.functions.extract_if(.., |_| sides.next() == Some(&true)).collect();
    let data = std::mem::take(&mut first.data);
    let empty = Program::empty(first.name.clone(), first.platform, second_roots);
    let mut second = Program { functions, data, debug: first.debug.clone(), ..empty };
    export(&mut second, &references(&first));
    export(&mut first, &references(&second));
    [first, second]
}

fn references(program: &Program) -> FxHashSet<Symbol> {
    let in_code = program.functions.iter().flat_map(Function::ops).flat_map(Op::symbols);
    in_code.chain(program.data.iter().flat_map(|data| &data.pointers).map(|pointer| &pointer.target)).cloned().collect()
}

fn export(program: &mut Program, wanted: &FxHashSet<Symbol>) {
    let functions = program.functions.iter_mut().map(|it| (&it.symbol, &mut it.linkage));
    for (symbol, linkage) in functions.chain(program.data.iter_mut().map(|it| (&it.symbol, &mut it.linkage))) {
        if *linkage == Linkage::Internal && wanted.contains(symbol) {
            *linkage = Linkage::Export;
        }
    }
}
