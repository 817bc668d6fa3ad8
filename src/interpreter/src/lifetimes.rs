//! When objects die: counts, regions, `delete` and finalizers.
//!
//! A count is the number of references in locals and in memory. One that is taken away is only noted, and counted down between
//! steps, so a value on its way to a place needs no count of its own.

use std::collections::VecDeque;

use larva_ir::{Callee, LocalId, Mode, Module, Place, Type};
use larva_runtime::Host;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytes::Value;
use crate::calls::Callable;
use crate::collector::{find_references, references_in};
use crate::endings::{Step, Stop};
use crate::frames::Exit;
use crate::machine::Machine;
use crate::memory::{Address, AllocationId, Region};

/// What ends an object that is not just traced.
#[derive(Clone, Copy, PartialEq)]
pub enum Life {
    Counted(u32),
    Boxed(u32),
    Manual { is_deleted: bool },
    InRegion,
}

pub enum Chore<'m> {
    Finalize(AllocationId, Callable<'m>),
    Free(AllocationId),
}

#[derive(Default)]
pub struct Lifetimes<'m> {
    pub domains: Vec<Mode>,
    /// Whether the program has boxes or counts.
    pub has_owners: bool,
    pub lives: FxHashMap<AllocationId, Life>,
    /// Each after a number that rises.
    pub finalizers: FxHashMap<AllocationId, (u64, Callable<'m>)>,
    finalizer_count: u64,
    released: VecDeque<AllocationId>,
    /// One begins only when no other of these runs. Each holds a reference.
    pub due: VecDeque<Chore<'m>>,
    is_finalizing: bool,
}

/// The module with the drops that counting implies.
pub fn settled(module: &Module) -> Module {
    let (mut settled, layouts) = (module.clone(), larva_ir::Layouts::new(module));
    if module.domains().contains(&Mode::Counting) {
        let is_counted = |ty: Type| {
            ty.is_generic() || layouts.of(ty).is_ok_and(|it| (it.has_handles || it.has_borrows) && !it.has_boxes)
        };
        settled
            .functions
            .values_mut()
            .for_each(|function| function.end_lifetimes(function.locals.next_id(), is_counted));
    }
    settled
}

impl Lifetimes<'_> {
    pub fn new(module: &Module) -> Self {
        let domains = module.domains();
        Self { has_owners: module.has_boxes() || domains.contains(&Mode::Counting), domains, ..Self::default() }
    }

    pub fn retain(&mut self, id: AllocationId) {
        if let Some(Life::Counted(count) | Life::Boxed(count)) = self.lives.get_mut(&id) {
            *count += 1;
        }
    }

    pub fn release(&mut self, id: AllocationId) {
        self.released.extend(self.has_owners.then_some(id));
    }
}

impl Chore<'_> {
    pub fn object(&self) -> AllocationId {
        let (Self::Finalize(id, _) | Self::Free(id)) = self;
        *id
    }
}

impl<'m> Machine<'m> {
    /// Enters a new object of the running function's mode. One that `is_implicit` has no `delete`.
    pub fn adopt(&mut self, object: Address, is_implicit: bool) -> Address {
        match self.frame().instance.mode {
            Mode::Counting => self.begin_life(object, Life::Counted(1)),
            Mode::Manual if !is_implicit => self.begin_life(object, Life::Manual { is_deleted: false }),
            Mode::Arena => {
                self.regions.last_mut().into_iter().for_each(|region| region.push(AllocationId::of(object)));
                self.begin_life(object, Life::InRegion)
            }
            Mode::Manual | Mode::Tracing => object,
        }
    }

    pub fn begin_life(&mut self, object: Address, life: Life) -> Address {
        self.lifetimes.lives.insert(AllocationId::of(object), life);
        self.lifetimes.release(AllocationId::of(object));
        object
    }

    pub fn owns(&mut self, ty: Type) -> Step<bool> {
        if !self.lifetimes.has_owners || ty.as_primitive().is_some() {
            return Ok(false);
        }
        let shape = self.types.shape(ty)?;
        Ok(shape.layout.has_boxes || shape.holds_references() && self.types.counts)
    }

    /// Notes that a value has been put somewhere, or taken away.
    pub fn count(&mut self, value: &Value, ty: Type, is_added: bool) -> Step {
        if self.owns(ty)? {
            for id in references_in(&mut self.types, value, ty, true)?.into_iter().rev() {
                if is_added { self.lifetimes.retain(id) } else { self.lifetimes.release(id) }
            }
        }
        Ok(())
    }

    /// The same for values in memory, which may be uninitialised.
    pub fn count_at(&mut self, start: Address, ty: Type, count: u64, is_added: bool) -> Step {
        if self.owns(ty)? {
            let size = self.types.size(ty)?;
            for address in (0..count).map(|index| start + index * size as u64) {
                let value = self.memory.read(address, size)?.into();
                self.count(&value, ty, is_added)?;
            }
        }
        Ok(())
    }

    /// Frees an allocation, and gives what it owned.
    pub fn dissolve(&mut self, id: AllocationId) -> Step<Vec<AllocationId>> {
        let mut owned = Vec::new();
        if let Some(allocation) = self.memory.get_mut(id).filter(|_| self.lifetimes.has_owners)
            && let Some(ty) = allocation.ty
        {
            find_references(&mut self.types, &allocation.bytes, 0, ty, true, &mut owned)?;
        }
        self.memory.release(id);
        self.lifetimes.lives.remove(&id);
        Ok(owned)
    }

    pub fn discard(&mut self, id: AllocationId) -> Step {
        self.dissolve(id).map(|owned| owned.into_iter().rev().for_each(|id| self.lifetimes.release(id)))
    }

    pub fn count_down(&mut self) -> Step {
        let mut pending = Vec::new();
        while let Some(id) = pending.pop().or_else(|| self.lifetimes.released.pop_front()) {
            let Some(Life::Counted(count) | Life::Boxed(count)) = self.lifetimes.lives.get_mut(&id) else { continue };
            *count -= 1;
            if *count == 0 && !self.make_due(id) {
                pending.extend(self.dissolve(id)?);
            }
        }
        Ok(())
    }

    /// Says whether the object had a finalizer left.
    pub fn make_due(&mut self, id: AllocationId) -> bool {
        let Some((_, finalizer)) = self.lifetimes.finalizers.remove(&id) else { return false };
        self.lifetimes.retain(id);
        self.lifetimes.due.push_back(Chore::Finalize(id, finalizer));
        true
    }

    /// Does what comes before the next statement. It may enter a finalizer.
    pub fn do_chores(&mut self) -> Step {
        loop {
            self.count_down()?;
            let own = self.frames.last_mut().and_then(|frame| frame.chores.pop_front());
            let is_queued = own.is_none();
            match own.or_else(|| self.lifetimes.due.pop_front_if(|_| !self.lifetimes.is_finalizing)) {
                Some(Chore::Free(id)) => self.discard(id)?,
                Some(Chore::Finalize(id, Callable::Function(instance, _))) => {
                    self.enter(instance, vec![Value::Scalar(id.start())], Exit::Finalizer { is_queued })?;
                    self.lifetimes.is_finalizing |= is_queued;
                    self.lifetimes.release(id);
                    return Ok(());
                }
                Some(Chore::Finalize(..)) => unreachable!("no built-in operation is without a result"),
                None => return Ok(()),
            }
        }
    }

    pub fn end_finalizer(&mut self, is_queued: bool) {
        self.lifetimes.is_finalizing &= !is_queued;
    }

    pub fn set_finalizer(&mut self, place: &Place, finalizer: &Callee) -> Step {
        let (object, _) = self.scalar(&place.clone().into())?;
        let finalizer = match finalizer {
            Callee::Direct(function) => {
                Callable::Function(self.instance(&self.concrete_function(function))?, Exit::Plain)
            }
            Callee::Indirect(code) => {
                self.operand(code).and_then(|(address, ty)| self.addressed(address.bits(), ty))?
            }
            _ => unreachable!("it is verified"),
        };
        self.lifetimes.finalizer_count += 1;
        self.lifetimes.finalizers.insert(AllocationId::of(object), (self.lifetimes.finalizer_count, finalizer));
        Ok(())
    }

    /// Has the running function finalize these, newest first, and then free them.
    fn end_all(&mut self, objects: Vec<AllocationId>) {
        let finalize =
            |&id: &AllocationId| self.lifetimes.finalizers.remove(&id).map(|(_, it)| Chore::Finalize(id, it));
        let chores: Vec<_> = objects.iter().rev().filter_map(finalize).collect();
        self.frame_mut().chores.extend(chores.into_iter().chain(objects.into_iter().map(Chore::Free)));
    }

    pub fn delete(&mut self, object: Address) -> Step {
        let id = AllocationId::of(object);
        let is_gone = id.region() == Region::Collected && self.memory.find(object).is_err();
        match self.lifetimes.lives.get_mut(&id) {
            Some(Life::Manual { is_deleted: is_deleted @ false }) => {
                *is_deleted = true;
                self.end_all(vec![id]);
            }
            life if is_gone || matches!(life, Some(Life::Manual { .. })) => {
                return Err(Stop::Panic("an object is deleted twice".into()));
            }
            _ => {}
        }
        Ok(())
    }

    pub fn exit_region(&mut self, carried: Option<LocalId>) -> Step {
        let may_resume = self
            .frame()
            .instance
            .function
            .blocks
            .values()
            .any(|it| matches!(it.terminator.kind, larva_ir::TerminatorKind::Resume { .. }));
        let carried = match carried {
            Some(local) => self.load(self.local(local)).map_or(0, |value| value.bits()),
            None if may_resume => self.frame().caught,
            None => 0,
        };
        self.leave_region(carried)
    }

    /// What `carried` reaches in the innermost region joins the one around it.
    pub fn leave_region(&mut self, carried: Address) -> Step {
        let mut objects = self.regions.pop().expect("a region is open");
        let (mut doomed, mut pending): (FxHashSet<_>, _) =
            (objects.iter().copied().collect(), vec![AllocationId::of(carried)]);
        while let Some(id) = pending.pop() {
            if let Some(object) = self.memory.get_mut(id).filter(|_| doomed.remove(&id))
                && let Some(ty) = object.ty
            {
                find_references(&mut self.types, &object.bytes, 0, ty, false, &mut pending)?;
            }
        }
        let survivors: Vec<_> = objects.extract_if(.., |id| !doomed.contains(id)).collect();
        self.regions.last_mut().into_iter().for_each(|outer| outer.extend(&survivors));
        self.end_all(objects);
        Ok(())
    }

    pub fn domain_of(&self, address: Address) -> u64 {
        let mode = match self.lifetimes.lives.get(&AllocationId::of(address)) {
            _ if address == 0 => return u64::MAX,
            Some(Life::Counted(_) | Life::Boxed(_)) => Mode::Counting,
            Some(Life::Manual { .. }) => Mode::Manual,
            Some(Life::InRegion) => Mode::Arena,
            None => Mode::Tracing,
        };
        self.lifetimes.domains.iter().position(|&it| it == mode).unwrap_or(0) as u64
    }

    /// Once no function runs.
    pub fn finish_chores(&mut self) -> Step {
        loop {
            self.do_chores()?;
            if self.frames.is_empty() {
                return Ok(());
            }
            self.run_threads()?;
        }
    }

    /// Runs the finalizers that are left, newest first, and reports leaks.
    pub fn wind_up(&mut self) -> Step {
        self.finish_chores()?;
        let is_manual = |id| matches!(self.lifetimes.lives.get(id), Some(Life::Manual { .. }));
        let mut left: Vec<_> =
            self.lifetimes.finalizers.iter().filter(|(id, _)| !is_manual(id)).map(|(&id, it)| (it.0, id)).collect();
        left.sort_unstable_by_key(|&(number, _)| number);
        left.into_iter().rev().for_each(|(_, id)| _ = self.make_due(id));
        self.finish_chores()?;
        let leaked = self.lifetimes.lives.iter().filter(|(_, life)| matches!(life, Life::Manual { .. }));
        Host::report_leaks(
            leaked
                .filter_map(|(id, _)| self.type_of(id.start()).ok())
                .map(|ty| self.module.short_type_name(ty).to_string()),
        );
        Ok(())
    }
}
