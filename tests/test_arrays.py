"""Arrays of every layout and kind, on the host."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from vicinal import apply, canny, circle, focal, habitat

BASE = np.random.default_rng(0).normal(size=(45, 80))


def unaligned(a):
    return np.frombuffer(b"x" + a.tobytes(), a.dtype, offset=1).reshape(a.shape)


@pytest.mark.parametrize(
    "a",
    [
        BASE.T,
        BASE[::-1, ::-2],
        BASE.astype(">f4"),
        (BASE * 99).astype(">i2")[:, 1::3],
        unaligned(BASE),
        np.broadcast_to(BASE[0], (9, 80)),
        np.broadcast_to(BASE[:, :1], (45, 9)),
        BASE.tolist(),
        (BASE * 2).astype(np.uint8).view(bool),
    ],
    ids=lambda a: str(np.shape(a)),
)
def test_any_layout_gives_what_a_dense_copy_gives(device, a):
    before = np.array(a)
    dense = np.array(before.tolist(), before.dtype.newbyteorder("="))
    assert_array_equal(focal(a, "sum", circle(3), device=device), focal(dense, "sum", circle(3)))
    assert_array_equal(habitat(a, 3, 11, device=device), habitat(dense, 3, 11))
    assert_array_equal(a, before)


def test_leading_axes_are_a_batch(device):
    a = BASE.reshape(3, 5, 12, 20).transpose(1, 0, 2, 3)
    expected = [[focal(layer, "mean", circle(2)) for layer in stack] for stack in a]
    assert_array_equal(focal(a, "mean", circle(2), device=device), expected)


@pytest.mark.parametrize("shape", [(0,), (0, 5), (5, 0), (0, 3, 3), (2, 0, 3, 3)])
def test_empty_arrays(device, shape):
    options = {"wrap_x": True, "channel_axis": None, "device": device}
    assert habitat(np.empty(shape), 2, 1, **options).shape == shape


def test_masked_arrays(device):
    a = np.ma.masked_greater(BASE, 1)
    found = focal(a, "sum", circle(2), device=device)
    assert_array_equal(found.mask, a.mask)
    assert_array_equal(found.data, focal(a.filled(np.nan), "sum", circle(2)))
    assert_array_equal(habitat(a, 2, 3, device=device).filled(), habitat(a.filled(np.nan), 2, 3))


def test_masks_in_lists_and_windows_are_kept():
    rows = [np.ma.array([1, 50], mask=[False, True]), np.ma.array([2, 4])]
    assert focal(rows, "sum", circle(9))[0, 0] == 7
    window = np.ma.array(np.ones((3, 3), bool), mask=np.eye(3))
    assert focal(np.ones((3, 3)), "sum", window)[1, 1] == 6


@pytest.mark.parametrize("order", ["<f8", ">f8"])
def test_out_is_filled_and_returned(device, order):
    room = np.zeros((80, 90), order)
    out = room.T[::2]
    assert focal(BASE, "sum", circle(2), out=out, device=device) is out
    assert_array_equal(out, focal(BASE, "sum", circle(2)))
    assert not room.T[1::2].any()


def test_out_with_leading_axes_that_do_not_fold():
    a = BASE.reshape(3, 5, 12, 20)
    out = np.empty((5, 3, 12, 20), np.uint8).transpose(1, 0, 2, 3)
    assert_array_equal(habitat(a, 2, 4, out=out), habitat(a, 2, 4))


@pytest.mark.parametrize(
    ("a", "out", "error", "words"),
    [
        (BASE.astype(complex), None, TypeError, "a must be bool, an integer, float32 or float64"),
        (BASE.astype(np.longdouble), None, TypeError, "float128"),
        (["x"], None, TypeError, "a must be"),
        ([[1, 2], [3]], None, ValueError, "a is not an array"),
        (5, None, ValueError, "a must have at least one axis"),
        (BASE, BASE, ValueError, "out must not share memory"),
        (BASE, np.empty((45, 81)), ValueError, "out must have the shape"),
        (BASE, np.broadcast_to(0.0, BASE.shape), ValueError, "out is read-only"),
        (BASE, [], TypeError, "out must be"),
    ],
)
def test_bad_arrays_are_named(a, out, error, words):
    with pytest.raises(error, match=words):
        focal(a, "sum", circle(1), out=out)


def test_torch_tensors_on_the_cpu():
    torch = pytest.importorskip("torch")
    found = focal(torch.tensor(BASE, requires_grad=True).T, "sum", circle(2))
    assert isinstance(found, torch.Tensor)
    assert_array_equal(found.numpy(), focal(BASE.T, "sum", circle(2)))


@pytest.mark.parametrize("dtype", ["u1", "i8", "f4"])
@pytest.mark.parametrize("nodata", [None, 7])
def test_a_masked_maximum_keeps_its_type(dtype, nodata):
    a = np.ma.array([0, 9, 0, 0, 5], dtype, mask=[0, 1, 0, 0, 0])
    found = focal(a, "max", np.ones((1, 3)), nodata=nodata)
    assert (found.dtype, found.tolist()) == (dtype, [0, None, 0, 5, 5])


@pytest.mark.parametrize("dtype", ["u1", "i2", ">u2", "f4", "f8"])
@pytest.mark.parametrize("border", ["constant", "reflect", "wrap"])
def test_fortran_order_gives_the_same_bits(tuned, dtype, border):
    rng = np.random.default_rng(0)
    a = rng.integers(0, 50, (2, 403, 1101)).astype(dtype)
    calls = [
        lambda a: habitat(a, 9, 6000, wrap_x=border == "wrap", device=tuned),
        lambda a: focal(a, "mean", circle(7), border=border, device=tuned),
        lambda a: focal(a, "max", circle(7), border=border, device=tuned),
        lambda a: focal(a, "median", circle(4), border=border, device=tuned),
        lambda a: canny(a, 40, 80, border=border, device=tuned),
        lambda a: apply(a, "return at(-2,1) + at(1,-2);", 2, border=border, device=tuned),
        lambda a: apply(
            a, "return at(1,-2) / 2;", 2, border=border, steps=3, missing="spread", device=tuned
        ),
    ]
    for given in (a, np.ma.masked_equal(a, 3)):
        by_columns = given.swapaxes(1, 2).copy().swapaxes(1, 2)
        assert by_columns.strides[1] == a.itemsize
        for call in calls:
            assert_array_equal(np.asarray(call(by_columns)), np.asarray(call(given)))
