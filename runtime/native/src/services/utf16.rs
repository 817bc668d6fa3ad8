//! The console, the command line, the environment and floats, in UTF-16.

use alloc::ffi::CString;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Utf16, encode, length_in, or_failure, refill, unit, unit_in};
use crate::thread::Thread;
use crate::{float_text, output, platform};

fn encode_bytes(bytes: &[u8]) -> Vec<u16> {
    encode(&String::from_utf8_lossy(bytes))
}

fn arguments(thread: &mut Thread) -> &[Vec<u16>] {
    if thread.buffers.arguments.is_empty() {
        thread.buffers.arguments = thread.runtime.words.iter().map(|word| encode_bytes(word)).collect();
    }
    &thread.buffers.arguments
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_print_str(_: &mut Thread, text: Utf16) {
    output::write(String::from_utf16_lossy(text.units()).as_bytes());
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_read_line(thread: &mut Thread) -> i64 {
    output::flush();
    refill(&mut thread.buffers.line, platform::read_line(encode_bytes))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_read_unit(thread: &mut Thread, index: i64) -> i64 {
    unit(&thread.buffers.line, index)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_args_length(thread: &mut Thread, argument: i64) -> i64 {
    length_in(arguments(thread), argument)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_args_unit(thread: &mut Thread, argument: i64, index: i64) -> i64 {
    unit_in(arguments(thread), argument, index)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_env_get(thread: &mut Thread, name: Utf16) -> i64 {
    let value = name.decode().and_then(|name| platform::variable(&CString::new(name).ok()?));
    refill(&mut thread.buffers.variable, value.map(encode_bytes))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_env_unit(thread: &mut Thread, index: i64) -> i64 {
    unit(&thread.buffers.variable, index)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_format_f64(thread: &mut Thread, number: f64) -> i64 {
    let mut text = String::new();
    float_text::general(&mut text, number);
    refill(&mut thread.buffers.formatted, Some(encode(&text)))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_format_unit(thread: &mut Thread, index: i64) -> i64 {
    unit(&thread.buffers.formatted, index)
}

/// The bits of the failure value are those of a NaN.
#[unsafe(no_mangle)]
pub extern "C" fn larva_parse_f64(_: &mut Thread, text: Utf16) -> i64 {
    or_failure(|| {
        let number: f64 = text.decode()?.parse().ok()?;
        Some(if number.is_nan() { f64::NAN } else { number }.to_bits() as i64)
    })
}
