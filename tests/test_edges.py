"""Gradients, Sobel and Canny, against OpenCV and SciPy."""

import math
import re
from functools import partial

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import vicinal
from vicinal import canny, gradient, sobel

WEIGHTS = {"sobel": [1, 2, 1], "scharr": [3, 10, 3], "prewitt": [1, 1, 1]}
BORDERS = ["constant", "nearest", "reflect", "mirror", "wrap"]
GRADIENT_TYPES = {
    **dict.fromkeys(["bool", "uint8", "int8"], "int16"),
    **dict.fromkeys(["uint16", "int16"], "int32"),
    **dict.fromkeys(["uint32", "int32"], "int64"),
    **dict.fromkeys(["uint64", "int64", "float64"], "float64"),
    "float32": "float32",
}


def noise(shape, seed=0, blur=0.0):
    a = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
    return cv2.GaussianBlur(a, (0, 0), blur) if blur else a


def scipy_gradient(a, kernel="sobel", border="mirror"):
    weights = np.outer(WEIGHTS[kernel], [-1, 0, 1])
    return [ndimage.correlate(a.astype(float), w, mode=border) for w in (weights, weights.T)]


def assert_equals_opencv(a, device):
    gx, gy = (cv2.Sobel(a, cv2.CV_16S, *order).astype(int) for order in ((1, 0), (0, 1)))
    assert_array_equal(gradient(a, device=device), (gx, gy))
    for norm, magnitude in (("l1", abs(gx) + abs(gy)), ("l2", np.hypot(gx, gy))):
        assert_array_equal(sobel(a, threshold=70, norm=norm, device=device), 255 * (magnitude > 70))
        expected = cv2.Canny(a, 40, 160, L2gradient=norm == "l2")
        assert_array_equal(canny(a, 40, 160, norm=norm, device=device), expected)


def test_every_small_size_equals_opencv(device):
    for rows in range(1, 71):
        for cols in range(1, 71):
            a = noise((rows, cols), rows * 71 + cols, blur=(rows + cols) % 3 * 0.7)
            for norm in ("l1", "l2"):
                expected = cv2.Canny(a, 40, 160, L2gradient=norm == "l2")
                assert np.array_equal(canny(a, 40, 160, norm=norm, device=device), expected), (
                    a.shape
                )
            expected = [cv2.Sobel(a, cv2.CV_16S, *order) for order in ((1, 0), (0, 1))]
            assert np.array_equal(gradient(a, device=device), expected), a.shape


@pytest.mark.parametrize("name", ["camera", "coins", "horse", "text", "cell"])
def test_photographs_equal_opencv(device, data, name):
    a = cv2.imread(str(data / f"images/{name}.png"), cv2.IMREAD_GRAYSCALE)
    assert_equals_opencv(a, device)
    expected = [cv2.Scharr(a, cv2.CV_16S, *order) for order in ((1, 0), (0, 1))]
    assert_array_equal(gradient(a, kernel="scharr", device=device), expected)


@pytest.mark.parametrize("shape", [(300, 9001), (1080, 1920), (5000, 33), (2, 20000)])
def test_large_images_equal_opencv(tuned, shape):
    assert_equals_opencv(noise(math.prod(shape) + 1, 1, 2).ravel()[1:].reshape(shape), tuned)
    assert_equals_opencv(noise(shape, 2, 1.5), tuned)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(("dtype", "result"), GRADIENT_TYPES.items())
def test_types_and_borders_equal_scipy(device, dtype, result, border):
    rng = np.random.default_rng(3)
    if dtype in ("bool", "float32", "float64", "int64", "uint64"):
        a = rng.integers(0, 2 if dtype == "bool" else 4000, (37, 75)).astype(dtype)
    else:
        a = rng.choice([np.iinfo(dtype).min, np.iinfo(dtype).max, 1], (37, 75)).astype(dtype)
    for kernel in WEIGHTS:
        options = {"kernel": kernel, "border": border, "device": device}
        gx, gy = scipy_gradient(a, kernel, border)
        found = gradient(a, **options)
        assert found.gx.dtype == found.gy.dtype == sobel(a, **options).dtype == result
        assert_array_equal(found, (gx, gy))
        assert_array_equal(sobel(a, **options), abs(gx) + abs(gy))
        assert_allclose(sobel(a, norm="l2", **options), np.hypot(gx, gy), rtol=2e-7)


@pytest.mark.parametrize("dtype", ["int16", "int64", "float32", "float64"])
def test_canny_is_the_same_in_any_type(device, dtype):
    a = noise((150, 333), blur=1.2)
    for norm in ("l1", "l2"):
        expected = cv2.Canny(a, 50, 130, L2gradient=norm == "l2")
        assert_array_equal(canny(a.astype(dtype), 50, 130, norm=norm, device=device), expected)


def test_skip_is_the_inner_pixels_only(device):
    a = noise((40, 700))
    for threshold in (None, -1, 300):
        expected = np.pad(sobel(a, threshold=threshold, device="cpu")[1:-1, 1:-1], 1)
        assert_array_equal(sobel(a, threshold=threshold, border="skip", device=device), expected)
    found = canny(a, 0, 0, border="skip", device=device)
    assert_array_equal(found[2:-2, 2:-2], cv2.Canny(a, 0, 0)[2:-2, 2:-2])
    assert_array_equal(found, np.pad(found[1:-1, 1:-1], 1))


def test_a_step_and_a_tie(device):
    a = np.array([[0, 0, 255, 255, 0, 0]] * 3, np.uint8)
    assert gradient(a, device=device).gx[1].tolist() == [0, 1020, 1020, -1020, -1020, 0]
    assert gradient(a.T, device=device).gy[1, 1] == 1020
    for norm in ("l1", "l2"):
        assert not sobel(a, threshold=1020, norm=norm, device=device).any()
        assert sobel(a, threshold=1019.999, norm=norm, device=device)[:, 1:5].all()


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_the_map_is_the_magnitude_compared(device, dtype):
    a = noise((60, 90)).astype(dtype)
    options = {"norm": "l2", "kernel": "scharr", "device": device}
    magnitude = sobel(a, **options).astype(float)
    for level in [*magnitude[7, :20], *np.nextafter(magnitude[8, :20], 0), -np.inf, np.inf]:
        assert_array_equal(sobel(a, threshold=level, **options), 255 * (magnitude > level))


@pytest.mark.parametrize("size", [1e-30, 1e30, 1e-300, 1e300])
def test_l2_neither_overflows_nor_underflows(device, size):
    y, x = np.mgrid[:3, :3]
    a = ((3 * x + 4 * y) * size).astype("f4" if 1e-38 < size < 1e38 else "f8")
    assert_allclose(sobel(a, norm="l2", device=device)[1, 1], 40 * size, rtol=1e-6)


def test_canny_on_a_diagonal(device):
    total = np.add.outer(range(5), range(5))
    a = (50 * (1 - np.sign(total - 4))).astype(np.uint8)
    for image in (a, 100 - a):
        assert_array_equal(canny(image, 100, 200, device=device), 255 * (total == 4))
        assert_array_equal(canny(image, 200, 100, device=device), 255 * (total == 4))
        for norm in ("l1", "l2"):
            assert not canny(image, 100, 3e9, norm=norm, device=device).any()


def test_odd_thresholds_equal_opencv(device):
    a = noise((80, 80), blur=1) // 8
    for low, high in [(-5, 20), (0, 0), (7.5, 20.9), (math.sqrt(200), math.sqrt(392)), (-3, -1)]:
        for norm in ("l1", "l2"):
            expected = cv2.Canny(a, low, high, L2gradient=norm == "l2")
            assert_array_equal(canny(a, low, high, norm=norm, device=device), expected)


def test_a_weak_spiral_is_kept_whole(device):
    side = 2048
    a = np.zeros((side, side), np.uint8)
    for at in range(4, side // 2 - 8, 8):
        far = side - at
        a[at : at + 4, max(at - 8, 4) : far] = a[at:far, far - 4 : far] = 12
        a[far - 4 : far, at:far] = a[at + 8 : far, at : at + 4] = 12
    assert not canny(a, 40, 80, device=device).any()
    a[4:8, 4:40] = np.linspace(40, 12, 36)
    ridges = cv2.Canny(a, 40, 40)
    assert ndimage.label(ridges, np.ones((3, 3)))[1] == 1
    assert np.count_nonzero(ridges) > 1_000_000
    assert np.count_nonzero(cv2.Canny(a, 80, 80)) < 100
    assert_array_equal(canny(a, 40, 80, device=device, verify=True), ridges)


def test_mazes_of_weak_ridges(tuned):
    a = noise((1500, 2100), 5)
    for high in (900, 1150, 1300):
        assert_array_equal(canny(a, 0, high, device=tuned), cv2.Canny(a, 0, high))


@pytest.mark.parametrize("sigma", [0.4, 1.5, 7])
@pytest.mark.parametrize("border", ["mirror", "wrap"])
def test_sigma_smooths_as_scipy_does(device, sigma, border):
    a = noise((120, 300), blur=1).astype(float)
    smooth = ndimage.gaussian_filter(a, sigma, mode=border, radius=math.ceil(4 * sigma))
    levels = np.percentile(sobel(smooth), [40, 90])
    expected = canny(smooth, *levels, border=border, device="reference")
    assert expected.any()
    assert_array_equal(canny(a, *levels, sigma=sigma, border=border, device=device), expected)
    single = canny(a.astype(np.uint8), *levels, sigma=sigma, border=border, device=device)
    assert np.mean(single != expected) < 1e-3


def test_sigma_beyond_the_image_and_on_a_flat_one(device):
    assert not canny(np.full((9, 200), 77, np.uint8), 0, 0, sigma=30, device=device).any()
    a = np.repeat([[0, 0, 0, 90, 255, 255]], 4, axis=0).astype(np.uint8)
    assert canny(a, 0, 0, sigma=20, device=device).any(axis=0).tolist() == [0, 0, 0, 1, 0, 0]


def test_next_to_nodata_there_is_no_result(device):
    a = noise((30, 40)) | 1
    a[10, 10] = a[0, 39] = 0
    near = ndimage.binary_dilation(a == 0, np.ones((3, 3)))
    expected = np.where(near, -32768, gradient(a))
    assert_array_equal(gradient(a, nodata=0, device=device), expected)
    masked = gradient(np.ma.masked_equal(a, 0), device=device)
    assert_array_equal(masked.gy.mask, near)
    holes = np.where(a == 0, np.nan, a)
    assert_array_equal(np.isnan(gradient(holes, device=device)), [near, near])
    assert_array_equal(sobel(holes, threshold=-1, device=device), 255 * ~near)
    assert not canny(a, 0, 0, nodata=0, device=device)[near].any()


def test_batches_and_strides(device):
    frames = noise((2, 3, 45, 140))[..., ::-1, ::2].swapaxes(-1, -2)
    found = canny(frames, 100, 600, device=device), sobel(frames, threshold=300, device=device)
    for index in np.ndindex(2, 3):
        frame = np.ascontiguousarray(frames[index])
        assert_array_equal(found[0][index], cv2.Canny(frame, 100, 600))
        assert_array_equal(found[1][index], sobel(frame, threshold=300, device="reference"))
    assert canny(np.zeros((0, 5, 5)), 1, 2, device=device).shape == (0, 5, 5)
    assert gradient([1, 2, 4], border="nearest", device=device).gx.tolist() == [4, 12, 8]


def test_many_frames(tuned):
    frames = noise((3000 * 90, 70), blur=1).reshape(3000, 90, 70)
    found = canny(frames, 40, 200, device=tuned)
    assert_array_equal(found, [cv2.Canny(frame, 40, 200) for frame in frames])


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("channels", [3, 4])
def test_color_becomes_gray_as_in_opencv(device, dtype, channels):
    color = np.random.default_rng(4).integers(0, 65536, (50, 131, channels)).astype(dtype)
    expected = sobel(cv2.cvtColor(color[..., :3].copy(), cv2.COLOR_RGB2GRAY), device="cpu")
    same = (
        assert_array_equal if dtype != "float32" else lambda a, b: assert_allclose(a, b, atol=0.1)
    )
    same(sobel(color, channel_axis=-1, device=device), expected)
    same(sobel(np.moveaxis(color, -1, 0).copy(), channel_axis=0, device=device), expected)
    same(sobel(color[..., ::-1].copy()[..., ::-1], channel_axis=2, device=device), expected)
    batch = np.broadcast_to(color, (3, 2, *color.shape))
    same(sobel(batch, channel_axis=-1, device=device)[2, 1], expected)


@pytest.mark.parametrize("dtype", ["int8", "int16", "uint32", "int32", "int64", "uint64"])
def test_gray_pixels_keep_their_value(device, dtype):
    limits = np.iinfo(dtype)
    gray = np.random.default_rng(5).integers(limits.min, limits.max, (9, 9), dtype)
    assert_array_equal(sobel(np.dstack([gray] * 3), channel_axis=-1, device=device), sobel(gray))


def test_a_masked_channel_masks_the_pixel():
    color = np.ma.array(noise((7, 7, 3)))
    color[3, 3, 2] = np.ma.masked
    assert_array_equal(sobel(color, channel_axis=-1).mask, np.pad(np.ones((3, 3)), 2))


def test_out():
    a = noise((20, 30))
    pair = np.empty((20, 30, 2), np.int16)
    gradient(a, out=(pair[..., 0], pair[..., 1]))
    assert_array_equal(np.moveaxis(pair, -1, 0), gradient(a))
    out = np.empty((30, 20), np.uint8).T
    assert canny(a, 50, 500, out=out) is out
    assert_array_equal(out, cv2.Canny(a, 50, 500))


SMALL = noise((5, 5))
BAD_USE = [
    (lambda: canny(SMALL, math.nan, 1), ValueError, "low"),
    (lambda: canny(SMALL, 1, math.nan), ValueError, "high"),
    (lambda: canny(SMALL, 1, None), TypeError, "high"),
    (lambda: canny(SMALL, 1, 2, sigma=-1), ValueError, "sigma"),
    (lambda: canny(SMALL, 1, 2, sigma=math.inf), ValueError, "sigma"),
    (lambda: canny(SMALL, 1, 2, out=SMALL), ValueError, "out"),
    (lambda: sobel(SMALL, threshold=math.nan), ValueError, "threshold"),
    (lambda: sobel(SMALL, threshold="7"), TypeError, "threshold"),
    (lambda: sobel(SMALL, norm="l3"), ValueError, "norm"),
    (lambda: sobel(SMALL, kernel="roberts"), ValueError, "kernel"),
    (lambda: sobel(SMALL, border="shrink"), ValueError, "border"),
    (lambda: sobel(SMALL, out=np.empty_like(SMALL)), TypeError, "out must be int16"),
    (lambda: sobel(noise((5, 5, 3))), ValueError, "channel_axis"),
    (lambda: sobel(noise((5, 5, 7)), channel_axis=-1), ValueError, "channel_axis"),
    (lambda: sobel(SMALL, channel_axis=-1), ValueError, "channel_axis"),
    (lambda: gradient(SMALL, out=np.empty((5, 5), "i2")), TypeError, "pair"),
    (lambda: gradient(SMALL, out=[np.empty((5, 5), "i2")] * 2), ValueError, "same array"),
]


@pytest.mark.parametrize(("call", "error", "words"), BAD_USE)
def test_bad_use(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
@pytest.mark.parametrize("where", ["auto", "cpu"])
def test_arrays_on_the_gpu(library, where):
    module = pytest.importorskip(library)
    move = module.asarray if library == "cupy" else lambda a: module.tensor(a, device="cuda")
    color = noise((300, 1111, 3), blur=1.3)
    for call in (
        lambda a, **options: sobel(a[1:, 3:, 0], threshold=70, **options),
        lambda a, **options: sobel(a.reshape(300, -1)[:, 1:], norm="l2", **options),
        lambda a, **options: gradient(a.reshape(300, -1)[:, 5:2000], **options).gy,
        lambda a, **options: sobel(a.reshape(300, -1)[:, 1:] > 128, **options),
        lambda a, **options: canny(a.reshape(3, 100, -1)[..., 7:], 40, 80, **options),
        lambda a, **options: canny(a, 10, 30, sigma=2, channel_axis=-1, **options),
    ):
        found = call(move(color), device=where, verify=True)
        assert found.__dlpack_device__()[0] == 2
        assert found.tolist() == call(color, device="cpu").tolist()


@pytest.mark.gpu
@pytest.mark.parametrize("sigma", [0, 1])
@pytest.mark.parametrize(
    ("memory", "kernel"),
    [("40M", "edge_(bytes|reals)"), ("2M", r"edge_(bytes\+edge_classes|classes\+edge_reals)")],
)
def test_canny_streams_through_a_small_card(monkeypatch, memory, kernel, sigma):
    a = noise((900, 11000), blur=1.5)
    monkeypatch.setenv("VICINAL_GPU_CAP", f"shared=48K,memory={memory},cores=384")
    found = canny(a, 20, 80, sigma=sigma, device="cuda")
    assert re.fullmatch(kernel, vicinal.last_call().kernel)
    assert_array_equal(found, canny(a, 20, 80, sigma=sigma, device="cpu"))


@pytest.mark.parametrize("cols", [4096, 4099, 70])
def test_a_map_too_large_for_the_cache(tuned, cols):
    a = noise(((33 << 20) // cols, cols))
    gx, gy = cv2.spatialGradient(a)
    found = sobel(a, threshold=400, device=tuned)
    assert np.array_equal(found, (abs(gx) + abs(gy) > 400) * np.uint8(255))


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_nodata_in_only_some_tiles(tuned, dtype, norm):
    a = noise((200, 4200), blur=1).astype(dtype)
    a[a == 7] = 8
    a[[0, 48, 51, 101, 199], [0, 2000, 1407, 1409, 4199]] = 7
    for call in (gradient, partial(sobel, norm=norm), partial(canny, low=40, high=80, norm=norm)):
        assert_array_equal(call(a, nodata=7, device=tuned), call(a, nodata=7, device="reference"))


def test_the_benchmarks_take_their_fast_methods(tuned):
    def methods(call, *arguments, **options):
        call(*arguments, device=tuned, **options)
        return vicinal.last_call().kernel

    a = noise((70, 1024), blur=1.5)
    in_place = "+edge_in_place" * (tuned == "cpu")
    fastest = "edge_diagonals+edge_in_place" if tuned == "cpu" else "edge_registers"
    assert methods(sobel, a, threshold=70) == fastest
    assert methods(sobel, a[:, 1:], threshold=70) == "edge_diagonals" + in_place
    assert methods(sobel, a, threshold=70, kernel="scharr") == "edge_bytes" + in_place
    assert methods(gradient, a) == methods(canny, a, 40, 80) == "edge_bytes" + in_place
    assert methods(canny, a, 40, 80, sigma=1.5) == methods(sobel, a.astype("f4")) == "edge_reals"


def test_only_tiles_that_hold_nodata_leave_the_byte_kernel():
    a = noise((256, 100)) | 1
    a[3, 3] = 0
    gradient(a, nodata=0, device="cpu")
    assert vicinal.last_call().kernel == "edge_bytes+edge_reals"
