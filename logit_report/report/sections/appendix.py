"""What it takes to check or repeat the analysis."""

from __future__ import annotations

import importlib
import platform
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from logit_report.inference.hypotheses.classical import valid_tests
from logit_report.report.context import Context
from logit_report.report.document.chart import Axis, Chart, Series
from logit_report.report.document.elements import Code, Element, Figures, Paragraph
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.registry import FIGURES, SECTIONS, TABLES
from logit_report.report.sections.effects import tests_table
from logit_report.report.sections.equation import equation_table
from logit_report.report.tables.coefficients import coefficient_table
from logit_report.report.tables.plain import columns_of, plain_table
from logit_report.report.wording import captions, numerals, remarks
from logit_report.report.wording.names import printable
from logit_report.version import VERSION

_MOST_COVARIANCES = 10
_MOST_STEPS = 12
_LIBRARIES = ("numpy", "scipy", "pandas", "formulaic", "statsmodels")


@SECTIONS.register("appendix", place=100, honours=["interval"])
def blocks(context: Context) -> Iterator[Element]:
    yield replace(coefficient_table(replace(context, ratio_digits=None), raw_names=True), verbatim=True)
    if context.model.terms and len(valid_tests(context.model)) > 1:
        yield tests_table(context)
    if not captions.has_cases(context):  # its probabilities would hold only at the sample's share of cases
        yield equation_table(context)
    yield covariance_table(context, _MOST_COVARIANCES)
    yield history_table(context)
    if len(context.fitted.history) > 1:
        yield Figures([history_chart(context)])
    yield crosscheck_block(context)
    yield Paragraph(context.words("appendix.versions", versions=versions()))
    yield Code(call(context))


def versions() -> list[str]:
    libraries = (f"{name} {importlib.import_module(name).__version__}" for name in _LIBRARIES)
    return [f"logit_report {VERSION}", f"Python {platform.python_version()}", *libraries]


@TABLES.register("covariance", needs_rows=False)
def covariance_table(context: Context, most: int | None = None) -> Table:
    """The lower triangle, with numbered columns, since names would make it a page wide."""
    words, parameters = context.words, context.model.parameters
    matrix, rows = context.results.covariance().to_numpy()[:most, :most], []
    for number, (parameter, values) in enumerate(zip(parameters, matrix, strict=False), 1):
        outcome = "" if parameter.outcome is None else f"{parameter.outcome}: "
        label = printable(f"({number}) {outcome}{context.names.raw(parameter.term)}")
        rows.append(Row(label, [numerals.significant(value, 3) for value in values[:number]]))
    columns = [Column(f"({number + 1})") for number in range(len(rows))]
    abridged = {"abridged_covariance": len(rows) < len(parameters)}
    notes = captions.applicable(context, "footnote", abridged, shown=len(rows), count=len(parameters))
    return Table(words("title.covariance"), words("column.term"), columns, rows, notes, verbatim=True)


@TABLES.register("history")
def history_table(context: Context) -> Table:
    words, model, history = context.words, context.model, context.results.history()
    shown = history.iloc[spread_steps(len(history), _MOST_STEPS)].to_numpy()
    rows = [
        Row(f"{step:,.0f}", [numerals.fixed(loss, 10), numerals.significant(norm, 3)])
        for step, loss, norm in shown
    ]
    rate = numerals.significant(model.fitted.learning_rate or 0, 3)
    notes = [
        words("summary.limit" if model.separation else "summary.converged", steps=len(history) - 1),
        words("footnote.penalised_loss" if model.method.is_penalised else "footnote.loss"),
        words(f"footnote.{model.options.solver}", rate=rate),
    ]
    return plain_table(context, "title.history", ["step", "loss", "gradient"], rows, notes)


@FIGURES.register("history")
def history_chart(context: Context) -> Chart:
    history, words = context.results.history(), context.words
    shown = history.iloc[spread_steps(len(history), 200)]
    lengths = shown["gradient_norm"].clip(lower=1e-17)
    series = Series("path" if len(shown) < 40 else "line", shown["step"], lengths)
    x, y = Axis(words("column.step"), whole=True), Axis(words("column.gradient"), log=True)
    return Chart("history", words("figure.history"), x, y, [series])


def spread_steps(count: int, most: int) -> list[int]:
    """At most so many steps to show, evenly spaced on a logarithmic scale from the first to the last."""
    if count <= most:
        return list(range(count))
    return sorted({0, *np.geomspace(1, count - 1, most - 1).round().astype(int).tolist()})


def crosscheck_block(context: Context) -> Element:
    """The table or, if nothing was compared, the reason alone."""
    table = crosscheck_table(context)
    return table if table.rows else Paragraph(table.notes[0])


@TABLES.register("crosscheck")
def crosscheck_table(context: Context) -> Table:
    words, verdict = context.words, context.verdict()
    rows = []
    for quantity, term, *figures in verdict.table.to_numpy():
        cells = map(numerals.significant, figures, (8, 8, 2, 2))  # Ours, theirs, the gap and its tolerance.
        rows.append(Row(words(f"quantity.{quantity}"), [Cell(context.names.raw(term)), *cells]))
    programs = Column("logit_report"), Column("statsmodels")
    columns = columns_of(context, "worst_term", *programs, "difference", "tolerance")
    notes = [remarks.verdict_sentence(verdict, context.names)]
    if rows:
        notes.append(words("footnote.differences"))
    return Table(words("title.crosscheck"), words("column.quantity"), columns, rows, notes)


def call(context: Context) -> str:
    """The Python call that repeats the fit. It names the data's file, but never its folder."""
    dataset = context.model.dataset
    given = {name: repr(value) for name, value in dataset.options.given().items()}
    if "functions" in given:  # A function's repr would hold its address in memory.
        given["functions"] = "{" + ", ".join(f"{name!r}: {name}" for name in dataset.options.functions) + "}"
    arguments = [repr(dataset.formula.text), repr(dataset.path.name) if dataset.path else "data"]
    arguments += [f"{name}={text}" for name, text in given.items()]
    lines = "".join(f"    {argument},\n" for argument in arguments)
    return f"import logit_report as lr\n\nfit = lr.fit(\n{lines})"
