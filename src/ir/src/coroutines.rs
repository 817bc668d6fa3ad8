//! Turns coroutines into plain functions, as modules are linked.
//!
//! A coroutine's only argument is its *frame*, an object. `coroutine.suspend` returns, and the next call with that frame
//! goes on after it. The locals that live across a suspension become fields of the frame, and so does a number that says
//! where to go on. A call that finds the coroutine running or ended returns zero at once.

use std::collections::BTreeSet;

use crate::rewrite::Rewrite;
use crate::{
    Attribute, Block, BlockId, Constant, Field, Function, Id, Intrinsic, Linkage, Local, LocalId, Module, Operand,
    Place, PlaceBase, Position, Primitive, Projection, Rvalue, Statement, StatementKind, StructKind, Table, Terminator,
    TerminatorKind, Type,
};

const FRAME: LocalId = LocalId(1);
/// The state of a new frame is 0, and that of a suspended one counts from 1.
const NOT_SUSPENDED: i128 = -1;

impl Attribute {
    /// On a function that may use `coroutine.suspend`.
    pub const COROUTINE: &str = "Larva.Coroutine";
}

/// Why a function cannot be a coroutine, if it cannot.
pub(crate) fn unfit(module: &Module, function: &Function) -> Option<&'static str> {
    let frame = function.parameters().next().filter(|it| function.argument_count == 1 && it.as_optional().is_none());
    let Some((class, arguments)) = frame.and_then(Type::handle_target).and_then(Type::as_struct) else {
        return Some("takes one argument: a handle to its frame");
    };
    let item = &module.structs[class];
    let is_final = matches!(&item.kind, StructKind::Class(class) if class.is_final);
    let is_unsized = module.element_type(Type::structure(class, arguments)).is_some();
    let blocks = || function.blocks.values();
    if function.attributes.iter().any(|it| &*it.name == Attribute::COROUTINE && !it.arguments.is_empty()) {
        Some("suspends by `coroutine.suspend`, so its attribute takes no arguments")
    } else if !is_final || is_unsized || !matches!(item.linkage, Linkage::Internal | Linkage::LinkOnce) {
        Some("needs a final class as its frame, which is not exported or imported and does not end in an array")
    } else if !arguments.iter().copied().eq((0..function.generics.len() as u32).map(Type::parameter)) {
        Some("has the type parameters of its frame")
    } else if blocks().any(|block| matches!(block.terminator.kind, TerminatorKind::Resume { .. })) {
        Some("cannot `resume`: `rethrow` what was caught")
    } else if blocks()
        .flat_map(|it| &it.statements)
        .any(|it| written(&it.kind) == Some(FRAME) || it.kind == StatementKind::Drop(FRAME.into()))
    {
        Some("cannot assign to its argument")
    } else {
        None
    }
}

impl Module {
    /// The module must be verified.
    pub fn without_coroutines(mut self) -> Self {
        for function in self.functions.values_mut().filter(|it| it.has_attribute(Attribute::COROUTINE)) {
            function.attributes.retain(|attribute| &*attribute.name != Attribute::COROUTINE);
            let frame = function.locals[FRAME].ty.handle_target().and_then(Type::as_struct);
            if let Some((class, _)) = frame.filter(|_| !function.blocks.is_empty()) {
                rewrite(function, &mut self.structs[class].fields);
            }
        }
        self
    }
}

fn rewrite(function: &mut Function, fields: &mut Vec<Field>) {
    let mut add_field = |name: Option<&str>, ty| {
        let name = format!("{}${}", name.unwrap_or_default(), fields.len()).into();
        fields.push(Field { name, ty, is_message: false, attributes: Vec::new() });
        Place::from(FRAME).deref().field(fields.len() as u32 - 1)
    };
    let state = add_field(Some("state"), Type::I32);
    let resumptions = split_at_suspensions(function, &state);
    let mut homes = Table::filled(None, function.locals.len());
    for local in kept_locals(function, &resumptions).into_iter().filter(|&local| local > FRAME) {
        homes[local] = Some(add_field(function.locals[local].name.as_deref(), function.locals[local].ty));
        function.locals[local].name = None;
    }
    move_to_frame(function, &homes);
    let (start, ended) = (
        std::mem::replace(&mut function.blocks[BlockId::ENTRY], block(Vec::new(), TerminatorKind::Return)),
        function.result(),
    );
    let start = function.blocks.push(start);
    let otherwise = function
        .blocks
        .push(block(vec![assign(LocalId::RESULT.into(), Rvalue::Zeroed(ended))], TerminatorKind::Return));
    let value = function.locals.push(Local { ty: Type::I32, name: None });
    function.blocks[BlockId::ENTRY] = block(
        vec![assign(value.into(), Rvalue::Use(state.clone().into())), set_state(&state, NOT_SUSPENDED)],
        TerminatorKind::Switch { value: value.into(), targets: [vec![start], resumptions].concat(), otherwise },
    );
}

fn assign(place: Place, rvalue: Rvalue) -> Statement {
    Statement { kind: StatementKind::Assign(place, rvalue), position: Position::default() }
}

fn set_state(state: &Place, number: i128) -> Statement {
    assign(state.clone(), Rvalue::Use(Constant::integer(Primitive::I32, number).into()))
}

fn block(statements: Vec<Statement>, kind: TerminatorKind) -> Block {
    Block { statements, terminator: Terminator { kind, position: Position::default() } }
}

/// Makes each suspension a return, and gives the blocks that go on after them.
fn split_at_suspensions(function: &mut Function, state: &Place) -> Vec<BlockId> {
    let suspends =
        |it: &Statement| matches!(it.kind, StatementKind::Assign(_, Rvalue::Intrinsic(Intrinsic::CoroutineSuspend, _)));
    let mut resumptions = Vec::new();
    for id in function.blocks.ids() {
        let mut end = function.blocks[id].statements.len();
        while let Some(at) = function.blocks[id].statements[..end].iter().rposition(suspends) {
            let before = &mut function.blocks[id];
            let mut statements = before.statements.split_off(at);
            let leave = Terminator { kind: TerminatorKind::Return, position: statements[0].position };
            if let StatementKind::Assign(_, rvalue) = &mut statements[0].kind {
                *rvalue = Rvalue::Use(Constant::Unit.into());
            }
            before.statements.push(set_state(state, resumptions.len() as i128 + 1));
            let terminator = std::mem::replace(&mut before.terminator, leave);
            resumptions.push(function.blocks.push(Block { statements, terminator }));
            end = at;
        }
    }
    resumptions
}

/// Calls a function with each place.
struct Places<F>(F);

impl<F: FnMut(&mut Place)> Rewrite for Places<F> {
    fn ty(&mut self, _: &mut Type) {}

    fn place(&mut self, place: &mut Place) {
        self.0(place);
    }
}

/// The local whose old value a statement ends.
fn written(statement: &StatementKind) -> Option<LocalId> {
    match statement {
        StatementKind::Assign(place, _) => place.as_local(),
        StatementKind::StorageLive(local) | StatementKind::StorageDead(local) => Some(*local),
        _ => None,
    }
}

/// Those that are read after a resumption before they are written, and those whose address may be held across one.
fn kept_locals(function: &mut Function, resumptions: &[BlockId]) -> BTreeSet<LocalId> {
    let (mut kept, mut readers) = (BTreeSet::new(), Table::<LocalId, _>::filled(Vec::new(), function.locals.len()));
    let mut writes = BTreeSet::new();
    // For each block, where it is entered from, and the local that a call writes on that way.
    let mut sources = Table::<BlockId, _>::filled(Vec::new(), function.blocks.len());
    for id in function.blocks.ids() {
        let Block { statements, terminator } = &mut function.blocks[id];
        let mut read = |place: &Place, writes: &BTreeSet<_>| {
            place.locals().filter(|&local| !writes.contains(&(id, local))).for_each(|local| readers[local].push(id));
        };
        for Statement { kind, .. } in statements {
            let whole = written(kind);
            match kind {
                StatementKind::Assign(place, rvalue) => {
                    if let Rvalue::Borrow { place, .. } | Rvalue::RawAddress(place) = rvalue
                        && !place.projections.contains(&Projection::Deref)
                    {
                        kept.extend(place.locals());
                    }
                    Places(|place: &mut Place| read(place, &writes)).rvalue(rvalue);
                    whole.is_none().then(|| read(place, &writes));
                }
                StatementKind::StorageLive(_) | StatementKind::StorageDead(_) => {}
                other => other.accesses(|_, place| read(place, &writes)),
            }
            writes.extend(whole.map(|local| (id, local)));
        }
        terminator.kind.operands().filter_map(Operand::place).for_each(|place| read(place, &writes));
        let call = if let TerminatorKind::Call(call) = &terminator.kind { Some(call) } else { None };
        call.filter(|call| call.destination.as_local().is_none()).inspect(|call| read(&call.destination, &writes));
        for next in terminator.kind.successors() {
            sources[next]
                .push((id, call.filter(|call| call.next == next).and_then(|call| call.destination.as_local())));
        }
    }
    let mut live_in = Table::<BlockId, _>::filled(None, function.blocks.len());
    let first_resumption = resumptions.first().map_or(usize::MAX, |first| first.index());
    for (local, mut pending) in function.locals.ids().zip(readers.into_values()) {
        while let Some(id) = pending.pop() {
            if id.index() >= first_resumption {
                kept.insert(local);
                break;
            } else if live_in[id].replace(local) != Some(local) {
                let ways = sources[id]
                    .iter()
                    .filter(|&&(source, result)| result != Some(local) && !writes.contains(&(source, local)));
                pending.extend(ways.map(|&(source, _)| source));
            }
        }
    }
    kept
}

fn move_to_frame(function: &mut Function, homes: &Table<LocalId, Option<Place>>) {
    let mut keeps_exception = false;
    for id in function.blocks.ids() {
        let mut moved = Vec::new();
        for Statement { mut kind, position } in std::mem::take(&mut function.blocks[id].statements) {
            let home = written(&kind).and_then(|local| Some((local, homes[local].clone()?)));
            match (&mut kind, home) {
                (StatementKind::Assign(_, Rvalue::Caught), Some((local, home))) => {
                    moved.push(Statement { kind, position });
                    (kind, keeps_exception) =
                        (StatementKind::Assign(home, Rvalue::Use(Operand::Move(local.into()))), true);
                }
                (StatementKind::Assign(place, rvalue), _) => {
                    let mut mover = Places(|place: &mut Place| relocate(place, homes, &mut moved));
                    mover.rvalue(rvalue);
                    mover.place(place);
                }
                (StatementKind::Free(place) | StatementKind::Drop(place), _) => relocate(place, homes, &mut moved),
                (StatementKind::Finalize(place, finalizer), _) => {
                    let mut mover = Places(|place: &mut Place| relocate(place, homes, &mut moved));
                    mover.callee(finalizer);
                    mover.place(place);
                }
                // The frame must not keep alive what is out of scope.
                (_, Some((local, home))) => {
                    kind = StatementKind::Assign(home, Rvalue::Zeroed(function.locals[local].ty))
                }
                (_, None) => {}
            }
            moved.push(Statement { kind, position });
        }
        Places(|place: &mut Place| relocate(place, homes, &mut moved))
            .terminator(&mut function.blocks[id].terminator.kind);
        function.blocks[id].statements = moved;
    }
    function.is_unsafe |= keeps_exception;
}

/// An index must be a local, so one that lives in the frame is first read back.
fn relocate(place: &mut Place, homes: &Table<LocalId, Option<Place>>, before: &mut Vec<Statement>) {
    for projection in &place.projections {
        if let &Projection::Index(index) = projection {
            before.extend(homes[index].clone().map(|home| assign(index.into(), Rvalue::Use(home.into()))));
        }
    }
    if let PlaceBase::Local(local) = place.base
        && let Some(home) = &homes[local]
    {
        *place =
            Place { base: home.base.clone(), projections: [&home.projections[..], &place.projections].concat().into() };
    }
}
