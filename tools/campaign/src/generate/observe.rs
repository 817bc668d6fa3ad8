//! Folds values into the checksum.

use super::Generator;
use crate::tree::{Binary, Member, Node, Op, Type};

/// How many objects deep a look goes.
const DEPTH: u32 = 2;
const MAX_FIELDS: usize = 3;

impl Generator {
    pub(super) fn observation(&mut self) -> Option<Vec<Node>> {
        let ty = self.some_type();
        let value = self.expression(&ty);
        Some(self.consume(value))
    }

    /// Evaluates the node once, and observes its value if it has one.
    pub(super) fn consume(&mut self, node: Node) -> Vec<Node> {
        match node.ty {
            Type::Void => vec![node],
            Type::Bool | Type::Number(_) => self.observe(node),
            _ => {
                let (declaration, variable) = self.declare(node);
                [vec![declaration], self.observe(variable)].concat()
            }
        }
    }

    /// Unless it is a number, the node may be evaluated any number of times.
    pub(super) fn observe(&mut self, node: Node) -> Vec<Node> {
        self.look(vec![node], DEPTH)
    }

    pub(super) fn observe_together(&mut self, nodes: Vec<Node>) -> Vec<Node> {
        self.look(nodes, DEPTH - 1)
    }

    /// The numbers among all that is seen go into one call, which keeps the program small.
    fn look(&mut self, nodes: Vec<Node>, depth: u32) -> Vec<Node> {
        let (mut words, mut statements) = (Vec::new(), Vec::new());
        nodes.into_iter().for_each(|node| self.take_apart(node, depth, &mut words, &mut statements));
        let sum = words.into_iter().reduce(|sum, word| sum.with(Binary::Multiply, 31).binary(Binary::Add, word));
        statements.extend(sum.map(|sum| Node::statement(Op::Observe, [sum])));
        statements
    }

    fn take_apart(&mut self, node: Node, depth: u32, words: &mut Vec<Node>, statements: &mut Vec<Node>) {
        let word = |number| Node::integer(number, &Type::U64);
        match node.ty.clone() {
            Type::Bool => words.push(Node::new(Op::Conditional, Type::U64, [node, word(1), word(2)])),
            Type::Number(number) if number.is_float() => {
                let bits = Node::new(Op::Library(Member::Bits), Type::Number(number.bit_pattern()), [node]);
                self.take_apart(bits, depth, words, statements);
            }
            Type::Number(number) if number.bits() > 64 => {
                words.push(Node::new(Op::Library(Member::Hash), Type::U64, [node]))
            }
            ty if self.is_numeric(&ty) => words.push(node.cast(&Type::U64)),
            Type::Str => words.push(Node::new(Op::Library(Member::Hash), Type::U64, [node])),
            _ if depth == 0 => {}
            Type::Array(_) | Type::List(_) if matches!(node.ty, Type::List(_)) || self.chance(25) => {
                let item = self.slot('e', node.ty.inner().cloned().unwrap_or(Type::Void));
                let body = Node::block(self.look(vec![Node::variable(&item)], depth - 1));
                statements.push(Node::statement(Op::Each(item), [node, body]));
            }
            Type::Array(_) | Type::Inline(..) => {
                let last = node.clone().length().with(Binary::Subtract, 1);
                let index = self.pick(&[Node::integer(0, &Type::I32), Node::integer(1, &Type::I32), last]);
                self.take_apart(node.element(index), depth, words, statements);
            }
            Type::Function(_) if depth == DEPTH => {
                let call = self.invoke(node);
                statements.push(Node::block(self.scoped(|it| it.consume(call))));
            }
            ty => {
                let mut fields = self.program.fields(&ty);
                if let Some(narrower) = self.narrower_type(&ty).filter(|_| fields.is_empty() || self.chance(25)) {
                    statements.push(self.look_if_it_is(node.clone(), narrower, depth));
                }
                self.rng.shuffle(&mut fields);
                for field in fields.iter().take(MAX_FIELDS) {
                    self.take_apart(node.clone().field(field), depth - 1, words, statements);
                }
            }
        }
    }

    fn look_if_it_is(&mut self, node: Node, ty: Type, depth: u32) -> Node {
        let variable = self.slot('n', ty);
        let depth = if matches!(node.ty, Type::Optional(_)) { depth } else { depth - 1 };
        let seen = self.look(vec![Node::integer(1, &Type::U64), Node::variable(&variable)], depth);
        Node::when(Node::new(Op::Is(variable), Type::Bool, [node]), seen)
    }
}
