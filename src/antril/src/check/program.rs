//! Checks bodies on demand and keeps them, so that a build pays only for the part of the library that it reaches.

use std::rc::Rc;

use indexmap::IndexSet;
use larva_ir::{Native, Table};
use rustc_hash::FxHashSet;

use super::{bodies, constants};
use crate::model::{Contents, FunctionBody, FunctionId, Model};
use crate::syntax::Arena;
use crate::tree::Body;

pub struct Bodies<'m, 'a> {
    model: &'m Model<'a>,
    checked: Table<FunctionId, Option<Rc<Body<'a>>>>,
    /// Between [`Self::start_brief`] and its end, the functions whose bodies lie in `scratch`.
    brief: Option<Vec<FunctionId>>,
    scratch: Box<Arena>,
}

impl<'m, 'a> Bodies<'m, 'a> {
    pub fn new(model: &'m Model<'a>) -> Self {
        Self { model, checked: Table::filled(None, model.functions.len()), brief: None, scratch: Box::default() }
    }

    /// The body of a function. An abstract one has no statements.
    pub fn get(&mut self, id: FunctionId) -> Rc<Body<'a>> {
        let model = self.model;
        model.consult(model.functions[id].span.file);
        if let Some(known) = &self.checked[id] {
            return known.clone();
        }
        // Other files need the generic and the library's bodies again, and the model keeps a static's constant.
        let function = &model.functions[id];
        let is_lasting = !function.generics.is_empty()
            || model.is_library(function.span.file)
            || matches!(function.body, FunctionBody::StaticInitializers(_));
        let arena = self.brief.as_mut().filter(|_| !is_lasting).map_or(model.arena, |brief| {
            brief.push(id);
            // SAFETY: only this body will point into it, and `end_brief` drops that before it frees anything.
            unsafe { &*std::ptr::from_ref::<Arena>(&self.scratch) }
        });
        self.checked[id].insert(Rc::new(bodies::check_function(model, id, arena))).clone()
    }

    /// Most bodies that are checked from now on will be forgotten by [`Self::end_brief`].
    pub fn start_brief(&mut self) {
        self.brief = Some(Vec::new());
    }

    /// # Safety
    /// Nothing that [`Self::get`] has given since [`Self::start_brief`] may be used again.
    pub unsafe fn end_brief(&mut self) {
        self.brief.take().into_iter().flatten().for_each(|id| self.checked[id] = None);
        self.scratch.reset();
    }

    /// Checks these constants and bodies, and gives the symbols that they export to C.
    pub fn check(&mut self, contents: &Contents) -> Vec<String> {
        let model = self.model;
        contents.constants.iter().for_each(|&id| _ = constants::value_of(model, id));
        let (mut calls, mut exports) = (Vec::new(), IndexSet::new());
        for (id, function) in contents.functions.iter().map(|&id| (id, &model.functions[id])) {
            // Generated members are made only if they are used.
            if !matches!(function.body, FunctionBody::EnumToString | FunctionBody::FlagOperator | FunctionBody::Record)
            {
                let body = self.get(id);
                calls.extend(&body.calls_on_readonly);
                if let Some(Native::Export(symbol)) = &body.native
                    && !exports.insert(symbol.to_string())
                {
                    let hint = "C has no overloads or namespaces: write '[Export(\"another_name\")]'";
                    model.error_with_hint(1056, function.span, format!("'{symbol}' is exported twice"), hint);
                }
            }
        }
        let mut harmless = FxHashSet::default();
        for crate::tree::ReadonlyCall { method, span, is_constant } in calls {
            if self.changes_this(method, &mut harmless) {
                let (code, what) = if is_constant { (2140, "a constant") } else { (2070, "readonly") };
                let message = format!("'{}' changes its value, which is {what} here", model.show_function(method));
                model.error(code, span, message);
            }
        }
        model.check_written_instances();
        exports.into_iter().collect()
    }

    /// Whether a method of a value writes to it, itself or through others. `harmless` holds those known not to.
    fn changes_this(&mut self, method: FunctionId, harmless: &mut FxHashSet<FunctionId>) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![method]);
        while let Some(next) = pending.pop() {
            if !harmless.contains(&next) && seen.insert(next) {
                let body = self.get(next);
                if body.writes_this {
                    return true;
                }
                pending.extend(&body.calls_on_this);
            }
        }
        harmless.extend(seen);
        false
    }
}
