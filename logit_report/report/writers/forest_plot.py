"""Draws a forest figure: columns of text, with the plot standing among them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from logit_report.report.document.chart import Chart, TextColumn
from logit_report.report.writers.canvas import COLOURS, FAINT, INK, add_axes, inches, set_up
from logit_report.report.writers.text import display_width, wrapped

_SIZE, _NOTE_SIZE = 8.5, 7.5  # points
_LINE, _GAP, _EDGE, _AXIS, _LEAST_PLOT = 0.185, 0.17, 0.05, 0.48, 1.7  # inches
_LONGEST_LABEL = 34  # characters in a line


@dataclass(frozen=True)
class _Column:
    """The lines of a column's header and of each of its rows, and the inches that they take."""

    header: list[str]
    rows: list[list[str]]
    bold: Collection[int]
    width: float

    @classmethod
    def of(cls, column: TextColumn, longest: int | None = None, bold: Collection[int] = ()) -> _Column:
        rows = [_label_lines(text, longest) if longest else [text] for text in column.texts]
        lengths = [display_width(line) for lines in rows for line in lines]
        header = (
            wrapped(column.title.replace("% ", "%\xa0"), max(*lengths, 12)).replace("\xa0", " ").split("\n")
        )
        widths = [inches(line, _SIZE, row in bold) for row, lines in enumerate(rows) for line in lines]
        return cls(header, rows, bold, max(*widths, *(inches(line, _SIZE, True) for line in header)))


def draw(figure: Figure, chart: Chart, width: float) -> None:
    labels = _Column.of(TextColumn(chart.y.title, chart.categories), _LONGEST_LABEL, chart.headings)
    before = [labels, *(_Column.of(column) for column in chart.columns or () if not column.after)]
    after = [_Column.of(column) for column in chart.columns or () if column.after]
    taken = 2 * _EDGE + _GAP + sum(column.width + _GAP for column in before + after)
    plot = max(width - taken, _LEAST_PLOT)
    width = taken + plot
    # Heights are counted in lines, down from the first row.
    starts = np.cumsum([0, *map(len, labels.rows)])
    header_lines = max(len(column.header) for column in before + after)
    notes = [line for note in chart.remarks for line in wrapped(note, int(width * 16)).split("\n")]
    bottom, body = _AXIS + 0.14 * len(notes), (starts[-1] + 0.4) * _LINE
    top = bottom + body + (0.8 * header_lines + 0.5) * _LINE
    figure.set_size_inches(width, top + _EDGE)

    def write(x: float, y: float, text: str, **look: Any) -> None:
        if text:
            figure.text(x, y, text, transform=figure.dpi_scale_trans, **{"size": _SIZE, **look})

    def write_column(column: _Column, x: float) -> float:
        for line, text in enumerate(reversed(column.header)):
            write(x, bottom + body + (0.8 * line + 0.4) * _LINE, text, weight="bold")
        for row, lines in enumerate(column.rows):
            weight = "bold" if row in column.bold else "normal"
            for line, text in enumerate(lines):
                write(x, bottom + body - (starts[row] + 0.85 * line + 0.92) * _LINE, text, weight=weight)
        return x + column.width + _GAP

    x = _EDGE
    for column in before:
        x = write_column(column, x)
    axes = add_axes(figure, x + _GAP / 2, bottom, plot, body)
    x += plot + 2 * _GAP
    for column in after:
        x = write_column(column, x)
    for y, thickness in ((top, 1.0), (bottom + body, 0.6)):
        ends = [_EDGE, width - _EDGE]
        figure.add_artist(
            Line2D(ends, [y, y], linewidth=thickness, color=INK, transform=figure.dpi_scale_trans)
        )
    for line, text in enumerate(reversed(notes)):
        write(_EDGE, 0.05 + 0.14 * line, text, size=_NOTE_SIZE)
    _draw_marks(axes, chart, starts[:-1] + 0.7)
    set_up(axes, "x", chart.x, plot + 1)
    axes.set_ylim(starts[-1] + 0.4, 0)
    axes.tick_params("x", labelsize=_SIZE)
    axes.xaxis.label.set_fontsize(_SIZE)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)


def _draw_marks(axes: Axes, chart: Chart, rows: Any) -> None:
    """An interval that runs past the axis ends in an arrowhead. A reference level is a small hollow ring."""
    assert chart.x.limits is not None
    first, last = chart.x.limits
    series = chart.series[0]
    estimate, low, high = (np.asarray(values, float) for values in (series.x, series.low, series.high))
    is_reference = (estimate == chart.x.guide) & np.isnan(low) & np.isnan(high)
    is_shown = (first <= estimate) & (estimate <= last) & ~is_reference
    look: dict[str, Any] = {"color": COLOURS[0], "clip_on": False}
    axes.plot(estimate[is_shown], rows[is_shown], "s", markersize=4.5, **look)
    axes.hlines(rows, low.clip(first, last), high.clip(first, last), linewidth=1.1, **look)
    for end, arrow, is_beyond in (
        (first, "<", np.fmin(low, estimate) < first),
        (last, ">", np.fmax(high, estimate) > last),
    ):
        axes.plot(np.full(is_beyond.sum(), end), rows[is_beyond], arrow, markersize=4, **look)
    ring: dict[str, Any] = {"color": FAINT, "markerfacecolor": "white", "markersize": 3.5, "clip_on": False}
    axes.plot(estimate[is_reference], rows[is_reference], "o", **ring)


def _label_lines(label: str, longest: int) -> list[str]:
    """A long label is wrapped, never cut, and keeps its indent."""
    text = label.lstrip("\u2003")
    indent = label[: len(label) - len(text)]
    return [indent + line for line in wrapped(text, longest, break_words=True).split("\n")]
