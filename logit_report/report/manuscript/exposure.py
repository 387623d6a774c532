"""The paper about one exposure."""

from __future__ import annotations

from logit_report.report.context import Context
from logit_report.report.manuscript.parts import Parts, paragraphs
from logit_report.report.paper import contents, findings, methods
from logit_report.report.paper.figures import outcomes_chart, spline_chart
from logit_report.report.paper.flow import flow_chart
from logit_report.report.paper.models import has_risks, models_table, risks_table
from logit_report.report.paper.subgroups import subgroups_chart
from logit_report.report.tables.characteristics import characteristics_table


def parts(context: Context) -> Parts:
    tables = [characteristics_table(context), models_table(context)]
    if has_risks(context):
        tables.append(risks_table(context))
    charts = (make(context) for make in (flow_chart, spline_chart, outcomes_chart, subgroups_chart))
    return Parts(
        contents.title(context),
        paragraphs(methods.description(context), methods.exposure_models(context)),
        list(findings.results_blocks(context)),
        tables,
        list(filter(None, charts)),
    )
