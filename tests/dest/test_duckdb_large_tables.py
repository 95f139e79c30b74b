"""Whatever changes a DuckDB table does so in bounded memory, however large the table.

The soak has 100 million rows and default settings. The short version has a table that is as large beside the least
--memory_limit.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pytest
from support.dray import READER, Dray

from tools import measure

FILES = 4
PARTITION = "d.t$20240131"


@dataclass
class Large:
    """The table d.t, loaded from files of equal size. Its ids count from 0, and each amount is its id modulo 1000."""

    rows: int
    folder: Path
    flags: list[str]
    most_memory: int


@pytest.fixture(scope="module")
def large(is_soak, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    (folder / "in").mkdir()
    table = Large(100_000_000, folder, [], 2 * 10**9)
    if not is_soak:
        table = Large(3_600_000, folder, ["--memory_limit=256MB"], 256 * 10**6)
    for n in range(FILES):
        ids = f"range({table.rows // FILES * n}, {table.rows // FILES * (n + 1)})"
        duckdb.execute(f"COPY (SELECT range AS id, range % 1000 AS amount FROM {ids}) TO '{folder}/in/{n}.csv'")
    measure.run([str(READER), "load", f"{folder}/in/*", PARTITION], Dray(folder, {}).env)
    yield table
    shutil.rmtree(folder)


@pytest.fixture
def run(dray, large, request):
    """Runs a command on a copy of the warehouse, within the memory."""
    shutil.copytree(large.folder / "dray", dray.home)

    def run_measured(command, *args):
        flags = large.flags if command == "load" else []
        figures = measure.run([str(READER), command, *map(str, args), *flags], dray.env)
        print(f"{request.node.name}: {command} took {figures.peak_memory // 10**6} MB")
        assert figures.peak_memory < (large.most_memory if flags else 2 * 10**9)

    yield run_measured
    shutil.rmtree(dray.home)


def write(folder, text):
    (folder / "new.csv").write_text(text)
    return folder / "new.csv"


def totals(dray, table="d.t"):
    return tuple(map(float, dray.query(f"SELECT count(*), sum(amount) FROM {table}")[0]))


def test_replacing_the_table(dray, run, tmp_path):
    run("load", write(tmp_path, "id,amount\n1,2\n"), "d.t", "--replace")
    assert dray.rows() == [("1", "2")]


def test_replacing_a_partition(dray, run, tmp_path):
    run("load", write(tmp_path, "id,amount\n1,2\n"), "d.t$20240201")
    (tmp_path / "other.csv").write_text("id,amount\n3,4\n")
    run("load", tmp_path / "other.csv", PARTITION, "--replace")
    assert sorted(dray.rows()) == [("1", "2"), ("3", "4")]


def test_turning_to_replace_file(dray, run, large, tmp_path):
    run("load", write(tmp_path, "id,amount\n-1,0\n"), "d.t", "--write_disposition=REPLACE_FILE")
    assert dray.query("SELECT count(rowNum_filename) FROM d.t") == [(str(large.rows + 1),)]
    last = dray.query(f"SELECT rowNum_filename FROM d.t WHERE id = {large.rows - 1}")
    assert last == [(f"{large.rows // FILES}_{large.folder}/in/{FILES - 1}.csv",)]


def test_merging_into_rows_all_over_the_table(dray, run, large, tmp_path):
    new = write(tmp_path, "id,amount\n" + "".join(f"{n},1\n" for n in range(0, large.rows + 1, 1000)))
    run("load", new, "d.t", "--write_disposition=MERGE", "--merge_keys=id")
    assert totals(dray) == (large.rows + 1, large.rows * 499.5 + large.rows // 1000 + 1)
    run("audit", new, "d.t")


def test_a_first_merge(dray, run, large):
    run("load", f"{large.folder}/in/*", "d.merged", "--write_disposition=MERGE", "--merge_keys=id")
    assert totals(dray, "d.merged") == (large.rows, large.rows * 499.5)


def test_merging_a_quarter_of_the_keys_again(dray, run, large, tmp_path):
    ids = f"range(0, {large.rows}, 4)"
    duckdb.execute(f"COPY (SELECT range AS id, range % 1000 + 4 AS amount FROM {ids}) TO '{tmp_path}/new.csv'")
    run("load", tmp_path / "new.csv", "d.t", "--write_disposition=MERGE", "--merge_keys=id")
    assert totals(dray) == (large.rows, large.rows * 500.5)
    assert dray.query("SELECT sum(merged_rows) FROM _dray.files") == [(str(large.rows // 4),)]


def test_widening_a_column(dray, run, large, tmp_path):
    run("load", write(tmp_path, "id,amount\n-1,0.5\n"), "d.t")
    assert totals(dray) == (large.rows + 1, large.rows * 499.5 + 0.5)


def test_adding_a_column(dray, run, large, tmp_path):
    run("load", write(tmp_path, "id,amount,note\n-1,0,x\n"), "d.t")
    assert dray.query("SELECT count(*), count(note) FROM d.t") == [(str(large.rows + 1), "1")]


def test_removing_deleted_objects(dray, run, large):
    gone = [large.folder / f"in/{n}.csv" for n in range(FILES - 1)]
    for path in gone:
        path.rename(large.folder / path.name)
    try:
        run("load", f"{large.folder}/in/*", PARTITION, "--remove_deleted")
    finally:
        for path in gone:
            (large.folder / path.name).rename(path)
    assert dray.query("SELECT count(*), min(id) FROM d.t") == [(str(large.rows // 4), str(large.rows // 4 * 3))]


def test_undoing_an_object_and_then_its_run(dray, run, large):
    run("undo", large.folder / "in/1.csv", "d.t")
    assert dray.count() == large.rows // 4 * 3
    run("undo", "d.t", "--run=last")
    assert dray.count() == 0


def test_auditing_and_resetting(dray, run, large):
    run("audit", f"{large.folder}/in/*", "d.t")
    run("reset", "d.t", "--force")
    assert dray.query("SELECT count(*) FROM _dray.files WHERE state = 'loaded'") == [("0",)]


def test_adopting(dray, run, large):
    dray.query("CREATE TABLE d.own AS SELECT id, amount FROM d.t")
    run("adopt", f"{large.folder}/in/*", "d.own", "--before=2100-01-01")
    assert dray.query("SELECT count(*) FROM d.own WHERE _src_file = 0") == [(str(large.rows),)]
