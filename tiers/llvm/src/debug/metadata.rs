//! Lines, scopes and variables as LLVM's metadata.

use gimli::constants as dw;
use inkwell::basic_block::BasicBlock;
use inkwell::context::Context;
use inkwell::debug_info::{
    AsDIScope, DIFile, DIFlags, DIFlagsConstants, DILocation, DIScope, DISubprogram, DWARFEmissionKind,
    DWARFSourceLanguage, DebugInfoBuilder, debug_metadata_version,
};
use inkwell::module::{FlagBehavior, Module};
use inkwell::values::{FunctionValue, PointerValue};
use larva_lowering::low::debug::Info;
use larva_lowering::low::{Function, Position, Program, ScopeId, SiteId, Table, VariableId};
use rustc_hash::FxHashMap;

use super::column_of;
use crate::ffi;

/// The line of all code in a generated function. It is never shown.
const GENERATED_LINE: u32 = 1;

pub struct Metadata<'a, 'ctx> {
    context: &'ctx Context,
    builder: DebugInfoBuilder<'ctx>,
    info: Option<&'a Info>,
    /// By symbol. A function has one, whether it is compiled, inlined or both.
    subprograms: FxHashMap<&'a str, (DIFile<'ctx>, DISubprogram<'ctx>)>,
}

pub struct FunctionMetadata<'a, 'ctx> {
    source: &'a Function,
    file: DIFile<'ctx>,
    outermost: DIScope<'ctx>,
    scopes: Table<ScopeId, DIScope<'ctx>>,
    /// The callee and the place of each call that the lowering has inlined.
    sites: Table<SiteId, (DIScope<'ctx>, DILocation<'ctx>)>,
}

impl<'ctx> FunctionMetadata<'_, 'ctx> {
    fn scope(&self, scope: Option<ScopeId>) -> DIScope<'ctx> {
        scope.map_or(self.outermost, |scope| self.scopes[scope])
    }
}

impl<'a, 'ctx> Metadata<'a, 'ctx> {
    pub fn new(context: &'ctx Context, module: &Module<'ctx>, program: &'a Program) -> Self {
        let version = context.i32_type().const_int(debug_metadata_version().into(), false);
        module.add_basic_value_flag("Debug Info Version", FlagBehavior::Warning, version);
        // Without this, line tables omit symbols, and every function into which nothing was inlined.
        let for_profiling = true;
        let kind = if program.debug.is_some() { DWARFEmissionKind::Full } else { DWARFEmissionKind::LineTablesOnly };
        let (builder, _) = module.create_debug_info_builder(
            true,
            DWARFSourceLanguage::C,
            &program.name,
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
        Self { context, builder, info: program.debug.as_deref(), subprograms: FxHashMap::default() }
    }

    fn subprogram(&mut self, source: &'a Function) -> (DIFile<'ctx>, DISubprogram<'ctx>) {
        *self.subprograms.entry(&source.symbol).or_insert_with(|| {
            let (name, file, line) = match &source.origin {
                Some(origin) => (&*origin.name, &*origin.file, origin.line),
                None => (&*source.symbol, "<generated>", GENERATED_LINE),
            };
            let file = self.builder.create_file(file, "");
            let ty = self.builder.create_subroutine_type(file, None, &[], DIFlags::ZERO);
            let (scope, symbol, flags) = (file.as_debug_info_scope(), Some(&*source.symbol), DIFlags::ZERO);
            (file, self.builder.create_function(scope, name, symbol, file, line, ty, false, true, line, flags, true))
        })
    }

    pub fn describe(&mut self, source: &'a Function, target: FunctionValue<'ctx>) -> FunctionMetadata<'a, 'ctx> {
        let (file, subprogram) = self.subprogram(source);
        target.set_subprogram(subprogram);
        let outermost = subprogram.as_debug_info_scope();
        let mut function = FunctionMetadata { source, file, outermost, scopes: Table::new(), sites: Table::new() };
        let line = source.origin.as_ref().map_or(GENERATED_LINE, |origin| origin.line);
        for &parent in source.debug.scopes.values() {
            let block = self.builder.create_lexical_block(function.scope(parent), file, line, 0);
            function.scopes.push(block.as_debug_info_scope());
        }
        for site in source.sites.values() {
            let callee = self.subprogram(&site.callee).1.as_debug_info_scope();
            function.sites.push((callee, self.location(&function, site.position)));
        }
        function
    }

    pub fn location(&self, function: &FunctionMetadata<'a, 'ctx>, position: Position) -> DILocation<'ctx> {
        let origin = function.source.source_of(position).origin.as_ref();
        let line = origin.map_or(GENERATED_LINE, |origin| origin.line_of(position));
        let (scope, call) = position.site.map(|site| function.sites[site]).unzip();
        let scope = scope.unwrap_or_else(|| function.scope(position.scope));
        self.builder.create_debug_location(self.context, line, column_of(position.role), scope, call)
    }

    /// Says that a variable's slot lies at this offset in an `alloca`.
    pub fn declare(
        &self,
        function: &FunctionMetadata<'a, 'ctx>,
        id: VariableId,
        (alloca, offset): (PointerValue<'ctx>, u32),
        entry: BasicBlock<'ctx>,
    ) -> Result<(), inkwell::error::Error> {
        let Some(info) = self.info else { return Ok(()) };
        let variable = &function.source.debug.variables[id];
        let bits = 8 * u64::from(info.types[&variable.ty].bytes.max(1));
        let ty = self.builder.create_basic_type("bits", bits, dw::DW_ATE_unsigned.0.into(), DIFlags::ZERO)?.as_type();
        let (scope, name, file) = (function.scope(variable.scope), id.0.to_string(), function.file);
        let described = self.builder.create_auto_variable(scope, &name, file, 0, ty, true, DIFlags::ZERO, 0);

        let added = (offset > 0).then_some([dw::DW_OP_plus_uconst.0.into(), offset.into()]);
        let steps = added.into_iter().flatten().chain(variable.is_indirect.then_some(dw::DW_OP_deref.0.into()));
        let address = self.builder.create_expression(steps.collect());
        let location = self.location(function, Position { scope: variable.scope, ..Position::default() });
        ffi::declare_variable(&self.builder, alloca, described, address, location, entry);
        Ok(())
    }

    pub fn finish(self) {
        self.builder.finalize();
    }
}
