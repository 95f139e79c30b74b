"""Google's bq. Each command takes seconds to start, so results are checked through the API where that will do."""

import json

import pytest
from support.service import KEYS, Transfer, config_body

ORDERS = "id,name,at\n1,one,2024-01-30 10:00:00.25Z\n2,,\n"


@pytest.fixture
def bq(sandbox, service):
    sandbox.env |= {
        "CLOUDSDK_API_ENDPOINT_OVERRIDES_BIGQUERY": f"{service.url}/",
        "CLOUDSDK_AUTH_ACCESS_TOKEN": service.admin.token,
        "CLOUDSDK_CORE_PROJECT": "default",
    }

    def run(*words, code=0):
        """Returns what it prints, parsed if JSON was asked for."""
        output = sandbox.run("bq", *words, code=code)
        return json.loads(output) if "--format=json" in words else output

    return run


def make_transfer(bq, service, params, *flags):
    output = bq(
        "mk", "--transfer_config", "--data_source=amazon_s3", "--display_name=Orders", f"--params={json.dumps(params)}",
        *flags,
    )  # fmt: skip
    return Transfer(service.admin, {"name": output.split("'")[1]})


def test_from_a_new_dataset_to_its_rows(bq, service, bucket):
    bucket.put("20240130/orders.csv", ORDERS)
    bq("mk", "--description=What was sold", "sales")
    bq("mk", "--table", "--time_partitioning_type=DAY", "sales.orders", "id:INTEGER,name:STRING,at:TIMESTAMP")
    params = config_body(bucket.url("{run_date}/*"), "orders${run_date}", {"skip_leading_rows": "1"})["params"]
    transfer = make_transfer(bq, service, params, "--target_dataset=sales", "--no_auto_scheduling")
    bq("mk", "--transfer_run", "--run_time=2024-01-30T12:00:00Z", transfer.name)
    assert [run["state"] for run in transfer.settle()] == ["SUCCEEDED"]

    assert bq("ls").split()[2:] == ["d", "sales"]
    assert bq("ls", "sales").splitlines()[2].split()[:2] == ["orders", "TABLE"]
    bq("update", "--set_label=team:sales", "sales")
    dataset = bq("show", "--format=json", "sales")
    assert (dataset["description"], dataset["labels"]) == ("What was sold", {"team": "sales"})
    assert "|- at: timestamp" in bq("show", "sales.orders")
    assert bq("head", "--format=json", "-n", "5", "sales.orders$20240130") == [
        {"id": "1", "name": "one", "at": "2024-01-30 10:00:00"},
        {"id": "2", "name": None, "at": None},
    ]
    total = "SELECT sum(id) AS total FROM `default.sales.orders`"
    assert bq("query", "--format=json", "--use_legacy_sql=false", total) == [{"total": "3"}]
    assert bq("query", "--format=json", "--rpc", "SELECT name FROM sales.orders WHERE id = 1") == [{"name": "one"}]
    assert "missing" in bq("query", "--use_legacy_sql=false", "SELECT missing FROM sales.orders", code=1)

    bq("rm", "-f", "-t", "sales.orders")
    service.admin.refusal(404, "GET", "/bigquery/v2/projects/default/datasets/sales/tables/orders")
    bq("rm", "-r", "-f", "-d", "sales")
    assert "Not found" in bq("show", "sales", code=2)


def test_an_update_changes_only_what_it_names(bq, service, bucket):
    params = config_body(bucket.url())["params"]
    transfer = make_transfer(
        bq, service, params, "--target_dataset=d", "--location=US", "--schedule=every day 03:00",
        "--schedule_start_time=2024-02-10T00:00:00Z", "--notification_pubsub_topic=projects/default/topics/runs",
    )  # fmt: skip

    def update(*flags):
        bq("update", "--transfer_config", *flags, transfer.name)
        return transfer.get()

    config = update('--params={"max_bad_records": "5"}')
    stored = {"write_disposition": "WRITE_APPEND", "secret_access_key": "********"}
    assert config["params"] == params | {"max_bad_records": "5"} | stored
    assert config["nextRunTime"] == "2024-02-10T03:00:00Z"
    assert config["notificationPubsubTopic"] == "projects/default/topics/runs"
    assert update("--no_auto_scheduling")["scheduleOptionsV2"] == {"manualSchedule": {}}
    config = update("--display_name=Renamed")
    assert (config["displayName"], config["scheduleOptionsV2"]) == ("Renamed", {"manualSchedule": {}})
    assert "nextRunTime" not in config
    assert update("--schedule=every day 11:00")["nextRunTime"] == "2024-01-31T11:00:00Z"
    transfer.run()

    shown = bq("show", "--format=json", "--transfer_config", transfer.name)
    assert shown == transfer.get()
    assert KEYS["secret_access_key"] not in str(shown)
    listed = bq("ls", "--transfer_config", "--transfer_location=us", "--filter=dataSourceIds:amazon_s3,other")
    assert listed.splitlines()[2].split() == [transfer.name, "Renamed", "amazon_s3", "SUCCEEDED"]
    bq("rm", "-f", "--transfer_config", transfer.name)
    service.admin.refusal(404, "GET", transfer.path)


def test_a_backfill_with_its_runs_and_logs(bq, sandbox, service, bucket):
    bucket.put("20240128/a.csv", "id\n1\n")
    bucket.put("20240129/a.csv", "id\nx\n")
    transfer = service.transfer(bucket.url("{run_date}/*"), params={"schema": "id:INT64"})
    bq("mk", "--transfer_run", "--start_time=2024-01-28T00:00:00Z", "--end_time=2024-01-31T00:00:00Z", transfer.name)
    runs = transfer.settle()
    assert [run["state"] for run in runs] == ["SUCCEEDED", "FAILED", "SUCCEEDED"]
    listed = bq(
        "ls", "--format=json", "--transfer_run", "--filter=states:SUCCEEDED,PENDING", "--max_results=5", transfer.name
    )
    assert [run["name"] for run in listed] == [runs[2]["name"], runs[0]["name"]]
    assert "FAILED" in bq("show", "--transfer_run", runs[1]["name"])
    errors = bq("ls", "--format=json", "--transfer_log", "--message_type=messageTypes:ERROR", runs[1]["name"])
    assert {message["severity"] for message in errors} == {"ERROR"}
    assert "line 2, column id" in errors[0]["messageText"]

    sandbox.env["CLOUDSDK_AUTH_ACCESS_TOKEN"] = service.user("bo", "bigquery.user").token
    assert "bigquery.transfers.update" in bq("rm", "-f", "--transfer_config", transfer.name, code=1)
