"""Draw docs/response.svg, the gain of the FIR Hilbert filter."""

from pathlib import Path

import numpy as np

import vicinal

LEFT, TOP, WIDTH, HEIGHT = 55, 15, 560, 240
MOST_GAIN = 1.1
COLORS = {31: "#c4552d", 63: "#1f6fb2", 127: "#2b8a4b"}


def place(frequency: float, gain: float) -> tuple[float, float]:
    return LEFT + 2 * WIDTH * frequency, TOP + HEIGHT * (1 - gain / MOST_GAIN)


def line(points: list[tuple[float, float]], color: str) -> str:
    listed = " ".join("{:.1f},{:.1f}".format(*place(*point)) for point in points)
    return f'<polyline points="{listed}" fill="none" stroke="{color}" stroke-width="1.5"/>'


def label(frequency: float, gain: float, text: str, color: str = "#333") -> str:
    x, y = place(frequency, gain)
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" fill="{color}" text-anchor="middle">{text}</text>'


def main() -> None:
    parts = [label(0.25, -0.17, "frequency / fs"), label(-0.028, 1.09, "gain")]
    for frequency in np.linspace(0, 0.5, 6).tolist():
        parts += [line([(frequency, 0), (frequency, MOST_GAIN)], "#ddd")]
        parts += [label(frequency, -0.07, f"{frequency:.1f}")]
    for gain in (0, 0.5, 1):
        parts += [line([(0, gain), (0.5, gain)], "#ddd"), label(-0.02, gain, str(gain))]
    for index, (taps, color) in enumerate(COLORS.items()):
        weights = vicinal.hilbert(np.eye(1, taps, taps // 2)[0], taps=taps).imag
        gains = np.abs(np.fft.rfft(weights, 400)).tolist()
        parts += [line([(k / 400, gain) for k, gain in enumerate(gains)], color)]
        parts += [label(0.25, 0.4 - index / 10, f"{taps} taps", color)]
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="635" height="305" font-size="13" '
    head += 'font-family="sans-serif"><rect width="635" height="305" fill="white"/>'
    path = Path(__file__).parent.parent / "docs/response.svg"
    path.write_text("\n".join([head, *parts, "</svg>\n"]))


main()
