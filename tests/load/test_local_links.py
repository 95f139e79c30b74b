"""Local files whose folders move, and links that are repointed or lead nowhere."""

import shutil

import pytest
from support.samples import assert_says, loaded_numbers, numbers

MIRROR = {"write_disposition": "REPLACE_FILE", "remove_deleted": True}


def write(root, files):
    for name, value in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(numbers(value))


def point(link, target):
    link.unlink(missing_ok=True)
    link.symlink_to(target)


@pytest.mark.parametrize(("before", "after"), [("d1/*", "d1/*"), ("d1/*", "d9/*"), ("*", "*")])
def test_a_folder_that_leaves_a_link_in_its_place(dray, tmp_path, before, after):
    write(tmp_path, {"d1/a.csv": 1, "d1/deep/b.csv": 2})
    dray.load(f"{tmp_path}/{before}")
    (tmp_path / "d1").rename(tmp_path / "d9")
    point(tmp_path / "d1", "d9")
    assert dray.json("load", f"{tmp_path}/{after}", "d.t", dry_run=True)["already_loaded"] == 2
    assert dray.report(f"{tmp_path}/{after}")["already_loaded"] == 2
    write(tmp_path, {"d9/a.csv": 3})
    dray.load(f"{tmp_path}/{after}", write_disposition="REPLACE_FILE")
    assert loaded_numbers(dray) == [2, 3]


def test_a_repointed_link_rewrites_the_files_of_the_same_name(dray, tmp_path):
    write(
        tmp_path, {"d1/a.csv": 1, "d1/same.csv": 2, "d1/old.csv": 3, "d2/a.csv": 4, "d2/same.csv": 2, "d2/new.csv": 5}
    )
    source = f"{tmp_path}/./cur/*"
    point(tmp_path / "cur", "d1")
    dray.load(source)
    point(tmp_path / "cur", "d2")
    assert_says(dray.load(source, code=1), "a.csv was rewritten")
    assert loaded_numbers(dray) == [1, 2, 3, 5]
    dray.load(source, write_disposition="REPLACE_FILE")
    assert loaded_numbers(dray) == [2, 3, 4, 5]
    assert dray.report(f"{tmp_path}/d1/old*") == {"already_loaded": 1}
    dray.load(source, **MIRROR)
    assert loaded_numbers(dray) == [2, 4, 5]
    write(tmp_path, {"d2/a.csv": 6})
    dray.load(f"{tmp_path}/d2/*", **MIRROR)
    assert loaded_numbers(dray) == [2, 5, 6]
    assert dray.report(source) == {"already_loaded": 3}
    (tmp_path / "cur").unlink()
    shutil.copytree(tmp_path / "d2", tmp_path / "cur")
    assert dray.report(source) == {"already_loaded": 3}


def test_entries_that_do_not_name_their_link(dray, tmp_path):
    write(tmp_path, {"d1/a.csv": 1, "d2/a.csv": 2})
    dray.load(f"{tmp_path}/d1/*")
    (tmp_path / "d1").rename(tmp_path / "d9")
    point(tmp_path / "cur", "d9")
    assert dray.report(f"{tmp_path}/cur/*") == {"already_loaded": 1}
    point(tmp_path / "cur", "d2")
    dray.load(f"{tmp_path}/cur/*", write_disposition="REPLACE_FILE")
    assert loaded_numbers(dray) == [2]


def test_sources_that_reach_one_file_by_different_paths(dray, tmp_path):
    write(tmp_path, {"x/a.csv": 1, "in/b.csv": 2})
    point(tmp_path / "in/x", "../x")
    for source in "in/*", "x/*", "in/*", "in/x/*", "*", "in/*":
        dray.load(f"{tmp_path}/{source}")
    assert loaded_numbers(dray) == [1, 2]


@pytest.mark.parametrize("params", [MIRROR, {"write_disposition": "WRITE_TRUNCATE"}])
@pytest.mark.parametrize("target", ["y", "y/a.csv"])
def test_a_link_whose_target_is_missing_removes_nothing(dray, tmp_path, params, target):
    write(tmp_path, {"in/a.csv": 1, "y/a.csv": 2})
    point(tmp_path / "in/link", tmp_path / target)
    point(tmp_path / "in/never_loaded", "nowhere")
    dray.load(f"{tmp_path}/in/*", **params)
    (tmp_path / "y").rename(tmp_path / "y.off")
    write(tmp_path, {"in/b.csv": 3})
    assert_says(dray.load(f"{tmp_path}/in/*", code=1, **params), "in/link is missing", "delete the link")
    assert loaded_numbers(dray) == ([1, 2, 3] if params is MIRROR else [1, 2])
    (tmp_path / "in/link").unlink()
    dray.load(f"{tmp_path}/in/*", **params)
    assert loaded_numbers(dray) == [1, 3]
