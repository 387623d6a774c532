"""Paints a chart as SVG that can stand inside a page.

It takes its ink from the page, and has no style sheet or id, so figures cannot disturb one another. Its
units are points.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby

import numpy as np

from logit_report.report.document.chart import Chart
from logit_report.report.writers.canvas import DASHES, INK, Area, Line, Mark, Panel, Text
from logit_report.report.writers.sheets import sheet_of

_FONTS = "Arial,Liberation Sans,Malgun Gothic,Apple SD Gothic Neo,Noto Sans CJK KR,sans-serif"
# A browser that darkens a page by force leaves SVG as it is, so dark ink must bring its own white paper.
# Under the light ink of a dark theme, the paper is transparent.
_PAPER = (
    '<rect class="paper" width="100%" height="100%" fill="none" '
    'style="fill:rgb(from currentColor 255 255 255 / calc(128 - g))"/>'
)
_ANCHORS = {"left": "", "center": ' text-anchor="middle"', "right": ' text-anchor="end"'}
# Each marker's outline from its centre, where r is half its size and d the whole.
_MARKERS = {
    "o": "m-{r} 0a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0-{d} 0z",
    "s": "m-{r}-{r}h{d}v{d}h-{d}z",
    "^": "m0-{r}l{r} {d}h-{d}z",
    "v": "m0 {r}l{r}-{d}h-{d}z",
    "<": "m-{r} 0l{d} {r}v-{d}z",
    ">": "m{r} 0l-{d} {r}v-{d}z",
    "D": "m0-{k}l{k} {k}l-{k} {k}l-{k}-{k}z",
    "P": "m-{r}-1h{d}v2h-{d}zm{r} 1m-1-{r}h2v{d}h-2z",
}


def svg(chart: Chart, width: float | None = None) -> str:
    sheet = sheet_of(chart, width)
    across, up = f"{72 * sheet.width:.1f}", f"{72 * sheet.height:.1f}"
    # A screen reader is told the numbers of a flow diagram, since they may stand nowhere else.
    stages = [f"{line}." for stage in chart.stages for line in stage.lines]
    label = escape(" ".join([chart.caption, *chart.remarks, *stages]))
    live = f' data-plot="{_plot_area(sheet.panels[0])}"' if any(s.live for s in chart.series) else ""
    parts = [part for panel in sheet.panels for part in _panel(panel)] + [_marks(sheet.marks)]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{across}pt" height="{up}pt" '
        f'viewBox="0 0 {across} {up}" role="img" aria-label="{label}" fill="currentColor" '
        f'stroke-linejoin="round" font-family="{_FONTS}"{live}>{_PAPER}{"".join(parts)}</svg>'
    )


def _plot_area(panel: Panel) -> str:
    """Tell the lesson's script the plot's left, top, width and height, and both axes' limits."""
    area = (72 * length for length in (panel.left, panel.top, panel.width, panel.height))
    return " ".join(f"{v:.12g}" for v in (*area, panel.x.start, panel.x.end, panel.y.start, panel.y.end))


def _panel(panel: Panel) -> Iterator[str]:
    x, y, width, height = (f"{72 * v:.2f}" for v in (panel.left, panel.top, panel.width, panel.height))
    inner = f'<svg x="{x}" y="{y}" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}">'
    yield f"{inner}{_marks(panel.placed)}</svg>" if panel.clips else _marks(panel.placed)
    yield from (f'<g class="{name}">{_marks(marks)}</g>' for name, marks in panel.axes)


def _marks(marks: Iterable[Mark]) -> str:
    return "".join(_text(mark) if isinstance(mark, Text) else _shape(mark) for mark in marks)


def _text(text: Text) -> str:
    if not text.text:
        return ""
    x, y = f"{72 * text.x:.1f}", f"{72 * text.y:.1f}"
    look = _ANCHORS[text.align] + ' font-weight="bold"' * text.bold
    look += f' fill="{text.colour}"' * (text.colour != INK)
    look += f' transform="rotate(-90 {x} {y})"' * text.vertical
    return f'<text x="{x}" y="{y}" font-size="{text.size}"{look}>{escape(text.text)}</text>'


def _shape(mark: Line | Area) -> str:
    colour = "currentColor" if mark.colour == INK else mark.colour
    pairs = (72 * np.column_stack([mark.x, mark.y])).round(2).tolist()
    points = ["" if math.isnan(across + down) else f"{across:g} {down:g}" for across, down in pairs]
    faded = f' opacity="{mark.opacity}"' if mark.opacity < 1 else ""
    if not any(points):
        return ""
    if isinstance(mark, Area):
        return f'<path d="M{" ".join(points)}z" fill="{colour}"{faded}/>'
    parts = []
    if mark.width:
        runs = "".join(f"M{' '.join(run)}" for is_known, run in groupby(points, bool) if is_known)
        pen = f'stroke="{colour}" stroke-width="{mark.width}"'
        if dashes := DASHES[mark.dashes]:
            pen += ' stroke-dasharray="{} {}"'.format(*dashes)
        parts.append(f'<path d="{runs}" fill="none" {pen}/>')
    if mark.marker:
        outline = _MARKERS[mark.marker].format(r=mark.size / 2, d=mark.size, k=round(0.7 * mark.size, 1))
        outlines = "".join(f"M{point}{outline}" for point in points if point)
        paint = f'fill="none" stroke="{colour}"' if mark.hollow else f'fill="{colour}"'
        parts.append(f'<path d="{outlines}" {paint}{faded}/>')
    return f'<g class="live">{"".join(parts)}</g>' if mark.live else "".join(parts)
