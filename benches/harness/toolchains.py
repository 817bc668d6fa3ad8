"""How each language builds and runs a program. Every compiler flag of the comparison is here."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from . import peers
from .process import Command, HarnessError, execute, require

GO_OFFLINE = {"GOPROXY": "off", "GOTOOLCHAIN": "local"}
DOTNET_QUIET = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
    "DOTNET_NOLOGO": "1",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}


@dataclass(frozen=True)
class Settings:
    larva: Path
    larva_flags: Sequence[str]
    peers: Path
    native: bool


@dataclass(frozen=True)
class Recipe:
    build: Command
    run: Command
    executable: Path | None = None


def _native(build: Command, program: Path) -> Recipe:
    return Recipe(build, Command([program]), program)


class Toolchain(Protocol):
    suffix: str
    version: Command

    def prepare(self, source: Path) -> Recipe:
        """The commands for a source file that is alone in its folder, where the outputs go too."""


class Larva:
    suffix = ".ant"

    def __init__(self, settings: Settings, tier: str, environment: Mapping[str, str] | None = None) -> None:
        self._environment = environment or {}
        self._larva = require(settings.larva, "run `cargo build --release`, or name it with --larva")
        self._flags = [tier, "--cpu", "native" if settings.native else "generic", *settings.larva_flags]
        self.version = Command([self._larva, "--version"])

    def prepare(self, source: Path) -> Recipe:
        program = source.with_suffix("")
        environment = {"LARVA_CACHE": str(source.with_name("cache")), **self._environment}
        return _native(Command([self._larva, "build", *self._flags, "-o", program, source], environment), program)


class LarvaBesideThread(Larva):
    """Makes `Main` start a thread that only sleeps."""

    def prepare(self, source: Path) -> Recipe:
        start = "new System.Threading.Thread(() => System.Threading.Thread.Sleep(-1)).Start();"
        text, count = re.subn(r"\bMain\([^)]*\)\s*\{", lambda head: head[0] + start, source.read_text())
        if count != 1:
            raise HarnessError(f"cannot find the body of Main in {source.name}")
        source.write_text(text)
        return super().prepare(source)


class C:
    def __init__(self, compiler: str, flags: Sequence[str], suffix: str = ".c") -> None:
        self.suffix = suffix
        self._compiler = require(compiler, f"install the {compiler} package")
        self._flags = flags
        self.version = Command([self._compiler, "--version"])

    def prepare(self, source: Path) -> Recipe:
        program = source.with_suffix("")
        math = ["-lm"] if "<math.h>" in source.read_text() else []
        return _native(Command([self._compiler, *self._flags, "-o", program, source, *math]), program)


def optimized(settings: Settings, compiler: str, suffix: str) -> C:
    level = "native" if settings.native else "x86-64"
    # Without errno, sqrt is one instruction, as it is in the other languages. No result changes.
    return C(compiler, ["-O3", f"-march={level}", "-ffp-contract=off", "-fno-math-errno"], suffix)


class Rust:
    suffix = ".rs"

    def __init__(self, settings: Settings) -> None:
        self._rustc = require("rustc", "run ./setup")
        cpu = "native" if settings.native else "x86-64"
        self._flags = ["--edition=2024", "-Copt-level=3", "-Ccodegen-units=1", "-Clto", "-Cpanic=abort", f"-Ctarget-cpu={cpu}"]
        self.version = Command([self._rustc, "--version"])

    def prepare(self, source: Path) -> Recipe:
        program = source.with_suffix("")
        return _native(Command([self._rustc, *self._flags, "-o", program, source]), program)


class Go:
    suffix = ".go"

    def __init__(self, settings: Settings) -> None:
        self._go = peers.GO.find(settings.peers)
        self._environment = {**GO_OFFLINE, "GOAMD64": "v3" if settings.native else "v1"}
        # Level v3 fuses multiplies with adds, except where this pattern says no.
        self._flags = ["-gcflags=-d=fmahash=n"] if settings.native else []
        self.version = Command([self._go, "version"], self._environment)

    def prepare(self, source: Path) -> Recipe:
        program = source.with_suffix("")
        return _native(Command([self._go, "build", *self._flags, "-o", program, source], self._environment), program)


class Java:
    suffix = ".java"

    def __init__(self, settings: Settings, collector: str) -> None:
        self._java = peers.JAVA.find(settings.peers)
        self._collector = f"-XX:+Use{collector}GC"
        self.version = Command([self._java, "--version"])

    def prepare(self, source: Path) -> Recipe:
        return Recipe(
            Command([self._java.with_name("javac"), "-d", source.parent, source]),
            Command([self._java, self._collector, "-cp", source.parent, "Main"]),
        )


class CSharp:
    """Calls the compiler itself: MSBuild would add over a second to each build."""

    suffix = ".cs"
    _ASSEMBLIES = ("Collections", "Console", "Memory", "Runtime", "Runtime.InteropServices")
    _RUNTIME_OPTIONS = {
        "framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"},
        "configProperties": {"System.GC.Concurrent": False},
    }

    def __init__(self, settings: Settings) -> None:
        self._dotnet = peers.DOTNET.find(settings.peers)
        self._environment = {"DOTNET_ROOT": str(self._dotnet.parent), **DOTNET_QUIET}
        self._compiler = self._in_sdk("sdk/*/Roslyn/bincore/csc.dll")
        references = self._in_sdk("packs/Microsoft.NETCore.App.Ref/*/ref/net10.0")
        self._references = [f"-r:{references}/System.{name}.dll" for name in self._ASSEMBLIES]
        self.version = Command([self._dotnet, "--version"], self._environment)

    def _in_sdk(self, pattern: str) -> Path:
        found = max(self._dotnet.parent.glob(pattern), default=None)
        if found is None:
            raise HarnessError(f"{self._dotnet.parent} has no {pattern}: the C# twins need the .NET 10 SDK")
        return found

    def prepare(self, source: Path) -> Recipe:
        program = source.with_suffix(".dll")
        source.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": self._RUNTIME_OPTIONS}))
        flags = ["-nologo", "-optimize", *self._references, f"-out:{program}"]
        return Recipe(
            Command([self._dotnet, self._compiler, *flags, source], self._environment),
            Command([self._dotnet, program], self._environment),
        )


LANGUAGES: dict[str, Callable[[Settings], Toolchain]] = {
    "larva": lambda settings: Larva(settings, "-O3"),
    "c": lambda settings: optimized(settings, "clang-22", ".c"),
    "go": Go,
    "rust": Rust,
    "java": lambda settings: Java(settings, "Serial"),
    "java-parallel": lambda settings: Java(settings, "Parallel"),
    "csharp": CSharp,
    "cpp": lambda settings: optimized(settings, "g++", ".cpp"),
    "larva-debug": lambda settings: Larva(settings, "--debug"),
    "c-debug": lambda _: C("gcc", ["-O0"]),
    "clang-debug": lambda _: C("clang-22", ["-O0", "-g", "-ffp-contract=off"]),
    "larva-idle": lambda settings: LarvaBesideThread(settings, "-O3"),
    "larva-split": lambda settings: Larva(settings, "-O3", {"LARVA_SPLIT": "4"}),
}


def debug_counterparts(languages: Sequence[str]) -> list[str]:
    return [f"{language}-debug" for language in languages if f"{language}-debug" in LANGUAGES]


def version(toolchain: Toolchain) -> str:
    return execute(toolchain.version).stdout.partition("\n")[0]
