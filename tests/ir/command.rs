//! IR files on the command line, and the examples of the reference.

use std::fs;

use crate::support::Folder;

const CORE: &str = include_str!("../programs/ir/core_form.lir");
const CORE_OUTPUT: &str = include_str!("../programs/ir/core_form.out");

#[test]
fn a_module_goes_from_text_to_a_file_and_back() {
    let folder = Folder::new();
    folder.write("é a.lir", CORE);
    folder.larva("build 'é a.lir' --emit lvo").success();
    assert_eq!(folder.larva("run --debug 'é a.lvo'").success(), CORE_OUTPUT);
    let text = folder.larva("dis 'é a.lvo'").success();
    assert!(text.contains("\nstruct Crate { weight: i64, below: ?gc Crate }    // struct#0\n"), "{text}");
    assert!(text.contains("\n    let mut _3: i64;            // weight\n"), "{text}");
    assert_eq!(folder.larva("build 'é a.lir' --emit ir -o -").success(), text);

    folder.write("again.lir", &text);
    assert_eq!(folder.larva("build again.lir --emit ir -o -").success(), text);
    assert_eq!(folder.larva("run --debug again.lir").success(), CORE_OUTPUT);
    folder.larva("build again.lir --emit lvo").success();
    assert_eq!(folder.read("again.lvo"), folder.read("é a.lvo"));
}

#[test]
fn an_antril_program_runs_from_its_ir_with_its_own_positions() {
    let folder = Folder::new();
    let main = "Main() {\n Console.WriteLine(\"before\");\n throw new FormatError(\"after\");\n}";
    folder.write("a.ant", format!("import System;\ninto namespace Demo {{\n{main}\n}}\n"));
    let direct = folder.larva("run --debug a.ant");
    assert!(direct.stdout == "before\n" && direct.stderr.contains("a.ant:5"), "{direct:?}");
    for (emit, file) in [("ir", "a.lir"), ("lvo", "a.lvo")] {
        folder.larva(&format!("build a.ant --emit {emit}")).success();
        assert_eq!(folder.larva(&format!("run --debug {file}")), direct);
    }
}

#[test]
fn a_bad_file_is_named_and_leaves_no_output() {
    let folder = Folder::new();
    folder.write("a.lir", CORE.replace("const 2_i64", "const true"));
    folder.larva("build a.lir --emit lvo").fails(1, "a.lir(40,9): error[OperationNotAllowed]");
    folder.write("cut.lvo", &larva_ir::lvo::write(&super::parsed(CORE))[..100]);
    folder.write("text.lvo", CORE);
    for command in ["dis", "build", "native -o out.o"] {
        folder.larva(&format!("{command} cut.lvo")).fails(1, "larva: cut.lvo: this .lvo file is truncated");
        folder.larva(&format!("{command} text.lvo")).fails(1, "larva: text.lvo: this is not a .lvo file");
    }
    assert_eq!(folder.names(), ["a.lir", "cut.lvo", "text.lvo"]);
}

#[test]
fn the_file_of_the_first_version_still_runs() {
    let folder = Folder::new();
    folder.write("old.lvo", fs::read("tests/ir/version_1.lvo").unwrap());
    folder.write("other.lir", "module other export fn elsewhere(_1: i32) { bb0: { return; } }");
    assert_eq!(folder.larva("run --debug old.lvo other.lir").success(), "-5\n");
}

/// Each `output` block is what the `lir` blocks since the last one print together.
#[test]
fn the_examples_of_the_reference_print_what_it_says() {
    let (folder, reference) = (Folder::new(), fs::read_to_string("docs/ir.md").unwrap());
    let (mut inputs, mut runs) = (Vec::new(), 0);
    for (language, text) in reference.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        if language == "lir" {
            let name = format!("{}.lir", inputs.len());
            folder.write(&name, text);
            inputs.push(name);
        } else if language == "output" {
            folder.larva(&format!("build --debug -o example {}", std::mem::take(&mut inputs).join(" "))).success();
            let outcome = folder.execute("example");
            assert_eq!(outcome.stdout + &outcome.stderr, text);
            runs += 1;
        }
    }
    assert!(inputs.is_empty() && runs == reference.matches("```output").count());
}
