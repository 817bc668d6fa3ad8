//! The front end as a whole: the library, large programs, and programs with mistakes in random places.

use std::fs;
use std::path::Path;

use larva_antril::Failure;
use larva_antril::source::Sources;
use larva_ir::Module;

/// Runs `work` on a stack as large as the command's.
fn on_large_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(1 << 30).spawn(work).unwrap().join().unwrap();
}

fn assert_verifies(module: &Module, context: &str) {
    if let Err(errors) = larva_ir::verify(module) {
        panic!("{}\n{context}", errors[0]);
    }
}

/// Whatever compiles must verify.
fn compile(text: &str, entry: Option<&str>) -> Result<Module, Failure> {
    let mut sources = Sources::default();
    sources.add("test.ant", text.to_owned());
    larva_antril::compile("test", sources, entry)
        .inspect(|module| assert_verifies(module, &text[..text.floor_char_boundary(20_000)]))
}

fn accept(text: &str) -> Module {
    compile(text, None).unwrap_or_else(|failure| panic!("{failure}"))
}

fn refusal(text: &str) -> String {
    compile(text, None).expect_err("the program is refused").to_string()
}

fn names(module: &Module) -> Vec<&str> {
    module.functions.values().map(|function| &*function.name).collect()
}

fn size(module: &Module) -> usize {
    module
        .functions
        .values()
        .flat_map(|function| function.blocks.values())
        .map(|block| block.statements.len() + 1)
        .sum()
}

fn repeat(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn the_whole_library_compiles_and_verifies() {
    let module = larva_antril::compile_library().unwrap_or_else(|failure| panic!("{failure}"));
    assert_verifies(&module, "");
    for name in ["System.Math.Gcd", "System.List.Add", "System.Int32.ToString()"] {
        assert!(names(&module).contains(&name), "{name} is missing");
    }
}

#[test]
fn only_what_is_reached_is_emitted() {
    let module = accept(
        "import System;
         class Made { public: virtual Called() { } virtual Uncalled() { } }
         class Unmade : Made { public override Called() { } }
         Unused() => Console.WriteLine(1.5);
         Main() { new Made().Called(); Console.WriteLine(\"hi\"); }",
    );
    assert_eq!(names(&module), ["$Module.Main", "Made.new", "System.Console.WriteLine(str)", "Made.Called"]);
}

#[test]
fn the_entry_can_be_chosen() {
    let text = "into namespace A { Main() { } class Tool { static Run() : i32 => 1; Work() { } } } into namespace B { Main() { } }";
    let entry =
        |name| compile(text, Some(name)).map(|module| module.functions[module.entry.unwrap().declared].name.clone());
    assert_eq!(&*entry("A.Tool.Run").unwrap(), "A.Tool.Run");
    assert_eq!(&*entry("B.Main").unwrap(), "B.$Module.Main");
    assert_eq!(&*entry("A.$Module.Main").unwrap(), "A.$Module.Main");
    assert!(matches!(entry("A.Tool.Work"), Err(Failure::Missing(_))));
    assert!(matches!(compile("class A { static Main() { } }", None), Err(Failure::Missing(_))));
}

/// A thread's default stack is far too small for recursion over any of these lists.
#[test]
fn long_lists_need_no_recursion() {
    const COUNT: usize = 20_000;
    let bodies = [
        format!("i32 r = n{};", repeat(COUNT, |_| " + n - 1".into())),
        format!("str r = \"\"{};", repeat(COUNT, |_| " + n".into())),
        format!("bool r = n > 0{};", repeat(COUNT, |i| format!(" && n != {i}"))),
        format!("const i32 k = 1; const i32 r = k{};", repeat(COUNT, |_| " + k".into())),
        format!("i32? m = n; i32 r = {}0;", repeat(COUNT, |_| "m ?? ".into())),
        format!("i32 r = {}0;", repeat(COUNT, |i| format!("n == {i} ? {i} : "))),
        format!("{}n = 0;", repeat(COUNT, |i| format!("if (n == {i}) n++; else "))),
        format!("switch (n) {{ {} }}", repeat(COUNT, |i| format!("{} => n++;", i * 7))),
        format!("bool r = n is 0{};", repeat(COUNT, |i| format!(" or > {i}"))),
    ];
    for body in bodies {
        let module = accept(&format!("Main(i32 n) {{ {body} }}"));
        assert!(size(&module) < 20 * COUNT, "{}", &body[..40]);
    }
}

#[test]
fn code_grows_with_the_source_alone() {
    on_large_stack(|| {
        let finally =
            |depth| format!("{}n++;{}", "try { if (F(n)) return; } finally { ".repeat(depth), " }".repeat(depth));
        let breaks =
            |count| format!("loop (true) {{ {} }}", repeat(count, |i| format!("i32 v{i} = n; if (F(v{i})) break;")));
        let calls = |depth| format!("{}n{};", "G(x => x, ".repeat(depth), ")".repeat(depth));
        for body in [&finally as &dyn Fn(usize) -> String, &breaks, &calls] {
            let prelude = "F(i32 n) : bool => n > 0; G<T>(func<T> : T f, T x) : T => f(x); G(str a, str b) { }";
            let [small, large] =
                [100, 200].map(|count| size(&accept(&format!("{prelude} Main(i32 n) {{ {} }}", body(count)))));
            assert!(large <= 2 * small, "{small} statements became {large}: {}", body(1));
        }
    });
}

#[test]
fn what_doubles_at_each_step_meets_a_limit() {
    on_large_stack(|| {
        let pair = "class P<A, B> { public P<P<A, B>, P<A, B>> Next; } Twice<T>(T x) : P<T, T> => new P<T, T>();";
        let cases = [
            ("AN0040", format!("{pair} Main() {{ {}1{}; }}", "Twice(".repeat(60), ")".repeat(60))),
            ("AN0040", format!("{pair} Main() {{ Twice(1){}; }}", ".Next".repeat(60))),
            (
                "AN0040",
                format!(
                    "{pair} class C0<T> {{ }} {}",
                    repeat(60, |i| format!("class C{}<T> : C{i}<P<T, T>> {{ }}", i + 1))
                ),
            ),
            ("AN0040", format!("class C0 {{ }} {}", repeat(1100, |i| format!("class C{} : C{i} {{ }}", i + 1)))),
            (
                "AN0040",
                format!("{} const i32 K20000 = 0;", repeat(20_000, |i| format!("const i32 K{i} = K{};", i + 1))),
            ),
            (
                "AN1092",
                format!("const str S0 = \"x\"; {}", repeat(60, |i| format!("const str S{} = S{i} + S{i};", i + 1))),
            ),
        ];
        for (code, text) in cases {
            assert!(refusal(&text).contains(code), "{}", &text[text.len() - 40..]);
        }
    });
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let text = refusal(&format!("Main() {{ {} }}", "x;\n".repeat(150)));
    assert_eq!(text.matches("error AN2033").count(), 100);
    assert!(text.ends_with("larva: 50 more errors\n"));
}

/// Splits a program into words and single other characters.
fn pieces(text: &str) -> Vec<&str> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let (mut pieces, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let end = if is_word(first) { rest.find(|it| !is_word(it)).unwrap_or(rest.len()) } else { first.len_utf8() };
        pieces.push(&rest[..end]);
        rest = &rest[end..];
    }
    pieces
}

/// A changed program is either refused or gives valid IR. `LARVA_MUTANTS` sets how many are made of each.
#[test]
fn mutants_never_crash_or_give_invalid_ir() {
    const WORDS: [&str; 20] = [
        "null", "this", "base", "any", "str", "i32", "u8", "f64", "bool", "void", "i32?", "str?", "i32[]", "T", "0",
        "1.5", "\"\"", "[]", "static", "",
    ];
    const SYMBOLS: [&str; 12] = ["+", "-", "*", "/", "&", "<", "=", "==", "+=", "??", "<<", "&&"];
    let rounds: usize = std::env::var("LARVA_MUTANTS").map_or(8, |rounds| rounds.parse().unwrap());
    let folders = ["core", "language", "checker", "errors"].map(|name| Path::new("../../tests/programs").join(name));
    let mut paths: Vec<_> =
        folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ant"));
    paths.sort();

    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let (mut accepted, mut refused) = (0, 0);
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        let text: String = text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect();
        let original = pieces(&text);
        let is_word = |piece: &str| piece.starts_with(char::is_alphanumeric);
        let words: Vec<_> = (0..original.len()).filter(|&at| is_word(original[at])).collect();
        let sites: Vec<_> =
            (0..original.len()).filter(|&at| is_word(original[at]) || SYMBOLS.contains(&original[at])).collect();
        for _ in 0..rounds {
            let (mut mutant, site) = (original.clone(), sites[below(sites.len())]);
            mutant[site] = match (is_word(original[site]), below(2)) {
                (false, _) => SYMBOLS[below(SYMBOLS.len())],
                (true, 0) => WORDS[below(WORDS.len())],
                (true, _) => original[words[below(words.len())]],
            };
            let line = mutant[..site].concat().matches('\n').count();
            let mutant = mutant.concat();
            match std::panic::catch_unwind(|| compile(&mutant, None).is_ok()) {
                Ok(true) => accepted += 1,
                Ok(false) => refused += 1,
                Err(_) => panic!("a mutant of {}, with: {}", path.display(), mutant.lines().nth(line).unwrap_or("")),
            }
        }
    }
    assert!(accepted > 0 && refused > 0, "{accepted} accepted, {refused} refused");
}
