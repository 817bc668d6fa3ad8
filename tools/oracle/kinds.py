"""What each type of number must compute, by MPFR and by Python's integers, and the cases to try it with."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from random import Random

import gmpy2
from gmpy2 import mpfr, mpq, mpz

Number = int | mpfr
# With over twice the digits of any float, rounding a result a second time gives what rounding it once would.
gmpy2.set_context(gmpy2.context(precision=512, emin=-(2**24), emax=2**24))

# Where some type starts to overflow, to saturate or to be subnormal.
THRESHOLDS = (0, 7, 15, 31, 63, 127, 255, 1023, 16383, -14, -24, -126, -149, -1022, -1074, -16382, -16494)
# A number of so many bits lies halfway between two of a narrower type.
HALFWAY_LENGTHS = (12, 25, 54, 114, 238)


def pattern(random: Random, width: int) -> int:
    """Bits with the highest set: random, in runs, or ending early."""
    top = 1 << (width - 1)
    match random.randrange(6):
        case 0:
            return top | ((1 << random.randrange(width)) - 1) << random.randrange(width) & (top - 1)
        case 1:
            return 2 * top - 1 - random.randrange(3) if width > 2 else top
        case 2 | 3:
            length = min(width, random.choice((*HALFWAY_LENGTHS, 1, width // 2 + 1, random.randint(1, width))))
            return top | (random.getrandbits(length) | 1) << (width - length) | random.choice((0, 0, 1))
    return top | random.getrandbits(width)


@dataclass(frozen=True)
class Integer:
    width: int
    is_signed: bool

    def __str__(self) -> str:
        return f"{'i' if self.is_signed else 'u'}{self.width}"

    @cached_property
    def least(self) -> int:
        return -(1 << self.width - 1) if self.is_signed else 0

    @cached_property
    def mask(self) -> int:
        return (1 << self.width) - 1

    def decode(self, bits: int) -> int:
        return (bits - self.least & self.mask) + self.least

    def encode(self, number: Number) -> int:
        if isinstance(number, int):
            return number & self.mask
        return 0 if gmpy2.is_nan(number) else int(gmpy2.trunc(max(min(number, self.least + self.mask), self.least))) & self.mask

    def sample(self, random: Random, near: int | None = None) -> int:
        """The second of a pair is not zero."""
        if near is not None and random.randrange(8) == 0:
            return (random.choice((near, -near, ~near)) + random.randint(-1, 1)) & self.mask or 1
        if near is None and random.randrange(50) == 0:
            return 0
        magnitude = pattern(random, random.choice((self.width, random.randint(1, self.width))))
        return random.choice((magnitude, magnitude, -magnitude)) & self.mask

    def arithmetic(self) -> list[Callable[[int, int], int]]:
        def quotient(a: int, b: int) -> int:
            return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

        return [operator.add, operator.sub, operator.mul, quotient, lambda a, b: a - quotient(a, b) * b]

    def texts(self, random: Random) -> Iterator[tuple[str, Number]]:
        number = self.decode(self.sample(random))
        yield str(number), number


@dataclass(frozen=True)
class Float:
    width: int

    def __str__(self) -> str:
        return f"f{self.width}"

    @cached_property
    def context(self) -> gmpy2.context:
        return gmpy2.ieee(self.width)

    @cached_property
    def fraction(self) -> int:
        return self.context.precision - 1

    @cached_property
    def bias(self) -> int:
        return self.context.emax - 1

    @cached_property
    def infinity(self) -> int:
        return 2 * self.bias + 1 << self.fraction

    def decode(self, bits: int) -> mpfr:
        exponent, fraction = divmod(bits & ~(1 << self.width - 1), 1 << self.fraction)
        if exponent == 2 * self.bias + 1:
            size = mpfr("nan" if fraction else "inf")
        else:
            whole = fraction | bool(exponent) << self.fraction
            size = mpfr(whole) * gmpy2.exp2(max(exponent, 1) - self.bias - self.fraction)
        return -size if bits >> self.width - 1 else size

    def encode(self, number: Number | mpq) -> int:
        rounded = mpfr(number, 0, self.context) if isinstance(number, mpq) else self.context.mul(mpfr(number), 1)
        if gmpy2.is_nan(rounded):
            return self.infinity | 1 << self.fraction - 1
        sign = gmpy2.is_signed(rounded) << self.width - 1
        if not gmpy2.is_regular(rounded):
            return sign | (self.infinity if rounded else 0)
        exponent = max(gmpy2.get_exp(rounded) - 1, 1 - self.bias)
        whole = int(abs(rounded) * gmpy2.exp2(self.fraction - exponent))
        return sign | whole + (exponent + self.bias - 1 << self.fraction)

    def sample(self, random: Random, near: int | None = None) -> int:
        top, spread = 2 * self.bias + 1, self.fraction + 2
        own = self.bias if near is None else near >> self.fraction & top
        # These make sums cancel or tie, and products and quotients overflow or become subnormal.
        related = (own, own, own + random.randint(-spread, spread), own - spread + 1, self.bias - own, 3 * self.bias - own)
        centre = random.choice((*related, self.bias + random.choice(THRESHOLDS), 0, 0, top, random.randint(0, top)))
        exponent = min(max(centre + random.randint(-2, 2), 0), top)
        fraction = pattern(random, self.fraction + 1) >> (random.randrange(spread) if exponent == 0 else 0)
        fraction = 0 if random.randrange(20) == 0 else fraction & (1 << self.fraction) - 1
        return random.getrandbits(1) << self.width - 1 | exponent << self.fraction | fraction

    def arithmetic(self) -> list[Callable[[mpfr, mpfr], mpfr]]:
        return [operator.add, operator.sub, operator.mul, operator.truediv, gmpy2.fmod]

    def texts(self, random: Random) -> Iterator[tuple[str, Number]]:
        """A short decimal, and the exact middle between two floats with what lies just above it."""
        limit = self.bias * 3 // 10 + self.fraction // 3 + 3
        exponent = random.randint(-limit, limit) // random.choice((1, 10, 100, 1000, 1000, 1000))
        bits = min(max(self.bias + random.randint(-300, 300), 0), 2 * self.bias) << self.fraction
        bits |= random.getrandbits(self.fraction - 1)
        middle = (mpq(self.decode(bits)) + mpq(self.decode(bits + 1))) / 2
        digits = mpz(middle * 10**600)
        for whole, power in ((random.getrandbits(random.randint(1, 260)), exponent), (digits, -600), (digits + 1, -600)):
            yield f"{whole}e{power}", self.decode(self.encode(whole * mpq(10) ** power))


Kind = Integer | Float
