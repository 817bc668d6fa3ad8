//! The order in which modules are initialised, whether they are joined as IR or as objects.

use std::collections::btree_set::{BTreeSet, Iter};

#[derive(Debug, PartialEq)]
pub struct Turn {
    pub position: usize,
    /// Something other than the module's own entry may use it.
    pub needs_spares: bool,
}

/// Each module comes after those that it imports from, as far as cycles allow, and otherwise in the order given. The
/// `starter`, whose own entry starts the program, comes as late as it can.
pub fn turns(imports: &[BTreeSet<usize>], starter: Option<usize>) -> Vec<Turn> {
    let others = || (0..imports.len()).filter(|&position| Some(position) != starter);
    let is_starter_imported = starter.is_some_and(|starter| others().any(|other| imports[other].contains(&starter)));
    let (mut is_seen, mut turns) = (vec![false; imports.len()], Vec::new());
    let mut path: Vec<(usize, Iter<'_, usize>)> = Vec::new();
    let mut roots = others().chain(starter);
    loop {
        let next = match path.last_mut() {
            Some((_, pending)) => pending.next().copied(),
            None => roots.next(),
        };
        match next {
            Some(next) if std::mem::replace(&mut is_seen[next], true) => {}
            Some(next) => path.push((next, imports[next].iter())),
            None => match path.pop() {
                Some((position, _)) => {
                    turns.push(Turn { position, needs_spares: Some(position) != starter || is_starter_imported });
                }
                None => return turns,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(imports: &[&[usize]], starter: usize) -> Vec<(usize, bool)> {
        let imports: Vec<_> = imports.iter().map(|it| it.iter().copied().collect()).collect();
        turns(&imports, Some(starter)).iter().map(|turn| (turn.position, turn.needs_spares)).collect()
    }

    #[test]
    fn a_program_waits_for_a_cycle_that_it_uses_and_for_strangers() {
        assert_eq!(order(&[&[1], &[2], &[1], &[]], 0), [(2, true), (1, true), (3, true), (0, false)]);
    }

    #[test]
    fn a_program_that_is_imported_is_a_library_too() {
        assert_eq!(order(&[&[1], &[]], 1), [(1, true), (0, true)]);
    }
}
