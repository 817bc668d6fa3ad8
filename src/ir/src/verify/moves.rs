//! Checks that a place holds a value wherever it is used.
//!
//! A *path* is a local with fields and the contents of boxes. Each use looks backwards for what last happened to its path, so the
//! work is proportional to the sum of the live ranges.

use rustc_hash::FxHashSet;

use super::ownership::{Findings, Point, Step, Subject};
use super::{Fault, fault};
use crate::{Access, BlockId, LocalId, Place, PointerKind, Projection, StructKind, Table, TerminatorKind, TypeKind};

#[derive(Clone, Copy, PartialEq)]
enum Event {
    /// It needs all that the path owns.
    Use,
    /// It needs only the pointer at the path.
    Follow,
    /// It fills a path that may be filled only once.
    FillOnce,
    Fill,
    Move,
    Drop,
    Free,
    Vacate,
}

struct Happening {
    at: Point,
    event: Event,
    path: Vec<Projection>,
}

struct Checker<'a> {
    subject: &'a Subject<'a>,
    is_immutable: Option<&'a dyn Fn(LocalId) -> bool>,
    /// In the order of the blocks.
    histories: Table<LocalId, Vec<Happening>>,
    findings: Findings,
}

/// With `is_immutable` it checks all that the borrow checker does, and otherwise only what keeps boxes safe.
pub(super) fn check(subject: &Subject<'_>, is_immutable: Option<&dyn Fn(LocalId) -> bool>) -> Findings {
    let function = subject.function;
    let mut checker = Checker {
        subject,
        is_immutable,
        histories: function.locals.ids().map(|_| Vec::new()).collect(),
        findings: Vec::new(),
    };
    function.accesses(|at, access, place| checker.note(at, access, place));
    let predecessors = function.predecessors();
    for local in function.locals.ids() {
        let finding = checker.first_fault(local, &predecessors);
        checker.findings.extend(finding);
    }
    checker.findings
}

impl Checker<'_> {
    fn note(&mut self, at: Point, access: Access, place: &Place) {
        let (subject, is_strict) = (self.subject, self.is_immutable.is_some());
        let (steps, layout) = (subject.steps(place), subject.layout(subject.type_of(place)));
        let is_moved = if is_strict { layout.is_moved } else { layout.has_boxes };
        self.findings.extend(self.misuse(access, place, &steps, is_moved).map(|fault| (at, fault)));
        let Some(local) = place.base_local() else { return };
        for index in place.locals().filter(|&index| index != local) {
            self.histories[index].push(Happening { at, event: Event::Use, path: Vec::new() });
        }
        let length = steps.iter().take_while(|&&step| step.stays_owned() && step != Step::Index).count();
        let mut add = |event, length: usize| {
            self.histories[local].push(Happening { at, event, path: place.projections[..length].to_vec() })
        };
        if length < steps.len() {
            // Elements are not told apart, so the write to one counts for all.
            let fills_element = access == Access::Write && place.holder().is_some();
            return add(if fills_element { Event::Fill } else { Event::Use }, length);
        }
        let last_box = place.projections.iter().rposition(|&it| it == Projection::Deref);
        match access {
            Access::Vacate => add(Event::Vacate, 0),
            Access::Write | Access::Drop => {
                last_box.inspect(|&length| add(Event::Follow, length));
                let is_once = last_box.is_none() && layout.size > 0 && self.is_immutable.is_some_and(|it| it(local));
                match access {
                    Access::Write => add(if is_once { Event::FillOnce } else { Event::Fill }, length),
                    _ if is_strict || is_moved => add(Event::Drop, length),
                    _ => {}
                }
            }
            Access::RawAddress if last_box.is_none() => add(Event::Fill, length),
            _ => {
                add(Event::Use, length);
                match access {
                    Access::Move if is_moved => add(Event::Move, length),
                    Access::Free if is_strict => add(Event::Free, length),
                    _ => {}
                }
            }
        }
    }

    /// What is wrong with an access wherever it stands.
    fn misuse(&self, access: Access, place: &Place, steps: &[Step], is_moved: bool) -> Option<Fault> {
        let (subject, is_strict) = (self.subject, self.is_immutable.is_some());
        let ty = || subject.type_name(subject.type_of(place));
        let pointer = steps.iter().rfind(|step| !step.stays_owned());
        let is_value = |target| {
            let kind = crate::Type::as_struct(target).map(|(id, _)| &subject.module().structs[id].kind);
            kind.map_or(!matches!(target.kind(), TypeKind::Array(_)), |kind| *kind == StructKind::Value)
        };
        Some(match (access, pointer) {
            (Access::Copy, _) if is_moved => {
                fault!(CopyOfNonCopy, "a `{}` is not copied: use `move`, or borrow it", ty())
            }
            (Access::Move, Some(&Step::Through(kind, _)))
                if is_moved && (is_strict || matches!(kind, PointerKind::Borrow | PointerKind::Raw)) =>
            {
                fault!(
                    MoveOutOfReference,
                    "a `{}` cannot be moved out from behind a pointer that does not own it",
                    ty()
                )
            }
            _ if !is_strict => return None,
            (Access::Move, _) if is_moved && steps.contains(&Step::Index) => {
                fault!(MoveOutOfIndex, "a `{}` cannot be moved out of an array", ty())
            }
            (
                Access::Write | Access::Borrow { is_mutable: true },
                Some(&Step::Through(PointerKind::Handle, target)),
            ) if is_value(target) => {
                fault!(MutationThroughGc, "`{}` is no class, so a handle only reads it", subject.type_name(target))
            }
            (Access::Borrow { is_mutable: true }, None) if self.is_immutable?(place.base_local()?) => {
                fault!(BorrowMutOfImmutable, "{} is not declared `mut`", subject.name(place))
            }
            _ => return None,
        })
    }

    fn first_fault(&self, local: LocalId, predecessors: &Table<BlockId, Vec<BlockId>>) -> Option<(Point, Fault)> {
        let (history, is_strict) = (&self.histories[local], self.is_immutable.is_some());
        if !is_strict && !history.iter().any(|it| matches!(it.event, Event::Move | Event::Drop)) {
            return None;
        }
        let is_divided: FxHashSet<_> =
            history.iter().flat_map(|it| (0..it.path.len()).map(|length| &it.path[..length])).collect();
        let mut seen = FxHashSet::default();
        for (position, &Happening { at, event, ref path }) in history.iter().enumerate() {
            let mut leaves = match event {
                Event::Use | Event::Follow | Event::FillOnce => {
                    vec![Place { projections: path[..].into(), ..local.into() }]
                }
                _ => continue,
            };
            while let Some(leaf) = leaves.pop() {
                let ty = self.subject.type_of(&leaf);
                if event != Event::Follow && is_divided.contains(&leaf.projections[..]) {
                    match ty.as_pointer() {
                        Some(_) => leaves.push(leaf.deref()),
                        None => leaves.extend(
                            (0..)
                                .zip(self.subject.module().field_types(ty))
                                .map(|(index, _)| leaf.clone().field(index)),
                        ),
                    }
                    continue;
                }
                let is_wrong = |earlier| match earlier {
                    Event::Vacate => event != Event::FillOnce && is_strict && self.subject.layout(ty).size > 0,
                    Event::Fill | Event::FillOnce => event == Event::FillOnce,
                    _ => true,
                };
                let mut is_new = |block, has_returned| {
                    seen.insert((block, has_returned, event == Event::FillOnce, leaf.projections.clone()))
                };
                let Some(earlier) = self.search(&leaf, position, predecessors, &mut is_new, is_wrong) else { continue };
                let name = self.subject.name(&Place { projections: path[..].into(), ..local.into() });
                return Some((
                    at,
                    match earlier {
                        _ if event == Event::FillOnce => fault!(
                            AssignToImmutable,
                            "{name} is not declared `mut`, and may have been assigned already"
                        ),
                        Event::Move => fault!(UseOfMoved, "{name} may have been moved"),
                        Event::Drop => fault!(UseOfMoved, "{name} may have been dropped"),
                        Event::Free => fault!(UseAfterFree, "{name} may have been freed"),
                        _ => fault!(UseOfUninitialized, "{name} may not have been assigned"),
                    },
                ));
            }
        }
        None
    }

    /// A wrong one among the changes to `leaf` that can be the last before this position of its local's history.
    fn search(
        &self,
        leaf: &Place,
        position: usize,
        predecessors: &Table<BlockId, Vec<BlockId>>,
        is_new: &mut dyn FnMut(BlockId, bool) -> bool,
        is_wrong: impl Fn(Event) -> bool,
    ) -> Option<Event> {
        let (function, local) = (self.subject.function, leaf.base_local()?);
        let history = &self.histories[local];
        let mut pending = vec![(history[position].at.0, position, true)];
        while let Some((block, end, has_returned)) = pending.pop() {
            let is_change = |it: &&Happening| {
                let is_result = matches!(it.event, Event::Fill | Event::FillOnce)
                    && it.at.1 == function.blocks[block].statements.len();
                !matches!(it.event, Event::Use | Event::Follow)
                    && leaf.projections.starts_with(&it.path)
                    && (has_returned || !is_result)
            };
            let last = history[..end].iter().rev().take_while(|it| it.at.0 == block).find(is_change).map(|it| it.event);
            let on_entry = if (1..=function.argument_count).contains(&local.0) { Event::Fill } else { Event::Vacate };
            match last.or((block == BlockId::ENTRY).then_some(on_entry)) {
                Some(event) if is_wrong(event) => return Some(event),
                Some(_) => {}
                None => {
                    for &source in &predecessors[block] {
                        let has_returned = matches!(&function.blocks[source].terminator.kind, TerminatorKind::Call(call) if call.next == block);
                        if is_new(source, has_returned) {
                            pending.push((source, history.partition_point(|it| it.at.0 <= source), has_returned));
                        }
                    }
                }
            }
        }
        None
    }
}
