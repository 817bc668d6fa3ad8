//! Low IR as text, for `--emit low`. It is for reading and has no parser.

use std::fmt::{self, Display, Formatter};

use super::{
    Abstract, Access, Address, Alias, Block, BlockId, Call, Callee, Check, Data, Fact, Function, Instruction, Linkage,
    Op, Owner, Program, Terminator, Value, ValueType,
};

/// Items with commas between them.
fn list<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        items
            .clone()
            .into_iter()
            .enumerate()
            .try_for_each(|(n, item)| write!(f, "{}{item}", if n == 0 { "" } else { ", " }))
    })
}

/// The name of an enum's variant, in snake case.
fn word(variant: impl fmt::Debug) -> String {
    let mut word = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_uppercase() && !word.is_empty() {
            word.push('_');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}

fn export(linkage: Linkage) -> &'static str {
    match linkage {
        Linkage::Internal => "",
        Linkage::Export => "export ",
        Linkage::LinkOnce => "linkonce ",
        Linkage::Public => "public ",
        Linkage::Copy => "copy ",
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "program {:?} with {} roots", self.name, word(self.roots))?;
        if self.platform != Default::default() {
            write!(f, " for {}{}", self.platform.target.name, if self.platform.unwinds { ", unwinding" } else { "" })?;
        }
        writeln!(f)?;
        self.data.iter().try_for_each(|data| writeln!(f, "{data}"))?;
        self.functions.iter().try_for_each(|function| write!(f, "\n{function}"))
    }
}

impl Display for Data {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { symbol, size, alignment, .. } = self;
        write!(f, "{}{} {symbol:?}: size {size}, align {alignment}", export(self.linkage), word(self.section))?;
        write!(f, " = \"{}\"", self.bytes.escape_ascii())?;
        self.pointers.iter().try_for_each(|at| write!(f, ", {}: {:?}+{}", at.offset, at.target, at.addend))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(origin) = &self.origin {
            writeln!(f, "// {} ({}:{})", origin.name, origin.file, origin.line)?;
        }
        writeln!(f, "{}fn {:?} -> ({}) {{", export(self.linkage), self.symbol, list(&self.results))?;
        for (id, slot) in self.slots.iter() {
            write!(f, "    slot{}: size {}, align {}", id.0, slot.bytes, slot.alignment)?;
            slot.roots.iter().try_for_each(|root| write!(f, ", {} at {}", word(root.kind), root.offset))?;
            writeln!(f)?;
        }
        for (id, variable) in self.debug.variables.iter() {
            writeln!(f, "    var{}: {:?} in slot{}", id.0, variable.name, variable.slot.0)?;
        }
        self.blocks.iter().try_for_each(|(id, block)| self.write_block(f, id, block))?;
        writeln!(f, "}}")
    }
}

impl Function {
    fn typed(&self, values: &[Value]) -> impl Display {
        list(values.iter().map(|&value| format!("{value}: {}", self.values[value])).collect::<Vec<_>>())
    }

    fn write_block(&self, f: &mut Formatter<'_>, id: BlockId, block: &Block) -> fmt::Result {
        writeln!(f, "  {id}({}){}:", self.typed(&block.parameters), if block.is_cold { " cold" } else { "" })?;
        let mut last_line = None;
        for Instruction { results, op, position } in &block.instructions {
            write!(f, "    {}{}{op}", self.typed(results), if results.is_empty() { "" } else { " = " })?;
            if let Some(origin) = &self.source_of(*position).origin
                && last_line.replace((position.line, position.site)) != Some((position.line, position.site))
            {
                write!(f, "  // line {}", origin.line_of(*position))?;
                position.site.map_or(Ok(()), |_| write!(f, " in {}", origin.name))?;
            }
            writeln!(f)?;
        }
        write!(f, "    {}", block.terminator)?;
        block.terminator.counts().iter().try_for_each(|&counts| write!(f, "  // taken {}", list(counts)))?;
        writeln!(f)
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(bits) => write!(f, "{bits}"),
            Self::SymbolAddress(symbol) => write!(f, "address {symbol:?}"),
            Self::SlotAddress(slot) => write!(f, "address slot{}", slot.0),
            Self::Offset(address) => write!(f, "offset {address}"),
            Self::Index { base, index, stride, stays_inside } => {
                write!(f, "index {base} + {index} * {stride}{}", if *stays_inside { "" } else { " wrapping" })
            }
            Self::Load(address, access) => write!(f, "load {address} {access}"),
            Self::Store(address, value, access) => write!(f, "store {address}, {value} {access}"),
            Self::CopyMemory { target, source, bytes } => write!(f, "copy_memory {target}, {source}, {bytes}"),
            Self::ZeroMemory { target, bytes } => write!(f, "zero_memory {target}, {bytes}"),
            Self::Binary(op, left, right) => write!(f, "{} {left}, {right}", word(op)),
            Self::Overflows { op, is_signed, left, right } => {
                write!(f, "{}signed_{}_overflows {left}, {right}", if *is_signed { "" } else { "un" }, word(op))
            }
            Self::Unary(op, value) => write!(f, "{} {value}", word(op)),
            Self::Compare(op, left, right) => write!(f, "{} {left}, {right}", word(op)),
            Self::Convert(conversion, value) => write!(f, "{} {value}", word(conversion)),
            Self::Select { condition, then, otherwise } => write!(f, "select {condition}, {then}, {otherwise}"),
            Self::Call(call) => call.fmt(f),
            Self::KeepAlive(value) => write!(f, "keep_alive {value}"),
            Self::Abstract(op) => op.fmt(f),
        }
    }
}

impl Display for Abstract {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Get(cell) => write!(f, "get cell{}", cell.0),
            Self::Set(cell, value) => write!(f, "set cell{}, {value}", cell.0),
            Self::Check(Check::Bounds { index, length }) => write!(f, "check_bounds {index}, {length}"),
            Self::Check(Check::NonNull(value)) => write!(f, "check_non_null {value}"),
            Self::Check(Check::Present(value)) => write!(f, "check_present {value}"),
            Self::Check(Check::Divisor(value)) => write!(f, "check_divisor {value}"),
            Self::Assume(check) => write!(f, "assume {}", Self::Check(*check)),
            Self::Poll => write!(f, "poll"),
            Self::Retain { value, .. } => write!(f, "retain {value}"),
            Self::Release { value, .. } => write!(f, "release {value}"),
            Self::Chores => write!(f, "chores"),
            Self::Length(address) => write!(f, "length {address}"),
            Self::DescriptorOf(object) => write!(f, "descriptor_of {object}"),
            Self::Narrow { object, descriptor } => {
                write!(f, "narrow {object}")?;
                descriptor.iter().try_for_each(|descriptor| write!(f, " to {descriptor:?}"))
            }
            Self::Allocate(allocation) => {
                write!(f, "allocate {:?}, {}", allocation.descriptor, allocation.size)?;
                allocation.elements.iter().try_for_each(|(count, stride, _)| write!(f, " + {count} * {stride}"))
            }
            Self::StoreHandle { address, value, access, owner } => {
                write!(f, "store_handle {address}, {value} {access} in {owner}")
            }
            Self::Remember { start, bytes, owner } => write!(f, "remember {start}, {bytes} in {owner}"),
        }
    }
}

impl Display for Owner {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(object) => write!(f, "a field of {object}"),
            Self::Element(object) => write!(f, "an element of {object}"),
            Self::Unknown => write!(f, "anything"),
        }
    }
}

impl Display for Call {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.callee {
            Callee::Direct(symbol) | Callee::Unnoticed(symbol) | Callee::External { symbol, .. } => {
                write!(f, "call {symbol:?}")?
            }
            Callee::Indirect(code) => write!(f, "call {code}")?,
            Callee::Wide(op) => write!(f, "wide.{}", word(op))?,
            Callee::Atomic(operation) => write!(f, "atomic.{}", word(operation))?,
        }
        write!(f, "({}){}", list(&self.arguments), if self.may_collect { " safepoint" } else { "" })
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.alias {
            Alias::Scalar(_) => write!(f, "!scalar")?,
            Alias::Element(_) => write!(f, "!element")?,
            Alias::COUNT => write!(f, "!count")?,
            Alias::Field(_, hash) => write!(f, "!field.{hash:x}")?,
            other => write!(f, "!{}", word(other))?,
        }
        match self.fact {
            Fact::None => Ok(()),
            Fact::AtMost(limit) => write!(f, " <= {limit}"),
            Fact::NonNull => write!(f, " non_null"),
            Fact::ResultAddress => write!(f, " result_address"),
            Fact::Unaliased => write!(f, " unaliased"),
            Fact::Dereferenceable(bytes) => write!(f, " dereferenceable {bytes}"),
        }
    }
}

impl Display for Terminator {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Jump(target, arguments) => write!(f, "jump {target}({})", list(arguments)),
            Self::Branch { condition, then, otherwise, .. } => write!(f, "branch {condition}, {then}, {otherwise}"),
            Self::Switch { value, targets, otherwise, .. } => {
                write!(f, "switch {value}, [{}], {otherwise}", list(targets))
            }
            Self::Return(values) => write!(f, "return ({})", list(values)),
            Self::Unreachable => write!(f, "unreachable"),
            Self::AfterCall { returned, threw } => write!(f, "returned {returned}, threw {threw}"),
            Self::Unwind => write!(f, "unwind"),
        }
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.offset == 0 { self.base.fmt(f) } else { write!(f, "{}{:+}", self.base, self.offset) }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", self.0)
    }
}

impl Display for ValueType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&word(self))
    }
}
