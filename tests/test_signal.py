"""The analytic signal, its envelope, IQ and B-mode, against SciPy and the formulas."""

import ctypes.util
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal

import vicinal
from vicinal import bmode, demodulate, envelope, hilbert, scan_convert

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the passband")

BORDERS = ["constant", "nearest", "reflect", "mirror", "wrap"]


def noise(shape, dtype="f8", seed=0):
    return (np.random.default_rng(seed).normal(size=shape) * 30).astype(dtype)


def pulse(frequency=0.25, length=1000):
    n = np.arange(length) - length // 2
    return np.exp(-0.5 * (n / 10) ** 2) * np.cos(2 * np.pi * frequency * n)


def weights(taps, beta=6.0):
    j = np.arange(taps) - taps // 2
    return np.kaiser(taps, beta) * np.sinc(j / 2) * np.exp(0.5j * np.pi * j)


def by_filter(x, taps, axis=-1, border="constant", **options):
    return ndimage.convolve1d(x.astype(complex), weights(taps, **options), axis, mode=border)


def assert_close(found, expected, single=None):
    single = found.dtype in ("f4", "c8") if single is None else single
    assert found.shape == expected.shape
    assert abs(found - expected).max() <= (1e-5 if single else 1e-12) * abs(expected).max()


def levels(e, dynamic_range=60, reference=None):
    with np.errstate(divide="ignore"):
        found = 255 * (1 + 20 * np.log10(e / (reference or e.max())) / dynamic_range)
    return np.clip(found, 0, 255).round()


@pytest.fixture(params=["1", "0"], ids=["fftw", "plain"])
def fft_library(request, monkeypatch):
    monkeypatch.setenv("VICINAL_FFTW", request.param)


@pytest.mark.usefixtures("fft_library")
@pytest.mark.parametrize("length", [1, 2, 3, 64, 1000, 1009, 40001])
def test_fft_equals_scipy(device, length):
    for dtype, axis in (("f8", -1), ("f4", -1), ("f8", 0), ("i2", 0)):
        x = noise((19, length) if axis else (length, 19), dtype) + 50
        expected = signal.hilbert(x.astype(float), axis=axis)
        assert_close(hilbert(x, axis=axis, device=device, verify=True), expected)
        assert_close(envelope(x, axis=axis, device=device), abs(expected))


def test_fft_by_hand(device):
    assert_allclose(hilbert([1, 0, -1, 0], device=device).imag, [0, 1, 0, -1], atol=1e-15)
    assert_allclose(hilbert([1, 0, -1, 0], conjugate=True, device=device)[1], -1j, atol=1e-15)
    assert_allclose(envelope([1, -1, 1, -1], device=device), 1, atol=1e-15)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("taps", [1, 3, 13, 63, 201])
def test_the_filter_equals_its_formula(device, taps, border):
    for shape, axis in (((3, 1500), -1), ((700, 40), 0), ((2, 5), -1)):
        x = noise(shape)
        options = {"taps": taps, "axis": axis, "border": border, "device": device}
        found = hilbert(x, **options)
        assert_array_equal(found.real, x)
        assert_close(found, by_filter(x, taps, axis, border))
        assert_array_equal(hilbert(x, conjugate=True, **options), found.conj())
        assert_close(envelope(x.astype("f4"), **options), abs(found))
        if taps > 13:
            banding = {"fs": 20, "band": (2, 7), "beta": 5}
            impulse = hilbert(np.eye(1, taps, taps // 2)[0], taps=taps, **banding)
            expected = ndimage.convolve1d(x.astype(complex), impulse, axis, mode=border)
            assert_close(hilbert(x, **banding, **options), expected)


def test_the_original_loop(device):
    x, width = noise((32, 1000)), 16
    found = hilbert(x, taps=2 * width - 1, beta=0, conjugate=True, border="skip", device=device)
    inner = np.arange(width, 1000 - width)
    expected = sum(
        2 / (np.pi * j) * (x[:, inner + j] - x[:, inner - j]) for j in range(1, width, 2)
    )
    assert_close(found[:, inner], x[:, inner] + 1j * expected)
    assert not found[:, :15].any()
    assert not found[:, -15:].any()
    assert found[:, [15, -16]].all()


@pytest.mark.parametrize("frequency", [1 / 4, 1 / 8])
def test_a_pulse_is_within_70_db_of_the_fft(device, frequency):
    x = pulse(frequency)
    assert abs(envelope(x, taps=63, device=device) - abs(signal.hilbert(x))).max() < 10**-3.5


def test_a_real_scan_is_within_70_db(device, data):
    x = np.load(data / "rf/EyeRoundOverChuck_5.0MHz_20V.npy")
    found = hilbert(x, taps=63, fs=1, band=(0.1, 0.35), device=device)
    expected = abs(signal.hilbert(found.real.astype(float)))
    assert abs(abs(found) - expected)[:, 100:-100].max() < 10**-3.5 * expected.max()


@pytest.mark.parametrize("taps", [31, 63, 127])
@pytest.mark.parametrize("band", [None, (0.1, 0.35)])
def test_the_passband_is_where_the_gain_is_within_one_percent(taps, band):
    low, high = vicinal.passband(taps, fs=1, band=band)
    w = hilbert(np.eye(1, taps, taps // 2)[0], taps=taps, fs=1, band=band)
    frequencies = np.linspace(low, high, 500)
    errors = [
        abs(abs(signal.freqz(part, worN=frequencies, fs=1)[1]) - 1) for part in (w.real, w.imag)
    ]
    assert_allclose(np.maximum(*errors)[[0, -1]], 0.01, rtol=1e-3)
    assert np.max(errors) <= 0.01001


@pytest.mark.parametrize(
    ("dtype", "result"),
    [(name, "c8") for name in ("?", "u1", "i1", "u2", ">i2", "f4")]
    + [(name, "c16") for name in ("i4", "u4", "i8", "u8", ">f8")],
)
def test_types(device, dtype, result):
    x = abs(noise((4, 100))).clip(0, 127).astype(dtype)
    assert hilbert(x, device=device).dtype == result
    assert_close(hilbert(x, taps=31, device=device), by_filter(x, 31))


def test_extremes_do_not_overflow(device):
    x = np.tile(np.array([-32768, -32768, 32767, 32767], np.int16), 50)
    assert_close(envelope(x, taps=63, device=device), abs(by_filter(x, 63)))
    for scale, dtype in ((1e30, "f4"), (1e-30, "f4"), (1e300, "f8"), (1e-300, "f8")):
        found = envelope((pulse() * scale).astype(dtype), taps=63, device=device)
        assert_allclose(found[490:510] / scale, abs(by_filter(pulse(), 63))[490:510], rtol=1e-5)


def test_nan_spoils_only_the_filters_reach(device):
    x = noise(500)
    clean = envelope(x, taps=63, device=device)
    x[200] = np.nan
    spoiled = np.isin(np.arange(500) - 200, [0, *range(-31, 32, 2)])
    assert_array_equal(envelope(x, taps=63, device=device), np.where(spoiled, np.nan, clean))
    assert_array_equal(envelope(np.ma.masked_invalid(x), taps=63, device=device).mask, spoiled)
    picture = bmode(x, taps=63, device=device)
    assert not picture[spoiled].any()
    assert picture[~spoiled].min() > 0
    assert picture.max() == 255


@pytest.mark.parametrize("taps", [None, 31])
def test_any_axis_and_layout(device, taps):
    for shape in ((11, 40, 23), (3, 9, 20, 10)):
        x = noise(shape, "f4")
        for axis in range(-1, x.ndim):
            last = np.ascontiguousarray(np.moveaxis(x, axis, -1))
            expected = np.moveaxis(hilbert(last, taps=taps, device="cpu"), -1, axis)
            for same in (x, np.asfortranarray(x), x[::-1].copy()[::-1]):
                found = hilbert(same, taps=taps, axis=axis, device=device)
                (assert_array_equal if taps else assert_close)(found, expected)
    assert envelope(np.zeros((0, 9)), taps=taps, device=device).shape == (0, 9)
    assert bmode(np.zeros((9, 0)), taps=taps, gain=3, device=device).shape == (9, 0)


@pytest.mark.parametrize("axis", [0, 1])
def test_long_lines_and_long_filters_give_the_same_bits(tuned, axis):
    for shape, taps in (((9, 150_000), 63), ((40, 3000), 1201), ((9, 700), 9001)):
        x = noise(shape, "f4") + 100
        x = x if axis else x.T.copy()
        options = {"taps": taps, "axis": axis, "border": "mirror"}
        found = bmode(x, gain=9, device=tuned, **options)
        assert_array_equal(found, bmode(x, gain=9, device="reference", **options))
        hilbert(x, verify=True, device=tuned, **options)


@pytest.mark.parametrize("taps", [None, 63])
@pytest.mark.parametrize("decimation", [1, 4, 7, 5000])
def test_demodulation(device, taps, decimation):
    x = noise((12, 1001))
    options = {"taps": taps, "band": (2e6, 8e6), "device": device}
    analytic = hilbert(x, fs=40e6, **options)
    expected = (analytic * np.exp(-2j * np.pi * 5.1 / 40 * np.arange(1001)))[:, ::decimation]
    found = demodulate(x, 5.1e6, 40e6, decimation=decimation, **options)
    assert_allclose(found, expected, atol=1e-10)
    down = demodulate(x.T.copy(), 5.1e6, 40e6, decimation=decimation, axis=0, **options)
    assert_allclose(down.T, expected, atol=1e-10)


@pytest.mark.parametrize("taps", [None, 63])
def test_three_pulses(device, taps):
    x = np.outer([1, 0.1, 0.01, 0], pulse())
    assert bmode(x, taps=taps, device=device).max(axis=1).tolist() == [255, 170, 85, 0]
    found = bmode(x, taps=taps, dynamic_range=30, reference=0.1, device=device)
    assert found.max(axis=1).tolist() == [255, 255, 85, 0]
    assert not bmode(np.full((3, 777), 0.1), taps=taps, input="rf", device=device).any()


@pytest.mark.parametrize("taps", [None, 63])
def test_bmode_equals_its_formula(device, taps):
    x = noise((20, 600), "i2")
    centered = x - x.mean(axis=1, keepdims=True)
    e = abs(by_filter(centered, taps) if taps else signal.hilbert(centered, 1200)[:, :600])
    steps = np.repeat([0, -6, 12], 200)
    for gain, decibels in ((None, 0), (20, np.linspace(0, 20, 600)), (steps, steps)):
        expected = levels(e * 10 ** (decibels / 20), 45)
        options = {"taps": taps, "gain": gain, "dynamic_range": 45, "device": device}
        assert_array_equal(bmode(x.T.astype(float, order="C"), axis=0, **options).T, expected)
        single = bmode(x, **options)
        assert abs(single - expected).max() <= 1
        assert np.mean(single != expected) < 0.002
        assert_array_equal(bmode((x + 2048).astype("u2"), **options), single)


@pytest.mark.parametrize("dtype", ["c8", "c16", ">c16"])
def test_complex_input_is_iq(device, dtype):
    iq = (noise((30, 300)) + 1j * noise((30, 300), seed=1) + 40).astype(dtype)
    assert_close(envelope(iq, device=device), abs(iq))
    expected = levels(abs(iq) * 10 ** (np.linspace(0, 1, 30)[:, None]))
    assert abs(bmode(iq, gain=20, axis=0, device=device) - expected).max() <= (dtype == "c8")


@pytest.mark.usefixtures("fft_library")
@pytest.mark.parametrize(("length", "points"), [(1, 4), (7, 16), (333, 672), (1024, 2048)])
def test_bmode_pads_its_lines(device, length, points):
    x = noise((9, length))
    centered = x - x.mean(axis=1, keepdims=True)
    expected = levels(abs(signal.hilbert(centered, points)[:, :length]), reference=100)
    options = {"reference": 100, "input": "rf", "device": device, "verify": True}
    assert_array_equal(bmode(x, axis=1, **options), expected)
    assert_array_equal(bmode(x.T.copy(), axis=0, **options).T, expected)
    periodic = levels(abs(signal.hilbert(centered)), reference=100)
    assert_array_equal(bmode(x, axis=1, border="wrap", **options), periodic)


def test_the_near_field_does_not_wrap_to_the_bottom(tuned, data):
    x = np.load(data / "rf/MouseLiverRF.npy")[0]
    linear = signal.hilbert(x - x.mean(axis=1, keepdims=True), 1 << 15)[:, :1536]
    expected = levels(abs(linear) * 10 ** np.linspace(0, 1, 1536))
    found = bmode(x, gain=20, device=tuned)
    assert abs(found - expected).mean() < 1
    assert found.argmax() == expected.argmax()


@pytest.mark.parametrize("dtype", ["f4", "f8", "u2", ">i4"])
def test_an_envelope_is_only_compressed(device, dtype):
    e = np.array([1000, 100, 10, 1, 0], dtype)
    assert bmode(e, input="envelope", device=device).tolist() == [255, 170, 85, 0, 0]
    found = bmode(np.tile(e, (40, 1)).T, input="envelope", gain=80, axis=0, device=device)
    assert found[:, 39].tolist() == [255, 255, 255, 255, 0]


def test_floats_with_no_negative_sample_are_in_doubt():
    e = np.array([1, 0.1, 0.01, 0.001, np.nan, -9999])
    for call in (lambda: bmode(e[:5]), lambda: bmode(e, nodata=-9999)):
        with pytest.raises(ValueError, match='input="envelope", or input="rf"'):
            call()
    assert not bmode(np.zeros(9)).any()
    assert_array_equal(
        bmode(pulse() + 2, input="rf", taps=63)[400:600], bmode(pulse(), taps=63)[400:600]
    )


def test_chunks_settle_together_what_their_samples_are():
    da = pytest.importorskip("dask.array")
    x = noise((8, 100))
    x[:4] = abs(x[:4])
    assert_array_equal(bmode(da.from_array(x, 2), taps=31).compute(), bmode(x, taps=31))
    lazy = da.from_array(abs(x), 2)
    assert_array_equal(bmode(lazy, input="envelope").compute(), levels(abs(x)))
    with pytest.raises(ValueError, match="no sample is negative"):
        bmode(lazy).compute()


def test_a_lone_column_is_one_line(device):
    x = pulse()[:, None]
    assert_close(envelope(x, device=device), abs(signal.hilbert(x, axis=0)))
    assert_array_equal(envelope(x[None], taps=63, device=device)[0], envelope(x, taps=63, axis=0))
    assert demodulate(x, 1, 4, decimation=2, device=device).shape == (500, 1)
    assert_close(envelope(x, axis=-1, device=device), abs(x))
    da = pytest.importorskip("dask.array")
    assert_array_equal(envelope(da.from_array(x, 333), taps=63).compute(), envelope(x, taps=63))


@pytest.mark.parametrize("taps", [None, 31])
@pytest.mark.parametrize("dtype", ["i1", "i2", "f4", ">i4", "f8"])
def test_nodata_and_masks_count_as_nan(device, taps, dtype):
    for shape, axis in (((12, 300), 1), ((300, 12), 0), ((2, 2, 70, 3), 2)):
        x = noise(shape).clip(-90, 90).astype(dtype)
        x.flat[[0, 500]] = -99
        holed = np.where(x == -99, np.nan, x).astype(envelope(x).dtype)
        options = {"taps": taps, "axis": axis, "device": device}
        for call in (hilbert, bmode, lambda a, **more: demodulate(a, 1, 4, **more)):
            expected = call(holed, **options)
            assert_array_equal(call(x, nodata=-99, **options), expected)
            masked = call(np.ma.masked_equal(x, -99), **options)
            assert_array_equal(masked.data, expected)
            assert_array_equal(masked.mask, np.isnan(envelope(holed, **options)))


def test_missing_iq(device):
    iq = np.ma.array([3 + 4j, -9, -9 + 12j, 1], mask=[0, 0, 0, 1])
    assert envelope(iq, nodata=-9, device=device).tolist() == [5, None, 15, None]
    assert bmode(iq, nodata=-9, reference=5, device=device).tolist() == [255, None, 255, None]


PLANNING_NEIGHBOR = """
import ctypes, threading, numpy as np, scipy.signal, vicinal
fftw = ctypes.CDLL("libfftw3.so.3", {mode})
fftw.fftw_plan_dft_r2c_1d.restype = ctypes.c_void_p
arrays = [ctypes.create_string_buffer(1 << 16) for _ in range(2)]
done = threading.Event()

def plan():
    while not done.is_set():
        for length in range(50, 90):
            fftw.fftw_destroy_plan(ctypes.c_void_p(fftw.fftw_plan_dft_r2c_1d(length, *arrays, 64)))
        fftw.fftw_cleanup()

neighbor = threading.Thread(target=plan)
neighbor.start()
try:
    for length in range(2, 300):
        x = np.random.default_rng(length).normal(size=length)
        assert abs(vicinal.hilbert(x, device="cpu") - scipy.signal.hilbert(x)).max() < 1e-12
finally:
    done.set()
"""

SHORT_OF_MEMORY = """
import resource, numpy as np, vicinal
x = np.ones(1_000_003)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
outcomes = set()
for spare in range(100, 500, 20):
    resource.setrlimit(resource.RLIMIT_AS, (used + spare * 10**6, resource.RLIM_INFINITY))
    try:
        assert abs(vicinal.envelope(x, device="cpu") - 1).max() < 1e-9
        break
    except MemoryError as error:
        outcomes.add("FFT" in str(error))
else:
    raise AssertionError("it never had enough")
assert outcomes == {False, True}
"""


@pytest.mark.parametrize(
    "script",
    [
        PLANNING_NEIGHBOR.format(mode="ctypes.RTLD_LOCAL"),
        PLANNING_NEIGHBOR.format(mode="ctypes.RTLD_GLOBAL"),
        SHORT_OF_MEMORY,
    ],
    ids=["a neighbor plans", "the program plans", "memory is short"],
)
def test_fftw_does_not_end_the_process(script):
    hilbert(pulse(), device="cpu")
    if vicinal.last_call().kernel != "signal_fftw" or "san.so" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("there is no FFTW, or a sanitizer manages the memory")
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_threads_may_plan_at_once():
    def error(length):
        x = noise((3, length))
        return abs(hilbert(x, device="cpu") - signal.hilbert(x)).max()

    with ThreadPoolExecutor(6) as pool:
        assert max(pool.map(error, range(2, 200))) < 1e-11


X = noise((4, 50))
BAD_USE = [
    (lambda: hilbert(X, taps=64), ValueError, "taps must be odd"),
    (lambda: hilbert(X, taps=0), ValueError, "taps"),
    (lambda: hilbert(X, taps=6.5), TypeError, "taps"),
    (lambda: hilbert(X * 1j), TypeError, "complex"),
    (lambda: hilbert(X, taps=9, beta=-1), ValueError, "beta"),
    (lambda: hilbert(X, axis=2), ValueError, "axis"),
    (lambda: hilbert(X, border="skip"), ValueError, "border needs taps"),
    (lambda: hilbert(X, taps=9, border="shrink"), ValueError, "border"),
    (lambda: hilbert(X, fs=10, band=(1, 6)), ValueError, "fs/2"),
    (lambda: hilbert(X, fs=10, band=(3, 2)), ValueError, "band"),
    (lambda: hilbert(X, band=(0.1, 0.2)), ValueError, "band needs fs"),
    (lambda: hilbert(X, fs=1, band=0.2), TypeError, "band"),
    (lambda: hilbert(X, out=np.empty_like(X)), TypeError, "complex128"),
    (lambda: envelope(X, out=X), ValueError, "out"),
    (lambda: envelope(X * 1j, fs=1, band=(0, 0.2)), ValueError, "IQ"),
    (lambda: hilbert(X, beta=3), ValueError, "beta needs taps"),
    (lambda: envelope(X, conjugate=True), ValueError, "conjugate"),
    (lambda: bmode(X, input="envelope", fs=1, band=(0, 0.2)), ValueError, "band does not apply"),
    (lambda: bmode(X * 1j, input="rf"), ValueError, "IQ"),
    (lambda: bmode(X, input="iq"), ValueError, "rf or envelope"),
    (lambda: demodulate(X, 1, 4, t0=math.inf), ValueError, "t0"),
    (lambda: scan_convert(X.astype("u1"), 1, angle=40, fill=-1), ValueError, "fill"),
    (lambda: demodulate(X, 1, None), ValueError, "fs"),
    (lambda: demodulate(X, 1, 4, decimation=0), ValueError, "decimation"),
    (lambda: bmode(X, dynamic_range=0), ValueError, "dynamic_range"),
    (lambda: bmode(X, reference=math.nan), ValueError, "reference"),
    (lambda: bmode(X, gain=[1, 2]), ValueError, "gain has 2 values"),
    (lambda: bmode(X, gain=[]), ValueError, "gain has 0 values"),
    (lambda: bmode(X, gain=math.inf), ValueError, "gain"),
    (lambda: scan_convert(X, 1), ValueError, "line_spacing"),
    (lambda: scan_convert(X, 1, angle=400), ValueError, "angle"),
    (lambda: scan_convert(X, 1, angle=40, pixel=1e-9), ValueError, "pixel"),
    (lambda: scan_convert(X.astype(int), 1, angle=40), TypeError, "uint8"),
    (lambda: vicinal.sobel(X * 1j), TypeError, "complex"),
    (lambda: vicinal.habitat(X * 1j, 1, 1), TypeError, "complex"),
]


@pytest.mark.parametrize(("call", "error", "words"), BAD_USE)
def test_bad_use(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
@pytest.mark.parametrize("taps", [None, 63])
def test_arrays_on_the_gpu(library, taps):
    module = pytest.importorskip(library)
    move = module.asarray if library == "cupy" else lambda a: module.tensor(a, device="cuda")
    fetch = module.asnumpy if library == "cupy" else lambda a: a.cpu().numpy()
    x = noise((2, 1700, 2048), "f4")
    on_gpu = move(x)
    for call in (
        lambda a: envelope(a, taps=taps, verify=True),
        lambda a: hilbert(a[1].T, taps=taps),
        lambda a: hilbert(a[:, 1:, 3:], taps=taps, axis=1, fs=1, band=(0.1, 0.3)),
        lambda a: envelope(demodulate(a[0, :, 1:], 0.2, 1, decimation=3, taps=taps)),
        lambda a: scan_convert(bmode(a, taps=taps, gain=5), 1, angle=70),
        lambda a: bmode(abs(a), input="envelope", nodata=0),
    ):
        found, expected = fetch(call(on_gpu)), call(x)
        if taps:
            assert_array_equal(found, expected)
        elif found.dtype == "u1":
            assert abs(found - expected.astype(int)).max() <= 1
        else:
            assert_close(found, expected)
    assert_array_equal(fetch(on_gpu), x)


@pytest.mark.parametrize(("call", "dtype"), [(envelope, "f4"), (envelope, "f8"), (hilbert, "f4")])
@pytest.mark.parametrize("length", [4096, 1008, 1001])
def test_results_too_large_for_the_cache_equal_those_of_parts(tuned, call, dtype, length):
    lines = noise((64, length), dtype)
    times = (33 << 20) // lines.nbytes + 1
    found = call(np.tile(lines, (times, 1)), taps=31, device=tuned).reshape(times, *lines.shape)
    assert (found == call(lines, taps=31, device="reference")).all()


def test_the_benchmarks_take_their_fast_methods(tuned):
    def methods(call, x, **options):
        call(x, device=tuned, verify=True, **options)
        return vicinal.last_call().kernel

    x = noise((64, 1024), "f4")
    aligned = "_aligned" * (tuned == "cuda")
    assert methods(envelope, x, taps=63) == "signal_fir" + aligned
    assert methods(envelope, x, taps=63, axis=0) == "signal_fir_across" + aligned
    assert methods(envelope, x.astype("i2"), taps=63) == methods(bmode, x, taps=63) == "signal_fir"
    if tuned == "cuda":
        assert methods(envelope, x) == "signal_cufft_in_place"
        assert methods(envelope, x, axis=0) == methods(bmode, x) == "signal_cufft"
    else:
        has_fftw = ctypes.util.find_library("fftw3f") and os.environ.get("VICINAL_FFTW") != "0"
        expected = "signal_fftw" if has_fftw else "signal_plain_fft"
        assert methods(envelope, x) == methods(envelope, x, axis=0) == expected


def test_the_check_for_lost_energy_is_not_reported_as_a_method():
    envelope(pulse(), taps=63, device="reference")
    assert vicinal.last_call().kernel == "reference"


def test_the_selftest_passes_without_fftw(run, monkeypatch):
    monkeypatch.setenv("VICINAL_FFTW", "0")
    run("selftest --device cpu --operation signal --cases 1")
