"""Draws a chart of curves, points or bars. Margins follow from the labels: a layout engine is slow."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from logit_report.report.document.chart import Axis, Chart, Histogram, Series
from logit_report.report.wording import numerals
from logit_report.report.writers.canvas import (
    CHARACTER,
    COLOURS,
    FAINT,
    INK,
    add_axes,
    inches,
    set_up,
    shortened,
)
from logit_report.report.writers.text import display_width

_MARKERS = "os^Dv<>P"
_LONGEST_LABEL = 36
_HISTOGRAM, _GAP = 0.55, 0.14  # inches: its height, and the room above it
_BAR = 0.52  # of a category's height
_SMALL = 8.5  # points


def draw(figure: Figure, chart: Chart, width: float) -> None:
    labels = [shortened(series.label, _LONGEST_LABEL) for series in chart.series if series.label]
    shapes = [series.shape for series in chart.series]
    categories = [shortened(category, _LONGEST_LABEL if chart.wide else 24) for category in chart.categories]
    left = (0.5 if chart.y.title else 0.3) + CHARACTER * max(map(display_width, categories), default=5)
    width = max(width, left + 2.4)
    entry = 0.55 + CHARACTER * max(map(display_width, labels), default=0)
    legend_lines = math.ceil(len(labels) / max(int((width - 0.2) / entry), 1))
    across, up = width - left - 0.25, min(0.52 * width, 2.9)
    if categories:
        up = max(len(categories) * (0.66 if "bars" in shapes else 0.13 + 0.1 * shapes.count("rows")), 0.9)
    bottom = 0.55 + _HISTOGRAM + _GAP if chart.histogram else 0.55
    figure.set_size_inches(width, bottom + up + 0.12 + 0.21 * legend_lines)
    axes = add_axes(figure, left, bottom, across, up)
    if contours := chart.contours:
        axes.contour(contours.x, contours.y, contours.heights, contours.levels, colors=FAINT, linewidths=0.6)
    handles = _draw_series(axes, chart.series, across)
    set_up(axes, "x", chart.x, across)
    set_up(axes, "y", chart.y, up)
    if categories:
        _label_rows(axes, categories, chart.headings, left - 0.12)
    if chart.histogram:
        _draw_histogram(
            add_axes(figure, left, 0.55, across, _HISTOGRAM), chart.histogram, axes, chart.x, across
        )
    if chart.remarks:
        _add_remarks(axes, chart, across, up)
    if handles:
        _add_legend(figure, handles, labels, legend_lines)


def _draw_series(axes: Axes, every: Sequence[Series], across: float) -> list[Any]:
    """Gives the legend's handles."""
    bars = iter(_draw_bars(axes, [series for series in every if series.shape == "bars"], across))
    rows = sum(series.shape == "rows" for series in every)
    handles, coloured = [], 0
    for series in every:
        if series.shape == "bars":
            handle = next(bars)
        elif series.shape in ("knots", "reference"):
            handle = _draw_landmarks(axes, series)
        else:
            place = coloured if series.colour is None else series.colour
            shift = (place - (rows - 1) / 2) * 0.6 / rows if rows > 1 else 0
            handle = _draw_values(axes, series, place, shift)
            if series.label:
                coloured += 1
        if series.label:
            handles.append(handle)
    return handles


def _draw_values(axes: Axes, series: Series, place: int, shift: float) -> Any:
    x, y = np.asarray(series.x, float), np.asarray(series.y, float) + shift
    colour, marker = COLOURS[place % len(COLOURS)], _MARKERS[place % len(_MARKERS)]
    looks: dict[str, dict[str, Any]] = {
        "line": {"linewidth": 1.6},
        "path": {"linewidth": 1.1, "marker": marker, "markersize": 3},
        "guide": {"linewidth": 0.8, "linestyle": "--", "color": FAINT},
        "cloud": {"linestyle": "", "marker": "o", "markersize": 3, "alpha": 0.45, "markeredgewidth": 0},
    }
    look: dict[str, Any] = {"color": colour} | looks.get(
        series.shape, {"linestyle": "", "marker": marker, "markersize": 4.5}
    )
    if series.low is not None and series.high is not None:
        if series.shape == "line":
            axes.fill_between(x, series.low, series.high, color=colour, alpha=0.15, linewidth=0)
        elif series.shape == "rows":
            axes.hlines(y, series.low, series.high, colors=colour, linewidth=1.2)
        else:
            axes.vlines(x, series.low, series.high, colors=colour, linewidth=1.0)
    return axes.plot(x, y, gid="live" if series.live else None, **look)[0]


def _draw_landmarks(axes: Axes, series: Series) -> Any:
    x = np.asarray(series.x, float)
    if series.shape == "knots":
        on_axis = axes.get_xaxis_transform()  # x in the data's units, y as a share of the height
        return axes.plot(x, np.full(len(x), 0.02), "^", color=INK, markersize=4.5, transform=on_axis)[0]
    for value in x:
        axes.axvline(value, color=FAINT, linewidth=0.8, linestyle=":", zorder=0)
    return axes.plot(x, series.y, "D", color=INK, markerfacecolor="white", markersize=5, zorder=3)[0]


def _draw_bars(axes: Axes, every: Sequence[Series], across: float) -> list[Any]:
    """A percentage that is too wide for its segment stands above the bar, clear of the one before."""
    handles = []
    ends: dict[float, float] = {}  # of each row's bar so far
    free_above: dict[float, float] = {}  # where the next text above it can start
    for series, darkness in zip(every, np.linspace(0.12, 0.92, len(every)), strict=True):
        shares, rows = np.nan_to_num(np.asarray(series.x, float)), np.asarray(series.y, float)
        starts = [ends.get(row, 0.0) for row in rows]
        colour = mpl.colormaps["Blues"](darkness)
        handles.append(axes.barh(rows, shares, _BAR, starts, color=colour, edgecolor=FAINT, linewidth=0.5))
        for row, start, share in zip(rows, starts, shares, strict=True):
            ends[row] = start + share
            if not share:
                continue
            text = numerals.percent(share / 100).text
            needed = 100 * (inches(text, _SMALL) + 0.05) / across
            x, y, ink = start + share / 2, row, "white" if darkness > 0.65 else "black"
            if needed > share:
                x, y, ink = max(x, free_above.get(row, 0) + needed / 2), row - _BAR / 2 - 0.13, INK
                free_above[row] = x + needed / 2
            axes.text(x, y, text, size=_SMALL, color=ink, ha="center", va="center_baseline")
    if every:
        axes.set_xlim(0, 100)
    return handles


def _draw_histogram(axes: Axes, histogram: Histogram, above: Axes, x: Axis, across: float) -> None:
    """It takes over the x axis's title and labels, and keeps the limits of the plot above."""
    axes.stairs(histogram.counts, histogram.edges, fill=True, color=FAINT, alpha=0.55)
    set_up(axes, "x", x, across)
    set_up(axes, "y", Axis(histogram.title), _HISTOGRAM)
    axes.set_xlim(above.get_xlim())
    above.set_xlabel("")
    above.tick_params("x", labelbottom=False, length=0)
    above.figure.align_ylabels([above, axes])


def _add_remarks(axes: Axes, chart: Chart, across: float, up: float) -> None:
    """In the corner where the fewest of the drawn points, bands included, would lie under the text."""
    wide = max(inches(line, _SMALL) for line in chart.remarks) / across + 0.04
    high = 0.17 * len(chart.remarks) / up + 0.06
    points = [np.empty((0, 2))]
    for series in chart.series:
        if series.shape in ("line", "path", "points", "cloud"):
            for heights in (series.y, series.low, series.high):
                if heights is not None:
                    points.append(np.column_stack([series.x, heights]))
    axes.autoscale_view()
    x, y = (axes.transData - axes.transAxes).transform(np.concatenate(points)).T
    sides = {"left": x < wide, "right": x > 1 - wide, "top": y > 1 - high, "bottom": y < high}
    corners = [(level, side) for level in ("top", "bottom") for side in ("left", "right")]
    level, side = min(corners, key=lambda corner: np.sum(sides[corner[0]] & sides[corner[1]]))
    at = {"left": 0.025, "right": 0.985, "top": 0.985, "bottom": 0.06}
    look: dict[str, Any] = {"ha": side, "va": level, "size": _SMALL, "linespacing": 1.4}
    axes.text(at[side], at[level], "\n".join(chart.remarks), transform=axes.transAxes, **look)


def _add_legend(figure: Figure, handles: list[Any], labels: list[str], lines: int) -> None:
    """Ordered so as to read along the lines, though matplotlib fills column by column."""
    columns = math.ceil(len(labels) / lines)
    order = sorted(range(len(labels)), key=lambda place: place % columns)
    figure.legend([handles[k] for k in order], [labels[k] for k in order], ncols=columns)


def _label_rows(axes: Axes, categories: list[str], headings: Sequence[int], margin: float) -> None:
    """As in a table: flush left, starting so many inches before the plot."""
    ticks = axes.set_yticks(range(len(categories)), categories, ha="left")
    axes.set_ylim(len(categories) - 0.5, -0.5)
    axes.tick_params("y", length=0, pad=72 * margin)
    axes.spines["left"].set_visible(False)
    for place in headings:
        ticks[place].label1.set_fontweight("bold")
