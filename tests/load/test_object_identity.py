"""Which object is this? The same bytes, rewritten objects, other stores, other spellings and links."""

import gzip
import io
import json
import os
import random
import tarfile
import zipfile

import pyarrow
import pytest
from support.fake_s3 import FakeS3, refusal
from support.samples import assert_says, loaded_numbers, numbers, write_at
from support.writers import avro_bytes, orc_bytes, parquet_bytes

MERGE = {"write_disposition": "MERGE", "merge_keys": "id"}
SOURCE = "s3://acme/*"


def upload_in_parts(bucket, key, body):
    client, place = bucket.client, {"Bucket": bucket.name, "Key": key}
    place["UploadId"] = client.create_multipart_upload(**place)["UploadId"]
    etag = client.upload_part(**place, PartNumber=1, Body=body)["ETag"]
    client.complete_multipart_upload(**place, MultipartUpload={"Parts": [{"PartNumber": 1, "ETag": etag}]})


@pytest.mark.parametrize("disposition", ["APPEND_NEW", "WRITE_APPEND", "REPLACE_FILE", "MERGE"])
def test_the_same_bytes_under_a_new_etag_do_not_load_again(dray, bucket, disposition):
    params = MERGE if disposition == "MERGE" else {"write_disposition": disposition}
    bucket.put("a.csv", "id,v\n1,a\n")
    dray.load(bucket.url(), **params)
    upload_in_parts(bucket, "a.csv", b"id,v\n1,a\n")
    assert dray.states(bucket.url()) == {"a.csv": "loaded"}
    assert dray.json("load", bucket.url(), "d.t", dry_run=True, **params)["files"] == 0
    assert dray.report(bucket.url(), **params) == {"already_loaded": 1}
    assert dray.rows() == [("1", "a")]
    assert dray.query("SELECT etag LIKE '%-1' FROM _dray.files") == [("true",)]


def test_a_touch_brings_no_old_values_back(dray, warehouse, tmp_path):
    write_at(tmp_path / "a.csv", "id,v\n1,old\n", 1000)
    write_at(tmp_path / "b.csv", "id,v\n1,new\n", 2000)
    dray.load(f"{tmp_path}/*", **MERGE)
    (tmp_path / "a.csv").touch()
    assert dray.report(f"{tmp_path}/*", **MERGE) == {"already_loaded": 2}
    write_at(tmp_path / "b.csv", "id,v\n1,fix\n", 500)
    dray.load(f"{tmp_path}/*", **MERGE)
    assert dray.rows() == [("1", "fix")]


def noise(rows):
    """20 kB for each row, which nothing compresses."""
    chance = random.Random(rows)
    return pyarrow.table({"n": range(rows), "noise": [chance.randbytes(20_000) for _ in range(rows)]})


def tarred(text):
    out, entry = io.BytesIO(), tarfile.TarInfo("a.csv")
    entry.size = len(text)
    with tarfile.open(fileobj=out, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(text))
    return out.getvalue() + bytes(300_000)


def large_zip():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("a.csv", "n,text\n" + f"1,{'x' * 1000}\n" * 20_000)
    return out.getvalue()


BODIES = {
    "a.csv.gz": lambda: gzip.compress(b"n\n1\n"),
    "a.tar": lambda: tarred(b"n\n1\n"),
    "a.avro": lambda: avro_bytes({"n": "long"}, [{"n": 1}]),
    "small.parquet": lambda: parquet_bytes(noise(2)),
    "large.parquet": lambda: parquet_bytes(noise(1000), row_group_size=150, write_page_index=True),
    "large.orc": lambda: orc_bytes(noise(1000), stripe_size=2**22, batch_size=100),
    "parquet_without_a_name": lambda: parquet_bytes(noise(1000)),
    "large.zip": large_zip,
}


@pytest.mark.parametrize("name", BODIES)
def test_the_digest_is_that_of_all_bytes_in_whatever_order_they_are_read(dray, tmp_path, name):
    (tmp_path / name).write_bytes(BODIES[name]())
    params = {"write_disposition": "WRITE_APPEND", "schema": "n:INT64", "ignore_unknown_values": True}
    rows = dray.report(f"{tmp_path}/*", **params)["rows"]
    (tmp_path / name).touch()
    assert dray.report(f"{tmp_path}/*", **params) == {"already_loaded": 1}
    assert dray.count() == rows


def test_an_object_is_read_for_its_digest_only_once_and_only_at_the_same_size(dray, s3):
    dray.load(SOURCE)
    s3.buckets["acme"]["a.csv"].etag = '"another"'
    for reads in 1, 0:
        s3.requests.clear()
        assert dray.report(SOURCE) == {"already_loaded": 1}
        assert len(s3.seen("get")) == reads
    s3.put("acme", "a.csv", "id,name\n1,longer\n")
    assert dray.report(SOURCE, code=1) == {"set_aside": 1}
    assert not s3.seen("get")


def test_an_object_that_cannot_be_compared_does_not_load(dray, s3):
    dray.load(SOURCE)
    s3.buckets["acme"]["a.csv"].etag = '"another"'
    s3.script("get", refusal(403, "AccessDenied"))
    assert dray.report(SOURCE, code=1, write_disposition="WRITE_APPEND") == {"unreadable": 1}
    assert dray.report(SOURCE, write_disposition="WRITE_APPEND") == {"already_loaded": 1}


@pytest.mark.parametrize(
    ("params", "rows"),
    [({"write_disposition": "WRITE_APPEND"}, "ab"), ({"write_disposition": "REPLACE_FILE"}, "a"), (MERGE, "a")],
)
def test_a_version_that_comes_back_is_in_the_table_once(dray, load_files, params, rows):
    for value in "abaa":
        load_files(f"id,v\n1,{value}\n", **params)
    assert "".join(value for _, value in dray.rows()) == rows


def test_bytes_that_come_back_after_their_delete_are_deleted_and_not_loaded(dray, bucket):
    for body, counts in (1, {"files": 1, "rows": 1}), (1, {"already_loaded": 1}), (2, {"files": 1, "rows": 1}):
        bucket.put("a.csv", numbers(body))
        assert dray.report(bucket.url(), delete_source_files=True) == counts | {"deleted_sources": 1}
    assert (loaded_numbers(dray), bucket.keys()) == ([1, 2], [])


def test_what_was_undone_and_dismissed_stays_out_after_a_touch(dray, load_files, tmp_path):
    load_files({"a.csv": numbers(1), "b.csv": numbers(2)})
    dray.run("undo", tmp_path / "a.csv", "d.t", "--skip")
    (tmp_path / "a.csv").touch()
    assert dray.report(f"{tmp_path}/*") == {"already_loaded": 1, "skipped": 1}


@pytest.mark.parametrize(("answer", "rows"), [("REPLACE_FILE", [2, 3]), ("WRITE_APPEND", [1, 2, 3])])
def test_a_rewritten_object_is_a_question_by_default(dray, load_files, tmp_path, answer, rows):
    load_files(numbers(1))
    for files in {"a.csv": numbers(2), "b.csv": numbers(3)}, {}:
        assert_says(load_files(files, code=1), "a.csv was rewritten", "=REPLACE_FILE", "=WRITE_APPEND")
        assert loaded_numbers(dray) == [1, 3]
    assert dray.states(f"{tmp_path}/*") == {"a.csv": "set_aside", "b.csv": "loaded"}
    load_files({}, write_disposition=answer)
    load_files({})
    assert loaded_numbers(dray) == rows


def test_a_rewritten_object_can_be_dismissed_or_put_back(dray, load_files, tmp_path):
    load_files({"a.csv": numbers(1), "b.csv": numbers(2)})
    load_files({"a.csv": numbers(3), "b.csv": numbers(4)}, code=1)
    dray.run("skip", tmp_path / "a.csv", "d.t")
    load_files({"b.csv": numbers(2)})
    assert loaded_numbers(dray) == [1, 2]


def test_a_placeholder_that_is_filled_is_no_question(dray, load_files):
    load_files({"a.csv": "", "b.csv": numbers(1)})
    load_files({"a.csv": numbers(2)})
    assert loaded_numbers(dray) == [1, 2]


def test_a_later_version_beats_its_own_earlier_ones_even_after_a_repair(dray, tmp_path):
    for rows, modified in ("1,first\n2,first\n", 3000), ("1,second\n", 2000), ("1,third\n2,third\n3,third\n", 1000):
        write_at(tmp_path / "a.csv", f"id,v\n{rows}", modified)
        dray.load(f"{tmp_path}/*", **MERGE)
    dray.run("query", "DELETE FROM d.t WHERE id = 3")
    dray.run("audit", f"{tmp_path}/*", "d.t", "--repair")
    write_at(tmp_path / "b.csv", "id,v\n1,between\n", 2500)
    dray.load(f"{tmp_path}/*", **MERGE)
    assert dray.rows() == [("1", "third"), ("2", "third"), ("3", "third")]


def test_a_file_that_is_rewritten_with_its_size_and_time_is_noticed(dray, tmp_path):
    for value in 1, 2:
        write_at(tmp_path / "a.csv", numbers(value), 1000)
        dray.load(f"{tmp_path}/*", write_disposition="REPLACE_FILE")
    assert loaded_numbers(dray) == [2]


def test_a_change_of_permissions_is_no_new_version(dray, load_files, tmp_path):
    load_files(numbers(1, 2))
    (tmp_path / "a.csv").chmod(0o400)
    dray.run("query", "DELETE FROM d.t WHERE n = 2")
    assert dray.json("audit", f"{tmp_path}/*", "d.t", repair=True)["repaired"] == 1
    (tmp_path / "a.csv").chmod(0o600)
    assert dray.json("undo", "d.t", run="last")["will_load_again"] == 1


def test_an_adopted_file_is_known_by_its_bytes_from_the_first_run_on(dray, tmp_path):
    write_at(tmp_path / "a.csv", numbers(1), 1000)
    dray.run("query", "CREATE SCHEMA d; CREATE TABLE d.t AS SELECT 1::BIGINT AS n")
    dray.run("adopt", f"{tmp_path}/*", "d.t", "--before=1970-01-02")
    for change in lambda path: path.chmod(0o600), lambda path: path.touch():
        change(tmp_path / "a.csv")
        assert dray.report(f"{tmp_path}/*", write_disposition="WRITE_APPEND") == {"already_loaded": 1}


@pytest.fixture
def other_s3():
    with FakeS3() as server:
        yield server


def test_two_stores_with_one_bucket_name_keep_their_own_rows(dray, warehouse, fake_s3, other_s3):
    def mirror(server, **params):
        return dray.load(
            SOURCE, endpoint_url=server.url, write_disposition="REPLACE_FILE", remove_deleted=True, **params
        )

    fake_s3.put("acme", "a.csv", numbers(1))
    other_s3.put("acme", "b.csv", numbers(2))
    mirror(fake_s3)
    assert_says(mirror(other_s3, code=1), f"--moved_from={fake_s3.url.removeprefix('http://')}", "--moved_from=none")
    mirror(other_s3, moved_from="none")
    mirror(fake_s3)
    assert loaded_numbers(dray) == [1, 2]


def test_one_key_in_two_stores_is_two_objects(dray, fake_s3, other_s3):
    def mirror(server):
        params = {"write_disposition": "REPLACE_FILE", "remove_deleted": True, "moved_from": "none"}
        dray.load(SOURCE, endpoint_url=server.url, **params)

    for server, value in (fake_s3, 1), (other_s3, 2):
        server.put("acme", "a.csv", numbers(value))
        mirror(server)
    assert loaded_numbers(dray) == [1, 2]
    other_s3.delete("acme", "a.csv")
    other_s3.put("acme", "b.csv", numbers(3))
    mirror(other_s3)
    assert loaded_numbers(dray) == [1, 3]


def test_a_store_that_has_moved_loads_nothing_twice(dray, s3, other_s3):
    dray.load(SOURCE)
    other_s3.put("acme", "a.csv", s3.buckets["acme"]["a.csv"].body)
    other_s3.buckets["acme"]["a.csv"].etag = '"copied-in-parts"'
    dray.env["AWS_ENDPOINT_URL"] = other_s3.url
    assert_says(dray.load(SOURCE, code=1, moved_from="elsewhere:9000"), "cannot tell whether the store has moved")
    assert dray.json("load", SOURCE, "d.t", dry_run=True, moved_from=s3.url)["already_loaded"] == 1
    dray.run("audit", SOURCE, "d.t", code=1)
    assert dray.report(SOURCE, moved_from=f"{s3.url}/") == {"already_loaded": 1}
    assert dray.report(SOURCE) == {"already_loaded": 1}


SPELLINGS = ['t_{run_time|"%Y%m%d"}', 'T_{run_time|"%Y"}{run_time|"%m%d"}', '{run_time-24h|"t_%C%y%m%d"}']


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_of_a_template_loads_nothing_again(dray, load_files, tmp_path, spelling):
    load_files(numbers(1), table="d.t_{run_date}", run_time="2024-01-01")
    (tmp_path / "b.csv").write_text(numbers(2))
    expected = {"files": 1, "rows": 1, "already_loaded": 1}
    assert dray.report(f"{tmp_path}/*", f"d.{spelling}", run_time="2024-01-05") == expected
    assert dray.report(f"{tmp_path}/*", "d.t_{run_date}", run_time="2024-01-09") == {"already_loaded": 2}
    assert dray.report(f"{tmp_path}/*", 'd.t_{run_time|"%Y%d%m"}', run_time="2024-02-09")["files"] == 2


def test_a_file_that_links_also_lead_to_loads_once(dray, tmp_path):
    source, outside = tmp_path / "in", tmp_path / "outside"
    for folder, value in (source / "real", 1), (outside, 2):
        folder.mkdir(parents=True)
        (folder / "a.csv").write_text(numbers(value))
    (source / "latest").symlink_to("real")
    (source / "one.csv").symlink_to("real/a.csv")
    (source / "z").symlink_to(outside)
    assert dray.report(f"{source}/*") == {"files": 2, "rows": 2, "filtered_out": 2}
    os.symlink(outside, source / "added_later")
    assert dray.report(f"{source}/*") == {"already_loaded": 2, "filtered_out": 3}
    objects = json.loads(dray.run("audit", f"{source}/*", "d.t", "--format=json").stdout)["objects"]
    assert ["A link leads" in each["reason"] for each in objects] == [True] * 3
    assert dray.report(f"{source}/one*", "d.u")["rows"] == 1


def test_undoing_one_table_ignores_what_the_same_run_id_did_to_others(dray, load_files, tmp_path):
    load_files(numbers(1), table="d.replaced")
    load_files({}, table="d.days$20240101")
    for table in "d.replaced", "d.days$20240101", "d.days$20240102", "d.added":
        dray.run("load", f"{tmp_path}/*", table, "--replace", "--run_id=nightly")
    for table in "d.added", "d.days$20240102":
        assert dray.json("undo", table, run="nightly")["rows"] == 1
    for table in "d.replaced", "d.days$20240101":
        assert_says(dray.run("undo", table, "--run=nightly", code=1), "cannot be restored")
