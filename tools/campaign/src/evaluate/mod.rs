//! Works out what a program must do, from the language's rules alone.
//!
//! It refuses a program that takes too long, that is ill-formed on the path taken (the reducer makes such), or whose
//! behaviour the language leaves open. So every program that it accepts terminates and has one right outcome.

mod arithmetic;
mod calls;
mod conversions;
mod expressions;
mod iterators;
mod memory;
mod statements;
mod wide;

use std::collections::HashMap;

use memory::{Cell, Place, Value};

use crate::tree::{Literal, Name, Node, Program, Type};

const MAX_STEPS: usize = 30_000;
/// Each costs a collection and two walks of the heap under stress.
const MAX_ALLOCATIONS: usize = 150;
const MAX_CALL_DEPTH: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Normal,
    Panic(String),
    UncaughtException,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Behaviour {
    pub output: String,
    pub ending: Ending,
}

/// What the program prints and how it ends, unless it is refused.
pub fn behaviour(program: &Program, detour: usize) -> Option<Behaviour> {
    let mut evaluator = Evaluator::new(program, detour);
    let ending = match evaluator.start() {
        Ok(()) => Ending::Normal,
        Err(Exit::Panic(message)) => Ending::Panic(message),
        Err(Exit::Throw(_)) => Ending::UncaughtException,
        Err(Exit::Refusal | Exit::Break | Exit::Continue | Exit::Return(_)) => return None,
    };
    Some(Behaviour { output: evaluator.output, ending })
}

/// The last value of each number and truth value that is computed, by the address of its node.
pub fn last_values(program: &Program, detour: usize) -> HashMap<*const Node, Literal> {
    let mut evaluator = Evaluator { last_values: Some(HashMap::new()), ..Evaluator::new(program, detour) };
    // How it ends does not matter.
    drop(evaluator.start());
    evaluator.last_values.unwrap_or_default()
}

/// Why a node did not complete.
enum Exit {
    Break,
    Continue,
    Return(Value),
    Throw(Value),
    Panic(String),
    Refusal,
}

type Outcome<T = Value> = Result<T, Exit>;

#[derive(Clone, Default)]
struct Frame {
    variables: Vec<(Name, Place)>,
    type_argument: Option<Type>,
    caught: Option<Value>,
}

struct Evaluator<'a> {
    program: &'a Program,
    detour: usize,
    last_values: Option<HashMap<*const Node, Literal>>,
    /// Every variable and object there has been.
    cells: Vec<Cell>,
    statics: Vec<(Name, Place)>,
    frame: Frame,
    consumers: Vec<iterators::Consumer>,
    /// The lists that are being iterated. To change one is refused.
    lists_in_loops: Vec<usize>,
    checksum: u64,
    output: String,
    steps: usize,
    allocations: usize,
    call_depth: usize,
}

impl<'a> Evaluator<'a> {
    fn new(program: &'a Program, detour: usize) -> Self {
        Self {
            program,
            detour,
            last_values: None,
            cells: Vec::new(),
            statics: Vec::new(),
            frame: Frame::default(),
            consumers: Vec::new(),
            lists_in_loops: Vec::new(),
            checksum: 0,
            output: String::new(),
            steps: 0,
            allocations: 0,
            call_depth: 0,
        }
    }

    fn start(&mut self) -> Outcome<()> {
        for (name, initializer) in &self.program.statics {
            let value = self.value(initializer)?;
            let place = self.temporary(value);
            self.statics.push((*name, place));
        }
        self.execute(&self.program.main)
    }

    fn spend(&mut self, steps: usize) -> Outcome<()> {
        self.steps += steps;
        if self.steps > MAX_STEPS || self.allocations > MAX_ALLOCATIONS { Err(Exit::Refusal) } else { Ok(()) }
    }

    /// The type in this instance of the function.
    fn concrete(&self, ty: &Type) -> Type {
        ty.substitute(self.frame.type_argument.as_ref())
    }
}
