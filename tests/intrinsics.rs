//! The table of intrinsics against its manual and its tests, and what a program pays for those that it does not use.

use std::fs;

use crate::support::Folder;
use larva_abi::intrinsics::{Intrinsic, Kind, UNSUPPORTED};
use object::{Object, ObjectSymbol};

const MANUAL: &str = include_str!("../docs/intrinsics.md");

fn spelling(kind: Kind) -> String {
    let name = format!("{kind:?}");
    match kind {
        Kind::Bytes
        | Kind::MutableBytes
        | Kind::Utf16
        | Kind::Sequence
        | Kind::Object
        | Kind::Handle
        | Kind::Word
        | Kind::Routine => name,
        _ => name.replace("Raw", "*mut ").to_lowercase(),
    }
}

/// Each `name(parameter: type, ...) -> type` of the manual: the name, and the types with that of the result last.
fn documented() -> Vec<(&'static str, Vec<String>)> {
    let rows = MANUAL.lines().filter(|line| line.starts_with('|'));
    let signature = |code: &'static str| {
        let (name, rest) = code.split_once('(')?;
        let (parameters, result) = rest.split_once(')')?;
        let parameters = parameters.split_terminator(", ").map(|it| it.split_once(": ").map_or("i64", |(_, ty)| ty));
        Some((name, parameters.chain([result.strip_prefix(" -> ").unwrap_or("unit")]).map(String::from).collect()))
    };
    rows.flat_map(|row| row.split('`').skip(1).step_by(2)).filter_map(signature).collect()
}

#[test]
fn the_manual_has_exactly_the_signatures_of_the_table() {
    let mut documented = documented();
    for signature in Intrinsic::ALL.iter().map(|intrinsic| intrinsic.signature()) {
        let types = signature.parameters.iter().chain([&signature.result]).map(|&kind| spelling(kind)).collect();
        let expected = (signature.name, types);
        let position = documented.iter().position(|it| *it == expected);
        documented.remove(position.unwrap_or_else(|| panic!("the manual lacks {expected:?}")));
    }
    assert_eq!(documented, []);
}

#[test]
fn a_reserved_name_is_documented_and_refused_with_its_feature() {
    for (feature, names) in UNSUPPORTED {
        let row = MANUAL.lines().find(|line| line.starts_with(&format!("| {feature} |"))).unwrap();
        for name in *names {
            assert!(row.contains(&format!("`{name}`")), "the manual lacks {name}");
            assert_eq!(Intrinsic::from_name(name), None);
            assert!(Intrinsic::refusal(name).ends_with(feature));
        }
    }
}

#[test]
fn every_intrinsic_has_a_test_program() {
    let paths = fs::read_dir("tests/programs/intrinsics").unwrap().map(|entry| entry.unwrap().path());
    let sources = paths.filter(|path| path.extension().is_some_and(|extension| extension == "lir"));
    let programs: String = sources.map(|path| fs::read_to_string(path).unwrap()).collect();
    for name in Intrinsic::ALL.iter().map(|intrinsic| intrinsic.signature().name) {
        assert!(programs.contains(&format!("intrinsic \"{name}\"")), "no program uses {name}");
    }
}

#[test]
fn an_executable_holds_only_the_services_that_it_uses() {
    let folder = Folder::new();
    folder.write("program.lir", include_str!("programs/intrinsics/huge_allocation.lir"));
    folder.larva("build --debug program.lir").success();
    let bytes = folder.read("program");
    let file = object::File::parse(&*bytes).unwrap();
    let symbols: Vec<_> = file.symbols().chain(file.dynamic_symbols()).map(|it| it.name().unwrap()).collect();
    let held = Intrinsic::ALL.iter().filter(|intrinsic| symbols.contains(&&*intrinsic.symbol()));
    assert_eq!(held.collect::<Vec<_>>(), [&Intrinsic::MemAlloc]);
    assert!(symbols.contains(&"calloc") && !symbols.contains(&"posix_spawn"));
}
