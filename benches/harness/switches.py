"""Measures what each of Larva's optimizations buys, and what a profile adds."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .process import Command, HarnessError, execute
from .suite import Benchmark
from .toolchains import Larva, Settings
from .trials import Entry, Trials, progress

USUAL = "usual"
PROFILE = "a profile"

# For each optimization, the time without it over the time with it, on each benchmark whose code it changes.
Gains = dict[str, dict[str, float]]


def _names(settings: Settings) -> list[str]:
    manual = execute(Command([settings.larva.absolute(), "build", "-h"])).stdout
    if listed := re.search(r"--disable .*?\[possible values: (.*?)\]", manual, re.DOTALL):
        return re.split(r",\s+", listed[1])
    raise HarnessError("the help of `larva build` does not list the optimizations")


def _build(settings: Settings, source: Path, name: str, *flags: str) -> Entry:
    """Every build has the same paths, so equal code gives equal files."""
    recipe = Larva(replace(settings, larva_flags=[*settings.larva_flags, *flags]), "-O3").prepare(source)
    execute(recipe.build)
    assert recipe.executable is not None, "Larva builds an executable"
    program = recipe.executable.rename(source.with_name(f"{source.stem}-{name}"))
    return Entry(Command([program]), 0, program)


def _entries(settings: Settings, benchmark: Benchmark, names: Sequence[str], folder: Path) -> dict[str, Entry]:
    source = Path(shutil.copy(benchmark.source(Larva.suffix), folder))
    entries = {USUAL: _build(settings, source, USUAL)}
    entries |= {name: _build(settings, source, name, "--disable", name) for name in names}
    code = {name: Path(entry.program.words[0]).read_bytes() for name, entry in entries.items()}
    entries = {name: entry for name, entry in entries.items() if name == USUAL or code[name] != code[USUAL]}

    profile = str(source.with_suffix(".profile"))
    recorder = _build(settings, source, "recorder", "--profile-record", profile)
    execute(Command([*recorder.program.words, *benchmark.arguments(small=True)]))
    return entries | {PROFILE: _build(settings, source, "guided", "--profile-use", profile)}


def measure(trials: Trials, settings: Settings, benchmarks: Sequence[Benchmark], folder: Path) -> Gains:
    names = _names(settings)
    gains: Gains = {name: {} for name in [*names, PROFILE]}
    for benchmark in benchmarks:
        progress(f"building {benchmark.name}")
        entries = _entries(settings, benchmark, names, folder)
        for order in trials.orders(benchmark.name, list(entries)):
            trials.run(benchmark, entries, order)
        usual = entries.pop(USUAL).best.seconds
        for name, entry in entries.items():
            ratio = entry.best.seconds / usual
            gains[name][benchmark.name] = 1 / ratio if name == PROFILE else ratio
    return gains
