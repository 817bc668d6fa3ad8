"""Runs the pause benchmark under a heap limit, and reads what each collector reports of itself."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from .process import Command, HarnessError
from .suite import PAUSES, PAUSES_HEAP_MIB, PAUSES_SMALL_HEAP_MIB
from .trials import Entry, Trials

WHOLE, TENTH = 1, 10


@dataclass(frozen=True)
class Pauses:
    minor_count: int
    full_count: int
    minor_99th_ms: float
    longest_minor_ms: float
    longest_full_ms: float

    @property
    def longest_ms(self) -> float:
        return max(self.longest_minor_ms, self.longest_full_ms)


@dataclass(frozen=True)
class Run:
    heap_mib: int
    seconds: float
    peak_mib: float
    pauses: Pauses


# By language, and by what the sizes were divided by.
Runs = dict[tuple[str, int], Run]


def _limit_larva(command: Command, heap_mib: int) -> Command:
    return Command(command.words, {**command.environment, "LARVA_GC_HEAP_LIMIT": f"{heap_mib}M", "LARVA_STATS": "1"})


def _read_larva(log: str) -> Pauses:
    counts = re.search(r"collections (\d+) \((\d+) minor\)", log)
    times = re.search(
        r"minor pauses \d+ us \(longest (\d+) us, 99% within (\d+) us\), full pauses \d+ us \(longest (\d+) us", log
    )
    if not counts or not times:
        raise HarnessError(f"cannot find the pauses in what LARVA_STATS printed\n{log}")
    collections, minor = map(int, counts.groups())
    longest_minor, percentile, longest_full = (int(microseconds) / 1000 for microseconds in times.groups())
    return Pauses(minor, collections - minor, percentile, longest_minor, longest_full)


def _limit_java(command: Command, heap_mib: int) -> Command:
    java, *rest = command.words
    return Command([java, f"-Xmx{heap_mib}m", "-Xlog:gc:stderr", *rest], command.environment)


def _read_java(log: str) -> Pauses:
    minor, full = (sorted(map(float, re.findall(rf"Pause {kind} .* ([\d.]+)ms", log))) for kind in ("Young", "Full"))
    if not minor:
        raise HarnessError(f"cannot find the pauses in Java's log\n{log}")
    return Pauses(len(minor), len(full), minor[math.ceil(0.99 * len(minor)) - 1], minor[-1], max(full, default=0))


@dataclass(frozen=True)
class Collector:
    limit: Callable[[Command, int], Command]
    read: Callable[[str], Pauses]


LARVA = Collector(_limit_larva, _read_larva)
JAVA = Collector(_limit_java, _read_java)


def measure(trials: Trials, collectors: Mapping[str, Collector], small: bool) -> Runs:
    """One run in each language with a tenth of the trees, steps and heap, and one with the whole."""
    built = {language: trials.build(PAUSES, language) for language in collectors}
    runs: Runs = {}
    for divisor in (TENTH, WHOLE):
        heap_mib = (PAUSES_SMALL_HEAP_MIB if small else PAUSES_HEAP_MIB) // divisor
        entries = {
            language: Entry(collectors[language].limit(entry.program, heap_mib), entry.build_seconds)
            for language, entry in built.items()
        }
        trials.run(PAUSES.divided_by(divisor), entries, list(entries))
        for language, entry in entries.items():
            run = entry.best
            runs[language, divisor] = Run(heap_mib, run.seconds, run.peak_mib, collectors[language].read(run.log))
    return runs
