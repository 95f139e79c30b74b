"""A dated path is also expanded for the periods before the run's, so that late files are found."""

import json

import pytest
from support.samples import assert_says

NOW = "2024-03-01T00:10:00Z"
DAILY = "{run_date}/*"


def put(bucket, *keys):
    for key in keys:
        bucket.put(key, f"id,name\n1,in {key}\n")


def listed(dray, source, lookback):
    objects = json.loads(dray.run("ls", "--format=json", source, f"--lookback={lookback}", f"--run_time={NOW}").stdout)
    return [entry["uri"].split("/", 3)[3] for entry in objects]


def partitions(dray):
    return dray.query("SELECT _src_key, _PARTITIONDATE FROM d.t_view ORDER BY _src_file")


@pytest.mark.parametrize("table", ["d.t", "d.t${run_date}"])
def test_late_files_land_in_the_partition_of_their_period(dray, bucket, table):
    put(bucket, "20240227/old.csv", "20240229/a.csv", "20240301/a.csv")
    params = {"lookback": "2d", "run_time": NOW}
    assert dray.report(bucket.url(DAILY), table, **params) == {"files": 2, "rows": 2}
    assert dray.query("SELECT count(DISTINCT run_id) FROM _dray.commits") == [("1",)]

    put(bucket, "20240228/late.csv")
    assert dray.report(bucket.url(DAILY), table, **params) == {"files": 1, "rows": 1, "already_loaded": 2}
    assert partitions(dray) == [
        ("20240229/a.csv", "2024-02-29"),
        ("20240301/a.csv", "2024-03-01"),
        ("20240228/late.csv", "2024-02-28"),
    ]
    assert dray.load(bucket.url(DAILY), table, **params).stderr.count("\n") == 1


def test_a_late_file_joins_the_table_that_its_own_run_filled(dray, bucket):
    source, table = bucket.url('{run_time-1h|"%Y%m%d"}/*'), "d.t_{run_date}"
    put(bucket, "20240229/a.csv")
    dray.load(source, table, run_time="2024-02-29T03:00:00Z")
    put(bucket, "20240229/late.csv")
    result = dray.load(source, table, run_time="2024-03-01T03:00:00Z", lookback="3h")
    assert_says(result, "Looking back, loaded 1 file", "d.t_20240229")
    assert dray.count("d.t_20240229") == 2


@pytest.mark.parametrize(
    ("path", "lookback", "found", "missed"),
    [
        ("{run_date}", "10m", ["20240301"], "20240229"),
        ("{run_date}", "10m1s", ["20240229", "20240301"], "20240228"),
        ('{run_time|"%d%H"}', "90m", ["2922", "2923", "0100"], "2921"),
        ('{run_time-20m|"%d%H"}', "51m", ["2922", "2923"], "0100"),
        ('{run_time|"%H%M"}', "2m", ["0008", "0009", "0010"], "0007"),
        ('{run_time|"%Y-%m"}', "30d", ["2024-01", "2024-02", "2024-03"], "2023-12"),
        ('{run_time|"%d"}-{run_time-5m|"%d"}', "1h", ["29-29", "01-29", "01-01"], "29-28"),
        ('{run_time|"%p"}', "3d", ["PM", "AM"], "XM"),
        ("fixed", "3d", ["fixed"], "other"),
    ],
)
def test_each_distinct_expansion_is_taken_once_oldest_first(dray, bucket, path, lookback, found, missed):
    put(bucket, *(f"{folder}/a.csv" for folder in [*found, missed]))
    assert listed(dray, bucket.url(f"{path}/*"), lookback) == [f"{folder}/a.csv" for folder in found]


def test_periods_that_share_a_listing_count_each_object_once(dray, bucket):
    put(bucket, "x/20240229.csv", "x/20240301.csv", "x/other.csv")
    report = dray.report(bucket.url("*/{run_date}.csv"), lookback="2d", run_time=NOW)
    assert report == {"files": 2, "rows": 2, "filtered_out": 1}


def test_bad_records_have_one_budget(dray, bucket):
    for day in ("20240229", "20240301"):
        bucket.put(f"{day}/a.csv", "id\n1\nx\n")
    params = {"lookback": "1d", "run_time": NOW, "schema": "id:INT64", "max_bad_records": 1}
    report = dray.report(bucket.url(DAILY), "d.t_{run_date}", code=1, **params)
    assert report == {"files": 1, "rows": 1, "bad_records": 1, "set_aside": 1}


def test_abort_holds_back_only_its_own_period(dray, bucket):
    put(bucket, "20240229/a.csv", "20240301/a.csv")
    bucket.put("20240229/bad.csv", "id,name\nx,y\n")
    params = {"lookback": "1d", "run_time": NOW, "schema": "id:INT64,name:STRING", "on_bad_file": "ABORT"}
    assert dray.report(bucket.url(DAILY), code=1, **params) == {"files": 1, "rows": 1, "set_aside": 1, "held_back": 1}
    assert partitions(dray) == [("20240301/a.csv", "2024-03-01")]


def test_truncate_replaces_each_period_by_itself(dray, bucket):
    put(bucket, "20240229/a.csv", "20240301/a.csv")
    params = {"lookback": "1d", "run_time": NOW, "write_disposition": "WRITE_TRUNCATE"}
    dray.load(bucket.url(DAILY), "d.t${run_date}", **params)
    bucket.delete("20240229/a.csv")
    put(bucket, "20240229/b.csv")
    dray.load(bucket.url(DAILY), "d.t${run_date}", **params)
    assert partitions(dray) == [("20240229/b.csv", "2024-02-29"), ("20240301/a.csv", "2024-03-01")]


@pytest.mark.parametrize("table", ["d.t", 'd.t${run_time|"%Y%m"}'])
@pytest.mark.parametrize("run_time", [NOW, "2024-03-15T12:00:00Z"])
def test_truncate_is_refused_at_any_time_if_periods_share_a_table(dray, bucket, table, run_time):
    params = {"lookback": "1h", "run_time": run_time, "write_disposition": "WRITE_TRUNCATE"}
    assert_says(dray.load(bucket.url(DAILY), table, code=2, **params), "would erase each other")
    dray.load(bucket.url("fixed/*"), table, **params)


def test_sources_of_every_period_are_deleted(dray, bucket):
    put(bucket, "20240228/a.csv", "20240229/a.csv", "20240301/a.csv")
    report = dray.report(bucket.url(DAILY), lookback="1d", run_time=NOW, delete_source_files=True)
    assert report["deleted_sources"] == 2
    assert bucket.keys() == ["20240228/a.csv"]


@pytest.mark.parametrize(
    ("path", "lookback", "words"),
    [
        *(
            (DAILY, wrong, "at most 366 days")
            for wrong in ("3", "-1h", "1h1d", "1d0", "367d", "99999999d", "9" * 30 + "d")
        ),
        ('{run_time|"%F/%H"}/*', "42d", "changes every hour, so lookback is at most 1000h"),
    ],
)
def test_a_wrong_lookback_is_refused(dray, bucket, path, lookback, words):
    assert_says(dray.load(bucket.url(path), code=2, lookback=lookback), words)
