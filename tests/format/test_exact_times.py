"""Nanoseconds, the units of durations, and Spark's legacy calendar."""

import json
from datetime import date

import pyarrow as pa
import pytest
from support.samples import assert_says
from support.writers import avro_bytes, orc_bytes, parquet_bytes

NANOS = [1_123_456_789, None, 2_000_000_000, -1]
TEXTS = ["1970-01-01T00:00:01.123456789Z", None, "1970-01-01T00:00:02Z", "1969-12-31T23:59:59.999999999Z"]
KEPT = [
    ("1970-01-01 00:00:01.123456+00", "0", "789"),
    (None, "1", None),
    ("1970-01-01 00:00:02+00", "2", "0"),
    ("1969-12-31 23:59:59.999999+00", "3", "999"),
]


def times(form):
    table = pa.table({"at": pa.array(NANOS, pa.timestamp("ns", "UTC")), "n": range(4)})
    if form == "csv":
        return "at,n\n" + "".join(f"{text or ''},{n}\n" for n, text in enumerate(TEXTS))
    if form == "json":
        return "\n".join(json.dumps({"at": text, "n": n}) for n, text in enumerate(TEXTS))
    if form == "avro":
        fields = {"at": ["null", {"type": "long", "logicalType": "timestamp-nanos"}], "n": "long"}
        return avro_bytes(fields, [{"at": at, "n": n} for n, at in enumerate(NANOS)])
    if form == "orc":
        return orc_bytes(table)
    return parquet_bytes(table, use_deprecated_int96_timestamps=form == "int96")


@pytest.mark.parametrize("form", ["csv", "json", "avro", "parquet", "int96", "orc"])
def test_an_inferred_time_keeps_its_nanoseconds_and_a_declared_one_cuts_them(dray, load_files, form):
    assert "cut" not in load_files({"a": times(form)}).stderr.replace(form, "")
    assert (dray.schema()[2], dray.rows()) == (("at_nanos", "INT64"), KEPT)
    assert_says(load_files({}, table="d.cut", column_types="at:TIMESTAMP"), "2 times were cut")
    assert dray.rows("d.cut") == [row[:2] for row in KEPT]


@pytest.mark.parametrize("form", ["avro", "parquet", "orc"])
def test_nested_nanoseconds_are_cut_only_when_that_is_allowed(dray, load_files, form):
    def events(*nanos):
        if form == "avro":
            kind = {"type": "array", "items": {"type": "long", "logicalType": "timestamp-nanos"}}
            return avro_bytes({"ats": kind}, [{"ats": [each]} for each in nanos])
        table = pa.table({"ats": pa.array([[each] for each in nanos], pa.list_(pa.timestamp("ns", "UTC")))})
        return (orc_bytes if form == "orc" else parquet_bytes)(table)

    assert_says(load_files({"a": events(1000), "b": events(2000, 2001)}, code=1), "b row 2", "--allow_cut_times")
    assert dray.count() == 1
    assert_says(load_files({}, allow_cut_times=True), "1 time was cut")
    assert dray.count() == 3


def test_a_dropped_rows_time_is_not_counted_as_cut(load_files):
    rows = "t,n\n10:00:00.0000001,a\n10:00:00.0000001,1\n"
    result = load_files(rows, column_types="t:TIME,n:INT64", max_bad_records=1)
    assert_says(result, "1 time was cut", "line 3, column t")


def test_digits_past_the_nanosecond_need_a_declared_type(dray, load_files):
    text = "2024-01-31 10:00:00.123456789012"
    assert_says(load_files(f"at\n{text}\n", code=1), "line 2, column at", "past the nanosecond", "--column_types")
    load_files({}, column_types="at:STRING")
    assert dray.rows() == [(text,)]


def test_nanoseconds_outlast_conversions_and_replays(dray, load_files):
    table = pa.table({"at": pa.array([1, 2_000_000_002], pa.timestamp("ns")), "n": ["1", "x"]})
    load_files({"a.parquet": parquet_bytes(table)}, column_types="n:INT64", max_bad_records=1)
    dray.run("rejects", "d.t", "--replay", "--column_types=n:STRING")
    assert dray.rows() == [("1970-01-01 00:00:00", "1", "1"), ("1970-01-01 00:00:02", "x", "2")]
    load_files({}, table="d.text", column_types="at:STRING")
    assert [row[0] for row in dray.rows("d.text")] == ["1970-01-01 00:00:00.000000001", "1970-01-01 00:00:02.000000002"]


def test_the_column_of_nanoseconds_is_nobody_elses(dray, load_files):
    load_files({"a.csv": "t,t_nanos\n10:00:00,5\n"})
    load_files({"b.csv": "t,t_nanos\n10:00:00.0000001,6\n"})
    load_files({"c.csv": "t,t_nanos_2\n10:00:01,7\n"})
    assert [name for name, _ in dray.schema()] == ["t", "t_nanos", "t_nanos_2", "t_nanos_2_2"]
    assert dray.rows() == [("10:00:00", "5", None, None), ("10:00:00", "6", "100", None), ("10:00:01", None, "0", "7")]


def test_objects_without_a_header_do_not_fill_the_column_of_nanoseconds(dray, load_files):
    load_files({"a.csv": "1,10:00:00.000000001\n"})
    load_files({"b.csv": "2,10:00:00.000000002\n"})
    assert dray.rows() == [("1", "10:00:00", "1"), ("2", "10:00:00", "2")]


def test_every_row_of_a_long_object_has_its_nanoseconds(dray, load_files):
    load_files("n,t\n" + "".join(f"{n},10:00:00.000000{n % 1000 * (n > 5000):03}\n" for n in range(100_000)))
    wrong = "SELECT count(*) AS n FROM d.t WHERE t_nanos IS DISTINCT FROM if(n > 5000, n % 1000, 0)"
    assert dray.json("query", wrong) == [{"n": "0"}]


def durations(unit, value):
    kind = pa.duration(unit)
    return parquet_bytes(pa.table({"d": pa.array([value], kind), "all": pa.array([[value]], pa.list_(kind))}))


def test_a_column_of_durations_has_one_unit(dray, load_files):
    loaded = load_files({"a.parquet": durations("s", 2), "b.parquet": durations("ms", 1500)})
    assert_says(loaded, "Column d holds durations in milliseconds")
    load_files({"c.parquet": durations("ns", 3_000_000_000), "d.parquet": durations("s", -1)})
    assert dray.rows() == [("2000", "[2000]"), ("1500", "[1500]"), ("3000", "[3000]"), ("-1000", "[-1000]")]
    load_files({"e.parquet": parquet_bytes(pa.table({"d": pa.array([250], pa.duration("us"))}))})
    load_files({"f.parquet": durations("s", 4)})
    assert [row[0] for row in dray.rows()] == ["2000", "1500", "3000", "-1000", "0.25", "4000"]


def days(text):
    return (date.fromisoformat(text) - date(1970, 1, 1)).days


# What the Julian calendar calls 0001-01-01, 1000-01-01, 1500-02-29 and 1582-10-04, and the day after.
JULIAN = [days("0001-01-01") - 2, days("1000-01-06"), days("1500-03-10"), days("1582-10-14"), days("1582-10-15")]
MEANT = ["0001-01-01", "1000-01-01", "1500-03-01", "1582-10-04", "1582-10-15"]
VERSION, LEGACY = "org.apache.spark.version", "org.apache.spark.legacyDateTime"
DAY = 86_400_000_000


@pytest.mark.parametrize("metadata", [{VERSION: "2.4.8"}, {VERSION: "3.5.1", LEGACY: ""}])
def test_sparks_legacy_calendar_is_honoured(dray, load_files, metadata):
    columns = {
        "day": pa.array(JULIAN, pa.date32()),
        "at": pa.array([day * DAY + 1 for day in JULIAN], pa.timestamp("us", "UTC")),
        "days": pa.array([[day] for day in JULIAN], pa.list_(pa.date32())),
    }
    day, at = {"type": "int", "logicalType": "date"}, {"type": "long", "logicalType": "timestamp-micros"}
    fields = {"day": day, "at": at, "days": {"type": "array", "items": day}}
    avro = avro_bytes(fields, [{"day": n, "at": n * DAY + 1, "days": [n]} for n in JULIAN], metadata=dict(metadata))
    load_files({"a.parquet": parquet_bytes(pa.table(columns, metadata=metadata)), "b.avro": avro})
    assert dray.rows() == [(day, f"{day} 00:00:00.000001+00", f'["{day}"]') for day in MEANT] * 2


@pytest.mark.parametrize(
    ("metadata", "meant"),
    [
        ({}, "1000-01-06 08:00:00"),
        ({VERSION: "3.0.1"}, "1000-01-01 08:00:00"),
        ({VERSION: "3.1.0"}, "1000-01-06 08:00:00"),
        (
            {VERSION: "3.5.1", "org.apache.spark.legacyINT96": "", "org.apache.spark.timeZone": "America/Los_Angeles"},
            "1000-01-01 07:52:58",
        ),
    ],
)
def test_int96_has_a_legacy_mode_of_its_own(dray, load_files, metadata, meant):
    table = pa.table({"at": pa.array([JULIAN[1] * DAY + DAY // 3], pa.timestamp("us", "UTC"))}, metadata=metadata)
    load_files({"a.parquet": parquet_bytes(table, use_deprecated_int96_timestamps=True)})
    assert dray.rows() == [(f"{meant}+00",)]


@pytest.mark.parametrize(("calendar", "meant"), [(1, "1000-01-01"), (2, "1000-01-06")])
def test_an_orc_footer_names_its_calendar(dray, load_files, calendar, meant):
    content = orc_bytes(pa.table({"day": pa.array([JULIAN[1]], pa.date32())}), compression="uncompressed")
    body, postscript = content[: -1 - content[-1]], content[-1 - content[-1] :]
    # The postscript begins with the footer's length, and the calendar is the footer's field 11.
    assert postscript[1] < 126
    load_files({"a.orc": body + bytes([11 * 8, calendar, postscript[0], postscript[1] + 2]) + postscript[2:]})
    assert dray.rows() == [(meant,)]


def test_nanoseconds_order_changes_and_never_merge_two_keys(dray, load_files):
    content = "id,at,v\n1,2024-01-31T10:00:00.000000002Z,new\n1,2024-01-31T10:00:00.000000001Z,old\n"
    load_files(content, write_disposition="MERGE", merge_keys="id", merge_order_by="at")
    assert dray.query("SELECT v FROM d.t") == [("new",)]
    assert_says(load_files({}, table="d.u", code=2, write_disposition="MERGE", merge_keys="at"), "add at_nanos")
    load_files({}, table="d.u", write_disposition="MERGE", merge_keys="at,at_nanos")
    assert dray.count("d.u") == 2
    load_files({}, table="d.v", write_disposition="MERGE", merge_keys="at", column_types="at:TIMESTAMP")
    assert dray.count("d.v") == 1
