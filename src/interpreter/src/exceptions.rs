//! Throwing and catching. An exception is the address of an object, or of a cell that holds any other value.

use std::collections::VecDeque;
use std::rc::Rc;

use larva_ir::{LocalId, Operand, Position, StatementKind, Type};

use crate::bytes::Value;
use crate::calls::Instance;
use crate::endings::{Step, Stop};
use crate::frames::Exit;
use crate::machine::Machine;
use crate::memory::{Address, AllocationId, Region};
use crate::places::{Location, dereference};

/// As in the runtime, an exception that is thrown again continues its trace if it is one of this many latest.
const KEPT_TRACES: usize = 8;

/// The site of each exception's throw and of the calls that it has come out of. The newest exception is first.
#[derive(Default)]
pub struct Traces<'m>(VecDeque<(Address, Vec<Site<'m>>)>);

type Site<'m> = (Rc<Instance<'m>>, Position);

impl<'m> Machine<'m> {
    pub fn throw(&mut self, operand: &Operand, is_rethrow: bool) -> Step {
        let (value, ty) = self.operand(operand)?;
        if self.classes.object_class(ty).is_some() {
            return self.raise(value.bits(), is_rethrow);
        }
        let cell = self.allocate_value(Region::Collected, value, ty).map(|cell| self.adopt(cell, true))?;
        self.memory.get_mut(AllocationId::of(cell)).expect("it is new").is_exception_cell = true;
        self.raise(cell, false)
    }

    pub fn resume(&mut self) -> Step {
        self.raise(self.frame().caught, true)
    }

    fn raise(&mut self, exception: Address, continues_trace: bool) -> Step {
        let ty = self.type_of(exception)?;
        let is_cell = self.memory.find(exception)?.is_exception_cell;
        let known = self.traces.0.iter().position(|(it, _)| *it == exception).filter(|_| continues_trace);
        if known.is_none() {
            self.traces.0.truncate(KEPT_TRACES - 1);
            self.traces.0.push_front((exception, Vec::new()));
            self.add_site(0);
        }
        loop {
            for catch in self.frame().terminator().catches() {
                let matches = match catch.ty.map(|it| self.concrete(it)) {
                    None => true,
                    Some(wanted) => match self.classes.object_class(wanted) {
                        Some(class) => !is_cell && self.classes.is_subtype(ty, class),
                        None => is_cell && ty == wanted,
                    },
                };
                if matches {
                    self.lifetimes.retain(AllocationId::of(exception));
                    let earlier = std::mem::replace(&mut self.frame_mut().caught, exception);
                    self.lifetimes.release(AllocationId::of(earlier));
                    self.jump(catch.handler);
                    return Ok(());
                }
            }
            let exit = self.leave(exception)?;
            let has_reached_c = exit == Exit::ToC;
            if has_reached_c || matches!(exit, Exit::Finalizer { .. }) || self.frames.is_empty() {
                return Err(Stop::Unhandled { exception, has_reached_c });
            }
            self.add_site(known.unwrap_or(0));
        }
    }

    fn add_site(&mut self, trace: usize) {
        let site = (self.frame().instance.clone(), self.frame().position());
        self.traces.0[trace].1.push(site);
    }

    /// The value of `caught`, as the type of the local that it is assigned to.
    pub fn caught(&mut self) -> Step<Value> {
        let frame = self.frame();
        let local: Option<LocalId> = match &frame.instance.function.blocks[frame.block].statements[0].kind {
            StatementKind::Assign(place, _) => place.as_local(),
            _ => None,
        };
        let (exception, ty) = (frame.caught, self.local(local.expect("`caught` is assigned to a local")).ty);
        match self.classes.object_class(ty) {
            Some(_) => Ok(Value::Scalar(exception)),
            None => {
                let (cell, has_boxes) = (Location::at(exception, ty), self.types.shape(ty)?.layout.has_boxes);
                let value = self.load(cell)?;
                if has_boxes {
                    self.clear(cell)?;
                }
                Ok(value)
            }
        }
    }

    pub fn report_unhandled(&mut self, exception: Address) -> String {
        let ty = self.type_of(exception).expect("it was checked as it was thrown");
        let message = self.message(exception, ty).filter(|message| !message.is_empty());
        let message = message.map(|message| format!(": {message}")).unwrap_or_default();
        let sites = self.traces.0.iter().find(|(it, _)| *it == exception).into_iter().flat_map(|(_, sites)| sites);
        let trace = self.trace(sites.map(|(instance, position)| (&**instance, *position)));
        format!("larva: unhandled exception {}{message}\n{trace}", self.module.short_type_name(ty))
    }

    fn message(&mut self, exception: Address, ty: Type) -> Option<String> {
        let (id, _) = ty.as_struct()?;
        let index = self.module.structs[id].fields.iter().position(|field| field.is_message)?;
        let (offset, handle) = self.types.shape(ty).ok()?.fields[index];
        let text = self.load(Location::at(exception + offset as u64, handle)).ok()?.bits();
        let elements = self.elements(dereference(text, handle).ok()?).ok()?;
        let bytes = self.memory.read_data(elements.start, elements.size()).ok()?;
        Some(String::from_utf8_lossy(bytes).into_owned())
    }
}
