//! Statements. Each is a scope for the temporaries of its expressions.

use larva_ir as ir;
use larva_ir::{Position, Rvalue, TerminatorKind};

use super::body::BodyEmitter;
use super::unwinding::Jump;
use crate::tree::{Expr, LocalId, Loop, Stmt, StmtKind};

impl<'a> BodyEmitter<'_, '_, '_, 'a> {
    pub(super) fn statements(&mut self, statements: &[Stmt<'a>]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    pub(super) fn statement(&mut self, statement: &Stmt<'a>) {
        self.at(statement.span);
        match statement.kind {
            StmtKind::Block(statements) => self.scoped(|code| code.statements(statements)),
            StmtKind::Declare(id, value) => self.declare(id, value),
            StmtKind::Renew(id) if self.cells.contains_key(&id) => self.new_cell(id, self.places[&id].clone().into()),
            StmtKind::Renew(_) => {}
            StmtKind::Expr(expr) => self.scoped(|code| code.effect(expr)),
            StmtKind::Branch { arms, is_switch } => self.scoped(|code| {
                let branch = |code: &mut Self| code.choose(arms, None, Self::statement);
                if is_switch { code.with_target(Jump::Break, branch) } else { branch(code) }
            }),
            StmtKind::Loop(node) => self.scoped(|code| code.with_target(Jump::Break, |code| code.repeat(node))),
            StmtKind::Try(node) => match &node.finally {
                Some(finally) => self.with_finally(
                    |code| code.with_catches(node),
                    |code, _| {
                        code.statement(finally);
                        code.at_end(finally.span);
                    },
                ),
                None => self.with_catches(node),
            },
            StmtKind::Region(body) => self.region(body),
            StmtKind::Delete(object) => self.scoped(|code| {
                let object = code.operand(object);
                code.at(statement.span);
                code.builder.temporary(ir::Type::UNIT, Rvalue::Intrinsic(ir::Intrinsic::GcDelete, vec![object]));
            }),
            StmtKind::Return(value) => self.scoped(|code| {
                if let Some(value) = value {
                    let result = code.result_local();
                    code.store(result, value);
                }
                code.at(statement.span);
                code.jump(Jump::Return);
            }),
            StmtKind::Throw { exception, is_rethrow } => self.scoped(|code| {
                let (exception, catches) = (code.operand(exception), code.catches());
                code.at(statement.span);
                code.builder.terminate(TerminatorKind::Throw { exception, is_rethrow, catches });
            }),
            StmtKind::Break => self.jump(Jump::Break),
            StmtKind::Continue => self.jump(Jump::Continue),
        }
        // What joins it to the next statement may run although it has not.
        self.builder.set_position(Position::default());
    }

    fn declare(&mut self, id: LocalId, value: Option<&Expr<'a>>) {
        let variable = &self.body.locals[id];
        let ty = self.emitter.lower(variable.ty);
        let local = match variable.needs_cell() {
            true => self.builder.temporary(ty, Rvalue::Zeroed(ty)),
            false => self.scoped_local(ty, variable.name),
        };
        match value {
            Some(value) => self.scoped(|code| code.store(local, value)),
            None if variable.needs_cell() => {}
            None => self.builder.assign(local, Rvalue::Zeroed(ty)),
        }
        if variable.needs_cell() {
            self.new_cell(id, local.into());
        } else {
            self.places.insert(id, local.into());
        }
    }

    fn repeat(&mut self, node: &Loop<'a>) {
        let [head, pass, exit] = [(); 3].map(|()| self.builder.new_block());
        self.builder.goto(head);
        self.builder.switch_to(head);
        self.branch(&node.condition, pass, exit);
        self.builder.switch_to(pass);
        self.with_target(Jump::Continue, |code| code.statement(&node.body));
        self.statements(node.step);
        self.builder.goto(head);
        self.builder.switch_to(exit);
    }
}
