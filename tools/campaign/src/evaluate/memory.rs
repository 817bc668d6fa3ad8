//! Values, and the places that hold them.

use std::rc::Rc;

use num_bigint::BigInt;
use rustc_apfloat::ieee::Quad;

use super::{Evaluator, Exit, Frame, Outcome};
use crate::tree::{Kind, Name, Node, Number, Op, Slot, Type};

/// An optional is `Null` or the value itself.
#[derive(Clone)]
pub(super) enum Value {
    Void,
    Null,
    Bool(bool),
    Integer(Number, i128),
    Float(Number, f64),
    /// An integer of over 64 bits.
    Wide(Number, BigInt),
    Quad(Quad),
    Text(Rc<[u8]>),
    /// Fields or elements, which are copied together.
    Parts(Vec<Value>),
    /// The cell of an object, a box, an array or a list.
    Object(usize),
    Closure(Rc<Closure>),
    Reference(Place),
    /// An exception of the library's, which only a bare `catch` takes.
    LibraryError,
}

pub(super) struct Closure {
    pub(super) parameters: Vec<Slot>,
    pub(super) body: Node,
    pub(super) frame: Frame,
}

pub(super) struct Cell {
    /// An object's type. A variable has void.
    pub(super) ty: Type,
    pub(super) contents: Value,
}

#[derive(Clone)]
pub(super) struct Place {
    cell: usize,
    path: Vec<usize>,
}

impl Place {
    pub(super) fn whole(cell: usize) -> Self {
        Self { cell, path: Vec::new() }
    }

    pub(super) fn part(mut self, index: usize) -> Self {
        self.path.push(index);
        self
    }
}

impl Value {
    pub(super) fn truth(&self) -> Outcome<bool> {
        if let Self::Bool(truth) = self { Ok(*truth) } else { Err(Exit::Refusal) }
    }

    pub(super) fn integer(&self) -> Outcome<i128> {
        if let Self::Integer(_, number) = self { Ok(*number) } else { Err(Exit::Refusal) }
    }

    pub(super) fn object(&self) -> Outcome<usize> {
        if let Self::Object(cell) = self { Ok(*cell) } else { Err(Exit::Refusal) }
    }

    pub(super) fn parts(&mut self) -> Outcome<&mut Vec<Self>> {
        if let Self::Parts(parts) = self { Ok(parts) } else { Err(Exit::Refusal) }
    }
}

impl Evaluator<'_> {
    pub(super) fn temporary(&mut self, contents: Value) -> Place {
        self.cells.push(Cell { ty: Type::Void, contents });
        Place::whole(self.cells.len() - 1)
    }

    pub(super) fn allocate(&mut self, ty: Type, contents: Value) -> Value {
        self.allocations += 1;
        self.cells.push(Cell { ty, contents });
        Value::Object(self.cells.len() - 1)
    }

    /// Makes a fresh variable, or another name for the place that a reference stands for.
    pub(super) fn bind(&mut self, name: Name, value: Value) -> Place {
        let place = if let Value::Reference(place) = value { place } else { self.temporary(value) };
        self.frame.variables.push((name, place.clone()));
        place
    }

    pub(super) fn at(&mut self, place: &Place) -> Outcome<&mut Value> {
        let whole = &mut self.cells[place.cell].contents;
        place.path.iter().try_fold(whole, |value, &index| value.parts()?.get_mut(index).ok_or(Exit::Refusal))
    }

    pub(super) fn variable(&self, name: Name) -> Outcome<Place> {
        let mut visible = self.frame.variables.iter().rev().chain(&self.statics);
        visible.find(|it| it.0 == name).map(|it| it.1.clone()).ok_or(Exit::Refusal)
    }

    /// The place that a node names, or else a temporary one with its value.
    pub(super) fn place(&mut self, node: &Node) -> Outcome<Place> {
        match (&node.op, node.children.as_slice()) {
            (Op::Variable(name) | Op::Static(name), []) => self.variable(*name),
            (Op::Field(name), [owner]) => {
                let position = self.field_position(&owner.ty, *name)?;
                Ok(self.contents(owner)?.part(position))
            }
            (Op::Element, [items, index]) if matches!(items.ty, Type::Array(_) | Type::Inline(..)) => {
                let items = self.contents(items)?;
                let index = self.value(index)?.integer()?;
                let length = self.at(&items)?.parts()?.len();
                Ok(items.part(checked_index(index, length)?))
            }
            _ => self.value(node).map(|value| self.temporary(value)),
        }
    }

    /// Where the fields or the elements of a node are.
    pub(super) fn contents(&mut self, node: &Node) -> Outcome<Place> {
        if matches!(node.ty, Type::Inline(..)) || self.program.kind(&node.ty) == Some(Kind::Value) {
            self.place(node)
        } else {
            Ok(Place::whole(self.value(node)?.object()?))
        }
    }

    pub(super) fn field_position(&self, owner: &Type, field: Name) -> Outcome<usize> {
        self.program.fields(owner).iter().position(|it| it.name == field).ok_or(Exit::Refusal)
    }

    /// A type without a zero is refused: when the use of an unset reference is noticed is left open.
    pub(super) fn zero(&self, ty: &Type) -> Outcome {
        Ok(match ty {
            Type::Bool => Value::Bool(false),
            Type::Number(number) => super::arithmetic::convert(&Value::Integer(Number::I32, 0), *number)?,
            Type::Optional(_) => Value::Null,
            Type::Inline(item, count) => Value::Parts(vec![self.zero(item)?; *count]),
            _ if self.program.kind(ty) == Some(Kind::Value) => {
                Value::Parts(self.program.fields(ty).iter().map(|it| self.zero(&it.ty)).collect::<Outcome<_>>()?)
            }
            _ => return Err(Exit::Refusal),
        })
    }
}

pub(super) fn checked_index(index: i128, length: usize) -> Outcome<usize> {
    let position = usize::try_from(index).ok().filter(|&it| it < length);
    // The message reads every index as signed.
    let index = Number::I64.wrap(index);
    position.ok_or_else(|| Exit::Panic(format!("index {index} out of bounds for length {length}")))
}
