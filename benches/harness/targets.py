"""Holds Larva's figures against its speed targets. A target is left out if the run lacks what it needs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from statistics import geometric_mean

from . import pauses
from .suite import THROWING
from .trials import Entry, Results, Start

COLLECTED_PEERS = ("go", "java", "java-parallel", "csharp")
MEMORY_FLOOR_MIB = 16

# Each group's peers, what the best of them is called, and the bounds of the mean and of the worst.
GROUPS = (
    ("compute", ("c",), "C's", 1.00, 1.15),
    ("objects", COLLECTED_PEERS, "the fastest peer's", 0.80, 1.10),
)


@dataclass(frozen=True)
class Target:
    name: str
    bound: str
    measured: float
    is_met: bool


def _at_most(name: str, bound: float, measured: float) -> Target:
    return Target(name, f"at most {bound:.2f}", measured, measured <= bound)


def _under(name: str, bound: float, measured: float) -> Target:
    return Target(name, f"under {bound:.2f}", measured, measured < bound)


def seconds(entry: Entry) -> float:
    return entry.best.seconds


def floored_mib(entry: Entry) -> float:
    return max(entry.best.peak_mib, MEMORY_FLOOR_MIB)


def fastest_peer(entries: Mapping[str, Entry]) -> str | None:
    present = [language for language in COLLECTED_PEERS if language in entries]
    return min(present, key=lambda language: seconds(entries[language]), default=None)


def _ratios(results: Results, group: str, peers: tuple[str, ...], figure: Callable[[Entry], float]) -> dict[str, float]:
    """Larva's figure over the least of the peers', for each benchmark of the group that ran in them all."""
    return {
        benchmark.name: figure(entries["larva"]) / min(figure(entries[peer]) for peer in peers)
        for benchmark, entries in results.items()
        if benchmark.group == group and entries.keys() >= {"larva", *peers}
    }


def time_ratios(results: Results, group: str, peers: tuple[str, ...]) -> dict[str, float]:
    return _ratios(results, group, peers, seconds)


def of_benchmarks(results: Results) -> Iterator[Target]:
    for group, peers, rival, mean_bound, worst_bound in GROUPS:
        if ratios := time_ratios(results, group, peers):
            name, worst = f"{group}: time over {rival}", max(ratios, key=ratios.__getitem__)
            yield _at_most(f"{name}, geometric mean of {len(ratios)}", mean_bound, geometric_mean(ratios.values()))
            yield _at_most(f"{name}, worst ({worst})", worst_bound, ratios[worst])
    if ratios := _ratios(results, "objects", ("go",), floored_mib):
        yield _at_most("objects: memory over Go's, geometric mean", 1.5, geometric_mean(ratios.values()))
    if ratios := _ratios(results, "objects", ("java", "java-parallel"), floored_mib):
        yield _under("objects: memory over Java's, geometric mean", 1, geometric_mean(ratios.values()))
    for peer, rival in [("csharp", ".NET's"), ("cpp", "C++'s")]:
        for ratio in time_ratios(results, THROWING.group, (peer,)).values():
            yield Target(f"throwing: {rival} time over Larva's", "at least 20.00", 1 / ratio, 1 / ratio >= 20)


def of_pauses(runs: pauses.Runs) -> Iterator[Target]:
    if ("larva", pauses.WHOLE) not in runs:
        return
    whole, tenth = runs["larva", pauses.WHOLE], runs["larva", pauses.TENTH]
    yield _under("pauses: 99th percentile of minor ones, ms", 2, whole.pauses.minor_99th_ms)
    if java := runs.get(("java-parallel", pauses.WHOLE)):
        yield _at_most("pauses: longest over Java's", 1, whole.pauses.longest_ms / java.pauses.longest_ms)
    yield _at_most("pauses: run time over that with a tenth", 10, whole.seconds / tenth.seconds)
    yield _at_most("pauses: longest over that with a tenth", 10, whole.pauses.longest_ms / tenth.pauses.longest_ms)


def of_hello(starts: Mapping[str, Start]) -> Iterator[Target]:
    if larva := starts.get("larva"):
        if c := starts.get("c"):
            yield _at_most("hello: start-up time over C's", 1.3, larva.seconds / c.seconds)
        assert larva.stripped_kb is not None, "Larva builds an executable"
        yield _under("hello: stripped size, kB", 500, larva.stripped_kb)
