//! The locals and blocks of a function.

use std::fmt::{self, Display, Formatter};

use super::{Printer, list, word_if};
use crate::spelling::{is_letter, label, names_local, quoted, requirement_name};
use crate::{
    Call, Callee, Catch, Constant, Function, Local, LocalId, Operand, Place, PlaceBase, Position, Projection,
    Requirement, Rvalue, StatementKind, TerminatorKind, Type, UnaryOp,
};

fn position(position: Position) -> String {
    if position == Position::default() { String::new() } else { format!(" @{}:{}", position.line, position.column) }
}

impl<'m> Printer<'m> {
    pub(super) fn local(self, id: LocalId, local: &Local, with_name: bool) -> String {
        match local.name.as_ref().filter(|_| with_name) {
            Some(name) => format!("_{} {}: {}", id.0, label(name), self.ty(local.ty)),
            None => format!("_{}: {}", id.0, self.ty(local.ty)),
        }
    }

    pub(super) fn body(self, f: &mut Formatter<'_>, function: &'m Function) -> fmt::Result {
        writeln!(f, " {{")?;
        for (id, local) in function.locals.iter().filter(|(id, _)| !(1..=function.argument_count).contains(&id.0)) {
            match local.name.as_ref().filter(|name| names_local(name)) {
                Some(name) => writeln!(f, "    {:27} // {name}", format!("let mut {};", self.local(id, local, false)))?,
                None => writeln!(f, "    let mut {};", self.local(id, local, true))?,
            }
        }
        for (id, block) in function.blocks.iter() {
            writeln!(f, "\n    bb{}: {{", id.0)?;
            for statement in &block.statements {
                writeln!(f, "        {};{}", self.statement(function, &statement.kind), position(statement.position))?;
            }
            let terminator = &block.terminator;
            writeln!(f, "        {};{}", self.terminator(function, &terminator.kind), position(terminator.position))?;
            writeln!(f, "    }}")?;
        }
        writeln!(f, "}}")
    }

    fn statement(self, function: &Function, statement: &'m StatementKind) -> String {
        match statement {
            StatementKind::Assign(place, rvalue) => {
                format!("{} = {}", self.place(place), self.rvalue(function, rvalue))
            }
            StatementKind::Free(place) => format!("free({})", self.place(place)),
            StatementKind::Drop(place) => format!("drop({})", self.place(place)),
            StatementKind::Finalize(place, Callee::Direct(function)) => {
                format!("finalize({}, fn {})", self.place(place), self.function_ref(function))
            }
            StatementKind::Finalize(place, Callee::Indirect(code)) => {
                format!("finalize({}, {})", self.place(place), self.operand(code))
            }
            StatementKind::Finalize(..) => unreachable!("it is verified"),
            StatementKind::RegionEnter(region) => format!("region_enter(r{region})"),
            StatementKind::RegionExit(region, None) => format!("region_exit(r{region})"),
            StatementKind::RegionExit(region, Some(carried)) => format!("region_exit(r{region}, _{})", carried.0),
            StatementKind::StorageLive(local) => format!("StorageLive(_{})", local.0),
            StatementKind::StorageDead(local) => format!("StorageDead(_{})", local.0),
        }
    }

    fn place(self, place: &'m Place) -> impl Display + 'm {
        fmt::from_fn(move |f| {
            place.projections.iter().filter(|&&it| it == Projection::Deref).try_for_each(|_| f.write_str("(*"))?;
            match &place.base {
                PlaceBase::Local(local) => write!(f, "_{}", local.0)?,
                PlaceBase::Global(id, arguments) => self.applied(&self.module.globals[*id].name, arguments).fmt(f)?,
            }
            place.projections.iter().try_for_each(|projection| match projection {
                Projection::Deref => f.write_str(")"),
                Projection::Field(index) => write!(f, ".{index}"),
                Projection::Index(local) => write!(f, "[_{}]", local.0),
            })
        })
    }

    fn operand(self, operand: &'m Operand) -> String {
        match operand {
            Operand::Copy(place) => format!("copy {}", self.place(place)),
            Operand::Move(place) => format!("move {}", self.place(place)),
            Operand::Constant(constant @ Constant::Array(..)) => self.constant(constant),
            Operand::Constant(constant) => format!("const {}", self.constant(constant)),
        }
    }

    fn operands(self, operands: &'m [Operand]) -> String {
        list(operands.iter().map(|operand| self.operand(operand)))
    }

    fn rvalue(self, function: &Function, rvalue: &'m Rvalue) -> String {
        let (operand, place, ty) = (|it| self.operand(it), |it| self.place(it), |it: &Type| self.ty(*it));
        match rvalue {
            Rvalue::Use(Operand::Copy(it @ Place { base: PlaceBase::Global(..), projections }))
                if projections.is_empty() =>
            {
                place(it).to_string()
            }
            Rvalue::Use(value) => operand(value),
            Rvalue::Binary(op, left, right) => format!("{}({}, {})", op.name(), operand(left), operand(right)),
            Rvalue::Overflows(op, left, right) => {
                format!("{}Overflows({}, {})", op.name(), operand(left), operand(right))
            }
            Rvalue::Unary(UnaryOp::Neg, value) => format!("Neg({})", operand(value)),
            Rvalue::Unary(UnaryOp::Not, value) => format!("Not({})", operand(value)),
            Rvalue::Borrow { place: it, is_mutable } => format!("&{}{}", word_if(*is_mutable, "mut "), place(it)),
            Rvalue::RawAddress(it) => format!("&raw {}", place(it)),
            Rvalue::Offset(pointer, count) => format!("Offset({}, {})", operand(pointer), operand(count)),
            Rvalue::Cast(value, to) | Rvalue::HandleCast(value, to) => {
                match (matches!(rvalue, Rvalue::HandleCast(..)), self.module.is_handle_cast(function, value, *to)) {
                    (false, true) => format!("Cast({}, {})", operand(value), ty(to)),
                    (true, false) => format!("HandleCast({}, {})", operand(value), ty(to)),
                    _ => format!("{} as {}", operand(value), ty(to)),
                }
            }
            Rvalue::ToObject(value, to) => format!("ToObject({}, {})", operand(value), ty(to)),
            Rvalue::FromObject(value, to) => format!("FromObject({}, {})", operand(value), ty(to)),
            Rvalue::IsInstance(value, of) => format!("IsInstance({}, {})", operand(value), ty(of)),
            Rvalue::NewObject(class, None) => format!("new {}", ty(class)),
            Rvalue::NewObject(class, Some(length)) => format!("gc {}", self.sequence(*class, length)),
            Rvalue::NewArray(element, length) => format!("gc [{}; {}]", ty(element), operand(length)),
            Rvalue::Len(it) => format!("Len({})", place(it)),
            Rvalue::SizeOf(it) => format!("SizeOf({})", ty(it)),
            Rvalue::Zeroed(it) if self.module.is_zeroable(*it) => format!("zeroed {}", ty(it)),
            Rvalue::Zeroed(it) => format!("filler {}", ty(it)),
            Rvalue::Wrap(value) => format!("wrap {}", operand(value)),
            Rvalue::Unwrap(value) => format!("unwrap {}", operand(value)),
            Rvalue::IsNull(it) => format!("is_null {}", place(it)),
            Rvalue::Intrinsic(it, operands) => {
                format!("intrinsic {:?}({})", it.signature().name, self.operands(operands))
            }
            Rvalue::Collected(value) => format!("gc {}", operand(value)),
            Rvalue::Alloc(value) => format!("alloc {}", operand(value)),
            Rvalue::AllocSequence(it, length) => format!("alloc {}", self.sequence(*it, length)),
            Rvalue::Boxed(value) => format!("box {}", operand(value)),
            Rvalue::BoxedSequence(it, length) => format!("box {}", self.sequence(*it, length)),
            Rvalue::FunctionAddress(function) => format!("fn {}", self.function_ref(function)),
            Rvalue::NativeAddress(function) => format!("native fn {}", self.function_ref(function)),
            Rvalue::RequirementAddress(requirement) => format!("impl {}", self.requirement(requirement)),
            Rvalue::TypeId(it) => format!("typeid {}", ty(it)),
            Rvalue::ClassId { class, is_end } => {
                format!("classid{} {}", word_if(*is_end, ".end"), quoted(&self.module.structs[*class].name))
            }
            Rvalue::Caught => "caught".into(),
        }
    }

    /// `[T; n]` or `Owner [T; n]`.
    fn sequence(self, ty: Type, length: &'m Operand) -> String {
        let element = self.module.element_type(ty).expect("it is verified");
        let owner = if ty.as_struct().is_some() { format!("{} ", self.ty(ty)) } else { String::new() };
        format!("{owner}[{}; {}]", self.ty(element), self.operand(length))
    }

    fn terminator(self, function: &Function, terminator: &'m TerminatorKind) -> String {
        match terminator {
            TerminatorKind::Goto(target) => format!("goto -> bb{}", target.0),
            TerminatorKind::If { condition, then, otherwise } => {
                format!("if {} -> [true: bb{}, false: bb{}]", self.operand(condition), then.0, otherwise.0)
            }
            TerminatorKind::Switch { value, targets, otherwise } => {
                let cases = targets.iter().enumerate().map(|(case, target)| format!("{case}: bb{}", target.0));
                let otherwise = format!("otherwise: bb{}", otherwise.0);
                format!("switch {} -> [{}]", self.operand(value), list(cases.chain([otherwise])))
            }
            TerminatorKind::Call(call) => self.call(function, call),
            TerminatorKind::Throw { exception, is_rethrow, catches } => {
                format!("{}throw {}{}", word_if(*is_rethrow, "re"), self.operand(exception), self.catches(" ", catches))
            }
            TerminatorKind::Resume { catches } => format!("resume{}", self.catches(" ", catches)),
            TerminatorKind::Return => "return".into(),
            TerminatorKind::Unreachable => "unreachable".into(),
        }
    }

    fn call(self, function: &Function, call: &'m Call) -> String {
        let callee = match &call.callee {
            Callee::Direct(function) => self.function_ref(function),
            Callee::Method(method) => format!("method {}", self.method(*method)),
            Callee::Static(subject, method) => format!("static {} as {}", self.ty(*subject), self.method(*method)),
            Callee::Indirect(code) => format!("call {}", self.operand(code)),
            Callee::Native(code) => format!("native call {}", self.operand(code)),
            Callee::Required(requirement) => {
                format!("require {}{}", self.required_of(function, requirement), requirement_name(&requirement.name))
            }
        };
        let (destination, arguments) = (self.place(&call.destination), self.operands(&call.arguments));
        format!("{destination} = {callee}({arguments}) -> bb{}{}", call.next.0, self.catches(" unwind ", &call.catches))
    }

    /// `T.` for the type parameter that declares the requirement, if one does and its name is plain.
    fn required_of(self, function: &Function, requirement: &Requirement) -> String {
        let bound = function.bounds.iter().find(|bound| bound.requirements.contains(requirement));
        let name = bound.map(|bound| self.ty(Type::parameter(bound.parameter)).to_string());
        name.filter(|name| name.chars().all(is_letter)).map_or(String::new(), |name| name + ".")
    }

    fn catches(self, before: &str, catches: &[Catch]) -> String {
        let clause = |catch: &Catch| match catch.ty {
            Some(ty) => format!("catch {} -> bb{}", self.ty(ty), catch.handler.0),
            None => format!("catch _ -> bb{}", catch.handler.0),
        };
        if catches.is_empty() { String::new() } else { format!("{before}[{}]", list(catches.iter().map(clause))) }
    }
}
