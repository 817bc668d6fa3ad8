//! One of the modules into which a front end cuts a whole program, so that each can be compiled and cached by itself.

use crate::{FunctionId, FunctionRef, Module, Type, lvo};

/// The module's names are linked ones already, and it may import from its own project. The part that has the entry
/// starts the program. All parts come from one set of declarations, so nothing checks that they agree.
#[derive(Debug, Default)]
pub struct Part {
    pub module: Module,
    /// The function that the user knows as the entry, if it is defined here.
    pub main: Option<FunctionId>,
    /// Other parts import each as a function without type parameters, named by [`Module::linked_instance_name`].
    pub exported_instances: Vec<FunctionRef>,
    /// Instances of generic classes whose descriptors it defines for others, and those that it leaves to another.
    pub exported_classes: Vec<Type>,
    pub imported_classes: Vec<Type>,
    /// Some part may start a thread, or be called by one of C's.
    pub has_threads: bool,
}

impl Part {
    /// They are equal only for equal parts.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Self { module, main, exported_instances, exported_classes, imported_classes, has_threads } = self;
        let mut bytes = lvo::write(module);
        bytes.extend(format!("{main:?}{exported_instances:?}{exported_classes:?}{imported_classes:?}").as_bytes());
        bytes.push((*has_threads).into());
        bytes
    }
}
