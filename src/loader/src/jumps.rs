//! The few instructions that a loader writes itself.

/// The room for each of these.
pub const BYTES: usize = 16;

/// Where the code of [`through_or_to`] goes on if its word leads back to it.
pub const SECOND_HALF: usize = 6;

const TRAP: u8 = 0xCC;

fn padded<const N: usize>(pieces: &[&[u8]]) -> [u8; N] {
    let mut code = [TRAP; N];
    code.iter_mut().zip(pieces.iter().copied().flatten()).for_each(|(target, &byte)| *target = byte);
    code
}

/// `target` lies in the same image as the instruction that ends at `end`.
fn distance(end: usize, target: usize) -> [u8; 4] {
    (target.wrapping_sub(end) as u32).to_le_bytes()
}

/// `jmp [word]`, for the address `at`.
pub fn through(at: usize, word: usize) -> [u8; BYTES] {
    padded(&[&[0xFF, 0x25], &distance(at + 6, word)])
}

/// `jmp [word]; push number; jmp other`.
pub fn through_or_to(at: usize, word: usize, number: u32, other: usize) -> [u8; BYTES] {
    padded(&[
        &[0xFF, 0x25],
        &distance(at + 6, word),
        &[0x68],
        &number.to_le_bytes(),
        &[0xE9],
        &distance(at + 16, other),
    ])
}

/// Goes to a C function anywhere, with this as its sixth argument: `mov r9, argument; mov r11, function; jmp r11`.
pub fn with_sixth_argument(function: usize, argument: usize) -> [u8; 2 * BYTES] {
    padded(&[&[0x49, 0xB9], &argument.to_le_bytes(), &[0x49, 0xBB], &function.to_le_bytes(), &[0x41, 0xFF, 0xE3]])
}
