"""Lays out a flow diagram: boxes from the top down, with exclusions to the side and arms beneath."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from logit_report.report.document.chart import Chart
from logit_report.report.writers.canvas import SIZE, Line, Mark, Sheet, Text, broken, inches, rectangle

_LINE, _PADDING, _ARROW, _EDGE, _BRANCH = 0.18, 0.1, 0.3, 0.03, 0.4  # inches
_LONGEST_LINE, _GAP = 3.0, 0.15  # inches


def sheet(chart: Chart, width: float) -> Sheet:
    """The diagram is no wider than its texts need."""
    branches = chart.stages[-1].branches
    longest = min((0.5 * width - _BRANCH if branches else 0.55 * width) - 3 * _PADDING, _LONGEST_LINE)
    stages = [_lines(stage.text.split("\n"), longest) for stage in chart.stages]
    exclusions = [_lines(stage.excluded, longest) for stage in chart.stages]
    columns = [
        [_lines(text.split("\n"), width / len(branches) - _GAP - 3 * _PADDING) for text in branch]
        for branch in branches
    ]
    main, side = _width(stages), _width(exclusions)
    pitch = _width([box for column in columns for box in column]) + _GAP
    stem = max(main, len(columns) * pitch - _GAP)
    middle = _EDGE + stem / 2
    aside, y = middle + _BRANCH, _EDGE
    marks: list[Mark] = []
    for place, (lines, excluded) in enumerate(zip(stages, exclusions, strict=True), 1):
        marks += _box(lines, middle - main / 2, y, main, centred=True)
        start = y = y + _height(lines)
        if excluded:
            branch = y + (_ARROW + _height(excluded)) / 2
            marks += _box(excluded, aside, y + _ARROW / 2, side, centred=False)
            marks += _arrow([middle, middle, aside - 0.04], [start, branch, branch], ">")
            y += _height(excluded)
        if excluded or place < len(stages):
            y += _ARROW
        if place < len(stages):
            marks += _arrow([middle, middle], [start, y - 0.04], "v")
    if columns:
        marks.append(Line([middle, middle], [start, y + _ARROW / 2]))
        beneath, y = _side_by_side(columns, middle, y + _ARROW / 2, pitch)
        marks += beneath
    right = max(_EDGE + stem, aside + side if any(exclusions) else 0)
    return Sheet(right + _EDGE, y + _EDGE, marks)


def _side_by_side(
    columns: Sequence[Sequence[list[str]]], middle: float, y: float, pitch: float
) -> tuple[list[Mark], float]:
    """Hang columns of boxes, `pitch` apart, from a bar at `y`. Gives their marks and where they end."""
    centres = [middle + (place - (len(columns) - 1) / 2) * pitch for place in range(len(columns))]
    marks: list[Mark] = [Line([centres[0], centres[-1]], [y, y])]
    ends, width = [y] * len(columns), pitch - _GAP
    for row in zip(*columns, strict=True):
        top = max(ends) + _ARROW
        for x, end, lines in zip(centres, ends, row, strict=True):
            marks += _arrow([x, x], [end, top - 0.04], "v")
            marks += _box(lines, x - width / 2, top, width, centred=True)
        ends = [top + _height(lines) for lines in row]
    return marks, max(ends)


def _lines(texts: Iterable[str], width: float) -> list[str]:
    """No-break spaces keep "(n = 16)" on one line."""
    lines = (line for text in texts for line in broken(text.replace(" = ", "\xa0=\xa0"), width, SIZE))
    return [line.replace("\xa0=\xa0", " = ") for line in lines]


def _width(boxes: Sequence[Sequence[str]]) -> float:
    return max([1.4, *(inches(line, SIZE) for lines in boxes for line in lines)]) + 3 * _PADDING


def _height(lines: Sequence[str]) -> float:
    return _LINE * len(lines) + 2 * _PADDING


def _box(lines: Sequence[str], left: float, top: float, width: float, centred: bool) -> Iterator[Mark]:
    yield Line(*rectangle(left, top, left + width, top + _height(lines)))
    x = left + (width / 2 if centred else 1.5 * _PADDING)
    for line, text in enumerate(lines):
        yield Text(x, top + _PADDING + (line + 0.75) * _LINE, text, align="center" if centred else "left")


def _arrow(x: list[float], y: list[float], head: str) -> list[Line]:
    """The head is a marker, so the line must stop short of the box by half of that."""
    return [Line(x, y), Line(x[-1:], y[-1:], width=0, marker=head, size=5.5)]
