"""The state of a service of dray 0.1.0, as tests/fixtures/0.1.0/service has it, and the objects that it had loaded."""

import contextlib
import json
import lzma
import sqlite3
from datetime import timedelta

import psycopg

from support.samples import numbers
from support.service import START
from tools.program import ROOT

FOLDER = ROOT / "tests/fixtures/0.1.0/service"
WAREHOUSE = "projects/default/warehouse.duckdb"
LAST_DAY = START + timedelta(days=2, hours=3)
CELL = "salary_of_ana"
WEBHOOK_SECRET = "hook-secret"

OBJECTS = {
    "orders/1.csv": numbers(1),
    "orders/2.csv": numbers(2),
    "orders/bad.csv": numbers(CELL),
    "days/20240131/a.csv": numbers(31),
    "days/20240201/a.csv": numbers(1),
    "days/20240202/a.csv": numbers(2),
}


def put_objects(s3):
    for key, content in OBJECTS.items():
        s3.put("acme", key, content, modified=START)


def read(name):
    return lzma.decompress((FOLDER / f"{name}.xz").read_bytes())


def facts():
    """The tokens, and the transfers and runs as 0.1.0 showed them."""
    return json.loads(read("facts.json"))


def write_sqlite(folder, dump):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "secret.key").write_bytes(read("secret.key"))
    with contextlib.closing(sqlite3.connect(folder / "service.db")) as database:
        database.executescript(f"PRAGMA synchronous = OFF; {read(dump).decode()} PRAGMA journal_mode = WAL;")


def write_postgresql(home, url):
    home.mkdir(parents=True, exist_ok=True)
    (home / "secret.key").write_bytes(read("secret.key"))
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(read("postgresql.sql"))


def write_warehouse(home):
    (home / WAREHOUSE).parent.mkdir(parents=True)
    (home / WAREHOUSE).write_bytes(read("warehouse.duckdb"))
