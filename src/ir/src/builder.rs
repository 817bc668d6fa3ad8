//! Builds the body of a function, block by block.

use crate::{
    Block, BlockId, Call, Callee, Catch, Function, Inlining, Linkage, Local, LocalId, Name, Operand, Place, Position,
    Rvalue, Statement, StatementKind, Table, Terminator, TerminatorKind, Type,
};

/// Appends to a current block. A block that is never terminated ends in `unreachable`, and what is added after a
/// terminator lands in a fresh block that nothing reaches, so a front end need not track dead code.
pub struct BodyBuilder {
    function: Function,
    current: Option<BlockId>,
    position: Position,
}

impl BodyBuilder {
    /// Starts an internal, non-generic function. Change its other properties on the result of [`Self::finish`].
    pub fn new(name: Name, parameters: impl IntoIterator<Item = Local>, result: Type) -> Self {
        let locals: Table<_, _> = std::iter::once(Local { ty: result, name: None }).chain(parameters).collect();
        let function = Function {
            name,
            linkage: Linkage::Internal,
            generics: Vec::new(),
            bounds: Vec::new(),
            attributes: Vec::new(),
            native: None,
            argument_count: locals.len() as u32 - 1,
            locals,
            blocks: Table::new(),
            has_receiver: false,
            is_unsafe: false,
            inlining: Inlining::Default,
            source: None,
        };
        let mut builder = Self { function, current: None, position: Position::default() };
        builder.current = Some(builder.new_block());
        builder
    }

    /// Sets the position of what is added from now on.
    pub fn set_position(&mut self, position: Position) {
        self.position = position;
    }

    pub fn position(&self) -> Position {
        self.position
    }

    pub fn new_local(&mut self, ty: Type, name: Option<Name>) -> LocalId {
        self.function.locals.push(Local { ty, name })
    }

    pub fn local_type(&self, local: LocalId) -> Type {
        self.function.locals[local].ty
    }

    pub fn new_block(&mut self) -> BlockId {
        let terminator = Terminator { kind: TerminatorKind::Unreachable, position: self.position };
        self.function.blocks.push(Block { statements: Vec::new(), terminator })
    }

    /// Continues in a block that is not terminated yet.
    pub fn switch_to(&mut self, block: BlockId) {
        self.current = Some(block);
    }

    /// The block being filled, or `None` right after a terminator.
    pub fn current_block(&self) -> Option<BlockId> {
        self.current
    }

    pub fn push(&mut self, kind: StatementKind) {
        let position = self.position;
        self.open_block().statements.push(Statement { kind, position });
    }

    pub fn assign(&mut self, place: impl Into<Place>, rvalue: Rvalue) {
        self.push(StatementKind::Assign(place.into(), rvalue));
    }

    /// Evaluates `rvalue`, of type `ty`, into a new local.
    pub fn temporary(&mut self, ty: Type, rvalue: Rvalue) -> LocalId {
        let local = self.new_local(ty, None);
        self.assign(local, rvalue);
        local
    }

    pub fn terminate(&mut self, kind: TerminatorKind) {
        let position = self.position;
        let block = self.open_block();
        block.terminator = Terminator { kind, position };
        // Statements are large, and most blocks have fewer than a list first makes room for.
        block.statements.shrink_to_fit();
        self.current = None;
    }

    /// Ends the current block, if there is one, with a jump.
    pub fn goto(&mut self, target: BlockId) {
        if self.current.is_some() {
            self.terminate(TerminatorKind::Goto(target));
        }
    }

    /// Calls, and continues in a new block.
    pub fn call(
        &mut self,
        destination: impl Into<Place>,
        callee: Callee,
        arguments: Vec<Operand>,
        catches: Vec<Catch>,
    ) {
        let next = self.new_block();
        let call = Call { callee, arguments, destination: destination.into(), next, catches };
        self.terminate(TerminatorKind::Call(Box::new(call)));
        self.switch_to(next);
    }

    pub fn finish(self) -> Function {
        self.function
    }

    fn open_block(&mut self) -> &mut Block {
        let block = self.current.unwrap_or_else(|| self.new_block());
        self.current = Some(block);
        &mut self.function.blocks[block]
    }
}
