//! What each diagnostic says, for the programs of `diagnostics.txt`.

use larva_antril::source::Sources;

fn report(program: &str) -> String {
    let deep = format!("const i32 A = {}1{};", "(".repeat(5000), ")".repeat(5000));
    let mut sources = Sources::default();
    sources.add("a.ant", format!("import System; {}", program.replace("DEEP", &deep)));
    let report = larva_antril::compile("a", sources, None).err().map_or(String::new(), |failure| failure.to_string());
    // The quoted source is the program itself.
    report
        .lines()
        .filter(|line| line.starts_with("a.ant") || line.trim_start().starts_with('='))
        .map(|line| format!("{line}\n"))
        .collect()
}

#[test]
fn each_code_has_its_message() {
    let work = || {
        let cases = include_str!("diagnostics.txt").lines().skip(1).map(|line| line.split_once(' ').unwrap());
        let reports: Vec<_> = cases.map(|(code, program)| (code, program, report(program))).collect();
        let strays: Vec<_> = reports.iter().filter(|(code, _, report)| !report.contains(code)).collect();
        assert!(strays.is_empty(), "{strays:#?}");
        reports.iter().map(|(_, program, report)| format!("{program}\n{report}\n")).collect::<String>()
    };
    let reports = std::thread::Builder::new().stack_size(1 << 30).spawn(work).unwrap().join().unwrap();
    insta::assert_snapshot!(reports);
}

#[test]
fn the_reference_is_what_the_comments_make() {
    let path = "../../docs/library-reference.md";
    let made = larva_antril::library_reference().unwrap_or_else(|failure| panic!("{failure}"));
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(path, &made).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == made, "run this test with INSTA_UPDATE=always");
}
