"""Prints the model's whole equation, for others to apply."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from logit_report.estimation.gaps import Need
from logit_report.inference.prediction.equation import equation_of
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.registry import TABLES
from logit_report.report.tables.plain import columns_of, plain_table
from logit_report.report.wording import captions, numerals
from logit_report.report.wording.names import printable


@TABLES.register("equation", needs_rows=False)
def equation_table(context: Context) -> Table:
    model, words, names = context.model, context.words, context.names
    equation, rows = equation_of(model), []
    for term, values in zip(equation.terms, equation.coefficients.T, strict=True):
        cells = [_coefficient(value, equation.digits) for value in values]
        if term:
            rows.append(Row(printable(term), cells[: len(model.compared_outcomes)]))
        elif model.is_ordinal:
            rows += [
                Row(words("equation.intercept_above", value=names.outcome_value(code)), [cell])
                for code, cell in enumerate(cells)
            ]
        else:
            rows.append(Row(words("name.intercept"), cells))
    if model.is_multinomial:
        titles = list(map(names.against_baseline, range(model.family.equations)))
    else:
        titles = [words("column.coefficient")]
    if offset := model.options.offset:
        rows.append(Row(printable(offset), [Cell("1", (1.0,))] * len(titles)))
    headers, outcome = columns_of(context, "term", *map(Column, titles)), captions.outcome_phrase(context)
    table = plain_table(context, "equation.title", headers, rows, _instructions(context), outcome=outcome)
    return replace(table, key="equation", verbatim=True)


def _coefficient(value: float, digits: int) -> Cell:
    if not math.isfinite(value):
        return numerals.fixed(value, 0)
    return Cell(f"{value:.{digits}g}".replace("-", "−"), (float(value),))


def _instructions(context: Context) -> list[str]:
    model, words, equation = context.model, context.words, equation_of(context.model)
    variables, sentences = model.dataset.variables, [words("equation.sum")]
    if model.provides(Need.PROBABILITIES):
        sentences += [words(f"equation.{model.family.name}"), *context.chosen_cases]
    else:
        sentences.append(words("equation.relative"))
    if (spread := model.figures.get("group_sd")) is not None:
        sentences.append(words("equation.groups", sd=f"{spread:.8g}"))
    has_conditions = any(sign in term for term in equation.terms for sign in "<>=")
    has_logarithms = any("log(" in term for term in equation.terms)
    sentences += captions.applicable(
        context, "equation", {"conditions": has_conditions, "log": has_logarithms}
    )
    for kind in ("date", "duration"):
        if found := [printable(name) for name in variables if variables[name].kind == kind]:
            sentences.append(words(f"equation.{kind}", names=found))
    faults = {"infinite": not np.isfinite(equation.coefficients).all(), "cancels": not equation.is_precise}
    sentences += captions.applicable(context, "equation", faults)
    labels = {printable(name): context.names.variable(name) for name in variables}
    if meanings := [f"{name} = {label}" for name, label in labels.items() if name != label]:
        sentences.append(words("equation.names", meanings="; ".join(meanings)))
    return sentences
