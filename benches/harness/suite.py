"""The benchmarks: their groups, sizes and sources."""

from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"


@dataclass(frozen=True)
class Benchmark:
    name: str
    group: str
    full_size: tuple[int, ...]
    small_size: tuple[int, ...]

    def source(self, suffix: str) -> Path:
        return PROGRAMS / self.name / (self.name + suffix)

    def arguments(self, small: bool) -> list[str]:
        return [str(number) for number in (self.small_size if small else self.full_size)]


HELLO = Benchmark("hello", "build", (), ())

BENCHMARKS = (
    Benchmark("nbody", "compute", (8_000_000,), (10_000,)),
    Benchmark("spectral", "compute", (3_000,), (100,)),
    Benchmark("matmul", "compute", (400, 32), (50, 2)),
    Benchmark("sieve", "compute", (1_000_000, 300), (10_000, 3)),
    Benchmark("fannkuch", "compute", (11, 8_000_000), (7, 5_040)),
    Benchmark("trees", "objects", (18,), (8,)),
    Benchmark("hashmap", "objects", (3_000_000, 100_000), (5_000, 1_000)),
    Benchmark("dispatch", "objects", (800_000,), (1_000,)),
    Benchmark("closures", "objects", (20_000, 300), (500, 5)),
    Benchmark("exceptions", "objects", (25_000_000,), (10_000,)),
)
