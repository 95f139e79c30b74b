"""A random history of one bucket whose objects go to a table for each day, under a template that is often respelled."""

import collections
import random
from datetime import UTC, datetime

from faults import checks
from faults.bucket import NAME
from faults.model import assert_same
from faults.simulation import KEYS, TYPED_KEYS, Weather
from faults.world import DAY, FIRST_RUN_TIME, NO_FAULT, State, as_text

SPELLINGS = ["d.t_{run_date}", 'd.t_{run_time|"%Y%m%d"}', 'd.t_{run_time|"%Y"}{run_time|"%m%d"}']


class DatedSimulation:
    """Even seeds mirror the bucket across the tables. Odd ones append every version."""

    def __init__(self, world, seed):
        self.world, self.chance = world, random.Random(seed)
        self.is_mirror = seed % 2 == 0
        self.day = 0
        self.homes = {}  # the table of each upload's rows, by its key and ETag

    def run(self, rounds):
        self.world.start_afresh()
        for _ in range(rounds):
            for _ in range(3):
                self.change()
            self.day += self.chance.random() < 0.4
            self.load(Weather(self.chance))
        assert self.load(NO_FAULT).code == 0, "a run without faults has failed"

    def change(self):
        bucket, chance = self.world.bucket, self.chance
        key = chance.choice(KEYS + TYPED_KEYS)
        earlier = [upload.content for upload in bucket.uploads if upload.key == key]
        if key in bucket.current and chance.random() < 0.3:
            bucket.delete(key)
        elif earlier and chance.random() < 0.3:
            bucket.put(key, chance.choice(earlier))
        else:
            bucket.put(key, bucket.content(chance.choices(range(1, 9), k=3)))
        self.world.diary.append(f"now {key} is {bucket.current.get(key)}")

    def table(self, day):
        return f"d.t_{datetime.fromtimestamp(FIRST_RUN_TIME + day * DAY, UTC):%Y%m%d}"

    def load(self, plan):
        world = self.world
        world.bucket.watch()
        mirror = ["--write_disposition=REPLACE_FILE", "--remove_deleted", "--allow_empty"]
        flags = mirror if self.is_mirror else ["--write_disposition=WRITE_APPEND"]
        flags += [
            f"--group_bytes={self.chance.choice([1, 2**30])}",
            f"--run_time={as_text(next(world.times) + self.day * DAY)}",
        ]
        run = world.start(["load", f"s3://{NAME}/in/*", self.chance.choice(SPELLINGS), *flags], plan)
        world.finish(run)
        assert run.code != 1 or checks.names_a_fault(run) or world.bucket.changed, "no cause is named"
        self.check(has_ended=run.code == 0)
        return run

    def read(self):
        """The table of each version that is loaded, once that is seen to be whole and there only once."""
        tables = [self.table(day) for day in range(self.day + 1)]
        files, *contents = map(State.in_lower_case, self.world.site.read(["_dray.files", *tables]))
        uploads = {(upload.key, upload.etag): upload for upload in self.world.bucket.uploads}
        loaded = {(file["key"], file["etag"]): file for file in files if file["state"] == "loaded"}
        assert len(loaded) == sum(file["state"] == "loaded" for file in files), "a version was loaded twice"
        assert_same(
            "rows",
            [
                (table, row["_src_file"], row["mark"])
                for table, rows in zip(tables, contents, strict=True)
                for row in rows
            ],
            [
                (file["table_id"], file["file_id"], row["mark"])
                for version, file in loaded.items()
                for row in uploads[version].content.rows
            ],
        )
        return {version: file["table_id"] for version, file in loaded.items()}

    def check(self, has_ended):
        bucket, homes = self.world.bucket, self.read()
        for version, table in homes.items():
            assert table == self.homes.get(version, self.table(self.day)), f"{version} is in {table}"
        steady = {(key, upload.etag) for key, upload in bucket.current.items() if key not in bucket.changed}
        kept = steady & set(self.homes) if self.is_mirror else set(self.homes)
        assert kept <= set(homes), f"{kept - set(homes)} have lost their rows"
        assert not has_ended or steady <= set(homes), f"{steady - set(homes)} should be loaded"
        if self.is_mirror:
            keys = collections.Counter(key for key, _ in homes)
            assert set(keys.values()) <= {1}, "a key has several versions"
            assert not has_ended or set(keys) <= set(bucket.current) | bucket.changed, "rows should be removed"
        self.homes = homes
