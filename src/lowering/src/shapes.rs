//! How the values of each concrete type are held: as a few scalars, or in memory. This also decides how they are
//! passed and returned.

use crate::Options;
use larva_ir::Mode;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use larva_ir::{
    Block, BlockId, Elements, Function, FunctionId, Hierarchy, Layout, LayoutError, Layouts, Linkage, Module, Operand,
    PointerKind, Primitive, StructKind, Table, Type, TypeKind,
};
use rustc_hash::FxHashMap;

use crate::data::StaticArrays;
use crate::interface::BOX_PREFIX;
use crate::low::{Fact, Root, RootKind, Symbol, Target, ValueType};

/// A value of at most this many scalars is held and passed as those scalars; a larger one by its address.
const MAX_PARTS: usize = 8;

/// Everything known about the types of a module. Threads may share it.
pub(crate) struct Types<'m> {
    pub(crate) module: &'m Module,
    pub(crate) target: Target,
    /// If the module is that of one.
    pub(crate) part: Option<&'m larva_ir::Part>,
    /// Set if its functions are lowered a few at a time. It holds the bodies that have only one instance, until that takes them.
    pub(crate) lazy_bodies: Option<Mutex<Table<FunctionId, Table<BlockId, Block>>>>,
    pub(crate) hierarchy: Hierarchy<'m>,
    pub(crate) layouts: Layouts<'m>,
    pub(crate) static_arrays: StaticArrays,
    /// The memory modes, by the numbers of their domains.
    pub(crate) domains: Vec<Mode>,
    has_boxes: bool,
    shapes: RwLock<FxHashMap<Type, Arc<Shape>>>,
}

pub(crate) struct Shape {
    pub(crate) ty: Type,
    pub(crate) layout: Arc<Layout>,
    /// In ascending order; `None` for a value that is held in memory.
    pub(crate) parts: Option<Vec<Part>>,
    /// For each field of a struct, the hash that names its alias class.
    pub(crate) field_classes: Vec<u32>,
    descriptor: OnceLock<Symbol>,
}

#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub(crate) offset: u32,
    pub(crate) ty: ValueType,
    /// The alias class of the innermost field that holds it, if any does.
    pub(crate) field_class: Option<u32>,
    pub(crate) fact: Fact,
    /// It is held as a handle, and is owned in every mode.
    pub(crate) is_box: bool,
}

impl Shape {
    /// Whether it holds a handle, a borrow or a box, so that storing it needs a barrier.
    pub(crate) fn holds_references(&self) -> bool {
        self.layout.has_handles || self.layout.has_borrows || self.layout.has_boxes
    }

    /// The scalars of a result that comes back in registers. Any other is written through a pointer.
    pub(crate) fn result_parts(&self, target: Target) -> Option<&[Part]> {
        let parts = self.parts.as_deref()?;
        let floats = parts.iter().filter(|part| part.ty.scalar().is_float()).count();
        (floats.max(parts.len() - floats) <= target.result_registers).then_some(parts)
    }
}

/// A wide number is several of these, the least significant first. An `f16` is held as its bits.
pub(crate) fn primitive_type(primitive: Primitive) -> ValueType {
    match primitive {
        Primitive::Bool | Primitive::I8 | Primitive::U8 => ValueType::I8,
        Primitive::I16 | Primitive::U16 | Primitive::F16 => ValueType::I16,
        Primitive::I32 | Primitive::U32 => ValueType::I32,

        Primitive::F32 => ValueType::F32,
        Primitive::F64 => ValueType::F64,
        _ => ValueType::I64,
    }
}

impl<'m> Types<'m> {
    pub(crate) fn new(module: &'m Module, part: Option<&'m larva_ir::Part>, options: Options) -> Self {
        let mut domains = module.domains();
        if options.is_beside_counting && !domains.contains(&Mode::Counting) {
            domains.push(Mode::Counting);
        }
        Self {
            module,
            target: options.platform.target,
            part,
            lazy_bodies: None,
            domains,
            has_boxes: module.has_boxes(),
            hierarchy: Hierarchy::new(module),
            layouts: Layouts::new(module),
            static_arrays: StaticArrays::default(),
            shapes: RwLock::default(),
        }
    }

    /// A copy of the bodies would be a third of all the memory that a large program takes before it starts.
    pub(crate) fn lazy(module: &'m mut Module, options: Options) -> Self {
        let take = |function: &mut Function| match function.generics.is_empty() && function.native.is_none() {
            true => std::mem::take(&mut function.blocks),
            false => Table::new(),
        };
        let bodies = module.functions.values_mut().map(take).collect();
        Self { lazy_bodies: Some(Mutex::new(bodies)), ..Self::new(module, None, options) }
    }

    /// It is asked once for each list of arguments.
    pub(crate) fn instantiate(&self, id: FunctionId, arguments: &[Type]) -> Function {
        let mut function = self.module.functions[id].instantiate(arguments);
        if let Some(bodies) = self.lazy_bodies.as_ref().filter(|_| function.blocks.is_empty()) {
            function.blocks = std::mem::take(&mut bodies.lock().unwrap_or_else(PoisonError::into_inner)[id]);
        }
        function
    }

    /// If any domain counts, all code retains and releases.
    pub(crate) fn counts(&self) -> bool {
        self.domains.contains(&Mode::Counting)
    }

    pub(crate) fn has_boxes(&self) -> bool {
        self.has_boxes
    }

    pub(crate) fn owns_anything(&self) -> bool {
        self.has_boxes || self.counts()
    }

    /// Whether a value with this layout has something to release.
    pub(crate) fn owns(&self, layout: &Layout) -> bool {
        self.has_boxes && layout.has_boxes || (layout.has_handles || layout.has_borrows) && self.counts()
    }

    /// A type without a layout is refused elsewhere.
    pub(crate) fn is_owner(&self, ty: Type) -> bool {
        ty.as_primitive().is_none() && self.layouts.of(ty).is_ok_and(|layout| self.owns(&layout))
    }

    pub(crate) fn holds_boxes(&self, ty: Type) -> bool {
        self.has_boxes && self.layouts.of(ty).is_ok_and(|layout| layout.has_boxes)
    }

    pub(crate) fn is_owned(&self, part: &Part) -> bool {
        part.is_box || part.ty.root_kind().is_some() && self.counts()
    }

    pub(crate) fn name(&self, ty: Type) -> String {
        self.module.short_type_name(ty).to_string()
    }

    pub(crate) fn operand(&self, function: &Function, operand: &Operand) -> Type {
        self.module.operand_type(function, operand).expect("the function is verified")
    }

    /// The type of the elements of what an operand points to.
    pub(crate) fn elements_behind(&self, function: &Function, operand: &Operand) -> Type {
        let sequence =
            self.operand(function, operand).as_pointer().and_then(|(_, target)| self.module.element_type(target));
        sequence.expect("the function is verified")
    }

    /// The type that goes into a box when a value of this type becomes an object; `None` if it is one already.
    pub(crate) fn boxed(&self, ty: Type) -> Option<Type> {
        let contents = std::iter::successors(Some(ty), |ty| ty.as_optional()).last()?;
        self.hierarchy.object_target(contents).is_none().then_some(contents)
    }

    /// The class or interface that a test for this type asks about, or else the type whose box it looks for.
    pub(crate) fn tested(&self, ty: Type) -> Type {
        let contents = std::iter::successors(Some(ty), |ty| ty.as_optional()).last().unwrap_or(ty);
        self.hierarchy.object_target(contents).unwrap_or(contents)
    }

    /// The type whose descriptor stands for this one, unless it is an optional or an interface, which no object is.
    pub(crate) fn identified(&self, ty: Type) -> Option<Type> {
        ty.as_optional().is_none().then(|| self.tested(ty)).filter(|&ty| !self.hierarchy.is_interface(ty))
    }

    /// The descriptor of a class or an array, of the box of any other type, or the identity of an interface.
    pub(crate) fn descriptor_symbol(&self, shape: &Shape) -> Symbol {
        let name = |ty| self.module.linked_type_name(ty).to_string().escape_debug().to_string();
        let is_own = matches!(shape.ty.kind(), TypeKind::Array(_))
            || self.hierarchy.kind(shape.ty).is_some_and(|kind| *kind != StructKind::Value);
        let symbol = || match self.hierarchy.root().filter(|_| !is_own) {
            Some(root) => format!("{BOX_PREFIX}{} in {}", name(shape.ty), name(root)).into(),
            None => format!("larva.type.{}", name(shape.ty)).into(),
        };
        shape.descriptor.get_or_init(symbol).clone()
    }

    /// The structs whose descriptors a module that is compiled apart defines for those that import them.
    pub(crate) fn exported_descriptors(&self) -> impl Iterator<Item = Type> + use<'m> {
        let has_root = self.hierarchy.root().is_some();
        let exported = self.module.structs.iter().filter(move |(_, item)| {
            let can_be_boxed =
                has_root && item.fields.last().is_none_or(|it| !matches!(it.ty.kind(), TypeKind::Array(_)));
            item.linkage == Linkage::Export
                && item.generics.is_empty()
                && (item.kind != StructKind::Value || can_be_boxed)
        });
        let instances = self.part.into_iter().flat_map(|part| &part.exported_classes).copied();
        exported.map(|(id, _)| Type::structure(id, &[])).chain(instances)
    }

    /// The linkage of a struct without type parameters.
    pub(crate) fn linkage(&self, ty: Type) -> Option<&'m Linkage> {
        ty.as_struct().filter(|(_, arguments)| arguments.is_empty()).map(|(id, _)| &self.module.structs[id].linkage)
    }

    pub(crate) fn is_described_elsewhere(&self, ty: Type) -> bool {
        matches!(self.linkage(ty), Some(Linkage::Import(_)))
            || self.part.is_some_and(|part| part.imported_classes.contains(&ty))
    }

    pub(crate) fn shape(&self, ty: Type) -> Result<Arc<Shape>, LayoutError> {
        if let Some(shape) = self.shapes.read().unwrap_or_else(PoisonError::into_inner).get(&ty) {
            return Ok(shape.clone());
        }
        let layout = self.layouts.of(ty)?;
        let field_classes: Vec<_> =
            self.module.field_types(ty).zip(0..).map(|(_, at)| self.field_class(ty, at)).collect();
        let parts = self.parts(ty, &layout, &field_classes)?;
        let shape = Arc::new(Shape { ty, layout, parts, field_classes, descriptor: OnceLock::new() });
        self.shapes.write().unwrap_or_else(PoisonError::into_inner).insert(ty, shape.clone());
        Ok(shape)
    }

    /// Named after the struct that introduces the field, so that a class and its bases agree.
    fn field_class(&self, owner: Type, index: u32) -> u32 {
        let structs = self.hierarchy.lineage(owner).filter_map(Type::as_struct).map(|(id, _)| &self.module.structs[id]);
        let introducer = structs.take_while(|item| (index as usize) < item.fields.len()).last();
        let name = introducer.map_or("", |item| &item.name);
        larva_abi::stable_hash(name.bytes().chain(index.to_le_bytes())) as u32
    }

    /// The types of a struct's fields, or of an optional's value and flag, to go with [`Layout::offsets`].
    pub(crate) fn members(&self, ty: Type) -> Vec<Type> {
        ty.as_optional().map_or_else(|| self.module.field_types(ty).collect(), |inner| vec![inner, Type::BOOL])
    }

    fn parts(&self, ty: Type, layout: &Layout, field_classes: &[u32]) -> Result<Option<Vec<Part>>, LayoutError> {
        let is_box = matches!(ty.as_pointer(), Some((PointerKind::Box, _)));
        let scalar = |ty, fact| Ok(Some(vec![Part { offset: 0, ty, field_class: None, fact, is_box }]));
        match (ty.as_pointer(), ty.kind()) {
            (Some((PointerKind::Handle | PointerKind::Box, _)), _) => return scalar(ValueType::Handle, Fact::None),
            (Some((kind, _)), _) if kind.is_borrow() => return scalar(ValueType::Borrow, Fact::None),
            (Some(_), _) => return scalar(ValueType::Address, Fact::None),
            (_, TypeKind::Function(..)) => return scalar(ValueType::Address, Fact::None),
            (_, TypeKind::Primitive(Primitive::Bool)) => return scalar(ValueType::I8, Fact::AtMost(1)),
            (_, TypeKind::Primitive(primitive)) => {
                let word = |offset| Part {
                    offset,
                    ty: primitive_type(primitive),
                    field_class: None,
                    fact: Fact::None,
                    is_box,
                };
                return Ok(Some((0..primitive.bytes()).step_by(size_of::<u64>()).map(word).collect()));
            }
            _ if layout.elements.is_some() => return Ok(None),
            _ => {}
        }
        let mut parts = Vec::new();
        for (index, (member, offset)) in self.members(ty).into_iter().zip(&layout.offsets).enumerate() {
            let member = self.shape(member)?;
            let Some(inner) = member.parts.as_ref().filter(|inner| parts.len() + inner.len() <= MAX_PARTS) else {
                return Ok(None);
            };
            let class = field_classes.get(index).copied();
            parts.extend(inner.iter().map(|part| Part {
                offset: offset + part.offset,
                field_class: part.field_class.or(class),
                ..*part
            }));
        }
        Ok(Some(parts))
    }

    /// Every handle and borrow in a value of this type, in ascending order. The elements of a `[T]` are left out.
    pub(crate) fn pointers(&self, ty: Type) -> Result<Vec<Root>, LayoutError> {
        self.pointers_where(ty, &|layout| layout.has_handles || layout.has_borrows)
    }

    /// Likewise, those that it owns.
    pub(crate) fn owned_pointers(&self, ty: Type) -> Result<Vec<Root>, LayoutError> {
        self.pointers_where(ty, &|layout| self.owns(layout))
    }

    fn pointers_where(&self, ty: Type, holds_any: &dyn Fn(&Layout) -> bool) -> Result<Vec<Root>, LayoutError> {
        let layout = self.layouts.of(ty)?;
        let moved = |roots: &[Root], by: u32| -> Vec<Root> {
            roots.iter().map(|root| Root { offset: root.offset + by as i32, ..*root }).collect()
        };
        Ok(match (ty.kind(), layout.elements) {
            _ if !holds_any(&layout) => Vec::new(),
            (TypeKind::Pointer(..), _) => {
                vec![Root { offset: 0, kind: if layout.has_handles { RootKind::Handle } else { RootKind::Borrow } }]
            }
            (_, Some(Elements::Inline { ty, stride, count })) => {
                let element = self.pointers_where(ty, holds_any)?;
                (0..count).flat_map(|index| moved(&element, index * stride)).collect()
            }
            _ => {
                let mut roots = Vec::new();
                for (member, &offset) in self.members(ty).into_iter().zip(&layout.offsets) {
                    roots.extend(moved(&self.pointers_where(member, holds_any)?, offset));
                }
                roots
            }
        })
    }
}
