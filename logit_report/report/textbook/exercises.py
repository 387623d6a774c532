"""Exercises on the reader's own numbers, with their answers folded away or left out."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from logit_report.families.base import sigmoid
from logit_report.report.document.elements import Element, Fold, Maths, Paragraph
from logit_report.report.textbook.classification import Thresholds, rate_lines
from logit_report.report.textbook.inference import kind_of, reference_of, unit_of
from logit_report.report.textbook.lesson import BETA, Lesson
from logit_report.report.textbook.notation import abreast, exact, fraction, number, operand, product
from logit_report.report.textbook.prediction import Case
from logit_report.report.wording import numerals
from logit_report.support.distributions import critical_z

_LARGEST_POWER = 20  # A larger log odds ratio would give a number too unwieldy for an exercise.
_ROUND_PROBABILITIES = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9, 0.05, 0.01)


@dataclass(frozen=True)
class _Exercise:
    question: str
    lines: list[str]
    remark: str


def exercises(lesson: Lesson) -> Iterator[Element]:
    """A page with only some sections gets only the exercises that those prepare for."""
    makers = [("odds", _logit), ("descent", _half_step)]
    if lesson.model.separation:
        makers.append(("separation", _doubling))
    else:
        makers += [
            ("equation", _other_case),
            ("ratios", _other_ratio),
            ("wald", _other_level),
            ("equation", _given_probability),
            ("classification", _other_threshold),
            ("loss", _criterion),
        ]
    taught = [make for section, make in makers if section in lesson.sections] or [make for _, make in makers]
    for count, exercise in enumerate(filter(None, (make(lesson) for make in taught)), 1):
        yield Paragraph(lesson.text("exercise.numbered", number=count, question=exercise.question))
        if lesson.answers:
            answer = Maths(exercise.lines, worked=True), Paragraph(exercise.remark)
            yield Fold(lesson.text("exercise.answer", number=count), answer)


def _worded(lesson: Lesson, key: str, lines: list[str], **fields: object) -> _Exercise:
    question, remark = (lesson.text(f"exercise.{key}{part}", **fields) for part in ("", "_answer"))
    return _Exercise(question, lines, remark)


def _logit(lesson: Lesson) -> _Exercise | None:
    having, total = lesson.model.dataset.frequency[0], lesson.model.dataset.nobs
    ratio = having / (total - having)
    odds = rf"\text{{odds}} = {fraction(exact(having), f'{total} - {exact(having)}')} = {number(ratio)}"
    lines = [abreast(odds, rf"\eta = \ln({number(ratio)}) = {number(math.log(ratio))}")]
    base = lesson.names.outcome_in_sentence(0)
    return _worded(lesson, "logit", lines, base=base, having=round(having), total=total)


def _half_step(lesson: Lesson) -> _Exercise | None:
    run, coefficient = lesson.walk.main, (lesson.slopes or lesson.followed)[0]
    if run.steps < 2:
        return None
    before, slope, rate = run.betas[1, coefficient.place], run.gradients[1, coefficient.place], run.rate / 2
    working = f"{number(before)} - {product(exact(rate), number(slope))} = {number(before - rate * slope)}"
    line = f"{coefficient.symbol(lesson.b)}^{{(2)}} = {working}"
    figures = {"value": lesson.shown(before), "slope": lesson.shown(slope), "rate": numerals.plain(rate)}
    return _worded(lesson, "step", [line], symbol=coefficient.plain_symbol(lesson.b), **figures)


def _doubling(lesson: Lesson) -> _Exercise | None:
    lines = [rf"-\ln(\sigma({eta})) = {number(math.log1p(math.exp(-eta)))}" for eta in (3, 6)]
    return _worded(lesson, "doubling", lines)


def _other_case(lesson: Lesson) -> _Exercise | None:
    if not lesson.slopes:
        return None
    case = Case.of(lesson, 0.75)
    question = lesson.text("exercise.case", settings=case.settings)
    return _Exercise(question, case.lines, case.meaning(lesson))


def _other_ratio(lesson: Lesson) -> _Exercise | None:
    """Asks for the odds ratio of several units, or of a level and its reference the other way round."""
    for c in lesson.slopes:
        kind, beta = kind_of(lesson, c), lesson.number(c.estimate.value)
        name, target = lesson.names.column(c.column), lesson.names.target(0)
        if kind == "level" and abs(c.estimate.value) < _LARGEST_POWER:
            line = rf"\text{{OR}} = e^{{-{operand(beta)}}} = {number(math.exp(-c.estimate.value))}"
            reference = reference_of(lesson, c)
            return _worded(lesson, "reverse", [line], name=name, target=target, reference=reference)
        if kind != "unit":
            continue
        values = lesson.walk.column(c.position) * lesson.walk.deviations[c.position]
        unit = unit_of(lesson, c)
        multiple = next((k for k in (5, 2) if k * unit < np.ptp(values)), -1)
        if abs(power := multiple * unit * c.estimate.value) < _LARGEST_POWER:
            line = rf"\text{{OR}} = e^{{{product(exact(multiple * unit), beta)}}} = {number(math.exp(power))}"
            amount = numerals.plain(multiple * unit)
            return _worded(lesson, "units", [line], name=name, target=target, amount=amount)
    return None


def _other_level(lesson: Lesson) -> _Exercise | None:
    c, level = (lesson.slopes or lesson.coefficients)[0], 0.9 if lesson.level == 0.99 else 0.99
    z, value, error = round(critical_z(level), 3), c.estimate.value, c.estimate.error
    margin = product(exact(z), number(error, lesson.digits))
    limits = [
        f"{lesson.number(value)} {sign} {margin} = {number(value + direction * z * error, 3)}"
        for sign, direction in (("-", -1), ("+", 1))
    ]
    symbol, alpha = c.plain_symbol(BETA), numerals.plain(1 - level)
    question = lesson.text("exercise.level", level=round(100 * level), symbol=symbol, z=z, alpha=alpha)
    verdict = "exercise.level_excludes" if abs(value) > z * error else "exercise.level_includes"
    return _Exercise(question, limits, lesson.text(verdict))


def _given_probability(lesson: Lesson) -> _Exercise | None:
    """Asks at which value a lone measurement gives a round probability. The answer lies within the data."""
    own = lesson.coefficients
    is_simple = lesson.model.family.name == "binary" and [c.index for c in own] == [0, 1]
    if not is_simple or lesson.model.options.offset:
        return None
    predictor, (intercept, slope) = lesson.displayed[0], (c.estimate.value for c in own)
    if predictor.levels or lesson.names.kind(predictor) != "number" or abs(own[1].estimate.statistic) < 1e-3:
        return None
    values = predictor.values(lesson.walk.block.unencoded())
    low, high = np.sort(sigmoid(intercept + slope * np.array([values.min(), values.max()], float)))
    p = next((p for p in _ROUND_PROBABILITIES if low <= p <= high), None)
    if p is None:
        return None
    logit = math.log(p / (1 - p))
    quotient = fraction(f"{number(logit)} - {operand(lesson.number(intercept))}", lesson.number(slope))
    rule = fraction(rf"\eta - {own[0].hat}", own[1].hat)
    lines = [
        rf"\eta = \ln({p} / {exact(1 - p)}) = {number(logit)}",
        rf"x_1 = {rule} = {quotient} = {number((logit - intercept) / slope, 4, 1)}",
    ]
    name, event = lesson.names.column(own[1].column), lesson.names.outcome_in_sentence(1)
    return _worded(lesson, "reach", lines, name=name, event=event, p=p)


def _other_threshold(lesson: Lesson) -> _Exercise | None:
    """Asks for the rates at a threshold near the event's share, where both predictions are sure to occur."""
    thresholds, dataset = Thresholds.of(lesson), lesson.model.dataset
    place = int(np.argmin(np.abs(thresholds.values - dataset.frequency[thresholds.code] / dataset.nobs)))
    (_, wrong), (_, right) = thresholds.counts[place]
    if not (lesson.slopes and right):
        return None
    share = fraction(exact(right), f"{exact(right)} + {exact(wrong)}")
    return _worded(
        lesson,
        "threshold",
        [rate_lines(thresholds, place), rf"\text{{PPV}} = {share} = {number(right / (right + wrong))}"],
        threshold=numerals.plain(thresholds.values[place]),
        event=lesson.names.outcome_in_sentence(thresholds.code),
        right=round(right),
        events=round(thresholds.counts[place, 1].sum()),
        wrong=round(wrong),
        others=round(thresholds.counts[place, 0].sum()),
    )


def _criterion(lesson: Lesson) -> _Exercise | None:
    figures, count = lesson.statistics, lesson.model.fitted.rank
    working = rf"-2 \times {operand(number(figures['loglik']))} + 2 \times {count}"
    line = rf"\text{{AIC}} = {working} = {figures['aic']:.2f}"
    return _worded(lesson, "criterion", [line], loglik=lesson.shown(figures["loglik"]), count=count)
