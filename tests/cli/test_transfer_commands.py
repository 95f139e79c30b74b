"""The commands for transfers, tokens and roles: on an idle home, beside its service, and from elsewhere."""

import json
import re

import pytest
from support.dray import Dray
from support.samples import ONE_ROW, assert_says
from support.service import config_body

from tools import minio


def make(dray, source, *flags, code=0):
    params = json.dumps(config_body(source)["params"])
    words = ["--transfer_config", "--data_source=amazon_s3", "--target_dataset=d", "--display_name=Orders"]
    result = dray.run("mk", *words, f"--params={params}", *flags, code=code)
    return result if code else re.fullmatch(r"Transfer configuration '(.+)' successfully created.\n", result.stdout)[1]


def read(dray, *arguments):
    return json.loads(dray.run("--format=json", *arguments).stdout)


@pytest.fixture
def remote(service, tmp_path):
    """The program on another machine."""
    program = Dray(tmp_path, {"DRAY_API": service.url, "DRAY_TOKEN": service.admin.token})
    yield program
    program.close()
    assert not program.home.exists()


@pytest.mark.parametrize("where", ["dray", "remote"])
def test_a_transfer_from_first_to_last(request, service, bucket, where):
    dray = request.getfixturevalue(where)
    bucket.put("a.csv", ONE_ROW)
    name = make(dray, bucket.url(), "--no_auto_scheduling")
    short = name.rpartition("/")[2]
    [run] = read(dray, "mk", "--transfer_run", "--run_time=2024-01-02T03:00:00Z", "--wait", name)
    assert (run["state"], run["runTime"], run["counters"]["rows"]) == ("SUCCEEDED", "2024-01-02T03:00:00Z", 1)
    assert (
        len(read(dray, "mk", "--transfer_run", "--start_time=2024-01-05", "--end_time=2024-01-07", "--wait", short))
        == 2
    )

    assert [config["name"] for config in read(dray, "ls", "--transfer_config", "--transfer_location=us")] == [name]
    assert re.search(rf"{name} .*Orders .*SUCCEEDED", dray.run("ls", "--transfer_config").stdout)
    assert read(dray, "ls", "--transfer_run", "--filter=states:SUCCEEDED,FAILED", name)[-1] == run
    assert len(read(dray, "ls", "--transfer_run", "--max_results=2", name)) == 2
    assert read(dray, "ls", "--transfer_run", "--filter=states:FAILED", name) == []
    assert read(dray, "show", "--transfer_run", run["name"]) == run
    assert "Loaded 1 row" in dray.run("ls", "--transfer_log", run["name"]).stdout
    assert read(dray, "ls", "--transfer_log", "--message_type=messageTypes:ERROR", run["name"]) == []
    assert_says(dray.run("cancel", run["name"], code=1), "already ended")

    dray.run("update", "--transfer_config", "--display_name=New", "--max_bad_records=3", "--file_format=csv", short)
    dray.run("update", "--transfer_config", '--params={"file_format": null}', name)
    config = read(dray, "show", "--transfer_config", name)
    assert (config["displayName"], "nextRunTime" in config) == ("New", False)
    assert config["params"].items() - config_body(bucket.url())["params"].items() == {
        ("max_bad_records", "3"),
        ("secret_access_key", "********"),
        ("write_disposition", "APPEND_NEW"),
    }
    changed = read(dray, "update", "--transfer_config", "--schedule=every day 03:00", name)
    assert changed["nextRunTime"] == "2024-02-01T03:00:00Z"
    assert re.search(r"params.max_bad_records\W+3", dray.run("show", "--transfer_config", name).stdout)

    dray.run("update", "--transfer_config", "--secret_access_key=wrong", name)
    assert_says(dray.run("mk", "--transfer_run", "--wait", name, code=1), "1 run did not succeed")
    dray.run("rm", "--transfer_run", run["name"])
    dray.run("rm", "--transfer_config", name)
    assert_says(dray.run("rm", "--transfer_config", name, code=1), "Not found")
    dray.run("rm", "-f", "--transfer_config", name)


def test_what_is_made_on_an_idle_home_runs_when_the_service_starts(dray, service, bucket, tmp_path):
    service.stop()
    bucket.put("a.csv", ONE_ROW)
    (tmp_path / "secret").write_text(f"{minio.SECRET_ACCESS_KEY}\n")
    name = make(dray, bucket.url(), "--no_auto_scheduling", f"--secret_access_key=file:{tmp_path}/secret")
    assert_says(dray.run("mk", "--transfer_run", "--wait", name, code=1), "dray serve is not running")
    assert_says(dray.run("mk", "--transfer_run", name), "Runs wait until dray serve is started")
    [cancelled] = read(dray, "mk", "--transfer_run", name)
    assert dray.run("cancel", cancelled["name"]).stdout == "The run is cancelled.\n"
    service.start()
    assert read(dray, "mk", "--transfer_run", "--wait", name)[0]["counters"]["already_loaded"] == 1


def test_secrets_from_the_environment_and_parameters_from_a_file(dray, bucket, tmp_path):
    bucket.put("a.csv", ONE_ROW)
    params = {"access_key_id": minio.ACCESS_KEY_ID, "secret_access_key": "env:MY_SECRET"}
    (tmp_path / "params.json").write_text(json.dumps(params))
    assert_says(dray.load(bucket.url(), params=f"@{tmp_path}/params.json", code=2), "env:MY_SECRET, which is empty")
    dray.env["MY_SECRET"] = minio.SECRET_ACCESS_KEY
    assert dray.report(bucket.url(), params=f"@{tmp_path}/params.json")["rows"] == 1


def test_the_service_takes_no_secret_from_its_own_environment(service, bucket):
    transfer = service.transfer(bucket.url(), params={"secret_access_key": "env:AWS_SECRET_ACCESS_KEY"})
    assert "signature" in transfer.run("FAILED")["errorStatus"]["message"]


def test_mistakes_are_explained(dray, remote):
    assert_says(make(dray, "s3://acme/*", "--schedule=hourly", code=2), "hourly")
    assert_says(make(dray, "s3://acme/*", "--target_dataset=e", code=1), "dray mk --dataset default:e")
    assert_says(dray.run("show", "--transfer_run", "abc", code=2), "Name the run")
    assert_says(dray.run("update", "--transfer_config", "abc", code=2), "No flag says what to change")
    assert_says(dray.run("mk", "--transfer_run", "--start_time=2024-01-01", "abc", code=2), "--end_time")
    assert_says(remote.load("s3://acme/*", code=2), "works on this machine")
    assert_says(remote.run("ls", "--transfer_config", "--token=wrong", code=1), "not one of this service's")
    assert_says(remote.run("ls", "--transfer_config", "--token=", code=2), "DRAY_TOKEN")
    assert_says(
        remote.run("ls", "--transfer_config", f"--api=http://127.0.0.1:{minio.free_port()}", code=1), "No answer"
    )


def test_tokens_roles_and_users(dray, remote):
    token = dray.run("token", "create", "ana", "--role=bigquery.user", "--email=ana@example.com").stdout.strip()
    as_ana = ["ls", "--transfer_config", f"--token={token}"]
    remote.run(*as_ana)
    assert_says(remote.run(*as_ana, "--project_id=other", code=1), "ana lacks the permission bigquery.transfers.get")
    remote.run("role", "grant", "ana", "roles/bigquery.user", "--project_id=other")
    remote.run(*as_ana, "--project_id=other")
    assert {grant["user"] for grant in read(dray, "role", "ls", "--project_id=other")} == {"admin", "ana"}
    dray.run("role", "revoke", "ana", "bigquery.user", "--project_id=other")
    remote.run(*as_ana, "--project_id=other", code=1)
    assert_says(dray.run("token", "create", "bob", "--role=bigquery.god", code=2), "no role")
    assert_says(dray.run("token", "create", "bob", "--email=a@b\r\nBcc: c@d", code=2), "not an email address")
    assert [user["name"] for user in read(dray, "user", "ls")] == ["admin", "ana"]

    name = make(dray, "s3://acme/*", "--no_auto_scheduling", "--owner=ana", "--enable_failure_email")
    dray.run("user", "update", "ana", "--email=ana@example.org")
    assert read(dray, "show", "--transfer_config", name)["ownerInfo"] == {"email": "ana@example.org"}

    second = read(remote, "token", "create", f"--token={token}", "--label=laptop")
    assert {entry["user"] for entry in read(remote, "token", "ls", f"--token={token}")} == {"ana"}
    dray.run("token", "revoke", token)
    assert_says(remote.run(*as_ana, code=1), "revoked")
    remote.run("token", "revoke", second["id"], f"--token={second['token']}")
    assert [entry["user"] for entry in read(dray, "token", "ls")] == ["admin"]
    dray.run("user", "rm", "ana")
    assert "ownerInfo" not in read(dray, "show", "--transfer_config", name)


def test_the_external_id_comes_with_policies_to_paste(dray):
    text = dray.run("show", "--external_id", "--bucket=acme", "--file_prefix=orders/").stdout
    trust, access = (json.loads(policy) for policy in re.findall(r"^\{$.*?^\}$", text, re.DOTALL | re.MULTILINE))
    external_id = read(dray, "show", "--external_id")["external_id"]
    assert external_id in text.splitlines()[0]
    assert trust["Statement"][0]["Condition"] == {"StringEquals": {"sts:ExternalId": external_id}}
    assert {(statement["Action"], statement["Resource"]) for statement in access["Statement"]} == {
        ("s3:ListBucket", "arn:aws:s3:::acme"),
        ("s3:GetBucketLocation", "arn:aws:s3:::acme"),
        ("s3:GetObject", "arn:aws:s3:::acme/orders/*"),
    }
    assert read(dray, "show", "--external_id", "--project_id=other")["external_id"] != external_id
