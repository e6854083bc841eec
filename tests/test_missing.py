"""Results state their missing cells, and mean the same when they are given back."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from vicinal import focal, gradient, habitat, rectangle, sobel

RNG = np.random.default_rng(0)
GAPS = RNG.random((40, 50)) < 0.1
COVER = np.where(GAPS, np.nan, RNG.choice([41, 42, 71], GAPS.shape))
HEIGHTS = np.where(GAPS, -9999, RNG.integers(0, 9, GAPS.shape)).astype(np.int16)
SQUARE = rectangle(3, 3)


def marks_of(cover, **more):
    return habitat(cover, 2, "50%", classes=[41, 42], **more)


def mean_of_valid(values, is_missing):
    sums, counts = (
        ndimage.correlate(np.where(is_missing, 0.0, cells), np.ones((3, 3)), mode="constant")
        for cells in (values, 1)
    )
    return np.where(is_missing, np.nan, sums / np.maximum(counts, 1))


MEANS = mean_of_valid(np.asarray(marks_of(COVER)), GAPS)


def test_an_integer_result_with_missing_cells_is_masked(device):
    marks = marks_of(COVER, device=device)
    assert_array_equal(marks.mask, GAPS)
    assert_array_equal(marks.data == 255, GAPS)
    assert marks.fill_value == 255
    assert_array_equal(focal(marks, "mean", SQUARE, device=device).filled(np.nan), MEANS)


def test_one_without_any_is_a_plain_array():
    whole = np.nan_to_num(COVER)
    for result in (
        marks_of(whole),
        sobel(whole.astype("i2"), nodata=-1),
        focal(whole, "count", SQUARE),
    ):
        assert type(result) is np.ndarray


def test_edges_are_masked_beside_nodata():
    beside = ndimage.binary_dilation(GAPS, np.ones((3, 3)))
    for result in sobel(HEIGHTS, nodata=-9999), *gradient(HEIGHTS, nodata=-9999):
        assert_array_equal(result.mask, beside)
        assert_array_equal(result.data == np.iinfo(np.int32).min, beside)


@pytest.mark.parametrize("stat", ["min", "majority", "count", "variety"])
def test_integer_statistics_are_masked(stat):
    assert_array_equal(focal(HEIGHTS, stat, SQUARE, nodata=-9999).mask, GAPS)


def test_lazy_results_are_masked_too():
    dask_array = pytest.importorskip("dask.array")
    cover = COVER.copy()
    cover[:20] = 41  # so that some chunks have no missing cell
    marks = marks_of(dask_array.from_array(cover, 10))
    assert_array_equal(marks.compute().mask, np.isnan(cover))
    means = np.ma.filled(focal(marks, "mean", SQUARE).compute(), np.nan)
    assert_array_equal(means, mean_of_valid(np.asarray(marks_of(cover)), np.isnan(cover)))


@pytest.fixture(params=["in memory", "lazy"])
def labeled(request):
    xarray = pytest.importorskip("xarray")

    def make(cells, **attrs):
        made = xarray.DataArray(cells, dims=("y", "x"), attrs=attrs)
        return made.chunk(16) if request.param == "lazy" else made

    if request.param == "lazy":
        pytest.importorskip("dask.array")
    return make


def test_a_dataarray_states_its_nodata_and_keeps_its_type(labeled):
    marks = marks_of(labeled(COVER))
    assert (marks.compute().dtype, marks.attrs["_FillValue"]) == (np.uint8, 255)
    assert_array_equal(focal(marks, "mean", SQUARE), MEANS)


def test_nodata_adds_to_what_is_stated(labeled):
    expected = mean_of_valid(HEIGHTS, GAPS | (HEIGHTS == 0))
    assert_array_equal(
        focal(labeled(HEIGHTS, _FillValue=-9999), "mean", SQUARE, nodata=0), expected
    )
    masked = focal(np.ma.array(HEIGHTS, mask=GAPS), "mean", SQUARE, nodata=0)
    assert_array_equal(masked.filled(np.nan), expected)


def test_none_clears_what_is_stated(labeled):
    expected = mean_of_valid(HEIGHTS, np.zeros_like(GAPS))
    for heights in labeled(HEIGHTS, _FillValue=-9999), np.ma.array(HEIGHTS, mask=GAPS):
        assert_array_equal(focal(heights, "mean", SQUARE, nodata="none"), expected)
    with pytest.raises(ValueError, match="nodata must be a number or none"):
        focal(HEIGHTS, "mean", SQUARE, nodata="nothing")


@pytest.fixture(
    params=[
        "torch cpu",
        *(pytest.param(n, marks=pytest.mark.gpu) for n in ("cupy", "torch", "jax")),
    ]
)
def library(request, monkeypatch):
    """Functions that take an array to that library, and back."""
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    name, *place = request.param.split()
    module = pytest.importorskip(name)
    if name == "torch":
        return lambda a: module.from_numpy(a).to(*place or ["cuda"]), lambda a: a.cpu().numpy()
    return (
        (module.asarray, module.asnumpy) if name == "cupy" else (module.numpy.asarray, np.asarray)
    )


def test_other_arrays_carry_their_nodata(library):
    there, back = library
    marks = marks_of(there(COVER.astype("f4")))
    assert marks.nodata == 255
    assert_array_equal(back(focal(marks, "mean", SQUARE)), MEANS)
    assert back(focal(marks, "max", SQUARE, nodata="none"))[GAPS].min() == 255
    ones = back(focal(marks, "mean", SQUARE, nodata=0))
    assert_array_equal(ones, np.where(back(marks) == 1, 1, np.nan))


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_views_keep_the_nodata_and_new_values_do_not(name):
    module = pytest.importorskip(name)
    marks = marks_of(module.asarray(COVER, **({"device": "cuda"} if name == "torch" else {})))
    assert focal(marks[5:, ::2].T, "mean", SQUARE, fill=True).tolist()[3][3] <= 1
    scaled = focal(marks * 255, "sum", rectangle(1, 1))
    assert_array_equal(scaled.tolist(), np.asarray(marks_of(COVER)) * np.uint8(255))
