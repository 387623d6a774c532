"""From probabilities to predicted outcomes, with a slider for the threshold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from logit_report.inference.performance.decisions import by_thresholds
from logit_report.inference.performance.sample import fitted_rows
from logit_report.report.document.chart import Axis, Chart, Series
from logit_report.report.document.elements import Element, Explorer, Maths, Slider
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.sections.performance import threshold_of
from logit_report.report.sections.performance_charts import roc_series
from logit_report.report.textbook.lesson import Lesson
from logit_report.report.textbook.notation import abreast, exact, fraction, number
from logit_report.report.wording import numerals
from logit_report.support.linalg import Array
from logit_report.support.memo import once

_RATES = ("sensitivity", "specificity", "accuracy")


@dataclass(frozen=True)
class Thresholds:
    """The classification of one outcome, `code`, against the rest, at each threshold in `values`.

    `counts` is an array of thresholds × observed × predicted, with the event second. The slider opens at
    the place `start`.
    """

    code: int
    values: Array
    start: int
    counts: Array

    @staticmethod
    @once
    def of(lesson: Lesson) -> Thresholds:
        model, chosen = lesson.model, threshold_of(lesson)
        code = model.family.equations if model.is_ordinal else 1
        values = np.union1d(np.arange(1, 100) / 100, [chosen])
        if model.dataset.frequency[code] < 0.05 * model.dataset.nobs:  # Its probabilities crowd near zero.
            values = np.union1d(values, np.arange(1, 50) / 1000)
        tallies = by_thresholds(fitted_rows(model.fitted), code, values).counts
        below = np.cumsum(tallies, axis=1)[:, :-1]
        counts = np.stack([below, tallies.sum(axis=1, keepdims=True) - below]).T
        return Thresholds(code, values, int(np.searchsorted(values, chosen)), counts.round())

    def rates(self, place: int) -> tuple[float, float, float]:
        counts = self.counts[place]
        specificity, sensitivity = counts.diagonal() / counts.sum(axis=1)
        return sensitivity, specificity, np.trace(counts) / counts.sum()


def classification(lesson: Lesson) -> Iterator[Element]:
    model, thresholds = lesson.model, Thresholds.of(lesson)
    dataset, event = model.dataset, lesson.names.outcome_in_sentence(thresholds.code)
    threshold = numerals.plain(thresholds.values[thresholds.start])
    is_binary = model.family.outcomes == 2
    sample = fitted_rows(model.fitted)
    confusion = thresholds.counts[thresholds.start] if is_binary else sample.accuracy(0.5).confusion.round()
    yield lesson.say("classify_binary" if is_binary else "classify_likeliest", threshold=threshold)
    correct = np.trace(confusion)
    added = " + ".join(map(exact, confusion.diagonal())) if len(confusion) <= 10 else exact(correct)
    share = f"{fraction(added, dataset.nobs)} = {number(correct / dataset.nobs)}"
    yield Maths([rf"\text{{Acc}} = {share}"], worked=True)
    commonest = int(np.argmax(dataset.frequency))
    yield lesson.say(
        "classify_meaning",
        percent=numerals.percent(correct / dataset.nobs),
        commonest=lesson.names.outcome_in_sentence(commonest),
        share=numerals.percent(dataset.frequency[commonest] / dataset.nobs),
    )
    if not is_binary:
        yield lesson.say("one_against_rest", event=event, threshold=threshold)
    yield lesson.say("two_errors", event=event)
    yield Maths([rate_lines(thresholds, thresholds.start)], worked=True)
    yield lesson.say("roc", area=numerals.fixed(sample.ranking(thresholds.code).concordance, 3))
    yield _explorer(lesson, thresholds)


def rate_lines(thresholds: Thresholds, place: int) -> str:
    (right_no, wrong_yes), (wrong_no, right_yes) = (map(exact, row) for row in thresholds.counts[place])
    sensitivity, specificity, _ = map(number, thresholds.rates(place))
    return abreast(
        rf"\text{{Se}} = {fraction(right_yes, f'{right_yes} + {wrong_no}')} = {sensitivity}",
        rf"\text{{Sp}} = {fraction(right_no, f'{right_no} + {wrong_yes}')} = {specificity}",
    )


def _explorer(lesson: Lesson, thresholds: Thresholds) -> Explorer:
    places, start, words = range(len(thresholds.values)), thresholds.start, lesson.words
    rates = [thresholds.rates(place) for place in places]
    points = [[round(100 * (1 - spec), 2), round(100 * sens, 2)] for sens, spec, _ in rates]
    readings = [[f"{numerals.percent(rate)}%" for rate in three] for three in rates]
    cells = [[numerals.whole(count).text for count in counts.ravel()] for counts in thresholds.counts]
    slider = Slider(lesson.text("threshold"), list(map(numerals.plain, thresholds.values)), start)
    names = [lesson.names.outcome_value(code) for code in (0, thresholds.code)]
    if lesson.model.family.outcomes > 2:
        names[0] = lesson.text("other_outcomes")
    table = Table(
        words("title.classification", outcome=lesson.names.outcome),
        words("column.observed"),
        [Column(name, group=words("column.predicted")) for name in names],
        [Row(name, list(map(Cell, cells[start][2 * k : 2 * k + 2]))) for k, name in enumerate(names)],
        key="threshold",
    )
    shown = [(lesson.text(name), text) for name, text in zip(_RATES, readings[start], strict=True)]
    frames = {"points": points, "cells": cells, "readings": readings}
    chart = _roc_chart(lesson, thresholds.code, points[start])
    return Explorer("threshold", lesson.text("hint_threshold"), [slider], shown, [chart], frames, table)


def _roc_chart(lesson: Lesson, code: int, point: list[float]) -> Chart:
    curve = roc_series(lesson.results, lesson.results.outcomes[code], "")
    dot = Series("points", point[:1], point[1:], colour=1, live=True)
    x, y = (Axis(lesson.words(f"figure.{name}"), (-3, 103)) for name in ("false_positives", "sensitivity"))
    return Chart("roc", lesson.text("figure_roc"), x, y, [Series("guide", [0, 100], [0, 100]), *curve, dot])
