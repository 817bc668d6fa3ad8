"""Runs commands and measures them. A command that fails is an error, never a measurement."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


class HarnessError(Exception):
    """A failure that is reported to the user as it stands."""


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]
    environment: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None

    def __str__(self) -> str:
        return shlex.join(map(str, self.words))


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mib: float
    output: str
    log: str


def require(program: str | Path, remedy: str) -> Path:
    """The absolute path of a program given by name or by path."""
    found = shutil.which(program)
    if found is None:
        raise HarnessError(f"cannot find {program}: {remedy}")
    return Path(found).absolute()


def execute(command: Command, prefix: Sequence[Path] = ()) -> subprocess.CompletedProcess[str]:
    """Runs a command, which must succeed."""
    result = subprocess.run(
        [*prefix, *command.words],
        env={**os.environ, **command.environment},
        cwd=command.folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if result.returncode != 0:
        raise HarnessError(f"`{command}` exited with {result.returncode}\n{result.stdout}{result.stderr}".rstrip())
    return result


class Meter:
    """Measures commands through launcher.c, which it builds in the given folder."""

    def __init__(self, folder: Path) -> None:
        self._launcher = folder / "launcher"
        self._report = folder / "launcher.report"
        compiler = require("cc", "install a C compiler, such as gcc")
        execute(Command([compiler, "-O2", "-o", self._launcher, Path(__file__).with_name("launcher.c")]))

    def measure(self, command: Command) -> Measurement:
        result = execute(command, prefix=[self._launcher, self._report])
        seconds, peak_kib = self._report.read_text().split()
        return Measurement(float(seconds), int(peak_kib) / 1024, result.stdout, result.stderr)
