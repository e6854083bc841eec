"""Real files for the benchmarks, from the folder that VICINAL_TEST_DATA names."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image


def tiled(name: str, shape: tuple[int, int], dtype: str) -> Any:
    """A real raster or image repeated to `shape`, or None when it is not at hand."""
    path = Path(os.environ.get("VICINAL_TEST_DATA", "")) / name
    if not path.is_file():
        print(f"(skipping {name}: set VICINAL_TEST_DATA to the folder that holds it)")
        return None
    cells = np.asarray(Image.open(path)).astype(dtype)
    repeats = [-(-wanted // side) for wanted, side in zip(shape, cells.shape, strict=True)]
    return np.ascontiguousarray(np.tile(cells, repeats)[: shape[0], : shape[1]])
