"""Draws the ratios of a side-by-side run as bars on a logarithmic axis, so that a loss looks as large as a win."""

from __future__ import annotations

import math
import re

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 190, 60, 56, 22
AHEAD, BEHIND = "#2a6fb0", "#c8601a"


def read_ratios(output: str) -> dict[str, float]:
    """From the lines of a run that give a one-word name, two times and their ratio."""
    return {name: float(ratio) for name, ratio in re.findall(r"^(\w+) +[\d.]+ +[\d.]+ +([\d.]+)x\s*$", output, re.M)}


def label(x: float, y: float, anchor: str, text: str) -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{text}</text>'


def draw_chart(ratios: dict[str, float]) -> str:
    powers = {name: math.log2(max(ratio, 0.01)) for name, ratio in ratios.items()}
    least, greatest = math.floor(min(0, *powers.values())), math.ceil(max(1, *powers.values()))
    bottom = TOP + ROW * len(ratios)

    def position(power: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (power - least) / (greatest - least)

    title = "DuckDB's time divided by Osmia's: right of 1x, Osmia is faster"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 12}" font-family="sans-serif" '
        f'font-size="13" fill="#222"><title>{title}</title><rect width="100%" height="100%" fill="white"/>',
        label(WIDTH / 2, 22, "middle", title),
    ]
    for tick in range(least, greatest + 1):
        parts.append(f'<path d="M{position(tick):.1f} {TOP - 4}V{bottom}" stroke="{"#ddd" if tick else "#222"}"/>')
        parts.append(label(position(tick), TOP - 10, "middle", f"{2.0 ** tick:g}x"))
    for row, name in enumerate(sorted(ratios, key=ratios.__getitem__, reverse=True)):
        y, (start, end) = TOP + ROW * row, sorted((position(0), position(powers[name])))
        colour = AHEAD if ratios[name] >= 1 else BEHIND
        parts.append(label(LEFT - 16, y + 15, "end", name))
        parts.append(f'<rect x="{start:.1f}" y="{y + 3}" width="{end - start:.1f}" height="16" fill="{colour}"/>')
        parts.append(label(end + 6, y + 15, "start", f"{ratios[name]:.2f}x"))
    return "\n".join([*parts, "</svg>\n"])
