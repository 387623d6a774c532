"""The model's weak spots: collinearity, a wrong shape and influential rows."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from logit_report.estimation.gaps import Need
from logit_report.inference.diagnostics.checks import HIGH_COOKS_DISTANCE, HIGH_INFLATION
from logit_report.report.context import Context
from logit_report.report.document.chart import Axis, Chart, Series
from logit_report.report.document.citations import cite_table
from logit_report.report.document.elements import Element, Figures, Paragraph
from logit_report.report.document.table import Row, Table
from logit_report.report.registry import FIGURES, SECTIONS, TABLES
from logit_report.report.tables.plain import plain_table
from logit_report.report.wording import captions, numerals, remarks
from logit_report.support.distributions import HypothesisTest


@SECTIONS.register("diagnostics", place=80)
def blocks(context: Context) -> Iterator[Element]:
    """A paragraph gives the verdicts. `contents` moves what follows it to the appendix, if there is one."""
    checks = context.checks
    sentences = [_collinearity(context), _linearity(context), *_sampled(context), _influence(context)]
    yield Paragraph(" ".join(sentences))
    if len(context.model.terms) > 1:
        yield collinearity_table(context)
    if len(checks.linearity):
        yield linearity_table(context)
    if len(checks.influential):
        yield influence_table(context)
        yield Figures([influence_chart(context)])


def clearly_curved(context: Context) -> list[str]:
    """The measurements whose test of linearity rejects, after Bonferroni's correction for their number."""
    tests = context.checks.linearity
    return list(tests["term"][tests["p_value"] * len(tests) < 1 - context.level])


def _collinearity(context: Context) -> str:
    factors = context.checks.inflation["adjusted_gvif"].to_numpy(float)
    if len(factors) < 2 or np.isnan(factors).all():
        return context.words("diagnostics.no_collinearity")
    worst = int(np.nanargmax(factors))
    return context.words(
        "diagnostics.collinearity",
        name=context.names.term_in_sentence(context.model.terms[worst]),
        factor=numerals.visible(factors[worst], 2),
        table=cite_table("collinearity"),
    )


def _linearity(context: Context) -> str:
    tests = context.checks.linearity.dropna()
    if not len(tests):
        return context.words("diagnostics.no_linearity")
    name, p_value = tests.sort_values("p_value", kind="stable")[["term", "p_value"]].to_numpy()[0]
    return context.words(
        "diagnostics.linearity" if len(tests) > 1 else "diagnostics.one_linearity",
        name=context.names.column_in_sentence(name),
        count=len(tests),
        p=context.numerals.p_phrase(p_value),
        table=cite_table("linearity"),
    )


def _sampled(context: Context) -> list[str]:
    tested, model = context.checks.linearity_fit, context.model
    counts = {"count": tested.dataset.nobs, "total": model.dataset.nobs}
    return [] if tested is model else [context.words("diagnostics.sampled_linearity", **counts)]


def _influence(context: Context) -> str:
    if not len(context.checks.influential):
        reasons = remarks.gaps(context.names, Need.INFLUENCE)
        return reasons[0] if reasons else context.words("diagnostics.no_influence")
    return context.words(
        "diagnostics.influence",
        cook=numerals.visible(context.checks.influential[0, 0], 3),
        limit=HIGH_COOKS_DISTANCE,
        table=cite_table("influence"),
    )


@TABLES.register("collinearity")
def collinearity_table(context: Context) -> Table:
    figures, rows = context.checks.inflation[["df", "gvif", "adjusted_gvif"]].to_numpy(), []
    for term, (df, factor, adjusted) in zip(context.model.terms, figures, strict=True):
        cells = [numerals.whole(df), numerals.visible(factor, 2), numerals.visible(adjusted, 2)]
        rows.append(Row(context.names.term(term), cells))
    conditions = {"inflation": True, "uncentred": not context.model.design.coding.intercept}
    limit = numerals.fixed(math.sqrt(HIGH_INFLATION), 1)
    notes = captions.applicable(context, "footnote", conditions, limit=limit)
    return plain_table(context, "title.collinearity", ["term", "df", "gvif", "adjusted_gvif"], rows, notes)


@TABLES.register("linearity")
def linearity_table(context: Context) -> Table:
    rows = [
        Row(context.names.variable(name), captions.test_cells(context, HypothesisTest(*test)))
        for name, *test in context.checks.linearity[["term", "statistic", "df", "p_value"]].to_numpy()
    ]
    notes = [context.words("footnote.linearity" if rows else "diagnostics.no_linearity"), *_sampled(context)]
    return plain_table(context, "title.linearity", ["stub", "chi_square", "df", "p"], rows, notes)


@TABLES.register("influence", needs=[Need.INFLUENCE])
def influence_table(context: Context) -> Table:
    """The table gives only row numbers, since an index can hold names and a residual's sign the outcome."""
    rows = []
    for cook, leverage, residual, row in context.checks.influential:
        cells = [numerals.visible(cook, 3), numerals.visible(leverage, 3), numerals.fixed(abs(residual), 2)]
        rows.append(Row(str(int(row)), cells))
    conditions = {"influence": True, "one_of_row": remarks.has_grouped_rows(context.names)}
    notes = captions.applicable(context, "footnote", conditions, limit=HIGH_COOKS_DISTANCE)
    return plain_table(context, "title.influence", ["row", "cook", "leverage", "residual"], rows, notes)


@FIGURES.register("influence", needs=[Need.INFLUENCE])
def influence_chart(context: Context) -> Chart:
    words, largest = context.words, context.checks.influential
    size, sampled = context.rows_within(0)
    leverage, residual = context.checks.influence_cloud(size).T
    x, y = (Axis(words(f"column.{name}"), (0, math.nan)) for name in ("leverage", "residual"))
    marked = Series("points", largest[:, 1], np.abs(largest[:, 2]), label=words("title.influence"), colour=1)
    caption = " ".join([words("figure.influence"), *sampled])
    return Chart("influence", caption, x, y, [Series("cloud", leverage, residual), marked])
