//! The memory mode of each function. The functions that share one are a *domain*.

use crate::{Attribute, Function, Mode, Module};

impl Attribute {
    /// On a function whose memory mode is not its module's. It names the mode, or is [`Self::ANY_MODE`].
    pub const MODE: &str = "larva.gc";
    /// For library code, which deletes nothing: it takes the program's mode, or tracing if that is manual.
    pub const ANY_MODE: &str = "any";
}

impl Module {
    pub fn mode_of(&self, function: &Function) -> Mode {
        match function.attribute_texts(Attribute::MODE).next().map(|name| Mode::from_name(name)) {
            Some(Some(mode)) => mode,
            Some(None) if self.memory == Mode::Manual => Mode::Tracing,
            _ => self.memory,
        }
    }

    /// The modes of its domains, by their numbers. Its own comes first.
    pub fn domains(&self) -> Vec<Mode> {
        let mut is_used = [false; Mode::ALL.len()];
        self.functions.values().for_each(|function| is_used[self.mode_of(function) as usize] = true);
        let others = Mode::ALL.into_iter().filter(|&mode| is_used[mode as usize] && mode != self.memory);
        std::iter::once(self.memory).chain(others).collect()
    }

    /// Whether a `box` occurs in any field or local.
    pub fn has_boxes(&self) -> bool {
        let locals = self.functions.values().flat_map(|function| function.locals.values()).map(|local| local.ty);
        self.structs
            .values()
            .flat_map(|item| &item.fields)
            .map(|field| field.ty)
            .chain(locals)
            .any(|ty| ty.mentions_box())
    }

    /// Lets its functions keep their mode in a module that has another.
    pub(crate) fn state_modes(&mut self) {
        for function in self.functions.values_mut().filter(|it| !it.has_attribute(Attribute::MODE)) {
            function.attributes.push(Attribute::with_texts(Attribute::MODE, [self.memory.name().into()]));
        }
    }
}

/// Why one program cannot have all these domains, if it cannot.
pub fn unsafe_pairing(domains: &[Mode]) -> Option<String> {
    let other =
        domains.iter().find(|mode| matches!(mode, Mode::Arena | Mode::Manual) && domains.contains(&Mode::Counting))?;
    Some(format!(
        "code with `gc: refcount` cannot be linked with code with `gc: {}`: counting would touch objects that were freed. \
         Give one of them the other's mode, or tracing",
        other.name()
    ))
}
