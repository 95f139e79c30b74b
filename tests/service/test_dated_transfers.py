"""A transfer with a dated path loses no period: not to a late file, nor to a run that failed."""

import json
from datetime import timedelta

import pytest
from support.fake_s3 import refusal
from support.gate import Gate
from support.samples import loaded_numbers, numbers
from support.service import START, eventually, rfc3339
from support.webhook import Receiver

PATH = "s3://acme/{run_date}/*"
DAYS = ["20240131", "20240201", "20240202", "20240203"]
NOON = START.replace(hour=12, minute=0, second=0)
TYPED = {"schema": "n:INT64"}
TRUNCATE = {"write_disposition": "WRITE_TRUNCATE"}


def noon_of(day):
    return rfc3339(NOON + timedelta(days=day))


class Feed:
    """A transfer that runs at noon, from the day 0 on."""

    def __init__(self, service, s3, table="t", params=None, **fields):
        self.service, self.s3, self.denied = service, s3, set()
        self.transfer = service.transfer(PATH, table, params, **{"schedule": "every day 12:00", **fields})
        s3.hook = self._deny

    def _deny(self, request):
        is_denied = request.query.get("prefix") in {f"{DAYS[day]}/" for day in self.denied}
        return refusal(403, "AccessDenied") if is_denied else None

    def put(self, day, value, name=None):
        self.s3.put("acme", f"{DAYS[day]}/{name or value}.csv", numbers(value))

    def start(self, day, hours=0):
        self.service.advance(seconds=(NOON + timedelta(days=day, hours=hours) - self.service.now).total_seconds())
        return self.transfer.runs()[-1]

    def run(self, day, state="SUCCEEDED", hours=0):
        self.start(day, hours)
        run = self.transfer.settle()[-1]
        assert run["state"] == state, run
        return run

    def failing(self):
        """The paths of the failing periods, once every view of the transfer agrees."""
        config = self.transfer.get()
        paths = [period["path"].split("/")[3] for period in config.get("failingPeriods", [])]
        labels = f'{{project="default",transfer="{self.transfer.name.rpartition("/")[2]}"}}'
        metrics = self.service.metrics()
        listed = self.service.admin.get("/dray/v1/projects/default/transfers", states="FAILED")["totalSize"]
        assert metrics[f"dray_transfer_periods_failing{labels}"] == len(paths)
        assert (config["state"] == "FAILED") == metrics[f"dray_transfer_failing{labels}"] == listed == bool(paths)
        return paths


@pytest.fixture
def feed(s3, serve):
    service = serve()
    return lambda *args, **fields: Feed(service, s3, *args, **fields)


def commits(dray):
    return dray.count("_dray.commits")


@pytest.mark.parametrize(
    ("table", "place"), [("t", "t_view WHERE _PARTITIONDATE = '2024-01-31'"), ("t_{run_date}", "t_20240131")]
)
def test_a_late_file_lands_where_its_period_does(dray, feed, table, place):
    daily = feed(table)
    daily.put(0, 1)
    daily.run(0)
    daily.put(0, 2)
    daily.put(1, 3)
    assert daily.run(1)["counters"]["files"] == 2
    assert loaded_numbers(dray, f"d.{place}") == [1, 2]
    daily.s3.requests.clear()
    daily.run(2)
    assert {request.query["prefix"] for request in daily.s3.seen("list")} == {f"{DAYS[1]}/", f"{DAYS[2]}/"}


def test_every_run_of_a_period_covers_the_period_before(dray, feed):
    twice_daily = feed(schedule="0 12,13 * * *")
    twice_daily.run(0, hours=1)
    twice_daily.run(1)
    twice_daily.put(0, 1)
    twice_daily.run(1, hours=1)
    assert loaded_numbers(dray) == [1]


def test_a_lookback_of_0_covers_only_what_failed(dray, feed):
    daily = feed(params={"lookback": "0"})
    daily.run(0)
    daily.put(0, 1)
    daily.put(1, 2)
    daily.denied = {1}
    daily.run(1, "FAILED")
    daily.denied = set()
    daily.run(2)
    assert loaded_numbers(dray) == [2]


def test_a_failed_period_is_tried_and_shown_until_it_succeeds(dray, s3, serve):
    with Receiver() as hook:
        service = serve(allow_url=hook.url)
        daily = Feed(service, s3, notificationWebhook=hook.fields()["notificationWebhook"])
        for day in range(4):
            daily.put(day, day)
        daily.denied = {0}
        daily.run(0, "FAILED")
        assert f"In the period of {noon_of(0)}" in daily.run(1, "FAILED")["errorStatus"]["message"]
        daily.run(2, "FAILED")
        assert loaded_numbers(dray) == [1, 2]
        daily.transfer.run(requestedRunTime=noon_of(1))
        assert daily.failing() == [DAYS[0]]
        assert ",FAILED," in dray.run("ls", "--transfer_config", "--format=csv").stdout
        assert f"{DAYS[0]}/*" in dray.run("show", "--transfer_config", daily.transfer.name).stdout
        service.restart(allow_url=hook.url)
        daily.denied = set()
        daily.run(3)
        assert (loaded_numbers(dray), daily.failing()) == ([0, 1, 2, 3], [])
        eventually(lambda: len(hook.posts) == 5)
    assert hook.events() == ["run.failed", "run.failed_again", "run.failed_again", "run.succeeded", "run.recovered"]


def test_a_success_elsewhere_tells_of_the_failing_period(s3, serve):
    with Receiver() as hook:
        service = serve(allow_url=hook.url)
        daily = Feed(service, s3, **hook.fields())
        daily.denied = {0}
        service.advance(days=3)
        daily.transfer.run("FAILED", requestedRunTime=noon_of(0))
        daily.transfer.run(requestedRunTime=noon_of(1))
        eventually(lambda: len(hook.posts) == 2)
    assert f"still failing, in the period of {noon_of(0)}" in json.loads(hook.posts[1].body)["text"]


@pytest.mark.parametrize("lookback", [None, "1d"])
def test_a_bad_file_keeps_its_period_failing_until_it_is_mended(dray, feed, lookback):
    daily = feed(params=TYPED | {"lookback": lookback})
    daily.run(0)
    daily.put(0, "bad", "late")
    daily.run(1, "FAILED")
    daily.run(2, "FAILED")
    daily.run(3, "FAILED")
    assert daily.failing() == [DAYS[0]]
    daily.put(0, 1, "late")
    daily.transfer.run()
    assert (loaded_numbers(dray), daily.failing()) == ([1], [])


def test_a_period_can_be_given_up(dray, feed):
    daily = feed()
    daily.denied = {0}
    daily.run(0, "FAILED")
    dray.run("cancel", daily.transfer.name, "--run_time=2024-01-31")
    dray.run("cancel", daily.transfer.name, "--run_time=2024-01-31", code=1)
    daily.run(1)
    assert daily.failing() == []


@pytest.mark.parametrize("method", ["cancel", "delete"])
def test_the_period_of_a_lost_run_is_covered(dray, feed, method):
    daily = feed(params={"lookback": "0"})
    daily.put(0, 1)
    gate = Gate(daily.s3, DAYS[0])
    run = daily.start(0)
    gate.await_arrivals()
    if method == "cancel":
        daily.service.admin.post(f"/dray/v1/{run['name']}:cancel")
    else:
        daily.service.admin.call("DELETE", f"/v1/{run['name']}")
    daily.transfer.settle()
    daily.s3.hook = lambda request: None
    daily.run(1)
    gate.open()
    assert loaded_numbers(dray) == [1]


def test_a_cancelled_backfill_is_not_made_up_for(dray, feed):
    daily = feed(scheduleOptions={"disableAutoScheduling": True})
    daily.put(1, 1)
    daily.service.advance(days=3)
    gate = Gate(daily.s3, DAYS[0])
    _, waiting = daily.transfer.start(requestedTimeRange={"startTime": noon_of(0), "endTime": noon_of(2)})
    daily.service.admin.post(f"/dray/v1/{waiting['name']}:cancel")
    gate.open()
    daily.transfer.settle()
    assert daily.transfer.run()["counters"]["files"] == 0


def test_truncate_replaces_an_earlier_partition_only_for_a_new_file(dray, feed):
    daily = feed("t${run_date}", TRUNCATE)
    daily.put(0, 1)
    daily.put(0, 2)
    daily.run(0)
    before = commits(dray)
    daily.s3.delete("acme", f"{DAYS[0]}/2.csv")
    daily.run(1)
    assert (commits(dray), loaded_numbers(dray)) == (before, [1, 2])
    daily.put(1, 3)
    daily.put(2, 4)
    daily.run(2)
    assert loaded_numbers(dray) == [1, 2, 3, 4]


def test_truncate_keeps_the_latest_period_in_a_shared_table(dray, feed):
    daily = feed(params=TRUNCATE)
    daily.put(0, 1)
    daily.denied = {0}
    daily.run(0, "FAILED")
    daily.denied = set()
    daily.put(1, 2)
    daily.run(1)
    assert (loaded_numbers(dray), daily.failing()) == ([2], [])
    daily.run(2)
    assert loaded_numbers(dray) == [2]
    daily.put(2, 3)
    daily.run(3)
    assert loaded_numbers(dray) == [3]


def test_merge_prefers_the_later_object_whichever_period_loads_last(dray, feed):
    daily = feed(params={"write_disposition": "MERGE", "merge_keys": "id"})
    daily.s3.put("acme", f"{DAYS[0]}/a.csv", "id,n\n1,1\n2,2\n", modified=1000)
    daily.s3.put("acme", f"{DAYS[1]}/a.csv", "id,n\n1,3\n", modified=2000)
    daily.denied = {0}
    daily.run(0, "FAILED")
    daily.denied = set()
    daily.run(1)
    assert loaded_numbers(dray) == [2, 3]


def test_each_period_has_its_own_allowance_of_bad_records(dray, feed):
    daily = feed(params=TYPED | {"max_bad_records": 1})
    for day in 0, 1:
        daily.s3.put("acme", f"{DAYS[day]}/a.csv", numbers(day, "bad"))
    daily.denied = {0}
    daily.run(0, "FAILED")
    daily.denied = set()
    assert daily.run(1)["counters"]["bad_records"] == 2


def test_an_edited_path_gets_the_failed_periods_and_not_the_loaded_ones(dray, feed):
    daily = feed()
    daily.put(0, 1)
    daily.run(0)
    daily.denied = {1}
    daily.run(1, "FAILED")
    for day in 0, 1:
        daily.s3.put("acme", f"moved/{DAYS[day]}/{day + 1}.csv", numbers(day + 1))
    edited = daily.transfer.patch("params.data_path", params={"data_path": "s3://acme/moved/{run_date}/*"})
    assert edited["failingPeriods"] == [{"runTime": noon_of(1), "path": f"s3://acme/moved/{DAYS[1]}/*"}]
    daily.run(2)
    assert loaded_numbers(dray) == [1, 2]


def run_with_a_late_file(daily):
    """Loads 1 to 4 over three days. Gives the second day's run, which loaded 2 from the day before, and 3."""
    daily.put(0, 1)
    daily.run(0)
    daily.put(0, 2)
    daily.put(1, 3)
    run = daily.run(1)
    daily.put(2, 4)
    daily.run(2)
    return run


@pytest.mark.parametrize("lookback", [None, "1d"])
def test_the_next_run_loads_every_period_of_an_undone_run(dray, feed, lookback):
    daily = feed(params={"lookback": lookback})
    undone = dray.json("undo", run_with_a_late_file(daily)["name"])
    assert (undone["run_times"], loaded_numbers(dray)) == ([noon_of(0), noon_of(1)], [1, 4])
    daily.run(3)
    assert loaded_numbers(dray) == [1, 2, 3, 4]
    assert loaded_numbers(dray, "d.t_view WHERE _PARTITIONDATE = '2024-01-31'") == [1, 2]


@pytest.mark.parametrize("table", ["t", "t${run_date}"])
@pytest.mark.parametrize(
    "erasure", [["reset", "--force", "d.t"], ["rm", "-f", "-t", "d.t"], ["rm", "-r", "-f", "-d", "d"]]
)
def test_the_next_run_loads_every_period_of_a_table_that_was_erased(dray, feed, table, erasure):
    daily = feed(table)
    run_with_a_late_file(daily)
    daily.run(3)
    dray.run(*erasure)
    daily.run(4)
    assert loaded_numbers(dray) == [1, 2, 3, 4]
    assert loaded_numbers(dray, "d.t_view WHERE _PARTITIONDATE = '2024-01-31'") == [1, 2]


def test_a_routed_table_that_was_erased_is_filled_when_a_run_comes_to_it(dray, feed):
    daily = feed("{name}", {"path_pattern": r"/(?<name>[a-z])\.csv"})
    for day in range(3):
        daily.put(day, day, "t")
        daily.run(day)
    dray.run("reset", "--force", "d.t")
    daily.run(3)
    assert loaded_numbers(dray) == [0, 1, 2]


def test_an_undo_of_a_table_names_every_run_time(dray, feed):
    daily = feed()
    run_id = run_with_a_late_file(daily)["name"].rpartition("/")[2]
    daily.service.stop()
    flags = {"run": run_id, "dry_run": True, "force": True}
    assert "run times 2024-01-31 12:00:00" in dray.json("undo", "d.t", **flags)["message"]
    assert dray.json("undo", "d.t", **flags)["run_times"] == [noon_of(0), noon_of(1)]
    assert dray.json("undo", "d.t$20240131", **flags)["run_times"] == [noon_of(0)]


def test_an_object_whose_skip_is_taken_back_loads_from_its_old_period(dray, feed):
    daily = feed()
    run_with_a_late_file(daily)
    uri = f"s3://acme/{DAYS[0]}/2.csv"
    dray.run("undo", uri, daily.transfer.name, "--skip")
    daily.run(3)
    dray.run("undo", uri, daily.transfer.name)
    daily.transfer.run()
    assert loaded_numbers(dray) == [1, 2, 3, 4]


def test_a_run_that_is_under_way_does_not_close_an_undone_period(dray, feed):
    daily = feed()
    daily.denied = {0}
    daily.run(0, "FAILED")
    daily.put(1, 1)
    run = daily.run(1, "FAILED")
    gate = Gate(daily.s3, DAYS[0])
    daily.start(2)
    gate.await_arrivals()  # it has found nothing new in the day 1
    dray.run("undo", run["name"])
    gate.open()
    daily.transfer.settle()
    daily.run(3)
    assert loaded_numbers(dray) == [1]


def test_an_undo_opens_no_period_in_the_folder_of_an_edited_path(dray, feed):
    daily = feed()
    run = run_with_a_late_file(daily)
    daily.s3.put("acme", f"moved/{DAYS[0]}/1.csv", numbers(1))
    daily.transfer.patch("params.data_path", params={"data_path": "s3://acme/moved/{run_date}/*"})
    assert "The period of 2 objects is not known" in dray.run("undo", run["name"]).stdout
    daily.run(3)
    assert loaded_numbers(dray) == [1, 4]
