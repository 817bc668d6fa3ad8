//! The optimizations that can be switched off one at a time, to measure one or to rule it out as a fault's cause.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optimization {
    Statics,
    Inline,
    Scalars,
    Specialize,
    Recursion,
    Invariants,
    Loops,
    Frames,
    Guards,
}

impl Optimization {
    pub const ALL: [Self; 9] = [
        Self::Statics,
        Self::Inline,
        Self::Scalars,
        Self::Specialize,
        Self::Recursion,
        Self::Invariants,
        Self::Loops,
        Self::Frames,
        Self::Guards,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Statics => "statics",
            Self::Inline => "inline",
            Self::Scalars => "scalars",
            Self::Specialize => "specialize",
            Self::Recursion => "recursion",
            Self::Invariants => "invariants",
            Self::Loops => "loops",
            Self::Frames => "frames",
            Self::Guards => "guards",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Optimizations(u32);

impl Optimizations {
    pub const NONE: Self = Self(0);

    pub fn at_level(level: u8) -> Self {
        if level >= 2 { Self((1 << Optimization::ALL.len()) - 1) } else { Self::NONE }
    }

    pub fn without(self, optimization: Optimization) -> Self {
        Self(self.0 & !(1 << optimization as u32))
    }

    pub fn has(self, optimization: Optimization) -> bool {
        self.without(optimization) != self
    }
}
