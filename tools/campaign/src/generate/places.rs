//! Variables, the fields and elements that lie under them, and writes to any of these.

use super::Generator;
use super::numbers::is_integer;
use crate::tree::{Binary, Node, Op, Type};

/// Every array is made at least this long, unless it is meant to be overrun.
pub(super) const MIN_LENGTH: usize = 2;
const MAX_PATH: u32 = 3;

type Filter<'a> = &'a dyn Fn(&Type) -> bool;

impl Generator {
    pub(super) fn place(&mut self, is_wanted: Filter) -> Option<Node> {
        self.find_place(is_wanted, false)
    }

    pub(super) fn target(&mut self, is_wanted: Filter) -> Option<Node> {
        self.find_place(is_wanted, true)
    }

    fn find_place(&mut self, is_wanted: Filter, is_written: bool) -> Option<Node> {
        let is_wanted = &|ty: &Type| !matches!(ty, Type::Inline(..)) && is_wanted(ty);
        let mut roots = Vec::new();
        for variable in &self.scope.variables {
            if is_wanted(&variable.node.ty) && (variable.is_assignable || !is_written) {
                roots.push((variable.node.clone(), 0));
            }
            if self.holds(&variable.node.ty, is_wanted, MAX_PATH) {
                roots.push((variable.node.clone(), MAX_PATH));
            }
        }
        // Recent variables are favoured: they are the parameters and the counters.
        let index = self.pick_any(0..roots.len())?.max(self.rng.usize(..roots.len()));
        let (mut node, mut steps) = roots.swap_remove(index);
        while steps > 0 {
            steps -= 1;
            let leads_on = |ty: &Type| is_wanted(ty) || self.holds(ty, is_wanted, steps);
            let fields: Vec<_> = self.program.fields(&node.ty).into_iter().filter(|it| leads_on(&it.ty)).collect();
            node = match self.pick_any(fields) {
                Some(field) => node.field(&field),
                None => self.element(node),
            };
            if is_wanted(&node.ty) && (self.chance(50) || !self.holds(&node.ty, is_wanted, steps)) {
                break;
            }
        }
        Some(node)
    }

    /// Whether a wanted type lies under this one, at most so many steps down.
    fn holds(&self, ty: &Type, is_wanted: Filter, steps: u32) -> bool {
        let leads_on = |ty: &Type| is_wanted(ty) || self.holds(ty, is_wanted, steps - 1);
        match ty {
            _ if steps == 0 => false,
            Type::Array(item) | Type::Inline(item, _) => leads_on(item),
            _ => self.program.fields(ty).iter().any(|it| leads_on(&it.ty)),
        }
    }

    /// One that is nearly always within the bounds.
    fn element(&mut self, array: Node) -> Node {
        let ty = if self.chance(70) { Type::I32 } else { self.integer_type() };
        let index = match self.rng.u32(..10) {
            _ if self.is_exhausted() => Node::integer(self.rng.usize(..MIN_LENGTH) as i128, &ty),
            0..3 if array.children.is_empty() => {
                self.expression(&Type::U32).binary(Binary::Remainder, array.clone().length().cast(&Type::U32))
            }
            3..5 if array.children.is_empty() => array.clone().length().with(Binary::Subtract, 1),
            _ => self.expression(&ty).with(Binary::And, MIN_LENGTH as i128 - 1),
        };
        array.element(index)
    }

    pub(super) fn read(&mut self, ty: &Type) -> Option<Node> {
        self.place(&|it| it == ty)
    }

    /// Where there is no place of the type, a new array supplies one that only the reference keeps alive.
    pub(super) fn borrow(&mut self, ty: &Type) -> Node {
        let place = self.target(&|it| it == ty).filter(|_| self.chance(90)).unwrap_or_else(|| {
            Node::new(Op::ArrayOf, ty.array(), [self.expression(ty)]).element(Node::integer(0, &Type::I32))
        });
        place.borrow()
    }

    pub(super) fn reference(&mut self) -> Option<Vec<Node>> {
        let ty = self.type_argument();
        let borrow = self.borrow(&ty);
        Some(vec![self.declare(borrow).0])
    }

    pub(super) fn write(&mut self, target: Node) -> Node {
        let ty = target.ty.clone();
        match self.compound_operator(&ty).filter(|_| self.chance(50)) {
            Some(op) => target.assign(Some(op), self.right_operand(op, &ty)),
            None => target.assign(None, self.expression(&ty)),
        }
    }

    pub(super) fn assignment(&mut self, ty: &Type) -> Option<Node> {
        self.target(&|it| it == ty).map(|target| self.write(target))
    }

    pub(super) fn assignment_statement(&mut self) -> Option<Vec<Node>> {
        self.target(&|_| true).map(|target| vec![self.write(target)])
    }

    pub(super) fn step(&mut self, ty: &Type) -> Option<Node> {
        let target = self.target(&|it| it == ty && is_integer(ty))?;
        Some(Node::new(Op::Step { is_up: self.rng.bool(), is_prefix: self.rng.bool() }, ty.clone(), [target]))
    }
}
