"""dray preview"""

import json
import os
import shlex

import pyarrow as pa
import pytest
from support.samples import assert_says, large_csv
from support.writers import parquet_bytes


def preview(dray, *arguments):
    return json.loads(dray.run("preview", "--format=json", *arguments).stdout)


def test_it_takes_one_page_and_one_small_read_and_writes_nothing(dray, s3):
    s3.page_size = 5
    s3.put("many", "00.csv", "")
    s3.put("many", "01.csv", large_csv())
    for number in range(2, 50):
        s3.put("many", f"{number:02}.csv", "id\n1\n")
    seen = preview(dray, "s3://many/*", "-n", "2")
    assert (seen["match_count"], seen["is_listing_whole"], seen["uri"]) == (5, False, "s3://many/01.csv")
    assert [row["id"] for row in seen["rows"]] == ["0", "1"]
    assert [(request.kind, request.headers.get("Range")) for request in s3.requests] == [
        ("list", None),
        ("get", "bytes=0-262143"),
    ]
    assert not dray.home.exists()


def test_it_reads_little_of_a_large_parquet_file(dray, s3):
    s3.put(
        "big",
        "a.parquet",
        parquet_bytes(pa.table({"noise": [os.urandom(500) for _ in range(40_000)]}), row_group_size=2000),
    )
    assert len(preview(dray, "s3://big/*")["rows"]) == 10
    ranges = [request.headers["Range"].removeprefix("bytes=").split("-") for request in s3.seen("get")]
    assert sum(int(last) - int(first) for first, last in ranges) < 3_000_000


@pytest.mark.parametrize(
    "content",
    [
        "Day;Unit price\n31.01.2024;1,5\n01.02.2024;2\n",
        '{"a": {"b": 1}, "c": null}',
        parquet_bytes(pa.table({"it's": [[[{"a b": 1}]]]})),
    ],
    ids=["csv", "json", "parquet"],
)
def test_its_schema_and_rows_are_those_of_a_load(dray, load_files, tmp_path, content):
    load_files({"a": content})
    text = dray.run("preview", tmp_path / "a").stdout
    assert "1 file matches:" in text
    [flag] = shlex.split(next(line for line in text.splitlines() if line.startswith("--schema=")))
    dray.run("load", tmp_path / "a", "d.declared", flag)
    assert (dray.schema("d.declared"), dray.rows("d.declared")) == (dray.schema(), dray.rows())
    assert [tuple(row.values()) for row in preview(dray, tmp_path / "a")["rows"]] == dray.rows()


def test_it_explains_a_failed_connection_a_near_miss_and_a_bad_file(dray, bucket):
    assert_says(dray.run("preview", "s3://absent/*", code=1), "bucket does not exist")
    bucket.put("in/a.csv", "n\n1\n1,2\n")
    assert_says(dray.run("preview", bucket.url("in/")), "Is a * missing")
    bucket.put("broken.csv.gz", b"\x1f\x8b")
    result = dray.run("preview", bucket.url())
    assert_says(result, "warning: " + bucket.url("broken.csv.gz"), "warning: " + bucket.url("in/a.csv line 3"))
    assert "--schema='n:INT64'" in result.stdout
    assert "1 file matches" in dray.run("preview", bucket.url("broken*"), code=1).stdout
