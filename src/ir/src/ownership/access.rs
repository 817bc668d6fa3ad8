//! What each statement does to the places that it names, in order.

use crate::{
    BlockId, Callee, Function, LocalId, Operand, Place, PlaceBase, Projection, Rvalue, StatementKind, Table,
    TerminatorKind,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A read whose value goes nowhere else, such as a comparison's.
    Inspect,
    Copy,
    Move,
    Borrow {
        is_mutable: bool,
    },
    RawAddress,
    Write,
    Drop,
    Free,
    /// `StorageLive` or `StorageDead`.
    Vacate,
}

impl Access {
    fn of(operand: &Operand, is_consumed: bool, visit: &mut impl FnMut(Self, &Place)) {
        match operand {
            Operand::Copy(place) if is_consumed => visit(Self::Copy, place),
            Operand::Move(place) if is_consumed => visit(Self::Move, place),
            Operand::Copy(place) | Operand::Move(place) => visit(Self::Inspect, place),
            Operand::Constant(_) => {}
        }
    }

    pub fn takes_address(self) -> bool {
        matches!(self, Self::Borrow { .. } | Self::RawAddress)
    }
}

impl Place {
    /// Its indices and its base.
    pub fn locals(&self) -> impl Iterator<Item = LocalId> {
        let indices = self
            .projections
            .iter()
            .filter_map(|it| if let Projection::Index(local) = it { Some(*local) } else { None });
        indices.chain(self.base_local())
    }

    pub fn base_local(&self) -> Option<LocalId> {
        if let PlaceBase::Local(local) = self.base { Some(local) } else { None }
    }

    /// The local whose own memory it lies in.
    pub fn holder(&self) -> Option<LocalId> {
        self.base_local().filter(|_| !self.projections.contains(&Projection::Deref))
    }
}

impl Rvalue {
    /// The operand whose value becomes part of the result.
    pub fn consumed(&self) -> Option<&Operand> {
        match self {
            Self::Use(operand)
            | Self::HandleCast(operand, _)
            | Self::Wrap(operand)
            | Self::Unwrap(operand)
            | Self::ToObject(operand, _)
            | Self::Collected(operand)
            | Self::Alloc(operand)
            | Self::Boxed(operand) => Some(operand),
            _ => None,
        }
    }
}

impl StatementKind {
    pub fn accesses(&self, mut visit: impl FnMut(Access, &Place)) {
        match self {
            Self::Assign(destination, rvalue) => {
                match rvalue {
                    &Rvalue::Borrow { ref place, is_mutable } => visit(Access::Borrow { is_mutable }, place),
                    Rvalue::RawAddress(place) => visit(Access::RawAddress, place),
                    Rvalue::Len(place) | Rvalue::IsNull(place) => visit(Access::Inspect, place),
                    _ => rvalue.operands().for_each(|it| Access::of(it, rvalue.consumed().is_some(), &mut visit)),
                }
                visit(Access::Write, destination);
            }
            &(Self::StorageLive(local) | Self::StorageDead(local)) => visit(Access::Vacate, &local.into()),
            Self::Free(place) => visit(Access::Free, place),
            Self::Drop(place) => visit(Access::Drop, place),
            Self::Finalize(place, finalizer) => {
                visit(Access::Inspect, place);
                if let Callee::Indirect(code) = finalizer {
                    Access::of(code, false, &mut visit);
                }
            }
            &Self::RegionExit(_, Some(carried)) => visit(Access::Inspect, &carried.into()),
            Self::RegionEnter(_) | Self::RegionExit(_, None) => {}
        }
    }
}

impl TerminatorKind {
    /// All but the write to [`Self::destination`].
    pub fn accesses(&self, mut visit: impl FnMut(Access, &Place)) {
        match self {
            Self::Call(call) => {
                if let Callee::Indirect(code) | Callee::Native(code) = &call.callee {
                    Access::of(code, false, &mut visit);
                }
                for (position, argument) in call.arguments.iter().enumerate() {
                    // Whether a method borrows its receiver shows only when the call is resolved.
                    let may_be_borrowed =
                        position == 0 && matches!((&call.callee, argument), (Callee::Method(_), Operand::Copy(_)));
                    Access::of(argument, !may_be_borrowed, &mut visit);
                }
            }
            Self::Return => visit(Access::Move, &LocalId::RESULT.into()),
            _ => self.operands().for_each(|it| Access::of(it, matches!(self, Self::Throw { .. }), &mut visit)),
        }
    }

    /// What a call writes when it returns.
    pub fn destination(&self) -> Option<&Place> {
        if let Self::Call(call) = self { Some(&call.destination) } else { None }
    }
}

impl Function {
    /// Every access, with its block and its statement's index. A terminator follows the last statement.
    pub fn accesses(&self, mut visit: impl FnMut((BlockId, usize), Access, &Place)) {
        for (id, block) in self.blocks.iter() {
            for (index, statement) in block.statements.iter().enumerate() {
                statement.kind.accesses(|access, place| visit((id, index), access, place));
            }
            let (end, terminator) = ((id, block.statements.len()), &block.terminator.kind);
            terminator.accesses(|access, place| visit(end, access, place));
            terminator.destination().inspect(|place| visit(end, Access::Write, place));
        }
    }

    /// For each local, whether its own memory is borrowed or has its address taken.
    pub fn addressed_locals(&self) -> Table<LocalId, bool> {
        let mut is_addressed = Table::filled(false, self.locals.len());
        self.accesses(|_, access, place| {
            if let Some(local) = place.holder().filter(|_| access.takes_address()) {
                is_addressed[local] = true;
            }
        });
        is_addressed
    }

    /// For each block, those that lead to it, once for each edge.
    pub fn predecessors(&self) -> Table<BlockId, Vec<BlockId>> {
        let mut sources = Table::filled(Vec::new(), self.blocks.len());
        for (id, block) in self.blocks.iter() {
            block.terminator.kind.successors().for_each(|next| sources[next].push(id));
        }
        sources
    }
}
