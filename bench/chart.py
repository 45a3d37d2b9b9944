"""Draws the README's chart from the flat suite's JSON: python bench/chart.py flat.json > docs/scan.svg"""

from __future__ import annotations

import json
import sys
from pathlib import Path

_LABELS = {
    "uint8": "uint8",
    "int16": "int16",
    "int32": "int32",
    "int64": "int64",
    "affine8": "affine map, 8 B",
    "welford12": "Welford, 12 B",
    "affine16": "affine map, 16 B",
    "matrix32": "2 x 2 matrix, 32 B",
}
_COLOURS = {"Upsweep": "#1f6feb", "CUB": "#8c959f"}
_WIDTH, _LEFT, _TOP, _ROW, _BAR, _PER_PERCENT = 720, 140, 62, 38, 14, 5.2


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'


def _bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{_BAR}" fill="{colour}"/>'


def draw(results: Path) -> str:
    run = json.loads(results.read_text())
    scans = {row["name"]: row["values"] for row in run["rows"] if row["table"] == "scan"}
    title = f"Scan of 1 GiB with a custom operator: share of copy speed on an {run['machine']['gpu']}"
    parts = [_text(12, 22, title, 'font-weight="bold"')]
    for index, (name, colour) in enumerate(_COLOURS.items()):
        parts += [_bar(_LEFT + 110 * index, 34, _BAR, colour), _text(_LEFT + 110 * index + 20, 46, name)]
    for index, (item, label) in enumerate(_LABELS.items()):
        values, top = scans[f"{item} source"], _TOP + index * _ROW
        parts.append(_text(_LEFT - 8, top + _BAR + 4, label, 'text-anchor="end"'))
        shares = (values["%copy"], values["%copy"] / values["xpeer"])
        for y, share, colour in zip((top, top + _BAR + 1), shares, _COLOURS.values(), strict=True):
            width = share * _PER_PERCENT
            parts += [_bar(_LEFT, y, width, colour), _text(_LEFT + width + 5, y + 12, f"{share:.0f}%")]
    size = f'width="{_WIDTH}" height="{_TOP + len(_LABELS) * _ROW}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>"])


if __name__ == "__main__":
    print(draw(Path(sys.argv[1])))
