//! The order of static initialisation: a type follows those that its initialisation uses, directly or through calls.
//! Types that use each other form one group. Within a group, and among groups that are ready, declaration order decides.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Emitter;
use super::reach::Node;
use crate::model::TypeId;

impl Emitter<'_, '_, '_> {
    /// The types whose statics are reached and take code, in order.
    pub(super) fn initialized_types(&self) -> Vec<TypeId> {
        let model = self.model;
        let initializer = |(position, node): (usize, &Node)| {
            let Node::Statics(id) = *node else { return None };
            let def = &model.types[id];
            Some(((!model.is_library(def.span.file), def.span), position, id))
        };
        let mut declared: Vec<_> = self.reach.nodes.iter().enumerate().filter_map(initializer).collect();
        declared.sort();
        let ranked: Vec<_> = declared.iter().map(|&(_, node, _)| node).collect();
        order(self.reach.nodes.len(), &self.reach.uses, &ranked).into_iter().map(|rank| declared[rank].2).collect()
    }
}

/// Orders the nodes `ranked` of a graph of users and what they use, and gives their positions in `ranked`.
fn order(node_count: usize, uses: &[(usize, usize)], ranked: &[usize]) -> Vec<usize> {
    if ranked.len() < 2 {
        return (0..ranked.len()).collect();
    }
    let group = components(node_count, uses);
    let mut members = vec![Vec::new(); node_count];
    for (rank, &node) in ranked.iter().enumerate() {
        members[group[node]].push(rank);
    }
    let (mut users, mut unmet) = (vec![Vec::new(); node_count], vec![0; node_count]);
    for (user, used) in uses.iter().map(|&(user, used)| (group[user], group[used])).filter(|(user, used)| user != used)
    {
        users[used].push(user);
        unmet[user] += 1;
    }
    // A group without a ranked node has the key `None`, so it is passed as soon as it is ready.
    let keyed = |group: usize| Reverse((members[group].first().copied(), group));
    let mut ready: BinaryHeap<_> = (0..node_count).filter(|&group| unmet[group] == 0).map(keyed).collect();
    let mut order = Vec::new();
    while let Some(Reverse((_, group))) = ready.pop() {
        order.extend(&members[group]);
        for &user in &users[group] {
            unmet[user] -= 1;
            ready.extend((unmet[user] == 0).then(|| keyed(user)));
        }
    }
    order
}

/// For each node, one node that stands for its strongly connected component (Kosaraju's algorithm).
fn components(node_count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let (mut forward, mut backward) = (vec![Vec::new(); node_count], vec![Vec::new(); node_count]);
    for &(from, to) in edges {
        forward[from].push(to);
        backward[to].push(from);
    }
    let (mut finished, mut is_seen) = (Vec::new(), vec![false; node_count]);
    for start in 0..node_count {
        let mut path = if std::mem::replace(&mut is_seen[start], true) { Vec::new() } else { vec![start] };
        while let Some(&node) = path.last() {
            match forward[node].pop() {
                Some(next) => path.extend((!std::mem::replace(&mut is_seen[next], true)).then_some(next)),
                None => finished.extend(path.pop()),
            }
        }
    }
    let mut component = vec![None; node_count];
    for &root in finished.iter().rev() {
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if component[node].is_none() {
                component[node] = Some(root);
                pending.extend(&backward[node]);
            }
        }
    }
    component.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::order;

    #[test]
    fn the_first_declared_of_those_that_are_ready_goes_first() {
        // 0 uses 2 through the function 3.
        assert_eq!(order(4, &[(0, 3), (3, 2)], &[0, 1, 2]), [1, 2, 0]);
    }

    #[test]
    fn a_cycle_runs_in_declaration_order_before_its_users() {
        assert_eq!(order(4, &[(0, 2), (2, 1), (1, 2)], &[0, 1, 2, 3]), [1, 2, 0, 3]);
    }
}
