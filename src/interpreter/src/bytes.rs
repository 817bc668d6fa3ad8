//! Values, and the bytes that they are stored as.

use std::ops::Range;

/// What an operand gives. Its type is known from the IR.
#[derive(Clone, Debug)]
pub enum Value {
    /// A primitive, a pointer or unit, with zeros above its width.
    Scalar(u64),
    /// Anything else. Parts of it may be uninitialised: copying them is harmless.
    Aggregate(Box<Bytes>),
}

impl Value {
    pub const UNIT: Self = Self::Scalar(0);

    pub fn bits(&self) -> u64 {
        match self {
            Self::Scalar(bits) => *bits,
            Self::Aggregate(_) => unreachable!("the verifier allows only a scalar here"),
        }
    }

    pub fn into_bytes(self, size: usize) -> Bytes {
        match self {
            Self::Scalar(bits) => bits.to_le_bytes()[..size].into(),
            Self::Aggregate(bytes) => *bytes,
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Scalar(truth.into())
    }
}

impl From<Bytes> for Value {
    fn from(bytes: Bytes) -> Self {
        Self::Aggregate(Box::new(bytes))
    }
}

#[derive(Clone, Debug)]
pub struct Bytes {
    data: Box<[u8]>,
    /// Which bytes are uninitialised. Most memory has none, and does without.
    unset: Option<Box<[bool]>>,
}

impl Bytes {
    pub fn zeroed(size: usize) -> Self {
        Self { data: vec![0; size].into(), unset: None }
    }

    pub fn uninitialised(size: usize) -> Self {
        Self { unset: Some(vec![true; size].into()), ..Self::zeroed(size) }
    }

    pub fn len(&self) -> usize {
        self.data.len()
    }

    /// `None` if one of them is uninitialised.
    pub fn get(&self, range: Range<usize>) -> Option<&[u8]> {
        let has_gaps = self.unset.as_ref().is_some_and(|unset| unset[range.clone()].contains(&true));
        (!has_gaps).then(|| &self.data[range])
    }

    /// A little-endian number of up to eight bytes.
    pub fn scalar(&self, range: Range<usize>) -> Option<u64> {
        let bytes = self.get(range)?;
        let narrow = |_| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(bytes.try_into().map_or_else(narrow, u64::from_le_bytes))
    }

    pub fn part(&self, range: Range<usize>) -> Self {
        let unset = self.unset.as_ref().map(|unset| &unset[range.clone()]).filter(|unset| unset.contains(&true));
        Self { data: self.data[range].into(), unset: unset.map(Box::from) }
    }

    pub fn set(&mut self, start: usize, data: &[u8]) {
        let range = start..start + data.len();
        self.data[range.clone()].copy_from_slice(data);
        if let Some(unset) = &mut self.unset {
            unset[range].fill(false);
        }
    }

    pub fn set_part(&mut self, start: usize, part: &Self) {
        self.set(start, &part.data);
        if let Some(gaps) = &part.unset {
            let unset = self.unset.get_or_insert_with(|| vec![false; self.data.len()].into());
            unset[start..start + gaps.len()].copy_from_slice(gaps);
        }
    }
}

impl From<&[u8]> for Bytes {
    fn from(data: &[u8]) -> Self {
        Self { data: data.into(), unset: None }
    }
}
