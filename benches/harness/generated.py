"""Writes one large program in Antril, Go and C, for timing builds.

Each file is a template of benches/builds around a dozen random functions. Eight files make a package, which calls into
up to three earlier ones. All code runs, and adds to the checksum that is printed.
"""

import random
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

TEMPLATES = Path(__file__).resolve().parents[1] / "builds"
FILES_PER_PACKAGE = 8
FUNCTIONS_PER_FILE = 12
USED_PACKAGES = 3


@dataclass(frozen=True)
class Dialect:
    """How a language spells each kind of line. A line break in a spelling keeps the indentation."""

    suffix: str
    margin: int
    indent: str
    spellings: Mapping[str, str]


ANTRIL = Dialect(
    "ant",
    1,
    "    ",
    {
        "function": "{0}(u64 a, u64 b, u64[] items) : u64\n{{",
        "helper": "{0}(u64 a, u64 b) : u64\n{{",
        "parameter": "u64 spare",
        "declare": "u64 {0} = {1};",
        "assign": "{0};",
        "if": "if ({0})\n{{",
        "else": "}}\nelse\n{{",
        "loop": "loop (i32 i = 0..items.Length)\n{{",
        "end": "}}",
        "return": "return {0};",
        "import": "import Package{0};",
        "qualified": "{1}",
        "call": "sum = sum * 31 + {0}(sum, seed, items);",
    },
)
GO = Dialect(
    "go",
    0,
    "\t",
    {
        "function": "func {0}(a, b uint64, items []uint64) uint64 {{",
        "helper": "func {0}(a, b uint64) uint64 {{",
        "parameter": "spare uint64",
        "declare": "{0} := {1}",
        "assign": "{0}",
        "if": "if {0} {{",
        "else": "}} else {{",
        "loop": "for i := range items {{",
        "end": "}}",
        "return": "return {0}",
        "import": '\t"generated/package{0}"',
        "qualified": "package{0}.{1}",
        "call": "sum = sum*31 + {0}(sum, seed, items)",
    },
)
C = Dialect(
    "c",
    0,
    "    ",
    {
        "function": "static uint64_t {0}(uint64_t a, uint64_t b, uint64_t *items, int count) {{",
        "helper": "uint64_t {0}(uint64_t a, uint64_t b) {{",
        "parameter": "uint64_t spare",
        "declare": "uint64_t {0} = {1};",
        "assign": "{0};",
        "if": "if ({0}) {{",
        "else": "}} else {{",
        "loop": "for (int i = 0; i < count; i++) {{",
        "end": "}}",
        "return": "return {0};",
        "import": '#include "package{0}.h"',
        "qualified": "{1}",
        "call": "sum = sum * 31 + {0}(sum, seed, items, 8);",
    },
)


class _File:
    """Its random choices depend on its number alone, so they are the same in every language."""

    def __init__(self, dialect: Dialect, number: int) -> None:
        self._dialect, self._number, self._package = dialect, number, number // FILES_PER_PACKAGE
        self._random = random.Random(number)
        self._usable = random.Random(self._package).sample(range(self._package), min(self._package, USED_PACKAGES))
        self._used: set[int] = set()

    def _line(self, depth: int, kind: str, *parts: object) -> str:
        indentation = self._dialect.indent * (self._dialect.margin + depth)
        return "\n".join(indentation + line for line in self._dialect.spellings[kind].format(*parts).split("\n"))

    def _helper(self) -> str:
        if not self._usable or self._random.random() < 0.5:
            return f"Mix{self._random.randint(self._package * FILES_PER_PACKAGE, self._number)}"
        package = self._random.choice(self._usable)
        self._used.add(package)
        file = package * FILES_PER_PACKAGE + self._random.randrange(FILES_PER_PACKAGE)
        return self._dialect.spellings["qualified"].format(package, f"Mix{file}")

    def _expression(self, names: list[str]) -> str:
        one, other, number = self._random.choice(names), self._random.choice(names), self._random.randint(2, 999)
        forms = [f"{one} + {other}", f"{one} * {number} + {other}", f"{one} % {number}", f"({one} >> 3) ^ {other}"]
        return f"{self._helper()}({one}, {other})" if self._random.random() < 0.2 else self._random.choice(forms)

    def _assignment(self, depth: int, targets: list[str], names: list[str]) -> str:
        operator = self._random.choice(["+=", "-=", "^="])
        return self._line(depth, "assign", f"{self._random.choice(targets)} {operator} {self._expression(names)}")

    def _statement(self, names: list[str]) -> Iterator[str]:
        kind = self._random.choice(["declare", "assign", "if", "loop"])
        if kind == "declare":
            yield self._line(1, kind, f"v{len(names)}", self._expression(names))
            names.append(f"v{len(names)}")
        elif kind == "assign":
            yield self._assignment(1, names, names)
        elif kind == "if":
            yield self._line(1, kind, f"{self._random.choice(names)} % {self._random.randint(3, 9)} < 2")
            yield self._assignment(2, names, names)
            if self._random.random() < 0.5:
                yield self._line(1, "else")
                yield self._assignment(2, names, names)
            yield self._line(1, "end")
        else:
            yield self._line(1, kind)
            yield self._assignment(2, ["items[i]"], names)
            yield self._assignment(2, names, [*names, "items[i]"])
            yield self._line(1, "end")

    def _functions(self, steps: list[str]) -> Iterator[str]:
        yield self._line(0, "helper", f"Mix{self._number}")
        yield self._line(1, "return", f"(a ^ (b >> 7)) * {self._random.randrange(3, 9999, 2)} + b")
        yield self._line(0, "end") + "\n"
        for step in steps:
            names = ["a", "b"]
            yield self._line(0, "function", step)
            if step == steps[0]:
                yield self._line(1, "assign", f"a += Mix{self._number}(b, 1000001)")
            for _ in range(self._random.randint(2, 7)):
                yield from self._statement(names)
            yield self._line(1, "return", " + ".join(names))
            yield self._line(0, "end") + "\n"

    def text(self) -> str:
        steps = [f"step{self._number}x{index}" for index in range(FUNCTIONS_PER_FILE)]
        functions = "\n".join(self._functions(steps))
        imported = sorted(self._used | ({self._package} if self._dialect is C else set()))
        fields = {
            "N": self._number,
            "PACKAGE": f"{'package' if self._dialect is GO else 'Package'}{self._package}",
            "IMPORTS": "\n".join(self._dialect.spellings["import"].format(package) for package in imported),
            "FUNCTIONS": functions,
            "CALLS": "\n".join(self._line(1, "call", step) for step in steps),
            **{name: self._random.randrange(3, 99999, 2) for name in "ABC"},
        }
        template = (TEMPLATES / f"module.{self._dialect.suffix}").read_text()
        return re.sub(r"@(\w+)@", lambda found: str(fields[found[1]]), template)


def file_count(lines: int) -> int:
    """How many files make at least so many lines of Antril."""
    count = 0
    while lines > 0:
        lines -= _File(ANTRIL, count).text().count("\n")
        count += 1
    return count


def path_of(dialect: Dialect, number: int) -> Path:
    return Path(f"package{number // FILES_PER_PACKAGE}", f"orders{number}.{dialect.suffix}")


def _package_files(dialect: Dialect, package: int, files: range) -> dict[str, str]:
    def body(line: str) -> str:
        return "".join(line.format(file) for file in files)

    if dialect is ANTRIL:
        calls = body("        sum = Report{}(sum);\n")
        text = f"into namespace Package{package}\n{{\n    Run(u64 sum) : u64\n    {{\n{calls}        return sum;\n    }}\n}}\n"
        return {f"package{package}/run.ant": text}
    if dialect is GO:
        calls = body("\tsum = Report{}(sum)\n")
        return {f"package{package}/run.go": f"package package{package}\n\nfunc Run(sum uint64) uint64 {{\n{calls}\treturn sum\n}}\n"}
    prototypes = body("uint64_t Mix{0}(uint64_t a, uint64_t b);\nuint64_t Report{0}(uint64_t seed);\n")
    calls = body("    sum = Report{}(sum);\n")
    run = f"uint64_t run{package}(uint64_t sum)"
    return {
        f"package{package}.h": f"#include <stdint.h>\n\n{prototypes}{run};\n",
        f"package{package}/run.c": f'#include "package{package}.h"\n\n{run} {{\n{calls}    return sum;\n}}\n',
    }


def _main_files(dialect: Dialect, packages: range) -> dict[str, str]:
    def body(line: str) -> str:
        return "".join(line.format(package) for package in packages)

    imports = body(dialect.spellings["import"] + "\n")
    if dialect is ANTRIL:
        calls = body("        sum = Package{}.Run(sum);\n")
        main = f"    Main()\n    {{\n        u64 sum = 1;\n{calls}        Console.WriteLine(sum);\n    }}\n"
        return {"main.ant": f"import System;\n\ninto namespace Generated\n{{\n{main}}}\n"}
    if dialect is GO:
        calls = body("\tsum = package{}.Run(sum)\n")
        main = f"func main() {{\n\tvar sum uint64 = 1\n{calls}\tfmt.Println(sum)\n}}\n"
        return {"go.mod": "module generated\n\ngo 1.24\n", "main.go": f'package main\n\nimport (\n\t"fmt"\n{imports})\n\n{main}'}
    calls = body("    sum = run{}(sum);\n")
    main = f'int main(void) {{\n    uint64_t sum = 1;\n{calls}    printf("%" PRIu64 "\\n", sum);\n}}\n'
    support = {name: (TEMPLATES / name).read_text() for name in ["support.h", "support.c"]}
    return {"main.c": f"#include <inttypes.h>\n#include <stdio.h>\n\n{imports}\n{main}", **support}


def write(dialect: Dialect, files: int, folder: Path, last_line: str = "") -> None:
    """Replaces the folder with a program of so many files."""
    texts = {str(path_of(dialect, number)): _File(dialect, number).text() for number in range(files)}
    starts = range(0, files, FILES_PER_PACKAGE)
    for package, start in enumerate(starts):
        texts |= _package_files(dialect, package, range(start, min(files, start + FILES_PER_PACKAGE)))
    texts |= _main_files(dialect, range(len(starts)))
    shutil.rmtree(folder, ignore_errors=True)
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + last_line)


def _replace(path: Path, pattern: str, replacement: str) -> None:
    text, count = re.subn(pattern, replacement, path.read_text())
    assert count == 1, f"{path} has {pattern} once"
    path.write_text(text)


def edit_body(dialect: Dialect, number: int, folder: Path) -> None:
    _replace(folder / path_of(dialect, number), "1000001", "1000003")


def edit_comment(dialect: Dialect, number: int, folder: Path) -> None:
    _replace(folder / path_of(dialect, number), r"\A", "// A line above all the others.\n")


def edit_signature(dialect: Dialect, number: int, folder: Path) -> None:
    """Gives a function that another file calls one more parameter."""
    path, name = folder / path_of(dialect, number), f"Report{number}"
    headers = [folder / f"{path.parent.name}.h"] if dialect is C else []
    for declaring in [path, *headers]:
        _replace(declaring, rf"{name}\(", f"{name}({dialect.spellings['parameter']}, ")
    _replace(path.with_stem("run"), rf"{name}\(", f"{name}(0, ")
