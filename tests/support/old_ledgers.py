"""Warehouses that dray 0.1.0 has filled, and the bucket that it filled them from.

To make them again, from the project's root: PYTHONPATH=.:tests python -m support.old_ledgers PATH_OF_THAT_DRAY
"""

import contextlib
import lzma
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from support.dray import Dray
from support.fake_s3 import FakeS3
from tools import minio, postgres

FOLDER = Path(__file__).parents[1] / "fixtures/0.1.0"
DUCKDB, POSTGRESQL = FOLDER / "ledger.duckdb.xz", FOLDER / "ledger.sql.xz"

# The arguments of each load, by its table.
LOADS = {
    "d.appended": ["s3://acme/appended/*", "d.appended", "--schema=n:INT64", "--max_bad_records=1"],
    "d.merged": ["s3://acme/merged/*", "d.merged", "--write_disposition=MERGE", "--merge_keys=n"],
    "d.mirror": ["s3://acme/mirror/*", "d.mirror", "--write_disposition=REPLACE_FILE", "--remove_deleted"],
    "d.day_20240101": ["s3://acme/dated/*", "d.day_{run_date}", "--run_time=2024-01-01"],
}
EARLIER_OBJECTS = {"appended/a.csv": "n\n1\n", "merged/a.csv": "n,v\n1,old\n2,old\n", "mirror/gone.csv": "n\n9\n"}
OBJECTS = {
    "appended/a.csv": "n\n2\n",
    "appended/b.csv": "n\n3\nx\n",
    "appended/skipped.csv": "n\nx\ny\nz\n",
    "merged/a.csv": "n,v\n1,old\n2,old\n",
    "merged/b.csv": "n,v\n1,new\n",
    "mirror/a.csv": "n\n1\n",
    "mirror/b.csv": "n\n2\n",
    "dated/a.csv": "n\n1\n",
}
ROWS = {
    "d.appended": [("1",), ("2",), ("3",)],
    "d.merged": [("1", "new"), ("2", "old")],
    "d.mirror": [("1",), ("2",)],
    "d.day_20240101": [("1",)],
}


def fill_bucket(s3, objects=OBJECTS):
    s3.buckets["acme"] = {}
    for key, text in objects.items():
        s3.put("acme", key, text, modified=2000 if key.endswith("b.csv") else 1000)


def restore_duckdb(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(lzma.decompress(DUCKDB.read_bytes()))
    return f"duckdb:{path}"


def restore_postgresql(url):
    command = [postgres.program("psql"), "--quiet", "--set=ON_ERROR_STOP=1", url]
    subprocess.run(command, input=lzma.decompress(POSTGRESQL.read_bytes()), check=True, capture_output=True)
    return url


def fill(dray, s3):
    for objects in EARLIER_OBJECTS, OBJECTS:
        fill_bucket(s3, objects)
        for arguments in LOADS.values():
            dray.run("load", *arguments, code=None)
    dray.run("skip", "s3://acme/appended/skipped.csv", "d.appended")
    assert {table: sorted(dray.table("head", table)) for table in ROWS} == ROWS


def main(program):
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        s3, server = stack.enter_context(FakeS3()), stack.enter_context(postgres.running(folder / "postgres"))
        dray = Dray(folder, minio.Server(s3.url).environment())
        dray.program = program
        for dray.destination in f"duckdb:{folder}/warehouse.duckdb", server.url():
            fill(dray, s3)
        DUCKDB.write_bytes(lzma.compress((folder / "warehouse.duckdb").read_bytes()))
        dump = subprocess.check_output([postgres.program("pg_dump"), "--no-owner", server.url()])
        POSTGRESQL.write_bytes(lzma.compress(re.sub(rb"(?m)^\\(un)?restrict .*", b"", dump)))


if __name__ == "__main__":
    main(sys.argv[1])
