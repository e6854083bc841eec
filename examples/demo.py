"""Run five jobs on made-up data, and draw each input above its result.

Usage: demo.py FOLDER    writes demo.png there, and the smaller demo.jpg
"""

import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import vicinal

SIDE = 800  # of a panel; the sheet is drawn at twice its size, for smooth lines
GAP, TITLE, CAPTION = 40, 130, 110
PAPER, INK, FAINT = (244, 242, 236), (32, 38, 48), (92, 100, 112)
BLUE, ORANGE = (38, 98, 168), (226, 100, 32)


class Panel(NamedTuple):
    picture: Image.Image
    caption: str


def hills(rng: np.random.Generator, sigma: float, shape: tuple[int, int] = (SIDE, SIDE)) -> Any:
    """Noise of unit variance, smoothed to features of about this size."""
    field = vicinal.focal(rng.normal(size=shape), "mean", vicinal.gaussian(sigma), border="wrap")
    return (field - field.mean()) / field.std()


def painted(cells: Any, colors: dict[int, tuple[int, int, int]]) -> Image.Image:
    palette = np.zeros((256, 3), np.uint8)
    palette[list(colors)] = list(colors.values())
    return Image.fromarray(palette[cells])


def habitat(rng: np.random.Generator, folder: Path) -> tuple[Panel, Panel]:
    """This one goes through the command, and the others through Python."""
    water, forest, grass = 11, 42, 71
    trees = hills(rng, 36) + 0.7 * hills(rng, 8) + 0.7 * hills(rng, 2)
    cover = np.where(trees > -0.15, forest, grass).astype(np.uint8)
    cover[hills(rng, 44) + 0.2 * hills(rng, 6) < -1.4] = water
    np.save(folder / "cover.npy", cover)
    command = (
        f"vicinal habitat cover.npy habitat.npy --classes {forest} --nodata {water} "
        "--radius 500m --cell-size 30 --threshold 80% --result-nodata 255 --verify --overwrite"
    )
    print("$", command, flush=True)
    subprocess.run(command.split(), cwd=folder, check=True)
    marks = np.load(folder / "habitat.npy")

    blue, sand = (120, 164, 208), (236, 228, 204)
    land = painted(cover, {water: blue, forest: (112, 164, 104), grass: sand})
    shown = np.where(marks == 1, 1, cover)
    found = painted(shown, {water: blue, forest: (204, 214, 178), grass: sand, 1: (22, 96, 62)})
    return Panel(land, "Forest, grass and water"), Panel(found, "80% forest within 500 m")


def edges(rng: np.random.Generator) -> tuple[Panel, Panel]:
    y, x = np.mgrid[:SIDE, :SIDE].astype(float)
    depth = 300 / (y + 260)
    is_light = (np.floor((x - SIDE / 2) * depth / 45) + np.floor(depth * 10)) % 2
    scene = 105 + 55 * is_light
    for row, col, radius in [(190, 590, 115), (380, 270, 200), (590, 570, 140), (690, 170, 70)]:
        shadow = np.hypot((x - col - 0.3 * radius) / 1.1, (y - row - 0.8 * radius) / 0.4) / radius
        scene *= np.clip(0.1 + 0.7 * shadow, 0.4, 1)
        u, v = (x - col) / radius, (y - row) / radius
        w = np.sqrt(np.clip(1 - u * u - v * v, 0, 1))
        light = np.clip(-0.45 * u - 0.55 * v + 0.7 * w, 0, 1)
        stripes = 0.65 + 0.35 * (np.sin(9 * (0.5 * u + 0.75 * v + 0.45 * w)) > 0)
        scene = np.where(w > 0, (45 + 205 * light) * stripes, scene)
    scene = vicinal.focal(scene + rng.normal(0, 3, scene.shape), "mean", vicinal.gaussian(1.3))
    image = scene.clip(0, 255).astype(np.uint8)
    strength = np.clip(vicinal.sobel(image, norm="l2") / 90, 0, 1)[..., None]
    lines = (1 - strength) * (14, 20, 34) + strength * (150, 226, 255)
    return (
        Panel(Image.fromarray(image), "An 8-bit image"),
        Panel(Image.fromarray(lines.astype(np.uint8)), "The gradient's magnitude"),
    )


def ultrasound(rng: np.random.Generator) -> tuple[Panel, Panel]:
    """A curved probe of 2.5 MHz, sampled at 20 MHz, over cysts, a mass and wires. In mm."""
    lines, samples, fs, degrees, apex = 384, 2800, 20e6, 56, 14
    spacing = 1540e3 / (2 * fs)
    angle = np.radians(np.linspace(-degrees / 2, degrees / 2, lines))[:, None]
    distance = apex + spacing * np.arange(samples)
    x, z = distance * np.sin(angle), distance * np.cos(angle)
    strength = np.ones((lines, samples))
    for across, down, radius, echo in [(-13, 62, 11, 0.02), (19, 88, 12, 4), (-22, 98, 7, 0.02)]:
        strength[np.hypot(x - across, z - down) < radius] = echo
    scatterers = strength * rng.normal(size=strength.shape)
    for across, down in [(4, 30), (6, 42), (8, 54), (10, 66), (-6, 108), (2, 110), (10, 112)]:
        scatterers.flat[np.hypot(x - across, z - down).argmin()] = 260
    beam, time = np.ogrid[-6:7, -24:25]
    pulse = np.exp(-((beam / 2.5) ** 2) - (time / 9) ** 2) * np.cos(2 * np.pi * time / 8)
    rf = vicinal.focal(scatterers, "sum", pulse)

    traces = Image.new("RGB", (SIDE, SIDE), PAPER)
    pen = ImageDraw.Draw(traces)
    some, part = rf[40::70], slice(900, 1100)
    for n, (line, outline) in enumerate(zip(some, vicinal.envelope(some, taps=63), strict=True)):
        scale = 0.45 * SIDE / len(some) / outline[part].max()
        for values, color, width in [(line, BLUE, 3), (outline, ORANGE, 6)]:
            heights = (n + 0.5) * SIDE / len(some) - scale * values[part]
            points = zip(np.linspace(0, SIDE, len(heights)), heights, strict=True)
            pen.line(list(points), color, width, joint="curve")

    levels = vicinal.bmode(rf, taps=63, dynamic_range=50)
    fan = Image.fromarray(
        vicinal.scan_convert(levels, spacing, angle=degrees, radius=apex, pixel=0.15)
    )
    screen = Image.new("L", (SIDE, SIDE))
    screen.paste(fan, ((SIDE - fan.width) // 2, (SIDE - fan.height) // 2))
    return Panel(traces, "RF lines and their envelopes"), Panel(screen, "B-mode, scan-converted")


def grains() -> tuple[Panel, Panel]:
    nuclei = vicinal.nucleate((SIDE, SIDE), 70, seed=3)

    def after(steps: int | None) -> Image.Image:
        labels = vicinal.grow(nuclei, steps, neighborhood="round", seed=1)
        pixels = vicinal.color_grains(labels, boundaries=True)[..., :3]
        return Image.fromarray(np.where(labels[..., None], pixels, PAPER).astype(np.uint8))

    return Panel(after(36), "70 nuclei, after 36 steps"), Panel(after(None), "Grown until full")


def contours(rng: np.random.Generator) -> tuple[Panel, Panel]:
    y, x = np.ogrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    land = hills(rng, 32) + 0.2 * hills(rng, 6) - 5 * np.maximum(abs(x), abs(y)) ** 12
    traced = vicinal.find_contours(land, threshold=0.25, approx="none")
    traced = traced[traced.area > 400]
    simple = vicinal.simplify(traced, tolerance=10)

    def drawn(batch: vicinal.Contours, dot: int) -> Panel:
        picture = Image.new("RGB", (SIDE, SIDE), PAPER)
        pen = ImageDraw.Draw(picture)
        for ring, area in zip(batch, batch.signed_area, strict=True):
            points = [(x, y) for x, y in ring.tolist()]
            pen.polygon(points, (196, 214, 234) if area > 0 else PAPER)
            pen.line([*points, points[0]], BLUE, 4, joint="curve")
        for x, y in batch.points.tolist() if dot else ():
            pen.ellipse((x - dot, y - dot, x + dot, y + dot), ORANGE)
        return Panel(
            picture, f"{'Simplified to' if dot else 'Traced:'} {len(batch.points):,} points"
        )

    return drawn(traced, 0), drawn(simple, 7)


def sheet(jobs: dict[str, tuple[Panel, Panel]]) -> Image.Image:
    size = (len(jobs) * (SIDE + GAP) + GAP, TITLE + 2 * (SIDE + CAPTION))
    page = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(page)
    large, small = ImageFont.load_default(76), ImageFont.load_default(58)
    for column, (title, panels) in enumerate(jobs.items()):
        left = GAP + column * (SIDE + GAP)
        pen.text((left, TITLE - 32), title, INK, large, "ls", stroke_width=1)
        for row, (picture, caption) in enumerate(panels):
            top = TITLE + row * (SIDE + CAPTION)
            page.paste(picture, (left, top))
            pen.text((left, top + SIDE + 68), caption, FAINT, small, "ls")
    return page


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(1)
    page = sheet(
        {
            "Habitat": habitat(rng, folder),
            "Sobel edges": edges(rng),
            "Hilbert transform": ultrasound(rng),
            "Grain growth": grains(),
            "Contours": contours(rng),
        }
    )
    page.reduce(2).save(folder / "demo.png")
    page.reduce(3).save(folder / "demo.jpg", quality=80, optimize=True)
    print(f"Drew {folder / 'demo.png'}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
