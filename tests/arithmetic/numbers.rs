//! The number types, and the values that they are tried with.

use fastrand::Rng;

/// A value travels as a word: an integer as `as u64` makes it, and a float as its bits, with one NaN.
pub trait Number: Copy + 'static {
    const NAME: &str;
    fn from_word(word: u64) -> Self;
    fn word(self) -> u64;
    /// Where things go wrong most.
    fn edges() -> Vec<Self>;
    /// Where a conversion starts to round, wrap or saturate.
    fn thresholds() -> Vec<Self>;
    fn random(random: &mut Rng) -> Self;
    fn in_ir(self) -> String;
    fn in_antril(self) -> String;
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        impl Number for $type {
            const NAME: &str = stringify!($type);

            fn from_word(word: u64) -> Self {
                word as Self
            }

            fn word(self) -> u64 {
                self as u64
            }

            fn edges() -> Vec<Self> {
                let (width, top) = (i128::from(Self::BITS), 1 << (Self::BITS - 1));
                [0, 1, 2, 7, -1, -2, width - 1, width, 1 << (width / 2), top - 1, top, top + 1].map(|it| it as Self).into()
            }

            fn thresholds() -> Vec<Self> {
                // The last two round differently to an `f32` if they become an `f64` first.
                let near = [7, 8, 15, 16, 24, 31, 32, 53, 63].into_iter().flat_map(|n| [-1, 0, 1, 3].map(|by| (1i128 << n) + by));
                let numbers = near.chain([(1 << 62) + (1 << 38) + 1, (1 << 63) + (1 << 39) + 1]);
                numbers.flat_map(|number| [number as Self, -number as Self]).collect()
            }

            fn random(random: &mut Rng) -> Self {
                (random.i64(..) >> random.u32(64 - Self::BITS..64)) as Self
            }

            fn in_ir(self) -> String {
                format!("{self}_{}", Self::NAME)
            }

            fn in_antril(self) -> String {
                format!("({})", self.in_ir())
            }
        }
    )*};
}

macro_rules! floats {
    ($($type:ident)*) => {$(
        impl Number for $type {
            const NAME: &str = stringify!($type);

            fn from_word(word: u64) -> Self {
                Self::from_bits(word as _)
            }

            fn word(self) -> u64 {
                let quiet_nan = Self::INFINITY.to_bits() | 1 << (Self::MANTISSA_DIGITS - 2);
                if self.is_nan() { quiet_nan } else { self.to_bits() }.into()
            }

            fn edges() -> Vec<Self> {
                let ordinary = [0.0, -0.0, 1.0, -1.0, 0.1, 2.0, -2.5, 3.0, Self::EPSILON / 2.0];
                let extreme = [Self::from_bits(1), Self::MIN_POSITIVE, Self::MAX, Self::INFINITY, -Self::INFINITY, Self::NAN];
                ordinary.into_iter().chain(extreme).collect()
            }

            fn thresholds() -> Vec<Self> {
                let powers = [0, 7, 8, 15, 16, 31, 32, 63, 64].map(|n| (1u128 << n) as Self);
                let of_f32 = [1.0 + f64::from(f32::EPSILON) / 2.0, 3.4028235677973366e38, 7.006492321624085e-46];
                let near = |it: Self| [it - 1.0, it.next_down(), it, it.next_up(), it + 1.0];
                powers.into_iter().chain(of_f32.map(|it| it as Self)).flat_map(near).flat_map(|it| [it, -it]).collect()
            }

            fn random(random: &mut Rng) -> Self {
                if random.bool() { Self::from_word(random.u64(..)) } else { i64::random(random) as Self / 64.0 }
            }

            fn in_ir(self) -> String {
                format!("0x{:02$X}_{}", self.to_bits(), Self::NAME, 2 * size_of::<Self>())
            }

            fn in_antril(self) -> String {
                match self {
                    Self::INFINITY => format!("{}.PositiveInfinity", Self::NAME),
                    Self::NEG_INFINITY => format!("{}.NegativeInfinity", Self::NAME),
                    _ if self.is_nan() => format!("{}.NaN", Self::NAME),
                    _ => format!("({self:e}{})", Self::NAME),
                }
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 u8 u16 u32 u64);
floats!(f32 f64);

impl Number for bool {
    const NAME: &str = "bool";

    fn from_word(word: u64) -> Self {
        word != 0
    }

    fn word(self) -> u64 {
        self.into()
    }

    fn edges() -> Vec<Self> {
        vec![false, true]
    }

    fn thresholds() -> Vec<Self> {
        Vec::new()
    }

    fn random(random: &mut Rng) -> Self {
        random.bool()
    }

    fn in_ir(self) -> String {
        self.to_string()
    }

    fn in_antril(self) -> String {
        self.to_string()
    }
}

/// The type of one operand, and its values.
#[derive(Clone)]
pub struct Side {
    pub ty: &'static str,
    /// For a variable, which costs only run time.
    pub many: Vec<u64>,
    /// For a constant beside a variable.
    pub some: Vec<u64>,
    /// For a constant beside a constant.
    pub few: Vec<u64>,
    pub in_ir: fn(u64) -> String,
    pub in_antril: fn(u64) -> String,
}

impl Side {
    /// For an operation on two values of one type. An 8-bit type has all its values.
    pub fn paired<T: Number>() -> Self {
        let few = words::<T>([T::edges(), random(2)]);
        match size_of::<T>() {
            1 => Self::new::<T>(every_byte::<T>(), every_byte::<T>(), few),
            _ => Self::new::<T>(words::<T>([T::edges(), random(40)]), words::<T>([T::edges(), random(8)]), few),
        }
    }

    /// For an operation on two types, which only converts and then does what is tried elsewhere.
    pub fn mixed<T: Number>() -> Self {
        let (edges, few) = (words::<T>([T::edges(), random(4)]), words::<T>([[!0, 256, 65].map(T::from_word).into()]));
        Self::new::<T>(edges, few.clone(), few)
    }

    /// For an operation on one value.
    pub fn alone<T: Number>() -> Self {
        let few = words::<T>([T::edges(), T::thresholds(), random(4)]);
        match size_of::<T>() {
            1 => Self::new::<T>(every_byte::<T>(), Vec::new(), every_byte::<T>()),
            _ => Self::new::<T>(words::<T>([T::edges(), T::thresholds(), random(200)]), Vec::new(), few),
        }
    }

    pub fn only<T: Number>(value: T) -> Self {
        Self::new::<T>(vec![value.word()], vec![value.word()], vec![value.word()])
    }

    fn new<T: Number>(many: Vec<u64>, some: Vec<u64>, few: Vec<u64>) -> Self {
        let (in_ir, in_antril) = (|word| T::from_word(word).in_ir(), |word| T::from_word(word).in_antril());
        Self { ty: T::NAME, many, some, few, in_ir, in_antril }
    }
}

fn every_byte<T: Number>() -> Vec<u64> {
    words([(0..256).map(T::from_word).collect()])
}

fn random<T: Number>(count: usize) -> Vec<T> {
    let mut random = Rng::with_seed(count as u64);
    (0..count).map(|_| T::random(&mut random)).collect()
}

fn words<T: Number>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<u64> {
    let mut words: Vec<_> = lists.into_iter().flatten().map(T::word).collect();
    words.sort_unstable();
    words.dedup();
    words
}
