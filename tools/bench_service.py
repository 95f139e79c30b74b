"""Part of `make bench`: list calls on a full store beside an empty one, and the memory of an idle service."""

import contextlib
import json
import socket
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tools import minio, program

TRANSFERS, RUNS = 1_000, 100_000
PAGE = 50
TIME_TARGET, MEMORY_TARGET = 3, 60_000_000
CONFIGS = "/v1/projects/default/locations/us/transferConfigs"


class Service:
    def __init__(self, process: subprocess.Popen[str], home: Path) -> None:
        self.process, self.home = process, home
        words: list[str] = []
        while "Listening" not in words and process.stdout and (line := process.stdout.readline()):
            words += line.split()
        address = urlsplit(words[-1])
        self.address = (address.hostname, address.port)
        self.token = next(word for word in words if word.startswith("DRAY_TOKEN=")).partition("=")[2]

    def send(self, method: str, target: str, body: str = "") -> bytes:
        """On a new connection, as a command would, and with as little of Python's time as can be."""
        head = f"{method} {target} HTTP/1.1\r\nHost: bench\r\nConnection: close\r\nAuthorization: Bearer {self.token}"
        with socket.create_connection(self.address) as connection, connection.makefile("rb") as stream:
            connection.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            reply = stream.read()
        if not reply.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(reply.decode())
        return reply

    def call(self, method: str, target: str, body: object = None) -> Any:
        return json.loads(self.send(method, target, json.dumps(body) if body else "").partition(b"\r\n\r\n")[2])

    def add_transfer(self, source: str, **more: str) -> str:
        keys = {"access_key_id": minio.ACCESS_KEY_ID, "secret_access_key": minio.SECRET_ACCESS_KEY}
        params = {"data_path": source, "destination_table_name_template": "t", **keys, **more}
        config = {"displayName": "Orders", "dataSourceId": "amazon_s3", "destinationDatasetId": "d", "params": params}
        return f"/v1/{self.call('POST', CONFIGS, {**config, 'schedule': '29 of feb 00:00'})['name']}"

    def run(self, transfer: str) -> str:
        run = f"/v1/{self.call('POST', f'{transfer}:startManualRuns')['runs'][0]['name']}"
        while "endTime" not in self.call("GET", run):
            time.sleep(0.01)
        return run

    def memory(self) -> int:
        status = dict(line.split(":", 1) for line in Path(f"/proc/{self.process.pid}/status").read_text().splitlines())
        return int(status["VmRSS"].split()[0]) * 1024


@contextlib.contextmanager
def serving(folder: Path, server: minio.Server) -> Iterator[Service]:
    environment = program.environment(folder, server)
    command = [str(program.PROGRAM), "serve", "--listen=127.0.0.1:0"]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as child:
        try:
            service = Service(child, Path(environment["DRAY_HOME"]))
            service.call("POST", "/bigquery/v2/projects/default/datasets", {"datasetReference": {"datasetId": "d"}})
            yield service
        finally:
            child.terminate()


def copy_runs(service: Service, run: str, count: int) -> None:
    """Stores copies of a real run and its log, among all transfers, since executing them would take hours."""
    original = run.rpartition("/")[2]
    with contextlib.closing(sqlite3.connect(service.home / "service.db", timeout=60)) as database, database:
        transfers = [row[0] for row in database.execute("SELECT id FROM configs")]
        kept = "origin, state, schedule_time, due_time, start_time, end_time, update_time, document, counters"
        copies = [
            (f"{original[:24]}{index:012}", transfers[index % len(transfers)], index * 60_000_000, original)
            for index in range(count)
        ]
        database.executemany(
            f"INSERT INTO runs (id, config_id, run_time, {kept}) SELECT ?, ?, ?, {kept} FROM runs WHERE id = ?", copies
        )
        kept = "message_time, severity, message_text"
        database.executemany(
            f"INSERT INTO messages (run_id, {kept}) SELECT ?, {kept} FROM messages WHERE run_id = ?",
            [(copy[0], original) for copy in copies],
        )


def fill(service: Service, source: str, transfers: int, runs: int) -> list[str]:
    """Returns the targets of the list calls: of transfers, of runs, of each day's last run, and of a log."""
    transfer, *_ = [service.add_transfer(source) for _ in range(transfers)]
    run = service.run(transfer)
    copy_runs(service, run, runs - 1)
    lists = [f"{CONFIGS}?", f"{transfer}/runs?", f"{transfer}/runs?runAttempt=LATEST&", f"{run}/transferLogs?"]
    return [f"{target}pageSize={PAGE}" for target in lists]


def median_times(calls: list[tuple[Service, str]]) -> list[float]:
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(300):
        for (service, target), taken in zip(calls, times, strict=True):
            start = time.perf_counter()
            service.send("GET", target)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) * 1000 for taken in times]


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def compare(folder: Path, scale: float) -> None:
    transfers, runs = max(1, round(TRANSFERS * scale)), max(1, round(RUNS * scale))
    with (
        tempfile.TemporaryDirectory(dir=folder) as scratch,
        minio.running(Path(scratch, "minio")) as server,
        serving(Path(scratch, "empty"), server) as empty,
        serving(Path(scratch, "full"), server) as full,
    ):
        bucket = minio.Bucket(server, "acme")
        bucket.put("a.csv", "id,name\n" + "".join(f"{number},name {number}\n" for number in range(1_000_000)))
        targets = zip(fill(empty, bucket.url(), 1, 1), fill(full, bucket.url(), transfers, runs), strict=True)
        print(f"\nThe service, with {transfers:,} transfers and {runs:,} runs, beside one with one of each.")
        print(f"Medians of 300 alternating calls for pages of {PAGE}. The ratio may be {TIME_TARGET} at most.\n")
        print(f"{'list':<14}{'empty, ms':>10}{'full, ms':>10}{'ratio':>7}")
        for name, (small, large) in zip(["transfers", "runs", "latest runs", "log"], targets, strict=True):
            before, after = median_times([(empty, small), (full, large)])
            ratio = after / before
            print(f"{name:<14}{before:>10.2f}{after:>10.2f}{ratio:>7.2f}  {verdict(ratio <= TIME_TARGET)}")
        [whole] = median_times([(full, CONFIGS)])
        print(f"\nAll transfers on one page take {whole:.2f} ms.")
        memory = full.memory()
        print(f"Idle after a load of a million rows: {memory / 1e6:.0f} MB, {verdict(memory < MEMORY_TARGET)}.")
