//! Takes this folder's place on a system whose code the loader cannot read.

mod way;

use std::convert::Infallible;
use std::ffi::OsString;

use larva_lowering::Timings;

pub use self::way::{Laziness, Way};
use crate::error::Error;
use crate::plan::Plan;

pub struct Ready {
    pub entry: String,
    never: Infallible,
}

impl Ready {
    pub fn start(self, _: Vec<OsString>) -> Result<Infallible, Error> {
        Ok(self.never)
    }
}

/// So that a plain `larva run` builds.
pub fn is_cramped() -> bool {
    true
}

pub fn prepare(_: &Plan, _: Way, _: &Timings) -> Result<Option<Ready>, Error> {
    Err(Error::Usage("`--jit` is not supported yet on this system, only on Linux".into()))
}
