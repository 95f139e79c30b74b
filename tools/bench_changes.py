"""The benchmark's changes to a DuckDB table, each beside a load of local files, in seconds of the processor."""

import os
import resource
import statistics
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from tools import measure, program

ROW = "{:<17}{:>8}{:>8}{:>7}{:>8} {:<7}|{:>9}"


class Home:
    """A new home, and files beside it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.peak_memory = 0

    def write(self, name: str, lines: Iterable[str]) -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines))
        return path

    def time(self, *args: object) -> float:
        environment = {"PATH": os.defpath, "HOME": str(self.folder), "DRAY_HOME": str(self.folder / "dray")}
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.peak_memory = measure.run([str(program.PROGRAM), *map(str, args)], environment).peak_memory
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def widen(home: Home, rows: int, fraction: str) -> tuple[float, float]:
    load = home.time("load", home.write("a.csv", ["id,v", *(f"{n},{n * 7}{fraction}" for n in range(rows))]), "d.t")
    return home.time("load", home.write("b.csv", ["id,v", "0,12345678901234567890.5"]), "d.t"), load


def replay(home: Home, rows: int) -> tuple[float, float]:
    file = home.write("a.csv", ["id,v", *(f"{n},{n}.5" for n in range(rows))])
    load = home.time("load", file, "d.t", "--schema=id:INT64,v:INT64", f"--max_bad_records={rows}")
    return home.time("rejects", "d.t", "--replay", "--column_types=v:FLOAT64"), load


def add_columns(home: Home, files: int) -> float:
    for n in range(files):
        home.write(f"{files}/{n:05}.csv", [f"id,c{n}", f"{n},{n}"])
    home.time("load", home.folder / f"{files}/00000.csv", f"d.t{files}")
    return home.time("load", home.folder / f"{files}/*", f"d.t{files}")


def new_columns(home: Home, files: int) -> tuple[float, float]:
    fewer = add_columns(home, max(files // 4, 1))
    return add_columns(home, files), fewer


def append_wide(home: Home, columns: int) -> tuple[float, float]:
    lines = [",".join(f"{prefix}{n}" for n in range(columns)) for prefix in ("c", "")]
    first = home.time("load", home.write("a.csv", lines), "d.t")
    return home.time("load", home.write("b.csv", lines), "d.t"), first


# Each has its full size, and the most that it may take beside its peer.
CHANGES: dict[str, tuple[Callable[[Home, int], tuple[float, float]], int, float]] = {
    "widen_integers": (lambda home, rows: widen(home, rows, ""), 500_000, 5),
    "widen_doubles": (lambda home, rows: widen(home, rows, ".25"), 500_000, 5),
    "replay": (replay, 1_000_000, 5),
    "new_columns": (new_columns, 2000, 4),
    "append_wide": (append_wide, 3000, 5),
}


def compare(folder: Path, scale: float, repeats: int) -> None:
    print(f"\n{ROW.format('change', 'CPU s', 'peer', 'times', 'at most', '', 'peak, MB')}")
    for name, (change, size, target) in CHANGES.items():
        times, peak = [], 0
        for _ in range(repeats):
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                home = Home(Path(scratch))
                times.append(change(home, max(round(size * scale), 2)))
                peak = max(peak, home.peak_memory)
        ours, theirs = (statistics.median(column) for column in zip(*times, strict=True))
        figures = (f"{figure:.2f}" for figure in (ours, theirs, ours / theirs, target))
        print(ROW.format(name, *figures, "met" if ours <= theirs * target else "MISSED", peak // 10**6), flush=True)
