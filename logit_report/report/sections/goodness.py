"""How well the model fits as a whole."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice

from logit_report.estimation.gaps import Need
from logit_report.inference.diagnostics.fit_statistics import GLOBAL_TESTS, global_test
from logit_report.report.context import Context
from logit_report.report.document.elements import Element, Paragraph
from logit_report.report.document.table import Row, Table
from logit_report.report.registry import SECTIONS, TABLES
from logit_report.report.tables.beneath import DECIMALS, statistic_cell
from logit_report.report.tables.plain import plain_table
from logit_report.report.wording import captions, remarks

_EVENTS = {"binary": "", "multinomial": "_multinomial", "ordinal": "_ordinal"}


@SECTIONS.register("fit", place=60)
def blocks(context: Context) -> Iterator[Element]:
    yield statistics_table(context)
    tests = global_tests_table(context, most=1)
    yield tests if tests.rows else Paragraph(context.words("fit.no_tests"))


@TABLES.register("fit")
def statistics_table(context: Context) -> Table:
    model, figures = context.model, context.statistics
    rows = [
        Row(captions.row_name(context, f"statistic.{name}"), [statistic_cell(context, name)])
        for name in DECIMALS
        if name != "loglik" and not math.isnan(figures.get(name, math.nan))
    ]
    conditions = {
        f"events_per_parameter{_EVENTS[model.family.name]}": not math.isnan(figures["events_per_parameter"]),
        "pseudo_r2": not math.isnan(figures["mcfadden_r2"]),
        "clustered_fit": "clusters" in figures and model.provides(Need.CRITERIA),
        "no_null": not model.design.coding.intercept,
        "limit_fit": model.separation,
    }
    notes = captions.applicable(context, "footnote", conditions)
    notes += remarks.gaps(context.names, Need.LOGLIK, Need.CRITERIA)
    return plain_table(context, "title.fit", ["statistic", "value"], rows, notes)


@TABLES.register("global_tests")
def global_tests_table(context: Context, most: int | None = None) -> Table:
    """The tests of the null model all ask one question, so a caller may have only the first `most` made."""
    words = context.words
    every = ((captions.test_name(context, name), global_test(context.fitted, name)) for name in GLOBAL_TESTS)
    tests = dict(islice(((name, test) for name, test in every if not math.isnan(test.p_value)), most))
    has_offset = context.model.options.offset
    notes = [words("footnote.global_tests_offset" if has_offset else "footnote.global_tests")]
    notes += remarks.small_sample_tests(context.names)
    notes += [] if most else remarks.gaps(context.names, Need.LR_TESTS)
    if not math.isnan(context.checks.proportional_odds.statistic):
        tests[words("test.proportional_odds")] = context.checks.proportional_odds
        notes.append(words("footnote.proportional_odds"))
    rows = [Row(name, captions.test_cells(context, test)) for name, test in tests.items()]
    title = "title.global_test" if len(rows) == 1 else "title.global_tests"
    return plain_table(context, title, ["test", "chi_square", "df", "p"], rows, notes)
