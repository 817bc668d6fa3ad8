//! Expressions, from left to right.

use super::memory::{Closure, checked_index};
use super::{Evaluator, Exit, Outcome, Place, Value, arithmetic};
use crate::tree::{Binary, Literal, Node, Number, Op, Pattern, Type};

impl Evaluator<'_> {
    pub(super) fn values(&mut self, nodes: &[Node]) -> Outcome<Vec<Value>> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    pub(super) fn value(&mut self, node: &Node) -> Outcome {
        self.spend(1)?;
        let value = self.compute(node)?;
        if let Some(last_values) = &mut self.last_values {
            let literal = match (&value, &node.ty) {
                (&Value::Bool(truth), Type::Bool) => Some(Literal::Bool(truth)),
                (&Value::Integer(_, number), Type::Number(_)) => Some(Literal::Integer(number)),
                (&Value::Float(_, number), Type::Number(_)) => Some(Literal::Float(number)),
                _ => None,
            };
            last_values.extend(literal.map(|literal| (std::ptr::from_ref(node), literal)));
        }
        Ok(value)
    }

    fn compute(&mut self, node: &Node) -> Outcome {
        match (&node.op, node.children.as_slice()) {
            (Op::Literal(literal), []) => constant(literal, &node.ty),
            (Op::HiddenZero, []) => Ok(Value::Integer(Number::U64, 0)),
            (Op::Detour, []) => Ok(Value::Integer(Number::I32, self.detour as i128)),
            (Op::Default, []) => self.zero(&self.concrete(&node.ty)),
            (Op::Element, [items, index]) if matches!(items.ty, Type::Str | Type::List(_)) => self.item(items, index),
            (Op::Variable(_) | Op::Static(_), []) | (Op::Field(_), [_]) | (Op::Element, [_, _]) => {
                let place = self.place(node)?;
                self.at(&place).cloned()
            }
            (Op::Length, [items]) => {
                let items = self.value(items)?;
                Ok(Value::Integer(Number::I32, self.length(&items)? as i128))
            }
            (Op::Unary(op), [operand]) => arithmetic::unary(*op, &self.value(operand)?),
            (Op::Binary(op @ (Binary::AndAlso | Binary::OrElse)), [left, right]) => {
                let left = self.value(left)?;
                if left.truth()? == (*op == Binary::OrElse) { Ok(left) } else { self.value(right) }
            }
            (Op::Binary(op), [left, right]) => {
                let left = self.value(left)?;
                self.operate(*op, &left, right)
            }
            (Op::Conditional, [condition, then, otherwise]) => {
                let arm = if self.value(condition)?.truth()? { then } else { otherwise };
                self.value(arm)
            }
            (Op::Cast | Op::Widen, [operand]) => {
                let value = self.value(operand)?;
                self.convert(value, &self.concrete(&operand.ty), &self.concrete(&node.ty))
            }
            (Op::Assign(op), [target, source]) => self.assign(*op, target, source),
            (&Op::Step { is_up, is_prefix }, [target]) => {
                let place = self.place(target)?;
                let op = if is_up { Binary::Add } else { Binary::Subtract };
                let old = self.at(&place)?.clone();
                let new = arithmetic::binary(op, &old, &Value::Integer(Number::I32, 1))?;
                *self.at(&place)? = new.clone();
                Ok(if is_prefix { new } else { old })
            }
            (Op::New, arguments) => self.construct(self.concrete(&node.ty), arguments),
            (Op::NewArray, [length]) => self.new_array(self.concrete(&node.ty), length),
            (Op::ArrayOf, items) => {
                let items = Value::Parts(self.values(items)?);
                Ok(self.allocate(self.concrete(&node.ty), items))
            }
            (Op::Call(name, type_argument), arguments) => self.call(*name, type_argument.as_ref(), arguments),
            (Op::Method(name), [receiver, arguments @ ..]) => self.call_method(*name, receiver, arguments),
            (Op::BaseMethod(base, name), arguments) => self.call_base(*base, *name, arguments),
            (Op::Library(member), arguments) => self.call_library(*member, arguments),
            (Op::Lambda(parameters), [body]) => {
                self.allocations += 1;
                let (parameters, body, frame) = (parameters.clone(), body.clone(), self.frame.clone());
                Ok(Value::Closure(Closure { parameters, body, frame }.into()))
            }
            (Op::Invoke, [function, arguments @ ..]) => self.invoke(function, arguments),
            (Op::Borrow, [target]) => self.place(target).map(Value::Reference),
            (Op::Is(variable), [operand]) => {
                let value = self.value(operand)?;
                let found = self.test(value, &self.concrete(&variable.ty));
                Ok(Value::Bool(found.map(|value| self.bind(variable.name, value)).is_some()))
            }
            (Op::As, [operand]) => {
                let value = self.value(operand)?;
                Ok(self.test(value, node.ty.inner().ok_or(Exit::Refusal)?).unwrap_or(Value::Null))
            }
            (Op::Coalesce, [optional, fallback]) => match self.value(optional)? {
                Value::Null => self.value(fallback),
                present => Ok(present),
            },
            (Op::OptionalField(name), [owner]) => {
                let position = self.field_position(owner.ty.inner().ok_or(Exit::Refusal)?, *name)?;
                let fields = match self.value(owner)? {
                    Value::Null => return Ok(Value::Null),
                    Value::Object(cell) => Place::whole(cell),
                    value => self.temporary(value),
                };
                self.at(&fields.part(position)).cloned()
            }
            (Op::Checked(op), operands) => super::wide::checked(
                *op,
                &self.values(operands)?,
                self.concrete(&node.ty).number().ok_or(Exit::Refusal)?,
            ),
            (Op::Carried(_), [bystander, value]) => {
                self.allocations += 1;
                self.value(bystander).and_then(|_| self.value(value))
            }
            (Op::PairsEqual, items @ [_, _, _, _]) => {
                let items = self.values(items)?;
                let same = |at: usize| arithmetic::binary(Binary::Equal, &items[at], &items[at + 2])?.truth();
                Ok(Value::Bool(same(0)? && same(1)?))
            }
            (Op::Finish, [call]) => {
                self.allocations += 20;
                self.value(call)
            }
            (Op::Switch(patterns), [value, arms @ ..]) => {
                let arm = self.matching_arm(patterns, value, arms)?;
                self.value(arm)
            }
            _ => Err(Exit::Refusal),
        }
    }

    pub(super) fn matching_arm<'n>(
        &mut self,
        patterns: &[Pattern],
        value: &Node,
        arms: &'n [Node],
    ) -> Outcome<&'n Node> {
        let number = self.value(value)?.integer()?;
        Ok(&arms[patterns.iter().position(|it| (it.0..=it.1).contains(&number)).unwrap_or(patterns.len())])
    }

    pub(super) fn length(&mut self, items: &Value) -> Outcome<usize> {
        match items {
            Value::Text(text) => Ok(text.len()),
            _ => Ok(self.cells[items.object()?].contents.parts()?.len()),
        }
    }

    /// An item of a string or a list, neither of which is a place.
    fn item(&mut self, items: &Node, index: &Node) -> Outcome {
        let (items, index) = (self.value(items)?, self.value(index)?.integer()?);
        let position = checked_index(index, self.length(&items)?);
        match items {
            Value::Text(_) => self.item_at(&items, position?),
            _ => self.item_at(&items, position.map_err(|_| Exit::Throw(Value::LibraryError))?),
        }
    }

    pub(super) fn item_at(&mut self, items: &Value, position: usize) -> Outcome {
        match items {
            Value::Text(text) => Ok(Value::Integer(Number::U8, text[position].into())),
            _ => self.at(&Place::whole(items.object()?).part(position)).cloned(),
        }
    }

    fn operate(&mut self, op: Binary, left: &Value, right: &Node) -> Outcome {
        let result = arithmetic::binary(op, left, &self.value(right)?)?;
        if let Value::Text(text) = &result {
            self.allocations += 1;
            self.spend(text.len())?;
        }
        Ok(result)
    }

    fn assign(&mut self, op: Option<Binary>, target: &Node, source: &Node) -> Outcome {
        if let (Op::Element, [list @ Node { ty: Type::List(_), .. }, index]) = (&target.op, target.children.as_slice())
        {
            let (list, index, value) = (self.value(list)?, self.value(index)?.integer()?, self.value(source)?);
            let items = self.list_to_change(&list)?;
            let position = checked_index(index, items.len()).map_err(|_| Exit::Throw(Value::LibraryError))?;
            items[position] = value.clone();
            return if op.is_none() { Ok(value) } else { Err(Exit::Refusal) };
        }
        let place = match self.place(target) {
            // Whether the index is checked before or after the value is computed is left open.
            Err(Exit::Panic(_)) if op.is_none() && self.value(source).is_err() => Err(Exit::Refusal),
            place => place,
        }?;
        let value = match op {
            Some(op) => self.at(&place).cloned().and_then(|old| self.operate(op, &old, source)),
            None => self.value(source),
        }?;
        *self.at(&place)? = value.clone();
        Ok(value)
    }

    fn construct(&mut self, ty: Type, arguments: &[Node]) -> Outcome {
        let mut arguments = self.values(arguments)?.into_iter();
        let field =
            |ty: &Type| if let Type::Inline(..) = ty { self.zero(ty) } else { arguments.next().ok_or(Exit::Refusal) };
        let fields = Value::Parts(self.program.fields(&ty).iter().map(|it| &it.ty).map(field).collect::<Outcome<_>>()?);
        Ok(if self.is_unboxed(&ty) { fields } else { self.allocate(ty, fields) })
    }

    fn new_array(&mut self, ty: Type, length: &Node) -> Outcome {
        let length = self.value(length)?.integer()?;
        let length = usize::try_from(length).map_err(|_| Exit::Panic(format!("invalid array length {length}")))?;
        self.spend(length)?;
        let items = vec![self.zero(ty.inner().ok_or(Exit::Refusal)?)?; length];
        Ok(self.allocate(ty, Value::Parts(items)))
    }
}

fn constant(literal: &Literal, ty: &Type) -> Outcome {
    Ok(match (literal, ty) {
        (Literal::Null, _) => Value::Null,
        (Literal::Bool(truth), _) => Value::Bool(*truth),
        (Literal::Integer(number), Type::Number(ty)) => super::wide::integer(*ty, &(*number).into()),
        // A literal is decimal, so it is nearer than the `f64` that it was made from.
        (Literal::Float(number), Type::Number(Number::F128)) => {
            Value::Quad(format!("{number:?}").parse().map_err(|_| Exit::Refusal)?)
        }
        (Literal::Float(number), Type::Number(ty)) => Value::Float(*ty, *number),
        (Literal::Text(text), _) => Value::Text(text.as_bytes().into()),
        _ => return Err(Exit::Refusal),
    })
}
