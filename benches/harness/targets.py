"""Holds Larva's figures against its speed targets. A target is left out if the run lacks what it needs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from statistics import geometric_mean

from . import builds, pauses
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


def at_most(name: str, bound: float, measured: float) -> Target:
    return Target(name, f"at most {bound:.2f}", measured, measured <= bound)


def under(name: str, bound: float, measured: float) -> Target:
    return Target(name, f"under {bound:.2f}", measured, measured < bound)


def at_least(name: str, bound: float, measured: float) -> Target:
    return Target(name, f"at least {bound:.2f}", measured, measured >= bound)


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
            yield at_most(f"{name}, geometric mean of {len(ratios)}", mean_bound, geometric_mean(ratios.values()))
            yield at_most(f"{name}, worst ({worst})", worst_bound, ratios[worst])
    if ratios := _ratios(results, "objects", ("go",), floored_mib):
        yield at_most("objects: memory over Go's, geometric mean", 1.5, geometric_mean(ratios.values()))
    if ratios := _ratios(results, "objects", ("java", "java-parallel"), floored_mib):
        yield under("objects: memory over Java's, geometric mean", 1, geometric_mean(ratios.values()))
    for peer, rival in [("csharp", ".NET's"), ("cpp", "C++'s")]:
        for ratio in time_ratios(results, THROWING.group, (peer,)).values():
            yield at_least(f"throwing: {rival} time over Larva's", 20, 1 / ratio)


def of_pauses(runs: pauses.Runs) -> Iterator[Target]:
    if ("larva", pauses.WHOLE) not in runs:
        return
    whole, tenth = runs["larva", pauses.WHOLE], runs["larva", pauses.TENTH]
    yield under("pauses: 99th percentile of minor ones, ms", 2, whole.pauses.minor_99th_ms)
    if java := runs.get(("java-parallel", pauses.WHOLE)):
        yield at_most("pauses: longest over Java's", 1, whole.pauses.longest_ms / java.pauses.longest_ms)
    yield at_most("pauses: run time over that with a tenth", 10, whole.seconds / tenth.seconds)
    yield at_most("pauses: longest over that with a tenth", 10, whole.pauses.longest_ms / tenth.pauses.longest_ms)


def of_hello(starts: Mapping[str, Start]) -> Iterator[Target]:
    if larva := starts.get("larva"):
        if c := starts.get("c"):
            yield at_most("hello: start-up time over C's", 1.3, larva.seconds / c.seconds)
        assert larva.stripped_kb is not None, "Larva builds an executable"
        yield under("hello: stripped size, kB", 500, larva.stripped_kb)


def of_builds(built: builds.Builds, starts: Mapping[str, Start]) -> Iterator[Target]:
    times = {key: build.seconds for key, build in built.items()}
    times |= {(0, language, builds.COLD): start.build_seconds for language, start in starts.items()}

    def at(name: str, size: int = builds.USUAL, change: str = builds.COLD) -> float | None:
        return times.get((size, name, change))

    hello, cold = at("larva-debug", 0), at(builds.LARVA)
    body, unchanged = (at(builds.LARVA, change=change) for change in (builds.BODY, builds.UNCHANGED))
    for compare, name, bound, over, under in [
        (at_most, "hello: --debug over gcc -O0", 0.5, hello, at("c-debug", 0)),
        (at_most, "hello: --debug over Go", 0.1, hello, at("go", 0)),
        (at_most, "hello: -O3 over clang -O3", 1, at("larva", 0), at("c", 0)),
        (at_least, "100,000 lines, cold: Go over --debug", 3, at(builds.GO), cold),
        (at_least, "100,000 lines, cold: clang -O0 over --debug", 3, at(builds.CLANG), cold),
        (at_least, "100,000 lines: millions checked in a second", 1, builds.USUAL / 1e6, at(builds.CHECK)),
        (at_least, "100,000 lines, a body edited: Go over --debug", 8, at(builds.GO, change=builds.BODY), body),
        (at_most, "100,000 lines, nothing changed: over hello", 1, unchanged, hello),
        (at_most, "100,000 lines: -O3 over clang -O3", 1, at(builds.RELEASE), at(builds.CLANG_RELEASE)),
        (at_least, "100,000 lines, -O3: one thread over all", 1.7, at(builds.RELEASE_ALONE), at(builds.RELEASE)),
        (at_most, "1,000,000 lines: time over that of 100,000", 12, at(builds.LARVA, builds.HUGE), cold),
    ]:
        if over and under:
            yield compare(name, bound, over / under)
    usual, huge = (built.get((size, builds.LARVA, builds.COLD)) for size in (builds.USUAL, builds.HUGE))
    if usual and huge:
        yield at_most("1,000,000 lines: memory over that of 100,000", 12, huge.peak_mib / usual.peak_mib)
        yield under("1,000,000 lines: memory, GB", 2, huge.peak_mib * 2**20 / 1e9)


def of_tiers(results: Results) -> Iterator[Target]:
    for name, bound, over, under, groups in [
        ("run time: in partitions over whole", 1.02, "larva-split", "larva", ("compute", "objects")),
        ("run time: --debug over -O3", 2.5, "larva-debug", "larva", ("compute", "objects")),
        ("run time of compute: --debug over clang -O0", 1, "larva-debug", "clang-debug", ("compute",)),
    ]:
        chosen = [entries for benchmark, entries in results.items() if benchmark.group in groups and under in entries]
        if ratios := [seconds(entries[over]) / seconds(entries[under]) for entries in chosen]:
            yield at_most(f"{name}, geometric mean of {len(ratios)}", bound, geometric_mean(ratios))
