//! Memory that a program allocates and frees by hand. It is the C library's, laid out as an object is.
//!
//! Stores to it have no barrier, so every collection scans all of it that can hold a handle or a borrow.

use alloc::vec::Vec;

use larva_abi::descriptor::Descriptor;

use super::object::{self, HEADER, Object};
use super::roots::Roots;
use crate::platform;

/// What lies before the header. With it, the payload is aligned as C's allocations are.
#[repr(C)]
struct Prefix {
    /// The place in [`RawSpace::traced`], or [`UNTRACED`].
    index: u32,
    /// [`seal`] of the payload's address, until it is freed.
    seal: u32,
}

const UNTRACED: u32 = u32::MAX;
const BEFORE_PAYLOAD: usize = size_of::<Prefix>() + HEADER;

fn seal(payload: usize) -> u32 {
    (payload as u32).wrapping_mul(0x9E37_79B1) | 1
}

fn prefix(payload: usize) -> *mut Prefix {
    payload.wrapping_sub(BEFORE_PAYLOAD) as *mut Prefix
}

/// The address was not that of a live allocation.
#[derive(Debug, PartialEq, Eq)]
pub struct InvalidFree;

#[derive(Default)]
pub struct RawSpace {
    traced: Vec<Object>,
    pub allocations: usize,
    pub frees: usize,
}

impl RawSpace {
    /// The address of this many zeroed bytes, which the collector does not look at.
    pub fn allocate_bytes(&mut self, bytes: usize) -> Option<usize> {
        let payload = platform::allocate_zeroed(bytes.checked_add(BEFORE_PAYLOAD)?)? + BEFORE_PAYLOAD;
        // SAFETY: the allocation begins with room for it.
        unsafe { prefix(payload).write(Prefix { index: UNTRACED, seal: seal(payload) }) };
        self.allocations += 1;
        Some(payload)
    }

    pub fn allocate(&mut self, descriptor: &'static Descriptor, length: usize) -> Option<Object> {
        let payload = self.allocate_bytes(object::checked_bytes(descriptor, length)? - HEADER)?;
        // SAFETY: the memory is new, zeroed and of the object's size.
        let object = unsafe { Object::create(payload - HEADER, descriptor, length) };
        if descriptor.field_handles | descriptor.element_handles != 0
            || object::holds_borrows(descriptor)
            || object::owns_anything(descriptor)
        {
            let index = u32::try_from(self.traced.len()).ok().filter(|&index| index != UNTRACED)?;
            // SAFETY: it has just been written.
            unsafe { (*prefix(payload)).index = index };
            self.traced.push(object);
        }
        Some(object)
    }

    /// # Safety
    /// The address is that of a live allocation. If it is not, but what lies before it is readable, that is nearly
    /// always noticed.
    pub unsafe fn free(&mut self, payload: usize) -> Result<(), InvalidFree> {
        // SAFETY: the caller's promise.
        unsafe {
            if !payload.is_multiple_of(BEFORE_PAYLOAD) || (*prefix(payload)).seal != seal(payload) {
                return Err(InvalidFree);
            }
            let index = (*prefix(payload)).index;
            if index != UNTRACED {
                self.traced.swap_remove(index as usize);
                if let Some(moved) = self.traced.get(index as usize) {
                    (*prefix(moved.handle())).index = index;
                }
            }
            // A plain store just before `free` would be optimized away.
            (&raw mut (*prefix(payload)).seal).write_volatile(0);
            platform::free(payload - BEFORE_PAYLOAD);
        }
        self.frees += 1;
        Ok(())
    }

    /// The object at the address, if that is a live allocation which may hold pointers.
    ///
    /// # Safety
    /// As for [`Self::free`].
    pub unsafe fn holder(&self, payload: usize) -> Option<Object> {
        // SAFETY: the caller's promise.
        let index = payload.is_multiple_of(BEFORE_PAYLOAD).then(|| unsafe { (*prefix(payload)).index })?;
        self.traced.get(index as usize).copied().filter(|object| object.handle() == payload)
    }

    pub(super) fn scan(&self, roots: &mut Roots) {
        self.traced.iter().for_each(|&object| roots.add_object(object));
    }
}
