"""A DuckDB file. It has no connection to cut; tests/unit/load/run_test.c fails its commits."""

import contextlib

from support.warehouses import Warehouse


@contextlib.contextmanager
def fresh(request):
    warehouse = Warehouse()
    warehouse.url = f"duckdb:{request.getfixturevalue('tmp_path_factory').mktemp('duckdb')}/warehouse.duckdb"
    yield warehouse
