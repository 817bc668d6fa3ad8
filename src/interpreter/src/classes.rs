//! Bases, interfaces and method tables. A type here is what a handle points to, unless it is called a handle.

use std::ops::Range;

use larva_ir::{FunctionRef, MethodRef, MethodTable, MethodTarget, Module, StructId, StructKind, Type};
use rustc_hash::FxHashMap;

pub struct Classes<'m> {
    module: &'m Module,
    root: Option<Type>,
    subtypes: FxHashMap<(Type, Type), bool>,
    /// Empty until `classid` is used.
    numbers: FxHashMap<StructId, Range<u64>>,
}

impl<'m> Classes<'m> {
    pub fn new(module: &'m Module) -> Self {
        let root = module.structs.iter().find(|(_, item)| item.kind == StructKind::Root);
        let root = root.map(|(id, _)| Type::structure(id, &[]));
        Self { module, root, subtypes: FxHashMap::default(), numbers: FxHashMap::default() }
    }

    fn kind(&self, ty: Type) -> &'m StructKind {
        ty.as_struct().map_or(&StructKind::Value, |(id, _)| &self.module.structs[id].kind)
    }

    /// The type itself, then each of its bases.
    pub fn lineage(&self, ty: Type) -> impl Iterator<Item = Type> {
        std::iter::successors(Some(ty), |&ty| match self.kind(ty) {
            StructKind::Root => None,
            StructKind::Class(class) => class.base.map(|base| base.substitute(arguments(ty))),
            StructKind::Value | StructKind::Interface => self.root,
        })
    }

    /// The class or interface behind a handle, on which methods are dispatched.
    pub fn class(&self, handle: Type) -> Option<Type> {
        handle.handle_target().filter(|&target| *self.kind(target) != StructKind::Value)
    }

    /// Likewise, if it derives from the root.
    pub fn object_class(&mut self, handle: Type) -> Option<Type> {
        let (class, root) = (self.class(handle)?, self.root?);
        self.is_subtype(class, root).then_some(class)
    }

    pub fn is_subtype(&mut self, ty: Type, supertype: Type) -> bool {
        if let Some(&answer) = self.subtypes.get(&(ty, supertype)) {
            return answer;
        }
        let answer = self.lineage(ty).any(|base| base == supertype || self.table(base, supertype).is_some());
        self.subtypes.insert((ty, supertype), answer);
        answer
    }

    fn table(&self, subject: Type, owner: Type) -> Option<&'m MethodTable> {
        let definition = |ty: Type| ty.as_struct().map(|(id, _)| id).ok_or(ty);
        self.module.tables.iter().find(|table| {
            definition(table.subject) == definition(subject) && table.owner.substitute(arguments(subject)) == owner
        })
    }

    /// The function that answers a slot for exactly this type.
    pub fn resolve(&self, ty: Type, mut method: MethodRef) -> Option<FunctionRef> {
        let mut visited = Vec::new();
        while !visited.contains(&method) {
            visited.push(method);
            let (target, subject) = self.lineage(ty).find_map(|base| {
                let (_, target) = self.table(base, method.owner)?.entries.iter().find(|it| it.0 == method.slot)?;
                Some((target, base))
            })?;
            let fill = |ty: Type| ty.substitute(arguments(subject));
            match target {
                MethodTarget::Slot(next) => method = MethodRef { owner: fill(next.owner), ..*next },
                MethodTarget::Function(FunctionRef { id, type_arguments }) => {
                    let type_arguments = type_arguments.iter().copied().map(fill).collect();
                    return Some(FunctionRef { id: *id, type_arguments });
                }
            }
        }
        None
    }

    /// The numbers of a definition and of those that derive from it, in a preorder walk. Values come last.
    pub fn numbers(&mut self, class: StructId) -> Range<u64> {
        if self.numbers.is_empty() {
            let mut children = FxHashMap::<_, Vec<_>>::default();
            let (values, classes): (Vec<_>, Vec<_>) =
                self.module.structs.iter().partition(|(_, item)| item.kind == StructKind::Value);
            for (id, item) in classes.into_iter().chain(values) {
                let base = if let StructKind::Class(class) = &item.kind { class.base } else { None };
                children.entry(base.and_then(Type::as_struct).map(|(base, _)| base)).or_default().push(id);
            }
            self.number_children(&children, None, 1);
        }
        self.numbers[&class].clone()
    }

    fn number_children(
        &mut self,
        children: &FxHashMap<Option<StructId>, Vec<StructId>>,
        parent: Option<StructId>,
        mut next: u64,
    ) -> u64 {
        for &child in children.get(&parent).into_iter().flatten() {
            let end = self.number_children(children, Some(child), next + 1);
            self.numbers.insert(child, next..end);
            next = end;
        }
        next
    }
}

fn arguments(ty: Type) -> &'static [Type] {
    ty.as_struct().map_or(&[], |(_, arguments)| arguments)
}
