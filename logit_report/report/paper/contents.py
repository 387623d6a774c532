"""The paper's sections, tables and figures, by the names that users ask for them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Need
from logit_report.inference.exposure.study import study_of, subgroupings
from logit_report.report.context import Context
from logit_report.report.document.chart import Chart
from logit_report.report.document.elements import Code, Element, Figures, Paragraph
from logit_report.report.document.table import Table
from logit_report.report.paper import labels
from logit_report.report.paper.figures import outcomes_chart, spline_chart
from logit_report.report.paper.flow import flow_chart
from logit_report.report.paper.models import has_risks, models_table, risks_table
from logit_report.report.paper.subgroups import subgroups_chart, subgroups_table
from logit_report.report.registry import ESTIMATES, EXPOSURE_SECTIONS, RATIOS, TABLES
from logit_report.report.sections import appendix, design, diagnostics, odds
from logit_report.report.tables import characteristics
from logit_report.report.tables.forest import MOST_FOREST_ROWS


def title(context: Context) -> str:
    exposure = labels.heading(context, labels.exposure(context))
    return context.words("paper.title", exposure=exposure, outcome=context.names.outcome)


@EXPOSURE_SECTIONS.register("participants", place=20, honours=["by", "test"])
def _participants(context: Context) -> Iterator[Element]:
    yield Figures([flow_chart(context)])
    yield characteristics.characteristics_table(context)


@EXPOSURE_SECTIONS.register("association", place=30, honours=RATIOS)
def _association(context: Context) -> Iterator[Element]:
    yield models_table(context)
    if has_risks(context):
        yield risks_table(context)
    for chart in filter(None, (spline_chart(context), outcomes_chart(context))):
        yield Figures([chart])


@EXPOSURE_SECTIONS.register("subgroups", place=40, honours=RATIOS)
def _subgroups(context: Context) -> Iterator[Element]:
    if subgroupings(context.model):
        yield Figures([chart]) if (chart := _drawable_subgroups(context)) else _subgroups_table(context)


def _drawable_subgroups(context: Context) -> Chart | None:
    chart = subgroups_chart(context)
    return chart if chart and len(chart.categories) <= MOST_FOREST_ROWS else None


@TABLES.register("subgroups", honours=RATIOS)
def _subgroups_table(context: Context) -> Table:
    if not subgroupings(context.model):
        raise LogitReportError("This study has no subgroups. Name them with subgroups= in fit().")
    return subgroups_table(context)


@TABLES.register("risks", honours=["digits"], needs=[Need.PROBABILITIES])
def _risks_table(context: Context) -> Table:
    if study_of(context.model).is_measured:
        raise LogitReportError(
            "The table of risks is for an exposure with levels. For a measurement, use adjusted_risks()."
        )
    return risks_table(context)


@EXPOSURE_SECTIONS.register("appendix", place=70, honours=[*ESTIMATES, "columns"])
def _appendix(context: Context) -> Iterator[Element]:
    # Crude ratios of the covariates would each cost a fit, and invite a reading that the study cannot bear.
    is_usual = context.columns is None and "style" not in context.requests
    full = odds.main_table(replace(context, columns=["events", "adjusted", "p"]) if is_usual else context)
    yield _with_capitals(
        context, replace(full, notes=[context.words("paper.appendix.covariates"), *full.notes])
    )
    if _drawable_subgroups(context):  # for the formats that hold no pictures
        yield subgroups_table(context).without_forest()
    yield from design.blocks(context)
    if len(context.model.terms) > 1:
        yield _with_capitals(context, diagnostics.collinearity_table(context))
    if set(context.checks.linearity["term"]) - {study_of(context.model).exposure.name}:  # its spline tests it
        yield _with_capitals(context, diagnostics.linearity_table(context))
    yield appendix.crosscheck_block(context)
    yield Paragraph(context.words("appendix.versions", versions=appendix.versions()))
    yield Code(appendix.call(context))


def _with_capitals(context: Context, table: Table) -> Table:
    rows = [
        row if row.indent else replace(row, label=labels.heading(context, row.label)) for row in table.rows
    ]
    return replace(table, rows=rows)
