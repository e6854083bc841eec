"""Every statistic that GRASS r.neighbors has too, on real rasters."""

import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

METHODS = {
    "sum": "sum",
    "mean": "average",
    "count": "count",
    "var": "variance",
    "std": "stddev",
    "min": "minimum",
    "max": "maximum",
    "range": "range",
    "median": "median",
    "p25": "quart1",
    "p75": "quart3",
    "p90": "perc90",
    "majority": "mode",
    "variety": "diversity",
}

pytestmark = pytest.mark.skipif(not shutil.which("grass"), reason="GRASS is not installed")


@pytest.mark.parametrize(
    ("name", "theirs", "ours"),
    [
        ("lf_elev_220_mt_hood_utm.tif", "size=3", "--size 3x3"),
        ("lf_elev_220_mt_hood_utm.tif", "-c size=7", "--radius 3"),
        ("nlcd_2016_frederick_md.tif", "size=3", "--size 3x3"),
    ],
)
def test_equal_to_r_neighbors(run, rasterio, data, name, theirs, ours):
    path = data / "rasters" / name
    methods = ",".join(METHODS.values())
    job = f"""set -e; r.in.gdal '{path}' output=a; g.region raster=a
        r.neighbors input=a output={methods} method={methods} {theirs}
        for m in {methods.replace(",", " ")}; do r.out.bin -f $m output=$m bytes=8 null=nan; done
        """
    subprocess.run(["grass", "-c", path, "db/p", "--exec", "sh", "-c", job], check=True)
    run(f"focal @0 out.npy --stat {','.join(METHODS)} {ours} --fill --as-values", path)
    for found, (stat, method) in zip(np.load("out.npy"), METHODS.items(), strict=True):
        expected = np.fromfile(method).reshape(found.shape)
        if stat in ("count", "variety"):
            found, expected = np.nan_to_num(found), np.nan_to_num(expected)
        assert_allclose(found, expected, rtol=1e-9, atol=1e-9, err_msg=stat)
