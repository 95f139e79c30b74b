"""Threads, memory and requests: dray uses what it is given, and the table does not depend on it."""

import contextlib
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.bigquery import QUERIES, rows_of, select
from support.dray import READER
from support.fake_s3 import refusal
from support.samples import assert_says, loaded_numbers, numbers
from support.service import eventually

from tools import measure

ROWS = 300_000


def test_one_object_gives_the_same_rows_on_any_number_of_threads(dray, tmp_path):
    rows = [f'{n},"line\n{n},""x""\n{n + 1},y"\n' for n in range(ROWS)]
    rows[-5] = "bad,x\n"
    (tmp_path / "a.csv").write_text("n,note\n" + "".join(rows))
    for threads in 1, 7:
        table = f"d.t{threads}"
        result = dray.load(tmp_path / "a.csv", table, threads=threads, schema="n:INT64,note:STRING", max_bad_records=1)
        assert_says(result, f"line {2 + 3 * (ROWS - 5)}")
        note = """'line' || chr(10) || n || ',"x"' || chr(10) || n + 1 || ',y'"""
        right = f"SELECT count(DISTINCT n), count(*) FROM {table} WHERE note = {note} AND _src_row = n + 1"
        assert dray.query(right) == [(str(ROWS - 1),) * 2]
        assert dray.count(table) == ROWS - 1


def test_memory_stays_under_its_limit_whatever_the_threads(dray, tmp_path):
    block = "".join(f"{n},{n * 7919:x}{'.' * (n % 90)}\n" for n in range(ROWS))
    (tmp_path / "a.csv").write_text("n,note\n" + block * 16)
    command = [str(READER), "load", str(tmp_path / "a.csv"), "d.t", "--threads=16", "--memory_limit=256MB"]
    assert measure.run(command, dray.env).peak_memory < 256_000_000
    assert dray.count() == 16 * ROWS


@pytest.mark.parametrize(
    ("flag", "phrase"),
    [("--threads=0", "from 1 to"), ("--memory_limit=100MB", "from 256MB"), ("--memory_limit=lots", '"lots"')],
)
def test_a_limit_that_cannot_hold_is_refused(dray, tmp_path, flag, phrase):
    assert_says(dray.run("load", tmp_path / "a.csv", "d.t", flag, code=2), phrase)


def test_a_store_that_says_to_slow_down_gets_fewer_requests_at_once(dray, s3):
    objects, seats = 400, threading.Semaphore(4)

    def serve_four_at_once(request):
        if not seats.acquire(blocking=False):
            return refusal(503, "SlowDown")
        time.sleep(0.005)
        seats.release()
        return None

    for n in range(objects):
        s3.put("acme", f"in/{n}.csv", numbers(n))
    s3.hook = serve_four_at_once
    dray.load("s3://acme/in/*")
    assert loaded_numbers(dray) == list(range(objects))
    assert len(s3.seen("get")) < 1.5 * objects


def test_queries_that_take_all_memory_do_not_fail_a_run(dray, s3, serve):
    """The query keeps most of the memory in a list, which DuckDB cannot spill, and then never ends."""
    heavy = """SELECT count(*) FROM range(1000000000000000),
               (SELECT list(repeat('x', 1000) || range) AS texts FROM range(45000))
               WHERE length(texts[range % 7 + 1]) = range % 5"""
    s3.put("acme", "a.csv", "n,note\n" + "".join(f"{n},{n * 7919:x}{'.' * 90}\n" for n in range(ROWS)))
    service = serve(memory_limit="400MB", query_seconds=5)
    transfer = service.transfer("s3://acme/*")
    has_ended, replies = threading.Event(), []

    def keep_querying():
        while not has_ended.is_set():
            replies.append(service.admin.send("POST", QUERIES, {"query": heavy}))

    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(keep_querying) for _ in range(3)]
        try:
            eventually(lambda: "Out of Memory" in str(replies))
            transfer.run()
        finally:
            has_ended.set()
    assert not any(asker.exception() for asker in askers)
    assert select(service.admin, "SELECT count(*) FROM d.t") == [(str(ROWS),)]


def test_a_warehouse_that_is_slow_to_open_holds_up_no_other(dray, serve):
    """Its mark is a pipe, so that opening it takes until the test closes that."""
    service = serve()
    service.make_dataset(project="other")
    os.mkfifo(mark := dray.home / "projects/other/warehouse.duckdb.in-use")

    def open_once_it_is_read():
        with contextlib.suppress(OSError):
            return os.open(mark, os.O_WRONLY | os.O_NONBLOCK)

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(service.admin.post, QUERIES.replace("default", "other"), {"query": "SELECT 2"})
        pipe = eventually(open_once_it_is_read)
        try:
            assert select(service.admin, "SELECT 1") == [("1",)]
            assert not slow.done()
        finally:
            mark.unlink()
            os.close(pipe)
        assert rows_of(slow.result()) == [("2",)]
