//! Moving words, and fetching them ahead.

#[cfg(target_arch = "x86_64")]
type TwoWords = core::arch::x86_64::__m128i;
#[cfg(not(target_arch = "x86_64"))]
type TwoWords = u128;

/// `memmove` of whole, aligned words, none of which is ever half written. A null source gives zeros.
///
/// # Safety
/// Both ranges are mapped.
pub unsafe fn copy_words(target: *mut u64, source: *const u64, count: usize) {
    /// The processor moves each word of it whole, as none lies across two lines of the cache.
    #[derive(Clone, Copy)]
    #[repr(C, packed(8))]
    struct Pair(TwoWords);
    // SAFETY: the caller's promise. The accesses are volatile, or they would become a call of `memmove`.
    unsafe {
        let pair = |index: usize| {
            target.add(index).cast::<Pair>().write_volatile(source.add(index).cast::<Pair>().read_volatile())
        };
        let last =
            || (count % 2 == 1).then(|| target.add(count - 1).write_volatile(source.add(count - 1).read_volatile()));
        if source.is_null() {
            (0..count).for_each(|index| target.add(index).write_volatile(0));
        } else if target.cast_const() <= source {
            (0..count / 2).for_each(|index| pair(2 * index));
            last();
        } else {
            last();
            (0..count / 2).rev().for_each(|index| pair(2 * index));
        }
    }
}

#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults, and every x86-64 processor has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(address as *const i8)
    };
    // SAFETY: a prefetch never faults.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
    };
    #[cfg(target_arch = "wasm32")]
    let _ = address;
}
