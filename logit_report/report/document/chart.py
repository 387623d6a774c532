"""Figures as plain data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

MOST_SERIES = 8  # Colours cannot tell more series apart.
MOST_BANDS = 4  # More bands than this cannot be read where they overlap.


@dataclass(frozen=True)
class Axis:
    """`ticks` are positions with their labels; without them the axis gets round numbers."""

    title: str = ""
    limits: tuple[float, float] | None = None  # NaN leaves an end to the data
    log: bool = False
    ticks: Sequence[tuple[float, str]] | None = None
    whole: bool = False  # The axis counts something, so its ticks are whole numbers.
    guide: float | None = None  # A faint line here marks "no effect".


@dataclass(frozen=True)
class Series:
    """Numbers drawn in one shape. A `label` puts the series in the legend.

    - "line": a curve, with a band from `low` to `high`.
    - "path": a line through marked points. "guide": a faint dashed line. "cloud": many faint points.
    - "points": marks, with upright bars from `low` to `high`.
    - "rows": marks on the chart's categories, whose places are `y`, with level bars from `low` to `high`.
    - "bars": one segment of a stacked bar for each category in `y`. `x` are percentages, from 0 to 100,
      and are printed. Segments follow one another, from light to dark, in the order of the series.
    - "knots": small triangles on the x axis, at `x`. They need no `y`.
    - "reference": a hollow diamond at (`x`, `y`), with a dotted upright line through it.

    An ordinal outcome by arm, with `categories=["Placebo", "Drug"]`:

        [Series("bars", [60, 35], [0, 1], label="Poor"), Series("bars", [40, 65], [0, 1], label="Good")]
    """

    shape: Literal["line", "path", "guide", "points", "rows", "cloud", "bars", "knots", "reference"]
    x: ArrayLike
    y: ArrayLike = ()
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    label: str = ""
    colour: int | None = None  # By default, labelled series take the colours in turn.
    live: bool = False  # an explorer's script draws it anew, so the chart's axes must have limits


@dataclass(frozen=True)
class Contours:
    x: ArrayLike
    y: ArrayLike
    heights: ArrayLike  # There is one row for each y.
    levels: ArrayLike


@dataclass(frozen=True)
class Histogram:
    """How the x values are spread, drawn under the plot on a small axis of its own, titled `title`.

    It spans what the plot spans. As from `numpy.histogram`, `edges` has one value more than `counts`.
    """

    edges: ArrayLike
    counts: ArrayLike
    title: str = ""


@dataclass(frozen=True)
class TextColumn:
    """A column of a forest figure, with a text for each category. It stands before the plot or after it."""

    title: str
    texts: Sequence[str]
    after: bool = False


@dataclass(frozen=True)
class FlowBox:
    """A box of a flow diagram. A line break in `text` starts a new line, and long lines are wrapped.

    `excluded` are the lines of a box to the side, for those who leave on the way to the next stage.
    `branches` stand side by side beneath the last box, each a column of boxes, as a trial's arms do.
    """

    text: str
    excluded: Sequence[str] = ()
    branches: Sequence[Sequence[str]] = ()

    @property
    def lines(self) -> list[str]:
        texts = [self.text, *self.excluded, *(text for branch in self.branches for text in branch)]
        return "\n".join(texts).split("\n")


@dataclass(frozen=True)
class Chart:
    """A plot, a forest figure or a flow diagram. A text cites it by `name` (see `citations.cite_figure`).

    With `categories`, those are the y axis, from the top down. `remarks` are a few short lines, such as
    P values, set in the emptiest corner. A `wide` chart takes the page's width, and others half of it.

    A spline with all that a paper prints:

        Chart(
            "spline", caption, Axis("BMI"), Axis("Odds ratio", log=True, guide=1),
            [
                Series("line", grid, ratios, low, high),
                Series("knots", knots, label="Knots"),
                Series("reference", [25], [1], label="Reference"),
            ],
            histogram=Histogram(edges, counts, "N"),
            remarks=["P overall < 0.001", "P for non-linearity = 0.012"],
            wide=True,
        )

    A forest figure has `columns`, even if none, and comes from `tables.forest.forest_chart`. Its
    `remarks` stand beneath it. A flow diagram has `stages`, and comes from `Chart.flow`.

    `label` ("Figure 2") is filled in when a document is written.
    """

    name: str
    caption: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    categories: Sequence[str] = ()
    headings: Sequence[int] = ()  # These categories are printed in bold.
    contours: Contours | None = None
    wide: bool = False
    histogram: Histogram | None = None
    remarks: Sequence[str] = ()
    columns: Sequence[TextColumn] | None = None
    stages: Sequence[FlowBox] = ()
    label: str = ""

    @classmethod
    def flow(cls, name: str, caption: str, stages: Sequence[FlowBox]) -> Chart:
        """Boxes from the top down, joined by arrows, with exclusions to the side.

        Chart.flow("flow", caption, [FlowBox("200 read", ["11 incomplete"]), FlowBox("189 analysed")])
        """
        return cls(name, caption, Axis(), Axis(), [], wide=True, stages=stages)

    @property
    def full_caption(self) -> str:
        return f"{self.label}. {self.caption}" if self.label else self.caption

    def extent(self, name: str) -> tuple[float, float]:
        """The limits of the "x" or "y" axis: its own, or else those of what it shows, with a margin."""
        axis: Axis = getattr(self, name)
        parts = [getattr(one, name) for one in (*self.series, self.contours) if one]
        for series in self.series:
            if series.low is not None and name == ("x" if series.shape == "rows" else "y"):
                parts += [series.low, series.high]
        values = np.concatenate([[math.nan if axis.guide is None else axis.guide], *map(np.ravel, parts)])
        values = np.log(values[values > 0]) if axis.log else values.astype(float)
        values = values[np.isfinite(values)]
        ends = np.full(2, math.nan)
        if len(values):
            ends = np.array([values.min(), values.max()]) + 0.05 * np.ptp(values) * np.array([-1, 1])
        given = np.array(axis.limits or (math.nan, math.nan))
        low, high = np.where(np.isnan(given), np.exp(ends) if axis.log else ends, given).tolist()
        return low, high
