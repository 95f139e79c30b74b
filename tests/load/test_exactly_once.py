"""Each version of each object is loaded once, whatever happens."""

import random
import signal
import subprocess
import sys
import threading
import time

import pytest
from support.samples import assert_says, loaded_numbers, numbers


def test_a_second_run_loads_only_what_is_new(dray, bucket):
    bucket.put("a.csv", numbers(1, 2))
    assert dray.report(bucket.url()) == {"files": 1, "rows": 2}
    assert_says(dray.load(bucket.url()), f"No new files found matching URI {bucket.url()}")
    bucket.put("b.csv", numbers(3))
    assert dray.report(bucket.url()) == {"files": 1, "rows": 1, "already_loaded": 1}
    assert loaded_numbers(dray) == [1, 2, 3]


def test_a_multipart_upload_that_ends_after_a_run_is_loaded(dray, bucket, minio_server):
    where = {"Bucket": bucket.name, "Key": "a.csv"}
    where["UploadId"] = minio_server.client.create_multipart_upload(**where)["UploadId"]
    part = minio_server.client.upload_part(**where, PartNumber=1, Body=numbers(1).encode())
    bucket.put("b.csv", numbers(2))
    dray.load(bucket.url())
    minio_server.client.complete_multipart_upload(
        **where, MultipartUpload={"Parts": [{"PartNumber": 1, "ETag": part["ETag"]}]}
    )
    dray.load(bucket.url())
    assert loaded_numbers(dray) == [1, 2]


def test_a_file_that_arrives_late_with_an_old_time(dray, bucket, minio_server):
    bucket.put("new.csv", numbers(1))
    dray.load(bucket.url())

    def backdate(request, **_):
        request.headers["X-Minio-Source-Mtime"] = "2001-01-01T00:00:00Z"

    events = minio_server.client.meta.events
    events.register("before-sign.s3.PutObject", backdate)
    bucket.put("old.csv", numbers(2))
    events.unregister("before-sign.s3.PutObject", backdate)
    dray.load(bucket.url())
    assert loaded_numbers(dray) == [1, 2]
    assert dray.query("SELECT key FROM _dray.files WHERE year(modified) = 2001") == [("old.csv",)]


@pytest.mark.parametrize(("disposition", "expected"), [("WRITE_APPEND", [1, 2]), ("REPLACE_FILE", [1])])
def test_a_file_rewritten_a_b_a(dray, bucket, disposition, expected):
    for value in 1, 2, 1, 1:
        bucket.put("a.csv", numbers(value))
        dray.load(bucket.url(), write_disposition=disposition)
    assert loaded_numbers(dray) == expected


def test_appending_a_rewritten_file_warns(dray, bucket):
    bucket.put("a.csv", numbers(1))
    dray.load(bucket.url())
    bucket.put("a.csv", numbers(2))
    assert dray.states(bucket.url()) == {"a.csv": "rewritten"}
    result = dray.load(bucket.url(), write_disposition="WRITE_APPEND")
    assert_says(result, "warning: 1 rewritten object", bucket.url("a.csv"), "REPLACE_FILE")


def test_a_loaded_version_that_returns_after_a_bad_one_is_not_loaded_again(dray, bucket):
    for content, code in (numbers(1), 0), (numbers("x"), 1), (numbers(1), 0):
        bucket.put("a.csv", content)
        dray.load(bucket.url(), code=code)
    assert loaded_numbers(dray) == [1]


def test_other_spellings_of_the_source_and_the_table_load_nothing_twice(dray, bucket):
    bucket.put("in/a.csv", numbers(1))
    dray.load(bucket.url("in/*"), "d.t")
    dray.load(bucket.url("in/a.csv"), "D.T")
    dray.run("load", "default:d.t", f"--bucket={bucket.name}", "--file_prefix=in")
    dray.load(bucket.url("*.csv"), "d.t$20240131")
    assert loaded_numbers(dray) == [1]
    dray.load(bucket.url(), "d.other")
    assert loaded_numbers(dray, "d.other") == [1]


FILES, ROWS = 24, 4000


def fill(bucket):
    for file in range(FILES):
        bucket.put(f"{file:02}.csv", numbers(*range(file * ROWS, (file + 1) * ROWS)))


def assert_whole(dray):
    total = str(FILES * ROWS)
    assert dray.query("SELECT count(*), count(DISTINCT n) FROM d.t") == [(total, total)]
    assert dray.query("SELECT count(*), sum(row_count) FROM _dray.files WHERE state = 'loaded'") == [
        (str(FILES), total)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_kill_9_at_random_moments(dray, bucket, seed):
    fill(bucket)
    started = time.monotonic()
    dray.load(bucket.url(), "d.timing", group_bytes=1, project_id="timing")
    whole_run = time.monotonic() - started
    chance, kills = random.Random(seed), 0
    for attempt in range(1, 100):
        process = dray.start("load", bucket.url(), "d.t", "--group_bytes=1")
        time.sleep(chance.uniform(0, whole_run * attempt / 20))
        process.kill()
        process.communicate()
        if process.returncode != -signal.SIGKILL:
            break
        kills += 1
        if dray.query("SELECT 1 FROM duckdb_tables() WHERE table_name = 't'"):
            ledger = dray.query("SELECT sum(row_count) FROM _dray.files WHERE state = 'loaded'")
            assert dray.query("SELECT count(*) FROM d.t") == ledger
    assert kills > 0
    assert process.returncode == 0
    assert_whole(dray)


def test_several_loads_at_once(dray, bucket):
    fill(bucket)
    processes = [dray.start("load", bucket.url(), "d.t", "--group_bytes=100000") for _ in range(3)]
    assert [(process.communicate()[1], process.returncode)[1] for process in processes] == [0, 0, 0]
    assert_whole(dray)


def test_a_listing_older_than_another_runs_commit_is_taken_again(dray, s3):
    s3.put("acme", "a.csv", "")
    listed, resume = threading.Event(), threading.Event()

    def answer_late(request):
        reply = s3.answer(request)
        listed.set()
        resume.wait()
        return reply

    s3.script("list", answer_late)
    slow = dray.start("load", "s3://acme/*", "d.t")
    try:
        assert listed.wait(60)
        s3.put("acme", "a.csv", numbers(1))
        dray.load("s3://acme/*")
    finally:
        resume.set()
    assert slow.wait() == 0
    dray.load("s3://acme/*")
    assert loaded_numbers(dray) == [1]


def test_ctrl_c_keeps_what_was_committed_and_the_next_run_resumes(dray, s3):
    for name, value in ("a", 1), ("b", 2):
        s3.put("acme", f"{name}.csv", numbers(value))
    asked, finished = threading.Event(), threading.Event()

    def stall_on_b(request):
        if request.key == "b.csv":
            asked.set()
            finished.wait()

    s3.hook = stall_on_b
    process = dray.start("load", "s3://acme/*", "d.t", "--group_bytes=1")
    try:
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=60)
    finally:
        finished.set()
    assert (process.returncode, "Loaded 1 row from 1 file" in stdout, "Interrupted" in stderr) == (1, True, True)
    assert dray.report("s3://acme/*") == {"files": 1, "rows": 1, "already_loaded": 1}
    assert loaded_numbers(dray) == [1, 2]


def test_an_object_deleted_after_the_listing_holds_nothing_back(dray, s3):
    s3.put("acme", "b.csv", "id,name\n2,two\n")
    s3.hook = lambda request: s3.buckets["acme"].pop("a.csv", None) and None if request.kind == "get" else None
    dray.load("s3://acme/*")
    assert dray.rows() == [("2", "two")]


def test_an_object_that_never_rests_is_reported(dray, s3):
    s3.hook = lambda request: s3.put("acme", "a.csv", numbers(len(s3.requests))) if request.kind == "get" else None
    assert dray.report("s3://acme/*", code=1) == {"changing": 1}


def test_a_load_waits_for_another_program_and_names_it(dray, load_files, tmp_path):
    load_files(numbers(1))
    (tmp_path / "b.csv").write_text(numbers(2))
    hold = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    database = dray.home / "projects/default/warehouse.duckdb"
    with subprocess.Popen(
        [sys.executable, "-c", hold, database], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        process = dray.start("load", f"{tmp_path}/*", "d.t")
        waiting = process.stderr.readline()
    assert waiting.startswith("Waiting for")
    assert f"PID {other.pid}" in waiting
    assert process.wait() == 0
    assert loaded_numbers(dray) == [1, 2]


def test_a_ledger_of_a_later_format_is_left_alone(dray, load_files):
    load_files(numbers(1))
    dray.query("UPDATE _dray.format SET version = 999")
    assert_says(load_files({"b.csv": numbers(2)}, code=1), "format 999", "later dray")
    assert loaded_numbers(dray) == [1]
