"""DuckDB tables change whatever their compression and width, and keep what their owners gave them."""

import random

import duckdb
import pyarrow as pa
import pytest
from support.dray import READER
from support.writers import parquet_bytes

from tools import measure

# A column as a large first load makes it, a value, the type that it is to take, and the value then.
RETYPINGS = [
    ("BIGINT USING COMPRESSION bitpacking", "7", "FLOAT64", "7"),
    ("BIGINT USING COMPRESSION bitpacking", "7", "NUMERIC", "7"),
    ("BIGINT USING COMPRESSION bitpacking", "7", "BIGNUMERIC", "7"),
    ("DOUBLE USING COMPRESSION alp", "7.25", "NUMERIC", "7.25"),
    ("DOUBLE USING COMPRESSION alp", "7.25", "BIGNUMERIC", "7.25"),
    ("DOUBLE USING COMPRESSION alp", "7", "INT64", "7"),
    ("DECIMAL(38, 9) USING COMPRESSION bitpacking", "70", "BIGNUMERIC", "70"),
    ("DECIMAL(38, 9) USING COMPRESSION bitpacking", "7.25", "FLOAT64", "7.25"),
    ("DATE USING COMPRESSION bitpacking", "2024-01-31", "DATETIME", "2024-01-31 00:00:00"),
    ("VARCHAR USING COMPRESSION fsst", "7", "INT64", "7"),
    ("VARCHAR USING COMPRESSION fsst", "7.25", "NUMERIC", "7.25"),
    ("VARCHAR USING COMPRESSION dictionary", "2024-01-31", "DATE", "2024-01-31"),
    ("VARCHAR USING COMPRESSION dictionary", "true", "BOOL", "true"),
]


def warehouse(dray):
    return dray.home / "projects/default/warehouse.duckdb"


def test_a_table_whose_first_load_was_large_widens(dray, load_files):
    rows = 700_000
    load_files("id,n\n" + "".join(f"{n},{n * 7}\n" for n in range(rows)))
    load_files({"b.csv": "id,n\n0,1.5\n"})
    assert dray.schema() == [("id", "INT64"), ("n", "FLOAT64")]
    assert dray.query("SELECT count(*) FROM d.t WHERE n = id * 7 AND _src_row = id + 1") == [(str(rows),)]


def test_columns_of_every_compression_take_other_types(dray, tmp_path):
    """Each table has a column that changes in place, before the one that cannot."""
    dray.query(
        "CREATE SCHEMA d;"
        + "".join(
            f"CREATE TABLE d.t{n} (a BIGINT, v {stored}); INSERT INTO d.t{n} VALUES (1, '{value}');"
            for n, (stored, value, _, _) in enumerate(RETYPINGS)
        )
    )
    (tmp_path / "a.csv").write_text("a,v\n2,\n")
    for n, (_, _, new_type, new_value) in enumerate(RETYPINGS):
        dray.load(tmp_path / "a.csv", f"d.t{n}", column_types=f"a:FLOAT64,v:{new_type}", lineage=False)
        assert dray.query(f"SELECT a, v FROM d.t{n} ORDER BY a") == [("1", new_value), ("2", None)], RETYPINGS[n]


@pytest.mark.parametrize("replace", [False, True])
def test_a_table_that_is_rebuilt_keeps_what_its_owner_gave_it(dray, load_files, replace):
    dray.query("""
        CREATE SCHEMA d;
        CREATE TABLE d.t (id BIGINT PRIMARY KEY, "n, (m" BIGINT USING COMPRESSION bitpacking NOT NULL DEFAULT 3,
                          note VARCHAR COLLATE nocase DEFAULT 'a, '')', CHECK (id > 0));
        INSERT INTO d.t VALUES (1, 7, 'x');
        CREATE INDEX by_note ON d.t (note);
        CREATE VIEW d.mine AS SELECT id FROM d.t;
        COMMENT ON TABLE d.t IS 'it''s mine';
        COMMENT ON COLUMN d.t.note IS 'free text'""")
    definition = """SELECT t.sql, t.comment, (SELECT list(sql) FROM duckdb_indexes()),
        (SELECT list(comment) FROM duckdb_columns() WHERE table_name = 't')
        FROM duckdb_tables() t WHERE table_name = 't'"""
    ((creation, *extras),) = dray.query(definition)
    load_files('id,"n, (m",note\n2,1.5,y\n', schema_evolution="SAFE", lineage=False, replace=replace)
    assert dray.query(definition) == [(creation.replace('m" BIGINT', 'm" DOUBLE'), *extras)]
    assert dray.query("SELECT id FROM d.mine ORDER BY id") == ([("2",)] if replace else [("1",), ("2",)])


def test_a_table_that_a_foreign_key_refers_to_is_replaced_in_place(dray, load_files):
    dray.query("""CREATE SCHEMA d; CREATE TABLE d.t (id BIGINT PRIMARY KEY); INSERT INTO d.t VALUES (1);
                  CREATE TABLE d.child (id BIGINT REFERENCES d.t (id))""")
    load_files("id\n2\n", lineage=False, replace=True)
    assert dray.rows() == [("2",)]


@pytest.mark.parametrize("stored", ["FLOAT64", "STRING"])
def test_numbers_of_every_size_become_numeric_exactly(dray, load_files, stored):
    draw = random.Random(1)
    values = [
        f"{draw.choice(['', '-'])}{draw.randrange(10 ** (whole - 1), 10**whole)}{fraction}"
        for whole in range(1, 16)
        for fraction in ["", *(f".{'1234567891'[:size]}" for size in range(1, min(15 - whole, 9) + 1))]
    ]
    values += ["0", "0.000000001", "99999999999999980", "100000000000000000000"] if stored == "FLOAT64" else []
    load_files("id,v\n" + "".join(f"{n},{value}\n" for n, value in enumerate(values)), column_types=f"v:{stored}")
    load_files({"b.csv": "id,v\n-1,1\n"}, column_types="v:NUMERIC")
    assert [value for _, value in dray.rows()] == [*values, "1"]


@pytest.mark.parametrize("value", ["0.1234567891", "1.5e-12", "1e30"])
def test_a_double_that_numeric_would_change_stays(dray, load_files, value):
    load_files(f"id,v\n1,{value}\n", column_types="v:FLOAT64")
    assert "would change" in load_files({"b.csv": "id,v\n2,1\n"}, column_types="v:NUMERIC", code=1).stderr


def test_a_row_is_appended_to_3000_columns_within_a_gigabyte(dray, load_files, tmp_path, is_soak):
    stored = 2100 if is_soak else 1
    header = ",".join(f"c{n}" for n in range(3000))
    rows = ("".join(f"x{hash((row, n)):x}," for n in range(2999)) + "1\n" for row in range(stored))
    load_files(f"{header}\n{''.join(rows)}")
    (tmp_path / "b.csv").write_text(f"{header}\n{'y,' * 2999}2\n")
    assert measure.run([str(READER), "load", f"{tmp_path}/*", "d.t"], dray.env).peak_memory < 10**9
    assert dray.query("SELECT count(c0), sum(c2999) FROM d.t") == [(str(stored + 1), str(stored + 2))]


def test_a_deletion_stops_if_the_index_cannot_fit_the_memory_limit(dray, load_files):
    load_files("n\n" + "\n".join(map(str, range(800_000))))
    dray.run("query", ";".join(f"CREATE INDEX i{n} ON d.t (n)" for n in range(3)))
    assert "of its indexes" in dray.run("undo", "d.t", "--run=last", "--memory_limit=256MB", code=1).stderr
    assert dray.count() == 800_000
    dray.run("undo", "d.t", "--run=last")
    assert dray.count() == 0


def test_files_that_each_add_a_column(dray, load_files):
    load_files("id,c0\n0,0\n")
    load_files({f"b{n:03}.csv": f"id,c{n}\n{n},{n}\n" for n in range(1, 400)})
    assert dray.schema() == [("id", "INT64"), *((f"c{n}", "INT64") for n in range(400))]
    with duckdb.connect(warehouse(dray), read_only=True) as connection:
        cells = connection.sql("UNPIVOT (SELECT id, COLUMNS('^c') FROM d.t) ON COLUMNS('^c')").fetchall()
    assert sorted(cells) == [(n, f"c{n}", n) for n in range(400)]


@pytest.mark.parametrize("settings", [{}, {"write_disposition": "MERGE", "merge_keys": "n"}])
def test_absent_columns_take_their_defaults(dray, load_files, settings):
    dray.query(
        "CREATE SCHEMA d; CREATE SEQUENCE d.ids;"
        " CREATE TABLE d.t (n BIGINT, state VARCHAR NOT NULL DEFAULT 'it''s new',"
        " share DECIMAL(38, 9) DEFAULT 1e-1, day DATE DEFAULT '2024-01-31', id BIGINT DEFAULT nextval('d.ids'))"
    )
    files = {
        "a.csv": "n\n1\n",
        "b.csv": "state,n,share\nold,2,\n",
        "c.jsonl": '{"n": 3, "day": null}\n{"n": 4, "share": 12345678901234567890.000000001}\n',
        "d.parquet": parquet_bytes(pa.table({"n": [5]})),
    }
    load_files(files, **settings)
    assert dray.query("SELECT state, share::VARCHAR, day FROM d.t ORDER BY n") == [
        ("it's new", "0.100000000", "2024-01-31"),
        ("old", None, "2024-01-31"),
        ("it's new", "0.100000000", None),
        ("it's new", "12345678901234567890.000000001", "2024-01-31"),
        ("it's new", "0.100000000", "2024-01-31"),
    ]
    assert dray.query("SELECT count(DISTINCT id) FROM d.t") == [("5",)]
