"""dray rejects, and its replay."""

from decimal import Decimal

import pyarrow as pa
import pytest
from support.samples import assert_says, loaded_numbers
from support.service import ON_DEMAND
from support.writers import parquet_bytes

INTEGERS = {"schema": "n:INT64,s:STRING", "max_bad_records": 9}


@pytest.mark.parametrize(
    ("name", "content", "params", "text"),
    [
        ("a.csv", "s;n\nx;1\n y;2.5\n", {}, " y"),
        ("a.csv", "1, x\n2.5, y\n", {}, "y"),
        ("a.csv", "1,x\n2.5, y\n", {}, " y"),
        ("a.csv", "Report\n\nn,s\n1,x,\n3,x,\n2.5,y,\n", {}, "y"),
        ("a.csv", 'n,s\n1,x\n2.5,"a\nb"\n', {}, "a\nb"),
        ("a.csv", "n,s\n1,x\n2.5,-\n", {"null_marker": "-"}, None),
        ("a.csv", "n,s\n1,x\n2.5,é\n".encode("utf-16"), {"encoding": "UTF-16"}, "é"),
        ("s=y/a.csv", "n\n1\n2.5\n", {"hive_partitioning": True}, "y"),
        ("a.json", '{"r": [{"n": 1}, {"s": "y",\n"n": 2.5}]}', {"json_records_path": "r"}, "y"),
        ("a.parquet", parquet_bytes(pa.table({"n": [Decimal(1), Decimal("2.5")], "s": ["x", "y"]})), {}, "y"),
    ],
    ids=range(10),
)
def test_a_record_is_read_again_as_it_was_in_its_object(dray, load_files, tmp_path, name, content, params, text):
    load_files({name: content}, **INTEGERS, **params)
    (tmp_path / name).unlink()
    assert dray.json("rejects", "d.t", replay=True, column_types="n:NUMERIC")["replayed"] == 1
    assert dray.rows()[-1] == ("2.5", text)


def test_rows_replay_once_and_count_as_their_objects(dray, load_files, tmp_path):
    load_files({"a.csv": b"n,s\n1,x\n2.5,y\n3,\xe9\n4,a,b\n"}, encoding="UTF-8", **INTEGERS)
    assert [(reject["line"], reject.get("column")) for reject in dray.json("rejects", "d.t")] == [
        (3, "n"),
        (4, None),
        (5, None),
    ]
    assert "Loaded 0 dropped rows. 3 still do not fit." in dray.run("rejects", "d.t", "--replay").stdout
    dray.run("query", "ALTER TABLE d.t ALTER n TYPE DOUBLE")
    replays = [dray.start("rejects", "d.t", "--replay", "--encoding=Windows-1252") for _ in range(2)]
    assert [process.wait() for process in replays] == [0, 0]
    assert dray.rows() == [("1", "x"), ("2.5", "y"), ("3", "é")]
    assert [reject["raw"] for reject in dray.json("rejects", "d.t")] == ["4,a,b"]
    assert dray.json("audit", f"{tmp_path}/*", "d.t")["is_sound"]
    assert dray.json("undo", tmp_path / "a.csv", "d.t")["rows"] == 3


def test_a_typed_value_that_was_refused_does_not_come_back_changed(dray, load_files):
    broken = pa.array([b"ok", b"\xff", b"ok"]).view(pa.string())
    times = pa.array([0, 0, 2**62], pa.timestamp("us"))
    load_files({"a.parquet": parquet_bytes(pa.table({"s": broken, "at": times}))}, max_bad_records=2)
    result = dray.json("rejects", "d.t", replay=True)
    assert (result["replayed"], result["remaining"]) == (0, 2)


def test_bytes_do_not_come_back_as_base64(dray, load_files):
    load_files({"a.parquet": parquet_bytes(pa.table({"n": [1, 2], "s": [b"cafe", b"caf\xe9"]}))}, **INTEGERS)
    assert "as base64" in dray.json("rejects", "d.t", replay=True)["rejects"][0]["reason"]


def test_cells_do_not_go_by_position_into_columns_that_have_moved(dray, load_files):
    dray.run("query", "CREATE SCHEMA d; CREATE TABLE d.t (a TEXT, b TEXT, n BIGINT)")
    load_files("p,q,1\np,q,1.5\n", max_bad_records=1)
    dray.run("query", "DROP VIEW d.t_view; ALTER TABLE d.t DROP a; ALTER TABLE d.t ADD z TEXT")
    assert "have moved" in dray.json("rejects", "d.t", replay=True, column_types="n:FLOAT64")["rejects"][0]["reason"]


def test_a_repair_does_not_drop_what_was_replayed(dray, load_files, tmp_path):
    load_files("d\n2024-01-31\n01/02/2024\n", schema="d:DATE", max_bad_records=1)
    dray.run("rejects", "d.t", "--replay", "--date_format=DD/MM/YYYY")
    dray.run("query", "DELETE FROM d.t WHERE _src_row = 1")
    assert_says(dray.run("audit", f"{tmp_path}/*", "d.t", "--repair", code=1), "would drop rows that are in the table")
    assert dray.rows() == [("2024-02-01",)]


def test_a_replayed_row_is_merged_by_its_place(dray, load_files):
    load_files("s,n\na,1.5\na,2\nb,3\nb,4.5\n", write_disposition="MERGE", merge_keys="s", **INTEGERS)
    dray.run("rejects", "d.t", "--replay", "--column_types=n:FLOAT64")
    assert dray.rows() == [("2", "a"), ("4.5", "b")]


def test_all_of_it_works_on_a_transfer(dray, service, bucket):
    bucket.put("a.csv", "n\n1\n2,x\n")
    transfer = service.transfer(bucket.url(), params={"max_bad_records": 1}, **ON_DEMAND)
    assert dray.json("mk", "--transfer_run", transfer.name, dry_run=True)["rejects"][0]["raw"] == "2,x"
    run = transfer.run()
    assert [reject["raw"] for reject in dray.json("rejects", transfer.name)] == ["2,x"]
    dray.run("update", "--transfer_config", transfer.name, "--ignore_unknown_values")
    assert dray.json("rejects", transfer.name, replay=True)["replayed"] == 1
    dray.run("query", "DELETE FROM d.t WHERE n = 1")
    assert dray.json("audit", transfer.name, code=1)["discrepancy_count"] == 1
    dray.run("audit", transfer.name, "--repair")
    assert loaded_numbers(dray) == [1, 2]
    assert dray.json("undo", bucket.url("a.csv"), transfer.name, dry_run=True)["rows"] == 2
    assert dray.json("undo", run["name"])["will_load_again"] == 1
    assert dray.json("adopt", transfer.name, before="2100-01-01")["adopted"] == 1
    assert transfer.run()["counters"]["files"] == 0


def test_many_rejects_are_replayed_in_bulk_each_once(dray, load_files):
    """Runs of both kinds, and then more of both by turns than one commit names."""
    rows = 70_000

    def value(n):
        stays = n % 5000 == 0 if n < 30_000 else n % 2
        return "1" if n % 1000 == 1 else f"x{n}" if stays else f"{n}.5"

    text = "id,v\n" + "".join(f"{n},{value(n)}\n" for n in range(rows))
    load_files(text, schema="id:INT64,v:INT64", max_bad_records=rows)
    staying = [n for n in range(rows) if value(n).startswith("x")]
    report = dray.json("rejects", "d.t", "--replay", code=None, column_types="v:FLOAT64", max_rows=3)
    assert (report["replayed"], report["remaining"]) == (rows - 70 - len(staying), len(staying))
    assert [reject["line"] for reject in report["rejects"]] == [n + 2 for n in staying[:3]]
    assert dray.query("SELECT src_row - 1 FROM _dray.rejects ORDER BY 1") == [(str(n),) for n in staying]
    right = "SELECT count(DISTINCT id), count(*) FROM d.t WHERE _src_row = id + 1 AND v IN (1, id + 0.5)"
    assert dray.query(right) == [(str(rows - len(staying)),) * 2]
    assert dray.query("SELECT row_count, bad_records FROM _dray.files") == [(str(dray.count()), str(len(staying)))]
