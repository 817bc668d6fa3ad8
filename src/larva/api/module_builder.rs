//! Builds a module's functions and globals. Its types are in [`super::classes`].

use std::collections::HashMap;

use larva_ir::{self as ir, BodyBuilder, Entry, EntryStyle, Linkage, StructId, Table};

use super::{Error, FunctionBuilder, Module, Place, Type};

/// A function of the module that is being built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(pub(super) ir::FunctionId);

/// Builds a [`Module`]: declare its types and functions, then [`define`](Self::define) each function.
///
/// No method fails or panics. [`finish`](Self::finish) reports the first misuse, or what the verifier finds.
/// Generics, borrows, raw pointers and intrinsics are written in text IR, in a module from which this one imports.
#[derive(Debug)]
pub struct ModuleBuilder {
    pub(super) module: ir::Module,
    pub(super) root: StructId,
    pub(super) string: ir::Type,
    pub(super) subclasses: HashMap<StructId, Vec<StructId>>,
    /// For a subject and an owner, the position of their method table.
    pub(super) tables: HashMap<(StructId, StructId), usize>,
    pub(super) has_bodies: bool,
    misuse: Option<String>,
}

impl ModuleBuilder {
    /// Starts a module. Others import from it as `name::item`.
    pub fn new(name: &str) -> ModuleBuilder {
        let mut module = ir::Module { name: name.into(), ..ir::Module::default() };
        let (root, string) = super::classes::import_system_classes(&mut module);
        let (subclasses, tables) = (HashMap::new(), HashMap::new());
        ModuleBuilder { module, root, string, subclasses, tables, has_bodies: false, misuse: None }
    }

    /// Declares a variable that starts as zero and lives as long as the program.
    pub fn global(&mut self, name: &str, ty: Type) -> Place {
        let global =
            ir::Global { name: name.into(), linkage: Linkage::Internal, generics: Vec::new(), ty: ty.0, initial: None };
        Place { place: ir::Place::global(self.module.globals.push(global), Vec::new()), ty }
    }

    /// Declares a function, with the name and type of each parameter. Its name is unique in the module.
    pub fn function(&mut self, name: &str, parameters: &[(&str, Type)], result: Type) -> Function {
        let parameters = parameters.iter().map(|&(name, ty)| ir::Local { ty: ty.0, name: Some(name.into()) });
        self.declare(BodyBuilder::new(name.into(), parameters, result.0), Linkage::Internal)
    }

    /// Declares a function of another module, such as `shapes::area` or `System::Console.WriteLine`.
    /// The signature chooses among the overloads of `System`.
    pub fn import(&mut self, symbol: &str, parameters: &[Type], result: Type) -> Function {
        let name = format!("{symbol}#{}", self.module.functions.len());
        let parameters = parameters.iter().map(|ty| ir::Local { ty: ty.0, name: None });
        self.declare(BodyBuilder::new(name.into(), parameters, result.0), Linkage::Import(symbol.into()))
    }

    fn declare(&mut self, signature: BodyBuilder, linkage: Linkage) -> Function {
        Function(self.module.functions.push(ir::Function { linkage, blocks: Table::new(), ..signature.finish() }))
    }

    /// Lets other modules import a function.
    pub fn export(&mut self, function: Function) {
        if let Some(declared) = self.own_function(function) {
            declared.linkage = Linkage::Export;
        }
    }

    /// Starts the program at a function without parameters. An integer result is the exit code.
    pub fn set_entry(&mut self, function: Function) {
        self.module.entry = Some(Entry { function: function.0, declared: function.0, style: EntryStyle::Program });
    }

    /// Says where the function was written. Traces and debuggers show it, with the positions set in its body.
    pub fn set_source(&mut self, function: Function, file: &str, line: u32) {
        if let Some(declared) = self.own_function(function) {
            declared.source = Some(ir::Source { file: file.into(), line });
        }
    }

    /// Gives a function the body that `build` makes, and returns what `build` does.
    pub fn define<T>(&mut self, function: Function, build: impl FnOnce(&mut FunctionBuilder<'_>) -> T) -> T {
        self.has_bodies = true;
        let declared = self.own_function(function).map(|declared| declared.clone());
        if let Some(declared) = declared.as_ref().filter(|declared| !declared.blocks.is_empty()) {
            self.refuse(format!("`{}` is defined twice", declared.name));
        }
        let declared = declared.unwrap_or_else(|| BodyBuilder::new("".into(), [], ir::Type::UNIT).finish());
        let mut builder = FunctionBuilder::new(self, &declared);
        let result = build(&mut builder);
        let ir::Function { locals, blocks, .. } = builder.finish();
        if let Some(declared) = self.own_function(function) {
            (declared.locals, declared.blocks) = (locals, blocks);
        }
        result
    }

    /// Verifies the module.
    pub fn finish(self) -> Result<Module, Error> {
        Module::verified(|| match self.misuse {
            Some(misuse) => Err(format!("error in module `{}`: {misuse}", self.module.name)),
            None => Ok(self.module),
        })
    }

    fn own_function(&mut self, function: Function) -> Option<&mut ir::Function> {
        let is_own = self.module.functions.get(function.0).is_some_and(|it| !matches!(it.linkage, Linkage::Import(_)));
        if !is_own {
            self.refuse("a function that is imported, or from another builder, is used as this module's own".into());
        }
        is_own.then(|| &mut self.module.functions[function.0])
    }

    pub(super) fn refuse(&mut self, misuse: String) {
        self.misuse.get_or_insert(misuse);
    }
}
