"""What the learning rate does."""

from __future__ import annotations

from collections.abc import Iterator

from logit_report.report.document.chart import Chart, Series
from logit_report.report.document.elements import Element, Figures, Maths
from logit_report.report.textbook import landscape
from logit_report.report.textbook.derivations import derivation
from logit_report.report.textbook.lesson import Lesson
from logit_report.report.textbook.notation import abreast, fraction, number
from logit_report.report.wording import numerals

_COMPARED_STEPS = 20


def learning_rate(lesson: Lesson) -> Iterator[Element]:
    walk = lesson.walk
    if walk.main.arrived and not walk.main.steps:
        yield lesson.say("no_descent")
        return
    if lesson.model.separation:
        yield lesson.say("rates_separated")
        yield landscape.explorer(lesson)
        return
    steepest, overshoots = number(walk.steepest, 4, 0), 1 / walk.steepest
    yield lesson.say("curvature")
    limits = [
        rf"\frac{{{k}}}{{\lambda}} = {fraction(k, steepest)} = {number(k * overshoots, 3, 0)}" for k in (1, 2)
    ]
    yield Maths([abreast(rf"\lambda = {steepest}", *limits)], worked=True)
    yield lesson.say(
        "rates", overshoots=numerals.significant(overshoots, 3), fails=numerals.significant(2 * overshoots, 3)
    )
    if lesson.model.is_ordinal:
        yield lesson.say("rates_ordinal")
    yield derivation(lesson, "rate")
    yield landscape.explorer(lesson)
    runs = [
        walk.run(float(f"{multiple * overshoots:.2g}"), _COMPARED_STEPS)
        for multiple in (0.02, 0.5, 1.85, 2.3)
    ]
    series = [
        Series("path", range(run.steps + 1), run.losses, label=f"α = {numerals.plain(run.rate)}")
        for run in runs
    ]
    yield Figures([Chart("rates", lesson.text("figure_rates"), *landscape.loss_axes(lesson), series)])
