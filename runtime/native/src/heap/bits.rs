//! A set of numbers, kept as bits, that is as long as its greatest member needs.

use alloc::vec::Vec;
use core::ops::Range;

#[derive(Default)]
pub struct Bits(Vec<u64>);

impl Bits {
    /// Adds or removes a range, and tells how many numbers that changed.
    pub fn set(&mut self, range: Range<usize>, is_member: bool) -> usize {
        if self.0.len() * 64 < range.end {
            self.0.resize(range.end.div_ceil(64), 0);
        }
        let (mut at, mut changed) = (range.start, 0);
        while at < range.end {
            let count = (64 - at % 64).min(range.end - at);
            let mask = (u64::MAX >> (64 - count)) << (at % 64);
            let word = &mut self.0[at / 64];
            let new = if is_member { *word | mask } else { *word & !mask };
            changed += (*word ^ new).count_ones() as usize;
            *word = new;
            at += count;
        }
        changed
    }

    /// The first number of the range that is a member, or that is not; failing that, the range's end.
    pub fn find(&self, range: Range<usize>, is_member: bool) -> usize {
        let mut at = range.start;
        while at < range.end {
            let Some(&word) = self.0.get(at / 64) else { return if is_member { range.end } else { at } };
            let wanted = (if is_member { word } else { !word }) >> (at % 64);
            if wanted != 0 {
                return range.end.min(at + wanted.trailing_zeros() as usize);
            }
            at += 64 - at % 64;
        }
        range.end
    }

    /// The first run of members in the range.
    pub fn first_run(&self, range: Range<usize>) -> Option<Range<usize>> {
        let start = self.find(range.clone(), true);
        (start < range.end).then(|| start..self.find(start..range.end, false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_list_of_booleans() {
        let mut random = fastrand::Rng::with_seed(2);
        let (mut bits, mut model) = (Bits::default(), [false; 400]);
        for _ in 0..5000 {
            let start = random.usize(..400);
            let (range, is_member) = (start..random.usize(start..=400), random.bool());
            let found = range.clone().find(|&number| model[number] == is_member).unwrap_or(range.end);
            assert_eq!(bits.find(range.clone(), is_member), found);
            if random.bool() {
                let changed = model[range.clone()].iter().filter(|&&was| was != is_member).count();
                assert_eq!(bits.set(range.clone(), is_member), changed);
                model[range].fill(is_member);
            }
        }
    }
}
