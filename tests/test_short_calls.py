"""Short calls go straight to the library, and give what the functions' own bodies give."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vicinal
from vicinal import canny, circle, focal, habitat, rectangle, sobel

A = np.random.default_rng(0).integers(0, 200, (37, 53), np.uint8)
CALLS = [
    (focal, ("mean", rectangle(3, 3)), {}),
    (focal, ("mean", rectangle(3, 5)), {"dtype": "same", "border": "reflect"}),
    (focal, ("median", circle(2.5)), {"nodata": 7, "fill": True}),
    (focal, ("max", circle(1)), {"nodata": 7, "min_valid": "100%"}),
    (focal, ("min", circle(2)), {"border": "skip"}),
    (focal, ("sum", np.arange(15.0).reshape(3, 5)), {}),
    (focal, ("sum", np.arange(15.0).reshape(3, 5).T), {}),
    (focal, ("count", np.eye(3, dtype=bool)), {}),
    (focal, ("mean", vicinal.gaussian(1)), {"threads": 1, "verify": True}),
    (habitat, (3, "50%"), {}),
    (habitat, (2.5, 2000), {"nodata": 7}),
    (sobel, (), {}),
    (sobel, (), {"border": "nearest"}),
    (canny, (40, 90), {"sigma": 1}),
]
BAD_CALLS = [
    (focal, ("mode", circle(1)), {}),
    (focal, ("mean", np.ones((2, 3))), {}),
    (focal, ("mean", circle(1)), {"border": "around"}),
    (focal, ("mean", circle(1)), {"bordr": "wrap"}),
    (focal, ("mean", circle(1)), {"out": np.empty((3, 3), "float32")}),
    (focal, ("mean",), {}),
    (habitat, (-1, 3), {}),
    (canny, ("low", 3), {}),
]


@pytest.fixture(params=["numpy", pytest.param("cupy", marks=pytest.mark.gpu)])
def library(request):
    library = pytest.importorskip(request.param)
    sobel(library.asarray(A))  # the first array of a library takes the long way
    return library


def described(result):
    cells = result.get() if hasattr(result, "get") else result
    return (
        type(result),
        cells.dtype,
        np.ma.getdata(cells).tobytes(),
        np.ma.getmaskarray(cells).tobytes(),
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["uint8", "float32", ">i2"])
@pytest.mark.parametrize(("function", "arguments", "options"), CALLS)
def test_results(function, arguments, options, dtype, library):
    cells = library.asarray(A).astype(dtype if library is np else dtype.lstrip(">"))
    for view in (cells, cells.T, cells[::-1, 1::2]):
        expected = function.__wrapped__(view, *arguments, **options)
        assert described(function(view, *arguments, **options)) == described(expected)


@pytest.mark.parametrize("axis", [-1, 0, None])
def test_channels(library, axis):
    cells = library.asarray(np.dstack([A, A // 2, A // 3]))
    for function, arguments in ((focal, ("mean", rectangle(3, 3))), (habitat, (2, 900))):
        expected = function.__wrapped__(cells, *arguments, channel_axis=axis)
        assert described(function(cells, *arguments, channel_axis=axis)) == described(expected)
    with pytest.raises(ValueError, match="channel_axis"):
        focal(cells, "max", circle(1))


def test_out_is_filled_and_returned(library):
    cells, out = library.asarray(A), library.asarray(np.zeros(A.shape))
    assert focal(cells, "mean", circle(2), out=out) is out
    assert described(out) == described(focal.__wrapped__(cells, "mean", circle(2)))


@pytest.mark.parametrize(("function", "arguments", "options"), BAD_CALLS)
def test_errors(function, arguments, options):
    with pytest.raises((TypeError, ValueError)) as expected:
        function.__wrapped__(A, *arguments, **options)
    with pytest.raises(expected.type) as found:
        function(A, *arguments, **options)
    assert str(found.value) == str(expected.value)


def test_weights_that_change_between_calls_are_read_again(library):
    cells, weights = library.asarray(A), np.ones((3, 3))
    once = focal(cells, "sum", weights)
    weights *= 2
    assert_array_equal(focal(cells, "sum", weights).tolist(), 2 * np.array(once.tolist()))


REPEATED = [
    (focal, ("mean", rectangle(3, 3)), {"dtype": "same", "border": "nearest"}),
    (focal, ("mean", rectangle(3, 3)), {"dtype": "same", "border": "wrap"}),
    (focal, ("mean", rectangle(5, 5)), {"nodata": 7}),
    (focal, ("mean", rectangle(5, 5)), {"nodata": 8}),
    (focal, ("median", rectangle(3, 3)), {"dtype": "same"}),
    (focal, ("max", rectangle(15, 15)), {}),
    (focal, ("sum", np.arange(25.0).reshape(5, 5)), {}),
    (sobel, (), {"threshold": 300}),
    (sobel, (), {}),
]


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("shape", [(70, 512), (33, 131)])
@pytest.mark.parametrize("first", range(len(REPEATED)))
def test_a_loop_over_frames_gives_each_frame_s_result(first, shape, dtype):
    """A repeated launch must follow the arrays, their alignment and the options."""
    cupy = pytest.importorskip("cupy")
    frames = np.random.default_rng(first).integers(0, 200, (19, *shape)).astype(dtype)
    placed = cupy.asarray(frames)
    calls = (REPEATED * 2)[first : first + 2]
    expected = [f(frames, *a, **o, device="cpu") for f, a, o in calls]
    outs = [cupy.zeros(e.shape, e.dtype) for e in expected]
    for n in [0, 16, 0, 1, 17, 1, 2, 18, 16]:
        for (function, arguments, options), wanted, out in zip(calls, expected, outs, strict=True):
            made = function(placed[n], *arguments, **options)
            assert_array_equal(made.get(), np.ma.getdata(wanted[n]))
            function(placed[n], *arguments, **options, out=out[18 - n])
            assert_array_equal(out[18 - n].get(), np.ma.getdata(wanted[n]))
            assert vicinal.last_call().device == "cuda:0"


@pytest.mark.gpu
def test_a_repeated_call_still_refuses_to_work_in_place():
    cupy = pytest.importorskip("cupy")
    cells, out = cupy.asarray(A), cupy.asarray(A)
    for _ in range(3):
        focal(cells, "max", rectangle(3, 3), out=out)
    with pytest.raises(ValueError, match="memory"):
        focal(cells, "max", rectangle(3, 3), out=cells)


@pytest.mark.parametrize("function", [focal, habitat, sobel, canny])
def test_the_functions_can_be_inspected_and_pickled(function):
    assert pickle.loads(pickle.dumps(function)) is function
    assert inspect.isroutine(function)
    assert "device" in inspect.signature(function).parameters
