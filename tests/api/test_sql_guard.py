"""What SQL through the API may do."""

from support.bigquery import ENDLESS, QUERIES, SQL, select
from support.samples import ONE_ROW

ALLOWED = [
    "SELECT id FROM D.T;",
    "FROM `d.t` SELECT `id`",
    "SELECT id FROM `default.d.t`",
    "SELECT x.id FROM `default`.`d`.`t` x JOIN `default`.d.t_view USING (id)",
    "SELECT count(*) FROM d.t WHERE '`a`' = chr(96) || 'a' || chr(96) AND $q$`$q$ = E'`' AND length(E'\\'`b`') = 4",
    'SELECT "`a.b`" /* ` /* ` */ \' */ FROM (SELECT id AS "`a.b`" -- it\'s `\nFROM `d.t`)',
    "WITH a AS (FROM d.t), b AS (FROM A) SELECT (SELECT max(id) FROM b) UNION SELECT id FROM a",
    "WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r WHERE n < 1) SELECT max(n) FROM r",
    "SELECT row_number() OVER () FROM range(1), generate_series(1, 1), unnest([1]), json_each('[1]')",
    "SELECT SUM(nullif(id, 2)) OVER () FROM d.t WHERE name.upper() LIKE 'O%' AND now() > current_date - 1",
    "SELECT unnest(list_transform([random()], x -> 1))",
    "SELECT count(*) FROM (DESCRIBE d.t) WHERE column_name = 'id'",
    "SELECT one FROM (PIVOT d.t ON name IN ('one') USING sum(id))",
    "SELECT count(*) FROM _dray.files",
    "SELECT count(*) FROM information_schema.tables WHERE table_name = 't'",
]

# FILE is a file of the test's own.
REFUSED = [
    *("SELEC 1", "SELECT nothing", "SELECT 1; SELECT 2", "-- nothing", "SELECT ?", "SELECT `a"),
    *("DELETE FROM d.t", "CREATE TABLE d.u (a INT)", "COPY d.t TO 'FILE'", "ATTACH 'FILE.db'", "SET threads = 1"),
    *("PRAGMA database_list", "CALL pragma_version()", "LOAD json", "EXPLAIN ANALYZE DELETE FROM d.t", "COMMIT"),
    *("FROM 'FILE'", "FROM read_csv('FILE')", "FROM read_blob('FILE')", "FROM glob('FILE')", "FROM a.csv"),
    *("FROM d.t, 'FILE'", "FROM range((SELECT count(*) FROM 'FILE'))", "SELECT 1 LIMIT (SELECT 1 FROM 'FILE')"),
    *("DESCRIBE 'FILE'", "SUMMARIZE 'FILE'", "SUMMARIZE FROM read_csv('FILE')", "SHOW ALL TABLES", "SHOW DATABASES"),
    *("PIVOT 'FILE' ON id IN (1)", "PIVOT d.t ON id", "UNPIVOT 'FILE' ON id"),
    "PIVOT d.t ON id IN (SELECT id FROM 'FILE')",
    'WITH "FILE" AS (FROM "FILE") FROM "FILE"',
    "WITH pg_settings AS (FROM pg_settings) FROM pg_settings",
    "WITH a AS (FROM pg_settings), pg_settings AS (SELECT 1) FROM a",
    "FROM (WITH pg_settings AS (SELECT 1) SELECT 1), pg_settings",
    "WITH RECURSIVE pg_settings AS (FROM pg_settings UNION FROM pg_settings) FROM pg_settings",
    *("FROM query('SELECT 1')", "FROM query_table('d.t')", "FROM json_execute_serialized_sql('{}')", "FROM d.range(1)"),
    *("FROM duckdb_settings()", "FROM duckdb_databases", "FROM main.duckdb_databases", "FROM pg_catalog.pg_settings"),
    *("FROM system.main.duckdb_databases", "FROM system.duckdb_databases", "FROM information_schema.csv"),
    *("FROM `other.d.t`", "FROM t", "SELECT own_macro()", "SELECT nextval('s')", "SELECT setseed(0)"),
    *("SELECT current_setting('temp_directory')", "SELECT ('temp_directory').\"CURRENT_SETTING\"()"),
    *("SELECT [current_setting(x) FOR x IN ['threads']]", "SELECT sum(1) OVER (ORDER BY getvariable('a'))"),
    *("SELECT json_serialize_plan('FROM ''FILE''')", "SELECT pg_get_viewdef(1)", "SELECT get_block_size('a')"),
    *("SELECT sleep_ms(1)", "SELECT write_log('a')"),
]


def test_only_statements_that_read_tables_run(dray, serve, load_files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # so that a.csv is a file too
    api = serve().admin
    load_files(ONE_ROW)
    dray.run("query", "CREATE MACRO own_macro() AS 1; CREATE SEQUENCE s")
    for sql in ALLOWED:
        assert select(api, sql) == [("1",)], sql
    assert select(api, "SELECT id FROM t", defaultDataset={"datasetId": "d"}) == [("1",)]
    for sql in REFUSED:
        status, reply = api.send("POST", QUERIES, {"query": sql.replace("FILE", str(tmp_path / "a.csv"))})
        assert (status, status == 400 and reply["error"]["errors"][0]["reason"]) == (400, "invalidQuery"), sql
    api.refusal(400, "POST", QUERIES, {"query": "FROM pg_settings", "defaultDataset": {"datasetId": "pg_catalog"}})
    assert (dray.count(), [path.read_text() for path in tmp_path.iterdir()]) == (1, [ONE_ROW])


def test_a_query_needs_the_right_to_read_each_table(dray, service, load_files):
    load_files(ONE_ROW)
    dray.run("query", "CREATE SCHEMA e; CREATE TABLE e.t AS SELECT 1 AS id")
    service.user("ana", "bigquery.dataViewer", dataset="d")
    ana = service.user("ana", "bigquery.jobs.create")
    assert select(ana, "SELECT _src_row FROM d.t_view") == [("1",)]
    for sql, place in (
        ("FROM d.t WHERE id IN (FROM E.t)", "dataset default:E"),
        ("WITH t AS (SELECT 1) FROM e.t", "dataset default:e"),
        ("DESCRIBE e.absent", "dataset default:e"),
        ("FROM _DRAY.rejects", "project default"),
        ("FROM information_schema.columns", "project default"),
    ):
        assert f"bigquery.tables.getData on the {place}" in ana.refusal(403, "POST", SQL, {"query": sql})
    ana.refusal(403, "POST", QUERIES, {"query": "FROM t", "defaultDataset": {"datasetId": "e"}})


def test_a_query_is_stopped_at_its_time_limit(dray, serve):
    api = serve(query_seconds=1).admin
    streaming = "FROM range(1000000000000000) WHERE range < 300000 OR range % 7 = 8"
    for sql in (ENDLESS, streaming):
        assert "time limit of 1 s" in api.refusal(400, "POST", SQL, {"query": sql})
    assert dray.query("CREATE TABLE d.t AS SELECT 1; FROM d.t") == [("1",)], "the file is free again"
