"""Made-up cases and their way from the model equation to probabilities, and the fitted curve."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from logit_report.families.base import sigmoid
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.report.document.chart import MOST_SERIES, Axis, Chart, Series
from logit_report.report.document.elements import Element, Figures, Maths, Paragraph
from logit_report.report.sections.probabilities import value_axis
from logit_report.report.textbook import notation
from logit_report.report.textbook.lesson import MOST_EQUATIONS, Lesson
from logit_report.report.textbook.notation import fraction, number
from logit_report.report.textbook.shares import Split, group_means, probability_axis, span
from logit_report.report.wording import numerals
from logit_report.support.linalg import Array


@dataclass(frozen=True)
class Case:
    """A made-up case. `settings` put its values into words, and `lines` work out its `probabilities`."""

    settings: list[str]
    lines: list[str]
    probabilities: Array

    @classmethod
    def of(cls, lesson: Lesson, quantile: float = 0.5) -> Case:
        """Sets each measurement at this quantile, and each factor at one of its two commonest levels."""
        model = lesson.model
        settings = [_setting(lesson, predictor, quantile) for predictor in lesson.predictors]
        columns = {name: value for setting in settings for name, value in setting.columns.items()}
        row = model.dataset.pilot.take(np.zeros(1, int)).setting(columns)
        x = model.design.raw_matrix(row).to_dense()[model.design.estimable, 0]
        beta = np.array([c.estimate.value for c in lesson.coefficients])
        logits = lesson.walk.to_equations @ beta @ x
        probabilities = model.family.probabilities(logits[:, None])[:, 0]
        etas = logits[:1] + lesson.cuts[0].estimate.value if model.is_ordinal else logits
        lines = []
        for k, eta in enumerate(etas[:MOST_EQUATIONS]):
            terms = lesson.products(k, beta, x, lesson.digits)
            lines += notation.sum_lines(lesson.eta(k, is_estimate=True), terms, number(round(eta, 12)))
        if model.is_ordinal:
            lines += _differences(lesson, etas[0], probabilities)
        elif model.is_multinomial:
            lines += _softmax(etas, probabilities)
        else:
            lines.append(rf"\hat{{p}} = {notation.sigmoid_of(etas[0])} = {number(probabilities[1])}")
        described = list(map(lesson.names.setting, settings))
        if model.options.offset:
            described.append("o = 0")
        return cls(described, lines, probabilities)

    def meaning(self, lesson: Lesson) -> str:
        is_binary = len(self.probabilities) == 2
        code = 1 if is_binary else int(np.argmax(self.probabilities))
        outcome, percent = lesson.names.outcome_in_sentence(code), numerals.percent(self.probabilities[code])
        return lesson.text("case_event" if is_binary else "case_likeliest", outcome=outcome, percent=percent)


def _setting(lesson: Lesson, predictor: Predictor, quantile: float) -> Setting:
    block = lesson.walk.block
    values, weights = predictor.values(block.unencoded()), block.rows.weights
    if predictor.levels:
        commonest = np.argsort(-np.bincount(values, weights), kind="stable")
        return Setting(predictor, int(commonest[0 if quantile == 0.5 else min(1, len(commonest) - 1)]))
    low, value, high = np.quantile(values, [0.25, quantile, 0.75], weights=weights, method="inverted_cdf")
    # The value is rounded so that it is nobody's own, by at most a twentieth of the interquartile range.
    decimals = 1 - math.floor(math.log10(high - low or np.std(values) or 1))
    rounded = round(float(value), decimals)
    return Setting(predictor, float(np.clip(rounded, values.min(), values.max())))


def _softmax(etas: Array, probabilities: Array) -> list[str]:
    total = number(1 / probabilities[0])
    powers = [f"e^{{{number(eta)}}}" for eta in etas[:MOST_EQUATIONS]]
    rest = [number(np.exp(etas[MOST_EQUATIONS:]).sum())] if len(etas) > MOST_EQUATIONS else []
    lines = notation.sum_lines("D", ["1", *powers, *rest], total)
    for k, power in enumerate(["1", *powers]):
        lines.append(rf"\hat{{p}}_{{{k}}} = {fraction(power, total)} = {number(probabilities[k])}")
    return lines


def _differences(lesson: Lesson, eta: float, probabilities: Array) -> list[str]:
    lines, at_least = [], ["1"]
    for cut in lesson.cuts[:MOST_EQUATIONS]:
        at_least.append(number(float(sigmoid(np.array([eta - cut.estimate.value]))[0])))
        logit = f"{number(round(eta, 12))} - {notation.operand(lesson.number(cut.estimate.value))}"
        lines.append(rf"\hat{{P}}(y \ge {cut.subscript}) = \sigma({logit}) = {at_least[-1]}")
    if len(lesson.cuts) <= MOST_EQUATIONS:
        at_least.append("0")
    for k in range(len(at_least) - 1):
        lines.append(rf"\hat{{p}}_{{{k}}} = {at_least[k]} - {at_least[k + 1]} = {probabilities[k]:.4f}")
    return lines


def one_case(lesson: Lesson) -> Iterator[Element]:
    case = Case.of(lesson)
    yield lesson.say("case" if case.settings else "any_case", settings=case.settings)
    yield Maths(case.lines, worked=True)
    yield Paragraph(" ".join([case.meaning(lesson), *lesson.chosen_cases]))
    if chart := fitted_curve(lesson, {"": lesson.model.beta}) or _along_the_sigmoid(lesson):
        yield Figures([chart])


def fitted_curve(lesson: Lesson, betas: Mapping[str, Array]) -> Chart | None:
    """Draws a curve for each labelled β over the observed shares, if the model has just one measurement."""
    model, rows, codes = lesson.model, lesson.walk.block.unencoded(), reported_outcomes(lesson.model)
    predictors = lesson.predictors
    if len(predictors) != 1 or predictors[0].levels or model.options.offset or len(codes) > MOST_SERIES:
        return None
    predictor = predictors[0]
    values = predictor.values(rows)
    x, *shares = group_means(lesson, values, rows.weights, *(rows.y == code for code in codes))
    low, high = span(Series("points", x), values, lesson)
    grid = np.linspace(max(low, values.min()), min(high, values.max()), 150)
    cases = model.dataset.pilot.take(np.zeros(len(grid), int)).setting(predictor.columns_at(grid))
    matrix = model.design.matrix(cases)
    curves = {
        label: model.family.probabilities(model.fitted.likelihood.equations(beta).eta(matrix, None))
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
    axes = Axis(lesson.text("axis_final")), probability_axis(lesson)
    return Chart("fitted", caption, *axes, [curve, *series])
