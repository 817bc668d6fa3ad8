"""Installs the Go, Java and C# toolchains from conda-forge, and finds their programs."""

from dataclasses import dataclass
from pathlib import Path

from .process import Command, execute, require


@dataclass(frozen=True)
class Peer:
    prefix: str
    package: str
    program: str

    def find(self, peers: Path) -> Path:
        remedy = "run `benches/run --install-peers`, or leave the language out of --languages"
        return require(peers / self.prefix / self.program, remedy)


GO = Peer("go", "go-nocgo=1.26.3", "bin/go")
JAVA = Peer("jdk", "openjdk=25", "bin/java")
DOTNET = Peer("dotnet", "dotnet-sdk=10", "lib/dotnet/dotnet")


def install(peers: Path) -> None:
    """Installs each toolchain that the folder lacks."""
    for peer in (GO, JAVA, DOTNET):
        prefix = peers / peer.prefix
        if not (prefix / peer.program).exists():
            micromamba = require("micromamba", "install it and put it on the PATH")
            print(f"installing {peer.package}", flush=True)
            execute(Command([micromamba, "create", "--yes", "--prefix", prefix, "-c", "conda-forge", peer.package]))
        print(f"{peer.package} is in {prefix}")
