//! What a loader has added to the program, and the end of a program that a loader takes away again.

use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Acquire;
use core::{iter, ptr, slice};

use larva_abi::loaded::Piece;

use crate::{services, start, untraced};

#[unsafe(export_name = "larva_loaded_code")]
static CODE: AtomicPtr<Piece> = AtomicPtr::new(ptr::null_mut());

#[unsafe(export_name = "larva_loaded_roots")]
static ROOTS: AtomicPtr<Piece> = AtomicPtr::new(ptr::null_mut());

/// The newest comes first.
pub fn code_tables() -> impl Iterator<Item = &'static [u8]> {
    // SAFETY: any bytes are bytes.
    unsafe { pieces(&CODE) }
}

pub fn global_roots() -> impl Iterator<Item = &'static [usize]> {
    // SAFETY: these pieces are of words.
    unsafe { pieces(&ROOTS) }
}

/// # Safety
/// The list's pieces hold values of this type.
unsafe fn pieces<T: 'static>(list: &AtomicPtr<Piece>) -> impl Iterator<Item = &'static [T]> {
    // SAFETY: a piece is complete before it is in the list, and lasts as long as the runtime does.
    unsafe {
        iter::successors(list.load(Acquire).cast_const().as_ref(), |piece| piece.older.as_ref())
            .map(|piece| slice::from_raw_parts(piece.start.cast(), piece.bytes / size_of::<T>()))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn larva_unload() {
    services::close_all();
    // SAFETY: the loader's promise that the program never runs again.
    unsafe {
        start::free_runtime();
        untraced::free_all();
    }
}
