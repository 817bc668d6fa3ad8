//! The state of emitting one function or lambda, and where its variables live.

use larva_ir::{self as ir, BodyBuilder, Linkage, Name, Operand, Place, Rvalue, StatementKind, TerminatorKind, Type};
use rustc_hash::FxHashMap;

use super::Emitter;
use super::unwinding::Region;
use crate::model::{FunctionId, FunctionKind, Ty};
use crate::source::Span;
use crate::tree::{Body, LocalId, Stmt};

pub(super) struct BodyEmitter<'b, 'e, 'm, 'a> {
    pub emitter: &'b mut Emitter<'e, 'm, 'a>,
    pub body: &'b Body<'a>,
    /// The declared function that this is, or lies in.
    pub function: FunctionId,
    pub name: Name,
    /// That of its lambdas.
    pub linkage: Linkage,
    pub builder: BodyBuilder,
    pub places: FxHashMap<LocalId, Place>,
    /// The handles of the cells of shared variables.
    pub cells: FxHashMap<LocalId, ir::LocalId>,
    /// The locals whose scope is open, oldest first.
    pub live: Vec<ir::LocalId>,
    /// Every local whose scope has been opened so far.
    pub opened: Vec<ir::LocalId>,
    pub regions: Vec<Region>,
    pub lambda_count: u32,
    pub maker_count: u32,
    pub region_count: u32,
    pub is_unsafe: bool,
}

pub(super) fn emit_function<'a>(emitter: &mut Emitter<'_, '_, 'a>, id: FunctionId, body: &Body<'a>) -> ir::Function {
    let (model, function) = (emitter.model, &emitter.model.functions[id]);
    let this = model.types[function.owner].this;
    let makes_this = function.kind == FunctionKind::Constructor && model.constructs_itself(function.owner);
    let receiver = body.this.filter(|_| !makes_this);
    let is_borrowed = model.is_value(this) && this.as_primitive().is_none();
    let receiver_type = receiver.map(|_| emitter.receiver_type(this));
    let ((name, linkage), result) = (emitter.function_name(id), if makes_this { this } else { function.result });
    let has_receiver = receiver.is_some() && model.is_object(this) && function.kind != FunctionKind::Constructor;
    if let Some(native @ ir::Native::Import { .. }) = body.native.clone() {
        return ir::Function { linkage, ..emitter.c_import(id, name, native) };
    }
    let native = emitter.c_export(id).filter(|_| !emitter.mentions_enum(id));
    let mut code = BodyEmitter::new(emitter, body, id, name, receiver_type, &body.params, result);
    if linkage == Linkage::LinkOnce {
        code.linkage = Linkage::LinkOnce;
    }
    let braces = code.emitter.braces(id);
    code.receive(&body.params, receiver.is_some());

    match receiver.map(|id| (id, Place::from(ir::LocalId(1)))) {
        // A value's lambda may outlive the call, so they share a copy, which goes back when the method ends.
        Some((id, borrow)) if is_borrowed && body.locals[id].needs_cell() => {
            code.new_cell(id, borrow.clone().deref().into());
            let copy = Rvalue::Use(code.places[&id].clone().into());
            code.with_finally(
                |code| code.statements(body.statements),
                |code, _| code.builder.assign(borrow.deref(), copy),
            );
            code.end(&[], braces);
        }
        Some((id, argument)) => {
            code.bind(id, if is_borrowed { argument.deref() } else { argument });
            code.end(body.statements, braces);
        }
        None => code.end(body.statements, braces),
    }
    ir::Function { linkage, native, has_receiver, inlining: function.inlining, ..code.finish(function.span) }
}

impl Emitter<'_, '_, '_> {
    /// The import of a function by this linked name. It has the signature that [`emit_function`] gives the definition.
    pub(super) fn declaration(&mut self, id: FunctionId, name: Name) -> ir::Function {
        let (model, function) = (self.model, &self.model.functions[id]);
        let (this, is_constructor) = (model.types[function.owner].this, function.kind == FunctionKind::Constructor);
        let makes_this = is_constructor && model.constructs_itself(function.owner);
        let takes_this = !function.is_static && !makes_this;
        let builder = self.shallowly(|emitter| {
            let result = emitter.lower(if makes_this { this } else { function.result });
            let receiver = takes_this.then(|| ir::Local { ty: emitter.receiver_type(this), name: Some("this".into()) });
            let named = function.params.iter().zip(function.param_names);
            let parameters = named.map(|(&ty, name)| ir::Local { ty: emitter.lower(ty), name: Some(name.name.into()) });
            BodyBuilder::new(name.clone(), receiver.into_iter().chain(parameters), result)
        });
        let has_receiver = takes_this && model.is_object(this) && !is_constructor;
        ir::Function { linkage: Linkage::Import(name), has_receiver, blocks: ir::Table::new(), ..builder.finish() }
    }
}

impl<'b, 'e, 'm, 'a> BodyEmitter<'b, 'e, 'm, 'a> {
    pub fn new(
        emitter: &'b mut Emitter<'e, 'm, 'a>,
        body: &'b Body<'a>,
        function: FunctionId,
        name: Name,
        receiver: Option<Type>,
        params: &[LocalId],
        result: Ty<'a>,
    ) -> Self {
        let result = emitter.lower(result);
        let receiver = receiver.map(|ty| ir::Local { ty, name: Some("this".into()) });
        let parameter = |&id: &LocalId| ir::Local {
            ty: emitter.lower(body.locals[id].ty),
            name: body.locals[id].name.map(Name::from),
        };
        let builder = BodyBuilder::new(name.clone(), receiver.into_iter().chain(params.iter().map(parameter)), result);
        Self {
            emitter,
            body,
            function,
            name,
            linkage: Linkage::Internal,
            builder,
            places: FxHashMap::default(),
            cells: FxHashMap::default(),
            live: Vec::new(),
            opened: Vec::new(),
            regions: Vec::new(),
            lambda_count: 0,
            maker_count: 0,
            region_count: 0,
            is_unsafe: false,
        }
    }

    /// Binds the parameters to the arguments.
    pub fn receive(&mut self, params: &[LocalId], has_receiver: bool) {
        for (&id, argument) in params.iter().zip(1 + u32::from(has_receiver)..) {
            self.bind(id, ir::LocalId(argument).into());
        }
    }

    /// Makes `place` the home of a variable, unless it needs a cell, which then starts with what `place` holds.
    fn bind(&mut self, id: LocalId, place: Place) {
        if self.body.locals[id].needs_cell() {
            self.new_cell(id, place.into());
        } else {
            self.places.insert(id, place);
        }
    }

    /// Emits the last statements. The checker has shown that a function with a result cannot get past them.
    pub fn end(&mut self, statements: &[Stmt<'a>], braces: Option<Span>) {
        self.statements(statements);
        braces.into_iter().for_each(|braces| self.at_end(braces));
        if self.builder.current_block().is_some() && self.builder.local_type(ir::LocalId::RESULT) == Type::UNIT {
            self.builder.terminate(TerminatorKind::Return);
        }
    }

    pub fn finish(self, span: Span) -> ir::Function {
        let is_hidden = self.emitter.model.is_library(span.file);
        ir::Function {
            attributes: is_hidden
                .then(|| ir::Attribute::with_texts(ir::Attribute::DEBUG_HIDDEN, []))
                .into_iter()
                .chain(self.emitter.memory_attributes(span))
                .collect(),
            linkage: self.linkage,
            generics: self.emitter.generic_names(self.emitter.model.functions[self.function].generics),
            is_unsafe: self.is_unsafe,
            source: Some(self.emitter.source(span)),
            ..self.builder.finish()
        }
    }

    /// Sets the position of what is emitted next.
    pub fn at(&mut self, span: Span) {
        self.builder.set_position(self.emitter.position(span));
    }

    /// A new local that lives until the current scope ends.
    pub fn scoped_local(&mut self, ty: Type, name: Option<&str>) -> ir::LocalId {
        let local = self.builder.new_local(ty, name.map(Name::from));
        self.builder.push(StatementKind::StorageLive(local));
        self.live.push(local);
        self.opened.push(local);
        local
    }

    /// Runs `inside`, then ends the locals that it has started.
    pub fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let start = self.live.len();
        inside(self);
        let is_reached = self.builder.current_block().is_some();
        for local in self.live.drain(start..).rev().filter(|_| is_reached) {
            self.builder.push(StatementKind::StorageDead(local));
        }
    }

    /// Where a jump or an exception lands: ends every local that was started since `opened` had this length.
    pub fn end_locals(&mut self, since: usize, until: usize) {
        for &local in self.opened[since..until].iter().rev() {
            self.builder.push(StatementKind::StorageDead(local));
        }
    }

    /// Moves a variable to a new cell that holds `contents`.
    pub fn new_cell(&mut self, id: LocalId, contents: Operand) {
        let variable = &self.body.locals[id];
        let ty = self.emitter.lower(variable.ty);
        let class = self.emitter.cell_class(ty);
        let fresh = self.allocate_unasked(Type::handle(class), Rvalue::NewObject(class, None));
        self.builder.assign(Place::from(fresh).deref().field(0), Rvalue::Use(contents));
        let cell =
            self.cells.get(&id).copied().unwrap_or_else(|| self.scoped_local(Type::handle(class), variable.name));
        self.builder.assign(cell, Rvalue::Use(fresh.into()));
        self.use_cell(id, cell);
    }

    pub fn use_cell(&mut self, id: LocalId, cell: ir::LocalId) {
        self.cells.insert(id, cell);
        self.places.insert(id, Place::from(cell).deref().field(0));
    }
}
