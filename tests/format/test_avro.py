"""Avro files as fastavro writes them."""

import datetime as dt
import io
import json
import uuid
from decimal import Decimal

import fastavro
import pytest
from support.samples import assert_says, loaded_numbers

CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
MOMENT = dt.datetime(1969, 7, 20, 20, 17, 40, 123000, dt.UTC)
UUID = uuid.UUID("fe7bc30b-4ce8-4c5e-b67c-2234a2d38e66")


def record(type_name="Row", /, **fields):
    return {"type": "record", "name": type_name, "fields": [{"name": k, "type": v} for k, v in fields.items()]}


def array(items):
    return {"type": "array", "items": items}


def logical(base, name, **attributes):
    return {"type": base, "logicalType": name, **attributes}


def fixed(name, size, logical_type, **attributes):
    return logical("fixed", logical_type, **attributes) | {"name": name, "size": size}


def avro(schema, rows, **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, rows, **options)
    return out.getvalue()


def numbers(values, **options):
    return avro(record(n="long"), ({"n": n} for n in values), **options)


# Avro's type and a value of it, then dray's.
SCALARS = [
    ("boolean", True, "BOOL", "true"),
    ("int", -(2**31), "INT64", "-2147483648"),
    ("long", 2**63 - 1, "INT64", "9223372036854775807"),
    ("float", 0.1, "FLOAT64", "0.10000000149011612"),
    ("double", 0.1, "FLOAT64", "0.1"),
    ("string", "é😀" * 20, "STRING", "é😀" * 20),
    ("string", "007", "STRING", "007"),
    ("bytes", b"\0\xff", "BYTES", "AP8="),
    ({"type": "enum", "name": "Suit", "symbols": ["CLUBS", "HEARTS"]}, "HEARTS", "STRING", "HEARTS"),
    (logical("int", "date"), MOMENT.date(), "DATE", "1969-07-20"),
    (logical("int", "time-millis"), MOMENT.time(), "TIME", "20:17:40.123000"),
    (logical("long", "time-micros"), dt.time(0, 0, 0, 1), "TIME", "00:00:00.000001"),
    (logical("long", "timestamp-millis"), -1, "TIMESTAMP", "1969-12-31 23:59:59.999000+00"),
    (logical("long", "timestamp-micros"), MOMENT, "TIMESTAMP", "1969-07-20 20:17:40.123000+00"),
    (logical("long", "timestamp-nanos"), 1000, "TIMESTAMP", "1970-01-01 00:00:00.000001+00"),
    (logical("long", "local-timestamp-millis"), 1, "DATETIME", "1970-01-01 00:00:00.001000"),
    (logical("long", "local-timestamp-micros"), 1, "DATETIME", "1970-01-01 00:00:00.000001"),
    (logical("long", "local-timestamp-nanos"), 10**9, "DATETIME", "1970-01-01 00:00:01"),
    (logical("bytes", "decimal", precision=9, scale=2), Decimal("-1234567.89"), "NUMERIC", "-1234567.89"),
    (fixed("Price", 16, "decimal", precision=38, scale=9), Decimal("-0.000000001"), "NUMERIC", "-0.000000001"),
    (logical("string", "uuid"), UUID, "STRING", str(UUID)),
    (fixed("Id", 16, "uuid"), UUID.bytes, "STRING", str(UUID)),
    (fixed("Span", 12, "duration"), bytes(12), "BYTES", "A" * 16),
    (logical("long", "furlongs"), 3, "INT64", "3"),
    (logical("string", "date"), "2024-01-31", "STRING", "2024-01-31"),
]


@pytest.mark.parametrize("nullable", [False, True])
def test_every_scalar_type(dray, load_files, nullable):
    types, values, dray_types, texts = zip(*SCALARS, strict=True)
    names = [f"c{i}" for i in range(len(SCALARS))]
    if nullable:
        types = [["null", kind] if i % 2 else [kind, "null"] for i, kind in enumerate(types)]
    rows = [dict(zip(names, values, strict=True)), *[dict.fromkeys(names)] * nullable]
    load_files({"a.avro": avro(record(**dict(zip(names, types, strict=True))), rows)})
    assert [kind.partition("(")[0] for _, kind in dray.schema()] == list(dray_types)
    assert dray.rows() == [texts, *[(None,) * len(names)] * nullable]


def test_decimals_of_any_precision_keep_every_digit(dray, load_files):
    values = [
        sign * (base**power + step)
        for sign in (1, -1)
        for base, power in [(2, 127), (2, 256), (10, 99)]
        for step in (-1, 0, 1)
    ]
    rows = [{"n": value.to_bytes(48, signed=True)} for value in values]
    content = avro(record(n=logical("bytes", "decimal", precision=100, scale=5)), rows)
    load_files({"a.avro": content}, decimal_target_types="STRING")
    assert [Decimal(text) for (text,) in dray.rows()] == [Decimal(f"{value}e-5") for value in values]


def test_every_codec(dray, load_files):
    starts = range(0, 3000 * len(CODECS), 3000)
    load_files(
        {
            f"{codec}.avro": numbers(range(start, start + 3000), codec=codec, sync_interval=2000)
            for codec, start in zip(CODECS, starts, strict=True)
        }
    )
    assert loaded_numbers(dray) == list(range(starts.stop))


def test_rows_keep_their_numbers_across_blocks_and_parts(dray, load_files):
    rows = ({"n": n, "text": str(n) * 20} for n in range(1, 50_001))
    load_files({"a.avro": avro(record(n="long", text="string"), rows)})
    summary = "count(*), count(DISTINCT n), bool_and(n = _src_row AND text = repeat(n::VARCHAR, 20))"
    assert dray.query(f"SELECT {summary} FROM d.t") == [("50000", "50000", "true")]


def test_sql_reaches_into_nested_values(dray, load_files):
    schema = record(
        "shop.Order",
        home=record("Address", city="string", zip=["null", "int"]),
        others=["null", array("shop.Address")],
        prices={"type": "map", "values": "double"},
        grid=array(array("int")),
        either=["null", "string", "long", "Address"],
    )
    oslo, rome = {"city": "Oslo", "zip": None}, {"city": "Rome", "zip": 118}
    rows = [
        {"home": oslo, "others": [oslo, rome], "prices": {"tea": 1.5}, "grid": [[], [1, 2]], "either": "x"},
        {"home": rome, "others": None, "prices": {}, "grid": [], "either": 7},
        {"home": rome, "others": [], "prices": {}, "grid": [], "either": oslo},
    ]
    load_files({"a.avro": avro(schema, rows)})
    assert dray.query(
        "SELECT home.city, len(others), others[2].zip, prices[1].key, prices[1].value, grid[2][2],"
        " either.string_value, either.long_value, either.Address_value.city FROM d.t ORDER BY _src_row"
    ) == [
        ("Oslo", "2", "118", "tea", "1.5", "2", "x", None, None),
        ("Rome", None, None, None, None, None, None, "7", None),
        ("Rome", "0", None, None, None, None, None, None, "Oslo"),
    ]


def test_a_recursive_type_becomes_json_where_it_recurs(dray, load_files):
    schema = record("Node", label="string", at=logical("long", "timestamp-nanos"), next=["null", "Node"])
    last = {"label": 'c"', "at": -1, "next": None}
    load_files({"a.avro": avro(schema, [{"label": "a", "at": 0, "next": {"label": "b", "at": 0, "next": last}}])})
    assert dray.schema() == [("label", "STRING"), ("at", "TIMESTAMP"), ("next", "JSON")]
    assert json.loads(dray.rows()[0][2]) == {
        "label": "b",
        "at": "1970-01-01 00:00:00+00",
        "next": last | {"at": "1969-12-31 23:59:59.999999999+00"},
    }


def test_a_schema_that_is_not_a_record_gives_one_column(dray, load_files):
    load_files({"a.avro": avro("string", ["x", "y"])})
    assert dray.schema() == [("value", "STRING")]
    assert dray.rows() == [("x",), ("y",)]


def flip(content, offset):
    damaged = bytearray(content)
    damaged[offset] ^= 0x10
    return bytes(damaged)


def test_damaged_files_are_set_aside_beside_good_ones(dray, load_files, tmp_path):
    whole = numbers(range(100, 20_000), codec="snappy")
    damaged = {
        "cut.avro": (whole[:-100], "cut short at row"),
        "headless.avro": (whole[:30], "cut short at the header"),
        "checksum.avro": (flip(whole, -17), "does not match its checksum"),
        "marker.avro": (flip(whole, -1), "does not end with the sync marker"),
    }
    files = {"a.avro": numbers([1]), "z.avro": numbers([2])} | {name: data for name, (data, _) in damaged.items()}
    result = load_files(files, code=1)
    for name, (_, cause) in damaged.items():
        assert any(name in line and cause in line for line in result.stderr.splitlines()), result.stderr
    assert_says(result, "Upload the object again")
    assert loaded_numbers(dray) == [1, 2]
    assert dray.states(f"{tmp_path}/*") == dict.fromkeys(files, "loaded") | dict.fromkeys(damaged, "set_aside")
