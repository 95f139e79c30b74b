"""What PostgreSQL has beyond the conformance suite: tables that an application owns, and several connections."""

import json
import uuid
from datetime import datetime
from decimal import Decimal

import pytest
from support import warehouses
from support.samples import assert_says, loaded_numbers, numbers


@pytest.fixture
def shop(request, dray):
    with warehouses.fresh("postgresql", request) as warehouse:
        dray.destination = warehouse.url
        warehouse.execute("CREATE SCHEMA d")
        yield warehouse


KEY = "123e4567-e89b-12d3-a456-426614174000"


@pytest.mark.parametrize(
    ("native", "fits", "stored", "does_not"),
    [
        ("numeric(10,2)", "99999999.99", Decimal("99999999.99"), "1.005"),
        ("numeric(10,2)", "1.50", Decimal("1.50"), "100000000"),
        ("numeric", "0.1234567890123", Decimal("0.1234567890123"), "x"),
        ("varchar(3)", "é漢😀", "é漢😀", "abcd"),
        ("varchar(3)", "ab ", "ab ", "abc "),
        ("smallint", "-32768", -32768, "32768"),
        ("integer", "2147483647", 2147483647, "1.5"),
        ("real", "0.5", 0.5, "16777217"),
        ("timestamp(0)", "2024-01-31 10:00:01", datetime.fromisoformat("2024-01-31 10:00:01"), "2024-01-31 10:00:01.5"),
        ("uuid", KEY, uuid.UUID(KEY), "123"),
        ("text", "a", "a", "a\0b"),
    ],
)
def test_native_types_never_round_or_cut(shop, load_files, native, fits, stored, does_not):
    shop.execute(f"CREATE TABLE d.t (v {native})")
    result = load_files({"a.csv": f'v\n"{fits}"\n', "b.csv": f'v\n"{does_not}"\n'}, code=1)
    assert_says(result, "b.csv")
    assert shop.execute("SELECT v FROM d.t") == [(stored,)]


def test_arrays_json_and_enums_of_an_application(shop, load_files):
    shop.execute("CREATE TYPE d.mood AS ENUM ('ok'); CREATE TABLE d.t (l int[], s text[], j jsonb, m d.mood)")
    row = {"l": [1, 2], "s": ['a"b,\\', "NULL"], "j": {"a": [1]}, "m": "ok"}
    load_files({"a.jsonl": json.dumps(row)})
    assert shop.execute("SELECT l, s, j, m::text FROM d.t") == [tuple(row.values())]


@pytest.mark.parametrize(("value", "cause"), [('{"a": 1, "a": 2}', "twice"), ('"\\u0000"', "NUL")])
def test_json_that_would_change_is_a_bad_record(dray, shop, load_files, value, cause):
    load_files({"a.jsonl": f'{{"j": 1}}\n{{"j": {value}}}\n'}, schema="j:JSON", max_bad_records=1)
    assert dray.rows() == [("1",)]
    assert cause in dray.query("SELECT reason FROM _dray.rejects")[0][0]


def test_absent_columns_take_their_defaults(shop, load_files):
    shop.execute(
        "CREATE TABLE d.t (id int GENERATED ALWAYS AS IDENTITY, n int, state text NOT NULL DEFAULT 'new',"
        " twice int GENERATED ALWAYS AS (n * 2) STORED)"
    )
    load_files({"a.csv": numbers(1), "b.csv": "state,n\nold,2\n", "c.csv": numbers(3)})
    assert shop.execute("SELECT n, state, twice FROM d.t ORDER BY n") == [(1, "new", 2), (2, "old", 4), (3, "new", 6)]
    assert shop.execute("SELECT count(DISTINCT id) FROM d.t") == [(3,)]


@pytest.mark.parametrize(
    "column",
    ["n int PRIMARY KEY", "n int UNIQUE DEFERRABLE INITIALLY DEFERRED", "n int CHECK (n <> 7)", "n int REFERENCES d.u"],
)
def test_a_file_that_violates_a_constraint_is_set_aside(dray, shop, load_files, tmp_path, column):
    shop.execute("CREATE TABLE d.u (n int PRIMARY KEY); INSERT INTO d.u VALUES (1), (2), (3)")
    shop.execute(f"CREATE TABLE d.t ({column})")
    result = load_files({"a.csv": numbers(1), "b.csv": numbers(2, 7, 7), "c.csv": numbers(3)}, code=1)
    assert_says(result, "b.csv", "violates")
    assert loaded_numbers(dray) == [1, 3]
    assert dray.states(f"{tmp_path}/*") == {"a.csv": "loaded", "b.csv": "set_aside", "c.csv": "loaded"}
    load_files({"b.csv": numbers(2)})
    assert loaded_numbers(dray) == [1, 2, 3]


def test_inferred_names_that_postgresql_cannot_have(dray, shop, load_files):
    long = "a" * 63
    assert_says(load_files({"a.csv": f"xmin,{long}1\n1,2\n"}), "xmin is stored as c_xmin", f"stored as {long}.")
    load_files({"b.csv": f"{long}1,xmin\n4,3\n"})
    assert shop.execute(f"SELECT c_xmin, {long} FROM d.t") == [(1, 2), (3, 4)]


def test_several_connections_load_each_file_once(dray, shop, tmp_path):
    shop.execute("CREATE TABLE d.t (n bigint, pad text, who int DEFAULT pg_backend_pid())")
    (tmp_path / "first.csv").write_text("n,pad\n-1,x\n")
    dray.load(f"{tmp_path}/*")
    for file in range(6):
        rows = "".join(f"{n},{'x' * 100}\n" for n in range(file * 10_000, (file + 1) * 10_000))
        (tmp_path / f"{file}.csv").write_text(f"n,pad\n{rows}")
    dray.load(f"{tmp_path}/*")
    [(count, distinct, connections)] = shop.execute("SELECT count(*), count(DISTINCT n), count(DISTINCT who) FROM d.t")
    assert count == distinct == 60_001
    assert connections > 2


def test_a_missing_privilege(dray, shop, load_files):
    user = f"user_{shop.database}"
    shop.execute(f"CREATE ROLE {user} LOGIN PASSWORD 'p'")
    dray.destination = shop.server.url(shop.database, user, "p")
    assert_says(load_files(numbers(1), code=1), "permission denied")
    shop.execute(f"GRANT CREATE ON DATABASE {shop.database} TO {user}")
    assert_says(load_files({}, code=1), "permission denied for schema d")
    shop.execute(f"GRANT ALL ON SCHEMA d TO {user}")
    load_files({})
    assert loaded_numbers(dray) == [1]


def test_a_full_disk(dray, shop, load_files, tmp_path):
    """A trigger raises what the server does then."""
    shop.execute(
        "CREATE TABLE d.t (n int); CREATE FUNCTION d.full() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        " RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device'; END $$;"
        " CREATE TRIGGER f BEFORE INSERT ON d.t FOR EACH ROW WHEN (NEW.n = 2) EXECUTE FUNCTION d.full()"
    )
    assert_says(load_files(numbers(1, 2), code=1), "No space left")
    assert dray.states(f"{tmp_path}/*") == {"a.csv": "new"}
    shop.execute("DROP TRIGGER f ON d.t")
    load_files({})
    assert loaded_numbers(dray) == [1, 2]


def test_replacing_files_in_a_table_that_holds_two_versions_of_one(dray, shop, load_files):
    load_files(numbers(1))
    load_files(numbers(2), write_disposition="WRITE_APPEND")
    result = load_files({"b.csv": numbers(3)}, write_disposition="REPLACE_FILE")
    assert_says(result, "several versions of an object", "does not become its primary key")
    assert loaded_numbers(dray) == [1, 2, 3]
    load_files(numbers(4), write_disposition="REPLACE_FILE")
    assert loaded_numbers(dray) == [3, 4]


def test_appending_a_second_version_against_the_primary_key(dray, shop, load_files):
    load_files(numbers(1), write_disposition="REPLACE_FILE")
    result = load_files(numbers(2), code=1, write_disposition="WRITE_APPEND")
    assert_says(result, "holds one version of each object", "REPLACE_FILE")
    assert loaded_numbers(dray) == [1]


def test_a_table_that_was_made_ahead_keeps_no_column_of_a_file_that_fails(dray, shop, tmp_path):
    rows = "".join(f"{n},{'x' * 100}\n" for n in range(15_000))
    (tmp_path / "a.csv").write_text(f"n,wrong\n{rows}1,2,3\n")
    (tmp_path / "b.csv").write_text(f"n,pad\n{rows}")
    (tmp_path / "c.csv").write_text(f"n,pad\n{rows}0.5,x\n")
    assert dray.report(f"{tmp_path}/*", code=1) == {"files": 2, "rows": 30_001, "set_aside": 1}
    assert dray.schema() == [("n", "FLOAT64"), ("pad", "STRING")]
    assert shop.execute("SELECT count(*) FROM _dray.commits WHERE sequence > 4") != [(0,)]
