"""What a pipeline needs: ids, repeatable requests, waiting, webhooks that start jobs, and commands through --api."""

import gzip
import json
import signal
import subprocess

import pytest
from support.gate import Gate
from support.samples import ONE_ROW, assert_says, loaded_numbers, numbers
from support.service import CONFIGS, KEYS, ON_DEMAND, Transfer, config_body, eventually
from support.web import Reply, WebServer

KEY_FLAGS = [f"--{name}={value}" for name, value in KEYS.items()]
MAKE = ["mk", "--transfer_config", "--target_dataset=d", "--no_auto_scheduling", "--data_path=s3://acme/*"]
MAKE += ["--destination_table_name_template=t", *KEY_FLAGS]


def remote(api):
    return [f"--api={api.service.url}", f"--token={api.token}"]


def test_an_id_names_one_transfer_everywhere(dray, s3, service):
    for _ in range(3):
        assert "transferConfigs/orders'" in dray.run(*MAKE, "--transfer_id=orders").stdout
    assert_says(dray.run(*MAKE, "--transfer_id=orders", "--quote=x", code=1), "Already exists", "dray update orders")
    assert_says(dray.run(*MAKE, "--transfer_id=a/b", code=2), "letters, digits")
    service.make_dataset(project="other")
    dray.run(*MAKE, "--transfer_id=orders", "--project_id=other")
    [run] = dray.json("mk", "--transfer_run", "--wait", "orders")
    short = run["name"].partition("transferConfigs/")[2]
    assert dray.json("show", short)["state"] == dray.json("show", "orders")["state"] == "SUCCEEDED"
    assert dray.json("show", f"{CONFIGS[4:]}/orders")["displayName"] == "orders"
    assert 'dray_transfer_failing{project="default",transfer="orders"}' in service.metrics()
    dray.run("audit", "orders")
    dray.run("undo", short)
    assert (len(dray.json("ls", "--transfer_config")), dray.count()) == (1, 0)
    assert_says(dray.run("show", "nothing", code=1), "No transfer has that id either")


def test_a_create_whose_reply_is_lost_makes_one_transfer(dray, service):
    replies = []

    def relay(method, target, headers):
        replies.append(service.admin.call(method, target, headers.get_payload(decode=True)))
        return Reply(502) if len(replies) == 1 else Reply(body=json.dumps(replies[-1]).encode())

    with WebServer(relay) as proxy:
        dray.run(*MAKE, "--display_name=Orders", f"--api={proxy.url}", "--token=t")
    assert service.admin.get(CONFIGS)["transferConfigs"] == replies[:1] == replies[1:]


def test_an_update_from_a_stale_version_is_refused(dray, service):
    transfer = service.transfer("s3://acme/*")
    etag = transfer.get()["etag"]
    dray.run("update", transfer.name, f"--etag={etag}", "--display_name=First")
    assert_says(
        dray.run("update", transfer.name, f"--etag={etag}", "--display_name=Second", code=1), "has been changed"
    )
    service.admin.refusal(409, "PATCH", transfer.path, {}, updateMask="schedule", etag=etag)
    assert transfer.get()["displayName"] == "First"


def test_a_runner_waits_through_a_restart(dray, s3, service):
    transfer, gate = service.transfer("s3://acme/*"), Gate(s3, "a.csv")
    runner = remote(service.user("airflow", "dray.transfers.run", dataset="d"))
    late = dray.run("mk", "--transfer_run", "--wait", "--timeout=1", transfer.name, *runner, code=1)
    assert_says(late, "has not ended within the timeout", "dray show --wait")
    waiting = dray.start("show", "--wait", late.stderr.split()[-1], *runner)
    service.stop(signal.SIGKILL)
    assert "Still waiting" in waiting.stderr.readline()
    gate.open()
    service.start(listen=service.url.removeprefix("http://"))
    assert "SUCCEEDED" in waiting.communicate()[0]
    assert (waiting.returncode, dray.count()) == (0, 1)


def test_a_whole_backfill_is_cancelled_and_told_of_once(dray, s3, serve, hook):
    service = serve(allow_url=hook.url)
    transfer, gate = service.transfer("s3://acme/{run_date}/*", **hook.fields()), Gate(s3, "2024")
    transfer.start(requestedTimeRange={"startTime": "2024-01-01T00:00:00Z", "endTime": "2024-01-21T00:00:00Z"})
    gate.await_arrivals()
    assert dray.run("cancel", transfer.name, "--backfill").stdout == "Cancelled 20 runs.\n"
    assert {run["state"] for run in transfer.settle()} == {"CANCELLED"}
    gate.open()
    transfer.run()
    assert eventually(lambda: len(hook.posts) == 2 and hook.events()) == ["run.cancelled", "run.succeeded"]
    assert_says(dray.run("cancel", transfer.name, "--backfill", code=1), "no backfill")


def test_a_webhook_starts_a_job_when_rows_have_arrived(dray, s3, serve, hook):
    service = serve(allow_url=hook.url)
    dray.env["TOKEN"] = "Bearer a,b"
    url = hook.fields()["notificationWebhook"]["url"]
    flags = {
        "url": url,
        "header": "Authorization: env:TOKEN",
        "body": '{"dag_run_id": "{transfer}-{run}"}',
        "loads_only": "true",
    }
    dray.run(
        *MAKE, "--transfer_id=orders", *(f"--notification_webhook_{name}={value}" for name, value in flags.items())
    )
    transfer = Transfer(service.admin, dray.json("show", "orders"))
    runs = [transfer.run(), transfer.run()]
    s3.put("acme", "b.csv", "id,name\n2,two\n")
    runs.append(transfer.run())
    eventually(lambda: len(hook.posts) == 2)
    sent = [(post["Authorization"], json.loads(post.body)) for post in hook.posts]
    assert sent == [("Bearer a,b", {"dag_run_id": f"orders-{run['name'].split('/')[-1]}"}) for run in runs[::2]]
    shown = transfer.get()["notificationWebhook"]
    assert shown["headers"] == {"Authorization": "********"}
    transfer.patch("notificationWebhook", notificationWebhook=shown)
    for change, words in [
        ({"url": f"{hook.url}/mine"}, "must be given again"),
        ({"url": "https://elsewhere.example/********"}, "Give the whole URL"),
        ({"headers": {"A": "x\r\nB: y"}}, "one line"),
        ({"headers": {"Host": "x"}}, "sets a webhook's header Host itself"),
        ({"secret": "********pasted"}, "other text beside"),
        ({"body": "{"}, "not JSON"),
    ]:
        body = {"notificationWebhook": shown | change}
        assert words in service.admin.refusal(400, "PATCH", transfer.path, body, updateMask="notificationWebhook")


def test_ls_skip_and_reset_through_the_api(dray, s3, service):
    for name, value in {"a": 1, "b": "x", "c": "y"}.items():
        s3.put("acme", f"{name}.csv", numbers(value))
    transfer, api = service.transfer("s3://acme/*", params={"schema": "n:INT64"}), remote(service.admin)
    transfer.run("FAILED")
    for words in ["s3://acme/*"], ["s3://acme/*", "d.t", "-n", "2"]:
        assert dray.run("ls", *words, *KEY_FLAGS, *api).stdout == dray.run("ls", *words).stdout
    assert_says(dray.run("skip", "/etc/*", "d.t", *api, code=2), "never reads local files")
    assert (
        dray.json("skip", "s3://acme/b*", "d.t", *api)
        == dray.json("skip", "s3://acme/c.csv", transfer.name, *api)
        == {"skipped": 1}
    )
    assert [each["state"] for each in dray.json("ls", "s3://acme/*", transfer.name, *api)] == [
        "loaded",
        "skipped",
        "skipped",
    ]
    transfer.run()
    assert_says(dray.run("reset", "d.t", *api), "The table is emptied")
    assert loaded_numbers(dray) == []


def test_requests_as_googles_java_clients_send_them(service):
    service.admin.post(
        "/bigquery/v2/projects/default/datasets", {"datasetReference": {"datasetId": "eu"}, "location": "EU"}
    )
    body = json.dumps(config_body(destinationDatasetId="eu", **ON_DEMAND)).encode()
    java, parent = service.user("java", "bigquery.admin"), "/v1/projects/default/transferConfigs"
    java.headers["Content-Encoding"] = "gzip"
    name = java.post(parent, gzip.compress(body))["name"]
    assert "/locations/europe/" in name
    assert java.get(f"{parent}/{name.split('/')[-1]}")["name"] == java.get(parent)["transferConfigs"][0]["name"] == name
    assert "gzip" in java.refusal(400, "POST", parent, gzip.compress(body)[:-4])
    java.refusal(413, "POST", parent, gzip.compress(b" " * 2**23))
    java.headers["X-HTTP-Method-Override"] = "PATCH"
    assert (
        java.post(f"/v1/{name}", gzip.compress(b'{"displayName": "New"}'), updateMask="displayName")["displayName"]
        == "New"
    )


def test_an_import_keeps_googles_id_and_takes_an_owner_and_a_corrected_secret_later(dray, s3, service):
    s3.put("acme", "a.csv", ONE_ROW)
    service.user("ana@example.com")
    name = "projects/1234/locations/us/transferConfigs/65a1-from-google"
    listed = config_body(params={"secret_access_key": None}, name=name, emailPreferences={"enableFailureEmail": True})

    def send(config, secret):
        body = {"transferConfigs": [config], "credentials": {KEYS["access_key_id"]: secret}}
        return service.admin.post("/dray/v1/projects/default/transfers:import", body)["results"][0]

    first = send(listed, "mistyped")
    assert (first["name"], "bq show" in first["notes"][0]) == (f"{CONFIGS[4:]}/65a1-from-google", True)
    assert "isUpdated" not in send(listed, "mistyped")
    again = send(listed | {"ownerInfo": {"email": "ana@example.com"}}, KEYS["secret_access_key"])
    assert again["notes"] == ["It now has other credentials.", "It now belongs to ana@example.com."]
    service.admin.post(f"/dray/v1/{first['name']}:testConnection")


@pytest.mark.parametrize("variable", ["JOURNAL_STREAM", "KUBERNETES_SERVICE_HOST"])
def test_no_token_is_printed_into_a_log_that_is_kept(dray, tmp_path, variable):
    with (journal := tmp_path / "journal").open("w") as stream:
        env = dray.env | {variable: f"{journal.stat().st_dev}:{journal.stat().st_ino}"}
        command = [dray.program, "serve", "--listen=127.0.0.1:0"]
        with subprocess.Popen(command, env=env, stdout=stream, stderr=stream) as process:
            try:
                eventually(lambda: "Listening on" in journal.read_text())
            finally:
                process.terminate()
    assert "dray token create admin" in journal.read_text()
    assert "DRAY_TOKEN" not in journal.read_text()
    assert dray.json("token", "ls") == []


def test_a_webhook_for_loads_hears_of_a_failed_runs_rows_at_the_recovery(s3, serve, hook):
    transfer = serve(allow_url=hook.url).transfer("s3://acme/*", **hook.fields(loadsOnly=True))
    transfer.run()
    for good in None, "id,name\n2,two\n":
        s3.put("acme", "bad.csv", "id,name\nx,y,z\n")
        if good:
            s3.put("acme", "good.csv", good)
        transfer.run("FAILED")
        s3.delete("acme", "bad.csv")
        recovery = transfer.run()
    eventually(lambda: len(hook.posts) == 2)
    assert json.loads(hook.posts[1].body)["run"]["name"] == recovery["name"]
