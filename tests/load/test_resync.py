"""What a re-sync does with many tables, column rules, types and rejects."""

from support.samples import assert_says, loaded_numbers, numbers


def test_every_dated_table_is_retyped(dray, s3):
    source, table = "s3://acme/{run_date}/*", "d.t_{run_date}"
    for day in "20240130", "20240131":
        s3.put("acme", f"{day}/a.csv", "n\n1.10\n")
        dray.load(source, table, run_time=f"2024-01-{day[-2:]}")
    assert dray.report(source, table, resync=True, column_types="n:STRING")["files"] == 2
    assert dray.rows("d.t_20240130") == dray.rows("d.t_20240131") == [("1.10",)]


def test_every_routed_table_is_loaded_again(dray, s3):
    routing = {"path_pattern": r"^(?<table>\w+)/(?<shop>\d+)/"}
    for name in "a", "b":
        s3.put("acme", f"{name}/7/x.csv", "n,ssn\n1,x\n")
    dray.load("s3://acme/*", "d.{table}", **routing)
    before = dray.schema("d.a")
    assert dray.report("s3://acme/*", "d.{table}", resync=True, exclude_columns="ssn", **routing)["files"] == 2
    assert dray.rows("d.a") == dray.rows("d.b") == [("1", None, "7")]
    assert dray.schema("d.a") == before


def test_a_type_that_is_no_longer_declared_is_inferred_again(dray, load_files):
    load_files(numbers(1), column_types="n:STRING")
    load_files({}, resync=True)
    assert dray.schema() == [("n", "INT64")]


def test_a_column_becomes_hashes(dray, load_files):
    load_files("n,email\n1,a@example.com\n")
    rules = {"hash_columns": "email", "hash_key": "a key of sufficient length, really"}
    assert_says(load_files({"b.csv": "n,email\n2,a@example.com\n"}, code=1, **rules), "not hashed", "--resync")
    load_files({}, resync=True, **rules)
    assert dray.query("SELECT count(DISTINCT email), count(*), max(length(email)) FROM d.t") == [("1", "2", "64")]


def test_rows_that_were_rejected_before_do_not_stop_it(dray, load_files):
    settings = {"column_types": "n:INT64", "max_bad_records": 1}
    for name in "ab":
        load_files({f"{name}.csv": f"n\n1\n{name}\n"}, **settings)
    load_files({}, resync=True, **settings)
    assert (loaded_numbers(dray), len(dray.json("rejects", "d.t"))) == ([1, 1], 2)
    load_files({}, resync=True, column_types="n:STRING")
    assert (dray.count(), dray.json("rejects", "d.t")) == (4, [])


def test_the_rejects_of_a_superseded_version_are_not_replayed(dray, load_files):
    load_files("n\n1\n2.5\n", column_types="n:INT64", max_bad_records=1)
    load_files("n\n2\n3\n", write_disposition="WRITE_APPEND")
    assert dray.json("rejects", "d.t") == []
    assert dray.json("rejects", "d.t", replay=True, column_types="n:NUMERIC")["replayed"] == 0


def test_what_was_dismissed_stays_out(dray, load_files, tmp_path):
    load_files({"a.csv": numbers(1), "b.csv": numbers(2)})
    load_files({"c.csv": numbers("x")}, code=1)
    dray.run("undo", str(tmp_path / "b.csv"), "d.t", "--skip")
    dray.run("skip", str(tmp_path / "c.csv"), "d.t")
    load_files({}, resync=True)
    assert loaded_numbers(dray) == [1]


def test_what_was_set_aside_loads_into_the_new_type(dray, load_files):
    load_files(numbers(1))
    load_files({"b.csv": numbers("x")}, code=1)
    load_files({}, resync=True, column_types="n:STRING")
    assert dray.rows() == [("1",), ("x",)]


def test_a_dismissed_version_stays_out_even_by_force(dray, load_files, tmp_path):
    load_files({"a.csv": numbers(1), "b.csv": numbers(2)})
    load_files({"b.csv": numbers(999)}, code=1)
    dray.run("skip", str(tmp_path / "b.csv"), "d.t")
    load_files({}, resync=True, force=True)
    assert loaded_numbers(dray) == [1]


def test_a_column_of_the_users_takes_its_default_again(dray, load_files):
    load_files(numbers(1))
    dray.query("ALTER TABLE d.t ADD COLUMN state VARCHAR DEFAULT 'new'")
    load_files({}, resync=True)
    assert dray.query("SELECT n, state FROM d.t") == [("1", "new")]
