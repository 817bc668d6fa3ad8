//! Makes data of what static initializers would compute, and constants of the globals that then never change.

mod evaluate;

use larva_abi::WORD;
use larva_abi::entry::FUNCTION_SYMBOL;
use rustc_hash::{FxHashMap, FxHashSet};

use self::evaluate::Memory;
use super::Optimization;
use super::escape::source_of;
use crate::Error;
use crate::low::{Abstract, Data, Function, Linkage, Op, Section, Symbol};
use crate::passes::{Runner, Unit, dead_code};

/// The first `initializer_count` functions that the entry wrapper calls are the initializers.
pub(crate) fn run(
    units: &mut [Unit],
    data: &mut Vec<Data>,
    initializer_count: usize,
    runner: &Runner<'_>,
) -> Result<(), Error> {
    let name = Optimization::Statics.name();
    let Some(entry) = units.iter().find(|unit| &*unit.function.symbol == FUNCTION_SYMBOL) else { return Ok(()) };
    // A debugger may change any global.
    let is_debugged = units.iter().any(|unit| unit.options.debug);
    if is_debugged || !entry.has(Optimization::Statics) || !runner.allows(name, &entry.function) {
        return Ok(());
    }
    let steps: Vec<Op> = entry.function.ops().cloned().collect();
    let mut memory = Memory::new(units, data);
    let mut remaining = initializer_count;
    for step in &steps {
        if remaining == 0 {
            break;
        }
        if let Op::Call(call) = step
            && let [callee] = call.targets(1)
        {
            remaining -= 1;
            if let Some(number) = memory.function_with_one_use(callee) {
                runner.on_function(name, &mut units[number].function, |function| {
                    memory.evaluate(function);
                    dead_code::run(function);
                })?;
                continue;
            }
        }
        step.symbols().iter().for_each(|symbol| memory.expose(symbol));
    }
    freeze(units, data);
    Ok(())
}

/// Makes the data that is only ever loaded from read-only. It then holds no object of the heap, and is no root.
fn freeze(units: &[Unit], data: &mut Vec<Data>) {
    let held = data.iter().filter(|it| it.section != Section::GlobalRoots).flat_map(|it| &it.pointers);
    let mut changing: FxHashSet<Symbol> = held.map(|pointer| pointer.target.clone()).collect();
    units.iter().for_each(|unit| note_changing(&unit.function, &mut changing));
    let mut frozen = FxHashSet::default();
    for item in data.iter_mut().filter(|it| it.section == Section::Writable && it.linkage == Linkage::Internal) {
        // Zeros that are writable take no room in the file.
        if !changing.contains(&item.symbol) && item.size <= item.bytes.len() as u64 + 64 {
            item.section = Section::ReadOnly;
            item.bytes.resize(item.size as usize, 0);
            frozen.insert(item.symbol.clone());
        }
    }
    data.retain_mut(|item| {
        if item.section == Section::GlobalRoots {
            item.pointers.retain(|root| !frozen.contains(&root.target));
            (0..).zip(&mut item.pointers).for_each(|(number, root)| root.offset = number * WORD);
            item.bytes.truncate(item.pointers.len() * WORD as usize);
            item.size = item.bytes.len() as u64;
        }
        item.section != Section::GlobalRoots || item.size > 0
    });
}

/// Adds the symbols whose address serves for anything but reading.
fn note_changing(function: &Function, changing: &mut FxHashSet<Symbol>) {
    let mut within = FxHashMap::default();
    for block in function.blocks.values() {
        let mut others = block.terminator.operands().to_vec();
        for instruction in &block.instructions {
            match instruction.op {
                Op::SymbolAddress(ref symbol) => drop(within.insert(instruction.results[0], symbol)),
                ref op if let Some(source) = source_of(op) => {
                    within.extend(within.get(&source).map(|&symbol| (instruction.results[0], symbol)));
                }
                Op::Load(..) | Op::Abstract(Abstract::Check(_) | Abstract::Length(_)) => {}
                Op::CopyMemory { target, .. } => others.push(target),
                ref op => op.for_each_operand(|value| others.push(value)),
            }
        }
        changing.extend(others.iter().filter_map(|value| within.get(value)).map(|&symbol| symbol.clone()));
    }
}
