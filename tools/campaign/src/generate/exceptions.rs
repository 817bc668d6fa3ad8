//! `try`, the ways out of it, and panics.

use super::Generator;
use super::numbers::hidden;
use crate::tree::{Binary, Node, Op, Type};

impl Generator {
    pub(super) fn attempt(&mut self) -> Option<Vec<Node>> {
        let body = self.part_of_attempt(70, |it| it.scope.is_in_try = true);
        let mut catches: Vec<_> = (0..self.rng.usize(..3)).map(|_| Some(self.class_type())).collect();
        catches.dedup();
        catches.extend(self.chance(30).then_some(None));
        let catches: Vec<_> = catches.into_iter().map(|ty| ty.map(|ty| self.slot('x', ty))).collect();
        let mut children = vec![body];
        for catch in &catches {
            children.push(self.part_of_attempt(25, |it| {
                it.scope.is_in_catch = true;
                it.scope.flavour = crate::tree::Flavour::Plain;
                catch.iter().for_each(|variable| drop(it.introduce(variable, false)));
            }));
        }
        children.push(if catches.is_empty() || self.chance(60) {
            // The language lets a `finally` return and throw, and does not mention other jumps.
            self.part_of_attempt(10, |it| (it.scope.is_in_loop, it.scope.is_in_catch) = (false, false))
        } else {
            Node::block([])
        });
        Some(vec![Node::statement(Op::Try(catches), children)])
    }

    /// A block that shows that it ran, and that ends in a way out with the given chance.
    fn part_of_attempt(&mut self, exit_chance: u32, prepare: impl FnOnce(&mut Self)) -> Node {
        self.scoped(|it| {
            prepare(it);
            let latest = it.scope.variables.last().map(|variable| variable.node.clone());
            let mark = Node::integer(it.rng.i128(0..100), &Type::U64);
            let mut statements = it.observe_together([mark].into_iter().chain(latest).collect());
            if it.may_nest() {
                statements.extend(it.statements());
            }
            if it.chance(exit_chance) {
                statements.extend(it.conditional_exit().unwrap_or_default());
            }
            Node::block(statements)
        })
    }

    pub(super) fn catch_everything(&mut self, statements: Vec<Node>) -> Node {
        let class = self.class_type();
        let caught = self.slot('x', class);
        let handler = self.observe_together(vec![Node::variable(&caught)]);
        let blocks = [statements, handler, Vec::new(), Vec::new()].map(Node::block);
        Node::statement(Op::Try(vec![Some(caught), None]), blocks)
    }

    pub(super) fn conditional_exit(&mut self) -> Option<Vec<Node>> {
        let is_throw_likely_caught = self.scope.is_in_try || self.scope.is_in_catch;
        let exit = (0..8).find_map(|_| match self.rng.u32(..6) {
            0 if self.scope.is_in_loop => Some(Node::statement(Op::Break, [])),
            1 if self.scope.is_in_loop => Some(Node::statement(Op::Continue, [])),
            2 if self.scope.is_in_catch => Some(Node::statement(Op::Throw, [])),
            3 | 4 => {
                let result = self.scope.result.clone()?;
                Some(Node::statement(
                    Op::Return,
                    Vec::from_iter((result != Type::Void).then(|| self.expression(&result))),
                ))
            }
            5 if is_throw_likely_caught || self.chance(30) => {
                let class = self.class_type();
                Some(Node::statement(Op::Throw, [self.expression(&class)]))
            }
            _ => None,
        })?;
        Some(vec![Node::when(self.condition(), [exit])])
    }

    /// A statement that is likely to end the program, for any of the reasons there are.
    pub(super) fn hazard(&mut self) -> Option<Vec<Node>> {
        let failure = match self.rng.u32(..10) {
            0..2 => self.division_by_zero(),
            2 => {
                let length = Node::integer(self.pick(&[-1, -2, i32::MIN.into()]), &Type::I32);
                Node::new(Op::NewArray, self.number_type().array(), [self.perhaps_hidden(length)])
            }
            3..5 => {
                let value = self.place(&|it| matches!(it, Type::Optional(_) | Type::Any | Type::Named(..)))?;
                let ty = if let Type::Optional(inner) = &value.ty {
                    (**inner).clone()
                } else {
                    self.narrower_type(&value.ty)?
                };
                value.cast(&ty)
            }
            5 => {
                let class = self.class_type();
                return Some(vec![Node::statement(Op::Throw, [self.expression(&class)])]);
            }
            _ => return self.overrun(),
        };
        // A check must stay even if nothing uses the result.
        Some(if self.chance(40) { vec![self.declare(failure).0] } else { self.consume(failure) })
    }

    /// The divisor may lie in a range that the compiler knows, with zero at one end.
    fn division_by_zero(&mut self) -> Node {
        let ty = self.integer_type();
        let zero = hidden(Node::integer(0, &ty));
        let divisor = match self.rng.u32(..4) {
            0 => Node::integer(0, &ty),
            1 => zero.with(Binary::And, 7),
            2 => zero.with(Binary::Subtract, 1).with(Binary::And, 7).with(Binary::Subtract, 7),
            _ => zero,
        };
        self.expression(&ty).binary(self.pick(&[Binary::Divide, Binary::Remainder]), divisor)
    }
}
