//! Finishes the object that LLVM wrote: checks its stack map, and trades its DWARF for a code table and, in a debug build, for
//! Larva's.

use larva_abi::target::{Format, Processor};
use larva_abi::{WORD, stack_map};
use larva_lowering::low::{Program, Root, Target};
use larva_objects::{CodeTable, Content, Place, Writer, Written};
use object::write::SectionId;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::debug::{self, Reader};
use crate::import::{self, Imported};

/// Where all code seems to lie while DWARF is read, as if it were linked. Anything else lies above.
const CODE_ADDRESS: u64 = 1 << u32::BITS;

struct StackMap {
    section: SectionId,
    bytes: usize,
    /// The number of each function in the map, by its start.
    numbers: FxHashMap<Place, usize>,
}

/// `root_counts` says how many roots each function of the stack map must have.
pub fn finish(bytes: &[u8], program: &Program, root_counts: &[usize]) -> Result<Vec<u8>, Error> {
    rewrite(bytes, program, root_counts).map_err(Error::internal)
}

fn rewrite(bytes: &[u8], program: &Program, root_counts: &[usize]) -> Written<Vec<u8>> {
    let (mut writer, target) = (Writer::new(program), program.platform.target);
    let object = Imported::new(bytes, program, &mut writer)?;
    let code = writer.section(Content::Code);
    let stack_map = read_stack_map(&object, target, root_counts)?;
    let written = relocated_dwarf(&object, code)?;
    let reader = Reader::new(program, &written)?;

    let (mut table, mut mapped) = (CodeTable::new(program.roots), 0);
    for (start, bytes) in functions(&object, target)? {
        let number = stack_map.as_ref().and_then(|map| map.numbers.get(&start).copied());
        mapped += usize::from(number.is_some());
        table.add_function(start, bytes as u32, number, reader.positions(CODE_ADDRESS + start.1, bytes)?);
    }
    if mapped != stack_map.as_ref().map_or(0, |map| map.numbers.len()) {
        return Err("a function with roots has no symbol".into());
    }
    writer.add_code_table(table, stack_map.map(|map| (map.section, map.bytes)))?;
    writer
        .add_dwarf(|| Ok(debug::describe_code(&reader, |address| Some((code, address.checked_sub(CODE_ADDRESS)?)))?))?;
    writer.finish()
}

fn read_stack_map(object: &Imported<'_>, target: Target, root_counts: &[usize]) -> Written<Option<StackMap>> {
    let broken = |fault: &str| format!("the stack map {fault}").into();
    let Some(section) = object.file.section_by_name(stack_map::SECTION) else {
        return if root_counts.is_empty() { Ok(None) } else { Err(broken("is missing")) };
    };
    let Some(functions) = stack_map::decode(section.data()?) else { return Err(broken("is not in Larva's encoding")) };
    if !functions.iter().map(|(_, roots)| roots.len()).eq(root_counts.iter().copied()) {
        return Err(broken("does not list every root"));
    }
    if !functions.iter().all(|(_, roots)| are_apart_in_frame(roots, target)) {
        return Err(broken("lists roots that overlap, or lie outside their frame"));
    }
    let targets: FxHashMap<u64, Place> = object.targets(&section)?.into_iter().collect();
    let start = |number| targets.get(&(stack_map::address_position(number) as u64)).copied();
    let numbers: Option<_> = (0..functions.len()).map(|number| Some((start(number)?, number))).collect();
    let Some(((home, _), numbers)) = object.start(section.index()).zip(numbers) else {
        return Err(broken("names a function that is not in the object"));
    };
    Ok(Some(StackMap { section: home, bytes: section.size() as usize, numbers }))
}

fn are_apart_in_frame(roots: &[Root], target: Target) -> bool {
    let mut offsets: Vec<i32> = roots.iter().map(|root| root.offset).collect();
    offsets.sort_unstable();
    // Elsewhere part of a frame may lie above its pointer.
    offsets.extend((target.processor == Processor::X64 && target.format != Format::Coff).then_some(0));
    offsets.is_sorted_by(|lower, higher| higher - lower >= WORD as i32)
}

/// Each with its size, in order. LLVM drops some of the program's, and makes copies of others.
fn functions(object: &Imported<'_>, target: Target) -> Written<Vec<(Place, u64)>> {
    let mut functions: Vec<_> = match object.file.section_by_name(&Content::FunctionEntries.name(target.format)) {
        // Symbols of COFF have no size.
        Some(entries) => {
            let mut fields = object.targets(&entries)?;
            fields.sort_unstable();
            fields.as_chunks().0.iter().map(|&[(_, start), (_, end), _]| (start, end.1 - start.1)).collect()
        }
        None => {
            let symbols = object.file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0);
            symbols.filter_map(|symbol| Some((object.place(&symbol)?, symbol.size()))).collect()
        }
    };
    functions.sort_unstable();
    Ok(functions)
}

fn relocated_dwarf(object: &Imported<'_>, code: SectionId) -> Written<FxHashMap<Vec<u8>, Vec<u8>>> {
    let mut sections = FxHashMap::default();
    for section in object.file.sections().filter(|section| section.name().is_ok_and(|name| name.starts_with(".debug_")))
    {
        let mut bytes = section.data()?.to_vec();
        for (offset, relocation) in section.relocations() {
            let symbol = object.symbol_of(&relocation)?;
            let base = match object.place(&symbol) {
                Some((section, start)) => start + if section == code { CODE_ADDRESS } else { 2 * CODE_ADDRESS },
                None => symbol.address(),
            };
            let value = base.wrapping_add_signed(import::addend(&bytes, offset, &relocation));
            let field = &mut bytes[import::field(offset, &relocation)];
            field.copy_from_slice(&value.to_le_bytes()[..field.len()]);
        }
        sections.insert(section.name_bytes()?.to_vec(), bytes);
    }
    Ok(sections)
}
