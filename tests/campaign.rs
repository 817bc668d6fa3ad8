//! A short campaign of generated programs, and tests of the tools that follow up a failure. See `docs/testing.md`.
#![cfg(feature = "llvm")]

use std::ops::Range;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

use larva_campaign::campaign::Campaign;
use larva_campaign::case::{Case, Run};
use larva_campaign::compiler::{Compiler, Configuration};
use larva_campaign::machine::Machine;
use larva_campaign::{bisect, generate, reduce};
use tempfile::TempDir;

const LARVA: &str = env!("CARGO_BIN_EXE_larva");

fn compiler(executable: impl AsRef<Path>) -> Compiler {
    Compiler { executable: executable.as_ref().into(), machine: Machine::Native, time_limit: Duration::from_secs(300) }
}

/// One of the scripts in this folder, which lasts as long as the folder that is returned.
fn faulty_compiler(script: &str) -> (Compiler, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    symlink(LARVA, folder.path().join("larva")).unwrap();
    symlink(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/campaign").join(script), folder.path().join(script))
        .unwrap();
    (compiler(folder.path().join(script)), folder)
}

fn campaign<'a>(compiler: &'a Compiler, seeds: Range<u64>, configurations: &[&str]) -> Campaign<'a> {
    let configurations = configurations.iter().map(|name| name.to_string()).collect();
    Campaign { compiler, seeds, size: generate::DEFAULT_SIZE, configurations, jobs: 2 }
}

fn remainder_case() -> Case {
    let source = "import System;
        [NoInline] Twice(i32 n) : i32 => n + n;
        [NoInline] Rest(i32 n) : i32 => n % 5;
        Main() { i32[] numbers = [17]; Console.WriteLine(Twice(Rest(numbers[0]))); }";
    Case { source: source.into(), runs: vec![Run { output: "4\n".into(), ..Run::default() }] }
}

#[test]
fn every_configuration_does_what_the_evaluator_expects() {
    let larva = compiler(LARVA);
    let figures = campaign(&larva, 0..60, &Configuration::NAMES).run(|trial, _| {
        trial.failure.iter().for_each(|failure| println!("seed {}: {failure}", trial.seed));
        Ok(true)
    });
    let figures = figures.unwrap();
    assert_eq!((figures.programs, &figures.failed_seeds[..]), (60, &[][..]));
    assert!(figures.finished * 100 >= figures.programs * 80 && figures.bad_endings >= figures.programs, "{figures}");
}

#[test]
fn every_target_does_what_the_evaluator_expects() {
    for machine in Machine::OTHERS {
        let larva = Compiler { machine, ..compiler(LARVA) };
        let figures = campaign(&larva, 0..8, &Configuration::NAMES).run(|trial, _| {
            trial.failure.iter().for_each(|failure| println!("{machine:?}, seed {}: {failure}", trial.seed));
            Ok(true)
        });
        assert_eq!(figures.unwrap().failed_seeds, [0; 0]);
    }
}

#[test]
fn a_seed_always_gives_the_same_program() {
    let source = |seed| Case::complete(&generate::program(seed, generate::DEFAULT_SIZE)).source;
    assert_eq!(source(7), source(7));
    assert_ne!(source(7), source(8));
}

#[test]
fn a_run_that_the_evaluator_refuses_is_left_out() {
    assert_eq!(Case::complete(&generate::program(5385, 200)).runs[0].detour, 0);
}

#[test]
fn each_part_of_an_outcome_is_compared() {
    let source = "import System; Main() { Console.WriteLine(1); i32[] none = new i32[10]; none[12] = 0; }";
    let complaint = "larva panic: index 12 out of bounds for length 10";
    let right = Run { output: "1\n".into(), exit_code: 101, complaint: complaint.into(), ..Run::default() };
    let configuration = Configuration { flags: vec!["--debug".into()], ..Configuration::default() };
    let passes = |run| {
        compiler(LARVA).check(&Case { source: source.into(), runs: vec![run] }, &configuration).unwrap().is_none()
    };
    assert!(passes(right.clone()));
    assert!(!passes(Run { output: "2\n".into(), ..right.clone() }));
    assert!(!passes(Run { exit_code: 1, ..right.clone() }));
    assert!(!passes(Run { complaint: complaint.replace("10", "1"), ..right }));
}

#[test]
fn a_fault_is_found_and_reduced_to_a_few_lines() {
    let (faulty, folder) = faulty_compiler("faulty");
    let campaign = campaign(&faulty, 0..50, &["cranelift"]);
    let seed = campaign.run(|trial, _| Ok(trial.failure.is_none())).unwrap().failed_seeds[0];
    let failure = campaign.trial(seed).unwrap().failure.unwrap();
    let (case, failure) = reduce::reduce(&faulty, generate::program(seed, campaign.size), failure).unwrap();
    assert!(case.source.contains(" % ") && case.source.lines().count() <= 30, "{}", case.source);

    let path = folder.path().join("reduced.ant");
    case.save(failure.detour, &path).unwrap();
    let saved = Case::load(&path).unwrap();
    assert!(faulty.check(&saved, &failure.configuration).unwrap().is_some());
    assert!(compiler(LARVA).check(&saved, &failure.configuration).unwrap().is_none());
}

#[test]
fn a_fault_is_bisected_to_a_function_and_a_pass() {
    let (faulty, _folder) = faulty_compiler("faulty_pass");
    let configuration = Configuration { flags: vec!["-O1".into()], ..Configuration::default() };
    let findings = bisect::bisect(&faulty, &remainder_case(), &configuration).unwrap();
    assert!(findings.contains("LLVM compiles only: $Module.Rest\n"), "{findings}");
    assert!(findings.contains("In the lowering: it fails with no optional pass"), "{findings}");
    assert!(findings.contains("In LLVM: it fails from pass (25) "), "{findings}");
}

#[test]
fn the_pass_limit_stops_the_optional_passes() {
    let limited = |limit: &str| Configuration {
        flags: vec!["--debug".into()],
        environment: vec![("LARVA_PASS_LIMIT", limit.into())],
        ..Configuration::default()
    };
    let (larva, case) = (compiler(LARVA), remainder_case());
    let low = |limit| larva.build(&case, &limited(limit), &["--emit", "low", "-o", "-"]).unwrap();
    let (none, two, all) = (low("0"), low("2"), low("1000"));
    assert!(none.stdout.len() > all.stdout.len());
    assert_eq!([&none, &two].map(|it| it.stderr.matches("BISECT: running pass").count()), [0, 2]);
    assert!(all.stderr.contains(") checks on $Module.Rest\n") && all.stderr.contains(") dead code on $Module.Rest\n"));
    assert!(larva.check(&case, &limited("0")).unwrap().is_none());
    assert!(low("few").stderr.contains("LARVA_PASS_LIMIT"));
}
