//! What boxes, counting and regions need to know of a function. `docs/memory.md` has the rules.

mod access;
mod lifetimes;
mod liveness;
mod modes;
mod regions;

pub use access::Access;
pub use liveness::Liveness;
pub use modes::unsafe_pairing;
pub use regions::OpenRegions;
