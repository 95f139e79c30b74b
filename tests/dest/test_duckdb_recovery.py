"""dray repairs a torn checkpoint, and passes nothing else off as one. load/test_faults.py tears real ones."""

import os
import struct
from functools import reduce

import pytest
from support.samples import assert_says, loaded_numbers, numbers
from support.service import eventually

HEADER, FIRST_BLOCK, BLOCK = 4096, 3 * 4096, 256 * 1024
ENDLESS = "SELECT count(*) FROM range(1000000000000000)"


@pytest.fixture
def file(dray, load_files):
    """A warehouse whose last writer was killed."""
    load_files("id,quantity\n1,2\n")
    path = dray.home / "projects/default/warehouse.duckdb"
    assert [each.name for each in path.parent.glob("warehouse*")] == [path.name]
    kill_a_writer(dray, path)
    return path


def mark_of(path):
    return path.with_name(f"{path.name}.in-use")


def kill_a_writer(dray, path):
    mark_of(path).unlink(missing_ok=True)
    with dray.start("query", f"SET threads = 1; {ENDLESS}") as process:
        eventually(lambda: mark_of(path).exists() and mark_of(path).stat().st_size)
        process.kill()


def catalog_block(content):
    """Where the block with the names of the columns begins."""
    return FIRST_BLOCK + (content.index(b"quantity") - FIRST_BLOCK) // BLOCK * BLOCK


def tear(path):
    """The first page of a write has the new checksum."""
    content = bytearray(path.read_bytes())
    content[catalog_block(content)] ^= 1
    path.write_bytes(content)


def assert_is_refused_untouched(dray, path):
    content = path.read_bytes()
    for sql in "SELECT * FROM d.t", "CREATE TABLE d.u (n INT)", "SELECT * FROM d.t":
        result = dray.run("query", sql, code=1)
        assert "Mended" not in result.stderr
    assert path.read_bytes() == content
    return result


def test_a_torn_block_is_mended_and_its_bytes_are_kept(dray, file):
    tear(file)
    torn = file.read_bytes()
    result = dray.run("query", "SELECT quantity FROM d.t")
    (copy,) = file.parent.glob("*.torn-*")
    assert_says(result, "Mended", str(copy))
    assert copy.read_bytes() == torn[catalog_block(torn) :][:BLOCK]
    assert dray.rows() == [("1", "2")]


@pytest.mark.parametrize("is_torn", [False, True])
def test_a_changed_catalog_is_not_mended(dray, file, is_torn):
    if is_torn:
        tear(file)
    file.write_bytes(file.read_bytes().replace(b"quantity", b"quantify"))
    assert_says(assert_is_refused_untouched(dray, file), "Corrupt database file", "backup")


def test_a_mark_that_proves_nothing_mends_nothing(dray, file):
    tear(file)
    mark_of(file).write_bytes(b"")
    assert_is_refused_untouched(dray, file)


def test_the_mark_of_an_earlier_checkpoint_mends_nothing(dray, file):
    mark = mark_of(file).read_bytes()
    dray.query("CREATE TABLE d.later (n INT)")
    mark_of(file).write_bytes(mark)
    tear(file)
    assert_is_refused_untouched(dray, file)


def test_a_file_of_an_unknown_storage_version_is_left_alone(dray, file):
    tear(file)
    content = bytearray(file.read_bytes())
    struct.pack_into("<Q", content, 12, 99)
    words = struct.unpack_from(f"<{HEADER // 8 - 1}Q", content, 8)
    struct.pack_into(
        "<Q", content, 0, reduce(lambda total, word: total ^ word * 0xBF58476D1CE4E5B9 % 2**64, words, 5381)
    )
    file.write_bytes(content)
    assert_is_refused_untouched(dray, file)


def test_a_process_leaves_a_mark_that_is_not_its_own(dray, load_files, tmp_path):
    """The next writer may have marked the file as soon as DuckDB let go of it."""
    load_files(numbers(1))
    mark = mark_of(dray.home / "projects/default/warehouse.duckdb")
    os.mkfifo(pipe := tmp_path / "pipe")
    with dray.start(
        "query", f"CREATE TABLE d.u AS FROM read_csv('{pipe}', columns = {{n: INT}}, auto_detect = false)"
    ) as process:
        with pipe.open("w") as rows:
            mark.write_bytes(b"another")
            rows.write("1\n")
        assert process.wait() == 0
    assert mark.read_bytes() == b"another"
    assert loaded_numbers(dray) == [1]
