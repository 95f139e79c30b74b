"""The commands that change a table."""

import fnmatch
from dataclasses import dataclass
from datetime import UTC, datetime

from support.dray import flag

from faults.bucket import NAME

AMPLE = 1000  # bad records


@dataclass(frozen=True)
class Settings:
    write_disposition: str = "WRITE_APPEND"
    pattern: str = "in/*"
    partition: str | None = None
    remove_deleted: bool = False
    delete_source_files: bool = False
    allow_empty: bool = False
    max_bad_records: int = 0
    on_bad_file: str = "CONTINUE"
    group_bytes: int = 1

    def arguments(self):
        flags = {name: value for name, value in vars(self).items() if value and name not in ("pattern", "partition")}
        flags |= {"merge_keys": "id"} if self.merges else {}
        table = f"d.t${self.partition}" if self.partition else "d.t"
        return [f"s3://{NAME}/{self.pattern}", table, *(flag(*pair) for pair in flags.items())]

    @property
    def truncates(self):
        return self.write_disposition == "WRITE_TRUNCATE"

    @property
    def merges(self):
        return self.write_disposition == "MERGE"

    @property
    def is_one_commit(self):
        return self.truncates or self.on_bad_file == "ABORT"

    @property
    def is_allowed(self):
        return not (self.delete_source_files and (self.truncates or self.remove_deleted))

    def covers(self, key):
        return fnmatch.fnmatchcase(key, self.pattern)

    def may_refuse(self, content):
        replaces = self.truncates or self.write_disposition == "REPLACE_FILE" or self.remove_deleted
        if replaces and not content.rows and not self.allow_empty:
            return True
        return content.is_corrupt or (content.bad_records > 0 and self.max_bad_records < AMPLE)


@dataclass(frozen=True, eq=False)
class Load:
    settings: Settings
    time: int  # no other command has it, so the ledger tells whose a commit is

    def arguments(self):
        return ["load", *self.settings.arguments()]

    @property
    def partition(self):
        return self.settings.partition or f"{datetime.fromtimestamp(self.time, UTC):%Y%m%d}"


@dataclass(frozen=True, eq=False)
class Undo:
    """Of one run, or else of one object."""

    run_id: str | None
    key: str | None
    is_forced: bool
    time: int

    def arguments(self):
        subject = flag("run", self.run_id) if self.run_id else f"s3://{NAME}/{self.key}"
        return ["undo", subject, "d.t", *["--force"] * self.is_forced]

    def takes(self, entry):
        return entry.run_id == self.run_id or entry.upload.key == self.key
