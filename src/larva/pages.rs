//! Huge pages save a large build a quarter of its time. A small one would use a fraction of each, and on a virtual
//! machine that has been idle it would then take several times as long.

use crate::host;
use crate::inputs::Inputs;

const LEAST_SOURCE_BYTES: usize = 256 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// The allocator reserves so much at once, and hands it out from the bottom.
const RESERVED_BYTES: usize = 1 << 30;

/// Asks for huge pages for what is allocated from now on, if the build is large.
pub fn suit(inputs: &Inputs) {
    if inputs.source_bytes() >= LEAST_SOURCE_BYTES {
        let recent = Box::new(0_u8);
        let start = (&raw const *recent).addr().next_multiple_of(HUGE_PAGE);
        host::prefer_huge_pages(start, RESERVED_BYTES);
    }
}
