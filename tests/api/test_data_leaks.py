"""Nobody gets a table's data without the right to read it, nor another project's figures."""

import json

import pytest
from support.bigquery import DATASETS
from support.mail import MailServer
from support.service import KEYS, Api, Transfer, eventually
from support.webhook import Receiver

SECRET = "salary_of_ana"
TYPED = {"schema": "id:INT64,name:STRING"}
NOTICE = "bigquery.tables.getData"


def all_that_is_shown(api, transfer):
    view = Transfer(api, {"name": transfer.name})
    own = f"/dray{view.path}"
    runs = view.runs()
    paths = [view.path, f"{own}/files", f"{view.path}/transferResources", "/dray/v1/projects/default/transfers"]
    paths += [path for run in runs for path in (f"/v1/{run['name']}", f"/dray/v1/{run['name']}/notifications")]
    return json.dumps([runs, [view.log(run) for run in runs], [api.get(path) for path in paths]])


@pytest.mark.parametrize(
    ("content", "params", "state"),
    [
        (f"id,name\n{SECRET},x\n", TYPED, "FAILED"),
        (f"id,name\n1,x\n{SECRET},x\n", TYPED | {"max_bad_records": 1}, "SUCCEEDED"),
        (f"id,{SECRET}\n1,x\n", TYPED | {"source_column_match": "NAME"}, "FAILED"),
        (f'{{"id": "{SECRET}"}}\n', TYPED, "FAILED"),
    ],
    ids=["a value", "a dropped record", "a header", "JSON"],
)
def test_messages_quote_data_only_to_those_who_may_read_it(s3, serve, content, params, state):
    service = serve()
    s3.put("acme", "in/bad", content)
    transfer = service.transfer("s3://acme/in/*", params=params)
    transfer.run(state)
    user = service.user("ben", "bigquery.user")
    shown = all_that_is_shown(user, transfer)
    assert SECRET not in shown
    assert [text for text in ("s3://acme/in/bad", NOTICE, "Summary: succeeded") if text not in shown] == []
    grant = {"user": "ben", "role": "bigquery.dataViewer", "dataset": "d"}
    service.admin.post("/dray/v1/projects/default/grants:add", grant)
    assert SECRET in all_that_is_shown(user, transfer)


def test_a_message_is_cut_at_the_end_of_its_place(s3, serve):
    service = serve()
    s3.put("acme", "in/bad.csv", f"id,name\n{SECRET},x\n")
    transfer = service.transfer("s3://acme/in/*", params=TYPED)
    transfer.run("FAILED")
    shown = all_that_is_shown(service.user("ben", "bigquery.user"), transfer)
    assert "s3://acme/in/bad.csv line 2. The details" in shown
    assert ",." not in shown


def test_what_the_warehouse_says_is_withheld(dray, s3, serve):
    service = serve()
    dray.query("CREATE TABLE d.t (name VARCHAR PRIMARY KEY)")
    s3.put("acme", "in/a.csv", f"name\n{SECRET}\n{SECRET}\n")
    transfer = service.transfer("s3://acme/in/*", params={"lineage": False, "skip_leading_rows": 1})
    assert SECRET in transfer.run("FAILED")["errorStatus"]["message"]
    assert SECRET not in all_that_is_shown(service.user("ben", "bigquery.user"), transfer)


def test_a_failure_before_any_object_is_read_is_shown_whole(service):
    transfer = service.transfer("s3://no-such-bucket/*")
    transfer.run("FAILED")
    assert NOTICE not in all_that_is_shown(service.user("ben", "bigquery.user"), transfer)


@pytest.mark.parametrize(("role", "is_quoted"), [("bigquery.user", False), ("bigquery.dataViewer", True)])
def test_only_a_mail_to_an_owner_who_may_read_quotes_data(s3, serve, role, is_quoted):
    s3.put("acme", "in/bad.csv", f"id,name\n{SECRET},x\n")
    with MailServer() as mail, Receiver() as hook:
        service = serve(allow_url=hook.url, **mail.flags)
        service.user("ben@example.com", role)
        fields = hook.fields() | {"emailPreferences": {"enableFailureEmail": True}}
        transfer = service.transfer("s3://acme/in/*", params=TYPED, **fields)
        service.admin.call("PATCH", transfer.path, {}, updateMask="owner_info", serviceAccountName="ben@example.com")
        transfer.run("FAILED")
        eventually(lambda: mail.accepted and hook.posts)
    assert (SECRET in mail.accepted[0].get_content()) == is_quoted
    assert SECRET.encode() not in hook.posts[0].body
    assert b"s3://acme/in/bad.csv line 2" in hook.posts[0].body


def test_a_preview_with_borrowed_credentials_takes_the_right_to_read(s3, serve):
    service = serve()
    transfer, editor = service.transfer("s3://acme/*"), service.user("ben", "bigquery.transfers.update")
    preview, source = "/dray/v1/projects/default:preview", {"data_path": "s3://acme/*"}
    assert NOTICE in editor.refusal(403, "POST", f"/dray{transfer.path}:preview")
    role = {"role_arn": "arn:aws:iam::123456789012:role/reader"}
    assert NOTICE in editor.refusal(403, "POST", preview, {"params": source | role})
    assert editor.post(preview, {"params": source | KEYS})["rows"]


@pytest.mark.parametrize("name", ["d", "D"])
def test_the_name_of_a_deleted_dataset_does_not_bring_its_transfer_s_rows(s3, serve, name):
    service = serve()
    transfer, user = service.transfer("s3://acme/*"), service.user("ben", "bigquery.user")
    service.admin.call("DELETE", f"{DATASETS}/d")
    dataset = {"datasetReference": {"datasetId": name}}
    assert "A transfer loads into" in user.refusal(403, "POST", DATASETS, dataset)
    transfer.run()
    user.refusal(403, "GET", f"{DATASETS}/d/tables/t/data")
    service.admin.call("DELETE", f"{DATASETS}/d", deleteContents=True)
    service.admin.call("DELETE", transfer.path)
    user.post(DATASETS, dataset)


def test_the_name_of_a_deleted_dataset_does_not_open_old_logs(s3, serve):
    service = serve()
    s3.put("acme", "in/bad.csv", f"id,name\n{SECRET},x\n")
    transfer, user = service.transfer("s3://acme/in/*", params=TYPED), service.user("ben", "bigquery.user")
    transfer.run("FAILED")
    service.make_dataset("e")
    transfer.patch("destinationDatasetId", destinationDatasetId="e")
    service.admin.call("DELETE", f"{DATASETS}/d", deleteContents=True)
    user.post(DATASETS, {"datasetReference": {"datasetId": "d"}})
    assert SECRET not in all_that_is_shown(user, transfer)


def test_metrics_add_up_all_projects_only_for_those_who_see_all(s3, serve):
    service = serve()
    service.transfer("s3://acme/*").run()

    def names(api):
        return {line.partition("{")[0].split()[0] for line in api.get("/metrics").splitlines() if line[0] != "#"}

    assert names(service.user("stranger", "bigquery.admin", project="other")) == {"dray_scheduler_time_seconds"}
    assert "dray_loaded_rows_total" not in names(service.user("member", "bigquery.admin"))
    made = service.dray.json("token", "create", "prometheus", "--all_projects", role="bigquery.transfers.get")
    assert {"dray_loaded_rows_total", "dray_transfer_failing"} < names(Api(service, made["token"]))
