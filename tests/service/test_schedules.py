"""When runs happen, by a clock that the test moves. It starts at 2024-01-31 10:17:30. The grammar has a unit test."""

from datetime import timedelta

import pytest
from support.gate import Gate
from support.samples import loaded_numbers, numbers
from support.service import START

HOURLY_PATH = 's3://acme/{run_time|"%H"}/*'


@pytest.fixture
def service(s3, serve):
    return serve()


def run_times(transfer):
    return [run["runTime"][5:16] for run in transfer.settle()]


def test_the_default_is_every_24_hours_starting_now(dray, service):
    transfer = service.transfer("s3://acme/*", disabled=False)
    config = transfer.get()
    assert "schedule" not in config
    assert config["scheduleOptionsV2"] == {"timeBasedSchedule": {"schedule": "every 24 hours"}}
    service.advance(hours=23, minutes=59, seconds=29)
    assert run_times(transfer) == ["01-31T10:17"]
    assert (dray.count(), transfer.get()["nextRunTime"]) == (1, "2024-02-01T10:17:00Z")
    service.advance(seconds=1)
    assert run_times(transfer) == ["01-31T10:17", "02-01T10:17"]
    assert {run["schedule"] for run in transfer.runs()} == {"every 24 hours"}


def test_the_system_s_clock_is_the_usual_one(dray, s3, serve):
    transfer = serve(clock_file=None).transfer("s3://acme/*", schedule="every 1 hours")
    assert transfer.await_runs(1)[0]["runTime"] > "2026"
    assert dray.count() == 1


@pytest.mark.parametrize(
    ("schedule", "first"),
    [
        ("every day 03:00", "2024-02-01T03:00:00Z"),
        ("every day 03:00 America/New_York", "2024-02-01T08:00:00Z"),
        ("*/20 * * * *", "2024-01-31T10:20:00Z"),
    ],
)
def test_a_time_of_day_is_waited_for(service, schedule, first):
    assert service.transfer("s3://acme/*", schedule=schedule).get()["nextRunTime"] == first
    times = service.admin.get("/dray/v1/nextRunTimes", schedule=schedule)["times"]
    assert (len(times), times[0]) == (3, first)


def test_the_start_is_inclusive_and_the_end_is_not(service):
    bounds = {"schedule": "every 1 minutes", "startTime": "2024-01-31T10:19:00Z", "endTime": "2024-01-31T10:21:00Z"}
    transfer = service.transfer("s3://acme/*", scheduleOptionsV2={"timeBasedSchedule": bounds})
    for _ in range(5):
        service.advance(minutes=1)
        transfer.settle()
    assert run_times(transfer) == ["01-31T10:19", "01-31T10:20"]
    assert "nextRunTime" not in transfer.get()
    transfer.run()


def test_a_start_in_the_past_sets_the_pace_and_loads_no_history(service):
    transfer = service.transfer(HOURLY_PATH, scheduleOptions={"startTime": "2020-01-01T04:30:00Z"})
    service.advance(seconds=1)
    assert (transfer.runs(), transfer.get()["nextRunTime"]) == ([], "2024-02-01T04:30:00Z")


def test_a_disabled_transfer_does_not_run_nor_catch_up(service):
    transfer = service.transfer(HOURLY_PATH, schedule="every 1 hours synchronized", disabled=True)
    assert "disabled" in service.admin.refusal(400, "POST", f"{transfer.path}:startManualRuns")
    service.advance(hours=5)
    assert "nextRunTime" not in transfer.get()
    assert transfer.patch("disabled")["nextRunTime"] == "2024-01-31T16:00:00Z"
    service.advance(hours=1)
    assert run_times(transfer) == ["01-31T16:00"]


def test_missed_ticks_coalesce_except_across_the_periods_of_a_dated_path(dray, s3, service):
    for hour in range(10, 14):
        s3.put("acme", f"{hour}/a.csv", numbers(hour))
    plain = service.transfer("s3://acme/a*", "plain", schedule="*/15 * * * *")
    dated = service.transfer(HOURLY_PATH, schedule="*/15 * * * *")
    service.stop()
    service.set_clock(START + timedelta(hours=3))
    service.start().advance(seconds=1)
    assert run_times(plain) == ["01-31T13:15"]
    assert run_times(dated) == ["01-31T10:45", "01-31T11:45", "01-31T12:45", "01-31T13:15"]
    assert loaded_numbers(dray) == [10, 11, 12, 13]


def test_a_year_of_missed_minutes_is_one_run(service):
    transfer = service.transfer("s3://acme/*", schedule="* * * * *")
    service.advance(days=366)
    assert [run["runTime"] for run in transfer.settle()] == ["2025-01-31T10:17:00Z"]


def test_more_periods_than_one_pass_takes_are_all_queued(s3, service):
    gate = Gate(s3, "2024")
    transfer = service.transfer('s3://acme/{run_time|"%Y%m%d%H"}/*', schedule="0 * * * *")
    service.advance(hours=500)
    assert len({run["runTime"] for run in transfer.runs()}) == 500
    gate.await_arrivals()
    assert gate.waiting == ["2024013111/"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("s3://acme/1*", ["01-31T10:17", "01-31T11:37"]),
        (HOURLY_PATH, ["01-31T10:17", "01-31T10:57", "01-31T11:37"]),
    ],
)
def test_ticks_during_a_run_wait_as_one_run_for_each_period(s3, service, source, expected):
    gate = Gate(s3, "1")
    transfer = service.transfer(source, schedule="every 20 minutes")
    gate.await_arrivals()
    for _ in range(4):
        service.advance(minutes=20)
    assert [run["state"] for run in transfer.runs()] == ["RUNNING", *["PENDING"] * (len(expected) - 1)]
    gate.open()
    assert run_times(transfer) == expected


def test_lookback_finds_a_late_file_of_an_earlier_period(dray, s3, service):
    transfer = service.transfer("s3://acme/{run_date}/*", "t${run_date}", {"lookback": "2d"}, disabled=False)
    s3.put("acme", "20240201/a.csv", numbers(1))
    transfer.await_runs(1)
    s3.put("acme", "20240131/late.csv", numbers(2))
    service.advance(days=1)
    assert transfer.settle()[1]["counters"]["files"] == 2
    assert dray.query("SELECT * EXCLUDE (_src_file, _src_row) FROM d.t ORDER BY 1") == [
        ("1", "2024-02-01 00:00:00+00"),
        ("2", "2024-01-31 00:00:00+00"),
    ]


def test_a_backfill_makes_a_run_for_each_tick_and_loads_nothing_twice(dray, s3, service):
    for day in (1, 2, 3, 4):
        s3.put("acme", f"2024010{day}/a.csv", numbers(day))
    transfer = service.transfer("s3://acme/{run_date}/*", schedule="every day 03:00")
    span = {"startTime": "2024-01-01T03:00:00Z", "endTime": "2024-01-04T03:00:00Z"}
    runs = transfer.start(requestedTimeRange=span)
    assert [(run["state"], "schedule" in run) for run in runs] == [("PENDING", False)] * 3
    assert run_times(transfer) == ["01-01T03:00", "01-02T03:00", "01-03T03:00"]
    assert len(service.admin.post(f"{transfer.path}:scheduleRuns", span)["runs"]) == 4
    transfer.settle()
    assert loaded_numbers(dray) == [1, 2, 3, 4]


def test_wrong_requests_for_runs_make_none(s3, service):
    transfer = service.transfer("s3://acme/a*")
    minutely = service.transfer("s3://acme/a*", schedule="* * * * *")
    yearly = service.transfer("s3://acme/a*", schedule="1 of jul 00:00")

    def span(start, end):
        return {"requested_time_range": {"start_time": f"{start}T00:00:00Z", "end_time": f"{end}T00:00:00Z"}}

    for whose, body, words in [
        (transfer, {"requestedRunTime": "2024-01-31T11:00:00Z"}, "in the future"),
        (transfer, {"requestedRunTime": "1960-01-01T00:00:00Z"}, "before 1970"),
        (transfer, {"requestedRunTime": 5}, "must be a time"),
        (transfer, {"runTime": "2024-01-01T00:00:00Z"}, "neither"),
        (transfer, {"requestedTimeRange": []}, "startTime must be a time"),
        (transfer, {"requestedRunTime": "2024-01-01T00:00:00Z", **span("2024-01-01", "2024-01-02")}, "either"),
        (transfer, span("2024-01-02", "2024-01-02"), "before its end"),
        (transfer, span("2024-01-02", "2024-02-02"), "in the future"),
        (transfer, span("2023-01-01", "2024-01-01"), "at most 180 days"),
        (minutely, span("2024-01-01", "2024-01-09"), "at most 5000 runs"),
        (yearly, span("2024-01-01", "2024-01-09"), "no time within"),
    ]:
        assert words in service.admin.refusal(400, "POST", f"{whose.path}:startManualRuns", body)
        assert whose.runs() == []
    Gate(s3, "a")
    assert len(transfer.start(**span("2024-01-01", "2024-01-03"))) == 2
    again = span("2024-01-05", "2024-01-06")
    assert "earlier backfill" in service.admin.refusal(400, "POST", f"{transfer.path}:startManualRuns", again)
