//! How numbers, lists, strings and types become bytes.
//!
//! A string, a run of bytes or a type is written out at its first use, after a 0. Later it is its number, from 1.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use thin_vec::ThinVec;

use crate::verify::{MAX_NESTING, MAX_TYPE_NODES};
use crate::{Id, InlineLength, Name, Table, Type, TypeKind};

/// The error says what is wrong with the bytes.
pub(super) type Read<T> = Result<T, String>;

pub(super) trait Stored: Sized {
    fn write(&self, writer: &mut Writer);
    fn read(reader: &mut Reader<'_>) -> Read<Self>;
}

#[derive(Default)]
pub(super) struct Writer {
    bytes: Vec<u8>,
    names: FxHashMap<Name, u64>,
    data: FxHashMap<Arc<[u8]>, u64>,
    types: FxHashMap<Type, u64>,
}

impl Writer {
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Unsigned LEB128.
    pub fn number(&mut self, mut number: u64) {
        while number > 0x7f {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    fn run(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.bytes.extend_from_slice(bytes);
    }

    fn list<T: Stored>(&mut self, items: &[T]) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| item.write(self));
    }
}

pub(super) struct Reader<'b> {
    pub version: u32,
    rest: &'b [u8],
    names: Vec<Name>,
    data: Vec<Arc<[u8]>>,
    types: Vec<Type>,
    depth: u32,
}

impl<'b> Reader<'b> {
    pub fn new(bytes: &'b [u8], version: u32) -> Self {
        Self { version, rest: bytes, names: Vec::new(), data: Vec::new(), types: Vec::new(), depth: 0 }
    }

    pub fn finish(self) -> Read<()> {
        if self.rest.is_empty() { Ok(()) } else { Err("bytes follow its module".into()) }
    }

    pub fn number(&mut self) -> Read<u64> {
        let mut number = 0u128;
        for shift in (0..u64::BITS).step_by(7) {
            let &byte = self.rest.split_off_first().ok_or("its module ends early")?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return u64::try_from(number).map_err(|_| TOO_LARGE.into());
            }
        }
        Err(TOO_LARGE.into())
    }

    /// Of bytes or of items, each of which takes at least a byte.
    fn count(&mut self) -> Read<usize> {
        let count = self.number()?;
        let fitting = usize::try_from(count).ok().filter(|&count| count <= self.rest.len());
        fitting.ok_or_else(|| format!("it claims {count} items where {} bytes are left", self.rest.len()))
    }

    fn run(&mut self) -> Read<&'b [u8]> {
        let (count, rest) = (self.count()?, self.rest);
        self.rest = &rest[count..];
        Ok(&rest[..count])
    }

    /// Reads what can contain its own kind.
    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.depth == MAX_NESTING {
            return Err(format!("it nests deeper than the limit of {MAX_NESTING}"));
        }
        self.depth += 1;
        let value = inner(self);
        self.depth -= 1;
        value
    }
}

const TOO_LARGE: &str = "a number in it is too large";

pub(super) fn unknown_tag(tag: u64, what: &str) -> String {
    format!("there is no `{what}` with the tag {tag}")
}

/// Stores a kind of value whose later uses are numbers.
macro_rules! shared {
    ($ty:ty, $table:ident, |$value:ident, $writer:ident| $write:expr, |$reader:ident| $read:expr) => {
        impl Stored for $ty {
            fn write(&self, $writer: &mut Writer) {
                let known = $writer.$table.get(self).copied();
                $writer.number(known.unwrap_or(0));
                if known.is_none() {
                    let $value = self;
                    $write;
                    $writer.$table.insert(Clone::clone(self), $writer.$table.len() as u64 + 1);
                }
            }

            fn read($reader: &mut Reader<'_>) -> Read<Self> {
                if let Some(index) = u32::read($reader)?.checked_sub(1) {
                    let known = $reader.$table.get(index as usize).cloned();
                    return known.ok_or_else(|| "it refers to what it has not defined".into());
                }
                let value: Self = $read;
                $reader.$table.push(Clone::clone(&value));
                Ok(value)
            }
        }
    };
}

shared!(Arc<[u8]>, data, |bytes, writer| writer.run(bytes), |reader| reader.run()?.into());
shared!(Name, names, |name, writer| writer.run(name.as_bytes()), |reader| {
    str::from_utf8(reader.run()?).map_err(|_| "a name in it is not UTF-8")?.into()
});
shared!(Type, types, |ty, writer| write_type(*ty, writer), |reader| reader.nested(read_type)?);

fn write_type(ty: Type, writer: &mut Writer) {
    match ty.kind() {
        TypeKind::Unit => writer.number(0),
        TypeKind::Primitive(primitive) => (1u32, primitive).write(writer),
        TypeKind::Pointer(kind, target) => (2u32, (kind, target)).write(writer),
        TypeKind::Optional(inner) => (3u32, inner).write(writer),
        TypeKind::Array(element) => (4u32, element).write(writer),
        TypeKind::InlineArray(element, length) => (5u32, (element, length)).write(writer),
        TypeKind::Struct(id, arguments) => (6u32, (id, arguments.to_vec())).write(writer),
        TypeKind::Function(parameters, result) => (7u32, (parameters.to_vec(), result)).write(writer),
        TypeKind::Parameter(index) => (8u32, index).write(writer),
    }
}

fn read_type(reader: &mut Reader<'_>) -> Read<Type> {
    let ty = match reader.number()? {
        0 => Type::UNIT,
        1 => Type::primitive(Stored::read(reader)?),
        2 => Type::pointer(Stored::read(reader)?, Type::read(reader)?),
        3 => Type::optional(Type::read(reader)?),
        4 => Type::array(Type::read(reader)?),
        5 => Type::new(TypeKind::InlineArray(Type::read(reader)?, InlineLength::read(reader)?)),
        6 => Type::structure(Stored::read(reader)?, &Vec::read(reader)?),
        7 => Type::function(&Vec::read(reader)?, Type::read(reader)?),
        8 => Type::parameter(u32::read(reader)?),
        tag => return Err(unknown_tag(tag, "Type")),
    };
    if ty.node_count() <= MAX_TYPE_NODES { Ok(ty) } else { Err(format!("a type has more than {MAX_TYPE_NODES} parts")) }
}

impl Stored for u64 {
    fn write(&self, writer: &mut Writer) {
        writer.number(*self);
    }

    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        reader.number()
    }
}

impl Stored for u32 {
    fn write(&self, writer: &mut Writer) {
        writer.number((*self).into());
    }

    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        reader.number()?.try_into().map_err(|_| TOO_LARGE.into())
    }
}

impl Stored for bool {
    fn write(&self, writer: &mut Writer) {
        writer.number((*self).into());
    }

    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        match reader.number()? {
            tag @ 0..=1 => Ok(tag == 1),
            tag => Err(unknown_tag(tag, "bool")),
        }
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self, writer: &mut Writer) {
        writer.list(self.as_slice());
    }

    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        bool::read(reader)?.then(|| T::read(reader)).transpose()
    }
}

impl<T: Stored> Stored for Box<T> {
    fn write(&self, writer: &mut Writer) {
        T::write(self, writer);
    }

    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        T::read(reader).map(Box::new)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn write(&self, writer: &mut Writer) {
        self.0.write(writer);
        self.1.write(writer);
    }

    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        Ok((A::read(reader)?, B::read(reader)?))
    }
}

impl<T: Stored> Stored for ThinVec<T> {
    fn write(&self, writer: &mut Writer) {
        writer.list(self);
    }

    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        Vec::read(reader).map(Self::from)
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn write(&self, writer: &mut Writer) {
        writer.list(self);
    }

    /// It grows with the items that are really there, whatever their count is said to be.
    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        (0..reader.count()?).map(|_| T::read(reader)).collect()
    }
}

impl<I: Id, T: Stored> Stored for Table<I, T> {
    fn write(&self, writer: &mut Writer) {
        writer.list(self.as_slice());
    }

    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        Vec::read(reader).map(Self::from)
    }
}
