//! Debug information and unwind tables, as plain gdb and LLVM's verifier of DWARF see them.

use std::fs;
use std::path::Path;

use crate::support::{Folder, Outcome, STRESS};
#[cfg(feature = "llvm")]
use object::{Object, ObjectSection};

const LLVM: bool = cfg!(feature = "llvm");

/// A program of `tests/debugging`, built in a folder of its own.
struct Debuggee {
    folder: Folder,
    file: &'static str,
    source: String,
}

impl Debuggee {
    fn new(file: &'static str, flags: &str) -> Self {
        Self::from_text(file, fixture(file), flags)
    }

    fn from_text(file: &'static str, source: String, flags: &str) -> Self {
        let folder = Folder::new();
        folder.write(format!("my söurces/{file}"), &source);
        folder.write("my söurces/toy.src", fixture("toy.src"));
        let mut larva = folder.command(&format!("build {flags} {file} -o ../program"));
        Outcome::of(larva.current_dir(folder.path("my söurces")).env("LARVA_VERIFY", "1")).success();
        if flags.contains("--debug") || flags.contains("-g") {
            Outcome::of(&mut folder.tool("llvm-dwarfdump-22", "--verify program")).success();
        }
        Self { folder, file, source }
    }

    /// The number of the line that ends in this comment.
    fn line(&self, label: &str) -> usize {
        1 + self.source.lines().position(|line| line.ends_with(&format!("// {label}"))).unwrap()
    }

    fn break_at(&self, label: &str) -> String {
        format!("break {}:{}", self.file, self.line(label))
    }

    /// What each command prints, without addresses. gdb is told where the compiler ran.
    fn gdb<const N: usize>(&self, commands: [&str; N]) -> [String; N] {
        self.script(&commands, &[]).try_into().unwrap()
    }

    fn script(&self, commands: &[&str], variables: &[(&str, &str)]) -> Vec<String> {
        const SEPARATOR: &str = "<next command>";
        let mut gdb = self.folder.tool("gdb", "-batch -nx -d 'my söurces' program");
        for command in commands {
            gdb.args(["-ex", &format!("echo {SEPARATOR}"), "-ex", command]);
        }
        let outcome =
            Outcome::of(gdb.env("LC_ALL", "C.UTF-8").env_remove("DEBUGINFOD_URLS").envs(variables.iter().copied()));
        // gdb may lack the right to turn off address randomization, and says so.
        assert!(outcome.stderr.lines().all(|line| line.contains("randomization")), "{outcome:#?}");
        outcome.success().split(SEPARATOR).skip(1).map(|text| without_addresses(text.trim())).collect()
    }

    /// Checks what `print` shows for each expression on a line.
    #[track_caller]
    fn shows(&self, label: &str, values: &[(&str, &str)]) {
        let prints = values.iter().map(|(expression, _)| format!("print {expression}"));
        let commands: Vec<_> = [self.break_at(label), "run".into()].into_iter().chain(prints).collect();
        // Every allocation moves the objects that the variables hold.
        let printed = self.script(&commands.iter().map(String::as_str).collect::<Vec<_>>(), &STRESS);
        let shown: Vec<_> = values.iter().zip(&printed[2..]).map(|((it, _), text)| (*it, value_of(text))).collect();
        assert_eq!(shown, values);
    }

    /// The labels of the lines at which `command` stops, from the start of `Main`.
    fn path(&self, command: &str, stops: usize) -> Vec<String> {
        let commands = [vec!["break Main", "run"], vec![command; stops - 1]].concat();
        let label =
            |text: &String| text.rsplit_once("// ").map_or(&**text, |(_, rest)| rest).lines().next().unwrap().into();
        self.script(&commands, &[])[1..].iter().map(label).collect()
    }

    /// Checks that a backtrace begins with these functions, each on the line with its label.
    #[track_caller]
    fn has_frames(&self, backtrace: &str, frames: &[(&str, &str)]) {
        assert!(backtrace.lines().count() > frames.len() && !backtrace.contains("??"), "{backtrace}");
        for (frame, (name, label)) in backtrace.lines().zip(frames) {
            let place = format!(" at {}:{}", self.file, self.line(label));
            assert!(frame.contains(&format!(" {name} (")) && frame.ends_with(&place), "{name}{place} in\n{backtrace}");
        }
    }
}

fn fixture(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/debugging").join(name)).unwrap()
}

fn without_addresses(text: &str) -> String {
    let mut pieces = text.split("0x");
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |done, piece| {
        let rest = piece.trim_start_matches(|digit: char| digit.is_ascii_hexdigit());
        done + if piece.len() - rest.len() > 1 { "ADDRESS" } else { "NULL" } + rest
    })
}

/// Without its number in the history, and without the type and address of a reference.
fn value_of(printed: &str) -> &str {
    let value = printed.split_once(" = ").map_or(printed, |(_, value)| value);
    value.split_once("&) @ADDRESS: ").map_or(value, |(_, target)| target)
}

/// The builds in which every variable is there.
fn unoptimized() -> &'static [&'static str] {
    if LLVM { &["--debug", "-O0 -g", "-O0 -g --roots precise"] } else { &["--debug"] }
}

const SHOP_FRAMES: [(&str, &str); 4] = [
    ("Shop::Discount", "saved"),
    ("Shop::Main::$Lambda1", "call"),
    ("Shop::Cart::Total", "adjust"),
    ("Shop::Main", "call"),
];

#[test]
fn gdb_breaks_steps_prints_and_goes_through_both_tiers() {
    let program = Debuggee::new("shop.ant", if LLVM { "--debug --optimize '*.Total'" } else { "--debug" });
    let [_, stop, before, step, after, text, field, object, element, _, _, backtrace, _, returned] = program.gdb([
        &program.break_at("grow"),
        "run",
        "print count",
        "step",
        "print count",
        "print greeting",
        "print tea.Price",
        "print tea",
        "print primes[2]",
        "break Discount",
        "continue",
        "backtrace",
        "next",
        "finish",
    ]);
    assert!(stop.contains("Breakpoint 1, Shop::Main () at shop.ant:") && stop.ends_with("// grow"), "{stop}");
    assert!(step.ends_with("Cart cart = new Cart(); // cart"), "{step}");
    assert_eq!(
        [&before, &after, &text, &field, &object, &element].map(|printed| value_of(printed)),
        ["3", "6", "\"héllo\"", "40", "{Name = \"tea\", Price = 40}", "5"]
    );
    program.has_frames(&backtrace, &SHOP_FRAMES);
    assert!(backtrace.contains("(price=40, percent=30)"), "{backtrace}");
    assert_eq!(backtrace.contains("Total () at"), LLVM, "only LLVM's part lacks its parameters:\n{backtrace}");
    assert!(returned.ends_with(" = 28"), "{returned}");
}

#[test]
fn values_print_readably() {
    let node = "{Value = 1, Next = ADDRESS, Note = <not associated>, Marks = {8}}";
    for flags in unoptimized() {
        Debuggee::new("values.ant", flags).shows(
            "all",
            &[
                ("flag", "true"),
                ("huge", "18446744073709551615"),
                ("half", "0.5"),
                ("colour", "Red"),
                ("point", "{X = 1.5, Y = -2}"),
                ("label", "{Text = \"box\", Size = 12}"),
                ("labels", "{{Text = @ADDRESS, Size = 12}}"),
                ("labels[0].Text", "\"box\""),
                ("some", "{value = 7, is_present = true}"),
                ("empty", "\"\""),
                ("absent", "<not associated>"),
                ("words", "{@ADDRESS: \"one\", @ADDRESS: \"\", @ADDRESS: \"three\"}"),
                ("unset", "{NULL, NULL}"),
                ("none", "<not allocated>"),
                ("grid", "{@ADDRESS: {1, 2}, @ADDRESS: {3}}"),
                ("grid[0][1]", "2"),
                ("names", "{@ADDRESS: \"Ada\", @ADDRESS: \"Grace\"}"),
                ("sizeof(names) / 8", "2"),
                ("builder", "\"built\""),
                ("node", node),
                ("*nodes[0]", node),
                ("node.Next.Value", "2"),
                ("shape", "{class = \"Square\", Id = 0}"),
                ("(struct Square &) shape", "{Id = 0, Side = 4}"),
                ("face", "{class = \"Square\"}"),
                ("boxed", "{class = \"i32\"}"),
                ("big.Cells[99999]", "0"),
                ("shared", "12"),
                ("Counter::Title", "\"hits\""),
            ],
        );
    }
}

#[test]
fn stepping_visits_the_lines_that_run() {
    let expected: Vec<_> =
        "start while next first text continue while next first never break fine risky safe fails risky \
         throw catch caught finally left loop square add loop square add loop last end"
            .split_whitespace()
            .collect();
    for flags in unoptimized() {
        assert_eq!(Debuggee::new("flow.ant", flags).path("step", expected.len()), expected, "{flags}");
    }
}

#[test]
fn a_variable_is_visible_only_in_its_scope() {
    for flags in unoptimized() {
        let program = Debuggee::new("flow.ant", flags);
        let breaks = ["square", "add", "last", "unreached"].map(|label| program.break_at(label));
        let [.., declared, _, inside, _, _, after] = program.gdb([
            &breaks[0],
            &breaks[1],
            &breaks[2],
            &breaks[3],
            "run",
            "info locals",
            "continue",
            "info locals",
            "delete 1 2",
            "continue",
            "info locals",
        ]);
        assert_eq!([declared, inside, after], ["i = 0\nn = 8", "square = 0\ni = 0\nn = 8", "n = 9"], "{flags}");
    }
}

#[test]
fn a_function_is_found_by_its_name() {
    let program = Debuggee::new("shop.ant", "--debug");
    let [places @ .., _, arguments, field] = program.gdb([
        "break Add",
        "break Total",
        "break Cart::Total",
        "break Shop.Cart.Total",
        "tbreak Shop.Cart.Add",
        "run",
        "info args",
        "print items",
    ]);
    let lines = ["sum", "sum", "sum", "add"].map(|label| format!("file shop.ant, line {}.", program.line(label)));
    assert!(places[1..].iter().zip(lines).all(|(place, line)| place.ends_with(&line)), "{places:#?}");
    assert!(places[0].ends_with(&format!("line {}.", program.line("add"))), "{places:#?}");
    assert!(arguments.ends_with("item = @ADDRESS: {Name = \"tea\", Price = 40}"), "{arguments}");
    assert_eq!(value_of(&field), "<not allocated>");
}

#[test]
fn a_lambda_and_a_generic_function_show_their_variables() {
    let program = Debuggee::new("values.ant", "--debug");
    let [.., captured, _, arguments] =
        program.gdb([&program.break_at("lambda"), "break Show", "run", "info locals", "continue", "info args"]);
    assert_eq!(captured, "shared = 10");
    assert_eq!(arguments, "item = {Text = \"box\", Size = 12}\nhits = @ADDRESS: 5\nat = {X = 1.5, Y = -2}");
}

#[test]
fn a_module_of_ir_has_its_own_positions_and_names() {
    for flags in unoptimized() {
        let program = Debuggee::new("toy.lir", flags);
        let [_, stop, _, locals, backtrace, _, caller] =
            program.gdb(["break twice", "run", "next", "info locals", "backtrace", "up", "print start"]);
        assert!(stop.ends_with("twice (number=21) at toy.src:2\n2\t  pair = (number, 1)"), "{stop}");
        assert_eq!([&*locals, value_of(&caller)], ["pair = {left = 21, right = 1}", "21"]);
        assert!(backtrace.contains(&format!("main () at toy.lir:{}\n", program.line("call"))), "{backtrace}");
    }
}

#[test]
fn endless_types_and_very_many_variables_are_described() {
    let declarations: String = (0..1500).map(|number| format!("i32 v{number} = {number};\n")).collect();
    let source = format!(
        "import System;
        class Nest<T> {{ public: i32 Depth; Nest<Nest<T>>? Inner; Nest<T[]>? Other; }}
        Main() {{ {declarations} Nest<i32>? nest = null;
            Console.WriteLine(v1499); // all
        }}"
    );
    Debuggee::from_text("large.ant", source, "--debug").shows("all", &[("v0 + v1499", "1499"), ("nest == 0", "true")]);
}

#[cfg(feature = "llvm")]
#[test]
fn optimized_code_keeps_its_frames_and_what_is_left_of_its_variables() {
    for flags in ["-O2 -g", "-O3 -g --roots precise"] {
        let program = Debuggee::new("shop.ant", flags);
        let [.., backtrace, _, saved, _, locals] =
            program.gdb(["break Discount", "run", "backtrace", "next", "print saved", "frame 3", "info locals"]);
        program.has_frames(&backtrace, &SHOP_FRAMES);
        assert!(backtrace.contains("(price=40, percent=30)") && !locals.contains("<error"), "{backtrace}\n{locals}");
        assert_eq!(value_of(&saved), "12");
        assert_eq!(program.folder.execute_also_stressed("program").success(), "12\nhéllo 28\n");
    }
}

#[cfg(feature = "llvm")]
#[test]
fn every_function_can_be_unwound_without_debug_information() {
    let program = Debuggee::new("shop.ant", "-O2");
    let bytes = program.folder.read("program");
    let file = object::File::parse(&*bytes).unwrap();
    assert!(file.sections().all(|section| !section.name().unwrap().starts_with(".debug")));
    assert!(file.section_by_name(".eh_frame_hdr").is_some());
    assert_unwinds_every_function(&program);
}

#[test]
fn every_function_of_a_debug_build_can_be_unwound() {
    assert_unwinds_every_function(&Debuggee::new("shop.ant", "--debug"));
}

/// gdb would follow frame pointers without the table, so this reads the table.
fn assert_unwinds_every_function(program: &Debuggee) {
    let output = |tool, line| Outcome::of(&mut program.folder.tool(tool, line)).success();
    let (symbols, table) = (output("nm", "program"), output("readelf", "--debug-dump=frames program"));
    let starts: Vec<_> = symbols.lines().filter_map(|line| line.split_once(" t larva.")).collect();
    assert!(starts.len() >= 2, "{symbols}");
    for (start, name) in starts {
        assert!(table.contains(&format!("pc={start}..")), "{name}");
    }
}
