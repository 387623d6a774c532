"""One step of the descent, row by row, so that the loss and the gradient can be added up by hand."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from logit_report.families.base import sigmoid
from logit_report.report.document.elements import Element, Maths
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.textbook import notation
from logit_report.report.textbook.descent import update
from logit_report.report.textbook.lesson import MOST_EQUATIONS, Coefficient, Lesson, lowered
from logit_report.report.textbook.notation import fraction, number
from logit_report.report.wording import numerals
from logit_report.support.linalg import Array

_MOST_REAL_COLUMNS = 4
# Two columns vary in the made-up rows. These are their distances from the mean, in standard deviations.
_MADE_UP = np.array([[-1.5, -0.7, 0.1, 0.8, 1.6], [0.9, -1.1, 1.3, -0.4, -0.8]])
_MADE_UP_OUTCOMES = np.array([0, 1, 0, 1, 2])


@dataclass(frozen=True)
class _Rows:
    """The rows to work by hand. `x` is columns × rows, and the `shown` slopes' columns are printed."""

    labels: list[str]
    x: Array
    y: Array
    counts: Array
    offset: Array
    shown: list[Coefficient]


@dataclass(frozen=True)
class _Sheet:
    """Each row's figures at one set of coefficients. `errors` are the derivatives of the loss by η₁."""

    z: Array
    etas: Array
    probabilities: dict[str, Array]
    losses: Array
    errors: Array


def by_hand(lesson: Lesson) -> Iterator[Element]:
    run, step = lesson.walk.main, min(lesson.walk.main.steps, 1)
    rows = _real_rows(lesson) if lesson.shows_rows else _made_up_rows(lesson)
    beta = run.betas[step]
    sheet = _sheet(lesson, rows, beta)
    own = [c for c in lesson.equation(0) if not c.index or c in rows.shown]
    yield lesson.say("hand_real" if lesson.shows_rows else "hand_made_up", step=step, count=len(rows.y))
    used = [*own, *lesson.cuts[: rows.y.max() + 1]]
    values = [f"{c.symbol(lesson.b)} = {number(beta[c.place])}" for c in used]
    yield Maths(notation.in_lines(values, 4), worked=True)
    yield lesson.say("hand_first")
    yield Maths(_first_row(lesson, rows, sheet, beta), worked=True)
    yield _table(lesson, rows, sheet)
    yield lesson.say("hand_sums")
    count = notation.exact(rows.counts.sum())
    sums = {"J": sheet.losses} | {c.symbol("g"): sheet.errors * sheet.z[c.position] for c in own}
    totals = {name: _total(rows, values) for name, values in sums.items()}
    means = [
        f"{name} = {fraction(number(total), count)} = {number(total / rows.counts.sum())}"
        for name, total in totals.items()
    ]
    yield Maths(notation.in_lines(means, 3), worked=True)
    if not lesson.shows_rows:
        yield lesson.say("hand_all", count=lesson.model.dataset.nobs)
    elif run.steps > step and own:
        yield lesson.say("hand_next", step=step)
        yield Maths([update(lesson, coefficient, step) for coefficient in own], worked=True)


def _real_rows(lesson: Lesson) -> _Rows:
    rows, arrays = lesson.walk.block.rows, lesson.results.arrays()
    labels = [str(int(position) + 1) for position in np.sort(rows.position)]
    shown = lesson.slopes[:_MOST_REAL_COLUMNS]
    return _Rows(labels, arrays.x.T, arrays.y, arrays.weight, arrays.offset, shown)


def _made_up_rows(lesson: Lesson) -> _Rows:
    """Rows of round values, made from each column's mean and spread. The other columns add nothing to η."""
    walk, count, shown = lesson.walk, len(_MADE_UP_OUTCOMES), _free_slopes(lesson)[: len(_MADE_UP)]
    x = np.repeat(walk.means[:, None], count, axis=1)
    if lesson.model.design.coding.intercept:
        x[0] = 1
    for coefficient, distances in zip(shown, _MADE_UP, strict=False):
        position = coefficient.position
        values = walk.column(position) * walk.deviations[position] + walk.means[position]
        if np.isin(values.round(9), (0, 1)).all():
            x[position] = distances > 0.5
            continue
        decimals = 1 - math.floor(math.log10(3 * values.std() or 1))
        if np.allclose(values, values.round(), rtol=0, atol=1e-9) and values.std() > 0.1:
            decimals = min(decimals, 0)
        low, high = np.quantile(values, [0.05, 0.95])
        x[position] = (values.mean() + values.std() * distances).clip(low, high).round(decimals)
    y = np.minimum(_MADE_UP_OUTCOMES, lesson.model.family.equations)
    return _Rows([f"({row + 1})" for row in range(count)], x, y, np.ones(count), np.zeros(count), shown)


def _free_slopes(lesson: Lesson) -> list[Coefficient]:
    """The slopes that share no variable, so that no made-up row has an age of 20 and an age² of 900."""
    pieces, taken = lesson.model.design.coding.pieces, set[str]()
    free = []
    for slope in lesson.slopes:
        names = {name for factor, _ in pieces[slope.column] for name in factor.expression.variables}
        if not names & taken:
            free.append(slope)
            taken |= names
    return free


def _sheet(lesson: Lesson, rows: _Rows, beta: Array) -> _Sheet:
    walk, family, places = lesson.walk, lesson.model.family, np.arange(len(rows.y))
    z = (rows.x - walk.means[:, None]) / walk.deviations[:, None]
    z[np.abs(z) < 1e-12 * np.abs(z).max(axis=1, keepdims=True)] = 0  # So small a value is rounding error.
    logits = walk.to_equations @ beta @ z + rows.offset
    loglik, score = family.loglik_and_score(logits, rows.y)
    if not lesson.model.is_ordinal:
        name = "p₁" if lesson.model.is_multinomial else "p"
        return _Sheet(z, logits, {name: family.probabilities(logits)[1]}, -loglik, -score[0])
    at_least = np.vstack([np.ones(len(places)), sigmoid(logits), np.zeros(len(places))])
    probabilities = {"A": at_least[rows.y, places], "B": at_least[rows.y + 1, places]}
    return _Sheet(z, logits[:1] + beta[lesson.cuts[0].place], probabilities, -loglik, -score.sum(axis=0))


def _first_row(lesson: Lesson, rows: _Rows, sheet: _Sheet, beta: Array) -> list[str]:
    model, y, etas, lines = lesson.model, int(rows.y[0]), sheet.etas[:, 0], []
    for equation in range(min(lesson.equations, MOST_EQUATIONS)):
        terms = lesson.products(equation, beta, sheet.z[:, 0], 4, rows.offset[0])
        lines += notation.sum_lines(lesson.eta(equation), terms, number(etas[equation]))
    loss = number(sheet.losses[0])
    if not 1e-3 < sheet.losses[0] < 7:  # Four digits of a probability so near 0 or 1 would not give the loss.
        return lines
    if model.is_ordinal:
        for name, k, edge in (("A", y, "1"), ("B", y + 1, "0")):
            if 0 < k <= len(lesson.cuts):
                cut = notation.operand(number(beta[lesson.cuts[k - 1].place]))
                edge = rf"\sigma({number(etas[0])} - {cut}) = {number(sheet.probabilities[name][0], 5)}"
            lines.append(f"{name} = {edge}")
        at_least, above = (notation.shortest(p[0], 5) for p in sheet.probabilities.values())
        return [*lines, rf"J_1 = -\ln({at_least} - {above}) = {loss}"]
    if model.is_multinomial:
        powers = ["1", *(f"e^{{{number(eta)}}}" for eta in etas)]
        total = " + ".join(powers) if len(etas) <= 3 else number(1 + np.exp(etas).sum())
        own = number(math.exp(-sheet.losses[0]))
        return [*lines, f"p_{{{y}}} = {fraction(powers[y], total)} = {own}", rf"J_1 = -\ln({own}) = {loss}"]
    p = number(sheet.probabilities["p"][0], 4 if sheet.probabilities["p"][0] < 0.95 else 7)
    own = p if y else f"1 - {p}"
    return [*lines, f"p = {notation.sigmoid_of(etas[0])} = {p}", rf"J_1 = -\ln({own}) = {loss}"]


def _table(lesson: Lesson, rows: _Rows, sheet: _Sheet) -> Table:
    model = lesson.model
    given = {f"x{lowered(c.index)}": rows.x[c.position] for c in rows.shown}
    if rows.offset.any():
        given["o"] = rows.offset
    given["y"] = rows.y
    if (rows.counts != 1).any():
        given["n"] = rows.counts
    found = {f"z{lowered(c.index)}": sheet.z[c.position] for c in rows.shown if lesson.standardise}
    for equation, etas in enumerate(sheet.etas[:MOST_EQUATIONS]):
        found[f"η{lowered(equation + 1)}" if model.is_multinomial else "η"] = etas
    found |= sheet.probabilities
    error = {"binary": "p − y", "multinomial": "p₁ − y₁", "ordinal": "A + B − 1"}[model.family.name]
    added = {lesson.text("row_loss"): sheet.losses, error: sheet.errors}
    for c in rows.shown:
        added[f"({error}){lesson.z}{lowered(c.index)}"] = sheet.errors * sheet.z[c.position]
    body = []
    for k, label in enumerate(rows.labels):
        cells = [Cell(numerals.plain(float(f"{values[k]:.10g}")), (values[k],)) for values in given.values()]
        cells += [numerals.fixed(values[k], 4) for values in (found | added).values()]
        body.append(Row(label, cells))
    blank = [Cell()] * (len(given) + len(found))
    sums = [numerals.fixed(_total(rows, values), 4) for values in added.values()]
    body.append(Row(lesson.text("sum"), [*blank, *sums], role="heading"))
    notes = [lesson.text(lesson.variant("hand_note"))]
    if "n" in given:
        notes.append(lesson.text("hand_counts"))
    if len(rows.shown) < len(lesson.slopes):
        notes.append(lesson.text("hand_others" if lesson.shows_rows else "hand_zero", z=lesson.z))
    title = lesson.text("hand_title_real" if lesson.shows_rows else "hand_title_made_up")
    columns = [Column(name) for name in given | found | added]
    return Table(title, lesson.words("column.row"), columns, body, [" ".join(notes)], key="by_hand")


def _total(rows: _Rows, values: Array) -> float:
    total = float(rows.counts @ values)
    return total if abs(total) > 1e-12 * float(rows.counts @ np.abs(values)) else 0.0
