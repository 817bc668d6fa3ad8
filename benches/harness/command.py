"""The command line of benches/run."""

import argparse
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from . import applications, builds, chart, jit, modes, pauses, peers, report, switches, targets, toolchains, web
from .process import HarnessError
from .suite import BENCHMARKS, PAUSES, PRODUCT, THROWING, TIMED_SECONDS, Benchmark
from .trials import Trials

TARGET = Path(__file__).resolve().parents[2] / "target"
INTERRUPTED = 130


def _names_among(known: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(known)}")
        return names

    return parse


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    groups = list(dict.fromkeys(benchmark.group for benchmark in (*BENCHMARKS, THROWING, PAUSES)))
    selectors = [*groups, *(benchmark.name for benchmark in BENCHMARKS), "hello"]
    languages = list(toolchains.LANGUAGES)
    parser = argparse.ArgumentParser(description="Build and run Larva's benchmarks beside their twins.")
    option = parser.add_argument
    option(
        "--benchmarks",
        type=_names_among(selectors),
        default=groups,
        metavar="A,B",
        help=f"among {', '.join(selectors)}; hello is always measured (default: all)",
    )
    option(
        "--languages",
        type=_names_among(languages),
        default="larva,c,go,java,java-parallel,csharp,cpp",
        metavar="A,B",
        help=f"among {', '.join(languages)}; ratios are of the first (default: %(default)s)",
    )
    option("--rounds", type=_positive, default=5, metavar="N", help="keep the best of N runs (default: %(default)s)")
    option("--cpu", choices=["generic", "native"], default="generic", help="the level for larva, clang and Go")
    option("--small", action="store_true", help="use tiny sizes, to check only that the outputs agree")
    option("--larva", type=Path, default=TARGET / "release/larva", metavar="PATH", help="default: target/release/larva")
    option("--larva-flags", type=shlex.split, default=[], metavar="FLAGS", help="as in --larva-flags=--no-bce")
    option(
        "--variant",
        type=shlex.split,
        action="append",
        default=[],
        metavar="FLAGS",
        help="add a column for larva with these flags too, as in --variant=--no-bce; may be repeated",
    )
    option("--switches", action="store_true", help="measure what each optimization buys, and no other language")
    option("--builds", action="store_true", help="measure builds of large programs, and the speed of debug code")
    option("--applications", action="store_true", help="measure threads, wide numbers and two applications")
    option("--modes", action="store_true", help="measure each memory mode beside a peer of its kind")
    option("--jit", action="store_true", help="measure runs in memory, from source to result")
    option("--wasm", action="store_true", help="measure WebAssembly under Node, beside clang's and Go's")
    option("--polly", action="store_true", help="measure a plain product of matrices with Polly and without")
    option(
        "--seconds",
        type=_names_among([f"{size:g}" for size in TIMED_SECONDS]),
        default="0.01,1,10",
        metavar="S,S",
        help="the sizes of the benchmarks for --jit (default: %(default)s)",
    )
    option(
        "--lines",
        type=lambda text: [_positive(size) for size in text.split(",")],
        default=[builds.SMALL, builds.USUAL, builds.HUGE],
        metavar="N,N",
        help="the sizes of those programs (default: 1000,100000,1000000)",
    )
    option("--chart", type=Path, metavar="FILE", help="also draw the run times, as SVG")
    option(
        "--peers",
        type=Path,
        default=os.environ.get("LARVA_PEERS", TARGET / "peers"),
        metavar="FOLDER",
        help="where Go, Java and .NET are installed (default: $LARVA_PEERS, or target/peers)",
    )
    option("--install-peers", action="store_true", help="install them there with micromamba, and stop")
    return parser


def _settings(options: argparse.Namespace) -> toolchains.Settings:
    return toolchains.Settings(options.larva, options.larva_flags, options.peers, options.cpu == "native")


def _chosen(options: argparse.Namespace, among: Sequence[Benchmark]) -> list[Benchmark]:
    return [each for each in among if set(options.benchmarks) & {each.name, each.group}]


def _measure_switches(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="larva-benches-") as folder:
        trials = Trials({}, Path(folder), options.rounds, options.small)
        gains = switches.measure(trials, _settings(options), _chosen(options, BENCHMARKS), Path(folder))
    print(report.switch_table(gains))


def _measure_builds(options: argparse.Namespace) -> None:
    settings, has_c = _settings(options), "c" in options.languages
    of_hello = ["larva", "larva-debug", *(["c", "c-debug"] if has_c else []), *{"go"}.intersection(options.languages)]
    columns = ["larva", "larva-split", "larva-debug", *(["clang-debug"] if has_c else [])]
    tools = {language: toolchains.LANGUAGES[language](settings) for language in [*of_hello, *columns]}
    versions = {language: toolchains.version(tool) for language, tool in tools.items()}
    with tempfile.TemporaryDirectory(prefix="larva-benches-") as folder:
        trials = Trials(tools, Path(folder), options.rounds, options.small)
        starts = trials.hello(of_hello)
        built = builds.measure(settings, options.languages, options.lines, options.rounds, Path(folder))
        results = trials.compare(_chosen(options, BENCHMARKS), columns)
    sections = [report.hello_table(starts, versions), report.build_table(built)]
    sections += report.benchmark_tables(results)[:1] if results else []
    print(*sections, report.target_table([*targets.of_builds(built, starts), *targets.of_tiers(results)]), sep="\n\n")


def _measure_applications(options: argparse.Namespace) -> None:
    settings = _settings(options)
    tools = {language: toolchains.LANGUAGES[language](settings) for language in applications.LANGUAGES}
    with tempfile.TemporaryDirectory(prefix="larva-benches-") as folder:
        trials = Trials(tools, Path(folder), options.rounds, options.small)
        held = list(applications.measure(trials, settings, options.small, Path(folder)))
        results = trials.compare(_chosen(options, BENCHMARKS), ["larva", "larva-idle"])
    sections = report.benchmark_tables(results)[:1] if results else []
    print(*sections, report.target_table([*held, *applications.of_idle_thread(results)]), sep="\n\n")


def _measure_modes(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="larva-benches-") as folder:
        results = list(modes.measure(_settings(options), options.rounds, options.small, Path(folder)))
    print(report.mode_table(results), report.target_table(modes.targets(results)), sep="\n\n")


def _measure_jit(options: argparse.Namespace) -> None:
    sizes, lines = sorted(map(float, options.seconds)), builds.SMALL if options.small else builds.USUAL
    with tempfile.TemporaryDirectory(prefix="larva-benches-") as folder:
        launchers = jit.Launchers(_settings(options), Path(folder))
        held = [*jit.of_hello(launchers, options.rounds)]
        held += jit.of_large_program(launchers, options.rounds, lines, Path(folder, "generated"))
        times = jit.of_benchmarks(launchers, _chosen(options, BENCHMARKS), options.languages, sizes, options.rounds)
    tables = [report.jit_table(size, each) for size, each in times.items()]
    print(*tables, report.target_table([*held, *jit.targets(times)]), sep="\n\n")


def _measure_wasm(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="larva-benches-") as folder:
        trials = Trials(web.toolchains(_settings(options)), Path(folder), options.rounds, options.small)
        groups = web.measure(trials, _chosen(options, BENCHMARKS))
        held = list(web.targets(trials, groups))
    print(*(report.benchmark_tables(results)[0] for results in groups.values()), report.target_table(held), sep="\n\n")


def _measure_polly(options: argparse.Namespace) -> None:
    settings = _settings(options)
    with_polly = replace(settings, larva_flags=["--polly", *settings.larva_flags])
    tools = {"polly": toolchains.Larva(with_polly, "-O3"), "larva": toolchains.Larva(settings, "-O3")}
    with tempfile.TemporaryDirectory(prefix="larva-benches-") as folder:
        results = Trials(tools, Path(folder), options.rounds, options.small).compare([PRODUCT], list(tools))
    gain = targets.time_ratios(results, PRODUCT.group, ("polly",))[PRODUCT.name]
    held = [targets.at_least("product: -O3 over -O3 --polly", 3, gain)]
    print(*report.benchmark_tables(results)[::2], report.target_table(held), sep="\n\n")


def _benchmark(options: argparse.Namespace) -> None:
    settings = _settings(options)
    languages = [*options.languages, *toolchains.debug_counterparts(options.languages)]
    tools = {language: toolchains.LANGUAGES[language](settings) for language in languages}
    variants = {
        f"larva {shlex.join(flags)}": replace(settings, larva_flags=[*settings.larva_flags, *flags])
        for flags in options.variant
    }
    tools |= {name: toolchains.LANGUAGES["larva"](variant) for name, variant in variants.items()}
    columns = [*options.languages, *variants]
    versions = {language: toolchains.version(tool) for language, tool in tools.items()}
    chosen = _chosen(options, (*BENCHMARKS, THROWING))
    collectors = {name: pauses.LARVA for name in columns if isinstance(tools[name], toolchains.Larva)}
    if "java-parallel" in columns:
        collectors["java-parallel"] = pauses.JAVA

    with tempfile.TemporaryDirectory(prefix="larva-benches-") as folder:
        trials = Trials(tools, Path(folder), options.rounds, options.small)
        starts = trials.hello(list(tools))
        results = trials.compare(chosen, columns)
        pause_runs = pauses.measure(trials, collectors, options.small) if _chosen(options, [PAUSES]) else {}

    sections = [f"Best of {options.rounds}, {'small' if options.small else 'full'} sizes, --cpu {options.cpu}."]
    if compared := {benchmark: entries for benchmark, entries in results.items() if benchmark != THROWING}:
        sections += report.benchmark_tables(compared)
    if THROWING in results:
        sections.append(report.throwing_table(results[THROWING], options.small))
    if pause_runs:
        sections.append(report.pause_table(pause_runs))
    sections.append(report.hello_table(starts, versions))
    if held := [*targets.of_benchmarks(results), *targets.of_pauses(pause_runs), *targets.of_hello(starts)]:
        sections.append(report.target_table(held))
    print(*sections, sep="\n\n")
    if options.chart:
        options.chart.write_text(chart.svg(results))


def main() -> int:
    options = _parser().parse_args()
    try:
        if options.install_peers:
            peers.install(options.peers.absolute())
        elif options.builds:
            _measure_builds(options)
        elif options.applications:
            _measure_applications(options)
        elif options.jit:
            _measure_jit(options)
        elif options.wasm:
            _measure_wasm(options)
        elif options.polly:
            _measure_polly(options)
        elif options.modes:
            _measure_modes(options)
        elif options.switches:
            _measure_switches(options)
        else:
            _benchmark(options)
    except (HarnessError, OSError) as error:
        print(f"benches: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
