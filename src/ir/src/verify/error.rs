//! What the verifier finds, and where.

use std::fmt::{self, Display, Formatter};

use crate::{BlockId, Function, FunctionId, GlobalId, LocalId, Name, Position, StructId};

#[derive(Clone, Debug, PartialEq)]
pub struct VerifyError {
    pub kind: &'static str,
    pub message: String,
    /// The item and, in a function, the block and statement.
    pub place: String,
    /// The file and position in the source, if the function states them.
    pub source: Option<(Name, Position)>,
    pub(crate) item: Item,
    pub(crate) part: Part,
}

impl Display for VerifyError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.source.iter().try_for_each(|(file, at)| write!(f, "{file}({},{}): ", at.line, at.column))?;
        write!(f, "error[{}]: {}\n   --> {}", self.kind, self.message, self.place)
    }
}

impl std::error::Error for VerifyError {}

/// What an error is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    /// A function that is not one of the module's.
    Instance,
    Module,
    Struct(StructId),
    Global(GlobalId),
    Function(FunctionId),
    Table(usize),
    Implementation(usize),
    Initializer(usize),
    Entry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Whole,
    Local(LocalId),
    /// The terminator's index is the number of statements.
    Statement(BlockId, usize),
}

/// An error that does not know its place yet.
pub(super) struct Fault {
    pub kind: &'static str,
    pub message: String,
}

pub(super) type Checked<T = ()> = Result<T, Fault>;

impl Fault {
    pub fn at(self, item: Item, place: impl Display) -> VerifyError {
        let Self { kind, message } = self;
        VerifyError { kind, message, place: place.to_string(), source: None, item, part: Part::Whole }
    }

    pub fn in_function(self, item: Item, function: &Function, part: Part) -> VerifyError {
        let (suffix, position) = match part {
            Part::Whole => (String::new(), None),
            Part::Local(local) => (format!(" _{}", local.0), None),
            Part::Statement(id, index) => {
                let block = &function.blocks[id];
                let position = block.statements.get(index).map_or(block.terminator.position, |it| it.position);
                (format!(" bb{}[{index}]", id.0), Some(position).filter(|it| it.line > 0))
            }
        };
        let source = function.source.as_ref();
        let source = source.map(|it| (it.file.clone(), position.unwrap_or(Position { line: it.line, column: 1 })));
        VerifyError { source, part, ..self.at(item, format_args!("{}{suffix}", function.name)) }
    }
}
