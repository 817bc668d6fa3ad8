//! Everything that the generator can write, as two tables. A new feature of the language is a new row.

use fastrand::Rng;

use super::Generator;
use crate::tree::{Node, Type};

const MAX_EXPRESSION_DEPTH: u32 = 3;
const MAX_NESTING: u32 = 5;
/// How many rules are tried before something simple is written instead.
const ATTEMPTS: usize = 12;

/// It gives nothing if it cannot make that type here.
type ExpressionRule = fn(&mut Generator, &Type) -> Option<Node>;
/// It gives nothing, and declares nothing, if it does not apply here.
type StatementRule = fn(&mut Generator) -> Option<Vec<Node>>;

const EXPRESSIONS: &[(u32, ExpressionRule)] = &[
    (20, Generator::read),
    (8, |it, ty| Some(it.construct(ty))),
    (22, Generator::arithmetic),
    (7, Generator::shift),
    (4, Generator::unary),
    (12, Generator::numeric_cast),
    (24, Generator::comparison),
    (6, Generator::logic),
    (2, Generator::float_from_bits),
    (3, Generator::conditional),
    (1, Generator::switch_expression),
    (3, Generator::assignment),
    (2, Generator::step),
    (2, Generator::length),
    (8, Generator::concatenation),
    (2, Generator::identity),
    (3, Generator::field_of_temporary),
    (3, Generator::opened_optional),
    (6, Generator::optional_result),
    (2, Generator::downcast),
    (8, Generator::call),
    (7, Generator::method_call),
    (5, Generator::invocation),
    (2, Generator::checked),
    (2, Generator::carried),
    (2, Generator::pairs_equal),
];

const STATEMENTS: &[(u32, StatementRule)] = &[
    (12, Generator::declaration),
    (2, Generator::reference),
    (12, Generator::assignment_statement),
    (6, Generator::store_of_young_object),
    (4, Generator::store_into_old_array),
    (4, Generator::aliased_writes),
    (10, Generator::observation),
    (6, Generator::operator_on_edges),
    (12, Generator::call_statement),
    (5, Generator::branch),
    (4, Generator::type_test),
    (1, Generator::switch_statement),
    (4, Generator::counting_loop),
    (2, Generator::conditional_loop),
    (2, Generator::loop_over_items),
    (1, Generator::walk_along_links),
    (5, Generator::array_access),
    (1, Generator::list_operation),
    (7, Generator::attempt),
    (4, Generator::conditional_exit),
    (1, Generator::collection),
    (3, Generator::iteration),
    (1, Generator::async_call),
    (25, Generator::suspension),
];

/// Each program does without some rules and favours others. Faults hide in combinations that an even mix makes rare.
pub(super) struct Weights {
    expressions: Vec<u32>,
    statements: Vec<u32>,
}

impl Weights {
    pub(super) fn new(rng: &mut Rng) -> Self {
        let mut vary = |weight: u32| weight * [0, 1, 1, 1, 1, 3][rng.usize(..6)];
        Self {
            expressions: EXPRESSIONS.iter().map(|rule| vary(rule.0)).collect(),
            statements: STATEMENTS.iter().map(|rule| vary(rule.0)).collect(),
        }
    }
}

fn draw(rng: &mut Rng, weights: &[u32]) -> Option<usize> {
    let mut ticket = rng.u32(..weights.iter().sum::<u32>().max(1));
    weights.iter().position(|&weight| ticket.checked_sub(weight).map(|rest| ticket = rest).is_none())
}

impl Generator {
    pub(super) fn is_exhausted(&self) -> bool {
        self.fuel == 0 || self.scope.expression_depth >= MAX_EXPRESSION_DEPTH
    }

    pub(super) fn may_nest(&self) -> bool {
        self.fuel > 0 && self.scope.nesting < MAX_NESTING
    }

    pub(super) fn expression(&mut self, ty: &Type) -> Node {
        if self.is_exhausted() {
            return self.leaf(ty);
        }
        self.fuel -= 1;
        self.scope.expression_depth += 1;
        let made = (0..ATTEMPTS).find_map(|_| EXPRESSIONS[draw(&mut self.rng, &self.weights.expressions)?].1(self, ty));
        let node = made.unwrap_or_else(|| self.leaf(ty));
        self.scope.expression_depth -= 1;
        node
    }

    /// A variable if there is one, mostly.
    pub(super) fn leaf(&mut self, ty: &Type) -> Node {
        let read = if self.chance(80) { self.read(ty) } else { None };
        read.or_else(|| self.cast_of_variable(ty)).unwrap_or_else(|| self.construct(ty))
    }

    /// One statement, with those that prepare it and those that check its effect.
    pub(super) fn statement(&mut self) -> Vec<Node> {
        self.fuel = self.fuel.saturating_sub(2);
        let attempts = if self.may_nest() { ATTEMPTS } else { 0 };
        let made = (0..attempts).find_map(|_| STATEMENTS[draw(&mut self.rng, &self.weights.statements)?].1(self));
        made.or_else(|| self.assignment_statement()).unwrap_or_default()
    }

    pub(super) fn statements(&mut self) -> Vec<Node> {
        self.scope.nesting += 1;
        let mut statements = self.statement();
        while self.may_nest() && self.chance(50) {
            statements.extend(self.statement());
        }
        statements
    }

    pub(super) fn block(&mut self) -> Node {
        Node::block(self.scoped(Self::statements))
    }
}
