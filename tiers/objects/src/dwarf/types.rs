//! The entries of types, chosen so that gdb prints values readably with no script.
//!
//! A handle is a C++ reference, which prints its target. One to a sequence is an array whose length and data are
//! computed from the handle, as Fortran's allocatable arrays are.

use gimli::write::{AttributeValue, Expression, Unit, UnitEntryId};
use gimli::{DwAt, DwAte, DwTag, constants as dw};
use larva_abi::WORD;
use larva_lowering::low::debug::{Description, Field, Form, Info, Primitive, Sequence, Type};
use rustc_hash::FxHashMap;

use super::expressions::{class_name, first_element, load_count, of_object, size_of_c_string};
use super::{add_entry, number, string};

/// gdb works out a computed type only for a value that it reaches by an address: a variable in memory, the target of a
/// pointer, or a field of either. It misreads or aborts on one in a register or in an array.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Access {
    Resolved,
    /// Here a handle to a sequence is a reference like any other.
    Fixed,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Type(Type, Access),
    /// A code unit of so many bytes.
    Character(u32),
    Count,
    /// The name in the descriptor of the object that the value lies at the start of.
    ClassName,
}

type Attributes = Vec<(DwAt, AttributeValue)>;

pub(super) struct Types<'a> {
    info: &'a Info,
    entries: FxHashMap<Key, UnitEntryId>,
    /// Referred to and not yet written.
    pending: Vec<(Key, UnitEntryId)>,
    are_computed: FxHashMap<Type, bool>,
}

impl<'a> Types<'a> {
    pub(super) fn new(info: &'a Info) -> Self {
        Self { info, entries: FxHashMap::default(), pending: Vec::new(), are_computed: FxHashMap::default() }
    }

    pub(super) fn refer(&mut self, unit: &mut Unit, ty: Type, access: Access) -> AttributeValue {
        let access = if self.is_computed(ty) { access } else { Access::Resolved };
        AttributeValue::UnitRef(self.entry(unit, Key::Type(ty, access)))
    }

    pub(super) fn finish(mut self, unit: &mut Unit) {
        for &class in &self.info.subclasses {
            self.refer(unit, class, Access::Resolved);
        }
        while let Some((key, id)) = self.pending.pop() {
            match key {
                Key::Type(ty, access) => self.write(unit, id, ty, access),
                Key::Character(bytes) => base(unit, id, &format!("char{}_t", 8 * bytes), bytes, dw::DW_ATE_UTF),
                Key::Count => base(unit, id, "u64", WORD, dw::DW_ATE_unsigned),
                Key::ClassName => {
                    let character = AttributeValue::UnitRef(self.entry(unit, Key::Character(1)));
                    let data = AttributeValue::Exprloc(of_object(false, class_name));
                    let attributes = vec![(dw::DW_AT_type, character), (dw::DW_AT_data_location, data)];
                    let count = of_object(false, |code| {
                        class_name(code);
                        size_of_c_string(code);
                    });
                    self.computed_array(unit, id, attributes, count);
                }
            }
        }
    }

    fn entry(&mut self, unit: &mut Unit, key: Key) -> UnitEntryId {
        *self.entries.entry(key).or_insert_with(|| {
            let id = unit.reserve();
            self.pending.push((key, id));
            id
        })
    }

    fn sequence(&self, ty: Type) -> Option<&'a Sequence> {
        if let Form::Sequence(sequence) = &self.info.types[&ty].form { Some(sequence) } else { None }
    }

    /// Whether its resolved form is or holds a computed array.
    fn is_computed(&mut self, ty: Type) -> bool {
        match &self.info.types[&ty].form {
            Form::Reference(target) | Form::Optional(target) => self.sequence(*target).is_some(),
            Form::Sequence(_) | Form::Record { is_polymorphic: true, .. } => true,
            Form::Record { fields, .. } => self.are_computed.get(&ty).copied().unwrap_or_else(|| {
                let is_computed = fields.iter().any(|field| self.is_computed(field.ty));
                self.are_computed.insert(ty, is_computed);
                is_computed
            }),
            _ => false,
        }
    }

    fn write(&mut self, unit: &mut Unit, id: UnitEntryId, ty: Type, access: Access) {
        let Description { name, bytes, form } = &self.info.types[&ty];
        let sized = || vec![(dw::DW_AT_name, string(name)), (dw::DW_AT_byte_size, number(*bytes))];
        match *form {
            Form::Reference(target) | Form::Optional(target)
                if access == Access::Resolved
                    && let Description { name, form: Form::Sequence(sequence), .. } = &self.info.types[&target] =>
            {
                self.write_sequence(unit, id, name, sequence, true);
            }
            Form::Reference(target) => {
                pointer(self.refer(unit, target, Access::Resolved), unit, id, dw::DW_TAG_reference_type)
            }
            Form::Optional(target) => {
                pointer(self.refer(unit, target, Access::Resolved), unit, id, dw::DW_TAG_pointer_type)
            }
            Form::Raw(target) => pointer(self.refer(unit, target, Access::Fixed), unit, id, dw::DW_TAG_pointer_type),
            Form::Primitive(primitive) => base(unit, id, name, *bytes, encoding(primitive)),
            Form::Enumeration(integer, ref cases) => {
                let underlying = (dw::DW_AT_type, self.refer(unit, integer.into(), Access::Fixed));
                define(unit, id, dw::DW_TAG_enumeration_type, [sized(), vec![underlying]].concat());
                for (name, bits) in cases {
                    let value = (dw::DW_AT_const_value, constant(integer, *bits));
                    add_entry(unit, id, dw::DW_TAG_enumerator, [(dw::DW_AT_name, string(name)), value]);
                }
            }
            Form::Code => {
                let code = AttributeValue::UnitRef(unit.add(unit.root(), dw::DW_TAG_subroutine_type));
                pointer(code, unit, id, dw::DW_TAG_pointer_type);
            }
            Form::Record { ref fields, is_polymorphic } => {
                define(unit, id, dw::DW_TAG_structure_type, sized());
                if access == Access::Resolved && self.is_computed(ty) {
                    // Otherwise gdb stretches the record over the elements of its arrays, and reads past its end.
                    let mut size = Expression::new();
                    size.op_constu((*bytes).into());
                    unit.get_mut(id).set(dw::DW_AT_byte_size, AttributeValue::Exprloc(size));
                }
                if is_polymorphic {
                    let class = AttributeValue::UnitRef(self.entry(unit, Key::ClassName));
                    member(unit, id, "class", class, 0);
                }
                for Field { name, ty, offset } in fields {
                    let ty = self.refer(unit, *ty, access);
                    member(unit, id, name, ty, *offset);
                }
            }
            Form::InlineArray { element, stride, count } => {
                let element = self.refer(unit, element, Access::Fixed);
                array(
                    unit,
                    id,
                    vec![(dw::DW_AT_type, element), (dw::DW_AT_byte_stride, number(stride))],
                    number(count),
                );
            }
            Form::Sequence(ref sequence) => self.write_sequence(unit, id, name, sequence, false),
            Form::Elsewhere => {
                let attributes =
                    vec![(dw::DW_AT_name, string(name)), (dw::DW_AT_declaration, AttributeValue::FlagPresent)];
                define(unit, id, dw::DW_TAG_structure_type, attributes);
            }
            Form::Opaque => define(unit, id, dw::DW_TAG_structure_type, sized()),
        }
    }

    /// The type of the sequence itself, or that of a handle to it.
    fn write_sequence(&mut self, unit: &mut Unit, id: UnitEntryId, name: &str, sequence: &Sequence, is_handle: bool) {
        let element = match sequence.is_text {
            true => AttributeValue::UnitRef(self.entry(unit, Key::Character(sequence.stride))),
            false => self.refer(unit, sequence.element, Access::Fixed),
        };
        let computed = |rest: fn(&mut Expression, &Sequence)| {
            AttributeValue::Exprloc(of_object(is_handle, |code| rest(code, sequence)))
        };
        let mut attributes = vec![
            (dw::DW_AT_name, string(name)),
            (dw::DW_AT_type, element),
            (dw::DW_AT_byte_stride, number(sequence.stride)),
            (dw::DW_AT_data_location, computed(first_element)),
        ];
        if is_handle {
            attributes.push((dw::DW_AT_associated, computed(|_, _| {})));
        }
        // gdb prints an empty array as an address. It says `<not allocated>` instead if told so, and `""` for one NUL.
        if !sequence.is_text {
            attributes.push((dw::DW_AT_allocated, computed(load_count)));
        }
        let count = of_object(is_handle, |code| {
            load_count(code, sequence);
            if sequence.is_text {
                [dw::DW_OP_dup, dw::DW_OP_lit0, dw::DW_OP_eq, dw::DW_OP_plus].into_iter().for_each(|op| code.op(op));
            }
        });
        self.computed_array(unit, id, attributes, count);
    }

    /// The count is in an entry of its own, since lldb would take the size of the expression for its value.
    fn computed_array(&mut self, unit: &mut Unit, id: UnitEntryId, attributes: Attributes, mut count: Expression) {
        count.op(dw::DW_OP_stack_value);
        let ty = AttributeValue::UnitRef(self.entry(unit, Key::Count));
        let computation = [(dw::DW_AT_type, ty), (dw::DW_AT_location, AttributeValue::Exprloc(count))];
        let count = add_entry(unit, unit.root(), dw::DW_TAG_dwarf_procedure, computation);
        array(unit, id, attributes, AttributeValue::UnitRef(count));
    }
}

fn define(unit: &mut Unit, id: UnitEntryId, tag: DwTag, attributes: Attributes) {
    unit.add_reserved(id, unit.root(), tag);
    attributes.into_iter().for_each(|(name, value)| unit.get_mut(id).set(name, value));
}

fn pointer(target: AttributeValue, unit: &mut Unit, id: UnitEntryId, tag: DwTag) {
    define(unit, id, tag, vec![(dw::DW_AT_type, target), (dw::DW_AT_byte_size, number(WORD))]);
}

fn base(unit: &mut Unit, id: UnitEntryId, name: &str, bytes: u32, encoding: DwAte) {
    let encoding = (dw::DW_AT_encoding, AttributeValue::Encoding(encoding));
    let attributes = vec![(dw::DW_AT_name, string(name)), (dw::DW_AT_byte_size, number(bytes)), encoding];
    define(unit, id, dw::DW_TAG_base_type, attributes);
}

fn array(unit: &mut Unit, id: UnitEntryId, attributes: Attributes, count: AttributeValue) {
    define(unit, id, dw::DW_TAG_array_type, attributes);
    add_entry(unit, id, dw::DW_TAG_subrange_type, [(dw::DW_AT_count, count)]);
}

fn member(unit: &mut Unit, record: UnitEntryId, name: &str, ty: AttributeValue, offset: u32) {
    let offset = (dw::DW_AT_data_member_location, number(offset));
    add_entry(unit, record, dw::DW_TAG_member, [(dw::DW_AT_name, string(name)), (dw::DW_AT_type, ty), offset]);
}

fn encoding(primitive: Primitive) -> DwAte {
    match primitive {
        Primitive::Bool => dw::DW_ATE_boolean,
        _ if primitive.is_float() => dw::DW_ATE_float,
        _ if primitive.is_signed() => dw::DW_ATE_signed,
        _ => dw::DW_ATE_unsigned,
    }
}

fn constant(integer: Primitive, bits: u64) -> AttributeValue {
    let unused = u64::BITS - 8 * integer.bytes();
    if integer.is_signed() { AttributeValue::Sdata((bits << unused) as i64 >> unused) } else { number(bits) }
}
