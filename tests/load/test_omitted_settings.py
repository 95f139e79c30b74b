"""A load that lacks a setting on which its table depends stops, and changes nothing."""

import json

import pytest
from support.samples import assert_says

KEY = {"hash_key": "a key of sufficient length, really"}
MERGE = {"write_disposition": "MERGE", "merge_keys": "id"}
PATTERN = {"path_pattern": r"(?<day>\d+)_\w\.csv"}
ROWS = "id,op,at,email\n1,I,{},ann@example.com\n"

# The setting that is left out, and those that stay.
SETTINGS = {
    "exclude_columns": ("email", {}),
    "merge_order_by": ("at", MERGE),
    "merge_delete_when": ("op=D", MERGE),
    "replace_by": ("day", PATTERN),
    "path_pattern": (PATTERN["path_pattern"], {}),
}
FOR_RESYNC = {
    "hash_columns": ("email", KEY),
    "rename_columns": ("email:contact", {}),
    "extract_columns": ("contact:email", {}),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_a_load_stops_until_the_setting_is_given_or_emptied(dray, load_files, name):
    value, others = SETTINGS[name]
    load_files({"1_a.csv": ROWS.format(2)}, **others, **{name: value})
    before = dray.rows()
    assert_says(load_files({"1_b.csv": ROWS.format(1)}, code=2, **others), f"--{name}='{value}'")
    assert dray.rows() == before
    assert "Loaded 1 row" in load_files({}, **others, **{name: ""}).stdout
    assert "Loaded 1 row" in load_files({"1_c.csv": ROWS.format(3)}, **others).stdout


@pytest.mark.parametrize("name", SETTINGS | FOR_RESYNC)
def test_so_does_a_resync(dray, load_files, name):
    value, others = (SETTINGS | FOR_RESYNC)[name]
    load_files({"1_a.csv": ROWS.format(2)}, **others, **{name: value})
    before = dray.rows()
    assert_says(load_files({}, code=2, resync=True, **others), f"--{name}=")
    assert "No new files" not in load_files({}, resync=True, **others, **{name: value}).stderr
    assert dray.rows() == before


def test_a_resync_does_not_append_to_a_merged_table(dray, load_files):
    load_files("id,at\n1,1\n1,2\n", **MERGE)
    assert_says(load_files({}, code=2, resync=True), "was a MERGE")
    assert dray.rows() == [("1", "2")]


def test_a_replacement_does_not_put_hashed_values_in_clear(dray, load_files):
    load_files(ROWS.format(1), hash_columns="email", **KEY)
    assert_says(load_files({}, code=2, write_disposition="WRITE_TRUNCATE"), "--hash_columns='email'")
    assert "@" not in dray.rows()[0][3]


@pytest.mark.parametrize(
    ("own", "phrase"),
    [({"merge_keys": "id,line"}, "was merged by id,line"), ({"exclude_columns": "card"}, "--exclude_columns='card'")],
)
def test_a_routed_transfer_stops_when_a_table_has_left_table_params(dray, s3, serve, own, phrase):
    s3.put("acme", "lines/a.csv", "id,line,card\n1,1,x\n1,2,y\n")
    params = {**MERGE, "path_pattern": r"^(?<table>\w+)/", "table_params": json.dumps({"lines": own})}
    transfer = serve().transfer("s3://acme/*", "{table}", params)
    transfer.run()
    before = dray.rows("d.lines")
    s3.put("acme", "lines/b.csv", "id,line,card\n1,1,z\n")
    transfer.patch("params.table_params", params={})
    assert phrase in transfer.run("FAILED")["errorStatus"]["message"]
    assert dray.rows("d.lines") == before
    transfer.patch("params.table_params", params={"table_params": '{"lines": {}}'})
    assert transfer.run()["counters"]["files"] == 1


@pytest.mark.parametrize("rule", [{"exclude_columns": "email"}, {"hash_columns": "email", **KEY}])
def test_a_new_dated_table_needs_the_rules_of_the_one_before(dray, s3, rule):
    source, table = "s3://acme/{run_date}/*", "d.t_{run_date}"
    for day in 1, 2, 3:
        s3.put("acme", f"2024010{day}/a.csv", ROWS.format(day))
    dray.load(source, table, run_time="2024-01-01")
    dray.load(source, table, run_time="2024-01-02", **rule)
    assert_says(dray.load(source, table, run_time="2024-01-03", code=2), "d.t_20240102", "_columns='email'")
    dray.load(source, table, run_time="2024-01-03", **rule)
    assert "@" not in str(dray.rows("d.t_20240103"))
