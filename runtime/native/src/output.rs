//! Standard output. A write either reaches the buffer or ends an executable.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::platform::{self, OutputError};
use crate::{endings, start};

static IS_UNFLUSHED: AtomicBool = AtomicBool::new(false);

pub fn write(bytes: &[u8]) {
    IS_UNFLUSHED.store(true, Relaxed);
    platform::write_output(bytes).unwrap_or_else(fail);
}

#[inline(never)]
pub fn flush() {
    IS_UNFLUSHED.store(false, Relaxed);
    platform::flush_output().unwrap_or_else(fail);
}

/// C is about to run. It may write past the stream, start a process, or be a host with a buffer of its own.
pub fn hand_over() {
    if IS_UNFLUSHED.load(Relaxed) {
        flush();
    }
}

/// A library leaves the error in the stream, which is its host's.
fn fail(error: OutputError) {
    if !start::is_guest() {
        endings::output_failed(error);
    }
}

pub fn write_signed(number: i64) {
    write_decimal(number < 0, number.unsigned_abs());
}

pub fn write_unsigned(number: u64) {
    write_decimal(false, number);
}

fn write_decimal(is_negative: bool, mut magnitude: u64) {
    let mut text = [b'-'; 21];
    let mut start = text.len();
    loop {
        start -= 1;
        text[start] = b'0' + (magnitude % 10) as u8;
        magnitude /= 10;
        if magnitude == 0 {
            break;
        }
    }
    write(&text[start - usize::from(is_negative)..]);
}
