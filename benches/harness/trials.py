"""Builds and runs programs in interleaved rounds, and refuses results whose outputs disagree."""

import sys
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from .process import Command, HarnessError, Measurement, Meter, execute, require
from .suite import HELLO, Benchmark
from .toolchains import Toolchain

BUILDS_PER_ROUND, STARTS_PER_ROUND = 3, 20


@dataclass
class Entry:
    """What was measured of one benchmark in one language."""

    program: Command
    build_seconds: float
    executable: Path | None = None
    runs: list[Measurement] = field(default_factory=list)

    @property
    def best(self) -> Measurement:
        return min(self.runs, key=lambda run: run.seconds)


@dataclass(frozen=True)
class Start:
    """What was measured of hello in one language."""

    build_seconds: float
    seconds: float
    stripped_kb: float | None


Results = dict[Benchmark, dict[str, Entry]]


class Trials:
    def __init__(self, toolchains: Mapping[str, Toolchain], folder: Path, rounds: int, small: bool) -> None:
        self._toolchains = toolchains
        self._folder = folder
        self._rounds = rounds
        self._small = small
        self._meter = Meter(folder)

    def hello(self, among: Sequence[str]) -> dict[str, Start]:
        """The best build time and the median start. This also warms the toolchains for the builds that follow."""
        languages = self._with_twin(HELLO, among)
        entries = {language: self.build(HELLO, language) for language in languages}
        times: dict[str, list[float]] = {language: [] for language in languages}
        for order in self.orders("hello", languages):
            for language in order * (1 if self._small else BUILDS_PER_ROUND):
                times[language].append(self.build(HELLO, language).build_seconds)
            for _ in range(1 if self._small else STARTS_PER_ROUND):
                self.run(HELLO, entries, order)
        return {
            language: Start(
                min(times[language]), median(run.seconds for run in entry.runs), _stripped_kb(entry.executable)
            )
            for language, entry in entries.items()
        }

    def compare(self, benchmarks: Sequence[Benchmark], languages: Sequence[str]) -> Results:
        results: Results = {}
        for benchmark in benchmarks:
            progress(f"building {benchmark.name}")
            if twins := self._with_twin(benchmark, languages):
                results[benchmark] = {language: self.build(benchmark, language) for language in twins}
        for order in self.orders("running", languages):
            for benchmark, entries in results.items():
                self.run(benchmark, entries, [language for language in order if language in entries])
        return results

    def _with_twin(self, benchmark: Benchmark, languages: Sequence[str]) -> list[str]:
        return [language for language in languages if self._toolchains[language].suffix in benchmark.suffixes]

    def orders(self, activity: str, languages: Sequence[str]) -> Iterator[list[str]]:
        """The languages in each round's order, which rotates so that none is always first."""
        for number in range(self._rounds if languages else 0):
            progress(f"{activity}, round {number + 1} of {self._rounds}")
            first = number % len(languages)
            yield [*languages[first:], *languages[:first]]

    def build(self, benchmark: Benchmark, language: str) -> Entry:
        toolchain = self._toolchains[language]
        original = benchmark.source(toolchain.suffix)
        source = Path(tempfile.mkdtemp(dir=self._folder)) / original.name
        # No build cache has seen this text before.
        source.write_text(f"{original.read_text()}// {uuid.uuid4()}\n")
        recipe = toolchain.prepare(source)
        return Entry(recipe.run, self._meter.measure(recipe.build).seconds, recipe.executable)

    def run(self, benchmark: Benchmark, entries: Mapping[str, Entry], order: Sequence[str]) -> None:
        """Runs each entry once more."""
        for language in order:
            program = entries[language].program
            command = Command([*program.words, *benchmark.arguments(self._small)], program.environment)
            entries[language].runs.append(self._meter.measure(command))
        outputs = {(language, run.output) for language, entry in entries.items() for run in entry.runs}
        if len({output for _, output in outputs}) > 1:
            listing = "\n".join(f"  {language}: {output!r}" for language, output in sorted(outputs))
            raise HarnessError(f"the outputs of {benchmark.name} disagree\n{listing}")


def _stripped_kb(executable: Path | None) -> float | None:
    if executable is None:
        return None
    stripped = executable.with_suffix(".stripped")
    execute(Command([require("strip", "install binutils"), "-o", stripped, executable]))
    return stripped.stat().st_size / 1000


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
