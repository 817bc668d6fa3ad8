//! Inlines the library's small accessors into quick code, as a debug build does.

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::Lazy;
use crate::data::Needs;
use crate::instances::Code;
use crate::low::{Callee, Function};
use crate::optimize::inline::{self, Body};
use crate::passes::Runner;
use crate::{Error, debug};

/// How far accessors are followed into those that they call, which also ends a cycle of them.
const MAX_DEPTH: usize = 4;
/// Of Larva IR. A function with more is not lowered to see whether it is small.
const MAX_BLOCKS: usize = 12;

type Accessor = Option<Arc<(Body, Needs)>>;

/// By function, for those that were looked at.
#[derive(Default)]
pub(super) struct Accessors(RwLock<FxHashMap<usize, Accessor>>);

impl Lazy<'_> {
    pub(super) fn inline_accessors(
        &self,
        function: &mut Function,
        needs: &mut Needs,
        depth: usize,
        runner: &Runner<'_>,
    ) -> Result<(), Error> {
        let mut found = FxHashMap::default();
        for (_, call) in function.usual_calls().filter(|_| depth < MAX_DEPTH) {
            if let Callee::Direct(symbol) = &call.callee
                && !found.contains_key(symbol)
                && let Some(accessor) = self.accessor(self.numbers[symbol], depth, runner)?
            {
                needs.extend(accessor.1.clone());
                found.insert(symbol.clone(), accessor);
            }
        }
        let body_of = |callee: &Callee| if let Callee::Direct(it) = callee { Some(&found.get(it)?.0) } else { None };
        runner.on_function("accessors", function, |function| inline::accessors(function, body_of))
    }

    fn accessor(&self, number: usize, depth: usize, runner: &Runner<'_>) -> Result<Accessor, Error> {
        let instance = self.instance(number);
        if instance.code != Code::Body || instance.body.blocks.len() > MAX_BLOCKS || !debug::is_hidden(&instance.body) {
            return Ok(None);
        } else if let Some(known) = self.accessors.0.read().unwrap_or_else(PoisonError::into_inner).get(&number) {
            return Ok(known.clone());
        }
        let (mut unit, mut needs) = self.source(number, runner)?;
        self.inline_accessors(&mut unit.function, &mut needs, depth + 1, runner)?;
        let accessor = Body::of_accessor(&unit.function).map(|body| Arc::new((body, needs)));
        self.accessors.0.write().unwrap_or_else(PoisonError::into_inner).insert(number, accessor.clone());
        Ok(accessor)
    }
}
