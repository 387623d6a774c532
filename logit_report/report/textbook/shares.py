"""Groups the rows along one axis, so that the share with the event can be drawn as dots under a sigmoid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from logit_report.report.document.chart import Axis, Series
from logit_report.report.textbook.lesson import Lesson
from logit_report.support.linalg import Array

_GROUPS = 10
_FEWEST = 5  # A dot stands for at least this many observations, so that it shows nobody's record.


@dataclass(frozen=True)
class Split:
    """The two outcomes that one equation tells apart. `weights` are zero for rows that have neither."""

    equation: int
    name: str
    events: Array
    weights: Array

    @classmethod
    def of(cls, lesson: Lesson) -> Split:
        """The most even cut of an ordinal outcome, or else the first equation."""
        model, rows = lesson.model, lesson.walk.block.rows
        if not model.is_ordinal:
            name = lesson.names.target(0) if model.is_multinomial else lesson.names.outcome_in_sentence(1)
            return cls(0, name, rows.y == 1, rows.weights * (rows.y <= 1))
        cut = int(np.argmin(np.abs(model.family.null_predictors(model.dataset.weights))))
        return cls(cut, lesson.at_least(cut + 1), rows.y > cut, rows.weights)

    def dots(self, lesson: Lesson, values: Array) -> Series:
        x, shares = group_means(lesson, values, self.weights, self.events)
        return Series("points", x, shares, colour=0)

    def caption(self, lesson: Lesson) -> str:
        return lesson.text("dots", event=self.name)


def probability_axis(lesson: Lesson, limits: tuple[float, float] = (-0.04, 1.04)) -> Axis:
    return Axis(lesson.text("axis_probability"), limits)


def group_means(lesson: Lesson, values: Array, weights: Array, *others: Array) -> list[Array]:
    """Averages `values` and the `others` at each distinct value if there are few, and otherwise by decile."""
    kept = weights > 0
    values, weights = values[kept], weights[kept]
    # Rounding makes ties of values that differ only by floating-point error.
    places = np.round((values - values.min()) / (np.ptp(values) or 1), 9)
    group = np.unique(places, return_inverse=True)[1]
    sizes = np.bincount(group, lesson.walk.block.rows.frequencies[kept])
    if not lesson.shows_rows:
        is_few = len(sizes) <= 3 * _GROUPS and sizes.min() >= _FEWEST
        sizes = sizes if is_few else np.bincount(group, weights)
        group = _merged(sizes, _FEWEST if is_few else max(sizes.sum() / _GROUPS * 0.9, _FEWEST))[group]
    totals = np.bincount(group, weights)
    return [np.bincount(group, weights * part) / totals for part in (values, *(o[kept] for o in others))]


def _merged(sizes: Array, fewest: float) -> Array:
    """Joins neighbours into groups of at least `fewest`, and gives their numbers. The last takes the rest."""
    groups, current, filled = np.zeros(len(sizes), int), 0, 0.0
    for place, size in enumerate(sizes):
        groups[place], filled = current, filled + size
        if filled >= fewest:
            current, filled = current + 1, 0.0
    return np.minimum(groups, max(current - 1, 0))


def span(dots: Series, values: Array, lesson: Lesson) -> tuple[float, float]:
    """The limits of an axis, a little beyond the dots, or beyond the rows if those may be shown."""
    shown = values if lesson.shows_rows else np.asarray(dots.x)
    margin = 0.15 * (np.ptp(shown) or np.ptp(values) or 1)
    return float(shown.min() - margin), float(shown.max() + margin)
