"""The benchmarks: their groups, sizes and sources."""

from dataclasses import dataclass, replace
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"


@dataclass(frozen=True)
class Benchmark:
    name: str
    group: str
    full_size: tuple[int, ...]
    small_size: tuple[int, ...]
    suffixes: tuple[str, ...] = (".ant", ".c", ".go", ".java", ".cs")

    def source(self, suffix: str) -> Path:
        return PROGRAMS / self.name / (self.name + suffix)

    def arguments(self, small: bool) -> list[str]:
        return [str(number) for number in (self.small_size if small else self.full_size)]

    def divided_by(self, divisor: int) -> "Benchmark":
        full, small = (tuple(number // divisor for number in size) for size in (self.full_size, self.small_size))
        return replace(self, full_size=full, small_size=small)


HELLO = Benchmark("hello", "build", (), ())
PRODUCT = Benchmark("product", "nests", (1_000,), (60,), (".ant",))
THROWING = Benchmark("throwing", "throwing", (300_000,), (200,), (".ant", ".cpp", ".cs"))

# 22,000 trees are 1 GiB. The steps replace 4 GiB, of which the heap has room for a quarter between full collections.
PAUSES = Benchmark("pauses", "pauses", (22_000, 6_000_000), (100, 50_000), (".ant", ".java"))
PAUSES_HEAP_MIB, PAUSES_SMALL_HEAP_MIB = 2_100, 80

BENCHMARKS = (
    Benchmark("nbody", "compute", (8_000_000,), (10_000,)),
    Benchmark("spectral", "compute", (3_000,), (100,)),
    Benchmark("matmul", "compute", (400, 32), (50, 2)),
    Benchmark("sieve", "compute", (1_000_000, 300), (10_000, 3)),
    Benchmark("fannkuch", "compute", (11, 8_000_000), (7, 5_040)),
    Benchmark("stencil", "compute", (200, 30_000), (30, 20)),
    Benchmark("align", "compute", (500, 2_000), (60, 10)),
    Benchmark("heapsort", "compute", (50_000, 200), (1_000, 3)),
    Benchmark("compress", "compute", (200_000, 500), (80_000, 2)),
    Benchmark("raytrace", "compute", (1_400, 32), (40, 32)),
    Benchmark("poker", "compute", (12_000_000,), (20_000,)),
    Benchmark("trees", "objects", (18,), (8,)),
    Benchmark("hashmap", "objects", (3_000_000, 100_000), (5_000, 1_000)),
    Benchmark("dispatch", "objects", (800_000,), (1_000,)),
    Benchmark("closures", "objects", (20_000, 300), (500, 5)),
    Benchmark("exceptions", "objects", (25_000_000,), (10_000,)),
    Benchmark("interpreter", "objects", (8_000,), (5,)),
    Benchmark("json", "objects", (5_000, 110), (50, 2)),
    Benchmark("graph", "objects", (400, 16), (20, 3)),
    Benchmark("avl", "objects", (1_000_000, 500_000), (1_000, 3_000)),
    Benchmark("text", "objects", (10_000, 150), (200, 2)),
    Benchmark("ecosystem", "objects", (200, 2_000), (24, 100)),
    Benchmark("league", "objects", (5_000, 200), (300, 5)),
)

# The arguments with which each runs for about so many seconds at -O3.
TIMED_SECONDS = (0.01, 1, 10)
TIMED_SIZES = {
    name: dict(zip(TIMED_SECONDS, sizes, strict=True))
    for name, *sizes in (
        ("nbody", (170_000,), (17_000_000,), (170_000_000,)),
        ("spectral", (440,), (4_400,), (13_800,)),
        ("matmul", (360, 1), (400, 76), (400, 760)),
        ("sieve", (1_000_000, 11), (1_000_000, 1_100), (1_000_000, 11_000)),
        ("fannkuch", (11, 140_000), (12, 13_000_000), (12, 120_000_000)),
        ("stencil", (200, 430), (200, 43_000), (200, 430_000)),
        ("align", (500, 20), (500, 2_000), (500, 20_000)),
        ("heapsort", (50_000, 4), (50_000, 380), (50_000, 3_800)),
        ("compress", (200_000, 9), (200_000, 900), (200_000, 9_000)),
        ("raytrace", (160, 32), (1_600, 32), (5_000, 32)),
        ("poker", (320_000,), (32_000_000,), (320_000_000,)),
        ("trees", (14,), (20,), (23,)),
        ("hashmap", (50_000, 100_000), (5_000_000, 100_000), (50_000_000, 100_000)),
        ("dispatch", (42_000,), (4_200_000,), (42_000_000,)),
        ("closures", (20_000, 9), (20_000, 860), (20_000, 8_600)),
        ("exceptions", (930_000,), (93_000_000,), (930_000_000,)),
        ("interpreter", (200,), (20_000,), (200_000,)),
        ("json", (5_000, 2), (5_000, 170), (5_000, 1_700)),
        ("graph", (130, 2), (400, 16), (400, 170)),
        ("avl", (30_000, 15_000), (1_000_000, 1_000_000), (1_000_000, 12_000_000)),
        ("text", (10_000, 2), (10_000, 240), (10_000, 2_400)),
        ("ecosystem", (200, 27), (200, 2_700), (200, 27_000)),
        ("league", (5_000, 5), (5_000, 500), (5_000, 5_000)),
    )
}
