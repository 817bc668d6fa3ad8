//! Structured exception handling, and what else the system's tables of frames are read for.
//!
//! Each call that may throw has a landing pad, which adds to the trace and cleans up, and then raises anew unless it catches.
//! So an exception goes one frame at a time, and carries nothing: the object lies in the context.

use core::ffi::c_void;
use core::{mem, ptr, slice};

use windows_sys::Win32::System::Diagnostics::Debug::{
    CONTEXT, DISPATCHER_CONTEXT, EXCEPTION_RECORD, IMAGE_RUNTIME_FUNCTION_ENTRY, RaiseException,
    RtlLookupFunctionEntry, RtlUnwindEx, RtlVirtualUnwind,
};
use windows_sys::Win32::System::Threading::GetCurrentThreadStackLimits;

use crate::platform::Frames;

/// An application's own code, with the letters `LRV`.
const CODE: u32 = 0xE04C_5256;
const NONCONTINUABLE: u32 = 1;
const UNWINDING: u32 = 0x66;
const CONTINUE_SEARCH: i32 = 1;
const OMITTED: u8 = 0xFF;
/// Between a fault and a frame with a frame pointer.
const MOST_PLAIN_FRAMES: usize = 64;

/// The bindings do not align it as the system needs.
#[repr(align(16))]
struct Registers(CONTEXT);

/// See [`larva_abi::unwinding::RAISE_SYMBOL`].
#[unsafe(no_mangle)]
extern "C" fn larva_raise() -> ! {
    // SAFETY: there are no arguments.
    unsafe { RaiseException(CODE, NONCONTINUABLE, 0, ptr::null()) };
    super::process::abort()
}

/// See [`larva_abi::unwinding::PERSONALITY_SYMBOL`].
#[unsafe(no_mangle)]
unsafe extern "C" fn larva_personality(
    record: &EXCEPTION_RECORD,
    frame: *const c_void,
    _: *mut CONTEXT,
    dispatch: &DISPATCHER_CONTEXT,
) -> i32 {
    // SAFETY: the system passes the entry of a function that LLVM has compiled, and its table.
    unsafe {
        let start = dispatch.ImageBase + u64::from((*dispatch.FunctionEntry).BeginAddress);
        let pad = landing_pad(dispatch.HandlerData.cast(), dispatch.ControlPc - 1 - start);
        pad.map_or(CONTINUE_SEARCH, |pad| go_on_at(start + pad, record, frame, dispatch))
    }
}

/// The handler of the frame from which the runtime calls compiled code.
///
/// # Safety
/// Only the system calls it.
pub unsafe extern "C" fn return_from_call(
    record: &EXCEPTION_RECORD,
    frame: *const c_void,
    _: *mut CONTEXT,
    dispatch: &DISPATCHER_CONTEXT,
) -> i32 {
    // SAFETY: that frame can go on after its call.
    unsafe { go_on_at(dispatch.ControlPc, record, frame, dispatch) }
}

/// It returns only if the exception is not one to catch.
///
/// # Safety
/// The frame can go on at that address.
unsafe fn go_on_at(
    address: u64,
    record: &EXCEPTION_RECORD,
    frame: *const c_void,
    dispatch: &DISPATCHER_CONTEXT,
) -> i32 {
    if record.ExceptionCode as u32 == CODE && record.ExceptionFlags & UNWINDING == 0 {
        // SAFETY: the caller's promise, and the registers are only room to work in.
        unsafe {
            let mut room: Registers = mem::zeroed();
            RtlUnwindEx(frame, address as _, record, ptr::null(), &raw mut room.0, dispatch.HistoryTable);
        }
    }
    CONTINUE_SEARCH
}

/// Offsets are from the start of the function.
///
/// # Safety
/// It is a table of call sites in LLVM's format, with all its numbers in LEB128.
unsafe fn landing_pad(table: *const u8, call: u64) -> Option<u64> {
    /// # Safety
    /// A number lies there.
    unsafe fn number(next: &mut *const u8) -> u64 {
        let (mut value, mut shift) = (0, 0);
        loop {
            // SAFETY: the caller's promise.
            let byte = unsafe { mem::replace(next, next.add(1)).read() };
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return value;
            }
            shift += 7;
        }
    }
    // SAFETY: the caller's promise. It begins with the encodings of the pads' base, of a table of types and of the sites.
    unsafe {
        let mut next = table.add(2);
        if *table.add(1) != OMITTED {
            number(&mut next);
        }
        next = next.add(1);
        let bytes = number(&mut next) as usize;
        let end = next.add(bytes);
        while next < end {
            let [start, length, pad, _action] = core::array::from_fn(|_| number(&mut next));
            if (start..start + length).contains(&call) {
                return (pad != 0).then_some(pad);
            }
        }
    }
    None
}

/// With the address of its image.
fn entry_of(instruction: usize) -> Option<(&'static IMAGE_RUNTIME_FUNCTION_ENTRY, u64)> {
    let mut image = 0;
    // SAFETY: it takes any address, and an entry lasts as long as its code.
    Some((unsafe { RtlLookupFunctionEntry(instruction as u64, &mut image, ptr::null_mut()).as_ref() }?, image))
}

/// From the frame pointer of the function with this instruction. `None` if it has none.
pub fn distance_to_link(instruction: usize) -> Option<usize> {
    const RBP: u8 = 5;
    let (entry, image) = entry_of(instruction)?;
    // SAFETY: an entry names its `UNWIND_INFO`: four bytes, and then so many codes.
    let (frame, codes) = unsafe {
        let info = (image + u64::from(entry.Anonymous.UnwindData)) as *const u8;
        (*info.add(3), slice::from_raw_parts(info.add(4).cast::<u16>(), (*info.add(2)).into()))
    };
    // The codes undo the prologue, whose first step was to push the frame pointer.
    let (mut rest, mut distance) = (codes, 0);
    while let [code, after @ ..] = rest {
        let (operation, operand) = (code >> 8 & 0xF, usize::from(code >> 12));
        let slots = match (operation, operand) {
            (1, 0) | (4 | 8, _) => 1,
            (1 | 5 | 9, _) => 2,
            _ => 0,
        };
        distance = match (operation, after.get(..slots)?) {
            (0, _) => distance + 8,
            (1, &[words]) => distance + 8 * usize::from(words),
            (1, &[low, high]) => distance + (usize::from(high) << 16 | usize::from(low)),
            (2, _) => distance + 8 * operand + 8,
            (3, _) => 0,
            _ => distance,
        };
        rest = &after[slots..];
    }
    distance.checked_sub(16 * usize::from(frame >> 4) + 8).filter(|_| frame & 0xF == RBP)
}

/// Those of interrupted code, from the first that has a frame pointer.
///
/// # Safety
/// The registers are this thread's, and its stack is as it was then.
pub unsafe fn callers(registers: CONTEXT) -> Frames {
    let (Registers(registers), mut lowest, mut top) = (&mut Registers(registers), 0, 0);
    // SAFETY: the caller's promise. A function without an entry has pushed nothing.
    unsafe {
        GetCurrentThreadStackLimits(&mut lowest, &mut top);
        for _ in 0..MOST_PLAIN_FRAMES {
            match entry_of(registers.Rip as usize) {
                _ if !(lowest..top).contains(&(registers.Rsp as usize)) => break,
                Some((entry, image)) => {
                    let (mut data, mut frame) = (ptr::null_mut(), 0);
                    RtlVirtualUnwind(0, image, registers.Rip, entry, registers, &mut data, &mut frame, ptr::null_mut());
                }
                None => (registers.Rip, registers.Rsp) = (*(registers.Rsp as *const u64), registers.Rsp + 8),
            }
            let [pointer, return_address, lowest] = [registers.Rbp, registers.Rip, registers.Rsp].map(|it| it as usize);
            // One that is probing its stack still has its caller's frame pointer.
            if let Some(distance) = distance_to_link(return_address.wrapping_sub(1))
                && !is_in_prologue(return_address)
                && pointer + distance < top
            {
                return Frames::from_registers(pointer, return_address, lowest..top);
            }
        }
    }
    Frames::default()
}

fn is_in_prologue(instruction: usize) -> bool {
    entry_of(instruction).is_some_and(|(entry, image)| {
        // SAFETY: the second byte of an `UNWIND_INFO` is the length of the prologue.
        let bytes = unsafe { *((image + u64::from(entry.Anonymous.UnwindData)) as *const u8).add(1) };
        (instruction as u64) < image + u64::from(entry.BeginAddress) + u64::from(bytes)
    })
}
