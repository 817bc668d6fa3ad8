//! The DWARF expressions by which a debugger reads the objects of a running program.

use gimli::constants as dw;
use gimli::write::Expression;
use larva_abi::descriptor_offset;
use larva_abi::object::{FLAG_MASK, HEADER_BYTES};
use larva_lowering::low::debug::Sequence;

/// Applies `rest` to the address of the value or, if that is a handle, to the object's. A null handle gives 0.
pub(super) fn of_object(is_handle: bool, rest: impl FnOnce(&mut Expression)) -> Expression {
    let mut code = Expression::new();
    code.op(dw::DW_OP_push_object_address);
    if is_handle {
        code.op_deref();
        code.op(dw::DW_OP_dup);
        unless_zero(&mut code, rest);
    } else {
        rest(&mut code);
    }
    code
}

pub(super) fn load_count(code: &mut Expression, sequence: &Sequence) {
    code.op_plus_uconst(sequence.count_offset.into());
    code.op_deref_size(sequence.count_bytes as u8);
}

/// Without elements it gives the address of the count, so that whatever is read there is zero.
pub(super) fn first_element(code: &mut Expression, sequence: &Sequence) {
    code.op(dw::DW_OP_dup);
    code.op_plus_uconst(sequence.count_offset.into());
    code.op(dw::DW_OP_dup);
    code.op_deref_size(sequence.count_bytes as u8);
    unless_zero(code, |code| {
        code.op(dw::DW_OP_drop);
        if let Some(offset) = sequence.storage_offset {
            code.op_plus_uconst(offset.into());
            code.op_deref();
        }
        code.op_plus_uconst(sequence.elements_offset.into());
    });
}

/// From an object to the name in its descriptor.
pub(super) fn class_name(code: &mut Expression) {
    code.op_constu(HEADER_BYTES.into());
    code.op(dw::DW_OP_minus);
    code.op_deref();
    code.op_consts(!FLAG_MASK as i64);
    code.op(dw::DW_OP_and);
    code.op_plus_uconst(descriptor_offset!(name).into());
    code.op_deref();
}

/// From the address of a C string to its size, with the NUL.
pub(super) fn size_of_c_string(code: &mut Expression) {
    code.op(dw::DW_OP_dup);
    let again = code.next_index();
    code.op(dw::DW_OP_dup);
    code.op_plus_uconst(1);
    code.op(dw::DW_OP_swap);
    code.op_deref_size(1);
    let branch = code.op_bra();
    code.set_target(branch, again);
    code.op(dw::DW_OP_swap);
    code.op(dw::DW_OP_minus);
}

/// Pops a value, and skips `rest` if it is zero.
fn unless_zero(code: &mut Expression, rest: impl FnOnce(&mut Expression)) {
    code.op(dw::DW_OP_lit0);
    code.op(dw::DW_OP_eq);
    let branch = code.op_bra();
    rest(code);
    code.set_target(branch, code.next_index());
}
