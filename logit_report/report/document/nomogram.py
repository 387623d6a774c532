"""A nomogram as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from logit_report.report.document.chart import Chart


@dataclass(frozen=True)
class Ruler:
    """A line from `start` to `end`, which like the ticks' places are shares of the figure's width.

    Numbers that have no room are left out, the later ones first. Levels are all labelled.
    """

    title: str
    start: float
    end: float
    ticks: Sequence[tuple[float, str]]
    has_levels: bool = False
    is_sum: bool = False  # The lines of points and of probabilities are set in bold.


@dataclass(frozen=True)
class Nomogram(Chart):
    rulers: Sequence[Ruler] = ()
