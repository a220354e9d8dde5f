#!/usr/bin/env python3
"""Prints the C++ files of a build that a change can affect, one a line.

    changed_sources.py BUILD [BASE]

A file is affected if it, or a header that it includes, differs from the commit BASE. Without a
BASE, or if the linter's own settings have changed, every file is printed.
"""

import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def output_of(command: list[str], folder: str = ".") -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def changed_since(base: str) -> set[Path]:
    names = output_of(["git", "diff", "--name-only", "-z", base])
    names += output_of(["git", "ls-files", "--others", "--exclude-standard", "-z"])
    return {Path(name).resolve() for name in names.split("\0") if name}


def files_read_by(entry: dict[str, str]) -> set[Path]:
    """Has the compiler list the source file and those of its headers that are not the system's."""
    words = shlex.split(entry["command"])
    del words[words.index("-o") : words.index("-o") + 2]
    rule = output_of([*words, "-MM"], entry["directory"]).replace("\\\n", " ")
    names = re.split(r"(?<!\\)\s+", rule.strip())[1:]
    return {Path(entry["directory"], name.replace("\\ ", " ")).resolve() for name in names}


def main(build: str, base: str = "") -> None:
    database = json.loads(Path(build, "compile_commands.json").read_text())
    entries = [entry for entry in database if entry["file"].endswith((".cpp", ".cxx"))]
    changed = changed_since(base) if base else set()
    if base and Path(".clang-tidy").resolve() not in changed:
        with ThreadPoolExecutor() as pool:
            reads = list(pool.map(files_read_by, entries))
        entries = [entry for entry, read in zip(entries, reads, strict=True) if read & changed]
    for file in sorted({entry["file"] for entry in entries}):
        print(file)


if __name__ == "__main__":
    main(*sys.argv[1:])
