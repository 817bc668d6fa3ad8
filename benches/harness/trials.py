"""Builds and runs programs in interleaved rounds, and refuses results whose outputs disagree."""

import sys
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .process import Command, HarnessError, Measurement, Meter
from .suite import HELLO, Benchmark
from .toolchains import Toolchain


@dataclass
class Entry:
    """What was measured of one benchmark in one language."""

    command: Command
    build_seconds: float
    runs: list[Measurement] = field(default_factory=list)

    @property
    def best(self) -> Measurement:
        return min(self.runs, key=lambda run: run.seconds)


Results = dict[Benchmark, dict[str, Entry]]


class Trials:
    def __init__(self, toolchains: Mapping[str, Toolchain], folder: Path, rounds: int, small: bool) -> None:
        self._toolchains = toolchains
        self._folder = folder
        self._rounds = rounds
        self._small = small
        self._meter = Meter(folder)

    def hello_build_seconds(self) -> dict[str, float]:
        """Each toolchain's best time for hello. This also warms the toolchains for the builds that follow."""
        languages = list(self._toolchains)
        entries = {language: self._build(HELLO, language) for language in languages}
        self._run(HELLO, entries, languages)
        times: dict[str, list[float]] = {language: [] for language in languages}
        for order in self._orders("building hello", languages):
            for language in order:
                times[language].append(self._build(HELLO, language).build_seconds)
        return {language: min(seconds) for language, seconds in times.items()}

    def compare(self, benchmarks: Sequence[Benchmark], languages: Sequence[str]) -> Results:
        results: Results = {}
        for benchmark in benchmarks:
            _progress(f"building {benchmark.name}")
            results[benchmark] = {language: self._build(benchmark, language) for language in languages}
        for order in self._orders("running", languages):
            for benchmark, entries in results.items():
                self._run(benchmark, entries, order)
        return results

    def _orders(self, activity: str, languages: Sequence[str]) -> Iterator[list[str]]:
        """The languages in each round's order, which rotates so that none is always first."""
        for number in range(self._rounds):
            _progress(f"{activity}, round {number + 1} of {self._rounds}")
            first = number % len(languages)
            yield [*languages[first:], *languages[:first]]

    def _build(self, benchmark: Benchmark, language: str) -> Entry:
        toolchain = self._toolchains[language]
        original = benchmark.source(toolchain.suffix)
        source = Path(tempfile.mkdtemp(dir=self._folder)) / original.name
        # No build cache has seen this text before.
        source.write_text(f"{original.read_text()}// {uuid.uuid4()}\n")
        recipe = toolchain.prepare(source)
        command = Command([*recipe.run.words, *benchmark.arguments(self._small)], recipe.run.environment)
        return Entry(command, self._meter.measure(recipe.build).seconds)

    def _run(self, benchmark: Benchmark, entries: Mapping[str, Entry], order: Sequence[str]) -> None:
        for language in order:
            entries[language].runs.append(self._meter.measure(entries[language].command))
        outputs = {(language, run.output) for language, entry in entries.items() for run in entry.runs}
        if len({output for _, output in outputs}) > 1:
            listing = "\n".join(f"  {language}: {output!r}" for language, output in sorted(outputs))
            raise HarnessError(f"the outputs of {benchmark.name} disagree\n{listing}")


def _progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
