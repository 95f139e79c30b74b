"""The loads that the sweep fails. Each prepares a world, and returns the settings of the load."""

from faults.commands import AMPLE, Settings

SCENARIOS = {}
ONE_GROUP = 2**30


def scenario(prepare):
    SCENARIOS[prepare.__name__] = prepare
    return prepare


def load_a_and_b(world, disposition="WRITE_APPEND", **more):
    world.bucket.put("in/a.csv", world.bucket.content([1, 2, 3], **more))
    world.bucket.put("in/b.csv", world.bucket.content([4, 5], bad_records=1))
    world.load(Settings(disposition, group_bytes=ONE_GROUP, max_bad_records=AMPLE))


@scenario
def first_load(world):
    """Makes the ledger and the table, from a listing of two pages."""
    bucket = world.bucket
    for key, ids in ("a.csv", [1, 2]), ("b.csv.gz", [3, 4]), ("c.jsonl", [5]), ("d.csv", []):
        bucket.put(f"in/{key}", bucket.content(ids))
    return Settings(group_bytes=ONE_GROUP)


@scenario
def typed_formats(world):
    for key, ids in ("a.parquet", [1, 2]), ("b.avro", [3, 4]), ("c.orc", [5]):
        world.bucket.put(f"in/{key}", world.bucket.content(ids))
    return Settings()


@scenario
def reload(world):
    """The second group of a first load makes a column text, so the first is loaded again."""
    world.bucket.put("in/a.csv", world.bucket.content([1, 2], amount="1.50"))
    world.bucket.put("in/b.csv", world.bucket.content([3], amount="many"))
    return Settings()


@scenario
def evolve(world):
    """Appends a rewritten object, which widens a column and brings another."""
    load_a_and_b(world)
    world.bucket.put("in/a.csv", world.bucket.content([1, 6], amount=2.5, note="new"))
    return Settings()


@scenario
def bad_files(world):
    """The first object spends the run's one bad record, so the second is set aside."""
    load_a_and_b(world)
    world.bucket.put("in/c.csv", world.bucket.content([6, 7], bad_records=1))
    world.bucket.put("in/d.csv", world.bucket.content([8, 9], bad_records=1))
    return Settings(max_bad_records=1)


@scenario
def mirror(world):
    """Replaces the rows of one object, and removes those of another."""
    load_a_and_b(world)
    world.bucket.delete("in/a.csv")
    world.bucket.put("in/b.csv", world.bucket.content([6]))
    return Settings("REPLACE_FILE", remove_deleted=True)


@scenario
def merge(world):
    """Merges an object that is late. Another has gone, so the one that had lost a key to it is merged again."""
    world.bucket.put("in/0.csv", world.bucket.content([1, 9]))
    load_a_and_b(world, "MERGE")
    world.bucket.delete("in/a.csv")
    world.bucket.put("in/c.csv", world.bucket.content([4, 6, 6, 9]), modified=1)
    return Settings("MERGE", remove_deleted=True, group_bytes=ONE_GROUP)


@scenario
def truncate(world):
    load_a_and_b(world)
    world.bucket.delete("in/b.csv")
    world.bucket.put("in/c.csv", world.bucket.content([6, 7]))
    return Settings("WRITE_TRUNCATE")


@scenario
def delete_sources(world):
    load_a_and_b(world)
    world.bucket.put("in/c.csv", world.bucket.content([6]))
    world.bucket.put("in/d.csv", world.bucket.content([7]))
    return Settings(delete_source_files=True, group_bytes=ONE_GROUP)


@scenario
def lanes(world):
    """Objects large enough that PostgreSQL takes them on two connections, each with a commit of its own."""
    load_a_and_b(world, note="short")
    for key, ids in ("c.csv", [6, 7]), ("d.csv", [8, 9]):
        world.bucket.put(f"in/{key}", world.bucket.content(ids, note="long" * 140_000))
    return Settings(group_bytes=ONE_GROUP)
