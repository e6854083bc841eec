"""Draw docs/performance.svg from the tables of main jobs in docs/performance.md."""

import math
from html import escape
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
PANEL, LABELS, DECADE, TOP, STEP = 470, 190, 68, 62, 19
LEAST = 0.4  # speedup, at the left of a panel's axis
COLORS = {"H200": "#2b8a4b", "Two EPYC cores": "#1f6fb2"}


def rows_under(title: str) -> list[dict[str, str]]:
    """The rows that have a peer."""
    text = (DOCS / "performance.md").read_text()
    table = text.split(f"### {title}\n\n")[1].split("\n\n")[0]
    names, _, *rows = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()
    )
    named = (dict(zip(names, row, strict=True)) for row in rows)
    return [row for row in named if row["Peer"]]


def place(speedup: float) -> float:
    return LABELS + DECADE * math.log10(speedup / LEAST)


def label(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def upright(x: float, top: float, height: float, color: str) -> str:
    return f'<path d="M{x:.0f} {top:.0f}v{height:.0f}" stroke="{color}"/>'


def bar(row: dict[str, str], y: float, color: str) -> list[str]:
    ours = place(float(row["Speedup"].rstrip("×")))
    return [
        label(LABELS - 6, y, row["Job"], "end"),
        f'<path d="M{place(1):.0f} {y:.0f}H{ours:.0f}" stroke="{color}" stroke-width="11"/>',
        label(max(ours, place(1)) + 6, y, row["Speedup"]),
    ]


def panel(title: str, rows: list[dict[str, str]]) -> list[str]:
    parts = [label(LABELS, TOP - 24, title)]
    for speedup in (1, 10, 100, 1000):
        parts += [upright(place(speedup), TOP - 10, STEP * len(rows), "#ccc")]
        parts += [label(place(speedup), TOP + STEP * len(rows), f"{speedup}×", "middle")]
    for index, row in enumerate(rows):
        parts += bar(row, TOP + STEP * index, COLORS[title])
    return parts


def main() -> None:
    tables = {title: rows_under(title) for title in COLORS}
    width, height = PANEL * len(tables), TOP + STEP * max(map(len, tables.values())) + 16
    size = f'width="{width}" height="{height}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-size="12" font-family="sans-serif">',
        f'<rect {size} fill="white"/>',
        label(10, 14, "Speedup over the peer"),
    ]
    for index, (title, rows) in enumerate(tables.items()):
        parts += [f'<g transform="translate({PANEL * index})">', *panel(title, rows), "</g>"]
    (DOCS / "performance.svg").write_text("\n".join([*parts, "</svg>\n"]))


main()
