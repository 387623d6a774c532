"""The first sections, which lead from the coding of the outcome to the loss."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from logit_report.families.base import sigmoid
from logit_report.report.document.chart import Axis, Chart, Series
from logit_report.report.document.elements import Element, Figures, Maths, Paragraph
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.sections.sample import outcome_table
from logit_report.report.textbook import notation
from logit_report.report.textbook.derivations import derivation
from logit_report.report.textbook.lesson import MOST_EQUATIONS, MOST_TERMS, Coefficient, Lesson, lowered
from logit_report.report.textbook.notation import fraction, number

_MOST_SYMBOLS = 30


def purpose(lesson: Lesson) -> Iterator[Element]:
    """The opening, which every choice of sections keeps."""
    model, names = lesson.model, lesson.names
    yield lesson.say(lesson.variant("purpose"), "lead")
    yield lesson.say("kinds")
    predictors = [names.predictor(predictor) for predictor in lesson.predictors]
    outcome = names.outcome_in_sentence(1)
    if model.family.outcomes > 2:
        outcome = lesson.text("each_value", outcome=names.outcome)
    key = "question" if predictors else "question_alone"
    question = lesson.text(key, outcome=outcome, predictors=predictors, count=model.dataset.nobs)
    yield Paragraph(f"{question} {lesson.text('introduction')}")
    if remarks := [*lesson.reading, *lesson.aliasing]:
        yield Paragraph(" ".join(remarks), "aside")


def coding(lesson: Lesson) -> Iterator[Element]:
    model, names = lesson.model, lesson.names
    base, event = map(names.outcome_in_sentence, (0, 1))
    count = model.family.outcomes
    yield lesson.say(lesson.variant("coding"), event=event, base=base, count=count, last=count - 1)
    yield coding_table(lesson)
    if slopes := lesson.slopes:
        rows = [
            Row("⋮")
            if k is None
            else Row(f"x{lowered(slopes[k].index)}", [Cell(names.column(slopes[k].column))])
            for k in notation.abridged(len(slopes), _MOST_SYMBOLS)
        ]
        notes = [lesson.text("indicators")] if any(factor.levels for factor in model.design.factors) else []
        title, stub, meaning = map(lesson.text, ("symbols", "symbol", "stands_for"))
        yield Table(title, stub, [Column(meaning)], rows, notes)


def odds(lesson: Lesson) -> Iterator[Element]:
    model, frequency, total = lesson.model, lesson.model.dataset.frequency, lesson.model.dataset.nobs
    without, having = frequency[0], frequency[1:].sum() if model.is_ordinal else frequency[1]
    others, events = notation.exact(without), notation.exact(having)
    ratio, log = number(having / without), math.log(having / without)
    yield lesson.say(lesson.variant("odds"))
    if model.is_multinomial:
        yield Maths([r"\text{odds}_k = \frac{p_k}{p_0}, \qquad \eta_k = \ln(\text{odds}_k)"])
        worked = [rf"\text{{odds}}_1 = \frac{{{events} / {total}}}{{{others} / {total}}} = {ratio}"]
    else:
        yield Maths([r"\text{odds} = \frac{p}{1 - p}, \qquad \eta = \text{logit}(p) = \ln(\text{odds})"])
        share = number(having / total, 4 + int(math.log10(total / without)))
        worked = [
            rf"p = \frac{{{events}}}{{{total}}} = {share}",
            rf"\text{{odds}} = \frac{{{share}}}{{1 - {share}}} = {ratio}",
        ]
    yield Maths([*worked, rf"{lesson.eta(0)} = \ln({ratio}) = {number(log)}"], worked=True)
    base, event = map(lesson.names.outcome_in_sentence, (0, 1))
    event = lesson.at_least(1) if model.is_ordinal else event
    yield lesson.say("odds_meaning", ratio=lesson.shown(having / without), event=event, base=base)
    yield lesson.say("sigmoid_multinomial" if model.is_multinomial else "sigmoid_binary")
    yield Maths([r"\sigma(\eta) = \frac{1}{1 + e^{-\eta}}"])
    p = having / (without + having)  # Only those with one of these two outcomes count.
    yield Maths([rf"\sigma({number(log)}) = {notation.sigmoid_of(log)} = {number(p)}"], worked=True)
    yield derivation(lesson, "sigmoid")
    yield lesson.say("sigmoid_meaning")
    reach = max(6.0, abs(log) + 1)
    grid = np.linspace(-reach, reach, 81)
    series = [Series("line", grid, sigmoid(grid)), Series("points", [log], [p], colour=1)]
    axes = Axis(lesson.text("axis_eta"), guide=0), Axis(lesson.text("axis_probability"), guide=0.5)
    yield Figures([Chart("sigmoid", lesson.text("figure_sigmoid"), *axes, series)])


def equation(lesson: Lesson) -> Iterator[Element]:
    model, own = lesson.model, lesson.equation(0)
    offset = ["o"] if model.options.offset else []
    yield lesson.say(lesson.variant("trial"))
    if model.family.outcomes == 2:
        yield Maths(
            [r"P(y) = p^{y} (1 - p)^{1 - y}, \qquad \text{E}(y) = p, \qquad \text{Var}(y) = p\,(1 - p)"]
        )
    else:
        yield Maths([rf"P(y = k) = p_k, \qquad p_0 + \cdots + p_{{{model.family.equations}}} = 1"])
    terms = [
        r"\cdots" if k is None else rf"\beta_{{{lesson.k}{own[k].index}}} {_x(own[k])}"
        for k in notation.abridged(len(own), 5)
    ]
    left = {"binary": r"\eta = \ln\,\frac{p}{1 - p}", "multinomial": r"\eta_k = \ln\,\frac{p_k}{p_0}"}
    yield lesson.say(lesson.variant("equation"), count=model.family.equations)
    lines = notation.sum_lines(left.get(model.family.name, r"\eta"), [*terms, *offset])
    if model.is_ordinal:
        lines.insert(0, r"\ln\,\frac{P(y \ge k)}{P(y < k)} = \eta - \theta_k")
    yield Maths(lines)
    if offset:
        yield lesson.say("offset", name=lesson.names.variable(str(model.options.offset)))
    if not model.separation:
        yield Maths(_fitted_lines(lesson, offset), worked=True)
        yield lesson.say("equation_meaning")
    if model.is_multinomial:
        yield lesson.say("softmax")
        yield Maths(
            [r"p_0 = \frac{1}{1 + \sum_l e^{\eta_l}}, \qquad p_k = \frac{e^{\eta_k}}{1 + \sum_l e^{\eta_l}}"]
        )
        yield derivation(lesson, "softmax")
    if model.is_ordinal:
        yield lesson.say("differences")
        yield Maths(
            [r"p_k = P(y \ge k) - P(y \ge k + 1) = \sigma(\eta - \theta_k) - \sigma(\eta - \theta_{k + 1})"]
        )
        yield derivation(lesson, "latent")
    yield lesson.say(lesson.variant("glm"))
    if model.family.outcomes == 2:
        yield derivation(lesson, "link")


def loss(lesson: Lesson) -> Iterator[Element]:
    model = lesson.model
    count, outcomes = model.dataset.nobs, model.family.outcomes
    yield lesson.say("likelihood")
    if model.family.name == "binary":
        own, log = r"p_i^{y_i} (1 - p_i)^{1 - y_i}", r"[y_i\,\ln\,p_i + (1 - y_i)\,\ln(1 - p_i)]"
    else:
        own, log = "p_{y_i, i}", r"\ln\,p_{y_i, i}"
    yield Maths([rf"L(\beta) = \prod_i {own}"])
    yield lesson.say("log_likelihood")
    mean = r"J(\beta) = -\frac{\ell(\beta)}{n} = \frac{1}{n} \sum_i J_i"
    yield Maths([rf"\ell(\beta) = \ln\,L = \sum_i {log}", mean])
    worked = []
    if not (model.options.offset or model.is_ordinal):
        worked.append(rf"J(0) = -\ln(1 / {outcomes}) = {number(math.log(outcomes))}")
    if not model.separation:
        quotient = fraction(number(-model.fitted.loss), count)
        worked.append(rf"J(\hat{{\beta}}) = -{quotient} = {number(model.fitted.loss / count)}")
    if worked:
        yield Maths(worked, worked=True)
    yield lesson.say("loss_separated" if model.separation else "loss_meaning")
    yield derivation(lesson, lesson.variant("convex"))


def coding_table(lesson: Lesson) -> Table:
    """The report's table of the outcome, with an ordinal one numbered from 0 as the formulas number it."""
    table = outcome_table(lesson)
    if not lesson.model.is_ordinal:
        return table
    rows = [Row(row.label, [Cell(f"k = {k}"), *row.cells[1:]]) for k, row in enumerate(table.rows)]
    return replace(table, rows=rows)


def _fitted_lines(lesson: Lesson, offset: list[str]) -> list[str]:
    lines = []
    for equation in notation.abridged(lesson.equations, MOST_EQUATIONS):
        if equation is None:
            lines.append(r"\vdots")
            continue
        own = lesson.equation(equation)
        terms = [
            r"\cdots"
            if k is None
            else rf"{lesson.number(own[k].estimate.value)}\,{_x(own[k])}".removesuffix(r"\,")
            for k in notation.abridged(len(own), MOST_TERMS)
        ]
        lines += notation.sum_lines(lesson.eta(equation, is_estimate=True), [*terms, *offset])
    cuts = [f"{cut.hat} = {lesson.number(cut.estimate.value)}" for cut in lesson.cuts]
    return lines + notation.in_lines(cuts, 4)


def _x(coefficient: Coefficient) -> str:
    return f"x_{{{coefficient.index}}}" if coefficient.index else ""
