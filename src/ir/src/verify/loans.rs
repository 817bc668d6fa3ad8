//! Checks that nothing disturbs a place while it is borrowed, and that no borrow outlives its place.
//!
//! A *loan* lasts while a local that may hold it may still be read. A call's result may hold the loans of all its arguments.

use std::collections::{BTreeMap, BTreeSet};

use super::fault;
use super::ownership::{Findings, Point, Step, Subject};
use crate::{
    Access, BlockId, Liveness, LocalId, Place, PointerKind, Projection, Rvalue, StatementKind, Table, TerminatorKind,
};

struct Loan {
    place: Place,
    is_mutable: bool,
    /// How many projections lead to the last pointer that does not own its target. `None` if the frame owns the place.
    pointer: Option<usize>,
}

/// Each local with the loans that it may hold, which are known by where they are made.
type Holdings = BTreeSet<(LocalId, Point)>;

struct Checker<'a> {
    subject: &'a Subject<'a>,
    loans: BTreeMap<Point, Loan>,
    findings: Findings,
}

pub(super) fn check(subject: &Subject<'_>) -> Findings {
    let function = subject.function;
    let liveness = Liveness::new(function, |local| {
        subject.layout(function.locals[local].ty).has_borrows || function.locals[local].ty.mentions_box()
    });
    let mut checker = Checker { subject, loans: BTreeMap::new(), findings: Vec::new() };
    let mut at_start = Table::<BlockId, Option<Holdings>>::filled(None, function.blocks.len());
    let mut pending = BTreeSet::from([BlockId::ENTRY]);
    while let Some(id) = pending.pop_first() {
        let (mut holdings, mut live) = (at_start[id].clone().unwrap_or_default(), Vec::new());
        liveness.walk_back(function, id, |_, after| live.push(after.clone()));
        for (index, live) in live.iter().rev().enumerate() {
            checker.step((id, index), live, &mut holdings);
        }
        for next in function.blocks[id].terminator.kind.successors() {
            let before = at_start[next].as_ref().map(Holdings::len);
            let entering = at_start[next].get_or_insert_default();
            entering.extend(holdings.iter().filter(|(local, _)| liveness.at_start(next).binary_search(local).is_ok()));
            pending.extend((before != Some(entering.len())).then_some(next));
        }
    }
    checker.findings
}

fn held_by(holdings: &Holdings, local: LocalId) -> impl Iterator<Item = Point> {
    holdings.range((local, (BlockId::ENTRY, 0))..).take_while(move |it| it.0 == local).map(|it| it.1)
}

fn overlap(first: &Place, second: &Place) -> bool {
    let may_be_same =
        |(a, b): (&Projection, &Projection)| a == b || matches!((a, b), (Projection::Index(_), Projection::Index(_)));
    first.base == second.base && first.projections.iter().zip(&second.projections).all(may_be_same)
}

impl Checker<'_> {
    fn step(&mut self, at: Point, live: &BTreeSet<LocalId>, holdings: &mut Holdings) {
        let (subject, block) = (self.subject, &self.subject.function.blocks[at.0]);
        let (statement, terminator) = (block.statements.get(at.1).map(|it| &it.kind), &block.terminator.kind);
        let mut accesses = Vec::new();
        let mut note = |access, place: &Place| {
            let is_copied = access == Access::Move && !subject.layout(subject.type_of(place)).is_moved;
            accesses.push((if is_copied { Access::Copy } else { access }, place.clone()));
        };
        match statement {
            Some(statement) => statement.accesses(note),
            None => {
                terminator.accesses(&mut note);
                terminator.destination().inspect(|place| note(Access::Write, place));
            }
        }
        let destination = accesses.last().filter(|(access, _)| *access == Access::Write).map(|(_, place)| place);
        let is_cast = matches!(statement, Some(StatementKind::Assign(_, Rvalue::Cast(..))));
        let sources = accesses.iter().filter(|(access, place)| match access {
            Access::Borrow { .. } => true,
            Access::Copy | Access::Move | Access::Inspect => {
                (*access != Access::Inspect || is_cast || statement.is_none()) && self.may_hold(place)
            }
            _ => false,
        });
        let mut flowing: Vec<_> =
            sources.filter_map(|(_, place)| place.base_local()).flat_map(|local| held_by(holdings, local)).collect();
        let is_lasting = |local| live.contains(&local) && destination.and_then(Place::as_local) != Some(local);
        let lasting: Vec<_> = holdings.iter().filter(|it| is_lasting(it.0)).map(|it| it.1).collect();
        for (access, place) in &accesses {
            let is_argument = statement.is_none() && *access != Access::Write && terminator.destination().is_some();
            let active = lasting.iter().chain(flowing.iter().filter(|_| is_argument));
            if let Some(loan) = active.map(|it| &self.loans[it]).find(|loan| conflicts(*access, place, loan)) {
                let (name, how) = (subject.name(place), if loan.is_mutable { "borrowed mutably" } else { "borrowed" });
                self.findings.push((
                    at,
                    match access {
                        Access::Drop | Access::Vacate => {
                            fault!(DroppedWhileBorrowed, "{name} ends here, while it is {how}")
                        }
                        _ => fault!(ConflictingBorrow, "{name} is {how}, and that borrow is still in use"),
                    },
                ));
            }
            match access {
                &Access::Borrow { is_mutable } => flowing.extend(self.lend(at, place, is_mutable)),
                Access::Vacate => holdings.retain(|it| Some(it.0) != place.as_local()),
                _ => {}
            }
        }
        let frame_loan = flowing
            .iter()
            .map(|it| &self.loans[it])
            .find(|loan| loan.pointer.is_none() && loan.place.base_local().is_some());
        let lent = frame_loan.map(|loan| subject.name(&loan.place));
        let escapes = match (statement, terminator) {
            (None, TerminatorKind::Return) => {
                self.findings.extend(
                    lent.map(|name| (at, fault!(ReturnsLocalReference, "the result borrows {name}, which ends here"))),
                );
                return;
            }
            (None, TerminatorKind::Throw { .. })
            | (Some(StatementKind::Assign(_, Rvalue::Collected(_) | Rvalue::Alloc(_) | Rvalue::ToObject(..))), _) => {
                true
            }
            _ => {
                // A callee may store one argument behind another.
                let passed = accesses.iter().filter(|(access, _)| statement.is_none() && *access != Access::Write);
                let is_open =
                    |place: &&Place| matches!(subject.type_of(place).as_pointer(), Some((PointerKind::BorrowMut, _)));
                for place in passed.map(|(_, place)| place).filter(is_open) {
                    self.store(&place.clone().deref(), &flowing, holdings);
                }
                destination.is_some_and(|place| self.store(place, &flowing, holdings))
            }
        };
        let lent = lent.filter(|_| escapes);
        self.findings
            .extend(lent.map(|name| (at, fault!(EscapingReference, "a borrow of {name} would outlive this function"))));
    }

    fn may_hold(&self, place: &Place) -> bool {
        let ty = self.subject.type_of(place);
        self.subject.layout(ty).has_borrows
            || matches!(ty.as_pointer(), Some((PointerKind::Box, target)) if self.subject.layout(target).has_borrows)
    }

    /// What lies behind a shared borrow or a raw pointer needs no loan of its own.
    fn lend(&mut self, at: Point, place: &Place, is_mutable: bool) -> Option<Point> {
        let steps = self.subject.steps(place);
        let pointer = steps.iter().rposition(|step| !step.stays_owned());
        let is_free = steps
            .iter()
            .any(|step| matches!(step, Step::Through(kind, _) if *kind == PointerKind::Borrow || kind.is_raw()));
        (!is_free).then(|| {
            self.loans.insert(at, Loan { place: place.clone(), is_mutable, pointer });
            at
        })
    }

    /// Says whether the loans may now lie outside the frame.
    fn store(&self, place: &Place, flowing: &[Point], holdings: &mut Holdings) -> bool {
        let is_redirected = |loan: &Loan| {
            loan.pointer.is_some_and(|length| place.projections.len() <= length) && overlap(place, &loan.place)
        };
        holdings.retain(|(local, loan)| Some(*local) != place.as_local() && !is_redirected(&self.loans[loan]));
        if !self.may_hold(place) {
            return false;
        }
        let Some(base) = place.base_local() else { return true };
        let (steps, mut holders) = (self.subject.steps(place), vec![base]);
        let is_owned = steps.iter().all(|step| step.stays_owned());
        let is_borrowed =
            steps.iter().all(|step| step.stays_owned() || matches!(step, Step::Through(PointerKind::BorrowMut, _)));
        if !is_owned {
            let targets = held_by(holdings, base).map(|it| &self.loans[&it]).filter(|loan| loan.pointer.is_none());
            holders.extend(targets.filter_map(|loan| loan.place.base_local()));
        }
        holdings.extend(holders.iter().flat_map(|&local| flowing.iter().map(move |&loan| (local, loan))));
        !is_owned && (!is_borrowed || holders.len() == 1 || base.0 <= self.subject.function.argument_count)
    }
}

fn conflicts(access: Access, place: &Place, loan: &Loan) -> bool {
    let spares_target = loan.pointer.is_some_and(|length| place.projections.len() <= length);
    overlap(place, &loan.place)
        && match access {
            Access::Write | Access::Drop | Access::Vacate => !spares_target,
            Access::Inspect | Access::Copy => loan.is_mutable && !spares_target,
            Access::Borrow { is_mutable: false } => loan.is_mutable,
            Access::RawAddress => false,
            Access::Move | Access::Free | Access::Borrow { is_mutable: true } => true,
        }
}
