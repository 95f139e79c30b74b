"""Which objects a load takes, and what it says when there are none or too many."""

import json

import pytest
from support.samples import ONE_ROW, assert_says

KEYS = [
    "a.csv",
    "in/b.csv",
    "in/b.csv.gz",
    "in/deep/c.csv",
    "in/_SUCCESS",
    "in/_temporary/0/d.csv",
    "in/.b.csv.crc",
    "in/",
]


@pytest.fixture
def stocked(s3):
    for key in KEYS:
        s3.put("acme", key, ONE_ROW)
    return s3


@pytest.mark.parametrize(
    ("arguments", "keys"),
    [
        (["s3://acme"], KEYS[:4]),
        (["s3://acme/in/*.csv"], ["in/b.csv", "in/deep/c.csv"]),
        (["s3://acme/*/*.csv"], ["in/b.csv"]),
        (["s3://acme/in/b.csv"], ["in/b.csv"]),
        (["s3://acme/in/_temporary/*"], ["in/_temporary/0/d.csv"]),
        (["--bucket=acme", "--file_prefix=in/b"], ["in/b.csv", "in/b.csv.gz"]),
        (["--bucket=acme", r"--file_regex=^[ac]\.csv$"], ["a.csv", "in/deep/c.csv"]),
        (["s3://acme/*", "--file_regex=^in/deep/"], ["in/deep/c.csv"]),
    ],
)
def test_selection(dray, stocked, arguments, keys):
    listed = json.loads(dray.run("ls", "--format=json", *arguments).stdout)
    assert [entry["uri"] for entry in listed] == [f"s3://acme/{key}" for key in keys]


def test_what_is_left_out_is_counted_and_never_downloaded(dray, stocked):
    assert dray.report("s3://acme/in/*", file_regex="deep") == {"files": 1, "rows": 1, "filtered_out": 2, "markers": 4}
    assert {request.key for request in stocked.seen("get")} == {"in/deep/c.csv"}


def test_start_date_includes_its_own_moment(dray, s3):
    s3.put("old", "before.csv", ONE_ROW, modified=1_706_659_199)
    s3.put("old", "from.csv", ONE_ROW, modified=1_706_659_200)
    assert dray.report("s3://old/*", start_date="2024-01-31") == {"files": 1, "rows": 1, "filtered_out": 1}


def test_runtime_parameters(dray, bucket):
    bucket.put("2024/02/29/{a}.csv", ONE_ROW)
    dray.load(
        bucket.url('{run_time-24h|"%Y/%m/%d"}/\\{*'), 'd.t_{run_time+2.5h|"%H%M"}', run_time="2024-03-01T00:10:00Z"
    )
    assert dray.count("d.t_0240") == 1


@pytest.mark.parametrize(
    ("source", "params", "hint"),
    [
        ("s3://acme/in/", {}, "Is a * missing at the end? 's3://acme/in/*'"),
        ("s3://acme/in/b", {}, "Is a * missing at the end? 's3://acme/in/b*'"),
        ("s3://acme/in/*.cs", {}, "Is a * missing at the end?"),
        ("s3://acme/*/c*", {}, "none crosses a /"),
        ("s3://acme/out/*", {}, "Nothing begins with s3://acme/out/"),
        ("s3://acme/*", {"file_regex": "zzz"}, "file_regex leaves out 4 objects"),
        ("s3://acme/*", {"start_date": "2999-01-01"}, "start_date leaves out 4 objects"),
    ],
)
def test_when_nothing_matches_it_says_what_came_near(dray, stocked, source, params, hint):
    assert_says(dray.load(source, **params), f"No new files found matching URI {source}", hint)


def test_more_bytes_than_a_run_may_load_are_refused_before_any_download(dray, s3):
    for number in range(4):
        s3.put("acme", f"huge{number}.csv", ONE_ROW, listed_size=4 << 40)
    assert_says(dray.load("s3://acme/*", code=1), "15 TiB", "Split the transfer")
    assert s3.seen("get") == []


def test_a_local_path_has_one_spelling(dray, load_files, tmp_path, monkeypatch):
    load_files({"in/a.csv": ONE_ROW})
    monkeypatch.chdir(tmp_path / "in")
    for source in "a.csv", "./a.csv", "../in/*", f"file://{tmp_path}/in/a.csv":
        assert dray.report(source) == {"already_loaded": 1}
