"""The gradient, the update rule, and where it leads."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from logit_report.report.document.elements import Element, Figures, Maths, Paragraph
from logit_report.report.document.table import Column, Row, Table
from logit_report.report.sections.appendix import spread_steps
from logit_report.report.textbook import notation
from logit_report.report.textbook.derivations import derivation
from logit_report.report.textbook.lesson import Coefficient, Lesson
from logit_report.report.textbook.notation import abreast, fraction, number, product
from logit_report.report.textbook.prediction import fitted_curve
from logit_report.report.wording import numerals

_MOST_LISTED = 12
_FIRST_UPDATES = 3
_ARRIVED = 1e-3  # The descent has arrived within this many standard errors of the fit's estimates.


def gradient(lesson: Lesson) -> Iterator[Element]:
    model, walk, slopes, k = lesson.model, lesson.walk, lesson.slopes, lesson.k
    if walk.is_sampled:
        yield lesson.say("sample", "caution", count=len(walk.block.rows), total=model.dataset.rows_used)
    if slopes and lesson.standardise:
        yield lesson.say("standardise" if model.design.coding.intercept else "rescale")
        yield Maths([r"z_j = \frac{x_j - m_j}{s_j}"])
        parts = [_standardised(lesson, coefficient) for coefficient in slopes[:_MOST_LISTED]]
        lines = notation.in_lines(parts, 3)
        if len(slopes) > _MOST_LISTED:
            lines.append(r"\vdots")
        yield Maths(lines, worked=True)
    elif slopes:
        yield lesson.say("unscaled")
    yield lesson.say(lesson.variant("gradient"), cut="t" if lesson.standardise else "θ")
    derivative = fraction(r"\partial J", rf"\partial {lesson.b}_{{{k}j}}")
    error = "A_i + B_i - 1" if model.is_ordinal else f"p_{{{k}i}} - y_{{{k}i}}"
    yield Maths([rf"g_{{{k}j}} = {derivative} = \frac{{1}}{{n}} \sum_i ({error})\,{lesson.z}_{{j,i}}"])
    if model.design.coding.intercept and not model.is_ordinal:
        yield lesson.say("gradient_intercept", z=lesson.z)
    yield derivation(lesson, lesson.variant("gradient"))
    if model.is_ordinal:
        yield lesson.say("start_ordinal")
        yield Maths(_first_cuts(lesson), worked=True)
    elif model.options.offset:
        yield lesson.say("start")
    else:
        event = lesson.names.outcome_in_sentence(1)
        yield lesson.say("gradient_at_zero", outcomes=model.family.outcomes, event=event, z=lesson.z)
    yield Maths([_first_slope(lesson, coefficient) for coefficient in lesson.followed], worked=True)
    yield lesson.say("gradient_meaning")


def updates(lesson: Lesson) -> Iterator[Element]:
    run, b = lesson.walk.main, lesson.b
    yield lesson.say("update", rate=numerals.plain(run.rate))
    yield Maths([rf"{b} \leftarrow {b} - \alpha\,\nabla J({b})"])
    if run.steps:
        shown = (lesson.slopes or lesson.followed)[0]
        steps = range(min(run.steps, _FIRST_UPDATES))
        yield Maths([update(lesson, shown, step) for step in steps], worked=True)
    yield lesson.say("update_rises" if run.has_risen else "update_meaning")
    yield _steps_table(lesson)
    if not lesson.model.separation:
        yield from _arrival(lesson)


def update(lesson: Lesson, coefficient: Coefficient, step: int) -> str:
    """One coefficient's move from this step to the next."""
    run = lesson.walk.main
    before, after = map(number, run.betas[step : step + 2, coefficient.place])
    move = product(notation.exact(run.rate), number(run.gradients[step, coefficient.place]))
    return rf"{coefficient.symbol(lesson.b)}^{{({step + 1})}} = {before} - {move} = {after}"


def no_minimum(lesson: Lesson) -> Iterator[Element]:
    model, walk, run = lesson.model, lesson.walk, lesson.walk.main
    yield Paragraph(lesson.separation[0], "caution")
    yield lesson.say("separation")
    yield Maths([rf"-\ln(\sigma({t})) = {number(np.log1p(np.exp(-t)))}" for t in (1, 2, 4, 8)], worked=True)
    lowest = numerals.plain(round(model.fitted.loss / model.dataset.nobs, 4))
    yield lesson.say("separation_meaning", steps=run.steps, loss=lesson.shown(run.losses[-1]), limit=lowest)
    betas = {
        lesson.text("after_steps", steps=step): walk.objective.to_working @ run.betas[step]
        for step in (min(step, run.steps) for step in (3, 30, 1000))
    }
    if chart := fitted_curve(lesson, betas):
        yield Figures([chart])
    yield Paragraph(lesson.pointing(lesson.text("separation_errors"), "tables_infinite"))


def _standardised(lesson: Lesson, coefficient: Coefficient) -> str:
    mean, deviation = lesson.walk.means[coefficient.position], lesson.walk.deviations[coefficient.position]
    centred = f"x_{{{coefficient.index}}}"
    if abs(mean) > 1e-12 * deviation:
        centred += f" {'+' if mean < 0 else '-'} {lesson.number(abs(mean))}"
    return f"z_{{{coefficient.index}}} = {fraction(centred, lesson.number(deviation))}"


def _first_cuts(lesson: Lesson) -> list[str]:
    frequency, lines = lesson.model.dataset.frequency, []
    for cut in lesson.cuts[:_MOST_LISTED]:
        below, above = (notation.exact(part.sum()) for part in np.split(frequency, [cut.equation + 1]))
        value = number(round(lesson.walk.start[cut.place], 12))
        lines.append(rf"{cut.symbol(lesson.b)}^{{(0)}} = \ln({below} / {above}) = {value}")
    return lines


def _first_slope(lesson: Lesson, coefficient: Coefficient) -> str:
    model, walk, rows = lesson.model, lesson.walk, lesson.walk.block.rows
    slope = number(walk.main.gradients[0, coefficient.place])
    if model.options.offset or model.is_ordinal:  # The rows' probabilities differ, so no short sum gives it.
        return f"{coefficient.symbol('g')} = {slope}"
    column, events = walk.column(coefficient.position), rows.weights * (rows.y == 1)
    means = np.array([np.average(column, weights=weights) for weights in (rows.weights, events)])
    means[np.abs(means) < 1e-10 * np.abs(column).max()] = 0  # So small a value is rounding error.
    digits = 4 if lesson.standardise else lesson.digits + 2  # The two terms nearly cancel for raw columns.
    overall, among = (notation.shortest(mean, digits) for mean in means)
    share = notation.shortest(events.sum() / walk.frequency, digits)
    working = f"{fraction(overall, model.family.outcomes)} - {product(share, among)}"
    return f"{coefficient.symbol('g')} = {working} = {slope}"


def _steps_table(lesson: Lesson) -> Table:
    run, followed = lesson.walk.main, lesson.followed
    rows = []
    for step in sorted({*range(min(_FIRST_UPDATES + 1, run.steps)), *spread_steps(run.steps + 1, 9)}):
        cells = [lesson.shown(run.betas[step, c.place]) for c in followed]
        cells += [numerals.fixed(run.gradients[step, c.place], 4) for c in followed]
        rows.append(Row(f"{step:,}", [*cells, numerals.fixed(run.losses[step], 6)]))
    columns = [Column(c.plain_symbol(lesson.b), group=lesson.text("coefficients")) for c in followed]
    columns += [Column(c.plain_symbol("g"), group=lesson.text("gradients")) for c in followed]
    columns.append(Column(lesson.text("loss_column")))
    notes = []
    if len(followed) < len(lesson.coefficients):
        notes.append(lesson.text("more_coefficients", shown=len(followed), count=len(lesson.coefficients)))
    return Table(lesson.words("title.history"), lesson.text("step"), columns, rows, notes, key="steps")


def _arrival(lesson: Lesson) -> Iterator[Element]:
    walk, run = lesson.walk, lesson.walk.main
    if run.has_failed or (walk.never_settles(run.rate) and not run.arrived):
        rate, safe = map(numerals.plain, (run.rate, walk.safe_rate))
        yield lesson.say("too_fast", "caution", rate=rate, safe=safe)
        return
    raw = walk.raw(run.betas[-1])
    gap = max(abs(raw[c.place] - c.estimate.value) / c.estimate.error for c in lesson.coefficients)
    arrived = run.arrived and (walk.is_sampled or gap < _ARRIVED)
    length = numerals.significant(float(np.linalg.norm(run.gradients[-1])), 2)
    sentences = [lesson.text("arrived" if arrived else "not_arrived", steps=run.steps, length=length)]
    if not arrived:
        valley = "valley" if lesson.standardise else "slow_raw"
        sentences.append(lesson.text("slow_rate" if run.rate < walk.safe_rate / 3 else valley))
    symbols = {c.place: c.hat if arrived else c.symbol() for c in lesson.coefficients}
    if lesson.standardise and lesson.slopes:
        yield Paragraph(" ".join([*sentences, lesson.text("undo")]))
        yield from _undone(lesson, symbols)
    else:
        yield Paragraph(" ".join(sentences))
        values = [f"{symbols[c.place]} = {lesson.number(raw[c.place])}" for c in lesson.followed]
        yield Maths([abreast(*values)], worked=True)
    meaning = "arrival_sample" if walk.is_sampled else "arrival" if arrived else "arrival_short"
    yield lesson.say(meaning, gap=numerals.significant(gap, 2), steps=len(lesson.model.fitted.history) - 1)


def _undone(lesson: Lesson, symbols: Mapping[int, str]) -> Iterator[Element]:
    """Converts the standardised coefficients to the formula's own, whose `symbols` go by their places."""
    walk, slopes, show = lesson.walk, lesson.slopes, lesson.number
    beta, raw = walk.main.betas[-1], walk.raw(walk.main.betas[-1])
    k = "1," if lesson.model.is_multinomial else ""
    rules = [rf"\beta_{{{k}j}} = \frac{{b_{{{k}j}}}}{{s_j}}"]
    lines = []
    for c in slopes[:_MOST_LISTED]:
        quotient = fraction(show(beta[c.place]), show(walk.deviations[c.position]))
        lines.append(f"{symbols[c.place]} = {quotient} = {show(raw[c.place])}")
    if lesson.model.design.coding.intercept:
        constant, sign = (lesson.cuts[0], 1) if lesson.cuts else (lesson.coefficients[0], -1)
        operation = "+" if sign > 0 else "-"
        rules.append(rf"{constant.symbol()} = {constant.symbol('b')} {operation} \sum_j \beta_{{{k}j}}\,m_j")
        terms = [product(show(sign * raw[c.place]), show(walk.means[c.position])) for c in slopes]
        if len(slopes) > _MOST_LISTED:
            terms = [show(raw[constant.place] - beta[constant.place])]
        terms.insert(0, show(beta[constant.place]))
        lines += notation.sum_lines(symbols[constant.place], terms, show(raw[constant.place]))
    yield Maths([abreast(*rules)])
    yield Maths(lines, worked=True)
