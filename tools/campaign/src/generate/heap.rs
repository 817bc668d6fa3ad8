//! Stores that are hard to get right: of a young object into an old one, and to a place that has several names.

use super::Generator;
use crate::tree::{Function, Kind, Member, Node, Op, Type};

impl Generator {
    /// Under stress whatever holds the place is old by now, and only the barrier keeps the new object alive.
    pub(super) fn store_of_young_object(&mut self) -> Option<Vec<Node>> {
        let may_hold_handle = |ty: &Type| !matches!(ty, Type::Bool | Type::Number(_));
        let target = (0..4).find_map(|_| self.target(&may_hold_handle).filter(|it| !it.children.is_empty()))?;
        let object = self.young(&target.ty);
        Some(vec![target.assign(None, object)])
    }

    /// A new value with no null in it, as far as its fields are optional objects.
    fn young(&mut self, ty: &Type) -> Node {
        match ty {
            Type::Optional(inner) => self.construct(inner).widen(ty),
            _ if self.program.kind(ty) == Some(Kind::Value) => {
                let fields = self.program.constructor_parameters(ty).into_iter().map(|it| self.young(&it.ty));
                Node::new(Op::New, ty.clone(), Vec::from_iter(fields))
            }
            _ => self.construct(ty),
        }
    }

    /// The same for an array of any size that is old for certain, directly or through a reference.
    pub(super) fn store_into_old_array(&mut self) -> Option<Vec<Node>> {
        let holds_handle = |it: &Self, ty: &Type| {
            let is_handle = |ty: &Type| matches!(ty, Type::Optional(inner) if inner.name().is_some());
            it.program.has_zero(ty) && it.program.fields(ty).iter().any(|field| is_handle(&field.ty))
        };
        let item = self.palette_type(holds_handle).filter(|_| self.chance(70));
        let item = item.unwrap_or_else(|| self.class_type().optional());
        let length = self.pick(&[3, 20, 1100, 1500]);
        let (declaration, array) =
            self.declare(Node::new(Op::NewArray, item.array(), [Node::integer(length, &Type::I32)]));
        let collection = Node::statement(Op::Library(Member::Collect), []);
        let mut statements = vec![declaration, collection.clone()];
        let mut elements = Vec::new();
        for _ in 0..self.rng.usize(1..3) {
            let index = Node::integer(self.rng.i128(0..length), &Type::I32);
            let mut target = array.clone().element(self.perhaps_hidden(index));
            elements.push(target.clone());
            if self.chance(30) {
                let (declaration, reference) = self.declare(target.borrow());
                statements.push(declaration);
                target = reference;
            }
            statements.push(target.assign(None, self.young(&item)));
        }
        statements.push(collection);
        Some([statements, self.observe_together(elements)].concat())
    }

    /// A function gets one place three times: by reference, and by two handles of its holder. It writes through each
    /// with no call between, so what the optimizer was told of aliases decides what it reads back.
    pub(super) fn aliased_writes(&mut self) -> Option<Vec<Node>> {
        let is_holder =
            |it: &Self, ty: &Type| matches!(ty, Type::Array(_)) || it.program.kind(ty).is_some_and(Kind::is_class);
        let ty = self.palette_type(is_holder)?;
        let fields = self.program.fields(&ty);
        let field = self.pick_any(fields);
        let place_in = |holder: Node| {
            let place = if let Some(field) = &field { holder.field(field) } else { holder };
            let is_indexed = field.is_none() || matches!(place.ty, Type::Inline(..));
            if is_indexed { place.element(Node::integer(1, &Type::I32)) } else { place }
        };
        let holder = self.expression(&ty);
        let (declaration, holder) = self.declare(holder);
        let arguments = [place_in(holder.clone()).borrow(), holder.clone(), holder];
        let parameters = arguments.each_ref().map(|it| self.slot('p', it.ty.clone()));
        let [reference, first, second] = parameters.each_ref().map(Node::variable);
        let mut names = [reference, place_in(first), place_in(second)];
        self.rng.shuffle(&mut names);

        let body = self.scoped(|it| {
            (it.scope.variables, it.scope.constraint, it.fuel) = (Vec::new(), None, 0);
            let writes = Vec::from_iter(names.iter().map(|name| it.write(name.clone())));
            Node::block([writes, it.consume(names[0].clone())].concat())
        });
        let head = self.new_head('F', &Type::Void);
        let call = Node::statement(Op::Call(head.name, None), arguments);
        let function = Function { parameters: parameters.into(), is_never_inlined: true, body: Some(body), ..head };
        self.program.functions.push(function);
        Some(vec![declaration, call])
    }
}
