use larva_campaign::machine::Machine;

use super::{HELLO, folder_with, run};
use crate::support::{Outcome, STRESS};

#[test]
fn hello_is_three_files_and_small() {
    let folder = folder_with(HELLO);
    folder.larva("build --target wasm-llvm app.ant").success();
    assert_eq!(folder.names(), ["app.ant", "app.html", "app.js", "app.wasm"]);
    folder.write("plain.ant", include_str!("../../examples/hello.ant"));
    folder.larva("build --target wasm plain.ant").success();
    assert!(folder.read("plain.wasm").len() < 100_000);
    assert_eq!(run(&folder, Machine::Wasm, &[]).success(), "héllo 0\n");
    assert_eq!(folder.larva("run --target wasm app.ant -- a b").success(), "héllo 2\n");

    folder.write("mine.js", "let precious;");
    folder.larva("build --target wasm app.ant -o mine").fails(1, "mine.js: the build would replace this");
    assert_eq!(folder.read("mine.js"), b"let precious;");
}

#[test]
fn a_page_prints_what_the_program_does() {
    let folder = folder_with(
        "import System; Main(str[] words) : i32 { GC.Collect(); Console.WriteLine($\"<b>é</b> {words[0]} {6 * 7}\"); return 3; }",
    );
    folder.larva("build --target wasm app.ant -o 'my é.wasm'").success();
    let quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
    let mut chromium = folder.tool("chromium", &format!("--headless {quiet} --user-data-dir=profile --dump-dom"));
    // SAFETY: it has no precondition.
    chromium.args((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
    let page = Outcome::of_emulated(chromium.arg(format!("file://{}?word=seen", folder.path("my é.html").display())))
        .success();
    let shown = page.split("<script").next().unwrap();
    assert!(shown.contains("&lt;b&gt;é&lt;/b&gt; seen 42\n") && shown.contains("Ended with exit code 3."), "{shown}");
}

#[test]
fn each_switch_changes_the_code_and_not_the_result() {
    let folder = folder_with(
        "import System; class Link { public: Link? Next; i64 Number; new(Link? Next, i64 Number); }
        Main() { Link? list = null; loop (i64 n = 0..500) list = new Link(list, n * n); i128 sum = 0;
            loop (list != null) { sum = sum * 3 % 1000000007 + ((Link)list).Number; list = ((Link)list).Next; } Console.WriteLine(sum); }",
    );
    let expected = folder.larva("run --debug app.ant").success();
    let listing = |variable, value| {
        let build = |flags| {
            Outcome::of(folder.command(&format!("build --target wasm app.ant {flags}")).env(variable, value)).success()
        };
        build("");
        assert_eq!(
            Outcome::of(Machine::Wasm.command(&folder.path("app")).envs(STRESS)).success(),
            expected,
            "{variable}"
        );
        build("--emit ll -o -")
    };
    let usual = listing("LARVA_WASM_HEAP", "1");
    assert!(usual.contains("larva_refill") && !listing("LARVA_WASM_HEAP", "0").contains("larva_refill"));
    assert_ne!(listing("LARVA_ROOT_TBAA", "0"), usual);
    assert!(listing("LARVA_WASM_FEATURES", "-simd128").contains("-simd128"));
    Outcome::of(folder.command("build --target wasm app.ant").env("LARVA_WASM_LD", "false")).fails(1, "linking failed");
}

#[test]
fn what_the_platform_lacks_is_named_with_its_place() {
    let folder = folder_with("import System;\nMain() { new System.Threading.Thread(() => {}).Start(); }");
    let outcome = folder.larva("build --target wasm app.ant");
    outcome.fails(1, "`System.Threading.Thread.Start` needs threads, which the target wasm lacks");
    assert!(outcome.stderr.starts_with("app.ant(2,") && folder.names() == ["app.ant"], "{outcome:?}");
}

#[test]
fn node_optimizes_each_function_at_once_unless_told_otherwise() {
    let folder = folder_with(HELLO);
    let is_tried = "[18, 20, 22, 24, 26].includes(parseInt(process.versions.node))";
    let is_tried = Outcome::of(folder.tool("node", "--print").arg(is_tried)).success().contains("true");
    folder.larva("build --target wasm app.ant").success();
    let starts_quick = |flags: &str| {
        let mut node = folder.tool("node", &format!("--trace-wasm-compilation-times {flags} app.js"));
        let log = Outcome::of(&mut node).success();
        assert!(log.contains("Compiled function"), "{log}");
        log.contains("using Liftoff")
    };
    assert_eq!((starts_quick(""), starts_quick("--liftoff")), (!is_tried, true));
}
