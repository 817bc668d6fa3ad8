//! Syntax trees to a [`Model`]. Each pass needs only the passes before it, so declaration order never matters.

mod collect;
mod dispatch;
mod functions;
mod generated;
mod generics;
mod hierarchy;
mod imports;
mod members;
mod modifiers;
mod storage;

use crate::model::{Model, NamespaceId, ProjectId, TypeId};
use crate::syntax::ast;

/// A type whose syntax has still to be read.
#[derive(Clone, Copy)]
struct Pending<'a> {
    id: TypeId,
    member: &'a ast::Member<'a>,
}

struct Declarer<'m, 'a> {
    model: &'m mut Model<'a>,
    /// The project whose types are being collected.
    project: ProjectId,
    /// Types and extensions, each before those nested in it.
    types: Vec<Pending<'a>>,
    /// The functions and constants of namespaces.
    loose: Vec<(NamespaceId, &'a ast::Member<'a>)>,
    /// What tells apart the functions declared so far.
    signatures: rustc_hash::FxHashSet<functions::Signature<'a>>,
}

/// Declares everything in `files`, which are in the order of their ids.
pub fn declare<'a>(model: &mut Model<'a>, files: &[ast::File<'a>]) {
    let project = model.projects.library();
    let mut declarer =
        Declarer { model, project, types: Vec::new(), loose: Vec::new(), signatures: Default::default() };
    // The library goes first, so that a clash with it is reported in the user's file.
    let (library, own): (Vec<&ast::File>, Vec<_>) = files.iter().partition(|file| declarer.model.is_library(file.id));
    for file in library.into_iter().chain(own) {
        declarer.project = declarer.model.projects.of(file.id);
        declarer.collect_namespace(NamespaceId::GLOBAL, file.members);
    }
    declarer.project = project;
    declarer.find_known_types();
    declarer.resolve_imports(files);

    let types = std::mem::take(&mut declarer.types);
    let order = declarer.resolve_hierarchy(&types);
    declarer.resolve_type_constraints(&types);
    for &pending in &types {
        declarer.declare_members(pending);
    }
    for (namespace, member) in std::mem::take(&mut declarer.loose) {
        let module = declarer.module_of(namespace, member.span);
        declarer.declare_member(module, member);
    }
    declarer.check_containment(&order);
    for &id in &order {
        declarer.number_fields(id);
        declarer.resolve_dispatch(id);
    }
}
