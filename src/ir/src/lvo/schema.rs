//! The order of each record's fields and the tag of each alternative. The file depends on these lines alone, and not on
//! how the types are declared. Nothing here may be renumbered or reordered.

use super::stream::{Read, Reader, Stored, Writer, unknown_tag};
use crate::*;

/// A record is its fields, one after another.
macro_rules! records {
    ($($ty:ident $fields:tt)*) => {$(
        impl Stored for $ty {
            fn write(&self, writer: &mut Writer) {
                let Self $fields = self;
                write_fields!(writer, $fields);
            }

            fn read(reader: &mut Reader<'_>) -> Read<Self> {
                read_fields!(reader, $fields);
                Ok(Self $fields)
            }
        }
    )*};
}

/// A choice is a tag, and then the fields of that alternative.
macro_rules! choices {
    ($($(#[$guard:ident])? $ty:ident { $($tag:literal $variant:ident $([$fields:tt])?),* $(,)? $(; $old:literal => $upgrade:ident)? })*) => {$(
        impl Stored for $ty {
            fn write(&self, writer: &mut Writer) {
                match self {
                    $(Self::$variant $($fields)? => {
                        writer.number($tag);
                        $(write_fields!(writer, $fields);)?
                    })*
                }
            }

            fn read(reader: &mut Reader<'_>) -> Read<Self> {
                let read = |reader: &mut Reader<'_>| match reader.number()? {
                    $($tag => {
                        $(read_fields!(reader, $fields);)?
                        Ok(Self::$variant $($fields)?)
                    })*
                    $($old => $upgrade(reader),)?
                    tag => Err(unknown_tag(tag, stringify!($ty))),
                };
                $(let read = |reader: &mut Reader<'_>| reader.$guard(read);)?
                read(reader)
            }
        }
    )*};
}

macro_rules! write_fields {
    ($writer:ident, ($($field:ident),*)) => { write_fields!($writer, { $($field),* }) };
    ($writer:ident, { $($field:ident),* $(,)? }) => { $(Stored::write($field, $writer);)* };
}

macro_rules! read_fields {
    ($reader:ident, ($($field:ident),*)) => { read_fields!($reader, { $($field),* }) };
    ($reader:ident, { $($field:ident),* $(,)? }) => { $(let $field = Stored::read($reader)?;)* };
}

records! {
    Struct { name, linkage, generics, bounds, attributes, kind, fields, slots }
    Class { base, is_abstract, is_final }
    Field { name, ty, is_message, attributes }
    MethodSlot { name, parameters, result, is_static }
    Global { name, linkage, generics, ty, initial }
    Function {
        name, linkage, generics, bounds, attributes, native, argument_count, locals, blocks, has_receiver, is_unsafe,
        inlining, source,
    }
    MethodTable { subject, owner, entries }
    Implementation { requirement, function }
    Entry { function, declared, style }
    Attribute { name, arguments }
    Bound { parameter, constraint, requirements }
    Requirement { name, parameters, result }
    Source { file, line }
    Local { ty, name }
    Block { statements, terminator }
    Statement { kind, position }
    Terminator { kind, position }
    Position { line, column }
    Place { base, projections }
    Call { callee, arguments, destination, next, catches }
    Catch { ty, handler }
    FunctionRef { id, type_arguments }
    MethodRef { owner, slot }
    InlineLength { factor, size_of }
    StructId(index)
    GlobalId(index)
    FunctionId(index)
    LocalId(index)
    BlockId(index)
}

choices! {
    Primitive {
        0 Bool, 1 I8, 2 I16, 3 I32, 4 I64, 5 U8, 6 U16, 7 U32, 8 U64, 9 F32, 10 F64,
        11 I128, 12 I256, 13 U128, 14 U256, 15 F16, 16 F128, 17 F256,
    }
    PointerKind { 0 Handle, 1 Borrow, 2 BorrowMut, 3 Raw, 4 RawMut, 5 Box }
    Mode { 0 Tracing, 1 Manual, 2 Counting, 3 Arena }
    Linkage { 0 Internal, 1 Export, 2 Import[(symbol)], 3 LinkOnce }
    StructKind { 0 Value, 1 Root, 2 Class[(class)], 3 Interface }
    MethodTarget { 0 Function[(function)], 1 Slot[(method)] }
    Native { 0 Export[(symbol)], 1 Import[{ library, symbol }] }
    Inlining { 0 Default, 1 Always, 2 Never }
    EntryStyle { 0 Program, 1 Calculation }
    AttributeArgument { 0 Constant[(constant)], 1 Text[(text)], 2 Type[(ty)] }
    #[nested]
    Constraint {
        0 Any, 1 Group[(group)], 2 Exact[(ty)], 4 AtMostBits[(bits)], 5 All[(parts)], 6 OneOf[(parts)],
        7 Not[(part)];
        3 => number_type_by_name
    }
    Group {
        0 Int, 1 Uint, 2 Integer, 3 Float, 4 Numeric, 5 Unmanaged, 6 Managed, 7 FixedSize, 8 Copy, 9 Plain, 10 Object,
        11 Value, 12 Unborrowed,
    }
    Constant {
        0 Unit, 1 Primitive[(primitive, bits)], 2 Text[(class, bytes)], 3 Array[(element, bytes)],
        4 Wide[(primitive, bytes)],
    }
    PlaceBase { 0 Local[(local)], 1 Global[(global, type_arguments)] }
    Projection { 0 Deref, 1 Field[(index)], 2 Index[(local)] }
    Operand { 0 Copy[(place)], 1 Move[(place)], 2 Constant[(constant)] }
    BinaryOp {
        0 Add, 1 Sub, 2 Mul, 3 Div, 4 Rem, 5 And, 6 Or, 7 Xor, 8 Shl, 9 Shr, 10 Eq, 11 Ne, 12 Lt, 13 Le, 14 Gt, 15 Ge,
    }
    UnaryOp { 0 Neg, 1 Not }
    StatementKind { 0 Assign[(place, rvalue)], 1 StorageLive[(local)], 2 StorageDead[(local)], 3 Free[(place)],
        4 Drop[(place)], 5 Finalize[(place, finalizer)], 6 RegionEnter[(region)], 7 RegionExit[(region, carried)] }
    Rvalue {
        0 Use[(operand)],
        1 Binary[(op, left, right)],
        2 Overflows[(op, left, right)],
        3 Unary[(op, operand)],
        4 Borrow[{ place, is_mutable }],
        5 RawAddress[(place)],
        6 Offset[(pointer, count)],
        7 Cast[(operand, ty)],
        8 HandleCast[(operand, ty)],
        9 ToObject[(operand, ty)],
        10 FromObject[(operand, ty)],
        11 IsInstance[(operand, ty)],
        12 NewObject[(ty, length)],
        13 NewArray[(element, length)],
        14 Collected[(operand)],
        15 Alloc[(operand)],
        16 AllocSequence[(ty, length)],
        17 FunctionAddress[(function)],
        18 NativeAddress[(function)],
        19 RequirementAddress[(requirement)],
        20 TypeId[(ty)],
        21 ClassId[{ class, is_end }],
        22 Len[(place)],
        23 SizeOf[(ty)],
        24 Zeroed[(ty)],
        25 Wrap[(operand)],
        26 Unwrap[(operand)],
        27 IsNull[(place)],
        28 Intrinsic[(intrinsic, operands)],
        29 Caught,
        30 Boxed[(operand)], 31 BoxedSequence[(ty, length)],
    }
    TerminatorKind {
        0 Goto[(target)],
        1 If[{ condition, then, otherwise }],
        2 Switch[{ value, targets, otherwise }],
        3 Call[(call)],
        4 Throw[{ exception, is_rethrow, catches }],
        5 Resume[{ catches }],
        6 Return,
        7 Unreachable,
    }
    Callee {
        0 Direct[(function)], 1 Method[(method)], 2 Static[(subject, method)], 3 Required[(requirement)],
        4 Indirect[(code)], 5 Native[(code)],
    }
}

impl Stored for Module {
    fn write(&self, writer: &mut Writer) {
        let Self { name, structs, globals, functions, tables, implementations, initializers, entry, memory } = self;
        write_fields!(writer, { name, structs, globals, functions, tables, implementations, initializers, entry, memory });
    }

    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        read_fields!(reader, { name, structs, globals, functions, tables, implementations, initializers, entry });
        let memory = if reader.version == 1 { Mode::Tracing } else { Mode::read(reader)? };
        Ok(Self { name, structs, globals, functions, tables, implementations, initializers, entry, memory })
    }
}

/// A second spelling of `Exact`, which is read and never written.
fn number_type_by_name(reader: &mut Reader<'_>) -> Read<Constraint> {
    let name = Name::read(reader)?;
    let primitive = spelling::primitive(&name).ok_or_else(|| format!("there is no type {name:?}"))?;
    Ok(Constraint::Exact(primitive.into()))
}

impl Stored for Intrinsic {
    fn write(&self, writer: &mut Writer) {
        Name::from(self.signature().name).write(writer);
    }

    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        let name = Name::read(reader)?;
        Self::from_name(&name).ok_or_else(|| format!("there is no intrinsic {name:?}"))
    }
}
