//! Refuses a program that needs what its target lacks, at the call in the program's own code that leads there.

use larva_abi::target::Facility;
use larva_ir::{Callee, Position, Rvalue, StatementKind, TerminatorKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Code, Dispatch, Instance, InstanceId, Instances, Key};
use crate::shapes::Types;
use crate::{Error, debug};

/// What is asked for, by which instance and where.
struct Need {
    facility: Facility,
    call: String,
    caller: InstanceId,
    position: Position,
}

impl Instances {
    pub(crate) fn refuse_what_is_lacking(&self, types: &Types<'_>) -> Result<(), Error> {
        let lacks = types.target.lacks;
        if lacks.is_empty() {
            return Ok(());
        }
        let mut needs = self.table.iter().flat_map(|(id, instance)| needs_of(id, instance));
        let Some(mut need) = needs.find(|need| lacks.contains(&need.facility)) else { return Ok(()) };

        let (callers, mut seen) = (self.callers(types), FxHashSet::default());
        let is_library = |id: InstanceId| debug::is_hidden(&self.table[id].body) || self.table[id].code != Code::Body;
        let mut pending = std::collections::VecDeque::from_iter(is_library(need.caller).then_some(need.caller));
        while let Some(callee) = pending.pop_front() {
            let calls = callers.get(&callee).map_or(&[][..], Vec::as_slice);
            if let Some(&(caller, position)) = calls.iter().find(|&&(caller, _)| !is_library(caller)) {
                let name = users_name(&self.table[callee].body.name);
                need = Need {
                    call: if name.is_empty() { need.call } else { format!("`{name}`") },
                    caller,
                    position,
                    ..need
                };
                break;
            }
            pending.extend(calls.iter().map(|&(caller, _)| caller).filter(|&caller| seen.insert(caller)));
        }
        let why = format!("{} needs {}, which the target {} lacks", need.call, need.facility.name(), types.target.name);
        Err(Error::at(&self.table[need.caller].body, need.position, why))
    }

    fn callers(&self, types: &Types<'_>) -> FxHashMap<InstanceId, Vec<(InstanceId, Position)>> {
        let mut callers = FxHashMap::<_, Vec<_>>::default();
        for (id, Instance { body, .. }) in self.table.iter() {
            for terminator in body.blocks.values().map(|block| &block.terminator) {
                let TerminatorKind::Call(call) = &terminator.kind else { continue };
                let callees = match &call.callee {
                    Callee::Direct(function) => vec![self.of(Key::Function(function.clone()))],
                    Callee::Native(code) => vec![self.of(Key::call_out(types, body, code))],
                    Callee::Method(method) => {
                        let targets = self.dispatches.get(&Dispatch::of(types, body, *method, &call.arguments));
                        targets.into_iter().flatten().copied().collect()
                    }
                    _ => Vec::new(),
                };
                callees
                    .into_iter()
                    .for_each(|callee| callers.entry(callee).or_default().push((id, terminator.position)));
            }
        }
        callers
    }
}

/// Without the ending that a front end gives to a wrapper.
fn users_name(name: &str) -> &str {
    name.rsplit_once(".$").filter(|(_, ending)| !ending.contains('.')).map_or(name, |(name, _)| name)
}

fn needs_of(id: InstanceId, instance: &Instance) -> impl Iterator<Item = Need> {
    let with_c = |call, caller| Need { facility: Facility::C, call, caller, position: Position::default() };
    let crossing = match &instance.code {
        Code::CallOut(Some((_, symbol))) => Some(with_c(format!("the import `{symbol}`"), id)),
        Code::CallOut(None) => Some(with_c("a call of a C function's address".into(), id)),
        &Code::CallIn(target) => Some(with_c(format!("giving `{}` to C", users_name(&instance.body.name)), target)),
        Code::Body | Code::Imported => None,
    };
    let statements = instance.body.blocks.values().flat_map(|block| &block.statements);
    crossing.into_iter().chain(statements.filter_map(move |statement| {
        let StatementKind::Assign(_, Rvalue::Intrinsic(intrinsic, _)) = &statement.kind else { return None };
        let call = format!("`{}`", intrinsic.signature().name);
        Some(Need { facility: intrinsic.needs()?, call, caller: id, position: statement.position })
    }))
}
