//! The text and the square roots of `f16`, `f128` and `f256`, each of which is given as its bytes.

use alloc::string::String;
use core::str;

use larva_numbers::{Bits, Kind};

use super::{Bytes, FAILURE};
use crate::thread::Thread;

/// No float has a digit other than zero past this many.
const MOST_DECIMALS: i64 = 270_000;

impl Bytes {
    fn float(&self) -> Option<(Kind, Bits)> {
        let bytes = self.as_slice();
        [2, 16, 32].contains(&bytes.len()).then(|| (Kind::Float(8 * bytes.len() as u16), Bits::from_le_slice(bytes)))
    }
}

fn yield_text(thread: &mut Thread, float: Bytes, decimals: i64, write: fn(Kind, Bits, usize) -> String) -> i64 {
    float.float().map_or(FAILURE, |(kind, bits)| {
        thread.text = write(kind, bits, decimals.clamp(0, MOST_DECIMALS) as usize);
        thread.text.len() as i64
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_wide_fixed(thread: &mut Thread, float: Bytes, decimals: i64) -> i64 {
    yield_text(thread, float, decimals, larva_numbers::fixed)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_wide_scientific(thread: &mut Thread, float: Bytes, decimals: i64) -> i64 {
    yield_text(thread, float, decimals, larva_numbers::scientific)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_wide_shortest(thread: &mut Thread, float: Bytes) -> i64 {
    yield_text(thread, float, 0, |kind, bits, _| larva_numbers::shortest(kind, bits))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_wide_parse(_: &mut Thread, text: Bytes, float: Bytes) -> i32 {
    let bits = float.float().and_then(|(kind, _)| larva_numbers::parse(kind, str::from_utf8(text.as_slice()).ok()?));
    bits.map(|bits| float.fill_from(&bits.to_le_bytes::<32>())).is_some().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_wide_sqrt(_: &mut Thread, float: Bytes) {
    if let Some((kind, bits)) = float.float() {
        float.fill_from(&larva_numbers::square_root(kind, bits).to_le_bytes::<32>());
    }
}
