"""What is Redshift's own, against its stand-in. test_conformance.py has the rest."""

import contextlib
import json
import socket
import threading
import time

import pytest
from support import warehouses
from support.samples import assert_says, loaded_numbers, numbers
from support.warehouses.redshift.dialect import IGNORE_TRAILING_SPACES, RefusalError
from support.warehouses.redshift.relay import message_of

from tools import minio

KEYS = {
    "iam_role": None,
    "staging_access_key_id": minio.ACCESS_KEY_ID,
    "staging_secret_access_key": minio.SECRET_ACCESS_KEY,
}


@pytest.fixture
def redshift(request, dray):
    with warehouses.fresh("redshift", request) as fresh:
        dray.destination = fresh.url
        yield fresh
        assert fresh.leftovers() == []


def refusing(message, state="XX000"):
    def refuse(statement):
        raise RefusalError(message.replace("STATEMENT", statement.spell(statement.shape)), state)

    return refuse


@pytest.mark.parametrize(
    ("url", "phrase"),
    [
        ("redshift://u:hush@127.0.0.1:1/db", "needs the setting staging="),
        ("redshift://u:hush@127.0.0.1:1?staging=s3://b", "not of the form"),
        ("redshift://u:hush@127.0.0.1:1/db?staging=s3://b&iam_rol=default", "Did you mean iam_role?"),
        ("redshift://u:hush@127.0.0.1:1/db?staging=s3://b&iam_role=hush", "the ARN of a role"),
    ],
)
def test_a_wrong_url(dray, url, phrase):
    result = dray.run("query", "SELECT 1", f"--destination={url}", code=2)
    assert_says(result, phrase)
    assert "hush" not in result.stderr


def test_signing_in(dray, redshift):
    dray.destination = redshift.url_with(password="hush")
    result = dray.run("query", "SELECT 1", code=1)
    assert_says(result, "Cannot connect to Redshift", "user, password and database")
    assert "hush" not in result.stderr
    dray.destination = redshift.url_with(sslmode=None)
    assert_says(dray.run("query", "SELECT 1", code=1), "SSL was required")


def test_the_server_must_prove_who_it_is(dray, tls, certificate):
    """The server only shakes hands, and keeps what it is then sent."""
    received = []

    def shake_hands():
        connection, _ = listener.accept()
        with connection, contextlib.suppress(OSError):
            connection.recv(8)
            connection.sendall(b"S")
            with tls.wrap_socket(connection, server_side=True) as secured:
                received.append(secured.recv(1000))

    def sign_in(settings=""):
        threading.Thread(target=shake_hands, daemon=True).start()
        url = f"redshift://loader:hush@127.0.0.1:{listener.getsockname()[1]}/dev?staging=s3://b/f{settings}"
        return dray.run("query", "SELECT 1", f"--destination={url}", code=1)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert_says(sign_in(), "certificate verify failed", "sslmode=require")
        assert received == []
        sign_in("&sslmode=require")
        dray.env["SSL_CERT_FILE"] = str(certificate)
        sign_in()
    assert [b"loader" in each for each in received] == [True, True]


def test_the_least_privileges(dray, redshift, load_files):
    user = redshift.database
    redshift.execute(f"CREATE USER {user} PASSWORD 'a/b'; CREATE SCHEMA d")
    dray.destination = redshift.url_with(user, "a%2Fb", iam_role=None)
    assert_says(load_files(numbers(1), code=1), "permission denied", "needs CREATE on the database")
    redshift.execute(
        f"GRANT CREATE ON DATABASE {redshift.database} TO {user}; GRANT USAGE, CREATE ON SCHEMA d TO {user}"
    )
    load_files({})
    assert (dray.table("ls"), loaded_numbers(dray)) == ([("d",)], [1])


def test_what_copy_signs_in_with(dray, redshift, load_files):
    dray.destination = redshift.url_with(iam_role="arn:aws:iam::123456789012:role/other")
    assert_says(load_files(numbers(1), code=1), "not authorized to assume", "Associate the role")
    dray.destination = redshift.url_with(**KEYS, staging_region=minio.REGION)
    redshift.on_statement("copy", refusing("S3ServiceException:Access Denied in STATEMENT"))
    result = load_files({}, code=1)
    assert_says(result, "secret_access_key '***", "s3:GetObject")
    assert minio.SECRET_ACCESS_KEY not in result.stderr
    load_files({})
    assert loaded_numbers(dray) == [1]


def test_failures_that_last_lose_nothing(dray, redshift, load_files):
    load_files(numbers(1))
    redshift.on_statement('insert into "d"', refusing("Disk Full"))
    assert_says(load_files({"b.csv": numbers(2)}, code=1), "Disk Full", "Make room in the cluster")

    def lose_files(_):
        for key in filter(lambda key: key.endswith(".gz"), redshift.bucket.keys()):
            redshift.bucket.delete(key)

    redshift.on_statement("copy", lose_files)
    assert_says(load_files({}, code=1), "Mandatory url is not present")
    assert (loaded_numbers(dray), redshift.leftovers()) == ([1], [])


def test_failures_that_pass_are_tried_again(dray, redshift, load_files):
    redshift.on_statement("copy", refusing("S3ServiceException:Please reduce your request rate.,Error SlowDown"))
    redshift.on_statement("insert into _dray.commits", refusing("", "40001"), times=2)
    redshift.on_statement("create table if not exists", refusing("duplicate key", "23505"))
    load_files(numbers(1))
    assert (redshift.scripted, loaded_numbers(dray)) == ([], [1])


def test_a_row_that_copy_refuses_is_explained(redshift, load_files):
    row = ",".join(["x" * 65_000] * 66)
    result = load_files(",".join(f"c{i}" for i in range(66)) + f"\n{row}\n", code=1, skip_leading_rows=1)
    assert_says(result, "Redshift refused a staged row", "longer than the 4 MB")


def test_values_that_it_cannot_hold(dray, redshift, load_files):
    faults = [
        ("s", json.dumps("é" * 32_768), "65,535 bytes"),
        ("s", r'"a\u0000b"', "NUL"),
        ("s", '"~dray~null~"', "for a null"),
        ("f", "5e-324", "nearer to zero"),
        ("n", "9223372036854775808", "19 digits"),
        ("b", json.dumps("AAAA" * 333_334), "1 MB"),
        ("j", '{"a":1,"a":2}', "key twice"),
        ("j", f"[0.{'1' * 39}]", "more digits"),
        ("j", json.dumps(["x" * 65_536]), "65,535 bytes"),
    ]
    sound = {"s": "é" * 32_767 + "x", "n": 2**63 - 1}
    lines = "".join(f'{{"{column}":{value}}}\n' for column, value, _ in faults) + json.dumps(sound)
    load_files({"a.jsonl": lines}, schema="s:STRING,f:FLOAT64,n:NUMERIC(19,0),b:BYTES,j:JSON", max_bad_records=9)
    assert dray.rows() == [(sound["s"], None, str(sound["n"]), None, None)]
    rejects = dray.query("SELECT column_name, reason FROM _dray.rejects ORDER BY line")
    for (column, reason), (expected, _, phrase) in zip(rejects, faults, strict=True):
        assert (column, phrase in reason) == (expected, True)


def test_a_table_of_the_users_is_loaded_within_its_limits(dray, redshift, load_files):
    dray.query(
        "CREATE SCHEMA d; CREATE TABLE d.t (s VARCHAR(4), t TEXT, n SMALLINT, p DECIMAL(4, 2), o INT DEFAULT 7,"
        " z TIMETZ); CREATE TABLE d.u (s TEXT, z TIMETZ NOT NULL); SELECT 1"
    )
    text = f"s,t,n,p\néé,a,1,1.25\nééa,a,1,1\na,{'x' * 257},1,1\na,a,40000,1\na,a,1,1.255\n"
    load_files(text, lineage=False, max_bad_records=4)
    load_files({"b.jsonl": '{"n":2,"o":null}\n{"n":3}\n{"n":4,"o":8}\n'}, lineage=False)
    assert sorted(dray.rows(), key=lambda row: row[2]) == [
        ("éé", "a", "1", "1.25", "7"),
        *((None, None, n, None, o) for n, o in [("2", None), ("3", "7"), ("4", "8")]),
    ]
    assert dray.query("SELECT column_name FROM _dray.rejects ORDER BY line") == [("s",), ("t",), ("n",), ("p",)]
    assert_says(load_files({}, code=1, table="d.u"), "Column z of d.u")


def test_retyping_is_all_or_nothing(dray, redshift, load_files):
    load_files("b,n,d,f\ntrue,90071992547409930.5,2024-01-31,0.5\n")
    before = dray.rows()
    redshift.on_statement('alter table "d"."t" rename', refusing("Disk Full"))
    load_files({"b.csv": "b,n,d\nx,y,z\n"}, code=1, schema_evolution="ANY")
    assert dray.rows() == before
    load_files({}, schema_evolution="ANY")
    assert sorted(dray.rows()) == [*before, ("x", "y", "z", None)]
    assert_says(load_files({"c.csv": "f\nx\n"}, code=1, schema_evolution="ANY"), "c.csv line 2, column f")


def test_the_row_key_is_declared_and_the_view_binds_late(dray, redshift, load_files):
    load_files(numbers(1))
    for table in "d.t", "d.u":
        load_files({"b.csv": numbers(2)}, table=table, write_disposition="REPLACE_FILE")
    assert redshift.execute("SELECT * FROM declared_keys") == [("d.t", "rownum_filename"), ("d.u", "rownum_filename")]
    dray.query("DROP TABLE d.t; SELECT 1")
    load_files({})
    assert dray.count("d.t_view") == 2


def test_long_results_and_its_own_literals(dray, redshift, load_files):
    load_files(numbers(*range(2500)))
    assert loaded_numbers(dray) == list(range(2500))
    assert dray.query(r"SELECT 1; SELECT 'it\'s; \\', 0.1::FLOAT8 + 0.2::FLOAT8") == [
        ("it's; \\", "0.30000000000000004")
    ]


def test_views_that_are_bound_to_a_retyped_column_are_made_again(dray, redshift, load_files):
    load_files({"a.csv": "n,word\n1,a\n"})
    ana = redshift.reader
    redshift.execute(
        "CREATE VIEW d.near AS SELECT n FROM d.t; CREATE VIEW d.far AS SELECT near.n FROM d.near, d.t;"
        f"ALTER VIEW d.near OWNER TO {ana}; GRANT SELECT ON d.t, d.far TO {ana}; GRANT SELECT (n) ON d.t TO PUBLIC;"
        "COMMENT ON VIEW d.far IS 'Far'; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC"
    )
    facts = (
        "SELECT relname, relowner, obj_description(c.oid), attacl, has_table_privilege('public', c.oid, 'SELECT'),"
        f" has_table_privilege('{ana}', c.oid, 'SELECT') FROM pg_class c JOIN pg_attribute ON attrelid = c.oid"
        " WHERE attname = 'n' ORDER BY 1"
    )
    before = redshift.execute(facts)
    load_files({"b.csv": numbers(2.5)})
    assert redshift.execute(facts) == before
    assert redshift.execute("SELECT DISTINCT n FROM d.far ORDER BY n") == [(1,), (2.5,)]


def test_a_bound_view_stops_a_user_who_cannot_see_its_grants(dray, redshift, load_files):
    loader = f"loader_{redshift.database}"
    redshift.execute(
        f"CREATE ROLE {loader} LOGIN PASSWORD 'p'; GRANT CREATE ON DATABASE {redshift.database} TO {loader}"
    )
    dray.destination = redshift.url_with(loader, "p")
    load_files(numbers(1))
    redshift.execute("CREATE VIEW d.bound AS SELECT n FROM d.t")
    load_files({"b.csv": "n,more\n2,x\n"})
    assert_says(load_files({"c.csv": numbers(2.5)}, code=1), "d.bound", "WITH NO SCHEMA BINDING")
    assert redshift.execute("SELECT n FROM d.bound ORDER BY n") == [(1,), (2,)]


def test_the_widest_table_fits_in_the_ledger(dray, redshift, load_files):
    names = [f"measurement_of_the_sensor_number_{number}" for number in range(1590)]
    schema = json.dumps([{"name": name, "type": "BOOL"} for name in names], separators=(",", ":"))
    load_files({"a.jsonl": json.dumps(dict.fromkeys(names, True))})
    load_files({"b.jsonl": json.dumps({names[-1]: False})}, schema=schema)
    load_files({"c.jsonl": json.dumps({names[-1]: False})})
    assert redshift.execute(f"SELECT {names[-1]} FROM d.t ORDER BY 1") == [(False,), (False,), (True,)]


def test_a_workgroup_that_is_resuming_is_waited_for(dray, redshift):
    delays = [10.5]
    redshift.on_greeting = lambda: time.sleep(delays.pop()) if delays else None
    assert dray.query("SELECT 1") == [("1",)]


def test_a_password_that_libpq_cannot_send(dray, redshift):
    redshift.on_greeting = lambda: message_of(b"R", (13).to_bytes(4))
    assert_says(dray.run("query", "SELECT 1", code=1), "set as sha256")


def test_trailing_spaces_tell_keys_apart(dray, redshift, load_files, bucket):
    redshift.execute(IGNORE_TRAILING_SPACES)
    rule = {"write_disposition": "MERGE", "merge_keys": "k", "merge_order_by": "v", "merge_delete_when": "op=D"}
    load_files('k,v,op\n"a",1,I\n"b",1,I\n"c",1,I\n', **rule)
    assert dray.query("SELECT k FROM d.t WHERE k = CAST('a ' AS VARCHAR)") == [("a",)]
    load_files({"b.csv": 'k,v,op\n"a ",2,I\n"b ",2,D\n"c",2,"D "\n'}, **rule)
    load_files({"c.csv": 'k,v,op\n"b",1,U\n"b ",1,U\n'}, **rule)
    assert sorted(dray.rows()) == [("a", "1", "I"), ("a ", "2", "I"), ("b", "1", "U"), ("c", "2", "D ")]
    for number, key in enumerate(["x", "x "]):
        bucket.put(key, numbers(number))
        dray.load(bucket.url(), "d.u", write_disposition="REPLACE_FILE")
    assert dray.count("d.u") == 2


def test_a_char_column_refuses_only_the_row_that_is_not_ascii(dray, redshift, load_files):
    dray.run("query", "CREATE SCHEMA d; CREATE TABLE d.t (city CHAR(9))")
    load_files("city\nZürich\nBern\n", lineage=False, max_bad_records=1)
    assert dray.rows() == [("Bern     ",)]


def test_an_analyst_reads_the_view_without_the_ledger(dray, redshift, load_files):
    load_files(numbers(1))
    redshift.url_with_reader()
    for name in "d.t", "d.t_view", "d._dray_keys":
        redshift.let_reader_read(name)
    redshift.execute(f"SET ROLE {redshift.reader}")
    assert redshift.execute(redshift.bind_all("select right(_src_key, 5) from d.t_view")) == [("a.csv",)]
    redshift.execute("RESET ROLE")
