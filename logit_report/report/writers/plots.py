"""Lays out a chart of curves, points or bars, with margins that follow from its labels."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from logit_report.report.document.chart import Axis, Chart, Contours, Histogram, Series
from logit_report.report.wording import numerals
from logit_report.report.writers.canvas import (
    COLOURS,
    FAINT,
    INK,
    SIZE,
    SMALL,
    Area,
    Line,
    Mark,
    Panel,
    Scale,
    Sheet,
    Text,
    broken,
    inches,
    rectangle,
    scale_of,
    segments,
    shortened,
)

_MARKERS = "os^Dv<>P"
_LONGEST_LABEL = 40  # A legend shows so many characters of a label.
_EDGE, _LINE, _BELOW, _HISTOGRAM, _GAP = 0.05, 0.17, 0.5, 0.55, 0.14  # inches
_BAR = 0.52  # A bar takes this share of its category's height.
_BLUES = np.array([[222, 235, 247], [107, 174, 214], [8, 69, 148]])  # Bars darken through these colours.


def sheet(chart: Chart, width: float) -> Sheet:
    shapes = [series.shape for series in chart.series]
    labels = [broken(shortened(text, 80), 0.38 * width, SIZE, bold=True) for text in chart.categories]
    up = min(0.52 * width, 2.9)
    if labels:
        row = 0.66 if "bars" in shapes else 0.13 + 0.1 * shapes.count("rows")
        up = max(len(labels) * max(row, _LINE * max(map(len, labels)) + 0.04), 0.9)
        y = Scale(len(labels) - 0.5, -0.5)
        left = 0.2 + max(inches(line, SIZE, bold=True) for lines in labels for line in lines)
    else:
        y = scale_of(chart.y, _limits(chart, "y"), up, is_horizontal=False)
        left = (0.42 if y.title else 0.2) + max(y.label_width, 0.4 if chart.histogram else 0.22)
    across = width - left - 0.25
    x = scale_of(chart.x, (0, 100) if "bars" in shapes else _limits(chart, "x"), across, is_horizontal=True)
    drawn = list(_marks_by_series(chart.series, y))
    keys = [(one.label, marks[-1]) for one, marks in zip(chart.series, drawn, strict=True) if one.label]
    legend, top = _legend(keys, width)
    marks = [*_background(chart, x, y), *(mark for some in drawn for mark in some)]
    panels = [Panel(left, top, across, up, x, y, marks)]
    if chart.histogram:  # It takes over the x axis's title and labels.
        panels.append(_histogram(chart.histogram, panels[0]))
        panels[0] = replace(panels[0], x=replace(x, title="", ticks=[(value, "") for value, _ in x.ticks]))
    plot = panels[0]
    texts = [*_row_labels(labels, chart.headings, plot), *_percentages(chart, plot), *_remarks(chart, plot)]
    return Sheet(width, panels[-1].top + panels[-1].height + _BELOW, [*legend, *texts], panels)


def _limits(chart: Chart, name: str) -> tuple[float, float]:
    """An axis's limits, which differ even if the chart shows just one value or none."""
    low, high = chart.extent(name)
    if not math.isfinite(low + high):
        return 1, 10
    if math.isclose(low, high, rel_tol=1e-12):
        return low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    return low, high


def _background(chart: Chart, x: Scale, y: Scale) -> Iterator[Line]:
    if chart.contours:
        yield _contours(chart.contours)
    if chart.x.guide is not None:
        yield Line([chart.x.guide] * 2, [y.start, y.end], FAINT)
    if chart.y.guide is not None:
        yield Line([x.start, x.end], [chart.y.guide] * 2, FAINT)


def _contours(contours: Contours) -> Line:
    import contourpy  # Only the lesson has contours.

    lines: Any = contourpy.contour_generator(contours.x, contours.y, contours.heights).lines
    gap = np.full((1, 2), np.nan)
    pieces = [part for level in np.ravel(contours.levels) for line in lines(level) for part in (line, gap)]
    x, y = np.concatenate([gap, *pieces]).T
    return Line(x, y, FAINT, 0.6)


def _marks_by_series(every: Sequence[Series], y: Scale) -> Iterator[Sequence[Line | Area]]:
    """The last of each series' marks is the one that stands for it in the legend."""
    bars = _bars([series for series in every if series.shape == "bars"])
    rows, coloured = sum(series.shape == "rows" for series in every), 0
    for series in every:
        if series.shape == "bars":
            starts, ends, colour = next(bars)
            yield [
                Area(*rectangle(start, row - _BAR / 2, end, row + _BAR / 2), colour)
                for start, end, row in zip(starts, ends, np.ravel(series.y), strict=True)
            ]
        elif series.shape == "knots":
            above_axis = y.start * (y.end / y.start) ** 0.02 if y.log else y.start + 0.02 * (y.end - y.start)
            yield [Line(series.x, np.full(np.size(series.x), above_axis), width=0, marker="^")]
        elif series.shape == "reference":
            # The line has many points, so that the remarks can tell where it runs.
            heights = np.append((np.geomspace if y.log else np.linspace)(y.start, y.end, 9), np.nan)
            upright = Line(segments(*[series.x] * 9), np.tile(heights, np.size(series.x)), FAINT, dashes=":")
            yield [upright, Line(series.x, series.y, INK, 0, marker="D", hollow=True)]
        else:
            place = coloured if series.colour is None else series.colour
            shift = (place - (rows - 1) / 2) * 0.6 / rows if rows > 1 else 0
            yield list(_values(series, place, shift))
            coloured += bool(series.label)


def _values(series: Series, place: int, shift: float) -> Iterator[Line | Area]:
    x, y = np.asarray(series.x, float), np.asarray(series.y, float) + shift
    colour, marker = COLOURS[place % len(COLOURS)], _MARKERS[place % len(_MARKERS)]
    if series.low is not None and series.high is not None:
        low, high = np.asarray(series.low, float), np.asarray(series.high, float)
        if series.shape == "rows":
            yield Line(segments(low, high), segments(y, y), colour, 1.2)
        elif series.shape != "line":
            yield Line(segments(x, x), segments(low, high), colour, 1.0)
        else:
            known = np.flatnonzero(np.isfinite(low + high))
            for run in filter(len, np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)):
                yield Area(np.r_[x[run], x[run[::-1]]], np.r_[low[run], high[run[::-1]]], colour, 0.15)
    looks: dict[str, dict[str, Any]] = {
        "line": {"width": 1.6},
        "path": {"width": 1.1, "marker": marker, "size": 3.5},
        "guide": {"dashes": "--", "colour": FAINT if series.colour is None else colour},
        "cloud": {"width": 0, "marker": "o", "size": 3, "opacity": 0.45},
    }
    look = looks.get(series.shape, {"width": 0, "marker": marker, "size": 5})
    yield replace(Line(x, y, colour, live=series.live), **look)


def _bars(every: Sequence[Series]) -> Iterator[tuple[list[float], list[float], str]]:
    """Where each series' segments start and end, and their colour."""
    reached: dict[float, float] = {}
    for series, darkness in zip(every, np.linspace(0, 2, len(every)), strict=True):
        rows = np.ravel(series.y).tolist()
        starts = [reached.get(row, 0.0) for row in rows]
        ends = np.add(starts, np.nan_to_num(np.ravel(series.x))).tolist()
        reached |= zip(rows, ends, strict=True)
        yield starts, ends, "#" + bytes(round(np.interp(darkness, range(3), part)) for part in _BLUES.T).hex()


def _percentages(chart: Chart, plot: Panel) -> Iterator[Text]:
    """Print each segment's percentage. One that is too wide stands above the bar, clear of the last."""
    every = [series for series in chart.series if series.shape == "bars"]
    free: dict[float, float] = {}  # It says where the next text above each row can start.
    for series, (starts, ends, colour) in zip(every, _bars(every), strict=True):
        for start, end, row in zip(starts, ends, np.ravel(series.y), strict=True):
            text = numerals.percent((end - start) / 100).text
            needed = inches(text, SMALL) + 0.05
            (left, right), (middle, top) = plot.on_sheet([start, end], [row, row - _BAR / 2])
            if needed <= right - left:
                ink = "white" if int(colour[3:5], 16) < 140 else "black"
                yield Text((left + right) / 2, middle + 0.04, text, SMALL, "center", colour=ink)
            elif end > start:
                x = min(max((left + right) / 2, free.get(row, 0) + needed / 2), plot.left + plot.width + 0.1)
                free[row] = x + needed / 2
                yield Text(x, top - 0.04, text, SMALL, "center")


def _histogram(histogram: Histogram, above: Panel) -> Panel:
    x, counts = np.repeat(np.ravel(histogram.edges), 2), np.repeat(np.ravel(histogram.counts), 2)
    y = scale_of(Axis(histogram.title), (0, 1.05 * counts.max() or 1), _HISTOGRAM, is_horizontal=False)
    top = above.top + above.height + _GAP
    return replace(above, top=top, height=_HISTOGRAM, y=y, marks=[Area(x, np.r_[0, counts, 0], FAINT, 0.55)])


def _remarks(chart: Chart, plot: Panel) -> Iterator[Text]:
    """Set the remarks in the corner where they cover the fewest of the drawn points."""
    if not chart.remarks:
        return
    wide, high = max(inches(line, SMALL) for line in chart.remarks), _LINE * len(chart.remarks)
    x, y = np.concatenate([plot.on_sheet(mark.x, mark.y) for mark in plot.marks], axis=1)
    corners = [
        (left, top)
        for top in (plot.top, plot.top + plot.height - high - 0.14)
        for left in (plot.left + 0.1, plot.left + plot.width - wide - _EDGE)
    ]

    def covered(corner: tuple[float, float]) -> int:
        is_at_its_height = abs(y - corner[1] - high / 2) < high
        return int(np.sum(is_at_its_height & (abs(x - corner[0] - wide / 2) < wide / 2 + 0.1)))

    left, top = min(corners, key=covered)
    for line, text in enumerate(chart.remarks):
        yield Text(left, top + (line + 0.8) * _LINE, text, SMALL)


def _legend(keys: Sequence[tuple[str, Line | Area]], width: float) -> tuple[list[Mark], float]:
    """The legend's marks, in centred lines at the top of the sheet, and the inches that they take."""
    lines: list[list[tuple[str, Line | Area, float]]] = []
    for whole, mark in keys:
        label = shortened(whole, _LONGEST_LABEL)
        room = 0.45 + inches(label, SIZE)
        if not lines or room + sum(taken for *_, taken in lines[-1]) > width:
            lines.append([])
        lines[-1].append((label, mark, room))
    marks: list[Mark] = []
    for place, entries in enumerate(lines):
        x, y = (width - sum(room for *_, room in entries)) / 2 + 0.08, 0.11 + 0.2 * place
        for label, mark, room in entries:
            if isinstance(mark, Area):
                marks.append(Area(*rectangle(x, y - 0.05, x + 0.22, y + 0.05), mark.colour))
            else:
                marks.append(replace(mark, x=[x, x + 0.22], y=[y, y], marker="", live=False))
                marks.append(replace(mark, x=[x + 0.11], y=[y], width=0, live=False))
            marks.append(Text(x + 0.28, y + 0.045, label))
            x += room
    return marks, 0.1 + 0.2 * len(lines)


def _row_labels(labels: Sequence[Sequence[str]], headings: Sequence[int], plot: Panel) -> Iterator[Text]:
    """Set the categories' labels flush left, as in a table."""
    for row, lines in enumerate(labels):
        first = float(plot.on_sheet(plot.x.start, row)[1]) + 0.045 - _LINE * (len(lines) - 1) / 2
        for line, text in enumerate(lines):
            yield Text(_EDGE, first + line * _LINE, text, bold=row in headings)
