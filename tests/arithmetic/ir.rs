//! The cases as text IR.

use std::collections::BTreeMap;

use super::Program;
use super::cases::Case;
use super::numbers::Side;

const TYPES: [&str; 11] = ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"];

/// Which operands are constants.
#[derive(Clone, Copy)]
pub enum Operands {
    Variable,
    Left,
    Right,
    Constant,
}

/// One operand, and the values that it runs through.
#[derive(Clone, Copy)]
struct Axis<'a> {
    side: &'a Side,
    is_left: bool,
    is_variable: bool,
    values: &'a [u64],
}

#[derive(Default)]
struct Writer {
    functions: String,
    /// The number of each list of values.
    tables: BTreeMap<Vec<u64>, usize>,
    /// The block that is open.
    block: usize,
}

pub fn program(cases: &[Case], operands: Operands) -> Program<'_> {
    let (mut writer, mut trials) = (Writer::default(), Vec::new());
    for (number, case) in cases.iter().enumerate() {
        let [outer, inner] = axes(case, operands);
        writer.case(number, case, [outer, inner]);
        let pairs = outer.values.iter().flat_map(|&first| inner.values.iter().map(move |&second| (first, second)));
        trials.extend(
            pairs.map(|(first, second)| if outer.is_left { (case, first, second) } else { (case, second, first) }),
        );
    }
    writer.open("main()", "");
    (0..cases.len()).for_each(|number| writer.call(&format!("_0 = case{number}()")));
    writer.close();
    Program { text: writer.finish(), trials }
}

/// Its argument picks one case, and whether the operands are constants.
pub fn chosen_by_argument(cases: &[Case]) -> String {
    let mut writer = Writer::default();
    let choices = cases.iter().flat_map(|case| [Operands::Variable, Operands::Constant].map(|it| (case, it)));
    choices.enumerate().for_each(|(number, (case, operands))| writer.case(number, case, axes(case, operands)));
    writer.open("main(_1: i64)", "");
    let targets: String = (0..2 * cases.len()).map(|number| format!("{number}: bb{}, ", 2 * number + 1)).collect();
    writer.end(&format!("switch copy _1 -> [{targets}otherwise: bb{}]", 4 * cases.len() + 1));
    for number in 0..2 * cases.len() {
        writer.call(&format!("_0 = case{number}()"));
        writer.end("return");
    }
    writer.close();
    writer.finish()
}

/// A variable comes first, so that one loop serves all the constants.
fn axes(case: &Case, operands: Operands) -> [Axis<'_>; 2] {
    let axis = |is_left: bool, is_variable: bool, values: fn(&Side) -> &[u64]| {
        let side = if is_left { &case.left } else { &case.right };
        Axis { side, is_left, is_variable, values: values(side) }
    };
    let variable = |is_left| axis(is_left, true, |side| &side.many);
    match operands {
        Operands::Variable => [variable(true), variable(false)],
        Operands::Left => [variable(false), axis(true, false, |side| &side.some)],
        Operands::Right => [variable(true), axis(false, false, |side| &side.some)],
        Operands::Constant => [true, false].map(|is_left| axis(is_left, false, |side| &side.few)),
    }
}

impl Writer {
    fn case(&mut self, number: usize, case: &Case, axes: [Axis<'_>; 2]) {
        let (left, right, result) = (case.left.ty, case.right.ty, case.result);
        let locals =
            format!("let _1: {left}; let _2: {right}; let _3: u64; let _4: u64; let _5: {result}; let _6: bool;");
        self.open(&format!("case{number}()"), &locals);
        self.repeat(case, &axes, &case.in_ir);
        self.close();
    }

    /// A variable gets a loop, and a constant a copy for each value.
    fn repeat(&mut self, case: &Case, axes: &[Axis<'_>], rvalue: &str) {
        let Some((axis, rest)) = axes.split_first() else {
            self.statement(&format!("_5 = {rvalue}"));
            return self.call(&format!("_0 = show_{}(copy _5)", case.result));
        };
        let (hole, value, index) = if axis.is_left { ("#a", "_1", "_3") } else { ("#b", "_2", "_4") };
        if !axis.is_variable {
            for &word in axis.values {
                self.repeat(case, rest, &rvalue.replace(hole, &format!("const {}", (axis.side.in_ir)(word))));
            }
            return;
        }
        let (next_table, head) = (self.tables.len(), self.block + 1);
        let table = *self.tables.entry(axis.values.to_vec()).or_insert(next_table);
        self.statement(&format!("{index} = const 0_u64"));
        self.end(&format!("goto -> bb{head}"));
        self.call(&format!("{value} = get_{}(static#{table}, copy {index})", axis.side.ty));
        self.repeat(case, rest, &rvalue.replace(hole, &format!("copy {value}")));
        self.statement(&format!("{index} = Add(copy {index}, const 1_u64)"));
        self.statement(&format!("_6 = Lt(copy {index}, const {}_u64)", axis.values.len()));
        self.end(&format!("if copy _6 -> [true: bb{head}, false: bb{}]", self.block + 1));
    }

    fn open(&mut self, signature: &str, locals: &str) {
        self.functions += &format!("[larva.noinline] fn {signature} -> () {{\nlet _0: (); {locals}\nbb0: {{\n");
        self.block = 0;
    }

    fn statement(&mut self, statement: &str) {
        self.functions += &format!("{statement};\n");
    }

    /// Ends the block, and opens the next.
    fn end(&mut self, terminator: &str) {
        self.block += 1;
        self.functions += &format!("{terminator};\n}}\nbb{}: {{\n", self.block);
    }

    fn call(&mut self, call: &str) {
        self.end(&format!("{call} -> bb{}", self.block + 1));
    }

    fn close(&mut self) {
        self.functions += "return;\n}\n}\n";
    }

    fn finish(self) -> String {
        let mut tables: Vec<_> = self.tables.into_iter().collect();
        tables.sort_by_key(|&(_, number)| number);
        let table = |(words, number): (Vec<u64>, usize)| {
            let words: Vec<_> = words.iter().map(u64::to_string).collect();
            format!("static#{number} = [u64; {}] {{ {} }}\n", words.len(), words.join(", "))
        };
        let (tables, helpers): (String, String) =
            (tables.into_iter().map(table).collect(), TYPES.map(helpers).concat());
        format!("module arithmetic\n{tables}{helpers}{}", self.functions)
    }
}

/// `get` is not inlined, which hides its value from the optimizer. `show` prints one.
fn helpers(ty: &str) -> String {
    let (bits, from_bits, to_bits) = match ty {
        "f32" => ("u32", "intrinsic \"f32.from_bits\"(copy _3)", "intrinsic \"f32.bits\"(copy _1)"),
        "f64" => ("i64", "intrinsic \"f64.from_bits\"(copy _3)", "intrinsic \"f64.bits\"(copy _1)"),
        _ => (ty, "copy _3", "copy _1"),
    };
    format!(
        r#"[larva.noinline] fn get_{ty}(_1: &[u64], _2: u64) -> {ty} {{
            let _0: {ty}; let _3: {bits};
            bb0: {{ _3 = copy (*_1)[_2] as {bits}; _0 = {from_bits}; return; }}
        }}
        [larva.noinline] fn show_{ty}(_1: {ty}) -> () {{
            let _0: (); let _2: {bits}; let _3: u64;
            bb0: {{
                _2 = {to_bits}; _3 = copy _2 as u64;
                _0 = intrinsic "print.u64"(copy _3); _0 = intrinsic "print.line"(); return;
            }}
        }}
        "#
    )
}
