"""zip and tar archives, and xz."""

import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
from support.fake_s3 import refusal
from support.samples import assert_says, holds_large_csv, large_csv, loaded_numbers, numbers

TWO_FILES = {"a.csv": numbers(1, 2), "b.csv": numbers(3)}
CLUTTER = dict.fromkeys(["__MACOSX/x/a.csv", "x/._a.csv", ".DS_Store", "x/Thumbs.db", ".a.csv.crc"], "\0\5\26\7")
CLUTTER |= dict.fromkeys(["x/_temporary/0/a.csv", ".ipynb_checkpoints/a-checkpoint.csv", "a.csv.md5"], numbers(9))


def make_zip(files, compression=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def make_tar(files, tar_format=tarfile.PAX_FORMAT, specials=()):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=tar_format) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content.encode())
            archive.addfile(entry, io.BytesIO(content.encode()))
        for kind in specials:
            entry = tarfile.TarInfo(f"special{kind.decode()}.csv")
            entry.type, entry.linkname = kind, "a.csv"
            archive.addfile(entry)
    return out.getvalue()


def patch_zip_headers(content, offset, value):
    """Sets a byte of the only entry's header. The directory repeats the header's fields two bytes further on."""
    patched = bytearray(content)
    patched[offset] = patched[content.index(b"PK\1\2") + offset + 2] = value
    return bytes(patched)


SOUND = {
    "stored.zip": make_zip(TWO_FILES, zipfile.ZIP_STORED),
    "bzip2.zip": make_zip(TWO_FILES, zipfile.ZIP_BZIP2),
    "cluttered.zip": make_zip({"x/": ""} | CLUTTER | TWO_FILES),
    "from_a_hidden_folder.zip": make_zip({".out/a.csv": numbers(1, 2), "_tmp/b.csv": numbers(3)}),
    "accents.zip": make_zip({"données/é.csv": numbers(1, 2), "注文.csv": numbers(3)}),
    "not_office.zip": make_zip({"xl/a.csv": numbers(1, 2), "word/b.csv": numbers(3)}),
    "cluttered.tar": make_tar(CLUTTER | TWO_FILES, specials=[tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE]),
    "accents.tar.gz": gzip.compress(make_tar({"données/é.csv": numbers(1, 2), "注文" * 40 + ".csv": numbers(3)})),
    "gnu.tar.xz": lzma.compress(make_tar(TWO_FILES, tarfile.GNU_FORMAT)),
    "streams.csv.xz": lzma.compress(b"n\n1\n2") + bytes(4) + lzma.compress(b"\n3\n"),
}

ONE_ENTRY = make_zip({"é.csv": numbers(123456)}, zipfile.ZIP_STORED)
TAR = make_tar(TWO_FILES)

DAMAGED = {
    "cut.zip": (make_zip(TWO_FILES)[:-30], ["is cut short"]),
    "crc.zip": (ONE_ENTRY.replace(b"123456", b"123457"), ["is corrupt at é.csv", "CRC"]),
    "directory.zip": (make_zip(TWO_FILES).replace(b"PK\1\2", b"PK\1\3"), ["lacks some of its entries"]),
    "locked.zip": (patch_zip_headers(ONE_ENTRY, 6, 1), ["é.csv is encrypted", "without a password"]),
    "deflate64.zip": (patch_zip_headers(ONE_ENTRY, 8, 9), ["compressed in a way that dray does not read"]),
    "late.zip": (make_zip({"a.csv": numbers(1), "[Content_Types].xml": "<a/>"}), ["Office", "as CSV"]),
    "book.ods": (make_zip({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), ["as CSV"]),
    "in_entry.tar": (TAR[:515], ["is cut short at a.csv"]),
    "between_entries.tar": (TAR[:1024], ["is cut short"]),
    "in_header.tar": (TAR[:1100], ["is cut short"]),
    "header.tar": (TAR.replace(b"b.csv", b"c.csv"), ["is corrupt"]),
    "joined.tar": (TAR + TAR, ["is followed by other bytes"]),
    "trailer.tar.gz": (gzip.compress(TAR + bytes(1 << 20))[:-4], ["its gzip data is cut short"]),
    "cut.csv.xz": (lzma.compress(b"n\n1\n")[:-1], ["its xz data is cut short"]),
}


@pytest.mark.parametrize("name", SOUND)
def test_every_entry_loads(dray, load_files, name):
    load_files({name: SOUND[name]})
    assert loaded_numbers(dray) == [1, 2, 3]


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_archive_is_set_aside_whole(dray, load_files, name):
    content, phrases = DAMAGED[name]
    assert_says(load_files({name: content, "good.csv": numbers(9)}, code=1), name, *phrases)
    assert loaded_numbers(dray) == [9]


def test_an_archive_without_files_is_empty(dray, load_files, tmp_path):
    load_files({"a.zip": make_zip({}), "b.zip": make_zip({"x/": ""}), "good.csv": numbers(9)})
    assert dray.states(f"{tmp_path}/*") == {"a.zip": "empty", "b.zip": "empty", "good.csv": "loaded"}


def test_a_large_zip_takes_few_requests(dray, s3):
    s3.put("acme", "large.zip", make_zip({"a.csv": large_csv()}, zipfile.ZIP_STORED))
    dray.load("s3://acme/*.zip")
    assert holds_large_csv(dray)
    assert len(s3.seen("get")) < 25


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_a_refused_range_is_not_taken_for_damage(dray, s3, kind):
    files = {"a.csv": large_csv()}
    s3.put("acme", "large", make_zip(files, zipfile.ZIP_STORED) if kind == "zip" else make_tar(files))

    def refuse_the_middle(request):
        first, _, last = request.headers.get("range", "bytes=0-0").removeprefix("bytes=").partition("-")
        return refusal(403, "AccessDenied") if int(first) <= 12_000_000 <= int(last or 0) else None

    s3.hook = refuse_the_middle
    assert dray.report("s3://acme/large", code=1)["unreadable"] == 1
    s3.hook = lambda request: None
    dray.load("s3://acme/large")
    assert holds_large_csv(dray)


def test_readmes_and_licences_are_passed_over_with_their_reasons(dray, load_files, tmp_path):
    papers = {
        "README": "Counts, by ward\nSee the site, or write.\n",
        "x/data_readme.txt": "Größe\n=====\n".encode("cp1252"),
        "LICENSE-MIT": "Permission is granted, free of charge, to any person\n",
        "Licence.pdf": "%PDF-1.4\n",
        "fields.md": "| n | a number |\n|---|---|\n",
    }
    load_files({"a.zip": make_zip(papers | TWO_FILES), "b.tar": make_tar({"COPYING": "GPL\n"})})
    assert loaded_numbers(dray) == [1, 2, 3]
    for command in ["ls", "audit"]:
        said = dray.run(command, f"{tmp_path}/*", "d.t").stdout
        assert all(f"{name} is " in said for name in [*papers, "COPYING"])
        assert "LICENSE-MIT is a licence, and is passed over." in said
        assert "not listed" not in said


def test_data_that_is_named_like_a_licence_loads(dray, load_files):
    files = {
        "license.txt": "n\ts\n1\tto sell beer and wine at the door\n",
        "licenses.txt": numbers(2),
        "license.csv": numbers(3),
        "notices": '{"n": 4, "s": "the road is closed for a week"}\n',
    }
    load_files({"a.zip": make_zip(files)})
    assert loaded_numbers(dray) == [1, 2, 3, 4]
