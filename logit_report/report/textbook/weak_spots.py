"""The assumptions of the model, tested on this data: collinearity, form, outliers and proportional odds."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from logit_report.families.base import sigmoid
from logit_report.inference.diagnostics.checks import HIGH_COOKS_DISTANCE, HIGH_INFLATION
from logit_report.inference.estimates.predictors import find_predictor
from logit_report.report.document.chart import MOST_SERIES, Axis, Chart, Series
from logit_report.report.document.elements import Element, Figures, Heading, Maths
from logit_report.report.sections.diagnostics import (
    clearly_curved,
    collinearity_table,
    influence_table,
    linearity_table,
)
from logit_report.report.sections.probabilities import value_axis
from logit_report.report.textbook.lesson import Lesson
from logit_report.report.textbook.notation import abreast, fraction, number, operand
from logit_report.report.textbook.shares import Split, group_means
from logit_report.report.wording import numerals

_NEAR_COPY = 0.98  # An imagined second measurement has this correlation with the first.


def weak_spots(lesson: Lesson) -> Iterator[Element]:
    for name, blocks in (("collinearity", _collinearity), ("form", _form), ("outliers", _outliers)):
        yield Heading(lesson.text(f"weak.{name}_title"))
        yield lesson.say(f"weak.{name}")
        yield from blocks(lesson)


def _collinearity(lesson: Lesson) -> Iterator[Element]:
    model = lesson.model
    yield Maths([r"\text{VIF}_j = \frac{1}{1 - R_j^2}"])
    if len(model.terms) > 1:
        inflation = lesson.checks.inflation["adjusted_gvif"].to_numpy()
        worst = int(np.argmax(np.nan_to_num(inflation)))
        yield collinearity_table(lesson)
        yield lesson.say(
            "weak.inflated" if inflation[worst] ** 2 > HIGH_INFLATION else "weak.not_inflated",
            name=lesson.names.term(model.terms[worst]),
            factor=numerals.visible(inflation[worst], 2),
        )
    else:
        yield lesson.say("weak.one_term")
    if lesson.slopes:
        slope, factor = lesson.slopes[0], 1 / (1 - _NEAR_COPY**2)
        yield lesson.say("weak.near_copy", name=lesson.names.column(slope.column), correlation=_NEAR_COPY)
        error = slope.estimate.error
        grown = rf"{number(error)} \times \sqrt{{{factor:.2f}}} = {number(error * math.sqrt(factor))}"
        inflated = rf"\text{{VIF}} = {fraction(1, f'1 - {_NEAR_COPY}^2')} = {factor:.2f}"
        yield Maths([abreast(inflated, slope.symbol(r"\text{SE}") + f" = {grown}")], worked=True)


def _form(lesson: Lesson) -> Iterator[Element]:
    tests = lesson.checks.linearity.dropna()
    if tests.empty:
        yield lesson.say("weak.no_lines")
        return
    name, p_value = tests.sort_values("p_value", kind="stable")[["term", "p_value"]].to_numpy()[0]
    yield lesson.say("weak.form_null")
    yield linearity_table(lesson)
    yield Figures([_form_chart(lesson, name)])
    is_small, p = p_value < 1 - lesson.level, lesson.numerals.p_phrase(p_value)
    verdict = "curved" if clearly_curved(lesson) else "by_chance" if is_small else "not_curved"
    yield lesson.say(f"weak.{verdict}", name=lesson.names.variable(name), p=p, count=len(tests))


def _form_chart(lesson: Lesson, name: str) -> Chart:
    """Observed shares beside the model's mean probability for the same groups."""
    block, split = lesson.walk.block, Split.of(lesson)
    predictor = find_predictor(name, lesson.predictors)
    values = predictor.values(block.unencoded())
    fitted = sigmoid(lesson.model.equations.of(block)[split.equation])
    x, observed, expected = group_means(lesson, values, split.weights, split.events, fitted)
    series = [
        Series("path", x, expected, label=lesson.text("weak.model"), colour=1),
        Series("points", x, observed, label=lesson.text("weak.observed"), colour=0),
    ]
    caption = lesson.text("weak.figure_form", event=split.name)
    axes = value_axis(lesson, predictor, values), Axis(lesson.text("axis_probability"))
    return Chart("form", caption, *axes, series)


def _outliers(lesson: Lesson) -> Iterator[Element]:
    model, records, rank = lesson.model, lesson.checks.influential, lesson.fitted.rank
    if not len(records):
        return
    cook, leverage, residual, row = records[0]
    yield influence_table(lesson)
    if model.family.name == "binary":
        yield lesson.say("weak.cook")
        yield Maths([r"D = \frac{r^2\,h}{k\,(1 - h)}"])
        h = number(leverage, 4 + max(int(-math.log10(max(1 - leverage, 1e-9))), 0))
        quotient = fraction(rf"{operand(number(abs(residual)))}^2 \times {h}", rf"{rank} \times (1 - {h})")
        yield Maths([f"D = {quotient} = {number(cook)}"], worked=True)
    yield lesson.say("weak.shift", row=str(int(row)))
    root = rf"\sqrt{{{rank} \times {number(cook)}}}"
    yield Maths([rf"\sqrt{{k\,D}} = {root} = {number(math.sqrt(rank * cook))}"], worked=True)
    verdict = "weak.influential" if cook > HIGH_COOKS_DISTANCE else "weak.not_influential"
    yield lesson.say(verdict, limit=HIGH_COOKS_DISTANCE)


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
    axes = Axis("η"), Axis(lesson.text("axis_log_odds"))
    return Chart("parallel", lesson.text("figure_parallel"), *axes, series)
