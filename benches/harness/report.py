"""Formats results as Markdown tables. A ratio is the first language's figure over the column's."""

from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean

from .trials import Entry, Results


def _table(title: str, rows: Sequence[Sequence[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(*rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = [
        "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |"
        for row in [rows[0], rule, *rows[1:]]
    ]
    return "\n".join([title, "", *lines])


def _comparison(title: str, results: Results, figure: Callable[[Entry], float], decimals: int) -> str:
    first, *others = next(iter(results.values()))
    rows = [["benchmark", first, *others]]
    for group in dict.fromkeys(benchmark.group for benchmark in results):
        ratios: dict[str, list[float]] = {language: [] for language in others}
        for benchmark, entries in results.items():
            if benchmark.group != group:
                continue
            row = [benchmark.name, f"{figure(entries[first]):.{decimals}f}"]
            for language in others:
                ratio = figure(entries[first]) / figure(entries[language])
                ratios[language].append(ratio)
                row.append(f"{figure(entries[language]):.{decimals}f} ({ratio:.2f})")
            rows.append(row)
        if others:
            means = [f"({geometric_mean(ratios[language]):.2f})" for language in others]
            rows.append([f"{group}, geometric mean", "", *means])
    return _table(f"{title} (in brackets, {first} divided by that column)" if others else title, rows)


def benchmark_tables(results: Results) -> list[str]:
    return [
        _comparison("Run time in seconds", results, lambda entry: entry.best.seconds, 3),
        _comparison("Peak memory in MiB", results, lambda entry: entry.best.peak_mib, 1),
        _comparison("Build time in milliseconds", results, lambda entry: entry.build_seconds * 1000, 0),
    ]


def hello_table(seconds: Mapping[str, float], versions: Mapping[str, str]) -> str:
    rows = [[f"{language}: {versions[language]}", f"{best * 1000:.1f}"] for language, best in seconds.items()]
    table = _table("Build time of hello in milliseconds", [["toolchain", "time"], *rows])
    if "larva-debug" in seconds and "c-debug" in seconds:
        ratio = seconds["larva-debug"] / seconds["c-debug"]
        table += f"\n\n`larva build --debug` takes {ratio:.2f} times as long as `gcc -O0`."
    return table
