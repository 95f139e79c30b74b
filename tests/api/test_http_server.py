"""The HTTP server: bad requests, TLS, secrets, metrics and logs."""

import contextlib
import http.client
import json
import sqlite3
import ssl
import stat
from urllib.parse import urlsplit

import pytest
from support.raw_http import connect, post_head, read_reply
from support.samples import ONE_ROW, assert_says
from support.service import CONFIGS, Api, config_body

from tools import minio


def test_the_first_start_alone_makes_a_token(service):
    assert "Authorization: Bearer" in service.greeting
    assert service.url.startswith("http://127.0.0.1:")
    assert service.restart().greeting == f"Listening on {service.url}\n"
    assert service.admin.get("/dray/v1/me")["user"] == "admin"


def test_malformed_requests_change_nothing(service):
    sound = json.dumps(config_body()).encode()
    for body in [b"{", b"[]", b'"a"', sound[:-1], sound + b"x", sound.replace(b"Orders", b"\xff"), b"[" * 100_000,
                 sound.replace(b"Orders", b"\\u0000"), sound[:-1] + b', "displayName": "again"}']:  # fmt: skip
        message = service.admin.refusal(400, "POST", CONFIGS, body)
        assert message.startswith("The body is not a JSON object")
    assert "larger than 4 MiB" in service.admin.refusal(413, "POST", CONFIGS, sound + b" " * 5_000_000)
    assert "does not take" in service.admin.refusal(405, "PUT", CONFIGS, sound)
    service.admin.refusal(404, "GET", "/v1/projects/default/nothing")
    for project in ("..", "%2e%2e", "a%2Fb", "A", "*", "%ff", "a" * 200):
        service.admin.refusal(400, "GET", f"/v1/projects/{project}/transferConfigs")

    chunks = (b"100000\r\n" + b" " * 0x100000 + b"\r\n") * 5 + b"0\r\n\r\n"
    for request, status in [
        (post_head(service, "Content-Length: 99999999999"), 413),
        (post_head(service, "Content-Length: 5000000\r\nExpect: 100-continue"), 413),
        (post_head(service, "Transfer-Encoding: chunked") + chunks, 413),
        (b"GET /healthz%00 HTTP/1.1\r\nHost: a\r\n\r\n", 400),
        (post_head(service, "Content-Length: many"), 400),
        (b"what is this\r\n\r\n", 400),
    ]:
        connection = connect(service)
        connection.sendall(request)
        assert read_reply(connection)[0] == status
    with connect(service) as connection:
        connection.sendall(post_head(service, f"Content-Length: {len(sound) + 1}") + sound)
    assert service.admin.get(CONFIGS) == {}


def test_slow_clients_are_told_so_and_hold_up_nobody(serve):
    service = serve(request_seconds=1)
    beginnings = [b"", b"GET /heal", b"GET /healthz HTTP/1.1\r\nHo", post_head(service, "Content-Length: 9") + b"{"]
    slow = [connect(service) for _ in range(40)]
    for connection, beginning in zip(slow, beginnings * 10, strict=True):
        connection.sendall(beginning)
    assert service.admin.get(CONFIGS) == {}

    dripping = connect(service)
    dripping.sendall(post_head(service, "Content-Length: 100000"))
    dripping.settimeout(0.1)
    answer = b""
    while not answer:
        with contextlib.suppress(TimeoutError):
            dripping.sendall(b" ")
            answer = dripping.recv(1000)
    dripping.close()
    assert answer.startswith(b"HTTP/1.1 408")
    for status, body in map(read_reply, slow):
        assert (status, json.loads(body)["error"]["message"]) == (408, "The request did not arrive within 1 s.")


def test_tls(dray, serve, certificate):
    service = serve(tls_certificate=certificate, tls_key=certificate.with_suffix(".key"))
    context = ssl.create_default_context(cafile=certificate)
    with contextlib.closing(http.client.HTTPSConnection(urlsplit(service.url).netloc, context=context)) as connection:
        connection.request(
            "GET", "/$discovery/rest?version=v1", headers={"Authorization": f"Bearer {service.admin.token}"}
        )
        assert json.load(connection.getresponse())["rootUrl"] == f"{service.url}/"
    remote = ["ls", "--transfer_config", f"--api={service.url}", f"--token={service.admin.token}"]
    assert_says(dray.run(*remote, code=1), "SSL_CERT_FILE")
    dray.env["SSL_CERT_FILE"] = str(certificate)
    dray.run(*remote)
    service.stop()
    wrong = dray.run("serve", "--listen=0", f"--tls_certificate={certificate}", f"--tls_key={certificate}", code=2)
    assert_says(wrong, "not a certificate and its unencrypted key")


@pytest.mark.sqlite
def test_no_secret_is_stored_shown_or_logged(dray, fake_s3, bucket, serve):
    service = serve(allow_url=fake_s3.url)
    bucket.put("a.csv", ONE_ROW)
    webhook = {"url": f"{fake_s3.url}/path-secret", "secret": "signing-secret", "failuresOnly": True}
    good = service.transfer(bucket.url(), notificationWebhook=webhook)
    bad = service.transfer(bucket.url(), params={"session_token": "session-secret"})
    runs = [good.run(), bad.run("FAILED")]
    token = service.user("ana", "bigquery.admin").token
    assert good.get()["notificationWebhook"] == {**webhook, "url": f"{fake_s3.url}/********", "secret": "********"}
    shown = [service.admin.get(CONFIGS), runs, bad.log(runs[1]), service.admin.get("/dray/v1/tokens"), service.events()]
    stored = b"".join(path.read_bytes() for path in dray.home.rglob("*") if path.is_file())
    for secret in (
        minio.SECRET_ACCESS_KEY,
        "path-secret",
        "signing-secret",
        "session-secret",
        token,
        service.admin.token,
    ):
        assert secret not in json.dumps(shown)
        assert secret.encode() not in stored
    for name in ("service.db", "service.db-wal", "secret.key", "service.sock"):
        assert stat.S_IMODE((dray.home / name).stat().st_mode) == 0o600


@pytest.mark.sqlite
def test_a_lost_key_costs_only_the_secrets(dray, service, bucket):
    transfer = service.transfer(bucket.url())
    (dray.home / "secret.key").unlink()
    service.restart()
    assert "give the transfer its secrets again" in transfer.run("FAILED")["errorStatus"]["message"]
    transfer.patch("params", params={"secret_access_key": minio.SECRET_ACCESS_KEY})
    transfer.run()


@pytest.mark.sqlite
def test_a_database_of_a_later_format_is_refused(dray, service):
    service.stop()
    with contextlib.closing(sqlite3.connect(dray.home / "service.db")) as database, database:
        assert database.execute("SELECT version FROM format").fetchall() == [(1,), (2,)]
        database.execute("INSERT INTO format VALUES (3)")
    assert_says(dray.run("serve", "--listen=0", code=1), "format version 3", "Use the later dray")


def test_metrics_and_the_log(service, bucket):
    bucket.put("a.csv", ONE_ROW)
    good, bad = service.transfer(bucket.url()), service.transfer("s3://no-such-bucket/*", "u")
    good.run()
    failed = bad.run("FAILED")
    assert Api(service, None).get("/healthz") == {"status": "ok"}

    def of(transfer, metric):
        return f'dray_transfer_{metric}{{project="default",transfer="{transfer.name.rpartition("/")[2]}"}}'

    expected = {
        'dray_runs_total{state="SUCCEEDED"}': 1,
        'dray_runs_total{state="FAILED"}': 1,
        "dray_loaded_rows_total": 1,
        of(good, "failing"): 0,
        of(bad, "failing"): 1,
        of(good, "success_time_seconds"): service.now.timestamp(),
    }
    assert expected.items() <= service.metrics().items()
    assert "transfer=" not in service.user("stranger", "bigquery.admin", project="other").get("/metrics")

    events = service.events()
    assert all(event.keys() >= {"time", "level", "event"} for event in events)
    [failure] = [event for event in events if event["level"] == "error"]
    assert (failure["transfer"], failure["message"]) == (bad.name, failed["errorStatus"]["message"])
    assert any(
        {"method": "POST", "path": CONFIGS, "status": 200, "user": "admin"}.items() <= event.items() for event in events
    )
