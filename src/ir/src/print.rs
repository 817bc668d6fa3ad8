//! The text form of a verified module.

use std::fmt::{self, Display, Formatter};

use crate::names::{Style, quoted};
use crate::{
    Call, Callee, Catch, Constant, Constraint, EntryStyle, Function, FunctionRef, Global, Id, Inlining, Linkage,
    MethodRef, MethodTable, MethodTarget, Module, Name, Operand, Place, PlaceBase, Position, Primitive, Projection,
    Requirement, Rvalue, StatementKind, Struct, StructKind, TerminatorKind, Type,
};

/// Like `format!`, but formats only when it is displayed.
macro_rules! lazy {
    ($($arguments:tt)*) => { fmt::from_fn(move |f| write!(f, $($arguments)*)) };
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn word_if(condition: bool, word: &str) -> &str {
    if condition { word } else { "" }
}

/// What goes before an item's keyword, and after its head.
fn linkage_words(linkage: &Linkage) -> (&'static str, String) {
    match linkage {
        Linkage::Internal => ("", String::new()),
        Linkage::Export => ("export ", String::new()),
        Linkage::LinkOnce => ("linkonce ", String::new()),
        Linkage::Import(symbol) => ("import ", format!(" from {}", quoted(symbol))),
    }
}

fn position(position: Position) -> impl Display {
    fmt::from_fn(
        move |f| if position.line == 0 { Ok(()) } else { write!(f, " @{}:{}", position.line, position.column) },
    )
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let scope = |generics| Printer { module: self, generics };
        let function_name = |id| quoted(&self.functions[id].name);
        writeln!(f, "module {}", quoted(&self.name))?;
        self.structs.values().try_for_each(|item| scope(&item.generics).structure(f, item))?;
        self.globals.values().try_for_each(|global| scope(&global.generics).global(f, global))?;
        for table in &self.tables {
            scope(table.subject.as_struct().map_or(&[], |(id, _)| &self.structs[id].generics)).table(f, table)?;
        }
        for implementation in &self.implementations {
            writeln!(f, "impl {} = {}", quoted(&implementation.requirement), function_name(implementation.function))?;
        }
        self.initializers.iter().try_for_each(|&id| writeln!(f, "initializer {}", function_name(id)))?;
        if let Some(entry) = &self.entry {
            let style = word_if(entry.style == EntryStyle::Program, "program ");
            writeln!(f, "entry {style}{} as {}", function_name(entry.function), function_name(entry.declared))?;
        }
        self.functions.values().try_for_each(|function| scope(&function.generics).function(f, function))
    }
}

impl Module {
    pub(crate) fn constraint_text(&self, constraint: &Constraint) -> String {
        let operand = |part: &Constraint| match part {
            Constraint::All(_) | Constraint::OneOf(_) => format!("({})", self.constraint_text(part)),
            _ => self.constraint_text(part),
        };
        match constraint {
            Constraint::Any => "any".into(),
            Constraint::Group(group) => group.name(),
            Constraint::Exact(ty) => self.type_name(*ty, Style::Text(&[])).to_string(),
            Constraint::Wide(name) => name.to_string(),
            Constraint::AtMostBits(bits) => format!("size <= {bits}"),
            Constraint::All(parts) => parts.iter().map(operand).collect::<Vec<_>>().join(" & "),
            Constraint::OneOf(parts) => parts.iter().map(operand).collect::<Vec<_>>().join(" | "),
            Constraint::Not(part) => format!("!{}", operand(part)),
        }
    }
}

#[derive(Clone, Copy)]
struct Printer<'m> {
    module: &'m Module,
    generics: &'m [Name],
}

impl<'m> Printer<'m> {
    fn ty(self, ty: Type) -> impl Display + 'm {
        self.module.type_name(ty, Style::Text(self.generics))
    }

    fn types(self, types: &[Type]) -> String {
        list(types.iter().map(|&ty| self.ty(ty)))
    }

    fn declared(self, name: &str) -> String {
        match list(self.generics.iter().map(|name| quoted(name))) {
            generics if generics.is_empty() => quoted(name).to_string(),
            generics => format!("{}<{generics}>", quoted(name)),
        }
    }

    fn applied(self, name: &'m str, arguments: &'m [Type]) -> impl Display + 'm {
        let separator = word_if(!arguments.is_empty(), "::");
        lazy!("{}{separator}{}", quoted(name), self.module.type_arguments(arguments, Style::Text(self.generics)))
    }

    fn function_ref(self, function: &'m FunctionRef) -> impl Display + 'm {
        self.applied(&self.module.functions[function.id].name, &function.type_arguments)
    }

    fn requirement(self, it: &Requirement) -> String {
        format!("{}({}) -> {}", quoted(&it.name), self.types(&it.parameters), self.ty(it.result))
    }

    fn method(self, method: MethodRef) -> impl Display + 'm {
        lazy!("{}#{}", self.ty(method.owner), method.slot)
    }

    fn structure(self, f: &mut Formatter<'_>, item: &Struct) -> fmt::Result {
        let (linkage, origin) = linkage_words(&item.linkage);
        let name = self.declared(&item.name);
        match &item.kind {
            StructKind::Value => write!(f, "{linkage}struct {name}")?,
            StructKind::Root => write!(f, "{linkage}root class {name}")?,
            StructKind::Interface => write!(f, "{linkage}interface {name}")?,
            StructKind::Class(class) => {
                let (is_abstract, is_final) =
                    (word_if(class.is_abstract, "abstract "), word_if(class.is_final, "final "));
                write!(f, "{linkage}{is_abstract}{is_final}class {name}")?;
                class.base.iter().try_for_each(|&base| write!(f, ": {}", self.ty(base)))?;
            }
        }
        let fields = item.fields.iter().map(|field| {
            format!("{}{}: {}", word_if(field.is_message, "[larva.message] "), quoted(&field.name), self.ty(field.ty))
        });
        let slots = item.slots.iter().map(|slot| {
            let (kind, parameters) = (word_if(slot.is_static, "static "), self.types(&slot.parameters));
            format!("{kind}fn {}({parameters}) -> {}", quoted(&slot.name), self.ty(slot.result))
        });
        writeln!(f, " {{ {} }}{origin}", list(fields.chain(slots)))
    }

    fn global(self, f: &mut Formatter<'_>, global: &'m Global) -> fmt::Result {
        let (linkage, origin) = linkage_words(&global.linkage);
        write!(f, "{linkage}global {}: {}", self.declared(&global.name), self.ty(global.ty))?;
        global.initial.iter().try_for_each(|constant| write!(f, " = {}", self.constant(constant)))?;
        writeln!(f, "{origin}")
    }

    fn table(self, f: &mut Formatter<'_>, table: &'m MethodTable) -> fmt::Result {
        let entries = table.entries.iter().map(|(slot, target)| match target {
            MethodTarget::Function(function) => format!("{slot}: {}", self.function_ref(function)),
            MethodTarget::Slot(method) => format!("{slot}: slot {}", self.method(*method)),
        });
        writeln!(f, "table {} as {} {{ {} }}", self.ty(table.subject), self.ty(table.owner), list(entries))
    }

    fn function(self, f: &mut Formatter<'_>, function: &'m Function) -> fmt::Result {
        let (linkage, origin) = linkage_words(&function.linkage);
        writeln!(f)?;
        function.source.iter().try_for_each(|it| writeln!(f, "[larva.source({:?}, {})]", it.file, it.line))?;
        let inlining = match function.inlining {
            Inlining::Default => "",
            Inlining::Always => "[larva.inline] ",
            Inlining::Never => "[larva.noinline] ",
        };
        let (receiver, safety) =
            (word_if(function.has_receiver, "[larva.receiver] "), word_if(function.is_unsafe, "unsafe "));
        let local = |id| {
            let local = &function.locals[id];
            let name = local.name.as_ref().map_or(String::new(), |name| format!(" {name:?}"));
            format!("_{}{name}: {}", id.index(), self.ty(local.ty))
        };
        write!(f, "{inlining}{receiver}{linkage}{safety}fn {}", self.declared(&function.name))?;
        write!(f, "({}) -> {}{origin}", list(function.arguments().map(local)), self.ty(function.result()))?;
        if function.blocks.is_empty() {
            return writeln!(f, ";");
        }
        writeln!(f, " {{")?;
        for id in function.locals.ids().filter(|id| !(1..=function.argument_count).contains(&id.0)) {
            writeln!(f, "    let mut {};", local(id))?;
        }
        for (id, block) in function.blocks.iter() {
            writeln!(f, "\n    bb{}: {{", id.0)?;
            for statement in &block.statements {
                writeln!(f, "        {};{}", self.statement(&statement.kind), position(statement.position))?;
            }
            writeln!(f, "        {};{}", self.terminator(&block.terminator.kind), position(block.terminator.position))?;
            writeln!(f, "    }}")?;
        }
        writeln!(f, "}}")
    }

    fn statement(self, statement: &'m StatementKind) -> String {
        match statement {
            StatementKind::Assign(place, rvalue) => format!("{} = {}", self.place(place), self.rvalue(rvalue)),
            StatementKind::Free(place) => format!("free({})", self.place(place)),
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

    fn constant(self, constant: &'m Constant) -> String {
        match *constant {
            Constant::Unit => "()".into(),
            Constant::Array(element, ref bytes) => format!("\"{}\" as &[{}]", bytes.escape_ascii(), element.name()),
            Constant::Text(class, ref bytes) => format!("\"{}\" as {}", bytes.escape_ascii(), self.ty(class)),
            Constant::Primitive(primitive, bits) => {
                let unused = 64 - 8 * primitive.bytes();
                let digits = match primitive {
                    Primitive::Bool => return (bits != 0).to_string(),
                    Primitive::F32 if f32::from_bits(bits as u32).is_finite() => {
                        format!("{:?}", f32::from_bits(bits as u32))
                    }
                    Primitive::F64 if f64::from_bits(bits).is_finite() => format!("{:?}", f64::from_bits(bits)),
                    Primitive::F32 | Primitive::F64 => format!("{bits:#X}"),
                    _ if primitive.is_signed() => ((bits << unused) as i64 >> unused).to_string(),
                    _ => bits.to_string(),
                };
                format!("{digits}_{}", primitive.name())
            }
        }
    }

    fn operand(self, operand: &'m Operand) -> String {
        match operand {
            Operand::Copy(place) => format!("copy {}", self.place(place)),
            Operand::Move(place) => format!("move {}", self.place(place)),
            Operand::Constant(constant) => format!("const {}", self.constant(constant)),
        }
    }

    fn operands(self, operands: &'m [Operand]) -> String {
        list(operands.iter().map(|operand| self.operand(operand)))
    }

    fn rvalue(self, rvalue: &'m Rvalue) -> String {
        let (operand, place, ty) = (|it| self.operand(it), |it| self.place(it), |it: &Type| self.ty(*it));
        match rvalue {
            Rvalue::Use(value) => operand(value),
            Rvalue::Binary(op, left, right) => format!("{op:?}({}, {})", operand(left), operand(right)),
            Rvalue::Overflows(op, left, right) => format!("{op:?}Overflows({}, {})", operand(left), operand(right)),
            Rvalue::Unary(op, value) => format!("{op:?}({})", operand(value)),
            Rvalue::Borrow { place: it, is_mutable } => format!("&{}{}", word_if(*is_mutable, "mut "), place(it)),
            Rvalue::RawAddress(it) => format!("&raw {}", place(it)),
            Rvalue::Offset(pointer, count) => format!("Offset({}, {})", operand(pointer), operand(count)),
            Rvalue::Cast(value, to) | Rvalue::HandleCast(value, to) => format!("{} as {}", operand(value), ty(to)),
            Rvalue::ToObject(value, to) => format!("ToObject({}, {})", operand(value), ty(to)),
            Rvalue::FromObject(value, to) => format!("FromObject({}, {})", operand(value), ty(to)),
            Rvalue::IsInstance(value, of) => format!("IsInstance({}, {})", operand(value), ty(of)),
            Rvalue::NewObject(class, length) => format!("new {}({})", ty(class), self.operands(length.as_slice())),
            Rvalue::NewArray(element, length) => format!("gc [{}; {}]", ty(element), operand(length)),
            Rvalue::Len(it) => format!("Len({})", place(it)),
            Rvalue::SizeOf(it) => format!("SizeOf({})", ty(it)),
            Rvalue::Zeroed(it) => format!("zeroed {}", ty(it)),
            Rvalue::Wrap(value) => format!("wrap {}", operand(value)),
            Rvalue::Unwrap(value) => format!("unwrap {}", operand(value)),
            Rvalue::IsNull(it) => format!("is_null {}", place(it)),
            Rvalue::Intrinsic(it, operands) => {
                format!("intrinsic {:?}({})", it.signature().name, self.operands(operands))
            }
            Rvalue::Collected(value) => format!("gc {}", operand(value)),
            Rvalue::Alloc(value) => format!("alloc {}", operand(value)),
            Rvalue::AllocSequence(it, length) => format!("alloc {}({})", ty(it), operand(length)),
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

    fn terminator(self, terminator: &'m TerminatorKind) -> String {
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
            TerminatorKind::Call(call) => self.call(call),
            TerminatorKind::Throw { exception, is_rethrow, catches } => {
                format!("{}throw {}{}", word_if(*is_rethrow, "re"), self.operand(exception), self.catches(" ", catches))
            }
            TerminatorKind::Resume { catches } => format!("resume{}", self.catches(" ", catches)),
            TerminatorKind::Return => "return".into(),
            TerminatorKind::Unreachable => "unreachable".into(),
        }
    }

    fn call(self, call: &'m Call) -> String {
        let callee = match &call.callee {
            Callee::Direct(function) => self.function_ref(function).to_string(),
            Callee::Method(method) => format!("method {}", self.method(*method)),
            Callee::Static(subject, method) => format!("static {} as {}", self.ty(*subject), self.method(*method)),
            Callee::Indirect(code) => format!("call {}", self.operand(code)),
            Callee::Native(code) => format!("native call {}", self.operand(code)),
            Callee::Required(requirement) => format!("require {}", quoted(&requirement.name)),
        };
        let (destination, arguments) = (self.place(&call.destination), self.operands(&call.arguments));
        format!("{destination} = {callee}({arguments}) -> bb{}{}", call.next.0, self.catches(" unwind ", &call.catches))
    }

    fn catches(self, before: &str, catches: &[Catch]) -> String {
        let clause = |catch: &Catch| match catch.ty {
            Some(ty) => format!("catch {} -> bb{}", self.ty(ty), catch.handler.0),
            None => format!("catch _ -> bb{}", catch.handler.0),
        };
        if catches.is_empty() { String::new() } else { format!("{before}[{}]", list(catches.iter().map(clause))) }
    }
}
