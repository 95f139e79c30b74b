"""Warnings about runs that succeed, and are not what their user expects."""

import json

import pytest
from support.mail import MailServer
from support.samples import assert_says
from support.service import Transfer, eventually


def kinds(subject):
    return [(each["kind"], each.get("column")) for each in subject.get("warnings", [])]


def rows(header, line, count, start=0):
    return f"{header}\n" + "".join(f"{line.format(n)}\n" for n in range(start, start + count))


@pytest.fixture
def deliver(s3):
    """Puts a file with a new key, and runs the transfer."""
    s3.delete("acme", "a.csv")

    def run(transfer, content, folder="", **request):
        s3.put("acme", f"{folder}{len(s3.buckets['acme'])}.{'jsonl' if content.startswith('{') else 'csv'}", content)
        return transfer.run(**request)

    return run


def test_a_green_run_with_dropped_rows_and_a_renamed_column(dray, serve, hook, deliver):
    with MailServer() as mailbox:
        service = serve(allow_url=hook.url, **mailbox.flags)
        fields = hook.fields(failuresOnly=True) | {"emailPreferences": {"enableFailureEmail": True}}
        owner = service.user("ana@example.com", "bigquery.admin")
        transfer = service.transfer("s3://acme/*", params={"max_bad_records": 5}, api=owner, **fields)
        assert kinds(deliver(transfer, "id,amount\n1,5\n2,6\n")) == []
        run = deliver(transfer, "id,amt\n3,7\n4,8,9\n5,9,9\n")
        expected = [("DROPPED_ROWS", None), ("NEW_COLUMN", "amt"), ("MISSING_COLUMN", "amount")]
        assert (kinds(run), run["warnings"][0]["message"]) == (expected, "2 of 3 rows were dropped as bad records.")
        assert (kinds(transfer.run()), kinds(transfer.get())) == ([], expected)
        assert "DROPPED_ROWS NEW_COLUMN MISSING_COLUMN" in dray.run("ls", "--transfer_config").stdout
        labels = f'project="default",transfer="{transfer.name.split("/")[-1]}",kind="NEW_COLUMN"'
        assert service.metrics()[f"dray_transfer_warnings{{{labels}}}"] == 1
        viewer = Transfer(service.user("viewer", "bigquery.user"), {"name": transfer.name})
        assert "amt" not in str([viewer.get()["warnings"], viewer.runs()[1]["warnings"]])

        assert [each["isNew"] for each in deliver(transfer, "id,amt\n6,1\n7,2,3\n")["warnings"]] == [False]
        assert kinds(deliver(transfer, "id,amt\n8,1\n")) == kinds(transfer.get()) == []
        assert kinds(deliver(transfer, "id,amt\n9,1.5\n")) == [("WIDENED_COLUMN", "amt")]
        assert kinds(deliver(transfer, "id,amt\n9,1.5\n")) == [("DUPLICATE_FILE", None)]
        eventually(lambda: service.metrics()["dray_notifications_pending"] == 0)
    assert (len(hook.posts), len(mailbox.accepted)) == (3, 3)
    assert "succeeded, with warnings.\nWarning: 2 of 3 rows" in json.loads(hook.posts[0].body)["text"]
    assert b"amt" not in hook.posts[0].body
    assert mailbox.accepted[0]["Subject"] == "Transfer warning: Orders"
    assert "The column amount has stopped arriving" in mailbox.accepted[0].get_content()


def test_a_small_delivery(dray, s3, service, deliver):
    transfer = service.transfer("s3://acme/*")
    for index, count in enumerate([500, 90, 110, 100, 60]):
        assert kinds(deliver(transfer, rows("n", "{}", count, 1000 * index))) == []
    [resync] = dray.json("mk", "--transfer_run", "--resync", "--wait", transfer.name)
    assert kinds(resync) == []
    s3.put("acme", "small.csv", rows("n", "{}", 4))
    assert_says(dray.run("mk", "--transfer_run", "--wait", transfer.name), "loaded 4 rows, where 100 are usual")


def test_a_rare_key_is_not_missed_and_a_nested_one_is_new(deliver, service):
    transfer = service.transfer("s3://acme/*")
    line = '{{"id": {}, "user": {{"a": 1}}}}'
    deliver(transfer, rows('{"id": 0, "note": "rare", "user": {"a": 1}}', line, 50))
    assert kinds(deliver(transfer, rows(line.format(99), line, 50, 100))) == []
    assert kinds(deliver(transfer, '{"id": 1, "user": {"a": 1}, "more": {"x": 1}}\n')) == [("NEW_COLUMN", "more")]


def test_each_days_table_is_compared_with_the_day_before(deliver, service):
    transfer = service.transfer("s3://acme/{run_date}/*", "t_{run_date}")
    deliver(transfer, "id,a\n1,x\n", "20240129/", requestedRunTime="2024-01-29T00:00:00Z")
    run = deliver(transfer, "id,b\n2,y\n", "20240130/", requestedRunTime="2024-01-30T00:00:00Z")
    assert kinds(run) == [("NEW_COLUMN", "b"), ("MISSING_COLUMN", "a")]


def test_a_table_keeps_its_warnings_while_others_load(deliver, service):
    transfer = service.transfer("s3://acme/*", "{table}", {"path_pattern": "^(?<table>[a-z]+)/"})
    assert kinds(transfer.run()) == kinds(transfer.get()) == [("NO_MATCH", None)]
    deliver(transfer, "id\n1\n", "one/")
    deliver(transfer, "id,b\n2,3\n", "one/")
    assert kinds(deliver(transfer, "other\n3\n", "two/")) == []
    assert [(each["table"], each["column"]) for each in transfer.get()["warnings"]] == [("one", "b")]
