//! The attributes by which a module tells whatever links it how a program starts.
//!
//! A module's initializers serve any use of it. A front end that has seen the whole program may know better, for as long
//! as the other modules are the ones that it saw.

use crate::{Attribute, AttributeArgument, Function, Name};

impl Attribute {
    /// On a function without arguments. If it is chosen as the entry, it has [`crate::EntryStyle::Program`].
    pub const PROGRAM: &str = "Larva.Program";
    /// Lists the linked names of functions, of any linkage, that other modules had when this one was made. A front end
    /// names one after a hash of its module's sources, so that a change is noticed.
    pub const ASSUMES: &str = "larva.assumes";
    /// On an entry. Lists by linked name, and in order, the only initializers that it needs of its own module and of
    /// those that it [assumes](Self::ASSUMES).
    pub const INITIALIZERS: &str = "larva.initializers";

    pub fn with_texts(name: &str, texts: impl IntoIterator<Item = Name>) -> Self {
        Self { name: name.into(), arguments: texts.into_iter().map(AttributeArgument::Text).collect() }
    }
}

impl Function {
    pub fn has_attribute(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| &*attribute.name == name)
    }

    /// The text arguments of its attributes with this name.
    pub fn attribute_texts(&self, name: &str) -> impl Iterator<Item = &Name> {
        let arguments = self.attributes.iter().filter(move |it| &*it.name == name).flat_map(|it| &it.arguments);
        arguments.filter_map(|argument| if let AttributeArgument::Text(text) = argument { Some(text) } else { None })
    }
}
