"""BigQuery's datasets, tables, rows and jobs."""

from datetime import timedelta

from support.bigquery import DATASETS, PROJECT, QUERIES, TABLES, make_table, pages, rows_of, select
from support.samples import ONE_ROW

ID = {"name": "id", "type": "INTEGER", "mode": "NULLABLE"}
NAME = {"name": "name", "type": "STRING", "mode": "NULLABLE"}


def dataset(name, **settings):
    return {"datasetReference": {"datasetId": name}, **settings}


def test_a_dataset_echoes_what_was_set(service):
    api, path = service.admin, f"{DATASETS}/Sales"
    made = api.post(DATASETS, dataset("Sales", location="EU", labels={"a": "1", "b": "2"}, description="x"))
    assert made == api.get(path)
    assert (made["id"], made["location"], made["selfLink"]) == ("default:Sales", "EU", service.url + path)
    patched = api.call("PATCH", path, {"labels": {"a": None, "c": "3"}})
    assert (patched["labels"], patched["description"]) == ({"b": "2", "c": "3"}, "x")
    replaced = api.call("PUT", path, {"friendlyName": "y"})
    assert (replaced["location"], replaced["creationTime"], "labels" in replaced) == ("EU", made["creationTime"], False)
    assert "cannot change" in api.refusal(400, "PATCH", path, {"location": "US"})
    api.refusal(409, "POST", DATASETS, dataset("sales"))
    for body in (
        *map(dataset, ["_dray", "information_schema", "a.b", ""]),
        dataset("e", location="moon"),
        dataset("e", labels=["a"]),
        dataset("e", access=[{"role": "READER", "userByEmail": "ana@example.com"}]),
    ):
        api.refusal(400, "POST", DATASETS, body)
    listed = [[entry["id"] for entry in page["datasets"]] for page in pages(api, DATASETS, maxResults=1)]
    assert listed == [["default:Sales"], ["default:d"]]


def test_a_creator_owns_the_dataset_until_it_is_deleted(service):
    ana = service.user("ana", "bigquery.datasets.create")
    ana.post(DATASETS, dataset("own"))
    ana.refusal(409, "POST", DATASETS, dataset("d"))
    assert [entry["id"] for entry in ana.get(DATASETS)["datasets"]] == ["default:own"]
    assert ana.send("DELETE", f"{DATASETS}/own") == (204, "")
    service.admin.post(DATASETS, dataset("own"))
    ana.refusal(403, "GET", f"{DATASETS}/own")


def test_what_is_deleted_loads_afresh(dray, service, bucket):
    api = service.admin
    bucket.put("a.csv", ONE_ROW)
    transfer = service.transfer(bucket.url())
    transfer.run()
    assert "still has tables" in api.refusal(400, "DELETE", f"{DATASETS}/d")
    assert "by DAY" in api.refusal(400, "DELETE", f"{TABLES}/t$2024")
    api.call("DELETE", f"{TABLES}/t$20240130")
    assert transfer.run()["counters"]["rows"] == 0
    api.call("DELETE", f"{TABLES}/t$20240131")
    assert transfer.run()["counters"]["rows"] == 1
    api.call("DELETE", f"{TABLES}/t")
    assert api.get(TABLES) == {}
    assert transfer.run()["counters"]["rows"] == 1
    api.call("DELETE", f"{DATASETS}/d", deleteContents="true")
    api.refusal(404, "GET", f"{DATASETS}/d")
    api.refusal(404, "POST", TABLES, {"tableReference": {"tableId": "t"}})
    assert dray.query("SELECT DISTINCT state FROM _dray.files") == [("retired",)]
    assert transfer.run()["counters"]["rows"] == 1


def test_deleting_a_dataset_spares_one_whose_name_differs_only_beyond_ascii(dray, service, tmp_path):
    (tmp_path / "a.csv").write_text(ONE_ROW)
    dray.load(tmp_path / "a.csv", "é.t")
    service.admin.post(DATASETS, dataset("É"))
    service.admin.call("DELETE", f"{DATASETS}/%C3%89")
    assert dray.states(tmp_path / "a.csv", "é.t") == {"a.csv": "loaded"}


def test_a_declared_table_takes_only_its_columns_until_it_gains_more(service, bucket):
    api, path = service.admin, f"{TABLES}/t"
    given = {**ID, "description": "The key", "policyTags": {}}
    made = make_table(api, fields=[{**given, "type": "INT64"}], labels={"a": "1"}, timePartitioning={"type": "MONTH"})
    assert (made["schema"]["fields"], made["labels"], made["numRows"]) == ([given], {"a": "1"}, "0")
    assert [(entry["id"], entry["type"]) for entry in api.get(TABLES)["tables"]] == [
        ("default:d.t", "TABLE"),
        ("default:d.t_view", "VIEW"),
    ]
    api.refusal(409, "POST", TABLES, {"tableReference": {"tableId": "T"}})
    bucket.put("a.csv", ONE_ROW)
    transfer = service.transfer(bucket.url())
    transfer.run("FAILED")
    for fields in ([NAME], [{**ID, "type": "STRING"}], [ID, {**NAME, "mode": "REQUIRED"}]):
        assert "only adds columns" in api.refusal(400, "PATCH", path, {"schema": {"fields": fields}})
    api.refusal(400, "PATCH", path, {"timePartitioning": {"type": "DAY"}})
    api.call("PUT", path, {**made, "schema": {"fields": [given, NAME]}})
    transfer.run()
    assert [api.get(f"{path}${month}")["numRows"] for month in ("202401", "202402")] == ["1", "0"]
    bucket.put("b.csv", "id,name,more\n2,two,true\n")
    transfer.patch("params.schema_evolution", params={"schema_evolution": "SAFE"})
    transfer.run()
    assert api.get(path)["schema"]["fields"] == [given, NAME, {"name": "more", "type": "BOOLEAN", "mode": "NULLABLE"}]


def test_a_table_without_a_schema_gets_one_from_its_first_load(dray, service, bucket):
    api = service.admin
    assert "schema" not in make_table(api, timePartitioning={"type": "HOUR"})
    assert api.get(f"{TABLES}/t/data")["totalRows"] == "0"
    transfer = service.transfer(bucket.url())
    transfer.run()
    bucket.put("a.csv", ONE_ROW)
    transfer.run()
    assert api.get(f"{TABLES}/t")["schema"]["fields"] == [ID, NAME]
    assert dray.query("SELECT * EXCLUDE (_src_file, _src_row) FROM d.t") == [("1", "one", "2024-01-31 10:00:00+00")]
    for settings in (
        {"tableReference": {"tableId": "u_{run_date}"}},
        {"tableReference": {"tableId": "u", "datasetId": "other"}},
        {"schema": {"fields": [{"name": "_src_row", "type": "INTEGER"}]}},
        {"schema": {"fields": [{"name": "a", "type": "GEOGRAPHY"}]}},
        {"schema": "a:STRING"},
        {"timePartitioning": {"type": "WEEK"}},
        {"view": {"query": "SELECT 1"}},
    ):
        api.refusal(400, "POST", TABLES, {"tableReference": {"tableId": "u"}, **settings})


def test_rows_come_in_pages(service, load_files):
    api, path = service.admin, f"{TABLES}/t/data"
    load_files("id,name\n" + "".join(f"{i},n{i}\n" for i in range(700)), run_time="2024-01-31")
    expected = [(str(i), f"n{i}") for i in range(700)]
    job = api.post(f"{PROJECT}/jobs", {"configuration": {"query": {"query": "SELECT id, name FROM d.t ORDER BY id"}}})
    for source in (path, f"{TABLES}/t$20240131/data", f"{QUERIES}/{job['jobReference']['jobId']}"):
        found = pages(api, source, "pageToken", maxResults=300)
        assert [rows_of(page) for page in found] == [expected[:300], expected[300:600], expected[600:]]
        assert rows_of(api.get(source, startIndex=699)) == expected[699:]
        assert rows_of(api.get(source, startIndex=2**63 - 1)) == rows_of(api.get(source, maxResults=0)) == []
    assert rows_of(api.get(path, selectedFields="name", maxResults=1)) == [("n0",)]
    api.refusal(400, "GET", path, selectedFields="_src_row")


VALUES = [
    ("true", "BOOLEAN", "true"),
    ("9223372036854775807", "INTEGER", "9223372036854775807"),
    ("sum(2)", "INTEGER", "2"),
    ("18446744073709551615::UBIGINT", "BIGNUMERIC", "18446744073709551615"),
    ("12345678901234567890.123456789", "NUMERIC", "12345678901234567890.123456789"),
    ("0.12345678901234567890", "BIGNUMERIC", "0.1234567890123456789"),
    ("0.1::DOUBLE", "FLOAT", "0.1"),
    ("['nan'::DOUBLE, 'inf', '-inf', NULL]", "FLOAT", ["NaN", "Infinity", "-Infinity", None]),
    ("'a\"' || chr(0)", "STRING", 'a"\0'),
    ("'ab'::BLOB", "BYTES", "YWI="),
    ("DATE '2024-01-31'", "DATE", "2024-01-31"),
    ("TIME '10:00:00'", "TIME", "10:00:00"),
    ("TIMESTAMP '2024-01-31 10:00:00.000001'", "DATETIME", "2024-01-31T10:00:00.000001"),
    ("TIMESTAMP_S '2024-01-31 10:00:00'", "DATETIME", "2024-01-31T10:00:00"),
    ("TIMESTAMP_NS '2024-01-31 10:00:00.123456789'", "STRING", "2024-01-31 10:00:00.123456789"),
    ("TIMESTAMPTZ '1969-12-31 23:59:59.5+00'", "TIMESTAMP", "-0.5"),
    ("INTERVAL 1 DAY", "STRING", "1 day"),
    ("'[1.10]'::JSON", "JSON", "[1.10]"),
    ("MAP {'a': 1}", "JSON", '{"a":1}'),
    ("[[1], []]", "JSON", "[[1],[]]"),
    ("[1, 2]::INT[2]", "INTEGER", ["1", "2"]),
    ("NULL::INT[]", "INTEGER", []),
    ("NULL", "INTEGER", None),
    ("row(1, 'null')", "RECORD", ("1", "null")),
    ("[{a: 9007199254740993, b: ['\"x\"'::JSON], c: NULL}]", "RECORD", [("9007199254740993", ['"x"'], None)]),
]


def test_values_arrive_exactly(service):
    api = service.admin
    reply = api.post(QUERIES, {"query": "SELECT " + ", ".join(sql for sql, _, _ in VALUES)})
    types = [field["type"] for field in reply["schema"]["fields"]]
    assert list(zip(types, rows_of(reply)[0], strict=True)) == [(kind, value) for _, kind, value in VALUES]
    last = "SELECT TIMESTAMPTZ '9999-12-31 23:59:59.999999+00'"
    for options, text in (
        ({}, "253402300799.999999"),
        ({"useInt64Timestamp": True}, "253402300799999999"),
        ({"timestampOutputFormat": "ISO8601_STRING"}, "9999-12-31T23:59:59.999999Z"),
    ):
        assert select(api, last, formatOptions=options) == [(text,)]
    for value in ("'infinity'::DATE", "DATE '0001-01-01' - 1", "1::VARIANT"):
        api.refusal(400, "POST", QUERIES, {"query": f"SELECT {value}"})


def test_a_job_is_its_users_and_is_not_kept_for_ever(serve):
    # The last query must reach the limit on size before that on time, even under ThreadSanitizer.
    service = serve(query_seconds=110)
    api, jobs = service.admin, f"{PROJECT}/jobs"
    body = {"jobReference": {"jobId": "j"}, "configuration": {"query": {"query": "SELECT 1", "useLegacySql": True}}}
    job = api.post(jobs, body)
    assert (job["status"], api.get(f"{jobs}/j")) == ({"state": "DONE"}, job)
    api.refusal(409, "POST", jobs, body)
    service.user("ana", "bigquery.admin").refusal(404, "GET", f"{QUERIES}/j")
    api.refusal(404, "GET", "/bigquery/v2/projects/other/queries/j")
    service.set_clock(service.now + timedelta(hours=1))
    api.refusal(404, "GET", f"{jobs}/j")
    assert "no load" in api.refusal(400, "POST", jobs, {"configuration": {"load": {}}})
    assert "queryParameters" in api.refusal(400, "POST", QUERIES, {"query": "SELECT 1", "queryParameters": [{}]})
    dry = api.post(QUERIES, {"query": "SELECT error('ran')::INT AS id FROM range(9)", "dryRun": True})
    assert (dry["schema"]["fields"], rows_of(dry)) == ([ID], [])
    assert "256 MiB" in api.refusal(400, "POST", QUERIES, {"query": "SELECT repeat('x', 270000000)"})


def test_a_dataset_has_an_etag_that_follows_its_changes(service):
    path = f"{DATASETS}/d"
    before = service.admin.get(path)
    after = service.admin.call("PATCH", path, {**before, "description": "New"})
    assert before["etag"] != after["etag"] == service.admin.get(path)["etag"]
