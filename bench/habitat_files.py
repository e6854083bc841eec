"""The habitat command from GeoTIFF to GeoTIFF, beside GRASS's r.neighbors."""

import importlib.util
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from bench import habitat, timing

GRASS_JOB = """set -e
r.in.gdal in.tif output=a
g.region raster=a
r.neighbors -c input=a output=s size=41 method=sum nprocs=$(nproc)
r.mapcalc 'h = a > 0 && s >= 314'
r.out.gdal -c h output=grass.tif type=Byte createopt=COMPRESS=DEFLATE,TILED=YES
"""


def _write_input(path: Path) -> None:
    import rasterio

    rows, cols = habitat.SHAPE
    place = {"crs": "EPSG:26912", "transform": rasterio.Affine(30, 0, 3e5, 0, -30, 4.2e6)}
    with rasterio.open(path, "w", "GTiff", cols, rows, 1, dtype="float32", **place) as file:
        file.write(habitat.patchy_uniform(), 1)


def _run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr


def run() -> None:
    if not (importlib.util.find_spec("rasterio") and shutil.which("vicinal")):
        print("\n(skipping files: they need rasterio, and the vicinal command on the PATH)")
        return
    command = "vicinal habitat in.tif out.tif --radius 20 --threshold 314 --device cpu --overwrite"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_input(folder / "in.tif")
        (ours,) = timing.on_host(lambda: _run(folder, *command.split()))
        peak: object = "needs GNU time"
        if shutil.which("time"):
            peak = int(_run(folder, "time", "-f", "%M", *command.split()).split()[-1]) * 1024 / 1e6
        peer: list[object] = ["not installed", ""]
        if shutil.which("grass"):
            start = time.perf_counter()
            _run(folder, "grass", "-c", "in.tif", "grass/project", "--exec", "sh", "-c", GRASS_JOB)
            theirs = time.perf_counter() - start
            peer = [theirs, timing.speedup(theirs, ours / 1e3)]
    timing.heading(
        "Habitat, GeoTIFF to GeoTIFF", "Vicinal (s)", "peak (MB)", "GRASS (s)", "speedup"
    )
    timing.row(ours / 1e3, peak, *peer)
