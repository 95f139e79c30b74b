"""dray audit, and dry runs."""

from support.samples import assert_says, loaded_numbers, numbers


def test_every_object_has_a_reason(dray, bucket):
    contents = {"loaded.csv": numbers(1), "changed.csv": numbers(2), "gone.csv": numbers(3), "empty.csv": ""}
    for key, content in (
        contents | {"bad.csv": "n\n1,2\n", "x.txt": "", "_temporary/a.csv": "", "skip.csv": ""}
    ).items():
        bucket.put(key, content)
    source, regex = bucket.url("*.csv"), "^(?!skip)"
    dray.load(source, code=1, file_regex=regex)
    bucket.put("changed.csv", numbers(4))
    bucket.put("new.csv", numbers(5))
    bucket.delete("gone.csv")
    report = dray.json("audit", source, "d.t", file_regex=regex)
    listed = {entry["uri"].rpartition("/")[2]: f"{entry['state']}: {entry['reason']}" for entry in report["objects"]}
    assert "line 2" in listed.pop("bad.csv")
    assert listed == {
        "changed.csv": "changed: It was rewritten after it was loaded.",
        "new.csv": "new: No run has loaded it.",
        "gone.csv": "gone: It was loaded, and has left the store.",
        "empty.csv": "empty: It gave no rows.",
        "a.csv": "filtered_out: It marks a folder or a job.",
        "skip.csv": "filtered_out: file_regex leaves it out.",
        "x.txt": "filtered_out: The source's pattern leaves it out.",
    }
    assert (report["counts"]["loaded"], report["is_sound"]) == (1, True)
    printed = dray.run("audit", source, "d.t", "--max_rows=1").stdout
    assert "1 set_aside, 1 changed, 2 new, 1 gone, 1 empty, 2 filtered_out, 1 loaded.\n2 of them are not" in printed


def test_a_repair_reads_as_the_load_did_and_leaves_what_it_cannot_mend(dray, load_files, tmp_path):
    source = f"{tmp_path}/*"
    load_files(
        {"a.csv": "n,s\n1,-\nx,y\n", "b.csv": "n,s\n2,b\n"},
        schema="n:INT64,s:STRING",
        null_marker="-",
        max_bad_records=1,
    )
    (tmp_path / "b.csv").unlink()
    dray.run("query", "INSERT INTO d.t FROM d.t; INSERT INTO d.t (n) VALUES (9); ALTER TABLE d.t ALTER n TYPE DOUBLE")
    report = dray.json("audit", source, "d.t", code=1, repair=True)
    assert (report["repaired"], report["stray_rows"]) == (1, 1)
    assert [(found["found_rows"], found["is_repairable"]) for found in report["discrepancies"]] == [(2, False)]
    assert sorted(dray.rows()) == [("1", None), ("2", "b"), ("2", "b"), ("9", None)]
    assert dray.schema()[0] == ("n", "FLOAT64")
    assert len(dray.json("rejects", "d.t")) == 1


def test_a_table_that_was_emptied_is_repaired(dray, load_files, tmp_path):
    load_files({"a.csv": numbers(1), "b.csv": numbers(2)}, write_disposition="WRITE_TRUNCATE")
    dray.run("query", "DELETE FROM d.t")
    assert "Repaired 2 objects." in dray.run("audit", f"{tmp_path}/*", "d.t", "--repair").stdout
    assert loaded_numbers(dray) == [1, 2]
    dray.run("query", "DROP TABLE d.t")
    assert_says(dray.run("audit", f"{tmp_path}/*", "d.t", code=1), "was dropped")
    assert_says(dray.run("audit", f"{tmp_path}/*", "d.typo", code=1), "no table")


def test_a_dated_path_is_audited_for_all_of_its_days(dray, bucket):
    source, table = bucket.url('logs/{run_time|"%Y/%b/%d"}/*'), "d.t_{run_date}"
    for day in 1, 2:
        bucket.put(f"logs/2024/Jan/0{day}/a.csv", numbers(day))
        dray.load(source, table, run_time=f"2024-01-0{day}")
    bucket.put("logs/2024/Jan/01/late.csv", numbers(3))
    bucket.put("logs/copy/Jan/01/a.csv", numbers(4))
    dray.run("query", "DELETE FROM d.t_20240101")
    report = dray.json("audit", source, table, repair=True)
    assert {state: count for state, count in report["counts"].items() if count} == {
        "loaded": 2,
        "new": 1,
        "filtered_out": 1,
    }
    assert loaded_numbers(dray, "d.t_20240101") == [1]
    assert dray.json("audit", source, table, run_time="2024-01-02")["objects"] == []


def test_a_dry_run_writes_nothing_and_foretells_the_load(dray, s3):
    s3.put("acme", "b.csv", "id,name,more\n1.5,two,x\n1,2,3,4\n")
    s3.put("acme", "c.csv.gz", b"\x1f\x8b\x08cut")
    source, flags = "s3://acme/*", {"max_bad_records": 1, "group_bytes": 1, "delete_source_files": True}
    planned = dray.json("load", source, "d.t", code=1, dry_run=True, **flags)
    assert planned["requests"] == len(s3.requests)
    assert not dray.home.exists()
    assert [(reject["line"], reject["raw"]) for reject in planned["rejects"]] == [(3, "1,2,3,4")]
    assert "c.csv.gz" in planned["failures"][0]["message"]
    done = dray.json("load", source, "d.t", code=1, **flags)
    counts = "files", "rows", "bytes", "bad_records", "set_aside"
    assert [planned[name] for name in counts] == [done[name] for name in counts]
    assert [(change["column"], change["to"]) for change in planned["schema_changes"]] == dray.schema()


def test_a_dry_run_shows_a_change_of_the_table(dray, load_files):
    load_files(numbers(1))
    result = load_files({"b.csv": "n,s\n1.5,x\n1,2,3\n"}, dry_run=True, max_bad_records=1)
    assert_says(result, "1 bad record would be dropped")
    assert all(
        words in result.stdout for words in ("would change the table", "FLOAT64", "would load 1 row from 1 file")
    )
    assert dray.schema() == [("n", "INT64")]
    assert load_files({}, dry_run=True, on_bad_file="ABORT", code=1).stdout.startswith("A run would load 0 rows")
    assert (
        "would replace all that the table holds" in load_files({}, dry_run=True, replace=True, max_bad_records=1).stdout
    )


def test_a_dry_run_carries_a_new_table_from_period_to_period(dray, load_files, tmp_path):
    load_files({"20240101/a.csv": numbers(5), "20240102/a.csv": numbers("x")}, dry_run=True)
    flags = {"run_time": "2024-01-02", "lookback": "1d", "dry_run": True}
    planned = dray.json("load", f"{tmp_path}/{{run_date}}/*", "d.t", code=1, **flags)
    assert (planned["rows"], planned["set_aside"], len(planned["schema_changes"])) == (1, 1, 1)
