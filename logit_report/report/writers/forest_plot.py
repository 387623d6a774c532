"""Lays out a forest figure: columns of text, with the plot standing among them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from logit_report.report.document.chart import Chart, TextColumn
from logit_report.report.writers.canvas import (
    COLOURS,
    FAINT,
    SMALL,
    Line,
    Mark,
    Panel,
    Scale,
    Sheet,
    Text,
    broken,
    inches,
    scale_of,
    segments,
)
from logit_report.support.linalg import Array

_NOTE_SIZE = 7.5  # points
_LINE, _GAP, _EDGE, _AXIS = 0.185, 0.15, 0.04, 0.46  # inches
_NARROW = 4.5  # In fewer inches than this, only the plotted ratio keeps its column.


@dataclass(frozen=True)
class _Column:
    """The lines of a column's header and of each of its rows, and the inches that they take."""

    header: list[str]
    rows: list[list[str]]
    bold: Collection[int]
    width: float

    @classmethod
    def of(cls, title: str, rows: list[list[str]], bold: Collection[int] = ()) -> _Column:
        body = max(inches(line, SMALL, row in bold) for row, lines in enumerate(rows) for line in lines)
        words = title.replace("% ", "%\xa0")  # "95% CI" stays on one line.
        widest = max(body, 0.85, *(inches(word, SMALL, bold=True) for word in words.split(" ")))
        header = broken(words, widest, SMALL, bold=True)
        header = [line.replace("\xa0", " ") for line in header]
        return cls(header, rows, bold, max(body, *(inches(line, SMALL, True) for line in header)))

    def texts(self, x: float, rule: float, starts: Array) -> Iterator[Text]:
        """`rule` is the height of the line under the header, and `starts` count the lines above each row."""
        for line, text in enumerate(reversed(self.header)):
            yield Text(x, rule - (0.8 * line + 0.4) * _LINE, text, SMALL, bold=True)
        for row, lines in enumerate(self.rows):
            for line, text in enumerate(lines):
                y = rule + (starts[row] + 0.85 * line + 0.92) * _LINE
                yield Text(x, y, text, SMALL, bold=row in self.bold)


def sheet(chart: Chart, width: float) -> Sheet:
    """It is wider than `width` if its columns need that."""
    is_narrow = width < _NARROW
    chart = _with_one_column(chart) if is_narrow else chart
    rows = [broken(label, 1.3 if is_narrow else 2.2, SMALL, bold=True) for label in chart.categories]
    labels = _Column.of(chart.y.title, rows, chart.headings)
    others = [(_Column.of(c.title, [[text] for text in c.texts]), c.after) for c in chart.columns or ()]
    before = [labels, *(column for column, is_after in others if not is_after)]
    after = [column for column, is_after in others if is_after]
    taken = 2 * _EDGE + _GAP + sum(column.width + _GAP for column in before + after)
    across = max(width - taken, 1.1 if is_narrow else 1.6)
    width = taken + across
    starts = np.cumsum([0, *map(len, rows)])
    rule = _EDGE + (0.8 * max(len(column.header) for column in before + after) + 0.5) * _LINE
    body = (starts[-1] + 0.4) * _LINE
    marks: list[Mark] = [Line([_EDGE, width - _EDGE], [y, y], width=w) for y, w in ((_EDGE, 1), (rule, 0.6))]
    x = _EDGE
    for column in before:
        marks += column.texts(x, rule, starts)
        x += column.width + _GAP
    assert chart.x.limits is not None
    ratios = scale_of(chart.x, chart.x.limits, across + 1, is_horizontal=True)
    # On a phone the title would not fit under the plot, and it stands over its column anyway.
    ratios = _thinned(replace(ratios, size=SMALL, title="" if is_narrow else ratios.title), across)
    drawn = list(_intervals(chart, starts[:-1] + 0.7, starts[-1] + 0.4))
    plot = Panel(x + _GAP / 2, rule, across, body, ratios, Scale(starts[-1] + 0.4, 0), drawn, clips=False)
    x += across + 2 * _GAP
    for column in after:
        marks += column.texts(x, rule, starts)
        x += column.width + _GAP
    bottom = rule + body + (_AXIS if ratios.title else 0.3)
    notes = [line for note in chart.remarks for line in broken(note, width - 2 * _EDGE, _NOTE_SIZE)]
    marks += [Text(_EDGE, bottom + 0.14 * line + 0.08, text, _NOTE_SIZE) for line, text in enumerate(notes)]
    return Sheet(width, bottom + 0.14 * len(notes), marks, [plot])


def _with_one_column(chart: Chart) -> Chart:
    """Keep only the ratio's column, for a phone. A row without a ratio shows its P in that place."""
    columns: Sequence[TextColumn] = chart.columns or ()
    plotted = next((column for column in columns if column.title == chart.x.title), None)
    if plotted is None:
        return replace(chart, columns=[])
    last = columns[-1]
    texts = [
        own or (_as_p(p.strip()) if last.after else "")
        for own, p in zip(plotted.texts, last.texts, strict=True)
    ]
    names_p = texts != list(plotted.texts) and last.title.startswith("P ")  # It is so in "P for interaction".
    title = f"{plotted.title}; {last.title}" if names_p else plotted.title
    return replace(chart, columns=[TextColumn(title, texts)])


def _as_p(text: str) -> str:
    return f"P {text}" if text[:1] in ("<", ">") else text and f"P = {text}"


def _thinned(scale: Scale, across: float) -> Scale:
    """If the ticks' labels would touch, only those of the ends and of 1 stay."""
    if sum(inches(label, scale.size) + 0.08 for _, label in scale.ticks) <= across:
        return scale
    kept = (scale.start, 1, scale.end)
    return replace(scale, ticks=[(value, label if value in kept else "") for value, label in scale.ticks])


def _intervals(chart: Chart, rows: Array, bottom: float) -> Iterator[Line]:
    """An interval that runs past the axis ends in an arrowhead. A reference level is a small hollow ring."""
    assert chart.x.limits is not None
    first, last = chart.x.limits
    series, colour = chart.series[0], COLOURS[0]
    estimate, low, high = (np.asarray(values, float) for values in (series.x, series.low, series.high))
    is_reference = (estimate == chart.x.guide) & np.isnan(low) & np.isnan(high)
    is_shown = (first <= estimate) & (estimate <= last) & ~is_reference
    yield Line(estimate[is_shown], rows[is_shown], colour, 0, marker="s")
    yield Line(segments(low.clip(first, last), high.clip(first, last)), segments(rows, rows), colour, 1.1)
    beyond = {"<": (first, np.fmin(low, estimate) < first), ">": (last, np.fmax(high, estimate) > last)}
    for arrow, (end, is_beyond) in beyond.items():
        yield Line(np.full(is_beyond.sum(), end), rows[is_beyond], colour, 0, marker=arrow)
    if chart.x.guide is not None:
        yield Line([chart.x.guide] * 2, [0, bottom], FAINT)
    yield Line(estimate[is_reference], rows[is_reference], FAINT, 0, marker="o", size=3.5, hollow=True)
