//! Follows the pointers of one function until nothing changes.

use larva_ir::{
    Attribute, BlockId, Catch, Elements, Function, Intrinsic, Liveness, LocalId, Mode, OpenRegions, Operand, Place,
    PlaceBase, Position, Projection, Rvalue, StatementKind, TerminatorKind, Type,
};
use rustc_hash::FxHashMap;

use super::Program;
use super::graph::{Graph, Node, Nodes, Set, Summary};
use crate::Error;
use crate::instances::InstanceId;

/// The pointers in a value, each with its type.
type Pointers = Vec<(Type, Node)>;
type Checked<T = ()> = Result<T, Error>;

struct Analysis<'a> {
    program: &'a Program<'a>,
    body: &'a Function,
    graph: Graph,
    thrown: Nodes,
    /// The locals that a region's exit carries out of it, and one past the last for what was caught.
    carried: Set<LocalId>,
    /// Of the statement at hand.
    open: Vec<u32>,
    site: usize,
    position: Position,
}

pub(super) fn analyse(program: &Program<'_>, id: InstanceId) -> Checked<Summary> {
    let body = &program.instances.table[id].body;
    let regions =
        if body.has_regions() { OpenRegions::new(body).expect("it is verified") } else { OpenRegions::default() };
    let statements = body.blocks.values().flat_map(|block| &block.statements);
    let carried =
        statements.filter_map(|it| if let StatementKind::RegionExit(_, carried) = it.kind { carried } else { None });
    let carried = carried.chain([body.locals.next_id()]).collect();
    let (graph, thrown, open, site, position) = Default::default();
    let mut analysis = Analysis { program, body, graph, thrown, carried, open, site, position };
    for (argument, local) in body.arguments().enumerate() {
        for key in analysis.keys(body.locals[local].ty) {
            let given = Node::Given { argument, path: [key].into_iter().collect(), has_gap: false };
            analysis.graph.add(&Node::Local(local), key, &given, position);
        }
    }
    let mut edge_count = usize::MAX;
    while std::mem::replace(&mut edge_count, analysis.graph.edge_count) != analysis.graph.edge_count {
        analysis.site = 0;
        body.blocks.ids().try_for_each(|block| analysis.block(block, &regions))?;
    }
    if body.has_regions() {
        analysis.check_exits(&regions)?;
    }
    analysis.open.clear();
    let results = analysis.read(&LocalId::RESULT.into());
    Ok(analysis.graph.summarize(&results, &analysis.thrown))
}

fn only(node: Node) -> Nodes {
    [node].into_iter().collect()
}

fn targets(pointers: &Pointers) -> Nodes {
    pointers.iter().map(|(_, node)| node.clone()).collect()
}

impl Analysis<'_> {
    fn escape(&self, position: Position, what: &str) -> Error {
        Error::at(self.body, position, format!("{what} [RegionEscape]"))
    }

    /// The types of the pointers in a value, apart from raw ones.
    fn keys(&self, ty: Type) -> Set<Type> {
        let (types, mut keys, mut pending) = (self.program.types, Set::default(), vec![ty]);
        while let Some(ty) = pending.pop() {
            let layout = types.layouts.of(ty).ok().filter(|it| it.has_handles || it.has_borrows || it.has_boxes);
            match (layout.map(|layout| layout.elements), ty.as_pointer()) {
                (None, _) => {}
                (_, Some(_)) => drop(keys.insert(ty.as_optional().unwrap_or(ty))),
                (Some(Some(Elements::Inline { ty, .. })), _) => pending.push(ty),
                _ => pending.extend(types.members(ty)),
            }
        }
        keys
    }

    fn type_at(&self, place: &Place) -> Type {
        self.program.types.module.place_type(self.body, place).expect("it is verified")
    }

    fn as_type(&self, nodes: &Nodes, ty: Type) -> Pointers {
        self.keys(ty).into_iter().flat_map(|key| nodes.iter().map(move |node| (key, node.clone()))).collect()
    }

    /// The memory that a place may lie in.
    fn locate(&mut self, place: &Place) -> Nodes {
        let module = self.program.types.module;
        let mut nodes = only(if let PlaceBase::Local(local) = place.base { Node::Local(local) } else { Node::Lasting });
        let mut ty = module.base_type(self.body, &place.base).expect("it is verified");
        for &projection in &place.projections {
            if projection == Projection::Deref {
                nodes = if self.keys(ty).is_empty() { only(Node::Lasting) } else { targets(&self.load(&nodes, ty)) };
            }
            ty = module.projected_type(ty, projection).expect("it is verified");
        }
        nodes
    }

    /// An object whose region has ended is in no live local, unless it was carried out.
    fn load(&mut self, holders: &Nodes, ty: Type) -> Pointers {
        let is_carried = holders.iter().any(|it| matches!(it, Node::Local(local) if self.carried.contains(local)));
        let mut pointers = Vec::new();
        for key in self.keys(ty) {
            let mut found = self.graph.load(holders, key);
            found.retain(|node| is_carried || self.open.starts_with(node.regions()));
            pointers.extend(self.lifted(found, self.open.len()).into_iter().map(|node| (key, node)));
        }
        pointers
    }

    /// The copies that these objects have once only so many of the open regions are left.
    fn lifted(&mut self, nodes: Nodes, depth: usize) -> Nodes {
        let lift = |node: &Node| match node {
            Node::Made { regions, site } => {
                let shared = regions.iter().zip(&self.open[..depth]).take_while(|(a, b)| a == b);
                Node::Made { regions: shared.map(|(&region, _)| region).collect(), site: *site }
            }
            _ => node.clone(),
        };
        let (mut moved, mut next): (Nodes, _) =
            (nodes.iter().filter(|&node| lift(node) != *node).cloned().collect(), 0);
        while let Some(node) = moved.get_index(next).cloned() {
            for (key, target) in Vec::from_iter(self.graph.edges(&node).map(|(edge, _)| edge.clone())) {
                self.graph.add(&lift(&node), key, &lift(&target), self.position);
                moved.extend((lift(&target) != target).then_some(target));
            }
            next += 1;
        }
        nodes.iter().map(lift).collect()
    }

    fn read(&mut self, place: &Place) -> Pointers {
        let ty = self.type_at(place);
        if self.keys(ty).is_empty() {
            return Vec::new();
        }
        let holders = self.locate(place);
        self.load(&holders, ty)
    }

    fn operand(&mut self, operand: &Operand) -> Pointers {
        operand.place().map(|place| self.read(place)).unwrap_or_default()
    }

    fn store(&mut self, holders: &Nodes, pointers: &[(Type, Node)]) -> Checked {
        for (holder, (key, target)) in holders.iter().flat_map(|holder| pointers.iter().map(move |it| (holder, it))) {
            if !matches!(holder, Node::Local(_)) {
                if !holder.regions().starts_with(target.regions()) {
                    return Err(self.escape(
                        self.position,
                        "an object of a region may be stored here in memory that outlives the region",
                    ));
                } else if let Node::Local(_) = target {
                    // A borrow of a local is no longer followed from here on.
                    let contents = self
                        .graph
                        .edges(target)
                        .map(|(edge, _)| edge.clone())
                        .filter(|it| !matches!(it.1, Node::Local(_)));
                    self.store(&only(Node::Lasting), &Vec::from_iter(contents))?;
                }
            }
            self.graph.add(holder, *key, target, self.position);
        }
        Ok(())
    }

    fn write(&mut self, place: &Place, pointers: &Pointers) -> Checked {
        if pointers.is_empty() {
            return Ok(());
        }
        let holders = self.locate(place);
        self.store(&holders, pointers)
    }

    fn made(&self) -> Node {
        Node::Made { regions: self.open.clone(), site: self.site }
    }

    fn block(&mut self, id: BlockId, regions: &OpenRegions) -> Checked {
        let block = &self.body.blocks[id];
        self.open = regions.at_start(id);
        for statement in &block.statements {
            (self.site, self.position) = (self.site + 1, statement.position);
            OpenRegions::step(&mut self.open, &statement.kind);
            match &statement.kind {
                StatementKind::Assign(place, rvalue) => {
                    let pointers = self.rvalue(rvalue, self.type_at(place))?;
                    self.write(place, &pointers)?;
                }
                StatementKind::Finalize(place, finalizer) => {
                    let (object, targets) =
                        (targets(&self.read(place)), self.program.targets(self.body, finalizer, &[]));
                    self.finalize(&targets.unwrap_or_default(), &object)?;
                }
                StatementKind::RegionEnter(_) => self.finalize(&self.program.stray_finalizers, &only(Node::Lasting))?,
                _ => {}
            }
        }
        (self.site, self.position) = (self.site + 1, block.terminator.position);
        self.terminator(&block.terminator.kind)
    }

    fn finalize(&mut self, finalizers: &[InstanceId], object: &Nodes) -> Checked {
        finalizers.iter().try_for_each(|&id| {
            let argument = self.as_type(object, self.program.instances.table[id].body.locals[LocalId(1)].ty);
            self.apply(id, &[argument]).map(drop)
        })
    }

    fn rvalue(&mut self, rvalue: &Rvalue, ty: Type) -> Checked<Pointers> {
        let types = self.program.types;
        let is_boxed = |operand| types.boxed(types.operand(self.body, operand)).is_some();
        let own = if types.module.mode_of(self.body) == Mode::Arena { self.made() } else { Node::Lasting };
        let nodes = match rvalue {
            Rvalue::Use(operand) | Rvalue::Wrap(operand) | Rvalue::Unwrap(operand) => return Ok(self.operand(operand)),
            Rvalue::Borrow { place, .. } => self.locate(place),
            Rvalue::NewObject(..) | Rvalue::NewArray(..) => only(own),
            Rvalue::Collected(value) => self.allocate(own, value)?,
            Rvalue::ToObject(value, _) if is_boxed(value) => self.allocate(own, value)?,
            Rvalue::Alloc(value) | Rvalue::Boxed(value) => self.allocate(Node::Lasting, value)?,
            Rvalue::BoxedSequence(..) => only(Node::Lasting),
            Rvalue::FromObject(object, _) if types.boxed(ty).is_some() => {
                let holders = targets(&self.operand(object));
                return Ok(self.load(&holders, ty));
            }
            Rvalue::Cast(operand, _) if self.keys(types.operand(self.body, operand)).is_empty() => only(Node::Lasting),
            Rvalue::Cast(operand, _)
            | Rvalue::HandleCast(operand, _)
            | Rvalue::ToObject(operand, _)
            | Rvalue::FromObject(operand, _) => targets(&self.operand(operand)),
            Rvalue::Intrinsic(Intrinsic::ArrayCopy, operands) => {
                let [source, target] = [0, 2].map(|index| targets(&self.operand(&operands[index])));
                let elements = self.load(&source, types.elements_behind(self.body, &operands[0]));
                self.store(&target, &elements).map(|()| Nodes::default())?
            }
            Rvalue::Intrinsic(Intrinsic::ThreadStart, operands) => self.allocate(Node::Lasting, &operands[1])?,
            _ => Nodes::default(),
        };
        Ok(self.as_type(&nodes, ty))
    }

    fn allocate(&mut self, node: Node, value: &Operand) -> Checked<Nodes> {
        let (nodes, contents) = (only(node), self.operand(value));
        self.store(&nodes, &contents).map(|()| nodes)
    }

    fn terminator(&mut self, terminator: &TerminatorKind) -> Checked {
        let (types, caught) = (self.program.types, Node::Local(self.body.locals.next_id()));
        let mut thrown = Nodes::default();
        match terminator {
            TerminatorKind::Call(call) => {
                let arguments: Vec<_> = call.arguments.iter().map(|argument| self.operand(argument)).collect();
                for id in self.program.targets(self.body, &call.callee, &call.arguments).unwrap_or_default() {
                    let callee = &self.program.instances.table[id].body;
                    let is_foreign = types.module.mode_of(callee) != Mode::Arena
                        && !callee.attribute_texts(Attribute::MODE).any(|it| &**it == Attribute::ANY_MODE);
                    if is_foreign && arguments.iter().flatten().any(|(_, node)| !node.regions().is_empty()) {
                        return Err(
                            self.escape(self.position, "an object of a region may be passed here to another domain")
                        );
                    }
                    // A dispatched method takes its receiver as another type.
                    let mut arguments = arguments.clone();
                    if let (larva_ir::Callee::Method(_), Some(receiver)) = (&call.callee, callee.parameters().next()) {
                        arguments[0] = self.as_type(&targets(&arguments[0]), receiver);
                    }
                    let (results, exceptions) = self.apply(id, &arguments)?;
                    self.write(&call.destination, &results)?;
                    thrown.extend(exceptions);
                }
            }
            TerminatorKind::Throw { exception, is_rethrow, catches } => {
                thrown = targets(&self.operand(exception));
                let leaves = catches
                    .first()
                    .is_none_or(|catch| self.caught_local(catch).is_some_and(|it| self.carried.contains(&it)));
                if leaves && !is_rethrow && thrown.iter().any(|node| !node.regions().is_empty()) {
                    return Err(self.escape(self.position, "an object of a region may be thrown out of it here"));
                }
            }
            TerminatorKind::Resume { .. } => {
                let found = self.graph.load(&only(caught.clone()), Type::UNIT);
                thrown = self.lifted(found, self.open.len());
            }
            _ => return Ok(()),
        }
        for catch in terminator.catches() {
            thrown.iter().for_each(|node| self.graph.add(&caught, Type::UNIT, node, self.position));
            if let Some(local) = self.caught_local(catch) {
                self.write(&local.into(), &self.as_type(&thrown, self.body.locals[local].ty))?;
            }
        }
        if terminator.catches().iter().all(|catch| catch.ty.is_some()) {
            let leaving = self.lifted(thrown, 0);
            self.thrown.extend(leaving);
        }
        Ok(())
    }

    fn caught_local(&self, catch: &Catch) -> Option<LocalId> {
        match &self.body.blocks[catch.handler].statements.first()?.kind {
            StatementKind::Assign(place, Rvalue::Caught) => place.as_local(),
            _ => None,
        }
    }

    /// Does what a callee does, and gives its result and its exceptions.
    fn apply(&mut self, callee: InstanceId, arguments: &[Pointers]) -> Checked<(Pointers, Nodes)> {
        let Some(summary) = self.program.summaries.get(&callee) else { return Ok(Default::default()) };
        let mut meanings = FxHashMap::default();
        let holders = summary.stores.iter().flat_map(|(holder, _, target)| [holder, target]);
        for node in holders.chain(summary.results.iter().map(|it| &it.1)).chain(&summary.thrown) {
            meanings.entry(node).or_insert_with(|| self.meaning(node, arguments));
        }
        let keyed = |key: Type, node: &Node| Vec::from_iter(meanings[node].iter().map(|it| (key, it.clone())));
        summary
            .stores
            .iter()
            .try_for_each(|(holder, key, target)| self.store(&meanings[holder], &keyed(*key, target)))?;
        let results = summary.results.iter().flat_map(|(key, node)| keyed(*key, node)).collect();
        Ok((results, summary.thrown.iter().flat_map(|node| meanings[node].clone()).collect()))
    }

    /// What a node of a callee's summary is here.
    fn meaning(&self, node: &Node, arguments: &[Pointers]) -> Nodes {
        let Node::Given { argument, path, has_gap } = node else {
            return only(if *node == Node::FRESH { self.made() } else { Node::Lasting });
        };
        let mut nodes: Nodes = arguments
            .get(*argument)
            .into_iter()
            .flatten()
            .filter(|it| it.0 == path[0])
            .map(|it| it.1.clone())
            .collect();
        for (step, &key) in path.iter().enumerate().skip(1) {
            nodes = if *has_gap && step + 1 == path.len() {
                self.graph.load_deeply(&nodes, key)
            } else {
                self.graph.load(&nodes, key)
            };
            nodes.retain(|node| self.open.starts_with(node.regions()));
        }
        nodes
    }

    /// No local that is live after a region's exit may reach into the region.
    fn check_exits(&self, regions: &OpenRegions) -> Checked {
        let liveness = Liveness::new(self.body, |local| self.graph.edges(&Node::Local(local)).next().is_some());
        for (id, block) in self.body.blocks.iter() {
            let (mut open, mut exits) = (regions.at_start(id), FxHashMap::default());
            for (index, statement) in block.statements.iter().enumerate() {
                if let StatementKind::RegionExit(_, carried) = statement.kind {
                    exits.insert(index, (open.clone(), carried));
                }
                OpenRegions::step(&mut open, &statement.kind);
            }
            let mut escape = None;
            liveness.walk_back(self.body, id, |index, live| {
                let Some((ended, carried)) = exits.get(&index) else { return };
                let (mut locals, mut next): (Nodes, _) =
                    (live.iter().filter(|&&it| Some(it) != *carried).map(|&it| Node::Local(it)).collect(), 0);
                while let Some(local) = locals.get_index(next) {
                    for ((_, target), &position) in self.graph.edges(local) {
                        escape = escape.or((target.regions() == &ended[..]).then_some(position));
                        locals.extend(matches!(target, Node::Local(_)).then(|| target.clone()));
                    }
                    next += 1;
                }
            });
            if let Some(position) = escape {
                return Err(self
                    .escape(position, "an object of a region may be kept here, and used after the region has ended"));
            }
        }
        Ok(())
    }
}
