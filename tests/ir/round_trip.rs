//! Nothing is lost on the way through the text form or a `.lvo` file.

use std::fs;
use std::path::Path;

use larva_antril::source::Sources;
use larva_ir::{Module, lvo};

use super::{on_deep_stack, parsed, paths};

#[track_caller]
pub fn assert_survives(module: &Module) {
    let text = module.to_string();
    let again = parsed(&text);
    let reprinted = again.to_string();
    if let Some((first, second)) = text.lines().zip(reprinted.lines()).find(|(first, second)| first != second) {
        panic!("in `{}`, a line changed from\n{first}\nto\n{second}", module.name);
    }
    if let Some((first, second)) = module.functions.values().zip(again.functions.values()).find(|(a, b)| a != b) {
        panic!("in `{}`, a function changed from\n{first:?}\nto\n{second:?}", module.name);
    }
    assert!(again == *module && reprinted == text, "the text of `{}` gives another module", module.name);
    assert!(lvo::read(&lvo::write(module)).unwrap() == *module, "the .lvo of `{}` gives another module", module.name);
}

/// Each program that is meant to compile by itself, with its path.
pub fn valid_programs(extension: &str) -> Vec<(String, String)> {
    let read = |path: &Path| (path.display().to_string(), fs::read_to_string(path).unwrap());
    let programs = paths(Path::new("tests/programs"), extension).into_iter().map(|path| read(&path));
    let is_valid = |(path, text): &(String, String)| {
        let needs_others = extension == "ant" && (text.contains("// with:") || path.matches('/').count() > 3);
        !text.contains("// error:") && !text.contains("// refused:") && !needs_others
    };
    let programs: Vec<_> = programs.filter(is_valid).collect();
    assert!(!programs.is_empty());
    programs
}

#[test]
fn the_ir_of_every_antril_program_survives() {
    on_deep_stack(|| {
        for (path, text) in valid_programs("ant") {
            let mut sources = Sources::default();
            sources.add(path.as_str(), text);
            assert_survives(&larva_antril::compile(&path, sources, None).unwrap_or_else(|error| panic!("{error}")));
        }
    });
}

#[test]
fn the_whole_system_library_survives_before_and_after_linking() {
    on_deep_stack(|| {
        let library = larva_antril::compile_library().unwrap();
        assert_survives(&library);
        assert_survives(&larva_ir::link(vec![library]).unwrap());
    });
}

#[test]
fn every_ir_program_survives() {
    for (path, text) in valid_programs("lir") {
        assert_survives(&larva_ir::parse(&path, &text).unwrap_or_else(|error| panic!("{error}")));
    }
}
