//! What may point to what, as one function sees it. The pointers in a piece of memory are told apart only by their type.

use indexmap::{IndexMap, IndexSet};
use larva_ir::{LocalId, Position, Type};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

/// Past this many steps from an argument, a path keeps only its start and its last step.
const MAX_PATH: usize = 3;

pub(super) type Set<T> = IndexSet<T, FxBuildHasher>;
pub(super) type Nodes = Set<Node>;

/// The open regions of a function, outermost first. With none, memory comes from the caller's.
pub(super) type Regions = Vec<u32>;

/// Some pieces of memory.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// Globals, boxes, raw memory, the objects of other domains, and all that they reach.
    Lasting,
    Local(LocalId),
    /// What one statement allocates, itself or by a call.
    Made {
        regions: Regions,
        site: usize,
    },
    /// What an argument reaches by pointers of these types. With `has_gap`, any others may come before the last.
    Given {
        argument: usize,
        path: SmallVec<[Type; MAX_PATH]>,
        has_gap: bool,
    },
}

impl Node {
    pub const FRESH: Self = Self::Made { regions: Regions::new(), site: 0 };

    pub fn regions(&self) -> &[u32] {
        if let Self::Made { regions, .. } = self { regions } else { &[] }
    }

    /// What it held before the function ran.
    fn initial(&self, key: Type, skips: bool) -> Option<Self> {
        match self {
            Self::Lasting => Some(Self::Lasting),
            Self::Given { argument, path, has_gap } => {
                let is_cut = *has_gap || path.len() == MAX_PATH;
                let path = path[..path.len() - usize::from(is_cut)].iter().copied().chain([key]).collect();
                Some(Self::Given { argument: *argument, path, has_gap: is_cut || skips })
            }
            Self::Local(_) | Self::Made { .. } => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Graph {
    /// With the place of the first statement that may store each.
    contents: IndexMap<Node, IndexMap<(Type, Node), Position, FxBuildHasher>, FxBuildHasher>,
    pub edge_count: usize,
}

impl Graph {
    pub fn add(&mut self, holder: &Node, key: Type, target: &Node, position: Position) {
        let edges = self.contents.entry(holder.clone()).or_default();
        let count = edges.len();
        edges.entry((key, target.clone())).or_insert(position);
        self.edge_count += edges.len() - count;
    }

    pub fn edges(&self, holder: &Node) -> impl Iterator<Item = (&(Type, Node), &Position)> + use<'_> {
        self.contents.get(holder).into_iter().flatten()
    }

    pub fn load(&self, holders: &Nodes, key: Type) -> Nodes {
        self.gather(holders, key, false)
    }

    /// The same after any number of steps.
    pub fn load_deeply(&self, holders: &Nodes, key: Type) -> Nodes {
        self.gather(&self.reach(holders.clone()), key, true)
    }

    fn gather(&self, holders: &Nodes, key: Type, skips: bool) -> Nodes {
        let stored = holders.iter().filter(|&it| *it != Node::Lasting).flat_map(|holder| self.edges(holder));
        let stored = stored.filter(|((it, _), _)| *it == key).map(|((_, target), _)| target.clone());
        stored.chain(holders.iter().filter_map(|holder| holder.initial(key, skips))).collect()
    }

    fn reach(&self, mut nodes: Nodes) -> Nodes {
        let mut next = 0;
        while let Some(node) = nodes.get_index(next) {
            if *node != Node::Lasting {
                nodes.extend(self.edges(node).map(|((_, target), _)| target.clone()));
            }
            next += 1;
        }
        nodes
    }

    /// What a caller can see. All that the function makes for it becomes [`Node::FRESH`].
    pub fn summarize(&self, results: &[(Type, Node)], thrown: &Nodes) -> Summary {
        let outward = |node: &Node| match node {
            Node::Made { .. } => Some(Node::FRESH),
            Node::Local(_) => None,
            _ => Some(node.clone()),
        };
        let older = self.contents.keys().filter(|node| matches!(node, Node::Lasting | Node::Given { .. }));
        let lasting = self.edges(&Node::Lasting).map(|((_, target), _)| target);
        let seen =
            self.reach(older.chain(lasting).chain(results.iter().map(|it| &it.1)).chain(thrown).cloned().collect());
        let edges = seen.iter().flat_map(|holder| self.edges(holder).map(move |(edge, _)| (holder, edge)));
        Summary {
            stores: edges
                .filter_map(|(holder, (key, target))| Some((outward(holder)?, *key, outward(target)?)))
                .collect(),
            results: results.iter().filter_map(|(key, node)| Some((*key, outward(node)?))).collect(),
            thrown: thrown.iter().filter_map(outward).collect(),
        }
    }
}

#[derive(Default)]
pub(super) struct Summary {
    /// A holder, and the type and target of a pointer.
    pub stores: Set<(Node, Type, Node)>,
    pub results: Set<(Type, Node)>,
    pub thrown: Nodes,
}

impl Summary {
    /// Says whether anything was new.
    pub fn absorb(&mut self, other: Self) -> bool {
        let size = |it: &Self| it.stores.len() + it.results.len() + it.thrown.len();
        let before = size(self);
        self.stores.extend(other.stores);
        self.results.extend(other.results);
        self.thrown.extend(other.thrown);
        size(self) > before
    }
}
