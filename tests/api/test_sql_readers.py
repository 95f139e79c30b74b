"""SQL through the API in a stored destination: it runs as the reader that the URL names, or is for administrators."""

import json
from urllib.parse import quote

import pytest
from support import warehouses
from support.bigquery import SQL
from support.samples import assert_says, numbers
from support.warehouses import READER_SECRET

CONFINED = ["postgresql", "redshift", "snowflake"]
DESTINATIONS = "/dray/v1/projects/default/destinations"


def place(dray, url, tmp_path):
    dray.destination = None
    dray.run("destination", "add", "mine", url)
    dray.run("mk", "--dataset", "p", "--destination=mine")
    (tmp_path / "a.csv").write_text(numbers(1, 2))
    for table in "p.t", "p.hidden":
        dray.load(tmp_path / "a.csv", table)


def analyst(service):
    service.user("ana", "bigquery.user")
    return service.user("ana", "bigquery.dataViewer")


def rows(api, sql, **more):
    return api.post(SQL, {"query": sql, **more})["rows"]


@pytest.mark.parametrize("warehouse", CONFINED, indirect=True)
def test_the_warehouse_decides_what_sql_may_read(dray, warehouse, serve, tmp_path):
    place(dray, warehouse.url, tmp_path)
    service = serve()
    ana, query = analyst(service), "SELECT max(n) AS pg_rating FROM p.t"
    message = ana.refusal(403, "POST", SQL, {"query": query})
    assert "administrators" in message
    assert "reader_user" in message
    assert rows(service.admin, query) == [["2"]]

    dray.run("destination", "update", "mine", warehouse.url_with_reader())
    warehouse.let_reader_read("p.t")
    for api in ana, service.admin:
        assert rows(api, query) == [["2"]]
        api.refusal(400, "POST", SQL, {"query": "SELECT n FROM p.hidden"})
        api.refusal(400, "POST", SQL, {"query": "DELETE FROM p.t WHERE TRUE"})
    listed = json.dumps(service.admin.get(DESTINATIONS))
    assert "reader_user=" in listed
    for secret in READER_SECRET, quote(READER_SECRET, safe=""):
        assert secret not in listed + service.log_file.read_text()
        assert not [path for path in dray.home.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]


@pytest.fixture
def shop(request):
    with warehouses.fresh("postgresql", request) as warehouse:
        yield warehouse


def test_sql_cannot_leave_the_readers_privileges(dray, shop, service, tmp_path):
    place(dray, shop.url_with_reader(), tmp_path)
    shop.let_reader_read("p.t")
    ana = analyst(service)
    for sql, cause in [
        ("SELECT table_to_xml('p.hidden', true, true, '') FROM p.t", "permission denied for table hidden"),
        ("SELECT table_to_xml('pg_catalog.pg_authid', true, true, '') FROM p.t", "permission denied for table"),
        ("SELECT pg_read_file('PG_VERSION') FROM p.t", "permission denied for function"),
        ("SELECT set_config('role', 'dray', true) FROM p.t", "permission denied to set role"),
        ("SELECT set_config('session_authorization', 'dray', true) FROM p.t", "permission denied to set session"),
        ("SELECT set_config('transaction_read_only', 'off', true) FROM p.t", "before any query"),
        ("COPY p.t TO STDOUT", "only reads"),
        ("COMMIT; SELECT n FROM p.t", "multiple commands"),
    ]:
        assert cause in ana.refusal(400, "POST", SQL, {"query": sql}), sql
    assert rows(ana, "(SELECT pg_typeof(n)::text, session_user::text FROM p.t LIMIT 1)") == [["bigint", shop.reader]]


def test_a_reader_that_is_none(dray, shop, service, tmp_path):
    for settings, cause in [
        ("reader_user=x", "both reader_user and reader_password"),
        ("reader_password=hush", "both reader_user and reader_password"),
        ("reader_user=dray&reader_password=hush", "the user who loads"),
        ("reader_user=x&reader_password=hush%", "%25"),
    ]:
        refused = dray.run("destination", "add", "mine", f"{shop.url}&{settings}", code=2)
        assert_says(refused, cause)
        assert "hush" not in refused.stderr
    url = shop.url_with_reader()
    place(dray, f"{url}wrong", tmp_path)
    query = {"query": "SELECT n FROM p.t"}
    assert "password authentication failed" in service.admin.refusal(400, "POST", SQL, query)
    assert_says(dray.run("destination", "check", "mine", code=1), "reader_user", "password authentication failed")
    dray.run("destination", "update", "mine", url)
    shop.execute(f"ALTER ROLE {shop.reader} SUPERUSER")
    assert "is a superuser" in analyst(service).refusal(400, "POST", SQL, query)
