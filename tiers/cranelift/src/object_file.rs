//! Writes compiled functions, the program's data, and the tables that describe them as one object.

use cranelift_codegen::isa::TargetIsa;
use larva_abi::stack_map::FunctionMap;
use larva_abi::target::Format;
use larva_abi::{WORD, stack_map};
use larva_lowering::low::{Data, Program, Role, Section};
use larva_objects::{CodeTable, Content, Fixup, Place, Referent, UnwindTable, Writer, Written, dwarf};
use object::SymbolKind;

use crate::function::{MachineCode, Unwinding};
use crate::{Error, debug};

/// Each function's code, and where it lies.
type Placed<'p, 'a> = &'p [(&'p MachineCode<'a>, Place)];

/// `code` holds the program's functions, in order.
pub fn write<'a>(program: &'a Program, isa: &dyn TargetIsa, code: &[MachineCode<'a>]) -> Result<Vec<u8>, Error> {
    let mut writer = Writer::new(program);
    let bytes = fill(&mut writer, program, isa, code).and_then(|()| writer.finish());
    bytes.map_err(|error| Error::Object(error.to_string()))
}

fn fill<'a>(writer: &mut Writer<'a>, program: &'a Program, isa: &dyn TargetIsa, code: &[MachineCode<'a>]) -> Written {
    if program.platform.target.format == Format::MachO {
        // As `Writer::section` does for data, since here a function may be weak too.
        writer.append(Content::Code, &[0; 4], 4);
    }
    let mut placed = Vec::with_capacity(code.len());
    for (function, code) in program.functions.iter().zip(code) {
        let start = writer.append(Content::Code, &code.bytes, code.alignment.into());
        writer.define(&function.symbol, function.linkage, SymbolKind::Text, start, code.bytes.len() as u64);
        placed.push((code, start));
    }
    let places: Vec<_> = program.data.iter().filter_map(|data| Some((data, add_data(writer, data)?))).collect();
    for (data, (section, start)) in places {
        for pointer in &data.pointers {
            let target = (Referent::Symbol(writer.symbol(&pointer.target)), pointer.addend.into());
            writer.relocate((section, start + u64::from(pointer.offset)), Fixup::Address, target)?;
        }
    }
    for &(code, (section, start)) in &placed {
        for reference in &code.references {
            let (place, symbol) = ((section, start + u64::from(reference.offset)), writer.symbol(reference.symbol));
            let fixup =
                if reference.fixup == Fixup::Call && writer.is_data(symbol) { Fixup::Near } else { reference.fixup };
            writer.relocate(place, fixup, (Referent::Symbol(symbol), reference.addend))?;
        }
    }
    describe_code(writer, program, &placed)?;
    add_unwinding(writer, isa, &placed)?;
    writer.add_dwarf(|| {
        let described = program.functions.iter().zip(&placed).map(|(function, &(code, start))| {
            let stretches = debug::without_inlining(function, &code.stretches);
            let (bytes, rows) = (code.bytes.len() as u32, debug::rows(function, &stretches));
            dwarf::Code { start, bytes, rows, body: debug::body(function, &stretches, bytes, &code.slot_offsets) }
        });
        Ok(described.collect())
    })
}

/// The writer adds an interface by itself.
fn add_data<'a>(writer: &mut Writer<'a>, data: &'a Data) -> Option<Place> {
    let (size, alignment) = (larva_objects::data_bytes(data), data.alignment.into());
    let content = match data.section {
        Section::ReadOnly if data.pointers.is_empty() => Content::Constants,
        Section::ReadOnly => Content::Tables,
        Section::Writable if data.pointers.is_empty() && data.bytes.iter().all(|&byte| byte == 0) => Content::Zeros,
        Section::Writable => Content::Variables,
        Section::GlobalRoots => Content::GlobalRoots,
        Section::Interface => return None,
    };
    let place = if content == Content::Zeros {
        writer.append_zeros(size, alignment)
    } else {
        let mut bytes = data.bytes.clone();
        bytes.resize(size as usize, 0);
        writer.append(content, &bytes, alignment)
    };
    writer.define(&data.symbol, data.linkage, SymbolKind::Data, place, size);
    Some(place)
}

/// Adds the stack map and the code table.
fn describe_code(writer: &mut Writer<'_>, program: &Program, placed: Placed<'_, '_>) -> Written {
    let (mut table, mut maps, mut mapped) = (CodeTable::new(program.roots), Vec::new(), Vec::new());
    for (function, &(code, start)) in program.functions.iter().zip(placed) {
        let map_index = (!code.stack_map.roots.is_empty()).then_some(maps.len());
        if map_index.is_some() {
            mapped.push(start);
            maps.push(FunctionMap { roots: code.stack_map.roots.clone(), ..code.stack_map });
        }
        let place = |debug::Stretch { position, .. }| (position.line, position.site, position.role == Role::Handover);
        let lines = code.stretches.chunk_by(|(_, first), (_, next)| place(*first) == place(*next));
        let lines = lines.filter(|run| run[0].0 == 0 || run.iter().any(|(_, stretch)| stretch.may_stop));
        let positions = lines.map(|run| (run[0].0, debug::frames(function, run[0].1.position)));
        table.add_function(start, code.bytes.len() as u32, map_index, positions);
    }
    let map = stack_map::encode(program.platform.target.processor, &maps);
    let (section, _) = writer.append(Content::StackMap, &map, WORD.into());
    for (index, (text, start)) in mapped.into_iter().enumerate() {
        let address = (section, stack_map::address_position(index) as u64);
        writer.relocate(address, Fixup::Address, (Referent::Section(text), start as i64))?;
    }
    writer.add_code_table(table, Some((section, map.len())))
}

fn add_unwinding(writer: &mut Writer<'_>, isa: &dyn TargetIsa, placed: Placed<'_, '_>) -> Written {
    let mut frames = None;
    for &(code, (text, start)) in placed {
        match &code.unwinding {
            Unwinding::Dwarf(info) => {
                let new = || isa.create_systemv_cie().map(UnwindTable::new);
                frames = frames.or_else(new);
                let frames = frames.as_mut().ok_or("the target has no unwind tables")?;
                frames.add_function((text, start), |address| info.to_fde(address));
            }
            Unwinding::Windows(info) => {
                let fields = [
                    (text, start),
                    (text, start + code.bytes.len() as u64),
                    writer.append(Content::UnwindCodes, info, 4),
                ];
                for (section, offset) in fields {
                    let field = writer.append(Content::FunctionEntries, &[0; 4], 4);
                    writer.relocate(field, Fixup::ImageOffset, (Referent::Section(section), offset as i64))?;
                }
            }
        }
    }
    frames.map_or(Ok(()), |frames| writer.add_unwind_table(frames))
}
