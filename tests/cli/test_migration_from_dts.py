"""The whole way from Google's Data Transfer Service: import, adopt, enable, run."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial

from support.exports import exported
from support.service import KEYS, START, Transfer, rfc3339

FIRST_DAY = datetime(2022, 1, 29, tzinfo=UTC)
DAYS = (START - FIRST_DAY).days + 1
# Files land at 02:00, and Google's runs were at 03:41. The last was yesterday.
LANDING, LAST_RUN = timedelta(hours=2), datetime(2024, 1, 30, 3, 41, tzinfo=UTC)

# The path after the feed's own folder, the table after the feed's own name, and the disposition.
KINDS = [
    ("*", "", "WRITE_APPEND"),
    ("{run_date}/*", "", "WRITE_APPEND"),
    ("{run_date}/*", "${run_date}", "WRITE_APPEND"),
    ("*", '_{run_time|"%Y"}', "WRITE_APPEND"),
    ("{run_date}/*", "_{run_date}", "WRITE_APPEND"),
    ("{run_date}/*", "${run_date}", "WRITE_TRUNCATE"),
    ("*", "", "WRITE_TRUNCATE"),
]


@dataclass
class Feed:
    """A file has one row, which holds the number of its day."""

    name: str
    path: str
    suffix: str
    disposition: str
    days: list
    old_tables: dict = field(default_factory=dict)

    def table_on(self, date):
        year, day = f"{date:%Y}", f"{date:%Y%m%d}"
        return self.name + self.suffix.partition("$")[0].replace("{run_date}", day).replace('{run_time|"%Y"}', year)

    def upload(self, s3):
        for day in self.days:
            date = FIRST_DAY + timedelta(days=day)
            s3.put("acme", f"{self.name}/{date:%Y%m%d}/part.csv", f"{self.name},{day}\n", date + LANDING)
            if date + LANDING < LAST_RUN:
                self.old_tables.setdefault(self.table_on(date), []).append(day)

    def fill_as_google_did(self):
        return [
            f"CREATE TABLE d.{table} AS SELECT '{self.name}' AS feed, unnest({days})::BIGINT AS day"
            for table, days in self.old_tables.items()
        ]

    def config(self):
        params = {"write_disposition": self.disposition}
        return exported(self.name, f"s3://acme/{self.name}/{self.path}", self.name + self.suffix, params)


def make_feed(number):
    """The first two have a file for every day. The others have one every few months, and daily towards the end."""
    days = range(DAYS + 1) if number < 2 else [*range(0, DAYS - 2, 180), DAYS - 2, DAYS - 1, DAYS]
    return Feed(f"feed{number:02}", *KINDS[number % len(KINDS)], list(days))


def take_over(api, result):
    """Takes the steps that the import named. The backfill overlaps Google's last run, as a careful user's would."""
    transfer, last_run = Transfer(api, result), rfc3339(LAST_RUN)
    for step in result["nextSteps"]:
        if step["action"] == "ADOPT":
            run_time = {"runTime": last_run} if "--run_time" in step["command"] else {}
            api.post(f"/dray{transfer.path}:adopt", {"before": last_run, **run_time})
        elif step["action"] == "ENABLE":
            transfer.patch("disabled")
        else:
            transfer.start(requestedTimeRange={"startTime": last_run, "endTime": rfc3339(START)})


def test_thirty_transfers_with_two_years_of_rows_move_without_a_row_doubled_or_missed(dray, s3, serve, tmp_path):
    service = serve()
    service.admin.call("PATCH", "/bigquery/v2/projects/default/datasets/d", {"location": "US"})
    feeds = [make_feed(number) for number in range(30)]
    for feed in feeds:
        feed.upload(s3)
    dray.run("query", ";".join(statement for feed in feeds for statement in feed.fill_as_google_did()))
    (tmp_path / "list.json").write_text(json.dumps([feed.config() for feed in feeds]))
    keys = (f"--{name}={value}" for name, value in KEYS.items())
    results = json.loads(dray.run("import", tmp_path / "list.json", "--format=json", *keys).stdout)
    transfers = [Transfer(service.admin, result) for result in results]

    transfers[0].patch("disabled")
    assert "dray adopt" in transfers[0].run("FAILED")["errorStatus"]["message"]
    dray.run("adopt", transfers[0].name, f"--before={rfc3339(LAST_RUN)}")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(partial(take_over, service.admin), results[1:]))
    service.advance(days=1)
    runs = [run for transfer in transfers for run in transfer.settle()]
    assert [run["errorStatus"] for run in runs[1:] if run["state"] != "SUCCEEDED"] == []

    tables = dray.query(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = 'd' AND table_type = 'BASE TABLE'"
    )
    rows = dray.query(
        " UNION ALL ".join(f"SELECT * FROM (SELECT #1, #2::BIGINT FROM d.{table})" for (table,) in tables)
    )
    assert sorted(rows) == sorted((feed.name, str(day)) for feed in feeds for day in feed.days)
    files = service.admin.get(f"/dray{transfers[4].path}/files")["files"]
    assert [file.get("isAdopted", False) for file in files] == [False] * 2 + [True] * (len(feeds[4].days) - 2)
