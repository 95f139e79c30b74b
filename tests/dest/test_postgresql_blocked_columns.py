"""A wider type that something of the user's is in the way of."""

import pytest
from support import warehouses
from support.samples import assert_says

OBSTACLES = {
    "view": ("CREATE VIEW public.u AS SELECT id % 2 FROM d.t_view", "DROP VIEW public.u", "Change or drop"),
    "policy": ("CREATE POLICY u ON d.t USING (id > 0)", "DROP POLICY u ON d.t", "Drop what uses the column"),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_only_the_objects_that_need_the_type_wait(request, dray, load_files, tmp_path, obstacle):
    create, drop, remedy = OBSTACLES[obstacle]
    with warehouses.fresh("postgresql", request) as shop:
        dray.destination = shop.url
        load_files({"a.csv": "id,v\n1,1\n"})
        shop.execute(create)
        files = {
            "b.csv": "id,v,only_b\n1.5,1,x\n",
            "c.csv": "id,v\n7,1\n",
            "d.csv": "id,v,more\n8,2.5,x\n",
            "e.csv": "id,v\n2.5,1\n",
        }
        assert_says(load_files(files, code=1), "b.csv needs a wider type in column id", "e.csv needs", remedy)
        assert shop.execute("SELECT id, v, more FROM d.t ORDER BY 1") == [(1, 1, None), (7, 1, None), (8, 2.5, "x")]
        assert shop.execute("SELECT 1 FROM information_schema.columns WHERE column_name = 'only_b'") == []
        assert_says(load_files({}, code=1), "b.csv needs a wider type in column id")
        assert_says(load_files({}, code=1, write_disposition="WRITE_TRUNCATE"), "b.csv needs a wider type")
        assert shop.execute("SELECT count(*) FROM d.t") == [(3,)]
        dray.run("skip", f"{tmp_path}/e.csv", "d.t")
        shop.execute(drop)
        load_files({})
        assert shop.execute("SELECT id FROM d.t ORDER BY 1") == [(1,), (1.5,), (7,), (8,)]
