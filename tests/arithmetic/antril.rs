//! The cases as constants of Antril, which its front end evaluates.

use super::Program;
use super::cases::Case;

pub fn program(cases: &[Case]) -> Program<'_> {
    let (mut members, mut main, mut trials) = (String::new(), String::new(), Vec::new());
    for (number, case) in cases.iter().enumerate().filter(|(_, case)| !case.in_antril.is_empty()) {
        let mut body = String::new();
        let pairs = case.left.few.iter().flat_map(|&left| case.right.few.iter().map(move |&right| (left, right)));
        for (left, right) in pairs.filter(|&(left, right)| (case.fits)(left, right)) {
            let (a, b) = ((case.left.in_antril)(left), (case.right.in_antril)(right));
            let (name, value) = (format!("C{}", trials.len()), case.in_antril.replace("#a", &a).replace("#b", &b));
            members += &format!("const {} {name} = {value};\n", case.result);
            body += &match case.result {
                "bool" => format!("Show({name} ? 1 : 0);\n"),
                "f32" | "f64" => format!("Show((u64){}.Bits({name}));\n", case.result),
                _ => format!("Show((u64){name});\n"),
            };
            trials.push((case, left, right));
        }
        members += &format!("Case{number}() {{\n{body}}}\n");
        main += &format!("Case{number}();\n");
    }
    let show = "Show(u64 word) { Console.WriteLine(word); }";
    Program {
        text: format!("import System;\ninto namespace Arithmetic {{\n{members}{show}\nMain() {{\n{main}}}\n}}\n"),
        trials,
    }
}
