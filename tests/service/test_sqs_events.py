"""A transfer with a queue loads objects as S3 announces them. moto plays S3, SQS, SNS and EventBridge."""

import json
import signal
from urllib.parse import quote_plus

import pytest
from support.column_rules import KEY, SECRET, hashed
from support.fake_s3 import refusal
from support.gate import Gate
from support.samples import assert_says, loaded_numbers, numbers
from support.service import CONFIGS, ON_DEMAND, config_body, eventually

from tools import minio
from tools.events import Queue

DAILY = {"schedule": "every day 03:00"}


def event(key, bucket="acme", name="ObjectCreated:Put"):
    details = {"bucket": {"name": bucket}, "object": {"key": quote_plus(key, "/"), "eTag": "stale", "size": 1}}
    return json.dumps({"Records": [{"eventName": name, "s3": details}]})


@pytest.fixture
def queue(moto):
    return Queue(moto, "arrivals")


@pytest.fixture
def listen(serve, queue, fake_s3):
    """Makes a transfer of the scripted S3's bucket, for which the test sends the events itself."""
    fake_s3.buckets["acme"] = {}
    service = serve(allow_url=fake_s3.url)

    def make(**params):
        params = {"sqs_queue_url": queue.url, "sqs_batch_seconds": 0, "endpoint_url": fake_s3.url, **params}
        return service.transfer("s3://acme/in/*", params=params, **DAILY)

    make.service = service
    return make


def drain(queue, transfer):
    eventually(lambda: not queue.count())
    return transfer.settle()


@pytest.mark.parametrize("route", ["direct", "sns", "eventbridge"])
def test_an_upload_becomes_a_row(dray, moto, queue, serve, route):
    bucket = minio.Bucket(moto, "acme")
    getattr(queue, f"follow_{route}")(bucket)
    transfer = serve().transfer(bucket.url("in/*"), params={"sqs_queue_url": queue.url}, **DAILY)
    for n, key in enumerate(["in/a.csv", "in/a b+é%41.csv", "elsewhere.csv"]):
        bucket.put(key, numbers(n))
    runs = drain(queue, transfer)
    assert {(run["origin"], run["state"]) for run in runs} == {("event", "SUCCEEDED")}
    assert loaded_numbers(dray) == [0, 1]


def test_events_of_one_window_share_a_run_that_lists_nothing(dray, listen, queue, fake_s3):
    for n in range(25):
        fake_s3.put("acme", f"in/{n}.csv", numbers(n))
        queue.send(event(f"in/{n}.csv"))
    [run] = drain(queue, listen(sqs_batch_seconds=3))
    assert run["counters"]["files"] == 25
    assert loaded_numbers(dray) == list(range(25))
    assert fake_s3.seen("list") == []


def test_an_event_applies_the_preset_and_the_column_rules(dray, listen, queue, fake_s3):
    transfer = listen(preset="vpc_flow", hash_columns="srcaddr", exclude_columns="dstaddr", hash_key=KEY)
    fake_s3.put("acme", "in/a.log", f"account-id srcaddr dstaddr bytes\n012345678901 a.{SECRET} b.{SECRET} -\n")
    queue.send(event("in/a.log"))
    [run] = drain(queue, transfer)
    assert (run["origin"], dray.rows()) == ("event", [("012345678901", hashed(f"a.{SECRET}"), None)])
    patched = transfer.patch("params", params={**transfer.get()["params"], "hash_key": KEY})
    replies = json.dumps([patched, transfer.get(), transfer.api.get(CONFIGS), run, transfer.log(run)])
    assert KEY not in replies
    assert SECRET not in replies


def test_repeated_late_foreign_and_malformed_events_change_nothing(dray, listen, queue, fake_s3):
    transfer = listen()
    fake_s3.put("acme", "in/a.csv", numbers(1))
    fake_s3.put("acme", "in/b.csv", numbers(2))
    queue.send(event("in/a.csv"))
    drain(queue, transfer)
    malformed = ["{", "[]", '{"Records": [5]}', '{"Message": "hello"}']
    others = [
        event("in/a.csv"),
        event("in/gone.csv"),
        event("in/b.csv", "other"),
        event("in/a.csv", name="ObjectRemoved:Delete"),
    ]
    for body in [*malformed, *others, event("in/\0.csv"), '{"Event": "s3:TestEvent"}']:
        queue.send(body)
    assert {run["state"] for run in drain(queue, transfer)} == {"SUCCEEDED"}
    assert loaded_numbers(dray) == [1]
    assert [entry["event"] for entry in listen.service.events()].count("message_ignored") == len(malformed)


def test_the_schedule_finds_what_no_event_announced(dray, listen, queue, fake_s3):
    transfer = listen(write_disposition="REPLACE_FILE", remove_deleted=True)
    for n in 1, 2:
        fake_s3.put("acme", f"in/{n}.csv", numbers(n))
        queue.send(event(f"in/{n}.csv"))
        drain(queue, transfer)
    fake_s3.put("acme", "in/3.csv", numbers(3))
    fake_s3.delete("acme", "in/1.csv")
    assert loaded_numbers(dray) == [1, 2]
    listen.service.advance(days=1)
    transfer.settle()
    assert loaded_numbers(dray) == [2, 3]


def test_a_message_stays_until_its_object_is_committed(dray, listen, queue, fake_s3):
    transfer = listen(schema="n:INT64")
    gate = Gate(fake_s3, "in/a.csv")
    fake_s3.put("acme", "in/a.csv", numbers(1))
    queue.send(event("in/a.csv"))
    gate.await_arrivals()
    listen.service.stop(signal.SIGKILL)
    gate.open()
    assert queue.count() == 1
    listen.service.start(allow_url=fake_s3.url, drain_seconds=0)
    transfer.settle()
    assert loaded_numbers(dray) == [1]


def test_a_message_stays_when_its_run_fails(listen, queue, fake_s3):
    transfer = listen()
    fake_s3.hook = lambda request: refusal(403, "InvalidAccessKeyId")
    queue.send(event("in/a.csv"))
    [run] = transfer.await_runs(1)
    assert "the access key is unknown" in run["errorStatus"]["message"]
    assert queue.count() == 1


@pytest.mark.parametrize("state", ["set_aside", "unreadable"])
def test_an_object_that_fails_is_recorded_and_later_events_do_not_hide_it(dray, listen, queue, fake_s3, state):
    transfer = listen(schema="n:INT64")
    fake_s3.hook = lambda request: (
        state == "unreadable" and request.key == "in/bad.csv" and refusal(403, "AccessDenied")
    )
    for key, value in ("in/bad.csv", "x"), ("in/good.csv", 1):
        fake_s3.put("acme", key, numbers(value))
        queue.send(event(key))
        runs = drain(queue, transfer)
    assert [run["state"] for run in runs] == ["FAILED", "SUCCEEDED"]
    assert dray.query("SELECT state FROM _dray.files WHERE key = 'in/bad.csv'") == [(state,)]
    assert [value for name, value in listen.service.metrics().items() if "transfer_failing" in name] == [1]
    assert transfer.get()["state"] == "FAILED"


def test_a_queue_that_cannot_be_read_fails_a_run(listen, queue):
    [run] = listen(sqs_queue_url=f"{queue.url}-missing").await_runs(1)
    assert "-missing: it does not exist" in run["errorStatus"]["message"]


def test_a_disabled_transfer_leaves_its_messages(dray, listen, queue, fake_s3):
    transfer = listen(sqs_queue_url=None)
    transfer.patch("disabled,params", disabled=True, params={**transfer.get()["params"], "sqs_queue_url": queue.url})
    fake_s3.put("acme", "in/a.csv", numbers(1))
    queue.send(event("in/a.csv"))
    listen.service.advance(minutes=1)
    assert (queue.count(), transfer.runs()) == (1, [])
    transfer.patch("disabled", disabled=False)
    drain(queue, transfer)
    assert loaded_numbers(dray) == [1]


def test_what_a_queue_rules_out_is_refused(dray, serve):
    service = serve(allow_url="http://127.0.0.1:1/1/")
    on_aws = {"sqs_queue_url": "https://sqs.eu-west-1.amazonaws.com/123456789012/arrivals"}
    for phrase, params, fields in [
        ("needs a schedule", on_aws, ON_DEMAND),
        ("WRITE_TRUNCATE", {**on_aws, "write_disposition": "WRITE_TRUNCATE"}, {"disabled": True}),
        ("ABORT", {**on_aws, "on_bad_file": "ABORT"}, {"disabled": True}),
        ("may call", {"sqs_queue_url": "http://127.0.0.1:1/1/q"}, {"disabled": True}),
        ("may call", {"sqs_queue_url": "https://sqs.eu-west-1.amazonaws.com.example/1/q"}, {"disabled": True}),
    ]:
        assert phrase in service.admin.refusal(400, "POST", CONFIGS, config_body(params=params, **fields))
    assert_says(dray.load("s3://acme/*", code=2, **on_aws), "is for a transfer")


def test_an_event_for_the_period_before_is_loaded(dray, listen, queue, fake_s3):
    transfer = listen(data_path="s3://acme/{run_date}/*")
    transfer.run()
    listen.service.advance(hours=14)
    fake_s3.put("acme", "20240131/late.csv", numbers(1))
    queue.send(event("20240131/late.csv"))
    eventually(lambda: len(transfer.runs()) == 2)
    assert drain(queue, transfer)[-1]["origin"] == "event"
    assert loaded_numbers(dray) == [1]


def test_a_delivery_loads_with_the_event_of_its_marker(dray, listen, queue, drop):
    transfer = listen(ready_marker="_SUCCESS", replace_by="day")
    for version, rows in ("v1", [1, 2]), ("v2", [3, 4]):
        for key, body in [*((f"{n}.csv", [n]) for n in rows), ("_SUCCESS", "")]:
            drop.put(f"day=1/{version}/{key}", body)
            queue.send(event(f"in/day=1/{version}/{key}"))
        runs = drain(queue, transfer)
        assert loaded_numbers(dray) == rows
    assert [run["counters"]["files"] for run in runs] == [2, 2]


def test_a_manifest_loads_with_the_event_of_its_last_object(dray, listen, queue, drop):
    transfer = listen(manifest="manifest")
    drop.put("1.csv", [1])
    drop.manifest("manifest", "1.csv", "2.csv")
    queue.send(event("in/manifest"))
    assert drain(queue, transfer)[0]["counters"]["waiting"] == 1
    drop.put("2.csv", [2])
    queue.send(event("in/2.csv"))
    drain(queue, transfer)
    assert loaded_numbers(dray) == [1, 2]


def test_events_replace_objects_that_they_do_not_name(dray, listen, queue, drop):
    transfer = listen(replace_by="day")
    for key, n, age in ("a.csv", 1, 0), ("b.csv", 2, 0), ("late.csv", 3, 100):
        drop.put(f"day=1/{key}", [n], age)
        queue.send(event(f"in/day=1/{key}"))
        drain(queue, transfer)
    assert loaded_numbers(dray) == [2]
