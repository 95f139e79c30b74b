"""Reports what the tests of the last `make coverage` ran: by folder, or the lines of some files that they missed."""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tools.program import ROOT

GCOV = ROOT / ".env/build/bin/gcov"
SOURCES = Path("src")


@dataclass
class Line:
    has_run: bool = False
    # Whether each branch was taken, by its function and its place among those of the line.
    branches: dict[tuple[str, int], bool] = field(default_factory=dict)

    def add(self, counts: dict[str, Any]) -> None:
        """Adds gcov's counts from one object file. A line of a header is in many."""
        self.has_run |= counts["count"] > 0
        for place, branch in enumerate(counts["branches"]):
            # C++ has a hidden branch after each call that may throw.
            if not branch["throw"]:
                key = counts.get("function_name", ""), place
                self.branches[key] = self.branches.get(key, False) or branch["count"] > 0


type Coverage = dict[Path, dict[int, Line]]


def run_gcov(tree: Path) -> Iterator[dict[str, Any]]:
    """Yields gcov's record of each source file in each object file, including those that never ran."""
    # A tree keeps the objects of sources that have since been moved, so the build says which count.
    commands = json.loads((tree / "compile_commands.json").read_text())
    notes = [(tree / command["output"]).with_suffix(".gcno") for command in commands]
    command = [GCOV, "--json-format", "--stdout", "--branch-probabilities", *filter(Path.exists, notes)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"gcov failed:\n{result.stderr}")
    for document in result.stdout.splitlines():
        yield from json.loads(document)["files"]


def gather(records: Iterable[dict[str, Any]]) -> Coverage:
    coverage: Coverage = defaultdict(lambda: defaultdict(Line))
    for record in records:
        path = Path(record["file"]).resolve()
        if path.is_relative_to(ROOT / SOURCES):
            for counts in record["lines"]:
                coverage[path.relative_to(ROOT)][counts["line_number"]].add(counts)
    return coverage


def share(outcomes: list[bool]) -> str:
    percent = f"{sum(outcomes) / len(outcomes):.1%}" if outcomes else "-"
    return f"{percent:>8}{f'{sum(outcomes)}/{len(outcomes)}':>14}"


def print_folders(coverage: Coverage) -> None:
    """A folder's figures include those of the folders in it."""
    folders: dict[Path, list[Line]] = defaultdict(list)
    for path, lines in coverage.items():
        for folder in path.parents[:-1]:
            folders[folder] += lines.values()
    width = max(len(str(folder)) for folder in folders)
    print(f"{'Folder':{width}}{'Lines':>22}{'Branches':>22}")
    for folder, members in sorted(folders.items()):
        branches = [is_taken for line in members for is_taken in line.branches.values()]
        print(f"{folder!s:{width}}{share([line.has_run for line in members])}{share(branches)}")


def print_missed(path: Path, lines: dict[int, Line], with_branches: bool) -> None:
    source = (ROOT / path).read_text().split("\n")
    for number, line in sorted(lines.items()):
        text, taken = source[number - 1].strip(), list(line.branches.values())
        if not line.has_run:
            print(f"{path}:{number}: never ran: {text}")
        elif with_branches and not all(taken):
            print(f"{path}:{number}: {sum(taken)} of {len(taken)} branches: {text}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.coverage", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="list the lines that never ran in these files or folders")
    parser.add_argument("--branches", action="store_true", help="also list the lines with a branch that was not taken")
    parser.add_argument("--tree", type=Path, default=ROOT / "build/coverage", help="the instrumented build")
    options = parser.parse_args()
    if not any(options.tree.rglob("*.gcda")):
        sys.exit(f"{options.tree} has no counts. Run `make coverage` first.")
    coverage = gather(run_gcov(options.tree))
    if not coverage:
        sys.exit(f"{options.tree} was not built from {ROOT}.")
    if not options.paths:
        print_folders(coverage)
    for wanted in options.paths:
        paths = sorted(path for path in coverage if (ROOT / path).is_relative_to(wanted.resolve()))
        if not paths:
            sys.exit(f"{wanted} has no code that was counted. Name a file or folder under {SOURCES}.")
        for path in paths:
            print_missed(path, coverage[path], options.branches)


if __name__ == "__main__":
    main()
