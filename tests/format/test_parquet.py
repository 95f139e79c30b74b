"""Parquet files as PyArrow writes them."""

import io
import random
import shutil
import struct
import uuid
from datetime import date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.fake_s3 import refusal
from support.samples import assert_says
from support.writers import parquet_bytes

ANY_DECIMAL = {"decimal_target_types": "NUMERIC,BIGNUMERIC,STRING"}
ID = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
NOON = datetime(2024, 1, 31, 12)
BIG = "-" + "12345678" * 4 + "." + "0" * 29 + "1"

# Arrow's type and a value; dray's type and text.
TYPES = [
    (pa.bool_(), True, "BOOL", "true"),
    (pa.int8(), -128, "INT64", "-128"),
    (pa.int16(), -32768, "INT64", "-32768"),
    (pa.int32(), -(2**31), "INT64", "-2147483648"),
    (pa.int64(), -(2**63), "INT64", "-9223372036854775808"),
    (pa.uint8(), 255, "INT64", "255"),
    (pa.uint16(), 65535, "INT64", "65535"),
    (pa.uint32(), 2**32 - 1, "INT64", "4294967295"),
    (pa.uint64(), 2**63 - 1, "INT64", "9223372036854775807"),
    (pa.float16(), -1.5, "FLOAT64", "-1.5"),
    (pa.float16(), 2**-24, "FLOAT64", "5.960464477539063e-8"),
    (pa.float32(), 0.1, "FLOAT64", "0.10000000149011612"),
    (pa.float64(), 0.1, "FLOAT64", "0.1"),
    (pa.decimal32(5, 2), Decimal("-1.50"), "NUMERIC", "-1.5"),
    (pa.decimal128(38, 9), Decimal("9" * 29 + ".5"), "NUMERIC", "9" * 29 + ".5"),
    (pa.decimal256(62, 30), Decimal(BIG), "BIGNUMERIC", BIG),
    (pa.decimal256(50, 20), Decimal("0.05"), "BIGNUMERIC", "0.05"),
    (pa.decimal256(50, 20), Decimal(0), "BIGNUMERIC", "0"),
    (pa.decimal256(76, 0), Decimal(10**75), "STRING", str(10**75)),
    (pa.string(), "é", "STRING", "é"),
    (pa.large_string(), "a", "STRING", "a"),
    (pa.string_view(), "longer than twelve", "STRING", "longer than twelve"),
    (pa.dictionary(pa.int8(), pa.string()), "a", "STRING", "a"),
    (pa.json_(), '{"a":1}', "JSON", '{"a":1}'),
    (pa.uuid(), ID.bytes, "STRING", str(ID)),
    (pa.binary(), b"\xff", "BYTES", "/w=="),
    (pa.binary(2), b"\0\1", "BYTES", "AAE="),
    (pa.date32(), date(1, 1, 1), "DATE", "0001-01-01"),
    (pa.date64(), date(9999, 12, 31), "DATE", "9999-12-31"),
    (pa.time32("ms"), time(1, 2, 3, 4000), "TIME", "01:02:03.004000"),
    (pa.time64("us"), time(23, 59, 59, 999999), "TIME", "23:59:59.999999"),
    (pa.time64("ns"), 1999, "TIME", "00:00:00.000001"),
    (pa.timestamp("s"), NOON, "DATETIME", "2024-01-31 12:00:00"),
    (pa.timestamp("us", "Asia/Tokyo"), NOON, "TIMESTAMP", "2024-01-31 12:00:00+00"),
    (pa.timestamp("ns", "UTC"), -1, "TIMESTAMP", "1969-12-31 23:59:59.999999+00"),
    (pa.duration("ms"), 1500, "INT64", "1500"),
    (pa.null(), None, "STRING", None),
]


def parquet(columns, **options):
    return parquet_bytes(pa.table(columns), **options)


def numbered(count):
    """Has nulls and lengths that fall differently in each page and batch."""
    numbers = range(1, count + 1)
    return {
        "n": list(numbers),
        "s": [f"v{n}" if n % 7 else None for n in numbers],
        "f": [n / 4 for n in numbers],
        "b": [n % 3 == 0 if n % 5 else None for n in numbers],
        "l": [[n] * (n % 4) for n in numbers],
    }


def count_right_rows(dray):
    """Of files made by `numbered`."""
    [(count,)] = dray.query("""
        SELECT count(*) FROM d.t WHERE n = _src_row AND f = n / 4 AND l = repeat([n], n % 4)
        AND s IS NOT DISTINCT FROM if(n % 7 > 0, 'v' || n, NULL)
        AND b IS NOT DISTINCT FROM if(n % 5 > 0, n % 3 = 0, NULL)""")
    return int(count)


def test_types(dray, load_files):
    columns = {f"c{i}": pa.array([None, value], kind) for i, (kind, value, _, _) in enumerate(TYPES)}
    load_files({"a.parquet": parquet(columns)}, **ANY_DECIMAL)
    assert [kind for _, kind in dray.schema()] == [kind for _, _, kind, _ in TYPES] + ["INT64"] * 2
    assert dray.rows() == [(None,) * (len(TYPES) + 2), (*(text for _, _, _, text in TYPES), "999", "999")]


def test_an_enum_is_text(dray, load_files):
    as_string, as_enum = b"\x25\x00\x4c\x1c", b"\x25\x08\x4c\x4c"  # the two annotations, in the footer
    content = parquet({"e": ["RED"]}, store_schema=False).replace(as_string, as_enum)
    assert pq.ParquetFile(io.BytesIO(content)).schema.column(0).converted_type == "ENUM"
    load_files({"a.parquet": content})
    assert dray.rows() == [("RED",)]


def test_an_unsigned_integer_never_turns_negative(dray, load_files):
    load_files({"a.parquet": parquet({"n": pa.array([2**64 - 1], pa.uint64())})}, schema="n:NUMERIC")
    assert dray.rows() == [("18446744073709551615",)]


def test_int96_keeps_its_whole_range(dray, load_files):
    times = [datetime(1, 1, 1), None, datetime(9999, 12, 31, 23, 59, 59, 999999)]
    required = pa.struct([pa.field("t", pa.timestamp("us"), nullable=False)])
    columns = {
        "t": times,
        "l": [times, None, []],
        "r": pa.array([{"t": t} if t else None for t in times], required),
    }
    load_files({"a.parquet": parquet(columns, use_deprecated_int96_timestamps=True)})
    first, last = "0001-01-01 00:00:00+00", "9999-12-31 23:59:59.999999+00"
    assert dray.query("SELECT t, r.t, l[3] FROM d.t ORDER BY _src_row") == [
        (first, first, last),
        (None, None, None),
        (last, last, None),
    ]


@pytest.mark.parametrize("int96", [False, True])
def test_cut_nanoseconds_are_counted(load_files, int96):
    times = pa.array([[1000], None, [2000, 2001], [-1]], pa.list_(pa.timestamp("ns")))
    result = load_files(
        {"a.parquet": parquet({"t": times}, use_deprecated_int96_timestamps=int96)}, allow_cut_times=True
    )
    assert_says(result, "2 times", "microsecond")


@pytest.mark.parametrize("compliant", [True, False])
def test_sql_reaches_into_nested_values(dray, load_files, compliant):
    columns = {
        "r": [{"a": 1, "b": {"c": "x"}}, None, {"a": None, "b": None}],
        "l": [[{"a": 1}, None, {"a": 3}], [], None],
        "ll": pa.array([[[1], [2, 3]], [None], None], pa.large_list(pa.list_(pa.int32()))),
        "m": pa.array([{"k": 1.5}, {}, None], pa.map_(pa.string(), pa.float64())),
        "f": pa.array([[1, 2], [3, 4], [5, None]], pa.list_(pa.int8(), 2)),
    }
    load_files({"a.parquet": parquet(columns, use_compliant_nested_type=compliant)})
    sql = "SELECT r.b.c, r IS NULL, l[3].a, len(l), ll[2][2], m[1].key, m[1].value, f[2] FROM d.t ORDER BY _src_row"
    assert dray.query(sql) == [
        ("x", "false", "3", "3", "3", "k", "1.5", "2"),
        (None, "true", None, "0", None, None, None, "4"),
        (None, "false", None, None, None, None, None, None),
    ]


def test_codecs_encodings_and_row_groups(dray, load_files):
    encodings = [
        {"n": "DELTA_BINARY_PACKED", "s": "DELTA_BYTE_ARRAY", "f": "BYTE_STREAM_SPLIT", "b": "RLE"},
        {"n": "BYTE_STREAM_SPLIT", "s": "DELTA_LENGTH_BYTE_ARRAY", "f": "PLAIN", "b": "PLAIN"},
    ]
    variants = [
        *({"compression": codec} for codec in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]),
        *({"use_dictionary": False, "column_encoding": each} for each in encodings),
        {"data_page_version": "2.0", "data_page_size": 100, "write_page_checksum": True},
        {"version": "1.0", "store_schema": False},
        {"row_group_size": 333},
    ]
    files = {f"{i}.parquet": parquet(numbered(5000), **options) for i, options in enumerate(variants)}
    load_files(files | {"empty.parquet": parquet(pa.table(numbered(9)).slice(0, 0))})
    assert count_right_rows(dray) == dray.count() == 5000 * len(variants)


def test_long_values_after_short_ones(dray, load_files):
    """Together they are more than a chunk may take, though the file is tiny."""
    indexes = pa.array([0] * 2048 + [1] * 300, pa.int32())
    values = pa.DictionaryArray.from_arrays(indexes, ["a", "x" * 500_000])
    load_files({"a.parquet": parquet({"n": range(1, len(values) + 1), "s": values})})
    assert dray.query("SELECT count(*), sum(strlen(s)) FROM d.t WHERE n = _src_row") == [("2348", "150002048")]


@pytest.mark.parametrize(("rows", "most_requests"), [(2000, 3), (40_000, 12)])
def test_a_row_group_takes_few_requests(dray, s3, rows, most_requests):
    noise = random.Random(1)
    blobs = [noise.randbytes(1000) for _ in range(rows)]
    s3.put("acme", "a.parquet", parquet(numbered(rows) | {"blob": blobs}, compression="none"))
    dray.load("s3://acme/a.parquet", schema="n:INT64,blob:BYTES", ignore_unknown_values=True)
    assert dray.query("SELECT count(DISTINCT blob) FROM d.t WHERE n = _src_row") == [(str(rows),)]
    assert len(s3.seen("get")) <= most_requests


def test_a_refused_read_is_not_blamed_on_the_file(dray, s3):
    s3.put("acme", "a.parquet", parquet({"blob": [random.Random(1).randbytes(20_000_000)]}, compression="none"))

    def refuse_the_row_group(request):
        is_row_group = int(request.headers["Range"].removeprefix("bytes=").partition("-")[0]) < 19_000_000
        return refusal(403, "AccessDenied") if is_row_group else s3.answer(request)

    s3.script("get", refuse_the_row_group, times=100)
    result = dray.load("s3://acme/a.parquet", code=1)
    assert_says(result, "AccessDenied")
    assert "corrupt" not in result.stderr


def nested_footer(depth):
    """A file of nothing but a schema, in Thrift's compact form, since PyArrow cannot nest so deep."""
    count = depth + 2
    varint = bytes([count & 127 | 128, count >> 7 & 127 | 128, count >> 14])
    schema = b"\x48\x01r\x15\x02\0" + b"\x35\0\x18\x01g\x15\x02\0" * depth + b"\x15\x02\x25\0\x18\x01x\0"
    footer = b"\x15\x02\x19\xfc" + varint + schema + b"\x16\0\x19\x0c\0"
    return b"PAR1" + footer + struct.pack("<I", len(footer)) + b"PAR1"


def test_bad_files_are_set_aside_beside_good_ones(dray, load_files, tmp_path):
    good = parquet(numbered(3000), compression="none", write_page_checksum=True, row_group_size=1000)
    bad = {
        "cut": (good[:-100], "cut off"),
        "footer": (good[:-208] + b"\xff" * 200 + good[-8:], "footer cannot be read"),
        "checksum": (good.replace(b"v2500", b"w2500"), "row group 3"),
        "encrypted": (b"PARE" + good[4:-4] + b"PARE", "encrypted"),
        "deep": (nested_footer(101), "nested more than 100 deep"),
        "bottomless": (nested_footer(100_000), "nested more than 100 deep"),
        "wide": (parquet({f"c{i}": pa.nulls(0) for i in range(10_001)}), "more than 10,000 columns"),
    }
    result = load_files({"a.parquet": good} | {f"{name}.parquet": body for name, (body, _) in bad.items()}, code=1)
    for name, (_, cause) in bad.items():
        assert any(f"{name}.parquet" in line and cause in line for line in result.stderr.splitlines()), result.stderr
    assert dray.states(f"{tmp_path}/*") == {"a.parquet": "loaded"} | {f"{name}.parquet": "set_aside" for name in bad}
    assert count_right_rows(dray) == dray.count() == 3000


def test_random_damage_never_crashes(dray, load_files, tmp_path):
    good, noise, files = parquet(numbered(200), compression="none", store_schema=False), random.Random(1), {}
    for i in range(150):
        damaged = bytearray(good)
        for _ in range(3):
            damaged[noise.randrange(4, len(good))] = noise.randrange(256)
        files[f"b{i}.parquet"] = bytes(damaged)
    load_files({"a.parquet": good})
    load_files(files, code=1, schema_evolution="NONE")
    assert set(dray.states(f"{tmp_path}/*").values()) == {"loaded", "set_aside"}


def test_a_missing_module_is_named(dray, load_files, tmp_path_factory):
    dray.program = shutil.copy(dray.program, tmp_path_factory.mktemp("alone"))
    result = load_files({"a.parquet": parquet({"n": [1]})}, code=1)
    assert_says(result, "Cannot load the reader of Parquet and ORC", "dray-columnar.so")


def test_text_from_a_small_dictionary_may_be_long_empty_or_null(dray, load_files):
    words = ["", None, "short", "é" * 16, "x" * 33, "y" * 900] * 1000
    load_files({"a": parquet({"word": words, "none": pa.nulls(len(words), pa.string())}, row_group_size=2500)})
    assert dray.rows() == [(word, None) for word in words]
