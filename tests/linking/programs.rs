//! Antril projects behave the same apart as together.

use super::fixture::*;
use crate::support::{Folder, Outcome};

#[test]
fn the_projects_work_as_one_program() {
    let folder = Folder::new();
    folder.larva(&format!("build --debug {} -o whole", project("App"))).success();
    assert_app_works(folder.execute_also_stressed("whole"));
}

#[test]
fn libraries_of_any_tier_serve_a_program_of_any_tier() {
    let folder = Folder::new();
    for (libraries, _) in TIERS {
        for (program, _) in TIERS {
            write_projects(&folder, [libraries, libraries, program]);
            // The first copy of a link-once descriptor is kept, and brings its own tier's methods.
            assert_app_works(link_and_run(&folder, "App.o Tally.o Shapes.o"));
            assert_app_works(link_and_run(&folder, "Shapes.o Tally.o App.o"));
        }
    }
}

#[test]
fn lvo_files_are_compiled_apart_or_in_groups() {
    let folder = Folder::new();
    folder.larva(&format!("build {} --emit lvo -o ir/", project("App"))).success();
    compile(&folder, "--debug ir/App.lvo ir/Shapes.lvo", "ends");
    compile(&folder, "--debug ir/Tally.lvo", "middle");
    let linked = folder.larva("link -o program ends.o middle.o").success();
    assert_eq!(linked, "linked 2 object(s) into program (entry App::App.$Module.Main)\n");
    assert_app_works(folder.execute_also_stressed("program"));

    folder.larva("build --debug ir/App.lvo ir/Tally.lvo ir/Shapes.lvo -o joined").success();
    assert_app_works(folder.execute("joined"));
}

#[test]
fn traces_cross_objects_and_survive_strip() {
    let folder = Folder::new();
    let places = |entry: &str, code| {
        folder.larva(&format!("link -o program App.o Tally.o Shapes.o --entry App.{entry}")).success();
        Outcome::of(&mut folder.tool("strip", "program")).success();
        let outcome = folder.execute_also_stressed("program");
        assert_eq!(outcome.code, Some(code), "{outcome:?}");
        let place = |line: &str| line.rsplit('/').next().unwrap().trim_end_matches(')').to_owned();
        outcome.stderr.lines().map(place).collect::<Vec<_>>()
    };
    for tiers in [[FASTEST, "debug", "debug"], ["debug", "debug", FASTEST]] {
        write_projects(&folder, tiers);
        let thrown = "larva: unhandled exception Shapes.ShapeError: bad shape 1";
        let frames = [thrown, "shapes.ant:148", "app.ant:107", "app.ant:102", "shapes.ant:142", "app.ant:102"];
        assert_eq!(places("Uncaught", 1), frames);
        let frames = ["larva panic: division by zero", "app.ant:116", "app.ant:113", "shapes.ant:142", "app.ant:113"];
        assert_eq!(places("Panic", 101), frames);
    }
}

#[test]
fn another_entry_has_its_own_form_and_finds_every_static_ready() {
    let folder = Folder::new();
    write_projects(&folder, ["debug"; 3]);
    let statics = "Shapes.Codes\nShapes.Registry\nTally.Start\nApp.Unused\nApp.Own\n";
    for (entry, code, printed) in [("App::App.Words", 2, "20\n"), ("App.Sum", 0, "72\n")] {
        folder.larva(&format!("link -o program App.o Tally.o Shapes.o --entry {entry}")).success();
        let outcome = Outcome::of(&mut folder.tool(folder.path("program"), "10 20"));
        assert_eq!((outcome.code, outcome.stdout), (Some(code), format!("{statics}{printed}")));
    }
    assert_app_works(link_and_run(&folder, "App.o Tally.o Shapes.o --entry App.Main"));
}

const NOISY: &str = r#"
    public Note(str what) : i32 { Console.WriteLine(what); return what.Length; }
    public static class Idle { public i32 Size = Note("idle"); }
    public static class Busy { public i32 Size = Note("busy"); }"#;

#[test]
fn a_type_of_a_library_waits_for_what_it_calls_back_and_an_unused_one_is_left_alone() {
    let library = format!(
        r#"{NOISY}
        public interface IPart {{ Size() : i32; }}
        public Measure(IPart? part) : i32 => part is IPart some ? some.Size() : 0;
        public static class Caller {{ public i32 Size = Measure(null) + Note("caller"); }}"#
    );
    let program = r#"
        static class Called { public i32 Size = Note("called"); }
        class Part : IPart { public Size() : i32 => Called.Size; }
        Main() { Console.WriteLine(Measure(new Part()) + Caller.Size + Busy.Size); }"#;
    let folder = with_changed_library(program, &library, &library.replace('\n', "\r\n"));
    let expected = "busy\ncalled\ncaller\n16\n";
    assert_eq!(folder.larva("run --debug Top").success(), expected);
    assert_eq!(link_and_run(&folder, "Top.o Lib.o").success(), expected);
}

#[test]
fn a_library_whose_code_has_changed_still_links_and_is_wholly_initialised() {
    let [before, after] = ["Busy", "Idle"].map(|used| format!("{NOISY} public Size() : i32 => 10 + {used}.Size;"));
    let folder = with_changed_library("Main() { Console.WriteLine(Size()); }", &before, &after);
    let linked = folder.larva("link -o program Top.o Lib.o");
    assert!(linked.stderr.contains("warning: Top.o was compiled against other sources of `Lib`"), "{linked:?}");
    assert_eq!(folder.execute("program").success(), "idle\nbusy\n14\n");
}

#[test]
fn a_whole_program_links_alone() {
    let folder = Folder::new();
    folder.write("one.ant", "import System; Main() { Console.WriteLine(1); } Other() { }");
    folder.larva("native --debug one.ant -o one.o").success();
    folder.larva("native --debug one.ant -o two.o").success();
    compile(&folder, "--debug one.ant", "part");
    assert_eq!(link_and_run(&folder, "one.o").success(), "1\n");
    assert_refused(&folder, "one.o two.o", &["one.o is a whole program, and so is two.o"]);
    assert_refused(&folder, "one.o part.o", &["part.o cannot join it"]);
    assert_refused(&folder, "one.o --entry Other", &["its entry is fixed"]);
}
