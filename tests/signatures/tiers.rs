//! Antril calls Antril in all four pairings of tiers, and calls C and is called by it where a signature allows.
//!
//! Each signature has a caller and a callee in the class `Slow`, which Cranelift compiles, and again in `Fast`, which
//! LLVM does. Each caller calls both callees.

use std::fmt::Write as _;

use larva_campaign::machine::Machine;

use super::data::{self, Datum, Kind, SCALARS, WIDE};
use super::random::Random;
use super::{Batch, C_PRELUDE, MAX_ARGUMENTS, list};

const MIXED: &str = "--debug --optimize Fast.*";
const TIERS: [&str; 2] = ["Slow", "Fast"];

/// `Salt` is zero, which no optimizer can know. Numbers are cut from sums with it, so their upper bits are dirty.
const PRELUDE: &str = "import System;
enum Shade : i16 { Dark }
class Node { public i64 Number; new(i64 Number); }
record value Entry { public: i64[] Numbers; i8 Tag; new(i64[] Numbers, i8 Tag); }
Grid(i64 number) : i64[,] { i64[,] grid = new i64[2, 1]; grid[1, 0] = number; return grid; }
class Thrown { public i32 Id; new(i32 Id); }
static class Tally
{
    public:
        i64 Salt = 1;
        i32 Calls;
        [NoInline] Expect(bool truth, i32 id) { if (!truth) Console.WriteLine(\"mismatch in signature \" + id); }
}
";

#[derive(Clone, Copy, PartialEq)]
enum Throws {
    Never,
    NotThisTime,
    Now,
}

struct Signature {
    id: usize,
    arguments: Vec<Datum>,
    result: Option<Datum>,
    throws: Throws,
    collects: bool,
    has_c: bool,
}

impl Signature {
    fn new(id: usize, value_count: usize, has_c: bool, random: &mut Random) -> Self {
        let only_scalars = id.is_multiple_of(4);
        let datum = |random: &mut Random| {
            let kind = match random.below(if only_scalars { 1 } else { 9 }) {
                0..4 => random.pick(&SCALARS),
                4 => random.pick(&[
                    Kind::Node,
                    Kind::Array,
                    Kind::Node,
                    Kind::Array,
                    Kind::Tuple,
                    Kind::Record,
                    Kind::Grid,
                ]),
                5 => random.pick(&WIDE),
                _ => Kind::Value(random.below(value_count)),
            };
            let is_optional = !only_scalars && kind != Kind::Pointer && random.below(5) == 0;
            // A pointer of WebAssembly has 32 bits.
            let mask = if kind == Kind::Pointer && !has_c { u32::MAX.into() } else { -1 };
            Datum { kind, optional: is_optional.then(|| random.below(3) > 0), bits: (random.next() as i64 / 2) & mask }
        };
        Self {
            id,
            arguments: (0..random.below(MAX_ARGUMENTS + 1)).map(|_| datum(random)).collect(),
            result: (random.below(10) > 0).then(|| datum(random)),
            throws: random.pick(&[Throws::Never, Throws::Never, Throws::NotThisTime, Throws::NotThisTime, Throws::Now]),
            collects: random.below(4) == 0,
            has_c,
        }
    }

    fn crosses_to_c(&self) -> bool {
        let is_scalar = |datum: &Datum| datum.optional.is_none() && SCALARS.contains(&datum.kind);
        self.has_c && self.throws != Throws::Now && self.arguments.iter().chain(&self.result).all(is_scalar)
    }

    fn each(&self, spell: impl Fn(Datum, String) -> String) -> impl Iterator<Item = String> {
        self.arguments.iter().enumerate().map(move |(index, &datum)| spell(datum, format!("a{index}")))
    }

    fn result_clause(&self) -> String {
        self.result.map_or(String::new(), |result| format!(" : {}", result.type_name()))
    }

    fn head(&self) -> String {
        format!("({}){}", list(self.each(|it, name| format!("{} {name}", it.type_name()))), self.result_clause())
    }

    fn callee(&self) -> String {
        let (id, head) = (self.id, self.head());
        let collection = if self.collects { "GC.Collect();" } else { "" };
        let tests: String = self.each(|datum, name| format!(" & {}", datum.test(&name))).collect();
        let throw = match self.throws {
            Throws::Never => String::new(),
            Throws::NotThisTime => format!("if (salt != 0) throw new Thrown({id});"),
            Throws::Now => format!("if (salt == 0) throw new Thrown({id});"),
        };
        let result = self.result.map_or(String::new(), |result| format!("return {};", result.make()));
        format!(
            "[NoInline] Callee{id}{head} {{ i64 salt = Tally.Salt; Tally.Calls++; {collection} \
             Tally.Expect(true{tests}, {id}); {throw} {result} }}\n"
        )
    }

    fn call(&self, callee: &str) -> String {
        let (id, call) = (self.id, format!("{callee}({})", list(self.each(|_, name| name))));
        match (self.throws, self.result) {
            (Throws::Now, _) => {
                format!(
                    "try {{ {call}; Tally.Expect(false, {id}); }} catch (Thrown e) {{ Tally.Expect(e.Id == {id}, {id}); }}"
                )
            }
            (_, Some(it)) => format!("{{ {} r = {call}; Tally.Expect({}, {id}); }}", it.type_name(), it.test("r")),
            (_, None) => format!("{call};"),
        }
    }

    fn caller(&self, library: &str) -> String {
        let (id, mut imports) = (self.id, String::new());
        let mut body: String = self.each(|it, name| format!("{} {name} = {}; ", it.type_name(), it.make())).collect();
        body.extend(TIERS.map(|tier| self.call(&format!("{tier}.Callee{id}"))));
        if self.crosses_to_c() {
            let types = list(self.each(|datum, _| datum.type_name()));
            let types = if types.is_empty() { types } else { format!("<{types}>") };
            let pointer = format!("func*{types}{}", self.result_clause());
            imports = format!(
                "[Import({library:?})] c_callee{id}{};\n[Import({library:?})] c_caller{id}({pointer} callee);\n",
                self.head()
            );
            body += &format!("{} c_caller{id}(Callee{id});", self.call(&format!("c_callee{id}")));
        }
        format!("{imports}[NoInline] Caller{id}() {{ i64 salt = Tally.Salt; {body} }}\n")
    }

    fn in_c(&self) -> String {
        let parameters = |spell: fn(Kind) -> &'static str| match self.arguments.len() {
            0 => "void".to_owned(),
            _ => list(self.each(|datum, name| format!("{} {name}", spell(datum.kind)))),
        };
        let (id, received, sent) = (self.id, parameters(Kind::c_received), parameters(Kind::c_sent));
        let tests: String = self.each(|datum, name| format!(" && {name} == {}", datum.c_expected())).collect();
        let call = format!("callee({})", list(self.each(|datum, _| datum.c_sent())));
        let (sent_result, received_result, value, call) = match self.result {
            Some(it) => {
                let call = format!("expect({call} == {}, {id})", it.c_expected());
                (it.kind.c_sent(), it.kind.c_received(), it.c_sent(), call)
            }
            None => ("void", "void", String::new(), call),
        };
        format!(
            "{sent_result} c_callee{id}({received}) {{ calls++; expect(1{tests}, {id}); return {value}; }}\n\
             void c_caller{id}({received_result} (*callee)({sent})) {{ {call}; }}\n"
        )
    }
}

fn program(values: &[String], signatures: &[Signature], library: &str) -> String {
    let mut text = PRELUDE.to_owned() + &values.concat();
    let members: String = signatures.iter().map(|it| it.callee() + &it.caller(library)).collect();
    let mut calls = String::new();
    for tier in TIERS {
        writeln!(text, "unsafe static class {tier}\n{{\npublic:\n{members}}}").unwrap();
        calls.extend(signatures.iter().map(|it| format!("{tier}.Caller{}();\n", it.id)));
    }
    let c_calls = if signatures[0].has_c {
        format!("[Import({library:?})] c_calls() : i32;")
    } else {
        "c_calls() : i32 => Tally.Calls < 0 ? 1 : 0;".into()
    };
    text + &format!(
        "{c_calls}\n\
         Main() {{ Tally.Salt = c_calls();\n{calls}Console.WriteLine(Tally.Calls + c_calls()); }}\n"
    )
}

fn c_library(signatures: &[Signature]) -> String {
    let prelude = format!("{C_PRELUDE}int c_calls(void) {{ return calls; }}\n");
    signatures.iter().filter(|it| it.crosses_to_c()).fold(prelude, |text, it| text + &it.in_c())
}

fn batch(machine: Machine, seed: u64, flags: &str) {
    let (batch, mut random, has_c) = (Batch::new(machine), Random(seed), machine != Machine::Wasm);
    let values = data::values(&mut random);
    let signatures: Vec<_> = (0..batch.count).map(|id| Signature::new(id, values.len(), has_c, &mut random)).collect();
    batch.write("calls.ant", &program(&values, &signatures, "calls.so"));
    batch.write("calls.c", &c_library(&signatures));
    let shared = "-shared -nostdlib -fuse-ld=lld -o calls.so";
    match machine {
        Machine::Native => batch.run("cc -O1 -shared -fPIC calls.c -o calls.so"),
        Machine::LinuxArm64 => batch.cross_compile(&format!("{shared} -fPIC")),
        Machine::WindowsX64 => batch.cross_compile(&format!(
            "{shared} -D__USE_MINGW_ANSI_STDIO=0 -Wl,--Xlink=-noentry,--entry= -L/usr/x86_64-w64-mingw32/lib -lmsvcrt"
        )),
        Machine::Wasm => {}
    }
    batch.run(&format!("larva build {flags} calls.ant {}", batch.destination()));

    let crossing = signatures.iter().filter(|it| it.crosses_to_c()).count();
    println!("{} signatures, of which {crossing} cross to C", batch.count);
    assert!(!has_c || crossing > batch.count / 8);
    batch.expect_calls(4 * (batch.count + crossing));
}

#[test]
fn unoptimized() {
    batch(Machine::Native, 1, &format!("{MIXED} -O0"));
}

#[test]
fn lightly_optimized_with_precise_roots() {
    batch(Machine::Native, 2, &format!("{MIXED} -O1 --roots precise"));
}

#[test]
fn optimized_with_precise_roots() {
    batch(Machine::Native, 3, &format!("{MIXED} -O2 --roots precise"));
}

#[test]
fn fully_optimized() {
    batch(Machine::Native, 4, &format!("{MIXED} -O3 --roots conservative"));
}

#[test]
fn on_arm() {
    batch(Machine::LinuxArm64, 8, &format!("{MIXED} -O1"));
}

#[test]
fn on_windows() {
    batch(Machine::WindowsX64, 9, &format!("{MIXED} -O1"));
}

#[test]
fn on_windows_with_its_own_exceptions() {
    batch(Machine::WindowsX64, 10, "-O1 --roots precise");
}

#[test]
fn on_wasm() {
    batch(Machine::Wasm, 11, "-O1");
}
