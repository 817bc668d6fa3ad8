//! What is known of a concrete type, worked out once.

use std::rc::Rc;
use std::sync::Arc;

use larva_abi::WORD;
use larva_ir::{Constraint, Elements, Group, Layout, Layouts, Module, Type, TypeKind};
use rustc_hash::FxHashMap;

use crate::bytes::{Bytes, Value};
use crate::endings::{Step, Stop};

pub struct Shape {
    pub layout: Arc<Layout>,
    /// The offset and type of each field of a struct, or of the value and the flag of an optional that has a flag.
    pub fields: Vec<(usize, Type)>,
    /// Moving it is a plain read.
    pub is_copy: bool,
}

/// Where the elements of a `[T]`, or of a struct that ends in one, are.
#[derive(Clone, Copy)]
pub struct Sequence {
    pub element: Type,
    pub length_offset: u64,
    pub start: u64,
    pub stride: u64,
}

impl Shape {
    pub fn size(&self) -> usize {
        self.layout.size as usize
    }

    pub fn holds_references(&self) -> bool {
        self.layout.has_handles || self.layout.has_borrows || self.layout.has_boxes
    }

    pub fn sequence(&self) -> Option<Sequence> {
        let Some(Elements::Counted { ty, stride, length_offset }) = self.layout.elements else { return None };
        let start = self.layout.size.into();
        Some(Sequence { element: ty, length_offset: length_offset.into(), start, stride: stride.into() })
    }
}

/// The size of a type whose values are [`Value::Scalar`].
pub fn scalar_size(ty: Type) -> Option<usize> {
    match ty.kind() {
        TypeKind::Unit => Some(0),
        TypeKind::Primitive(primitive) => (!primitive.is_wide()).then_some(primitive.bytes() as usize),
        TypeKind::Function(..) => Some(WORD as usize),
        _ => ty.as_pointer().map(|_| WORD as usize),
    }
}

/// The value of this type that lies at `offset`.
pub fn value_in(bytes: &Bytes, offset: usize, size: usize, ty: Type) -> Step<Value> {
    let range = offset..offset + size;
    match scalar_size(ty) {
        Some(_) => bytes.scalar(range).map(Value::Scalar).ok_or_else(Stop::uninitialised),
        None => Ok(bytes.part(range).into()),
    }
}

pub struct Types<'m> {
    module: &'m Module,
    pub layouts: Layouts<'m>,
    /// Whether handles and borrows own what they point to.
    pub counts: bool,
    shapes: FxHashMap<Type, Rc<Shape>>,
    /// In the order in which `typeid` has met them.
    numbers: FxHashMap<Type, u64>,
}

impl<'m> Types<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self {
            module,
            layouts: Layouts::new(module),
            counts: module.domains().contains(&larva_ir::Mode::Counting),
            shapes: FxHashMap::default(),
            numbers: FxHashMap::default(),
        }
    }

    pub fn shape(&mut self, ty: Type) -> Step<Rc<Shape>> {
        if let Some(shape) = self.shapes.get(&ty) {
            return Ok(shape.clone());
        }
        let layout = self.layouts.of(ty)?;
        let field_types = match ty.as_optional() {
            Some(inner) if ty.as_pointer().is_none() => vec![inner, Type::BOOL],
            _ => self.module.field_types(ty).collect(),
        };
        let fields = layout.offsets.iter().map(|&offset| offset as usize).zip(field_types).collect();
        let is_copy = Constraint::Group(Group::Copy).admits(ty, &self.layouts);
        let shape = Rc::new(Shape { layout, fields, is_copy });
        self.shapes.insert(ty, shape.clone());
        Ok(shape)
    }

    pub fn size(&mut self, ty: Type) -> Step<usize> {
        scalar_size(ty).map_or_else(|| Ok(self.shape(ty)?.size()), Ok)
    }

    pub fn number(&mut self, ty: Type) -> u64 {
        let next = self.numbers.len() as u64 + 1;
        *self.numbers.entry(ty).or_insert(next)
    }

    pub fn numbered(&self, number: u64) -> Option<Type> {
        self.numbers.iter().find(|&(_, &known)| known == number).map(|(&ty, _)| ty)
    }

    pub fn zero(&mut self, ty: Type) -> Step<Value> {
        Ok(if scalar_size(ty).is_some() { Value::Scalar(0) } else { Bytes::zeroed(self.size(ty)?).into() })
    }

    /// A field of a struct, or a part of an optional that has a flag.
    pub fn field(&mut self, value: &Value, ty: Type, index: usize) -> Step<Value> {
        let Value::Aggregate(bytes) = value else { unreachable!("a scalar has no fields") };
        let (offset, field) = self.shape(ty)?.fields[index];
        value_in(bytes, offset, self.size(field)?, field)
    }

    /// `T` to `?T`.
    pub fn wrap(&mut self, value: Value, optional: Type) -> Step<Value> {
        if optional.as_pointer().is_some() {
            return Ok(value);
        }
        let shape = self.shape(optional)?;
        let [(start, inner), (flag, _)] = shape.fields[..] else { unreachable!("it has a value and a flag") };
        let mut bytes = Bytes::zeroed(shape.size());
        bytes.set_part(start, &value.into_bytes(self.size(inner)?));
        bytes.set(flag, &[1]);
        Ok(bytes.into())
    }

    /// The contents of an optional, or a pointer itself. `None` is null.
    pub fn unwrap(&mut self, value: Value, ty: Type) -> Step<Option<Value>> {
        match value {
            Value::Scalar(address) => Ok((address != 0).then_some(value)),
            _ if self.field(&value, ty, 1)?.bits() == 0 => Ok(None),
            _ => self.field(&value, ty, 0).map(Some),
        }
    }
}
