//! Sizes, alignments and offsets. They are the same on every target: fields stay in order, each at its own alignment,
//! and a pointer takes 8 bytes.

use std::sync::{Arc, PoisonError, RwLock};

use larva_abi::WORD;
use rustc_hash::FxHashMap;

use crate::verify::MAX_TYPE_NODES;
use crate::{Module, PointerKind, Type, TypeKind};

/// No type is larger than this, its elements aside.
const MAX_TYPE_BYTES: u64 = 1 << 26;

const MAX_ALIGNMENT: u32 = 16;
/// How deeply values may lie in one another.
const MAX_DEPTH: u32 = 600;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// For an unsized type, the offset of its first element.
    pub size: u32,
    pub alignment: u32,
    /// Of a struct's fields, or of an optional's value and then its flag, if it needs one.
    pub offsets: Vec<u32>,
    /// Of an array of either kind, or of a struct that ends in a `[T]`.
    pub elements: Option<Elements>,
    /// Whether a handle lies in the type itself, not behind a pointer.
    pub has_handles: bool,
    pub has_borrows: bool,
    pub has_boxes: bool,
    /// Of any kind, functions included.
    pub(crate) has_pointers: bool,
    /// It is not a Copy type: it is or holds a `&mut` or a `box`, or is a struct that holds a handle.
    pub is_moved: bool,
    /// Without padding.
    pub(crate) bits: u64,
    depth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Elements {
    Inline {
        ty: Type,
        stride: u32,
        count: u32,
    },
    /// They start at the layout's `size`.
    Counted {
        ty: Type,
        stride: u32,
        length_offset: u32,
    },
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum LayoutError {
    #[error("type `{0}` is larger than the limit of {MAX_TYPE_BYTES} bytes")]
    TooLarge(String),
    #[error("type `{0}` contains itself, or nests values more than {MAX_DEPTH} deep")]
    TooDeep(String),
    #[error("type `{0}` contains itself, or is made of a type with more than {MAX_TYPE_NODES} parts")]
    TooComplex(String),
}

/// Lays out the concrete types of a verified module, each once. Threads may share it.
pub struct Layouts<'m> {
    module: &'m Module,
    known: RwLock<FxHashMap<Type, Arc<Layout>>>,
}

impl<'m> Layouts<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, known: RwLock::default() }
    }

    pub fn of(&self, ty: Type) -> Result<Arc<Layout>, LayoutError> {
        self.nested(ty, 0).map_err(|fault| fault(self.module.short_type_name(ty).to_string()))
    }

    fn nested(&self, ty: Type, enclosing: u32) -> Result<Arc<Layout>, Fault> {
        if let Some(layout) = self.known.read().unwrap_or_else(PoisonError::into_inner).get(&ty) {
            return Ok(layout.clone());
        }
        if enclosing > MAX_DEPTH {
            return Err(LayoutError::TooDeep);
        } else if ty.node_count() > MAX_TYPE_NODES {
            return Err(LayoutError::TooComplex);
        }
        let layout = Arc::new(self.compute(ty, enclosing + 1)?);
        // The verdict must not depend on which of the inner types were known already.
        if layout.depth > MAX_DEPTH {
            return Err(LayoutError::TooDeep);
        }
        self.known.write().unwrap_or_else(PoisonError::into_inner).insert(ty, layout.clone());
        Ok(layout)
    }

    fn compute(&self, ty: Type, enclosing: u32) -> Result<Layout, Fault> {
        let scalar = |size: u32| Layout {
            size,
            alignment: size.clamp(1, MAX_ALIGNMENT),
            bits: 8 * u64::from(size),
            ..Layout::default()
        };
        Ok(match ty.kind() {
            TypeKind::Unit => scalar(0),
            TypeKind::Primitive(primitive) => scalar(primitive.bytes()),
            TypeKind::Pointer(kind, _) => Layout {
                has_handles: ty.handle_target().is_some(),
                has_borrows: kind.is_borrow(),
                has_pointers: true,
                has_boxes: kind == PointerKind::Box,
                is_moved: matches!(kind, PointerKind::BorrowMut | PointerKind::Box),
                ..scalar(WORD)
            },
            TypeKind::Function(..) => Layout { has_pointers: true, ..scalar(WORD) },
            TypeKind::Optional(inner) if ty.as_pointer().is_some() => self.record([inner], enclosing)?,
            TypeKind::Optional(inner) => self.record([inner, Type::BOOL], enclosing)?,
            TypeKind::Struct(..) => {
                let layout = self.record(self.module.field_types(ty), enclosing)?;
                Layout { is_moved: layout.is_moved || layout.has_handles, ..layout }
            }
            TypeKind::Array(element) => {
                let inner = self.nested(element, enclosing)?;
                let alignment = inner.alignment.max(WORD);
                let elements = Elements::Counted { ty: element, stride: inner.size.max(1), length_offset: 0 };
                inner.repeated(alignment, alignment, elements)
            }
            TypeKind::InlineArray(element, length) => {
                let inner = self.nested(element, enclosing)?;
                let unit = length.size_of.map_or(Ok(1), |unit| self.nested(unit, enclosing).map(|it| it.size))?;
                let count = bounded(length.factor.saturating_mul(unit.into()))?;
                let stride = inner.size.max(1);
                let size = bounded(u64::from(count) * u64::from(stride))?;
                let layout = inner.repeated(size, inner.alignment, Elements::Inline { ty: element, stride, count });
                Layout { bits: inner.bits * u64::from(count), ..layout }
            }
            TypeKind::Parameter(_) => unreachable!("only concrete types have a layout"),
        })
    }

    fn record(&self, fields: impl IntoIterator<Item = Type>, enclosing: u32) -> Result<Layout, Fault> {
        let mut layout = Layout { alignment: 1, ..Layout::default() };
        for field in fields {
            let field = self.nested(field, enclosing)?;
            let offset = layout.size.next_multiple_of(field.alignment);
            layout.offsets.push(offset);
            layout.size = bounded(u64::from(offset) + u64::from(field.size))?;
            layout.alignment = layout.alignment.max(field.alignment);
            layout.has_handles |= field.has_handles;
            layout.has_borrows |= field.has_borrows;
            layout.has_boxes |= field.has_boxes;
            layout.has_pointers |= field.has_pointers;
            layout.is_moved |= field.is_moved;
            layout.bits += field.bits;
            layout.depth = layout.depth.max(field.depth + 1);
            if let Some(Elements::Counted { ty, stride, length_offset }) = field.elements {
                layout.elements = Some(Elements::Counted { ty, stride, length_offset: offset + length_offset });
            }
        }
        layout.size = layout.size.next_multiple_of(layout.alignment);
        Ok(layout)
    }
}

impl Layout {
    fn repeated(&self, size: u32, alignment: u32, elements: Elements) -> Self {
        Self { size, alignment, offsets: Vec::new(), elements: Some(elements), depth: self.depth + 1, ..*self }
    }
}

/// An error that still lacks the name of the type that was asked for.
type Fault = fn(String) -> LayoutError;

fn bounded(bytes: u64) -> Result<u32, Fault> {
    if bytes <= MAX_TYPE_BYTES { Ok(bytes as u32) } else { Err(LayoutError::TooLarge) }
}
