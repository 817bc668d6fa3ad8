//! Every operation on numbers and every cast gives what Rust's own arithmetic gives: in each tier, in the interpreter,
//! and wherever constants are folded.

mod antril;
mod cases;
mod ir;
mod numbers;

use crate::support::Folder;
use cases::Case;
use ir::Operands;

/// A program that prints one word on a line for each of its trials.
#[derive(Default)]
struct Program<'a> {
    text: String,
    trials: Vec<(&'a Case, u64, u64)>,
}

impl Program<'_> {
    fn check(&self, file: &str, flags: &str) {
        let folder = Folder::new();
        folder.write(file, &self.text);
        let output = folder.larva(&format!("run {flags} {file}")).success();
        assert!(!self.trials.is_empty());
        assert_eq!(output.lines().count(), self.trials.len());
        for (&(case, left, right), line) in self.trials.iter().zip(output.lines()) {
            let (found, expected) = (line.parse::<u64>().ok(), (case.oracle)(left, right));
            assert!(found == expected, "{flags}: {} is {found:x?}, not {expected:x?}", case.describe(left, right));
        }
    }
}

/// Each divisor is zero, some of them only once they are converted to the type on the left.
fn division_by_zero_panics(flags: &str) {
    let divisions = cases::divisions_by_zero();
    let folder = Folder::new();
    folder.write("zero.lir", ir::chosen_by_argument(&divisions));
    let is_interpreted = flags == "--interpret";
    if !is_interpreted {
        folder.larva(&format!("build {flags} zero.lir")).success();
    }
    for choice in 0..2 * divisions.len() {
        let mut command = match is_interpreted {
            true => folder.command(&format!("run --interpret zero.lir -- {choice}")),
            false => folder.tool(folder.path("zero"), &choice.to_string()),
        };
        crate::support::Outcome::of(&mut command).fails(101, "larva panic: division by zero");
    }
}

macro_rules! configurations {
    ($($(#[$attribute:meta])* $name:ident = $flags:literal $(, $test:ident = $operands:ident)*;)*) => {$(
        $(#[$attribute])*
        mod $name {
            use super::*;

            $(#[test]
            fn $test() {
                ir::program(&cases::all(), Operands::$operands).check("arithmetic.lir", $flags);
            })*

            #[test]
            fn division_by_zero() {
                division_by_zero_panics($flags);
            }
        }
    )*};
}

// The interpreter folds nothing, so a constant on one side is nothing new to it.
configurations! {
    interpreter = "--interpret", variables = Variable, constants = Constant;
    cranelift = "--debug", variables = Variable, constants = Constant, constant_left = Left, constant_right = Right;
    #[cfg(feature = "llvm")]
    o0 = "-O0", variables = Variable, constants = Constant, constant_left = Left, constant_right = Right;
    #[cfg(feature = "llvm")]
    o3 = "-O3", variables = Variable, constants = Constant, constant_left = Left, constant_right = Right;
}

/// The front end's own tests give its evaluator every pair of 8-bit values.
#[test]
fn antril_constants() {
    antril::program(&cases::all()).check("arithmetic.ant", "--debug");
}
