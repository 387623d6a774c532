"""A measurement cut into categories. Called with values, each class gives their levels' codes, or NaN."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from logit_report.formula.bases import is_rising
from logit_report.formula.functions import snapped
from logit_report.support import limits
from logit_report.support.linalg import Array
from logit_report.support.names import plain_number

MOST_BANDS = limits.SPLINE_DF


@dataclass(frozen=True)
class FixedBands:
    """A value equal to a cut point belongs to the band above it."""

    kind: ClassVar[str] = "cut"
    cut_points: tuple[float, ...]

    def __post_init__(self) -> None:
        _require_cut_points(self.cut_points)

    @property
    def levels(self) -> tuple[str, ...]:
        points = [plain_number(point) for point in self.cut_points]
        return (f"<{points[0]}", *(f"{low} to <{high}" for low, high in pairwise(points)), f"≥{points[-1]}")

    def __call__(self, x: Array) -> Array:
        return _count_passed(x, (snapped(x.real, point) >= point for point in self.cut_points))


@dataclass(frozen=True)
class QuantileBands:
    """A value equal to a cut point belongs to the group below it."""

    kind: ClassVar[str] = "quantiles"
    cut_points: tuple[float, ...]
    # The last quantile group in each level: (1, 2, 3, 4), or (2, 3, 4) if one value fills the lower half.
    ends: tuple[int, ...]

    def __post_init__(self) -> None:
        _require_cut_points(self.cut_points)
        if len(self.ends) != len(self.cut_points) + 1 or not is_rising((0, *self.ends, MOST_BANDS + 1)):
            raise ValueError("it needs one group more than cut points, numbered upwards")

    @property
    def levels(self) -> tuple[str, ...]:
        spans = pairwise((0, *self.ends))
        return tuple(f"Q{end}" if end == before + 1 else f"Q{before + 1}-Q{end}" for before, end in spans)

    def __call__(self, x: Array) -> Array:
        return _count_passed(x, (x.real > point for point in self.cut_points))


Bands = FixedBands | QuantileBands


def _require_cut_points(points: tuple[float, ...]) -> None:
    if not 1 <= len(points) < MOST_BANDS or not is_rising(points):
        raise ValueError(f"it needs 1 to {MOST_BANDS - 1} different cut points")


def _count_passed(x: Array, passed: Iterable[Array]) -> Array:
    return np.asarray(sum(passed, np.where(np.isfinite(x), 0.0, np.nan)))
