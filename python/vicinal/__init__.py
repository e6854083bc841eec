"""Computations in which each cell depends on its neighbors, with the same bits on CPU and GPU."""

from vicinal._batch import Contours
from vicinal._call import DataWarning
from vicinal._contours import evolve, simplify
from vicinal._core import Error
from vicinal._core import version as __version__
from vicinal._edges import Gradient, VolumeGradient, canny, gradient, sobel
from vicinal._focal import focal
from vicinal._grains import coarsen, color_grains, grain_stats, grow, nucleate
from vicinal._habitat import habitat
from vicinal._morphology import closing, dilate, erode, opening
from vicinal._objects import distance, fill_holes, label, measure, sieve
from vicinal._rule import apply
from vicinal._scan import ScanGrid, scan_convert, scan_grid
from vicinal._signal import bmode, demodulate, envelope, hilbert, passband
from vicinal._system import CallReport, Info, info, last_call, release_memory
from vicinal._tracing import find_contours, isolines, polygonize
from vicinal._windows import (
    Window,
    annulus,
    ball,
    box,
    circle,
    exponential,
    gaussian,
    rectangle,
    wedge,
)

__all__ = [
    "CallReport",
    "Contours",
    "DataWarning",
    "Error",
    "Gradient",
    "Info",
    "ScanGrid",
    "VolumeGradient",
    "Window",
    "__version__",
    "annulus",
    "apply",
    "ball",
    "bmode",
    "box",
    "canny",
    "circle",
    "closing",
    "coarsen",
    "color_grains",
    "demodulate",
    "dilate",
    "distance",
    "envelope",
    "erode",
    "evolve",
    "exponential",
    "fill_holes",
    "find_contours",
    "focal",
    "gaussian",
    "gradient",
    "grain_stats",
    "grow",
    "habitat",
    "hilbert",
    "info",
    "isolines",
    "label",
    "last_call",
    "measure",
    "nucleate",
    "opening",
    "passband",
    "polygonize",
    "rectangle",
    "release_memory",
    "scan_convert",
    "scan_grid",
    "sieve",
    "simplify",
    "sobel",
    "wedge",
]
