//! Standard input, where the C library's stream does not serve.

use alloc::vec::Vec;

use super::Lock;
use super::files::File;

const STEP_BYTES: usize = 4096;

struct Input {
    bytes: Vec<u8>,
    /// How many of them have been taken.
    taken: usize,
}

static INPUT: Lock<Input> = Lock::new(Input { bytes: Vec::new(), taken: 0 });

/// Lends the next line, without its ending; `None` at the end of input.
pub fn read_line<T>(take: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let Input { bytes, taken } = &mut *INPUT.lock();
    let mut searched = *taken;
    let end = loop {
        if let Some(position) = bytes[searched..].iter().position(|&byte| byte == b'\n') {
            break searched + position + 1;
        }
        bytes.drain(..core::mem::take(taken));
        searched = bytes.len();
        let mut more = [0; STEP_BYTES];
        match File::standard_input().read(&mut more) {
            Some(count @ 1..) => bytes.extend(&more[..count]),
            _ => break bytes.len(),
        }
    };
    match &bytes[core::mem::replace(taken, end)..end] {
        [] => None,
        [text @ .., b'\r', b'\n'] | [text @ .., b'\n'] | text => Some(take(text)),
    }
}

/// Reads what is ready, and waits only if that is nothing. It gives 0 at the end.
pub fn read_input(target: &mut [u8]) -> Option<usize> {
    let Input { bytes, taken } = &mut *INPUT.lock();
    if *taken == bytes.len() {
        return File::standard_input().read(target);
    }
    let count = target.len().min(bytes.len() - *taken);
    target[..count].copy_from_slice(&bytes[*taken..][..count]);
    *taken += count;
    Some(count)
}
