"""Which frequencies a call keeps: bands, band-pass sampling, and the filter before decimation."""

import re
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import io, signal

import vicinal
from vicinal import demodulate, envelope, hilbert

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the passband")

MIDDLE = slice(1000, 3000)


def tones(frequencies, fs, phase=0.0, t0=0.0):
    return np.cos(2 * np.pi * np.outer(frequencies, t0 + np.arange(4000) / fs) + phase)


@pytest.mark.parametrize("fftw", ["1", "0"])
@pytest.mark.parametrize(
    ("band", "corners"),
    [
        ((12, 36), (6, 12, 36, 42)),
        ((2, 30), (0, 2, 30, 37)),
        ((0, 45), (-2, -1, 45, 50)),
        ((10, 50), (0, 10, 51, 52)),
    ],
)
@pytest.mark.parametrize("length", [200, 256, 333, 334])
def test_the_fft_form_has_raised_cosine_skirts(device, monkeypatch, fftw, band, corners, length):
    monkeypatch.setenv("VICINAL_FFTW", fftw)
    x = np.random.default_rng(0).normal(size=(5, length))
    ramps = np.interp(abs(np.fft.fftfreq(length, 0.01)), corners, [0, 1, 1, 0])
    expected = np.fft.ifft(np.fft.fft(signal.hilbert(x)) * np.sin(np.pi / 2 * ramps) ** 2)
    options = {"fs": 100, "band": band, "device": device, "verify": True}
    assert_allclose(hilbert(x, **options), expected, rtol=0, atol=1e-12)
    single = hilbert(x.astype("f4"), conjugate=True, **options)
    assert_allclose(single, expected.conj(), rtol=0, atol=1e-5)


@pytest.mark.parametrize("taps", [None, 63, 255, 2001])
def test_an_echo_stays_as_short_as_with_a_butterworth_filter(tuned, taps):
    x = signal.gausspulse((np.arange(2048) - 1024) / 40e6, 5e6, bw=0.7)
    found = envelope(x, fs=40e6, band=(3e6, 7e6), taps=taps, device=tuned)
    assert (found > 1e-3 * found.max()).sum() <= 151


@pytest.mark.parametrize("taps", [None, 63, 127, 1001])
@pytest.mark.parametrize("band", [(2, 8), (3, 7), (9, 12), (10, 18)])
def test_the_gain_is_one_within_the_band_and_zero_far_from_it(taps, band):
    options = {"fs": 40, "band": band, "taps": taps}
    within = envelope(tones(np.linspace(*band, 11), 40), **options)
    assert_allclose(within[:, MIDDLE], 1, atol=0.01)
    outside = [f for f in range(20) if not band[0] - 3 < f < band[1] + 3]
    assert envelope(tones(outside, 40), **options)[:, MIDDLE].max() < 0.002
    assert envelope(np.ones(4000), **options)[MIDDLE].max() < 1e-12


@pytest.mark.parametrize(
    ("taps", "beta", "band"),
    [(63, 6, (1.5, 3)), (31, 6, (24, 26)), (1, 6, (10, 40)), (9, 0, (5, 30)), (63, 12, (0, 4))],
)
def test_too_few_taps_are_refused_with_a_number_that_does(taps, beta, band):
    x = tones([np.mean(band)], 100)
    with pytest.raises(ValueError, match="too few") as refusal:
        envelope(x, taps=taps, beta=beta, fs=100, band=band)
    enough = int(re.search(r"(\d+) taps would do", str(refusal.value))[1])
    assert_allclose(envelope(x, taps=enough, beta=beta, fs=100, band=band)[:, MIDDLE], 1, atol=0.01)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: envelope(x, fs=40e6, band=(2, 8)), "no bin"),
        (lambda x: envelope(x, fs=40e6, band=(0, 8)), "no bin"),
        (lambda x: vicinal.bmode(x, fs=4000, band=(20.1, 20.9)), "no bin"),
        (lambda x: envelope(x, fs=40e6, band=(2, 8), taps=63), "unit of fs"),
        (lambda x: demodulate(x, 5.105, 40, decimation=10**6), "decimation is too large"),
        (lambda x: demodulate(x, 5, 40, decimation=16, taps=63), "taps would do"),
        (lambda x: demodulate(x, 20, 40), "give band"),
        (lambda x: demodulate(x, -5, 40, decimation=2), "needs band"),
        (lambda x: demodulate(x, 30, 40, band=(5, 15)), "true frequencies"),
        (lambda x: demodulate(x, 30, 40, band=(19, 35)), "multiples"),
    ],
)
def test_what_cannot_be_right_is_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call(tones([0.1], 1))


@pytest.mark.parametrize("taps", [None, 63])
@pytest.mark.parametrize("fs", [20e6, 20e6 / 3, 4e6, 20e6 / 7])
def test_a_carrier_in_any_nyquist_zone(device, taps, fs):
    t0, shift = 9.93e-6, fs / 40
    x = tones([5e6, 5e6 + shift], fs, 0.7, t0)
    expected = np.exp(2j * np.pi * np.outer([0, shift], t0 + np.arange(4000) / fs) + 0.7j)
    band = (5e6 - fs / 8, 5e6 + fs / 8)
    for step, more in ((1, {}), (4, {}), (2, {"band": band}), (1, {"conjugate": True})):
        found = demodulate(x, 5e6, fs, t0=t0, decimation=step, taps=taps, device=device, **more)
        found = found.conj() if "conjugate" in more else found
        errors = abs(found - expected[:, ::step])[:, 100:-100]
        assert errors.max() < (0.003 if taps else 1e-9)


def test_the_passband_is_given_in_true_frequencies():
    low, high = vicinal.passband(63, fs=1, band=(0.1, 0.3))
    assert_allclose(vicinal.passband(63, fs=1, band=(0.7, 0.9)), (1 - high, 1 - low))


def test_iq_equals_mixing_and_a_butterworth_filter(tuned, data):
    """That is the method of PyMUST's rf2iq, whose file this is."""
    file = io.loadmat(data / "rf/PWI_disk.mat", simplify_cells=True)
    rf, (fc, fs, t0) = file["RF"][..., 0], (file["param"][name] for name in ("fc", "fs", "t0"))
    mixed = rf * np.exp(-2j * np.pi * fc * (t0 + np.arange(len(rf)) / fs))[:, None]
    expected = 2 * signal.filtfilt(*signal.butter(5, 0.5), mixed, axis=0)[20:-20]
    found = demodulate(rf, fc, fs, t0=t0, axis=0, device=tuned)[20:-20]
    match = np.vdot(expected, found) / np.linalg.norm(expected) / np.linalg.norm(found)
    assert abs(match) > 0.99
    assert abs(np.angle(match)) < 0.005


@pytest.mark.parametrize("taps", [None, 63, 301])
@pytest.mark.parametrize(("fc", "decimation"), [(5, 4), (10, 2), (7, 5), (3, 3), (33, 4)])
def test_decimation_removes_what_would_alias(tuned, taps, fc, decimation):
    frequencies = np.arange(2, 39) / 2 + fc // 20 * 20
    found = demodulate(
        tones(frequencies, 40), fc, 40, decimation=decimation, taps=taps, device=tuned
    )
    gains = abs(found[:, 200:-200])
    away = abs(frequencies - fc) / (20 / decimation)
    assert gains[away >= 1].max(initial=0) < (0.003 if taps else 1e-9)
    kept = (away <= (0.8 if taps is None else 0.3)) & (abs(frequencies % 20 - 10) <= 8.5)
    assert_allclose(gains[kept], 1, atol=0.01)


def test_a_signal_outside_the_filters_passband_is_warned_of(device):
    with pytest.warns(RuntimeWarning, match="outside the passband of 63 taps"):
        envelope(tones([0.005] * 9, 1).T.copy(), taps=63, axis=0, device=device)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        envelope(tones([0.1], 1), taps=63, device=device)
        envelope(np.zeros(99), taps=63, device=device)
        vicinal.bmode(tones([0.1], 1) + 50, taps=63, input="rf", device=device)
        envelope(tones([0.1], 1) + 50, taps=63, fs=1, band=(0.05, 0.2), device=device)
