"""One thing does not stop the others: a damaged record, idle connections, a long statement."""

import contextlib
import resource
import socket
from urllib.parse import urlsplit

import psycopg
import pytest
from support.samples import loaded_numbers, numbers
from support.service import CONFIGS, ON_DEMAND, eventually, execute_in_state
from support.webhook import Receiver

DAILY = {"schedule": "every day 12:00"}
OVERVIEW = "/dray/v1/projects/default/transfers"


def id_of(name):
    return name.rpartition("/")[2]


def damage(dray, table, name, change):
    execute_in_state(dray, f"UPDATE {table} SET {change} WHERE id = '{id_of(name)}'")


def test_damaged_transfers_stop_no_other(dray, s3, serve):
    service = serve()
    changes = [
        *(f"document = '{text}'" for text in ("{not json", "", "[]", '{"name": "x", "params": 1}')),
        *("secrets = 'junk'", "state = 99", "next_run_time = -9000000000000000000", "file_time = 9000000000000000000"),
    ]
    broken = [
        service.transfer("s3://acme/none/*", f"t{i}", expectFileWithin="1h", **DAILY) for i in range(len(changes))
    ]
    healthy = service.transfer("s3://acme/a*", **DAILY)
    for transfer, change in zip(broken, changes, strict=True):
        damage(dray, "configs", transfer.name, change)
    service.restart()
    service.advance(hours=3)
    assert healthy.await_runs(1)[0]["state"] == "SUCCEEDED"
    assert len(service.admin.get(CONFIGS)["transferConfigs"]) == len(changes) + 1
    assert service.admin.get(OVERVIEW, search="acme/a")["totalSize"] == 1
    assert len(service.admin.get(OVERVIEW)["transfers"]) == len(changes) + 1
    for transfer in broken[:4]:
        config = transfer.get()
        assert (config["state"], "is damaged" in config["error"]["message"]) == ("FAILED", True)
        assert service.metrics()[f'dray_transfer_failing{{project="default",transfer="{id_of(transfer.name)}"}}']
        assert "is damaged" in service.admin.refusal(400, "PATCH", transfer.path, {}, updateMask="disabled")
        service.admin.call("DELETE", transfer.path)
    assert "secret_access_key" in broken[4].await_runs(1)[0]["errorStatus"]["message"]
    assert "scheduler_failed" not in service.log_file.read_text()


def test_a_transfer_whose_record_is_put_right_skips_no_period(dray, s3, serve):
    service = serve()
    transfer = service.transfer("s3://acme/{run_date}/*", **DAILY)
    s3.put("acme", "20240131/a.csv", numbers(1))
    damage(dray, "configs", transfer.name, "document = 'x' || document")
    service.advance(days=2)
    damage(dray, "configs", transfer.name, "document = substr(document, 2)")
    service.advance(days=1)
    transfer.await_runs(3)
    assert loaded_numbers(dray) == [1]


def test_damaged_runs_stop_no_other(dray, s3, serve):
    service = serve()
    transfer = service.transfer("s3://acme/a*")
    changes = [
        "document = '{not json', counters = '[', origin = '\"', error_message = 'no code', error_code = NULL",
        "state = 99, table_id = 'junk', run_time = 9000000000000000000",
        "state = 99, end_time = NULL",
        "state = 3, end_time = NULL, claim = NULL, replica = NULL, announced = '['",
    ]
    runs = [transfer.run() for _ in changes]
    for run, change in zip(runs, changes, strict=True):
        damage(dray, "runs", run["name"], change)
    execute_in_state(dray, "UPDATE messages SET severity = 99")
    transfer.run()
    assert {run["name"] for run in runs} < {run["name"] for run in transfer.runs()}
    assert all(transfer.log(run) for run in runs)
    assert service.admin.get(f"{transfer.path}/transferResources")
    assert len(service.admin.get(OVERVIEW)["transfers"][0]["recentRuns"]) == len(changes) + 1


@pytest.mark.sqlite
def test_a_run_whose_transfer_is_missing_stops_no_other(dray, s3, serve):
    service = serve()
    lost, healthy = service.transfer("s3://acme/none/*", "u"), service.transfer("s3://acme/a*", **DAILY)
    damage(dray, "runs", lost.run()["name"], "config_id = 'junk', state = 2, end_time = NULL")
    service.advance(hours=3)
    assert healthy.await_runs(1)[0]["state"] == "SUCCEEDED"


@pytest.mark.parametrize("change", ["kind = 'junk'", "event = 99", "run_id = NULL, arrival = '{'", "server = ''"])
def test_a_damaged_notification_holds_up_no_other(dray, s3, serve, change):
    with Receiver() as hook:
        service = serve(allow_url=hook.url)
        transfer = service.transfer("s3://acme/a*", **hook.fields())
        transfer.run()
        eventually(lambda: execute_in_state(dray, "SELECT 1 FROM notifications WHERE due_time IS NULL"))
        execute_in_state(dray, f"UPDATE notifications SET due_time = 0, state = 'PENDING', {change}")
        second = transfer.run()
        eventually(lambda: second["name"].encode() in hook.posts[-1].body)


def test_a_damaged_destination_fails_only_its_own_transfers(dray, s3, serve, tmp_path):
    service = serve()
    dray.run("destination", "add", "other", f"duckdb:{tmp_path}/other.duckdb")
    dray.run("mk", "--dataset", "e", "--destination=other")
    broken = service.transfer("s3://acme/a*", destinationDatasetId="e", **DAILY)
    healthy = service.transfer("s3://acme/a*", **DAILY)
    execute_in_state(dray, "UPDATE destinations SET url = 'junk'")
    execute_in_state(dray, "UPDATE datasets SET document = '[]'")
    service.advance(hours=3)
    assert [transfer.await_runs(1)[0]["state"] for transfer in (broken, healthy)] == ["FAILED", "SUCCEEDED"]
    assert len(service.admin.get("/bigquery/v2/projects/default/datasets")["datasets"]) == 2
    assert len(service.admin.get("/dray/v1/projects/default/destinations")["destinations"]) == 2


@pytest.mark.parametrize("sent", [b"", b"GET /healthz HTTP/1.1\r\n"])
def test_idle_connections_keep_nobody_out(serve, sent):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    service = serve(request_seconds=3600)
    address = urlsplit(service.url)
    with contextlib.ExitStack() as idle:
        for count in range(1, 2201):
            idle.enter_context(socket.create_connection((address.hostname, address.port))).send(sent)
            if count % 550 == 0:
                assert service.admin.get("/healthz") == {"status": "ok"}


@pytest.fixture
def merging(dray, s3, serve, new_database):
    """A transfer into PostgreSQL whose next run merges, under the shortest limit on stalls. And its warehouse."""
    service = serve(stall_seconds=1)
    url = new_database()
    dray.run("destination", "add", "warehouse", url)
    dray.run("mk", "--dataset", "e", "--destination=warehouse")
    params = {"write_disposition": "MERGE", "merge_keys": "id"}
    dray.run("load", "s3://acme/a.csv", "e.t", f"--destination={url}")
    s3.put("acme", "b.csv", "id,name\n1,new\n")
    with psycopg.connect(url, autocommit=True) as connection:
        yield service.transfer("s3://acme/*", params=params, destinationDatasetId="e", **ON_DEMAND), connection


def test_a_long_statement_is_no_stall(merging):
    transfer, warehouse = merging
    warehouse.execute(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(3); RETURN OLD; END';"
        "CREATE TRIGGER slow BEFORE DELETE ON e.t FOR EACH ROW EXECUTE FUNCTION slow()"
    )
    transfer.start()
    [run] = eventually(lambda: [run for run in transfer.runs() if run["retries"] or "endTime" in run])
    assert (run["state"], run["retries"]) == ("SUCCEEDED", 0)


def test_waiting_for_a_lock_is_a_stall(merging):
    transfer, warehouse = merging
    with warehouse.transaction():
        warehouse.execute("LOCK TABLE e.t")
        [run] = transfer.start()
        eventually(lambda: transfer.runs()[0]["retries"])
    assert "made no progress" in transfer.log(run)[-1]
