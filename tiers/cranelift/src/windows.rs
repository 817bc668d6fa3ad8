//! A function's `UNWIND_INFO`. Cranelift's own is wrong for one that saves registers: it does not scale the frame offset, and
//! leaves out the room that they take.

use cranelift_codegen::isa::unwind::UnwindInst;

const VERSION: u8 = 1;
const RBP: u8 = 5;
/// The length of `mov rbp, rsp`.
const SET_BYTES: u32 = 3;

const PUSH: u8 = 0;
const ALLOCATE: u8 = 1;
const SET_FRAME: u8 = 3;
const SAVE: u8 = 4;
const SAVE_VECTOR: u8 = 8;

/// Offsets of saved registers cannot be negative, so it pretends that their room is taken before the frame pointer is set.
/// `None` for a prologue that is not as expected.
pub fn unwind_info(prologue: &[(u32, UnwindInst)]) -> Option<Vec<u8>> {
    let [
        (pushed, UnwindInst::PushFrameRegs { .. }),
        (_, UnwindInst::DefineNewFrame { offset_downward_to_clobbers, .. }),
        saves @ ..,
    ] = prologue
    else {
        return None;
    };
    let (set, room) = (pushed + SET_BYTES, *offset_downward_to_clobbers);
    let clamped = |offset: u32| u8::try_from(offset).unwrap_or(u8::MAX);
    let code = |offset: u32, operation: u8, operand: u8, number: Option<u32>| {
        let number = number.into_iter().flat_map(|number| (number as u16).to_le_bytes());
        [clamped(offset), operand << 4 | operation].into_iter().chain(number).collect::<Vec<_>>()
    };
    let mut codes = vec![code(*pushed, PUSH, RBP, None)];
    codes.extend((room > 0).then(|| code(set, ALLOCATE, 0, Some(room / 8))));
    codes.push(code(set, SET_FRAME, 0, None));
    for &(offset, ref save) in saves {
        let &UnwindInst::SaveReg { clobber_offset, reg } = save else { return None };
        codes.push(match reg.class() {
            cranelift_codegen::RegClass::Int => code(offset, SAVE, reg.hw_enc(), Some(clobber_offset / 8)),
            _ => code(offset, SAVE_VECTOR, reg.hw_enc(), Some(clobber_offset / 16)),
        });
    }
    let codes: Vec<u8> = codes.into_iter().rev().flatten().collect();
    let header = [VERSION, clamped(prologue.last()?.0), (codes.len() / 2) as u8, (room as u8 / 16) << 4 | RBP];
    Some(header.into_iter().chain(codes.iter().copied()).chain(std::iter::repeat_n(0, codes.len() % 4)).collect())
}
