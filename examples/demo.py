"""Make up a landscape, run the habitat command on it, and draw both side by side."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import vicinal

SHAPE = (900, 1200)
WATER, FOREST, GRASS = 11, 42, 71
COLORS = {WATER: (110, 150, 200), FOREST: (104, 160, 100), GRASS: (232, 226, 208)}


def hills(rng: np.random.Generator, radius: int) -> Any:
    """Noise, smoothed to features of about this radius."""
    field = rng.normal(size=SHAPE)
    for _ in range(3):
        field = vicinal.focal(field, "mean", vicinal.circle(radius), border="wrap")
    return field / field.std()


def main(folder: Path) -> None:
    rng = np.random.default_rng(1)
    trees = hills(rng, 40) + 0.7 * hills(rng, 9) + 0.8 * hills(rng, 2)
    cover = np.where(trees > 0, FOREST, GRASS).astype(np.uint8)
    cover[hills(rng, 50) + 0.2 * hills(rng, 6) < -1.4] = WATER
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "cover.npy", cover)

    command = (
        f"vicinal habitat cover.npy habitat.png --classes {FOREST} --nodata {WATER} "
        "--radius 500m --cell-size 30 --threshold 70% --verify --overwrite"
    )
    print("$", command, flush=True)
    subprocess.run(command.split(), cwd=folder, check=True)

    palette = np.zeros((256, 3), np.uint8)
    palette[list(COLORS)] = list(COLORS.values())
    picture = Image.new("RGB", (2 * SHAPE[1] + 20, SHAPE[0]), "white")
    picture.paste(Image.fromarray(palette[cover]))
    picture.paste(Image.open(folder / "habitat.png").convert("RGBA"), (SHAPE[1] + 20, 0))
    picture.save(folder / "demo.png")
    print(f"Land cover on the left, forest habitat on the right: {folder / 'demo.png'}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
