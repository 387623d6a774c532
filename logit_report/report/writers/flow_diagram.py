"""Lays out a flow diagram: boxes from the top down, with exclusions to the side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from logit_report.report.document.chart import Chart
from logit_report.report.writers.canvas import SIZE, Line, Mark, Sheet, Text, broken, inches, rectangle

_LINE, _PADDING, _ARROW, _EDGE, _BRANCH = 0.18, 0.1, 0.3, 0.03, 0.4  # inches
_LONGEST_LINE = 3.0  # inches


def sheet(chart: Chart, width: float) -> Sheet:
    """The diagram is no wider than its texts need."""
    longest = min(0.55 * width - 3 * _PADDING, _LONGEST_LINE)
    stages = [_lines(stage.text.split("\n"), longest) for stage in chart.stages]
    exclusions = [_lines(stage.excluded, longest) for stage in chart.stages]
    main, side = _width(stages), _width(exclusions)
    middle = _EDGE + main / 2
    aside, y = middle + _BRANCH, _EDGE
    marks: list[Mark] = []
    for place, (lines, excluded) in enumerate(zip(stages, exclusions, strict=True), 1):
        marks += _box(lines, _EDGE, y, main, centred=True)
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
    right = max(_EDGE + main, aside + side if any(exclusions) else 0)
    return Sheet(right + _EDGE, y + _EDGE, marks)


def _lines(texts: Iterable[str], width: float) -> list[str]:
    return [line for text in texts for line in broken(text, width, SIZE)]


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
