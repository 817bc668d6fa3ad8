"""Measures runs in memory, from source to result and with a cold cache, beside builds and other languages' launchers."""

import re
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import geometric_mean, median

from . import generated, peers
from .process import Command, HarnessError, Measurement, Meter, execute, require
from .suite import HELLO, TIMED_SIZES, Benchmark
from .targets import Target, at_least, at_most, under
from .toolchains import DOTNET_QUIET, GO_OFFLINE, Settings
from .trials import progress

JIT, DEBUG, RELEASE = "larva run", "--debug", "-O3"
PEERS = {"go": "go run", "java": "java Main.java", "csharp": "dotnet run"}
HELLOS_PER_ROUND = 40
# The large program runs one of each so many of its packages.
SHARE = 20
# A debug build is not run at a larger size once it has taken this many times as long as -O3.
HOPELESS = 1.3

PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<OutputType>Exe</OutputType><TargetFramework>net10.0</TargetFramework><NuGetAudit>false</NuGetAudit>
<UseAppHost>false</UseAppHost><ConcurrentGarbageCollection>false</ConcurrentGarbageCollection>
<InvariantGlobalization>true</InvariantGlobalization><EnableNETAnalyzers>false</EnableNETAnalyzers>
<WarningLevel>0</WarningLevel><Nullable>annotations</Nullable>
</PropertyGroup></Project>
"""
NO_PACKAGES = "<configuration><packageSources><clear/></packageSources></configuration>\n"

# Seconds, by the size, the benchmark and the launcher.
Times = dict[float, dict[str, dict[str, float]]]


class Launchers:
    """Each starts from a source that no cache has seen. What a toolchain keeps for all programs is warm."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self._settings, self._folder, self._meter = settings, folder, Meter(folder)
        self._larva = require(settings.larva, "run `cargo build --release`, or name it with --larva")

    def larva(self, flags: Sequence[str], files: Sequence[Path], words: Sequence[str] = (), **variables: str) -> Measurement:
        with tempfile.TemporaryDirectory(dir=self._folder) as cache:
            line = [self._larva, "run", *flags, *self._settings.larva_flags, *files, "--", *words]
            return self._meter.measure(Command(line, {"LARVA_CACHE": cache, **variables}))

    def run(self, launcher: str, benchmark: Benchmark, words: Sequence[str]) -> Measurement:
        if launcher not in PEERS:
            return self.larva([] if launcher == JIT else [launcher], [benchmark.source(".ant")], words)
        name = {"go": "main.go", "java": "Main.java", "csharp": "Program.cs"}[launcher]
        # One folder serves throughout, so that .NET restores its project only once.
        folder = self._folder / launcher
        folder.mkdir(exist_ok=True)
        (folder / name).write_text(f"{benchmark.source(Path(name).suffix).read_text()}// {uuid.uuid4()}\n")
        if launcher == "go":
            command = Command([peers.GO.find(self._settings.peers), "run", name, *words], GO_OFFLINE, folder)
        elif launcher == "java":
            command = Command([peers.JAVA.find(self._settings.peers), "-XX:+UseSerialGC", name, *words], {}, folder)
        else:
            is_restored = (folder / "program.csproj").exists()
            if not is_restored:
                (folder / "program.csproj").write_text(PROJECT)
                (folder / "nuget.config").write_text(NO_PACKAGES)
            command = self.dotnet(["run", "-c", "Release", *["--no-restore"] * is_restored, "--", *words], folder)
        return self._meter.measure(command)

    def dotnet(self, words: Sequence[str], folder: Path | None = None) -> Command:
        dotnet = peers.DOTNET.find(self._settings.peers)
        return Command([dotnet, *words], {"DOTNET_ROOT": str(dotnet.parent), **DOTNET_QUIET}, folder)


def _interleaved(
    rounds: int, runs: Mapping[str, Callable[[], Measurement]], subject: str
) -> dict[str, list[Measurement]]:
    names, results = list(runs), {name: [] for name in runs}
    for number in range(rounds):
        first = number % len(names)
        for name in [*names[first:], *names[:first]]:
            results[name].append(runs[name]())
    if len({run.output for each in results.values() for run in each}) > 1:
        listing = "\n".join(f"  {name}: {each[0].output!r}" for name, each in results.items())
        raise HarnessError(f"the outputs of {subject} disagree\n{listing}")
    return results


def of_hello(launchers: Launchers, rounds: int) -> Iterator[Target]:
    runs = {name: lambda name=name: launchers.run(name, HELLO, []) for name in (JIT, DEBUG)}
    results = _interleaved(rounds * HELLOS_PER_ROUND, runs, "hello")
    jit, debug = (median(run.seconds for run in results[name]) for name in (JIT, DEBUG))
    yield at_most(f"hello: over --debug ({jit * 1000:.1f} and {debug * 1000:.1f} ms)", 0.7, jit / debug)


def of_large_program(launchers: Launchers, rounds: int, lines: int, folder: Path) -> Iterator[Target]:
    progress(f"{lines:,} lines in memory")
    generated.write(generated.ANTRIL, generated.file_count(lines), folder)
    main, files = folder / "main.ant", sorted(folder.rglob("*.ant"))

    # Any word on the command line runs the rest, so no compiler can leave that out.
    def guarded(call: re.Match[str]) -> str:
        return call[0] if int(call[1]) % SHARE == 0 else f"if (words.Length > 0) {call[0]}"

    main.write_text(re.sub(r"sum = Package(\d+)\.Run", guarded, main.read_text()).replace("Main()", "Main(str[] words)"))
    runs = {JIT: lambda: launchers.larva([], files), DEBUG: lambda: launchers.larva([DEBUG], files)}
    jit, debug = (min(run.seconds for run in each) for each in _interleaved(rounds, runs, "a part").values())
    yield at_least(f"{lines:,} lines, a twentieth run: --debug over it ({debug:.2f} and {jit:.2f} s)", 3, debug / jit)

    generated.write(generated.ANTRIL, generated.file_count(lines), folder)
    runs = {
        flag: lambda flag=flag: launchers.larva([flag], files, LARVA_TIMINGS="1") for flag in ("--jit", "--no-speculation")
    }
    waits = _interleaved(rounds, runs, "the whole").values()
    ahead, lazy = (min(float(re.findall(r"waited for code: ([\d.]+)", run.log)[0]) for run in each) for each in waits)
    name = f"{lines:,} lines, all run: share of the waiting that speculation saves ({lazy:.0f} to {ahead:.0f} ms)"
    yield at_least(name, 0.4, 1 - ahead / lazy)
    shutil.rmtree(folder)


def of_benchmarks(
    launchers: Launchers, benchmarks: Sequence[Benchmark], languages: Sequence[str], sizes: Sequence[float], rounds: int
) -> Times:
    """A size of over a second gets one round."""
    present, times, hopeless = [language for language in PEERS if language in languages], {}, set()
    try:
        for language in present * 3:
            launchers.run(language, HELLO, [])
        for size in sizes:
            for benchmark in benchmarks:
                progress(f"{benchmark.name} for about {size:g} s")
                words = [str(number) for number in TIMED_SIZES[benchmark.name][size]]
                names = [JIT, *[DEBUG] * (benchmark not in hopeless), RELEASE, *present]
                runs = {name: lambda name=name: launchers.run(name, benchmark, words) for name in names}
                results = _interleaved(rounds if size <= 1 else 1, runs, benchmark.name)
                best = {name: min(run.seconds for run in each) for name, each in results.items()}
                times.setdefault(size, {})[benchmark.name] = best
                if best.get(DEBUG, 0) > HOPELESS * best[RELEASE]:
                    hopeless.add(benchmark)
    finally:
        if "csharp" in present:
            execute(launchers.dotnet(["build-server", "shutdown"]))
    return times


def over_better_build(times: Mapping[str, float]) -> float:
    return times[JIT] / min(times[name] for name in (DEBUG, RELEASE) if name in times)


def targets(times: Times) -> Iterator[Target]:
    for size, benchmarks in times.items():
        ratio, worst = max((over_better_build(each), name) for name, each in benchmarks.items())
        yield at_most(f"{size:g} s: over the better build, worst ({worst})", 1.2, ratio)
        for language in PEERS:
            if ratios := [each[JIT] / each[language] for each in benchmarks.values() if language in each]:
                yield under(f"{size:g} s: over `{PEERS[language]}`, geometric mean", 1, geometric_mean(ratios))
