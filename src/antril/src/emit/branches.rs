//! Conditions as control flow. Runs of constant cases become jump tables where they are dense, and searches elsewhere.

use larva_ir::{self as ir, BinaryOp, BlockId, Constant, Operand, Primitive, Rvalue, TerminatorKind, Type};

use super::body::BodyEmitter;
use crate::tree::{Arm, Expr, ExprKind, LocalId, UnaryOp, Value};

/// Up to this many cases are compared one by one.
const MAX_COMPARED: usize = 3;
/// A table may have this many entries for each case.
const MAX_SPREAD: i128 = 4;

fn cases_of<'a>(condition: &Expr<'a>) -> Option<(LocalId, &'a [i128])> {
    if let ExprKind::OneOf(subject, values) = condition.kind { Some((subject, values)) } else { None }
}

impl<'a> BodyEmitter<'_, '_, '_, 'a> {
    /// Ends the current block by going to `then` if the condition holds.
    pub(super) fn branch(&mut self, condition: &Expr<'a>, then: BlockId, otherwise: BlockId) {
        self.at(condition.span);
        match condition.kind {
            ExprKind::Constant(Value::Bool(holds), _) => self.builder.goto(if holds { then } else { otherwise }),
            ExprKind::Unary(UnaryOp::Not, inner) => self.branch(inner, otherwise, then),
            ExprKind::All([first @ .., last]) | ExprKind::Any([first @ .., last]) => {
                for operand in first {
                    let next = self.builder.new_block();
                    match condition.kind {
                        ExprKind::All(_) => self.branch(operand, next, otherwise),
                        _ => self.branch(operand, then, next),
                    }
                    self.builder.switch_to(next);
                }
                self.branch(last, then, otherwise);
            }
            ExprKind::Sequence(steps, result) => {
                self.steps(steps);
                self.branch(result, then, otherwise);
            }
            ExprKind::OneOf(subject, values) => {
                self.dispatch(subject, values.iter().map(|&value| (value, then)).collect(), otherwise);
            }
            _ => {
                let condition = self.operand(condition);
                self.builder.terminate(TerminatorKind::If { condition, then, otherwise });
            }
        }
    }

    /// Emits the body of the first arm whose condition holds, or else `otherwise`.
    pub(super) fn choose<T>(
        &mut self,
        arms: &[Arm<'a, T>],
        otherwise: Option<&T>,
        mut emit: impl FnMut(&mut Self, &T),
    ) {
        let end = self.builder.new_block();
        let subject = |arm: &Arm<'a, T>| cases_of(&arm.condition).map(|(subject, _)| subject);
        for run in arms.chunk_by(|first, second| subject(first).is_some() && subject(first) == subject(second)) {
            let blocks: Vec<_> = run.iter().map(|_| self.builder.new_block()).collect();
            let next = self.builder.new_block();
            match subject(&run[0]) {
                Some(subject) => {
                    if self.builder.position() == ir::Position::default() {
                        self.at(run[0].condition.span);
                    }
                    let values = run.iter().filter_map(|arm| cases_of(&arm.condition)).zip(&blocks);
                    let cases =
                        values.flat_map(|((_, values), &block)| values.iter().map(move |&value| (value, block)));
                    self.dispatch(subject, cases.collect(), next);
                }
                None => self.branch(&run[0].condition, blocks[0], next),
            }
            for (arm, block) in run.iter().zip(blocks) {
                self.builder.switch_to(block);
                emit(self, &arm.body);
                self.builder.goto(end);
            }
            self.builder.switch_to(next);
        }
        otherwise.inspect(|body| emit(self, body));
        self.builder.goto(end);
        self.builder.switch_to(end);
    }

    /// Goes to the block of the first case with the subject's value.
    fn dispatch(&mut self, subject: LocalId, mut cases: Vec<(i128, BlockId)>, otherwise: BlockId) {
        cases.sort_by_key(|&(value, _)| value);
        cases.dedup_by_key(|&mut (value, _)| value);
        let (ty, place) = (self.body.locals[subject].ty, self.places[&subject].clone());
        let (primitive, place) = match self.emitter.model.enum_base(ty) {
            Some(base) => (base, place.field(0)),
            None => (ty.as_primitive().expect("cases are integers, truths or members of an enum"), place),
        };
        let value = self.builder.temporary(primitive.into(), Rvalue::Use(place.into()));
        self.search(value, primitive, &cases, otherwise);
    }

    fn search(&mut self, value: ir::LocalId, primitive: Primitive, cases: &[(i128, BlockId)], otherwise: BlockId) {
        let with = |op, constant| Rvalue::Binary(op, value.into(), Constant::integer(primitive, constant).into());
        if cases.len() <= MAX_COMPARED {
            for &(constant, then) in cases {
                let next = self.builder.new_block();
                self.test(with(BinaryOp::Eq, constant), then, next);
                self.builder.switch_to(next);
            }
            return self.builder.goto(otherwise);
        }
        let (lowest, highest) = (cases[0].0, cases[cases.len() - 1].0);
        if highest - lowest < cases.len() as i128 * MAX_SPREAD {
            let mut targets = vec![otherwise; (highest - lowest + 1) as usize];
            for &(constant, block) in cases {
                targets[(constant - lowest) as usize] = block;
            }
            // In 64 bits, a difference that wraps lands far outside the table.
            let wide = self.builder.temporary(Type::U64, Rvalue::Cast(value.into(), Type::U64));
            let offset = Rvalue::Binary(BinaryOp::Sub, wide.into(), Constant::integer(Primitive::U64, lowest).into());
            let value = self.builder.temporary(Type::U64, offset).into();
            return self.builder.terminate(TerminatorKind::Switch { value, targets, otherwise });
        }
        let (low, high) = cases.split_at(cases.len() / 2);
        let (below, above) = (self.builder.new_block(), self.builder.new_block());
        self.test(with(BinaryOp::Lt, high[0].0), below, above);
        for (block, cases) in [(below, low), (above, high)] {
            self.builder.switch_to(block);
            self.search(value, primitive, cases, otherwise);
        }
    }

    fn test(&mut self, comparison: Rvalue, then: BlockId, otherwise: BlockId) {
        let condition = self.builder.temporary(Type::BOOL, comparison).into();
        self.builder.terminate(TerminatorKind::If { condition, then, otherwise });
    }

    /// The value of a condition that is made of control flow.
    pub(super) fn truth(&mut self, condition: &Expr<'a>) -> Operand {
        let result = self.builder.new_local(Type::BOOL, None);
        self.choose(&[Arm { condition: *condition, body: true }], Some(&false), |code, &truth| {
            code.builder.assign(result, Rvalue::Use(Constant::boolean(truth).into()));
        });
        result.into()
    }
}
