//! The sources of the System library, and which of them a program needs.
//!
//! Declaring the whole library would take longer than the rest of a small build. So each folder of it is a *section*,
//! which is read only if the program has one of its words. A missing section can only cause an error, and a program with
//! errors is checked again with all of them.

use std::ops::BitOr;

use serde::{Deserialize, Serialize};

/// Pairs of path and text.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/system_files.rs"));

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sections(u16);

const FOLDERS: [&str; 12] =
    ["arrays", "collections", "interop", "io", "net", "random", "tasks", "threads", "time", "tuples", "types", "wide"];

impl Sections {
    pub const CORE: Self = Self(0);
    pub const ALL: Self = Self(u16::MAX);
    pub const ARRAYS: Self = Self(1);
    const COLLECTIONS: Self = Self(1 << 1);
    const INTEROP: Self = Self(1 << 2);
    pub const IO: Self = Self(1 << 3);
    const NET: Self = Self(1 << 4);
    const RANDOM: Self = Self(1 << 5);
    const TASKS: Self = Self(1 << 6);
    const THREADS: Self = Self(1 << 7);
    const TIME: Self = Self(1 << 8);
    const TUPLES: Self = Self(1 << 9);
    pub const TYPES: Self = Self(1 << 10);
    pub const WIDE: Self = Self(1 << 11);
    /// No folder: the program reaches out to C or to the runtime by itself.
    const FOREIGN: Self = Self(1 << 12);

    /// The section that a name or a contextual word calls for, with those that it uses.
    pub fn of_word(word: &str) -> Self {
        match word {
            "PriorityQueue" | "SortedDictionary" | "SortedSet" | "LinkedList" | "LinkedListNode" | "Span" | "Spans" => {
                Self::COLLECTIONS
            }
            "InteropServices" => Self::INTEROP,
            "IO" | "Encoding" | "UTF8Encoding" | "OpenStandardInput" | "OpenStandardOutput" | "OpenStandardError" => {
                Self::IO
            }
            "Net" => Self::NET | Self::IO,
            "Random" => Self::RANDOM,
            "Tasks" | "async" => Self::TASKS | Self::THREADS | Self::COLLECTIONS,
            "Threading" => Self::THREADS,
            "TimeSpan" | "Diagnostics" => Self::TIME,
            "Tuple" | "ValueTuple" | "ToTuple" => Self::TUPLES,
            "Type" | "GetType" | "nameof" => Self::TYPES,
            "Int128" | "Int256" | "UInt128" | "UInt256" | "Float16" | "Float128" | "Float256" => Self::WIDE,
            "int" | "uint" | "integer" | "numeric" => Self::WIDE,
            "Import" | "Export" | "extern" => Self::FOREIGN,
            _ => Self::CORE,
        }
    }

    /// Whether one of [`FILES`] is among them.
    pub fn has_file(self, path: &str) -> bool {
        let folder = path.rsplit_once('/').and_then(|(folders, _)| folders.strip_prefix("System/"));
        folder.is_none_or(|folder| {
            self.0 >> FOLDERS.iter().position(|it| *it == folder).expect("each folder is a section") & 1 == 1
        })
    }

    /// Whether the program's code may run on more than one thread.
    pub fn allow_threads(self) -> bool {
        self.0 & (Self::THREADS | Self::FOREIGN).0 != 0
    }
}

impl BitOr for Sections {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_section_compiles_with_those_that_its_word_brings() {
        let words = [
            "Span",
            "InteropServices",
            "IO",
            "Net",
            "Random",
            "Tasks",
            "Threading",
            "TimeSpan",
            "Tuple",
            "Type",
            "Int128",
        ];
        let all: Vec<_> = words.map(Sections::of_word).into_iter().chain([Sections::ARRAYS, Sections::CORE]).collect();
        assert!(FILES.iter().all(|(path, _)| all.iter().any(|sections| sections.has_file(path))));
        for sections in all {
            let module = crate::compile_sections(sections).unwrap_or_else(|failure| panic!("{sections:?}: {failure}"));
            assert_eq!(larva_ir::verify(&module).map_err(|errors| errors[0].to_string()), Ok(()));
        }
    }
}
