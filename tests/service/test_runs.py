"""How runs execute: side by side, again after a failure, and across the service's death."""

import random
import signal
import time

import pytest
from support.fake_s3 import refusal
from support.gate import Gate
from support.samples import ONE_ROW, assert_says, loaded_numbers, numbers
from support.service import CONFIGS, KEYS, config_body, eventually

from tools import minio


@pytest.fixture
def serve(dray, s3, serve):
    # The S3 client's own retries take real time.
    dray.env["AWS_MAX_ATTEMPTS"] = "1"
    return serve


def states(*transfers):
    return [run["state"] for transfer in transfers for run in transfer.runs()]


def test_runs_go_side_by_side_up_to_the_limit_and_one_to_a_table(s3, serve):
    service = serve(max_runs=2)
    gate = Gate(s3, "a")
    transfers = [service.transfer("s3://acme/a*", table) for table in ("t", "T$20240101", "u", "v")]
    for transfer in transfers:
        transfer.start()
    gate.await_arrivals(2)
    service.advance(seconds=1)
    assert states(*transfers) == ["RUNNING", "PENDING", "RUNNING", "PENDING"]
    assert service.metrics()['dray_runs{state="PENDING"}'] == 2
    gate.open()
    assert [transfer.settle()[0]["state"] for transfer in transfers] == ["SUCCEEDED"] * 4


def test_a_run_that_is_stuck_in_a_commit_holds_up_no_other(dray, s3, service):
    for index in range(8):
        s3.put("acme", f"slow/{index}.csv", numbers(index))
    s3.put("acme", "slow/8-stuck.csv", numbers(8))
    gate = Gate(s3, "stuck")
    stuck = service.transfer("s3://acme/slow/*")
    [run] = stuck.start()
    gate.await_arrivals()
    assert service.transfer("s3://acme/a*", "other").run()["counters"]["rows"] == 1
    progress = eventually(lambda: (counters := stuck.runs()[0]["counters"]).get("phase") == "loading" and counters)
    assert (progress["total_files"], stuck.state(run)) == (9, "RUNNING")
    gate.open()
    stuck.settle()
    assert loaded_numbers(dray) == list(range(9))


def test_many_first_loads_into_one_warehouse_at_once(dray, s3, serve):
    service = serve(max_runs=8)
    gate = Gate(s3, "a")
    transfers = [service.transfer("s3://acme/a*", f"t{index}") for index in range(8)]
    for transfer in transfers:
        transfer.start()
    gate.await_arrivals(8)
    gate.open()
    assert [transfer.settle()[0]["state"] for transfer in transfers] == ["SUCCEEDED"] * 8
    assert dray.query("SELECT count(DISTINCT file_id), sum(row_count) FROM _dray.files") == [("8", "8")]


def test_a_stalled_run_is_stopped_and_retried(s3, serve):
    service = serve(stall_seconds=1)
    gate = Gate(s3, "a")
    transfer = service.transfer("s3://acme/a*")
    [run] = transfer.start()
    eventually(lambda: transfer.runs()[0]["retries"])
    assert "made no progress for 1 s" in transfer.log(run)[-1]
    gate.open()


def test_a_transient_failure_is_retried_with_backoff(dray, s3, serve):
    service = serve(max_attempts=3)
    s3.script("list", refusal(503, "SlowDown"), times=4)
    transfer = service.transfer("s3://acme/*")
    [run] = transfer.start()
    for retries, backoff in (1, 5), (2, 20):
        eventually(lambda retries=retries: transfer.runs()[0]["retries"] == retries)
        service.advance(seconds=backoff - 1)
        assert (transfer.state(run), len(s3.seen("list"))) == ("PENDING", retries)
        service.advance(seconds=1)
    [ended] = transfer.settle()
    assert (ended["state"], ended["errorStatus"]["code"], len(s3.seen("list"))) == ("FAILED", 14, 3)
    assert any(line.startswith("Attempt 2 of 3 failed, and the next is in 20 s.") for line in transfer.log(run))

    transfer.start()
    eventually(lambda: transfer.runs()[1]["retries"])
    transfer.run()
    assert (states(transfer), dray.count()) == (["FAILED", "SUCCEEDED", "SUCCEEDED"], 1)


def test_a_lasting_failure_is_not_retried(service):
    run = service.transfer("s3://acme/*", params={"access_key_id": "unknown"}).run("FAILED")
    assert (run["retries"], run["errorStatus"]["code"]) == (0, 16)


def test_cancelling_a_waiting_run_and_a_running_one(dray, s3, service):
    gate = Gate(s3, "a.csv")
    transfer = service.transfer("s3://acme/*")
    running, waiting = transfer.start() + transfer.start()
    gate.await_arrivals()
    assert service.admin.post(f"/dray/v1/{waiting['name']}:cancel")["state"] == "CANCELLED"
    service.admin.post(f"/dray/v1/{running['name']}:cancel")
    for run in transfer.settle():
        assert (run["state"], run["errorStatus"]["code"]) == ("CANCELLED", 1)
        assert "cancelled by admin" in run["errorStatus"]["message"]
    assert "already ended" in service.admin.refusal(400, "POST", f"/dray/v1/{running['name']}:cancel")
    gate.open()
    transfer.run()
    assert dray.count() == 1


def test_deleting_a_transfer_stops_its_run(dray, s3, serve):
    service = serve(max_runs=1)
    s3.put("acme", "b.csv", ONE_ROW)
    gate = Gate(s3, "a.csv")
    deleted = service.transfer("s3://acme/a*")
    deleted.start()
    gate.await_arrivals()
    service.admin.call("DELETE", deleted.path)
    service.transfer("s3://acme/b*").run()
    assert dray.query("SELECT key FROM _dray.files") == [("b.csv",)]


def test_sigterm_lets_runs_end_and_starts_no_more(dray, s3, serve):
    service = serve(drain_seconds=600)
    gate = Gate(s3, "a.csv")
    transfer = service.transfer("s3://acme/*")
    transfer.start()
    gate.await_arrivals()
    service.process.terminate()
    eventually(lambda: service.admin.send("GET", "/healthz")[0] == 503)
    service.transfer("s3://acme/*", "u").start()
    gate.open()
    service.wait()
    assert (dray.count(), dray.run("show", "d.u", code=None).returncode) == (1, 1)
    service.start()
    eventually(lambda: dray.run("show", "d.u", code=None).returncode == 0)


@pytest.mark.parametrize(("how", "words"), [(signal.SIGTERM, "stopped during"), (signal.SIGKILL, "died during")])
def test_a_run_that_was_cut_short_goes_on_from_its_last_commit(dray, s3, service, how, words):
    for day in (1, 2):
        s3.put("acme", f"2024010{day}/{day}.csv", numbers(day))
    gate = Gate(s3, "2.csv")
    transfer = service.transfer("s3://acme/{run_date}/*", params={"lookback": "1d"})
    [run] = transfer.start(requestedRunTime="2024-01-02T00:00:00Z")
    gate.await_arrivals()
    service.stop(how)
    assert loaded_numbers(dray) == [1]
    gate.open()
    service.start()
    [ended] = transfer.settle()
    assert (ended["name"], ended["state"], loaded_numbers(dray)) == (run["name"], "SUCCEEDED", [1, 2])
    assert [ended["counters"][name] for name in ("files", "rows", "already_loaded")] == [2, 2, 0]
    assert any(words in line for line in transfer.log(run))


def test_kill_9_at_random_moments(dray, bucket, minio_server, serve):
    dray.env["AWS_ENDPOINT_URL"] = minio_server.url
    service = serve()
    for day in range(1, 13):
        bucket.put(f"202401{day:02}/a.csv", numbers(*range(day * 5000, (day + 1) * 5000)))
    transfer = service.transfer(bucket.url("{run_date}/*"))
    transfer.start(requestedTimeRange={"startTime": "2024-01-01T00:00:00Z", "endTime": "2024-01-13T00:00:00Z"})
    moments = random.Random(4)
    for _ in range(8):
        time.sleep(moments.uniform(0, 0.25))
        service.stop(signal.SIGKILL)
        service.start()
    assert [(run["state"], run["counters"]["rows"]) for run in transfer.settle()] == [("SUCCEEDED", 5000)] * 12
    assert dray.query("SELECT count(*), count(DISTINCT COLUMNS('^[^_]')) FROM d.t") == [("60000", "60000")]


def test_a_home_has_one_service(dray, service):
    assert_says(dray.run("serve", "--listen=127.0.0.1:0", code=1), "Another dray serve is running")
    assert service.admin.get("/healthz") == {"status": "ok"}


def test_an_endpoint_must_be_allowed_when_saved_and_when_run(dray, bucket, minio_server, s3, serve):
    service = serve(allow_url=minio_server.url)
    service.transfer("s3://acme/*", params={"endpoint_url": s3.url}).run()
    transfer = service.transfer(bucket.url(), params={"endpoint_url": minio_server.url})
    transfer.run()
    service.restart()
    assert f"--allow_url={minio_server.url}" in transfer.run("FAILED")["errorStatus"]["message"]
    assert transfer.patch("disabled", disabled=True)["disabled"]


def test_a_role_is_assumed_with_the_project_s_own_external_id(dray, moto, serve):
    bucket = minio.Bucket(moto, "acme")
    bucket.put("a.csv", ONE_ROW)
    dray.env |= {"AWS_ENDPOINT_URL": moto.url, **moto.add_caller()}
    service = serve(aws_principal=moto.caller_arn)
    shown = service.admin.get("/dray/v1/projects/default/externalId")
    [statement] = shown["trust_policy"]["Statement"]
    assert statement["Principal"] == {"AWS": moto.caller_arn}
    assert statement["Condition"] == {"StringEquals": {"sts:ExternalId": shown["external_id"]}}
    params = {**dict.fromkeys(KEYS), "role_arn": moto.add_role(shown["external_id"])}
    service.make_dataset(project="other")
    with moto.checking():
        service.transfer(bucket.url(), params=params).run()
        refused = service.transfer(bucket.url(), params=params, project="other").run("FAILED")
    assert (dray.count(), refused["retries"]) == (1, 0)
    assert "external id" in refused["errorStatus"]["message"]
    chosen = config_body(params={**params, "external_id": shown["external_id"]})
    assert "no parameter" in service.admin.refusal(400, "POST", CONFIGS, chosen)
    assert service.restart().admin.get("/dray/v1/projects/default/externalId")["external_id"] == shown["external_id"]
