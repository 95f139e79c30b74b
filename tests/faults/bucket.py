"""The objects, each of which knows the rows that it holds."""

import dataclasses
import gzip
import hashlib
import json
import threading
from dataclasses import dataclass

import pyarrow
from support.fake_s3 import FakeS3
from support.web import Reply
from support.writers import avro_bytes, orc_bytes, parquet_bytes

NAME = "acme"
FIRST_TIME = 1_700_000_000
BARE_ROW = {"id": 0, "mark": "", "amount": 0}
AVRO_TYPES = {int: "long", float: "double", str: "string"}


@dataclass(frozen=True)
class Content:
    """A row is a dict with an `id` to merge on, a `mark` that no other content has, an `amount`, and maybe more."""

    rows: tuple
    bad_records: int = 0  # after the rows
    is_corrupt: bool = False
    padding: int = 0  # bytes more in each bad record of a CSV

    def encode_typed(self, key):
        kinds = {name: type(value) for name, value in (self.rows[0] if self.rows else BARE_ROW).items()}
        if key.endswith(".avro"):
            fields = {name: AVRO_TYPES[kind] for name, kind in kinds.items()}
            return avro_bytes(fields, self.rows, sync_marker=bytes(range(16)))
        schema = pyarrow.schema({name: pyarrow.scalar(kind()).type for name, kind in kinds.items()})
        return (orc_bytes if key.endswith(".orc") else parquet_bytes)(
            pyarrow.Table.from_pylist(list(self.rows), schema)
        )

    def encode(self, key):
        if key.endswith((".parquet", ".avro", ".orc")):
            return self.encode_typed(key)[: -6 if self.is_corrupt else None]
        if ".jsonl" in key:
            lines = [json.dumps(row) for row in self.rows] + ["{broken"] * self.bad_records
        else:
            lines = [",".join(row) for row in self.rows[:1]] + [",".join(map(str, row.values())) for row in self.rows]
            lines += ["1,surplus" + ",1" * 9 + "0" * self.padding] * self.bad_records
        text = "".join(f"{line}\n" for line in lines).encode()
        if self.is_corrupt:
            return gzip.compress(text, mtime=0)[:-6]
        return gzip.compress(text, mtime=0) if key.endswith(".gz") else text


@dataclass(frozen=True)
class Upload:
    key: str
    content: Content
    etag: str
    modified: int  # no two uploads of a key share it


class Store(FakeS3):
    """Also takes the files that are staged for a warehouse."""

    def answer(self, request):
        if request.kind != "put":
            return super().answer(request)
        self.buckets.setdefault(request.bucket, {})
        if request.key:
            self.put(request.bucket, request.key, request.headers.get_payload(decode=True))
        return Reply()


class Bucket:
    def __init__(self, store):
        self.store, self.lock = store, threading.RLock()
        store.buckets[NAME], store.page_size = {}, 3
        self.current, self.uploads, self.marks = {}, [], 0
        self.watch()

    def clone(self):
        """A copy, which the store serves from then on."""
        twin = Bucket(self.store)
        twin.current, twin.uploads, twin.marks = dict(self.current), list(self.uploads), self.marks
        for key, upload in self.current.items():
            self.store.put(NAME, key, upload.content.encode(key), upload.modified)
        return twin

    def watch(self):
        """Starts a new span of time."""
        self.seen = list(self.current.values())  # every upload that was there in it
        self.changed = set()  # the keys that others wrote or deleted in it
        self.deleted_by_dray = []

    def content(self, ids, amount=None, bad_records=0, is_corrupt=False, **more):
        self.marks += 1
        rows = [{"id": n, "mark": f"m{self.marks}r{i}", "amount": amount or n + i, **more} for i, n in enumerate(ids)]
        return Content(tuple(rows), bad_records, is_corrupt)

    def put(self, key, content, modified=None):
        with self.lock:
            modified = FIRST_TIME + (len(self.uploads) if modified is None else modified)
            while any((upload.key, upload.modified) == (key, modified) for upload in self.uploads):
                modified += 1
            body = content.encode(key)
            self.store.put(NAME, key, body, modified)
            self.current[key] = upload = Upload(key, content, hashlib.md5(body).hexdigest(), modified)
            self.uploads.append(upload)
            self.seen.append(upload)
            self.changed.add(key)

    def delete(self, key):
        with self.lock:
            self.store.delete(NAME, key)
            del self.current[key]
            self.changed.add(key)

    def disturb(self, key, deletes):
        """A rewritten object keeps its size as a rule, so only its ETag tells."""
        with self.lock:
            if key in self.current and deletes:
                self.delete(key)
            elif key in self.current:
                old = self.current[key].content
                rows = tuple(
                    row | {"mark": row["mark"][1:] + chr(ord("a") + len(self.uploads) % 26)} for row in old.rows
                )
                self.put(key, dataclasses.replace(old, rows=rows))

    def answer(self, request):
        with self.lock:
            reply = self.store.answer(request)
            if (request.kind, request.bucket, reply.status) == ("delete", NAME, 204) and request.key in self.current:
                self.deleted_by_dray.append(self.current.pop(request.key))
            return reply
