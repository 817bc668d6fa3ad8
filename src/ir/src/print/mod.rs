//! The text form of a verified module. [`parse`](crate::parse) gives the same module back.

mod body;
mod items;

use crate::Mode;
use larva_numbers::Bits;
use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::names::Style;
use crate::spelling::{label, quoted, requirement_name, string};
use crate::{
    Constant, Constraint, EntryStyle, FunctionRef, MethodRef, Module, Name, Operand, Primitive, Requirement,
    StatementKind, StructId, Type,
};

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn word_if(condition: bool, word: &str) -> &str {
    if condition { word } else { "" }
}

/// Static data, numbered in the order of its first use.
type Statics = IndexSet<(Primitive, Arc<[u8]>), FxBuildHasher>;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (statics, slots) = (self.statics(), self.slots_by_name());
        let scope = |generics| Printer { module: self, generics, statics: &statics, slots: &slots };
        let function_name = |id| quoted(&self.functions[id].name);
        writeln!(f, "module {}", label(&self.name))?;
        if self.memory != Mode::Tracing {
            writeln!(f, "gc {}", self.memory.name())?;
        }
        self.structs.iter().try_for_each(|(id, item)| scope(&item.generics).structure(f, id, item))?;
        for (number, (element, bytes)) in statics.iter().enumerate() {
            let elements = bytes.chunks(element.bytes() as usize);
            let count = elements.len();
            let values = elements.map(|it| bare(*element, Bits::from_le_slice(it)));
            writeln!(f, "static#{number} = [{}; {count}] {}", element.name(), braced(values))?;
        }
        self.globals.values().try_for_each(|global| scope(&global.generics).global(f, global))?;
        for offer in &self.implementations {
            writeln!(f, "impl {} = {}", requirement_name(&offer.requirement), function_name(offer.function))?;
        }
        for table in &self.tables {
            scope(table.subject.as_struct().map_or(&[], |(id, _)| &self.structs[id].generics)).table(f, table)?;
        }
        self.initializers.iter().try_for_each(|&id| writeln!(f, "initializer {}", function_name(id)))?;
        if let Some(entry) = &self.entry {
            let style = word_if(entry.style == EntryStyle::Program, "program ");
            write!(f, "entry {style}{}", function_name(entry.function))?;
            if entry.declared != entry.function {
                write!(f, " as {}", function_name(entry.declared))?;
            }
            writeln!(f)?;
        }
        self.functions.iter().try_for_each(|(id, function)| scope(&function.generics).function(f, id, function))
    }
}

fn braced<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items = list(items);
    if items.is_empty() { "{}".into() } else { format!("{{ {items} }}") }
}

/// A number where its type is known. A float keeps its suffix, since without one the digits would be its bits.
fn bare(primitive: Primitive, bits: Bits) -> String {
    let word: u64 = bits.wrapping_to();
    match primitive {
        Primitive::Bool => (word != 0).to_string(),
        Primitive::F32 if f32::from_bits(word as u32).is_finite() => format!("{:?}_f32", f32::from_bits(word as u32)),
        Primitive::F64 if f64::from_bits(word).is_finite() => format!("{:?}_f64", f64::from_bits(word)),
        _ if primitive.is_float() => {
            format!("{:#X}_{}", larva_numbers::exact(Primitive::U256.kind(), bits), primitive.name())
        }
        _ => larva_numbers::exact(primitive.kind(), bits).to_string(),
    }
}

impl Module {
    fn statics(&self) -> Statics {
        let operands = self.functions.values().flat_map(|function| function.blocks.values()).flat_map(|block| {
            let rvalues = block.statements.iter().filter_map(|statement| match &statement.kind {
                StatementKind::Assign(_, rvalue) => Some(rvalue),
                _ => None,
            });
            rvalues.flat_map(|rvalue| rvalue.operands()).chain(block.terminator.kind.operands())
        });
        let constants =
            operands.filter_map(|it| if let Operand::Constant(constant) = it { Some(constant) } else { None });
        let all = self.globals.values().filter_map(|global| global.initial.as_ref()).chain(constants);
        all.filter_map(
            |it| if let Constant::Array(element, bytes) = it { Some((*element, bytes.clone())) } else { None },
        )
        .collect()
    }

    pub(crate) fn constraint_text(&self, constraint: &Constraint, generics: &[Name]) -> String {
        let operand = |part: &Constraint| match part {
            Constraint::All(_) | Constraint::OneOf(_) => format!("({})", self.constraint_text(part, generics)),
            _ => self.constraint_text(part, generics),
        };
        match constraint {
            Constraint::Any => "any".into(),
            Constraint::Group(group) => group.name().into(),
            Constraint::Exact(ty) => self.type_name(*ty, Style::Text(generics)).to_string(),

            Constraint::AtMostBits(bits) => format!("size <= {bits}"),
            Constraint::All(parts) => parts.iter().map(operand).collect::<Vec<_>>().join(" & "),
            Constraint::OneOf(parts) => parts.iter().map(operand).collect::<Vec<_>>().join(" | "),
            Constraint::Not(part) => format!("!{}", operand(part)),
        }
    }
}

/// The module, seen from inside an item with these type parameters.
#[derive(Clone, Copy)]
struct Printer<'m> {
    module: &'m Module,
    generics: &'m [Name],
    statics: &'m Statics,
    slots: &'m FxHashMap<(StructId, Name), u32>,
}

impl<'m> Printer<'m> {
    fn ty(self, ty: Type) -> impl Display + 'm {
        self.module.type_name(ty, Style::Text(self.generics))
    }

    /// `(A, B) -> R`.
    fn signature(self, parameters: &[Type], result: Type) -> String {
        format!("({}) -> {}", list(parameters.iter().map(|&ty| self.ty(ty))), self.ty(result))
    }

    fn applied(self, name: &str, arguments: &[Type]) -> String {
        let separator = word_if(!arguments.is_empty(), "::");
        format!("{}{separator}{}", quoted(name), self.module.type_arguments(arguments, Style::Text(self.generics)))
    }

    fn function_ref(self, function: &FunctionRef) -> String {
        self.applied(&self.module.functions[function.id].name, &function.type_arguments)
    }

    fn requirement(self, it: &Requirement) -> String {
        format!("{}{}", requirement_name(&it.name), self.signature(&it.parameters, it.result))
    }

    fn method(self, method: MethodRef) -> String {
        format!("{}#{}", self.ty(method.owner), self.slot(method))
    }

    /// Its name, or its number if an earlier slot has that name too.
    fn slot(self, MethodRef { owner, slot }: MethodRef) -> String {
        let named = owner.as_struct().map(|(id, _)| (id, self.module.structs[id].slots[slot as usize].name.clone()));
        match named.filter(|named| self.slots[named] == slot) {
            Some((_, name)) => label(&name).to_string(),
            None => slot.to_string(),
        }
    }

    fn constant(self, constant: &Constant) -> String {
        match *constant {
            Constant::Unit => "()".into(),
            Constant::Array(element, ref bytes) => {
                let number = self.statics.get_index_of(&(element, bytes.clone()));
                format!("static#{}", number.expect("all static data is numbered"))
            }
            Constant::Text(class, ref bytes) => format!("{} as {}", string(bytes), self.ty(class)),
            Constant::Primitive(..) | Constant::Wide(..) => match constant.as_number() {
                Some((primitive, bits)) if primitive.is_integer() => {
                    format!("{}_{}", bare(primitive, bits), primitive.name())
                }
                Some((primitive, bits)) => bare(primitive, bits),
                None => "?".into(),
            },
        }
    }
}
