"""Services that share their state in PostgreSQL. `make test` also runs the service's other tests on that store."""

import os
import signal

import pytest
from support.gate import Gate
from support.replicas import place_dataset
from support.samples import assert_says, loaded_numbers, numbers
from support.service import CONFIGS, Transfer, config_body, eventually
from support.webhook import Receiver

SOURCE = "s3://acme/in/*"


@pytest.fixture
def first(dray, s3, replicas, new_database):
    """A replica whose dataset d is in PostgreSQL, where `dray` reads too."""
    for n in range(6):
        s3.put("acme", f"in/{n}.csv", numbers(n))
    dray.destination = new_database()
    service = replicas.add()
    place_dataset(service, dray.destination)
    return service


def count_events(replicas, name):
    return [[entry["event"] for entry in service.events()].count(name) for service in replicas.all]


def test_each_tick_fires_once_and_each_run_has_one_owner(dray, replicas, first):
    others = [replicas.add(), replicas.add()]
    transfers = [first.transfer(SOURCE, f"t{n}", schedule="* * * * *") for n in range(4)]
    for _ in range(3):
        first.advance(minutes=1)
        runs = [Transfer(others[1].admin, {"name": transfer.name}).settle() for transfer in transfers]
    assert [[run["state"] for run in each] for each in runs] == [["SUCCEEDED"] * 3] * 4
    assert sum(count_events(replicas, "run_started")) == 12
    assert [loaded_numbers(dray, f"d.t{n}") for n in range(4)] == [list(range(6))] * 4


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_the_run_of_a_dead_or_frozen_replica_is_taken_over(dray, s3, replicas, first, how):
    transfer = first.transfer(SOURCE, params={"schema": "n:INT64"})
    gate = Gate(s3, "in/5.csv")
    transfer.start()
    gate.await_arrivals()
    second = replicas.add()
    first.process.send_signal(how)
    gate.open()
    transfer.api = second.admin
    [run] = transfer.settle()
    assert (run["state"], run["counters"]["rows"]) == ("SUCCEEDED", 6)
    assert any(line.startswith("Resuming") for line in transfer.log(run))
    if how == signal.SIGKILL:
        first.wait(-how)
    else:
        first.process.send_signal(signal.SIGCONT)
        second.stop()
        transfer.api = first.admin
        assert transfer.run()["counters"]["rows"] == 0
        assert transfer.runs()[0] == run
    assert loaded_numbers(dray) == list(range(6))


def test_a_run_is_cancelled_through_any_replica(s3, replicas, first):
    gate = Gate(s3, "in/")
    transfer = first.transfer(SOURCE)
    [run] = transfer.start()
    gate.await_arrivals()
    replicas.add().dray.run("cancel", run["name"])
    assert [run["state"] for run in transfer.settle()] == ["CANCELLED"]
    gate.open()


def test_one_replica_notifies_and_another_does_after_its_death(replicas, first):
    with Receiver() as hook:
        first.restart(allow_url=hook.url)
        second = replicas.add(allow_url=hook.url)
        transfer = first.transfer(SOURCE, **hook.fields())
        transfer.api = second.admin
        transfer.run()
        eventually(lambda: count_events(replicas, "notification_delivered") == [1, 0])
        first.stop(signal.SIGKILL)
        transfer.run()
        eventually(lambda: count_events(replicas, "notification_delivered") == [1, 1])
        assert len(hook.posts) == 2


def test_replicas_outlast_the_loss_of_their_connections(postgres_server, first):
    transfer = first.transfer(SOURCE)
    postgres_server.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'dray'")
    assert transfer.run()["counters"]["rows"] == 6


def test_the_embedded_destination_is_refused_with_several(replicas):
    first = replicas.add()
    first.make_dataset()
    second = replicas.add()
    assert "one writer" in second.admin.refusal(400, "POST", CONFIGS, config_body())
    assert_says(second.dray.run("mk", "--dataset", "e", code=1), "2 replicas")
    second.stop()
    first.transfer(SOURCE)
    assert_says(second.dray.run("serve", "--listen=127.0.0.1:0", code=1), "Another replica runs", "one writer")


def test_a_replica_with_another_key_is_refused(replicas, tmp_path):
    replicas.add()
    (tmp_path / "other").write_bytes(os.urandom(32))
    stranger = replicas.prepare(secret_key_file=tmp_path / "other").dray
    assert_says(stranger.run("serve", "--listen=127.0.0.1:0", code=1), "is not that of the service's database")


def test_a_database_that_is_out_of_reach_is_named_without_its_password(dray):
    result = dray.run("serve", "--database=postgresql://ana:hunter2@127.0.0.1:1/state", code=1)
    assert_says(result, "The service's database failed", "--database")
    assert "hunter2" not in result.stderr
