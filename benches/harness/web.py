"""The benchmarks as WebAssembly under Node, beside clang's and Go's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from .process import Command, require
from .suite import HELLO, TIMED_SIZES, Benchmark
from .targets import Target, at_most, time_ratios, under
from .toolchains import C, Go, Larva, Recipe, Settings, Toolchain
from .trials import Results, Trials

RIVALS = {"compute": "c", "objects": "go"}
# For the peers; our loader sets the first itself. Without it a loop that is already running never leaves V8's quick code.
# Go needs a deeper stack, and crashes Node's fast calls of WASI.
NODE_FLAGS = ("--no-liftoff", "--no-warnings", "--stack-size=7000", "--no-turbo-fast-api-calls")
CLANG_FLAGS = ("--target=wasm32-wasi", "-Wno-deprecated", "-O3", "-msimd128", "-ffp-contract=off", "-fno-math-errno", "-Wl,-z,stack-size=8388608")


class UnderNode:
    def __init__(self, inner: Toolchain, **environment: str) -> None:
        self._inner, self._environment = inner, environment
        self.suffix, self.version = inner.suffix, inner.version

    def prepare(self, source: Path) -> Recipe:
        build, module = self._inner.prepare(source).build, source.with_suffix("")
        is_ours = isinstance(self._inner, Larva)
        script = [source.with_suffix(".js")] if is_ours else [*NODE_FLAGS, Path(__file__).with_name("wasi.mjs"), module]
        return Recipe(
            Command(build.words, {**build.environment, **self._environment}),
            Command([require("node", "install Node.js"), *script]),
            source.with_suffix(".wasm") if is_ours else module,
        )


def toolchains(settings: Settings) -> dict[str, Toolchain]:
    own = replace(settings, larva_flags=["--target", "wasm", *settings.larva_flags], native=False)
    return {
        "larva": UnderNode(Larva(own, "-O3")),
        "c": UnderNode(C("clang-22", CLANG_FLAGS)),
        "go": UnderNode(Go(own), GOOS="wasip1", GOARCH="wasm"),
    }


def measure(trials: Trials, benchmarks: Sequence[Benchmark]) -> dict[str, Results]:
    # Where the race is close, the start of Node should not decide it.
    sized = [replace(it, full_size=TIMED_SIZES[it.name][1]) if it.group == "compute" else it for it in benchmarks]
    chosen = {group: [each for each in sized if each.group == group] for group in RIVALS}
    return {group: trials.compare(chosen[group], ["larva", rival]) for group, rival in RIVALS.items() if chosen[group]}


def targets(trials: Trials, groups: dict[str, Results]) -> Iterator[Target]:
    hello = trials.build(HELLO, "larva").executable
    assert hello is not None, "Larva builds a module"
    yield under("hello: kB", 100, hello.stat().st_size / 1000)
    for group, results in groups.items():
        ratios = time_ratios(results, group, (RIVALS[group],))
        compare, rival, bound = (at_most, "clang's", 1.15) if group == "compute" else (under, "Go's", 1)
        worst = max(ratios, key=ratios.__getitem__)
        yield compare(f"{group}: time over {rival}, geometric mean of {len(ratios)}", bound, geometric_mean(ratios.values()))
        yield compare(f"{group}: time over {rival}, worst ({worst})", bound, ratios[worst])
