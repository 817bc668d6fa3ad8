//! Which initializers a program runs, and in what order, whether its modules are joined as IR or as objects.

use std::collections::{BTreeSet, HashMap, HashSet, btree_set};

use larva_lowering::interface::{Needs, module_of};

use crate::output;

/// A module of IR, or an object.
pub struct Part {
    /// The modules in it.
    pub holds: Vec<String>,
    /// The modules that it imports from.
    pub imports: BTreeSet<String>,
}

/// Positions of parts, each after those that it imports from as far as cycles allow, and otherwise in the order given.
/// The `starter`, which has the entry, comes as late as it can.
pub fn dependencies_first(parts: &[Part], starter: Option<usize>) -> Vec<usize> {
    let homes: HashMap<_, _> =
        parts.iter().zip(0..).flat_map(|(part, at)| part.holds.iter().map(move |module| (module, at))).collect();
    let imports = |part: &Part| part.imports.iter().filter_map(|module| homes.get(module).copied()).collect();
    let imports: Vec<BTreeSet<usize>> = parts.iter().map(imports).collect();
    let mut roots = (0..parts.len()).filter(|&position| Some(position) != starter).chain(starter);
    let (mut is_seen, mut order) = (vec![false; parts.len()], Vec::new());
    let mut path: Vec<(usize, btree_set::Iter<'_, usize>)> = Vec::new();
    loop {
        match path.last_mut().map_or_else(|| roots.next(), |(_, pending)| pending.next().copied()) {
            Some(next) if std::mem::replace(&mut is_seen[next], true) => {}
            Some(next) => path.push((next, imports[next].iter())),
            None => match path.pop() {
                Some((position, _)) => order.push(position),
                None => return order,
            },
        }
    }
}

/// Of `all` the initializers, those that the function called `entry` needs. It is `None` if the program is not the one
/// that the entry's front end saw, and then all must run. `functions` are those that the program defines.
pub fn narrow<'a>(
    all: &[&'a str],
    (entry, needs): (&str, &'a Needs),
    parts: &[Part],
    functions: &HashSet<&str>,
) -> Option<Vec<&'a str>> {
    let covered: HashSet<_> = needs.assumed.iter().map(String::as_str).chain([entry]).filter_map(module_of).collect();
    let is_covered = |module: &String| covered.contains(module.as_str());
    let is_unforeseen =
        |part: &Part| !part.holds.iter().all(is_covered) && part.holds.iter().chain(&part.imports).any(is_covered);
    let known: HashSet<_> = all.iter().copied().collect();
    let is_as_seen = needs.assumed.iter().all(|name| functions.contains(name.as_str()))
        && needs.initializers.iter().all(|name| known.contains(name.as_str()))
        && !parts.iter().any(is_unforeseen);
    let others = all.iter().copied().filter(|name| module_of(name).is_none_or(|module| !covered.contains(module)));
    is_as_seen.then(|| others.chain(needs.initializers.iter().map(String::as_str)).collect())
}

/// Warns of each module in `parts` that lacks a function that `user` assumes.
pub fn warn_of_changes<'a>(
    user: impl std::fmt::Display,
    assumed: impl Iterator<Item = &'a str>,
    parts: &[Part],
    functions: &HashSet<&str>,
) {
    let changed: BTreeSet<_> = assumed.filter(|name| !functions.contains(name)).filter_map(module_of).collect();
    for module in changed.into_iter().filter(|&module| parts.iter().flat_map(|it| &it.holds).any(|it| it == module)) {
        output::print_to_stderr(&format!(
            "larva: warning: {user} was compiled against other sources of `{module}`, and keeps their constants and \
             generic code: rebuild it\n"
        ));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(list: &[(&str, &str)]) -> Vec<Part> {
        let part = |&(holds, imports): &(&str, &str)| Part {
            holds: holds.split(' ').map(Into::into).collect(),
            imports: imports.split_terminator(' ').map(Into::into).collect(),
        };
        list.iter().map(part).collect()
    }

    #[test]
    fn a_program_waits_for_a_cycle_that_it_uses_and_for_strangers() {
        let parts = parts(&[("app", "a"), ("a", "b"), ("b", "a absent"), ("stranger", "")]);
        assert_eq!(dependencies_first(&parts, Some(0)), [2, 1, 3, 0]);
    }

    #[test]
    fn an_entry_has_its_way_only_in_the_program_that_it_knows() {
        let all = ["*::system", "lib::a", "lib::b", "other::c", "app::d"];
        let needs = Needs { assumed: vec!["lib::v1".into()], initializers: vec!["app::d".into(), "lib::b".into()] };
        let narrow = |list, stamp| narrow(&all, ("app::main", &needs), &parts(list), &HashSet::from([stamp]));
        let apart = [("lib", ""), ("other", ""), ("app", "lib")];
        assert_eq!(narrow(&apart, "lib::v1").unwrap(), ["*::system", "other::c", "app::d", "lib::b"]);
        assert_eq!(narrow(&apart, "lib::v2"), None);
        assert_eq!(narrow(&[("lib", ""), ("other", "lib"), ("app", "lib")], "lib::v1"), None);
        assert_eq!(narrow(&[("lib other", ""), ("app", "lib")], "lib::v1"), None);
    }
}
