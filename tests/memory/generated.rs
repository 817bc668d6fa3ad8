//! Random programs of boxes, moves and counted handles. Each tier must print what the interpreter does, and free all that it has
//! allocated. `OWNERSHIP_PROGRAMS` sets how many there are.

use std::fmt::Write;

use super::TIERS;
use crate::support::{Folder, Outcome, STRESS};

const PROGRAMS_PER_MODULE: u64 = 25;
const FUNCTIONS: usize = 4;

/// Locals 1 and 2 are arguments, and 1 to 4 are boxes.
const BOXES: [&str; 4] = ["_1", "_3", "_4.0", "_4.1"];
const HANDLES: [&str; 5] = ["_2", "_5", "_6", "_4.2", "shelf"];

const ITEMS: &str = "module generated gc refcount
class Node { id: i64, next: ?gc Node, owned: ?box i64 }
struct Record { box i64, box i64, ?gc Node }
struct Large { [?gc Node; 9] }
global shelf: ?gc Node
global clock: i64
global dead: i64
fn last(_1: gc Node) -> () { bb0: { dead = Add(copy dead, copy (*_1).0); return; } }
fn tick() -> bool { let _1: i64; bb0: { clock = Mul(copy clock, const 6364136223846793005_i64); clock = Add(copy clock, const 1_i64); _0 = Lt(copy clock, const 0_i64); return; } }
fn id(_1: ?gc Node) -> i64 { let _2: bool; bb0: { _0 = const 0_i64; _2 = is_null _1; if copy _2 -> [true: bb2, false: bb1]; } bb1: { _0 = copy (*_1).0; goto -> bb2; } bb2: { return; } }
fn swap(_1: &mut ?gc Node, _2: ?gc Node) -> ?gc Node { bb0: { _0 = copy (*_1); (*_1) = copy _2; return; } }
";

struct Writer {
    random: fastrand::Rng,
    text: String,
    blocks: usize,
    /// Which of [`BOXES`] certainly hold one.
    is_full: [bool; BOXES.len()],
    program: u64,
    function: usize,
}

impl Writer {
    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "{}", line.as_ref()).unwrap();
    }

    fn label(&mut self) -> usize {
        self.blocks += 1;
        self.blocks
    }

    fn end(&mut self, terminator: &str, next: usize) {
        self.line(format!("{terminator}; }} bb{next}: {{"));
    }

    fn call(&mut self, call: &str) {
        let next = self.label();
        self.end(&format!("{call} -> bb{next}"), next);
    }

    fn handle(&mut self) -> &'static str {
        self.random.choice(HANDLES).unwrap()
    }

    fn fill(&mut self, which: usize) {
        let number = self.random.i64(1..1000);
        self.line(format!("{} = box const {number}_i64;", BOXES[which]));
        self.is_full[which] = true;
    }

    fn full_box(&mut self) -> usize {
        let which = self.random.usize(..BOXES.len());
        if !self.is_full[which] {
            self.fill(which);
        }
        which
    }

    fn taken_box(&mut self) -> &'static str {
        let which = self.full_box();
        self.is_full[which] = false;
        BOXES[which]
    }

    /// Runs one of two arms. Afterwards a box is there only if both leave it.
    fn either(&mut self, first: impl FnOnce(&mut Self), second: impl FnOnce(&mut Self)) {
        let (then, otherwise, join, before) = (self.label(), self.label(), self.label(), self.is_full);
        self.end(&format!("if copy _8 -> [true: bb{then}, false: bb{otherwise}]"), then);
        first(self);
        self.end(&format!("goto -> bb{join}"), otherwise);
        let after = std::mem::replace(&mut self.is_full, before);
        second(self);
        self.end(&format!("goto -> bb{join}"), join);
        self.is_full.iter_mut().zip(after).for_each(|(is_full, other)| *is_full &= other);
    }

    fn statements(&mut self, count: usize, depth: usize) {
        (0..count).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: usize) {
        let (target, source, which, number) =
            (self.handle(), self.handle(), self.random.usize(..BOXES.len()), self.random.i64(1..1000));
        match self.random.u32(..if depth == 0 { 13 } else { 17 }) {
            0 => self.fill(which),
            1 => {
                let moved = self.taken_box();
                self.line(format!("{} = move {moved};", BOXES[which]));
                self.is_full[which] = true;
            }
            2 => {
                self.line(format!("drop({});", BOXES[which]));
                self.is_full[which] = false;
            }
            3 => {
                let full = BOXES[self.full_box()];
                self.line(format!("_0 = Add(copy _0, copy (*{full}));"));
            }
            4 | 5 => {
                let owned = self.taken_box();
                self.line(format!(
                    "_7 = new Node finalized last; (*_7).0 = const {number}_i64; (*_7).1 = copy {source};"
                ));
                self.line(format!("(*_7).2 = wrap move {owned}; {target} = wrap copy _7;"));
            }
            6 => self.line(format!("{target} = copy {source};")),
            7 => self.line(format!("{target} = zeroed ?gc Node;")),
            8 => {
                self.call(&format!("_9 = id(copy {source})"));
                self.line("_0 = Mul(copy _0, const 31_i64); _0 = Add(copy _0, copy _9);");
            }
            9 => {
                self.line(format!("_10 = &mut {};", ["_6", "shelf"][which % 2]));
                self.call(&format!("{target} = swap(move _10, copy {source})"));
            }
            10 => self.line(format!(
                "_9 = const {which}_i64; _11.0[_9] = copy {source}; _12 = copy _11; {target} = copy _12.0[_9];"
            )),
            // It may close a cycle.
            11 => {
                self.line(format!("_8 = is_null {target};"));
                let step = [format!("(*{target}).1 = copy {source};"), format!("{target} = copy (*{target}).1;")];
                self.either(|_| {}, |this| this.line(&step[which % 2]));
            }
            12 if self.function > 0 => {
                let (callee, argument) = (self.random.usize(..self.function), self.taken_box());
                let call = format!("_9 = f{}_{callee}(move {argument}, copy {source})", self.program);
                let (next, handler) = (self.label(), self.label());
                if which < 3 {
                    self.end(&format!("{call} -> bb{next} unwind [catch box i64 -> bb{handler}]"), handler);
                    self.line("_13 = caught; _9 = copy (*_13);");
                    self.end(&format!("goto -> bb{next}"), next);
                } else {
                    self.call(&call);
                }
                self.line("_0 = Add(copy _0, copy _9);");
            }
            12 => self.line("StorageDead(_5); StorageLive(_5); _5 = zeroed ?gc Node;"),
            13 => {
                let (head, next, counter) = (self.label(), self.label(), 13 + depth);
                self.line(format!("_{counter} = const 0_i64;"));
                self.end(&format!("goto -> bb{head}"), head);
                self.is_full = Default::default();
                self.statements(3, depth - 1);
                self.line(format!(
                    "_{counter} = Add(copy _{counter}, const 1_i64); _8 = Lt(copy _{counter}, const 3_i64);"
                ));
                self.end(&format!("if copy _8 -> [true: bb{head}, false: bb{next}]"), next);
            }
            14 => {
                self.call("_8 = tick()");
                let leave = |this: &mut Self| {
                    let exit = if which < 2 { format!("throw move {}", this.taken_box()) } else { "return".into() };
                    let dead = this.label();
                    this.end(&exit, dead);
                };
                self.either(leave, |_| {});
            }
            _ => {
                self.call("_8 = tick()");
                self.either(|this| this.statements(3, depth - 1), |this| this.statements(2, depth - 1));
            }
        }
    }
}

fn module(first: u64) -> String {
    let (mut text, mut main) = (String::from(ITEMS), String::new());
    for (program, start) in (first..first + PROGRAMS_PER_MODULE).zip((0..).step_by(3)) {
        let mut writer = Writer {
            random: fastrand::Rng::with_seed(program),
            text,
            blocks: 0,
            is_full: Default::default(),
            program,
            function: 0,
        };
        for function in 0..FUNCTIONS {
            (writer.function, writer.blocks, writer.is_full) = (function, 0, [true, false, false, false]);
            writer.line(format!(
                "fn f{program}_{function}(_1: box i64, _2: ?gc Node) -> i64 {{ let _3: box i64; let _4: Record; let _5: ?gc Node; let _6: ?gc Node;
                 let _7: gc Node; let _8: bool; let _9: i64; let _10: &mut ?gc Node; let _11: Large; let _12: Large; let _13: box i64; let _14: i64; let _15: i64;
                 bb0: {{ _0 = const 0_i64; _4.2 = zeroed ?gc Node; _5 = copy _4.2; _6 = copy _4.2; _11 = zeroed Large;"
            ));
            writer.statements(12, 2);
            writer.line("return; } }");
        }
        text = writer.text;
        // What has died by the end of a program does not depend on when cycles were collected.
        let (caught, done, next) = (start + 1, start + 2, start + 3);
        write!(
            main,
            "bb{start}: {{ _1 = box const 1_i64; _2 = f{program}_{}(move _1, copy shelf) -> bb{done} unwind [catch box i64 -> bb{caught}]; }}
             bb{caught}: {{ _1 = caught; _2 = copy (*_1); goto -> bb{done}; }}
             bb{done}: {{ shelf = zeroed ?gc Node; _0 = intrinsic \"gc.request\"();
                          _0 = intrinsic \"print.i64\"(copy _2); _0 = intrinsic \"print.line\"();
                          _0 = intrinsic \"print.i64\"(copy dead); _0 = intrinsic \"print.line\"(); goto -> bb{next}; }}\n",
            FUNCTIONS - 1
        )
        .unwrap();
    }
    format!(
        "{text}[Larva.Program] fn main() -> () {{ let _1: box i64; let _2: i64; {main} bb{}: {{ return; }} }}",
        3 * PROGRAMS_PER_MODULE
    )
}

fn check(first: u64) {
    let folder = Folder::new();
    folder.write("a.lir", module(first));
    let expected = folder.larva("run --interpret a.lir").success();
    assert_eq!(expected.lines().count() as u64, 2 * PROGRAMS_PER_MODULE);
    for tier in TIERS {
        Outcome::of(folder.command(&format!("build {tier} --no-cache a.lir")).env("LARVA_VERIFY", "1")).success();
        assert_eq!(folder.execute("a").success(), expected, "from seed {first}, {tier}");
        let stressed = Outcome::of(folder.tool("./a", "").envs(STRESS).env("LARVA_STATS", "1"));
        assert!(
            stressed.stdout == expected && stressed.stderr.contains("live heap 0, live gc 0,"),
            "from seed {first}, {tier}: {stressed:?}"
        );
    }
}

#[test]
fn generated_programs_release_all_that_they_own() {
    let count: u64 = std::env::var("OWNERSHIP_PROGRAMS").map_or(100, |count| count.parse().unwrap());
    std::thread::scope(|scope| {
        for half in 0..2 {
            scope.spawn(move || (0..count).step_by(PROGRAMS_PER_MODULE as usize).skip(half).step_by(2).for_each(check));
        }
    });
}
