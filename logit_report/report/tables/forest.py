"""The forest column's axis, and the same plot as a figure."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from logit_report.report.document.chart import Axis, Chart, Series, TextColumn
from logit_report.report.document.table import Cell, Column, Scale, Table, stacked
from logit_report.report.wording.numerals import plain

MOST_FOREST_ROWS = 80  # A longer figure is drawn only if it is asked for.
_FARTHEST = 100.0
_MOST_TICKS = 6
_LADDERS = [  # These are the sets of ticks to choose from, the finest first.
    *([1 + step * k for k in range(-6, 7)] for step in (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)),
    [0.5, 0.7, 1, 1.4, 2],
    [0.125, 0.25, 0.5, 1, 2, 4, 8],
    [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100],
    [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100],
    [0.01, 0.1, 1, 10, 100],
]


def scale_for(ratios: Iterable[float]) -> Scale:
    """Plain ticks that take in 1 and all the ratios, except for extreme ones."""
    shown = [min(max(ratio, 1 / _FARTHEST), _FARTHEST) for ratio in ratios if 0 < ratio < math.inf]
    low, high = min([*shown, 1 - 1e-9]), max([*shown, 1 + 1e-9])
    for ladder in _LADDERS:
        if ladder[0] <= low and high <= ladder[-1]:
            first, last = max(t for t in ladder if t <= low), min(t for t in ladder if t >= high)
            ticks = [tick for tick in ladder if first <= tick <= last]
            if sum(len(plain(tick)) + 2 for tick in ticks) <= 4 * _MOST_TICKS:
                break
    return Scale(ticks[0], ticks[-1], [(tick, plain(tick)) for tick in ticks])


def forest_chart(table: Table, caption: str, name: str = "forest") -> Chart | None:
    """The figure that a journal prints, from any table with a forest column; None if it would be empty.

    The other columns become text on either side of the plot, in the table's order, but for ratios that the
    plot does not show. Groups of columns that each have a forest are stacked, under their titles.
    """
    table = _with_one_forest(table)
    place, plotted = next((place, column) for place, column in enumerate(table.columns) if column.scale)
    scale = plotted.scale
    assert scale is not None
    marks = np.array([(*table.cells(row)[place].values, *[np.nan] * 3)[:3] for row in table.rows])
    if np.isnan(marks).all():
        return None
    grid = [cells for _, cells in table.aligned()]
    columns = [
        TextColumn(column.title, [_padded(*cells[own]) for cells in grid], after=own > place)
        for own, column in enumerate(table.columns)
        if own != place and not _is_another_ratio(column, plotted)
    ]
    endings = {text[-1:] for column in columns for text in column.texts}
    estimate, low, high = marks.T
    return Chart(
        name,
        caption,
        Axis(plotted.title, (scale.low, scale.high), log=True, ticks=scale.ticks, guide=1),
        Axis(table.stub),
        [Series("rows", estimate, np.arange(len(marks)), low, high)],
        categories=_labels(table),
        headings=[line for line, row in enumerate(table.rows) if row.role in ("heading", "panel")],
        wide=True,
        remarks=[note for note in table.notes if note[:1] in endings and not note[:1].isalnum()],
        columns=columns,
    )


def in_parts(chart: Chart, most: int) -> list[Chart]:
    """A forest figure of more than so many rows, divided evenly. No part ends with a heading."""
    count = len(chart.categories)
    if chart.columns is None or count <= most:
        return [chart]
    cuts = np.linspace(0, count, math.ceil(count / most) + 1).astype(int).tolist()
    for place in range(1, len(cuts) - 1):
        while cuts[place] - 1 in chart.headings and cuts[place] - 1 > cuts[place - 1]:
            cuts[place] -= 1
    (series,) = chart.series
    marks = np.array([series.x, series.low, series.high])
    parts = []
    for start, end in pairwise(cuts):
        estimate, low, high = marks[:, start:end]
        part = replace(
            chart,
            series=[Series("rows", estimate, np.arange(end - start), low, high)],
            categories=chart.categories[start:end],
            headings=[line - start for line in chart.headings if start <= line < end],
            columns=[replace(column, texts=column.texts[start:end]) for column in chart.columns],
        )
        parts.append(part)
    return parts


def _with_one_forest(table: Table) -> Table:
    groups = [column.group for column in table.columns if column.scale]
    if len(groups) == 1:
        return table
    places = ([place for place, c in enumerate(table.columns) if c.group == group] for group in groups)
    parts = [replace(table.with_columns(own), title=group) for own, group in zip(places, groups, strict=True)]
    return stacked(parts)


def _is_another_ratio(column: Column, plotted: Column) -> bool:
    """Whether a column holds a ratio that is not plotted, as the crude one is beside the adjusted."""
    is_interval = len(column.parts) == 3 and list(column.parts[1:]) == list(plotted.parts[1:])
    return is_interval and column.title != plotted.title


def _labels(table: Table) -> list[str]:
    """The rows' labels, indented as in the table, and once more under a panel's title."""
    inset = 1 if table.rows[0].role == "panel" else 0
    return [
        row.label if row.role == "panel" else "\u2003" * (row.indent + inset) + row.label
        for row in table.rows
    ]


def _padded(lead: str, cell: Cell) -> str:
    """Spaces as wide as a digit keep the decimal points in line."""
    return "\u2007" * len(lead) + cell.text
