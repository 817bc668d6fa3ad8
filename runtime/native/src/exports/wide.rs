//! Arithmetic on the numbers that processors lack.

use core::cmp::Ordering;

use larva_numbers::{Bits, Kind, Operation};

#[unsafe(no_mangle)]
pub extern "C" fn larva_wide_compute([left, right]: &mut [Bits; 2], kind: u32, operation: Operation) {
    *left = larva_numbers::compute(operation, Kind::from_code(kind), *left, *right);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_wide_convert(number: &mut Bits, from: u32, to: u32) {
    *number = larva_numbers::convert(Kind::from_code(from), Kind::from_code(to), *number);
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_wide_compare(&[left, right]: &[Bits; 2], kind: u32) -> u32 {
    match larva_numbers::compare(Kind::from_code(kind), left, right) {
        Some(Ordering::Less) => 1,
        Some(Ordering::Equal) => 2,
        Some(Ordering::Greater) => 4,
        None => 8,
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn larva_wide_product_overflows(&[left, right]: &[Bits; 2], kind: u32) -> u32 {
    larva_numbers::product_overflows(Kind::from_code(kind), left, right).into()
}
