"""Bad records, objects that are set aside, and dray skip."""

import base64
import gzip

import pytest
from support.fake_s3 import refusal
from support.samples import assert_says, loaded_numbers, numbers

INT = {"schema": "n:INT64"}


@pytest.fixture
def mixed(bucket):
    """The bad file fails only after many of its rows have gone to the destination."""
    bucket.put("a.csv", numbers(1))
    bucket.put("b.csv", numbers(*range(100, 20_000), "12.5"))
    bucket.put("c.csv", numbers(3))
    return bucket


def test_a_bad_file_among_good_ones(dray, mixed):
    for _ in range(2):
        result = dray.load(mixed.url(), code=1, **INT)
        assert_says(result, f'{mixed.url("b.csv")} line 19902, column n: "12.5" is not an INT64.', "--max_bad_records")
        assert loaded_numbers(dray) == [1, 3]
    assert dray.states(mixed.url()) == {"a.csv": "loaded", "b.csv": "set_aside", "c.csv": "loaded"}


@pytest.mark.parametrize("cure", ["rewrite", "remove", "skip", "settings"])
def test_each_way_to_end_the_failure(dray, mixed, cure):
    dray.load(mixed.url(), code=1, **INT)
    if cure == "rewrite":
        mixed.put("b.csv", numbers(2))
    elif cure == "remove":
        mixed.delete("b.csv")
    elif cure == "skip":
        dray.run("skip", mixed.url(), "d.t")
    dray.load(mixed.url(), **INT, **({"column_types": "n:NUMERIC"} if cure == "settings" else {}))
    assert dray.count() == {"rewrite": 3, "settings": 19_903}.get(cure, 2)
    assert dray.query("SELECT key FROM _dray.files WHERE state = 'set_aside'") == []


def test_a_file_that_is_set_aside_is_not_read_again_until_the_table_changes(dray, s3):
    dray.load("s3://acme/*")
    s3.put("acme", "b.csv", "id,name\nx,two\n")
    dray.load("s3://acme/*", code=1)
    s3.requests.clear()
    assert_says(dray.load("s3://acme/*", code=1), "b.csv line 2, column id", "dray skip")
    assert s3.seen("get") == []
    dray.query("ALTER TABLE d.t ALTER id TYPE VARCHAR")
    dray.load("s3://acme/*")
    assert dray.rows() == [("1", "one"), ("x", "two")]


def test_skip_touches_only_failures_and_only_their_version(dray, mixed):
    dray.load(mixed.url(), code=1, **INT)
    mixed.put("d.csv", numbers(4))
    assert_says(dray.run("skip", mixed.url("a.csv"), "d.t", code=1), "No object that matches")
    dray.run("skip", "d.t", mixed.url())
    assert dray.report(mixed.url(), **INT) == {"files": 1, "rows": 1, "already_loaded": 2, "skipped": 1}
    mixed.put("b.csv", numbers(2))
    dray.load(mixed.url(), **INT)
    assert loaded_numbers(dray) == [1, 2, 3, 4]


def test_abort_loads_nothing_until_the_bad_file_is_dismissed(dray, mixed):
    for _ in range(2):
        assert dray.report(mixed.url(), code=1, on_bad_file="ABORT", **INT) == {"set_aside": 1, "held_back": 2}
    assert dray.run("ls", "--format=json").stdout == "[]\n"
    dray.run("skip", mixed.url("b.csv"), "d.t")
    dray.load(mixed.url(), on_bad_file="ABORT", **INT)
    assert loaded_numbers(dray) == [1, 3]


def test_a_bad_file_does_not_shape_the_table(dray, load_files):
    cut = gzip.compress(b"n,junk\n" + b"".join(b"x%d,y\n" % row for row in range(200_000)))[:-100]
    assert_says(load_files({"a.csv.gz": cut, "b.csv": numbers(1)}, code=1), "a.csv.gz")
    assert (dray.schema(), dray.rows()) == ([("n", "INT64")], [("1",)])


def test_rejects_keep_the_place_and_the_bytes(dray, load_files):
    content = b'n,s\n1,"two\nlines"\nx,a\n3,b,surplus\n4,\xff\n5,c\n'
    result = load_files(content, schema="n:INT64,s:STRING", max_bad_records=3, encoding="UTF-8")
    assert_says(result, "3 bad records were dropped", "line 4, column n")
    rejects = dray.query("SELECT line, src_row, column_name, raw FROM _dray.rejects ORDER BY line")
    assert [(*place, base64.b64decode(raw)) for *place, raw in rejects] == [
        ("4", "2", "n", b"x,a"),
        ("5", "3", None, b"3,b,surplus"),
        ("6", "4", None, b"4,\xff"),
    ]
    assert dray.query("SELECT n, _src_row FROM d.t ORDER BY 1") == [("1", "1"), ("5", "5")]


@pytest.mark.parametrize("group_bytes", [1, 10**9])
def test_the_allowance_is_spent_in_key_order(dray, load_files, group_bytes):
    files = {"a.csv": numbers(1, "x", "x"), "b.csv": numbers(2, "x", "x"), "c.csv": numbers(3, "x")}
    result = load_files(files, code=1, max_bad_records=3, group_bytes=group_bytes, **INT)
    assert_says(result, "b.csv line 3", "2 bad records", "leaves room for 1")
    assert loaded_numbers(dray) == [1, 3]
    assert dray.query("SELECT count(*) FROM _dray.rejects") == [("3",)]


def test_the_allowance_is_remembered_across_a_restart_and_renewed_after_it(dray, s3):
    dray.env["AWS_MAX_ATTEMPTS"] = "1"
    params = {"max_bad_records": 1, "group_bytes": 1, **INT}
    s3.put("acme", "a.csv", numbers(1, "x"))
    s3.put("acme", "b.csv", numbers(2, "x"))
    s3.hook = lambda request: refusal(500, "InternalError") if request.key == "b.csv" else None
    dray.load("s3://acme/*", code=1, **params)
    s3.hook = lambda request: None
    assert dray.report("s3://acme/*", code=1, **params) == {"already_loaded": 1, "set_aside": 1}
    s3.put("acme", "c.csv", numbers(3, "x"))
    dray.load("s3://acme/*", code=1, **params)
    assert loaded_numbers(dray) == [1, 3]


def test_a_denied_object_is_tried_on_every_run_and_noted_once(dray, s3):
    s3.put("acme", "b.csv", "id,name\n2,two\n")
    s3.hook = lambda request: refusal(403, "AccessDenied") if request.key == "a.csv" else None
    for _ in range(2):
        assert dray.report("s3://acme/*", code=1)["unreadable"] == 1
    assert dray.query("SELECT state FROM _dray.files WHERE key = 'a.csv'") == [("unreadable",)]
    s3.hook = lambda request: None
    dray.load("s3://acme/*")
    assert dray.count() == 2


def test_many_failures_are_counted_and_few_are_printed(dray, load_files):
    result = load_files({f"{number}.csv": numbers("x") for number in range(50)}, code=1, **INT)
    assert result.stderr.count("is not an INT64") == 20
    assert_says(result, "30 more could not be loaded")


@pytest.mark.parametrize(
    ("name", "content", "phrase"),
    [
        ("long.csv.gz", lambda: gzip.compress(b'a,b\n1,"' + b"x" * 110_000_000, 1), "longer than 100 MB"),
        ("long.json.gz", lambda: gzip.compress(b'{"a": "' + b"x" * 110_000_000, 1), "longer than 100 MB"),
        ("wide.csv", lambda: ",".join(f"c{n}" for n in range(10_001)), "more than 10,000 columns"),
        ("wide.json", lambda: "".join(f'{{"c{n}": 1}}\n' for n in range(10_001)), "more than 10,000 columns"),
        ("deep.json", lambda: '{"a": ' + "[" * 100_000, "more than 100 levels"),
        ("blank.json", lambda: "{}\n{}\n", "name no columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_what_is_beyond_the_limits_is_refused(load_files, name, content, phrase):
    assert_says(load_files({name: content()}, code=1), name, phrase)


def test_what_is_within_the_limits_loads(dray, load_files):
    load_files({"a.json": '{"deep": ' + "[" * 99 + "]" * 99 + ', "long": "' + "x" * 60_000_000 + '"}'})
    assert dray.query("SELECT length(deep), length(long) FROM d.t") == [("198", "60000000")]
