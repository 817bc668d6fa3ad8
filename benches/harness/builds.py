"""Times the builds of large generated programs: cold, with nothing changed, and after each kind of edit."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import generated, peers
from .generated import Dialect
from .process import Command, HarnessError, Measurement, Meter, execute, require
from .toolchains import GO_OFFLINE, Settings
from .trials import progress

COLD, UNCHANGED, BODY, SIGNATURE, COMMENT = "cold", "nothing changed", "a body", "a signature", "a comment"
LARVA, GO, CLANG, CHECK = "larva --debug", "go build", "clang -O0", "larva --check"
RELEASE, RELEASE_ALONE, CLANG_RELEASE = "larva -O3", "larva -O3, one thread", "clang -O3"
SMALL, USUAL, HUGE = 1_000, 100_000, 1_000_000

# The best measurement, by the size asked for, the builder and what came before the build.
Builds = dict[tuple[int, str, str], Measurement]


@dataclass(frozen=True)
class Builder:
    dialect: Dialect
    # Gives the command that builds the program in a folder into `program` there.
    prepare: Callable[[Path], Command]
    is_edited: bool = True
    # Its builds take minutes, so there is one, of the usual size.
    is_slow: bool = False


def _larva(settings: Settings, flag: str, environment: Mapping[str, str]) -> Callable[[Path], Command]:
    larva = require(settings.larva, "run `cargo build --release`, or name it with --larva")

    def prepare(folder: Path) -> Command:
        (folder / "Generated.queen").write_text("queen 1.0;\n\nchunk PROJ:\n    name: Generated\n")
        words = [larva, "build", flag, *settings.larva_flags, *([] if flag == "--check" else ["-o", "program"])]
        return Command(words, {"LARVA_CACHE": str(folder / ".cache"), **environment}, folder)

    return prepare


def _go(settings: Settings) -> Callable[[Path], Command]:
    go = peers.GO.find(settings.peers)
    return lambda folder: Command([go, "build", "-o", "program"], GO_OFFLINE, folder)


def _clang(flags: str) -> Callable[[Path], Command]:
    require("clang-22", "install the clang-22 package")
    ninja = require("ninja", "install the ninja-build package")

    def prepare(folder: Path) -> Command:
        sources = sorted(str(path.relative_to(folder)) for path in folder.rglob("*.c"))
        lines = [
            f"rule compile\n  command = clang-22 {flags} -I. -MD -MF $out.d -c $in -o $out\n  depfile = $out.d\n  deps = gcc",
            "rule link\n  command = clang-22 -fuse-ld=mold @$out.list -o $out\n  rspfile = $out.list\n  rspfile_content = $in",
            *(f"build {source}.o: compile {source}" for source in sources),
            f"build program: link {' '.join(f'{source}.o' for source in sources)}\n",
        ]
        (folder / "build.ninja").write_text("\n".join(lines))
        return Command([ninja, "--quiet", f"-j{len(os.sched_getaffinity(0))}"], folder=folder)

    return prepare


def _builders(settings: Settings, languages: Sequence[str]) -> dict[str, Builder]:
    builders = {
        LARVA: Builder(generated.ANTRIL, _larva(settings, "--debug", {})),
        CHECK: Builder(generated.ANTRIL, _larva(settings, "--check", {}), is_edited=False),
        RELEASE: Builder(generated.ANTRIL, _larva(settings, "-O3", {}), is_slow=True),
        RELEASE_ALONE: Builder(
            generated.ANTRIL,
            _larva(settings, "-O3", {"LARVA_LLVM_THREADS": "1", "RAYON_NUM_THREADS": "1"}),
            is_edited=False,
            is_slow=True,
        ),
    }
    if "go" in languages:
        builders[GO] = Builder(generated.GO, _go(settings))
    if "c" in languages:
        builders[CLANG] = Builder(generated.C, _clang("-O0 -g"))
        builders[CLANG_RELEASE] = Builder(generated.C, _clang("-O3"), is_slow=True)
    return builders


def _changes(builder: Builder, files: int, folder: Path) -> Iterator[str]:
    """Makes each change in turn, and names it."""
    generated.write(builder.dialect, files, folder, f"// {uuid.uuid4()}\n")
    yield COLD
    if builder.is_edited:
        yield UNCHANGED
        for name, edit in [(BODY, generated.edit_body), (SIGNATURE, generated.edit_signature), (COMMENT, generated.edit_comment)]:
            edit(builder.dialect, files - 1, folder)
            yield name


def _one_round(meter: Meter, builder: Builder, files: int, folder: Path) -> Iterator[tuple[str, Measurement, str | None]]:
    """Each change, its build, and what the program then prints."""
    command = None
    for change in _changes(builder, files, folder):
        command = command or builder.prepare(folder)
        built, program = meter.measure(command), folder / "program"
        yield change, built, execute(Command([program])).stdout if program.exists() else None
    shutil.rmtree(folder)


def measure(settings: Settings, languages: Sequence[str], sizes: Sequence[int], rounds: int, folder: Path) -> Builds:
    builders, meter, builds = _builders(settings, languages), Meter(folder), {}
    if GO in builders:
        # Go's library is to be cached already.
        list(_one_round(meter, builders[GO], 1, folder / "generated"))
    for size in sizes:
        files, outputs = generated.file_count(size), {}
        for number in range(rounds):
            for name, builder in builders.items():
                is_long = builder.is_slow or size > USUAL and name in (GO, CLANG)
                if builder.is_slow and size > USUAL or is_long and size > SMALL and number > 0:
                    continue
                progress(f"{size:,} lines with {name}, round {number + 1} of {rounds}")
                for change, built, output in _one_round(meter, builder, files, folder / "generated"):
                    if output is not None and outputs.setdefault(change, output) != output:
                        raise HarnessError(f"the outputs of {size:,} lines disagree, with {name} after: {change}")
                    best = builds.setdefault((size, name, change), built)
                    builds[size, name, change] = min(best, built, key=lambda each: each.seconds)
    return builds
