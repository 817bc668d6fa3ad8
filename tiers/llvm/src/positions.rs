//! Source positions on their way through LLVM: they go in as line tables, and are read back from the object's DWARF,
//! by then with the chain of calls that each instruction was inlined through.

use gimli::{EndianSlice, LittleEndian};
use inkwell::context::Context;
use inkwell::debug_info::{
    AsDIScope, DIFlags, DIFlagsConstants, DILocation, DISubprogram, DWARFEmissionKind, DWARFSourceLanguage,
    DebugInfoBuilder, debug_metadata_version,
};
use inkwell::module::{FlagBehavior, Module};
use larva_elf::Frame;
use larva_lowering::low::{Function, Origin, Position, Program};
use rustc_hash::FxHashMap;

use crate::Error;

/// The line of all code in a generated function. It is never shown.
const GENERATED_LINE: u32 = 1;

pub struct LineTables<'ctx>(DebugInfoBuilder<'ctx>);

impl<'ctx> LineTables<'ctx> {
    pub fn new(module: &Module<'ctx>, name: &str) -> Self {
        let version = module.get_context().i32_type().const_int(debug_metadata_version().into(), false);
        module.add_basic_value_flag("Debug Info Version", FlagBehavior::Warning, version);
        // Without this, line tables omit symbols, and every function into which nothing was inlined.
        let for_profiling = true;
        let (language, kind) = (DWARFSourceLanguage::C, DWARFEmissionKind::LineTablesOnly);
        let (builder, _) = module.create_debug_info_builder(
            true,
            language,
            name,
            "",
            "larva",
            true,
            "",
            0,
            "",
            kind,
            0,
            false,
            for_profiling,
            "",
            "",
        );
        Self(builder)
    }

    pub fn describe(&self, function: &Function) -> DISubprogram<'ctx> {
        let (name, file, line) = match &function.origin {
            Some(origin) => (&*origin.name, &*origin.file, origin.line),
            None => (&*function.symbol, "<generated>", GENERATED_LINE),
        };
        let file = self.0.create_file(file, "");
        let ty = self.0.create_subroutine_type(file, None, &[], DIFlags::ZERO);
        let (scope, symbol) = (file.as_debug_info_scope(), Some(&*function.symbol));
        self.0.create_function(scope, name, symbol, file, line, ty, false, true, line, DIFlags::ZERO, true)
    }

    pub fn location(
        &self,
        context: &'ctx Context,
        scope: DISubprogram<'ctx>,
        function: &Function,
        position: Position,
    ) -> DILocation<'ctx> {
        let line = function.origin.as_ref().map_or(GENERATED_LINE, |origin| origin.line_of(position));
        self.0.create_debug_location(context, line, position.column, scope.as_debug_info_scope(), None)
    }

    pub fn finish(self) {
        self.0.finalize();
    }
}

pub struct Reader<'a, 'dwarf> {
    dwarf: addr2line::Context<EndianSlice<'dwarf, LittleEndian>>,
    /// By symbol.
    origins: FxHashMap<&'a [u8], Option<&'a Origin>>,
}

impl<'a, 'dwarf> Reader<'a, 'dwarf> {
    /// `sections` holds the debug sections by name, relocated.
    pub fn new(program: &'a Program, sections: &'dwarf FxHashMap<Vec<u8>, Vec<u8>>) -> Result<Self, Error> {
        let load = |id: gimli::SectionId| {
            let bytes = sections.get(id.name().as_bytes()).map_or(&[][..], Vec::as_slice);
            Ok(EndianSlice::new(bytes, LittleEndian))
        };
        let dwarf = gimli::Dwarf::load(load).and_then(addr2line::Context::from_dwarf).map_err(Error::internal)?;
        let origins = program.functions.iter().map(|function| (function.symbol.as_bytes(), function.origin.as_ref()));
        Ok(Self { dwarf, origins: origins.collect() })
    }

    /// Ascending offsets into the code at this address, each with its frames, outermost first.
    pub fn positions(&self, start: u64, bytes: u64) -> Result<Vec<(u32, Vec<Frame<'a>>)>, Error> {
        let rows = self.dwarf.find_location_range(start, start + bytes).map_err(Error::internal)?;
        rows.map(|(address, ..)| address.max(start))
            .map(|address| Ok(((address - start) as u32, self.frames(address)?)))
            .collect()
    }

    fn frames(&self, address: u64) -> Result<Vec<Frame<'a>>, Error> {
        let mut found = self.dwarf.find_frames(address).skip_all_loads().map_err(Error::internal)?;
        let mut frames = Vec::new();
        while let Some(frame) = found.next().map_err(Error::internal)? {
            let origin = frame.function.and_then(|function| self.origins.get(function.name.slice()));
            let origin = origin.ok_or_else(|| Error::internal("the line tables name no function of the program"))?;
            let line = frame.location.and_then(|location| location.line).unwrap_or(0);
            frames.extend(origin.map(|origin| Frame { origin, line }));
        }
        frames.reverse();
        Ok(frames)
    }
}
