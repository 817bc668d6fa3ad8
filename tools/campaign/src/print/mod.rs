//! Spells a program as Antril source.

mod expressions;
mod statements;

use crate::tree::{Constraint, Declaration, Flavour, Function, Kind, Name, Op, Program, Slot, Type};

/// The checksum's multiplier. It is odd, so each step is a bijection and no difference is lost.
pub const CHECKSUM_FACTOR: u64 = 0x9E37_79B9_7F4A_7C15;

pub const DISTURBANCE: &str =
    "new System.Threading.Thread(() => { loop (true) { GC.Collect(); System.Threading.Thread.Yield(); } }).Start()";
const TASK: &str = "System.Threading.Tasks.Task";

const CARRIERS: [&str; 6] = [
    "Unpacked<A, B>((A, B) pair) : B => pair switch { (_, var second) => second };",
    "record class Pair<A, B> { public: A First; B Second; new(A First, B Second); }",
    "value Sink<T> { public: T Item; new(T Item); op -(Sink<T> sink) : T => sink.Item; }",
    "ext<A, B>((A, B) pair) { public Last() : B => pair.Item2; }",
    "Changed<A, B>(A first, B second) : B => (new Pair<A, B>(first, default(B)) with { Second = second }).Second;",
    "ViaGrid<A, B>(A a, B b) : B { (A, B)[,] grid = new (A, B)[2, 3]; grid[1, 2] = (a, b); return grid[1, 2].Item2; }",
];

pub fn source(program: &Program) -> String {
    let mut out = Lines::default();
    out.line("import System;");
    out.state(program);
    if program.nodes().any(|node| matches!(node.op, Op::Carried(_))) {
        CARRIERS.iter().for_each(|line| out.line(line));
    }
    program.types.iter().for_each(|declaration| out.declaration(program, declaration));
    out.members(program, None);
    out.main(program);
    out.text
}

#[derive(Default)]
struct Lines {
    text: String,
    depth: usize,
}

impl Lines {
    fn line(&mut self, line: &str) {
        self.text.extend(["    ".repeat(self.depth).as_str(), line, "\n"]);
    }

    fn braces(&mut self, head: &str, contents: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{").trim_start());
        self.depth += 1;
        contents(self);
        self.depth -= 1;
        self.line("}");
    }

    fn state(&mut self, program: &Program) {
        self.braces("static class G", |out| {
            out.line("public u64 sum, zero;");
            for (name, initializer) in &program.statics {
                out.line(&format!("public {} {name} = {};", initializer.ty, expressions::expected(initializer)));
            }
        });
        if uses(program, &Op::Observe) {
            self.line(&format!(
                "[NoInline] Mix(u64 bits) {{ G.sum = (G.sum ^ G.sum >> 32) * {CHECKSUM_FACTOR} + bits + 1; }}"
            ));
        }
    }

    fn main(&mut self, program: &Program) {
        // Unlike `str[]`, this form needs no code of the library.
        self.braces("Main(i32 detour)", |out| {
            if uses(program, &Op::HiddenZero) {
                // The product leaves no bit known.
                out.line(&format!("G.zero = (u64)(detour >> 8) * {CHECKSUM_FACTOR};"));
            }
            out.contents(&program.main);
        });
    }

    fn declaration(&mut self, program: &Program, declaration: &Declaration) {
        let keyword = match declaration.kind {
            Kind::Value => "value",
            Kind::Class => "class",
            Kind::AbstractClass => "base class",
            Kind::FinalClass => "final class",
            Kind::Interface => "interface",
        };
        let parents = list(declaration.base.iter().chain(&declaration.interfaces));
        let parameter = if declaration.is_generic { "<T>" } else { "" };
        let colon = if parents.is_empty() { "" } else { " : " };
        self.braces(&format!("{keyword} {}{parameter}{colon}{parents}", declaration.name), |out| {
            if declaration.kind != Kind::Interface {
                let parameters = |name| program.constructor_parameters(&Type::named(name));
                let inherited = declaration.base.map(|base| list(parameters(base).iter().map(|it| it.name)));
                let base = inherited.map(|names| format!(" : base({names})")).unwrap_or_default();
                let fields: String = declaration.fields.iter().map(|it| format!("{} {}; ", it.ty, it.name)).collect();
                out.line(&format!("public: {fields}new({}){base};", slots(&parameters(declaration.name))));
            }
            out.members(program, Some(declaration.name));
        });
    }

    fn members(&mut self, program: &Program, owner: Option<Name>) {
        for function in program.functions.iter().filter(|it| it.owner == owner) {
            let head = head(program, function);
            match &function.body {
                Some(body) => self.block(&head, body),
                None => self.line(&format!("{head};")),
            }
        }
    }
}

fn head(program: &Program, function: &Function) -> String {
    let attribute = if function.is_never_inlined && function.body.is_some() { "[NoInline] " } else { "" };
    let mut bases = function.owner.into_iter().flat_map(|owner| program.lineage(owner).skip(1));
    let modifier = match function.is_virtual && function.body.is_some() {
        _ if bases.any(|base| program.function(Some(base.name), function.name).is_some()) => "override ",
        true => "virtual ",
        false => "",
    };
    let parameter = match function.constraint {
        None => String::new(),
        Some(Constraint::Anything) => "<T>".into(),
        Some(Constraint::Integer) => "<T : integer>".into(),
        Some(Constraint::Interface(name)) => format!("<T : {name}>"),
    };
    let (modifier, result) = match (&function.flavour, &function.result) {
        (Flavour::Iterator(item), _) => (modifier, format!(" : Iterator<{item}>")),
        (Flavour::Async, Type::Void) => ("async ", format!(" : {TASK}")),
        (Flavour::Async, result) => ("async ", format!(" : {TASK}<{result}>")),
        (Flavour::Plain, Type::Void) => (modifier, String::new()),
        (Flavour::Plain, result) => (modifier, format!(" : {result}")),
    };
    format!("{attribute}{modifier}{}{parameter}({}){result}", function.name, slots(&function.parameters))
}

fn uses(program: &Program, op: &Op) -> bool {
    program.nodes().any(|node| node.op == *op)
}

fn list(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn slots(slots: &[Slot]) -> String {
    list(slots.iter().map(|it| format!("{} {}", it.ty, it.name)))
}
