//! Leaving a statement early: `break`, `continue`, `return` and exceptions.
//!
//! A `finally` block is emitted once. Each way into it records in a local how to go on afterwards, so nesting costs
//! linear space.

use larva_ir::{self as ir, BlockId, Constant, Primitive, Rvalue, TerminatorKind, Type};

use super::body::BodyEmitter;
use crate::tree::Try;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Jump {
    Break,
    Continue,
    Return,
}

/// How control goes on after a `finally` block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Normal,
    Jump(Jump),
    Throw,
}

/// A statement that is being emitted, and that matters to what leaves it.
pub(super) enum Region {
    /// The block is made when the first jump needs it.
    Target(Jump, Option<BlockId>),
    Catches {
        clauses: Vec<ir::Catch>,
        is_used: bool,
    },
    Finally(Finally),
}

pub(super) struct Finally {
    entry: BlockId,
    /// The position in `exits` of the one to take.
    selector: ir::LocalId,
    exits: Vec<Exit>,
    handler: Option<BlockId>,
    /// Holds the value of a `return` while the block runs, which may itself start one and abandon it.
    result: ir::LocalId,
}

impl Finally {
    fn enter(&mut self, exit: Exit, builder: &mut ir::BodyBuilder) {
        let position = self.exits.iter().position(|&known| known == exit).unwrap_or_else(|| {
            self.exits.push(exit);
            self.exits.len() - 1
        });
        builder.assign(self.selector, Rvalue::Use(Constant::integer(Primitive::I32, position as i128).into()));
        builder.goto(self.entry);
    }
}

impl<'a> BodyEmitter<'_, '_, '_, 'a> {
    /// Runs `inside`, at whose end this kind of jump lands.
    pub(super) fn with_target(&mut self, jump: Jump, inside: impl FnOnce(&mut Self)) {
        let since = self.opened.len();
        self.regions.push(Region::Target(jump, None));
        inside(self);
        if let Some(Region::Target(_, Some(landing))) = self.regions.pop() {
            self.builder.goto(landing);
            self.builder.switch_to(landing);
            self.end_locals(since, self.opened.len());
        }
    }

    pub(super) fn jump(&mut self, jump: Jump) {
        for region in self.regions.iter_mut().rev() {
            match region {
                Region::Finally(finally) => return finally.enter(Exit::Jump(jump), &mut self.builder),
                Region::Target(kind, landing) if *kind == jump => {
                    let landing = *landing.get_or_insert_with(|| self.builder.new_block());
                    return self.builder.goto(landing);
                }
                _ => {}
            }
        }
        self.builder.terminate(TerminatorKind::Return);
    }

    /// Where a `return` here puts its value.
    pub(super) fn result_local(&self) -> ir::LocalId {
        let pending = |region: &Region| if let Region::Finally(finally) = region { Some(finally.result) } else { None };
        self.regions.iter().rev().find_map(pending).unwrap_or(ir::LocalId::RESULT)
    }

    /// The handlers for what is thrown here.
    pub(super) fn catches(&mut self) -> Vec<ir::Catch> {
        let mut catches = Vec::new();
        for region in self.regions.iter_mut().rev() {
            match region {
                Region::Target(..) => {}
                Region::Catches { clauses, is_used } => {
                    *is_used = true;
                    catches.extend_from_slice(clauses);
                }
                Region::Finally(finally) => {
                    catches.push(ir::Catch {
                        ty: None,
                        handler: *finally.handler.get_or_insert_with(|| self.builder.new_block()),
                    });
                }
            }
            if catches.last().is_some_and(|catch| catch.ty.is_none()) {
                break;
            }
        }
        catches
    }

    /// The body of a `try`, and its `catch` clauses.
    pub(super) fn with_catches(&mut self, node: &Try<'a>) {
        let (since, mut clauses) = (self.opened.len(), Vec::new());
        for catch in node.catches {
            let ty = (!catch.takes_all).then(|| self.emitter.tested(self.body.locals[catch.caught].ty));
            clauses.push(ir::Catch { ty, handler: self.builder.new_block() });
            if catch.takes_all {
                break;
            }
        }
        self.regions.push(Region::Catches { clauses, is_used: false });
        self.statement(&node.body);
        let Some(Region::Catches { clauses, is_used: true }) = self.regions.pop() else { return };

        let (end, until) = (self.builder.new_block(), self.opened.len());
        self.builder.goto(end);
        for (clause, catch) in clauses.iter().zip(node.catches) {
            self.builder.switch_to(clause.handler);
            self.at(catch.body.span);
            let ty = self.emitter.lower(self.body.locals[catch.caught].ty);
            self.places.insert(catch.caught, self.builder.temporary(ty, Rvalue::Caught).into());
            self.end_locals(since, until);
            self.statement(&catch.body);
            self.builder.goto(end);
        }
        self.builder.switch_to(end);
    }

    /// Runs `inside`, and `cleanup` on every way out of it. That gets the local with the exception, if one can come out.
    pub(super) fn with_finally(
        &mut self,
        inside: impl FnOnce(&mut Self),
        cleanup: impl FnOnce(&mut Self, Option<ir::LocalId>),
    ) {
        let (since, entry) = (self.opened.len(), self.builder.new_block());
        let selector = self.builder.new_local(Type::I32, None);
        let exception = self.builder.new_local(self.emitter.lower(self.emitter.model.known().any), None);
        if !self.emitter.is_plainly_traced {
            // A region's exit reads it, and it must not hold the exception of an earlier pass.
            self.builder.push(ir::StatementKind::StorageLive(exception));
        }
        let result = self.builder.new_local(self.builder.local_type(ir::LocalId::RESULT), None);
        self.regions.push(Region::Finally(Finally { entry, selector, exits: Vec::new(), handler: None, result }));
        inside(self);
        let Some(Region::Finally(mut finally)) = self.regions.pop() else { unreachable!("regions nest") };
        if self.builder.current_block().is_some() {
            finally.enter(Exit::Normal, &mut self.builder);
        }

        if let Some(handler) = finally.handler {
            self.builder.switch_to(handler);
            self.builder.assign(exception, Rvalue::Caught);
            finally.enter(Exit::Throw, &mut self.builder);
        }
        self.builder.switch_to(entry);
        self.end_locals(since, self.opened.len());
        cleanup(self, finally.handler.map(|_| exception));

        let mut targets: Vec<_> = finally.exits.iter().map(|_| self.builder.new_block()).collect();
        let exits: Vec<_> = finally.exits.iter().zip(targets.clone()).collect();
        let Some(otherwise) = targets.pop() else { return };
        self.builder.terminate(TerminatorKind::Switch { value: selector.into(), targets, otherwise });
        let mut normal = None;
        for (&exit, block) in exits {
            self.builder.switch_to(block);
            match exit {
                Exit::Normal => normal = Some(block),
                Exit::Jump(jump) => {
                    if jump == Jump::Return {
                        self.builder.assign(self.result_local(), Rvalue::Use(result.into()));
                    }
                    self.jump(jump);
                }
                Exit::Throw => {
                    let catches = self.catches();
                    self.builder.terminate(TerminatorKind::Throw {
                        exception: exception.into(),
                        is_rethrow: true,
                        catches,
                    });
                }
            }
        }
        normal.inspect(|&block| self.builder.switch_to(block));
    }
}
