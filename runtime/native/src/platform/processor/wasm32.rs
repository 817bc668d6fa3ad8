//! WebAssembly. Its roots are all in [linked frames](larva_abi::linked_frames), so a stub only passes its arguments on.

use core::mem;

use super::Routine;

pub const SAVED_REGISTER_BYTES: usize = 0;
pub const BYTES_ABOVE_LINK: usize = 0;

pub type CalleeSaved = [usize; 0];

pub fn link_of(_: usize, _: usize) -> Option<usize> {
    None
}

pub fn link_of_leaver(_: usize, _: &CalleeSaved) -> usize {
    0
}

/// # Safety
/// The routine has that signature. Its word is a pointer, since there are no threads to pass another to.
pub unsafe fn call_on_stack<T>(context: &mut T, routine: Routine, _: Option<usize>) -> u64 {
    type Code = unsafe extern "C" fn();
    let (code, [first, second, third, fourth]) = routine.parts();
    // SAFETY: the caller's promise. The engine checks the signature too.
    unsafe {
        match routine {
            Routine::Entry(..) => mem::transmute::<Code, extern "C" fn(&mut T, u64, u64, u64, u64) -> u64>(code)(
                context, first, second, third, fourth,
            ),
            Routine::WithWord(..) => {
                mem::transmute::<Code, extern "C" fn(&mut T, usize) -> u32>(code)(context, first as usize).into()
            }
        }
    }
}

macro_rules! safepoint_stub {
    ($(preserving)? fn $name:ident($($parameter:ty),*) $(-> $result:ty)? = $target:path) => {
        // SAFETY: a null link has no frames.
        $crate::platform::passing_on!($name [unsafe { $crate::platform::Safepoint::in_frame(0, 0) },] [] [$($parameter,)*]
            $target $(, $result)?);
    };
}

macro_rules! preserving_stub {
    (fn $name:ident($($parameter:ty),*) = $target:path) => {
        $crate::platform::passing_on!($name [] [] [$($parameter,)*] $target);
    };
}

/// Names the parameters one at a time, each in an expansion of its own, so that the names differ.
macro_rules! passing_on {
    ($name:ident $first:tt [$($named:tt)*] [$next:ty, $($rest:ty,)*] $($tail:tt)*) => {
        $crate::platform::passing_on!($name $first [$($named)* argument: $next,] [$($rest,)*] $($tail)*);
    };
    ($name:ident [$($first:expr,)?] [$($argument:ident: $parameter:ty,)*] [] $target:path $(, $result:ty)?) => {
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, improper_ctypes_definitions, reason = "it depends on the target")]
        pub unsafe extern "C" fn $name($($argument: $parameter),*) $(-> $result)? {
            // SAFETY: the caller's promise.
            unsafe { $target($($first,)? $($argument),*) }
        }
    };
}

macro_rules! leaving_stub {
    (fn $name:ident($context:ty, $record:ty) = $target:path) => {
        const _: unsafe extern "C" fn($context, $record, usize) = $target;
    };
}

macro_rules! entering_stub {
    (fn $name:ident() -> $result:ty = $target:path) => {
        const _: unsafe extern "C" fn(usize) -> $result = $target;
    };
}

pub(crate) use {entering_stub, leaving_stub, passing_on, preserving_stub, safepoint_stub};
