//! The console, the command line, the environment and floats, in UTF-8.

use alloc::ffi::CString;
use alloc::string::String;

use super::{Bytes, FAILURE};
use crate::heap::Object;
use crate::thread::Thread;
use crate::{float_text, output, platform};

fn yield_text(thread: &mut Thread, write: impl FnOnce(&mut String)) -> i64 {
    thread.text.clear();
    write(&mut thread.text);
    thread.text.len() as i64
}

fn count_of(decimals: i64) -> usize {
    usize::try_from(decimals.max(0)).unwrap_or(usize::MAX)
}

fn yield_bytes(thread: &mut Thread, bytes: Option<&[u8]>) -> i64 {
    bytes.map_or(FAILURE, |bytes| yield_text(thread, |text| text.push_str(&String::from_utf8_lossy(bytes))))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_print_i64(_: &mut Thread, number: i64) {
    output::write_signed(number);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_print_u64(_: &mut Thread, number: u64) {
    output::write_unsigned(number);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_print_f64(_: &mut Thread, bits: u64) {
    let mut text = String::new();
    float_text::fifteen_digits(&mut text, f64::from_bits(bits));
    output::write(text.as_bytes());
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_print_bool(_: &mut Thread, value: i32) {
    output::write(if value == 0 { b"false" } else { b"true" });
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_print_utf8(_: &mut Thread, bytes: Bytes) {
    output::write(bytes.as_slice());
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_print_line(_: &mut Thread) {
    output::write(b"\n");
}

fn print_line(write: impl FnOnce()) {
    platform::with_output_locked(|| {
        write();
        output::write(b"\n");
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_print_line_i64(_: &mut Thread, number: i64) {
    print_line(|| output::write_signed(number));
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_print_line_u64(_: &mut Thread, number: u64) {
    print_line(|| output::write_unsigned(number));
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_print_line_utf8(_: &mut Thread, bytes: Bytes) {
    print_line(|| output::write(bytes.as_slice()));
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_text_take(thread: &mut Thread, target: Bytes) {
    target.fill_from(thread.text.as_bytes());
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_text_read_line(thread: &mut Thread) -> i64 {
    output::flush();
    platform::read_line(|line| yield_bytes(thread, Some(line))).unwrap_or(FAILURE)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_text_argument(thread: &mut Thread, index: i64) -> i64 {
    let word = usize::try_from(index).ok().and_then(|index| thread.runtime.words.get(index));
    yield_bytes(thread, word.copied())
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_text_variable(thread: &mut Thread, name: Bytes) -> i64 {
    yield_bytes(thread, CString::new(name.as_slice()).ok().and_then(|name| platform::variable(&name)))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_text_type_name(thread: &mut Thread, object: Object) -> i64 {
    yield_text(thread, |text| text.push_str(&object.type_name()))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_type_name(thread: &mut Thread, descriptor: u64) -> i64 {
    let descriptor = descriptor as usize as *const larva_abi::descriptor::Descriptor;
    // SAFETY: compiled code knows a descriptor's address as a number, and a descriptor points to its name.
    yield_bytes(thread, Some(unsafe { core::ffi::CStr::from_ptr((*descriptor).name as *const _) }.to_bytes()))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_text_float(thread: &mut Thread, number: f64) -> i64 {
    yield_text(thread, |text| float_text::general(text, number))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_text_fixed(thread: &mut Thread, number: f64, decimals: i64) -> i64 {
    yield_text(thread, |text| float_text::fixed(text, number, count_of(decimals)))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_text_scientific(thread: &mut Thread, number: f64, decimals: i64) -> i64 {
    yield_text(thread, |text| float_text::scientific(text, number, count_of(decimals)))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_text_shortest_f64(thread: &mut Thread, number: f64) -> i64 {
    yield_text(thread, |text| float_text::shortest(text, number))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_text_shortest_f32(thread: &mut Thread, number: f32) -> i64 {
    yield_text(thread, |text| float_text::shortest(text, number))
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_parse_float(_: &mut Thread, text: Bytes) -> f64 {
    float_text::parse(text.as_slice()).unwrap_or(f64::NAN)
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_args_count(thread: &mut Thread) -> i64 {
    thread.runtime.words.len() as i64
}
