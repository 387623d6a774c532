"""A drawing as plain marks on a sheet, which `svg`, `picture` and `drawing` then paint.

A chart is laid out once, in inches, so that it looks the same in a page, in Word and in matplotlib, and a
page needs no matplotlib. A panel is a rectangle of the sheet with two scales. Marks in a panel are placed
in the data's units, and other marks in inches from the sheet's top left.
"""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from logit_report.report.document.chart import Axis
from logit_report.report.wording import numerals
from logit_report.report.writers.text import display_width
from logit_report.support.linalg import Array

INK, FAINT = "#222222", "#8a8f98"
COLOURS = ("#2a72b5", "#d55e00", "#00936b", "#b85c9e", "#c48a00", "#56b4e9", "#7f7f7f", "#8c564b")
SIZE, SMALL = 9.5, 8.5  # These are the sizes of text, in points.
TICK = 3.5  # A tick is so many points long, and as far from its label.
DASHES = {"-": None, "--": (3, 1.5), ":": (0.8, 1.4)}  # These are the points of each dash and its gap.
# The widths of Arial's characters, as shares of the font's size. Any other is as wide as a digit.
_WIDTHS = {
    character: width
    for characters, width in {
        "ijl'’|": 0.23,
        " \xa0.,:;!/ftI[]": 0.28,
        "r()-²³": 0.34,
        "ckszvxyJ": 0.5,
        "<>=≤≥+−×~": 0.59,
        "ABEFKPSTVXYZ&": 0.67,
        "CDGHNOQRUw∞": 0.75,
        "mM%": 0.87,
        "W@—…\u2003": 1.0,
    }.items()
    for character in characters
}


@dataclass(frozen=True)
class Line:
    """A line through points, with a marker on each if it has one. NaN leaves a gap. Sizes are in points."""

    x: ArrayLike
    y: ArrayLike
    colour: str = INK
    width: float = 0.8  # With a width of 0, only the markers are drawn.
    dashes: Literal["-", "--", ":"] = "-"
    marker: str = ""  # Markers have matplotlib's names, and are among "os^Dv<>P".
    size: float = 4.5
    hollow: bool = False
    opacity: float = 1
    live: bool = False  # A page's script may draw it anew.


@dataclass(frozen=True)
class Area:
    """A filled polygon."""

    x: ArrayLike
    y: ArrayLike
    colour: str
    opacity: float = 1


@dataclass(frozen=True)
class Text:
    """One line of text, whose baseline passes through (`x`, `y`). A `vertical` one reads upwards."""

    x: float
    y: float
    text: str
    size: float = SIZE
    align: Literal["left", "center", "right"] = "left"
    bold: bool = False
    colour: str = INK
    vertical: bool = False


Mark = Line | Area | Text


@dataclass(frozen=True)
class Scale:
    """An axis as it is drawn, from the left or the bottom. One without ticks is not shown."""

    start: float
    end: float
    ticks: Sequence[tuple[float, str]] = ()
    title: str = ""
    log: bool = False
    size: float = SIZE

    def share(self, values: ArrayLike) -> Array:
        """How far along the axis these values lie, from 0 to 1."""
        start, end, own = self.start, self.end, np.asarray(values, float)
        if self.log:
            start, end, own = math.log(start), math.log(end), np.log(np.maximum(own, 1e-300))
        return np.asarray((own - start) / (end - start))

    @property
    def label_width(self) -> float:
        return max((inches(label, self.size) for _, label in self.ticks), default=0)


@dataclass(frozen=True)
class Panel:
    left: float
    top: float
    width: float
    height: float
    x: Scale
    y: Scale
    marks: Sequence[Line | Area]
    clips: bool = True  # Marks are then cut off at its edges.

    def on_sheet(self, x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        return self.left + self.width * self.x.share(x), self.top + self.height * (1 - self.y.share(y))

    @property
    def placed(self) -> Iterator[Line | Area]:
        """Its marks in inches on the sheet. Distant points are clipped, lest a painter overflow."""
        for mark in self.marks:
            x, y = np.clip(self.on_sheet(mark.x, mark.y), -1e3, 1e3)
            yield replace(mark, x=x, y=y)

    @property
    def title_baseline(self) -> float:
        """The x axis's title stands so many inches from the sheet's top, below the ticks' labels."""
        return self.top + self.height + (3 * TICK + 2 * self.x.size) / 72

    @property
    def axes(self) -> Iterator[tuple[str, list[Mark]]]:
        """The marks of its axes, in named groups: each axis with its title, and each tick with its label."""
        left, bottom, tick = self.left, self.top + self.height, TICK / 72
        stroke = partial(Line, width=0.7)
        if (scale := self.x).ticks:
            title = Text(left + self.width / 2, self.title_baseline, scale.title, scale.size, "center")
            yield "axis-x", [stroke([left, left + self.width], [bottom, bottom]), title]
            for value, label in scale.ticks:
                x = left + self.width * float(scale.share(value))
                text = Text(x, bottom + 2 * tick + scale.size / 96, label, scale.size, "center")
                yield "tick-x", [stroke([x, x], [bottom, bottom + tick]), text]
        if (scale := self.y).ticks:
            title = Text(0.17, bottom - self.height / 2, scale.title, scale.size, "center", vertical=True)
            yield "axis-y", [stroke([left, left], [self.top, bottom]), title]
            for value, label in scale.ticks:
                y = bottom - self.height * float(scale.share(value))
                text = Text(left - 2 * tick, y + scale.size / 200, label, scale.size, "right")
                yield "tick-y", [stroke([left - tick, left], [y, y]), text]


@dataclass(frozen=True)
class Sheet:
    """The title of a panel's y axis stands at the sheet's left edge."""

    width: float
    height: float
    marks: Sequence[Mark]
    panels: Sequence[Panel] = ()


def segments(*ends: ArrayLike) -> Array:
    """One coordinate of many separate strokes, for a single `Line`: each stroke's ends, then a gap."""
    return np.column_stack(np.broadcast_arrays(*ends, np.nan)).ravel()


def rectangle(left: float, top: float, right: float, bottom: float) -> tuple[list[float], list[float]]:
    return [left, right, right, left, left], [top, top, bottom, bottom, top]


def inches(text: str, size: float, bold: bool = False) -> float:
    """The width of a line of text."""
    widths = (_WIDTHS.get(c) or (1 if unicodedata.east_asian_width(c) in "WF" else 0.56) for c in text)
    return sum(widths) * size / 72 * (1.08 if bold else 1.01)


def broken(text: str, width: float, size: float, bold: bool = False) -> list[str]:
    """Lines of at most so many inches, each with the text's indent. Only an overlong word is divided."""
    words, lines = text.lstrip("\u2003"), [""]
    indent = text.removesuffix(words)
    width -= inches(indent, size)
    for word in filter(None, words.split(" ")):
        joined = f"{lines[-1]} {word}" if lines[-1] else word
        if inches(joined, size, bold) <= width:
            lines[-1] = joined
            continue
        if lines[-1]:
            lines.append("")
        for character in word:
            if lines[-1] and inches(lines[-1] + character, size, bold) > width:
                lines.append("")
            lines[-1] += character
    return [indent + line for line in lines]


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since long labels tend to differ at their ends."""
    if display_width(text) <= most:
        return text
    kept = most * len(text) // display_width(text) - 1
    return f"{text[: kept * 2 // 3]}…{text[-(kept // 3) :]}"


def scale_of(axis: Axis, limits: tuple[float, float], length: float, is_horizontal: bool) -> Scale:
    """Choose the ticks of a horizontal or vertical axis of so many inches, and shorten an overlong title."""
    low, high = sorted(limits)
    if axis.ticks:
        ticks = list(axis.ticks)
    elif axis.log:
        ticks = _log_ticks(low, high)
    else:
        is_long = is_horizontal and len(numerals.plain(round(max(abs(low), abs(high))))) > 6
        values = _round_values(low, high, 3 if is_long else 2 if length < 1 else 6, axis.whole)
        ticks = [(value, _label(value, is_horizontal)) for value in values]
    slack = 1e-9 * (high - low) * (not axis.log)
    ticks = [(value, label) for value, label in ticks if low - slack <= value <= high + slack]
    return Scale(*limits, ticks, shortened(axis.title, int(length * 15) + 8), axis.log)


def _round_values(low: float, high: float, most_steps: int, whole: bool) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten: at least two, and at most so many steps if possible."""
    power = 10.0 ** math.floor(math.log10((high - low) / most_steps))
    steps = [step for step in (power / 2, power, 2 * power, 5 * power, 10 * power) if step >= 1 or not whole]
    ladders = [
        [k * step for k in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
        for step in steps or [1]
    ]
    usable = [values for values in ladders if len(values) >= 2] or ladders[:1]
    sparse = [v for v in usable if v[1:] and (high - low) / (v[1] - v[0]) <= most_steps + 1e-9]
    return sparse[0] if sparse else usable[-1]


def _log_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Powers of ten, or 1, 2 and 5 times them if those are too few, or even steps on a yet shorter axis."""
    exponents = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
    if len(exponents) < 2:
        multiples = [m * 10.0**k for k in range(exponents.start - 1, exponents.stop) for m in (1, 2, 5)]
        values = multiples if high > 5 * low else _round_values(low, high, 4, False)
        return [(value, _label(value, False)) for value in values]
    return [
        (10.0**k, numerals.plain(10.0**k) if abs(k) < 3 else "10" + str(k).translate(numerals.SUPERSCRIPTS))
        for k in exponents[:: math.ceil(len(exponents) / 6)]
    ]


def _label(value: float, is_horizontal: bool) -> str:
    text = numerals.plain(value)
    return text if is_horizontal or len(text) <= 7 else numerals.significant(value, 2).text
