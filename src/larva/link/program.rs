//! Makes one program of objects and libraries: checks that they belong together, and adds what joins them.

use std::collections::{BTreeMap, HashMap, HashSet};

use larva_lowering::{Options, Timings, low, native_address};

use super::agreement::{self, Unit};
use super::input::{Contents, Input};
use super::start::Start;
use super::{Kind, line, problems};
use crate::error::Error;
use crate::tier::{Form, Generator, Tier};

pub struct Program<'a> {
    pub inputs: &'a [Input],
    /// An object with the entry wrapper, and with the addresses of the imported C functions that the inputs define.
    pub glue: Option<Vec<u8>>,
    /// Its linked name, unless an object that is a whole program has it.
    pub entry: Option<String>,
}

impl<'a> Program<'a> {
    pub fn new(inputs: &'a [Input], kind: Kind<'_>, target: low::Target) -> Result<Self, Error> {
        let platform = platform(inputs, target)?;
        let units_of = |input: &'a Input| {
            let interfaces = input.larva().into_iter().flat_map(|object| &object.interfaces);
            interfaces.map(|interface| Unit { path: &input.path, interface })
        };
        let units: Vec<_> = inputs.iter().flat_map(units_of).collect();
        let timings = Timings::default();
        let mut program = Program { inputs, glue: None, entry: None };
        let is_whole_program = has_whole_program(inputs, &units, kind)?;
        if !is_whole_program {
            agreement::check(&units)?;
        }
        check_c_definitions(inputs)?;
        let mut glue = if is_whole_program {
            low::Program::empty("entry".into(), platform, low::Roots::Precise)
        } else {
            check_boxes(inputs)?;
            let start = Start::choose(&units, kind)?;
            program.entry = start.name();
            let code =
                larva_lowering::lower(&start.module(&units), Options { platform, ..Options::default() }, &timings);
            code.map_err(|error| Error::Failed(error.to_string()))?
        };
        line::check_export_names(program.c_exports().map(String::as_str))?;
        glue.data.extend(c_addresses(inputs));
        if !glue.data.is_empty() {
            let tier = if platform.unwinds { Tier::Llvm { level: 0 } } else { Tier::Cranelift };
            program.glue = Some(Generator::new(tier, "generic", false).generate(&glue, Form::Object, &timings)?);
        }
        Ok(program)
    }

    pub fn c_exports(&self) -> impl Iterator<Item = &'a String> + use<'a> {
        self.inputs.iter().filter_map(Input::larva).flat_map(|object| &object.c_exports)
    }
}

/// Refuses inputs that are for another target, or that differ in how exceptions travel.
fn platform(inputs: &[Input], target: low::Target) -> Result<low::Platform, Error> {
    if let Some((input, other)) = inputs.iter().find_map(|it| Some((it, it.target.filter(|&its| its != target)?))) {
        return Err(Error::file(
            &input.path,
            format!("it was compiled for {}, and this link is for {}", other.name, target.name),
        ));
    }
    let first = |unwinds| inputs.iter().find(|input| input.larva().is_some_and(|object| object.unwinds == unwinds));
    match (first(true), first(false)) {
        (Some(one), Some(other)) => Err(problems::one(format!(
            "{} passes exceptions by SEH and {} by a flag: compile the first with `--exceptions flag`",
            one.path.display(),
            other.path.display()
        ))),
        (unwinding, _) => Ok(low::Platform { target, unwinds: unwinding.is_some() }),
    }
}

/// Such an object was optimized as all that there is, and has its own copy of System, so no module can join it.
fn has_whole_program(inputs: &[Input], units: &[Unit<'_>], kind: Kind<'_>) -> Result<bool, Error> {
    let objects = || inputs.iter().filter_map(|input| Some((input, input.larva()?)));
    let mut whole = objects().filter(|(_, object)| object.is_whole_program).map(|(input, _)| input.path.display());
    let Some(program) = whole.next() else {
        return match objects().find(|(_, object)| object.interfaces.is_empty()) {
            Some((input, _)) => Err(Error::file(&input.path, "its interface is missing: rebuild it with --library")),
            None if units.is_empty() => Err(problems::one("none of these files was compiled by larva")),
            None => Ok(false),
        };
    };
    let problem = match (whole.next(), units.first(), kind) {
        (Some(other), ..) => format!("so is {other}, so the entry is a duplicate: compile both with --library"),
        (_, Some(unit), _) => format!("{} cannot join it: compile both with --library", unit.path.display()),
        (.., Kind::StartingAt(_)) => "its entry is fixed: compile it with --entry, or with --library".into(),
        _ => return Ok(true),
    };
    Err(problems::one(format!("{program} is a whole program, and {problem}")))
}

/// The object that exports a value describes its box, but only if it knows of the root class.
fn check_boxes(inputs: &[Input]) -> Result<(), Error> {
    let defined: HashSet<_> = inputs.iter().filter_map(Input::larva).flat_map(|object| &object.boxes).collect();
    let mut found = Vec::new();
    for input in inputs {
        let missing = input.larva().into_iter().flat_map(|it| &it.wanted_boxes).filter(|it| !defined.contains(it));
        for (ty, root) in missing.filter_map(|name| name.rsplit_once(" in ")) {
            let (user, ty, root) = (input.path.display(), problems::shown(ty), problems::shown(root));
            found.push(format!(
                "{user} boxes `{ty}`, so the module that exports it must import the root class `{root}`"
            ));
        }
    }
    problems::refuse_any(found)
}

/// Whether one C object may repeat a symbol of another is the linker's business, since the symbol may be weak.
fn check_c_definitions(inputs: &[Input]) -> Result<(), Error> {
    let (mut homes, mut found) = (HashMap::new(), Vec::new());
    for input in inputs {
        let exports = input.larva().map_or(&[][..], |object| &object.c_exports);
        let repeated = exports.iter().filter_map(|name| Some((name, homes.insert(name, &input.path)?)));
        found.extend(repeated.map(|(name, first)| problems::duplicate(name, first, &input.path)));
        let defined = if let Contents::CObject(symbols) = &input.contents { symbols } else { exports };
        if defined.iter().any(|name| name == "main") {
            let hint = "a C program calls Larva code through a shared library, which --library makes";
            found.push(format!("{} defines `main`, and so does Larva's runtime: {hint}", input.path.display()));
        }
    }
    problems::refuse_any(found)
}

/// Binds each imported C function that an input defines. The others are looked up when they are first called.
fn c_addresses(inputs: &[Input]) -> impl Iterator<Item = low::Data> {
    let defined: HashSet<_> = inputs.iter().flat_map(Input::c_symbols).map(String::as_str).collect();
    let words = inputs.iter().filter_map(Input::larva).flat_map(|object| &object.c_imports);
    let functions: BTreeMap<_, _> = words.filter_map(|word| Some((word, native_address::function_of(word)?))).collect();
    let at_hand = functions.into_iter().filter(move |(_, function)| defined.contains(function));
    at_hand.map(|(word, function)| native_address::bound(word, function))
}
