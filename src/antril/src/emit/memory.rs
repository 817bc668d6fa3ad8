//! What depends on the memory mode: allocation, destructors and regions.

use larva_ir::{
    self as ir, Attribute, BodyBuilder, Callee, Mode, Operand, Rvalue, StatementKind, TerminatorKind, Type,
};

use super::Emitter;
use super::body::BodyEmitter;
use super::generated::{call, start};
use super::types::parameters;
use crate::model::{Model, Ty};
use crate::source::Span;
use crate::tree::Stmt;

pub(super) fn of_program(model: &Model<'_>) -> Mode {
    model.sources.files().iter().rfind(|file| model.is_own(file.id())).map_or(Mode::Tracing, |file| file.memory)
}

fn in_mode(name: &str) -> Attribute {
    Attribute::with_texts(Attribute::MODE, [name.into()])
}

impl<'a> Emitter<'_, '_, 'a> {
    /// For a function that is declared there.
    pub(super) fn memory_attributes(&self, declared: Span) -> Vec<Attribute> {
        if self.is_plainly_traced {
            return Vec::new();
        }
        let mode = match self.model.sources.file(declared.file).memory {
            _ if self.model.is_library(declared.file) => Some(Attribute::ANY_MODE),
            own => (own != self.module.memory).then(|| own.name()),
        };
        mode.map(in_mode).into_iter().chain([Attribute::with_texts(Attribute::TEMPORARIES, [])]).collect()
    }

    /// For the function that stands for a project's sources. A module counts if any that it depends on does.
    pub(super) fn counting_attribute(&self) -> Option<Attribute> {
        self.model.sources.has_mode(Mode::Counting).then(|| in_mode(Mode::Counting.name()))
    }

    /// Gives its destructors to an object that has just been made.
    pub(super) fn finalize(&mut self, builder: &mut BodyBuilder, object: ir::LocalId, class: Ty<'a>) {
        let model = self.model;
        let destructors = model.destructors(class);
        let mut functions: Vec<_> =
            destructors.iter().map(|it| self.instance(it.function, it.owner.args(), false)).collect();
        let finalizer = match destructors[..] {
            [] => return,
            [_] => functions.remove(0),
            [first, ..] => ir::FunctionRef {
                id: self.all_destructors(first.owner),
                type_arguments: self.lower_all(first.owner.args()),
            },
        };
        builder.push(StatementKind::Finalize(object.into(), Callee::Direct(finalizer)));
    }

    fn all_destructors(&mut self, class: Ty<'a>) -> ir::FunctionId {
        let (model, id) = (self.model, self.model.definition(class).expect("it is a class"));
        if let Some(&known) = self.finalizers.get(&id) {
            return known;
        }
        let def = &model.types[id];
        let mut builder = start(format!("{}.$Destroy", model.qualified_name(id)), &[self.lower(def.this)], Type::UNIT);
        for destructor in model.destructors(def.this) {
            let base = self.lower(destructor.owner);
            let this = builder.temporary(base, Rvalue::HandleCast(ir::LocalId(1).into(), base));
            let callee = Callee::Direct(self.instance(destructor.function, destructor.owner.args(), false));
            call(&mut builder, callee, vec![this.into()], Type::UNIT);
        }
        let function = self.add(builder, ir::Constant::Unit.into(), self.generic_names(def.generics), def.span);
        *self.finalizers.entry(id).or_insert(function)
    }
}

impl<'a> BodyEmitter<'_, '_, '_, 'a> {
    /// A zeroed object of a declared class.
    pub(super) fn allocate(&mut self, class: Ty<'a>, length: Option<Operand>) -> ir::LocalId {
        let model = self.emitter.model;
        self.emitter.instantiate(class);
        let (ty, fresh) = (self.emitter.lower(class), Rvalue::NewObject(self.emitter.structure(class), length));
        if model.definition(class).is_some_and(|id| model.is_library(model.types[id].span.file)) {
            return self.allocate_unasked(ty, fresh);
        }
        let object = self.builder.temporary(ty, fresh);
        self.emitter.finalize(&mut self.builder, object, class);
        object
    }

    /// For what the language or the library needs, and nobody will delete. Manual code has a traced function make it.
    pub(super) fn allocate_unasked(&mut self, ty: Type, mut fresh: Rvalue) -> ir::LocalId {
        let (model, function) = (self.emitter.model, &self.emitter.model.functions[self.function]);
        if model.sources.file(function.span.file).memory != Mode::Manual {
            return self.builder.temporary(ty, fresh);
        }
        let length = match &mut fresh {
            Rvalue::NewArray(_, length) | Rvalue::NewObject(_, Some(length)) => {
                Some(std::mem::replace(length, ir::LocalId(1).into()))
            }
            _ => None,
        };
        self.maker_count += 1;
        let mut maker =
            start(format!("{}.$New{}", self.name, self.maker_count), length.as_ref().map(|_| Type::I32).as_slice(), ty);
        maker.assign(ir::LocalId::RESULT, fresh);
        maker.terminate(TerminatorKind::Return);
        let (generics, attributes) =
            (self.emitter.generic_names(function.generics), vec![in_mode(Mode::Tracing.name())]);
        let maker = ir::Function { generics, attributes, linkage: self.linkage.clone(), ..maker.finish() };
        let maker = ir::FunctionRef {
            id: self.emitter.functions.push(Some(maker)),
            type_arguments: parameters(function.generics.len()),
        };
        let object = self.builder.new_local(ty, None);
        self.builder.call(object, Callee::Direct(maker), Vec::from_iter(length), Vec::new());
        object
    }

    /// An exception that leaves it is carried out of it.
    pub(super) fn region(&mut self, body: &Stmt<'a>) {
        self.region_count += 1;
        let number = self.region_count;
        self.builder.push(StatementKind::RegionEnter(number));
        self.with_finally(
            |code| code.statement(body),
            |code, exception| {
                code.at_end(body.span);
                code.builder.push(StatementKind::RegionExit(number, exception));
            },
        );
    }
}
