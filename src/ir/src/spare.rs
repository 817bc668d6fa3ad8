//! Initializers that a module's own entry does without.
//!
//! A language may initialise only what its entry reaches. If the module is then started elsewhere, or serves as a
//! library, the rest must run too.

use crate::{Attribute, Function, FunctionId, Module, Type};

impl Attribute {
    /// On a function that could be an initializer. It runs after the module's, unless its own entry is the program's.
    pub const SPARE_INITIALIZER: &str = "larva.spare_initializer";
    /// On a function without arguments. If it is chosen as the entry, it has [`crate::EntryStyle::Program`].
    pub const PROGRAM: &str = "Larva.Program";

    /// One without arguments.
    pub fn plain(name: &str) -> Self {
        Self { name: name.into(), arguments: Vec::new() }
    }
}

impl Function {
    pub fn has_attribute(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| &*attribute.name == name)
    }
}

impl Module {
    pub fn spare_initializers(&self) -> impl Iterator<Item = FunctionId> {
        let is_spare = |function: &Function| {
            let can_be_one = function.generics.is_empty() && function.argument_count == 0;
            can_be_one && function.result() == Type::UNIT && function.has_attribute(Attribute::SPARE_INITIALIZER)
        };
        self.functions.iter().filter(move |(_, function)| is_spare(function)).map(|(id, _)| id)
    }

    /// Makes the module fit to be started anywhere, or to serve as a library.
    pub fn use_spare_initializers(&mut self) {
        for id in self.spare_initializers().collect::<Vec<_>>() {
            self.functions[id].attributes.retain(|it| &*it.name != Attribute::SPARE_INITIALIZER);
            self.initializers.push(id);
        }
    }
}
