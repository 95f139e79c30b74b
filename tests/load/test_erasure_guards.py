"""Whatever erases rows, deletes objects or respells values needs evidence."""

import gzip
import itertools
import threading

import psycopg
import pyarrow
import pytest
from support.fake_s3 import refusal
from support.samples import assert_says, loaded_numbers, numbers
from support.writers import parquet_bytes

TRUNCATE, REPLACE = {"write_disposition": "WRITE_TRUNCATE"}, {"write_disposition": "REPLACE_FILE"}
MIRROR = REPLACE | {"remove_deleted": True}
EMPTIES = {
    "no bytes": b"",
    "blank lines": b"\xef\xbb\xbf\n\n",
    "gzip": gzip.compress(b""),
    "header": b"n\n",
    "array": b"[]",
    "parquet": parquet_bytes(pyarrow.table({"n": pyarrow.array([], pyarrow.int64())})),
}


@pytest.mark.parametrize("empty", EMPTIES)
def test_an_empty_object_truncates_only_if_that_is_meant(dray, load_files, tmp_path, empty):
    load_files({"old.csv": numbers(1)}, **TRUNCATE)
    (tmp_path / "old.csv").unlink()
    assert_says(load_files({"new": EMPTIES[empty]}, code=1, **TRUNCATE), "would empty d.t", "--allow_empty")
    assert loaded_numbers(dray) == [1]
    load_files({}, allow_empty=True, **TRUNCATE)
    assert dray.count() == 0


@pytest.mark.parametrize("hollow", ["{}", "[{}, {}]"])
@pytest.mark.parametrize(("params", "name"), [(TRUNCATE, "b.json"), (REPLACE, "a.json"), (MIRROR, "b.json")])
def test_records_that_name_no_column_erase_nothing(dray, load_files, tmp_path, params, name, hollow):
    load_files({"a.json": '{"n": 1}'}, **params)
    (tmp_path / "a.json").unlink()
    for flags in {"dry_run": True}, {}:
        assert "--allow_empty" in load_files({name: hollow}, code=1, **params, **flags).stderr
    assert loaded_numbers(dray) == [1]
    load_files({}, allow_empty=True, **params)
    assert dray.query("SELECT count(*), count(n) FROM d.t") == [(str(hollow.count("{}")), "0")]


def test_an_empty_object_is_no_obstacle_beside_rows_or_in_an_empty_partition(dray, warehouse, load_files, tmp_path):
    load_files({"old.csv": numbers(1)}, table="d.t$20240101", **TRUNCATE)
    (tmp_path / "old.csv").unlink()
    load_files({"part-0": ""}, table="d.t$20240102", **TRUNCATE)
    assert_says(load_files({}, code=1, table="d.t$20240101", dry_run=True, **TRUNCATE), "a partition of d.t")
    assert_says(load_files({}, code=1, table="d.t$20240101", **TRUNCATE), "a partition of d.t")
    load_files({"part-1": numbers(2)}, table="d.t$20240101", **TRUNCATE)
    assert loaded_numbers(dray) == [2]


@pytest.mark.parametrize("params", [TRUNCATE, REPLACE, TRUNCATE | {"lineage": False}])
def test_an_object_that_has_become_empty_keeps_its_rows(dray, load_files, params):
    load_files({"a.csv": numbers(1), "b.csv": numbers(2)}, **params)
    assert_says(load_files({"a.csv": ""}, code=1, **params), "a.csv now gives no rows", "--allow_empty")
    assert loaded_numbers(dray) == [1, 2]
    load_files({}, allow_empty=True, **params)
    assert loaded_numbers(dray) == [2]


@pytest.mark.parametrize("left", [{}, {"_SUCCESS": ""}, {"b.csv": ""}])
def test_a_source_without_rows_empties_a_mirror_only_if_that_is_meant(dray, load_files, tmp_path, left):
    load_files(numbers(1), **MIRROR)
    (tmp_path / "a.csv").unlink()
    for flags in {"dry_run": True}, {}:
        assert_says(load_files(left, code=1, **MIRROR, **flags), "would erase all 1 row", "--allow_empty")
    assert loaded_numbers(dray) == [1]
    assert dray.report(f"{tmp_path}/*", allow_empty=True, **MIRROR)["removed_files"] == 1
    assert dray.count() == 0


def test_a_period_that_has_become_empty_does_not_hold_back_the_next(dray, bucket):
    bucket.put("20240101/a.csv", numbers(1))
    dray.load(bucket.url("{run_date}/*"), run_time="2024-01-01", **MIRROR)
    bucket.delete("20240101/a.csv")
    bucket.put("20240102/a.csv", numbers(2))
    result = dray.load(bucket.url("{run_date}/*"), code=1, run_time="2024-01-02", lookback="1d", **MIRROR)
    assert_says(result, "20240101/* matches no object")
    assert loaded_numbers(dray) == [1, 2]


def test_removals_wait_for_every_object_and_commit_with_the_additions(dray, warehouse, load_files, tmp_path):
    load_files({"kept.csv": numbers(1), "old.csv": numbers(2)}, **MIRROR)
    (tmp_path / "old.csv").unlink()
    for files in {"new.csv": "n\n3,4\n"}, {}:
        assert_says(load_files(files, code=1, **MIRROR), "stay until no object fails")
        assert loaded_numbers(dray) == [1, 2]
    (tmp_path / "new.csv").write_text(numbers(3))
    report = dray.json("load", f"{tmp_path}/*", "d.t", **MIRROR)
    assert (report["files"], report["removed_files"], loaded_numbers(dray)) == (1, 1, [1, 3])
    assert dray.query(f"SELECT count(*) FROM _dray.commits WHERE run_id = '{report['run_id']}'") == [("1",)]


def test_thousands_of_removals_are_one_commit_with_the_last_group(dray, load_files, tmp_path):
    load_files({f"old/{n}.csv": numbers(n) for n in range(4100)}, **MIRROR)
    (tmp_path / "old").rename(tmp_path.with_name(f"{tmp_path.name}-old"))
    load_files({"a.csv": numbers(-1), "b.csv": numbers(-2)}, group_bytes=1, run_id="swap", **MIRROR)
    assert loaded_numbers(dray) == [-2, -1]
    assert dray.query("SELECT count(*) FROM _dray.commits WHERE run_id = 'swap'") == [("2",)]


def test_a_renamed_object_gets_past_a_unique_key_unless_another_fails(dray, new_database, load_files, tmp_path):
    dray.destination = new_database()
    with psycopg.connect(dray.destination) as connection:
        connection.execute("CREATE SCHEMA d; CREATE TABLE d.t (n BIGINT PRIMARY KEY)")
    load_files(numbers(1), remove_deleted=True)
    (tmp_path / "a.csv").rename(tmp_path / "b.csv")
    load_files({"bad.csv": numbers("x")}, code=1, remove_deleted=True)
    assert dray.query("SELECT n, _src_key FROM d.t_view") == [("1", f"{tmp_path}/a.csv")]
    (tmp_path / "bad.csv").unlink()
    load_files({}, remove_deleted=True)
    assert dray.query("SELECT n, _src_key FROM d.t_view") == [("1", f"{tmp_path}/b.csv")]


@pytest.mark.parametrize("earlier", [{}, {"first.csv": "name,age\nbob,7\n"}])
def test_a_lone_row_is_not_taken_for_a_header_and_deleted(dray, bucket, earlier):
    for key, text in earlier.items():
        bucket.put(key, text)
        dray.load(bucket.url(), delete_source_files=True)
    bucket.put("a.csv", "alice,unknown\n")
    assert_says(dray.load(bucket.url(), code=1, delete_source_files=True), "header or data", "--skip_leading_rows")
    assert bucket.keys() == ["a.csv"]


def test_a_header_that_names_the_columns_is_deleted(dray, bucket):
    bucket.put("a.csv", "name,age\n")
    bucket.put("b.csv", "name,age\nbob,7\n")
    assert dray.report(bucket.url(), delete_source_files=True)["deleted_sources"] == 2


def test_a_header_over_words_is_confirmed_by_a_second_object(dray, bucket):
    for key in "a.csv", "b.csv":
        bucket.put(key, "name,city\nbob,Rome\n")
    assert dray.report(bucket.url(), delete_source_files=True)["deleted_sources"] == 2
    bucket.put("c.csv", "name,city\nann,Oslo\n")
    assert dray.report(bucket.url(), delete_source_files=True)["deleted_sources"] == 1


@pytest.mark.parametrize("text", ["Sales in January\n\nname,age\nbob,7\n", "name,city\nbob,Rome\n"])
def test_an_object_whose_first_rows_were_passed_over_on_a_guess_is_kept(dray, bucket, text):
    bucket.put("a.csv", text)
    assert_says(dray.load(bucket.url(), delete_source_files=True), "1 source file was loaded and not deleted")
    assert (bucket.keys(), dray.count()) == (["a.csv"], 1)


def test_a_file_that_is_open_for_writing_is_neither_loaded_nor_deleted(dray, tmp_path):
    with (tmp_path / "a.csv").open("w") as file:
        print("n\n1", file=file, flush=True)
        assert_says(dray.load(f"{tmp_path}/*", code=1, delete_source_files=True), "still being written")
        print("2", file=file)
    assert dray.report(f"{tmp_path}/*", delete_source_files=True)["deleted_sources"] == 1
    assert loaded_numbers(dray) == [1, 2]


def test_a_file_that_is_opened_anew_for_each_line_loses_none(dray, tmp_path):
    def append():
        while not stop.wait(0.02):
            with (tmp_path / "a.csv").open("a") as file:
                written.append(len(written))
                print(written[-1], file=file)

    stop, written = threading.Event(), []
    (tmp_path / "a.csv").write_text("n\n")
    (writer := threading.Thread(target=append)).start()
    try:
        dray.load(f"{tmp_path}/*", code=1, delete_source_files=True)
    finally:
        stop.set()
        writer.join()
    dray.load(f"{tmp_path}/*", delete_source_files=True)
    assert loaded_numbers(dray) == written


def test_nothing_is_deleted_through_a_link(dray, tmp_path):
    source, outside = tmp_path / "in", tmp_path / "outside"
    source.mkdir()
    (outside / "deep").mkdir(parents=True)
    (outside / "deep/a.csv").write_text(numbers(1))
    (outside / "b.csv").write_text(numbers(2))
    (source / "folder").symlink_to(outside / "deep")
    (source / "link.csv").symlink_to(outside / "b.csv")
    assert_says(dray.load(f"{source}/*", delete_source_files=True), "behind a linked folder")
    assert dray.report(f"{source}/*", delete_source_files=True) == {"already_loaded": 1}
    assert sorted(path.name for path in outside.rglob("*.csv")) == ["a.csv", "b.csv"]
    assert ([path.name for path in source.iterdir()], loaded_numbers(dray)) == (["folder"], [1, 2])


def test_a_version_that_overwrites_one_before_its_delete_is_a_rewritten_one(dray, s3):
    def overwrite(request):
        s3.put("acme", "a.csv", "id,name\n1,one\n2,two\n")
        return s3.answer(request)

    s3.script("head", overwrite)
    dray.load("s3://acme/*", delete_source_files=True)
    for _ in range(2):
        assert_says(dray.load("s3://acme/*", code=1, delete_source_files=True), "was rewritten")
    assert (dray.count(), list(s3.buckets["acme"])) == (1, ["a.csv"])


@pytest.mark.parametrize("warehouse", ["duckdb", "postgresql"], indirect=True)
@pytest.mark.parametrize("params", [{"schema_evolution": "ANY"}, {"column_types": "n:STRING"}])
def test_a_column_that_becomes_text_gets_the_objects_own_spelling(dray, warehouse, load_files, tmp_path, params):
    load_files({"one/a.csv": numbers("1.10", "2.0")}, run_time="2024-01-01")
    load_files({"one/b.csv": "n|m\n3,50|x\n"}, run_time="2024-01-02", decimal_separator=",")
    (tmp_path / "two.csv").write_text(numbers("1.2.3"))
    dray.load(tmp_path / "two.csv", run_time="2024-01-03", **params)
    assert [[row[0] for row in dray.rows(f"d.t$2024010{day}")] for day in (1, 2, 3)] == [
        ["1.10", "2.0"],
        ["3,50"],
        ["1.2.3"],
    ]
    assert dray.report(f"{tmp_path}/*") == {"already_loaded": 3}


@pytest.mark.parametrize("warehouse", ["redshift", "snowflake"], indirect=True)
def test_whole_numbers_get_their_spelling_back_in_the_cloud(dray, warehouse, load_files):
    load_files(numbers('"1,000"'), thousands_separator=",")
    assert dray.schema() == [("n", "INT64")]
    load_files({"b.csv": numbers("x")}, schema_evolution="ANY")
    assert sorted(dray.rows()) == [("1,000",), ("x",)]


@pytest.mark.parametrize(
    ("first", "cause"),
    [({"delete_source_files": True}, "since been deleted"), ({"lineage": False}, "without lineage")],
)
def test_a_column_stays_a_number_if_its_objects_cannot_load_again(dray, bucket, first, cause):
    bucket.put("a.csv", numbers("1.10"))
    dray.load(bucket.url(), **first)
    bucket.put("b.csv", numbers("x"))
    for params in {"schema_evolution": "ANY"}, {"column_types": "n:STRING"}:
        assert_says(dray.load(bucket.url(), code=1, **params, **first), "cannot become text", cause)
    assert (dray.schema(), dray.rows()) == ([("n", "FLOAT64")], [("1.1",)])


def test_objects_that_have_no_value_or_are_being_replaced_need_not_be_there(dray, load_files, tmp_path):
    load_files({"gone.csv": "m\n1\n", "a.csv": "n,m\n1.10,2\n", "b.csv": "n,m\n2.20,3\n"}, **REPLACE)
    (tmp_path / "gone.csv").unlink()
    load_files({"b.csv": "n,m\nx,3\n"}, schema_evolution="ANY", **REPLACE)
    assert dray.query("SELECT n FROM d.t ORDER BY m") == [(None,), ("1.10",), ("x",)]


def test_a_later_run_loads_the_objects_again_that_this_one_could_not(dray, s3):
    s3.put("acme", "a.csv", numbers("1.10"))
    dray.load("s3://acme/*")
    s3.put("acme", "b.csv", numbers("x"))
    s3.hook = lambda request: refusal(403, "AccessDenied") if request.key == "a.csv" else None
    assert_says(dray.load("s3://acme/*", code=1, schema_evolution="ANY"), "until that object can be read again")
    assert dray.schema() == [("n", "FLOAT64")]
    reads = itertools.count()  # the first is the check before the change
    s3.hook = lambda request: refusal(403, "AccessDenied") if request.key == "a.csv" and next(reads) else None
    assert_says(dray.load("s3://acme/*", code=1, schema_evolution="ANY"), "could not be read again")
    s3.hook = lambda request: None
    dray.load("s3://acme/*")
    assert sorted(dray.rows()) == [("1.10",), ("x",)]


def test_a_replay_that_makes_a_column_text_keeps_the_spelling_too(dray, load_files):
    load_files(numbers("1.10", "x"), schema="n:FLOAT64", max_bad_records=1)
    dray.run("rejects", "d.t", "--replay", "--column_types=n:STRING")
    assert dray.rows() == [("1.10",), ("x",)]


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM d.t WHERE id = 2",
        "UPDATE d.t SET secret = NULL",
        "UPDATE d.t SET n = 7 WHERE id = 1",
        "ALTER TABLE d.t DROP COLUMN secret CASCADE",
        "ALTER TABLE d.t ADD COLUMN note VARCHAR DEFAULT 'mine'",
    ],
)
@pytest.mark.parametrize("warehouse", ["duckdb", "postgresql"], indirect=True)
def test_a_column_stays_a_number_if_loading_again_would_undo_a_change(dray, warehouse, load_files, change):
    load_files({"a.csv": "id,n,secret\n1,1.10,x\n2,2.20,y\n"})
    dray.query(change)
    before = dray.rows()
    run = load_files({"b.csv": "id,n\n3,x\n"}, code=1, schema_evolution="ANY")
    assert_says(run, "cannot become text", "a.csv again would undo a change")
    assert dray.rows() == before


@pytest.mark.parametrize(("setting", "value"), [("--null_marker=-", "-"), ("--date_format=DD/MM/YYYY", "01/02/2024")])
def test_a_column_stays_a_number_if_loading_again_would_undo_a_replay(dray, load_files, setting, value):
    load_files({"a.csv": "n,day\n1.10,2024-01-01\n"})
    load_files({"b.csv": f"n,day\n2.20,2024-01-01\n3.30,{value}\n"}, max_bad_records=1)
    refused = dray.run("rejects", "d.t", "--replay", setting, "--column_types=n:STRING", code=1)
    assert_says(refused, "a replay under other settings")
    dray.run("rejects", "d.t", "--replay", setting)
    before = dray.rows()
    assert_says(load_files({"c.csv": "n\nx\n"}, code=1, schema_evolution="ANY"), "b.csv again would undo a change")
    assert (len(before), dray.rows()) == (3, before)


def test_a_column_stays_a_number_if_an_object_no_longer_fits_the_table(dray, load_files):
    load_files({"a.csv": "id,n\n1,1.10\n"})
    load_files({"b.csv": "2,2.20\n"})
    load_files({"c.csv": "id,n,more\n3,3.30,x\n"})
    assert_says(load_files({"d.csv": "id,n\n4,x\n"}, code=1, schema_evolution="ANY"), "cannot become text", "b.csv")
    assert dray.schema()[1] == ("n", "FLOAT64")


@pytest.mark.parametrize("warehouse", ["duckdb", "postgresql"], indirect=True)
def test_values_of_every_type_count_as_unchanged_when_a_column_becomes_text(dray, warehouse, load_files):
    record = (
        '{"id": %d, "n": 1.10, "yes": true, "day": "2024-01-02", "at": "2024-01-02T03:04:05.5+02:00", "empty": "",'
        ' "local": "2024-01-02 03:04:05", "time": "03:04:05", "big": 123456789012345678901.50, "tiny": 1e-300,'
        ' "list": [1.50, 2], "record": {"b": "x", "a": [{"c": 1.0}]}, "any": [{"z": 1, "a": 2}, "x"], "none": null}\n'
    )
    merge = {"write_disposition": "MERGE", "merge_keys": "id"}
    load_files({"a.json": record % 1 + record % 2, "b.json": record % 2}, **merge)
    load_files({"c.json": '{"id": 3, "n": "x"}'}, schema_evolution="ANY", **merge)
    assert sorted(row[:2] for row in dray.rows()) == [("1", "1.10"), ("2", "1.10"), ("3", "x")]


@pytest.mark.parametrize("warehouse", ["duckdb", "postgresql"], indirect=True)
def test_replace_file_does_not_erase_the_only_copy_of_a_deleted_object(dray, warehouse, bucket):
    params = REPLACE | {"delete_source_files": True}
    bucket.put("a.csv", numbers(1, 2))
    dray.load(bucket.url(), **params)
    bucket.put("a.csv", numbers(3))
    bucket.put("b.csv", numbers(4))
    assert_says(dray.load(bucket.url(), code=1, **params), "would erase the only copy", "undo --force")
    assert (loaded_numbers(dray), bucket.keys()) == ([1, 2, 4], ["a.csv"])
    dray.run("undo", "--force", bucket.url("a.csv"), "d.t")
    dray.load(bucket.url(), **params)
    assert loaded_numbers(dray) == [3, 4]


@pytest.mark.parametrize("way_on", [{"allow_empty": True}, {}])
def test_an_empty_object_under_a_new_key_holds_removals(dray, load_files, tmp_path, way_on):
    load_files({"a.csv": numbers(1), "kept.csv": numbers(2)}, **MIRROR)
    (tmp_path / "a.csv").unlink()
    assert_says(load_files({"a2.csv": ""}, code=1, dry_run=True, **MIRROR), "a2.csv gives no rows")
    for _ in range(2):
        assert_says(load_files({}, code=1, **MIRROR), "a2.csv gives no rows", "--allow_empty")
    assert loaded_numbers(dray) == [1, 2]
    load_files({} if way_on else {"a3.csv": numbers(3)}, **MIRROR, **way_on)
    assert loaded_numbers(dray) == ([2] if way_on else [2, 3])


def test_an_object_whose_first_row_names_no_column_of_the_table_is_not_deleted(dray, bucket):
    bucket.put("a.csv", "code,v\n1,a\n")
    dray.load(bucket.url(), delete_source_files=True)
    bucket.put("b.csv", "A17,foo\n2,b\n3,c\n")
    assert_says(dray.load(bucket.url(), code=1, delete_source_files=True), "may be a header or data")
    assert (bucket.keys(), dray.count()) == (["b.csv"], 1)


def test_an_undo_needs_force_when_the_store_cannot_say_what_it_holds(dray, s3):
    dray.load("s3://acme/*")
    s3.hook = lambda request: refusal(403, "AccessDenied")
    assert_says(dray.run("undo", "d.t", "--run=last", code=1), "may have the only copy")
    assert dray.json("undo", "d.t", run="last", force=True)["rows"] == 1
