//! Finds the function at which a program starts, and checks its form.

use larva_abi::entry::MAX_ARGUMENTS;
use larva_ir::EntryStyle;

use crate::model::{FunctionId, FunctionKind, Model, Ty, TypeKind};

#[derive(Clone, Copy)]
pub struct Entry {
    pub function: FunctionId,
    pub style: EntryStyle,
    /// Its parameter is the command line, as a `str[]`.
    pub takes_words: bool,
}

/// The function called `name`, or else `Main`. The error says why there is none.
pub fn find(model: &Model, name: Option<&str>) -> Result<Entry, String> {
    let is_wanted = |&id: &FunctionId| {
        let (function, owner) = (&model.functions[id], &model.types[model.functions[id].owner]);
        let is_loose = owner.kind == TypeKind::Module;
        let is_named = |name: &str| {
            let (home, short) = name.rsplit_once('.').unwrap_or(("", name));
            short == function.name
                && (home == model.qualified_name(function.owner)
                    || is_loose && home == model.namespace_name(owner.namespace))
        };
        is_candidate(model, id) && name.map_or(is_loose && function.name == "Main", is_named)
    };
    let mut found: Vec<_> = model.functions.ids().filter(is_wanted).collect();
    match name {
        Some(_) if found.iter().any(|&id| form(model, id).is_some()) => found.retain(|&id| form(model, id).is_some()),
        Some(name) if found.is_empty() => return Err(format!("there is no static function '{name}' to start at")),
        None if found.is_empty() => return Err("the program has no function 'Main' directly in a namespace".into()),
        _ => {}
    }
    let function = &model.functions[found[0]];
    // Twins in one namespace have been reported as such.
    for other in found[1..]
        .iter()
        .map(|&id| &model.functions[id])
        .filter(|it| (it.owner, it.params) != (function.owner, function.params))
    {
        let message = format!("the program has more than one '{}'", other.name);
        model.error_with_hint(1035, other.span, message, "remove one, or choose with '--entry Namespace.Main'");
    }
    form(model, found[0]).ok_or_else(|| {
        let message = format!("a program cannot start at '{}'", model.show_function(found[0]));
        let hint =
            "it takes nothing or 'str[]' and gives nothing or an integer, or takes up to four integers or 'bool's";
        if !function.params.contains(&Ty::ERROR) && !function.result.is_error() {
            model.error_with_hint(1031, function.span, message.clone(), hint);
        }
        message
    })
}

pub fn is_candidate(model: &Model, id: FunctionId) -> bool {
    let function = &model.functions[id];
    let is_written =
        function.kind == FunctionKind::Method && model.types[function.owner].static_initializer != Some(id);
    is_written && function.is_static && model.is_own(function.span.file)
}

pub fn form(model: &Model, id: FunctionId) -> Option<Entry> {
    let function = &model.functions[id];
    let takes_words = function.params == [model.tys.array(model.known().str)];
    let gives_code = function.result == Ty::VOID || function.result.is_integer();
    let takes_numbers =
        function.params.len() <= MAX_ARGUMENTS && function.params.iter().all(|&ty| ty.is_integer() || ty == Ty::BOOL);
    let style = if gives_code && (takes_words || function.params.is_empty()) {
        EntryStyle::Program
    } else if takes_numbers && (gives_code || function.result.as_primitive().is_some()) {
        EntryStyle::Calculation
    } else {
        return None;
    };
    let is_emulated = |ty: &Ty| ty.as_primitive().is_some_and(|primitive| primitive.is_emulated());
    let is_plain = function.generics.is_empty() && !function.params.iter().chain([&function.result]).any(is_emulated);
    is_plain.then_some(Entry { function: id, style, takes_words })
}
