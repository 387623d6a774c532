"""Lays out a nomogram: rulers one beneath the other, with their titles to the left."""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

from logit_report.report.document.nomogram import Nomogram, Ruler
from logit_report.report.writers.canvas import COLOURS, INK, SIZE, Line, Mark, Sheet, Text, broken, inches

_LABEL = 8  # points
_LINE, _TICK, _GAP, _SPACE = 0.15, 0.045, 0.15, 0.06  # inches
_NARROW = 4.5  # In fewer inches than this, each title stands above its ruler.


class _Label(NamedTuple):
    """A tick at `x`, whose text is centred at `centre`. Even tiers are above the line, and odd below."""

    x: float
    centre: float
    half_width: float
    text: str
    tier: int


def sheet(chart: Nomogram, width: float) -> Sheet:
    """No text is cut. A title is wrapped, and a label that would pass an edge is moved in from it."""
    is_narrow = width < _NARROW
    titles = [
        broken(r.title, width - _SPACE if is_narrow else 0.26 * width, SIZE, True) for r in chart.rulers
    ]
    margin = 0 if is_narrow else max(inches(line, SIZE, True) for lines in titles for line in lines) + _SPACE
    left, length = margin + 0.2, width - margin - 0.4
    marks: list[Mark] = []
    y = 0.0
    for ruler, title in zip(chart.rulers, titles, strict=True):
        labels, colour = _labels(ruler, left, length, margin, width), INK if ruler.is_sum else COLOURS[0]
        deepest = max((label.tier for label in labels), default=0)
        above, below, tall = _LINE * (deepest // 2 + 1), _LINE * ((deepest + 1) // 2), _LINE * len(title)
        y += _GAP + (above + tall + _SPACE if is_narrow else max(above, tall / 2))
        first = y - (above + tall + _SPACE if is_narrow else tall / 2) + 0.12
        marks += [Text(0.02, first + _LINE * k, line, bold=ruler.is_sum) for k, line in enumerate(title)]
        marks.append(Line([left + ruler.start * length, left + ruler.end * length], [y, y], colour, 1))
        for x, centre, _, text, tier in labels:
            end = y + (_TICK + _LINE * (tier // 2)) * (1 if tier % 2 else -1)
            baseline = end + (0.115 if tier % 2 else -0.035)
            marks.append(Line([x, x], [y, end], colour, 0.7))
            marks.append(Text(centre, baseline, text, _LABEL, "center"))
        y += below if is_narrow else max(below, tall / 2 - _LINE / 2)
    return Sheet(width, y + _GAP, marks)


def _labels(ruler: Ruler, left: float, length: float, first: float, last: float) -> list[_Label]:
    """Each label takes the nearest tier that has room, and stays between `first` and `last`."""
    placed: list[_Label] = []
    for place, text in ruler.ticks:
        x, half = left + place * length, inches(text, _LABEL) / 2
        centre = min(max(x, first + half + 0.02), last - half - 0.02)
        taken = {one.tier for one in placed if abs(centre - one.centre) <= half + one.half_width + _SPACE}
        # Even a ruler too short for two numbers in a row must show which way it runs.
        tiers = count() if ruler.has_levels else range(2 if len(placed) < 2 else 1)
        if (tier := next((tier for tier in tiers if tier not in taken), None)) is not None:
            placed.append(_Label(x, centre, half, text, tier))
    return placed
