//! The locals, blocks and statements of a function.

use super::cursor::Cursor;
use super::names::unknown;
use super::offsets::{BlockOffsets, BodyOffsets};
use super::{Parsed, Parser, Problem};
use crate::spelling::names_local;
use crate::{
    Block, BlockId, FunctionId, LocalId, Position, Source, Statement, StatementKind, Table, Terminator, TerminatorKind,
};
use smallvec::{SmallVec, smallvec};

/// A body that is still to be read.
#[derive(Clone, Copy)]
pub(super) struct Pending<'t> {
    pub id: FunctionId,
    /// The offset of the function.
    pub at: usize,
    /// At its `{`.
    pub cursor: Cursor<'t>,
    /// Its positions are those of the text itself.
    pub is_own_source: bool,
    /// Its calls through addresses go to C.
    pub has_native_calls: bool,
}

/// What a line of a block comes to.
#[derive(Default)]
struct Line {
    statements: SmallVec<[StatementKind; 1]>,
    terminator: Option<TerminatorKind>,
}

impl From<StatementKind> for Line {
    fn from(statement: StatementKind) -> Self {
        Self { statements: smallvec![statement], terminator: None }
    }
}

impl From<TerminatorKind> for Line {
    fn from(terminator: TerminatorKind) -> Self {
        Self { terminator: Some(terminator), ..Self::default() }
    }
}

/// Sorts what the text declares by its number, and refuses a number that it has twice.
fn sort_by_number<T>(items: &mut [(u32, usize, T)], prefix: &str) -> Parsed {
    items.sort_by_key(|&(number, ..)| number);
    match items.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some([_, (number, at, _)]) => Err(Problem::new(*at, format!("there is a `{prefix}{number}` already"))),
        _ => Ok(()),
    }
}

impl<'a> Parser<'a> {
    pub(super) fn postpone(&mut self, pending: Pending<'a>) -> Parsed {
        let Some(after) = self.cursor.past_brackets(b'{', b'}') else {
            // Reading it tells better than the brackets do what is wrong.
            self.body(pending)?;
            return Err(Problem::new(pending.cursor.at, "this `{` is never closed"));
        };
        self.cursor = after;
        self.bodies.push(pending);
        Ok(())
    }

    pub(super) fn body(&mut self, pending: Pending<'a>) -> Parsed {
        let function = &mut self.module.functions[pending.id];
        if pending.is_own_source {
            function.source = Some(Source { file: self.path.clone(), line: self.lines.position(pending.at).line });
        }
        self.generics.clone_from(&function.generics);
        self.cursor = pending.cursor;
        self.cursor.expect("{")?;
        let locals = self.declare_locals(pending)?;
        let mut blocks = Vec::new();
        while blocks.is_empty() || !self.cursor.eat("}") {
            let what = if blocks.is_empty() { "`let` or `bb0`" } else { "a block or `}`" };
            let (at, number) = (self.cursor.at, self.cursor.numbered("bb", what)?);
            blocks.push((number, at, self.block(pending)?));
        }
        sort_by_number(&mut blocks, "bb")?;
        if blocks[0].0 != 0 {
            return Err(Problem::new(pending.at, "the function has no `bb0` to start at"));
        }
        let (mut blocks, mut offsets): (Vec<_>, Vec<_>) = blocks
            .into_iter()
            .map(|(number, _, (block, statements))| (block, BlockOffsets { number, statements }))
            .unzip();
        resolve_targets(&mut blocks, &mut offsets)?;
        self.module.functions[pending.id].blocks = blocks.into();
        super::native::mark_calls(&mut self.module.functions[pending.id], pending.has_native_calls);
        self.offsets.bodies.insert(pending.id, BodyOffsets { locals, blocks: offsets.into() });
        Ok(())
    }

    fn declare_locals(&mut self, pending: Pending<'a>) -> Parsed<Table<LocalId, (u32, usize)>> {
        let signature = std::mem::take(&mut self.module.functions[pending.id].locals);
        let mut locals: Vec<_> = (0..).zip(signature.into_values()).map(|(n, local)| (n, pending.at, local)).collect();
        let mut has_result = false;
        while self.cursor.eat_word("let") {
            let (at, (number, mut local)) = (self.cursor.at, self.local_declaration(pending.id)?);
            self.cursor.expect(";")?;
            local.name = local.name.or(self.cursor.trailing_comment().filter(|it| names_local(it)).map(Into::into));
            if number != 0 || std::mem::replace(&mut has_result, true) {
                locals.push((number, at, local));
            } else if local.ty == locals[0].2.ty {
                locals[0] = (number, at, local);
            } else {
                return Err(Problem::of_kind("TypeMismatch", at, "`_0` must have the type of the function's result"));
            }
        }
        sort_by_number(&mut locals, "_")?;
        self.locals = locals.iter().map(|&(number, ..)| number).collect();
        let offsets = locals.iter().map(|&(number, at, _)| (number, at)).collect();
        self.module.functions[pending.id].locals = locals.into_iter().map(|(.., local)| local).collect();
        Ok(offsets)
    }

    pub(super) fn local(&mut self) -> Parsed<LocalId> {
        let (at, number) = (self.cursor.at, self.cursor.numbered("_", "a local, such as `_1`")?);
        let index = self.locals.binary_search(&number).map_err(|_| unknown(at, "local", &format!("_{number}")))?;
        Ok(LocalId(index as u32))
    }

    /// The block after its label. Its targets are still the numbers of the text.
    fn block(&mut self, pending: Pending<'a>) -> Parsed<(Block, Vec<(usize, usize)>)> {
        self.cursor.expect(":")?;
        self.cursor.expect("{")?;
        let (mut statements, mut offsets, mut index) = (Vec::new(), Vec::new(), 0);
        loop {
            let (at, line) = (self.cursor.at, self.line(pending.id)?);
            self.cursor.expect(";")?;
            let position = self.position(at, pending.is_own_source)?;
            offsets.extend(std::iter::repeat_n(
                (index, at),
                line.statements.len() + usize::from(line.terminator.is_some()),
            ));
            index += 1;
            statements.extend(line.statements.into_iter().map(|kind| Statement { kind, position }));
            if let Some(kind) = line.terminator {
                if !self.cursor.eat("}") {
                    return Err(self.cursor.expected("`}` after the block's terminator"));
                }
                return Ok((Block { statements, terminator: Terminator { kind, position } }, offsets));
            }
        }
    }

    /// The `@line:column` after a statement that starts at `at`.
    fn position(&mut self, at: usize, is_own_source: bool) -> Parsed<Position> {
        if !self.cursor.sees("@") {
            return Ok(if is_own_source { self.lines.position(at) } else { Position::default() });
        } else if is_own_source {
            let message = "a position needs `[larva.source(\"file\", line)]` before its function";
            return Err(Problem::new(self.cursor.at, message));
        }
        self.cursor.expect("@")?;
        let line = self.cursor.number()?;
        Ok(Position { line, column: if self.cursor.eat(":") { self.cursor.number()? } else { 1 } })
    }

    fn line(&mut self, function: FunctionId) -> Parsed<Line> {
        let (start, word) = (self.cursor, self.cursor.word());
        if self.cursor.sees("}") || self.cursor.sees_numbered("bb") && !self.is_global(word) {
            return Err(self.cursor.expected("a statement, or a terminator such as `return;` to end the block"));
        }
        // A global may be called as a keyword is.
        if self.cursor.eat(word) && !self.cursor.sees("=") && !self.cursor.sees("::") {
            match word {
                "nop" => return Ok(Line::default()),
                "StorageLive" => return Ok(StatementKind::StorageLive(self.parenthesized(Self::local)?).into()),
                "StorageDead" => return Ok(StatementKind::StorageDead(self.parenthesized(Self::local)?).into()),
                "free" => return Ok(StatementKind::Free(self.parenthesized(Self::place)?).into()),
                "drop" => {
                    let line = Line::from(StatementKind::Drop(self.parenthesized(Self::place)?));
                    let next = self.cursor.sees("->").then(|| self.next_block()).transpose()?;
                    return Ok(Line { terminator: next.map(TerminatorKind::Goto), ..line });
                }
                "finalize" if self.cursor.sees("(") => {
                    return self
                        .pair(Self::place, Self::finalizer)
                        .map(|(place, it)| StatementKind::Finalize(place, it).into());
                }
                "region_enter" => return Ok(StatementKind::RegionEnter(self.parenthesized(Self::region)?).into()),
                "region_exit" => return self.parenthesized(Self::region_exit).map(Line::from),
                _ if let Some(terminator) = self.terminator(word)? => return Ok(terminator.into()),
                _ if !word.starts_with('_') && !self.cursor.sees("[") && !word.contains('.') => {
                    return Err(start.expected("a statement"));
                }
                _ => {}
            }
        }
        self.cursor = start;
        let place = self.place()?;
        self.cursor.expect("=")?;
        if self.sees_call() {
            return self.call(place, function).map(Line::from);
        }
        let rvalue = self.rvalue(function)?;
        let finalizer = self.cursor.eat_word("finalized").then(|| self.finalizer()).transpose()?;
        let finalize = finalizer.map(|finalizer| StatementKind::Finalize(place.clone(), finalizer));
        Ok(Line {
            statements: std::iter::once(StatementKind::Assign(place, rvalue)).chain(finalize).collect(),
            terminator: None,
        })
    }

    fn region(&mut self) -> Parsed<u32> {
        self.cursor.numbered("r", "a region, such as `r0`")
    }

    fn region_exit(&mut self) -> Parsed<StatementKind> {
        Ok(StatementKind::RegionExit(self.region()?, self.cursor.eat(",").then(|| self.local()).transpose()?))
    }
}

/// Turns the text's numbers into indices. If there is a way back to the first block, that moves to the end.
fn resolve_targets(blocks: &mut Vec<Block>, offsets: &mut Vec<BlockOffsets>) -> Parsed {
    let moved_entry = BlockId(blocks.len() as u32);
    let mut is_reentered = false;
    for (block, own) in blocks.iter_mut().zip(offsets.iter()) {
        let normal_count = block.terminator.kind.normal_successors().count();
        for (position, target) in block.terminator.kind.successors_mut().enumerate() {
            let at = own.statements[block.statements.len()].1;
            let index = offsets.binary_search_by_key(&target.0, |it| it.number);
            *target = BlockId(index.map_err(|_| unknown(at, "block", &format!("bb{}", target.0)))? as u32);
            if *target == BlockId::ENTRY && position < normal_count {
                (*target, is_reentered) = (moved_entry, true);
            }
        }
    }
    if is_reentered {
        let position = blocks[0].statements.first().map_or(blocks[0].terminator.position, |it| it.position);
        let terminator = Terminator { kind: TerminatorKind::Goto(moved_entry), position };
        let first = std::mem::replace(&mut blocks[0], Block { statements: Vec::new(), terminator });
        blocks.push(first);
        offsets.push(offsets[0].clone());
    }
    Ok(())
}
