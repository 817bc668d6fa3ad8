//! The region check: refuses a program in which an object may be reached after its region has ended.
//!
//! It infers what each function stores where, callees first, so no signature needs a mark. Within a function it ignores the order
//! of statements, except for which regions are open and which locals are live.

mod body;
mod graph;

use indexmap::IndexSet;
use larva_ir::{Callee, Mode, StatementKind, TerminatorKind, Type};
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::graph::Summary;
use crate::Error;
use crate::instances::{Code, Dispatch, InstanceId, Instances, Key};
use crate::shapes::Types;

struct Program<'a> {
    types: &'a Types<'a>,
    instances: &'a Instances,
    summaries: FxHashMap<InstanceId, Summary>,
    /// The functions whose address is taken, by their type.
    addressed: FxHashMap<Type, Vec<InstanceId>>,
    called_by_c: Vec<InstanceId>,
    /// The finalizers of traced objects, which may run while any region is open.
    stray_finalizers: Vec<InstanceId>,
}

pub(crate) fn check(types: &Types<'_>, instances: &Instances) -> Result<(), Error> {
    let mut program = Program::new(types, instances);
    let owners = instances.table.iter().filter(|(_, instance)| instance.body.has_regions());
    let mut pending: IndexSet<_, FxBuildHasher> = owners.map(|(id, _)| id).collect();
    let mut callers = FxHashMap::<_, IndexSet<_, FxBuildHasher>>::default();
    let mut next = 0;
    while let Some(&id) = pending.get_index(next) {
        for callee in program.callees(id)? {
            pending.insert(callee);
            callers.entry(callee).or_default().insert(id);
        }
        next += 1;
    }
    while let Some(id) = pending.pop() {
        let summary = body::analyse(&program, id)?;
        if program.summaries.entry(id).or_default().absorb(summary) {
            pending.extend(callers.get(&id).into_iter().flatten());
        }
    }
    Ok(())
}

impl<'a> Program<'a> {
    fn new(types: &'a Types<'a>, instances: &'a Instances) -> Self {
        let (summaries, addressed, called_by_c, stray_finalizers) = Default::default();
        let mut program = Self { types, instances, summaries, addressed, called_by_c, stray_finalizers };
        for (id, instance) in instances.table.iter() {
            if let Code::CallIn(target) = instance.code {
                program.called_by_c.push(target);
            } else if instance.is_address_taken {
                let ty = Type::function(&Vec::from_iter(instance.body.parameters()), instance.body.result());
                program.addressed.entry(ty).or_default().push(id);
            }
        }
        for body in instances.table.values().map(|it| &it.body).filter(|body| types.module.mode_of(body) != Mode::Arena)
        {
            for statement in body.blocks.values().flat_map(|block| &block.statements) {
                if let StatementKind::Finalize(_, finalizer) = &statement.kind {
                    program.stray_finalizers.extend(program.targets(body, finalizer, &[]).unwrap_or_default());
                }
            }
        }
        program
    }

    /// The functions with a body that a call may run, unless another object may define one.
    fn targets(
        &self,
        body: &larva_ir::Function,
        callee: &Callee,
        arguments: &[larva_ir::Operand],
    ) -> Option<Vec<InstanceId>> {
        let (types, instances) = (self.types, self.instances);
        let named = match callee {
            Callee::Direct(function) => vec![instances.of(Key::Function(function.clone()))],
            Callee::Native(code) => vec![instances.of(Key::call_out(types, body, code))],
            Callee::Method(method) => {
                instances.dispatches.get(&Dispatch::of(types, body, *method, arguments))?.iter().copied().collect()
            }
            Callee::Indirect(_) if !instances.is_whole => return None,
            Callee::Indirect(code) => self.addressed.get(&types.operand(body, code)).cloned().unwrap_or_default(),
            Callee::Static(..) | Callee::Required(_) => unreachable!("these calls are resolved"),
        };
        let mut targets = Vec::new();
        for id in named {
            match instances.table[id].code {
                Code::Imported => return None,
                Code::CallOut(_) => targets.extend(&self.called_by_c),
                Code::Body | Code::CallIn(_) => targets.push(id),
            }
        }
        Some(targets)
    }

    fn callees(&self, id: InstanceId) -> Result<Vec<InstanceId>, Error> {
        let body = &self.instances.table[id].body;
        let mut callees = if body.has_regions() { self.stray_finalizers.clone() } else { Vec::new() };
        for block in body.blocks.values() {
            let finalizers = block.statements.iter().filter_map(|it| {
                if let StatementKind::Finalize(_, callee) = &it.kind {
                    Some((callee, &[][..], it.position))
                } else {
                    None
                }
            });
            let call = if let TerminatorKind::Call(call) = &block.terminator.kind {
                Some((&call.callee, &call.arguments[..], block.terminator.position))
            } else {
                None
            };
            for (callee, arguments, position) in finalizers.chain(call) {
                let why = "a function with a region reaches this call, whose target another object may define: build the program whole [RegionEscape]";
                callees.extend(
                    self.targets(body, callee, arguments).ok_or_else(|| Error::at(body, position, why.into()))?,
                );
            }
        }
        Ok(callees)
    }
}
