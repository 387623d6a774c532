"""What only an ordinal model has: the assumption of proportional odds."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from logit_report.report.document.chart import MOST_SERIES, Axis, Chart, Series
from logit_report.report.document.elements import Element, Figures, Maths
from logit_report.report.textbook.lesson import Lesson
from logit_report.report.textbook.shares import group_means


def proportional_odds(lesson: Lesson) -> Iterator[Element]:
    test, equations = lesson.checks.proportional_odds, lesson.model.family.equations
    yield lesson.say("parallel")
    if math.isnan(test.statistic):
        yield lesson.say("parallel_untested")
        return
    if equations <= MOST_SERIES:
        yield Figures([_parallel_lines(lesson)])
    yield lesson.say("parallel_null")
    yield Maths([r"H_0:\; \beta_{k,j} = \beta_j \quad (k \ge 1)"])
    df = rf"\text{{df}} = ({equations} - 1) \times {len(lesson.slopes)} = {test.df}"
    yield Maths([rf"\chi^2 = {test.statistic:.2f}, \qquad {df}"], worked=True)
    verdict = "parallel_fails" if test.p_value < 1 - lesson.level else "parallel_holds"
    yield lesson.say(verdict, p=lesson.numerals.p_phrase(test.p_value))


def _parallel_lines(lesson: Lesson) -> Chart:
    """Each cut's observed log-odds, in groups with a similar η, over the model's lines."""
    rows, cuts = lesson.walk.block.rows, lesson.cuts
    etas = lesson.model.equations.of(lesson.walk.block)[0] + cuts[0].estimate.value
    x, *shares = group_means(lesson, etas, rows.weights, *(rows.y > cut.equation for cut in cuts))
    series = []
    for cut, share in zip(cuts, shares, strict=True):
        label = f"≥ {lesson.names.outcome_value(cut.equation + 1)}"
        finite = (share > 1e-12) & (share < 1 - 1e-12)
        series += [
            Series("line", x, x - cut.estimate.value, label=label, colour=cut.equation),
            Series("points", x[finite], np.log(share[finite] / (1 - share[finite])), colour=cut.equation),
        ]
    return Chart(
        "parallel", lesson.text("figure_parallel"), Axis("η"), Axis(lesson.text("axis_log_odds")), series
    )
