"""Made-up files for the commands in the docs and in --help, by the names that those use."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
import scipy.io
import skimage.data
import tifffile
from PIL import Image

RULES = Path(__file__).parent.parent / "examples/rules"
HILLS = (np.sin(np.arange(90) / 7)[:, None] * np.cos(np.arange(120) / 9) + 1).astype("f4") / 2
COVER = np.uint8([11, 41, 42, 43, 71, 81])[(HILLS * 5.9).astype(int)]
GRAY = (HILLS * 100 + 150 * (HILLS > 0.7)).astype(np.uint8)
PORES = np.uint8([i / 7 < HILLS for i in range(7)])
RF = (1000 * np.sin(np.arange(2048) + np.arange(128)[:, None])).astype("<i2")
RING = [(round(500 * np.cos(t), 2), round(300 * np.sin(t), 2)) for t in np.arange(60) * np.pi / 30]
UTM = {"type": "name", "properties": {"name": "EPSG:32612"}}


def raster(path: Path, cells: Any) -> None:
    place = {"crs": "EPSG:32612", "transform": rasterio.Affine(30, 0, 4e5, 0, -30, 4e6)}
    with rasterio.open(path, "w", "GTiff", *cells.shape[::-1], 1, dtype=cells.dtype, **place) as f:
        f.write(cells, 1)


def mosaic(path: Path) -> None:
    raster(path.with_name("tile.tif"), COVER)
    rasterio.shutil.copy(path.with_name("tile.tif"), path, driver="VRT")


def metaimage(path: Path, cells: Any = RF, spacing: str = "0.0128 0.2") -> None:
    header = (
        f"ObjectType = Image\nNDims = {cells.ndim}\nElementSpacing = {spacing}\n"
        f"DimSize = {' '.join(map(str, cells.shape[::-1]))}\n"
        "ElementType = MET_SHORT\nElementDataFile = LOCAL\n"
    )
    path.write_bytes(header.encode() + cells.astype("<i2").tobytes())


def stack(path: Path) -> None:
    metadata = {"axes": "ZYX", "spacing": 0.5, "unit": "um"}
    tifffile.imwrite(path, PORES, imagej=True, resolution=(4, 4), metadata=metadata)


MAKERS: dict[str, Callable[[Path], object]] = {
    "landcover.tif cover.tif": lambda path: raster(path, COVER),
    "dem.tif elevation.tif slope.tif suitability.tif": lambda path: raster(path, HILLS),
    "nation.vrt": mosaic,
    "forest.tif roads.tif patches.tif": lambda path: raster(path, np.uint8(HILLS > 0.7)),
    "stack.tif": stack,
    "pores.mha": lambda path: metaimage(path, PORES, "0.5 0.5 1"),
    "photo.png photo.jpg": lambda path: Image.fromarray(GRAY).convert("RGB").save(path),
    "coins.png": lambda path: Image.fromarray(skimage.data.coins()).save(path),
    "mask.png": lambda path: Image.fromarray(np.uint8(HILLS > 0.7) * 255).save(path),
    "in.npy": lambda path: np.save(path, HILLS),
    "grains.npy": lambda path: np.save(path, COVER),
    "rf.csv": lambda path: np.savetxt(path, RF[:4], "%d", ","),
    "rf.bin": RF.tofile,
    "rf.mat": lambda path: scipy.io.savemat(path, {"rf": RF.T}),
    "rf.mha": metaimage,
    "outlines.csv shapes.csv": lambda path: np.savetxt(path, RING, "%g", ",", header="x,y"),
    "forest.geojson": lambda path: path.write_text(
        json.dumps({"type": "Polygon", "coordinates": [[*RING, RING[0]]], "crs": UTM})
    ),
    "heat.c": lambda path: shutil.copy(RULES / "heat.c", path),
    "prey.tif hunters.tif": lambda path: raster(path, HILLS),
    "hunt.c": lambda path: path.write_text("next_prey = prey(0,1); next_hunters = hunters(1,0);"),
    "model.c": lambda path: path.write_text("return cover(0,0) == 42 && slope(0,1) < k;"),
}


def provide(name: str) -> None:
    """Makes that file in the current folder, if it is a known one and is not there yet."""
    for names, make in MAKERS.items():
        if name in names.split() and not Path(name).exists():
            make(Path(name))
