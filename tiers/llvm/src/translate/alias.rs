//! Alias classes as a tree for type-based alias analysis, in which a class overlaps its ancestors and descendants:
//!
//! ```text
//! larva ─┬─ length
//!        ├─ I8 … F64 ─── element, field…
//!        └─ poll ─┬─ context, root
//!                 └─ barrier ─┬─ header
//!                             └─ Pointer ─── element, field…
//! ```

use inkwell::context::Context;
use inkwell::values::MetadataValue;
use larva_lowering::low::{Alias, Effect, Scalar};
use rustc_hash::FxHashMap;

pub struct Tags<'ctx> {
    context: &'ctx Context,
    root: MetadataValue<'ctx>,
    known: FxHashMap<Alias, Option<MetadataValue<'ctx>>>,
}

impl<'ctx> Tags<'ctx> {
    pub fn new(context: &'ctx Context) -> Self {
        let root = context.metadata_node(&[context.metadata_string("larva").into()]);
        Self { context, root, known: FxHashMap::default() }
    }

    /// An access without a tag overlaps everything.
    pub fn of_access(&mut self, alias: Alias) -> Option<MetadataValue<'ctx>> {
        self.known.get(&alias).copied().unwrap_or_else(|| {
            let tag = self.class(alias).map(|class| self.tag(class));
            self.known.insert(alias, tag);
            tag
        })
    }

    /// A barrier's call changes headers. It also seems to touch every stored pointer, so that no store of a handle
    /// sinks below its barrier. Numbers, lengths and the context stay in registers across it. A poll's call
    /// may change the context and the roots too.
    pub fn of_call(&self, effect: Effect) -> Option<MetadataValue<'ctx>> {
        match effect {
            Effect::Remembers => Some(self.tag(self.barrier())),
            Effect::Moves => Some(self.tag(self.poll())),
            _ => None,
        }
    }

    fn class(&self, alias: Alias) -> Option<MetadataValue<'ctx>> {
        Some(match alias {
            Alias::Any | Alias::Immutable => return None,
            Alias::Context | Alias::Volatile => self.child(self.poll(), "context"),
            Alias::Length => self.child(self.root, "length"),
            Alias::Root => self.child(self.poll(), "root"),
            Alias::Header => self.child(self.barrier(), "header"),
            Alias::Scalar(scalar) => self.scalar(scalar),
            Alias::Element(scalar) => self.child(self.scalar(scalar), "element"),
            Alias::Field(scalar, hash) => self.child(self.scalar(scalar), &format!("field {hash:08x}")),
        })
    }

    fn barrier(&self) -> MetadataValue<'ctx> {
        self.child(self.poll(), "barrier")
    }

    fn poll(&self) -> MetadataValue<'ctx> {
        self.child(self.root, "poll")
    }

    fn scalar(&self, scalar: Scalar) -> MetadataValue<'ctx> {
        self.child(if scalar == Scalar::Pointer { self.barrier() } else { self.root }, &format!("{scalar:?}"))
    }

    /// LLVM keeps one copy of equal nodes.
    fn child(&self, parent: MetadataValue<'ctx>, name: &str) -> MetadataValue<'ctx> {
        let offset = self.context.i64_type().const_zero();
        self.context.metadata_node(&[self.context.metadata_string(name).into(), parent.into(), offset.into()])
    }

    fn tag(&self, class: MetadataValue<'ctx>) -> MetadataValue<'ctx> {
        self.context.metadata_node(&[class.into(), class.into(), self.context.i64_type().const_zero().into()])
    }
}
