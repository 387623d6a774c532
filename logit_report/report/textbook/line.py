"""The section that shows why a straight line cannot model a probability."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from logit_report.families.base import sigmoid
from logit_report.report.document.chart import Axis, Chart, Series
from logit_report.report.document.elements import Element, Figures, Maths
from logit_report.report.textbook import notation
from logit_report.report.textbook.lesson import Lesson
from logit_report.report.textbook.shares import Split, probability_axis, span
from logit_report.report.wording import numerals
from logit_report.support.linalg import Array


def straight_line(lesson: Lesson) -> Iterator[Element]:
    yield lesson.say("line")
    split = Split.of(lesson)
    name, x = _strongest(lesson, split)
    centre, deviation, rise = _line(x, split)
    if abs(rise) > 1e-6:
        share = np.average(split.events, weights=split.weights)
        slope = rise / deviation
        intercept = share - slope * centre
        beyond = _beyond_the_range(intercept, slope, x[split.weights > 0])
        digits = 4 + max(math.ceil(math.log10(abs(intercept) + 1e-9)), 0)
        a, b = notation.number(intercept, digits), notation.number(slope, digits)
        value = notation.number(intercept + slope * beyond)
        yield lesson.say("line_fitted", event=split.name, name=name, value=numerals.plain(beyond))
        lines = notation.sum_lines(r"\hat{p}", [a, rf"{b}\,x"])
        lines += notation.sum_lines(r"\hat{p}", [a, notation.product(b, notation.exact(beyond))], value)
        yield Maths(lines, worked=True)
        if name != lesson.text("weighted_sum") and not x.min() <= beyond <= x.max():
            yield lesson.say("line_outside", name=name, value=numerals.plain(beyond))
        dots = split.dots(lesson, x)
        low, high = span(dots, x, lesson)
        grid = np.linspace(min(low, beyond), max(high, beyond), 80)
        level, steepness = _logistic((x - centre) / deviation, split)
        curve = sigmoid(level + steepness * (grid - centre) / deviation)
        series = [
            *(Series("guide", grid[[0, -1]], [bound, bound]) for bound in (0, 1)),
            Series("line", grid, intercept + slope * grid, label=lesson.text("line_label"), colour=1),
            Series("line", grid, curve, label=lesson.text("curve_label"), colour=0),
            dots,
        ]
        caption = f"{lesson.text('figure_line')} {split.caption(lesson)}"
        yield Figures([Chart("line", caption, Axis(name), probability_axis(lesson, (-0.25, 1.25)), series)])
    yield lesson.say("line_variance")


def _beyond_the_range(intercept: float, slope: float, x: Array) -> float:
    """A round x at which the line is a little below 0 or above 1, as near to the data as possible.

    A predictor that is never negative, such as age, is not given a negative value.
    """
    decimals = 1 - math.floor(math.log10(0.5 / abs(slope)))
    ends = [round((p - intercept) / slope, decimals) for p in (-0.1, 1.1)]
    return min(ends, key=lambda end: (end < 0 <= x.min(), abs(end - x.mean())))


def _strongest(lesson: Lesson, split: Split) -> tuple[str, Array]:
    """The measurement most correlated with the event or, failing one, the model's own logit."""
    rows = lesson.walk.block.unencoded()
    measurements = {
        lesson.names.predictor(predictor): predictor.values(rows).astype(float)
        for predictor in lesson.predictors
        if not predictor.levels and lesson.names.kind(predictor) == "number"
    }
    if not measurements:
        return lesson.text("weighted_sum"), lesson.walk.logits(lesson.walk.goal)[split.equation].round(9)
    return max(measurements.items(), key=lambda item: abs(_line(item[1], split)[2]))


def _line(x: Array, split: Split) -> tuple[float, float, float]:
    """The mean of x, its standard deviation, and how far the least-squares line rises over one of those."""
    centre = float(np.average(x, weights=split.weights))
    deviation = math.sqrt(np.average((x - centre) ** 2, weights=split.weights))
    if not np.ptp(x[split.weights > 0]):
        return centre, 0.0, 0.0
    covariance = float(np.average((x - centre) * split.events, weights=split.weights))
    return centre, deviation, covariance / deviation


def _logistic(z: Array, split: Split) -> Array:
    """The sigmoid's intercept and slope, by Newton's method. A slight ridge keeps a separated one finite."""
    columns, weights, beta = np.stack([np.ones(len(z)), z]), split.weights / split.weights.sum(), np.zeros(2)
    ridge = 1e-5 * np.eye(2)
    for _ in range(25):
        p = sigmoid(beta @ columns)
        curvature = columns * (weights * p * (1 - p)) @ columns.T + ridge
        beta -= np.linalg.solve(curvature, columns @ (weights * (p - split.events)) + ridge @ beta)
    return beta
