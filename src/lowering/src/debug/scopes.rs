//! Finds the scope of each piece of code from `StorageLive` and `StorageDead`. Each named local opens a scope of its
//! own, so a debugger never shows one before its declaration.

use larva_ir::{BlockId, Function, LocalId, StatementKind, Table};

use crate::low::ScopeId;
use crate::passes::graph::postorder;

/// Tools walk scopes by recursion. A local that would lie deeper joins the scope around it.
const MAX_DEPTH: u32 = 100;

#[derive(Clone, Copy)]
struct Scope {
    parent: Option<ScopeId>,
    depth: u32,
    opener: LocalId,
}

/// The default has no scopes.
#[derive(Default)]
pub(crate) struct Scopes {
    tree: Table<ScopeId, Scope>,
    of_locals: Table<LocalId, Option<ScopeId>>,
    of_blocks: Table<BlockId, Option<ScopeId>>,
}

impl Scopes {
    pub(crate) fn new(body: &Function) -> Self {
        let of_locals = Table::filled(None, body.locals.len());
        let mut scopes = Self { tree: Table::new(), of_locals, of_blocks: Table::filled(None, body.blocks.len()) };
        // What all the ways into each block that have been seen so far have in common.
        let mut arrivals = Table::filled(None, body.blocks.len());
        let successors = |block: BlockId| body.blocks[block].terminator.kind.successors();
        for id in postorder(body.blocks.len(), successors).into_iter().rev() {
            let (block, mut scope) = (&body.blocks[id], arrivals[id].flatten());
            scopes.of_blocks[id] = scope;
            for statement in &block.statements {
                if let StatementKind::StorageLive(local) = statement.kind
                    && local.0 > body.argument_count
                    && body.locals[local].name.is_some()
                {
                    scopes.open(local, scope);
                }
                scope = scopes.after(&statement.kind, scope);
            }
            for next in successors(id) {
                arrivals[next] = Some(arrivals[next].map_or(scope, |other| scopes.around_both(scope, other)));
            }
        }
        scopes
    }

    pub(crate) fn parents(&self) -> Table<ScopeId, Option<ScopeId>> {
        self.tree.values().map(|scope| scope.parent).collect()
    }

    pub(crate) fn of_local(&self, local: LocalId) -> Option<ScopeId> {
        *self.of_locals.get(local)?
    }

    pub(crate) fn at_start_of(&self, block: BlockId) -> Option<ScopeId> {
        *self.of_blocks.get(block)?
    }

    /// A local that ends before a younger one does stays visible as long as that one.
    pub(crate) fn after(&self, statement: &StatementKind, scope: Option<ScopeId>) -> Option<ScopeId> {
        match (statement, scope.map(|scope| self.tree[scope])) {
            (&StatementKind::StorageLive(local), _) => self.of_local(local).or(scope),
            (&StatementKind::StorageDead(local), Some(Scope { opener, parent, .. })) if opener == local => parent,
            _ => scope,
        }
    }

    fn open(&mut self, opener: LocalId, parent: Option<ScopeId>) {
        let depth = self.depth(parent) + 1;
        if self.of_locals[opener].is_none() {
            self.of_locals[opener] =
                if depth > MAX_DEPTH { parent } else { Some(self.tree.push(Scope { parent, depth, opener })) };
        }
    }

    fn depth(&self, scope: Option<ScopeId>) -> u32 {
        scope.map_or(0, |scope| self.tree[scope].depth)
    }

    fn around_both(&self, mut first: Option<ScopeId>, mut second: Option<ScopeId>) -> Option<ScopeId> {
        while first != second {
            let deeper = if self.depth(first) > self.depth(second) { &mut first } else { &mut second };
            *deeper = self.tree[(*deeper)?].parent;
        }
        first
    }
}
