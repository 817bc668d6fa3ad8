//! Standard output. A write either reaches the buffer or ends the program.

use crate::{endings, platform};

pub fn write(bytes: &[u8]) {
    platform::write_output(bytes).unwrap_or_else(|error| endings::output_failed(error));
}

pub fn flush() {
    platform::flush_output().unwrap_or_else(|error| endings::output_failed(error));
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
