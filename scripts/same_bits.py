"""Check that another build writes the same bytes as the `vicinal` on the PATH.

Usage: same_bits.py WORD...    where the words run the other build's command
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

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
    "sobel bytes.npy out.npy",
    "sobel doubles.npy --norm l2 out.npy",
    "canny bytes.npy --low 40 --high 80 --sigma 1.4 out.npy",
    "hilbert doubles.npy --taps 63 out.npy",
    "demodulate reals.npy --taps 31 --fs 40e6 --fc 5e6 --band 2e6,8e6 --decimation 4 out.npy",
    "bmode doubles.npy --taps 63 --gain 12 --sample-spacing 0.1 --angle 70 out.npy",
    "grow --size 200x300 --nuclei 40 --neighborhood round --seed 1 out.npy",
    "coarsen bytes.npy --sweeps 10 --seed 1 --zero grain out.npy",
    "contours bytes.npy --threshold 150 out.csv",
    "simplify rings.csv --tolerance 0.5 out.csv",
    "evolve rings.csv --points 12 --keep-simple out.csv",
    "apply doubles.npy --rule rule.c --radius 1 --steps 3 --seed 1 out.npy",
]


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


def result(command: list[str], line: str, folder: Path) -> bytes:
    words = line.split()
    subprocess.run([*command, *words, "--device", "cpu", "--quiet"], cwd=folder, check=True)
    output = folder / words[-1]
    written = output.read_bytes()
    output.unlink()
    return written


def main(other: list[str]) -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_inputs(folder)
        differing = [
            line
            for line in LINES
            if result(["vicinal"], line, folder) != result(other, line, folder)
        ]
    for line in differing:
        print(f"The results differ: vicinal {line}")
    print(f"{len(LINES) - len(differing)} of {len(LINES)} commands wrote the same bytes")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
