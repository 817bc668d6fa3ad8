"""Formats results as Markdown tables. A ratio is the first language's figure over the column's."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import geometric_mean

from . import builds, jit, modes, pauses, switches, targets
from .suite import THROWING
from .trials import Entry, Results, Start


def _table(title: str, rows: Sequence[Sequence[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(*rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = [
        "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |"
        for row in [rows[0], rule, *rows[1:]]
    ]
    return "\n".join([title, "", *lines])


def _comparison(
    title: str, results: Results, text: Callable[[Entry], str], figure: Callable[[Entry], float]
) -> str:
    first, *others = next(iter(results.values()))
    rows = [["benchmark", first, *others]]
    for group in dict.fromkeys(benchmark.group for benchmark in results):
        ratios: dict[str, list[float]] = {language: [] for language in others}
        for benchmark, entries in results.items():
            if benchmark.group != group:
                continue
            row = [benchmark.name, text(entries[first])]
            for language in others:
                ratio = figure(entries[first]) / figure(entries[language])
                ratios[language].append(ratio)
                row.append(f"{text(entries[language])} ({ratio:.2f})")
            rows.append(row)
        if others:
            means = [f"({geometric_mean(ratios[language]):.2f})" for language in others]
            rows.append([f"{group}, geometric mean", "", *means])
    return _table(f"{title} (in brackets, {first} divided by that column)" if others else title, rows)


def _with_fastest_peer(entries: dict[str, Entry]) -> dict[str, Entry]:
    fastest = targets.fastest_peer(entries)
    return {**entries, "fastest peer": entries[fastest]} if fastest else entries


def benchmark_tables(results: Results) -> list[str]:
    timed = {benchmark: _with_fastest_peer(entries) for benchmark, entries in results.items()}
    memory = f"Peak memory in MiB, counted as at least {targets.MEMORY_FLOOR_MIB} in ratios"
    return [
        _comparison("Run time in seconds", timed, lambda entry: f"{entry.best.seconds:.3f}", targets.seconds),
        _comparison(memory, results, lambda entry: f"{entry.best.peak_mib:.1f}", targets.floored_mib),
        _comparison(
            "Build time in milliseconds",
            results,
            lambda entry: f"{entry.build_seconds * 1000:.0f}",
            lambda entry: entry.build_seconds,
        ),
    ]


def throwing_table(entries: Mapping[str, Entry], small: bool) -> str:
    throws = int(THROWING.arguments(small)[0])
    rows = [[language, f"{entry.best.seconds / throws * 1e9:.0f}"] for language, entry in entries.items()]
    return _table("A throw and catch through five frames", [["language", "nanoseconds"], *rows])


def pause_table(runs: pauses.Runs) -> str:
    rows = [["language", "heap limit", "peak", "seconds", "minor", "99% within", "longest", "full", "longest"]]
    for (language, _), run in runs.items():
        seen = run.pauses
        rows.append(
            [
                language,
                *(str(run.heap_mib), f"{run.peak_mib:.0f}", f"{run.seconds:.2f}"),
                *(str(seen.minor_count), f"{seen.minor_99th_ms:.2f}", f"{seen.longest_minor_ms:.2f}"),
                *(str(seen.full_count), f"{seen.longest_full_ms:.2f}"),
            ]
        )
    return _table("Collections: sizes in MiB, pauses in milliseconds", rows)


def hello_table(starts: Mapping[str, Start], versions: Mapping[str, str]) -> str:
    rows = [["toolchain", "build, ms", "start-up, ms", "stripped, kB"]]
    for language, start in starts.items():
        size = "-" if start.stripped_kb is None else f"{start.stripped_kb:.0f}"
        figures = [f"{start.build_seconds * 1000:.1f}", f"{start.seconds * 1000:.2f}", size]
        rows.append([f"{language}: {versions[language]}", *figures])
    return _table("Hello", rows)


def build_table(built: builds.Builds) -> str:
    changes = [builds.COLD, builds.UNCHANGED, builds.BODY, builds.SIGNATURE, builds.COMMENT]
    rows = [["builder", "lines", *changes, "cold, MiB"]]
    for size, name in dict.fromkeys(key[:2] for key in built):
        each = [built.get((size, name, change)) for change in changes]
        times = [f"{build.seconds:.3f}" if build else "" for build in each]
        rows.append([name, f"{size:,}", *times, f"{built[size, name, builds.COLD].peak_mib:.0f}"])
    return _table("Build time in seconds, and the memory of the largest process", rows)


def switch_table(gains: switches.Gains) -> str:
    rows = [["optimization", "programs changed", "geometric mean", "most", "least"]]
    for name, ratios in gains.items():
        ranked = [f"{ratios[benchmark]:.2f} {benchmark}" for benchmark in sorted(ratios, key=ratios.__getitem__)]
        figures = [f"{geometric_mean(ratios.values()):.2f}", ranked[-1], ranked[0]] if ratios else ["-"] * 3
        rows.append([name, str(len(ratios)), *figures])
    return _table("Run time without each optimization over that with it", rows)


def mode_table(results: Iterable[modes.Result]) -> str:
    rows = [["mode", "seconds", "peak MiB", "peer", "seconds", "peak MiB", "longest pause, ms"]]
    for result in results:
        larva, peer = ([f"{it.best.seconds:.3f}", f"{it.best.peak_mib:.1f}"] for it in (result.larva, result.peer))
        rows.append([result.mode.name, *larva, result.mode.peer, *peer, f"{result.longest_pause_ms:.2f}"])
    return _table("Memory modes", rows)


def jit_table(size: float, times: Mapping[str, Mapping[str, float]]) -> str:
    launchers = [jit.JIT, jit.DEBUG, jit.RELEASE, *(it for it in jit.PEERS if it in next(iter(times.values())))]
    rows = [["benchmark", *(jit.PEERS.get(name, name) for name in launchers), "over the better build"]]
    for name, each in times.items():
        cells = [f"{each[launcher]:.3f}" if launcher in each else "" for launcher in launchers]
        rows.append([name, *cells, f"{jit.over_better_build(each):.2f}"])
    mean = geometric_mean(map(jit.over_better_build, times.values()))
    rows.append(["geometric mean", *[""] * len(launchers), f"{mean:.2f}"])
    return _table(f"Seconds from source to result, at sizes that run for about {size:g} s", rows)


def target_table(held: Iterable[targets.Target]) -> str:
    rows = [["target", "bound", "measured", "met"]]
    for target in held:
        rows.append([target.name, target.bound, f"{target.measured:.2f}", "yes" if target.is_met else "no"])
    return _table("Targets", rows)
