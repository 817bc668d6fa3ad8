"""The command line of benches/run."""

import argparse
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from . import peers, report, toolchains
from .process import HarnessError
from .suite import BENCHMARKS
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
    groups = list(dict.fromkeys(benchmark.group for benchmark in BENCHMARKS))
    selectors = [*groups, *(benchmark.name for benchmark in BENCHMARKS), "hello"]
    languages = list(toolchains.LANGUAGES)
    parser = argparse.ArgumentParser(description="Build and run Larva's benchmarks beside their twins.")
    option = parser.add_argument
    option(
        "--benchmarks",
        type=_names_among(selectors),
        default=groups,
        metavar="A,B",
        help=f"among {', '.join(selectors)}; hello's build is always timed (default: all)",
    )
    option(
        "--languages",
        type=_names_among(languages),
        default="larva,c,go,java,csharp",
        metavar="A,B",
        help=f"among {', '.join(languages)}; ratios are of the first (default: %(default)s)",
    )
    option("--rounds", type=_positive, default=5, metavar="N", help="keep the best of N runs (default: %(default)s)")
    option("--cpu", choices=["generic", "native"], default="generic", help="the level for larva, clang and Go")
    option("--small", action="store_true", help="use tiny sizes, to check only that the outputs agree")
    option("--larva", type=Path, default=TARGET / "release/larva", metavar="PATH", help="default: target/release/larva")
    option("--larva-flags", type=shlex.split, default=[], metavar="FLAGS", help="as in --larva-flags=--no-bce")
    option(
        "--peers",
        type=Path,
        default=os.environ.get("LARVA_PEERS", TARGET / "peers"),
        metavar="FOLDER",
        help="where Go, Java and .NET are installed (default: $LARVA_PEERS, or target/peers)",
    )
    option("--install-peers", action="store_true", help="install them there with micromamba, and stop")
    return parser


def _benchmark(options: argparse.Namespace) -> None:
    settings = toolchains.Settings(options.larva, options.larva_flags, options.peers, options.cpu == "native")
    languages = [*options.languages, *toolchains.debug_counterparts(options.languages)]
    tools = {language: toolchains.LANGUAGES[language](settings) for language in languages}
    versions = {language: toolchains.version(tool) for language, tool in tools.items()}
    chosen = [each for each in BENCHMARKS if each.name in options.benchmarks or each.group in options.benchmarks]

    with tempfile.TemporaryDirectory(prefix="larva-benches-") as folder:
        trials = Trials(tools, Path(folder), options.rounds, options.small)
        hello = trials.hello_build_seconds()
        tables = report.benchmark_tables(trials.compare(chosen, options.languages)) if chosen else []
    heading = f"Best of {options.rounds}, {'small' if options.small else 'full'} sizes, --cpu {options.cpu}."
    print(heading, *tables, report.hello_table(hello, versions), sep="\n\n")


def main() -> int:
    options = _parser().parse_args()
    try:
        if options.install_peers:
            peers.install(options.peers.absolute())
        else:
            _benchmark(options)
    except (HarnessError, OSError) as error:
        print(f"benches: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
