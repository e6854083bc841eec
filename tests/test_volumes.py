"""Windows and gradients in a volume, against SciPy and against their definitions."""

from functools import partial

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import vicinal

BORDERS = ["constant", "nearest", "reflect", "mirror", "wrap"]


def noise(dtype, shape=(9, 13, 21), top=200):
    return (np.random.default_rng(3).random(shape) * top).astype(dtype)


def ball(radius, sides=(1, 1, 1)):
    axes = np.ogrid[tuple(slice(-int(radius / s), int(radius / s) + 1) for s in sides)]
    return sum((axis * side) ** 2 for axis, side in zip(axes, sides, strict=True)) <= radius**2


def windows_of(cells, footprint):
    """The cells around each one along a last axis, with NaN beyond the edges."""
    rims = [(side // 2,) * 2 for side in footprint.shape]
    padded = np.pad(cells.astype(float), rims, constant_values=np.nan)
    return sliding_window_view(padded, footprint.shape)[..., footprint]


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_filters_equal_scipys(device, dtype, border):
    a = noise(dtype)

    def focal(stat, window):
        return vicinal.focal(a, stat, window, border=border, device=device)

    cube = ndimage.median_filter(a, 3, mode=border)
    assert_array_equal(focal("median", vicinal.box(3, 3, 3)), cube)
    most = ndimage.maximum_filter(a, footprint=ball(2.5), mode=border)
    assert_array_equal(focal("max", vicinal.ball(2.5)), most)
    mean = ndimage.uniform_filter(a.astype(float), (3, 1, 5), mode=border)
    assert_allclose(focal("mean", vicinal.box(3, 1, 5)), mean, rtol=1e-6)
    bell = ndimage.gaussian_filter(a.astype(float), (0.5, 1, 0.75), mode=border)
    assert_allclose(focal("mean", vicinal.gaussian((0.5, 1, 0.75))), bell, rtol=1e-5)
    weights = np.random.default_rng(1).standard_normal((3, 5, 3))
    sums = ndimage.correlate(a.astype(float), weights, mode=border)
    assert_allclose(focal("sum", weights), sums, atol=2e-3)


def _majority(values):
    kinds, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return kinds[counts.argmax()]


def _shannon(values):
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return -(counts / counts.sum() * np.log(counts / counts.sum())).sum()


DEFINITIONS = {
    "sum": np.nansum,
    "mean": np.nanmean,
    "std": np.nanstd,
    "min": np.nanmin,
    "range": lambda v: np.nanmax(v) - np.nanmin(v),
    "median": np.nanmedian,
    "p30": lambda v: np.nanpercentile(v, 30),
    "count": lambda v: np.isfinite(v).sum(),
    "variety": lambda v: len(set(v[np.isfinite(v)])),
    "majority": _majority,
    "shannon": _shannon,
}


@pytest.mark.parametrize("stat", DEFINITIONS)
def test_statistics_leave_out_nodata_and_the_outside(device, stat):
    a = noise("uint8", (5, 6, 9), top=6)
    cells = np.where(a == 5, np.nan, a)
    for window, footprint in [
        (vicinal.ball(2), ball(2, (2, 1, 0.8))),
        (vicinal.box(3, 3, 3), np.ones((3, 3, 3), bool)),
    ]:
        found = vicinal.focal(
            a, stat, window, cell_size=(2, 1, 0.8), nodata=5, dtype="float64", device=device
        )
        wanted = np.apply_along_axis(DEFINITIONS[stat], -1, windows_of(cells, footprint)[a != 5])
        assert_allclose(found[a != 5], wanted, atol=1e-6)
        assert np.isnan(found[a == 5]).all()


def test_edge_density_counts_the_faces_along_all_three_axes(device):
    a = noise("uint8", (3, 3, 3), top=3)
    unlike = sum(np.count_nonzero(np.diff(a, axis=axis)) for axis in range(3))
    found = vicinal.focal(a, "edge_density", vicinal.box(3, 3, 3), device=device)
    assert found[1, 1, 1] == pytest.approx(unlike / 54)


@pytest.mark.parametrize("dtype", ["u1", "i2", "u2"])
def test_a_gaussian_of_levels_is_its_floats_rounded(device, dtype):
    span = np.iinfo(dtype)
    a = np.random.default_rng(2).integers(span.min, span.max, (14, 30, 150), dtype, endpoint=True)
    a[:, :12] = span.max
    smooth = partial(vicinal.focal, a, "mean", vicinal.gaussian((1, 1, 2)), border="reflect")
    found = smooth(dtype="same", device=device)
    assert_array_equal(found, np.rint(smooth(dtype="float32", device=device)))
    assert_allclose(found, ndimage.gaussian_filter(a.astype(float), (1, 1, 2)), rtol=0, atol=0.53)


def test_a_gaussian_weighs_only_valid_cells(device):
    a = noise("float32")
    a[a < 20] = np.nan
    sums, weights = (
        ndimage.gaussian_filter(cells.astype(float), (1, 0, 1), mode="constant")
        for cells in (np.nan_to_num(a), np.isfinite(a))
    )
    found = vicinal.focal(a, "mean", vicinal.gaussian((1, 0, 1)), fill=True, device=device)
    assert_allclose(found, sums / weights, rtol=1e-5)


@pytest.mark.parametrize("sigmas", [(1, 2.5), (0, 1), (1.5, 0)])
def test_a_pair_of_sigmas_leaves_the_layers_a_batch(sigmas):
    a = noise("float64")
    found = vicinal.focal(a, "mean", vicinal.gaussian(sigmas), border="reflect")
    assert_allclose(found, ndimage.gaussian_filter(a, (0, *sigmas)), rtol=1e-12)


def test_a_skipped_border_is_missing_on_all_six_faces(device):
    found = vicinal.focal(
        noise("uint8"), "mean", vicinal.box(3, 5, 7), border="skip", device=device
    )
    inside = np.zeros(found.shape, bool)
    inside[1:-1, 2:-2, 3:-3] = True
    assert_array_equal(np.isfinite(found), inside)


def test_habitat(device):
    a = noise("uint8", top=2)
    counts = ndimage.correlate(a, ball(2).astype(np.uint8), mode="constant")
    found = vicinal.habitat(a, vicinal.ball(2), 15, device=device)
    assert_array_equal(found, (a == 1) & (counts >= 15))


@pytest.mark.parametrize("has_center", [True, False])
def test_morphology_equals_scipys(device, has_center):
    a = noise("uint8")
    footprint = np.random.default_rng(2).random((3, 5, 3)) < 0.6
    footprint[1, 2, 1] = has_center
    erode = lambda v: ndimage.grey_erosion(v, footprint=footprint, mode="constant", cval=255)  # noqa: E731
    dilate = lambda v: ndimage.grey_dilation(v, footprint=footprint, mode="constant")  # noqa: E731
    assert_array_equal(vicinal.erode(a, footprint, device=device), erode(a))
    assert_array_equal(vicinal.dilate(a, footprint, device=device), dilate(a))
    assert_array_equal(vicinal.opening(a, footprint, device=device), dilate(erode(a)))
    assert_array_equal(vicinal.closing(a, footprint, device=device), erode(dilate(a)))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32", "float32", "float64"])
def test_the_gradient_is_scipys_sobel(device, dtype, border):
    a = noise(dtype)
    options = {"volume": True, "border": border, "device": device}
    wanted = np.array([ndimage.sobel(a.astype(float), axis, mode=border) for axis in (2, 1, 0)])
    found = vicinal.gradient(a, **options)
    assert found.gz.dtype == vicinal.gradient(a).gx.dtype
    assert_allclose(found, wanted, rtol=1e-7, atol=1e-11)
    assert_allclose(vicinal.sobel(a, **options), abs(wanted).sum(0), rtol=1e-7)
    length = np.linalg.norm(wanted, axis=0)
    assert_allclose(vicinal.sobel(a, norm="l2", **options), length, rtol=1e-7)
    assert_array_equal(vicinal.sobel(a, norm="l2", threshold=500.1, **options) > 0, length > 500.1)


def test_scharrs_weights_do_not_overflow(device):
    step = np.zeros((4, 3, 5), np.uint8)
    step[2:] = 255
    found = vicinal.gradient(step, volume=True, kernel="scharr", device=device)
    assert found.gz[:, 1, 1].tolist() == [0, 255 * 256, 255 * 256, 0]


def test_a_missing_voxel_takes_its_26_neighbors_gradients(device):
    a = noise("float32")
    a[4, 5, 6] = np.nan
    wanted = ndimage.binary_dilation(np.isnan(a), np.ones((3, 3, 3)))
    for part in vicinal.gradient(a, volume=True, device=device):
        assert_array_equal(np.isnan(part), wanted)


def test_leading_axes_are_a_batch_and_a_short_last_axis_is_no_color(device):
    a = noise("int16", (2, 6, 7, 3))
    found = vicinal.focal(a, "min", vicinal.box(3, 3, 3), device=device)
    assert_array_equal(found, ndimage.minimum_filter(a, (1, 3, 3, 3)))
    assert_array_equal(
        vicinal.sobel(a, volume=True, device=device)[1], vicinal.sobel(a[1], volume=True)
    )


JOBS = {
    "gaussian": lambda a, **o: vicinal.focal(a, "mean", vicinal.gaussian((1, 1, 2)), **o),
    "median": lambda a, **o: vicinal.focal(a, "median", vicinal.box(3, 3, 3), border="wrap", **o),
    "maximum": lambda a, **o: vicinal.focal(a, "max", vicinal.ball(3), nodata=7, **o),
    "std": lambda a, **o: vicinal.focal(a, "std", vicinal.ball(2), border="skip", **o),
    "habitat": lambda a, **o: vicinal.habitat(a, vicinal.ball(2), 3300, **o),
    "opening": lambda a, **o: vicinal.opening(a, vicinal.ball(2), **o),
    "sobel": lambda a, **o: vicinal.sobel(a, volume=True, border="skip", **o),
    "gz": lambda a, **o: vicinal.gradient(a, volume=True, **o).gz,
}


@pytest.mark.parametrize("job", JOBS)
def test_chunks_give_the_same_bits(job):
    dask = pytest.importorskip("dask.array")
    a = noise("uint16", (20, 24, 30))
    assert_array_equal(JOBS[job](dask.from_array(a, (3, 13, 16))).compute(), JOBS[job](a))


@pytest.mark.parametrize("job", JOBS)
def test_every_path_gives_the_same_bits_on_many_tiles(tuned, job):
    a = noise("uint16", (70, 75, 530))
    assert_array_equal(JOBS[job](a, device=tuned), JOBS[job](a, device="cpu", threads=1))


def test_named_axes_give_the_voxels_sides():
    xarray = pytest.importorskip("xarray")
    a = noise("uint8")
    steps = {"z": 1.0, "y": 0.5, "x": 0.5}
    coords = {
        name: (name, np.arange(length) * steps[name], {"units": "µm"})
        for name, length in zip(steps, a.shape, strict=True)
    }
    stack = xarray.DataArray(a, coords, list(steps))
    wanted = ndimage.maximum_filter(a, footprint=ball(2, (1, 0.5, 0.5)), mode="constant")
    assert_array_equal(vicinal.focal(stack, "max", vicinal.ball("2um")), wanted)
    turned = vicinal.focal(stack.transpose("y", "x", "z"), "max", vicinal.ball("2000nm"))
    assert_array_equal(turned.transpose(*steps), wanted)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda a: vicinal.focal(a[0], "mean", vicinal.ball(1)), "needs three axes"),
        (lambda a: vicinal.sobel(a[0], volume=True), "needs three axes"),
        (lambda a: vicinal.focal(a, "mean", vicinal.ball("2um")), "cell_size"),
        (lambda a: vicinal.focal(a, "mean", vicinal.ball(2), cell_size=(1, 2)), "a depth"),
        (lambda a: vicinal.box(2, 3, 3), "odd"),
        (lambda a: vicinal.dilate(a, vicinal.ball(1e4)), "limit"),
        (lambda a: vicinal.gaussian((1, -1, 1)), "0 or more"),
        (lambda a: vicinal.gaussian((1, 1, 1, 1)), "2 or 3 axes"),
    ],
)
def test_refusals_name_the_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call(noise("uint8"))
