"""Measures threads, wide numbers, and the applications of tests/applications, on inputs that it makes."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import geometric_mean

from .process import Command, execute
from .suite import PROGRAMS, Benchmark
from .targets import Target, at_least, at_most, seconds, under
from .toolchains import Settings
from .trials import Entry, Results, Trials

LANGUAGES = ("larva", "larva-debug", "larva-idle", "c", "go")
SOURCES = PROGRAMS.parents[1] / "tests/applications"

TWO_THREADS = Benchmark("threads", "threads", (2, 100_000), (2, 100), (".ant", ".go"))
ONE_THREAD = replace(TWO_THREADS, full_size=(1, 100_000), small_size=(1, 100))
THREAD_REPEATS = 6
WIDE = Benchmark("wide", "wide", (100_000,), (10,), (".ant", ".c"))
SAFEPOINT = Benchmark("safepoint", "safepoint", (100,), (1,), (".ant",))


def _words(random: Random) -> list[str]:
    return ["".join(random.choices("eeettaaooiinnsshrdlcumwfgyp", k=random.randint(2, 10))) for _ in range(5000)] + ["é"]


def _write_json(path: Path, records: int) -> None:
    random = Random(1)
    words = _words(random)

    def record(number: int) -> dict[str, object]:
        return {
            "id": number,
            "name": " ".join(random.choices(words, k=2)),
            "active": random.random() < 0.5,
            "place": {"y": round(random.uniform(-90, 90), 5), "x": round(random.uniform(-180, 180), 5), "floor": None},
            "tags": random.choices(words, k=random.randrange(6)),
            "note": random.choice((" ", " ", " ", '"\n')).join(random.choices(words, k=12)),
        }

    path.write_text(json.dumps([record(number) for number in range(records)]))


def _write_texts(root: Path, files: int) -> None:
    random = Random(2)
    words = _words(random) + ["honestly"]
    lines = [" ".join(random.choices(words, k=random.randrange(16))) + "\n" for _ in range(50_000)]
    for number in range(files):
        path = root / f"part{number % 40}" / f"text{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(random.choices(lines, k=int(random.expovariate(1 / 1000)) + 1)), encoding="utf-8")


def _application(trials: Trials, settings: Settings, name: str, words: list[str], folder: Path) -> dict[str, Entry]:
    benchmark, program = Benchmark(name, "applications", (), ()), folder / name
    execute(Command([settings.larva, "build", "-O3", *settings.larva_flags, "-o", program, *(SOURCES / name).glob("*.ant")]))
    twin = trials.build(benchmark, "go").program
    entries = {"larva": Entry(Command([program, *words]), 0), "go": Entry(Command([*twin.words, *words]), 0)}
    for order in trials.orders(name, list(entries)):
        trials.run(benchmark, entries, order)
    return entries


def measure(trials: Trials, settings: Settings, small: bool, folder: Path) -> Iterator[Target]:
    # A virtual machine's two processors are two cores only some of the time, so this takes many short runs.
    runs = [trials.compare([ONE_THREAD, TWO_THREADS], ["larva"]) for _ in range(THREAD_REPEATS)]
    alone, together = (min(seconds(run[count]["larva"]) for run in runs) for count in (ONE_THREAD, TWO_THREADS))
    yield at_least("allocating: one thread's time over two threads'", 1.7, alone / together)
    two = trials.compare([TWO_THREADS], ["larva", "go"])[TWO_THREADS]
    yield under("allocating: two threads' time over Go's", 1, seconds(two["larva"]) / seconds(two["go"]))
    for language in ("larva", "larva-debug"):
        program = trials.build(SAFEPOINT, language).program
        delay = int(execute(Command([*program.words, *SAFEPOINT.arguments(small)])).stdout)
        yield at_most(f"{language}: ms that a loop runs on after a collection is asked for", 1, delay / 1000)
    wide = trials.compare([WIDE], ["larva", "c"])[WIDE]
    yield at_most("u256 multiply-add: time over clang's", 1.1, seconds(wide["larva"]) / seconds(wide["c"]))
    document, texts = folder / "document.json", folder / "texts"
    _write_json(document, 100 if small else 200_000)
    _write_texts(texts, 40 if small else 6_000)
    for name, words in (("json_format", ["--sort", str(document)]), ("search", ["-n", "honestly", str(texts)])):
        entries = _application(trials, settings, name, words, folder)
        yield at_most(f"{name}: time over Go's", 1, seconds(entries["larva"]) / seconds(entries["go"]))


def of_idle_thread(results: Results) -> Iterator[Target]:
    if ratios := [seconds(entries["larva-idle"]) / seconds(entries["larva"]) for entries in results.values()]:
        yield at_most("time with an idle thread over time without, geometric mean", 1.03, geometric_mean(ratios))
