"""The model's equation in a reader's words, so that others can apply and validate it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import replace

from logit_report.formula.arithmetic import text_of
from logit_report.formula.parser import backticked
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.prediction.equation import equation_of, level_tests
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_table
from logit_report.report.document.table import Cell, Row, Table
from logit_report.report.paper import labels
from logit_report.report.sections import equation
from logit_report.report.wording import captions, numerals
from logit_report.report.wording.capitals import capitalised
from logit_report.report.wording.names import SIGNS, printable

_SPARE_DIGITS = 4  # With this many digits fewer, a risk is still right to about 0.1 percentage points.
_FUNCTIONS = {"log(": "ln(", "log1p(": "ln(1 + ", "log2(": "log₂(", "log10(": "log₁₀(", "sqrt(": "√("}
_SIGNS = SIGNS | _FUNCTIONS | {" - ": " − ", " * ": " × "}


def equation_table(context: Context) -> Table:
    """The analyst's table of the equation, with labels for its columns and mathematics for its code."""
    model, table = context.model, equation.equation_table(context)
    digits = equation_of(model).digits - _SPARE_DIGITS
    readable = _translator(context, digits)
    rows = [
        Row(capitalised(readable(row.label), context.words), [_rounded(cell, digits) for cell in row.cells])
        for row in table.rows
    ]
    kinds = {variable.kind for variable in model.dataset.variables.values()}
    applicable = {
        model.family.name: True,
        "levels": any(p.levels and not p.is_indicator for p in context.predictors)
        or any(re.search("[<>≤≥]", row.label) for row in rows),
        "positive_part": any("₊" in row.label for row in rows),
        "log": any("ln(" in row.label for row in rows),
        "date": "date" in kinds,
        "duration": "duration" in kinds,
        "groups": "group_sd" in model.figures,
        "infinite": model.separation,
    }
    spread = numerals.significant(model.figures.get("group_sd", math.nan), 4)
    note = captions.applicable(
        context, "prediction.equation", applicable, sd=spread, table=cite_table("odds_ratios")
    )
    title = context.words("prediction.equation.title", outcome=labels.outcome(context))
    return replace(table, title=title, rows=rows, notes=[" ".join(note)])


def _rounded(cell: Cell, digits: int) -> Cell:
    """A column of coefficients is easier to read and to copy without powers of ten."""
    if not (cell.values and 1e-10 < abs(value := cell.values[0]) < math.inf):
        return cell
    return numerals.fixed(value, max(digits - 1 - math.floor(math.log10(abs(value))), 0))


def _translator(context: Context, digits: int) -> Callable[[str], str]:
    """Replaces each piece of a term in one sweep, so that a label is never taken for code."""
    names, words, model = context.names, context.words, context.model
    pieces = {backticked(name): names.variable(name) for name in model.dataset.variables}
    for predictor in context.predictors:
        if predictor.is_indicator and predictor.levels and (column := predictor.expression.column):
            levels = [names.value(Setting(predictor, code)) for code in (0, 1)]
            levels = [words("name.false"), words("name.true")] if names.is_yes_no(predictor) else levels
            codes = list(map(numerals.plain, predictor.levels.keys))
            if levels != codes:
                fields = {"name": names.predictor(predictor), "codes": codes, "levels": levels}
                pieces[backticked(column)] = words("prediction.equation.coded", **fields)
    for factor in model.design.factors:
        if factor.levels:
            name = names.expression(factor.expression)
            for test, label in zip(level_tests(factor), factor.levels.labels, strict=True):
                level = names.level(factor.expression, label)
                pieces[printable(text_of(test))] = words("name.has", name=name, value=level)
    known = "|".join(map(re.escape, sorted(pieces, key=len, reverse=True)))
    signs = "|".join(map(re.escape, _SIGNS))
    pattern = rf"(?<![\w.])(?P<piece>{known})(?![\w(])|(?!\B\w)(?P<sign>{signs})"
    pattern += r"|\^(?P<power>\d+)(?![\d.])|(?P<knot>\d+\.\d{5,})"

    def spelt(found: re.Match[str]) -> str:
        if found["knot"]:
            return numerals.plain(float(f"{float(found['knot']):.{digits + 1}g}"))
        if found["power"]:
            return found["power"].translate(numerals.SUPERSCRIPTS)
        return pieces[found["piece"]] if found["piece"] else _SIGNS[found["sign"]]

    def readable(term: str) -> str:
        if term not in pieces:  # A term that is no product needs no brackets around it.
            term = re.sub(r"^\(([^×]+)\)$", r"\1", term)
        return re.sub(pattern, spelt, re.sub(r"maximum\(([^×]+?), 0\)", r"(\1)₊", term))

    return readable
