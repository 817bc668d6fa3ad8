//! Translates one instance into Low IR that still has cells, abstract operations and exception edges.
//!
//! An address that is derived from a handle is used before the next safepoint. Only handles and borrows cross one.

mod arithmetic;
mod calls;
mod conventions;
mod emulated;
mod exceptions;
mod frame;
mod held;
mod intrinsics;
mod memory;
mod native;
mod objects;
mod ownership;
mod positions;
mod rvalues;
pub(crate) mod wide;

use std::sync::Arc;

use larva_abi::entry::FUNCTION_SYMBOL;
use larva_abi::functions;
use larva_abi::target::Processor;
use larva_ir::{self as ir, Rvalue, StatementKind, Table, TerminatorKind, Type};
use rustc_hash::FxHashMap;

use crate::data::Needs;
use crate::debug::{self, Scopes};
use crate::instances::{Code, InstanceId};
use crate::low::{self, BlockId, Builder, CellId, Comparison, Origin, SlotId, Terminator, Value, ValueType};
use crate::passes::{Copies, Unit};
use crate::shapes::{Shape, Types};
use crate::{Error, Optimizations, Options, Refusal, World};

type Translated<T = ()> = Result<T, Refusal>;

pub(crate) fn function(world: World<'_>, id: InstanceId, options: Options) -> Result<(Unit, Needs), Error> {
    let instance = &world.instances.table[id];
    let body = &instance.body;
    let origin =
        body.source.as_ref().map(|it| Origin { name: body.name.clone(), file: it.file.clone(), line: it.line });
    let is_hidden = debug::is_hidden(body) || instance.code != Code::Body;
    let module = world.types.module;
    let declared_entry = world.types.part.map_or(module.entry.as_ref().map(|it| it.declared), |part| part.main);
    let is_entry = !is_hidden && declared_entry.is_some_and(|id| *module.functions[id].name == *instance.linked_name);
    let is_wasm = options.platform.target.processor == Processor::Wasm32;
    let mut function = low::Function {
        // A trace there has only real frames, and would else often be empty.
        inlining: if is_wasm && is_entry { low::Inlining::Never } else { body.inlining },
        debug: low::debug::Source { is_hidden, is_entry, ..Default::default() },
        ..low::Function::new(instance.symbol.clone(), instance.linkage, origin)
    };
    // A crossing has its own way to the context, and its own rules for what its frame holds.
    let options =
        if instance.code == Code::Body { options } else { Options { optimizations: Optimizations::NONE, ..options } };
    let entry = function.new_block(false);
    let unit = |function, cells, copies| Unit {
        function,
        cells,
        copies,
        lent_slots: Vec::new(),
        options,
        has_polls: world.has_polls,
        has_finalizers: world.instances.has_finalizers,
        has_counts: world.types.owns_anything(),
        // The runtime looks at the context instead, and WebAssembly checks that a call expects all the results.
        has_flag: world.has_flag(id) && !(is_wasm && &*instance.symbol == FUNCTION_SYMBOL),
        summary: world.effects.of_instance(id),
        is_second: false,
        bounds_checks: low::BoundsChecks::default(),
    };
    if instance.code != Code::Body {
        let (out, mut needs) = (&mut Builder::new(&mut function, entry), Needs::default());
        let crossing = match &instance.code {
            Code::CallOut(import) => native::call_out(out, instance, world, import.as_ref(), &mut needs),
            &Code::CallIn(target) => native::call_in(out, instance, world, target),
            Code::Body | Code::Imported => unreachable!("an import is not translated"),
        };
        let declared =
            if let Code::CallIn(target) = instance.code { &world.instances.table[target].body } else { body };
        crossing.map_err(|why| Error::at(declared, ir::Position::default(), why.0))?;
        return Ok((unit(function, Table::new(), Copies::default()), needs));
    }
    let blocks = body.blocks.ids().map(|_| function.new_block(false)).collect();
    let is_described = options.debug && !is_hidden;
    let scopes = if is_described { Scopes::new(body) } else { Scopes::default() };
    function.debug.scopes = scopes.parents();
    let mut translator = Translator {
        world,
        options,
        types: world.types,
        body,
        may_collect: world.effects.of_instance(id).may_collect,
        out: Builder::new(&mut function, entry),
        position: ir::Position::default(),
        is_described,
        scopes,
        first_lines: Table::filled(None, body.blocks.len()),
        anchor: None,
        blocks,
        cells: Table::new(),
        copies: Copies::default(),
        frame: frame::Frame::default(),
        mode: module.mode_of(body),
        ownership: ownership::Ownership::new(world.types, body),
        landings: exceptions::Landings::default(),
        scratch_slots: FxHashMap::default(),
        shapes: FxHashMap::default(),
        needs: Needs::default(),
    };
    translator.run(world.effects.polled_calls(id)).map_err(|why| Error::at(body, translator.position, why.0))?;
    let Translator { cells, copies, needs, frame, .. } = translator;
    Ok((Unit { lent_slots: frame.lent_slots, ..unit(function, cells, copies) }, needs))
}

impl World<'_> {
    /// Whether the instance returns the exception flag. One that unknown callers can reach always does.
    fn has_flag(self, id: InstanceId) -> bool {
        let instance = &self.instances.table[id];
        self.effects.of_instance(id).may_throw || instance.is_address_taken || instance.linkage == low::Linkage::Export
    }
}

struct Translator<'a> {
    world: World<'a>,
    options: Options,
    types: &'a Types<'a>,
    body: &'a ir::Function,
    may_collect: bool,
    out: Builder<'a>,
    position: ir::Position,
    /// A debugger is to see its variables.
    is_described: bool,
    scopes: Scopes,
    /// The line of a jump to each block, for code there that has none of its own.
    first_lines: Table<ir::BlockId, Option<i32>>,
    /// What a line writes to that would otherwise have no code.
    anchor: Option<SlotId>,
    blocks: Table<ir::BlockId, BlockId>,
    cells: Table<CellId, ValueType>,
    copies: Copies,
    frame: frame::Frame,
    mode: ir::Mode,
    ownership: ownership::Ownership,
    landings: exceptions::Landings,
    /// For each type, memory for a value that is consumed before the next safepoint.
    scratch_slots: FxHashMap<Type, SlotId>,
    /// Spares the shared table's lock.
    shapes: FxHashMap<Type, Arc<Shape>>,
    needs: Needs,
}

impl Translator<'_> {
    fn run(&mut self, polled_calls: &[ir::BlockId]) -> Translated {
        self.enter()?;
        // One poll at the entry is less code. One at each call spares the leaves of a recursion.
        if !polled_calls.is_empty() && !self.is_optimized() {
            self.out.abstract_effect(low::Abstract::Poll);
        }
        self.out.jump(self.blocks[ir::BlockId::ENTRY], &[]);
        for (id, block) in self.body.blocks.iter() {
            self.begin_block(id);
            self.ownership.begin_block(id);
            for (index, statement) in block.statements.iter().enumerate() {
                if is_zero_already(&statement.kind, &block.statements[..index]) {
                    continue;
                }
                self.move_to(statement.position);
                self.statement(&statement.kind, &block.statements[index + 1..])?;
                self.ownership.pass(&statement.kind);
                self.do_chores();
                self.out.position.scope = self.scopes.after(&statement.kind, self.out.position.scope);
            }
            self.end_block(block);
            if self.is_optimized() && polled_calls.binary_search(&id).is_ok() {
                self.out.abstract_effect(low::Abstract::Poll);
            }
            self.terminator(&block.terminator.kind)?;
        }
        self.check_frame_size()
    }

    fn is_optimized(&self) -> bool {
        self.options.optimizations != Optimizations::NONE
    }

    fn shape(&mut self, ty: Type) -> Translated<Arc<Shape>> {
        if let Some(shape) = self.shapes.get(&ty) {
            return Ok(shape.clone());
        }
        let shape = self.types.shape(ty)?;
        self.shapes.insert(ty, shape.clone());
        Ok(shape)
    }

    fn type_of(&self, operand: &ir::Operand) -> Type {
        self.types.operand(self.body, operand)
    }

    fn statement(&mut self, statement: &StatementKind, following: &[ir::Statement]) -> Translated {
        match statement {
            StatementKind::Assign(place, Rvalue::Caught) => {
                let exception = self.caught(self.type_at(place))?;
                self.replace(place, exception)?;
            }
            StatementKind::Assign(place, rvalue) => {
                self.ownership.expect_handover(place, rvalue, following);
                let value = self.owned_rvalue(rvalue, place)?;
                self.replace(place, value)?;
            }
            StatementKind::Free(place) => {
                let address = self.scalar(&place.clone().into())?;
                self.out.call_runtime(functions::FREE_RAW, &[address]);
                self.note_release();
            }
            StatementKind::StorageLive(local) => {
                self.drop_place(&(*local).into())?;
                self.assign(&(*local).into(), memory::Held::Zero)?;
            }
            StatementKind::StorageDead(local) => {
                self.out.step_aside();
                self.drop_place(&(*local).into())?;
                self.end_scope(*local);
            }
            StatementKind::Drop(place) => self.drop_place(place)?,
            StatementKind::Finalize(place, finalizer) => self.set_finalizer(place, finalizer)?,
            StatementKind::RegionEnter(_) => drop(self.out.call_runtime(functions::REGION_ENTER, &[])),
            StatementKind::RegionExit(_, carried) => self.exit_region(*carried)?,
        }
        Ok(())
    }

    fn type_at(&self, place: &ir::Place) -> Type {
        self.types.module.place_type(self.body, place).expect("it is verified")
    }

    fn terminator(&mut self, terminator: &TerminatorKind) -> Translated {
        match terminator {
            TerminatorKind::Goto(target) => self.out.jump(self.blocks[*target], &[]),
            TerminatorKind::If { condition, then, otherwise } => {
                let condition = self.scalar(condition)?;
                self.out.branch(condition, self.blocks[*then], self.blocks[*otherwise]);
            }
            TerminatorKind::Switch { value, targets, otherwise } => {
                let value = self.word(value)?;
                self.switch(value, targets, self.blocks[*otherwise]);
            }
            TerminatorKind::Call(call) => self.call(call)?,
            TerminatorKind::Throw { exception, is_rethrow, catches } => self.throw(exception, *is_rethrow, catches)?,
            TerminatorKind::Resume { catches } => self.resume(catches)?,
            TerminatorKind::Return => self.leave()?,
            TerminatorKind::Unreachable => drop(self.out.call_runtime(functions::PANIC_UNREACHABLE, &[])),
        }
        Ok(())
    }

    fn switch(&mut self, value: Value, targets: &[ir::BlockId], otherwise: BlockId) {
        let is_in_range = self.out.compare_constant(Comparison::UnsignedLt, value, targets.len() as u64);
        self.out.continue_if(is_in_range, otherwise);
        let value = self.out.resize(value, false, ValueType::I32);
        let targets = targets.iter().map(|&target| self.blocks[target]).collect();
        self.out.terminate(Terminator::Switch { value, targets, otherwise, counts: None });
    }
}

/// Whether it zeroes a local whose scope has just begun, which has done that.
fn is_zero_already(statement: &StatementKind, earlier: &[ir::Statement]) -> bool {
    match (earlier.last().map(|previous| &previous.kind), statement) {
        (Some(StatementKind::StorageLive(local)), StatementKind::Assign(place, Rvalue::Zeroed(_))) => {
            place.as_local() == Some(*local)
        }
        _ => false,
    }
}
