"""The cases in tests/cases. A second load must change nothing."""

import json
import re
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

CASES = sorted(path.parent for path in (Path(__file__).parents[1] / "cases").glob("*/case.json"))
READERS = {"FLOAT64": float, "NUMERIC": Decimal, "JSON": lambda text: json.dumps(json.loads(text), sort_keys=True)}


def comparable(rows, types):
    return Counter(
        tuple(text if text is None else READERS.get(kind, str)(text) for text, kind in zip(row, types, strict=True))
        for row in rows
    )


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_case(dray, bucket, folder):
    case = json.loads((folder / "case.json").read_bytes())
    for path in (folder / "bucket").rglob("*"):
        if path.is_file():
            bucket.put(str(path.relative_to(folder / "bucket")), path.read_bytes())
    params, expect = case.get("params", {}), case["expect"]
    if "schema" in case:
        params["schema"] = case["schema"]
    for _ in range(2):
        words = expect.get("error_mentions", [])
        result = dray.run("load", bucket.url(), "d.t", f"--params={json.dumps(params)}", code=1 if words else 0)
        said = result.stderr.replace(bucket.name, "")
        assert [word for word in words if not re.search(rf"(?<!\d){re.escape(word)}(?!\d)", said)] == [], said
        if not words:
            columns = [(column["name"].lower(), column["type"]) for column in expect["columns"]]
            assert [(name.lower(), kind) for name, kind in dray.schema()] == columns
            types = [kind for _, kind in columns]
            assert comparable(dray.rows(), types) == comparable(expect["rows"], types)
