"""Worker processes: what they compute, on how many threads, and after one of them dies."""

import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vicinal

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

A = np.random.default_rng(3).lognormal(0, 2, (240, 300)).astype(np.float32)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def pool_threads(client):
    """The threads of each worker that Python did not start."""

    def count():
        import threading

        return len(os.listdir("/proc/self/task")) - threading.active_count()

    return client.run(count)


def test_a_task_takes_one_thread_unless_told_otherwise(client):
    lazy = da.ones((2000, 2000), chunks=1000)
    before = pool_threads(client)
    client.compute(vicinal.focal(lazy, "sum", vicinal.circle(20)).max()).result()
    assert pool_threads(client) == before
    client.compute(vicinal.focal(lazy, "sum", vicinal.circle(20), threads=3).max()).result()
    assert sum(pool_threads(client).values()) >= sum(before.values()) + 2


def test_each_family(client):
    calls = [
        lambda a: vicinal.habitat(a, 25, 12000, wrap_x=True),
        lambda a: vicinal.focal(a, ["mean", "count"], np.ones((3, 5)) / 3, border="wrap")["mean"],
        lambda a: vicinal.gradient(a).gy,
        lambda a: vicinal.bmode(a, taps=15, input="rf"),
        lambda a: vicinal.apply(a, "return at(1, -1) + row + rand01();", 1, seed=1),
    ]
    lazy = da.from_array(A, (100, 110))
    for call, found in zip(calls, client.compute([call(lazy) for call in calls]), strict=True):
        assert_array_equal(found.result(), call(A), strict=True)


def test_a_worker_is_killed_in_mid_run(client, tmp_path):
    """It dies between two operations, and takes finished chunks and halos with it."""
    grave = str(tmp_path / "grave")

    def die_once(chunk, block_id=None):
        if block_id == (2, 2) and not os.path.exists(grave):
            Path(grave).write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    def first(a):
        return vicinal.apply(a, "return at(0, 1) * rand01();", 1, seed=11)

    def second(a):
        return vicinal.focal(a, "std", vicinal.circle(12), border="wrap")

    workers = client.run(os.getpid).values()
    lazy = second(first(da.from_array(A, 60)).map_blocks(die_once, meta=A[:0, :0]))
    assert_array_equal(client.compute(lazy).result(timeout=120), second(first(A)), strict=True)
    assert int(Path(grave).read_text()) in workers


@pytest.mark.filterwarnings("ignore:Consolidated metadata", "ignore::PendingDeprecationWarning")
def test_the_recipe_from_a_geotiff_to_zarr(client, tmp_path):
    xr, _, _ = (pytest.importorskip(name) for name in ("xarray", "rioxarray", "zarr"))
    page = (Path(__file__).parent.parent / "docs" / "dask.md").read_text()
    names = {}
    exec(re.search(r"```python\n(import rioxarray.*?)```", page, re.DOTALL)[1], names)
    cells = np.random.default_rng(1).choice(np.uint8([0, 11, 41, 42, 82]), (2100, 2200))
    coords = {"y": 2e6 - 30 * np.arange(2100), "x": 30.0 * np.arange(2200)}
    cover = xr.DataArray(cells, coords).rio.write_crs("EPSG:5070").rio.write_nodata(0)
    cover.rio.to_raster(tmp_path / "cover.tif", driver="COG", compress="none", overviews="none")
    with dask.config.set(scheduler=client), distributed.get_task_stream(client) as stream:
        names["forest_share"](tmp_path / "cover.tif", tmp_path / "forest.zarr")
    assert stream.data
    found = xr.open_zarr(tmp_path / "forest.zarr", decode_coords="all")["forest"]
    options = {"classes": [41, 42, 43], "nodata": 0, "cell_size": 30}
    expected = vicinal.focal(cells, "fraction", vicinal.circle(500), **options)
    assert_array_equal(found.values, expected, strict=True)
    assert (found.rio.crs, found.rio.transform()) == (cover.rio.crs, cover.rio.transform())
