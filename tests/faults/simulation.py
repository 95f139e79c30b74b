"""A random history of one bucket and one table. All of it follows from the seed, but for the timing of threads."""

import dataclasses
import random

from faults.checks import check_tidiness
from faults.commands import AMPLE, Settings
from faults.kinds import OVERLAP, kinds_for
from faults.run import Plan

KEYS = ["in/a1.csv", "in/a2.csv.gz", "in/a3.jsonl", "in/b1.csv", "in/b2.csv", "in/b3.jsonl.gz", "in/b4.csv"]
TYPED_KEYS = ["in/a4.parquet", "in/b5.avro", "in/b6.orc"]
DISPOSITIONS = ["WRITE_APPEND", "REPLACE_FILE", "WRITE_TRUNCATE", "MERGE", "APPEND_NEW"]
EDITS = {
    "write_disposition": DISPOSITIONS,
    "pattern": ["in/*", "in/*", "in/a*", "in/*.csv"],
    "partition": [None, None, "20240101", "20240102"],
    "delete_source_files": [False, False, True],
    "remove_deleted": [False, True],
    "allow_empty": [False, True],
    "max_bad_records": [0, 1, AMPLE],
    "on_bad_file": ["CONTINUE", "CONTINUE", "ABORT"],
    "group_bytes": [1, 100, 2**30],
}
MILD_EDITS = ["allow_empty", "max_bad_records", "on_bad_file", "group_bytes"]
MOST_FAILURES_IN_A_ROW = 2  # of one request. With more, giving up would be right


class Weather(Plan):
    """Each step's fate depends on the seed and the step alone, not on the order in which threads arrive."""

    def __init__(self, chance, overlaps=False):
        self.seed, self.overlaps = chance.random(), overlaps
        self.renews_keys = chance.random() < 0.1
        self.passing = chance.choice([0.2, 0.5, 0.7])
        self.harmful = 0 if overlaps and chance.random() < 0.5 else chance.choice([0.003, 0.01, 0.02])
        self.failures = {}

    def choose(self, step):
        chance = random.Random(f"{self.seed} {step}")
        if self.overlaps and OVERLAP.fits(step) and chance.random() < (0.15 if step.channel == "s3" else 0.02):
            self.overlaps = False
            return OVERLAP
        kinds = [kind for kind in kinds_for(step) if self.renews_keys or kind.name != "keys renewed"]
        passing = [kind for kind in kinds if kind.is_passing and step.channel == "s3"]
        failures = self.failures.pop(step.label, 0)
        if passing and failures < MOST_FAILURES_IN_A_ROW and chance.random() < self.passing:
            kind = chance.choice(passing)
        elif chance.random() < self.harmful * (3 if step.channel in ("s3", "disk") else 1):
            kind = chance.choice([kind for kind in kinds if kind not in passing])
        else:
            return None
        self.failures[step.label] = failures + 1
        return kind


class Simulation:
    def __init__(self, world, seed):
        self.world, self.chance = world, random.Random(seed)
        # Every third history is that of a mirror, whose user leaves it be.
        self.is_mirror = seed % 3 == 0
        self.keys = KEYS + TYPED_KEYS * (seed % 2)
        self.settings = Settings(DISPOSITIONS[seed % len(DISPOSITIONS)], remove_deleted=self.is_mirror)

    def run(self, rounds):
        self.world.start_afresh()
        for _ in range(3):
            self.upload()
        for _ in range(rounds):
            self.change()
            self.run_one_or_two()
            if self.world.model.history and self.chance.random() < 0.2:
                self.world.audit()
        self.calm_down()

    def change(self):
        for act in self.chance.choices([self.upload, self.restore, self.delete, self.edit], [5, 1, 2, 2], k=3):
            act()

    def put(self, key, content):
        # Uploads appear late, and some share their second.
        modified = self.chance.choice([None, None, self.chance.randrange(5)])
        self.world.bucket.put(key, content, modified)
        self.world.diary.append(f"put {self.world.bucket.current[key]}")

    def upload(self):
        chance = self.chance
        content = self.world.bucket.content(
            chance.choices(range(1, 9), k=chance.choice([0, 1, 2, 2, 3, 3, 4, 4])),
            amount=2.5 if chance.random() < 0.08 else None,
            is_corrupt=chance.random() < 0.04,
            **({chance.choice(["note", "extra"]): "more"} if chance.random() < 0.1 else {}),
        )
        key = chance.choice(self.keys)
        has_bad_record = content.rows and key not in TYPED_KEYS and chance.random() < 0.12
        self.put(key, dataclasses.replace(content, bad_records=int(bool(has_bad_record))))

    def restore(self):
        """The same bytes again, or those of before: A, B, A."""
        upload = self.chance.choice(self.world.bucket.uploads)
        self.put(upload.key, upload.content)

    def delete(self):
        if (key := self.chance.choice(self.keys)) in self.world.bucket.current:
            self.world.bucket.delete(key)
            self.world.diary.append(f"delete {key}")

    def edit(self):
        name = self.chance.choice(MILD_EDITS if self.is_mirror else list(EDITS))
        edited = dataclasses.replace(self.settings, **{name: self.chance.choice(EDITS[name])})
        self.settings = edited if edited.is_allowed else self.settings

    def start(self, overlaps=False):
        chance, world = self.chance, self.world
        plan, pick, day = Weather(chance, overlaps), chance.random(), chance.randrange(2)
        undoes, of_run, is_forced = (chance.random() < odds for odds in (0.12, 0.5, 0.3))
        if not undoes or self.is_mirror or not world.model.live:
            return world.start_load(self.settings, plan, day)
        entry = world.model.live[int(pick * len(world.model.live))]
        return world.start_undo(*((entry.run_id, None) if of_run else (None, entry.upload.key)), is_forced, plan)

    def run_one_or_two(self):
        if self.start(overlaps=self.chance.random() < 0.3).is_held:
            self.change()
            self.start()
        self.world.check()

    def calm_down(self):
        """One more object brings a commit, after which nothing may be left over."""
        self.put("in/a0.csv", self.world.bucket.content([1]))
        merges = self.is_mirror and self.settings.merges
        self.world.load(
            Settings("MERGE" if merges else "REPLACE_FILE", remove_deleted=self.is_mirror, allow_empty=True)
        )
        check_tidiness(self.world)
        self.world.audit()
