use std::process::Command;

use super::*;

const SHAPES: &str = include_str!("shapes.toy");

/// The output, the errors and the exit code, which every configuration must agree on.
fn run(text: &str) -> (String, String, Option<i32>) {
    let folder = tempfile::tempdir().unwrap();
    let (executable, module) = (folder.path().join("toy"), [translate("x.toy", &parse(text).unwrap()).unwrap()]);
    let levels = [Level::O0, Level::O1, Level::O2, Level::O3].into_iter().filter(|_| cfg!(feature = "llvm"));
    let mut results = Vec::new();
    for options in levels.map(Options::llvm).chain([Options::cranelift()]) {
        larva::link(&[&larva::compile(&module, &options).unwrap()], &executable).unwrap();
        for stress in ["0", "1"] {
            let output = Command::new(&executable).env("LARVA_GC_STRESS", stress).output().unwrap();
            let text = |bytes| String::from_utf8(bytes).unwrap();
            results.push((text(output.stdout), text(output.stderr), output.status.code()));
        }
    }
    results.dedup();
    assert_eq!(results.len(), 1, "{results:#?}");
    results.remove(0)
}

#[test]
fn the_sample_runs() {
    assert_eq!(run(SHAPES), ("9\n12\n-2\n21\n".into(), String::new(), Some(0)));
}

#[test]
fn code_that_calls_nothing_may_have_a_handler() {
    assert_eq!(run("(fun (main) int (try (let x 7) (e int) (print e)) x)"), (String::new(), String::new(), Some(7)));
}

#[test]
fn a_trace_names_the_lines_of_the_toy_source() {
    let (_, errors, code) = run(&SHAPES.replace("(checked 4)", "(checked -4)"));
    assert_eq!(code, Some(1));
    for part in ["unhandled exception", "Negative", "x.toy:15", "x.toy:21"] {
        assert!(errors.contains(part), "{errors}");
    }
}

#[test]
fn mistakes_are_errors() {
    for (from, to, message) in [
        ("(print total)", "(print totl)", "line 36: cannot understand `totl`"),
        ("(print total)", "(print (. square radius))", "in `main` at line 36: there is no field `radius`"),
        ("(print total)", "(print square)", "Square"),
        ("  0)", "  0", "never closed"),
        ("  0)", "  0))", "line 37: nothing to close"),
    ] {
        let error = parse(&SHAPES.replace(from, to)).and_then(|items| translate("x.toy", &items)).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn the_guide_quotes_this_code() {
    let blocks = include_str!("../../docs/embedding.md").split("```rust\n").skip(1);
    let lines: Vec<_> = blocks.flat_map(|block| block.split("```").next().unwrap().lines()).collect();
    assert!(!lines.is_empty());
    for line in lines {
        assert!(include_str!("main.rs").contains(line), "{line}");
    }
}
