//! Makes a program from a seed.
//!
//! Code is well typed by construction, but nothing stops it from panicking or running for long. So `Main` grows one
//! statement at a time, and the evaluator judges each. One that it refuses is dropped. One that would end the program
//! becomes a *detour*: it runs only when the program is given a certain number. One build thus tests a whole
//! run and several endings.

mod bounds;
mod calls;
mod coroutines;
mod exceptions;
mod heap;
mod numbers;
mod objects;
mod observe;
mod places;
mod rules;
mod standard;
mod statements;
mod types;

use fastrand::Rng;

use crate::evaluate::{Ending, behaviour};
use crate::tree::{Binary, Constraint, Flavour, Member, Name, Node, Op, Program, Slot, Type};

/// How many nodes a program has, roughly, unless another size is asked for.
pub const DEFAULT_SIZE: usize = 350;

/// Ends the search for statements when the evaluator's limits leave room for no more.
const MAX_ATTEMPTS: usize = 200;

pub fn program(seed: u64, size: usize) -> Program {
    let mut rng = Rng::with_seed(seed);
    let mut generator = Generator {
        weights: rules::Weights::new(&mut rng),
        rng,
        program: Program { types: Vec::new(), statics: Vec::new(), functions: Vec::new(), main: Node::block([]) },
        palette: Vec::new(),
        scope: Scope::default(),
        last_name: 0,
        fuel: 0,
        max_detours: 1,
        has_wide_numbers: false,
    };
    generator.has_wide_numbers = generator.chance(30);
    generator.declare_types();
    generator.declare_statics();
    generator.write_main(size);
    generator.program
}

struct Generator {
    rng: Rng,
    weights: rules::Weights,
    program: Program,
    /// The types that this program uses. They are few, so that its variables meet.
    palette: Vec<Type>,
    scope: Scope,
    last_name: u32,
    /// How many more rules may be applied for this statement of `Main`. After that everything is as small as can be.
    fuel: u32,
    max_detours: usize,
    has_wide_numbers: bool,
}

/// What code may do at the current point.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    /// Absent in `Main`, which never returns early.
    result: Option<Type>,
    constraint: Option<Constraint>,
    /// Plain where the function cannot suspend.
    flavour: Flavour,
    is_in_loop: bool,
    is_in_catch: bool,
    is_in_try: bool,
    expression_depth: u32,
    /// How many blocks and functions were begun on the way here.
    nesting: u32,
}

#[derive(Clone)]
struct Variable {
    node: Node,
    is_assignable: bool,
    is_capturable: bool,
}

impl Generator {
    fn declare_statics(&mut self) {
        for _ in 0..self.rng.usize(1..4) {
            let (name, ty) = (self.name('s'), self.concrete_type());
            let initializer = self.construct(&ty);
            self.program.statics.push((name, initializer));
        }
        self.scope.variables = self.statics();
    }

    fn write_main(&mut self, size: usize) {
        // A second thread changes how every loop and every store of a handle is compiled.
        if self.chance(15) {
            self.program.main.children.push(Node::statement(Op::Library(Member::Disturb), []));
        }
        for _ in 0..3 {
            self.extend_main(|it| {
                it.fuel = 0;
                it.declaration()
            });
        }
        for _ in 0..MAX_ATTEMPTS {
            if self.program.nodes().count() * 8 >= size * 7 {
                break;
            }
            self.extend_main(|it| Some(it.statement()));
        }
        self.max_detours += 2;
        self.extend_main(Self::overrun);
        self.extend_main(Self::hazard);
        for variable in self.scope.variables.clone() {
            self.extend_main(|it| Some(it.observe(variable.node)));
        }
        self.program.main.children.push(Node::statement(Op::Report, []));
        if self.chance(5) {
            self.end_badly();
        }
        // Those last two steps may have led past the evaluator's limits.
        while behaviour(&self.program, 0).is_none() {
            let statements = &mut self.program.main.children;
            statements.remove(statements.len() - 2);
        }
    }

    fn extend_main(&mut self, make: impl FnOnce(&mut Self) -> Option<Vec<Node>>) {
        let (scope, function_count) = (self.scope.clone(), self.program.functions.len());
        self.fuel = self.rng.u32(6..30);
        let statements = make(self).unwrap_or_default();
        let Err(ending) = self.append(statements.clone()) else { return };
        self.scope = scope;
        let is_kept = match ending {
            Some(Ending::UncaughtException) if self.chance(85) => {
                let attempt = self.catch_everything(statements);
                self.append(vec![attempt]).is_ok()
            }
            Some(_) => self.add_detour(statements),
            None => false,
        };
        if !is_kept {
            self.program.functions.truncate(function_count);
        }
    }

    /// Adds the statements to `Main` if it then still runs to its end. The error says how else it would end.
    fn append(&mut self, statements: Vec<Node>) -> Result<(), Option<Ending>> {
        let length = self.program.main.children.len();
        self.program.main.children.extend(statements);
        match behaviour(&self.program, 0).map(|it| it.ending) {
            Some(Ending::Normal) => Ok(()),
            ending => {
                self.program.main.children.truncate(length);
                Err(ending)
            }
        }
    }

    fn add_detour(&mut self, statements: Vec<Node>) -> bool {
        let number = self.program.detours() + 1;
        let is_chosen = Node::new(Op::Detour, Type::I32, []).with(Binary::Equal, number as i128);
        let detour = Node::when(is_chosen, [vec![Node::statement(Op::Report, [])], statements].concat());
        number <= self.max_detours && self.append(vec![detour]).is_ok()
    }

    /// Makes the last detour the main road, since a failure that is certain is compiled differently.
    fn end_badly(&mut self) {
        let is_detour = |node: &&mut Node| node.descendants().any(|it| it.op == Op::Detour);
        if let Some(detour) = self.program.main.children.iter_mut().rfind(is_detour) {
            *detour = detour.children.swap_remove(1);
        }
    }

    fn name(&mut self, letter: char) -> Name {
        self.last_name += 1;
        Name(letter, self.last_name)
    }

    fn slot(&mut self, letter: char, ty: Type) -> Slot {
        Slot { name: self.name(letter), ty }
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    /// One of the items, of which there is at least one.
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn pick_any<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        self.rng.choice(items.into_iter().collect::<Vec<_>>())
    }

    fn statics(&self) -> Vec<Variable> {
        let nodes = self.program.statics.iter().map(|(name, value)| Node::new(Op::Static(*name), value.ty.clone(), []));
        nodes.map(|node| Variable { node, is_assignable: true, is_capturable: true }).collect()
    }

    fn introduce(&mut self, slot: &Slot, is_assignable: bool) -> Node {
        let (node, is_capturable) = (Node::variable(slot), !matches!(slot.ty, Type::Reference(_)));
        self.scope.variables.push(Variable { node: node.clone(), is_assignable, is_capturable });
        node
    }

    /// A new local: its declaration, and a use of it.
    fn declare(&mut self, value: Node) -> (Node, Node) {
        let slot = self.slot('v', value.ty.clone());
        (Node::statement(Op::Declare(slot.name), [value]), self.introduce(&slot, true))
    }

    /// Undoes afterwards what `make` does to the scope.
    fn scoped<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let made = make(self);
        self.scope = outer;
        made
    }
}
