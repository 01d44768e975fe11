"""A bar chart in text."""

from __future__ import annotations

from collections.abc import Sequence

# Code page 936 has the blocks too, but draws them twice as wide, so only UTF-8 gets them.
_BLOCKS = " ▁▂▃▄▅▆▇█"
_ASCII = " .:#"
_HEIGHT = 6
_WIDEST_BAR = 3


def draw(values: Sequence[float], threshold: float, *, width: int, unicode: bool) -> list[str]:
    """One bar for each value, or for each group of values if they don't fit. The top row is the threshold or more."""
    low, high = min(0.0, threshold, *values), max(threshold, *values)
    labels = {0: f"{high:,.0f}", _HEIGHT - 1: f"{low:,.0f}"}
    margin = max(map(len, labels.values()))
    shades = _BLOCKS if unicode else _ASCII
    levels = len(shades) - 1
    bars = _fitted(values, max(1, width - margin - 2))
    heights = [max(1, round((value - low) / ((high - low) or 1) * _HEIGHT * levels)) for value in bars]
    rows = []
    for row in range(_HEIGHT):
        floor = (_HEIGHT - 1 - row) * levels
        cells = "".join(shades[min(levels, max(0, height - floor))] for height in heights)
        rows.append(f"{labels.get(row, ''):>{margin}} |{cells}".rstrip())
    return rows


def _fitted(values: Sequence[float], columns: int) -> list[float]:
    if len(values) <= columns:
        return [value for value in values for _ in range(min(_WIDEST_BAR, columns // len(values)))]
    return [values[(column + 1) * len(values) // columns - 1] for column in range(columns)]
