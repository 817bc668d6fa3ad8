//! The regions that are open at each point of a function.

use crate::{BlockId, Function, Intrinsic, Rvalue, StatementKind, Table, TerminatorKind};

const MAX_DEPTH: usize = 1024;

/// Outermost first. A block that nothing reaches has `None`.
#[derive(Default)]
pub struct OpenRegions(Table<BlockId, Option<Vec<u32>>>);

impl Function {
    pub fn has_regions(&self) -> bool {
        let mut statements = self.blocks.values().flat_map(|block| &block.statements);
        statements.any(|it| matches!(it.kind, StatementKind::RegionEnter(_) | StatementKind::RegionExit(..)))
    }
}

impl OpenRegions {
    /// The error has the block and index of the statement at which they do not nest.
    pub fn new(function: &Function) -> Result<Self, (BlockId, usize, String)> {
        let (mut at_start, mut pending) =
            (Table::filled(None, function.blocks.len()), vec![(BlockId::ENTRY, Vec::new())]);
        while let Some((id, mut open)) = pending.pop() {
            let block = &function.blocks[id];
            for (index, statement) in block.statements.iter().enumerate() {
                let fault = match statement.kind {
                    StatementKind::RegionEnter(region) if open.contains(&region) => {
                        format!("r{region} is open already")
                    }
                    StatementKind::RegionEnter(_) if open.len() == MAX_DEPTH => {
                        format!("at most {MAX_DEPTH} regions nest")
                    }
                    StatementKind::RegionExit(region, _) if open.last() != Some(&region) => {
                        format!("r{region} is not the innermost open region")
                    }
                    StatementKind::Assign(_, Rvalue::Intrinsic(Intrinsic::CoroutineSuspend, _)) if !open.is_empty() => {
                        "a coroutine cannot suspend in a region".into()
                    }
                    _ => {
                        Self::step(&mut open, &statement.kind);
                        continue;
                    }
                };
                return Err((id, index, fault));
            }
            if let (TerminatorKind::Return, Some(region)) = (&block.terminator.kind, open.last()) {
                return Err((id, block.statements.len(), format!("r{region} is still open")));
            }
            for next in block.terminator.kind.successors() {
                match at_start[next].replace(open.clone()) {
                    None => pending.push((next, open.clone())),
                    Some(other) if other == open => {}
                    Some(_) => {
                        return Err((
                            id,
                            block.statements.len(),
                            "another way to that block has other regions open".into(),
                        ));
                    }
                }
            }
        }
        Ok(Self(at_start))
    }

    pub fn at_start(&self, block: BlockId) -> Vec<u32> {
        self.0.get(block).cloned().flatten().unwrap_or_default()
    }

    /// Follows a statement.
    pub fn step(open: &mut Vec<u32>, statement: &StatementKind) {
        match *statement {
            StatementKind::RegionEnter(region) => open.push(region),
            StatementKind::RegionExit(..) => drop(open.pop()),
            _ => {}
        }
    }
}
