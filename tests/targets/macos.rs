//! Nothing here can run these executables, so the tests read them.

use std::collections::BTreeSet;

use larva_abi::stack_map;
use object::{File, Object, ObjectSection, ObjectSymbol};

use crate::support::{Folder, Outcome};

const BUILDS: [&str; 3] = ["--debug", "-O2 --roots precise", "--mix 1 -O1 --roots precise"];

/// The hexadecimal number after each `mark`.
fn numbers_after(mark: &str, text: &str) -> BTreeSet<u64> {
    let number =
        |rest: &str| u64::from_str_radix(rest.split(|it: char| !it.is_ascii_hexdigit()).next().unwrap(), 16).unwrap();
    text.split(mark).skip(1).map(number).collect()
}

fn check(target: &str, processor: &str) {
    let (folder, source) = (Folder::new(), std::path::absolute("tests/programs/core/exceptions.ant").unwrap());
    for flags in BUILDS {
        Outcome::of(folder.command(&format!("build --target {target} {flags} -o app")).arg(&source)).success();
        let dump = |flags: &str| {
            let outcome = Outcome::of(&mut folder.tool("llvm-objdump-22", &format!("{flags} app")));
            assert_eq!(outcome.stderr, "");
            outcome.success()
        };
        let commands = dump("--macho --private-headers");
        for expected in
            [processor, "EXECUTE", "PIE", "LC_MAIN", "LC_BUILD_VERSION", "/usr/lib/dyld", "/usr/lib/libSystem.B.dylib"]
        {
            assert!(commands.contains(expected), "{expected}\n{commands}");
        }
        assert!(!commands.contains("initprot rwx") && (processor != "ARM64" || commands.contains("LC_CODE_SIGNATURE")));
        assert!(!dump("--macho --rebase").contains("__TEXT"), "the loader cannot write there");

        let bytes = folder.read("app");
        let file = File::parse(&*bytes).unwrap();
        let own = file
            .symbols()
            .filter(|it| it.name().unwrap().contains("ExceptionsProgram") && it.kind() == object::SymbolKind::Text);
        let text = file.section_by_name("__text").unwrap().index();
        let functions: BTreeSet<_> = own.filter(|it| it.section_index() == Some(text)).map(|it| it.address()).collect();
        assert!(
            !functions.is_empty() && functions.is_subset(&numbers_after(" pc=", &dump("--dwarf=frames"))),
            "{flags}"
        );
        let image = file.relative_address_base().max(1 << 32);
        let indexed = numbers_after("function offset=0x", &dump("--macho --unwind-info"));
        assert!(functions.iter().all(|function| indexed.contains(&(function - image))), "{flags}");

        let maps = stack_map::decode(file.section_by_name("__llvm_stackmaps").unwrap().data().unwrap()).unwrap();
        let starts: BTreeSet<_> =
            file.symbols().filter(|it| it.section_index() == Some(text)).map(|it| it.address()).collect();
        assert!(
            maps.iter().any(|(_, roots)| !roots.is_empty()) && maps.iter().all(|(address, _)| starts.contains(address)),
            "{flags}"
        );
        let listed = Outcome::of(&mut folder.tool("llvm-readobj-22", "--stackmap app")).success();
        assert!(
            listed.contains("LLVM StackMap Version: 3") && listed.contains(&format!("Num Functions: {}", maps.len())),
            "{listed}"
        );
        assert!(!dump("--disassemble").contains("<unknown>") || processor != "ARM64");
    }
}

#[test]
fn on_intel() {
    check("macos-x64", "X86_64");
}

#[test]
fn on_arm() {
    check("macos-arm64", "ARM64");
}

/// A link names only the functions that are used, so this one takes the whole runtime.
#[test]
fn every_function_that_the_runtime_calls_is_listed_for_the_linker() {
    let listed = include_str!("../../runtime/libSystem.tbd");
    let listed: BTreeSet<_> = listed.split([' ', ',', '\n']).collect();
    for name in ["macos-x64.a", "macos-arm64.a"] {
        let runtime = std::path::Path::new(env!("CARGO_BIN_EXE_larva")).with_file_name("runtimes").join(name);
        let symbols =
            |flag| Outcome::of(Folder::new().tool("llvm-nm-22", flag).current_dir("/").arg(&runtime)).success();
        let (defined, wanted) = (symbols("-jU"), symbols("-ju"));
        let defined: BTreeSet<_> = defined.lines().collect();
        let of_system =
            wanted.lines().filter(|it| it.starts_with('_') && !it.starts_with("_larva_") && !defined.contains(it));
        assert_eq!(of_system.filter(|it| !listed.contains(it)).collect::<Vec<_>>(), [""; 0]);
    }
}

/// Both objects have the descriptor of `Exception`, and the linker keeps one.
#[test]
fn an_object_finds_its_own_data_beside_a_copy_that_is_dropped() {
    let folder = Folder::new();
    folder.write("A/A.queen", "queen 1.0;\nchunk PROJ: name: A, type: library");
    folder.write("B/B.queen", "queen 1.0;\nchunk PROJ: name: B\nchunk DEPS: proj: ../A");
    folder.write(
        "A/a.ant",
        r#"import System; public static class Maker {
            public Check(i32 x) { if (x > 100) throw new Exception("big"); }
            public Make(i32 x) : func<i32> : i32 => (i32 y) => x + y; }"#,
    );
    folder.write("B/b.ant", r#"import System; Main() { if (Maker.Make(3)(4) == 2) throw new Exception("x"); }"#);
    for target in ["macos-x64", "macos-arm64"] {
        for flags in ["--debug", "-O2"] {
            for name in ["A", "B"] {
                folder.larva(&format!("native --library --target {target} {flags} {name} -o {name}.o")).success();
            }
            folder.larva("link B.o A.o -o app").success();
            let bytes = folder.read("A.o");
            let file = File::parse(&*bytes).unwrap();
            let weak: Vec<_> = file.symbols().filter(|it| it.is_weak() && it.is_definition()).collect();
            let start =
                |symbol: &object::Symbol| file.section_by_index(symbol.section_index().unwrap()).unwrap().address();
            assert!(!weak.is_empty() && weak.iter().all(|it| it.address() > start(it)), "{target} {flags}");
        }
    }
}
