//! A hash of all that a tier can see of a program. It is the same in every run of one build of the compiler.

use std::hash::{Hash, Hasher};

use super::{Callee, Program, Slot, debug};

impl Program {
    pub fn fingerprint(&self) -> blake3::Hash {
        let Self { name, platform, roots, functions, data, debug, bounds_checks: _, unprofiled_functions: _ } = self;
        let mut bytes = Bytes::default();
        (name, platform, roots, functions, data, debug).hash(&mut bytes);
        blake3::hash(&bytes.0)
    }
}

#[derive(Default)]
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes are hashed as a whole")
    }
}

// A type hashes as its address, and prints as what it is.
impl Hash for debug::Source {
    fn hash<H: Hasher>(&self, state: &mut H) {
        format!("{self:?}").hash(state);
    }
}

impl Hash for debug::Info {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { types, subclasses, statics } = self;
        let mut types: Vec<_> = types.iter().map(|entry| format!("{entry:?}")).collect();
        types.sort_unstable();
        (types, format!("{subclasses:?}{statics:?}")).hash(state);
    }
}

impl Hash for Slot {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { bytes, alignment, roots } = self;
        (bytes, alignment, roots.len()).hash(state);
        roots.iter().for_each(|root| (root.offset, root.kind as u8).hash(state));
    }
}

impl Hash for Callee {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Direct(symbol) | Self::Unnoticed(symbol) => symbol.hash(state),
            Self::Indirect(code) => code.hash(state),
            Self::Atomic(operation) => operation.hash(state),
            Self::Wide(op) => op.hash(state),
            Self::External { symbol, effect, preserves_registers } => {
                (symbol, *effect as u8, preserves_registers).hash(state);
            }
        }
    }
}
