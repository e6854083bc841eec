"""Measures of objects, against regionprops, exact fractions and pyproj."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import ndimage

import vicinal


def blobs(seed, shape):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), 1.5)
    return vicinal.label(np.digitize(noise, np.quantile(noise, [0.3, 0.7])))


def faces_and_neighbors(labels, sides, mode):
    padded = np.pad(labels, 1, mode)
    inner = [slice(1, -1)] * labels.ndim
    perimeters, pairs = np.zeros(labels.max() + 1), set()
    for axis in range(labels.ndim):
        for step in (-1, 1):
            other = np.roll(padded, step, axis)[tuple(inner)]
            differs = labels != other
            np.add.at(perimeters, labels[differs], math.prod(sides) / sides[axis])
            pairs |= set(
                zip(labels[differs & (other > 0)], other[differs & (other > 0)], strict=True)
            )
    return perimeters[1:], np.bincount([own for own, _ in pairs], minlength=labels.max() + 1)[1:]


@pytest.mark.parametrize(
    ("shape", "sides"), [((60, 1100), (1, 1)), ((50, 60), (2, 0.5)), ((14, 20, 25), (3, 1, 2))]
)
def test_shapes_equal_regionprops(device, shape, sides):
    measure = pytest.importorskip("skimage.measure")
    labels = blobs(1, shape)
    table = vicinal.measure(labels, cell_size=sides, device=device)
    regions = measure.regionprops(labels, spacing=sides)
    assert table["label"].tolist() == [r.label for r in regions]
    assert table["cells"].tolist() == [r.num_pixels for r in regions]
    assert table["bbox"].tolist() == [list(r.bbox) for r in regions]
    assert np.allclose(table["area"], [r.area for r in regions])
    assert np.allclose(table["centroid"] * sides, [r.centroid for r in regions])
    assert np.allclose(table["major"], [r.axis_major_length for r in regions], atol=1e-6)
    perimeters, neighbors = faces_and_neighbors(labels, sides, "constant")
    assert np.allclose(table["perimeter"], perimeters)
    assert np.array_equal(table["neighbors"], neighbors)
    inside = np.zeros_like(labels)
    inside[(slice(1, -1),) * len(shape)] = 1
    assert np.array_equal(table["label"][table["on_edge"]], np.unique(labels * (1 - inside))[1:])
    spreads = [np.linalg.eigvalsh(np.cov((r.coords * sides).T, bias=True)) for r in regions]
    names = ["minor", "major"] if len(shape) == 2 else ["minor", "middle", "major"]
    lengths = np.stack([table[name] for name in names], 1)
    assert np.allclose(lengths**2 / (16 if len(shape) == 2 else 20), spreads, atol=1e-9)
    if len(shape) == 2:
        turned = np.array([math.degrees(r.orientation) + 90 for r in regions]) - table["angle"]
        assert np.allclose(np.sin(np.radians(turned))[table["major"] > 1.001 * table["minor"]], 0)


def test_the_angle_is_counterclockwise_as_seen():
    rising = np.eye(5, dtype=np.uint8)[::-1]
    assert vicinal.measure(rising)["angle"] == pytest.approx([45])
    assert vicinal.measure(np.ones((5, 1)))["angle"].tolist() == [90]
    xarray = pytest.importorskip("xarray")
    axes = {"lat": np.arange(-2.0, 3) / 100, "lon": np.arange(5.0) / 100}
    table = vicinal.measure(xarray.DataArray(rising, axes, ("lat", "lon")))
    assert table["angle"] == pytest.approx([-45], abs=0.3)
    assert (table["x"], table["y"]) == (pytest.approx([0.02]), pytest.approx([0]))


@pytest.mark.parametrize("dtype", ["bool", "int16", "uint64", "int64", "float32", "float64"])
def test_values_are_exact(device, dtype):
    rng = np.random.default_rng(2)
    labels = blobs(2, (30, 40))
    values = rng.integers(0, 256, labels.size * np.dtype(dtype).itemsize, np.uint8).view(dtype)
    values = values.reshape(labels.shape)
    if dtype.startswith("float"):
        span = 35 if dtype == "float32" else 320
        scales = 10.0 ** (rng.uniform(-span, min(span, 300), labels.shape) * (labels % 2))
        values = (rng.standard_normal(labels.shape) * scales + 1e6 * (labels % 4 == 0)).astype(
            dtype
        )
    elif dtype == "bool":
        values = values.view(np.uint8) > 127
    table = vicinal.measure(labels, values, device=device)
    for row, label in enumerate(table["label"]):
        own = [Fraction(value) for value in values[labels == label].tolist()]
        mean = sum(own) / len(own)
        variance = sum((v - mean) ** 2 for v in own) / len(own)
        assert table["sum"][row] == float(sum(own))
        assert table["mean"][row] == pytest.approx(float(mean), rel=3e-16, abs=0)
        assert abs(Fraction(table["std"][row]) ** 2 - variance) <= variance * Fraction(1e-15)
        assert (table["min"][row], table["max"][row]) == (float(min(own)), float(max(own)))


def test_values_that_are_missing_infinite_or_at_the_limits(device):
    labels = np.repeat(np.arange(1, 6), 2)[None]
    values = [[np.nan, -9, 3, np.nan, np.inf, 1, 1.5e308, 1.5e308, 5e-324, 5e-324]]
    table = vicinal.measure(labels, values, values_nodata=-9, device=device)
    assert table["sum"].tolist() == [0, 3, np.inf, np.inf, 1e-323]
    assert np.array_equal(table["mean"], [np.nan, 3, np.inf, 1.5e308, 5e-324], equal_nan=True)
    assert np.array_equal(table["std"], [np.nan, 0, np.nan, 0, 0], equal_nan=True)
    masked = np.ma.masked_equal([[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]], 2)
    assert vicinal.measure(labels, masked, device=device)["sum"].tolist() == [1, 7, 11, 15, 19]


def test_a_periodic_object_is_measured_in_one_piece(device):
    labels = np.pad(blobs(3, (20, 24)), ((0, 30), (0, 140)))
    plain = vicinal.measure(labels, device=device)
    moved = np.roll(labels, (-7, -11), (0, 1))
    table = vicinal.measure(moved, boundary="periodic", device=device)
    for name in ("cells", "perimeter", "neighbors", "major", "minor", "angle"):
        assert np.array_equal(table[name], plain[name])
    assert np.allclose(table["centroid"], (plain["centroid"] - (7, 11)) % labels.shape)
    assert np.array_equal(
        np.diff(table["bbox"].reshape(-1, 2, 2), axis=1),
        np.diff(plain["bbox"].reshape(-1, 2, 2), axis=1),
    )
    assert not table["on_edge"].any()


def test_areas_and_perimeters_on_a_globe_are_the_ellipsoid_s(device, geod):
    labels = np.zeros((180, 360), np.uint8)
    labels[20:50, 350:] = labels[20:50, :30] = 1
    table = vicinal.measure(labels, cell_size=1, latitude=89.5, device=device)
    east = np.linspace(0, 40, 4001)
    area, perimeter = geod.polygon_area_perimeter([*east, *east[::-1]], [40] * 4001 + [70] * 4001)
    assert table["area"] == pytest.approx([area], rel=1e-8)
    assert table["perimeter"] == pytest.approx([perimeter], rel=1e-8)
    assert table["centroid"].tolist() == [[34.5, 9.5]]
    whole = vicinal.measure(np.ones((18, 36)), cell_size=10, latitude=85, device=device)
    assert whole["area"] == pytest.approx([5.10065621724089e14], rel=1e-12)
    for size, count in [(0.999, 1), (1.001, 0)]:
        options = {"min_size": f"{size * area}m2", "cell_size": 1, "latitude": 89.5}
        assert vicinal.label(labels, device=device, **options).max() == count


def test_more_objects_than_a_table_holds(tuned, whole_memory):
    labels = np.random.default_rng(4).permutation(150 * 400).reshape(150, 400).repeat(2, 1) * 70_001
    table = vicinal.measure(labels, labels, device=tuned)
    assert np.array_equal(table["label"], np.unique(labels)[1:])
    assert np.array_equal(table["sum"], 2.0 * table["label"])
    assert table["neighbors"].max() == 4
    assert table["neighbors"].sum() >= 2 * (149 * 400 + 150 * 399) - 8


def test_a_batch_has_a_column_for_its_layers_and_nothing_has_no_rows():
    table = vicinal.measure(np.array([[[1, 0, 2, 0, 0]], [[0, 0, 2, 2, 0]]]), volume=False)
    assert (table["layer"].tolist(), table["label"].tolist()) == ([0, 0, 1], [1, 2, 2])
    assert vicinal.measure(np.zeros((3, 5)))["bbox"].shape == (0, 4)
    assert vicinal.measure(np.zeros((0, 5)))["centroid"].shape == (0, 2)


@pytest.mark.parametrize("value", [-1, 0.5, 2.0**32])
def test_a_cell_that_is_no_label_is_named(device, value):
    labels = np.ones((3, 70))
    labels[1, 66] = labels[2, 0] = value
    with pytest.raises(ValueError, match="row 1, column 66"):
        vicinal.measure(labels, device=device)


def test_verify_measures_again():
    vicinal.measure(blobs(5, (30, 40)), np.ones((30, 40)), verify=True)
    assert vicinal.last_call().verified == 1200


def test_an_object_for_each_cell_fits_a_small_budget(device):
    labels = np.arange(1, 90_001, dtype=np.uint32).reshape(300, 300)
    table = vicinal.measure(labels, memory="16M", device=device)
    assert np.array_equal(table["label"], labels.ravel())
    assert np.array_equal(table["centroid"], np.argwhere(labels))
    assert table["neighbors"].sum() == 4 * 300 * 299
