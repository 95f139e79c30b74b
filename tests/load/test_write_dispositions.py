"""Write dispositions, partitions, lineage, deleting sources, and tables that others have touched."""

import json

import pytest
from support.fake_s3 import refusal
from support.samples import assert_says, loaded_numbers, numbers

TRUNCATE = {"write_disposition": "WRITE_TRUNCATE"}
REPLACE = {"write_disposition": "REPLACE_FILE"}


def test_lineage_and_the_view(dray, bucket):
    bucket.put("a.csv", numbers(7, 8))
    dray.load(bucket.url(), run_time="2024-01-31T23:30:00Z")
    bucket.put("b.csv", "n,more\n9,x\n")
    dray.load(bucket.url(), run_time="2024-02-01T00:30:00+02:00")
    bucket.put("c.csv", numbers(10))
    dray.load(bucket.url(), run_time="2024-02-02")
    columns = "n, more, _src_row, _PARTITIONTIME, _src_key, rowNum_filename, _PARTITIONDATE, _LATEST_DATE"
    assert dray.query(f"SET TimeZone = 'America/Lima'; SELECT {columns} FROM d.t_view WHERE n > 7 ORDER BY n") == [
        ("8", None, "2", "2024-01-31 00:00:00+00", "a.csv", "2_a.csv", "2024-01-31", "2024-02-02"),
        ("9", "x", "1", "2024-01-31 00:00:00+00", "b.csv", "1_b.csv", "2024-01-31", "2024-02-02"),
        ("10", None, "1", "2024-02-02 00:00:00+00", "c.csv", "1_c.csv", "2024-02-02", "2024-02-02"),
    ]


def test_a_users_own_view_is_not_replaced(dray, load_files):
    dray.query("CREATE SCHEMA d; CREATE VIEW d.t_view AS SELECT 'mine'")
    load_files(numbers(1))
    assert dray.query("SELECT * FROM d.t_view") == [("mine",)]


def test_truncate_mirrors_the_matches(dray, bucket):
    bucket.put("a.csv", numbers(1))
    bucket.put("b.csv", numbers(2))
    dray.load(bucket.url(), **TRUNCATE)
    bucket.delete("a.csv")
    bucket.put("c.csv", "n,more\n3.5,x\n")
    dray.load(bucket.url(), **TRUNCATE)
    assert dray.rows() == [("2", None), ("3.5", "x")]
    bucket.put("a.csv", numbers(1))
    assert dray.report(bucket.url()) == {"files": 1, "rows": 1, "already_loaded": 2}


def test_truncate_erases_nothing_without_matches_or_with_a_bad_file(dray, bucket):
    bucket.put("a.csv", numbers(1))
    dray.load(bucket.url(), **TRUNCATE)
    dray.load(bucket.url("absent/*"), **TRUNCATE)
    bucket.put("a.csv", numbers(2))
    bucket.put("b.csv", numbers("x"))
    assert dray.report(bucket.url(), code=1, **TRUNCATE) == {"set_aside": 1, "held_back": 1}
    assert loaded_numbers(dray) == [1]


def test_truncating_a_partition_leaves_the_others_and_their_ledger(dray, bucket):
    source, table = bucket.url("{run_date}/*"), "d.t${run_date}"
    for day, value in ("20240101", 1), ("20240102", 2), ("20240101", 3):
        bucket.put(f"{day}/a.csv", numbers(value))
        dray.load(source, table, run_time=f"{day[:4]}-{day[4:6]}-{day[6:]}", **TRUNCATE)
    assert dray.query("SELECT n, _PARTITIONDATE FROM d.t_view ORDER BY n") == [("2", "2024-01-02"), ("3", "2024-01-01")]
    assert dray.report(bucket.url()) == {"already_loaded": 2}
    assert dray.run("head", "--format=csv", "d.t$20240102").stdout == "n\n2\n"


def test_a_table_keeps_its_kind_of_partition(dray, load_files):
    load_files(numbers(1), table="d.t$2024013110")
    load_files({"b.csv": numbers(2)}, run_time="2024-02-01 11:59:59")
    assert dray.query("SELECT hour(_PARTITIONTIME) FROM d.t ORDER BY n") == [("10",), ("11",)]
    assert_says(load_files({"c.csv": numbers(3)}, table="d.t$202402", code=1), "partitioned by HOUR")


def test_dated_tables_share_a_ledger_even_when_one_expires(dray, bucket):
    for day in 1, 2, 3:
        bucket.put(f"{day}.csv", numbers(day))
        dray.load(bucket.url(), "d.t_{run_date}", run_time=f"2024-01-0{day}")
        assert loaded_numbers(dray, f"d.t_2024010{day}") == [day]
        dray.query(f"DROP TABLE d.t_2024010{day}")


def test_replace_file_replaces_only_that_files_rows(dray, bucket):
    bucket.put("a.csv", numbers(1, 2))
    bucket.put("b.csv", numbers(3))
    dray.load(bucket.url())
    bucket.put("a.csv", "n,more\n4.5,x\n")
    dray.load(bucket.url(), **REPLACE)
    assert dray.query("SELECT n, rowNum_filename FROM d.t ORDER BY n") == [("3", "1_b.csv"), ("4.5", "1_a.csv")]
    assert dray.schema() == [("n", "FLOAT64"), ("more", "STRING")]
    bucket.put("a.csv", numbers("bad"))
    bucket.put("b.csv", "")
    dray.load(bucket.url(), code=1, allow_empty=True, **REPLACE)
    assert dray.query("SELECT n FROM d.t_view") == [("4.5",)]


def test_replace_file_reaches_into_an_earlier_dated_table(dray, bucket):
    for day in 1, 2:
        bucket.put("a.csv", numbers(day))
        dray.load(bucket.url(), "d.T_{run_date}", run_time=f"2024-01-0{day}", **REPLACE)
    assert (loaded_numbers(dray, "d.t_20240101"), loaded_numbers(dray, "d.t_20240102")) == ([], [2])


def test_sources_are_deleted_once_loaded_and_a_key_that_returns_is_new(dray, bucket):
    bucket.put("bad.csv", "n\n1,2\n")
    for value in 1, 2:
        bucket.put("a.csv", numbers(value))
        assert dray.report(bucket.url(), code=1, delete_source_files=True)["deleted_sources"] == 1
        assert bucket.keys() == ["bad.csv"]
    assert loaded_numbers(dray) == [1, 2]


def test_a_delete_that_failed_is_made_up_for_without_loading_again(dray, s3):
    s3.script("delete", refusal(403, "AccessDenied"))
    dray.load("s3://acme/*", code=1, delete_source_files=True)
    assert dray.report("s3://acme/*", delete_source_files=True) == {"already_loaded": 1, "deleted_sources": 1}
    assert (dray.count(), s3.buckets["acme"]) == (1, {})


@pytest.mark.parametrize("sql", ["DROP TABLE d.t", "CREATE OR REPLACE TABLE d.t (n BIGINT)", "DROP SCHEMA d CASCADE"])
def test_a_dropped_table_loads_afresh(dray, load_files, sql):
    load_files(numbers(1))
    dray.query(sql)
    for _ in range(2):
        load_files({})
        assert loaded_numbers(dray, "d.t_view") == [1]


def test_an_emptied_table_stops_the_load_until_it_is_reset(dray, load_files):
    load_files(numbers(1))
    dray.query("DELETE FROM d.t")
    assert_says(load_files({"b.csv": numbers("x")}, code=1), "is empty", "dray reset d.t")
    dray.run("reset", "d.t")
    load_files({})
    assert dray.rows() == [("1",), ("x",)]


def test_reset_keeps_declared_columns_and_forgets_what_was_skipped(dray, load_files, tmp_path):
    load_files({"a.csv": numbers(1), "b.csv": numbers("x")}, code=1, schema="n:NUMERIC")
    dray.run("skip", f"{tmp_path}/*", "d.t")
    dray.run("reset", "d.t")
    assert (dray.schema(), dray.count()) == ([("n", "NUMERIC")], 0)
    assert dray.states(f"{tmp_path}/*") == {"a.csv": "new", "b.csv": "new"}


def test_reset_guards_the_only_copy(dray, load_files):
    load_files(numbers(1), delete_source_files=True)
    assert_says(dray.run("reset", "d.t", code=1), "only copy", "--force")
    assert dray.count() == 1
    dray.run("reset", "-f", "d.t")
    dray.run("show", "d.t", code=1)


@pytest.mark.parametrize("params", [{}, TRUNCATE])
def test_a_table_with_foreign_rows_is_left_alone(dray, load_files, params):
    dray.query("CREATE SCHEMA d; CREATE TABLE d.t AS SELECT 9::BIGINT AS n")
    assert_says(load_files(numbers(1), code=1, **params), "rows that dray did not load", "--lineage=false")
    dray.run("reset", "d.t", code=1)
    assert dray.query("SELECT * FROM d.t") == [("9",)]


def test_without_lineage_another_job_may_fill_and_drain_the_table(dray, load_files):
    dray.query("CREATE SCHEMA d; CREATE TABLE d.t AS SELECT 9::BIGINT AS n")
    load_files(numbers(1), lineage=False)
    assert dray.query("SELECT * FROM d.t ORDER BY n") == [("1",), ("9",)]
    dray.query("DELETE FROM d.t")
    load_files({"b.csv": numbers(2)}, lineage=False)
    assert dray.query("SELECT * FROM d.t") == [("2",)]


def test_values_are_checked_against_a_users_native_types(dray, load_files):
    dray.query("CREATE SCHEMA d; CREATE TABLE d.t (small TINYINT NOT NULL, price DECIMAL(4, 2), fine DECIMAL(30, 20))")
    load_files("small,price,fine\n1,1.5,0.00000000000000000001\n300,1,1\n1,1.005,1\n1,100,1\n,1,1\n", max_bad_records=4)
    load_files({"b.csv": "2,-2.25,3\n"})
    assert dray.rows() == [("1", "1.5", "0.00000000000000000001"), ("2", "-2.25", "3")]


def test_a_native_type_that_would_round_is_refused(dray, load_files):
    dray.query("CREATE SCHEMA d; CREATE TABLE d.t (n FLOAT)")
    assert_says(load_files(numbers(1), code=1), "Column n of d.t")


def test_projects_and_destinations_are_apart(dray, load_files, tmp_path_factory):
    other = f"duckdb:{tmp_path_factory.mktemp('other')}/it's here/d.duckdb"
    load_files(numbers(1), project_id="second")
    load_files({}, destination=other)
    for flag in "--project_id=second", f"--destination={other}":
        assert json.loads(dray.run("show", "--format=json", flag, "d.t").stdout)["rows"] == 1
    dray.run("show", "d.t", code=1)


def test_truncate_guards_the_only_copy(dray, load_files):
    load_files(numbers(1), delete_source_files=True)
    assert_says(load_files({"b.csv": numbers(2)}, code=1, **TRUNCATE), "only copy", "dray reset --force")
    assert loaded_numbers(dray) == [1]


@pytest.mark.parametrize("params", [TRUNCATE, REPLACE])
def test_rejects_leave_with_their_objects_rows(dray, load_files, params):
    for value in 1, 22:
        load_files(numbers(value, "x"), schema="n:INT64", max_bad_records=1, **params)
    assert dray.query("SELECT count(*) FROM _dray.rejects") == [("1",)]
