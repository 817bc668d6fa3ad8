"""Measures each memory mode: binary trees beside a peer that manages memory in the same way, and the longest pause."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .process import Command, execute
from .suite import BENCHMARKS, Benchmark
from .targets import Target, at_most, seconds
from .toolchains import LANGUAGES, Settings
from .trials import Entry, Trials

TREES = next(benchmark for benchmark in BENCHMARKS if benchmark.name == "trees")
STALLS = Benchmark("stalls", "modes", (20, 3_000_000), (8, 100))


@dataclass(frozen=True)
class Mode:
    name: str
    program: str
    peer: str
    peer_program: str
    # How many times the peer's time it may take.
    bound: float | None


MODES = (
    Mode("tracing", "trees", "go", "trees", None),
    Mode("refcount", "counted_trees", "rust", "counted_trees", 1),
    Mode("arena", "region_trees", "c", "region_trees", 1.1),
    Mode("manual", "manual_trees", "c", "trees", 1),
)


@dataclass(frozen=True)
class Result:
    mode: Mode
    larva: Entry
    peer: Entry
    longest_pause_ms: float


def measure(settings: Settings, rounds: int, small: bool, folder: Path) -> Iterator[Result]:
    for mode in MODES:
        larva = LANGUAGES["larva"](replace(settings, larva_flags=[*settings.larva_flags, "--gc", mode.name]))
        trials = Trials({"larva": larva, "peer": LANGUAGES[mode.peer](settings)}, folder, rounds, small)
        programs = {"larva": mode.program, "peer": mode.peer_program}
        entries = {side: trials.build(replace(TREES, name=name), side) for side, name in programs.items()}
        for order in trials.orders(mode.name, list(entries)):
            trials.run(TREES, entries, order)
        stalls = Command([*trials.build(STALLS, "larva").program.words, *STALLS.arguments(small)])
        pause = min(int(execute(stalls).stdout) for _ in range(rounds))
        yield Result(mode, entries["larva"], entries["peer"], pause / 1000)


def targets(results: list[Result]) -> Iterator[Target]:
    for result in results:
        if result.mode.bound is not None:
            name = f"{result.mode.name}: time over that of {result.mode.peer}"
            yield at_most(name, result.mode.bound, seconds(result.larva) / seconds(result.peer))
