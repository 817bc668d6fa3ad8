//! Declarations, branches and loops.

use super::Generator;
use crate::tree::{Binary, Member, Node, Number, Op, Type};

impl Generator {
    pub(super) fn declaration(&mut self) -> Option<Vec<Node>> {
        let ty = self.some_type();
        let value = if self.chance(50) { self.construct(&ty) } else { self.expression(&ty) };
        Some(vec![self.declare(value).0])
    }

    pub(super) fn branch(&mut self) -> Option<Vec<Node>> {
        let (condition, then) = (self.condition(), self.block());
        let otherwise = if self.chance(50) { self.block() } else { Node::block([]) };
        Some(vec![Node::statement(Op::If, [condition, then, otherwise])])
    }

    pub(super) fn type_test(&mut self) -> Option<Vec<Node>> {
        let value = self.place(&|it| matches!(it, Type::Optional(_) | Type::Any | Type::Named(..)))?;
        let variable = self.narrower_type(&value.ty).map(|ty| self.slot('n', ty))?;
        let then = self.scoped(|it| {
            let variable = it.introduce(&variable, true);
            [it.statements(), it.observe(variable)].concat()
        });
        Some(vec![Node::when(Node::new(Op::Is(variable), Type::Bool, [value]), then)])
    }

    pub(super) fn switch_statement(&mut self) -> Option<Vec<Node>> {
        Some(vec![self.switch(&Type::Void, Self::block)])
    }

    /// The body of a loop, once its variable is in scope.
    pub(super) fn loop_body(&mut self) -> Node {
        self.scoped(|it| {
            it.scope.is_in_loop = true;
            Node::block(it.statements())
        })
    }

    /// A few passes, which may start or stop at an end of the counter's type.
    pub(super) fn counting_loop(&mut self) -> Option<Vec<Node>> {
        let (number, passes) = (self.pick(&Number::INTEGERS), self.rng.i128(0..6));
        let start = self.pick(&[0, 0, 1, number.least(), number.greatest() - passes, number.greatest() / 2 - 1]);
        let ty = Type::Number(number);
        let [start, end] = [start, start + passes].map(|bound| self.perhaps_hidden(Node::integer(bound, &ty)));
        let counter = self.slot('j', ty.clone());
        Some(vec![self.scoped(|it| {
            let is_assignable = it.chance(10);
            let variable = it.introduce(&counter, is_assignable);
            if it.chance(60) {
                let op = Op::Range { counter: counter.name, is_inclusive: it.rng.bool() };
                return Node::statement(op, [start, end, it.loop_body()]);
            }
            let is_up = it.rng.bool();
            let (from, to, comparison) = if is_up { (start, end, Binary::Less) } else { (end, start, Binary::Greater) };
            let condition = variable.clone().binary(it.pick(&[comparison, Binary::NotEqual]), to);
            let step = Node::new(Op::Step { is_up, is_prefix: false }, ty, [variable]);
            Node::statement(Op::For(counter.name), [from, condition, step, it.loop_body()])
        })])
    }

    pub(super) fn conditional_loop(&mut self) -> Option<Vec<Node>> {
        let (declaration, has_passes_left) = self.pass_counter();
        let condition =
            if self.chance(50) { has_passes_left.binary(Binary::AndAlso, self.condition()) } else { has_passes_left };
        let body = self.loop_body();
        let (op, children) =
            if self.chance(50) { (Op::While, [condition, body]) } else { (Op::DoWhile, [body, condition]) };
        Some(vec![declaration, Node::statement(op, children)])
    }

    /// A variable that no other code sees, and a condition that holds the first few times.
    fn pass_counter(&mut self) -> (Node, Node) {
        let counter = self.slot('k', Type::I32);
        let passes = Node::integer(self.rng.i128(1..5), &Type::I32);
        let step = Node::new(Op::Step { is_up: false, is_prefix: false }, Type::I32, [Node::variable(&counter)]);
        (Node::statement(Op::Declare(counter.name), [self.perhaps_hidden(passes)]), step.with(Binary::Greater, 0))
    }

    pub(super) fn loop_over_items(&mut self) -> Option<Vec<Node>> {
        let items = self.place(&|it| matches!(it, Type::Array(_) | Type::List(_) | Type::Str))?;
        let item = self.slot('e', items.ty.inner().cloned().unwrap_or(Type::Number(Number::U8)));
        let body = self.scoped(|it| {
            it.introduce(&item, false);
            it.loop_body()
        });
        Some(vec![Node::statement(Op::Each(item), [items, body])])
    }

    /// Builds a chain of objects in a loop and walks it, so that a handle is carried round both loops.
    pub(super) fn walk_along_links(&mut self) -> Option<Vec<Node>> {
        let link = |it: &Self, class: &Type| {
            let leads_on =
                |to: &Type| class.name().zip(to.name()).is_some_and(|(own, to)| it.program.conforms(own, to));
            let mut fields = it.program.fields(class).into_iter();
            fields.find(|field| matches!(&field.ty, Type::Optional(to) if leads_on(to)))
        };
        let class = self.palette_type(|it, class| link(it, class).is_some())?;
        let link = link(self, &class)?;
        let first = self.expression(&link.ty);
        let (declaration, cursor) = self.declare(first);

        let (counter, has_passes_left) = self.pass_counter();
        let growth = self.scoped(|it| {
            let object = it.construct(&class);
            let (declaration, object) = it.declare(object);
            let head = object.clone().widen(&link.ty);
            [declaration, object.field(&link).assign(None, cursor.clone()), cursor.clone().assign(None, head)]
        });
        let grow = Node::statement(Op::While, [has_passes_left, Node::block(growth)]);

        let current = self.slot('n', class);
        let advance = cursor.clone().assign(None, Node::variable(&current).field(&link));
        let visit = Node::block([self.observe(Node::variable(&current)), vec![advance]].concat());
        let walk = Node::statement(Op::While, [Node::new(Op::Is(current), Type::Bool, [cursor]), visit]);
        Some(vec![declaration, counter, grow, walk])
    }

    pub(super) fn list_operation(&mut self) -> Option<Vec<Node>> {
        let list = self.place(&|it| matches!(it, Type::List(_)))?;
        let item = list.ty.inner()?.clone();
        let add = Node::statement(Op::Library(Member::Add), [list.clone(), self.expression(&item)]);
        let (counter, has_passes_left) = self.pass_counter();
        let element = list.clone().element(Node::integer(self.rng.i128(0..3), &Type::I32));
        let usage = match self.rng.u32(..3) {
            0 => Node::new(Op::Library(Member::Pop), item, [list]),
            1 => element.assign(None, self.expression(&item)),
            _ => element,
        };
        let fill = Node::statement(Op::DoWhile, [Node::block([add]), has_passes_left]);
        Some([vec![counter, fill], self.consume(usage)].concat())
    }

    pub(super) fn collection(&mut self) -> Option<Vec<Node>> {
        Some(vec![Node::statement(Op::Library(Member::Collect), [])])
    }
}
