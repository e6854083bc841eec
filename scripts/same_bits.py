"""Check that another build writes the same bytes as the `vicinal` on the PATH.

Every operation runs on the reference and on each SIMD level that both builds have, and with a GPU
on that and under the cap of a small card. The real files in VICINAL_TEST_DATA follow. Warnings and
exit statuses must agree too.

Usage: same_bits.py WORD...    where the words run the other build's command
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

SMALL_CARD = "shared=48K,memory=64M,cores=384,fp64=32"
LEVELS = {"scalar": ["scalar"], "neon": ["scalar", "neon"], "avx2": ["scalar", "avx2"]}
LEVELS["avx512"] = [*LEVELS["avx2"], "avx512"]
RULE = "return fma(at(0,1), 0.3, at(1,0)) / (1 + sqrt(fabs(at(-1,-1)))) + rand01();"
# Each ends with its output.
LINES = [
    "habitat reals.npy --radius 20 --threshold 55000 out.npy",
    "habitat bytes.npy --radius 7 --threshold 4% --classes 1,2,3,4,5,6,7,8,9,10 out.npy",
    "focal reals.npy --stat sum,mean,std,median,p90,max --radius 5 out.npy",
    "focal doubles.npy --stat sum,mean,var --radius 9 out.npy",
    "focal reals.npy --stat mean --gaussian 2.5 out.npy",
    "focal doubles.npy --stat sum --exponential 1.5 out.npy",
    "focal bytes.npy --stat majority,variety,shannon,edge_density --radius 4 out.npy",
    "focal reals.npy --stat mean --radius 200km --latitude 75 --cell-size 0.5 out.npy",
    "focal bytes.npy --stat min,range,count,minority --size 3x5 --nodata 7 --dtype float32 out.npy",
    "focal bytes.npy --stat fraction --classes 1-99 --radius 6 --border wrap --memory 90K out.npy",
    "gradient reals.npy --kernel scharr out.npy",
    "sobel bytes.npy out.npy",
    "sobel doubles.npy --norm l2 out.npy",
    "canny bytes.npy --low 40 --high 80 --sigma 1.4 out.npy",
    "hilbert doubles.npy --taps 63 out.npy",
    "envelope doubles.npy --taps 31 --axis 0 --border mirror --memory 200K out.npy",
    "demodulate reals.npy --taps 31 --fs 40e6 --fc 5e6 --band 2e6,8e6 --decimation 4 out.npy",
    "bmode doubles.npy --taps 63 --gain 12 --sample-spacing 0.1 --angle 70 out.npy",
    "grow --size 200x300 --nuclei 40 --neighborhood round --seed 1 out.npy",
    "coarsen bytes.npy --sweeps 10 --seed 1 --zero grain out.npy",
    "coarsen bytes.npy --sweeps 10 --seed 1 --zero grain --orientations random out.npy",
    "grow --size 20x30x40 --nuclei 40 --boundary periodic --seed 1 --stats out.csv out.vti",
    "contours bytes.npy --threshold 150 out.csv",
    "contours bytes.npy --threshold 150 --outline cells out.geojson",
    "simplify rings.csv --tolerance 0.5 out.csv",
    "evolve rings.csv --points 12 --keep-simple out.csv",
    "label bytes.npy --classes 1-120 --min-size 3 --table out.csv out.npy",
    "measure bytes.npy --values reals.npy out.csv",
    "sieve bytes.npy --min-size 2 out.npy",
    "distance bytes.npy --classes 7 out.npy",
    "opening reals.npy --radius 3 out.npy",
    "apply doubles.npy --rule rule.c --radius 1 --steps 3 --seed 1 out.npy",
]
RASTER_LINES = [
    "habitat {} --radius 3 --threshold 9 --as-values out.tif",
    "focal {} --stat mean,max --radius 2 out.tif",
    "focal {} --stat majority --radius 100m --memory 1M out.tif",
    "sobel {} out.tif",
    "canny {} --low 10 --high 40 out.png",
    "contours {} --threshold 41 out.geojson",
    "apply {} --rule rule.c --radius 1 --dtype float32 --seed 1 out.tif",
]
COARSE_LINE = "focal {} --stat count --radius 200km --dtype float32 out.npy"
REAL_LINES = {
    "rasters/*": RASTER_LINES,
    "rasters/[bg]*": [COARSE_LINE],
    "*/*.nc": [COARSE_LINE],
    "netcdf/*": RASTER_LINES,
    "images/*": RASTER_LINES[:2] + RASTER_LINES[3:],
    "rf/*": [
        "envelope {} --taps 63 out.npy",
        "demodulate {} --taps 63 --fs 40e6 --fc 5e6 --decimation 2 out.npy",
        "bmode {} --taps 31 --sample-spacing 0.02 --line-spacing 0.3 out.png",
    ],
    "grains/*": ["coarsen {} --sweeps 3 --zero grain --seed 1 out.vti"],
}


class Case(NamedTuple):
    line: str
    device: str
    environment: dict[str, str]


def make_inputs(folder: Path) -> None:
    rng = np.random.default_rng(1)
    shape = (150, 333)
    np.save(folder / "bytes.npy", rng.integers(0, 256, shape, np.uint8))
    np.save(folder / "reals.npy", rng.lognormal(0, 3, shape).astype(np.float32))
    np.save(folder / "doubles.npy", rng.normal(size=shape))
    rings = rng.normal(10, 1, (8, 200)) * np.exp(2j * np.pi * np.arange(200) / 200)
    rows = (f"{n},{z.real},{z.imag}\n" for n, ring in enumerate(rings) for z in ring)
    (folder / "rings.csv").write_text("contour,x,y\n" + "".join(rows))
    (folder / "rule.c").write_text(RULE)


def info(command: list[str]) -> dict[str, str]:
    return dict(json.loads(subprocess.check_output([*command, "info", "--json"])))


def cases(builds: list[dict[str, str]]) -> Iterator[Case]:
    levels = [name for name in LEVELS if all(name in LEVELS[build["isa"]] for build in builds)]
    paths = [("reference", {}), ("cpu", {}), *(("cpu", {"VICINAL_ISA": name}) for name in levels)]
    has_gpu = all(build["gpus"] for build in builds)
    if has_gpu:
        paths += [("cuda", {}), ("cuda", {"VICINAL_GPU_CAP": SMALL_CARD})]
    yield from (Case(line, *path) for line in LINES for path in paths)
    data = os.environ.get("VICINAL_TEST_DATA")
    if not data or not all("GDAL" in build["formats"] for build in builds):
        print("Skipping the real files: they need VICINAL_TEST_DATA, and GDAL in both builds")
        return
    for pattern, lines in REAL_LINES.items():
        for path in sorted(Path(data).resolve().glob(pattern)):
            yield from (Case(line.format(path), "cuda" if has_gpu else "cpu", {}) for line in lines)


def result(command: list[str], case: Case, inputs: Path) -> tuple[int, bytes, dict[str, bytes]]:
    """The exit status, the warnings, and each file that was written."""
    with tempfile.TemporaryDirectory() as name:
        for path in inputs.iterdir():
            Path(name, path.name).symlink_to(path)
        words = [*command, *case.line.split(), "--device", case.device, "--quiet"]
        environment = os.environ | case.environment
        done = subprocess.run(words, cwd=name, env=environment, capture_output=True)
        if case.line in LINES:
            done.check_returncode()
        written = {path.name: path.read_bytes() for path in Path(name).glob("out*")}
    # The share of energy that a filter loses is that of the first piece.
    return done.returncode, re.sub(rb"\d+% of", b"some of", done.stderr), written


def main(other: list[str]) -> int:
    commands = [["vicinal"], other]
    listed = list(cases([info(command) for command in commands]))
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        make_inputs(Path(name))

        def agree(case: Case) -> bool:
            ours, theirs = (result(command, case, Path(name)) for command in commands)
            if ours != theirs:
                print(f"The results differ: {case}\n  {ours[:2]}\n  {theirs[:2]}", flush=True)
            return ours == theirs

        same = sum(pool.map(agree, listed))
    print(f"{same} of {len(listed)} commands gave the same results")
    return int(same < len(listed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
