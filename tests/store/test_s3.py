"""Listing, reading and deleting objects, on servers that behave and on ones that do not."""

import signal
import threading
from dataclasses import replace

import pytest
from support.fake_s3 import listing, refusal
from support.samples import ONE_ROW, holds_large_csv, large_csv
from support.web import Reply

SOURCE = "s3://acme/*"

ODD_KEYS = ["a b.csv", "a+b.csv", "100%.csv", "%41.csv", "é/日本.csv", "a=1&b?#.csv", "<'\">.csv", "~!$(),;@[]^.csv"]
# MinIO keeps objects as files, and refuses these.
ODDER_KEYS = ["in//a.csv", "in/../up.csv", "in/./here.csv", "/rooted.csv", "line\nbreak.csv", "bell\a.csv"]


def numbered(keys):
    return {key: f"id,name\n{number},x\n" for number, key in enumerate(keys)}


def ids(dray):
    return sorted(int(row[0]) for row in dray.rows())


def test_every_page_of_a_listing_is_loaded(dray, s3):
    s3.page_size = 3
    for key, body in numbered(f"in/{number}.csv" for number in range(10)).items():
        s3.put("acme", key, body)
    dray.load("s3://acme/in/*")
    assert ids(dray) == list(range(10))
    assert {request.query["prefix"] for request in s3.seen("list")} == {"in/"}


def test_an_empty_page_does_not_end_a_listing(dray, s3):
    s3.script("list", listing(token="+/="))
    dray.load(SOURCE)
    assert dray.count() == 1


def test_a_listing_that_runs_in_a_circle_is_an_error(dray, s3):
    s3.hook = lambda request: listing(token="b" if request.query.get("continuation-token") == "a" else "a")
    assert "repeats a continuation token" in dray.load(SOURCE, code=1).stderr


@pytest.mark.parametrize(
    "reply",
    [
        replace(listing(), cut_after=30),
        Reply(body=listing().body[:-10]),
        Reply(body=b""),
        Reply(body=b"<html><body>Please sign in</body></html>"),
        Reply(body=b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"),
    ],
    ids=["cut", "unfinished", "empty", "html", "no token"],
)
def test_a_broken_page_is_asked_for_again(dray, s3, reply):
    s3.script("list", reply)
    dray.load(SOURCE)
    assert dray.count() == 1


def test_odd_keys_on_minio(dray, bucket):
    for key, body in numbered(ODD_KEYS).items():
        bucket.put(f"x +é/{key}", body)
    dray.load(bucket.url("x +é/*"))
    assert ids(dray) == list(range(len(ODD_KEYS)))


def test_keys_are_never_normalised(dray, s3):
    for key, body in numbered(ODDER_KEYS).items():
        s3.put("odd", key, body)
    dray.load("s3://odd/*")
    assert ids(dray) == list(range(len(ODDER_KEYS)))


@pytest.mark.parametrize(("encoded", "shown"), [("a%00b", r"a\x00b"), ("a%FFb", r"a\xFFb")])
def test_a_key_that_is_not_text_is_named(dray, s3, encoded, shown):
    fields = "<LastModified>2024-01-31T10:00:00Z</LastModified><ETag>1</ETag><Size>1</Size>"
    s3.script("list", listing(f"<Contents><Key>{encoded}</Key>{fields}</Contents>"))
    assert f"s3://acme/{shown} holds a NUL or is not UTF-8" in dray.load(SOURCE, code=1).stderr


def test_a_large_object_from_minio(dray, bucket):
    bucket.put("large.csv", large_csv())
    dray.load(bucket.url())
    assert holds_large_csv(dray)


def test_a_large_object_is_read_in_ranges_of_one_version(dray, s3):
    s3.put("acme", "a.csv", large_csv())
    dray.load(SOURCE)
    assert holds_large_csv(dray)
    assert len({request.headers["Range"] for request in s3.seen("get")}) >= 3
    assert {request.headers["If-Match"] for request in s3.seen("get")} == {s3.buckets["acme"]["a.csv"].etag}


def test_a_cut_body_resumes_at_the_next_byte(dray, s3):
    # More cuts in a row than there are attempts, since each brings something.
    dray.env["AWS_MAX_ATTEMPTS"] = "2"
    s3.hook = lambda request: replace(s3.answer(request), cut_after=4) if request.kind == "get" else None
    dray.load(SOURCE)
    assert dray.rows() == [("1", "one")]
    assert [request.headers["Range"] for request in s3.seen("get")[:4]] == [
        None,
        "bytes=4-13",
        "bytes=8-13",
        "bytes=12-13",
    ]


def test_a_server_that_ignores_ranges(dray, s3):
    s3.put("acme", "a.csv", large_csv())
    s3.hook = lambda request: request.headers.__delitem__("Range")
    dray.load(SOURCE)
    assert holds_large_csv(dray)


@pytest.mark.parametrize("content_range", ["bytes 1-13/14", "bytes 0-3/14", "nonsense"])
def test_a_reply_with_the_wrong_range_is_not_used(dray, s3, content_range):
    s3.script("get", Reply(206, b"id,name\n2,two", {"Content-Range": content_range}))
    dray.load(SOURCE)
    assert dray.rows() == [("1", "one")]


@pytest.mark.parametrize("honours_if_match", [True, False])
def test_an_object_rewritten_in_mid_read_loads_only_as_its_new_version(dray, s3, honours_if_match):
    s3.put("acme", "a.csv", large_csv("a"))
    rewritten = large_csv("b")

    def rewrite_after_the_first_range(request):
        if not request.headers.get("Range", "bytes=0-").startswith("bytes=0-"):
            s3.put("acme", "a.csv", rewritten)
        if not honours_if_match:
            del request.headers["If-Match"]

    s3.hook = rewrite_after_the_first_range
    dray.load(SOURCE)
    assert holds_large_csv(dray, "b")


@pytest.mark.parametrize("kind", ["list", "get"])
def test_passing_failures_are_retried(dray, s3, kind):
    for reply in refusal(503, "SlowDown"), refusal(400, "RequestTimeout"), Reply(502, b"<html>"):
        s3.script(kind, reply)
    dray.load(SOURCE)
    assert dray.count() == 1


@pytest.mark.parametrize("kind", ["list", "get"])
def test_attempts_are_limited(dray, s3, kind):
    dray.env["AWS_MAX_ATTEMPTS"] = "3"
    s3.script(kind, refusal(503, "SlowDown"), times=100)
    stderr = dray.load(SOURCE, code=1).stderr
    assert "(SlowDown). Gave up after 3 attempts." in stderr
    assert len(s3.seen(kind)) == 3


def test_an_empty_object_is_not_requested(dray, s3):
    s3.put("acme", "empty.csv", "")
    dray.load(SOURCE)
    assert {request.key for request in s3.seen("get")} == {"a.csv"}


@pytest.mark.parametrize("kind", ["list", "get"])
def test_ctrl_c_does_not_wait_for_a_silent_server(dray, s3, kind):
    asked, finished = threading.Event(), threading.Event()

    def stay_silent(request):
        asked.set()
        finished.wait()

    s3.script(kind, stay_silent, times=100)
    process = dray.start("load", SOURCE, "d.t")
    try:
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in process.communicate(timeout=20)[1]
    finally:
        finished.set()


def test_a_delete_names_the_version(dray, s3):
    etag = s3.buckets["acme"]["a.csv"].etag
    dray.load(SOURCE, delete_source_files=True)
    assert [request.headers["If-Match"] for request in s3.seen("delete")] == [etag]
    assert not s3.buckets["acme"]


def test_a_new_version_survives_a_server_that_ignores_if_match(dray, s3):
    def rewrite_before_the_delete(request):
        if request.kind in ("head", "delete"):
            s3.put("acme", "a.csv", ONE_ROW + "2,two\n")
            del request.headers["If-Match"]

    s3.hook = rewrite_before_the_delete
    dray.load(SOURCE, code=None, delete_source_files=True)
    assert list(s3.buckets["acme"]) == ["a.csv"]


def test_an_object_that_is_already_gone_counts_as_deleted(dray, s3):
    s3.script("delete", refusal(404, "NoSuchKey"))
    dray.load(SOURCE, delete_source_files=True)
    assert len(s3.seen("delete")) == 1
