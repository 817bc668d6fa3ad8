//! Iterators and async functions, which suspend anywhere among their statements.

use super::Generator;
use crate::tree::{Flavour, Node, Op, Type};

/// A coroutine with little in it would show nothing.
const FUEL: u32 = 25;

impl Generator {
    /// Writes one, and gives a call of it.
    fn coroutine(&mut self, flavour: Flavour, result: &Type) -> Option<Node> {
        (self.may_nest() && self.scope.nesting < 3).then_some(())?;
        let mut function = self.new_head('F', result);
        function.parameters.retain(|it| !matches!(it.ty, Type::Reference(_)));
        (function.flavour, self.fuel) = (flavour.clone(), self.fuel.max(FUEL));
        self.define(&mut function, None, |it| {
            it.scope.flavour = flavour;
            [it.statement(), it.suspension().unwrap_or_default(), it.statement()].concat()
        });
        let call = Node::new(Op::Call(function.name, None), result.clone(), self.arguments(&function.parameters, None));
        self.program.functions.push(function);
        Some(call)
    }

    pub(super) fn iteration(&mut self) -> Option<Vec<Node>> {
        let item = self.type_argument();
        let (call, item) = (self.coroutine(Flavour::Iterator(item.clone()), &Type::Void)?, self.slot('e', item));
        let body = self.scoped(|it| {
            let variable = it.introduce(&item, false);
            let mut statements = it.observe(variable);
            statements.extend(it.chance(25).then(|| Node::when(it.condition(), [Node::statement(Op::Break, [])])));
            statements.push(it.loop_body());
            Node::block(statements)
        });
        Some(vec![Node::statement(Op::Iterate(item), [call, body])])
    }

    pub(super) fn async_call(&mut self) -> Option<Vec<Node>> {
        // Tasks take much library code, which slows the build.
        self.chance(30).then_some(())?;
        let result = if self.chance(25) { Type::Void } else { self.type_argument() };
        let call = self.coroutine(Flavour::Async, &result)?;
        Some(self.consume(Node::new(Op::Finish, result, [call])))
    }

    pub(super) fn suspension(&mut self) -> Option<Vec<Node>> {
        match self.scope.flavour.clone() {
            Flavour::Plain => None,
            Flavour::Iterator(item) => Some(vec![Node::statement(Op::Yield, [self.expression(&item)])]),
            Flavour::Async => Some(vec![Node::statement(Op::Await, [])]),
        }
    }
}
