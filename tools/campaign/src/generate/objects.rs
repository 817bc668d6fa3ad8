//! Makes a new value of any type, and the operations on objects, optionals and strings.

use super::Generator;
use super::places::MIN_LENGTH;
use crate::tree::{Binary, Kind, Literal, Node, Op, Type};

const TEXTS: [&str; 4] = ["ab", "larva", "größe", "0123456789abcdefg"];

/// In the first range an array of words is too big to allocate inline. In the second it is a large object, with cards.
const LONG_LENGTHS: [std::ops::Range<i128>; 2] = [250..300, 1020..1300];

impl Generator {
    pub(super) fn construct(&mut self, ty: &Type) -> Node {
        match ty {
            Type::Bool => Node::literal(Literal::Bool(self.rng.bool()), Type::Bool),
            Type::Number(number) => self.number(*number),
            Type::Str => Node::literal(Literal::Text(self.pick(&TEXTS)), Type::Str),
            Type::Any => {
                let source = self.narrower_type(ty).filter(|_| !self.is_exhausted()).unwrap_or(Type::I32);
                self.expression(&source).widen(ty)
            }
            Type::Optional(inner) => {
                let is_simple = self.program.kind(inner).is_none() && inner.inner().is_none();
                let value =
                    if self.is_exhausted() && !is_simple { self.read(inner) } else { Some(self.expression(inner)) };
                let value = value.filter(|_| self.chance(85));
                value.map_or_else(|| Node::literal(Literal::Null, ty.clone()), |it| it.widen(ty))
            }
            Type::Array(item) => self.array(item),
            Type::Reference(inner) => self.borrow(inner),
            Type::Function(signature) => self.lambda(signature),
            Type::Parameter => self.read(ty).expect("generic code has a parameter of this type"),
            Type::Named(name, None) if self.program.kind(ty) != Some(Kind::Value) => {
                // Any but the first may need an object of this very type.
                let classes = self.conformers(*name);
                let class = if self.is_exhausted() { classes[0].clone() } else { self.pick(&classes) };
                self.instance(&class).widen(ty)
            }
            Type::Named(..) if self.program.has_zero(ty) && self.chance(5 * self.program.fields(ty).len() as u32) => {
                Node::new(Op::Default, ty.clone(), [])
            }
            Type::Named(..) | Type::List(_) => self.instance(ty),
            Type::Void | Type::Inline(..) => unreachable!("no expression has the type {ty}"),
        }
    }

    fn instance(&mut self, ty: &Type) -> Node {
        let parameters = self.program.constructor_parameters(ty);
        Node::new(Op::New, ty.clone(), parameters.iter().map(|it| self.expression(&it.ty)).collect::<Vec<_>>())
    }

    fn array(&mut self, item: &Type) -> Node {
        if !self.program.has_zero(item) || self.chance(40) {
            let count = MIN_LENGTH + if item.number().is_some() { self.rng.usize(..4) } else { 0 };
            return Node::new(Op::ArrayOf, item.array(), (0..count).map(|_| self.expression(item)).collect::<Vec<_>>());
        }
        let lengths = if self.chance(25) { self.pick(&LONG_LENGTHS) } else { MIN_LENGTH as i128..20 };
        let length = Node::integer(self.rng.i128(lengths), &Type::I32);
        Node::new(Op::NewArray, item.array(), [self.perhaps_hidden(length)])
    }

    pub(super) fn length(&mut self, ty: &Type) -> Option<Node> {
        ty.number()?;
        Some(self.place(&|it| matches!(it, Type::Array(_) | Type::List(_) | Type::Str))?.length().cast(ty))
    }

    pub(super) fn concatenation(&mut self, ty: &Type) -> Option<Node> {
        // Turning a number into text takes much library code, which slows the build.
        let right = (*ty == Type::Str).then(|| if self.chance(5) { self.integer_type() } else { Type::Str })?;
        Some(self.expression(ty).binary(Binary::Add, self.expression(&right)))
    }

    pub(super) fn identity(&mut self, ty: &Type) -> Option<Node> {
        let operand = (*ty == Type::Bool).then(|| if self.chance(15) { Type::Str } else { self.class_type() })?;
        Some(self.read(&operand)?.binary(self.pick(&[Binary::Equal, Binary::NotEqual]), self.expression(&operand)))
    }

    pub(super) fn field_of_temporary(&mut self, ty: &Type) -> Option<Node> {
        let owner = self.palette_type(|it, owner| it.program.fields(owner).iter().any(|field| field.ty == *ty))?;
        let field = self.program.fields(&owner).into_iter().find(|it| it.ty == *ty)?;
        Some(self.expression(&owner).field(&field))
    }

    pub(super) fn opened_optional(&mut self, ty: &Type) -> Option<Node> {
        if matches!(ty, Type::Optional(_) | Type::Function(_)) || ty.mentions_parameter() {
            return None;
        }
        let optional = self.expression(&ty.optional());
        if self.chance(15) {
            return Some(optional.cast(ty));
        }
        Some(Node::new(Op::Coalesce, ty.clone(), [optional, self.expression(ty)]))
    }

    /// `x as C`, or `x?.f`.
    pub(super) fn optional_result(&mut self, ty: &Type) -> Option<Node> {
        let Type::Optional(inner) = ty else { return None };
        if self.program.kind(inner).is_some_and(|it| it != Kind::Value) && self.chance(50) {
            let source = self.wider_type(inner)?;
            return Some(Node::new(Op::As, ty.clone(), [self.expression(&source)]));
        }
        let field = |it: &Self, owner: &Type| {
            it.program.fields(owner).into_iter().find(|field| field.ty == *ty || field.ty == **inner)
        };
        let owner = self.palette_type(|it, owner| field(it, owner).is_some())?;
        Some(Node::new(Op::OptionalField(field(self, &owner)?.name), ty.clone(), [self.expression(&owner.optional())]))
    }

    /// A checked cast, mostly of an object that passes it.
    pub(super) fn downcast(&mut self, ty: &Type) -> Option<Node> {
        let source = self.wider_type(ty)?;
        let object = if self.chance(85) { self.expression(ty).widen(&source) } else { self.expression(&source) };
        Some(object.cast(ty))
    }

    fn wider_type(&mut self, ty: &Type) -> Option<Type> {
        self.palette_type(|it, wider| match (ty.name(), wider.name()) {
            (Some(own), Some(wider)) => own != wider && it.program.conforms(own, wider),
            _ => *wider == Type::Any && !ty.mentions_parameter() && (ty.name().is_some() || ty.number().is_some()),
        })
    }
}
