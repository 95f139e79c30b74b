"""Huge buckets: a listing is split and pruned, and misses no key for it."""

import pytest
from support.fake_s3 import refusal
from support.samples import assert_says

PAGE = 20
WANTED = [f"logs/{site}/2024/{number:02}.csv" for site in ("a b", "eu", "us") for number in range(30)]
OTHERS = [
    f"logs/{folder}/{number:03}.csv" for folder in ("eu/2023", "us/2024/old", "us/raw/x") for number in range(500)
]


def listed(dray, source):
    return [uri.removeprefix("s3://acme/") for uri, _, _ in dray.table("ls", source)]


@pytest.fixture
def sites(s3):
    s3.page_size = PAGE
    for key in [*WANTED, *OTHERS, "logs/index.csv", "logs/eu/"]:
        s3.put("acme", key, "")
    return s3


@pytest.mark.parametrize("trouble", [None, "start-after", "continuation-token"])
def test_a_long_listing_is_split_and_is_whole_or_fails(dray, s3, trouble):
    keys = [f"logs/{day:02}/{number:04}.csv" for day in range(8) for number in range(2500)]
    for key in keys:
        s3.put("acme", key, "")
    s3.hook = lambda request: len(s3.requests) > 2 and trouble in request.query and refusal(400, "InvalidArgument")
    if trouble == "continuation-token":
        assert "InvalidArgument" in dray.load("s3://acme/logs/*", code=1).stderr
    else:
        assert listed(dray, "s3://acme/logs/*") == keys
        assert any("start-after" in request.query for request in s3.requests)


def test_folders_that_cannot_match_are_not_listed(dray, sites):
    assert listed(dray, "s3://acme/logs/*/2024/*.csv") == WANTED
    assert len(sites.requests) < len(OTHERS) / PAGE / 3


@pytest.mark.parametrize("trouble", ["refuses", "ignores"])
def test_a_store_without_delimiters_is_listed_whole(dray, sites, trouble):
    def hook(request):
        return request.query.pop("delimiter", None) and trouble == "refuses" and refusal(400, "InvalidArgument")

    sites.hook = hook
    assert listed(dray, "s3://acme/logs/*/2024/*.csv") == WANTED


def test_a_failure_in_one_folder_fails_the_listing(dray, sites):
    sites.hook = lambda request: request.query["prefix"] == "logs/eu/2024/" and refusal(403, "AccessDenied")
    assert_says(dray.load("s3://acme/logs/*/2024/*.csv", code=1), "s3:ListBucket")


def test_it_says_when_no_folder_fits(dray, sites):
    sites.delete("acme", "logs/index.csv")
    assert_says(dray.load("s3://acme/logs/*/2025/*.csv"), "No folder under s3://acme/logs/ fits the pattern")


def test_an_audit_gives_a_reason_for_what_a_load_prunes(dray, sites):
    source = "s3://acme/logs/*/2024/*.csv"
    dray.load(source, schema="n:INT64")
    assert OTHERS[-1] in dray.run("audit", source, "d.t", "--max_rows=10000").stdout


def test_folders_are_pruned_on_minio(dray, bucket):
    wanted = ["a+b/new/1.csv", "é/new/2.csv"]
    for key in [*wanted, *(f"a+b/old/{number}.csv" for number in range(1001))]:
        bucket.put(key, "")
    assert [uri for uri, _, _ in dray.table("ls", bucket.url("*/new/*"))] == [bucket.url(key) for key in wanted]
