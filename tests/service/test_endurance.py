"""One service that does run after run, in every format, stays right and does not grow."""

import gzip
import io
import json
import tarfile
from pathlib import Path

import pyarrow as pa
import pytest
from support.service import eventually
from support.writers import avro_bytes, orc_bytes, parquet_bytes, zipped

ROWS_PER_FILE = 3
# As a bucket's lifecycle rule would have it. The ledger remembers them all.
FILES_KEPT = 10
MIB = 1 << 20


def as_csv(rows):
    return ("n,word\n" + "".join(f"{row['n']},{row['word']}\n" for row in rows)).encode()


def as_tarball(rows):
    out, content = io.BytesIO(), as_csv(rows)
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        member = tarfile.TarInfo("part.csv")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


WRITERS = {
    "csv": as_csv,
    "csv.gz": lambda rows: gzip.compress(as_csv(rows)),
    "json": json.dumps,
    "jsonl": lambda rows: "".join(f"{json.dumps(row)}\n" for row in rows),
    "avro": lambda rows: avro_bytes({"n": "long", "word": "string"}, rows),
    "parquet": lambda rows: parquet_bytes(pa.Table.from_pylist(rows)),
    "orc": lambda rows: orc_bytes(pa.Table.from_pylist(rows)),
    "zip": lambda rows: zipped(as_csv(rows)),
    "tar.gz": as_tarball,
}


class Feed:
    """A transfer that gets one new file for each run."""

    def __init__(self, service, store, dataset, suffix):
        self.service, self.store, self.suffix, self.files = service, store, suffix, 0
        self.table = f"{dataset}.t_{suffix.replace('.', '_')}"
        self.transfer = service.transfer(
            f"s3://acme/{self.table}/*",
            self.table.partition(".")[2],
            destinationDatasetId=dataset,
            scheduleOptions={"disableAutoScheduling": True},
        )

    def key(self, number):
        return f"{self.table}/{number:05}.{self.suffix}"

    def start(self):
        numbers = range(self.files * ROWS_PER_FILE, (self.files + 1) * ROWS_PER_FILE)
        self.store.put("acme", self.key(self.files), WRITERS[self.suffix]([{"n": n, "word": f"w{n}"} for n in numbers]))
        if self.files >= FILES_KEPT:
            self.store.delete("acme", self.key(self.files - FILES_KEPT))
        self.files += 1
        self.run = self.transfer.start()[0]

    def check_run(self):
        run = eventually(lambda: "endTime" in (run := self.service.admin.get(f"/v1/{self.run['name']}")) and run)
        assert run["state"] == "SUCCEEDED", run

    def check_rows(self):
        rows = self.service.dray.query(f"SELECT n, word FROM {self.table} ORDER BY n")
        assert rows == [(str(n), f"w{n}") for n in range(self.files * ROWS_PER_FILE)], self.table


def usage(service):
    process = Path(f"/proc/{service.process.pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return {
        "memory": int(status["RssAnon"].split()[0]) * 1024,
        "threads": int(status["Threads"]),
        "descriptors": len(list((process / "fd").iterdir())),
        "mappings": len((process / "maps").read_text().splitlines()),
    }


def do_runs(service, feeds):
    """One of each. It waits by the log, since the threads of requests would come between those of the runs."""
    start = service.log_file.stat().st_size

    def have_ended():
        assert service.process.poll() is None, "The service has died."
        with service.log_file.open("rb") as log:
            log.seek(start)
            return log.read().count(b'"run_ended"') == len(feeds)

    for feed in feeds:
        feed.start()
    eventually(have_ended)
    for feed in feeds:
        feed.check_run()


def least_usage(service, feeds, rounds):
    """The least of each after any round, since work that is just ending and caches come and go."""
    samples = []
    for _ in range(rounds):
        do_runs(service, feeds)
        samples.append(usage(service))
    return {name: min(sample[name] for sample in samples) for name in samples[0]}


@pytest.mark.parametrize("suffix", ["parquet", "orc"])
def test_the_columnar_module_outlives_the_run_that_loaded_it(s3, service, suffix):
    feed = Feed(service, s3, "d", suffix)
    for _ in range(6):
        do_runs(service, [feed])
    feed.check_rows()


def test_a_service_does_not_grow_with_its_runs(dray, s3, service, new_database, is_soak):
    """At full size each format has 2,000 runs, half into DuckDB and half into PostgreSQL."""
    dray.run("destination", "add", "shop", new_database())
    dray.run("mk", "--dataset", "p", "--destination=shop")
    feeds = [Feed(service, s3, dataset, suffix) for dataset in "dp" for suffix in WRITERS]
    history = []
    for _ in range(10 if is_soak else 3):
        history.append(least_usage(service, feeds, 100 if is_soak else 1))
        print(sum(feed.files for feed in feeds), "runs:", history[-1], flush=True)
    for feed in feeds:
        feed.check_rows()
    warm, last = history[1], history[-1]
    allowed = {"memory": (8 if is_soak else 48) * MIB, "threads": 4, "descriptors": 8, "mappings": 100}
    assert [name for name in allowed if last[name] > warm[name] + allowed[name]] == [], history
