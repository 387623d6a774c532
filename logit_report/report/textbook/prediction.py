"""From coefficients back to probabilities."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from logit_report.families.base import sigmoid
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.report.document.chart import MOST_SERIES, Axis, Chart, Series
from logit_report.report.document.elements import Element, Figures, Maths
from logit_report.report.sections.probabilities import value_axis
from logit_report.report.textbook.cases import Case
from logit_report.report.textbook.lesson import Lesson
from logit_report.report.textbook.shares import Split, group_means, probability_axis, span
from logit_report.support.linalg import Array


def one_case(lesson: Lesson) -> Iterator[Element]:
    case = Case.of(lesson)
    yield lesson.say("case" if case.settings else "any_case", settings=case.settings)
    yield Maths(case.lines, worked=True)
    yield case.meaning(lesson)
    if chart := fitted_curve(lesson, {"": lesson.model.beta}) or _along_the_sigmoid(lesson):
        yield Figures([chart])


def fitted_curve(lesson: Lesson, betas: Mapping[str, Array]) -> Chart | None:
    """For a model of one measurement: the curve for each labelled β, over the observed shares."""
    model, rows, codes = lesson.model, lesson.walk.block.unencoded(), reported_outcomes(lesson.model)
    predictors = lesson.predictors
    if len(predictors) != 1 or predictors[0].levels or model.options.offset or len(codes) > MOST_SERIES:
        return None
    predictor = predictors[0]
    values = predictor.values(rows)
    x, *shares = group_means(lesson, values, rows.weights, *(rows.y == code for code in codes))
    low, high = span(Series("points", x), values, lesson)
    grid = np.linspace(max(low, values.min()), min(high, values.max()), 150)
    matrix = model.design.matrix(
        model.dataset.pilot.take(np.zeros(len(grid), int)).setting(predictor.columns_at(grid))
    )
    curves = {
        label: model.family.probabilities(model.likelihood.equations(beta).eta(matrix, None))
        for label, beta in betas.items()
    }
    if len(codes) == 1:
        series = [Series("line", grid, curve[codes[0]], label=label) for label, curve in curves.items()]
        series.append(Series("points", x, shares[0], colour=len(series)))
    else:
        *_, last = curves.values()
        series = [Series("line", grid, last[code], label=lesson.names.outcome_value(code)) for code in codes]
        series += [Series("points", x, share, colour=colour) for colour, share in enumerate(shares)]
    axes = value_axis(lesson, predictor, grid), probability_axis(lesson)
    return Chart("fitted", lesson.text("figure_fitted"), *axes, series)


def _along_the_sigmoid(lesson: Lesson) -> Chart | None:
    """Observed shares against the fitted logit. A multinomial outcome is set against the baseline."""
    model, block = lesson.model, lesson.walk.block
    if not model.terms or model.family.equations > MOST_SERIES:
        return None
    logits, rows = model.equations.of(block), block.rows
    if model.is_multinomial:
        series = []
        for code, etas in enumerate(logits, 1):
            x, shares = group_means(lesson, etas, rows.weights * np.isin(rows.y, (0, code)), rows.y == code)
            series.append(Series("points", x, shares, label=lesson.names.outcome_value(code)))
        caption = lesson.text("figure_along_multinomial")
    else:
        split = Split.of(lesson)
        series = [split.dots(lesson, logits[split.equation])]
        caption = f"{lesson.text('figure_along')} {split.caption(lesson)}"
    everywhere = np.concatenate([np.asarray(points.x) for points in series])
    grid = np.linspace(everywhere.min() - 1, everywhere.max() + 1, 80)
    curve = Series("guide" if model.is_multinomial else "line", grid, sigmoid(grid), colour=1)
    return Chart(
        "fitted", caption, Axis(lesson.text("axis_final")), probability_axis(lesson), [curve, *series]
    )
