"""The paper about one exposure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from logit_report.inference.exposure.study import study_of, subgroupings
from logit_report.report.context import Context
from logit_report.report.document.chart import Chart
from logit_report.report.document.citations import cite_table
from logit_report.report.manuscript.parts import Parts, paragraphs
from logit_report.report.manuscript.separation import separation
from logit_report.report.paper import contents, labels, methods, results, subgroups
from logit_report.report.paper.figures import outcomes_chart, spline_chart
from logit_report.report.paper.flow import flow_chart
from logit_report.report.paper.models import models_table
from logit_report.report.paper.risks import has_risks, risks_table
from logit_report.report.sections import odds
from logit_report.report.tables.characteristics import characteristics_table


def parts(context: Context, lead: Sequence[str] = ()) -> Parts:
    """The exposure's set. Any sentences of `lead` open the paragraph on the association."""
    analysis = [*methods.exposure_models(context), *methods.risks_and_subgroups(context)]
    sample = [*results.sample(context), *results.characteristics_of(context)]
    association = [*lead, *results.association(context), *separation(context)]
    tables = [characteristics_table(context), models_table(context)]
    risks = [risks_table(context)] if has_risks(context) else []
    # The risks of three or more outcomes take a panel each, and go to the supplement.
    is_binary = context.model.family.outcomes == 2
    own = Parts(
        contents.title(context),
        paragraphs(methods.description(context), analysis),
        paragraphs(sample, association),
        [*tables, *(risks if is_binary else ())],
        [*flow(context), *filter(None, [spline_chart(context), outcomes_chart(context)])],
        () if is_binary else risks,
    )
    return own + subgroup_parts(context) + _full_model(context)


def flow(context: Context) -> list[Chart]:
    """The flow diagram, unless no one was excluded."""
    dataset = context.model.dataset
    return [flow_chart(context)] if dataset.rows_used < dataset.rows_read else []


def subgroup_parts(context: Context) -> Parts:
    if not subgroupings(context.fitted):
        return Parts()
    sentences = paragraphs(subgroups.interactions(context))
    if chart := subgroups.readable_chart(context):
        return Parts(results=sentences, figures=[chart])
    return Parts(results=sentences, tables=[subgroups.subgroups_table(context).without_forest()])


def _full_model(context: Context) -> Parts:
    """The covariates' own ratios, which reviewers ask for but which belong in the supplement."""
    if not study_of(context.fitted).stages[-1]:
        return Parts()
    table = odds.main_table(replace(context, columns=["adjusted", "p"]))
    model, outcome = labels.full_model(context), labels.odds_of(context)
    title = context.words("manuscript.title.full_model", model=model, outcome=outcome)
    sentence = context.words("manuscript.results.full_model", table=cite_table("full_model"))
    return Parts(results=paragraphs([sentence]), supplement=[replace(table, title=title, key="full_model")])
