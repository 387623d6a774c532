"""The sections of the report on a study with an exposure."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from logit_report.inference.exposure.study import study_of, subgroupings
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_table
from logit_report.report.document.elements import Bullets, Code, Element, Figures, Paragraph
from logit_report.report.paper import labels, methods, results, risks, subgroups
from logit_report.report.paper.figures import outcomes_chart, spline_chart
from logit_report.report.paper.flow import flow_chart
from logit_report.report.paper.models import models_table
from logit_report.report.registry import ESTIMATES, EXPOSURE_SECTIONS, RATIOS
from logit_report.report.sections import appendix, design, diagnostics, odds, summary
from logit_report.report.sections.methods import estimation, software
from logit_report.report.tables import characteristics
from logit_report.report.wording import captions, remarks


def title(context: Context) -> str:
    return context.words("paper.title", exposure=labels.exposure(context), outcome=labels.outcome(context))


@EXPOSURE_SECTIONS.register("summary", place=10, honours=RATIOS)
def _summary(context: Context) -> Iterator[Element]:
    words, model = context.words, context.model
    outcome = (
        labels.outcome(context) if context.names.has_yes_no_outcome else captions.outcome_phrase(context)
    )
    fields = {"exposure": labels.exposure(context), "outcome": outcome}
    yield Paragraph(words("paper.summary.question", count=model.dataset.nobs, **fields), "lead")
    found = [*results.association(context), *subgroups.interactions(context)]
    yield Bullets(words("summary.findings"), found)
    covariates = labels.full_covariates(context)
    key = "paper.summary.adjusted" if covariates else "paper.summary.crude"
    adjusted = words(key, covariates=context.words.in_full(covariates), table=cite_table("models"))
    aside = [adjusted, *remarks.conditioning(context.names), *remarks.pooling(context.names)]
    yield Paragraph(" ".join([*aside, words("paper.summary.not_risks")]), "aside")
    if cautions := summary.cautions(context):
        yield Bullets(words("summary.cautions"), cautions, "caution")
    yield Paragraph(summary.status(context), "aside")


@EXPOSURE_SECTIONS.register("participants", place=20, honours=["by", "test"])
def _participants(context: Context) -> Iterator[Element]:
    yield Figures([flow_chart(context)])
    yield characteristics.characteristics_table(context)


@EXPOSURE_SECTIONS.register("association", place=30, honours=RATIOS)
def _association(context: Context) -> Iterator[Element]:
    yield models_table(context)
    if risks.has_risks(context):
        yield risks.risks_table(context)
    for chart in filter(None, (spline_chart(context), outcomes_chart(context))):
        yield Figures([chart])


@EXPOSURE_SECTIONS.register("subgroups", place=40, honours=RATIOS)
def _subgroups(context: Context) -> Iterator[Element]:
    if subgroupings(context.fitted):
        chart = subgroups.readable_chart(context)
        yield Figures([chart]) if chart else subgroups.subgroups_table(context)


@EXPOSURE_SECTIONS.register("methods", place=50, honours=["interval", "by", "test"])
def _methods(context: Context) -> Iterator[Element]:
    yield Paragraph(" ".join(methods.description(context)))
    yield Paragraph(" ".join([*methods.exposure_models(context), *methods.risks_and_subgroups(context)]))
    yield Paragraph(" ".join([*estimation(context), methods.level(context), *software(context)]))


@EXPOSURE_SECTIONS.register("results", place=60, honours=[*RATIOS, "by", "test"])
def _results(context: Context) -> Iterator[Element]:
    yield Paragraph(" ".join([*results.sample(context), *results.characteristics_of(context)]))
    yield Paragraph(" ".join(results.association(context)))
    if interactions := " ".join(subgroups.interactions(context)):
        yield Paragraph(interactions)


@EXPOSURE_SECTIONS.register("appendix", place=70, honours=[*ESTIMATES, "columns"])
def _appendix(context: Context) -> Iterator[Element]:
    # Crude ratios of the covariates would each cost a fit, and invite a reading that the study cannot bear.
    is_usual = context.columns is None and "style" not in context.requests
    full = odds.main_table(replace(context, columns=["events", "adjusted", "p"]) if is_usual else context)
    yield replace(full, notes=[context.words("paper.appendix.covariates"), *full.notes])
    if subgroups.readable_chart(context):  # Formats without pictures need the figure's numbers.
        yield subgroups.subgroups_table(context).without_forest()
    yield from design.blocks(context)
    if len(context.model.terms) > 1:
        yield diagnostics.collinearity_table(context)
    # The exposure's own linearity has been tested by its spline.
    if set(context.checks.linearity["term"]) - {study_of(context.fitted).exposure.name}:
        yield diagnostics.linearity_table(context)
    yield appendix.crosscheck_block(context)
    yield Paragraph(context.words("appendix.versions", versions=appendix.versions()))
    yield Code(appendix.call(context))
