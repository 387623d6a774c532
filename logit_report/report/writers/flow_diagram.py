"""Draws a flow diagram: boxes from the top down, with exclusions to the side."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from logit_report.report.document.chart import Chart
from logit_report.report.writers.canvas import INK, add_axes, inches
from logit_report.report.writers.text import wrapped

_SIZE = 9.5  # points
_LINE, _PADDING, _ARROW, _EDGE = 0.18, 0.1, 0.3, 0.03  # inches
_LONGEST_LINE = 44  # characters


def draw(figure: Figure, chart: Chart, width: float) -> None:
    """The diagram is as wide as its texts need, whatever `width` is on offer. Its units are inches."""
    stages = [_lines(stage.text.split("\n")) for stage in chart.stages]
    exclusions = [_lines(stage.excluded) for stage in chart.stages]
    main, side = _width(stages), _width(exclusions)
    middle, aside = main / 2, main / 2 + 0.6
    axes = add_axes(figure, 0, 0, *figure.get_size_inches())
    y = 0.0
    for place, (lines, excluded) in enumerate(zip(stages, exclusions, strict=True), 1):
        y += _box(axes, lines, 0, y, main, centred=True)
        start, is_last = y, place == len(stages)
        if excluded:
            height = _box(axes, excluded, aside, y + _ARROW / 2, side, centred=False)
            branch = y + (_ARROW + height) / 2
            _arrow(axes, [middle, middle, aside], [start, branch, branch], ">")
            y += height
        y += _ARROW
        if not is_last:
            _arrow(axes, [middle, middle], [start, y], "v")
    right = max(main, aside + side) if any(exclusions) else main
    if not exclusions[-1]:
        y -= _ARROW
    figure.set_size_inches(right + 2 * _EDGE, y + 2 * _EDGE)
    axes.set(xlim=(-_EDGE, right + _EDGE), ylim=(y + _EDGE, -_EDGE))
    axes.set_axis_off()


def _lines(texts: Iterable[str]) -> list[str]:
    return [line for text in texts for line in wrapped(text, _LONGEST_LINE, break_words=True).split("\n")]


def _width(boxes: Sequence[Sequence[str]]) -> float:
    return max([1.5, *(inches(line, _SIZE) for lines in boxes for line in lines)]) + 3 * _PADDING


def _box(axes: Axes, lines: Sequence[str], left: float, top: float, width: float, centred: bool) -> float:
    """Gives its height."""
    height = _LINE * len(lines) + 2 * _PADDING
    axes.add_patch(Rectangle((left, top), width, height, fill=False, edgecolor=INK, linewidth=0.8))
    x, align = (left + width / 2, "center") if centred else (left + 1.5 * _PADDING, "left")
    for line, text in enumerate(lines):
        axes.text(x, top + _PADDING + (line + 0.75) * _LINE, text, size=_SIZE, ha=align)
    return height


def _arrow(axes: Axes, x: list[float], y: list[float], head: str) -> None:
    """The head is a marker, set back by half its length so that its tip touches the box."""
    if head == ">":
        x[-1] -= 0.04
    else:
        y[-1] -= 0.04
    axes.plot(x, y, color=INK, linewidth=0.8, marker=head, markersize=4.5, markevery=[-1])
